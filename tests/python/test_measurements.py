"""Measurements of objects, which are the same bits however the image is cut."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.ndimage
import skimage.measure

import clfleet
from clfleet import ndimage

from .segmenting import CAPS, SEEDS, checkerboard, every_fleet, random_mask, random_shape

pytestmark = pytest.mark.unsanitized

REALS = ["sum_labels", "mean", "variance", "standard_deviation", "center_of_mass"]
EXACT = ["minimum", "maximum", "minimum_position", "maximum_position"]


def random_labels(random, shape):
    """Objects, or else classes that change as often as noise does."""
    if random.random() < 0.3:
        return random.integers(0, random.choice([3, 5000]), shape, "i4")
    return scipy.ndimage.label(random_mask(random, shape))[0]


def wide_floats(random, shape, dtype):
    return (random.standard_normal(shape) * 2.0 ** random.integers(-70, 70, shape)).astype(dtype)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_table_is_scikit_images(seed, axes):
    random = np.random.default_rng([seed, axes])
    labels = random_labels(random, np.add(random_shape(random, axes), 1))
    labels[labels > 300] = 0  # scikit-image is slow.
    image = random.integers(60000, 65536, labels.shape, "u2")
    names = ["label", "area", "centroid", "bbox"]
    names += [f"intensity_{each}" for each in ("mean", "std", "min", "max")]
    expected = skimage.measure.regionprops_table(labels, image.astype(float), names)
    first = clfleet.measure(labels, image)
    assert list(first) == list(expected)
    np.testing.assert_allclose(list(first.values()), list(expected.values()), 1e-12)
    for _ in every_fleet():
        np.testing.assert_equal(clfleet.measure(labels, image), first)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("seed", SEEDS)
def test_floats_have_the_same_bits_on_any_schedule(seed, dtype):
    random = np.random.default_rng(seed)
    labels = random_labels(random, random_shape(random, 2 + seed % 2))
    image, index = wide_floats(random, labels.shape, dtype), np.unique(labels)
    first = ndimage.variance(image, labels, index)
    np.testing.assert_allclose(first, scipy.ndimage.variance(image, labels, index), 1e-12)
    for _ in every_fleet():
        assert ndimage.variance(image, labels, index).tobytes() == first.tobytes()


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_every_function_and_every_form_of_index(random, dtype):
    labels = scipy.ndimage.label(random_mask(random, (5, 30, 200)))[0]
    image = (random.permutation(labels.size) - 999).reshape(labels.shape).astype(dtype)
    forms = [(), (labels,), (labels, 2), (labels, [3, 0, 1, 99999, -4, 1]), (labels[0], [[1], [2]])]
    for arguments in [*forms, (1,)]:
        for name in [*REALS, *EXACT, "extrema"]:
            found, expected = (
                getattr(module, name)(image, *arguments) for module in (ndimage, scipy.ndimage)
            )
            if name in REALS:
                np.testing.assert_allclose(found, expected, 1e-12)
            else:
                np.testing.assert_equal(found, expected)
            assert np.isscalar(found) == np.isscalar(expected)
            assert isinstance(found, list | tuple) == isinstance(expected, list | tuple)


def test_of_equal_extremes_the_first_is_found(random):
    labels = random.integers(1, 3, (70, 1100))
    image = random.integers(0, 2, labels.shape, "u1")
    firsts = [
        [tuple(np.argwhere((labels == label) & (image == value))[0]) for label in (1, 2)]
        for value in (0, 1)
    ]
    for _ in every_fleet(CAPS[::2]):
        assert list(ndimage.extrema(image, labels, [1, 2])[2:]) == firsts


@pytest.mark.parametrize(
    "values",
    [
        np.array([1e9, 1e9 + 1e-6, 1e9 - 2e-6]),
        np.array([1.7e308, 1.7e308, 1.7e308]),
        np.array([5e-324, 1e-323, 5e-324]),
        np.array([1e15, 1, -1e15]),
        np.array([1e-45, 3e-45, -1e-44], "f4"),
        np.array([-(2**63), 2**63 - 1, 5]),
        np.array([2**63 - 1, 2**63 - 3, 2**63 - 2]),
    ],
)
def test_nothing_cancels_or_overflows(values):
    exact = [Fraction(each) for each in values.tolist()]
    mean = sum(exact) / len(exact)
    variance = sum((each - mean) ** 2 for each in exact) / len(exact)
    assert ndimage.mean(values) == pytest.approx(float(mean), rel=1e-15, abs=0)
    assert ndimage.variance(values) == pytest.approx(float(variance), rel=1e-15, abs=0)


def test_nan_and_infinities():
    image = np.array([1, np.nan, np.inf, 2, np.inf, -np.inf, -np.inf, 3])
    table = clfleet.measure(np.array([1, 1, 2, 2, 3, 3, 4, 4], "i4"), image)
    np.testing.assert_equal(table["intensity_mean"], [np.nan, np.inf, np.nan, -np.inf])
    np.testing.assert_equal(table["intensity_min"], [np.nan, 2, -np.inf, -np.inf])
    np.testing.assert_equal(table["intensity_max"], [np.nan, np.inf, np.inf, 3])
    assert np.isnan(table["intensity_std"]).all()


def test_labels_may_be_negative_far_apart_or_floats():
    labels = np.array([2**62, -5, 0, 2**62, 7, -(2**63)])
    table = clfleet.measure(labels)
    assert table["label"].tolist() == [-(2**63), -5, 7, 2**62]
    assert table["area"].tolist() == [1, 1, 1, 2]
    assert clfleet.measure(np.array([1.5, -0.0, np.nan, -2], "f4"))["label"].tolist() == [-2, 1.5]


def test_every_element_may_be_an_object():
    labels = scipy.ndimage.label(checkerboard(300, 300))[0]
    for _ in every_fleet(CAPS[:2]):
        assert ndimage.find_objects(labels) == scipy.ndimage.find_objects(labels)


@pytest.mark.parametrize("gap", [1, 3])
def test_objects_enough_for_several_threads(random, gap):
    labels = np.kron(random.permutation(200 * 300).reshape(200, 300) + 1, np.ones((3, 16), "i4"))
    image = random.integers(0, 60000, labels.shape, "u2")
    table = clfleet.measure(labels * gap, image)
    np.testing.assert_equal(table["label"], np.unique(labels) * gap)
    sums = np.bincount(labels.ravel(), image.ravel())[1:]
    np.testing.assert_allclose(table["intensity_mean"], sums / 48, 1e-15)


@pytest.mark.parametrize("shape", [(70,), (2, 3, 4, 5, 6)])
def test_objects_are_found_along_any_axes(random, shape):
    labels = random.choice(np.array([0, 1, 4, 9], "i4"), shape, p=[0.91, 0.03, 0.03, 0.03])
    for most in (0, 3, 12):
        assert ndimage.find_objects(labels, most) == scipy.ndimage.find_objects(labels, most)


def test_each_channel_has_its_own_columns(random):
    labels, image = random.integers(0, 5, (20, 30), "i4"), random.integers(0, 99, (20, 30, 3), "u2")
    table = clfleet.measure(labels, image)
    for i in range(3):
        alone = clfleet.measure(labels, image[..., i].copy())
        np.testing.assert_equal(table[f"intensity_std-{i}"], alone["intensity_std"])


def test_lazy_and_empty_arrays(random):
    image = random.integers(0, 999, (30, 40), "u2")
    labels = ndimage.label(clfleet.asarray(image) > 700)[0]
    expected = clfleet.measure(np.asarray(labels), image + 1)
    np.testing.assert_equal(clfleet.measure(labels, clfleet.asarray(image) + 1), expected)
    for shape in ((0, 4), (5, 4)):
        table = clfleet.measure(np.zeros(shape, "i4"))
        assert [len(column) for column in table.values()] == [0] * 8


def test_wrong_arguments():
    with pytest.raises(clfleet.ArgumentError, match="`image` has shape"):
        clfleet.measure(np.ones((3, 4), "i4"), np.ones((4, 3)))
    with pytest.raises(ValueError, match="has no elements"):
        ndimage.minimum(np.ones(3), np.ones(3, "i4"), 2)
    with pytest.raises(TypeError, match="must be integers"):
        ndimage.find_objects(np.ones(3))
