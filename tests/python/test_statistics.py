"""Reductions along axes, percentiles and Otsu's level, against NumPy and scikit-image."""

import dataclasses
import os

import numpy as np
import pytest
from skimage.filters import threshold_otsu

import clfleet
from clfleet import _along, _evaluate, _ranks, _statistics

NAMES = ["min", "max", "argmin", "argmax", "sum", "mean", "std"]

# Lines that are wide, narrow and single; several spans; and axes that are not neighbours.
CUTS = [
    ((9, 30, 40), 0),
    ((5, 7, 3), 1),
    ((30, 100), -1),
    ((50, 3), 1),
    ((9001, 3), 0),
    ((2, 5000), 1),
    ((4, 5, 6, 7), (0, 2, 3)),
    ((4, 1, 3), 1),
    ((3, 4), ()),
]


def assert_agrees(name, found, values, axis, **options):
    expected = getattr(np, name)(values, axis, **options)
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if found.dtype.kind != "f" or name in ("min", "max"):
        np.testing.assert_array_equal(found, expected)
    else:
        exact = getattr(np, name)(values.astype(np.longdouble), axis, **options)
        np.testing.assert_allclose(found, exact.astype(found.dtype), 4 * np.finfo(found.dtype).eps)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("name", NAMES)
def test_reductions_along_axes_are_numpys(random, name, dtype):
    for shape, axis in CUTS:
        if name.startswith("arg") and isinstance(axis, tuple):
            continue
        values = (random.random(shape) * 20).astype(dtype)
        assert_agrees(name, getattr(clfleet, name)(values, axis), values, axis)


@pytest.mark.parametrize(
    ("name", "dtype", "kernels"),
    [
        ("argmin", "f8", "kernels for GPUs"),
        ("std", "f8", "kernels for GPUs"),
        ("sum", "i1", "plain kernels"),
        ("mean", "u8", "as it is"),
        ("sum", "?", "as it is"),
        ("max", "f2", "as it is"),
    ],
)
def test_other_types_and_kernels(random, fleets, name, dtype, kernels):
    for shape, axis in CUTS[:3]:
        values = random.integers(-100 * (dtype != "u8"), 100, shape).astype(dtype)
        with fleets[kernels]:
            found = getattr(clfleet, name)(values, axis, keepdims=True)
        assert_agrees(name, found, values, axis, keepdims=True)


@pytest.mark.parametrize("name", NAMES)
def test_nan_and_infinities_are_as_in_numpy(random, name):
    values = random.choice(
        np.array([1, 2, np.inf, -np.inf, np.nan], "f4"),
        (40, 5000),
        p=[0.49, 0.4994, 0.01, 4e-4, 2e-4],
    )
    for axis in (0, 1):
        with np.errstate(invalid="ignore"):
            assert_agrees(name, getattr(clfleet, name)(values, axis), values, axis)


def test_float_sums_have_the_same_bits_on_any_schedule(random, fleets):
    values = random.standard_normal((300, 5000), "f4") * 10 ** random.integers(
        -9, 9, (300, 5000)
    ).astype("f4")
    for axis in (0, 1):
        expected = clfleet.sum(values, axis)
        for kernels in ("two copying", "kernels for GPUs"):
            with fleets[kernels]:
                assert clfleet.sum(values, axis).tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", ["argmin", "std"])
def test_short_rows_and_few_channels_have_a_gpus_bits(random, fleets, name):
    for shape, axis in [
        ((40_001, 3), 1),
        ((9001, 5), 1),
        ((700, 2), 1),
        ((301, 31), 1),
        ((2, 9001, 3), 1),
    ]:
        values = random.choice(random.standard_normal(9, "f4") * 1e3, shape)
        with fleets["kernels for GPUs"]:
            expected = getattr(clfleet, name)(values, axis)
        for machine in ("as it is", "copying"):
            with fleets[machine]:
                assert getattr(clfleet, name)(values, axis).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_uneven_bins_are_numpys(random, machine, dtype):
    for bins in (2, 3, 16, 17, 1000):
        edges = np.sort(random.standard_normal(bins + 1) ** 3 * 300).round()
        values = (random.choice(edges, 20_011) + random.integers(-1, 2, 20_011)).astype(dtype)
        assert np.array_equal(clfleet.histogram(values, edges)[0], np.histogram(values, edges)[0])


