"""Linear filters of complex numbers. The devices see those as two channels of reals."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import ArgumentError, UnsupportedError, UnsupportedTypeError, warn
from ._filtering import filtered, is_target
from ._layouts import pairs_in
from ._native import lib
from ._nodes import Node, Reinterpreted, Source
from ._slicing import sliced
from ._steps import Plan, plan_of
from ._types import DType, working_type
from ._ufuncs import apply_ufunc, where
from ._windows import plan_for, weighing

_IS_REAL_PART = Source((2,), np.dtype(bool), (), np.array([True, False]))


def _part_type(dtype: DType) -> DType:
    if dtype.itemsize > np.dtype(complex).itemsize:
        raise UnsupportedTypeError(
            f"complex numbers may have 64 or 128 bits, and these are {dtype}"
        )
    return np.finfo(dtype).dtype


def complex_type(input: DType, output: Any, *, promotes: bool) -> DType:
    """The type of a result that must be complex. If it `promotes`, `output` may be a real type."""
    if input.kind != "c":
        working_type(input)
    dtype = np.dtype(output.dtype if is_target(output) else input if output is None else output)
    if output is not None and dtype.kind != "c":
        if not promotes or not isinstance(output, type | np.dtype):
            raise ArgumentError(f"`output` must have a complex dtype, not {dtype}")
        warn("promoting specified output dtype to complex", UserWarning)
    return np.promote_types(dtype, np.complex64)


def _as_pairs(node: Node) -> Node:
    if isinstance(node, Reinterpreted):
        return node.arguments[0]
    shape, real = (*node.shape, 2), _part_type(node.dtype)
    if isinstance(node, Source) and isinstance(node.data, np.ndarray):
        return Source(shape, real, (), pairs_in(node.data))
    return Reinterpreted(shape, real, (node,))


def _as_complex(pairs: Node) -> Node:
    return Reinterpreted(pairs.shape[:-1], np.promote_types(pairs.dtype, np.complex64), (pairs,))


def _with_channels(plan: Plan) -> Plan:
    """The last argument of a linear step is its sigma or its size along each axis."""
    if len(plan.modes) == lib.CLF_MAX_AXES:
        raise UnsupportedError(f"complex numbers may have {lib.CLF_MAX_AXES - 1} axes")
    steps = []
    for step in plan.steps:
        *others, each = step.arguments
        arguments = *others, [*each, int(step.add is not lib.clf_chain_gaussian)]
        steps.append(
            step._replace(arguments=arguments, size=[*step.size, 1], before=[*step.before, 0])
        )
    return plan_of(steps, [*plan.modes, "reflect"])


def _filter_pairs(plan: Plan, pairs: Node, real: DType, cval: Any) -> Node:
    """The library has one constant for all channels, so parts that differ take a filter each."""
    plan = _with_channels(plan)
    first, second = (cval.real, cval.imag) if plan.meets_constant else (0, 0)
    result = filtered(plan, pairs, real, first)
    if first == second:
        return result
    return where(_IS_REAL_PART, result, filtered(plan, pairs, real, second))


def _times_i(pairs: Node) -> Node:
    """Between zeros, those weights turn (a, b) into (-b, a)."""
    turn = plan_for(weighing, len(pairs.shape), -1, "constant", [1, 0, -1], 0, False)
    return filtered(turn, pairs, pairs.dtype, 0)


def complex_filtered(plans: Sequence[Plan], node: Node, dtype: DType, cval: Any) -> Node:
    """`plans` are for the real part of the weights, and then for any imaginary part."""
    real = _part_type(dtype)
    if node.dtype.kind != "c":
        if np.iscomplexobj(cval):
            raise ArgumentError("`cval` can be complex only if the input is")
        column = sliced(node, (..., None))
        parts = [filtered(_with_channels(plan), column, real, cval) for plan in plans]
        return _as_complex(where(_IS_REAL_PART, *parts))
    pairs = _as_pairs(node)
    result, *others = (_filter_pairs(plan, pairs, real, np.asarray(cval)[()]) for plan in plans)
    return _as_complex(sum_of([result, *map(_times_i, others)]))


def sum_of(terms: Sequence[Node]) -> Node:
    """Of nodes of one type, which are added on the devices even if they are complex."""
    if terms[0].dtype.kind == "c":
        return _as_complex(sum_of([_as_pairs(term) for term in terms]))
    return functools.reduce(lambda a, b: apply_ufunc(np.add, [a, b]), terms)
