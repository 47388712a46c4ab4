"""The steps on every type, at the ends of its range, and on NaN and infinities."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu
from step_reference import TYPES


def close_values(dtype, shape):
    """Clusters of neighbouring values at both ends of a type and in its middle. Rounding them, or
    comparing them with the wrong sign, changes their order."""
    choose = np.random.default_rng(3).choice
    if np.dtype(dtype).kind == "f":
        limits = np.finfo(dtype)
        near_one = 1 + np.arange(5, dtype=dtype) * limits.eps
        values = [limits.min, limits.max, limits.tiny, 0, *near_one, *-near_one]
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        starts = least, (least + most) // 2 - 2, most // 2 - 2, most - 4
        values = [start + step for start in starts for step in range(5)]
    return choose(np.array(values, dtype), shape)


def with_holes(image, values):
    generator = np.random.default_rng(4)
    holes = generator.random(image.shape) < np.linspace(0, 0.9, image.shape[-1]) ** 3
    return np.where(holes, generator.choice(values, image.shape), image).astype(image.dtype)


@pytest.mark.unsanitized
@pytest.mark.parametrize("dtype", TYPES)
def test_steps_that_only_compare_are_exact(follows, dtype):
    steps = ["erode=5", "dilate=5"]
    if dtype not in ("u1", "f4", "u8", "i8"):
        del steps[TYPES.index(dtype) // 2 % 2]
    # The sorted half keeps the ends of the range from winning every window.
    for step in ["median=3", *steps]:
        image = close_values(dtype, (41, 133))
        image[20:] = np.sort(image[20:], axis=None).reshape(-1, 133)[:, ::-1]
        follows(image, f"{step} --border=constant --tile=16")


@pytest.mark.parametrize("dtype", TYPES)
def test_a_threshold_is_exact_at_any_level(follows, dtype):
    image = close_values(dtype, (5, 133))
    if image.dtype.kind == "f":
        levels = [1 + 2 * float(np.finfo(dtype).eps), 0, -1]
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        levels = [float(most // 2 + 1), float(most), float(least), -0.5, -1e30]
    for level in levels:
        follows(image, f"threshold={level!r}")


def test_a_level_is_rounded_to_f32_for_f32(clfleet):
    tenth = np.float32(0.1)
    image = np.array([[np.nextafter(tenth, np.float32(0)), tenth, np.nextafter(tenth, tenth + 1)]])
    assert clfleet.filter(image, "threshold=0.1").tolist() == [[0, 0, 255]]


@pytest.mark.parametrize(
    "dtype, steps",
    [
        ("i1", "gamma=0.6 sobel"),
        ("u2", "box=5 gamma=2.2"),
        ("i2", "box=5 convolve=5x5.npy"),
        ("u4", "box=5 gain=1.25,-1e9"),
        ("i4", "gamma=1.7 sobel"),
        ("u8", "convolve=5x5.npy gamma=0.5"),
        ("i8", "box=5 gain=-3,1e18"),
        ("f8", "box=5 convolve=5x5.npy sobel gamma=0.3"),
    ],
)
def test_arithmetic_keeps_each_types_precision_and_saturates(follows, noise, dtype, steps):
    image = noise((41, 133), dtype)
    if image.dtype.kind != "f":
        image[:12, :12], image[-12:, -12:] = np.iinfo(dtype).max, np.iinfo(dtype).min
    for step in steps.split():
        follows(image, f"{step} --tile=16")


@pytest.mark.parametrize(
    "dtype, line",
    [
        ("u1", "sobel --type=f32"),
        ("u1", "box=5 --type=f64"),
        ("i2", "median=3 --type=u8"),
        ("u8", "median=3 --type=i64"),
        ("u1", "erode=3 --type=u64"),
        ("f4", "threshold=0.5 --type=u16"),
        ("f4", "gain=600,-300 --type=i8"),
        ("i8", "--type=u32"),
    ],
)
def test_another_output_type_is_rounded_and_saturated_but_not_rescaled(follows, noise, dtype, line):
    image = close_values(dtype, (9, 133)) if dtype in ("u8", "i8") else noise((9, 133), dtype)
    follows(image, line)


@pytest.mark.parametrize("step", ["median=3", "median=5", "median=2,7", "erode=5", "dilate=5"])
def test_nan_sorts_last_in_a_median_and_wins_an_extreme(follows, noise, step):
    for values in ([np.nan, -np.nan], [np.inf, -np.inf, -np.nan, np.inf, -np.inf]):
        result = follows(with_holes(noise((41, 133), "f4") - 0.5, values), f"{step} --tile=16")
        assert 0 < np.isfinite(result).mean() < 1


@pytest.mark.parametrize("step, size", [("box=5", 5), ("box=3,1001", (3, 1001)), ("sobel", 3)])
@pytest.mark.parametrize("outlier", [np.nan, np.inf, 1e18])
def test_an_outlier_changes_only_the_windows_that_hold_it(
    clfleet, follows, noise, step, size, outlier
):
    image = noise((41, 2100), "f4")
    plain = follows(image, step)
    image[9, 600] = outlier
    result = clfleet.filter(image, step)
    is_near = ndimage.maximum_filter(~(image <= 1), size)
    np.testing.assert_allclose(result[~is_near], plain[~is_near], 0, 1e-5)
    is_near[9, 600] = step != "sobel"
    assert not (result[is_near] < 1e12).any()


def test_a_weight_of_zero_leaves_nan_out(clfleet, noise):
    weights = np.zeros((5, 5))
    weights[0, 1], weights[3, 4] = 2, -1
    np.save("w.npy", weights)
    image = with_holes(noise((41, 133), "f4"), [np.nan, np.inf])
    expected = ndimage.convolve(image.astype(float), weights)
    np.testing.assert_allclose(clfleet.filter(image, "convolve=w.npy"), expected, 0, 1e-6)


@pytest.mark.parametrize(
    "step, expected",
    [
        ("gain=-2,1", [np.nan, np.inf, -np.inf, 9, 1, -1, -7]),
        ("gamma=0.5", [np.nan, 0, np.inf, 0, 0, 1, 2]),
        ("threshold=0", [0, 0, 255, 0, 0, 255, 255]),
    ],
)
def test_steps_with_no_window_outside_the_range(clfleet, step, expected):
    image = np.array([[np.nan, -np.inf, np.inf, -4, 0, 1, 4]], "f4")
    np.testing.assert_allclose(clfleet.filter(image, step)[0], expected, 2e-6)


@pytest.mark.parametrize("value, scale", [(1e30, 1e-50), (1e30, -1e-43), (1e-30, 1e50)])
def test_a_gain_that_f32_cannot_hold(clfleet, value, scale):
    result = clfleet.filter(np.full((2, 3), value, "f4"), f"gain={scale}")
    np.testing.assert_allclose(result, value * scale, 1e-6)


def two_populations(shape, dtype, least, most):
    generator = np.random.default_rng(6)
    values = generator.normal(np.where(generator.random(shape) < 0.3, 0.7, 0.3), 0.09)
    return (least + (most - least) * values.clip(0, 1)).astype(dtype)


@pytest.mark.parametrize(
    "dtype, least, most",
    [
        ("u1", 0, 255),
        ("u1", 100, 104),
        ("u2", 0, 65535),
        ("u2", 90, 4095),
        ("i2", -3000, 500),
        ("i4", -70000, -20000),
        ("i4", -500_000, 500_000),
        ("f4", 0, 1),
        ("f4", -5e6, 3e4),
        ("f8", 1, 1 + 1e-9),
    ],
)
def test_otsu_agrees_with_scikit_image(follows, dtype, least, most):
    for shape, tile in [((101, 211), 13), ((3, 7), 1)]:
        mask = follows(two_populations(shape, dtype, least, most), f"threshold=otsu --tile={tile}")
        assert 0 < mask.mean() < 255


def test_otsu_has_one_level_for_a_whole_stack(follows):
    stack = np.stack([two_populations((40, 50), "u1", low, low + 60) for low in (0, 20, 190)])
    assert follows(stack, "threshold=otsu --tile=9").mean(axis=(1, 2)).tolist() == [0, 0, 255]


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_otsu_finds_nothing_in_a_flat_image(follows, dtype):
    assert not follows(np.full((5, 7), 9, dtype), "threshold=otsu").any()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_otsu_tells_neighbouring_floats_apart(clfleet, dtype):
    for first in (0, 1):
        image = (1 + np.array([[first, first + 1]]) * np.finfo(dtype).eps).astype(dtype)
        assert clfleet.filter(image, "threshold=otsu").tolist() == [[0, 255]]


def test_otsu_gives_nan_and_infinities_no_say(clfleet, follows):
    image = with_holes(two_populations((101, 211), "f4", 0, 1), [np.nan, np.inf, -np.inf])
    follows(image, "threshold=otsu")
    assert not clfleet.filter(np.full((5, 7), np.nan, "f4"), "threshold=otsu").any()


def test_otsu_on_integers_too_wide_for_a_bin_each(clfleet):
    image = two_populations((101, 211), "i8", -9e18, 9e18)
    mask = clfleet.filter(image, "threshold=otsu")
    assert np.mean((mask == 255) == (image > threshold_otsu(image.astype(float)))) > 0.998
    assert image[mask == 0].max() < image[mask == 255].min()


@pytest.mark.parametrize("dtype, origin", [("i8", -(2**63)), ("u8", 2**64 - 256)])
def test_otsu_tells_the_largest_integers_apart(clfleet, dtype, origin):
    image = two_populations((101, 211), "u1", 0, 255)
    mask = clfleet.filter(image.astype(dtype) + np.array(origin, dtype), "threshold=otsu")
    np.testing.assert_array_equal(mask == 255, image > threshold_otsu(image))


@pytest.mark.parametrize(
    "line",
    [
        "median=3 threshold=otsu",
        "box=5 threshold=otsu dilate=5",
        "threshold=otsu box=5 threshold=otsu",
    ],
)
def test_otsu_in_a_chain_takes_the_level_of_what_comes_before(follows, line):
    image = np.sort(two_populations((101, 211), "u1", 0, 255), axis=1)
    follows(image, f"{line} --tile=13 --border=wrap")
