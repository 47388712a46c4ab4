"""The distance transform, which equals SciPy's however the image is cut."""

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet.ndimage import distance_transform_edt

from .segmenting import CAPS, PATTERNS, SEEDS, every_fleet, random_mask, random_shape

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
