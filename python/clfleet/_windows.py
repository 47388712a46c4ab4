"""Turns the arguments of scipy.ndimage's filters into steps."""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given
from ._errors import ArgumentError, ArgumentTypeError, UnsupportedError
from ._filtering import run_plan
from ._native import ffi, lib
from ._resident import as_host
from ._steps import Plan, Step, plan_of
from ._types import Host
from ._values import as_axes, as_size

# SciPy leaves an axis alone whose sigma is no more than this.
_LEAST_SIGMA = 1e-15

# A derivative's weights add up to 0, or to this share of their magnitudes if their tails were cut.
_MOST_IMBALANCE = 0.01


class Axes:
    """The number of an input's axes, and those that a call filters."""

    def __init__(self, count: int, axes: Any) -> None:
        self.count = count
        if not 1 <= count <= lib.CLF_MAX_AXES:
            raise UnsupportedError(
                f"a filter takes an array of 1 to {lib.CLF_MAX_AXES} axes, not {count}"
            )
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

    def shape_of(self, name: str, array: Host) -> list[int]:
        """A window's axes go to the chosen ones in rising order, as in SciPy."""
        if array.ndim != len(self.chosen) or not array.size:
            raise ArgumentError(f"`{name}` has shape {array.shape}, for {len(self.chosen)} axes")
        lengths = iter(array.shape)
        return [next(lengths) if axis in self.chosen else 1 for axis in range(self.count)]


def check_size(size: int) -> int:
    if size < 1:
        raise ArgumentError(f"`size` must be at least 1, not {size}")
    if size > lib.CLF_MAX_WINDOW_SIZE:
        raise UnsupportedError(
            f"a window may be {lib.CLF_MAX_WINDOW_SIZE} long, and this is {size}"
        )
    return size


def check_area(name: str, size: Sequence[int]) -> None:
    """The library would refuse it too, but only after weights or padding had been allocated."""
    if (area := math.prod(size)) > lib.CLF_MAX_WINDOW_AREA:
        raise UnsupportedError(
            f"a {name}'s window may have {lib.CLF_MAX_WINDOW_AREA} elements, and this has {area}"
        )


