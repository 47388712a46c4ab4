"""The grey morphology of clfleet.ndimage. A `structure` gives each element of the footprint a
height, which an erosion subtracts and a dilation adds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given
from ._fallback import served
from ._filtering import as_node, converted, deliver, filtered, type_of_result
from ._footprints import extremes
from ._help import GREY
from ._nodes import Node
from ._steps import plan_of
from ._types import Integers, Modes, Output, Result, working_type
from ._ufuncs import apply_ufunc, cast
from ._windows import Axes, run

# As `extremes` takes them.
_OPENING, _CLOSING = "minimum dilation", "dilation minimum"


def _less(first: Node, second: Node) -> Node:
    return apply_ufunc(np.not_equal if first.dtype.kind == "b" else np.subtract, [first, second])


def _curvature(dilated: Node, eroded: Node, image: Node) -> Node:
    total = apply_ufunc(np.add, [dilated, eroded])
    return apply_ufunc(np.subtract, [apply_ufunc(np.subtract, [total, image]), image])


def _combined(
    combine: Callable[..., Node],
    terms: Sequence[str],
    input: ArrayLike,
    output: Output,
    mode: Modes,
    cval: float,
    axes: Integers | None,
    window: tuple[Any, ...],
) -> Result:
    """Each of the `terms` names some steps, whose result is an argument of `combine`. No steps give
    the input."""
    given = as_given(input)
    along, source = Axes(len(given.shape), axes), as_node(given)
    steps = iter(extremes(along, " ".join(terms), *window))
    modes = along.spread("mode", mode, "reflect")
    working_type(source.dtype)
    dtype = type_of_result(source.dtype, output)
    common = np.result_type(source.dtype, dtype)
    results = [
        filtered(plan_of(own, modes), source, common, cval) if own else cast(source, common)
        for own in ([next(steps) for _ in term.split()] for term in terms)
    ]
    node = converted(combine(*results), dtype, wraps=combine is _curvature)
    return deliver(node, input, given, output)


@served(GREY)
def grey_erosion(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The window's least value. A NaN wins."""
    options = "minimum", size, footprint, structure, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(GREY)
def grey_dilation(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The greatest value under the window's mirror image. A NaN wins."""
    options = "dilation", size, footprint, structure, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(GREY)
def grey_opening(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """An erosion and then a dilation, which removes what is bright and small."""
    options = _OPENING, size, footprint, structure, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(GREY)
def grey_closing(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """A dilation and then an erosion, which removes what is dark and small."""
    options = _CLOSING, size, footprint, structure, origin
    return run(extremes, input, output, mode, cval, axes, *options)


@served(GREY)
def morphological_gradient(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The dilation less the erosion."""
    window = size, footprint, structure, origin
    return _combined(_less, ["dilation", "minimum"], input, output, mode, cval, axes, window)


@served(GREY)
def morphological_laplace(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The dilation and the erosion, less twice the input. It has a sign, so in an unsigned output
    it wraps round."""
    terms, window = ["dilation", "minimum", ""], (size, footprint, structure, origin)
    return _combined(_curvature, terms, input, output, mode, cval, axes, window)


@served(GREY)
def white_tophat(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The input less its opening."""
    window = size, footprint, structure, origin
    return _combined(_less, ["", _OPENING], input, output, mode, cval, axes, window)


@served(GREY)
def black_tophat(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Integers | None = None,
) -> Result:
    """The input's closing less the input."""
    window = size, footprint, structure, origin
    return _combined(_less, [_CLOSING, ""], input, output, mode, cval, axes, window)
