"""Divides a graph into segments: the nodes of one shape that the library runs as one expression."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ._boxes import Box, Shape
from ._native import lib
from ._nodes import Constant, Filter, Function, Node
from ._steps import filtered_axes, wrapped_axes
from ._types import CODES

# A tile makes the halos of all the filters after each, so more would mostly make those.
_MOST_FILTERS = 16

# A box's sums are grouped in runs of up to this many elements. The library also lays out an array
# by whether this many follow its filtered axes.
_RUN = 32


def runs_in_expression(node: Node) -> bool:
    if isinstance(node, Filter):
        return node.dtype in CODES
    return isinstance(node, Function)


def _lie_alike(first: Sequence[int], second: Sequence[int], shape: Shape) -> bool:
    """Whether filters along those axes have the bits together that each has alone."""
    plane, volume = sorted((first, second), key=len)
    if not plane or plane == volume:
        return True
    return len(volume) == 3 and plane == volume[1:] and math.prod(shape[plane[1] + 1 :]) < _RUN


def _aligned(spans: list[range], run: int) -> list[range]:
    """Widens them so that, once joined, each element keeps its index modulo `run`."""
    joined: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        start, stop = span.start - span.start % run, span.stop
        if joined:
            last = joined.pop()
            end = -(-last.stop // run) * run
            if end < start:
                joined.append(range(last.start, end))
            else:
                start, stop = last.start, max(stop, last.stop)
        joined.append(range(start, stop))
    return joined


@dataclass(eq=False)
class Segment:
    """A filter that no expression can hold is a segment by itself."""

    shape: Shape
    members: list[Node] = field(default_factory=list)  # Each comes before its arguments.
    outputs: list[Node] = field(default_factory=list)
    inputs: set[Node] = field(default_factory=set)
    filters: list[Filter] = field(default_factory=list)
    # For each axis, how far beyond a box of the outputs each node is needed.
    halos: dict[Node, Shape] = field(default_factory=dict)

    def takes(self, node: Node, is_output: bool) -> bool:
        inputs = (self.inputs - {node}).union(node.arguments)
        arrays = sum(not isinstance(each, Constant) for each in inputs) + len(self.outputs)
        # An input of bools takes three nodes.
        if (
            node.shape != self.shape
            or not (runs_in_expression(node) and runs_in_expression(self.members[0]))
            or arrays + is_output > lib.CLF_MAX_EXPRESSION_ARRAYS
            or len(self.members) + 1 + len(inputs) + 2 * arrays > lib.CLF_MAX_NODES
        ):
            return False
        if not isinstance(node, Filter):
            return True
        axes = filtered_axes(node.plan)
        others = [filtered_axes(each.plan) for each in self.filters]
        return len(others) < _MOST_FILTERS and all(_lie_alike(axes, o, self.shape) for o in others)

    def add(self, node: Node, is_output: bool) -> None:
        self.members.append(node)
        self.outputs += [node] * is_output
        self.inputs = (self.inputs - {node}).union(node.arguments)
        halo = self.halos.setdefault(node, (0,) * len(self.shape))
        if isinstance(node, Filter):
            self.filters.append(node)
            for step in node.plan.steps:
                reach = (max(b, n - 1 - b) for b, n in zip(step.before, step.size, strict=True))
                halo = tuple(map(sum, zip(halo, reach, strict=True)))
        for argument in node.arguments:
            self.halos[argument] = tuple(map(max, halo, self.halos.get(argument, halo)))

    def pieces(self, box: Box) -> list[list[range]]:
        """What to filter along each axis, joined as an array of its own, so that the box gets the
        whole array's bits. Under wrap, a box at one edge takes in the other too."""
        if not self.filters:
            return [[span] for span in box]
        halos = [max(each) for each in zip(*self.halos.values(), strict=True)]
        wrapped = {axis for each in self.filters for axis in wrapped_axes(each.plan)}
        steps = [step for each in self.filters for step in each.plan.steps]
        has_sums = any(step.add is lib.clf_chain_box for step in steps)
        pieces = []
        for axis, (own, halo, length) in enumerate(zip(box, halos, self.shape, strict=True)):
            # A Gaussian that is wider than its array is folded onto it.
            least = 2 * halo + 1 if halo else _RUN if any(halos[:axis]) else 0
            start = max(min(own.start - halo, length - least), 0)
            spans = [range(start, min(max(own.stop + halo, start + least), length))]
            if axis in wrapped and own.start < halo:
                spans.append(range(max(length - halo, 0), length))
            if axis in wrapped and own.stop + halo > length:
                spans.insert(0, range(min(halo, length)))
            pieces.append(_aligned(spans, _RUN if has_sums and halo else 1))
        return pieces

    def padded(self, box: Box) -> Box:
        """The joined pieces, numbered so that the box keeps its place."""
        spans = []
        for own, pieces in zip(box, self.pieces(box), strict=True):
            start = own.start - sum(len(range(p.start, min(p.stop, own.start))) for p in pieces)
            spans.append(range(start, start + sum(map(len, pieces))))
        return tuple(spans)


def find_segments(nodes: Sequence[Node], roots: Sequence[Node]) -> dict[Node, Segment]:
    """A node joins a segment that has all its consumers, so no two segments need each other."""
    segments: dict[Node, Segment] = {}
    consumers: dict[Node, set[Segment | Node]] = defaultdict(set)
    last: Segment | None = None  # That of the last root that nothing consumes.
    for node in reversed(nodes):
        if isinstance(node, Function | Filter):
            segment, *others = consumers[node] or [last]
            is_root = node in roots
            if others or not isinstance(segment, Segment) or not segment.takes(node, is_root):
                segment = Segment(node.shape)
            segment.add(node, is_root or not segment.members)
            segments[node] = segment
            last = last if consumers[node] else segment
        for argument in node.arguments:
            consumers[argument].add(segments.get(node, node))
    return segments
