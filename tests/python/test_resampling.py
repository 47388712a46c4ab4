"""Resampling, which has SciPy's values, and the same bytes however it is cut."""

import tempfile

import numpy as np
import pytest
import scipy.ndimage
import zarr

import clfleet
from clfleet import _coordinates, _evaluate, ndimage
from clfleet._native import ffi, lib

from .segmenting import SEEDS, fleet_with

pytestmark = pytest.mark.filterwarnings("ignore:.*grid_mode")

MODES = ["constant", "grid-constant", "nearest", "reflect", "mirror", "wrap", "grid-wrap"]
TYPES = ["u1", "i2", "f4", "f8", "i8"]

# A prefilter's weights fall by at most this factor from one element to the next.
POLES = [0, 0, 0.18, 0.27, 0.37, 0.44]


def random_image(random, shape, dtype):
    return random.uniform(0 if dtype == "u1" else -100, 100, shape).astype(dtype)


def random_shape(random, axes):
    """Some axes are as short as a pixel's channels, or have one element."""
    most = [0, 400, 150, 24, 9, 5][axes]
    return tuple(int(random.choice([1, 3, *random.integers(2, most, 6)])) for _ in range(axes))


def some(random, count, values, neutral):
    """Round numbers put coordinates right on edges and on halves."""
    values = np.round(values * 2) / 2 if random.random() < 0.3 else values
    return np.where(random.random(count) < 0.25, neutral, values)


def zooming(random, shape):
    factors = some(random, len(shape), random.uniform(0.3, 2.2, len(shape)), 1)
    return {"zoom": factors, "grid_mode": random.random() < 0.5}


def shifting(random, shape):
    return {"shift": some(random, len(shape), random.normal(0, 0.6, len(shape)) * shape, 0)}


def rotating(random, shape):
    return {
        "angle": random.choice([90, -45, 30, random.uniform(-400, 400)]),
        "axes": random.permutation(len(shape))[:2].tolist(),
        "reshape": random.random() < 0.5,
    }


def transforming(random, shape):
    axes = int(np.clip(len(shape) + random.choice([0, 0, 1, -1]), 1, 5))
    matrix = np.round(random.normal(0, 0.8, (len(shape), axes)), 1)
    if axes == len(shape) + 1:
        matrix, axes = matrix[:, :-1], axes - 1
    offset = np.round(random.normal(0, 0.5, len(shape)) * shape, 1)
    return {"matrix": matrix, "offset": offset, "output_shape": random_shape(random, axes)}


def mapping(random, shape):
    points = random.uniform(-1, 2, (*random_shape(random, 2), len(shape))) * shape
    points = np.round(points * 2) / 2 if random.random() < 0.3 else points
    return {"coordinates": np.moveaxis(points, -1, 0)[:, :20].astype(random.choice(["f4", "f8"]))}


ARGUMENTS = {
    "zoom": zooming,
    "shift": shifting,
    "rotate": rotating,
    "affine_transform": transforming,
    "map_coordinates": mapping,
}


def scipys_own_error(shape, order, mode):
    """It pads by only 12 elements, and its start on a reflected line is not quite exact."""
    if mode in ("nearest", "grid-constant"):
        return 2000 * POLES[order] ** 12
    return (
        2000
        * POLES[order] ** (2 * min((n for n in shape if n > 1), default=99))
        * (mode == "reflect")
    )


