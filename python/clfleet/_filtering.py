"""Applies a filter's plan to any kind of array: at once, or as nodes."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._array import Array, asarray
from ._errors import UnsupportedError
from ._native import lib
from ._nodes import Filter, Node
from ._resident import DeviceArray
from ._steps import (
    EXTREMES,
    Plan,
    Step,
    along_axes,
    apply,
    constant_of,
    filtered_axes,
    is_one_volume,
    only_picks,
    output_type,
    plan_of,
)
from ._stored import is_stored
from ._storing import compute, store
from ._types import CODES, DType, Host, result_type, working_type
from ._ufuncs import apply_ufunc, cast


def _in_turn(plan: Plan) -> list[Plan]:
    """The library filters up to three axes at once, so a separable filter of more takes turns."""
    if is_one_volume(filtered_axes(plan)):
        return [plan]
    plans: list[Plan] = []
    for step in (part for each in plan.steps for part in along_axes(each)):
        joined = plan_of([*plans[-1].steps, step], plan.modes) if plans else None
        if joined and is_one_volume(filtered_axes(joined)):
            plans[-1] = joined
        else:
            plans.append(plan_of([step], plan.modes))
    return [*plans[:-1], plans[-1]._replace(is_derivative=plan.is_derivative)]


def _slabs(step: Step, footprint: Host, axis: int) -> Iterator[tuple[Step, Step]]:
    """For each place along the axis that has members: a step that only moves the image to that
    place, and one with those members."""
    length = step.size[axis]
    line = [length if a == axis else 1 for a in range(footprint.ndim)]
    size = [1 if a == axis else n for a, n in enumerate(step.size)]
    before = [0 if a == axis else n for a, n in enumerate(step.before)]
    shift = [step.before[a] - n for a, n in enumerate(before)]
    for place in range(length):
        if (members := footprint.take([place], axis)).any():
            heights = None if step.heights is None else step.heights.take([place], axis)
            only = (np.arange(length) == place).reshape(line)
            yield (
                Step(step.add, (line,), line, shift, 0, only),
                Step(step.add, (size,), size, before, 0, members, heights),
            )


def _filter(plan: Plan, node: Node, between: DType, dtype: DType, cval: float) -> Node:
    """An erosion or a dilation by a footprint of too many axes is that by each of its slabs."""
    axes = filtered_axes(plan)
    if is_one_volume(axes):
        return Filter(node.shape, dtype, (node,), plan, cval)
    if (step := plan.steps[0]).add not in EXTREMES or step.footprint is None:
        raise UnsupportedError(
            "this window may go along three axes, of which the last two must be neighbours, and "
            f"it goes along {axes}"
        )
    parts = []
    for move, rest in _slabs(step, step.footprint, axes[0]):
        moved = Filter(node.shape, between, (node,), plan_of([move], plan.modes), cval)
        parts.append(_filter(plan_of([rest], plan.modes), moved, between, dtype, cval))
    fold = np.minimum if step.add is lib.clf_chain_erode else np.maximum
    return functools.reduce(lambda a, b: apply_ufunc(fold, [a, b]), parts)


def _holds(dtype: DType, number: float) -> bool:
    with np.errstate(all="ignore"):
        return not number or bool(np.asarray(number).astype(dtype).item() == number)


def filtered(plan: Plan, node: Node, dtype: DType, cval: Any) -> Node:
    """A bool or a float16 is filtered as the type that the library has for it."""
    node, cval = cast(node, working_type(node.dtype)), constant_of(plan, cval)
    picks = only_picks(plan.steps) and _holds(node.dtype, cval)
    stays_bytes = picks and dtype.kind == "b" and node.dtype == np.uint8
    last = node.dtype if stays_bytes else result_type(dtype)
    between = node.dtype if picks else np.result_type(node.dtype, last, np.float32)
    for each in (plans := _in_turn(plan)):
        node = _filter(each, node, between, last if each is plans[-1] else between, cval)
    return cast(node, dtype)


def as_node(given: Any) -> Node:
    """`given` is what `as_given` makes of an input."""
    return given if isinstance(given, Node) else asarray(given)._node


def as_bytes(given: Any) -> Node:
    """Likewise, as bytes that are 0 only where it is. Bools and bytes need no conversion."""
    is_bools = isinstance(given, np.ndarray) and given.dtype == bool
    node = as_node(given.view(np.uint8) if is_bools else given)
    working_type(node.dtype)
    return node if node.dtype == np.uint8 else cast(cast(node, np.dtype(bool)), np.dtype(np.uint8))


def is_target(output: Any) -> bool:
    return isinstance(output, np.ndarray | DeviceArray) or is_stored(output)


def type_of_result(input: DType, output: Any) -> DType:
    dtype: DType = output.dtype if is_target(output) else output_type(input, output)
    return dtype.newbyteorder("=")


def converted(node: Node, dtype: DType, *, wraps: bool = False) -> Node:
    """Rounds as a filter does, and saturates unless it `wraps`."""
    if node.dtype == dtype or dtype.kind == "c":
        return cast(node, dtype)
    plan = plan_of([], ["reflect"] * len(node.shape))
    return filtered(plan._replace(is_derivative=wraps), node, dtype, 0)


def deliver(node: Node, input: Any, given: Any, output: Any) -> Any:
    """Writes the node to `output` if that is an array. Otherwise it is of the input's kind."""
    if isinstance(given, DeviceArray) and not is_target(output) and node.dtype in CODES:
        output = given._like(node.shape, node.dtype)
    if is_target(output):
        store(node, output)
        return output
    return Array(node) if isinstance(input, Array) else compute([node])[0]


def _picks_bools(plan: Plan, given: Any, output: Any, cval: float) -> bool:
    """Whether the filter can work on the bytes of bools, which spares converting them."""
    return (
        given.dtype == bool
        and isinstance(given, np.ndarray)
        and given.flags.c_contiguous
        and only_picks(plan.steps)
        and not cval
        and type_of_result(given.dtype, output).kind == "b"
    )


def run_plan(plan: Plan, input: Any, given: Any, output: Any, cval: Any) -> Any:
    """`given` is what `as_given` makes of the input. `output` is an array, a type or None."""
    picks_bools = _picks_bools(plan, given, output, cval)
    is_plain = not isinstance(given, Node) and not is_stored(output) and not picks_bools
    if is_plain and (len(given.shape) <= 3 or is_one_volume(filtered_axes(plan))):
        return apply(plan, given, output, cval)
    source = as_bytes(given) if picks_bools else as_node(given)
    node = filtered(plan, source, type_of_result(given.dtype, output), cval)
    return deliver(node, input, given, output)
