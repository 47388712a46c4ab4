"""Arrays whose axes lie in memory in any order."""

import numpy as np

from ._native import ffi, lib
from ._types import DType, Host

# NumPy is as quick with an array that fits in the cache.
_CACHED_BYTES = 256 << 10

# A part that changes both its type and its order goes through a buffer of up to this size.
_BUFFER_BYTES = 1 << 20

# An axis that is shorter, such as a pixel's colours, would make a slow inner loop.
_LONG = 8


def memory_order(array: Host) -> list[int]:
    """The axes, from the slowest to the fastest."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def _loops(dst: Host, src: Host) -> list[int]:
    """The axes in the order for transpose_copy, or none if NumPy is as quick."""
    if src.nbytes <= _CACHED_BYTES or src.dtype.kind not in "biufc" or src.itemsize > 8:
        return []
    axes = [axis for axis in memory_order(dst) if dst.shape[axis] > 1]
    if len(axes) < 2 or not all(dst.strides[axis] and src.strides[axis] for axis in axes):
        return []
    theirs = [axis for axis in memory_order(src) if axis in axes]
    if axes == theirs or (axes[-1] == theirs[-1] and dst.shape[axes[-1]] >= _LONG):
        return []
    *_, across = sorted(axes, key=lambda axis: min(dst.shape[axis], _LONG))
    theirs.remove(across)
    *_, down = sorted(theirs, key=lambda axis: min(dst.shape[axis], _LONG))
    return [*(axis for axis in axes if axis not in (down, across)), down, across]


def copy_into(dst: Host, src: Host) -> None:
    """As `dst[...] = src`, for arrays of one shape that do not overlap."""
    if not (loops := _loops(dst, src)):
        np.copyto(dst, src, casting="unsafe")
    elif dst.dtype == src.dtype:
        # Vectors go only forward, so an axis that runs back is reversed in both arrays.
        back = [axis for axis, own in ((loops[-2], src), (loops[-1], dst)) if own.strides[axis] < 0]
        dst, src = np.flip(dst, tuple(back)), np.flip(src, tuple(back))
        axes = [(dst.shape[axis], dst.strides[axis], src.strides[axis]) for axis in loops]
        data = ffi.cast("char *", dst.ctypes.data), ffi.cast("char *", src.ctypes.data)
        lib.transpose_copy(*data, src.itemsize, axes, len(axes))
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
