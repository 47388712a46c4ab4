"""A box is some of an array's elements: a range, with a step of 1, along each axis."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

Shape: TypeAlias = tuple[int, ...]
Box: TypeAlias = tuple[range, ...]


def whole(shape: Shape) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> Shape:
    return tuple(map(len, box))


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def key_of(box: Box) -> tuple[slice, ...]:
    return tuple(slice(each.start, each.stop) for each in box)


def key_within(box: Box, outer: Box) -> tuple[slice, ...]:
    """Indexes the box in an array that holds `outer`."""
    pairs = zip(box, outer, strict=True)
    return tuple(slice(own.start - held.start, own.stop - held.start) for own, held in pairs)


def part_of(values: Any, box: Box, outer: Box) -> Any:
    """A view of the box in an array that holds `outer`, even if it has no axes."""
    return values[(*key_within(box, outer), ...)]


def common(first: Box, second: Box) -> Box:
    pairs = zip(first, second, strict=True)
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)


def hull(first: Box, second: Box) -> Box:
    pairs = zip(first, second, strict=True)
    return tuple(range(min(a.start, b.start), max(a.stop, b.stop)) for a, b in pairs)


def covers(outer: Box, inner: Box) -> bool:
    return all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner, strict=True))


def broadcast_from(box: Box, shape: Shape) -> Box:
    """What the box needs of an array of `shape` that is broadcast."""
    pairs = zip(box[len(box) - len(shape) :], shape, strict=True)
    return tuple(range(1) if length == 1 else own for own, length in pairs)


def add_box(boxes: list[Box], box: Box) -> None:
    """Joins it with another if their hull is no more than they are apart."""
    for index, other in enumerate(boxes):
        if volume(both := hull(box, other)) <= volume(box) + volume(other):
            boxes[index] = both
            return
    boxes.append(box)


def cut(span: range, length: int) -> list[range]:
    """Its parts between multiples of `length`."""
    edges = [span.start, *range(span.start // length * length + length, span.stop, length)]
    return list(map(range, edges, [*edges[1:], span.stop]))


def grid(box: Box, lengths: Shape, order: Sequence[int] | None = None) -> Iterator[Box]:
    """The box's parts between multiples of those lengths. The last axis in `order` goes fastest."""
    order = range(len(box)) if order is None else order
    places = sorted(range(len(box)), key=order.__getitem__)
    for parts in itertools.product(*(cut(box[axis], lengths[axis]) for axis in order)):
        yield tuple(parts[place] for place in places)
