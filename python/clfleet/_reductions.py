"""NumPy's reductions, over a whole array."""

import builtins
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._call import Call
from ._errors import ArgumentError, UnsupportedError
from ._layouts import memory_order
from ._native import ffi, lib
from ._operands import source, wrap
from ._resident import Resident, as_operand, fleet_for
from ._types import CODES, DType, Host, working_type
from ._values import as_axes

_Axis: TypeAlias = int | Sequence[int] | None

# These depend on the order of the elements: the second only for floats, whose sums are rounded.
_INDICES = lib.CLF_STAT_ARGMIN | lib.CLF_STAT_ARGMAX
_SUMS = lib.CLF_STAT_SUM | lib.CLF_STAT_MEAN | lib.CLF_STAT_STD

_F64, _INDEX = np.dtype(np.float64), np.dtype(np.intp)


def _whole(a: ArrayLike, axis: _Axis) -> Host | Resident:
    array = as_operand(a)
    if axis is not None and len(as_axes(axis, array.ndim)) < array.ndim:
        raise UnsupportedError("a reduction is over the whole array, so `axis` must be None")
    return array


def _in_any_order(array: Host | Resident) -> Host | Resident:
    if isinstance(array, Resident) or array.flags.c_contiguous:
        return array
    return array.transpose(memory_order(array))


def _summarize(call: Call, array: Host | Resident, wanted: int) -> Any:
    if not wanted & (_INDICES | _SUMS if array.dtype.kind == "f" else _INDICES):
        array = _in_any_order(array)
    src = source(call, fleet_for(array), array, (array.size,))
    call.own("launch", lib.clf_summarize, src, wanted, lib.CLF_SKIP_NOTHING)
    call.run()
    return call.own("summary", lib.clf_job_summary, call.state.job)


def _find(array: Host | Resident, dtype: DType, *which: int) -> Host:
    """Returns those statistics, from one pass."""
    stored = working_type(dtype)
    values = np.empty(len(which), stored)
    with Call() as call:
        summary, data = _summarize(call, array, builtins.sum(which)), ffi.from_buffer(values)
        for index, each in enumerate(which):
            value = data + index * stored.itemsize
            lib.clf_summary_get(summary, each, CODES[stored], value, call.error)
        call.check()
    return values.astype(dtype.type, copy=False)


def _real_type(array: Host | Resident, dtype: DTypeLike | None) -> DType:
    if dtype is None:
        return array.dtype if array.dtype.kind == "f" else _F64
    if np.dtype(dtype).kind != "f":
        raise UnsupportedError(f"`dtype` must be a float here, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def min(a: ArrayLike, axis: _Axis = None) -> Any:
    """The least element. A NaN wins."""
    array = _whole(a, axis)
    return _find(array, array.dtype, lib.CLF_STAT_MIN)[0]


def max(a: ArrayLike, axis: _Axis = None) -> Any:
    """The greatest element. A NaN wins."""
    array = _whole(a, axis)
    return _find(array, array.dtype, lib.CLF_STAT_MAX)[0]


def argmin(a: ArrayLike, axis: int | None = None) -> np.intp:
    """The flat index, in C order, of the first least element."""
    return np.intp(_find(_whole(a, axis), _INDEX, lib.CLF_STAT_ARGMIN)[0])


def argmax(a: ArrayLike, axis: int | None = None) -> np.intp:
    """The flat index, in C order, of the first greatest element."""
    return np.intp(_find(_whole(a, axis), _INDEX, lib.CLF_STAT_ARGMAX)[0])


def sum(a: ArrayLike, axis: _Axis = None, dtype: DTypeLike | None = None) -> Any:
    """The sum. That of integers is exact: where NumPy's would wrap round, it is a Python int."""
    array = _whole(a, axis)
    kind = array.dtype.kind
    if kind == "f" or (dtype is not None and np.dtype(dtype).kind not in "iu"):
        return _find(array, _real_type(array, dtype), lib.CLF_STAT_SUM)[0]
    high, low = ffi.new("int64_t *"), ffi.new("uint64_t *")
    with Call() as call:
        lib.clf_summary_wide_sum(_summarize(call, array, lib.CLF_STAT_SUM), high, low, call.error)
        call.check()
    total = (high[0] << 64) + low[0]
    result: DType = np.dtype(("u8" if kind == "u" else "i8") if dtype is None else dtype)
    limits = np.iinfo(result.type)
    return result.type(total) if limits.min <= total <= limits.max else total


def mean(a: ArrayLike, axis: _Axis = None, dtype: DTypeLike | None = None) -> Any:
    """The mean."""
    array = _whole(a, axis)
    return _find(array, _real_type(array, dtype), lib.CLF_STAT_MEAN)[0]


def std(
    a: ArrayLike, axis: _Axis = None, dtype: DTypeLike | None = None, *, ddof: float = 0
) -> Any:
    """The standard deviation, with the count less `ddof` as divisor."""
    array = _whole(a, axis)
    result = _real_type(array, dtype)
    deviation, freedom = float(_find(array, _F64, lib.CLF_STAT_STD)[0]), array.size - ddof
    return result.type(deviation * (math.sqrt(array.size / freedom) if freedom > 0 else math.inf))


def _edges(array: Host | Resident, bins: ArrayLike, range: Sequence[float] | None) -> Host:
    """NumPy chooses the same for the extremes as for the whole array."""
    if isinstance(bins, str):
        raise UnsupportedError(f"`bins` is a number or the edges, not a rule such as {bins!r}")
    is_count = np.ndim(bins) == 0
    count: Any = bins if is_count else np.size(bins) - 1
    if count > lib.CLF_MAX_BINS:
        raise UnsupportedError(f"a histogram may have {lib.CLF_MAX_BINS} bins, not {count}")
    dtype = np.dtype(np.uint8) if array.dtype.kind == "b" else array.dtype
    extremes = np.empty(0, dtype)
    if is_count and range is None and array.size:
        extremes = _find(array, dtype, lib.CLF_STAT_MIN, lib.CLF_STAT_MAX)
    limits: Any = range
    try:
        edges = np.histogram_bin_edges(extremes, bins, limits)
    except ValueError as cause:
        raise ArgumentError(str(cause)) from None
    if edges.dtype.kind in "iu" and edges.size and abs(edges.astype(_F64)).max() >= 2**53:
        raise UnsupportedError(
            "integer edges must be under 2^53, since elements are compared as f64"
        )
    return edges


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: None = None,
) -> tuple[Host, Host]:
    """Returns the counts and the edges, as numpy.histogram. `bins` is a number or the edges."""
    if weights is not None:
        raise UnsupportedError("a histogram takes no `weights`")
    array = _in_any_order(as_operand(a))
    edges, fleet = _edges(array, bins, range), fleet_for(array)
    counts = np.empty(builtins.max(edges.size - 1, 0), np.int64)
    with Call() as call:
        src, dst = source(call, fleet, array, (array.size,)), wrap(call, fleet, counts.view("u8"))
        numbers = ffi.from_buffer("double[]", edges.astype(_F64))
        call.own("launch", lib.clf_histogram, src, dst, numbers)
        call.run()
    return counts / np.diff(edges).astype(_F64) / counts.sum() if density else counts, edges
