"""The filters of clfleet.ndimage that are made of others, and complex numbers, against SciPy."""

import os

import numpy as np
import pytest
import scipy.ndimage
import zarr

import clfleet
from clfleet import ArgumentError, Resident, _evaluate, ndimage

from .test_ndimage import MODES, pick

pytestmark = pytest.mark.unsanitized

# Of each function. Each is run under several borders, which need few more kernels.
CASES = int(os.environ.get("CLFLEET_CASES", "2"))

ALONG_ONE = ["correlate1d", "convolve1d", "gaussian_filter1d", "uniform_filter1d"]
PICKING = ["minimum_filter1d", "maximum_filter1d", "morphological_laplace"]
DERIVATIVES = ["prewitt", "laplace", "gaussian_laplace", "gaussian_gradient_magnitude"]


def noise(random, shape, dtype):
    values = 40 * random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        values = values + 40j * random.normal(size=shape)
    return values.astype(dtype)


def random_arguments(random, name, count):
    """Those that bear on how a kernel is built, and the number of modes that may be given."""
    size, axis = int(random.integers(1, 7)), int(random.integers(-count, count))
    window = {"axis": axis, "origin": int(random.integers(-(size // 2), (size + 1) // 2))}
    axes = random.permutation(count)[: random.integers(1, count + 1)].tolist()
    if name in ("correlate1d", "convolve1d"):
        return window | {"weights": noise(random, size, pick(random, ["f8", "c16"])) / 40}, 0
    if name == "gaussian_filter1d":
        return {"axis": axis, "sigma": 1.3, "order": int(random.integers(3))}, 0
    if name.endswith("1d"):
        return window | {"size": size}, 0
    if name == "prewitt":
        return {"axis": axis}, count
    others = {"laplace": {}, "morphological_laplace": {"size": size}}
    cut = pick(random, [{}, {"truncate": 2}])
    return {"axes": axes} | others.get(name, {"sigma": 0.8} | cut), len(axes)


def assert_near_scipy(name, image, **options):
    result = getattr(ndimage, name)(image, **options)
    function, case = getattr(scipy.ndimage, name), f"{image.dtype} {image.shape} {options}"
    with np.errstate(invalid="ignore"):
        assert result.dtype == function(image, **options).dtype, case
    expected = function(image.astype(np.result_type(image, float)), **options)
    slack = 1e-3 if result.dtype in ("f4", "c8") else 0.501 if result.dtype.kind == "i" else 1e-10
    np.testing.assert_allclose(result, expected, 0, slack, err_msg=case)


@pytest.mark.parametrize("name", [*ALONG_ONE, *PICKING, *DERIVATIVES])
def test_random_arguments_give_scipys_result(name, fleets):
    random = np.random.default_rng(list(name.encode()))
    for case in range(CASES):
        count = pick(random, [1, 2, 2, 3])
        dtype = pick(random, ["i2", "f4", "f8"] + ["c8", "c16"] * (name not in PICKING))
        options, modes = random_arguments(random, name, count)
        shape = [pick(random, [4, 13, 37]) for _ in range(count)]
        with fleets[["as it is", "two copying"][case % 2]]:
            for _ in range(4):
                mode = [pick(random, MODES) for _ in range(modes)] or pick(random, MODES)
                cval = pick(random, [7, 2 - 5j if dtype[0] == "c" else -3])
                image = noise(random, shape, dtype)
                assert_near_scipy(name, image, **options, mode=mode, cval=cval)


@pytest.mark.parametrize("seed", range(2 * CASES))
def test_random_structures_hit_and_grow_as_scipys(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 5, 2)
    hits, misses = random.random((2, *shape)) < 0.3
    origin = [int(random.integers(-(n // 2), (n + 1) // 2)) for n in shape]
    mask = random.random((40, 50)) < 0.5
    arguments = mask, hits, misses & ~hits if seed % 2 else None, None, origin
    np.testing.assert_array_equal(
        ndimage.binary_hit_or_miss(*arguments),
        scipy.ndimage.binary_hit_or_miss(*arguments),
        strict=True,
    )
    for count in range(5):
        np.testing.assert_equal(
            ndimage.iterate_structure(hits, count, origin),
            scipy.ndimage.iterate_structure(hits, count, origin),
        )


@pytest.mark.parametrize(("data", "weights"), [("c8", "f8"), ("f4", "c16"), ("c8", "c16")])
def test_complex_data_and_weights(data, weights, random, machine):
    image, window = noise(random, (150, 130), data), noise(random, (3, 2), weights) / 40
    for name in ("convolve", "correlate"):
        assert_near_scipy(name, image, weights=window)


def test_complex_numbers_in_any_layout_or_in_place(laid_out, random):
    image = noise(random, (30, 40), "c8")
    expected = ndimage.gaussian_filter(image, 1)
    given = laid_out(image)
    np.testing.assert_array_equal(ndimage.gaussian_filter(given, 1), expected, strict=True)
    assert ndimage.gaussian_filter(given, 1, output=given) is given
    np.testing.assert_array_equal(given, expected)


def test_a_complex_result_needs_a_complex_output(random):
    image = noise(random, (30, 40), "c8")
    with pytest.warns(UserWarning, match="promoting"):
        assert ndimage.uniform_filter(image, output=np.float32).dtype == "c8"
    with pytest.raises(ArgumentError, match="complex dtype"):
        ndimage.uniform_filter(image, output=np.empty(image.shape, "f4"))
    with pytest.raises(ArgumentError, match="only if the input is"):
        ndimage.convolve(image.real, [[1j]], cval=1j)


KINDS = {
    "laplacian": ("f4", lambda x, **o: ndimage.gaussian_laplace(x, 0.8, mode="wrap", **o)),
    "constant": ("f4", lambda x, **o: ndimage.prewitt(x, mode=["constant", "wrap"], cval=7, **o)),
    "complex": ("c8", lambda x, **o: ndimage.gaussian_filter(x, 1, mode="constant", cval=2j, **o)),
}


@pytest.mark.parametrize("case", KINDS)
def test_every_kind_of_array_gets_the_same_bits(case, random, monkeypatch):
    monkeypatch.setattr(_evaluate, "STORED_BLOCK_BYTES", 100 << 10)
    dtype, run = KINDS[case]
    image = noise(random, (200, 300), dtype)
    expected = run(image)
    lazy = run(clfleet.asarray(image))
    assert isinstance(lazy, clfleet.Array)
    np.testing.assert_array_equal(np.asarray(lazy), expected, strict=True)
    np.testing.assert_array_equal(np.asarray(lazy[150:, 7:90]), expected[150:, 7:90])
    source, target = (zarr.create_array({}, data=a, chunks=(50, 64)) for a in (image, 0 * image))
    assert run(source, output=target) is target
    np.testing.assert_array_equal(target[...], expected)
    if dtype == "f4":
        resident = run(Resident.from_array(image))
        assert isinstance(resident, Resident)
        np.testing.assert_array_equal(resident, expected)


def test_a_laplacian_of_four_axes_wraps_round_in_bytes(random):
    image = random.integers(0, 256, (3, 4, 5, 6), "u1")
    expected = scipy.ndimage.laplace(image.astype(int)).astype("u1")
    np.testing.assert_array_equal(ndimage.laplace(image), expected, strict=True)


@pytest.mark.parametrize("name", ["binary_erosion", "binary_dilation"])
def test_a_single_element_is_its_own_neighbourhood(name, without_scipy):
    for value in (0, 5):
        result = getattr(ndimage, name)(np.array(value), mask=np.array(True))
        np.testing.assert_array_equal(result, np.array(value != 0), strict=True)


def test_sum_is_sum_labels():
    assert ndimage.sum([1, 2, 4, 8], [1, 2, 1, 0], [2, 1]).tolist() == [2, 5]
