"""Each function of a lazy array against NumPy's, on the values where they could differ."""

import itertools

import numpy as np
import pytest

import clfleet
from clfleet import _nodes

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
FLOATS = ["f4", "f8"]

EXACT = (
    "add subtract multiply minimum maximum equal not_equal less less_equal greater greater_equal "
    "logical_and logical_or logical_xor logical_not negative positive absolute square sign isnan "
    "isinf"
)
OF_INTEGERS = (
    "floor_divide remainder bitwise_and bitwise_or bitwise_xor invert left_shift right_shift"
)
OF_FLOATS = "divide reciprocal sqrt floor ceil trunc rint copysign fabs isfinite"
ROUNDED = (
    "power arctan2 hypot exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan tanh"
)


def awkward(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        values = [0, 0.3, 0.5, 1, 1.5, 2, 2.5, 7, 88, 300.7, 1e5, 3e9, 1e19, 1e30, np.inf, np.nan]
        values += [limits.max, limits.tiny, limits.smallest_subnormal]
        return np.array([*values, *np.negative(values)], dtype)
    limits, bits = np.iinfo(dtype), 8 * dtype.itemsize
    values = [0, 1, 2, 3, 7, bits - 1, bits, 100, limits.max, limits.max - 1, limits.min + 1]
    return np.array([*values, limits.min, *([-1, -2, -7] if limits.min else [])], dtype)


def on_devices(array):
    return not any(isinstance(n, _nodes.HostFunction) for n in _nodes.walk([array._node]))


def in_one_kernel(functions, arguments, dtype):
    """Row k of the result is function k's. One program for all takes far less time to build."""
    rows = np.arange(len(functions), dtype="u1")
    row, result, expected = clfleet.asarray(rows[:, None]), np.zeros((), dtype), []
    lazy = [clfleet.asarray(np.tile(each, (len(rows), 1))) for each in arguments]
    for number, function in enumerate(functions):
        count = getattr(function, "nin", len(arguments))
        with np.errstate(all="ignore"):
            expected.append(function(*arguments[:count]))
        made = function(*lazy[:count])
        assert made.dtype == expected[-1].dtype and on_devices(made), function
        result = np.where(row == number, made.astype(dtype), result)
    return zip(functions, np.asarray(result), expected, strict=True)


def pairs_of(dtype):
    return np.array(list(itertools.product(awkward(dtype), repeat=2)), dtype).T.copy()


@pytest.mark.parametrize(
    ("kernels", "dtype"),
    [
        *(("as it is", dtype) for dtype in INTEGERS + FLOATS),
        *(("kernels for GPUs", dtype) for dtype in ("i1", "u2", "i8", "f4")),
    ],
)
def test_exact_functions_give_numpys_values(fleets, kernels, dtype):
    names = f"{EXACT} {OF_FLOATS if dtype in FLOATS else OF_INTEGERS}".split()
    functions = [getattr(np, name) for name in names]
    functions += [lambda a, b: a**2, lambda a, b: np.clip(a, 1, b), lambda a, b: np.where(a, b, 5)]
    functions += [] if dtype in FLOATS else [lambda a, b: a**11]
    with fleets[kernels]:
        for function, found, expected in in_one_kernel(functions, pairs_of(dtype), dtype):
            np.testing.assert_array_equal(found, expected.astype(dtype), str(function))


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_drivers_functions_are_within_the_errors_that_opencl_allows(dtype):
    functions, limits = [getattr(np, name) for name in ROUNDED.split()], np.finfo(dtype)
    for function, found, expected in in_one_kernel(functions, pairs_of(dtype), dtype):
        close = {"rtol": 16 * limits.eps, "atol": 4 * limits.smallest_subnormal}
        np.testing.assert_allclose(found, expected, **close, err_msg=str(function))


@pytest.mark.parametrize("kernels", ["as it is", "kernels for GPUs"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "u1"])
def test_casts_give_numpys_values(fleets, kernels, dtype):
    values = awkward(dtype)
    if dtype in FLOATS:  # C does not define the others, and NumPy's own vary with its version.
        values = values[abs(values) < 2**31]
    types = [*INTEGERS, *FLOATS, "?"]
    functions = [lambda a, to=to: a.astype(to).astype("f8") for to in types]
    with fleets[kernels]:
        results = in_one_kernel(functions, [values], "f8")
    for to, (_, found, expected) in zip(types, results, strict=True):
        is_defined = (values > -1) | (dtype not in FLOATS) | (to not in ("u4", "u8"))
        np.testing.assert_array_equal(found[is_defined], expected[is_defined], to)


def test_a_float_past_the_signed_range_still_fits_uint64():
    values = np.array([2.0**63, 1.5 * 2**63, 2.0**62, 5.9])
    assert np.asarray(clfleet.asarray(values).astype("u8")).tolist() == list(map(int, values))


def test_any_byte_but_0_is_true():
    flags = np.array([0, 1, 2, 255], "u1").view(bool)
    x = clfleet.asarray(flags)
    found = clfleet.compute(~x, x & True, x.astype("u1"))
    assert [each.view("u1").tolist() for each in found] == [[1, 0, 0, 0], *[[0, 1, 1, 1]] * 2]


OPERANDS = [2, -3, 300, 2**63, 2.5, True, 1j, np.float32(2), np.int64(3), np.float16(2), [1, 2, 3]]
OPERATORS = "add subtract multiply true_divide floor_divide power less bitwise_and maximum"


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u8", "f2", "f4", "c8", ">i4"])
def test_types_and_errors_are_numpys(dtype):
    values = np.array([1, 2, 3], dtype)
    for name, other, is_turned in itertools.product(OPERATORS.split(), OPERANDS, (False, True)):

        def call(a, name=name, other=other, is_turned=is_turned):
            with np.errstate(all="ignore"):
                return getattr(np, name)(*((other, a) if is_turned else (a, other)))

        try:
            expected = call(values)
        except (TypeError, OverflowError) as error:
            with pytest.raises(type(error)):
                call(clfleet.asarray(values))
        except ValueError:  # A negative power of an integer shows only in the values.
            with pytest.raises(ValueError, match="negative"):
                np.asarray(call(clfleet.asarray(values)))
        else:
            found = call(clfleet.asarray(values))
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape), (name, other)
            if not on_devices(found) and not any(
                isinstance(node, _nodes.Function) for node in _nodes.walk([found._node])
            ):
                np.testing.assert_array_equal(found, expected)


def test_a_python_integer_out_of_range_is_still_compared():
    x = clfleet.asarray(np.array([0, 255], "u1"))
    assert np.asarray(x < 300).all() and not np.asarray(x == -1).any()
