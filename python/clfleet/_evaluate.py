"""Evaluates nodes a block at a time. While the devices work on one block, threads read the next
from stored arrays, and write the last to them."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ._aliases import may_overlap
from ._block_shape import choose_blocks
from ._boxes import Box, Shape, covers, key_of, part_of, shape_of, volume, whole
from ._errors import ArgumentError
from ._fleet import Fleet
from ._in_place import commit, scratch_like
from ._nodes import Known, Node, Reduction, Source, View, walk
from ._operands import check_writable
from ._program import Held, Program, is_in_memory, is_loaded
from ._progress import Progress
from ._reading import Reader, slabs
from ._resident import DeviceArray, fleet_for
from ._results import new_result
from ._stored import arrays_behind, chunk_edges, is_stored, place_of, written_unit
from ._types import Host
from ._ufuncs import cast

# What one block may allocate: beside arrays that are in memory, and beside stored ones. Two of the
# second kind are under way at once, with parts of chunks that later ones need.
BLOCK_BYTES, STORED_BLOCK_BYTES = 2 << 30, 288 << 20

_MOST_THREADS = 16


def fleet_of(roots: Sequence[Node]) -> Fleet:
    nodes = walk(roots, enters_reductions=True)
    return fleet_for(*(node.data for node in nodes if isinstance(node, Source)))


def _wait(futures: list[Future[None]]) -> None:
    while futures:
        futures.pop().result()


@contextlib.contextmanager
def _threads() -> Iterator[Executor]:
    """After an error or an interrupt, what has begun ends, and nothing else begins."""
    threads = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)) + 1, _MOST_THREADS), "clfleet")
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


class Evaluation:
    """A box of some nodes that have one shape. `targets` has an array for each, or is empty."""

    def __init__(
        self, roots: Sequence[Node], box: Box, known: Known, targets: Sequence[Any] = ()
    ) -> None:
        self._program = Program(fleet_of(roots), roots, stay=not targets)
        self._box, self._known, self._targets = box, known, targets
        self._loaded = [
            unit for unit in self._program.units if isinstance(unit, Node) and is_loaded(unit)
        ]
        self._sources = [node for node in self._loaded if isinstance(node, Source)]
        self.blocks = self._choose_blocks() if volume(box) else []

    def _units(self) -> list[Shape]:
        """Blocks write whole chunks, and if they can, read whole ones too."""
        written = read = (1,) * len(self._box)
        for unit in filter(None, map(written_unit, self._targets)):
            written = tuple(map(math.lcm, written, unit))
        for source in self._sources:
            if source.shape == self._program.roots[0].shape and (edges := chunk_edges(source.data)):
                read = tuple(max(each[1], 1) for each in edges)
        return [tuple(-(-r // w) * w for r, w in zip(read, written, strict=True)), written]

    def _choose_blocks(self) -> list[Box]:
        is_streamed = bool(self._sources) or any(map(is_stored, self._targets))
        residents = [each for each in self._program.units if isinstance(each, Source)]
        if not is_streamed and any(isinstance(each.data, DeviceArray) for each in residents):
            return [self._box]
        has_targets = bool(self._targets) and not is_streamed
        copied = sum(root.dtype.itemsize for root in self._program.roots if is_in_memory(root))

        def cost(box: Box) -> int:
            return self._program.cost(box, has_targets=has_targets) + is_streamed * copied * volume(
                box
            )

        most = STORED_BLOCK_BYTES if is_streamed else BLOCK_BYTES
        if cost(self._box) <= most:
            return [self._box]
        has_targets = False
        return choose_blocks(self._box, cost, most, self._units())

    def _reduce(self, node: Reduction, box: Box, keeps: bool) -> tuple[Box, Host]:
        parts = self._known.setdefault(node, [])
        found = next((each for each in parts if covers(each[0], box)), None)
        if found is None:
            found = box, node.compute(box, self._known)
            parts += [found] * keeps
        return found

    def _reduce_small(self) -> None:
        """Every block may need the same part of a reduction, so one that fits is made once."""
        for node, boxes in self._program.needs(self._box).items():
            if not isinstance(node, Reduction):
                continue
            for box in boxes:
                if volume(box) * node.dtype.itemsize <= STORED_BLOCK_BYTES:
                    self._reduce(node, box, keeps=True)

    def _readers(self) -> dict[Node, Reader]:
        needs = [self._program.needs(block) for block in self.blocks] if self._sources else []
        far_bytes = STORED_BLOCK_BYTES // (3 * max(len(self._sources), 1))
        return {
            node: Reader(node.data, node.dtype, [each[node] for each in needs], far_bytes)
            for node in self._sources
        }

    def _start_reading(
        self, threads: Executor, readers: dict[Node, Reader], index: int
    ) -> tuple[Held, list[Future[None]]]:
        held: Held = {}
        futures = []
        for node, reader in readers.items() if index < len(self.blocks) else ():
            boxes, started = reader.start(threads, index)
            held[node] = list(boxes)
            futures += started
        return held, futures

    def is_written_apart(self, target: Any) -> bool:
        """Whether a block is made first and then assigned to it, since it has no views."""
        return is_stored(target) or (isinstance(target, DeviceArray) and len(self.blocks) > 1)

    def _run_block(self, block: Box, held: Held) -> list[Host | DeviceArray]:
        for node in self._loaded:
            if isinstance(node, Reduction):
                boxes = self._program.needs(block)[node]
                held[node] = [self._reduce(node, box, keeps=False) for box in boxes]
        targets = {
            root: target if block == self._box else part_of(target, block, self._box)
            for root, target in zip(self._program.roots, self._targets, strict=False)
            if not self.is_written_apart(target)
        }
        return self._program.run(block, held, targets)

    def each_block(self, take: Callable[[Box, list[Any], Executor], list[Future[None]]]) -> None:
        """Gives `take` the values of the roots whose targets are written apart, or of all if there
        are none. What it starts is waited for before its next call."""
        if not self.blocks:
            return
        self._reduce_small()
        readers = self._readers()
        writing: list[Future[None]] = []
        with _threads() as threads, Progress(len(self.blocks)) as progress:
            ahead = self._start_reading(threads, readers, 0)
            for index, block in enumerate(self.blocks):
                held, reading = ahead
                _wait(reading)
                ahead = self._start_reading(threads, readers, index + 1)
                values = self._run_block(block, held)
                _wait(writing)
                writing = take(block, values, threads)
                del values
                progress.show(index + 1)
            _wait(writing)


def _start_writing(
    threads: Executor, target: Any, block: Box, values: Host
) -> Iterator[Future[None]]:
    unit = written_unit(target)
    for part in slabs(block, values.itemsize, unit) if unit else [block]:
        yield threads.submit(target.__setitem__, key_of(part), part_of(values, part, block))


def _overlap(first: Any, second: Any) -> bool:
    if is_stored(first) or is_stored(second):
        return is_stored(first) and is_stored(second) and place_of(first) == place_of(second)
    plain = [np.asarray(each) if isinstance(each, np.ndarray) else each for each in (first, second)]
    return may_overlap(*plain)


def _store_alike(nodes: list[Node], targets: list[Any], known: Known) -> None:
    """Nodes of one shape and their targets' types."""
    # Each target needs a root of its own.
    roots = [n if n not in nodes[:i] else _copy_of(n) for i, n in enumerate(nodes)]
    evaluation = Evaluation(roots, whole(roots[0].shape), known, targets)
    stored = list(filter(evaluation.is_written_apart, targets))

    def write(block: Box, values: list[Any], threads: Executor) -> list[Future[None]]:
        pairs = zip(stored, values, strict=True)
        return [
            each for target, own in pairs for each in _start_writing(threads, target, block, own)
        ]

    evaluation.each_block(write)