def assert_like_scipys(found, expected, allowed):
    """`expected` is of f64. The values are up to 100, and an integer is rounded."""
    assert found.shape == expected.shape
    if found.dtype.kind != "f":
        limits = np.iinfo(found.dtype)
        expected, allowed = expected.clip(limits.min, limits.max), allowed + 0.5
    allowed += 1e-10 if found.itemsize == 8 else 1e-4
    np.testing.assert_allclose(found, expected, 0, allowed)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_values_are_scipys_and_bytes_are_the_same_under_any_cap(seed, name):
    random = np.random.default_rng([seed, len(name)])
    axes = int(random.choice([2, 2, 2, 3, 3, 4, 5] + [1] * (name != "rotate")))
    image = random_image(random, random_shape(random, axes), random.choice(TYPES))
    order, prefilter = seed % 6, axes <= 3 and random.random() < 0.8
    options = {"order": order, "prefilter": prefilter, **ARGUMENTS[name](random, image.shape)}
    # The smallest block of a prefilter is about 80 elements along each axis.
    cap = (24 << 10) if order < 2 or not prefilter else [0, 64 << 10, 2 << 20, None][axes]
    cap = cap if axes <= 3 else 512 << 10
    for mode in MODES:
        options |= {"mode": mode, "cval": 7.25}
        found = getattr(ndimage, name)(image, **options)
        assert found.dtype == image.dtype
        expected = getattr(scipy.ndimage, name)(image.astype("f8"), **options)
        assert_like_scipys(found, expected, prefilter * scipys_own_error(image.shape, order, mode))
        with fleet_with("gpu" if seed % 2 else "", cap):
            np.testing.assert_array_equal(getattr(ndimage, name)(image, **options), found)


@pytest.mark.parametrize("order", [2, 5])
def test_the_spline_filters_give_coefficients(random, order):
    image = random_image(random, (60, 70), "f8")
    for mode in MODES:
        found = ndimage.spline_filter(image, order, mode=mode)
        assert_like_scipys(found, scipy.ndimage.spline_filter(image, order, mode=mode), 0)
        found = ndimage.spline_filter1d(image, order, 0, mode=mode)
        assert_like_scipys(found, scipy.ndimage.spline_filter1d(image, order, 0, mode=mode), 0)


@pytest.mark.parametrize("mode", MODES)
def test_a_spline_passes_through_the_elements_of_even_a_short_line(mode):
    line = np.array([3.0, -1, 8])
    found = ndimage.map_coordinates(line, [[0.0, 1, 2]], order=5, mode=mode, cval=50)
    np.testing.assert_allclose(found, line, 0, 1e-13)


@pytest.mark.parametrize("mode", ["constant", "reflect", "wrap", "grid-wrap"])
@pytest.mark.parametrize("order", [1, 3])
def test_stored_and_lazy_arrays_go_in_blocks_with_the_same_bytes(random, monkeypatch, order, mode):
    image = random_image(random, (420, 380), "f8")
    expected = ndimage.rotate(image + 1, 30, order=order, mode=mode)
    monkeypatch.setattr(_evaluate, "STORED_BLOCK_BYTES", 1 << 20)
    source = zarr.create_array({}, data=image, chunks=(64, 64))
    turned = ndimage.rotate(clfleet.asarray(source) + 1, 30, order=order, mode=mode)
    assert isinstance(turned, clfleet.Array)
    turned.store(target := zarr.create_array({}, shape=turned.shape, dtype="f8", chunks=(50, 50)))
    np.testing.assert_array_equal(target[...], expected)
    np.testing.assert_array_equal(np.asarray(turned[500:, 7:90]), expected[500:, 7:90])


def test_a_block_reads_only_what_it_needs(random):
    image, read = random_image(random, (3000, 3000), "f8"), []

    class Watched:
        shape, dtype, chunks = image.shape, image.dtype, None

        def __getitem__(self, key):
            read.append(image[key].size)
            return image[key]

    corner = ndimage.shift(clfleet.asarray(Watched()), 20.5, order=1, mode="grid-wrap")[:50, :50]
    expected = scipy.ndimage.shift(image, 20.5, order=1, mode="grid-wrap")[:50, :50]
    assert_like_scipys(np.asarray(corner), expected, 0)
    points = np.array([[5.5, 2990.25, 7], [2000.5, 3.75, 2001]])
    found = ndimage.map_coordinates(Watched(), points, order=1)
    assert_like_scipys(found, scipy.ndimage.map_coordinates(image, points, order=1), 0)
    assert sum(read) < 4000


@pytest.mark.parametrize("mode", MODES)
def test_scattered_points_go_in_parts_with_the_same_bytes(random, monkeypatch, mode):
    image = random_image(random, (300, 400), "f8")
    points = random.uniform(-200, 600, (2, 40, 50))
    points[0, 0, :3] = np.nan, np.inf, -1e300
    expected = ndimage.map_coordinates(image, points, mode=mode, cval=5)
    assert expected[0, 0] == 5
    monkeypatch.setattr(_coordinates, "_SMALL_PART", 20000)
    monkeypatch.setattr(_coordinates, "_SPARSEST", 1)
    monkeypatch.setattr(_coordinates, "_BATCH", 1500)
    np.testing.assert_array_equal(
        ndimage.map_coordinates(image, points, mode=mode, cval=5), expected
    )


