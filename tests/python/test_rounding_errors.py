"""Rounding takes no average out of its range, overflows nothing finite, and leaves a derivative
its digits, with every shape of kernel."""

import os
from functools import partial

import numpy as np
import pytest
import scipy.ndimage

from clfleet import Resident, ndimage

pytestmark = pytest.mark.unsanitized

CASES = int(os.environ.get("CLFLEET_CASES", "8"))
MODES = ["reflect", "nearest", "mirror", "wrap"]
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
LAPLACE = np.array([[0, 0.1, 0], [0.7, -1.6, 0.7], [0, 0.1, 0]])
SOBEL = np.outer([1, 2, 1], [1, 0, -1])
BINOMIAL = np.outer([1, 2, 1], [1, 2, 1])


@pytest.fixture(params=["as it is", "kernels for GPUs", "plain kernels"])
def kernels(request, fleets):
    with fleets[request.param]:
        yield


def assert_averages(average, shape, dtype, random):
    """Rounding is monotonic, so the flat arrays bound all others."""
    most = np.finfo(dtype).max
    for mode in MODES:
        assert np.all(average(np.ones(shape, dtype), mode=mode) == 1), mode
        for value in (most, -most):
            np.testing.assert_allclose(average(np.full(shape, value), mode=mode), value, 1e-5)
    nearly_ones = 1 - random.integers(0, 2, shape).astype(dtype) * np.finfo(dtype).epsneg
    for image in (nearly_ones, (random.random(shape) < 0.01).astype(dtype)):
        result = average(image, mode="constant")
        assert result.min() >= 0 and result.max() <= 1


@pytest.mark.parametrize("sigma", [1, 2, 8])
def test_a_gaussian_keeps_ones_and_the_largest_value(sigma, random):
    assert_averages(partial(ndimage.gaussian_filter, sigma=sigma), (70, 90), "f4", random)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_so_does_any_gaussian_on_any_shape(dtype, fleets, random):
    with fleets["plain kernels"]:  # One program serves every sigma.
        for _ in range(5 * CASES):
            shape = random.integers(1, 40, random.integers(1, 4))
            sigma = np.exp(
                random.uniform(np.log(0.13), np.log(random.choice([5, 1000])), len(shape))
            )
            assert_averages(partial(ndimage.gaussian_filter, sigma=sigma), shape, dtype, random)


def test_a_box_keeps_ones_and_the_largest_value(random):
    assert_averages(partial(ndimage.uniform_filter, size=(9, 7)), (40, 50), "f4", random)


@pytest.mark.parametrize("size, dtype", [((3, 3), "f4"), ((2, 5, 13), "f8")])
def test_so_do_any_weights_that_add_up_to_one(size, dtype, random):
    for case in range(CASES):
        weights = (random.random(size) ** (4 * case)).astype(dtype)
        mean = partial(ndimage.convolve, weights=weights / weights.sum())
        assert_averages(mean, (3, 11, 20)[-len(size) :], dtype, random)


@pytest.mark.usefixtures("kernels")
def test_flat_data_has_no_slope_and_is_not_sharpened():
    for value in np.array([0.1, 60001.7, -3.4028235e38], "f4"):
        image = np.full((20, 30), value)
        assert not ndimage.sobel(image).any()
        for laplace in (LAPLACE, LAPLACE * 1e20):
            assert not ndimage.convolve(image, laplace).any()
        assert np.all(ndimage.convolve(image, SHARPEN) == value)


@pytest.mark.parametrize("weights", [BINOMIAL, SHARPEN, LAPLACE, SOBEL])
def test_a_result_is_finite_where_the_true_one_is(weights, random):
    most = np.finfo("f4").max
    image = random.choice(np.array([most, -most, 0.9 * most, 1], "f4"), (60, 70))
    expected = scipy.ndimage.convolve(image.astype("f8"), weights)
    is_finite = abs(expected) < 0.999 * most
    assert is_finite.sum() > 100
    result = ndimage.convolve(image, weights)
    np.testing.assert_allclose(result[is_finite], expected[is_finite], 0, 1e-5 * most)


