"""scipy.ndimage's filters, with its signatures, for arrays of 1 to 3 axes.

An integer output is rounded to nearest and saturated, where SciPy truncates and wraps round.
Nothing is rounded between axes. A resident input gives a resident output, unless one is given."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._errors import ArgumentError, UnsupportedError, warn
from ._native import ffi, lib
from ._resident import Resident, as_host, as_operand
from ._steps import Step, apply
from ._types import Host
from ._values import as_axes, as_size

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

_Output: TypeAlias = Host | Resident | DTypeLike | None
_Result: TypeAlias = Host | Any
_Integers: TypeAlias = int | Sequence[int]
_Modes: TypeAlias = str | Sequence[str]

# SciPy leaves an axis alone whose sigma is no more than this.
_LEAST_SIGMA = 1e-15


class _Axes:
    """An input, and the axes that a call filters."""

    __slots__ = ("chosen", "count", "input")

    def __init__(self, input: ArrayLike, axes: _Integers | None) -> None:
        self.input = as_operand(input)
        self.count = self.input.ndim
        if not 1 <= self.count <= 3:
            raise UnsupportedError(f"a filter takes an array of 1 to 3 axes, not {self.count}")
        self.chosen = as_axes(axes, self.count)

    def spread(self, name: str, given: Any, neutral: Any) -> list[Any]:
        """Places one value, or one for each chosen axis, among all the axes."""
        values = [neutral] * self.count
        if isinstance(given, (int, float, str)) or not np.iterable(given):
            for axis in self.chosen:
                values[axis] = given
            return values
        each = list(given)
        if len(each) != len(self.chosen):
            raise ArgumentError(f"`{name}` has {len(each)} values, for {len(self.chosen)} axes")
        for axis, value in zip(self.chosen, each, strict=True):
            values[axis] = value
        return values

    def shape_of(self, name: str, window: Host) -> list[int]:
        """A window's axes go to the chosen ones in rising order, as in SciPy."""
        if window.ndim != len(self.chosen) or not window.size:
            raise ArgumentError(f"`{name}` has shape {window.shape}, for {len(self.chosen)} axes")
        lengths = iter(window.shape)
        return [next(lengths) if axis in self.chosen else 1 for axis in range(self.count)]

    def apply(self, steps: list[Step], output: _Output, mode: _Modes, cval: float) -> _Result:
        return apply(steps, self.input, output, self.spread("mode", mode, "reflect"), cval)


def _check_size(size: int) -> int:
    if size < 1:
        raise ArgumentError(f"`size` must be at least 1, not {size}")
    if size > lib.CLF_MAX_SIZE:
        raise UnsupportedError(f"a window may be {lib.CLF_MAX_SIZE} long, and this is {size}")
    return size


