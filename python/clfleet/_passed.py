"""The functions of clfleet.ndimage that only SciPy has."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from ._errors import UnsupportedError
from ._fallback import served
from ._help import ONE_AXIS, PASSED
from ._types import Integers, Modes, Output, Result

# A Python function, or where SciPy takes one, a scipy.LowLevelCallable.
_Callback: TypeAlias = Callable[..., Any] | Any
_Keywords: TypeAlias = Mapping[str, Any] | None
_Numbers: TypeAlias = float | Sequence[float]

_CALLS_BACK = "the devices can't call a function of the host's"
_NO_KERNEL = "clfleet has no kernel for it"

_FOURIER = {
    "input": "The Fourier transform of an image.",
    "n": "-1 for a complex transform. For a real one, the image's length along `axis`.",
    "axis": "The axis of a real transform.",
    "output": "An array to write, or the type of a new one.",
    "size": "The window's length: one for all axes, or one for each.",
    "shift": "How far to move the image: one for all axes, or one for each.",
}
_DERIVATIVE = "Called for each axis, as `f(input, axis, output, mode, cval)`."


@served(PASSED, function="Takes the values of one window, in a flat array, and returns a number.")
def generic_filter(
    input: ArrayLike,
    function: _Callback,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: _Keywords = None,
    *,
    axes: Integers | None = None,
) -> Result:
    """Your function of each window."""
    raise UnsupportedError(_CALLS_BACK)


@served(
    PASSED,
    **ONE_AXIS,
    function="Takes one line with its borders, and a line to write the results to.",
    filter_size="The length of the window, which sets that of the borders.",
)
def generic_filter1d(
    input: ArrayLike,
    function: _Callback,
    filter_size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: _Keywords = None,
) -> Result:
    """Your function of each line along one axis."""
    raise UnsupportedError(_CALLS_BACK)


@served(
    PASSED,
    function="Takes an array of many windows, and reduces it along its keyword `axis`.",
    batch_memory="The most bytes of windows that one call of `function` gets.",
)
def vectorized_filter(
    input: ArrayLike,
    function: _Callback,
    *,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float | None = None,
    origin: Integers | None = None,
    axes: Integers | None = None,
    batch_memory: int = 2**30,
) -> Result:
    """Your function of many windows at once."""
    raise UnsupportedError(_CALLS_BACK)


@served(PASSED, derivative2=_DERIVATIVE)
def generic_laplace(
    input: ArrayLike,
    derivative2: _Callback,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: _Keywords = None,
    *,
    axes: Integers | None = None,
) -> Result:
    """The sum of your second derivatives along the axes."""
    raise UnsupportedError(_CALLS_BACK)


@served(PASSED, derivative=_DERIVATIVE)
def generic_gradient_magnitude(
    input: ArrayLike,
    derivative: _Callback,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: _Keywords = None,
    *,
    axes: Integers | None = None,
) -> Result:
    """The length of the vector of your first derivatives along the axes."""
    raise UnsupportedError(_CALLS_BACK)


@served(
    PASSED,
    mapping="Takes the indices of an element of the result, and returns its place in the input.",
    output_shape="The shape of the result. By default, the input's.",
    order="The degree of the spline, from 0 to 5.",
    mode="What lies beyond the input's edge, as for `map_coordinates`.",
    prefilter="If false, the input is taken to be the spline's coefficients already.",
)
def geometric_transform(
    input: ArrayLike,
    mapping: _Callback,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: _Keywords = None,
) -> Result:
    """Resamples at the places that your function gives."""
    raise UnsupportedError(_CALLS_BACK)


@served(
    PASSED,
    func="Takes the values of one object, and returns its result.",
    out_dtype="The type of the results.",
    default="The result for a label that no element has.",
    pass_positions="Whether `func` also gets the elements' flat indices.",
)
def labeled_comprehension(
    input: ArrayLike,
    labels: ArrayLike | None,
    index: Any,
    func: _Callback,
    out_dtype: DTypeLike,
    default: Any,
    pass_positions: bool = False,
) -> Any:
    """Your function of each object's values."""
    raise UnsupportedError(_CALLS_BACK)


@served(PASSED, **_FOURIER)
def fourier_gaussian(
    input: ArrayLike, sigma: _Numbers, n: int = -1, axis: int = -1, output: Output = None
) -> Result:
    """Multiplies a Fourier transform by that of a Gaussian."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, **_FOURIER)
def fourier_uniform(
    input: ArrayLike, size: _Numbers, n: int = -1, axis: int = -1, output: Output = None
) -> Result:
    """Multiplies a Fourier transform by that of a box."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, **_FOURIER)
def fourier_ellipsoid(
    input: ArrayLike, size: _Numbers, n: int = -1, axis: int = -1, output: Output = None
) -> Result:
    """Multiplies a Fourier transform by that of an ellipsoid."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, **_FOURIER)
def fourier_shift(
    input: ArrayLike, shift: _Numbers, n: int = -1, axis: int = -1, output: Output = None
) -> Result:
    """Turns the phases of a Fourier transform so that the image moves."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, metric="'euclidean', 'taxicab' or 'chessboard'.")
def distance_transform_bf(
    input: ArrayLike,
    metric: str = "euclidean",
    sampling: _Numbers | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Each element's distance to the nearest 0, by trying all. `distance_transform_edt` gives
    Euclidean distances on the devices."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, metric="'taxicab', 'chessboard', or an array of the neighbours a step away.")
def distance_transform_cdt(
    input: ArrayLike,
    metric: str | ArrayLike = "chessboard",
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The number of steps from each element to the nearest 0."""
    raise UnsupportedError(_NO_KERNEL)


@served(
    PASSED,
    min="The lower edge of the first bin.",
    max="The upper edge of the last bin.",
    bins="The number of bins.",
)
def histogram(
    input: ArrayLike,
    min: float,
    max: float,
    bins: int,
    labels: ArrayLike | None = None,
    index: Any = None,
) -> Any:
    """Counts each object's values. `clfleet.histogram` counts a whole array's on the devices."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED)
def median(input: ArrayLike, labels: ArrayLike | None = None, index: Any = None) -> Any:
    """The median of each object's values. `clfleet.median` finds a whole array's on the devices."""
    raise UnsupportedError(_NO_KERNEL)


@served(PASSED, arr="An array of integers.", ignore_value="A value to leave out, such as 0.")
def value_indices(arr: ArrayLike, *, ignore_value: int | None = None) -> Any:
    """A dictionary from each value to the indices of the elements that have it."""
    raise UnsupportedError(_NO_KERNEL)


@served(
    PASSED,
    input="The heights, as uint8 or uint16.",
    markers="The labels to grow from, and 0 elsewhere. Negative ones go last.",
    structure="Which neighbours touch, as for `label`.",
    output="An array to write, or the type of a new one.",
)
def watershed_ift(
    input: ArrayLike, markers: ArrayLike, structure: ArrayLike | None = None, output: Output = None
) -> Result:
    """Gives each element to the marker that reaches it by the smallest greatest step.
    `clfleet.watershed` floods by height, on the devices."""
    raise UnsupportedError(_NO_KERNEL)
