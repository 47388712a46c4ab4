"""Rounding takes no step out of its range, overflows nothing finite, and leaves Sobel's operator
its digits. tests/python/test_rounding_errors.py tries many more averages."""

import numpy as np
import pytest
from scipy import ndimage

KERNELS = ["", "gpu", "plain"]


def flat_planes(dtype):
    most = np.finfo(dtype).max
    return np.array([1, 0.1, 60001.7, most, -most], dtype)[:, None, None] * np.ones((20, 30), dtype)


def magnitude(image):
    slopes = [ndimage.sobel(image.astype("f8"), axis) for axis in range(image.ndim)]
    return np.linalg.norm(slopes, axis=0)


@pytest.mark.parametrize(
    "step, dtype, kernels",
    [("gaussian=2", "f4", "gpu"), ("gaussian=8", "f8", ""), ("box=9,7", "f4", "gpu")],
)
def test_an_average_of_flat_data_is_that_value(clfleet, step, dtype, kernels):
    image = flat_planes(dtype)
    result = clfleet.filter(image, step, CLFLEET_KERNELS=kernels)
    np.testing.assert_allclose(result, image, 16 * np.finfo(dtype).eps)
    assert np.all(result[0] == 1)


@pytest.mark.parametrize("kernels", KERNELS)
def test_flat_data_has_no_edges(clfleet, kernels):
    for steps in (["sobel"], ["gaussian=2", "sobel"]):
        assert not clfleet.filter(flat_planes("f4"), *steps, CLFLEET_KERNELS=kernels).any()


@pytest.mark.parametrize("kernels", KERNELS)
def test_sobel_keeps_the_digits_of_data_far_from_zero(clfleet, noise, kernels):
    image = 60000 + 3 * noise((40, 50), "f4")
    result = clfleet.filter(image, "sobel", CLFLEET_KERNELS=kernels)
    np.testing.assert_allclose(result, magnitude(image), 1e-6)


@pytest.mark.parametrize(
    "shape, step, dtype, kernels",
    [((90, 90), "sobel", "f4", "gpu"), ((30, 30, 30), "sobel=3,3,3", "f8", "")],
)
def test_sobel_is_finite_where_the_true_result_is(clfleet, shape, step, dtype, kernels):
    signs = np.random.default_rng(2).choice([-1, 1], [1, *shape[1:]]) * np.ones(shape)
    signs[::2] *= -1
    signs[-5:] = 1
    most, expected = np.finfo(dtype).max, magnitude(signs)
    result = clfleet.filter(most * signs.astype(dtype), step, CLFLEET_KERNELS=kernels)
    np.testing.assert_array_equal(result, np.where(expected > 0, np.inf, 0))


def test_sobel_still_saturates(clfleet):
    image = np.array([[0, 0, 99, 99, 0, 0]] * 3, "u1")
    assert clfleet.filter(image, "sobel")[1].tolist() == [0, 255, 255, 255, 255, 0]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_gray_leaves_a_grey_pixel_as_it_is(clfleet, noise, dtype):
    grey = noise((20, 30), dtype)
    grey[0, :6] = 1, np.finfo(dtype).max, np.finfo(dtype).min, np.inf, -np.inf, np.nan
    image = np.stack([grey] * 3, -1)
    image[1, :3], grey[1, :3] = np.where(np.eye(3), np.nan, 1), np.nan
    np.testing.assert_array_equal(clfleet.filter(image, "--gray", "--channels-last"), grey)


def test_a_gain_overflows_only_if_its_result_does(clfleet, several_devices):
    image = np.array([[3e38, -3e38, 1]], "f4")
    for device in clfleet.devices()[-2:]:
        result = clfleet.filter(image, "gain=2,-3e38", f"--devices={device['index']}")
        np.testing.assert_allclose(result, [[3e38, -np.inf, -3e38]], 1e-6)
