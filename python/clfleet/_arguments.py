"""What a user's kernel can be given, and giving it all but its arrays."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError
from ._layouts import packed_copy
from ._native import ffi, lib
from ._resident import DeviceArray
from ._types import CODES, DType, Host, working_type
from ._values import as_size, as_sizes


@dataclass(eq=False)
class Declared:
    array: ArrayLike | None
    _: KW_ONLY
    split: bool = False
    stride: int | None = None
    group_stride: int | None = None
    offset: int | None = None


@dataclass(eq=False, kw_only=True)
class In(Declared):
    """An array that is never changed, whatever the kernel stores to it.

    The keywords are a declaration, which counts in a call with `trust=True`: work-items [a, b)
    along the cut touch only the elements `offset + [(a - before) * stride, (b + after) * stride)`.
    `halo` is `before` and `after`, or one for both. The stride is a row unless it is given."""

    halo: int | tuple[int, int] | None = None


@dataclass(eq=False)
class Out(Declared):
    """An array that starts as zeros, and that the kernel writes. It is declared as an `In` is.

    With no array, the call makes one in the shape of what the kernel writes, and returns it."""

    array: ArrayLike | None = None


@dataclass(eq=False)
class InOut(Declared):
    """Like an `Out`, but it starts with its own values."""


@dataclass(eq=False)
class Sum:
    """An output of integers that the kernel only adds to, such as a histogram."""

    array: Host | DeviceArray


@dataclass
class Local:
    """The memory of a __local pointer, for each work-group."""

    nbytes: int


class Parameter(NamedTuple):
    """`key` names it to the library. `dtype` is that of its numbers, or None as for a struct."""

    key: bytes
    name: str
    type_name: str
    kind: int
    dtype: DType | None
    size: int


def as_numbers(parameter: Parameter, array: Host) -> Host:
    """Views a packed array as the library's numbers."""
    array = array.reshape(array.shape or 1)
    if array.dtype.kind == "V":
        if parameter.dtype is not None or array.dtype.hasobject:
            raise ArgumentError(f"`{parameter.name}` can't take an array of {array.dtype}")
        return array.view(np.uint8)
    if array.dtype == np.float16:
        if parameter.dtype != np.float16:
            raise ArgumentError(
                f"`{parameter.name}` does not point to half, so it takes no float16"
            )
        return array.view(np.uint16)
    return array.view(array.real.dtype) if array.dtype.kind == "c" else array


def _packed_type(dtype: DType) -> DType:
    if dtype.kind != "V" and dtype.type not in (np.float16, np.complex64, np.complex128):
        dtype = working_type(dtype)
    return dtype.newbyteorder("=")


def is_packed(array: Host) -> bool:
    """Whether a kernel can work in the array's own memory."""
    flags = array.flags
    return flags.c_contiguous and flags.aligned and _packed_type(array.dtype) == array.dtype


def packed(array: Host, must_copy: bool = False) -> Host:
    """The array itself if it is packed, and otherwise a copy that is."""
    if must_copy or not is_packed(array):
        return packed_copy(array, _packed_type(array.dtype))
    return array


def declare(launch: Any, key: bytes, declared: Declared) -> None:
    halo = declared.halo if isinstance(declared, In) else None
    if declared.split or halo is not None:
        sides = [0] if halo is None else as_sizes("halo", halo)
        if len(sides) not in (1, 2):
            raise ArgumentError(f"`halo` is one number or two, not {halo}")
        lib.clf_launch_split(launch, key, sides[0], sides[-1])
    if declared.stride is not None and declared.group_stride is not None:
        raise ArgumentError("an array has a `stride` or a `group_stride`, not both")
    if declared.stride is not None:
        lib.clf_launch_stride(launch, key, as_size("stride", declared.stride))
    if declared.group_stride is not None:
        lib.clf_launch_group_stride(launch, key, as_size("group_stride", declared.group_stride))
    if declared.offset is not None:
        lib.clf_launch_offset(launch, key, as_size("offset", declared.offset))


def _converted(parameter: Parameter, value: Any) -> Host:
    """A value as the parameter's own type. An integer must hold it exactly."""
    dtype = parameter.dtype
    if dtype is None:
        if isinstance(value, bytes):
            return np.frombuffer(value, np.uint8)
        if not isinstance(value, np.void | np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"`{parameter.name}` takes a struct, as bytes or a NumPy record")
        return np.frombuffer(packed(np.asarray(value)).tobytes(), np.uint8)
    if isinstance(value, np.generic) and value.dtype == dtype and dtype in CODES:
        return np.array(value)
    numbers = value.item() if isinstance(value, np.generic) else value
    numbers = [numbers] if isinstance(numbers, (int, float)) else np.array(numbers, object).ravel()
    try:
        if not all(isinstance(each, (int, float, np.integer, np.floating)) for each in numbers):
            raise TypeError(f"`{parameter.name}` takes numbers, not {value!r}")
        if dtype.kind != "f":
            result = np.array([int(each) for each in numbers], dtype)
            if result.tolist() != list(numbers):
                raise ValueError
            return result
        with np.errstate(over="raise"):
            return as_numbers(parameter, np.array(numbers, dtype))
    except (ArithmeticError, ValueError):
        raise ArgumentError(
            f"`{parameter.name}` is of type {parameter.type_name}, which can't hold {value}"
        ) from None


def give_value(launch: Any, parameter: Parameter, argument: Any) -> None:
    """Sets an argument that is no array."""
    if parameter.kind == lib.CLF_PARAMETER_ARRAY:
        if argument is not None:
            raise TypeError(f"`{parameter.name}` takes an array or None, not {argument!r}")
        lib.clf_launch_null(launch, parameter.key)
    elif parameter.kind == lib.CLF_PARAMETER_LOCAL:
        if not isinstance(argument, Local):
            raise TypeError(f"`{parameter.name}` takes a Local")
        lib.clf_launch_local_memory(launch, parameter.key, as_size("nbytes", argument.nbytes))
    elif type(argument) in (int, float) and abs(argument) < 2**53 and parameter.type_name != "half":
        lib.clf_launch_number(launch, parameter.key, argument)
    else:
        numbers = _converted(parameter, argument)
        data = ffi.from_buffer(numbers)
        lib.clf_launch_value(launch, parameter.key, CODES[numbers.dtype], numbers.size, data)
