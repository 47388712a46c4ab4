"""Evaluates nodes a block at a time. While the devices work on one block, threads read the next
from stored arrays, and write the last to them."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ._block_shape import choose_blocks
from ._boxes import Box, Shape, covers, part_of, shape_of, volume, whole
from ._expression import Summary
from ._fleet import Fleet
from ._nodes import Known, Node, Reduction, Source, walk
from ._program import Held, Program, is_in_memory, is_loaded
from ._progress import Progress
from ._reading import Reader
from ._resident import DeviceArray, fleet_for
from ._segments import runs_in_expression
from ._stored import chunk_edges, is_stored, written_unit
from ._types import Host

# What one block may allocate: beside arrays that are in memory, and beside stored ones. Two of the
# second kind are under way at once, with parts of chunks that later ones need.
BLOCK_BYTES, STORED_BLOCK_BYTES = 2 << 30, 288 << 20

_MOST_THREADS = 16
_MOST_NESTED = 32


def fleet_of(roots: Sequence[Node]) -> Fleet:
    nodes = walk(roots, enters_reductions=True)
    return fleet_for(*(node.data for node in nodes if isinstance(node, Source)))


def _reduce_in_order(roots: Sequence[Node], known: Known) -> None:
    """Each reduction would otherwise ask for the one before it, and Python's stack is short."""
    found = [node for node in walk(roots, enters_reductions=True) if isinstance(node, Reduction)]
    for node in found if len(found) > _MOST_NESTED else ():
        known[node] = []
        if volume(box := whole(node.shape)) * node.dtype.itemsize <= STORED_BLOCK_BYTES:
            known[node].append((box, node.compute(box, known)))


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
        self._reductions = [node for node in self._loaded if isinstance(node, Reduction)]
        self._last_parts: Known = {}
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
        sources = [each for each in self._program.units if isinstance(each, Source)]
        if not is_streamed and any(isinstance(each.data, DeviceArray) for each in sources):
            return [self._box]
        copied = sum(root.dtype.itemsize for root in self._program.roots if is_in_memory(root))

        def cost(box: Box, *, has_targets: bool = False) -> int:
            copies = copied * volume(box) if is_streamed else 0
            return self._program.cost(box, has_targets=has_targets) + copies

        most = STORED_BLOCK_BYTES if is_streamed else BLOCK_BYTES
        if cost(self._box, has_targets=bool(self._targets) and not is_streamed) <= most:
            return [self._box]
        return choose_blocks(self._box, cost, most, self._units())

    def _reduce(self, node: Reduction, box: Box, parts: list[tuple[Box, Host]]) -> tuple[Box, Host]:
        """Takes it from `parts`, or from what is known, if it can."""
        candidates = *self._known.get(node, ()), *parts
        found = next((each for each in candidates if covers(each[0], box)), None)
        return found or (box, node.compute(box, self._known))

    def _prepare_reductions(self) -> None:
        """Many blocks may need the same part of a reduction. One that fits is made once, now.
        Blocks that share a part of a larger one are put together."""
        needs, large = self._program.needs(self._box), []
        for node in self._reductions:
            if sum(map(volume, needs[node])) * node.dtype.itemsize > STORED_BLOCK_BYTES:
                large.append(node)
            else:
                parts = [self._reduce(node, box, []) for box in needs[node]]
                self._known[node] = [*self._known.get(node, ()), *parts]
        groups: dict[tuple[Box, ...], list[Box]] = {}
        for block in self.blocks:
            own = self._program.needs(block) if large else {}
            groups.setdefault(tuple(box for node in large for box in own[node]), []).append(block)
        self.blocks = [block for group in groups.values() for block in group]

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

    def _add_reductions(self, block: Box, held: Held) -> None:
        needs = self._program.needs(block) if self._reductions else {}
        for node in self._reductions:
            parts = [self._reduce(node, box, self._last_parts.get(node, [])) for box in needs[node]]
            held[node], self._last_parts[node] = list(parts), parts

    def _run_block(self, block: Box, held: Held) -> list[Host | DeviceArray]:
        self._add_reductions(block, held)
        targets = {
            root: target if block == self._box else part_of(target, block, self._box)
            for root, target in zip(self._program.roots, self._targets, strict=False)
            if not self.is_written_apart(target)
        }
        return self._program.run(block, held, targets)

    def summarize(self, summary: Summary) -> bool:
        """Of all of the only root, in the job that makes its values. Returns False, having done
        nothing, if there is no one such job."""
        root = self._program.roots[0]
        if self._sources or not self.blocks or not runs_in_expression(root):
            return False
        if len(self.blocks) > 1 and self._program.cost(self._box, has_targets=True) > BLOCK_BYTES:
            return False
        _reduce_in_order([root], self._known)
        held: Held = {}
        self._add_reductions(self._box, held)
        self._program.summarize(held, summary)
        return True

    def each_block(self, take: Callable[[Box, list[Any], Executor], list[Future[None]]]) -> None:
        """Gives `take` the values of the roots whose targets are written apart, or of all if there
        are none. What it starts is waited for before its next call."""
        if not self.blocks:
            return
        if not self._known:
            _reduce_in_order(self._program.roots, self._known)
        self._prepare_reductions()
        readers = self._readers()
        writing: list[Future[None]] = []
        with _threads() as threads, Progress(wanted=len(self.blocks) > 1) as progress:
            ahead = self._start_reading(threads, readers, 0)
            for index, block in enumerate(self.blocks):
                held, reading = ahead
                _wait(reading)
                ahead = self._start_reading(threads, readers, index + 1)
                _wait(writing)  # So only one block of results is in memory.
                values = self._run_block(block, held)
                writing = take(block, values, threads)
                del values
                progress.show((index + 1) / len(self.blocks))
            _wait(writing)


class Pieces:
    """A box of a node, for reductions to go through. If it is one block, that is made only once,
    and may be left on the devices."""

    def __init__(self, node: Node, box: Box, known: Known) -> None:
        self._evaluation = Evaluation([node], box, known)
        self.count = len(self._evaluation.blocks)
        self._only = None if self.count else (box, np.empty(shape_of(box), node.dtype))

    def summarize(self, summary: Summary) -> bool:
        """As Evaluation's, for a box that is the whole node."""
        return not self._only and self._evaluation.summarize(summary)

    def each(self, take: Callable[[Box, Any], object]) -> None:
        def pass_on(block: Box, values: list[Any], _: Executor) -> list[Future[None]]:
            self._only = (block, values[0]) if self.count == 1 else None
            take(block, values[0])
            return []

        if self._only:
            take(*self._only)
        else:
            self._evaluation.each_block(pass_on)