def test_the_points_of_a_warp_go_in_runs_with_the_same_bytes(random, monkeypatch):
    image = random_image(random, (300, 400), "f8")
    points = np.indices((101, 130)) * 3 + random.uniform(-2, 2, (2, 101, 130))
    points[:, 80:] = random.uniform(0, 300, (2, 21, 130))
    points[0, 7, 9] = np.nan
    expected = (
        ndimage.map_coordinates(image, points[:, :80]),
        ndimage.map_coordinates(image, points),
    )
    monkeypatch.setattr(_coordinates, "_SMALL_PART", 20000)
    monkeypatch.setattr(_coordinates, "_SPARSEST", 1)
    monkeypatch.setattr(_coordinates, "_LEAST_RUN", 500)
    np.testing.assert_array_equal(ndimage.map_coordinates(image, points), expected[1])
    monkeypatch.setattr(np, "flatnonzero", None)  # Sorting would need it.
    np.testing.assert_array_equal(ndimage.map_coordinates(image, points[:, :80]), expected[0])


@pytest.mark.parametrize("mode", ["wrap", "grid-wrap"])
def test_a_small_volume_is_not_cut_into_blocks_that_are_all_margin(random, mode):
    volume = random_image(random, (21, 60, 60), "f8")
    with clfleet.Fleet("cpu") as fleet, tempfile.TemporaryFile("w+") as trace:
        lib.clf_fleet_start_trace(fleet._handle.pointer)
        found = ndimage.zoom(volume, (1.5, 0.7, 1.2), mode=mode)
        lib.clf_fleet_write_trace(fleet._handle.pointer, trace, ffi.NULL)
        trace.seek(0)
        assert 1 <= trace.read().count('"sample"') <= 8
    assert_like_scipys(found, scipy.ndimage.zoom(volume, (1.5, 0.7, 1.2), mode=mode), 0)


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["constant", "reflect", "wrap", "grid-wrap"])
@pytest.mark.parametrize("kernels", ["", "gpu"])
def test_a_short_axis_has_the_bits_that_it_has_with_a_margin(random, kernels, mode):
    """Only an axis before 64 elements or more goes without one."""
    options = {"matrix": [[0.7, 0], [0, 1]], "offset": (-2.3, 0), "mode": mode}
    for length in (1, 2, 3, 17, 48):
        image = random_image(random, (length, 90), "f4")
        with fleet_with(kernels, None):
            found, *halves = (
                ndimage.affine_transform(each, output_shape=(80, each.shape[1]), **options)
                for each in (image, image[:, :45], image[:, 45:])
            )
        assert np.array_equal(found, np.hstack(halves))


def test_many_short_axes_are_prefiltered_in_turn(random):
    image = random_image(random, (3, 4, 2, 5), "f8")
    for mode in "constant", "nearest":
        found = ndimage.shift(image, 0.4, mode=mode)
        expected = scipy.ndimage.shift(image, 0.4, mode=mode)
        assert_like_scipys(found, expected, scipys_own_error(image.shape, 3, mode))


def test_a_stack_of_large_planes_is_cut_within_them(random):
    stack = random_image(random, (3, 520, 530), "f4")
    expected = [ndimage.zoom(plane, 1.1, order=1) for plane in stack]
    with fleet_with("", 1 << 20):
        np.testing.assert_array_equal(ndimage.zoom(stack, (1, 1.1, 1.1), order=1), expected)


def test_any_layout_and_any_kind_of_output(random, laid_out, machine):
    image = random_image(random, (90, 70), "f4")
    expected = ndimage.rotate(image, 20, reshape=False, order=1)
    for given, output in [
        (laid_out(image), laid_out(image * 0)),
        (same := image.copy(), same),
        (clfleet.Resident.from_array(image), None),
    ]:
        found = ndimage.rotate(given, 20, reshape=False, output=output, order=1)
        assert found is output or isinstance(found, clfleet.Resident)
        np.testing.assert_array_equal(np.asarray(found), expected)
    same = laid_out(image)
    ndimage.map_coordinates(same, np.indices(image.shape, float)[:, ::-1], same, order=1)
    np.testing.assert_array_equal(same, image[::-1])


