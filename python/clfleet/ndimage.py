"""scipy.ndimage's filters, with its signatures, for arrays of 1 to 8 axes.

An integer output is rounded to nearest, where SciPy truncates. Out of its range, a derivative wraps
round as SciPy's does, and other results saturate. Nothing is rounded between axes. A resident input
gives a resident output, and a lazy one a lazy output, unless one is given. An array in chunks, such
as Zarr's, is streamed, as the input or as the output."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from ._types import Host
from ._windows import derivative, gaussian, run, weighing, window

__all__ = [
    "convolve",
    "correlate",
    "gaussian_filter",
    "maximum_filter",
    "median_filter",
    "minimum_filter",
    "sobel",
    "uniform_filter",
]

_Output: TypeAlias = Any  # An array of any kind, a type, or None.
_Result: TypeAlias = Host | Any
_Integers: TypeAlias = int | Sequence[int]
_Modes: TypeAlias = str | Sequence[str]


def gaussian_filter(
    input: ArrayLike,
    sigma: float | Sequence[float],
    order: _Integers = 0,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: _Integers | None = None,
) -> _Result:
    """The Gaussian blur, or its derivatives. Order 0, cut at 4 sigma, is the fastest."""
    return run(gaussian, input, output, mode, cval, axes, sigma, order, truncate, radius)


def uniform_filter(
    input: ArrayLike,
    size: _Integers = 3,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """The window's mean."""
    return run(window, input, output, mode, cval, axes, "box", size, None, origin)


def median_filter(
    input: ArrayLike,
    size: _Integers | None = None,
    footprint: ArrayLike | None = None,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """The window's middle value, or the greater of two. NaN sorts last. A footprint is a box."""
    return run(window, input, output, mode, cval, axes, "median", size, footprint, origin)


def minimum_filter(
    input: ArrayLike,
    size: _Integers | None = None,
    footprint: ArrayLike | None = None,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """The window's least value. A NaN wins. A footprint is a box."""
    return run(window, input, output, mode, cval, axes, "erode", size, footprint, origin)


def maximum_filter(
    input: ArrayLike,
    size: _Integers | None = None,
    footprint: ArrayLike | None = None,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """The window's greatest value. A NaN wins. A footprint is a box."""
    return run(window, input, output, mode, cval, axes, "dilate", size, footprint, origin)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """Convolution with finite weights."""
    return run(weighing, input, output, mode, cval, axes, weights, origin, True)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Integers = 0,
    *,
    axes: _Integers | None = None,
) -> _Result:
    """Correlation with finite weights."""
    return run(weighing, input, output, mode, cval, axes, weights, origin, False)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
) -> _Result:
    """The derivative along one axis, smoothed along the others. It has a sign, so in an unsigned
    output it wraps round."""
    return run(derivative, input, output, mode, cval, None, axis, bool(cval != 0))
