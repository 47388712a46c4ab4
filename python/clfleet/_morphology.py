"""The binary morphology of clfleet.ndimage.

Between rounds an image is bytes, of which any but 0 is true. The least byte of a window is then
true if all are, and the greatest if any is, so these are the grey filters."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._array import Array, Resident, as_given
from ._errors import ArgumentError
from ._fallback import served
from ._filtering import as_bytes, deliver, filtered, is_target
from ._footprints import shaped_step
from ._help import BINARY
from ._native import lib
from ._nodes import Node
from ._resident import DeviceArray, as_host, fleet_for
from ._slicing import sliced
from ._steps import plan_of
from ._storing import store
from ._structures import generate_binary_structure
from ._types import Host, Integers, Output, Result
from ._ufuncs import apply_ufunc, cast, where
from ._values import as_axes
from ._windows import Axes

_BYTE = np.dtype(np.uint8)

# Up to so many rounds are nodes of one graph. More are run at once, a batch at a time, so that they
# can stop when nothing changes.
_MOST_LAZY_ROUNDS = 64
_BATCH = 12

# One erosion or dilation, of bytes.
_Round: TypeAlias = Callable[[Node], Node]


def _inverse(image: Node) -> Node:
    return cast(apply_ufunc(np.equal, [image, 0]), _BYTE)


def _pick(along: Axes, add: Any, structure: Host, origin: Any, is_turned: bool) -> _Round:
    """Whether all or any of the structure's members are true, with 0 outside the image."""
    step = shaped_step(along, add, "structure", structure, origin, is_turned)
    if structure.any():
        plan = plan_of([step], ["constant"] * along.count)
        return lambda image: filtered(plan, image, _BYTE, 0)
    # All of no elements are true, and none of them is.
    compare = np.less if add is lib.clf_chain_dilate else np.equal
    return lambda image: cast(apply_ufunc(compare, [image, image]), _BYTE)


def _round(
    along: Axes, dilates: bool, structure: Host, origin: Any, border: bool, mask: Node | None
) -> _Round:
    """Under a border of 1, the opposite filter works on the inverse, and needs no other kernel."""
    add = lib.clf_chain_dilate if dilates != border else lib.clf_chain_erode
    pick = _pick(along, add, structure, origin, dilates)

    def once(image: Node) -> Node:
        made = _inverse(pick(_inverse(image))) if border else pick(image)
        return made if mask is None else where(mask, made, image)

    return once


def _members(along: Axes, structure: ArrayLike | None) -> Host:
    if structure is None:
        return generate_binary_structure(len(along.chosen), 1)
    return as_host(structure).astype(bool)


def _deliver_mask(image: Node, input: ArrayLike, given: Any, output: Output) -> Result:
    image = cast(image, np.dtype(bool))
    if is_target(output):
        return deliver(image, input, given, output)
    # As in SciPy, a type for `output` is ignored. A resident array has bytes for bools.
    return deliver(
        cast(image, _BYTE) if isinstance(given, DeviceArray) else image, input, given, None
    )


def _repeated(once: _Round, image: Node, count: int) -> Node:
    for _ in range(count):
        image = once(image)
    return image


def _kept(image: Node) -> Node:
    """Its values, worked out now and left on the devices."""
    store(image, kept := Resident(image.shape, _BYTE))
    return kept._node


def _differ(first: Node, second: Node) -> bool:
    return bool(Array(apply_ufunc(np.logical_xor, [first, second])).any())


def _settled(once: _Round, image: Node, count: int) -> Node:
    """After `count` rounds, or if that is under 1, once a round changes nothing. A structure that
    lacks its centre can make the image cycle, which shows as a return to an earlier state."""
    earlier, done = image, 0
    while count < 1 or count - done > _BATCH:
        image, done = _kept(_repeated(once, image, _BATCH)), done + _BATCH
        if not _differ(once(image), image):
            return image
        if count < 1 and not _differ(earlier, image):
            raise ArgumentError(
                "with this `structure` the result cycles and never settles: give `iterations`"
            )
        if (done // _BATCH).bit_count() == 1:
            earlier = image
    return _repeated(once, image, count - done)


def _run(
    dilations: list[bool],
    input: ArrayLike,
    structure: ArrayLike | None,
    iterations: int,
    mask: ArrayLike | None,
    output: Output,
    border_value: int,
    origin: Integers,
    axes: Integers | None,
) -> Result:
    """`dilations` says of each step whether it dilates."""
    try:
        count = operator.index(iterations)
    except TypeError:
        raise TypeError(f"`iterations` must be an integer, not {iterations!r}") from None
    given = as_given(input)
    image, allowed = as_bytes(given), None if mask is None else as_bytes(as_given(mask))
    if allowed is not None and allowed.shape != image.shape:
        raise ArgumentError(f"`mask` has shape {allowed.shape}, and the input {image.shape}")
    if not given.shape:  # The library needs an axis, which is then left alone.
        image, allowed = sliced(image, (None,)), allowed and sliced(allowed, (None,))
    along = Axes(len(image.shape), as_axes(axes, len(given.shape)))
    members = _members(along, structure)
    is_lazy = 1 <= count <= _MOST_LAZY_ROUNDS
    with fleet_for(input, mask, output):
        if allowed is not None and not is_lazy:
            allowed = _kept(allowed)
        for dilates in dilations:
            once = _round(along, dilates, members, origin, bool(border_value), allowed)
            image = (_repeated if is_lazy else _settled)(once, image, count)
    return _deliver_mask(image if given.shape else sliced(image, (0, ...)), input, given, output)


@served(BINARY)
def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Integers | None = None,
) -> Result:
    """True where all of the structure lies on what is not 0."""
    return _run([False], input, structure, iterations, mask, output, border_value, origin, axes)


@served(BINARY)
def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Integers | None = None,
) -> Result:
    """True where any of the structure's mirror image lies on what is not 0."""
    return _run([True], input, structure, iterations, mask, output, border_value, origin, axes)


@served(BINARY)
def binary_opening(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Integers | None = None,
) -> Result:
    """So many erosions, and then as many dilations."""
    return _run(
        [False, True], input, structure, iterations, mask, output, border_value, origin, axes
    )


@served(BINARY)
def binary_closing(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Integers | None = None,
) -> Result:
    """So many dilations, and then as many erosions."""
    return _run(
        [True, False], input, structure, iterations, mask, output, border_value, origin, axes
    )


@served(BINARY)
def binary_hit_or_miss(
    input: ArrayLike,
    structure1: ArrayLike | None = None,
    structure2: ArrayLike | None = None,
    output: Output = None,
    origin1: Integers = 0,
    origin2: Integers | None = None,
    *,
    axes: Integers | None = None,
) -> Result:
    """True where all of one structure lies on what is not 0, and all of another on 0 or outside the
    array. Returns None if `output` is an array."""
    given = as_given(input)
    along, image = Axes(len(given.shape), axes), as_bytes(given)
    hits = _members(along, structure1)
    misses = ~hits if structure2 is None else _members(along, structure2)
    fits = _pick(along, lib.clf_chain_erode, hits, origin1, False)
    origin = origin1 if origin2 is None else origin2
    touches = _pick(along, lib.clf_chain_dilate, misses, origin, False)
    found = apply_ufunc(np.logical_and, [fits(image), _inverse(touches(image))])
    result = _deliver_mask(found, input, given, output)
    return None if is_target(output) else result
