"""The grey morphology of clfleet.ndimage. A `structure` gives each element of the footprint a
height, which an erosion subtracts and a dilation adds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given
from ._filtering import as_node, deliver, filtered, type_of_result
from ._footprints import extremes
from ._steps import plan_of
from ._types import Integers, Modes, Output, Result, working_type
from ._ufuncs import apply_ufunc, cast
from ._windows import Axes, run

# As `extremes` takes them.
_OPENING, _CLOSING = "minimum dilation", "dilation minimum"


def _difference(
    first: str,
    second: str,
    input: ArrayLike,
    output: Output,
    mode: Modes,
    cval: float,
    axes: Integers | None,
    window: tuple[Any, ...],
) -> Result:
    """The result of the first steps less that of the second. No steps give the input."""
    given = as_given(input)
    along, source = Axes(len(given.shape), axes), as_node(given)
    steps = extremes(along, f"{first} {second}", *window)
    modes, count = along.spread("mode", mode, "reflect"), len(first.split())
    working_type(source.dtype)
    dtype = type_of_result(source.dtype, output)
    common = np.result_type(source.dtype, dtype)
    terms = [
        filtered(plan_of(own, modes), source, common, cval) if own else cast(source, common)
        for own in (steps[:count], steps[count:])
    ]
    node = apply_ufunc(np.not_equal if common.kind == "b" else np.subtract, terms)
    if common != dtype:  # A filter with no steps rounds and saturates.
        node = filtered(plan_of([], modes), node, dtype, 0)
    return deliver(node, input, given, output)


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
    return _difference("dilation", "minimum", input, output, mode, cval, axes, window)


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
    return _difference("", _OPENING, input, output, mode, cval, axes, window)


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
    return _difference(_CLOSING, "", input, output, mode, cval, axes, window)