def test_the_layout_changes_no_bit(random, laid_out, monkeypatch):
    monkeypatch.setattr(_along, "_COPIED_BYTES", 9000)
    values = random.random((6, 50, 40), "f4")
    for name in ("sum", "argmax"):
        found, expected = (getattr(clfleet, name)(each, 1) for each in (laid_out(values), values))
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_blocks_are_joined(random, monkeypatch, name):
    a, b = random.integers(0, 9, (2, 20, 30, 40)).astype("f4")
    monkeypatch.setattr(_evaluate, "BLOCK_BYTES", 3000)
    x = clfleet.asarray(a) - b
    for axis in (None, 0, 1):
        found = getattr(np, name)(x, axis)
        assert isinstance(found, clfleet.Array) == (axis is not None)
        if name in ("mean", "std"):
            np.testing.assert_allclose(found, getattr(np, name)(a - b, axis), 1e-5, 1e-6)
        else:
            assert_agrees(name, found, a - b, axis)


def test_degrees_of_freedom_and_empty_axes(random):
    values = random.random((9, 30), "f4")
    assert_agrees("std", clfleet.std(values, 0, ddof=1), values, 0, ddof=1)
    assert clfleet.sum(np.ones((0, 3), "u1"), 0).tolist() == [0, 0, 0]
    assert clfleet.max(np.ones((0, 3)), 1).shape == (0,)
    assert np.isnan(clfleet.mean(np.ones((0, 3)), 0)).all()
    with pytest.raises(clfleet.ArgumentError, match="length 0"):
        clfleet.max(np.ones((0, 3)), 0)


def samples(random):
    skewed = random.standard_normal(3001) * 10.0 ** random.integers(-30, 30, 3001)
    return [
        random.integers(0, 256, (50, 60), "u1"),
        random.integers(-30000, 30000, 999, "i2"),
        random.integers(-(2**40), 2**40, 1000),
        random.integers(0, 2**64 - 1, 100, "u8"),
        random.random((70, 80), "f4"),
        random.random(500).astype("f2"),
        skewed,
        skewed.astype("f4"),
        np.array([-0.0, 0.0, 5e-324, -5e-324, 1.7e308, -1.7e308]),
        np.array([1, 2, 3, 4, 5, 6, 7, 8, np.inf, -np.inf], "f4"),
        np.array([1, np.nan, 3], "f4"),
        np.full(7, 3.5),
        np.array([9], "i4"),
    ]


@pytest.mark.parametrize(
    "q",
    [37.3, np.float32(33.3), 0, 100, [1, 99], np.linspace(0, 100, 12).reshape(3, 4)],
    ids=np.shape,
)
def test_percentiles_are_exactly_numpys(random, q):
    for values in samples(random):
        with np.errstate(all="ignore"):
            expected = np.percentile(values, q)
        found = clfleet.percentile(values, q)
        assert type(found) is type(expected)
        np.testing.assert_array_equal(found, expected, strict=True)


def test_medians_are_exactly_numpys(random, machine):
    for values in samples(random):
        np.testing.assert_array_equal(clfleet.median(values), np.median(values), strict=True)


