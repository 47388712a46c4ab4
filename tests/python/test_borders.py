"""A constant other than 0, and a mode for each axis, in each of the kernels."""

import tracemalloc

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet import ndimage

from .segmenting import fleet_with

pytestmark = pytest.mark.unsanitized

MIXED = [["constant", "wrap"], ["mirror", "constant"], "constant"]
DISK = np.hypot(*np.ogrid[-6:7, -6:7]) <= 6

# A shape, a type, a filter and its window. Arrays with over 1024 short rows have their own kernels.
CASES = {
    "small Gaussian": ((70, 90), "f4", "gaussian_filter", 1),
    "Gaussian wider than the image": ((23, 40), "f4", "gaussian_filter", 12),
    "thin Gaussian": ((1100, 3), "f4", "gaussian_filter", 1),
    "wide box": ((70, 90), "f4", "uniform_filter", 9),
    "box on small planes": ((300, 6, 5), "f4", "uniform_filter", (4, 3)),
    "maximum of bytes": ((70, 90), "u1", "maximum_filter", 3),
}


@pytest.mark.parametrize("case", CASES)
def test_every_kernel_has_the_borders(case, fleets, random):
    shape, dtype, name, window = CASES[case]
    image = (200 * random.random(shape)).astype(dtype)
    for mode in MIXED:
        options = {"mode": mode, "cval": 231.7 if dtype == "f4" else 231, "axes": (-2, -1)}
        expected = getattr(scipy.ndimage, name)(image.astype("f8"), window, **options)
        results = {}
        for machine, fleet in fleets.items():
            with fleet:
                results[machine] = getattr(ndimage, name)(image, window, **options)
            np.testing.assert_allclose(results[machine], expected, 2e-6, err_msg=machine)
        if name == "uniform_filter":  # A GPU's kernels group its sums otherwise.
            results = {}
            for cap in None, 96 << 10:
                with fleet_with("", cap, "cpu"):
                    results[cap] = ndimage.uniform_filter(image, window, **options)
        first, *others = results.values()
        for other in others:
            np.testing.assert_array_equal(other, first)


def test_a_slice_has_the_bits_of_the_whole_thin_array(random):
    planes = random.random((300, 6, 5), "f4")
    options = {"mode": "constant", "cval": 0.7, "axes": (1, 2)}
    lazy = ndimage.uniform_filter(clfleet.asarray(planes), (4, 3), **options)
    np.testing.assert_array_equal(np.asarray(lazy[:20]), np.asarray(lazy)[:20])


@pytest.mark.parametrize("machine", ["as it is", "kernels for GPUs"], indirect=True)
def test_a_large_footprint_meets_the_constant(machine, random):
    image = random.integers(50, 200, (40, 50), "u1")
    options = {"footprint": DISK, "mode": "constant", "cval": 7}
    expected = scipy.ndimage.minimum_filter(image, **options)
    np.testing.assert_array_equal(ndimage.minimum_filter(image, **options), expected)


def test_a_volume_in_blocks_has_the_same_bits(fleets, random):
    volume = random.random((9, 130, 140), "f4")
    options = {"mode": ["constant", "wrap", "nearest"], "cval": -3}
    whole = ndimage.gaussian_filter(volume, 1, **options)
    np.testing.assert_allclose(whole, scipy.ndimage.gaussian_filter(volume, 1, **options), 0, 1e-6)
    with fleets["two copying"]:
        np.testing.assert_array_equal(ndimage.gaussian_filter(volume, 1, **options), whole)


def test_each_axis_keeps_its_mode_in_fortran_order(random):
    image = np.asfortranarray(random.integers(0, 200, (70, 90), "u1"))
    options = {"mode": ["constant", "wrap"], "cval": 231}
    result = ndimage.maximum_filter(image, 3, output=np.empty_like(image), **options)
    np.testing.assert_array_equal(result, scipy.ndimage.maximum_filter(image, 3, **options))


def test_no_padded_copy_is_made(random):
    image = random.integers(0, 256, (2000, 2000), "u1")
    output = np.empty_like(image)
    tracemalloc.start()
    ndimage.uniform_filter(image, 3, output, ["constant", "wrap"], -2.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 50
    expected = scipy.ndimage.uniform_filter(image[:9], 3, float, ["constant", "wrap"], -2.5)
    np.testing.assert_allclose(output[:8], expected[:8], 0, 0.5001)
