"""scipy.ndimage's filters, morphology and measurements, with its signatures.

An integer output is rounded to nearest, where SciPy truncates. Out of its range, a derivative wraps
round as SciPy's does, and other results saturate. Nothing is rounded between axes. A resident input
gives a resident output, and a lazy one a lazy output, unless one is given. An array in chunks, such
as Zarr's, is streamed, as the input or as the output."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ._coordinates import map_coordinates
from ._distance import distance_transform_edt
from ._grey_morphology import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    white_tophat,
)
from ._labels import binary_fill_holes, binary_propagation, label
from ._measurements import (
    center_of_mass,
    extrema,
    find_objects,
    maximum,
    maximum_position,
    mean,
    minimum,
    minimum_position,
    standard_deviation,
    sum_labels,
    variance,
)
from ._morphology import binary_closing, binary_dilation, binary_erosion, binary_opening
from ._rank_filters import (
    maximum_filter,
    median_filter,
    minimum_filter,
    percentile_filter,
    rank_filter,
)
from ._resampling import affine_transform, rotate, shift, spline_filter, spline_filter1d, zoom
from ._structures import generate_binary_structure
from ._types import Integers, Modes, Output, Result
from ._windows import box, derivative, gaussian, run, weighing

__all__ = [
    "affine_transform",
    "map_coordinates",
    "rotate",
    "shift",
    "spline_filter",
    "spline_filter1d",
    "zoom",
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_fill_holes",
    "binary_opening",
    "binary_propagation",
    "black_tophat",
    "center_of_mass",
    "convolve",
    "correlate",
    "distance_transform_edt",
    "extrema",
    "find_objects",
    "gaussian_filter",
    "generate_binary_structure",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "label",
    "maximum",
    "maximum_filter",
    "maximum_position",
    "mean",
    "median_filter",
    "minimum",
    "minimum_filter",
    "minimum_position",
    "morphological_gradient",
    "percentile_filter",
    "rank_filter",
    "sobel",
    "standard_deviation",
    "sum_labels",
    "uniform_filter",
    "variance",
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
    return run(box, input, output, mode, cval, axes, size, origin)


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
