"""Runs the steps of a filter, under any of scipy.ndimage's borders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._aliases import may_overlap
from ._call import Call
from ._errors import ArgumentError, UnsupportedTypeError
from ._in_place import commit, scratch_like
from ._layouts import memory_order
from ._native import ffi, lib
from ._operands import check_writable, source, target
from ._resident import DeviceArray, fleet_for
from ._results import new_result
from ._types import CODES, DType, Host, working_type

_BORDERS: dict[str, int] = {
    "reflect": lib.CLF_BORDER_REFLECT,
    "nearest": lib.CLF_BORDER_NEAREST,
    "mirror": lib.CLF_BORDER_MIRROR,
    "wrap": lib.CLF_BORDER_WRAP,
    "constant": lib.CLF_BORDER_CONSTANT,
    "grid-mirror": lib.CLF_BORDER_REFLECT,
    "grid-wrap": lib.CLF_BORDER_WRAP,
    "grid-constant": lib.CLF_BORDER_CONSTANT,
}

# These choose an element of the window. The others add, and would round otherwise in another order.
EXTREMES = lib.clf_chain_erode, lib.clf_chain_dilate
_RANKS = lib.clf_chain_median, lib.clf_chain_rank, *EXTREMES


class Step(NamedTuple):
    """`add` is a clf_chain_* function, which takes `arguments` after the chain. Along each axis the
    window has `size` elements, and `before` of them come before the one that it makes.
    `order` is that of the derivative that it takes, or 0. A `footprint` and `heights` have the
    window's shape, and lie as it does on the input, even in a dilation. A derivative's
    `gain` is the sum of its weights."""

    add: Any
    arguments: tuple[Any, ...]
    size: Sequence[int]
    before: Sequence[int]
    order: int = 0
    footprint: Host | None = None
    heights: Host | None = None
    gain: float = 1


class Plan(NamedTuple):
    """`steps` are in SciPy's order. `modes` and the library's `borders` have one for each axis, and
    it `meets_constant` if a window crosses such a border. If the result `is_derivative`, an integer
    output wraps round."""

    steps: Sequence[Step]
    modes: Sequence[str]
    borders: Sequence[int]
    meets_constant: bool
    is_derivative: bool


def plan_of(steps: Sequence[Step], modes: Sequence[str]) -> Plan:
    for mode in modes:
        if not isinstance(mode, str) or mode not in _BORDERS:
            raise ArgumentError(f"`mode` is one of {', '.join(_BORDERS)}, not {mode!r}")
    borders = [_BORDERS[mode] for mode in modes]
    met = {borders[a] for step in steps for a, length in enumerate(step.size) if length > 1}
    is_derivative = any(step.order for step in steps)
    return Plan(steps, modes, borders, lib.CLF_BORDER_CONSTANT in met, is_derivative)


def constant_of(plan: Plan, cval: Any) -> float:
    """`cval` as a Python number, or 0 if it has no effect."""
    if not plan.meets_constant:
        return 0
    number = np.asarray(cval).item()
    if not isinstance(number, int | float):
        raise UnsupportedTypeError(f"`cval` must be real, not {number!r}")
    return number


def _in_order(plan: Plan, cval: float) -> list[tuple[Step, float]]:
    """The steps in the most precise order, each with the constant that lies round its input.

    A derivative would magnify the rounding of an earlier step, and an odd one removes any offset.
    Only a constant other than 0 makes the order matter. A blur leaves that as it is, so it can
    still follow the first derivative, if it takes the derivative of the constant."""
    steps = plan.steps
    if not plan.is_derivative or len(steps) < 2:
        return [(step, cval) for step in steps]
    if not cval:
        return [(step, 0) for step in sorted(steps, key=lambda s: (not s.order, not s.order % 2))]
    first = next((index for index, step in enumerate(steps) if step.order), 0)
    blurs = [(step, cval * steps[first].gain) for step in steps[:first]]
    return [(steps[first], cval), *blurs, *((step, cval) for step in steps[first + 1 :])]


def only_picks(steps: Sequence[Step]) -> bool:
    """Whether each result is one of the window's elements."""
    return not [step for step in steps if step.add not in _RANKS or step.heights is not None]


