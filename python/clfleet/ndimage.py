"""scipy.ndimage's filters and morphology, with its signatures, for arrays of 1 to 8 axes.

An integer output is rounded to nearest, where SciPy truncates. Out of its range, a derivative wraps
round as SciPy's does, and other results saturate. Nothing is rounded between axes. A resident input
gives a resident output, and a lazy one a lazy output, unless one is given. An array in chunks, such
as Zarr's, is streamed, as the input or as the output."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ._grey_morphology import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    white_tophat,
)
from ._morphology import binary_closing, binary_dilation, binary_erosion, binary_opening
from ._rank_filters import (
    maximum_filter,
    median_filter,
    minimum_filter,
    percentile_filter,
    rank_filter,
)
from ._structures import generate_binary_structure
from ._types import Integers, Modes, Output, Result
from ._windows import derivative, gaussian, mean, run, weighing

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_opening",
    "black_tophat",
    "convolve",
    "correlate",
    "gaussian_filter",
    "generate_binary_structure",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "maximum_filter",
    "median_filter",
    "minimum_filter",
    "morphological_gradient",
    "percentile_filter",
    "rank_filter",
    "sobel",
    "uniform_filter",
    "white_tophat",
]


def gaussian_filter(
    input: ArrayLike,
    sigma: float | Sequence[float],
    order: Integers = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Integers | None = None,
) -> Result:
    """The Gaussian blur, or its derivatives. Order 0, cut at 4 sigma, is the fastest."""
    return run(gaussian, input, output, mode, cval, axes, sigma, order, truncate, radius)


def uniform_filter(
    input: ArrayLike,
    size: Integers = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's mean."""
    return run(mean, input, output, mode, cval, axes, size, origin)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """Convolution with finite weights."""
    return run(weighing, input, output, mode, cval, axes, weights, origin, True)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """Correlation with finite weights."""
    return run(weighing, input, output, mode, cval, axes, weights, origin, False)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
) -> Result:
    """The derivative along one axis, smoothed along the others. It has a sign, so in an unsigned
    output it wraps round."""
    return run(derivative, input, output, mode, cval, None, axis, bool(cval != 0))
