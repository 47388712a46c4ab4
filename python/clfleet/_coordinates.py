"""scipy.ndimage's resampling at given coordinates."""

from __future__ import annotations

import dataclasses
import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _filtering
from ._array import as_given
from ._coefficients import has_prefilter, with_coefficients
from ._entire import deliver, entire
from ._errors import ArgumentError, OutOfMemoryError
from ._evaluate import STORED_BLOCK_BYTES, fleet_of
from ._fallback import served
from ._filtering import as_node, is_target
from ._help import RESAMPLING
from ._native import lib
from ._nodes import Node, Resampled, Source
from ._resampling import check_axis_count, joined, spline_of, type_for
from ._resident import DeviceArray, fleet_for
from ._results import new_result
from ._splines import Mapping, Spline
from ._storing import store
from ._types import DType, Host, Output, Result, is_direct, result_type, working_type
from ._ufuncs import cast, on_host
from ._whole import Data

# A part of the source is worth reading if it has at most so many elements, or so many a point.
_SMALL_PART, _SPARSEST = 1 << 20, 64

# So many points are sorted into parts at a time.
_BATCH = 1 << 24

# A run of at least so many points is cut in two as it is, if the halves together need at most so
# many times its own part of the source.
_LEAST_RUN, _MOST_OVERLAP = 1 << 12, 1.25

_FARTHEST = 2.0**40


def _computed(node: Node) -> Data:
    with fleet_of([node]):
        store(node, values := DeviceArray(node.shape, working_type(node.dtype)))
    return values


def _is_worth_reading(elements: int, itemsize: int, points: int, most_bytes: int) -> bool:
    return elements <= max(_SMALL_PART, _SPARSEST * points) and elements * itemsize <= most_bytes


def _sample_whole(node: Node, mapping: Mapping, points: Data, dst: Data) -> bool:
    """Returns False if the source is too large for that."""
    data: Any = node.data if isinstance(node, Source) else None
    is_ready = isinstance(data, DeviceArray) or (isinstance(data, np.ndarray) and is_direct(data))
    size = math.prod(node.shape)
    if not is_ready and not _is_worth_reading(
        size, node.dtype.itemsize, dst.size, lib.pool_limit()
    ):
        return False
    try:
        src = data if is_ready else _computed(node)
        mapping.sample(fleet_for(src, points, dst), [0] * len(node.shape), src, points, dst)
    except OutOfMemoryError:
        return False
    return True


def _bounds(points: Host) -> tuple[Host, Host]:
    ends = np.fmin.reduce(points, 1), np.fmax.reduce(points, 1)
    low, high = np.nan_to_num(np.array(ends, float)).clip(-_FARTHEST, _FARTHEST)
    return low, high


def _part_for(node: Node, mapping: Mapping, low: Host, high: Host) -> tuple[list[int], Node]:
    """Where the part that points within those bounds need starts, and that part."""
    corners = dataclasses.replace(mapping, matrix=np.diag(high - low), offset=mapping.offset + low)
    pieces = corners.needs((range(2),) * len(low))
    starts, shape = [own[0].start for own in pieces], [sum(map(len, own)) for own in pieces]
    copying = Mapping(Spline(0, "grid-wrap"), node.shape, offset=starts)
    return starts, Resampled(tuple(shape), working_type(node.dtype), (node,), copying)


class _Group(NamedTuple):
    """Some points, their places in the output, and their bounds."""

    points: Host
    places: range | Host
    low: Host
    high: Host


def _group_of(points: Host, places: range | Host) -> _Group:
    return _Group(points, places, *_bounds(points))


