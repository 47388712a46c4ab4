"""clfleet.ndimage against scipy.ndimage, given the same arguments."""

import inspect
import os
import tracemalloc

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet import ArgumentError, Resident, UnsupportedError, ndimage

pytestmark = pytest.mark.unsanitized

# Of each filter. The default gives one to each machine.
CASES = int(os.environ.get("CLFLEET_CASES", "4"))
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
MODES = ["reflect", "nearest", "mirror", "wrap", "constant"]
MODES += ["grid-mirror", "grid-wrap", "grid-constant"]
EXACT = ["median_filter", "minimum_filter", "maximum_filter"]
SUMS = ["convolve", "correlate", "gaussian_filter", "sobel", "uniform_filter"]
# SciPy's `reflect` goes wrong far outside an array, so none is much shorter than a window.
LENGTHS = [[1, 4, 13, 2053], [1, 4, 13, 67, 301], [1, 4, 5, 23]]


def noise(random, shape, dtype):
    """SciPy goes through doubles, so integers keep to 53 bits."""
    if np.dtype(dtype).kind == "f":
        return random.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(max(limits.min, -(2**52)), min(limits.max, 2**52), shape, dtype, True)


def is_derivative(name, options):
    if "weights" in options:
        return abs(options["weights"].sum()) < 0.01 * abs(options["weights"]).sum()
    return name == "sobel" or np.any(np.multiply(options.get("order", 0), options.get("sigma", 0)))


