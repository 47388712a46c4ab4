"""The filters of clfleet.ndimage that pick one value of each window."""

from __future__ import annotations

import operator

from numpy.typing import ArrayLike

from ._fallback import served
from ._footprints import extremes, given_rank, median_rank, percentile_rank, ranking
from ._help import EXTREMES, ONE_AXIS, RANKS
from ._types import Integers, Modes, Output, Result
from ._windows import line, run


@served(EXTREMES)
def minimum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's least value. A NaN wins."""
    options = "minimum", size, footprint, None, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(EXTREMES)
def maximum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's greatest value. A NaN wins."""
    options = "maximum", size, footprint, None, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(EXTREMES, **ONE_AXIS)
def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Result:
    """The least value of a window along one axis."""
    options = "minimum", line(size, origin), None, None, origin
    return run(extremes, input, output, mode, cval, operator.index(axis), *options)


@served(EXTREMES, **ONE_AXIS)
def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Result:
    """The greatest value of a window along one axis."""
    options = "maximum", line(size, origin), None, None, origin
    return run(extremes, input, output, mode, cval, operator.index(axis), *options)


@served(RANKS)
def median_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's middle value, or the greater of two. NaN sorts last."""
    options = size, footprint, origin, median_rank, None
    return run(ranking, input, output, mode, cval, axes, *options)


@served(RANKS)
def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's value at index `rank` once sorted. NaN sorts last, but wins at index 0."""
    options = size, footprint, origin, given_rank, rank
    return run(ranking, input, output, mode, cval, axes, *options)


@served(RANKS)
def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """As `rank_filter`, at that share of the window. A negative one counts from the top."""
    options = size, footprint, origin, percentile_rank, percentile
    return run(ranking, input, output, mode, cval, axes, *options)
