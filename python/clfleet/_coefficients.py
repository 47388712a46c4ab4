"""A spline's coefficients as nodes, for when the library is not to make them in passing."""

import dataclasses
import math

import numpy as np

from ._nodes import Node, Resampled
from ._splines import Mapping
from ._types import Host

# Under these modes the coefficients beyond an edge are no copies of those within. After the first
# number of them they no longer change. More axes get only SciPy's number, for the memory's sake.
_PADDED_MODES, _PAD, _THIN_PAD, _FEW_AXES = ("nearest", "grid-constant"), 48, 12, 3

# The library's prefilter adds about so many elements to each axis. That matters if it makes an
# array so many times as large, and at least so large.
_MARGIN, _MOST_GROWTH, _SMALL = 64, 8, 1 << 22

# It adds none to so short an axis, if its slices are so large and the mode repeats the array.
_SHORT_LENGTH, _LEAST_SLICE = 48, 64

_F64 = np.dtype(np.float64)


def _along(mapping: Mapping) -> Host:
    return np.ones(len(mapping.shape), bool) if mapping.along is None else mapping.along


def _pads(mapping: Mapping) -> Host:
    along = _along(mapping)
    pad = _PAD if along.sum() <= _FEW_AXES else _THIN_PAD
    pads: Host = along * (pad if mapping.spline.mode in _PADDED_MODES else 0)
    return pads


def has_prefilter(mapping: Mapping) -> bool:
    spline = mapping.spline
    return spline.order > 1 and bool(spline.prefilters or spline.gives_coefficients)


def _margins(mapping: Mapping) -> list[int]:
    shape, repeats = mapping.shape, mapping.spline.mode not in _PADDED_MODES
    return [
        0
        if repeats and length <= _SHORT_LENGTH and math.prod(shape[axis + 1 :]) >= _LEAST_SLICE
        else _MARGIN
        for axis, length in enumerate(shape)
    ]


def is_mostly_margin(mapping: Mapping) -> bool:
    """Whether its axes are so short, or so many, that they are better prefiltered one at a time."""
    at_once = math.prod((mapping.shape + _along(mapping) * _margins(mapping)).tolist())
    in_turn = math.prod((mapping.shape + 2 * _pads(mapping)).tolist())
    return at_once > max(_MOST_GROWTH * in_turn, _SMALL)


def with_coefficients(node: Node, mapping: Mapping) -> tuple[Node, Mapping]:
    """The coefficients, and a mapping with no prefilter that gives the same from those."""
    along, pads = _along(mapping), _pads(mapping)
    turns = np.diag(along)[along] if is_mostly_margin(mapping) else [along]
    making = dataclasses.replace(mapping.spline, gives_coefficients=True)
    for axes in turns:
        shape = tuple((node.shape + 2 * pads * axes).tolist())
        own = Mapping(making, node.shape, offset=-pads * axes, along=axes)
        node = Resampled(shape, _F64, (node,), own)
    order = 0 if mapping.spline.gives_coefficients else making.order
    plain = dataclasses.replace(making, order=order, prefilters=False, gives_coefficients=False)
    offset = pads if mapping.offset is None else pads + mapping.offset
    return node, dataclasses.replace(mapping, spline=plain, shape=node.shape, offset=offset)
