"""Connected objects, which equal SciPy's however the image is cut."""

import re

import numpy as np
import pytest
import scipy.ndimage
import zarr

import clfleet
from clfleet import ndimage

from .segmenting import PATTERNS, SEEDS, checkerboard, every_fleet, random_mask, random_shape

pytestmark = pytest.mark.unsanitized


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def random_structure(random, axes):
    if random.random() < 0.5:
        return scipy.ndimage.generate_binary_structure(axes, random.integers(1, axes + 1))
    half = random.random((3,) * axes) < 0.25
    half.flat[half.size // 2] = True
    return half | np.flip(half)


def check(mask, structure, random):
    labels, count = scipy.ndimage.label(mask, structure)
    filled = scipy.ndimage.binary_fill_holes(mask, structure)
    options = structure, mask, None, random.integers(2)
    seeds = random.random(mask.shape) < 0.002
    reached = scipy.ndimage.binary_propagation(seeds, *options)
    for _ in every_fleet():
        found = ndimage.label(mask, structure)
        assert_same(found[0], labels)
        assert found[1] == count
        assert_same(ndimage.binary_fill_holes(mask, structure), filled)
        assert_same(ndimage.binary_propagation(seeds, *options), reached)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_masks_and_structures(seed, axes):
    random = np.random.default_rng([seed, axes])
    mask = random_mask(random, random_shape(random, axes))
    check(mask, random_structure(random, axes), random)


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(name, random):
    mask = PATTERNS[name]
    for connectivity in (1, mask.ndim):
        check(mask, scipy.ndimage.generate_binary_structure(mask.ndim, connectivity), random)


def test_the_spiral_is_one_object_with_no_hole():
    mask = PATTERNS["spiral"]
    assert ndimage.label(mask)[1] == 1
    assert_same(ndimage.binary_fill_holes(mask), mask)


def test_an_image_of_several_whole_bands(random):
    mask = random_mask(random, (40, 4500)).repeat(60, 0) ^ (random.random((2400, 4500)) < 0.01)
    for _ in every_fleet([None]):
        assert_same(ndimage.label(mask)[0], scipy.ndimage.label(mask)[0])


def test_whatever_is_not_zero_is_in_the_mask():
    values = np.array([1e-45, -0.0, np.nan, 0, -np.inf, 0, 0, 1], "f4")
    assert ndimage.label(values)[0].tolist() == [1, 0, 2, 0, 3, 0, 0, 4]
    assert ndimage.label(np.array([2, 0, 128] * 30, "u1").view(bool))[1] == 31
    assert ndimage.label(np.array([1 << 32, 0, 256]))[1] == 2


def test_planes_of_a_hyperstack_are_labelled_alone_and_numbered_on(random):
    mask, structure = random_mask(random, (3, 4, 20, 70)), np.zeros((3, 3, 3, 3), bool)
    structure[1, 1] = True
    for _ in every_fleet():
        assert_same(ndimage.label(mask, structure)[0], scipy.ndimage.label(mask, structure)[0])
        filled = ndimage.binary_fill_holes(mask, axes=(2, 3))
        assert_same(filled, scipy.ndimage.binary_fill_holes(mask, axes=(2, 3)))


@pytest.mark.parametrize(
    "options",
    [{"structure": np.ones((5, 3))}, {"structure": [[0, 1, 0], [0, 1, 1], [0, 0, 0]]}, {"axes": 0}],
)
def test_spreading_by_other_structures(random, options):
    mask, seeds = random_mask(random, (30, 40)), random.random((30, 40)) < 0.01
    for name, more in (("binary_fill_holes", {}), ("binary_propagation", {"mask": mask})):
        given = seeds if more else mask
        expected = getattr(scipy.ndimage, name)(given, **options, **more)
        assert_same(getattr(ndimage, name)(given, **options, **more), expected)


def test_with_no_mask_a_seed_reaches_all_that_it_is_linked_to():
    seeds, diagonal = np.zeros((5, 70), bool), np.eye(3)
    seeds[2, 63] = True
    expected = scipy.ndimage.binary_propagation(seeds, diagonal)
    assert_same(ndimage.binary_propagation(seeds, diagonal), expected)


@pytest.mark.parametrize(("dtype", "most"), [("u1", 255), ("i1", 127), ("?", 1), ("f2", 2048)])
def test_more_objects_than_the_type_holds_is_an_error(dtype, most):
    mask = checkerboard(2 * most + 1)
    assert ndimage.label(mask[1:], output=dtype)[0].max() == most
    with pytest.raises(clfleet.ArgumentError, match=f"there are {most + 1} objects"):
        ndimage.label(mask, output=dtype)


def test_an_output_that_is_too_narrow_is_left_as_it_was():
    output = np.full((40, 40), 7, "u1")
    with pytest.raises(clfleet.ArgumentError, match="800 objects, and an output of u8"):
        ndimage.label(checkerboard(40, 40), output=output)
    assert (output == 7).all()


def test_any_layout_and_in_place(random, laid_out):
    mask = random_mask(random, (50, 70)).astype("i4")
    expected, count = scipy.ndimage.label(mask)
    for array in (laid_out(mask), mask):
        assert ndimage.label(array, output=array) == count
        np.testing.assert_array_equal(array, expected)


@pytest.mark.parametrize("in_memory", [1 << 30, 0])
def test_lazy_resident_and_stored_arrays(random, monkeypatch, tmp_path, in_memory):
    monkeypatch.setattr(clfleet._entire, "IN_MEMORY_BYTES", in_memory)
    image = random.random((60, 90), "f4")
    filled = scipy.ndimage.binary_fill_holes(image > 0.5)
    expected = scipy.ndimage.label(filled)[0]
    lazy = ndimage.label(ndimage.binary_fill_holes(clfleet.asarray(image) > 0.5))[0]
    resident = ndimage.label(clfleet.Resident.from_array(filled))[0]
    assert (type(lazy), type(resident)) == (clfleet.Array, clfleet.Resident)
    stored = zarr.create_array(tmp_path / "out", shape=image.shape, dtype="i4", chunks=(16, 16))
    ndimage.label(zarr.create_array(tmp_path / "in", data=filled, chunks=(7, 50)), output=stored)
    for found in (lazy, resident, stored):
        assert_same(np.asarray(found), expected)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 4, 5)])
