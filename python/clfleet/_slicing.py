"""NumPy's basic slicing, of nodes."""

import operator
from typing import Any

import numpy as np

from ._boxes import Box, whole
from ._nodes import Key, Node, Source, View
from ._stored import Strided, is_stored
from ._types import Host


def is_basic(key: tuple[Any, ...]) -> bool:
    kinds = int, np.integer, slice, type(None), type(...)
    return all(isinstance(each, kinds) and not isinstance(each, bool) for each in key)


def _skipping(source: Source, key: Key) -> tuple[Node, Key]:
    """Leaves the key's steps to the stored array, and returns what remains of the key."""
    spans, rest = list(whole(source.shape)), list(key)
    for axis, place in enumerate(place for place, each in enumerate(key) if each is not None):
        if isinstance(span := key[place], range) and abs(span.step) > 1:
            turn = 1 if span.step > 0 else -1
            spans[axis], rest[place] = span[::turn], range(len(span))[::turn]
    if spans == list(whole(source.shape)):
        return source, key
    data = Strided(source.data, spans)
    return Source(data.shape, source.dtype, (), data), tuple(rest)


def sliced(node: Node, key: tuple[Any, ...]) -> Node:
    # NumPy checks the key, on an array that takes no memory.
    shape = np.shape(np.broadcast_to(np.uint8(0), node.shape)[key])
    at = key.index(...) if ... in key else len(key)
    given = sum(each is not None and each is not ... for each in key)
    key = (*key[:at], *[slice(None)] * (len(node.shape) - given), *key[at + 1 :])
    axes = iter(whole(node.shape))
    full: Key = tuple(
        None if each is None else next(axes)[each if type(each) is slice else operator.index(each)]
        for each in key
    )
    if isinstance(node, Source) and is_stored(node.data) and 0 not in shape:
        node, full = _skipping(node, full)
    return node if full == whole(node.shape) else View(shape, node.dtype, (node,), full)


def _taken(view: View, box: Box) -> list[int | range | None]:
    """The key, narrowed to a box of the view, which is not empty."""
    parts, narrowed = iter(box), list(view.key)
    for place, each in enumerate(narrowed):
        part = range(0) if isinstance(each, int) else next(parts)
        if isinstance(each, range):
            narrowed[place] = each[part.start : part.stop]
    return narrowed


def box_under(view: View, box: Box) -> Box:
    """What that box of the view needs of its argument."""
    ends = [
        (e, e) if isinstance(e, int) else (e[0], e[-1]) for e in _taken(view, box) if e is not None
    ]
    return tuple(range(min(pair), max(pair) + 1) for pair in ends)


def take_view(view: View, values: Host) -> Host:
    """`values` are those of `box_under`."""
    steps = [
        slice(None, None, each.step) if isinstance(each, range) else None if each is None else 0
        for each in view.key
    ]
    taken: Host = values[(*steps, ...)]
    return taken
