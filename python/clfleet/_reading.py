"""Reads the boxes that a series of blocks needs of a stored array, on several threads.

A chunk is decoded whole, however little of it is asked for. So whole chunks are read, and the parts
that later blocks need are put by for them, as far as memory allows."""

import bisect
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np

from ._access import read
from ._boxes import Box, common, covers, grid, hull, key_of, part_of, shape_of, volume
from ._errors import ArgumentError
from ._results import new_result
from ._stored import chunk_edges
from ._types import DType, Host

# Chunks that lie in a row are read in one call, of about this size.
RUN_BYTES = 4 << 20

# A part that is no more than this share of its chunk is worth keeping for a long time.
_THIN = 1 / 4


def slabs(box: Box, itemsize: int, unit: Sequence[int]) -> Iterator[Box]:
    """Cuts the box, between multiples of the unit, into parts of about RUN_BYTES."""
    lengths, room = list(unit), RUN_BYTES // (math.prod(unit) * itemsize or 1)
    for axis in reversed(range(len(box))):
        count = -(-box[axis].stop // unit[axis])
        needed = count - box[axis].start // unit[axis]
        lengths[axis] *= count if needed <= room else max(room, 1)
        room //= needed
    return grid(box, tuple(lengths))


class Reader:
    """`requests` has the boxes of each block. Parts that the next two blocks need may take as much
    memory as one block, and those for later ones `far_bytes`. Only one thread calls it."""

    def __init__(
        self, data: Any, dtype: DType, requests: Sequence[Sequence[Box]], far_bytes: int
    ) -> None:
        self._data, self._dtype, self._edges = data, dtype, chunk_edges(data)
        self._boxes = [box for boxes in requests for box in boxes]
        self._firsts = [0, *itertools.accumulate(map(len, requests))]
        self._bounds = np.array(
            [[(each.start, each.stop) for each in box] for box in self._boxes], np.int64
        ).reshape(len(self._boxes), len(data.shape), 2)
        largest = max(sum(map(volume, boxes)) for boxes in requests)
        self._room = {True: largest * dtype.itemsize, False: far_bytes}
        # By request and part: whether it is near, its values, and the read that sets them.
        self._put_by: dict[tuple[int, Box], tuple[bool, Host, list[Future[None]]]] = {}

    def _read(self, box: Box, copies: list[tuple[Box, Host]]) -> None:
        values = np.asarray(read(self._data, key_of(box)))
        if values.shape != shape_of(box):
            raise ArgumentError(f"a slice of shape {shape_of(box)} of a source gave {values.shape}")
        for part, array in copies:
            array[...] = part_of(values, part, box)

    @staticmethod
    def _copy(array: Host, values: Host, earlier: list[Future[None]]) -> None:
        earlier[0].result()
        array[...] = values

    def _chunks(self, box: Box, edges: list[list[int]]) -> list[list[range]]:
        found = []
        for span, own in zip(box, edges, strict=True):
            ends = own[bisect.bisect(own, span.start) - 1 : bisect.bisect_left(own, span.stop) + 1]
            found.append([range(a, b) for a, b in itertools.pairwise(ends) if a < b])
        return found

    def _later(self, number: int, box: Box) -> list[int]:
        """The requests after that one which meet the box."""
        own = np.array([(each.start, each.stop) for each in box])
        later = self._bounds[number + 1 :]
        meets = (later[..., 0] < own[:, 1]) & (later[..., 1] > own[:, 0])
        numbers: list[int] = (np.flatnonzero(meets.all(axis=1)) + number + 1).tolist()
        return numbers

    def _reserve(
        self, chunk: Box, later: list[int], near_end: int, filler: list[Future[None]]
    ) -> Iterator[tuple[Box, Host]]:
        for number in later:
            part = common(chunk, self._boxes[number])
            nbytes, is_near = volume(part) * self._dtype.itemsize, number < near_end
            is_worth = is_near or volume(part) <= _THIN * volume(chunk)
            if (
                is_worth
                and 0 < nbytes <= self._room[is_near]
                and (number, part) not in self._put_by
            ):
                self._room[is_near] -= nbytes
                array = np.empty(shape_of(part), self._dtype)
                self._put_by[number, part] = is_near, array, filler
                yield part, array

    def _start_box(
        self, threads: Executor, number: int, near_end: int, array: Host
    ) -> Iterator[Future[None]]:
        box = self._boxes[number]
        if self._edges is None or not box:
            for part in slabs(box, self._dtype.itemsize, [1] * len(box)):
                yield threads.submit(self._read, part, [(part, part_of(array, part, box))])
            return
        spans = self._chunks(box, self._edges)
        later = self._later(number, tuple(range(each[0].start, each[-1].stop) for each in spans))
        runs: list[list[Box]] = []
        for chunk in itertools.product(*spans):
            part = common(chunk, box)
            if kept := self._put_by.pop((number, part), None):
                self._room[kept[0]] += kept[1].nbytes
                yield threads.submit(self._copy, part_of(array, part, box), *kept[1:])
            elif runs and self._extends(runs[-1], chunk):
                runs[-1].append(chunk)
            else:
                runs.append([chunk])
        for run in runs:
            filler: list[Future[None]] = []
            copies = [c for chunk in run for c in self._reserve(chunk, later, near_end, filler)]
            part = common(hull(run[0], run[-1]), box)
            copies.append((part, part_of(array, part, box)))
            needed = functools.reduce(hull, (each for each, _ in copies))
            filler.append(threads.submit(self._read, needed, copies))
            yield filler[0]

    def _extends(self, run: list[Box], chunk: Box) -> bool:
        """Whether the chunk and the run together fill a box that is not too large."""
        old, new = hull(run[0], run[-1]), hull(run[0], chunk)
        is_box = covers(new, old) and volume(new) == volume(old) + volume(chunk)
        return is_box and volume(new) * self._dtype.itemsize <= RUN_BYTES

    def start(
        self, threads: Executor, block: int
    ) -> tuple[list[tuple[Box, Host]], list[Future[None]]]:
        """Returns the block's boxes and their arrays, which the futures fill."""
        held, futures = [], []
        near_end = self._firsts[min(block + 3, len(self._firsts) - 1)]
        for number in range(*self._firsts[block : block + 2]):
            array = new_result(shape_of(self._boxes[number]), self._dtype)
            held.append((self._boxes[number], array))
            futures += list(self._start_box(threads, number, near_end, array))
        return held, futures
