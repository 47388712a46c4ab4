"""Reductions and products against NumPy's, given the same arguments."""

import numpy as np
import pytest

import clfleet
from clfleet import ArgumentError, Resident, UnsupportedError

pytestmark = pytest.mark.unsanitized

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
SHAPES = [(), (1,), (7, 1), (4099,), (211, 307), (2, 3, 1, 5, 7)]


def noise(random, shape, dtype):
    """Ties are common, and no sum passes 64 bits."""
    if np.dtype(dtype).kind == "f":
        return np.array(random.normal(0.1, 1, shape).round(2), dtype)
    if dtype == "?":
        return np.array(random.random(shape) < 0.3)
    limits = np.iinfo(dtype)
    return np.array(
        random.integers(max(limits.min, -(2**40)), min(limits.max, 2**40), shape), dtype
    )


def assert_reduces_as_numpy(given, array):
    for name in ("min", "max", "argmin", "argmax", "sum", "mean", "std"):
        with np.errstate(all="ignore"):
            result, expected = getattr(clfleet, name)(given), getattr(np, name)(array)
            assert type(result) is type(expected), name
            if name in ("sum", "mean", "std") and expected.dtype.kind == "f":
                precise = getattr(np, name)(array.astype(np.longdouble))
                np.testing.assert_allclose(result, precise, 2 * np.finfo(expected.dtype).eps)
            else:
                np.testing.assert_array_equal(result, expected, name)