def anchor(size: int, origin: int, is_turned: bool = False) -> int:
    """Returns the window's elements before the one that it makes."""
    if not -(size // 2) <= origin <= (size - 1) // 2 or origin != int(origin):
        raise ArgumentError(f"an `origin` of {origin} is not within a window of {size}")
    return (size - 1) // 2 - int(origin) if is_turned else size // 2 + int(origin)


def _convolution(weights: Host, before: Iterable[int], order: int) -> Step:
    size = [check_size(length) for length in weights.shape]
    check_area("convolution", size)
    numbers = ffi.from_buffer("double[]", values := np.array(weights, np.float64, order="C"))
    if not np.isfinite(values).all():
        raise UnsupportedError("`weights` must be finite")
    return Step(lib.clf_chain_convolve, (numbers, size), size, list(before), order)


def _centred(weights: Host, order: int) -> Step:
    step = _convolution(weights, [length // 2 for length in weights.shape], order)
    return step._replace(gain=math.fsum(weights.flat)) if order else step


def _is_derivative(weights: Host) -> bool:
    numbers = weights.astype(np.float64)
    with np.errstate(all="ignore"):
        return bool(abs(numbers.sum()) < _MOST_IMBALANCE * abs(numbers).sum())


def _along(axis: int, count: int, weights: ArrayLike) -> Host:
    return np.reshape(weights, [-1 if each == axis else 1 for each in range(count)])


def _gaussian_weights(sigma: float, order: int, radius: int) -> Host:
    """The Gaussian's nth derivative is the Gaussian times the nth Hermite polynomial."""
    check_size(2 * radius + 1)
    x = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-x * x / 2)
    polynomial = np.polynomial.hermite_e.hermeval(x, [0] * order + [1])
    weights: Host = bell / bell.sum() * polynomial * np.float64(-1 / sigma) ** order
    return weights


def gaussian(along: Axes, sigma: Any, order: Any, truncate: float, radius: Any) -> list[Step]:
    sigmas = along.spread("sigma", sigma, 0)
    orders, radii = along.spread("order", order, 0), along.spread("radius", radius, None)
    if not 0 <= truncate < math.inf:
        raise ArgumentError(f"`truncate` can't be {truncate}")
    is_plain = True
    for axis, each in enumerate(sigmas):
        if not 0 <= each < math.inf:
            raise ArgumentError(f"`sigma` can't be {each}")
        sigmas[axis] = each = float(each)
        if radii[axis] is not None and not hasattr(radii[axis], "__index__"):
            raise ArgumentTypeError(f"`radius` takes integers, not {radii[axis]!r}")
        cut = int(truncate * each + 0.5) if radii[axis] is None else as_size("radius", radii[axis])
        radii[axis], orders[axis] = cut, as_size("order", orders[axis], 8)
        if each <= _LEAST_SIGMA:
            sigmas[axis] = radii[axis] = 0
        elif orders[axis] or cut != int(4 * each + 0.5) or each > lib.CLF_MAX_SIGMA:
            is_plain = False
    if is_plain:
        return [Step(lib.clf_chain_gaussian, (sigmas,), [2 * n + 1 for n in radii], radii)]
    return [
        _centred(
            _along(a, along.count, _gaussian_weights(sigmas[a], orders[a], radii[a])), orders[a]
        )
        for a in along.chosen
        if sigmas[a]
    ]


def box_step(along: Axes, add: Any, size: Any, origin: Any, is_turned: bool = False) -> Step:
    """For a filter that SciPy takes one axis at a time."""
    sizes, before = along.spread("size", size, 1), along.spread("origin", origin, 0)
    for axis, each in enumerate(sizes):
        if 0 <= each < 2:  # SciPy passes over such an axis, whatever its origin.
            sizes[axis], before[axis] = 1, 0
        else:
            sizes[axis] = check_size(int(each))
            before[axis] = anchor(sizes[axis], before[axis], is_turned)
    return Step(add, (sizes,), sizes, before)


def box(along: Axes, size: Any, origin: Any) -> list[Step]:
    return [box_step(along, lib.clf_chain_box, size, origin)]


def weighing(along: Axes, weights: ArrayLike, origin: Any, flips: bool) -> list[Step]:
    values = as_host(weights)
    values = values.reshape(along.shape_of("weights", values))
    origins = along.spread("origin", origin, 0)
    before = [anchor(n, each, flips) for n, each in zip(values.shape, origins, strict=True)]
    # This checks the window's size, which comes before any copy of the weights.
    step = _convolution(values if flips else np.flip(values), before, 0)
    return [step._replace(order=int(_is_derivative(values)))]


def derivative(along: Axes, axis: int, middle: int, has_cval: bool) -> list[Step]:
    """Sobel's operator or Prewitt's, by the `middle` weight that smooths. SciPy puts `cval`
    round the result of each axis, which one window can't imitate. Nor can one window have more
    than three axes."""
    count = along.count
    [axis] = as_axes([axis], count)
    factors = [_along(axis, count, [1, 0, -1])]
    factors += [_along(other, count, [1, middle, 1]) for other in range(count) if other != axis]
    if not has_cval and count <= 3:
        factors = [functools.reduce(np.multiply, factors)]
    return [_centred(weights, int(weights is factors[0])) for weights in factors]


def second_differences(along: Axes) -> list[Step]:
    """The Laplacian as one window, of which only the centre's lines count."""
    shape = [3 if axis in along.chosen else 1 for axis in range(along.count)]
    centre, weights = [length // 2 for length in shape], np.zeros(shape)
    for axis in along.chosen:
        through: Any = (*centre[:axis], slice(None), *centre[axis + 1 :])
        weights[through] += [1, -2, 1]
    return [_centred(weights, 2)] if along.chosen else []


def line(size: int, origin: int) -> int:
    """Checks the window of a filter along one axis, which may not be passed over."""
    anchor(check_size(length := operator.index(size)), origin)
    return length


def _plan(make: Callable[..., list[Step]], count: int, axes: Any, mode: Any, *options: Any) -> Plan:
    along = Axes(count, axes)
    return plan_of(make(along, *options), along.spread("mode", mode, "reflect"))


# Checking the arguments takes half as long as a tiny job, so it is done once for plain ones.
_remembered_plan = functools.lru_cache(64, typed=True)(_plan)
_PLAIN = {bool, int, float, str, type(None), FunctionType}


def plan_for(make: Callable[..., list[Step]], count: int, *arguments: Any) -> Plan:
    """The arguments are `axes`, `mode`, and the options that `make` turns into steps."""
    plan = _remembered_plan if _PLAIN.issuperset(map(type, arguments)) else _plan
    return plan(make, count, *arguments)


def run(
    make: Callable[..., list[Step]],
    input: ArrayLike,
    output: Any,
    mode: Any,
    cval: float,
    axes: Any,
    *options: Any,
) -> Any:
    """`make` turns `options` into steps, as the functions above do."""
    array = as_given(input)
    plan = plan_for(make, len(array.shape), axes, mode, *options)
    return run_plan(plan, input, array, output, cval)
