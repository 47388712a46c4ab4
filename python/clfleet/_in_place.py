"""A call whose output is also an input works in a scratch array, and commits that at the end. So if
it fails or is interrupted, the caller's data is as it was."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._layouts import copy_into, memory_order
from ._native import ffi, lib
from ._resident import DeviceArray
from ._types import Host

# Up to this size a commit takes microseconds, so an interrupt that comes in it counts as later.
_INSTANT_BYTES = 256 << 10


def scratch_like(output: Host | DeviceArray) -> Host | DeviceArray:
    if isinstance(output, DeviceArray):
        return output._like(output.shape, output.dtype)
    return np.empty_like(output, subok=False)


def commit(output: Host | DeviceArray, result: Host | DeviceArray) -> None:
    """Gives `output` the values of `result`, which is used up."""
    if isinstance(output, DeviceArray) and isinstance(result, DeviceArray):
        output._handle = result._handle
    elif isinstance(output, DeviceArray) or output.nbytes <= _INSTANT_BYTES:
        output[...] = result
    else:
        commit_all([output], [np.asarray(result)])


def commit_all(outputs: Sequence[Host], results: Sequence[Host]) -> None:
    """Changes all the outputs or none. Python handles signals only between calls into C, so one
    such call does it. A long one exchanges the values, which an interrupt then puts back."""
    if sum([output.nbytes for output in outputs]) <= _INSTANT_BYTES:
        assign: Any = operator.setitem
        list(map(assign, outputs, itertools.repeat(...), results))
        return
    results = list(map(_laid_out_like, outputs, results))
    pairs, is_exchanged = list(map(_pair, outputs, results)), ffi.new("bool *")
    arguments = ffi.new("exchange_pair[]", pairs), len(pairs), is_exchanged
    try:
        lib.exchange_arrays(*arguments, True)
    except BaseException:
        lib.exchange_arrays(*arguments, False)
        raise


def _laid_out_like(output: Host, result: Host) -> Host:
    if result.dtype == output.dtype and memory_order(result) == memory_order(output):
        return result
    copy_into(copy := np.empty_like(output, subok=False), result)
    return copy


def _pair(output: Host, result: Host) -> tuple[Any, ...]:
    order = [axis for axis in memory_order(output) if output.shape[axis] != 1]
    axes = [(output.shape[axis], output.strides[axis], result.strides[axis]) for axis in order]
    data = ffi.cast("char *", output.ctypes.data), ffi.cast("char *", result.ctypes.data)
    return *data, output.itemsize, len(axes), axes
