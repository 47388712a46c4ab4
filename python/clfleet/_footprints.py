"""Turns the arguments of the filters that take a footprint into steps."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import ArgumentError, UnsupportedError, UnsupportedTypeError, warn
from ._native import lib
from ._resident import as_host
from ._steps import Step
from ._types import Host
from ._values import as_size
from ._windows import Axes, anchor, box_step, check_area, check_size


def _as_footprint(size: Any, footprint: Any) -> Host | None:
    if footprint is None:
        return None
    if size is not None:
        warn("ignoring size because footprint is set", UserWarning)
    return as_host(footprint).astype(bool)


def _anchors(along: Axes, origin: Any, sizes: list[int], is_turned: bool) -> list[int]:
    """SciPy gives a footprint's origins to the axes in rising order, if all are filtered."""
    origins = along.spread("origin", origin, 0)
    given = [origins[axis] for axis in along.chosen]
    if is_turned:
        lengths = [sizes[axis] for axis in sorted(along.chosen)]
        given = [-each - (n + 1) % 2 for each, n in zip(given, lengths, strict=True)]
    origins = given if len(given) == along.count else along.spread("origin", given, 0)
    return [anchor(n, each) for n, each in zip(sizes, origins, strict=True)]


def shaped_step(
    along: Axes,
    add: Any,
    name: str,
    footprint: Host,
    origin: Any,
    is_turned: bool = False,
    heights: Host | None = None,
) -> Step:
    """`name` is the footprint's, for errors. If it `is_turned`, the window is its mirror image."""
    sizes = [check_size(n) for n in along.shape_of(name, footprint)]
    step = Step(add, (sizes,), sizes, _anchors(along, origin, sizes, is_turned))
    if heights is None and footprint.all():
        return step
    if footprint.size > lib.CLF_MAX_FOOTPRINT_AREA:
        raise UnsupportedError(
            f"`{name}` may have {lib.CLF_MAX_FOOTPRINT_AREA} elements, and has {footprint.size}"
        )

    def placed(array: Host) -> Host:
        return np.reshape(np.flip(array) if is_turned else array, sizes)

    return step._replace(
        footprint=placed(footprint), heights=None if heights is None else placed(heights)
    )


def _check_members(footprint: Host) -> None:
    if footprint.size and not footprint.any():
        raise ArgumentError("a `footprint` must have an element that is true")


def _heights(structure: Host, footprint: Host) -> Host | None:
    """None if the structure is flat."""
    if structure.dtype.kind == "c":
        raise UnsupportedTypeError("a `structure` must be real")
    if structure.shape != footprint.shape:
        raise ArgumentError(
            f"`structure` has shape {structure.shape}, and `footprint` {footprint.shape}"
        )
    heights = np.where(footprint, structure.astype(np.float64), 0)
    if not np.isfinite(heights).all():
        raise UnsupportedError(
            "a `structure` must be finite: leave elements out with a `footprint`"
        )
    return heights if heights.any() else None


def extremes(
    along: Axes, kinds: str, size: Any, footprint: Any, structure: Any, origin: Any
) -> list[Step]:
    """`kinds` has a word for each step: minimum, maximum, or dilation, whose window is turned."""
    footprint, heights, name = _as_footprint(size, footprint), None, "footprint"
    if structure is not None:
        structure = as_host(structure)
        if footprint is None:
            footprint, name = np.ones(structure.shape, bool), "structure"
        heights = _heights(structure, footprint)
    elif footprint is not None and footprint.all():  # SciPy takes its shape for the size.
        along.shape_of(name, footprint)
        size, footprint = footprint.shape, None
    elif footprint is None and size is None:
        raise ArgumentError("a `size` or a `footprint` is needed")
    steps = []
    for kind in kinds.split():
        add = lib.clf_chain_erode if kind == "minimum" else lib.clf_chain_dilate
        is_turned = kind == "dilation"
        if footprint is None:
            steps.append(box_step(along, add, size, origin, is_turned))
        else:
            _check_members(footprint)
            steps.append(shaped_step(along, add, name, footprint, origin, is_turned, heights))
    return steps


def median_rank(count: int, _: None) -> int:
    return count // 2


def given_rank(count: int, rank: int) -> int:
    if not -count <= operator.index(rank) < count:
        raise ArgumentError(f"a `rank` of {rank} is outside a footprint of {count} elements")
    return int(rank) % count


def percentile_rank(count: int, percentile: float) -> int:
    if not -100 <= percentile <= 100:
        raise ArgumentError(f"`percentile` must be from -100 to 100, not {percentile}")
    share = percentile + 100.0 if percentile < 0 else percentile
    return min(int(float(count) * share / 100.0), count - 1)


def ranking(
    along: Axes,
    size: Any,
    footprint: Any,
    origin: Any,
    find_rank: Callable[[int, Any], int],
    wanted: Any,
) -> list[Step]:
    """`find_rank` is one of the three functions above, and `wanted` is its second argument."""
    if (footprint := _as_footprint(size, footprint)) is not None:
        _check_members(footprint)
        step = shaped_step(along, None, "footprint", footprint, origin)
        count = int(np.count_nonzero(footprint))
    elif size is None:
        raise ArgumentError("a `size` or a `footprint` is needed")
    else:
        sizes = [check_size(as_size("size", each)) for each in along.spread("size", size, 1)]
        given = iter([sizes[axis] for axis in along.chosen])  # As a footprint's, in rising order.
        sizes = [next(given) if axis in along.chosen else 1 for axis in range(along.count)]
        step = Step(None, (sizes,), sizes, _anchors(along, origin, sizes, False))
        count = math.prod(sizes)
    rank = find_rank(count, wanted)
    if rank in (0, count - 1):
        return [step._replace(add=lib.clf_chain_dilate if rank else lib.clf_chain_erode)]
    if rank == count // 2:
        check_area("median", step.size)
        return [step._replace(add=lib.clf_chain_median)]
    check_area("rank filter", step.size)
    return [step._replace(add=lib.clf_chain_rank, arguments=(step.size, rank))]
