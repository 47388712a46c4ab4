"""Reductions along some axes. The devices reduce the longest run of neighbouring ones, in spans.
NumPy then joins what is left: of the spans, of the other axes, and of the blocks."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._boxes import Box, key_within, shape_of, volume
from ._call import Call
from ._errors import ArgumentError
from ._evaluate import Pieces
from ._layouts import memory_order, packed_copy
from ._native import ffi, lib
from ._nodes import Known, Node, Reduction
from ._operands import wrap
from ._resident import DeviceArray, fleet_for
from ._results import new_result
from ._types import DType, Host, is_direct, working_type

# A span is one work-item's task, so a long axis needs many to keep a device busy.
_SPAN = 4096

# An array that the library can't work in is converted in parts of up to this size.
_COPIED_BYTES = 64 << 20

LEAST = lib.CLF_STAT_MIN | lib.CLF_STAT_ARGMIN
EXTREMES = lib.CLF_STAT_MIN | lib.CLF_STAT_MAX
INDICES = lib.CLF_STAT_ARGMIN | lib.CLF_STAT_ARGMAX


class Partial(NamedTuple):
    """A statistic of `size` elements. `also` is the element at an index, or a deviation's mean."""

    value: Host
    also: Host
    size: Host


def join(which: int, parts: Partial, axes: tuple[int, ...]) -> Partial:
    """Reduces those axes of the parts, and keeps them with a length of 1."""
    value, also, count = parts
    if all(value.shape[axis] == 1 for axis in axes):
        return parts
    options: dict[str, Any] = {"axis": axes, "keepdims": True}
    own = [n if axis in axes else 1 for axis, n in enumerate(value.shape)]
    total = np.broadcast_to(count, own).sum(**options)
    extreme = np.min if which & LEAST else np.max
    with np.errstate(all="ignore"):
        if which & EXTREMES:
            value = also = extreme(value, **options)
        elif which & INDICES:
            best = extreme(also, **options)
            is_best = (also == best) | (also != also)
            value, also = np.where(is_best, value, np.iinfo(np.int64).max).min(**options), best
        elif which == lib.CLF_STAT_STD:
            mean = (also * (count / total)).sum(**options)
            spread = np.square(value, dtype=np.float64) + np.square(also - mean)
            value, also = np.sqrt((spread * (count / total)).sum(**options)), mean
        elif which == lib.CLF_STAT_MEAN:
            value = also = (value * (count / total)).sum(**options)
        else:
            value = also = value.sum(
                dtype=np.float64 if value.dtype.kind == "f" else None, **options
            )
    return Partial(value, also, total)


def join_all(which: int, parts: Sequence[Partial]) -> Partial:
    stacked = Partial(*map(np.stack, zip(*parts, strict=True)))
    return Partial(*(each[0] for each in join(which, stacked, (0,))))


def _longest_run(axes: Sequence[int], shape: Sequence[int]) -> range:
    groups = itertools.groupby(range(len(shape)), axes.__contains__)
    runs = [list(run) for is_reduced, run in groups if is_reduced]
    run = max(runs, key=lambda run: math.prod(shape[axis] for axis in run))
    return range(run[0], run[-1] + 1)


def _longest_kept(shape: Sequence[int], axes: Sequence[int]) -> int | None:
    """An axis to halve. One that came down to a length of 1 could change the order of a sum."""
    kept = [axis for axis, length in enumerate(shape) if axis not in axes and length >= 4]
    return max(kept, key=shape.__getitem__, default=None)


