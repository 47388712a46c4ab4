"""NumPy's reductions. That of a whole array is a number. Along some axes it is lazy if its argument
is, and otherwise a NumPy array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _statistics
from ._array import Array, as_given, asarray, result_for
from ._errors import UnsupportedError
from ._native import lib
from ._statistics import Axis
from ._types import Host


def _reduce(a: ArrayLike, which: int, axis: Axis, keepdims: bool, *options: Any) -> Any:
    return result_for(a, _statistics.reduce(as_given(a), which, axis, keepdims, *options))


def min(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The least element. A NaN wins."""
    return _reduce(a, lib.CLF_STAT_MIN, axis, keepdims)


def max(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The greatest element. A NaN wins."""
    return _reduce(a, lib.CLF_STAT_MAX, axis, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The index of the first least element: along the axis, or else flat, in C order."""
    return _reduce(a, lib.CLF_STAT_ARGMIN, axis, keepdims)


def argmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The index of the first greatest element: along the axis, or else flat, in C order."""
    return _reduce(a, lib.CLF_STAT_ARGMAX, axis, keepdims)


def sum(
    a: ArrayLike, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Any:
    """The sum. That of all of an array of integers is exact: where NumPy's would wrap round, it is
    a Python int."""
    return _reduce(a, lib.CLF_STAT_SUM, axis, keepdims, dtype)


def mean(
    a: ArrayLike, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Any:
    """The mean."""
    return _reduce(a, lib.CLF_STAT_MEAN, axis, keepdims, dtype)


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Any:
    """The standard deviation, with the count less `ddof` as divisor."""
    return _reduce(a, lib.CLF_STAT_STD, axis, keepdims, dtype, ddof)


def _as_argument_is(a: ArrayLike, axis: Axis, result: Any) -> Any:
    is_lazy = isinstance(a, Array) and axis is not None and np.ndim(result) > 0
    return asarray(result) if is_lazy else result


def percentile(
    a: ArrayLike, q: ArrayLike, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Any:
    """The percentiles `q`, exactly as numpy.percentile gives them. NumPy finds those along an axis,
    and those of another `method`."""
    found = _statistics.quantile(as_given(a), q, 100, axis=axis, method=method, keepdims=keepdims)
    return _as_argument_is(a, axis, found)


def median(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The median, exactly as numpy.median gives it. NumPy finds those along an axis."""
    return _as_argument_is(a, axis, _statistics.median(as_given(a), axis=axis, keepdims=keepdims))


def threshold_otsu(image: ArrayLike, nbins: int = 256) -> Any:
    """Otsu's level, exactly as scikit-image gives it. The foreground is what lies above it.
    Integers have a bin for each value, and floats `nbins`."""
    return _statistics.otsu_level(as_given(image), nbins)


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: None = None,
) -> tuple[Host, Host]:
    """Returns the counts and the edges, as numpy.histogram. `bins` is a number or the edges."""
    if weights is not None:
        raise UnsupportedError("a histogram takes no `weights`")
    counts, edges = _statistics.histogram(as_given(a), bins, range)
    return counts / np.diff(edges).astype(np.float64) / counts.sum() if density else counts, edges