def _copy_of(node: Node) -> Node:
    return View(node.shape, node.dtype, (node,), whole(node.shape))


def _check_target(node: Node, target: Any) -> None:
    if not (is_stored(target) and hasattr(target, "__setitem__")):
        check_writable("output", target)
    if tuple(target.shape) != node.shape:
        raise ArgumentError(
            f"`output` has shape {tuple(target.shape)}, and the result {node.shape}"
        )


def _scratch_for(target: Any) -> Host | DeviceArray:
    if not is_stored(target):
        return scratch_like(target if isinstance(target, DeviceArray) else np.asarray(target))
    if math.prod(target.shape) * target.dtype.itemsize > BLOCK_BYTES:
        raise ArgumentError(
            "the output is also a source, and too large to be made in memory first: "
            "store the result in another array"
        )
    return new_result(target.shape, target.dtype)


def store(nodes: Sequence[Node], targets: Sequence[Any]) -> None:
    """Converts as an assignment does. A target that is a source is written last, from a copy."""
    found = (node.data for node in walk(nodes, enters_reductions=True) if isinstance(node, Source))
    sources = [inner for data in found for inner in arrays_behind(data)]
    by_shape: dict[Shape, tuple[list[Node], list[Any]]] = {}
    copies = []
    for node, target in zip(nodes, targets, strict=True):
        _check_target(node, target)
        if any(_overlap(source, target) for source in sources):
            copies.append((target, _scratch_for(target)))
            target = copies[-1][1]
        roots, arrays = by_shape.setdefault(node.shape, ([], []))
        roots.append(cast(node, target.dtype.newbyteorder("=")))
        arrays.append(np.asarray(target) if isinstance(target, np.ndarray) else target)
    known: Known = {}
    for roots, arrays in by_shape.values():
        _store_alike(roots, arrays, known)
    for target, copy in copies:
        if is_stored(target):
            target[key_of(whole(copy.shape))] = copy
        else:
            commit(target if isinstance(target, DeviceArray) else np.asarray(target), copy)


def compute(nodes: Sequence[Node]) -> list[Host]:
    results = [new_result(node.shape, node.dtype) for node in nodes]
    store(nodes, results)
    return results


class Pieces:
    """A box of a node, for reductions to go through. If it is one block, that is made only once,
    and may be left on the devices."""

    def __init__(self, node: Node, box: Box, known: Known) -> None:
        self._evaluation = Evaluation([node], box, known)
        self.count = len(self._evaluation.blocks)
        self._only = None if self.count else (box, np.empty(shape_of(box), node.dtype))

    def each(self, take: Callable[[Box, Any], object]) -> None:
        def pass_on(block: Box, values: list[Any], _: Executor) -> list[Future[None]]:
            self._only = (block, values[0]) if self.count == 1 else None
            take(block, values[0])
            return []

        if self._only:
            take(*self._only)
        else:
            self._evaluation.each_block(pass_on)