def _launch(array: Host | DeviceArray, run: range, which: int, dtype: DType) -> Partial:
    """The run's first axis then counts its spans, and its others have a length of 1."""
    before, after = array.shape[: run.start], array.shape[run.stop :]
    length = math.prod(array.shape[run.start : run.stop])
    counts = np.diff(np.arange(0, length, _SPAN), append=length)
    spans = len(counts), *[1] * (len(run) - 1)
    value = also = new_result((*before, *spans, *after), dtype)
    if which & INDICES or which == lib.CLF_STAT_STD:
        also = new_result(value.shape, array.dtype if which & INDICES else dtype)
    fleet = fleet_for(array)
    with Call() as call:
        shape = math.prod(before), length, math.prod(after)
        src = call.own_array(
            lib.clf_array_reshape,
            wrap(call, fleet, array if isinstance(array, DeviceArray) else array.reshape(shape)),
            3,
            shape,
        )
        dst = wrap(call, fleet, value.reshape(-1))
        second = ffi.NULL if also is value else wrap(call, fleet, also.reshape(-1))
        call.check()
        call.own("launch", lib.clf_reduce_along, src, 1, _SPAN, which, dst, second)
        call.run()
    return Partial(value, also, counts.reshape([1] * len(before) + [*spans] + [1] * len(after)))


def _reduce_values(
    array: Host | DeviceArray, axes: tuple[int, ...], which: int, dtype: DType
) -> Partial:
    if isinstance(array, np.ndarray) and not is_direct(array):
        # Turning the axes leaves the order along one alone, but not that in which sums are grouped.
        order = memory_order(array) if which & (EXTREMES | INDICES) or dtype.kind != "f" else []
        if order != sorted(order) and is_direct(turned := array.transpose(order)):
            made = _reduce_values(turned, tuple(map(order.index, axes)), which, dtype)
            return Partial(*(each.transpose(np.argsort(order)) for each in made))
        if array.nbytes > _COPIED_BYTES and (kept := _longest_kept(array.shape, axes)) is not None:
            halves = [
                _reduce_values(half, axes, which, dtype) for half in np.array_split(array, 2, kept)
            ]
            value, also = (np.concatenate([half[i] for half in halves], kept) for i in range(2))
            return Partial(value, also, halves[0].size)
        array = packed_copy(array, working_type(array.dtype))
    return join(which, _launch(array, _longest_run(axes, array.shape), which, dtype), axes)


def reduction(
    node: Node, axes: tuple[int, ...], which: int, dtype: DType, ddof: float = 0
) -> Reduction:
    """It keeps those axes, with a length of 1."""
    count = math.prod(node.shape[axis] for axis in axes)
    if not count and which & (EXTREMES | INDICES):
        raise ArgumentError("an axis of length 0 has no least or greatest element")
    stored = working_type(dtype)
    if which == lib.CLF_STAT_SUM and dtype.kind != "f":
        stored = np.dtype(np.uint64 if dtype.kind == "u" else np.int64)

    def compute(box: Box, known: Known) -> Host:
        if not count or not volume(box):
            return np.full(
                shape_of(box),
                np.nan if dtype.kind == "f" and which != lib.CLF_STAT_SUM else 0,
                dtype,
            )
        under = tuple(range(n) if a in axes else box[a] for a, n in enumerate(node.shape))
        parts: dict[Box, Partial] = {}

        def take(block: Box, values: Host | DeviceArray) -> None:
            part = _reduce_values(values, axes, which, stored)
            if which & INDICES and block[axes[0]].start:
                np.add(part.value, block[axes[0]].start, out=part.value)
            key = tuple(range(1) if axis in axes else span for axis, span in enumerate(block))
            parts[key] = join_all(which, [parts[key], part]) if key in parts else part

        Pieces(node, under, known).each(take)
        result = _assemble(box, parts, dtype)
        if ddof:
            result *= math.sqrt(count / (count - ddof)) if count > ddof else math.inf
        return result

    shape = tuple(1 if axis in axes else n for axis, n in enumerate(node.shape))
    return Reduction(shape, dtype, (node,), compute)


def _assemble(box: Box, parts: dict[Box, Partial], dtype: DType) -> Host:
    with np.errstate(over="ignore"):
        if box in parts:
            return parts[box].value.astype(dtype, copy=False)
        result = new_result(shape_of(box), dtype)
        while parts:
            key, part = parts.popitem()
            result[key_within(key, box)] = part.value
    return result
