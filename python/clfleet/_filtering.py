"""Applies a filter's plan to any kind of array: at once, or as nodes."""

from typing import Any

import numpy as np

from ._array import Array, asarray
from ._nodes import Filter, Node
from ._resident import DeviceArray
from ._steps import (
    RANKS,
    Plan,
    along_axes,
    apply,
    filtered_axes,
    is_one_volume,
    output_type,
    plan_of,
)
from ._stored import is_stored
from ._storing import compute, store
from ._types import CODES, DType, result_type, working_type
from ._ufuncs import cast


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


def _as_nodes(plans: list[Plan], node: Node, dtype: DType, cval: float) -> Node:
    """A bool or a float16 is filtered as the type that the library has for it."""
    node, last = cast(node, working_type(node.dtype)), result_type(dtype)
    ranks = all(step.add in RANKS for step in plans[0].steps) and not cval
    between = node.dtype if ranks else np.result_type(node.dtype, last, np.float32)
    for plan in plans:
        node = Filter(node.shape, last if plan is plans[-1] else between, (node,), plan, cval)
    return cast(node, dtype)


def run_plan(plan: Plan, input: Any, given: Any, output: Any, cval: float) -> Any:
    """`given` is what `as_given` makes of the input. `output` is an array, a type or None."""
    is_plain = not isinstance(given, Node) and not is_stored(output)
    if is_plain and (len(given.shape) <= 3 or is_one_volume(filtered_axes(plan))):
        return apply(plan, given, output, cval)
    has_target = isinstance(output, np.ndarray | DeviceArray) or is_stored(output)
    dtype = output.dtype if has_target else output_type(given.dtype, output)
    source = given if isinstance(given, Node) else asarray(given)._node
    node = _as_nodes(_in_turn(plan), source, dtype.newbyteorder("="), cval)
    if isinstance(given, DeviceArray) and not has_target and dtype in CODES:
        output, has_target = given._like(given.shape, dtype), True
    if has_target:
        store(node, output)
        return output
    return Array(node) if isinstance(input, Array) else compute([node])[0]
