"""Structuring elements."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError
from ._fallback import served
from ._help import STRUCTURES
from ._types import Host


@served(STRUCTURES)
def generate_binary_structure(rank: int, connectivity: int) -> Host:
    """A footprint 3 wide along `rank` axes: the centre, and the neighbours that differ from it
    along at most `connectivity` axes."""
    offsets = np.indices((3,) * max(operator.index(rank), 0), np.int8) != 1
    return np.asarray(offsets.sum(axis=0) <= max(connectivity, 1))


@served(STRUCTURES)
def iterate_structure(
    structure: ArrayLike, iterations: int, origin: int | Sequence[int] | None = None
) -> Any:
    """The structure whose one erosion or dilation does the work of so many by the given one. With
    an `origin`, and 2 iterations or more, it comes in a pair with its own origin."""
    given = np.array(structure)
    if iterations < 2:
        return given
    grown = given != 0
    for _ in range(iterations - 1):
        last, grown = grown, np.zeros(np.add(grown.shape, given.shape) - 1, bool)
        for corner in np.argwhere(given):
            grown[tuple(map(slice, corner, corner + last.shape))] |= last
    if origin is None:
        return grown
    origins = list(origin) if np.iterable(origin) else [origin] * given.ndim
    if len(origins) != given.ndim:
        raise ArgumentError(f"`origin` has {len(origins)} values, for {given.ndim} axes")
    return grown, [iterations * each for each in origins]
