"""Filters with a footprint, and morphology, against scipy.ndimage. Every result must be equal."""

import os

import numpy as np
import pytest
import scipy.ndimage
from skimage.morphology import ball, disk

import clfleet
from clfleet import ArgumentError, Resident, UnsupportedError, ndimage

pytestmark = pytest.mark.unsanitized

CASES = int(os.environ.get("CLFLEET_CASES", "1"))
MODES = ["reflect", "nearest", "mirror", "wrap", "constant"]
TYPES = ["u1", "u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f4", "f8"]
KERNELS = ["narrow", "wide", "gpu", "plain"]

RANKS = ["minimum_filter", "maximum_filter", "median_filter", "rank_filter", "percentile_filter"]
GREY = ["grey_erosion", "grey_dilation", "grey_opening", "grey_closing"]
GREY += ["white_tophat", "black_tophat", "morphological_gradient"]
BINARY = ["binary_erosion", "binary_dilation", "binary_opening", "binary_closing"]

RING = disk(9) > np.pad(disk(5), 4)
SPECKLED = np.random.default_rng(1).random((12, 15)) < 0.6
HOOK = np.array([[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]], bool)


@pytest.fixture(scope="module")
def fleet_with():
    """For each shape of kernel, a fleet as it is, and one that must take small tiles or blocks."""
    opened = {}
    for kernels in KERNELS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CLFLEET_KERNELS", kernels)
            whole = clfleet.Fleet("0")
            patch.setenv("CLFLEET_FORCE_COPY", "1")
            opened[kernels] = whole, clfleet.Fleet("0", device_memory=160 << 10)
    return opened


@pytest.fixture(autouse=True)
def one_device(fleet_with):
    """Tests share this fleet, and so its programs, unless they name another."""
    with fleet_with["wide"][0]:
        yield fleet_with["wide"][:1]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def noise(random, shape, dtype, margin=0):
    """Integers stay `margin` from the ends of their type, and within the 53 bits that SciPy has."""
    if np.dtype(dtype).kind == "f":
        return random.normal(size=shape).astype(dtype)
    low, high = max(np.iinfo(dtype).min, -(2**51)), min(np.iinfo(dtype).max, 2**51)
    return random.integers(low + margin, high - margin, shape, dtype, True)


def blobs(random, shape, share=0.5):
    smooth = scipy.ndimage.gaussian_filter(random.random(shape), 2)
    return smooth < np.quantile(smooth, share)


def check(fleets, name, image, *arguments, **options):
    expected = getattr(scipy.ndimage, name)(image, *arguments, **options)
    for fleet in fleets:
        with fleet:
            result = getattr(ndimage, name)(image, *arguments, **options)
        case = f"{name} of {image.dtype} {image.shape}, {arguments}, {options}"
        np.testing.assert_array_equal(result, expected, case, strict=True)


def random_footprint(random, count):
    """Its sizes are odd or even. It is speckled, or an ellipsoid with or without a hole."""
    sizes = random.integers(1, pick(random, [[9, 200], [5, 12, 20], [4, 8]][count - 1]), count)
    radii = np.sqrt(
        sum((2 * (i + 0.5) / n - 1) ** 2 for i, n in zip(np.indices(sizes), sizes, strict=True))
    )
    footprint = pick(random, [random.random(sizes) < 0.6, radii <= 1, (radii <= 1) & (radii > 0.4)])
    footprint.flat[random.integers(footprint.size)] = True
    return footprint


