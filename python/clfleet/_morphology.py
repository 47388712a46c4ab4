"""The binary morphology of clfleet.ndimage.

Between rounds an image is bytes, of which any but 0 is true. The least byte of a window is then
true if all are, and the greatest if any is, so these are the grey filters. `brute_force` only picks
one of SciPy's methods, and is ignored."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._array import Array, Resident, as_given
from ._errors import ArgumentError
from ._filtering import as_bytes, deliver, filtered, is_target
from ._footprints import shaped_step
from ._native import lib
from ._nodes import Node
from ._resident import DeviceArray, as_host, fleet_for
from ._steps import plan_of
from ._storing import store
from ._structures import generate_binary_structure
from ._types import Integers, Output, Result
from ._ufuncs import apply_ufunc, cast, where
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


def _round(
    along: Axes, dilates: bool, structure: Any, origin: Any, border: bool, mask: Node | None
) -> _Round:
    """The library's border is 0. Under one of 1, the opposite filter works on the inverse."""
    add = lib.clf_chain_dilate if dilates != border else lib.clf_chain_erode
    step = shaped_step(along, add, "structure", structure, origin, dilates)
    plan, is_empty = plan_of([step], ["constant"] * along.count), not structure.any()

    def once(image: Node) -> Node:
        if is_empty:  # All of no elements are true, and none of them is.
            made = cast(apply_ufunc(np.less if dilates else np.equal, [image, image]), _BYTE)
        elif border:
            made = _inverse(filtered(plan, _inverse(image), _BYTE, 0))
        else:
            made = filtered(plan, image, _BYTE, 0)
        return made if mask is None else where(mask, made, image)

    return once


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
    along, image = Axes(len(given.shape), axes), as_bytes(given)
    if structure is None:
        structure = generate_binary_structure(len(along.chosen), 1)
    members = as_host(structure).astype(bool)
    allowed = None if mask is None else as_bytes(as_given(mask))
    if allowed is not None and allowed.shape != image.shape:
        raise ArgumentError(f"`mask` has shape {allowed.shape}, and the input {image.shape}")
    is_lazy = 1 <= count <= _MOST_LAZY_ROUNDS
    with fleet_for(input, mask, output):
        if allowed is not None and not is_lazy:
            allowed = _kept(allowed)
        for dilates in dilations:
            once = _round(along, dilates, members, origin, bool(border_value), allowed)
            image = (_repeated if is_lazy else _settled)(once, image, count)
    image = cast(image, np.dtype(bool))
    if is_target(output):
        return deliver(image, input, given, output)
    # As in SciPy, a type for `output` is ignored. A resident array has bytes for bools.
    return deliver(
        cast(image, _BYTE) if isinstance(given, DeviceArray) else image, input, given, None
    )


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
    """True where all of the structure lies on what is not 0. Only what `mask` has can change.
    With `iterations` under 1, it is repeated until nothing changes."""
    return _run([False], input, structure, iterations, mask, output, border_value, origin, axes)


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
    """True where any of the structure's mirror image lies on what is not 0. `mask` and
    `iterations` are as in `binary_erosion`."""
    return _run([True], input, structure, iterations, mask, output, border_value, origin, axes)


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
