"""Runs the steps of a filter, under any of scipy.ndimage's borders."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._aliases import may_overlap
from ._call import Call
from ._errors import ArgumentError, UnsupportedError
from ._fleet import Fleet
from ._in_place import commit, scratch_like
from ._layouts import memory_order
from ._native import ffi, lib
from ._operands import check_writable, source, target
from ._resident import DeviceArray, fleet_for
from ._results import new_result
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
EXTREMES = lib.clf_chain_erode, lib.clf_chain_dilate
_RANKS = lib.clf_chain_median, lib.clf_chain_rank, *EXTREMES


class Step(NamedTuple):
    """`add` is a clf_chain_* function, which takes `arguments` after the chain. Along each axis the
    window has `size` elements, and `before` of them come before the one that it makes.
    `order` is that of the derivative that it takes, or 0. A `footprint` and `heights` have the
    window's shape, and lie as it does on the input, even in a dilation."""

    add: Any
    arguments: tuple[Any, ...]
    size: Sequence[int]
    before: Sequence[int]
    order: int = 0
    footprint: Host | None = None
    heights: Host | None = None


class Plan(NamedTuple):
    """`steps` are in SciPy's order, and `reordered` in the most precise. `modes` has one for each
    axis, and `borders` are those that a window meets. If the result `is_derivative`, an integer
    output wraps round."""

    steps: Sequence[Step]
    reordered: Sequence[Step]
    modes: Sequence[str]
    borders: Sequence[tuple[int, Any]]
    is_derivative: bool


def plan_of(steps: Sequence[Step], modes: Sequence[str]) -> Plan:
    borders = set()
    for axis, mode in enumerate(modes):
        if not isinstance(mode, str) or mode not in _BORDERS:
            raise ArgumentError(f"`mode` is one of {', '.join(_BORDERS)}, not {mode!r}")
        for step in steps:
            if step.size[axis] > 1:
                borders.add(_BORDERS[mode])
    # A derivative would magnify the rounding of an earlier step. An odd one removes any offset.
    reordered = sorted(steps, key=lambda step: (not step.order, not step.order % 2))
    is_derivative = any(step.order for step in steps)
    return Plan(steps, reordered, modes, list(borders) or [_REFLECT], is_derivative)


def only_picks(steps: Sequence[Step]) -> bool:
    """Whether each result is one of the window's elements."""
    return not [step for step in steps if step.add not in _RANKS or step.heights is not None]


def filtered_axes(plan: Plan) -> list[int]:
    return [a for a in range(len(plan.modes)) if any(step.size[a] > 1 for step in plan.steps)]


def wrapped_axes(plan: Plan) -> list[int]:
    return [axis for axis in filtered_axes(plan) if _BORDERS[plan.modes[axis]] is _WRAP]


def is_one_volume(axes: Sequence[int]) -> bool:
    """Whether one chain can filter those axes."""
    return len(axes) < 3 or (len(axes) == 3 and axes[2] == axes[1] + 1)


def is_one_chain(plan: Plan, cval: float) -> bool:
    """Whether the library has its border."""
    return len(plan.borders) == 1 and not (_CONSTANT in plan.borders and cval != 0)


def along_axes(step: Step) -> list[Step]:
    """A step for each axis that it filters, if it can be taken apart so."""
    whole = lib.clf_chain_median, lib.clf_chain_rank, lib.clf_chain_convolve
    if step.add in whole or step.footprint is not None:
        return [step]

    def only(axis: int, values: Sequence[Any], neutral: int) -> list[Any]:
        return [value if each == axis else neutral for each, value in enumerate(values)]

    neutral = int(step.add is not lib.clf_chain_gaussian)
    return [
        Step(
            step.add,
            (only(a, step.arguments[0], neutral),),
            only(a, step.size, 1),
            only(a, step.before, 0),
        )
        for a, length in enumerate(step.size)
        if length > 1
    ]


def wraps_output(plan: Plan, dtype: DType) -> bool:
    return dtype.kind in "iu" and plan.is_derivative


def output_type(input: DType, output: Any) -> DType:
    """`output` is a type or None."""
    if output is not None and not isinstance(output, type | str | np.dtype):
        raise TypeError(f"`output` must be an array or a type, not {type(output).__name__}")
    dtype: DType = np.dtype(input.type if output is None else output)
    working_type(dtype)
    return dtype


def apply(plan: Plan, input: Host | DeviceArray, output: Any, cval: float) -> Any:
    """`output` is an array, a type or None."""
    modes, borders = plan.modes, plan.borders
    # Only a constant other than 0 makes the order of the axes matter.
    has_cval = _CONSTANT in borders and cval != 0
    steps = plan.steps if has_cval else plan.reordered
    fleet = fleet_for(input, output)
    given, output = output, _output_for(input, output)
    is_in_place = given is not None and may_overlap(input, output)
    result = scratch_like(output) if is_in_place else output
    wraps = wraps_output(plan, result.dtype)
    if (len(borders) > 1 or has_cval) and input.size:
        result[...] = _run_padded(fleet, steps, np.asarray(input), result.dtype, modes, cval, wraps)
    else:
        _run(fleet, *_as_they_lie(steps, input, result), borders[0][0], wraps)
    if is_in_place:
        commit(output, result)
    return given if isinstance(given, np.ndarray) else output


