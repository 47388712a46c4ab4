"""numpy.matmul, for floats."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._aliases import may_overlap
from ._array import Resident
from ._call import Call
from ._errors import ArgumentError, UnsupportedError
from ._fleet import Fleet
from ._in_place import commit, scratch_like
from ._native import ffi, lib
from ._operands import check_writable, wrap
from ._resident import DeviceArray, as_operand, fleet_for
from ._results import new_result
from ._types import CODES, DType, Host, is_direct


def _pitch(matrix: Host) -> int:
    """The elements from one row to the next, or 0 if BLAS can't describe them."""
    (rows, columns), (down, across), size = matrix.shape, matrix.strides, matrix.itemsize
    if (columns > 1 and across != size) or not matrix.flags.aligned:
        return 0
    if rows == 1:
        return int(columns)
    return down // size if down >= columns * size and down % size == 0 else 0


def _describe(
    call: Call, fleet: Fleet, matrix: Host | DeviceArray, columns: int
) -> tuple[bool, Any, int]:
    """Returns whether it is transposed, its array, and its leading dimension."""
    if isinstance(matrix, DeviceArray) or is_direct(matrix):
        return False, wrap(call, fleet, matrix), columns
    for stored in (matrix, matrix.T):
        if pitch := _pitch(stored):
            data = ffi.cast("void *", stored.ctypes.data)
            layout = CODES[stored.dtype], 1, [(len(stored) - 1) * pitch + stored.shape[1]]
            call.held.append(stored)
            array = lib.glue_wrap(call.state, fleet._handle.pointer, data, *layout)
            return stored is not matrix, array, pitch
    return _describe(call, fleet, matrix.copy(), columns)


def _multiply(fleet: Fleet, sizes: tuple[int, int, int], *matrices: Host | DeviceArray) -> None:
    (_, n, k), (a, b, c) = sizes, matrices
    with Call() as call:
        transposes_a, *left = _describe(call, fleet, a, k)
        transposes_b, *right = _describe(call, fleet, b, n)
        terms = 1, *left, *right, 0, wrap(call, fleet, c), n
        layout = lib.CLF_ROW_MAJOR, transposes_a, transposes_b
        call.own("launch", lib.clf_gemm, *layout, *sizes, *terms)
        call.run()


def _as_matrices(array: Host | DeviceArray, dtype: DType, shape: tuple[int, ...]) -> Any:
    if isinstance(array, DeviceArray):
        if array.dtype != dtype or len(shape) > 2:
            raise UnsupportedError(f"a resident operand must be of {dtype}, and not in a stack")
        return array
    array = array.astype(dtype, copy=False)
    array = array.reshape(shape[-2:]) if array.ndim == 1 else array
    return array if array.shape == shape else np.broadcast_to(array, shape)


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Host | DeviceArray | None = None) -> Host | Any:
    """The product of matrices, vectors or stacks of them, whose common type is float32 or float64.

    Slices and transposes are not copied. The product is resident if an operand is."""
    a, b = as_operand(x1), as_operand(x2)
    dtype = np.dtype(np.result_type(a.dtype, b.dtype).type)
    if dtype.kind != "f" or dtype not in CODES:
        raise UnsupportedError(f"a product is of float32 or float64, not of {dtype}")
    rows, columns = a.shape[-2:-1], b.shape[1:][-1:]
    try:
        if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-2:][0]:
            raise ValueError
        has_stack = max(a.ndim, b.ndim) > 2
        stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if has_stack else ()
    except ValueError:
        raise ArgumentError(f"shapes {a.shape} and {b.shape} can't be multiplied") from None
    sizes = m, n, k = (*rows, 1)[0], (*columns, 1)[0], a.shape[-1]
    shape, fleet = (*stack, *rows, *columns), fleet_for(a, b, out)
    left, right = _as_matrices(a, dtype, (*stack, m, k)), _as_matrices(b, dtype, (*stack, k, n))
    product = _product_for(fleet, a, b, out, shape, dtype)
    if stack and product.size and b.ndim <= 2 and left.flags.c_contiguous:
        # All the stack's rows are multiplied by one matrix, so they are one product.
        height = product.size // n
        operands = left.reshape(height, k), right[(0,) * len(stack)], product.reshape(height, n)
        _multiply(fleet, (height, n, k), *operands)
    elif stack:
        planes = product.reshape(*stack, m, n)
        for index in np.ndindex(stack if planes.size else 0):
            _multiply(fleet, sizes, left[index], right[index], planes[index])
    else:
        _multiply(fleet, sizes, left, right, product if shape else product.reshape(1))
    if out is None:
        return product if shape else product[()]
    if out is not product:
        commit(out, product)
    return out


def _product_for(
    fleet: Fleet,
    a: Host | DeviceArray,
    b: Host | DeviceArray,
    out: Host | DeviceArray | None,
    shape: tuple[int, ...],
    dtype: DType,
) -> Any:
    """`out` itself, if the library can write it and it is no operand."""
    if out is None:
        if shape and (isinstance(a, DeviceArray) or isinstance(b, DeviceArray)):
            with fleet:
                return Resident(shape, dtype)
        return new_result(shape, dtype)
    check_writable("out", out)
    if out.shape != shape or out.dtype.kind != "f":
        raise ArgumentError(f"`out` must be floats of shape {shape}, not {out.dtype} {out.shape}")
    takes_it = max(a.ndim, b.ndim) <= 2 if isinstance(out, DeviceArray) else is_direct(out)
    if takes_it and out.dtype == dtype:
        return scratch_like(out) if may_overlap(a, out) or may_overlap(b, out) else out
    return new_result(shape, dtype)
