"""Gives a user's kernel its arrays, each as an input, an output or both."""

import itertools
from dataclasses import dataclass
from typing import Any

from ._arguments import Declared, In, InOut, Out, Parameter, Sum, as_numbers, declare, packed
from ._array import Array, Resident
from ._call import Call
from ._errors import ArgumentError
from ._fleet import Fleet
from ._native import ffi, lib
from ._one_buffer import Plain, shared_copies
from ._operands import check_writable, wrap
from ._outputs import Outputs
from ._resident import DeviceArray, as_operand
from ._results import new_result
from ._types import Host, is_direct


@dataclass(eq=False, slots=True)
class _Use:
    parameter: Parameter
    array: Host | DeviceArray
    role: Declared | Sum | None  # None for a plain array.
    is_written: bool
    is_read: bool = False  # It matters only of one that is written.


def _new_output(call: Call, parameter: Parameter, planes: int | None, is_resident: bool) -> Any:
    sizes = ffi.new("size_t[]", lib.CLF_MAX_AXES)
    axes = lib.clf_launch_output_shape(call.state.launch, parameter.key, sizes)
    if not axes or parameter.dtype is None:
        raise ArgumentError(
            f"the {'type' if axes else 'shape'} of `{parameter.name}` is not evident from what the "
            "kernel writes: give it an array"
        )
    width = parameter.size // parameter.dtype.itemsize
    shape = [*([planes] if planes else []), *sizes[0:axes], *([width] if width > 1 else [])]
    return (Resident if is_resident else new_result)(shape, parameter.dtype)


def _plain_use(call: Call, parameter: Parameter, array: Any) -> _Use:
    if not lib.clf_launch_may_write(call.state.launch, parameter.key):
        return _Use(parameter, as_operand(array), None, False)
    check_writable(parameter.name, array, ", and the kernel may write it: if not, give it as an In")
    is_read = lib.clf_launch_may_read(call.state.launch, parameter.key)
    return _Use(parameter, as_operand(array), None, True, is_read)


def _use(call: Call, parameter: Parameter, argument: Any) -> _Use:
    if not isinstance(argument, (Declared, Sum)):
        return _plain_use(call, parameter, argument)
    array: Any = argument.array
    if is_written := not isinstance(argument, In):
        check_writable(parameter.name, array)
    return _Use(parameter, as_operand(array), argument, is_written, isinstance(argument, InOut))


def _check_residents(uses: list[_Use]) -> None:
    """The library would make these one buffer, where host arrays in the same roles are two."""
    for first, second in itertools.combinations(uses, 2):
        is_shared = first.array is second.array and (first.is_written or second.is_written)
        if is_shared and (first.role or second.role):
            raise ArgumentError(
                f"`{first.parameter.name}` and `{second.parameter.name}` overlap: to make a "
                "resident array one buffer for both, give it plainly, with no In or Out"
            )


def _working_array(use: _Use, given: Host, outputs: Outputs) -> Host:
    """The array itself if the kernel can safely work in it, and otherwise a copy."""
    is_in_place = use.is_written and outputs.add(use.parameter.name, given, use.is_read)
    if is_direct(given) and not is_in_place:
        return given
    array = packed(given, is_in_place)
    if use.is_written and array is not given:
        outputs.add_copy(given, array, is_in_place)
    return array


def _give(call: Call, fleet: Fleet, use: _Use, array: Host | DeviceArray) -> None:
    launch, key, role = call.state.launch, use.parameter.key, use.role
    if not isinstance(array, DeviceArray) and not (array.ndim and is_direct(array)):
        array = as_numbers(use.parameter, array)
    handle = wrap(call, fleet, array)
    if not use.is_written:
        lib.clf_launch_in(launch, key, handle)
    elif role is None or use.is_read:
        lib.clf_launch_inout(launch, key, handle)
    else:
        lib.clf_launch_out(launch, key, handle)
    if isinstance(role, Sum):
        lib.clf_launch_sum(launch, key)
    elif role is not None:
        declare(launch, key, role)


def give_arrays(
    call: Call, fleet: Fleet, arguments: list[tuple[Parameter, Any]], planes: int | None
) -> Outputs:
    """The call's launch has all its other arguments, on which a new output's shape depends."""
    uses, made = [], []
    for parameter, argument in arguments:
        if isinstance(argument, Out) and argument.array is None:
            is_resident = any(isinstance(array_of(each), Array) for _, each in arguments)
            with fleet:
                made.append(_new_output(call, parameter, planes, is_resident))
            uses.append(_Use(parameter, made[-1], argument, True))
        else:
            uses.append(_use(call, parameter, argument))

    inputs, plain, residents = [], [], []
    for position, use in enumerate(uses):
        if isinstance(use.array, DeviceArray):
            residents.append(use)
            continue
        if not use.is_written:
            inputs.append(use.array)
        if use.role is None:
            plain.append(Plain(position, use.parameter.name, use.array, use.is_written))
    if residents[1:]:
        _check_residents(residents)
    outputs = Outputs(inputs, made)
    copies = shared_copies(plain, outputs) if plain[1:] else {}
    for position, use in enumerate(uses):
        array = use.array
        if not isinstance(array, DeviceArray):
            array = copies[position] if position in copies else _working_array(use, array, outputs)
        _give(call, fleet, use, array)
    return outputs


def array_of(argument: Any) -> Any:
    return argument.array if isinstance(argument, (Declared, Sum)) else argument