def test_complex_numbers_and_bools(random):
    image = random_image(random, (30, 40), "f8") + 1j * random_image(random, (30, 40), "f8")
    points = random.uniform(-5, 45, (2, 50))
    for name, argument in ("shift", 2.5), ("map_coordinates", points):
        found = getattr(ndimage, name)(image, argument, cval=2 - 3j)
        np.testing.assert_allclose(
            found, getattr(scipy.ndimage, name)(image, argument, cval=2 - 3j), 0, 1e-10
        )
    mask = image.real > 0
    found = ndimage.zoom(mask, 2.5, order=0)
    assert found.dtype == bool
    np.testing.assert_array_equal(found, scipy.ndimage.zoom(mask, 2.5, order=0))


@pytest.mark.parametrize("dtype", ["u1", "i4", "u8", "i8"])
def test_integers_round_away_from_zero_and_saturate(dtype):
    limits, values = np.iinfo(dtype), np.array([0.5, 2.5, -2.5, 1e30, -1e30, np.nan])
    found = ndimage.shift(values, 0.25, dtype, order=0, mode="nearest")
    assert found.tolist() == [1, 3, max(-3, limits.min), limits.max, limits.min, 0]


def test_a_flat_image_stays_flat_and_a_nan_stays_near():
    ones = np.ones((200, 200), "f4")
    assert (ndimage.rotate(ones, 17, order=1, mode="reflect") == 1).all()
    ones[100, 100] = np.nan
    far = ndimage.shift(ones, 0.5, mode="mirror")[:60]
    assert (far == 1).all()


def test_empty_arrays():
    assert ndimage.spline_filter(np.array(3, "u1")).tolist() == 3.0
    assert ndimage.zoom(np.ones((0, 4)), 2).shape == (0, 8)
    assert ndimage.zoom(np.ones((3, 4)), 0.01).shape == (0, 0)
    assert ndimage.map_coordinates(np.ones((3, 4)), np.ones((2, 0))).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda nd, x: nd.zoom(x, 2, order=6), "`order` is 0 to 5"),
        (lambda nd, x: nd.zoom(x, (1, 2, 3)), "for 2 axes"),
        (lambda nd, x: nd.zoom(x, -1), "can't have the shape"),
        (lambda nd, x: nd.zoom(x, 2, np.ones((3, 3))), "shape"),
        (lambda nd, x: nd.shift(x, 1, mode="edge"), "`mode` is one of"),
        (lambda nd, x: nd.shift(x + 1j, 1, x), "complex dtype"),
        (lambda nd, x: nd.rotate(x[0], 5), "at least 2 axes"),
        (lambda nd, x: nd.rotate(x, 5, (0, 2)), "out of range"),
        (lambda nd, x: nd.affine_transform(x, np.ones((3, 3))), "homogeneous"),
        (lambda nd, x: nd.affine_transform(x, np.ones((1, 2))), "`matrix` has shape"),
        (lambda nd, x: nd.map_coordinates(x, np.ones((3, 5))), "`coordinates` has shape"),
        (lambda nd, x: nd.map_coordinates(x, np.ones((2, 5)) * 1j), "must be real"),
        (lambda nd, x: nd.spline_filter(x, 1), "`order` is 2 to 5"),
        (lambda nd, x: nd.spline_filter1d(x, axis=2), "out of range"),
    ],
)
def test_wrong_arguments_raise_what_scipy_raises(call, message):
    with pytest.raises((RuntimeError, ValueError, TypeError)) as theirs:
        call(scipy.ndimage, np.ones((4, 5)))
    with pytest.raises(theirs.type, match=message):
        call(ndimage, np.ones((4, 5)))


def test_a_map_must_be_finite():
    with pytest.raises(clfleet.ArgumentError, match="must be finite"):
        ndimage.shift(np.ones((4, 5)), np.nan)
