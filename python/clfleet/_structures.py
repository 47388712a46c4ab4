"""Structuring elements."""

import operator

import numpy as np

from ._types import Host


def generate_binary_structure(rank: int, connectivity: int) -> Host:
    """A footprint 3 wide along `rank` axes: the centre, and the neighbours that differ from it
    along at most `connectivity` axes."""
    offsets = np.indices((3,) * max(operator.index(rank), 0), np.int8) != 1
    return np.asarray(offsets.sum(axis=0) <= max(connectivity, 1))