def _anchor(size: int, origin: int, is_turned: bool = False) -> int:
    """Returns the window's elements before the one that it makes."""
    if not -(size // 2) <= origin <= (size - 1) // 2 or origin != int(origin):
        raise ArgumentError(f"an `origin` of {origin} is not within a window of {size}")
    return (size - 1) // 2 - int(origin) if is_turned else size // 2 + int(origin)


def _convolution(weights: Host, before: Iterable[int]) -> Step:
    size = [_check_size(length) for length in weights.shape]
    numbers = ffi.from_buffer("double[]", np.array(weights, np.float64, order="C"))
    return Step(lib.clf_chain_convolve, (numbers, size), size, list(before))


def _centred(weights: Host) -> Step:
    return _convolution(weights, [length // 2 for length in weights.shape])


def _along(axis: int, count: int, weights: ArrayLike) -> Host:
    return np.reshape(weights, [-1 if each == axis else 1 for each in range(count)])


def _gaussian_weights(sigma: float, order: int, radius: int) -> Host:
    """The Gaussian's nth derivative is the Gaussian times the nth Hermite polynomial."""
    _check_size(2 * radius + 1)
    x = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-x * x / 2)
    polynomial = np.polynomial.hermite_e.hermeval(x, [0] * order + [1])
    weights: Host = bell / bell.sum() * polynomial * np.float64(-1 / sigma) ** order
    return weights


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
    along = _Axes(input, axes)
    sigmas = along.spread("sigma", sigma, 0)
    orders, radii = along.spread("order", order, 0), along.spread("radius", radius, None)
    if not 0 <= truncate < math.inf:
        raise ArgumentError(f"`truncate` can't be {truncate}")
    is_plain = True
    for axis, each in enumerate(sigmas):
        if not 0 <= each < math.inf:
            raise ArgumentError(f"`sigma` can't be {each}")
        sigmas[axis] = each = float(each)
        cut = int(truncate * each + 0.5) if radii[axis] is None else as_size("radius", radii[axis])
        radii[axis], orders[axis] = cut, as_size("order", orders[axis], 8)
        if each <= _LEAST_SIGMA:
            sigmas[axis] = radii[axis] = 0
        elif orders[axis] or cut != int(4 * each + 0.5) or each > lib.CLF_MAX_SIGMA:
            is_plain = False
    if is_plain:
        steps = [Step(lib.clf_chain_gaussian, (sigmas,), [2 * n + 1 for n in radii], radii)]
    else:
        steps = [
            _centred(_along(a, along.count, _gaussian_weights(sigmas[a], orders[a], radii[a])))
            for a in along.chosen
            if sigmas[a]
        ]
    return along.apply(steps, output, mode, cval)


def _window(
    add: Any, along: _Axes, size: _Integers | None, footprint: ArrayLike | None, origin: _Integers
) -> list[Step]:
    is_median = add is lib.clf_chain_median
    if footprint is not None:
        if size is not None:
            warn("ignoring size because footprint is set", UserWarning)
        mask = as_host(footprint).astype(bool)
        sizes = along.shape_of("footprint", mask)
        if not mask.all():
            raise UnsupportedError("a `footprint` must be a whole box, with no element false")
        if not is_median:  # SciPy takes its shape for the size.
            sizes = along.spread("footprint", mask.shape, 1)
    elif size is None:
        raise ArgumentError("a `size` or a `footprint` is needed")
    elif is_median and along.chosen != sorted(along.chosen):
        raise UnsupportedError("a median's `axes` must be in rising order")
    else:
        sizes = along.spread("size", size, 1)
    before = along.spread("origin", origin, 0)
    for axis, each in enumerate(sizes):
        if is_median or not 0 <= each < 2:
            sizes[axis] = _check_size(as_size("size", each) if is_median else int(each))
            before[axis] = _anchor(sizes[axis], before[axis])
        else:  # SciPy passes over such an axis, whatever its origin.
            sizes[axis], before[axis] = 1, 0
    return [Step(add, (sizes,), sizes, before)]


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
    along = _Axes(input, axes)
    return along.apply(_window(lib.clf_chain_box, along, size, None, origin), output, mode, cval)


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
    along = _Axes(input, axes)
    steps = _window(lib.clf_chain_median, along, size, footprint, origin)
    return along.apply(steps, output, mode, cval)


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
    along = _Axes(input, axes)
    steps = _window(lib.clf_chain_erode, along, size, footprint, origin)
    return along.apply(steps, output, mode, cval)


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
    along = _Axes(input, axes)
    steps = _window(lib.clf_chain_dilate, along, size, footprint, origin)
    return along.apply(steps, output, mode, cval)


def _weighing(along: _Axes, weights: ArrayLike, origin: _Integers, turns: bool) -> list[Step]:
    window = as_host(weights)
    if window.dtype.kind == "c":
        raise UnsupportedError("`weights` must be real")
    window = window.reshape(along.shape_of("weights", window))
    origins = along.spread("origin", origin, 0)
    before = [_anchor(n, each, turns) for n, each in zip(window.shape, origins, strict=True)]
    return [_convolution(window if turns else np.flip(window), before)]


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
    along = _Axes(input, axes)
    return along.apply(_weighing(along, weights, origin, True), output, mode, cval)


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
    along = _Axes(input, axes)
    return along.apply(_weighing(along, weights, origin, False), output, mode, cval)


@functools.cache
def _sobel_steps(axis: int, count: int, is_separate: bool) -> list[Step]:
    factors = [_along(axis, count, [1, 0, -1])]
    factors += [_along(other, count, [1, 2, 1]) for other in range(count) if other != axis]
    if not is_separate:
        factors = [functools.reduce(np.multiply, factors)]
    return [_centred(weights) for weights in factors]


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
) -> _Result:
    """The derivative along one axis, smoothed along the others. It has a sign, so an input that is
    unsigned needs an `output` that is not."""
    along = _Axes(input, None)
    [axis] = as_axes([axis], along.count)
    # SciPy puts `cval` round the result of each axis, which one window can't imitate.
    return along.apply(_sobel_steps(axis, along.count, bool(cval != 0)), output, mode, cval)
