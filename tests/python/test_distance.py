"""The distance transform, which equals SciPy's however the image is cut."""

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet.ndimage import distance_transform_edt

from .segmenting import (
    CAPS,
    PATTERNS,
    SEEDS,
    every_fleet,
    fleet_with,
    random_mask,
    random_shape,
    shape_past,
)

pytestmark = pytest.mark.unsanitized


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def check(mask, caps=CAPS[:3]):
    distances, indices = scipy.ndimage.distance_transform_edt(mask, return_indices=True)
    for _ in every_fleet(caps):
        found = distance_transform_edt(mask, return_indices=True)
        assert_same(found[0], distances)
        assert_same(found[1], indices)


def sparse_or_dense(random, shape):
    return random_mask(random, shape) if random.integers(2) else random.random(shape) > 0.001


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_masks(seed, axes):
    random = np.random.default_rng([seed, axes])
    check(sparse_or_dense(random, random_shape(random, axes)))


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(name):
    check(PATTERNS[name])


@pytest.mark.parametrize("shape", [(9000,), (30, 2500), (2, 34000), (3, 2100, 8), (5000, 2)])
def test_zeros_that_are_far_apart(random, shape):
    mask = np.ones(shape, bool)
    mask.flat[random.integers(mask.size, size=4)] = False
    check(mask, CAPS[: 1 + (shape[-1] < 10_000)])


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_sampling(seed, axes):
    random = np.random.default_rng([seed, axes])
    mask = sparse_or_dense(random, random_shape(random, axes))
    sampling = random.choice([0.1, 1, 0.325, 2, 70], axes)
    sampling[random.integers(axes)] = 0.3
    expected = scipy.ndimage.distance_transform_edt(mask, sampling)
    for _ in every_fleet(CAPS[:3]):
        distances, indices = distance_transform_edt(mask, sampling, return_indices=True)
        np.testing.assert_allclose(distances, expected, rtol=1e-12)
        steps = np.moveaxis(indices - np.indices(mask.shape), 0, -1) * sampling
        np.testing.assert_allclose(np.linalg.norm(steps, axis=-1), expected, rtol=1e-12)
        assert mask.all() or not mask[tuple(indices)].any()


@pytest.mark.parametrize("cap", CAPS[2:])
@pytest.mark.parametrize("seed", SEEDS)
def test_planes_that_do_not_fit(seed, cap):
    random = np.random.default_rng([seed, cap])
    check(sparse_or_dense(random, shape_past(random, cap)), [cap])


@pytest.mark.parametrize("zeros", [0, 1, 5])
@pytest.mark.parametrize("shape", [(1, 70, 90), (41, 50, 33), (3, 2, 1100), (3, 1100, 2)])
def test_few_zeros_in_planes_that_do_not_fit(random, shape, zeros):
    mask = np.ones(shape, bool)
    mask.flat[random.integers(mask.size, size=zeros)] = False
    check(mask, [CAPS[3] if max(shape) < 1000 else 56 << 10])


@pytest.mark.parametrize("kernels", ["", "gpu"])
def test_a_cap_changes_no_bit_of_any_output(random, kernels):
    """The first output, whatever it is, also holds what is known between one axis and the next."""
    mask = random.random(shape_past(random, CAPS[3])) > 0.01

    def outputs():
        narrow = np.empty(mask.shape, "f4")
        distance_transform_edt(mask, distances=narrow)
        indices = distance_transform_edt(mask, None, False, True)
        lazy = np.asarray(distance_transform_edt(clfleet.asarray(mask) > 0))
        return narrow, indices, lazy, *distance_transform_edt(mask, (2, 0.3, 0.1), True, True)

    # With a sampling, a GPU beside the CPU could round otherwise.
    with fleet_with(kernels, None, "cpu"):
        expected = outputs()
    with fleet_with(kernels, CAPS[3], "cpu"):
        for found, wanted in zip(outputs(), expected, strict=True):
            assert_same(found, wanted)


def test_a_device_in_host_memory_works_on_panels_where_they_are(random):
    mask = random.random(shape_past(random, CAPS[3])) > 0.01
    with clfleet.Fleet("cpu", device_memory=CAPS[3]):
        found = distance_transform_edt(mask, return_indices=True)
    distances, indices = scipy.ndimage.distance_transform_edt(mask, return_indices=True)
    assert_same(found[0], distances)
    assert_same(found[1], indices)


def test_very_large_planes_go_in_panels_with_no_cap(random):
    shape = 3, 3500, 3600
    zeros, points = random.integers(0, shape, (40, 3)), random.integers(0, shape, (5000, 3))
    mask = np.ones(shape, bool)
    mask[tuple(zeros.T)] = False
    nearest = np.sqrt(((points[:, None] - zeros) ** 2).sum(2).min(1))
    assert np.array_equal(distance_transform_edt(mask)[tuple(points.T)], nearest)


def test_a_line_that_does_not_fit_is_an_error():
    with fleet_with("", CAPS[3]), pytest.raises(MemoryError, match="the smallest tile needs"):
        distance_transform_edt(np.ones((2, 3, 20000), bool))


def test_outputs_of_every_kind(random):
    mask = random_mask(random, (40, 50))
    distances, indices = scipy.ndimage.distance_transform_edt(mask, return_indices=True)
    assert_same(distance_transform_edt(mask, None, False, True), indices)
    narrow, places = np.empty(mask.shape, "f4"), np.empty((2, 40, 50), "i4", order="F")
    assert distance_transform_edt(mask, None, True, True, narrow, places) is None
    assert_same(narrow, distances.astype("f4"))
    assert_same(places, indices)
    lazy = distance_transform_edt(clfleet.asarray(mask) > 0)
    assert isinstance(lazy, clfleet.Array)
    assert_same(np.asarray(lazy), distances)
    values = mask.astype(float)
    distance_transform_edt(values, distances=values)
    assert_same(values, distances)
    assert distance_transform_edt(np.ones((0, 3))).shape == (0, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampling": [1, 2, 3]}, "3 values, for 2 axes"),
        ({"sampling": 0}, "a sampling must be from"),
        ({"sampling": np.nan}, "a sampling must be from"),
        ({"return_distances": False}, "must be true"),
        ({"indices": np.empty((2, 4, 4), "i4")}, "`return_indices` must be true"),
        ({"distances": np.empty((4, 4), "i4")}, "float64 or float32, not int32"),
        ({"distances": np.empty((4, 5))}, "the output has shape"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(clfleet.ArgumentError, match=message):
        distance_transform_edt(np.ones((4, 4)), **options)