def assert_follows_scipy(name, image, **options):
    result = getattr(ndimage, name)(image, **options)
    dtype = np.dtype(options.pop("output", image.dtype))
    case = f"{name} of {image.dtype} {image.shape} to {dtype}, {options}"
    assert (result.dtype, result.shape) == (dtype, image.shape), case
    expected = getattr(scipy.ndimage, name)(image.astype("f8"), **options)
    gain = abs(options["weights"]).sum() if "weights" in options else 32
    largest = max(abs(image.astype("f8")).max(), abs(options.get("cval", 0))) * gain
    is_wide = any(t.itemsize > 2 and t != "f4" for t in (image.dtype, dtype))
    error = 0 if name in EXACT else largest * (1e-15 if is_wide else 3e-7)
    low, high = expected - error, expected + error
    if dtype.kind == "f":
        low, high = low.astype(dtype), high.astype(dtype)
    elif is_derivative(name, options):
        low, high = (np.vectorize(int, [object])(np.rint(x)) for x in (low, high))
        assert np.all((result.astype(object) - low) % 256**dtype.itemsize <= high - low), case
        return
    else:
        low, high = np.rint([low, high]).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    assert np.all((low <= result) & (result <= high)), case


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_window(random, name, count):
    """The arguments that bear on how a kernel is built, for so many filtered axes."""
    if name == "sobel":
        return {"axis": random.integers(-count, count)}
    if name == "gaussian_filter":
        options = {"sigma": [pick(random, [0, 0.6, 1, 1.4]) for _ in range(count)]}
        others = [{"truncate": 2.5}, {"radius": 3}, {"order": random.integers(0, 4, count)}]
        return options | pick(random, [{}, {}, *others])
    size = random.integers(1, 7 if count < 3 else 4, count)
    origin = [random.integers(-(n // 2), (n + 1) // 2) for n in size]
    options = pick(random, [{}, {"origin": origin}, {"origin": origin}])
    if name in ("convolve", "correlate"):
        return options | {"weights": random.normal(size=size) * (random.random(size) < 0.8)}
    if name in EXACT and random.random() < 0.3:
        return options | {"footprint": np.ones(size)}
    return options | {"size": tuple(size)}


def random_border(random, name, count):
    if name in ("convolve", "correlate", "median_filter") or random.random() < 0.7:
        mode = pick(random, MODES)
    else:
        mode = [pick(random, MODES) for _ in range(count)]
    return {"mode": mode, "cval": pick(random, [0, 0, 7, -2.5])}


@pytest.mark.parametrize("name", ndimage.__all__)
def test_the_signature_is_scipys(name):
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
        for function in (getattr(ndimage, name), getattr(scipy.ndimage, name))
    )
    assert ours == theirs


@pytest.mark.parametrize("name", [*EXACT, *SUMS])
def test_random_arguments_give_scipys_result(name, fleets):
    random = np.random.default_rng(list(name.encode()))
    machines = [fleet for key, fleet in fleets.items() if key != "copying"]
    for case in range(len(name), len(name) + CASES):
        count = pick(random, [1, 2, 2, 3])
        dtype, options = pick(random, TYPES), {}
        if name != "sobel" and random.random() < 0.3:
            options["axes"] = sorted(random.choice(count, random.integers(1, count + 1), False))
        if random.random() < 0.3:
            options["output"] = pick(random, TYPES)
        filtered = len(options.get("axes", range(count)))
        options |= random_window(random, name, filtered)
        shape = [pick(random, LENGTHS[count - 1]) for _ in range(count)]
        with machines[case % len(machines)]:
            for _ in range(4):
                border = random_border(random, name, filtered)
                assert_follows_scipy(name, noise(random, shape, dtype), **options, **border)


@pytest.mark.parametrize("mode", MODES[:5])
def test_a_window_that_is_all_on_one_side_has_no_seams(mode, random, machine):
    image = noise(random, (700, 333), "u2")
    assert_follows_scipy("maximum_filter", image, size=(8, 40), origin=(-4, 19), mode=mode)


def test_axes_out_of_order_take_their_values_in_that_order(random):
    stack = noise(random, (5, 9, 11), "f4")
    assert_follows_scipy("gaussian_filter", stack, sigma=(1, 0.6), axes=(-1, 0))
    assert_follows_scipy("minimum_filter", stack, size=(3, 2), origin=(1, 0), axes=(2, 1))
    assert_follows_scipy("minimum_filter", stack, footprint=np.ones((3, 2)), axes=(2, 1))
    assert_follows_scipy("median_filter", stack, size=(3, 2), origin=(0, 1), axes=(2, 1))
    assert_follows_scipy("correlate", stack, weights=random.random((3, 2)), axes=(2, 1))


def test_a_size_under_two_leaves_its_axis_alone(random):
    image = noise(random, (9, 11), "f4")
    assert_follows_scipy("uniform_filter", image, size=(0, 3.5), origin=1)


def test_an_outline_of_a_mask_has_its_falling_edges():
    mask = np.array([0, 0, 1, 1, 0, 0], bool)
    for options in ({}, {"mode": "constant", "cval": 1}):
        expected = scipy.ndimage.sobel(mask, **options) != 0
        np.testing.assert_array_equal(ndimage.sobel(mask, **options), expected, strict=True)


def test_integers_are_rounded_and_saturated_where_scipy_truncates_and_wraps():
    row = np.array([0, 0, 2, 0, 0], "u1")
    assert ndimage.uniform_filter(row).tolist() == [0, 1, 1, 1, 0]
    assert scipy.ndimage.uniform_filter(row).tolist() == [0, 0, 0, 0, 0]
    assert ndimage.convolve(row, [-1, 200, -1]).tolist() == [0, 0, 255, 0, 0]
    assert ndimage.sobel(row, output=int).tolist() == [0, 2, 0, -2, 0]


def test_wide_integers_are_exact_in_a_rank_filter_with_any_constant():
    big = 2**63 - 1
    row = np.array([big, big - 1, big - 2], "i8")
    result = ndimage.minimum_filter(row, 2, mode="constant", cval=big - 3)
    assert result.tolist() == [big - 3, big - 1, big - 2]


def test_a_constant_may_be_nan_or_infinite(random):
    image = noise(random, (9, 9), "f4")
    assert_follows_scipy("minimum_filter", image, size=3, mode="constant", cval=np.inf)
    pixels = noise(random, (9, 9), "u1")
    assert_follows_scipy("minimum_filter", pixels, size=3, mode="constant", cval=np.inf)
    blurred = ndimage.uniform_filter(image, mode="constant", cval=np.nan)
    assert np.isnan(blurred).sum() == 32 and not np.isnan(blurred[1:-1, 1:-1]).any()


@pytest.mark.parametrize("shape", [(40, 50), (3, 701, 599)], ids=["copied", "streamed"])
@pytest.mark.parametrize("mode", ["reflect", "wrap"])
def test_any_layout_goes_in_and_comes_out(laid_out, shape, mode, random):
    image = noise(random, shape, "f4")
    expected = ndimage.gaussian_filter(image, 1, mode=mode)
    result = ndimage.gaussian_filter(laid_out(image), 1, mode=mode)
    assert result.dtype == "=f4" and result.flags.c_contiguous
    np.testing.assert_array_equal(result, expected)
    output = laid_out(np.zeros_like(image))
    assert ndimage.gaussian_filter(laid_out(image), 1, output=output, mode=mode) is output
    np.testing.assert_array_equal(output, expected)


def test_no_whole_copy_is_made_of_a_contiguous_or_a_large_array(random):
    image = noise(random, (2000, 2000), "f4")
    swapped, output = image.astype(">f4"), np.empty_like(image)
    image.flags.writeable = False
    for array in (image, swapped, image.T):
        tracemalloc.start()
        ndimage.gaussian_filter(array, 1, output=output)
        clfleet.argmax(array)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < image.nbytes / 50


def test_a_read_only_map_is_filtered_into_another(tmp_path, random, machine):
    image = noise(random, (300, 200), "f4")
    np.save(tmp_path / "in.npy", image)
    output = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", "f4", image.shape)
    given = np.load(tmp_path / "in.npy", mmap_mode="r")
    assert ndimage.gaussian_filter(given, 1, output=output) is output
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), ndimage.gaussian_filter(image, 1))


