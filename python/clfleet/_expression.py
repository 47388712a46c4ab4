"""Runs a segment on arrays, as one of the library's expressions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._boxes import Shape
from ._call import Call
from ._errors import OutOfMemoryError
from ._fleet import Fleet
from ._layouts import packed_copy
from ._native import ffi, lib
from ._nodes import Constant, Filter, Function, Node
from ._operands import source, target
from ._resident import DeviceArray
from ._segments import Segment, runs_in_expression
from ._steps import add_chain, apply
from ._types import CODES, Host, is_direct, working_type

Values = Mapping[Node, Host | DeviceArray]


@dataclass
class Summary:
    """The statistics that are wanted of a job, and what reads them from the library's summary."""

    wanted: int
    read: Callable[[Call, Any], None]


def _as_bytes(array: Host | DeviceArray) -> Host | DeviceArray:
    return array.view(np.uint8) if isinstance(array, np.ndarray) and array.dtype == bool else array


def _add_constant(expression: Any, value: Host) -> int:
    typed = value.astype(working_type(value.dtype))
    number: int = lib.clf_expression_constant(
        expression, CODES[typed.dtype], ffi.from_buffer(typed)
    )
    return number


def _add_input(call: Call, fleet: Fleet, array: Host | DeviceArray, size: int) -> int:
    expression, given = call.state.expression, _as_bytes(array)
    if isinstance(given, np.ndarray):
        given = given.reshape(given.shape or 1)
        # A stream can't be broadcast.
        if given.size != size and not is_direct(given):
            given = packed_copy(given, working_type(given.dtype))
    number: int = lib.clf_expression_input(expression, source(call, fleet, given, given.shape))
    if array.dtype == bool:  # Any byte but 0 may stand for True.
        zero = _add_constant(expression, np.zeros((), np.uint8))
        number = lib.clf_expression_apply(expression, lib.CLF_FN_NOT_EQUAL, [number, zero])
    return number


def _add_member(call: Call, node: Node, arguments: list[int]) -> Any:
    expression, code = call.state.expression, CODES[working_type(node.dtype)]
    if isinstance(node, Filter):
        add_chain(call, node.plan, node.cval, node.dtype)
        return lib.glue_filter(call.state, arguments[0], code)
    if isinstance(node, Function) and node.code is not None:
        return lib.clf_expression_apply(expression, node.code, arguments)
    return lib.clf_expression_cast(expression, arguments[0], code)


def _add_nodes(
    call: Call, fleet: Fleet, segment: Segment, inputs: Values, size: int
) -> dict[Node, int]:
    expression = call.own("expression", lib.clf_expression_new)
    call.check()
    numbers: dict[Node, int] = {}
    for node in sorted(segment.inputs, key=lambda node: node.number):
        if isinstance(node, Constant):
            numbers[node] = _add_constant(expression, node.value)
        else:
            numbers[node] = _add_input(call, fleet, inputs[node], size)
    for node in reversed(segment.members):
        numbers[node] = _add_member(call, node, [numbers[each] for each in node.arguments])
    return numbers


def _spread_if_needed(run: Callable[[Values], None], inputs: Values, shape: Shape) -> None:
    try:
        run(inputs)
    except OutOfMemoryError:
        # A device may have to hold all of an input that is broadcast, but only a tile of a stream.
        if all(array.shape == shape for array in inputs.values()):
            raise
        run({n: a if a.shape == shape else np.broadcast_to(a, shape) for n, a in inputs.items()})


def run_segment(fleet: Fleet, segment: Segment, inputs: Values, outputs: Values) -> None:
    """The outputs have one shape, to which the inputs are broadcast."""
    first = segment.members[0]
    if isinstance(first, Filter) and not runs_in_expression(first):
        with fleet:
            apply(first.plan, inputs[first.arguments[0]], outputs[first], first.cval)
        return

    def run(given: Values) -> None:
        with Call() as call:
            numbers = _add_nodes(call, fleet, segment, given, outputs[first].size)
            for node, array in outputs.items():
                made = target(call, fleet, _as_bytes(array))
                lib.clf_expression_output(call.state.expression, numbers[node], made)
            call.check()
            call.own("launch", lib.clf_expression_launch, call.state.expression)
            call.run()

    _spread_if_needed(run, inputs, outputs[first].shape)


def summarize_segment(fleet: Fleet, segment: Segment, inputs: Values, summary: Summary) -> None:
    """The segment runs in an expression, on the whole of its shape."""

    def run(given: Values) -> None:
        with Call() as call:
            numbers = _add_nodes(call, fleet, segment, given, math.prod(segment.shape))
            question = numbers[segment.outputs[0]], summary.wanted, lib.CLF_SKIP_NOTHING
            call.check()
            call.own("launch", lib.clf_expression_summarize, call.state.expression, *question)
            call.run()
            summary.read(call, call.own("summary", lib.clf_job_summary, call.state.job))

    _spread_if_needed(run, inputs, segment.shape)
