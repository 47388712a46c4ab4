"""The filters of clfleet.ndimage that weigh and add."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given
from ._complex import complex_filtered, complex_type, sum_of
from ._errors import ZeroSigmaError
from ._fallback import served
from ._filtering import as_node, converted, deliver, filtered, run_plan, type_of_result
from ._help import GRADIENT, LAPLACIAN, LINEAR, ONE_AXIS
from ._nodes import Node
from ._resident import as_host
from ._steps import Plan, is_one_volume, plan_of
from ._types import Integers, Modes, Output, Result, result_type, working_type
from ._ufuncs import apply_ufunc
from ._windows import (
    Axes,
    box,
    derivative,
    gaussian,
    line,
    plan_for,
    second_differences,
    weighing,
)

_Sigmas = float | Sequence[float]


def _run(
    input: ArrayLike, output: Output, cval: complex, *arguments: Any, promotes: bool = True
) -> Result:
    """The arguments are a function that makes steps, `axes`, `mode`, and that function's options.
    If it `promotes`, SciPy makes a real type for `output` complex where it must."""
    given, (make, *rest) = as_given(input), arguments
    plan = plan_for(make, len(given.shape), *rest)
    if given.dtype.kind != "c":
        return run_plan(plan, input, given, output, cval)
    dtype = complex_type(given.dtype, output, promotes=promotes)
    return deliver(complex_filtered([plan], as_node(given), dtype, cval), input, given, output)


def _weigh(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output,
    mode: Modes,
    cval: complex,
    origin: Integers,
    axes: Integers | None,
    flips: bool,
) -> Result:
    values = as_host(weights)
    if values.dtype.kind != "c":
        return _run(input, output, cval, weighing, axes, mode, values, origin, flips)
    given = as_given(input)
    parts = values.real, values.imag if flips else -values.imag
    plans = [plan_for(weighing, len(given.shape), axes, mode, p, origin, flips) for p in parts]
    dtype = complex_type(given.dtype, output, promotes=True)
    return deliver(complex_filtered(plans, as_node(given), dtype, cval), input, given, output)


def _magnitude(terms: Sequence[Node]) -> Node:
    return apply_ufunc(np.sqrt, [sum_of([apply_ufunc(np.square, [term]) for term in terms])])


def _combined(
    combine: Callable[[Sequence[Node]], Node],
    plans: Sequence[Plan],
    input: ArrayLike,
    given: Any,
    output: Output,
    cval: complex,
) -> Result:
    """Combines the results of several filters, which are not rounded. With none it is the input."""
    source = as_node(given)
    if not plans:
        combine, plans = sum_of, [plan_of([], ["reflect"] * len(source.shape))]
    if source.dtype.kind == "c":
        dtype = complex_type(source.dtype, output, promotes=False)
        terms = [complex_filtered([plan], source, dtype, cval) for plan in plans]
    else:
        dtype = type_of_result(source.dtype, output)
        real = np.result_type(working_type(source.dtype), result_type(dtype), np.float32)
        terms = [filtered(plan, source, real, cval) for plan in plans]
    return deliver(converted(combine(terms), dtype, wraps=combine is sum_of), input, given, output)


def _gaussian_derivatives(
    along: Axes,
    order: int,
    sigma: _Sigmas,
    mode: Modes,
    *,
    truncate: float = 4.0,
    radius: int | Sequence[int | None] | None = None,
) -> list[Plan]:
    """One along each chosen axis. As in SciPy, each has that axis's mode on all sides."""
    modes, count = along.spread("mode", mode, None), along.count
    orders = order * np.eye(count, dtype=int)
    return [
        plan_for(gaussian, count, None, modes[axis], sigma, orders[axis], truncate, radius)
        for axis in along.chosen
    ]


@served(LINEAR)
def gaussian_filter(
    input: ArrayLike,
    sigma: _Sigmas,
    order: Integers = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Integers | None = None,
) -> Result:
    """The Gaussian blur, or its derivatives. Order 0, cut at 4 sigma, is the fastest."""
    options = sigma, order, truncate, radius
    return _run(input, output, cval, gaussian, axes, mode, *options, promotes=False)


@served(LINEAR, **ONE_AXIS)
def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Result:
    """The Gaussian blur along one axis, or a derivative of it."""
    if not float(sigma):
        raise ZeroSigmaError("`sigma` can't be 0")
    options = float(sigma), order, truncate, radius
    return _run(input, output, cval, gaussian, operator.index(axis), mode, *options)


@served(LINEAR)
def uniform_filter(
    input: ArrayLike,
    size: Integers = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's mean."""
    return _run(input, output, cval, box, axes, mode, size, origin)


@served(LINEAR, **ONE_AXIS)
def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Result:
    """The mean of a window along one axis."""
    return _run(input, output, cval, box, operator.index(axis), mode, line(size, origin), origin)


@served(LINEAR)
def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The sum of each window's elements, times the mirror image of the weights."""
    return _weigh(input, weights, output, mode, cval, origin, axes, True)


@served(LINEAR)
def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The sum of each window's elements times the weights, or the conjugates of complex ones."""
    return _weigh(input, weights, output, mode, cval, origin, axes, False)


@served(LINEAR, **ONE_AXIS)
def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Result:
    """As `convolve`, along one axis."""
    return _weigh(input, weights, output, mode, cval, origin, operator.index(axis), True)


@served(LINEAR, **ONE_AXIS)
def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Result:
    """As `correlate`, along one axis."""
    return _weigh(input, weights, output, mode, cval, origin, operator.index(axis), False)


@served(LINEAR)
def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Result:
    """The difference along one axis, smoothed by 1, 2, 1 along the others. It has a sign, so in an
    unsigned output it wraps round."""
    options = axis, 2, bool(cval != 0)
    return _run(input, output, cval, derivative, None, mode, *options, promotes=False)


@served(LINEAR)
def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Result:
    """As `sobel`, but smoothed by 1, 1, 1."""
    options = axis, 1, bool(cval != 0)
    return _run(input, output, cval, derivative, None, mode, *options, promotes=False)


@served(LINEAR)
def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The sum of the second differences along the axes. It has a sign, so in an unsigned output it
    wraps round."""
    given = as_given(input)
    along = Axes(len(given.shape), axes)
    if is_one_volume(sorted(along.chosen)):
        return _run(input, output, cval, second_differences, axes, mode, promotes=False)
    modes = along.spread("mode", mode, None)
    plans = [plan_for(second_differences, along.count, axis, modes[axis]) for axis in along.chosen]
    return _combined(sum_of, plans, input, given, output, cval)


@served(LINEAR, **LAPLACIAN)
def gaussian_laplace(
    input: ArrayLike,
    sigma: _Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Integers | None = None,
    **kwargs: Any,
) -> Result:
    """The sum of the Gaussian's second derivatives along the axes. It has a sign, so in an unsigned
    output it wraps round."""
    given = as_given(input)
    along = Axes(len(given.shape), axes)
    plans = _gaussian_derivatives(along, 2, along.spread("sigma", sigma, 0), mode, **kwargs)
    return _combined(sum_of, plans, input, given, output, cval)


@served(LINEAR, **GRADIENT)
def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: _Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Integers | None = None,
    **kwargs: Any,
) -> Result:
    """The length of the vector of the Gaussian's first derivatives along the axes."""
    given = as_given(input)
    plans = _gaussian_derivatives(Axes(len(given.shape), axes), 1, sigma, mode, **kwargs)
    return _combined(_magnitude, plans, input, given, output, cval)
