"""scipy.ndimage's resampling at given coordinates."""

from __future__ import annotations

import dataclasses
import math
from functools import partial
from typing import Any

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


def _sample_in_parts(node: Node, mapping: Mapping, points: Host, dst: Host) -> None:
    """Points that need too much of the source are parted in the middle of their widest axis."""
    most_bytes = STORED_BLOCK_BYTES
    waiting: list[tuple[Host, Host]] = [(points, np.arange(dst.size))]
    while waiting:
        own, places = waiting.pop()
        low, high = _bounds(own)
        starts, part = _part_for(node, mapping, low, high)
        size, axis = math.prod(part.shape), np.argmax(high - low)
        is_least = high[axis] - low[axis] < 1
        if is_least or _is_worth_reading(size, part.dtype.itemsize, len(places), most_bytes):
            try:
                made = new_result(places.shape, dst.dtype)
                mapping.sample(fleet_of([node]), starts, _computed(part), own, made)
                dst[places] = made
                continue
            except OutOfMemoryError:
                if is_least:
                    raise
                most_bytes = size * part.dtype.itemsize // 2
        is_low = own[axis] <= np.float64(low[axis] + high[axis]) / 2
        waiting += [(own[:, side], places[side]) for side in (~is_low, is_low) if side.any()]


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
