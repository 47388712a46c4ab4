"""Calls whose output is an input, under any name: the right result, or the array as it was."""

import functools
import mmap
import os
import tracemalloc
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet import In, InOut, Kernel, Out, Resident, ndimage

from .interrupting import at_every_place

pytestmark = pytest.mark.unsanitized

# The package looks up the mappings of the second, and does not trouble to for the first.
SIDES = 48, 320

SOURCE = """
kernel void flip(global const float *src, global float *dst) {
    dst[get_global_id(0)] = src[get_global_size(0) - 1 - get_global_id(0)];
}
kernel void trade(global float *a, global float *b) {
    size_t i = get_global_id(0);
    float held = a[i];
    a[i] = b[i] + 1;
    b[i] = held;
}"""


def memmaps(path, count):
    np.zeros(count, "f4").tofile(path)
    return np.memmap(path, "f4", "r"), np.memmap(path, "f4", "r+")


def hard_links(path, count):
    given, _ = memmaps(path, count)
    os.link(path, link := path.with_name("another name\n"))
    path.unlink()
    return given, np.memmap(link, "f4", "r+")


def copy_on_write(path, count):
    _, output = memmaps(path, count)
    return np.memmap(path, "f4", "c"), output


def plain_mmaps(_, count):
    os.ftruncate(descriptor := os.memfd_create("array"), 4 * count)
    arrays = [np.frombuffer(mmap.mmap(descriptor, 0), "f4") for _ in range(2)]
    os.close(descriptor)
    return arrays


def shared_memory(_, count):
    first = SharedMemory(create=True, size=4 * count)
    blocks = first, SharedMemory(first.name)
    first.unlink()

    class Holding(np.ndarray):
        """A block is unmapped once nothing refers to it."""

    arrays = [Holding(count, "f4", block.buf) for block in blocks]
    for array, block in zip(arrays, blocks, strict=True):
        array.block = block
    return arrays


def one_array(_, count):
    return [np.zeros(count, "f4")] * 2


def blur(given, output):
    ndimage.gaussian_filter(given, 1, output=output)


def blur_with_two_modes(given, output):
    ndimage.gaussian_filter(given, 1, output=output, mode=["wrap", "nearest"])


def square(given, output):
    clfleet.matmul(given, given, out=output)


@functools.cache
def kernel_named(name):
    return Kernel(SOURCE, name)


def flip(given, output):
    kernel_named("flip")(output.size, In(given), Out(output, stride=1))


CALLS = {
    blur: lambda image: scipy.ndimage.gaussian_filter(image, 1),
    blur_with_two_modes: lambda image: scipy.ndimage.gaussian_filter(
        image, 1, mode=["wrap", "nearest"]
    ),
    square: lambda image: image @ image,
    flip: np.flip,
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "aliases", [memmaps, hard_links, copy_on_write, plain_mmaps, shared_memory, one_array]
)
def test_two_names_for_one_memory_give_the_right_result(aliases, call, random, tmp_path):
    for side in SIDES:
        (tmp_path / str(side)).mkdir()
        read, written = aliases(tmp_path / str(side) / "data", (side + 7) * side)
        read, written = read.reshape(-1, side), written.reshape(-1, side)
        for given, output in (
            (read[:side], written[:side]),
            (read[7:], written[:side]),
            (read[:side], written[7:]),
            (read[:side].T, written[7:]),
            (read[:side], written[::-1][:side].T),
        ):
            written[...] = random.random(written.shape)
            expected = CALLS[call](np.array(given))
            call(given, output)
            np.testing.assert_allclose(output, expected, 1e-5)


def test_maps_from_different_offsets_of_a_file_are_seen_to_overlap(random, tmp_path):
    path, shape = tmp_path / "data", (320, 320)
    random.random((640, 320), "f4").tofile(path)
    given = np.memmap(path, "f4", "r", 0, shape)
    output = np.memmap(path, "f4", "r+", 4 * 320 * 100, shape)
    expected = CALLS[blur](given)
    blur(given, output)
    np.testing.assert_allclose(output, expected, 1e-5)


def test_other_files_and_other_parts_of_one_file_are_not_copied(tmp_path):
    read, written = (each.reshape(2, 1024, 1024) for each in memmaps(tmp_path / "a", 2 << 20))
    other = memmaps(tmp_path / "b", 1 << 20)[1].reshape(1024, 1024)
    for output, is_copied in ((other, False), (written[1], False), (written[0], True)):
        tracemalloc.start()
        blur(read[0], output)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (peak >= output.nbytes) == is_copied


def test_outputs_of_a_kernel_may_interleave_but_not_overlap(tmp_path):
    trade = kernel_named("trade")
    first = memmaps(tmp_path / "data", 8)[1]
    second = np.memmap(tmp_path / "data", "f4", "r+")
    for other in (first, second):
        first[:] = range(8)
        with pytest.raises(clfleet.ArgumentError, match="`a` and `b` overlap"):
            trade(4, InOut(first[:4], split=True), InOut(other[3:7], split=True))
        trade(4, InOut(first[:4], split=True), InOut(other[4:], split=True))
        assert first.tolist() == [5, 6, 7, 8, 0, 1, 2, 3]
        trade(4, InOut(first[::2], split=True), InOut(other[1::2], split=True))
        assert first.tolist() == [7, 5, 9, 7, 2, 0, 4, 2]


def assert_all_or_nothing(array, action):
    """An interrupt leaves the array as it was, unless it comes as the call returns."""
    before = np.array(array)
    action()
    after, outcomes = np.array(array), []
    array[...] = before
    for _ in at_every_place(action):
        is_as_it_was = np.array_equal(array, before)
        assert is_as_it_was or np.array_equal(array, after)
        outcomes.append(is_as_it_was)
        array[...] = before
    assert len(outcomes) > 20 and all(outcomes[:-1])
    np.testing.assert_array_equal(array, after)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("call", CALLS)
def test_an_interrupt_anywhere_leaves_the_array_as_it_was(call, side, random):
    image = random.random((side, side), "f4")
    assert_all_or_nothing(image, lambda: call(image, image))


def test_an_interrupt_leaves_any_layout_as_it_was(laid_out, random):
    image = laid_out(random.random((320, 320), "f4"))
    assert_all_or_nothing(image, lambda: square(image, image))


@pytest.mark.parametrize("side", SIDES)
def test_an_interrupt_leaves_all_of_a_kernels_updates_undone(side, random):
    trade, pair = kernel_named("trade"), random.random((2, side * side), "f4")
    arguments = [InOut(each, split=True) for each in pair]
    assert_all_or_nothing(pair, lambda: trade(side * side, *arguments))


@pytest.mark.parametrize("call", [blur, square])
def test_an_interrupt_leaves_a_resident_array_as_it_was(call, random):
    image = random.random((48, 48), "f4")
    resident = Resident.from_array(image)
    assert_all_or_nothing(resident, lambda: call(resident, resident))
    np.testing.assert_allclose(resident[:], CALLS[call](image), 1e-5)
