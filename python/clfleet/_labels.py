"""scipy.ndimage's functions of connected objects."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given, asarray
from ._call import Call
from ._entire import BOOL, BYTE, check_same_shape, deliver, entire_mask, give
from ._errors import ArgumentError, UnsupportedError
from ._fallback import served
from ._filtering import is_target
from ._help import BINARY, LABELS
from ._morphology import binary_dilation
from ._native import ffi, lib
from ._operands import wrap
from ._resident import as_host, fleet_for
from ._steps import output_type
from ._structures import generate_binary_structure
from ._types import Host, working_type
from ._values import as_axes
from ._whole import Data

MOST_LINKED_AXES = 3


def linked_part(structure: Host) -> Host:
    """The structure, which has 3 elements along each axis, less the first axes that it links
    nothing along. Those hold separate volumes."""
    while structure.ndim > 1 and not structure[::2].any():
        structure = structure[1]
    return np.ascontiguousarray(structure if structure.ndim else [False, structure, False], bool)


def as_arguments(structure: Host) -> tuple[int, Any]:
    if structure.ndim > MOST_LINKED_AXES:
        raise UnsupportedError(
            f"objects may be connected along an array's last {MOST_LINKED_AXES} axes, and this "
            f"structure links the last {structure.ndim}"
        )
    return structure.ndim, ffi.from_buffer("bool[]", structure)


@served(LABELS)
def label(input: ArrayLike, structure: ArrayLike | None = None, output: Any = None) -> Any:
    """Numbers the connected objects of what is not 0, in the order of their first elements.

    Returns the labels and their number, or only the number if `output` is an array."""
    shape = as_given(input).shape
    links = generate_binary_structure(len(shape), 1) if structure is None else as_host(structure)
    if links.shape != (3,) * len(shape):
        raise ArgumentError(f"`structure` must have shape {(3,) * len(shape)}, not {links.shape}")
    arguments = as_arguments(linked_part(links != 0))
    mask, count = entire_mask(input), np.zeros(1, np.uint64)
    usual = np.dtype(np.int32 if mask.size < 2**31 - 2 else np.int64)
    dtype = output.dtype if is_target(output) else output_type(usual, output)

    def fill(labels: Data) -> None:
        fleet = fleet_for(mask, labels)
        with Call() as call:
            arrays = give(call, fleet, mask), give(call, fleet, labels)
            call.own("launch", lib.clf_label, *arrays, *arguments, wrap(call, fleet, count))
            call.run()
        if count[0] > {"b1": 1, "f2": 2048}.get(dtype.str[1:], count[0]):
            raise ArgumentError(f"there are {count[0]} objects, too many for an output of {dtype}")

    wanted = output if is_target(output) else dtype
    labels = deliver(fill, working_type(dtype), input, [mask], wanted, shape)
    return int(count[0]) if is_target(output) else (labels, int(count[0]))


def _neighbours(count: int, structure: Any, origin: Any, axes: Any) -> Host | None:
    """The structure as `label` takes it, if spreading by it finds connected objects."""
    chosen = as_axes(axes, count)
    given = generate_binary_structure(len(chosen), 1) if structure is None else as_host(structure)
    is_small = given.ndim == len(chosen) and set(given.shape) <= {1, 3}
    is_centred = np.shape(origin) in ((), (len(chosen),)) and not np.any(origin)
    if not is_small or not is_centred or chosen != sorted(chosen):
        return None
    given = np.expand_dims(given != 0, [axis for axis in range(count) if axis not in chosen])
    widths = [((3 - length) // 2,) * 2 for length in given.shape]
    links = linked_part(np.pad(given, widths) if widths else given)
    is_mutual = np.array_equal(links, np.flip(links)) and links.flat[links.size // 2]
    return links if is_mutual and links.ndim <= MOST_LINKED_AXES else None


def _fill_holes(mask: Data, links: Host, filled: Data) -> None:
    fleet = fleet_for(mask, filled)
    with Call() as call:
        arrays = give(call, fleet, mask), give(call, fleet, filled)
        call.own("launch", lib.clf_fill_holes, *arrays, *as_arguments(links), 1)
        call.run()


@served(BINARY)
def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Any = None,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Adds to a mask the zeros that `structure` can't reach from outside the array. Returns None if
    `output` is an array."""
    wanted = output if is_target(output) else BOOL
    if (links := _neighbours(len(as_given(input).shape), structure, origin, axes)) is None:
        zeros = asarray(input) == 0
        outside = binary_dilation(zeros & False, structure, -1, zeros, None, 1, origin, axes=axes)
        result = deliver(asarray(~outside).store, BYTE, input, [], wanted, zeros.shape)
    else:
        mask = entire_mask(input)
        result = deliver(partial(_fill_holes, mask, links), BYTE, input, [mask], wanted, mask.shape)
    return None if is_target(output) else result


@served(BINARY)
def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilates the input within `mask` until nothing changes. With a symmetric structure of up to 3
    elements along each axis, the time does not depend on how far it spreads."""
    if (links := _neighbours(len(as_given(input).shape), structure, origin, axes)) is None:
        return binary_dilation(input, structure, -1, mask, output, border_value, origin, axes=axes)
    seeds, within = entire_mask(input), None if mask is None else entire_mask(mask)
    if within is not None:
        check_same_shape("mask", within, seeds)

    def fill(reached: Data) -> None:
        fleet = fleet_for(seeds, within, reached)
        with Call() as call:
            arrays = [give(call, fleet, each) for each in (seeds, within, reached)]
            options = *as_arguments(links), bool(border_value), 1
            call.own("launch", lib.clf_propagate, *arrays, *options)
            call.run()

    wanted = output if is_target(output) else BOOL
    return deliver(fill, BYTE, input, [seeds, within], wanted, seeds.shape)