def random_origin(random, footprint):
    return [int(random.integers(-(n // 2), (n + 1) // 2)) for n in footprint.shape]


def random_case(random):
    """A shape, the axes to filter, and a footprint. SciPy's `reflect` goes wrong far outside an
    array, so none is shorter than its window."""
    count = pick(random, [1, 2, 2, 2, 3, 3])
    axes = sorted(random.choice(count, pick(random, [count, count, max(count - 1, 1)]), False))
    footprint = random_footprint(random, len(axes))
    shape = random.integers(1, [5000, 300, 40][count - 1], count)
    shape[axes] = np.maximum(shape[axes], footprint.shape)
    return shape, {"axes": axes, "origin": random_origin(random, footprint)}, footprint


@pytest.mark.parametrize("name", RANKS + GREY)
def test_random_footprints_give_scipys_result(name, fleet_with):
    random = np.random.default_rng(list(name.encode()))
    for case in range(CASES):
        shape, options, footprint = random_case(random)
        if len(shape) == 1:  # SciPy's rank filters take a footprint of one axis for a box.
            shape, options["axes"] = [1, *shape], [1]
        count, dtype = int(footprint.sum()), pick(random, TYPES)
        first = {
            "rank_filter": [int(random.integers(-count, count))],
            "percentile_filter": [random.uniform(-100, 100)],
        }.get(name, [])
        fleets = fleet_with[KERNELS[((RANKS + GREY).index(name) + case) % len(KERNELS)]]
        for mode in MODES:
            image = noise(random, shape, dtype)
            check(fleets, name, image, *first, footprint=footprint, mode=mode, **options)


# A filter, a type, a shape and a footprint, for each way in which the kernels go.
PATHS = {
    "disk": ("grey_erosion", "u1", (70, 700), disk(15)),
    "ring of floats": ("grey_dilation", "f4", (150, 290), RING[2:-2, 3:]),
    "speckled": ("maximum_filter", "i2", (90, 310), SPECKLED),
    "ball": ("minimum_filter", "u2", (12, 40, 300), ball(3)),
    "wide, in colour": ("grey_dilation", "u1", (20, 400, 3), disk(40)[37:43, 1:, None]),
    "thin": ("grey_erosion", "i4", (1500, 13), disk(6)),
    "thin and small": ("grey_dilation", "u1", (3000, 5), HOOK),
    "median by a network": ("median_filter", "u1", (50, 300), disk(2)),
    "median by counting": ("median_filter", "i2", (50, 140), RING),
}


@pytest.mark.parametrize("kernels", ["wide", "gpu"])
@pytest.mark.parametrize("path", PATHS)
def test_each_kernel_gives_scipys_result_under_every_border(path, kernels, fleet_with, random):
    name, dtype, shape, footprint = PATHS[path]
    for mode in MODES:
        check(
            fleet_with[kernels], name, noise(random, shape, dtype), footprint=footprint, mode=mode
        )


@pytest.mark.parametrize("kernels", ["narrow", "gpu", "plain"])
def test_each_member_of_a_large_footprint_counts_and_no_other(kernels, fleet_with):
    """In noise, a large window has the same least value with or without one element."""
    footprint = np.block([[RING[:12], SPECKLED], [disk(17)[:12, :-1] > 0]])
    point = np.zeros((24, 300), "u1")
    point[12, 217] = 1
    with fleet_with[kernels][0]:
        spread = ndimage.grey_dilation(point, footprint=footprint, mode="constant")
    np.testing.assert_array_equal(spread[:, 200:234], footprint)
    assert spread.sum() == footprint.sum()


def test_a_footprint_may_be_larger_than_the_image(fleet_with, random):
    image = noise(random, (3, 4), "u1")
    for mode, padding in [("reflect", "symmetric"), ("mirror", "reflect"), ("wrap", "wrap")]:
        expected = scipy.ndimage.grey_erosion(np.pad(image, 15, padding), footprint=disk(15))
        for kernels in ("wide", "gpu"):
            with fleet_with[kernels][0]:
                result = ndimage.grey_erosion(image, footprint=disk(15), mode=mode)
            np.testing.assert_array_equal(result, expected[15:-15, 15:-15])


@pytest.mark.parametrize(
    ("shape", "dtype", "window"),
    [
        ((200, 131), "f4", {"size": (22, 21)}),
        ((40, 300, 3), "u1", {"size": (9, 45, 1)}),
        ((190, 70), "i2", {"footprint": disk(12) > np.pad(disk(3), 9)}),
        ((20, 50, 40), "f8", {"size": (7, 8, 9)}),
        ((9000,), "i8", {"size": 501}),
    ],
)
def test_a_large_window_slides_to_its_rank(shape, dtype, window, fleet_with, random):
    """Each shape is several tiles. Two values alone make the result jump far from where it was."""
    for at, mode in enumerate(MODES):
        image = noise(random, shape, dtype)
        image = (image > 0).astype(dtype) if at == 1 else image
        check(fleet_with["wide"][:1], "rank_filter", image, 177, mode=mode, **window)


def test_a_footprint_may_be_too_large_for_a_cpus_stack(fleet_with, random):
    footprint = random.random((85, 85, 3)) < 0.01
    check(
        fleet_with["wide"][:1],
        "grey_erosion",
        noise(random, (45, 50, 5), "f8"),
        footprint=footprint,
        mode="wrap",
    )


def test_rows_that_are_too_long_for_a_device_go_in_blocks(fleet_with, random):
    image = noise(random, (40, 9000), "u1")
    for mode in ("wrap", "mirror"):
        check(fleet_with["wide"][1:], "grey_erosion", image, footprint=disk(15), mode=mode)


@pytest.mark.parametrize(
    ("name", "dtype", "kernels", "shape"),
    [
        ("grey_erosion", "u1", "wide", (3, 4)),
        ("grey_dilation", "f8", "gpu", (9, 12)),
        ("grey_closing", "i4", "plain", (2, 3, 3)),
        ("morphological_gradient", "f4", "narrow", (4, 1)),
    ],
)
def test_a_structure_gives_heights(name, dtype, kernels, shape, fleet_with, random):
    structure = random.integers(-9, 10, shape) / (4 if "f" in dtype else 1)
    footprint = None if dtype == "f4" else random.random(shape) < 0.9
    for mode in MODES[:4]:
        image = noise(random, (*shape[:-2], 30, 270), dtype, margin=20)
        check(fleet_with[kernels], name, image, None, footprint, structure, mode=mode)


def test_heights_saturate_only_at_the_end():
    image, structure = np.array([0, 3, 250, 255, 255], "u1"), [10, 10, 10]
    assert ndimage.grey_erosion(image, structure=structure).tolist() == [0, 0, 0, 240, 245]
    assert ndimage.grey_opening(image, structure=structure).tolist() == [0, 3, 250, 255, 255]


def test_nan_wins_or_sorts_last():
    line, footprint = np.array([5, np.nan, 1, 2, 3, 4], "f4"), [1, 0, 1, 1, 0]
    spread = [False, True, False, True, False, False]
    for options in ({}, {"structure": [1, np.inf, 2, 3, 0]}):
        least = ndimage.grey_erosion(line, footprint=footprint, mode="nearest", **options)
        assert np.isnan(least).tolist() == [True, *spread[1:]]
    middle = ndimage.rank_filter(line, 1, footprint=footprint, mode="nearest")
    assert middle.tolist() == [5, 5, 2, 3, 3, 4]


def test_boxes_and_other_borders_lie_as_in_scipy(one_device, random):
    image = noise(random, (31, 47), "u1")
    check(one_device, "grey_opening", image, (2, 4), origin=(0, 1), mode=["wrap", "nearest"])
    check(one_device, "grey_dilation", image, footprint=HOOK, mode="constant", cval=200)
    check(one_device, "rank_filter", image, -2, (2, 3))
    check(one_device, "grey_dilation", np.asfortranarray(image), footprint=HOOK.T)
    check(one_device, "grey_dilation", image, footprint=HOOK, axes=(1, 0), origin=(1, 0))


def test_a_footprint_of_four_axes_goes_by_slabs(one_device, random):
    image = blobs(random, (5, 6, 7, 30), 0.8)
    check(one_device, "binary_erosion", image)


@pytest.mark.parametrize("name", BINARY)
def test_random_structures_give_scipys_mask(name, fleet_with):
    random = np.random.default_rng(list(name.encode()))
    for case in range(CASES):
        shape, options, structure = random_case(random)
        fleets = fleet_with[KERNELS[(BINARY.index(name) + case) % len(KERNELS)]]
        options |= {"border_value": random.integers(2), "brute_force": True}
        if random.random() < 0.5:
            options["mask"] = blobs(random, shape, 0.8)
        dtype = pick(random, ["?", "?", "u1", "f4"])
        for iterations, share in [(1, 0.02), (1, 0.98), (2, 0.5)]:
            image = (blobs(random, shape, share) * random.integers(1, 200, shape)).astype(dtype)
            check(fleets, name, image, structure, iterations, **options)


@pytest.mark.parametrize("iterations", [-1, 0, 20, 70, 10**9])
def test_rounds_go_on_until_nothing_changes(iterations, one_device):
    corridor = np.zeros((9, 60), bool)
    corridor[::4] = corridor[:4, -1] = corridor[4:, 0] = True
    seed = np.zeros_like(corridor)
    seed[0, 0] = True
    check(one_device, "binary_dilation", seed, None, iterations, corridor)


def test_a_mask_that_cycles_is_refused_unless_its_rounds_are_counted(one_device):
    point, sides = np.array([1, 0, 0, 0, 0], bool), [1, 0, 1]
    with pytest.raises(ArgumentError, match="never settles"):
        ndimage.binary_dilation(point, sides, -1)
    check(one_device, "binary_dilation", point, sides, 77)


def test_a_structure_with_no_members_and_an_empty_image(one_device, random):
    for name in ("binary_erosion", "binary_dilation"):
        check(one_device, name, blobs(random, (8, 9)), np.zeros((3, 3)))
        check(one_device, name, np.zeros((0, 9), bool), None, -1)


def test_any_byte_of_a_bool_is_true(random):
    raw = blobs(random, (40, 90)) * random.integers(1, 256, (40, 90), "u1")
    cross = ndimage.generate_binary_structure(2, 1)
    for result, expected in [
        (ndimage.binary_erosion(raw.view(bool)), scipy.ndimage.binary_erosion(raw > 0)),
        (ndimage.maximum_filter(raw.view(bool), None, cross), scipy.ndimage.binary_dilation(raw)),
    ]:
        assert result.dtype == bool
        np.testing.assert_array_equal(result.view("u1"), expected)


def test_lazy_and_resident_inputs_give_results_of_their_kind(random):
    image, cross = noise(random, (60, 80), "u1"), disk(1)
    hat = scipy.ndimage.white_tophat(image, footprint=cross, mode="wrap")
    lazy = ndimage.white_tophat(clfleet.asarray(image), footprint=cross, mode="wrap")
    resident = ndimage.white_tophat(Resident.from_array(image), footprint=cross, mode="wrap")
    assert (type(lazy), type(resident)) == (clfleet.Array, Resident)
    np.testing.assert_array_equal(lazy[:9, 70:], hat[:9, 70:], strict=True)
    np.testing.assert_array_equal(resident, hat, strict=True)

    closed = scipy.ndimage.binary_closing(hat > 100)
    lazy, resident = (
        ndimage.binary_closing(x) for x in (lazy > 100, Resident.from_array(hat > 100))
    )
    assert (type(lazy), type(resident)) == (clfleet.Array, Resident)
    np.testing.assert_array_equal(lazy[50:, 3:40], closed[50:, 3:40], strict=True)
    np.testing.assert_array_equal(resident, closed.astype("u1"), strict=True)


def test_an_output_may_be_the_input_or_of_another_type(random):
    mask = blobs(random, (40, 90))
    expected = scipy.ndimage.binary_erosion(mask)
    np.testing.assert_array_equal(ndimage.binary_erosion(mask, output=np.empty((40, 90))), expected)
    assert ndimage.binary_erosion(mask, output=mask) is mask
    np.testing.assert_array_equal(mask, expected)
    peak = np.array([0, 0, 300.4, 0, 0, 7.6, 0, 0], "f4")
    assert ndimage.white_tophat(peak, 3, output="u1").tolist() == [0, 0, 255, 0, 0, 8, 0, 0]


def test_generated_structures_are_scipys():
    for rank, connectivity in np.ndindex(5, 6):
        expected = scipy.ndimage.generate_binary_structure(rank, connectivity)
        made = ndimage.generate_binary_structure(rank, connectivity)
        np.testing.assert_array_equal(made, expected, strict=True)


@pytest.mark.parametrize(
    ("name", "options", "error", "cause"),
    [
        ("grey_erosion", {}, ArgumentError, "a `size` or a `footprint`"),
        ("grey_erosion", {"footprint": np.zeros((3, 3))}, ArgumentError, "element that is true"),
        ("grey_erosion", {"footprint": np.eye(2049)}, UnsupportedError, "4194304 elements"),
        ("grey_erosion", {"structure": [[np.inf, 1]]}, UnsupportedError, "must be finite"),
        ("grey_opening", {"structure": [[1]], "footprint": HOOK}, ArgumentError, r"shape \(1, 1\)"),
        ("white_tophat", {"footprint": HOOK, "origin": 2}, ArgumentError, "`origin` of 2"),
        ("rank_filter", {"rank": 4, "footprint": HOOK}, ArgumentError, "footprint of 4 elements"),
        ("rank_filter", {"rank": 1.0, "size": 3}, TypeError, "integer"),
        ("rank_filter", {"rank": 1, "footprint": np.eye(256)}, UnsupportedError, "65535 elements"),
        ("percentile_filter", {"percentile": 101, "size": 3}, ArgumentError, "not 101"),
        ("binary_erosion", {"structure": [1, 1]}, ArgumentError, r"`structure` has shape \(2,\)"),
        ("binary_erosion", {"mask": [1, 1]}, ArgumentError, r"`mask` has shape \(2,\)"),
        ("binary_opening", {"iterations": 1.5}, TypeError, "must be an integer"),
    ],
)
def test_a_wrong_argument_is_named(name, options, error, cause, without_scipy):
    with pytest.raises(error, match=cause):
        getattr(ndimage, name)(np.ones((5, 5), "f4"), **options)
