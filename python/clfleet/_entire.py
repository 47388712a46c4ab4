"""Arrays for the operations that see the whole image. Each is one job over arrays that it can read
twice, so a lazy or stored input is computed first, and a stored output is written last."""

import math
import os
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._aliases import may_overlap
from ._array import Array, Resident, as_given
from ._boxes import Shape
from ._call import Call
from ._errors import ArgumentError
from ._filtering import is_target
from ._fleet import Fleet, devices
from ._native import ffi, lib
from ._nodes import Constant, Function, Node, Source
from ._operands import check_writable, source
from ._program import is_in_memory
from ._resident import DeviceArray
from ._results import new_result
from ._steps import output_type
from ._stored import is_stored
from ._storing import store
from ._types import DType, is_direct, working_type
from ._ufuncs import cast
from ._whole import Data

# A larger array that the caller never asked to have in memory waits in a temporary file.
IN_MEMORY_BYTES = 1 << 30

BOOL, BYTE = np.dtype(bool), np.dtype(np.uint8)


def scratch(shape: Shape, dtype: DType, stays_on_gpu: bool) -> Data:
    if (nbytes := math.prod(shape) * dtype.itemsize) > IN_MEMORY_BYTES:
        with tempfile.TemporaryFile() as file:
            os.posix_fallocate(file.fileno(), 0, nbytes)  # A full disk would otherwise be a crash.
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
    if stays_on_gpu and shape and any(each.selected and each.type == "gpu" for each in devices()):
        return DeviceArray(shape, dtype)
    return new_result(shape, dtype)


def entire(input: Any) -> Data:
    given = as_given(input)
    if isinstance(given, Source) and isinstance(given.data, np.ndarray | DeviceArray):
        return given.data
    if not isinstance(given, Node):
        return given
    store(given, values := scratch(given.shape, working_type(given.dtype), True))
    return values


def entire_mask(input: Any) -> Data:
    """Only whether each element is 0 matters, so bools need no conversion, and bytes no test."""
    if isinstance(given := as_given(input), Function) and given.code == lib.CLF_FN_NOT_EQUAL:
        tested, other = given.arguments
        is_zero = isinstance(other, Constant) and other.value == 0
        if is_zero and is_in_memory(tested) and tested.dtype == BYTE:
            input = Array(tested)
    data = entire(input)
    return data.view(BYTE) if isinstance(data, np.ndarray) and data.dtype == BOOL else data


def give(call: Call, fleet: Fleet, array: Data | None) -> Any:
    """As an input of the call. The library has no arrays of 0 axes."""
    return ffi.NULL if array is None else source(call, fleet, array, array.shape or (1,))


def check_same_shape(name: str, array: Any, like: Data) -> None:
    if tuple(array.shape) != like.shape:
        raise ArgumentError(f"`{name}` has shape {tuple(array.shape)}, and the input {like.shape}")


def _direct(output: Any, dtype: DType, inputs: Sequence[Data | None]) -> Data | None:
    """The output, if the library can write it as `dtype` while it reads the inputs."""
    if is_stored(output):
        return None
    check_writable("output", output)
    array = output if isinstance(output, DeviceArray) else np.asarray(output)
    if isinstance(array, np.ndarray):
        array = array.view(BYTE) if array.dtype == BOOL else array
        if not is_direct(array):
            return None
    is_apart = not any(each is not None and may_overlap(each, array) for each in inputs)
    return array if array.dtype == dtype and is_apart else None


def deliver(
    fill: Callable[[Data], object],
    made: DType,
    given: Any,
    inputs: Sequence[Data | None],
    output: Any,
    shape: Shape,
) -> Any:
    """`fill` writes the result as `made` from the inputs, of which the first came from `given`.
    `output` is an array or a type. A new result is lazy or resident if `given` is."""
    if is_target(output):
        if tuple(output.shape) != shape:
            raise ArgumentError(f"the output has shape {tuple(output.shape)}, not {shape}")
        if (array := _direct(output, made, inputs)) is None:
            fill(array := scratch(shape, made, False))
            store(Source(shape, made, (), array), output)
        else:
            fill(array)
        return output
    dtype = output_type(made, output)
    if isinstance(given, Resident):
        fill(resident := given._like(shape, made))
        return resident if dtype == made else resident.astype(dtype)
    is_lazy = isinstance(given, Array)
    fill(array := scratch(shape, made, True) if is_lazy else new_result(shape, made))
    if isinstance(array, np.ndarray) and (dtype, made) == (BOOL, BYTE):
        array = array.view(BOOL)
    if is_lazy or isinstance(array, DeviceArray):
        return Array(cast(Source(shape, array.dtype, (), array), dtype))
    return array.astype(dtype, copy=False)
