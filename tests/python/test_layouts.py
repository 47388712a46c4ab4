"""The order of an array's axes in memory changes no bit of a result."""

import itertools
import tracemalloc

import numpy as np
import pytest

import clfleet
from clfleet import ndimage
from clfleet._layouts import copy_into

pytestmark = pytest.mark.unsanitized

# In Fortran order it is turned in two bands of planes, of which the second is short.
VOLUME = (70, 131, 139)


def in_order(array, order):
    """A copy whose axes lie in memory in that order, the slowest first."""
    return array.transpose(order).copy().transpose(np.argsort(order))


def random_view(random, shape, dtype):
    """Returns random bytes, and a function that gives a view of them in some layout."""
    order, dtype = random.permutation(len(shape)), np.dtype(dtype)
    steps = random.choice([1, 1, 1, 1, -1, 2], len(shape))
    whole = [shape[axis] * abs(step) + 1 for axis, step in zip(order, steps, strict=True)]
    offset = random.integers(3)
    memory = np.frombuffer(random.bytes(np.prod(whole) * dtype.itemsize + offset), "u1").copy()

    def view(memory):
        array = memory[offset:].view(dtype).reshape(whole)
        array = array[(np.s_[1:],) * len(shape)][tuple(np.s_[::step] for step in steps)]
        return array.transpose(np.argsort(order))

    return memory, view


@pytest.mark.parametrize("types", ["u1 u1", "u2 u2", "u4 u4", "u8 u8", "u4 >u4", "f4 u2", "? i1"])
def test_a_copy_between_random_layouts_is_numpys_and_stays_within_its_view(types, random):
    to, source = types.split()
    for shape in [(601, 523), (17, 20011), (3, 331, 307), (67, 70, 73), (5, 1, 33, 9, 211)] * 6:
        memory, view = random_view(random, shape, source)
        src = view(memory)
        memory, view = random_view(random, shape, to)
        expected = memory.copy()
        view(expected)[...] = src
        copy_into(view(memory), src)
        assert np.array_equal(memory, expected), (src.strides, view(memory).strides)


@pytest.mark.parametrize("types", ["u1 u1", "u1 ?", "? i1", "u2 >u2", ">f4 f4", "f8 >f8", "c8 >c8"])
def test_a_copy_in_one_order_is_numpys_whatever_its_steps_and_threads(types, random):
    to, source = map(np.dtype, types.split())
    for shape in [(1_300_021,), (701, 1013), (3, 431, 607), (431, 607, 3)]:
        for steps in [(1, 1), (-1, 1), (1, -1), (-1, -1), (2, 1), (3, -2)]:
            wholes = [(*shape[:-1], shape[-1] * abs(step)) for step in steps]
            src, dst = (
                np.frombuffer(random.bytes(np.prod(whole) * to.itemsize), dtype).reshape(whole)
                for whole, dtype in zip(wholes, (source, to), strict=True)
            )
            found, expected = dst.copy(), dst.copy()
            expected[..., :: steps[1]] = src[..., :: steps[0]]
            copy_into(found[..., :: steps[1]], src[..., :: steps[0]])
            assert found.tobytes() == expected.tobytes(), (shape, steps)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3)))[1:], ids=str)
def test_a_volume_is_filtered_from_and_into_any_order(order, random):
    volume = random.random(VOLUME, np.float32)
    for sigma, mode in (((0, 1, 1), "reflect"), (1, "wrap")):
        expected = ndimage.gaussian_filter(volume, sigma, mode=mode)
        output = in_order(np.zeros_like(volume), order)
        ndimage.gaussian_filter(in_order(volume, order), sigma, output=output, mode=mode)
        assert np.array_equal(output, expected)


@pytest.mark.parametrize("name", ["median_filter", "minimum_filter", "maximum_filter"])
def test_a_rank_filter_keeps_its_window_its_zeros_and_its_nans_in_any_order(name, random):
    nans = np.array([0x7FC00001, 0x7FC00002, 0xFFC00003], "u4").view("f4")
    values = np.concatenate([nans, np.array([0.0, -0.0] * 20 + [1, -1, 2], "f4")])
    volume, options = random.choice(values, (9, 20, 31)), {"size": (1, 2, 5), "origin": (0, -1, 2)}
    expected = getattr(ndimage, name)(volume, **options)
    output = in_order(np.zeros_like(volume), (2, 0, 1))
    getattr(ndimage, name)(in_order(volume, (2, 0, 1)), output=output, **options)
    assert np.array_equal(output.view("u4"), expected.view("u4"))


@pytest.mark.parametrize("shape", [(7, 50, 60), VOLUME], ids=["copied", "streamed"])
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_a_reduction_has_the_same_bits_in_any_order(shape, dtype, random):
    wide = random.normal(0, 1, shape) * 10.0 ** random.integers(-6, 6, shape)
    array = wide.clip(-1e5, 1e5).astype(dtype)  # The extremes have ties.

    def results(a):
        sums = [each(a, dtype="f8") for each in (clfleet.sum, clfleet.mean, clfleet.std)]
        return [*sums, clfleet.max(a), clfleet.argmin(a), *clfleet.histogram(a)[0]]

    expected = results(array)
    for order in ((2, 1, 0), (0, 2, 1), (1, 2, 0)):
        assert results(in_order(array, order)) == expected
    assert results(array[::-1, :, ::-1].copy()[::-1, :, ::-1]) == expected


def test_a_large_volume_in_fortran_order_is_never_copied_whole():
    volume = np.zeros((512, 512, 512), "u1", order="F")
    volume[300, 2, 1] = volume[301, 0, 0] = 1
    tracemalloc.start()
    index = clfleet.argmax(volume)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.unravel_index(index, volume.shape) == (300, 2, 1)
    assert peak < 33 << 20


def test_kernels_and_resident_arrays_take_a_large_transpose(random):
    image = random.random((400, 300), np.float32)
    assert np.array_equal(np.asarray(clfleet.Resident.from_array(image.T)), image.T)
    add = clfleet.Kernel(
        "kernel void add(global float *a) { a[get_global_id(0)] += get_global_id(0); }"
    )
    expected = image.T + np.arange(image.size, dtype="f4").reshape(300, 400)
    add(image.size, clfleet.InOut(image.T, stride=1))
    assert np.array_equal(image.T, expected)
