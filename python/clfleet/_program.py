"""Works out a box of some nodes: what that needs of each other node, and then the values."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ._boxes import Box, add_box, broadcast_from, covers, part_of, shape_of, volume, whole
from ._expression import Summary, run_segment, summarize_segment
from ._fleet import Fleet
from ._layouts import copy_into, pairs_in
from ._nodes import (
    Constant,
    HostFunction,
    Node,
    Reduction,
    Reinterpreted,
    Resampled,
    Source,
    View,
    walk,
)
from ._resident import DeviceArray
from ._results import new_result
from ._segments import Segment, find_segments, runs_in_expression
from ._slicing import box_under, take_view
from ._types import CODES, Host, is_direct, working_type

# What is worked out in one go: a segment, or a node that is in none.
Unit: TypeAlias = Segment | Node
Needs: TypeAlias = dict[Unit, list[Box]]
Held: TypeAlias = dict[Node, list[tuple[Box, Host | DeviceArray]]]


def is_in_memory(node: Node) -> bool:
    return isinstance(node, Source) and isinstance(node.data, np.ndarray | DeviceArray)


def is_loaded(unit: Unit) -> bool:
    """Whether its values must be given to a program, which can't make them."""
    return isinstance(unit, Reduction | Source) and not is_in_memory(unit)


def _is_usable(node: Node) -> bool:
    """Whether the library can read it where it is."""
    data = node.data if isinstance(node, Source) else None
    return isinstance(data, DeviceArray) or (isinstance(data, np.ndarray) and is_direct(data))


def _source_pieces(node: Resampled, box: Box) -> list[list[range]]:
    if _is_usable(source := node.arguments[0]):
        return [[span] for span in whole(source.shape)]
    pieces: list[list[range]] = node.mapping.needs(box)
    return pieces


def _take(held: Held, node: Node, box: Box) -> Host | DeviceArray:
    outer, values = next(each for each in held[node] if covers(each[0], box))
    return values if outer == box else part_of(values, box, outer)


def _take_to_host(held: Held, node: Node, box: Box) -> Host:
    values = _take(held, node, box)
    return values if isinstance(values, np.ndarray) else np.asarray(values, node.dtype)


def _take_joined(held: Held, node: Node, pieces: list[list[range]]) -> Host | DeviceArray:
    pairs = zip(pieces[len(pieces) - len(node.shape) :], node.shape, strict=True)
    own = [[range(1)] if length == 1 else each for each, length in pairs]
    if all(len(each) == 1 for each in own):
        return _take(held, node, tuple(each[0] for each in own))
    edges = [[0, *itertools.accumulate(map(len, each))] for each in own]
    joined = new_result([each[-1] for each in edges], node.dtype)
    places = itertools.product(*(map(slice, each, each[1:]) for each in edges))
    for part, place in zip(itertools.product(*own), places, strict=True):
        joined[place] = _take_to_host(held, node, part)
    return joined


def _take_inputs(held: Held, segment: Segment, box: Box) -> dict[Node, Host | DeviceArray]:
    pieces = segment.pieces(box)
    arrays = [node for node in segment.inputs if not isinstance(node, Constant)]
    return {node: _take_joined(held, node, pieces) for node in arrays}