@pytest.mark.parametrize("weights", [SHARPEN, LAPLACE, SOBEL])
def test_infinities_nan_and_outliers_reach_only_what_weighs_them(weights, random):
    image = random.random((60, 70), "f4")
    holes = random.random(image.shape) < 0.05
    image[holes] = random.choice([np.inf, -np.inf, np.nan, 1e30], holes.sum())
    expected = scipy.ndimage.convolve(image.astype("f8"), weights)
    near = scipy.ndimage.convolve(np.nan_to_num(image, posinf=0, neginf=0), abs(weights))
    result = ndimage.convolve(image, weights)
    is_finite = np.isfinite(expected)
    np.testing.assert_array_equal(result[~is_finite], expected[~is_finite])
    assert np.all(abs(result[is_finite] - expected[is_finite]) <= 2e-6 * near[is_finite])


def test_weights_too_far_apart_for_f32_all_count():
    result = ndimage.correlate(np.array([0, 0, 1], "f4"), [1e30, 0, 1e-30])
    np.testing.assert_allclose(result, [0, 1e-30, 1e-30], 1e-6)


def assert_within_a_ten_thousandth(image, sigma, order, **options):
    expected = scipy.ndimage.gaussian_filter(image.astype("f8"), sigma, order, **options)
    result = ndimage.gaussian_filter(image, sigma, order, "f4", **options)
    assert abs(result - expected).max() <= 1e-4 * abs(expected).max(), (order, options)


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 1), (3, 4)])
def test_a_derivative_of_data_far_from_zero_keeps_its_digits(order, random):
    noisy, ramp = 3 * random.random((90, 100)), np.linspace(0, 3, 100) * np.c_[0:1:90j]
    for image in (60000 + noisy).astype("f4"), (60000 + ramp).astype("f4"):
        assert_within_a_ten_thousandth(image, 10, order)
        assert_within_a_ten_thousandth(image, 10, order, mode=["wrap", "nearest"])
        assert_within_a_ten_thousandth(image, 10, order, mode="constant", cval=60001)


def test_so_does_one_of_integers(random):
    assert_within_a_ten_thousandth(random.integers(60000, 60004, (90, 100), "u2"), 10, (0, 1))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u8"])
def test_an_integer_derivative_wraps_round_as_scipys_does(dtype):
    rows = np.array([[0, 0, 9, 9, 0, 0], [0, 0, 99, 99, 0, 0]], dtype).repeat(2, 0)
    for options in ({}, {"mode": "constant", "cval": 7})[: 1 + (dtype == "u1")]:
        expected = scipy.ndimage.sobel(rows.astype("i8"), **options).astype(dtype)
        np.testing.assert_array_equal(ndimage.sobel(rows, **options), expected, strict=True)


def test_every_kind_of_derivative_keeps_its_falling_edges():
    rows = np.array([[0, 0, 9, 9, 0, 0]] * 3, "u1")
    assert np.asarray(ndimage.sobel(Resident.from_array(rows)))[1].tolist() == [
        0,
        36,
        36,
        220,
        220,
        0,
    ]
    assert ndimage.convolve(rows[0], [1, -2, 1]).tolist() == [0, 9, 247, 247, 9, 0]
    assert ndimage.gaussian_filter(rows[0], 0.5, 1).tolist() == [0, 4, 4, 252, 252, 0]


def test_any_finite_value_wraps_and_an_infinity_saturates():
    values = [-0.5, -1.5, 65537.5, -(2**23) - 1, 2**31 + 256, -3e38, np.inf, -np.inf, np.nan]
    rows = np.array([[0] * len(values), values], "f4")
    result = ndimage.correlate(rows, [[-1], [1]], "u2")[1]
    assert result.tolist() == [0, 65534, 2, 65535, 256, 0, 65535, 0, 0]


def test_bytes_with_a_fraction_for_a_constant_need_no_f64(python):
    program = """
        [device] = [each for each in clfleet.devices() if "llvmpipe" in each.name]
        with clfleet.Fleet(str(device.index)):
            row = np.array([30, 30, 30], "u1")
            print(clfleet.ndimage.uniform_filter(row, mode="constant", cval=0.1))
    """
    assert python(program, RUSTICL_ENABLE="llvmpipe") == "[20 30 20]\n"
