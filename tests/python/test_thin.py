"""Arrays with many short rows, which have kernels of their own. A part with under 1024 rows goes to
the usual kernels, so slices of a lazy result give those kernels' bits."""

import os

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet import ndimage

pytestmark = pytest.mark.unsanitized

MODES = ["reflect", "nearest", "mirror", "wrap", "constant"]
KERNELS = ["narrow", "wide", "gpu", "plain"]
SKEWED = np.array([[1, -2, 0], [0.5, 3, -1]])

# The last axes' lengths, a type, a filter, and its window over the first axis and those.
CASES = {
    "one axis, Gaussian": ((), "f4", "gaussian_filter", [5]),
    "one axis, box": ((), "f4", "uniform_filter", [12]),
    "two columns, Gaussian": ((2,), "u1", "gaussian_filter", [1, 2]),
    "two columns, tall Gaussian": ((2,), "f4", "gaussian_filter", [30, 1]),
    "two columns, box": ((2,), "f4", "uniform_filter", [5, 4]),
    "two columns, convolution": ((2,), "f8", "convolve", SKEWED),
    "short rows, wide box": ((13,), "f4", "uniform_filter", [1, 11]),
    "small planes, Gaussian": ((8, 8), "f4", "gaussian_filter", [0, 2, 2]),
    "small planes, maximum": ((9, 7), "u1", "maximum_filter", [1, 4, 3]),
    "tiny planes, median": ((2, 3), "u1", "median_filter", [1, 3, 3]),
    "tall planes of pixels, minimum": ((150, 3, 3), "u2", "minimum_filter", [1, 5, 2, 1]),
    "volume, median": ((5, 8), "i2", "median_filter", [3, 3, 3]),
}


@pytest.fixture(scope="module")
def fleet_with():
    opened = {}
    for kernels in KERNELS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CLFLEET_KERNELS", kernels)
            opened[kernels] = clfleet.Fleet("0")
            patch.setenv("CLFLEET_FORCE_COPY", "1")
            opened[kernels, "in tiles"] = clfleet.Fleet("0", device_memory=48 << 10)
    return opened


def check(fleet_with, kernels, random, case, modes):
    tail, dtype, name, window = case
    rows_each = tail[0] if len(tail) > 1 else 1
    for mode in modes:
        length = int(random.integers(3000, 9000)) // rows_each
        image = (random.random((length, *tail)) * 250).astype(dtype)
        function, step = getattr(ndimage, name), max(500 // rows_each, 1)
        with fleet_with[kernels]:
            thin = function(image, window, mode=mode)
            lazy = function(clfleet.asarray(image), window, mode=mode)
            usual = np.concatenate([np.asarray(lazy[i : i + step]) for i in range(0, length, step)])
        with fleet_with[kernels, "in tiles"]:
            tiled = function(image, window, mode=mode)
        expected = getattr(scipy.ndimage, name)(image.astype("f8"), window, mode=mode)
        np.testing.assert_allclose(thin, expected, rtol=0, atol=1e-3 if "f" in dtype else 0.501)
        np.testing.assert_array_equal(thin, usual, strict=True)
        np.testing.assert_array_equal(thin, tiled, strict=True)


@pytest.mark.parametrize("case", CASES)
def test_thin_arrays_get_the_usual_bits_under_every_border(fleet_with, random, case):
    check(fleet_with, "narrow", random, CASES[case], MODES)


@pytest.mark.parametrize(
    ("kernels", "case"),
    [
        ("wide", "small planes, maximum"),
        ("wide", "two columns, convolution"),
        ("gpu", "two columns, box"),
        ("gpu", "short rows, wide box"),
        ("gpu", "small planes, Gaussian"),
        ("gpu", "two columns, Gaussian"),
        ("gpu", "tiny planes, median"),
        ("plain", "volume, median"),
    ],
)
def test_so_they_do_with_the_kernels_for_other_devices(fleet_with, random, kernels, case):
    check(fleet_with, kernels, random, CASES[case], MODES)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLFLEET_CASES", "3"))))
def test_random_filters_of_thin_arrays(fleet_with, seed):
    random = np.random.default_rng(seed)
    width, height, channels = (int(random.integers(1, most)) for most in (17, 140, 5))
    tail = [(), (4 * width,), (height, width), (height, width, channels)][random.integers(4)]
    name = random.choice(["gaussian", "uniform", "minimum", "maximum", "median"]) + "_filter"
    most = {"gaussian_filter": 8, "median_filter": 4}.get(name, 14)
    window = random.integers(1, most, 1 + len(tail))
    if len(tail) > 1:  # A Gaussian's halo of planes would not fit the small device.
        window[0] = 1 if name == "gaussian_filter" else random.choice([1, 1, 2])
    window[3:] = 1
    window -= (name == "gaussian_filter") & (len(tail) > 0)
    case = tail, random.choice(["u1", "u2", "i4", "f4", "f8"]), name, window.tolist()
    check(fleet_with, random.choice(KERNELS), random, case, MODES)


@pytest.mark.parametrize("kernels", ["wide", "gpu"])
def test_the_idle_bands_of_a_very_long_array_write_nothing(fleet_with, kernels):
    """Under wrap, a chain has a pass of only a few rows, at the far edge."""
    line = np.full(100_000_000, 100, "u1")
    line[-3:] = 200
    with fleet_with[kernels]:
        grown = ndimage.maximum_filter(clfleet.asarray(line), 9, mode="wrap")
        closed = np.asarray(ndimage.minimum_filter(grown, 9, mode="wrap"))
    assert np.array_equal(closed, line)