def _as_they_lie(
    steps: Sequence[Step], src: Host | DeviceArray, dst: Host | DeviceArray
) -> tuple[Sequence[Step], Host | DeviceArray, Host | DeviceArray]:
    """Reorders the axes as both arrays have them in memory, if that can't change the result."""
    if isinstance(dst, DeviceArray) or dst.flags.c_contiguous or isinstance(src, DeviceArray):
        return steps, src, dst
    order = memory_order(dst)
    if memory_order(src) != order or not only_picks(steps):
        return steps, src, dst
    turned = []
    for step in steps:
        size, before = [step.size[axis] for axis in order], [step.before[axis] for axis in order]
        footprint = None if step.footprint is None else step.footprint.transpose(order)
        turned.append(Step(step.add, (size, *step.arguments[1:]), size, before, 0, footprint))
    areas = [math.prod(step.size[axis] for step in turned) for axis in range(dst.ndim)]
    if not is_one_volume([axis for axis, area in enumerate(areas) if area > 1]):
        return steps, src, dst
    return turned, src.transpose(order), dst.transpose(order)


def _output_for(input: Host | DeviceArray, output: Any) -> Host | DeviceArray:
    if isinstance(output, (np.ndarray, DeviceArray)):
        check_writable("output", output)
        if output.shape != input.shape:
            raise ArgumentError(f"`output` has shape {output.shape}, and the input {input.shape}")
        return output if isinstance(output, DeviceArray) else np.asarray(output)
    dtype = output_type(input.dtype, output)
    return (input._like if isinstance(input, DeviceArray) else new_result)(input.shape, dtype)


def _for_library(step: Step, array: Host, element: str) -> Any:
    """The library turns a dilation's arrays round."""
    turned = np.flip(array) if step.add is lib.clf_chain_dilate else array
    return ffi.from_buffer(f"{element}[]", np.ascontiguousarray(turned))


def add_chain(call: Call, steps: Sequence[Step], axes: int, border: int, wraps: bool) -> Any:
    chain = call.own("chain", lib.clf_chain_new, axes, border)
    for step in steps:
        step.add(chain, *step.arguments)
        if step.add is not lib.clf_chain_gaussian:
            lib.clf_chain_anchor(chain, step.before)
        if step.footprint is not None:
            lib.clf_chain_footprint(chain, _for_library(step, step.footprint, "bool"))
        if step.heights is not None:
            lib.clf_chain_heights(chain, _for_library(step, step.heights, "double"))
    if wraps:
        lib.clf_chain_wrap_output(chain)
    return chain


def _run(
    fleet: Fleet,
    steps: Sequence[Step],
    src: Host | DeviceArray,
    dst: Host | DeviceArray,
    border: int,
    wraps: bool,
) -> None:
    with Call() as call:
        chain = add_chain(call, steps, src.ndim, border, wraps)
        arrays = source(call, fleet, src, src.shape), target(call, fleet, dst)
        call.own("launch", lib.clf_chain_launch, chain, *arrays)
        call.run()


def _holding(values: Host, cval: float, real: DType) -> Host:
    """The values, in a type that holds `cval` too: their own, or else that of the arithmetic."""
    if values.dtype.kind == "f":
        fits = _is_in_range(cval, values.dtype)
    else:
        limits = np.iinfo(values.dtype)
        fits = limits.min <= cval <= limits.max and cval == int(cval)
    return values if fits else values.astype(real if _is_in_range(cval, real) else np.float64)


def _is_in_range(number: float, real: DType) -> bool:
    with np.errstate(over="ignore"):
        return bool(np.isinf(real.type(number))) == math.isinf(number)


def _padded(values: Host, step: Step, modes: Sequence[str], cval: float, real: DType) -> Host:
    for axis, mode in enumerate(modes):
        widths = [(0, 0)] * values.ndim
        widths[axis] = step.before[axis], step.size[axis] - 1 - step.before[axis]
        if _BORDERS[mode] is _CONSTANT and step.size[axis] > 1:
            values = _holding(values, cval, real)
            values = np.pad(values, widths, constant_values=values.dtype.type(cval))
        elif step.size[axis] > 1:
            values = np.pad(values, widths, _BORDERS[mode][1])
    return values


def _unpadded(values: Host, step: Step) -> Host:
    axes = zip(step.before, step.size, values.shape, strict=True)
    return values[tuple(slice(n, n + length - size + 1) for n, size, length in axes)]


def _run_padded(
    fleet: Fleet,
    steps: Sequence[Step],
    values: Host,
    result: DType,
    modes: Sequence[str],
    cval: float,
    wraps: bool,
) -> Host:
    """The library has one border for all axes, whose constant is 0. So NumPy makes any other."""
    cval = np.asarray(cval).item()
    if not isinstance(cval, (int, float)):
        raise UnsupportedError(f"`cval` must be real, not {cval!r}")
    values = values.astype(working_type(values.dtype), copy=False)
    last = result_type(result)
    between = np.result_type(values.dtype, last, np.float32)
    waiting: list[Step] = []
    for number, step in enumerate(steps, 1):
        values = _padded(values, step, modes, cval, between)
        # A blur leaves a constant as it is, so with its padding in place it can go last.
        if not step.order and any(later.order for later in steps[number:]):
            waiting.append(step)
            continue
        is_last = number == len(steps)
        now = [step, *waiting] if is_last else [step]
        kept = values.dtype if only_picks(now) else between
        made = np.empty(values.shape, last if is_last else kept)
        _run(fleet, now, values, made, lib.CLF_BORDER_NEAREST, wraps)
        values = functools.reduce(_unpadded, now, made)
    return values
