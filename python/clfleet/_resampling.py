"""scipy.ndimage's resampling by affine maps, and its spline filters."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._aliases import may_overlap
from ._array import as_given
from ._boxes import Shape, whole
from ._coefficients import has_prefilter, is_mostly_margin, with_coefficients
from ._complex import complex_type
from ._errors import ArgumentError, UnsupportedError, warn
from ._fallback import served
from ._filtering import as_node, deliver, is_target
from ._fleet import current_fleet
from ._help import RESAMPLING, SPLINES
from ._native import lib
from ._nodes import Node, Resampled, Source
from ._results import new_result
from ._splines import Mapping, Spline
from ._types import DType, Host, Output, Result, is_direct, result_type, working_type
from ._ufuncs import cast, on_host
from ._values import as_axes

Reals = float | Sequence[float]

# A spline's coefficients have no constant beyond the edge, nor a last one that goes on.
_FILTER_MODES = {
    "nearest": "reflect",
    "constant": "mirror",
    "grid-constant": "mirror",
    "wrap": "mirror",
}


def spline_of(order: int, mode: str, cval: Any, prefilter: bool) -> Spline:
    return Spline(operator.index(order), mode, cval, prefilter)


def check_axis_count(name: str, shape: Sequence[int]) -> None:
    if not len(shape):
        raise ArgumentError(f"the {name} must have at least one axis")
    if len(shape) > lib.CLF_MAX_AXES:
        raise UnsupportedError(f"the {name} may have {lib.CLF_MAX_AXES} axes, not {len(shape)}")


def type_for(input: DType, output: Any) -> DType:
    if input.kind == "c":
        return complex_type(input, output, promotes=True)
    dtype: DType = np.dtype(
        input if output is None else output.dtype if is_target(output) else output
    )
    return np.dtype(dtype.type)


def joined(real: Host, imaginary: Host) -> Host:
    values = np.empty(real.shape, np.result_type(real, np.complex64))
    values.real, values.imag = real, imaginary
    return values


def resampled(node: Node, mapping: Mapping, shape: Shape, dtype: DType) -> Node:
    if node.dtype.kind == "c":
        parts = []
        for part in np.real, np.imag:
            spline = dataclasses.replace(mapping.spline, cval=part(mapping.spline.cval))
            own = dataclasses.replace(mapping, spline=spline)
            parts.append(resampled(on_host(part, [node]), own, shape, np.finfo(dtype).dtype))
        return cast(on_host(joined, parts), dtype)
    working_type(node.dtype)
    if has_prefilter(mapping) and is_mostly_margin(mapping):
        node, mapping = with_coefficients(node, mapping)
    made = result_type(np.finfo(dtype).dtype if dtype.kind == "c" else dtype)
    return cast(Resampled(shape, made, (node,), mapping), dtype)


def _is_one_job(node: Node, given: Any, output: Output) -> bool:
    """Whether the library can work in the arrays as they are, which spares a small call the time
    of an evaluation."""
    if not (isinstance(node, Resampled) and isinstance(node.arguments[0], Source)):
        return False
    arrays = [given, output] if is_target(output) else [given]
    if not all(type(each) is np.ndarray and is_direct(each) for each in arrays):
        return False
    return not is_target(output) or (
        output.shape == node.shape and output.flags.writeable and not may_overlap(given, output)
    )


def _run(input: ArrayLike, given: Any, mapping: Mapping, shape: Shape, output: Output) -> Result:
    check_axis_count("output", shape)
    if min(shape) < 0:
        raise ArgumentError(f"the output can't have the shape {shape}")
    dtype = type_for(given.dtype, output)
    node = resampled(as_node(given), mapping, shape, dtype)
    if not _is_one_job(node, given, output):
        return deliver(node, input, given, output)
    made = output if is_target(output) else new_result(shape, dtype)
    pieces = [[span] for span in whole(given.shape)]
    mapping.make(current_fleet(), pieces, given, whole(shape), made)
    return made


def _source(input: ArrayLike) -> Any:
    check_axis_count("input", (given := as_given(input)).shape)
    return given


def _each_axis(name: str, given: Any, count: int) -> Host:
    values = np.asarray(given, float)
    if values.shape not in ((), (count,)):
        raise ArgumentError(f"`{name}` has shape {values.shape}, for {count} axes")
    return np.broadcast_to(values, count)


def _mapping(
    spline: Spline, source: Shape, shape: Shape, matrix: Host, shift: Any, offset: Any
) -> Mapping:
    """Leaves out the axes that it would only copy."""
    along = None
    if len(source) == len(shape) and spline.meets_elements:
        differs = matrix != np.eye(len(source))
        along = differs.any(0) | differs.any(1) | (shift + offset != 0) | np.greater(shape, source)
    return Mapping(spline, source, matrix, shift, offset, along)


@served(RESAMPLING)
def shift(
    input: ArrayLike,
    shift: Reals,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Result:
    """Moves the array by `shift` elements, which may differ for each axis."""
    spline, given = spline_of(order, mode, cval, prefilter), _source(input)
    shape, count = given.shape, len(given.shape)
    back = -_each_axis("shift", shift, count)
    mapping = _mapping(spline, shape, shape, np.eye(count), back, np.zeros(count))
    return _run(input, given, mapping, shape, output)


@served(RESAMPLING)
def zoom(
    input: ArrayLike,
    zoom: Reals,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Result:
    """Makes each axis `zoom` times as long, rounded to a whole number. The middles of the outer
    elements stay where they are, or with `grid_mode` their far edges do."""
    spline, given = spline_of(order, mode, cval, prefilter), _source(input)
    factors = _each_axis("zoom", zoom, len(given.shape))
    shape = tuple(round(n * z) for n, z in zip(given.shape, factors.tolist(), strict=True))
    if grid_mode and mode in ("constant", "wrap"):
        warn(f"It is recommended to use mode 'grid-{mode}' with `grid_mode`", UserWarning)
    ends = 0 if grid_mode else 1
    scales = [
        (n - ends) / (m - ends) if m > ends else 1 for n, m in zip(given.shape, shape, strict=True)
    ]
    half = np.full(len(shape), 0.5 if grid_mode else 0)
    mapping = _mapping(spline, given.shape, shape, np.diag(scales), half, -half)
    return _run(input, given, mapping, shape, output)


def _without_last_column(matrix: Host, count: int) -> tuple[Host, Host]:
    """The matrix and the offset, from one in homogeneous coordinates."""
    if len(matrix) > count and not np.array_equal(matrix[count], np.arange(count + 1) == count):
        raise ArgumentError(
            f"a homogeneous `matrix` must end in a row of 0s and a 1, not {matrix[count]}"
        )
    return matrix[:count, :count], matrix[:count, count]


@served(RESAMPLING)
def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: Reals = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Result:
    """The output at `index` is the input at `matrix @ index + offset`.

    A `matrix` of one axis is a diagonal. One with an extra column, and perhaps an extra row, has
    the offset there. `output_shape` is by default that of `output`, or else of the input."""
    spline, given = spline_of(order, mode, cval, prefilter), _source(input)
    if output_shape is None:
        output_shape = (output if is_target(output) else given).shape
    shape, count = tuple(map(operator.index, output_shape)), len(given.shape)
    numbers = np.asarray(matrix, float)
    if numbers.shape in ((count, count + 1), (count + 1, count + 1)):
        numbers, offsets = _without_last_column(numbers, count)
    else:
        offsets = _each_axis("offset", offset, count)
    shifts = np.zeros(len(shape))
    if numbers.shape == (count,) == (len(shape),):
        # SciPy adds the offset first then, and its rounding decides which side of an edge wins.
        shifts = np.divide(offsets, numbers, out=shifts, where=numbers != 0)
        numbers, offsets = np.diag(numbers), np.where(numbers != 0, 0, offsets)
    if numbers.shape != (count, len(shape)):
        raise ArgumentError(
            f"`matrix` has shape {numbers.shape}, for an input of {count} axes and an output of "
            f"{len(shape)}"
        )
    mapping = _mapping(spline, given.shape, shape, numbers, shifts, offsets)
    return _run(input, given, mapping, shape, output)


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """Whole quarter turns are taken out first, so that they are exact."""
    quarters = int((abs(degrees) + 45) // 90)
    rest = math.radians(abs(degrees) - 90 * quarters)
    cosine, sine = math.cos(rest), math.sin(rest)
    for _ in range(quarters % 4):
        cosine, sine = -sine, cosine
    return cosine, -sine if degrees < 0 else sine


def _plane_of(axes: Any, count: int) -> list[int]:
    if count < 2:
        raise ArgumentError("a rotation needs an input of at least 2 axes")
    if len(axes := list(axes)) != 2 or not all(float(axis).is_integer() for axis in axes):
        raise ArgumentError(f"`axes` must be two integers, not {axes}")
    return sorted(as_axes(map(int, axes), count))


@served(RESAMPLING, axes="The two axes of the plane to turn in.")
def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Result:
    """Turns the array about its centre by `angle` degrees, in the plane of two `axes`. With
    `reshape` the output is large enough for all of it, and otherwise it has the input's shape."""
    spline, given = spline_of(order, mode, cval, prefilter), as_given(input)
    plane, count = _plane_of(axes, len(given.shape)), len(given.shape)
    check_axis_count("input", given.shape)
    cosine, sine = _cosine_and_sine(float(angle))
    turn, shape = np.array([[cosine, sine], [-sine, cosine]]), np.array(given.shape)
    sides = shape[plane]
    if reshape:
        shape[plane] = np.floor(abs(turn) @ sides + 0.5)
    matrix, offset = np.eye(count), np.zeros(count)
    matrix[np.ix_(plane, plane)] = turn
    offset[plane] = (sides - 1) / 2 - turn @ ((shape[plane] - 1) / 2)
    along = np.isin(range(count), plane)
    mapping = Mapping(spline, given.shape, matrix, None, offset, along)
    return _run(input, given, mapping, tuple(shape.tolist()), output)


def _coefficients(input: ArrayLike, order: int, axes: Any, output: Output, mode: str) -> Result:
    spline, given = spline_of(order, mode, 0, False), as_given(input)
    if not given.shape and not as_axes(axes, 0):
        node = cast(as_node(given), type_for(given.dtype, output))
        return deliver(node, input, given, output)
    check_axis_count("input", given.shape)
    spline = Spline(spline.order, _FILTER_MODES.get(mode, mode), gives_coefficients=True)
    along = np.isin(range(len(given.shape)), as_axes(axes, len(given.shape)))
    return _run(input, given, Mapping(spline, given.shape, along=along), given.shape, output)


@served(SPLINES)
def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Result:
    """The coefficients of the spline, of `order` 2 to 5, that passes through the elements. They are
    an input for the resampling functions with `prefilter=False`."""
    if order < 2:
        raise ArgumentError(f"`order` is 2 to {lib.CLF_MAX_SPLINE_ORDER}, not {order}")
    return _coefficients(input, order, None, output, mode)


@served(SPLINES)
def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> Result:
    """As `spline_filter`, along one axis. Orders 0 and 1 copy the input."""
    return _coefficients(input, order, [axis], output, mode)