def _halves(group: _Group) -> list[_Group]:
    """The points of a warp lie near those before them, so they need no sorting. Others are parted
    in the middle of their widest axis."""
    points, places, low, high = group
    if isinstance(places, range):
        cuts = np.s_[len(places) // 2 :], np.s_[: len(places) // 2]
        if len(places) >= _LEAST_RUN:
            halves = [_group_of(points[:, cut], places[cut]) for cut in cuts]
            volumes = [np.prod(each.high - each.low + 1) for each in (group, *halves)]
            if sum(volumes[1:]) <= _MOST_OVERLAP * volumes[0]:
                return halves
        places = np.arange(places.start, places.stop)
    axis = np.argmax(high - low)
    is_low = points[axis] <= np.float64(low[axis] + high[axis]) / 2
    sides = np.flatnonzero(~is_low), np.flatnonzero(is_low)
    return [_group_of(points.take(side, 1), places.take(side)) for side in sides if side.size]


def _sample_in_parts(node: Node, mapping: Mapping, points: Host, dst: Host) -> None:
    """Points that need too much of the source are halved."""
    most_bytes = STORED_BLOCK_BYTES
    waiting = [_group_of(points, range(dst.size))]
    while waiting:
        own, places, low, high = group = waiting.pop()
        starts, part = _part_for(node, mapping, low, high)
        size, is_least = math.prod(part.shape), max(high - low) < 1
        if is_least or _is_worth_reading(size, part.dtype.itemsize, len(places), most_bytes):
            try:
                made = new_result((len(places),), dst.dtype)
                mapping.sample(fleet_of([node]), starts, _computed(part), own, made)
                dst[np.s_[places.start : places.stop] if isinstance(places, range) else places] = (
                    made
                )
                continue
            except OutOfMemoryError:
                if is_least:
                    raise
                most_bytes = size * part.dtype.itemsize // 2
        waiting += _halves(group)


def _fill(node: Node, spline: Spline, points: Data, dst: Data) -> None:
    mapping = Mapping(spline, node.shape, offset=np.zeros(len(node.shape)))
    if has_prefilter(mapping):
        node, mapping = with_coefficients(node, mapping)
    if not dst.size or _sample_whole(node, mapping, points, dst):
        return
    made = dst if isinstance(dst, np.ndarray) else new_result(dst.shape, dst.dtype)
    flat = np.asarray(points).reshape(len(node.shape), -1)
    for first in range(0, dst.size, _BATCH):
        batch = slice(first, first + _BATCH)
        _sample_in_parts(node, mapping, flat[:, batch], made.reshape(-1)[batch])
    if made is not dst:
        dst[...] = made


def _complex(node: Node, spline: Spline, points: Data, dtype: DType) -> Node:
    parts = []
    for part in np.real, np.imag:
        made = new_result(points.shape[1:], np.finfo(dtype).dtype)
        own = dataclasses.replace(spline, cval=part(spline.cval))
        _fill(on_host(part, [node]), own, points, made)
        parts.append(as_node(made))
    return cast(on_host(joined, parts), dtype)


@served(RESAMPLING)
def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Result:
    """The input's values at `coordinates`, whose first axis has a place for each of the input's
    axes. The result has the shape of the rest, and is worked out at once, even for a lazy input."""
    spline, given = spline_of(order, mode, cval, prefilter), as_given(input)
    if (points := entire(coordinates)).dtype.kind == "c":
        raise TypeError("`coordinates` must be real")
    check_axis_count("input", given.shape)
    check_axis_count("output", points.shape[1:])
    if points.shape[0] != len(given.shape):
        raise ArgumentError(
            f"`coordinates` has shape {points.shape}, for an input of {len(given.shape)} axes"
        )
    node, dtype = as_node(given), type_for(given.dtype, output)
    if node.dtype.kind == "c":
        return _filtering.deliver(_complex(node, spline, points, dtype), input, given, output)
    # Any array behind a lazy input may be the output, which is then written last.
    read = output if isinstance(given, Node) else given
    inputs = [points, read if isinstance(read, np.ndarray | DeviceArray) else None]
    wanted = output if is_target(output) else dtype
    fill = partial(_fill, node, spline, points)
    return deliver(fill, result_type(dtype), input, inputs, wanted, points.shape[1:])