def assert_counts_as_numpy(given, array, *arguments, **options):
    expected = np.histogram(
        array.view("u1") if array.dtype == "?" else array, *arguments, **options
    )
    for ours, theirs in zip(clfleet.histogram(given, *arguments, **options), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_reductions_of_random_arrays_are_numpys(dtype, random, fleets):
    with fleets["two copying" if TYPES.index(dtype) % 2 else "as it is"]:
        for shape in SHAPES:
            array = noise(random, shape, dtype)
            assert_reduces_as_numpy(array, array)
            if array.size > 10:
                assert_counts_as_numpy(array, array, random.integers(1, 100))
                assert_counts_as_numpy(array, array, 7, (0.1, 1.7))
                assert_counts_as_numpy(array, array, [-1, 0, 1, 1, 100])


@pytest.mark.parametrize("shape", [(3, 4, 5), (3, 701, 599)], ids=["copied", "streamed"])
def test_any_layout_is_reduced(laid_out, shape, random):
    array = noise(random, shape, "f4")
    assert_reduces_as_numpy(laid_out(array), array)
    assert_counts_as_numpy(laid_out(array), array)


def test_a_resident_array_is_reduced(random, machine):
    array = noise(random, (211, 307), "f4")
    assert_reduces_as_numpy(Resident.from_array(array), array)
    assert_counts_as_numpy(Resident.from_array(array), array, density=True)


@pytest.mark.parametrize("values", [[1, np.nan, -2, np.nan], [np.inf, 1], [np.inf, -np.inf]])
def test_nan_and_infinities_are_as_in_numpy(values):
    array = np.array(values, "f4")
    assert_reduces_as_numpy(array, array)
    assert_counts_as_numpy(array, array, 3, (-2, 2))
    with pytest.raises(ValueError, match="not finite"):
        clfleet.histogram(array)


def test_an_integer_sum_past_its_type_is_exact():
    for value, dtype in ((2**63 - 1, "i8"), (-(2**63), "i8"), (2**64 - 1, "u8")):
        assert clfleet.sum(np.full(1, value, dtype)).dtype == dtype
        assert clfleet.sum(np.full(3, value, dtype)) == 3 * value
    assert clfleet.sum(np.full(3, 100, "u1"), dtype="u1") == 300


def test_any_byte_of_a_bool_counts_as_one():
    assert clfleet.sum(np.array([255, 0, 2], "u1").view(bool)) == 2


def test_the_options_of_reductions(random):
    array = noise(random, (30, 40), "f4")
    for name in ("sum", "mean", "std"):
        result = getattr(clfleet, name)(array, (0, -1), np.float64)
        assert result.dtype == "f8"
        assert result == pytest.approx(getattr(np, name)(array, dtype="f8"), 1e-7)
    assert clfleet.std([1, 2, 4], ddof=1) == pytest.approx(np.std([1, 2, 4], ddof=1), 1e-15)
    assert np.isnan(clfleet.std([1], ddof=1))
    assert clfleet.argmax([1, 3, 3], axis=0) == 1


def test_empty_arrays():
    empty = np.ones((0, 3), "f4")
    assert clfleet.sum(empty) == 0 and np.isnan([clfleet.mean(empty), clfleet.std(empty)]).all()
    assert_counts_as_numpy(empty, empty)
    with pytest.raises(ValueError, match="no min of no elements"):
        clfleet.min(empty)


def assert_multiplies(result, a, b):
    expected = np.matmul(a, b)
    assert (np.shape(result), result.dtype) == (expected.shape, expected.dtype)
    a, b = (np.asarray(each, np.longdouble) for each in (a, b))
    error = 8 * np.finfo(expected.dtype).eps * (abs(a) @ abs(b))
    assert np.all(abs(np.asarray(result) - a @ b) <= error)


def operand(random, shape, dtype):
    """A block of a larger matrix, a transpose, or something that BLAS can't describe."""
    turns, step = random.integers(2), random.choice([1, 1, 2, -1])
    stored = shape[::-1] if turns else shape
    whole = random.normal(size=[2 * n + 3 * random.integers(2) for n in stored]).astype(dtype)
    block = whole[::step][tuple(slice(n) for n in stored)]
    block = block.copy() if random.random() < 0.3 else block
    return block.T if turns else block


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_random_products_are_numpys(dtype, random, machine):
    for _ in range(40):
        m, n, k = random.choice([0, 1, 2, 33, 70], 3, p=[0.04, 0.12, 0.12, 0.36, 0.36])
        left = [(m, k), (m, k), (k,), (2, m, k), (3, 1, m, k)][random.integers(5)]
        right = [(k, n), (k, n), (k,), (2, k, n)][random.integers(4)]
        a, b = operand(random, left, dtype), operand(random, right, dtype)
        assert_multiplies(clfleet.matmul(a, b), a, b)


def test_a_stack_times_one_matrix_or_vector(random):
    stack = random.random((3, 4, 5, 20), "f4")
    for other in (random.random((7, 20), "f4").T, random.random(20, "f4")):
        assert_multiplies(clfleet.matmul(stack, other), stack, other)


def test_any_layout_is_multiplied_into_any(laid_out, random):
    a, b = random.random((33, 20), "f4"), random.random((20, 7), "f4")
    out = laid_out(np.full((33, 7), np.nan, "f4"))
    assert clfleet.matmul(laid_out(a), laid_out(b), out) is out
    assert_multiplies(out.astype("f4"), a, b)


def test_mixed_types_overlap_and_resident_matrices(random):
    a, b = random.random((33, 33), "f4"), random.random((33, 33), "f4")
    for other in (b.astype("f8"), (9 * b).astype("u1"), b.tolist(), np.broadcast_to(b[0], b.shape)):
        assert_multiplies(clfleet.matmul(a, other), a, other)
    for out in (a.copy(), Resident.from_array(a)):
        assert_multiplies(clfleet.matmul(out, b, out=out), a, b)
    product = clfleet.matmul(Resident.from_array(a), b.T)
    assert isinstance(product, Resident)
    assert_multiplies(product, a, b.T)
    assert_multiplies(clfleet.matmul(product, Resident.from_array(b[0])), product, b[0])


MATRIX = np.ones((2, 3), "f4")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: clfleet.sum(MATRIX, dtype=int), UnsupportedError, "must be a float"),
        (lambda: clfleet.max(["a"]), UnsupportedError, "not of <U1"),
        (lambda: clfleet.max(np.ones(2, np.longdouble)), UnsupportedError, "not of float128"),
        (lambda: clfleet.mean(np.ma.masked_equal([1, 2], 1)), UnsupportedError, "its mask"),
        (lambda: clfleet.histogram(MATRIX, "auto"), UnsupportedError, "not a rule"),
        (lambda: clfleet.histogram(MATRIX, weights=MATRIX), UnsupportedError, "`weights`"),
        (lambda: clfleet.histogram(MATRIX, 10**12), UnsupportedError, "65536 bins"),
        (lambda: clfleet.histogram(MATRIX, 0), ArgumentError, "positive"),
        (lambda: clfleet.histogram(MATRIX, [2, 1]), ArgumentError, "increase"),
        (lambda: clfleet.histogram(MATRIX, [1]), ArgumentError, "bins"),
        (lambda: clfleet.histogram([1], [0, 2**60]), UnsupportedError, "under 2\\^53"),
        (lambda: clfleet.matmul(MATRIX, MATRIX), ArgumentError, r"\(2, 3\) and \(2, 3\)"),
        (lambda: clfleet.matmul(MATRIX, 2.0), ArgumentError, r"\(2, 3\) and \(\)"),
        (lambda: clfleet.matmul([MATRIX] * 2, [MATRIX.T] * 3), ArgumentError, "multiplied"),
        (lambda: clfleet.matmul([[1]], [[1]]), UnsupportedError, "not of int64"),
        (lambda: clfleet.matmul(MATRIX, MATRIX.T, MATRIX), ArgumentError, r"shape \(2, 2\)"),
    ],
)
def test_what_is_wrong_or_not_supported_raises(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