def filtered_axes(plan: Plan) -> list[int]:
    return [a for a in range(len(plan.modes)) if any(step.size[a] > 1 for step in plan.steps)]


def wrapped_axes(plan: Plan) -> list[int]:
    return [axis for axis in filtered_axes(plan) if plan.borders[axis] == lib.CLF_BORDER_WRAP]


def is_one_volume(axes: Sequence[int]) -> bool:
    """Whether one chain can filter those axes."""
    return len(axes) < 3 or (len(axes) == 3 and axes[2] == axes[1] + 1)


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


def output_type(input: DType, output: Any) -> DType:
    """`output` is a type or None."""
    if output is not None and not isinstance(output, type | str | np.dtype):
        raise TypeError(f"`output` must be an array or a type, not {type(output).__name__}")
    dtype: DType = np.dtype(input.type if output is None else output)
    working_type(dtype)
    return dtype


def apply(plan: Plan, input: Host | DeviceArray, output: Any, cval: float) -> Any:
    """`output` is an array, a type or None."""
    cval, fleet = constant_of(plan, cval), fleet_for(input, output)
    given, output = output, _output_for(input, output)
    is_in_place = given is not None and may_overlap(input, output)
    result = scratch_like(output) if is_in_place else output
    plan, src, dst = _as_they_lie(plan, input, result)
    with Call() as call:
        chain = add_chain(call, plan, cval, dst.dtype)
        arrays = source(call, fleet, src, src.shape), target(call, fleet, dst)
        call.own("launch", lib.clf_chain_launch, chain, *arrays)
        call.run()
    if is_in_place:
        commit(output, result)
    return given if isinstance(given, np.ndarray) else output


def _as_they_lie(
    plan: Plan, src: Host | DeviceArray, dst: Host | DeviceArray
) -> tuple[Plan, Host | DeviceArray, Host | DeviceArray]:
    """Reorders the axes as both arrays have them in memory, if that can't change the result."""
    if isinstance(dst, DeviceArray) or dst.flags.c_contiguous or isinstance(src, DeviceArray):
        return plan, src, dst
    order = memory_order(dst)
    if memory_order(src) != order or not only_picks(plan.steps):
        return plan, src, dst
    steps = []
    for step in plan.steps:
        size, before = [step.size[axis] for axis in order], [step.before[axis] for axis in order]
        footprint = None if step.footprint is None else step.footprint.transpose(order)
        steps.append(Step(step.add, (size, *step.arguments[1:]), size, before, 0, footprint))
    turned = plan_of(steps, [plan.modes[axis] for axis in order])
    if not is_one_volume(filtered_axes(turned)):
        return plan, src, dst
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


def _set_outside(chain: Any, number: float) -> None:
    """An integer goes as one, since a float64 would round the largest."""
    fits = isinstance(number, int) and -(2**63) <= number < 2**64
    value = np.array(number, (np.int64 if number < 0 else np.uint64) if fits else np.float64)
    lib.clf_chain_outside(chain, CODES[value.dtype], ffi.from_buffer(value))


def add_chain(call: Call, plan: Plan, cval: float, output: DType) -> Any:
    """`cval` is from `constant_of`."""
    chain = call.own("chain", lib.clf_chain_new, len(plan.borders), plan.borders[0])
    lib.clf_chain_borders(chain, plan.borders)
    for step, outside in _in_order(plan, cval):
        if cval:
            _set_outside(chain, outside)
        step.add(chain, *step.arguments)
        if step.add is not lib.clf_chain_gaussian:
            lib.clf_chain_anchor(chain, step.before)
        if step.footprint is not None:
            lib.clf_chain_footprint(chain, _for_library(step, step.footprint, "bool"))
        if step.heights is not None:
            lib.clf_chain_heights(chain, _for_library(step, step.heights, "double"))
    if plan.is_derivative and output.kind in "iu":
        lib.clf_chain_wrap_output(chain)
    return chain