def random_values(random, dtype, size):
    """They are spread widely, or lie close together, or are mostly one value."""
    values = random.integers(0, 256, size * np.dtype(dtype).itemsize, "u1").view(dtype)
    if dtype[0] == "f":
        values[~np.isfinite(values)] = 0
    kind = random.integers(3)
    if kind == 1:
        values = np.abs(random.normal(100, 30, size)).astype(dtype)
    if kind == 2:
        values[random.random(size) < 0.7] = random.choice([values.min(), values[0], values.max()])
    return values


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLFLEET_CASES", "5"))))
def test_ranks_are_exact_whether_or_not_a_sample_places_them(fleets, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(_ranks, "_SAMPLE", 256)
    for dtype in ("u2", "i2", "i4", "f4", "u8", "f8"):
        # With no margin, most guesses are wrong.
        monkeypatch.setattr(_ranks, "_DEVIATIONS", random.choice([0, 3.5]))
        values = random_values(random, dtype, int(random.integers(9000, 60000)))[1:]
        ranks = [0, len(values) - 1, *random.integers(len(values), size=300).tolist()]
        for own in (ranks[:2], ranks[2:3], ranks[2:6], ranks):
            with list(fleets.values())[seed % len(fleets)]:
                found = _statistics._elements_at(values, own)
            np.testing.assert_array_equal(found, np.sort(values)[own], strict=True)
        assert _ranks.guess_ranges(values, ranks[2:6])


@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_one_nan_that_the_sample_missed_is_found(random, machine, nan):
    values = random.random(1_100_000, "f4")
    for place in (5, -1):
        spoiled = values.copy()
        spoiled[place] = nan
        assert _ranks.guess_ranges(spoiled, [0]) and np.isnan(clfleet.median(spoiled))
    assert clfleet.median(values) == np.median(values)


def test_the_layout_changes_no_percentile(random, laid_out):
    values = random.random((1100, 1000), "f4")
    assert (clfleet.percentile(laid_out(values), [1, 99]) == np.percentile(values, [1, 99])).all()


def test_order_statistics_of_blocks(random, monkeypatch):
    a, b = random.random((2, 60, 70), "f4")
    monkeypatch.setattr(_evaluate, "BLOCK_BYTES", 5000)
    x = clfleet.asarray(a) - b
    assert (np.percentile(x, [1, 50, 99]) == np.percentile(a - b, [1, 50, 99])).all()
    assert np.median(x) == np.median(a - b)
    assert clfleet.threshold_otsu(x) == threshold_otsu(a - b)
    assert (clfleet.histogram(x, 7)[0] == np.histogram(a - b, 7)[0]).all()


def test_numpy_finds_other_percentiles(random):
    values = random.random((9, 30))
    found = clfleet.percentile(clfleet.asarray(values), 30, 0)
    np.testing.assert_array_equal(found, np.percentile(values, 30, 0))
    assert clfleet.percentile(values, 30, method="lower") == np.percentile(
        values, 30, method="lower"
    )
    with pytest.raises(clfleet.ArgumentError, match="from 0 to 100"):
        clfleet.percentile(values, 101)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f4", "f8"])
def test_otsus_level_is_exactly_scikit_images(random, dtype):
    scale = {"u1": 1, "i4": 900}.get(dtype, 70)
    for _ in range(5):
        values = np.abs(random.normal(random.choice([40, 120], (60, 70)), 20)) * scale
        image = (values - 3000 * (dtype[0] == "i")).astype(dtype)
        found, expected = clfleet.threshold_otsu(image), threshold_otsu(image)
        assert found == expected and type(found) is type(expected)
    assert clfleet.threshold_otsu(np.full((3, 3), 7, dtype)) == 7


def test_data_that_is_sent_to_a_gpu_once_gives_the_same(random, monkeypatch):
    gpu = dataclasses.replace(next(d for d in clfleet.devices() if d.selected), type="gpu")
    monkeypatch.setattr(_statistics, "devices", lambda: [gpu])
    monkeypatch.setattr(_statistics, "_SENT_BYTES", 0)
    for values in samples(random):
        np.testing.assert_array_equal(clfleet.median(values.T), np.median(values), strict=True)
    image = random.random((70, 80), "f4")
    assert clfleet.threshold_otsu(image) == threshold_otsu(image)
