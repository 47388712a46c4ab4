"""The watershed, which follows its rule however the image is cut."""

import numpy as np
import pytest
import scipy.ndimage
import skimage.morphology
import skimage.segmentation

import clfleet

from .segmenting import CAPS, SEEDS, every_fleet, fleet_with, random_mask, shape_past, spiral

pytestmark = pytest.mark.unsanitized


def by_the_rule(image, markers, mask, connectivity):
    """Kruskal's algorithm, as the manual states it."""
    near = scipy.ndimage.distance_transform_edt(markers * mask == 0).astype("f4")
    rank = np.lexsort((near.ravel(), image.ravel())).argsort().reshape(image.shape)
    ranks = np.pad(np.where(mask, rank, -1), 1, constant_values=-1)
    inner, pairs = (slice(1, -1),) * image.ndim, []
    for move in np.argwhere(scipy.ndimage.generate_binary_structure(image.ndim, connectivity)):
        other = np.roll(ranks, move - 1, range(image.ndim))[inner]
        pairs += np.stack([rank, other], -1)[mask & (other >= 0) & (other < rank)].tolist()
    parents = list(range(image.size))
    labels = (markers * mask).ravel()[rank.ravel().argsort()].tolist()

    def root(node):
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for pair in sorted(pairs):
        one, other = sorted(map(root, pair), key=lambda node: labels[node] != 0)
        if not labels[one]:
            parents[one] = other
    return np.array([labels[root(node)] for node in range(image.size)], markers.dtype)[rank]


def smooth(random, shape, sigma):
    return scipy.ndimage.gaussian_filter(random.standard_normal(shape), sigma).astype("f4")


def random_markers(random, shape):
    markers = np.zeros(shape, "i4")
    markers.flat[random.integers(markers.size, size=12)] = random.integers(-3, 9, 12)
    return markers


def random_flood(random, shape, seed):
    """By the seed, its markers are points or patches, and it has a mask or all of the image."""
    image = smooth(random, shape, random.choice([0, 2]))
    image = np.round(image * random.choice([0, 5, 1e4]))
    markers = random_markers(random, shape)
    if seed % 2:
        markers = scipy.ndimage.maximum_filter(markers, 4)
    return image, markers, random_mask(random, shape) | (seed % 3 == 0)


def check(image, markers, mask, connectivity, caps):
    expected = by_the_rule(image, markers, mask, connectivity)
    for _ in every_fleet(caps):
        found = clfleet.watershed(image, markers, mask, connectivity)
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(("axes", "connectivity"), [(1, 1), (2, 1), (2, 2), (3, 2)])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_images(seed, axes, connectivity):
    random = np.random.default_rng([seed, axes, connectivity])
    shape = random.integers(1, [[9000], [200, 70], [40, 6, 12]][axes - 1])
    check(*random_flood(random, shape, seed), connectivity, CAPS[:3])


@pytest.mark.parametrize("seed", SEEDS)
def test_planes_that_do_not_fit(seed):
    random = np.random.default_rng(seed)
    flood = random_flood(random, shape_past(random, CAPS[3]), seed)
    check(*flood, 1 + seed // 2 % 3, [CAPS[3], 32 << 10])


@pytest.mark.parametrize("connectivity", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_rows_that_do_not_fit(seed, connectivity):
    """They are short enough for the distances that settle ties."""
    random = np.random.default_rng([seed, connectivity])
    shape = random.integers([2, 200], [60, 280])
    check(*random_flood(random, shape, seed), connectivity, CAPS[3:])


def test_blocks_of_lazy_arrays_and_on_a_device_in_host_memory(random):
    image, markers, mask = random_flood(random, shape_past(random, CAPS[2]), 1)
    expected = clfleet.watershed(image, markers, mask, 2)
    with clfleet.Fleet("cpu", device_memory=CAPS[2]):
        np.testing.assert_array_equal(clfleet.watershed(image, markers, mask, 2), expected)
    with fleet_with("", CAPS[2]):
        lazy = clfleet.watershed(
            -clfleet.asarray(-image), clfleet.Resident.from_array(markers), mask, 2
        )
        np.testing.assert_array_equal(lazy, expected)


def test_each_element_gets_a_marker_with_the_lowest_pass_to_it(random):
    image = random.integers(0, 20, (60, 70)).astype("f8")
    markers = random_markers(random, image.shape)
    cross, labels = skimage.morphology.diamond(1), np.unique(markers[markers != 0])
    passes = np.array(
        [
            skimage.morphology.reconstruction(
                np.where(markers == each, image, 99), image, "erosion", cross
            )
            for each in labels
        ]
    )
    chosen = np.searchsorted(labels, clfleet.watershed(image, markers))
    np.testing.assert_array_equal(np.take_along_axis(passes, chosen[None], 0)[0], passes.min(0))


@pytest.mark.parametrize("at_minima", [False, True])
def test_a_smooth_image_is_flooded_as_by_scikit_image(random, at_minima):
    image = smooth(random, (400, 500), 6)
    minima = scipy.ndimage.label(image == scipy.ndimage.minimum_filter(image, 25))[0]
    markers = minima if at_minima else abs(random_markers(random, image.shape))
    expected = skimage.segmentation.watershed(image, markers)
    assert np.mean(clfleet.watershed(image, markers) == expected) > 0.99


def test_markers_share_a_plateau_evenly():
    markers = np.zeros((50, 100), "i4")
    markers[25, [20, 79]] = 1, 2
    labels = clfleet.watershed(np.zeros(markers.shape, "f4"), markers)
    assert np.bincount(labels.ravel()).tolist() == [0, 2500, 2500]


def test_markers_outside_the_mask_change_nothing():
    markers, mask = np.zeros((3, 100), "i4"), np.zeros((3, 100), bool)
    markers[0, 0], markers[0, -1], markers[2, 3:], mask[0] = 1, 2, 3, True
    labels = clfleet.watershed(np.zeros(mask.shape, "f4"), markers, mask)
    assert np.bincount(labels[0]).tolist() == [0, 50, 50]


def test_a_flood_follows_a_spiral_across_every_seam(random):
    mask, markers = spiral(151), np.zeros((151, 151), "i4")
    markers[0, 0] = 5
    for _ in every_fleet(CAPS[:3]):
        labels = clfleet.watershed(random.random(mask.shape, "f4"), markers, mask)
        np.testing.assert_array_equal(labels, 5 * mask)


def test_lazy_arrays_and_no_markers(random):
    image, markers = smooth(random, (30, 40), 2), random_markers(random, (30, 40))
    lazy = clfleet.watershed(-clfleet.asarray(image), clfleet.asarray(markers))
    assert isinstance(lazy, clfleet.Array)
    np.testing.assert_array_equal(lazy, clfleet.watershed(-image, markers))
    assert not clfleet.watershed(image, 0 * markers).any()
    assert clfleet.watershed(image[:0], markers[:0]).shape == (0, 40)


def test_wrong_arguments():
    image, markers = np.ones((4, 4), "f4"), np.ones((4, 4), "i4")
    for arguments, message in [
        ((markers[1:],), "`markers` has shape"),
        ((image,), "must be integers, not float32"),
        ((markers, markers[1:]), "`mask` has shape"),
        ((markers, None, 3), "from 1 to 2, not 3"),
    ]:
        with pytest.raises(clfleet.ArgumentError, match=message):
            clfleet.watershed(image, *arguments)