class Program:
    """The roots differ, and have one shape. If they `stay`, they may be left on the devices, and
    bools are then bytes."""

    def __init__(self, fleet: Fleet, roots: Sequence[Node], *, stay: bool = False) -> None:
        nodes = walk(roots)
        self.fleet, self.roots = fleet, roots
        self._segments = find_segments(nodes, roots)
        # A segment runs when its last node's turn comes.
        self.units = list(dict.fromkeys(map(self._unit_of, reversed(nodes))))[::-1]
        self._last_use = {node: unit for unit in self.units for node in self._arguments(unit)}
        self._on_host = set() if stay else set(roots)
        for unit in self.units:
            is_expression = isinstance(unit, Segment) and runs_in_expression(unit.members[0])
            if not is_expression and not isinstance(unit, Resampled):
                self._on_host.update(self._arguments(unit))

    def _unit_of(self, node: Node) -> Unit:
        return self._segments.get(node, node)

    @staticmethod
    def _arguments(unit: Unit) -> Sequence[Node]:
        if isinstance(unit, Segment):
            return list(unit.inputs)
        return () if isinstance(unit, Reduction) else unit.arguments

    def _wants(self, unit: Unit, box: Box) -> Iterator[tuple[Node, Box]]:
        if isinstance(unit, View):
            yield unit.arguments[0], box_under(unit, box)
            return
        if isinstance(unit, Resampled):
            for part in itertools.product(*_source_pieces(unit, box)):
                yield unit.arguments[0], part
            return
        if isinstance(unit, Reinterpreted):
            yield unit.arguments[0], (*box, range(2)) if unit.dtype.kind == "c" else box[:-1]
            return
        parts = itertools.product(*unit.pieces(box)) if isinstance(unit, Segment) else [box]
        for part, node in itertools.product(parts, self._arguments(unit)):
            yield node, broadcast_from(part, node.shape)

    def needs(self, box: Box) -> Needs:
        needs: Needs = defaultdict(list)
        for root in self.roots:
            add_box(needs[self._unit_of(root)], box)
        for unit in reversed(self.units):
            for own in needs[unit]:
                for node, wanted in self._wants(unit, own):
                    add_box(needs[self._unit_of(node)], wanted)
        return needs

    def cost(self, box: Box, *, has_targets: bool) -> int:
        """The bytes that it allocates for the box. With targets in memory, a segment that has no
        other consumer needs none."""
        total = 0
        for unit, boxes in self.needs(box).items():
            if isinstance(unit, Segment):
                made = [n for n in unit.outputs if not has_targets or n not in self.roots]
                each = sum(node.dtype.itemsize for node in made)
                total += each * sum(volume(unit.padded(own)) for own in boxes)
            elif isinstance(unit, Resampled):
                total += sum(self._resampling_cost(unit, own, has_targets) for own in boxes)
            elif isinstance(unit, HostFunction) or is_loaded(unit):
                total += unit.dtype.itemsize * sum(map(volume, boxes))
        return total

    def _resampling_cost(self, node: Resampled, box: Box, has_targets: bool) -> int:
        """A source that is no array of the block's own may have to be copied."""
        made = 0 if has_targets and node in self.roots else volume(box) * node.dtype.itemsize
        source = node.arguments[0]
        if _is_usable(source) or not (
            is_in_memory(source) or isinstance(source, View | HostFunction)
        ):
            return made
        return (
            made + sum(volume(part) for _, part in self._wants(node, box)) * source.dtype.itemsize
        )

    def _new_output(self, node: Node, padded: Box, box: Box) -> Host | DeviceArray:
        if (
            node in self._on_host
            or padded != box
            or not (node.dtype in CODES or node.dtype == bool)
        ):
            return new_result(shape_of(padded), node.dtype)
        with self.fleet:
            return DeviceArray(shape_of(box), working_type(node.dtype))

    def _run_segment(
        self, segment: Segment, box: Box, held: Held, targets: Mapping[Node, Host | DeviceArray]
    ) -> None:
        padded = segment.padded(box)
        outputs = {
            node: targets[node]
            if node in targets and padded == box
            else self._new_output(node, padded, box)
            for node in segment.outputs
        }
        run_segment(self.fleet, segment, _take_inputs(held, segment, box), outputs)
        for node, values in outputs.items():
            held[node].append((box, values if padded == box else part_of(values, box, padded)))

    def _resample(
        self, node: Resampled, box: Box, held: Held, targets: Mapping[Node, Host | DeviceArray]
    ) -> None:
        pieces = _source_pieces(node, box)
        made = targets[node] if node in targets else self._new_output(node, box, box)
        src = _take_joined(held, node.arguments[0], pieces)
        node.mapping.make(self.fleet, pieces, src, box, made)
        held[node].append((box, made))

    def _run_node(self, node: Node, box: Box, held: Held) -> None:
        given = [_take_to_host(held, *want) for want in self._wants(node, box)]
        if isinstance(node, View):
            held[node].append((box, take_view(node, *given)))
        elif isinstance(node, Reinterpreted) and node.dtype.kind == "c":
            held[node].append((box, given[0].view(node.dtype)[..., 0]))
        elif isinstance(node, Reinterpreted):
            held[node].append(((*box[:-1], range(2)), pairs_in(given[0])))
        elif isinstance(node, HostFunction):
            held[node].append((box, np.asarray(node.function(*given))))
        elif isinstance(node, Constant):
            held[node].append((box, node.value))
        elif isinstance(node, Source) and is_in_memory(node):
            held[node].append((whole(node.shape), node.data))

    def _run_units(
        self,
        units: Sequence[Unit],
        box: Box,
        loaded: Held,
        targets: Mapping[Node, Host | DeviceArray],
    ) -> Held:
        needs = self.needs(box)
        held: Held = defaultdict(list, loaded)
        loaded.clear()
        for unit in units:
            for own in needs[unit]:
                if isinstance(unit, Segment):
                    self._run_segment(unit, own, held, targets if own == box else {})
                elif isinstance(unit, Resampled):
                    self._resample(unit, own, held, targets if own == box else {})
                else:
                    self._run_node(unit, own, held)
            for node in self._arguments(unit):
                if self._last_use[node] is unit and node not in self.roots:
                    held.pop(node, None)
        return held

    def summarize(self, loaded: Held, summary: Summary) -> None:
        """Of all of the only root, which runs in an expression. `loaded` is as for `run`."""
        last = self._segments[self.roots[0]]
        box = whole(last.shape)
        held = self._run_units(self.units[:-1], box, loaded, {})
        summarize_segment(self.fleet, last, _take_inputs(held, last, box), summary)

    def run(
        self, box: Box, loaded: Held, targets: Mapping[Node, Host | DeviceArray]
    ) -> list[Host | DeviceArray]:
        """`loaded` has the boxes that `needs` gives of each such node, and is used up. A root that
        has a target, of the box's shape and its own type, is written there."""
        held = self._run_units(self.units, box, loaded, targets)
        for root, target in targets.items():
            if _take(held, root, box) is not target:
                values = _take_to_host(held, root, box)
                if isinstance(target, np.ndarray):
                    copy_into(target, values)
                else:
                    target[...] = values
        return [
            (_take_to_host if root in self._on_host else _take)(held, root, box)
            for root in self.roots
            if root not in targets
        ]