def test_the_output_may_overlap_the_input(random):
    memory = noise(random, (41, 30), "f4")
    for given, output in ((memory, memory), (memory[1:], memory[:-1]), (memory, memory[::-1])):
        expected = ndimage.gaussian_filter(given, 1)
        ndimage.gaussian_filter(given, 1, output=output)
        np.testing.assert_array_equal(output, expected)


def test_lists_bools_halves_and_empty_arrays(random):
    assert ndimage.maximum_filter([1, 5, 2, 0], 2).tolist() == [1, 5, 5, 2]
    mask = (random.random((30, 40)) < 0.5).astype("u1") * np.uint8(255)
    result = ndimage.median_filter(mask.view(bool), 3)
    assert result.dtype == bool
    np.testing.assert_array_equal(result.view("u1"), scipy.ndimage.median_filter(mask // 255, 3))
    halves = noise(random, (30, 40), "f2")
    expected = ndimage.gaussian_filter(halves.astype("f4"), 1).astype("f2")
    np.testing.assert_array_equal(ndimage.gaussian_filter(halves, 1), expected, strict=True)
    for options in ({}, {"mode": ["wrap", "constant"], "cval": 1}):
        assert ndimage.gaussian_filter(np.ones((0, 3), "f4"), 1, **options).shape == (0, 3)


def test_a_resident_input_gives_a_resident_output(random, machine):
    image = noise(random, (90, 70), "f4")
    for options in ({}, {"mode": "constant", "cval": 3}):
        expected = ndimage.gaussian_filter(image, 1, **options)
        resident = Resident.from_array(image)
        result = ndimage.gaussian_filter(resident, 1, **options)
        assert isinstance(result, Resident)
        host = ndimage.gaussian_filter(resident, 1, output=np.empty_like(image), **options)
        assert ndimage.gaussian_filter(resident, 1, output=resident, **options) is resident
        for each in (result, host, resident):
            np.testing.assert_array_equal(each, expected)


def test_a_size_beside_a_footprint_is_warned_of():
    with pytest.warns(UserWarning, match="ignoring size") as caught:
        assert ndimage.maximum_filter([1, 5, 2, 0], 3, [1, 1]).tolist() == [1, 5, 5, 2]
    assert caught[0].filename == __file__


IMAGE = np.ones((5, 5), "f4")
READ_ONLY = np.broadcast_to(IMAGE, (5, 5))


@pytest.mark.parametrize(
    ("name", "options", "error", "cause"),
    [
        ("maximum_filter", {"footprint": np.ones(3)}, ArgumentError, r"\(3,\), for 2 axes"),
        ("median_filter", {}, ArgumentError, "a `size` or a `footprint`"),
        ("median_filter", {"size": 257}, UnsupportedError, "65535 elements"),
        ("uniform_filter", {"size": -1}, ArgumentError, "at least 1"),
        ("median_filter", {"size": 0}, ArgumentError, "at least 1"),
        ("median_filter", {"size": 2.9}, TypeError, "`size` takes integers"),
        ("median_filter", {"size": (1, 3), "origin": (5, 0)}, ArgumentError, "`origin` of 5"),
        ("uniform_filter", {"size": "3"}, TypeError, "str"),
        ("gaussian_filter", {"sigma": "2"}, TypeError, "str"),
        ("sobel", {"output": np.ma.masked_all((5, 5))}, UnsupportedError, "lose its mask"),
        ("sobel", {"mode": "constant", "cval": None}, UnsupportedError, "not None"),
        ("uniform_filter", {"size": 10**30}, UnsupportedError, "8191 long"),
        ("uniform_filter", {"size": (3, 3, 3)}, ArgumentError, "3 values, for 2 axes"),
        ("uniform_filter", {"origin": 2}, ArgumentError, "`origin` of 2"),
        ("uniform_filter", {"origin": 0.5}, ArgumentError, "`origin` of 0.5"),
        ("uniform_filter", {"mode": "edge"}, ArgumentError, "not 'edge'"),
        ("uniform_filter", {"axes": 2}, ArgumentError, "axis 2 is out of range"),
        ("uniform_filter", {"axes": (0, -2)}, ArgumentError, "twice"),
        ("uniform_filter", {"mode": "constant", "cval": 1j}, UnsupportedError, "must be real"),
        ("gaussian_filter", {"sigma": -1}, ArgumentError, "`sigma` can't be -1"),
        ("gaussian_filter", {"sigma": np.nan}, ArgumentError, "`sigma` can't be nan"),
        ("gaussian_filter", {"sigma": 1e12}, UnsupportedError, "8191 long"),
        ("gaussian_filter", {"sigma": 1, "order": -1}, ArgumentError, "`order` can't be -1"),
        ("gaussian_filter", {"sigma": 1, "radius": 1.5}, TypeError, "`radius` takes integers"),
        ("convolve", {"weights": [[np.nan]]}, UnsupportedError, "must be finite"),
        ("correlate", {"weights": [1, 2]}, ArgumentError, "for 2 axes"),
        ("sobel", {"axis": 2}, ArgumentError, "out of range"),
        ("sobel", {"output": np.ones(5)}, ArgumentError, r"shape \(5,\), and the input \(5, 5\)"),
        ("sobel", {"output": READ_ONLY}, ArgumentError, "read-only"),
        ("sobel", {"output": [[0]]}, TypeError, "an array or a type"),
        ("sobel", {"output": complex}, UnsupportedError, "not of complex128"),
        ("maximum_filter", {"input": IMAGE * 1j, "size": 3}, UnsupportedError, "not of complex64"),
        ("sobel", {"input": IMAGE[(None,) * 7]}, UnsupportedError, "1 to 8 axes, not 9"),
        ("sobel", {"input": np.ma.masked_equal(IMAGE, 1)}, UnsupportedError, "lose its mask"),
    ],
)
def test_what_is_wrong_or_not_supported_raises(name, options, error, cause, without_scipy):
    with pytest.raises(error, match=cause):
        getattr(ndimage, name)(**{"input": IMAGE, **options})
