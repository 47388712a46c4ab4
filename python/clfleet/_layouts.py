"""Arrays whose axes lie in memory in any order."""

from typing import NamedTuple

import numpy as np

from ._native import ffi, lib
from ._types import DType, Host

# NumPy is as quick with an array that fits in the cache.
_CACHED_BYTES = 256 << 10

# A part that changes both its type and its order goes through a buffer of up to this size.
_BUFFER_BYTES = 1 << 20

# An axis that is shorter, such as a pixel's colours, would make a slow inner loop.
_LONG = 8


class _Axis(NamedTuple):
    """As transpose_axis."""

    length: int
    to: int
    source: int


def memory_order(array: Host) -> list[int]:
    """The axes, from the slowest to the fastest."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def _method(dst: DType, src: DType) -> int | None:
    """How convert_array makes the one type of the other, if it can."""
    if dst == src:
        return int(lib.CONVERT_COPY)
    if dst == src.newbyteorder() and src.kind != "c":
        return int(lib.CONVERT_SWAP)
    is_truth = dst.itemsize == src.itemsize == 1 and "b" in (dst.kind, src.kind)
    return int(lib.CONVERT_TRUTH) if is_truth else None


def _joined_axes(dst: Host, src: Host) -> list[_Axis]:
    """In the order of `dst`. Neighbours that are one run in both arrays become one axis."""
    axes: list[_Axis] = []
    for axis in memory_order(dst):
        length, to, source = dst.shape[axis], dst.strides[axis], src.strides[axis]
        if axes and axes[-1][1:] == (length * to, length * source):
            axes[-1] = _Axis(axes[-1].length * length, to, source)
        elif length > 1:
            axes.append(_Axis(length, to, source))
    return axes


def _transposing_order(axes: list[_Axis]) -> list[_Axis] | None:
    """The axes in the order for transpose_copy, or None if both arrays have long runs."""
    theirs = sorted(axes, key=lambda axis: -abs(axis.source))
    if len(axes) == 1 or (axes[-1] is theirs[-1] and axes[-1].length >= _LONG):
        return None
    *_, across = sorted(axes, key=lambda axis: min(axis.length, _LONG))
    theirs.remove(across)
    *_, down = sorted(theirs, key=lambda axis: min(axis.length, _LONG))
    return [*(axis for axis in axes if axis is not down and axis is not across), down, across]


def _convert(dst: Host, src: Host, axes: list[_Axis], method: int) -> None:
    to, source = dst.ctypes.data, src.ctypes.data
    # Vectors go only forward, so an axis that runs back is reversed in both arrays.
    for at, own in enumerate(axes):
        if (own.to if at == len(axes) - 1 else own.source) < 0:
            to, source = to + (own.length - 1) * own.to, source + (own.length - 1) * own.source
            axes[at] = _Axis(own.length, -own.to, -own.source)
    data = ffi.cast("char *", to), ffi.cast("char *", source)
    lib.convert_array(*data, src.itemsize, axes, len(axes), method)


def copy_into(dst: Host, src: Host) -> None:
    """As `dst[...] = src`, for arrays of one shape that do not overlap."""
    is_usual = src.nbytes > _CACHED_BYTES and src.dtype.kind in "biufc" and src.itemsize <= 8
    axes = _joined_axes(dst, src) if is_usual else []
    if not axes or not all(axis.to and axis.source for axis in axes):
        np.copyto(dst, src, casting="unsafe")
        return
    method = _method(dst.dtype, src.dtype)
    if (order := _transposing_order(axes)) is None:
        if method is None:
            np.copyto(dst, src, casting="unsafe")
        else:
            _convert(dst, src, axes, method)
    elif method == lib.CONVERT_COPY:
        _convert(dst, src, order, lib.CONVERT_TRANSPOSE)
    elif src.nbytes > _BUFFER_BYTES:
        longest = src.shape.index(max(src.shape))
        for parts in zip(*(np.array_split(each, 2, longest) for each in (dst, src)), strict=True):
            copy_into(*parts)
    else:
        copy_into(turned := np.empty_like(dst, src.dtype), src)
        np.copyto(dst, turned, casting="unsafe")


def packed_copy(array: Host, dtype: DType) -> Host:
    """A copy in C order."""
    copy_into(copy := np.empty(array.shape, dtype), array)
    return copy


def pairs_in(array: Host) -> Host:
    """A view of a complex array's parts, along one more last axis."""
    return array[..., None].view(array.real.dtype)
