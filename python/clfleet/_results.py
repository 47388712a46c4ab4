"""New arrays for results. A large one is in memory that earlier results have finished with."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._errors import OutOfMemoryError
from ._native import ffi, lib
from ._types import Host

# The C library reuses smaller blocks by itself.
_POOLED_BYTES = 4 << 20


def new_result(shape: Sequence[int], dtype: DTypeLike) -> Host:
    """As np.empty."""
    dtype = np.dtype(dtype)
    nbytes = math.prod(shape) * dtype.itemsize
    if not _POOLED_BYTES <= nbytes < 1 << 62 or dtype.hasobject:
        return np.empty(shape, dtype)
    # One call into C takes the block and makes its owner, so that no interrupt comes between.
    block = next(map(ffi.gc, map(lib.pool_take, [nbytes]), [lib.pool_give]))
    if not block:
        raise OutOfMemoryError(f"cannot allocate {nbytes} bytes for a result")
    return np.asarray(_Memory(block, nbytes)).view(dtype).reshape(shape)


class _Memory:
    """The base of a result and of all its views, which keeps the block from the pool."""

    __slots__ = ("__array_interface__", "block")

    def __init__(self, block: Any, nbytes: int) -> None:
        self.block = block
        address = int(ffi.cast("uintptr_t", block.data))
        self.__array_interface__ = {"data": (address, False), "shape": (nbytes,), "typestr": "|u1"}