def test_arrays_with_no_axes_or_no_elements(shape):
    found, expected = (module.label(np.ones(shape, bool)) for module in (ndimage, scipy.ndimage))
    assert_same(found[0], expected[0])
    assert found[1] == expected[1]


@pytest.mark.parametrize("value", [False, True])
def test_one_element_with_no_axes(value):
    lazy = clfleet.asarray(np.array(value)) | False
    assert ndimage.label(lazy)[1] == value
    for name in ("binary_fill_holes", "binary_propagation"):
        assert getattr(ndimage, name)(lazy) == getattr(scipy.ndimage, name)(np.array(value))


@pytest.mark.usefixtures("without_scipy")
def test_wrong_arguments():
    with pytest.raises(clfleet.ArgumentError, match="`origin` has 3 values"):
        ndimage.binary_fill_holes(np.ones((4, 4)), origin=(0, 0, 0))
    mask = np.ones((4, 4), bool)
    with pytest.raises(clfleet.ArgumentError, match="not symmetric"):
        ndimage.label(mask, np.tri(3))
    with pytest.raises(clfleet.ArgumentError, match=r"must have shape \(3, 3\), not \(5, 5\)"):
        ndimage.label(mask, np.ones((5, 5)))
    with pytest.raises(clfleet.ArgumentError, match="the output has shape"):
        ndimage.label(mask, output=np.empty(16, "i4"))
    with pytest.raises(clfleet.ArgumentError, match="`mask` has shape"):
        ndimage.binary_propagation(mask, mask=mask[1:])
    with pytest.raises(clfleet.UnsupportedError, match="last 3 axes"):
        ndimage.label(np.ones((2, 2, 2, 2)))


@pytest.mark.parametrize("kernels", ["", "gpu"])
def test_a_mask_on_a_card_is_labelled_as_one_band(random, monkeypatch, capfd, kernels):
    noise = scipy.ndimage.uniform_filter(random.random((2100, 2100), "f4"), 5)
    monkeypatch.setenv("CLFLEET_FORCE_COPY", "1")
    monkeypatch.setenv("CLFLEET_KERNELS", kernels)
    monkeypatch.setenv("CLFLEET_LOG", "info")
    with clfleet.Fleet("0"):
        filled = clfleet.Resident(noise.shape, "u1")
        ndimage.binary_fill_holes(noise > 0.52, output=filled)
        capfd.readouterr()
        labels, count = ndimage.label(filled)
        assert re.findall(r"of (\d+) steps", capfd.readouterr().err) == ["1"]
        expected, theirs = scipy.ndimage.label(scipy.ndimage.binary_fill_holes(noise > 0.52))
        assert count == theirs
        np.testing.assert_array_equal(np.asarray(labels), expected)
