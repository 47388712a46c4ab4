"""Runs the steps of a filter, under any of scipy.ndimage's borders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._aliases import may_overlap
from ._call import Call
from ._errors import ArgumentError, UnsupportedError
from ._fleet import Fleet
from ._in_place import commit, scratch_like
from ._layouts import memory_order
from ._native import lib
from ._operands import check_writable, source, target
from ._resident import Resident, fleet_for
from ._types import DType, Host, result_type, working_type

# For each of SciPy's modes, the library's and numpy.pad's.
_REFLECT = lib.CLF_BORDER_REFLECT, "symmetric"
_WRAP = lib.CLF_BORDER_WRAP, "wrap"
_CONSTANT = lib.CLF_BORDER_CONSTANT, "constant"
_BORDERS: dict[str, tuple[int, Any]] = {
    "reflect": _REFLECT,
    "nearest": (lib.CLF_BORDER_NEAREST, "edge"),
    "mirror": (lib.CLF_BORDER_MIRROR, "reflect"),
    "wrap": _WRAP,
    "constant": _CONSTANT,
    "grid-mirror": _REFLECT,
    "grid-wrap": _WRAP,
    "grid-constant": _CONSTANT,
}

# These choose an element of the window. The others add, and would round otherwise in another order.
_RANKS = lib.clf_chain_median, lib.clf_chain_erode, lib.clf_chain_dilate


class Step(NamedTuple):
    """`add` is a clf_chain_* function, which takes `arguments` after the chain. Along each axis the
    window has `size` elements, and `before` of them come before the one that it makes."""

    add: Any
    arguments: tuple[Any, ...]
    size: Sequence[int]
    before: Sequence[int]


class Plan(NamedTuple):
    """`modes` has one for each axis, and `borders` are those that a window meets."""

    steps: Sequence[Step]
    modes: Sequence[str]
    borders: Sequence[tuple[int, Any]]


def plan_of(steps: Sequence[Step], modes: Sequence[str]) -> Plan:
    borders = set()
    for axis, mode in enumerate(modes):
        if not isinstance(mode, str) or mode not in _BORDERS:
            raise ArgumentError(f"`mode` is one of {', '.join(_BORDERS)}, not {mode!r}")
        for step in steps:
            if step.size[axis] > 1:
                borders.add(_BORDERS[mode])
    return Plan(steps, modes, list(borders) or [_REFLECT])


def apply(plan: Plan, input: Host | Resident, output: Any, cval: float) -> Any:
    """`output` is an array, a type or None."""
    steps, modes, borders = plan
    fleet = fleet_for(input, output)
    given, output = output, _output_for(fleet, input, output)
    is_in_place = given is not None and may_overlap(input, output)
    result = scratch_like(output) if is_in_place else output
    if (len(borders) > 1 or (borders[0] is _CONSTANT and cval != 0)) and input.size:
        result[...] = _run_padded(fleet, steps, np.asarray(input), result.dtype, modes, cval)
    else:
        _run(fleet, *_as_they_lie(steps, input, result), borders[0][0])
    if is_in_place:
        commit(output, result)
    return given if isinstance(given, np.ndarray) else output


def _as_they_lie(
    steps: Sequence[Step], src: Host | Resident, dst: Host | Resident
) -> tuple[Sequence[Step], Host | Resident, Host | Resident]:
    """Reorders the axes as both arrays have them in memory, if that can't change the result."""
    if isinstance(dst, Resident) or dst.flags.c_contiguous or isinstance(src, Resident):
        return steps, src, dst
    order = memory_order(dst)
    if memory_order(src) != order or any(step.add not in _RANKS for step in steps):
        return steps, src, dst
    turned = []
    for step in steps:
        size, before = [step.size[axis] for axis in order], [step.before[axis] for axis in order]
        turned.append(Step(step.add, (size,), size, before))
    return turned, src.transpose(order), dst.transpose(order)


def _output_for(fleet: Fleet, input: Host | Resident, output: Any) -> Host | Resident:
    if isinstance(output, (np.ndarray, Resident)):
        check_writable("output", output)
        if output.shape != input.shape:
            raise ArgumentError(f"`output` has shape {output.shape}, and the input {input.shape}")
        return output if isinstance(output, Resident) else np.asarray(output)
    if output is not None and not isinstance(output, type | str | np.dtype):
        raise TypeError(f"`output` must be an array or a type, not {type(output).__name__}")
    dtype = input.dtype if output is None else np.dtype(output)
    working_type(dtype)
    if isinstance(input, Resident):
        with fleet:
            return Resident(input.shape, dtype)
    return np.empty(input.shape, dtype if output is not None else dtype.type)


def _run(
    fleet: Fleet, steps: Sequence[Step], src: Host | Resident, dst: Host | Resident, border: int
) -> None:
    with Call() as call:
        chain = call.own("chain", lib.clf_chain_new, src.ndim, border)
        for step in steps:
            step.add(chain, *step.arguments)
            if step.add is not lib.clf_chain_gaussian:
                lib.clf_chain_anchor(chain, step.before)
        arrays = source(call, fleet, src, src.shape), target(call, fleet, dst)
        call.own("launch", lib.clf_chain_launch, chain, *arrays)
        call.run()


def _holding(values: Host, cval: float) -> Host:
    """The values, in a type that holds `cval` too: exactly, unless they are floats."""
    if values.dtype.kind == "f":
        fits = not float(np.finfo(values.dtype).max) < abs(cval) < np.inf
    else:
        limits = np.iinfo(values.dtype)
        fits = limits.min <= cval <= limits.max and cval == int(cval)
    if fits:
        return values
    is_small = not np.isfinite(cval) or (abs(cval) < 2**24 and float(np.float32(cval)) == cval)
    return values.astype(np.result_type(values.dtype, np.float32 if is_small else np.float64))


def _run_padded(
    fleet: Fleet,
    steps: Sequence[Step],
    values: Host,
    result: DType,
    modes: Sequence[str],
    cval: float,
) -> Host:
    """The library has one border for all axes, whose constant is 0. So NumPy makes any other."""
    cval = np.asarray(cval).item()
    if not isinstance(cval, (int, float)):
        raise UnsupportedError(f"`cval` must be real, not {cval!r}")
    values = values.astype(working_type(values.dtype), copy=False)
    last = result_type(result)
    between = np.result_type(values.dtype, last, np.float32)
    for number, step in enumerate(steps, 1):
        inside = [slice(n, n + length) for n, length in zip(step.before, values.shape, strict=True)]
        for axis, mode in enumerate(modes):
            widths = [(0, 0)] * values.ndim
            widths[axis] = step.before[axis], step.size[axis] - 1 - step.before[axis]
            if _BORDERS[mode] is _CONSTANT and step.size[axis] > 1:
                values = _holding(values, cval)
                values = np.pad(values, widths, constant_values=values.dtype.type(cval))
            elif step.size[axis] > 1:
                values = np.pad(values, widths, _BORDERS[mode][1])
        made = np.empty(values.shape, last if number == len(steps) else between)
        _run(fleet, [step], values, made, lib.CLF_BORDER_NEAREST)
        values = made[tuple(inside)]
    return values
