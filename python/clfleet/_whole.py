"""Reductions of all of a node, or of an array that is in memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._along import EXTREMES, INDICES, LEAST, Partial, join_all
from ._boxes import Box, Shape, shape_of, whole
from ._call import Call
from ._errors import OutOfMemoryError
from ._evaluate import Pieces
from ._expression import Summary
from ._fleet import Fleet
from ._layouts import memory_order
from ._native import ffi, lib
from ._nodes import Node
from ._operands import source, wrap
from ._resident import DeviceArray, fleet_for
from ._types import CODES, DType, Host, working_type

Data: TypeAlias = Host | DeviceArray

# These depend on the order of the elements for floats, whose sums are rounded.
_SUMS = lib.CLF_STAT_SUM | lib.CLF_STAT_MEAN | lib.CLF_STAT_STD

# A GPU counts up to so many bins in its local memory, which is worth a few more passes.
_GPU_BINS = 8190

F64, INDEX = np.dtype(np.float64), np.dtype(np.intp)


def _in_any_order(array: Data) -> Data:
    if isinstance(array, DeviceArray) or array.flags.c_contiguous:
        return array
    forward = np.flip(array, tuple(axis for axis, step in enumerate(array.strides) if step < 0))
    return forward.transpose(memory_order(forward))


def _depends_on_order(wanted: int, dtype: DType) -> bool:
    return bool(wanted & (INDICES | _SUMS if dtype.kind == "f" else INDICES))


def _summarize(array: Data, summary: Summary) -> None:
    if not _depends_on_order(summary.wanted, array.dtype):
        array = _in_any_order(array)
    with Call() as call:
        src = source(call, fleet_for(array), array, (array.size,))
        call.own("launch", lib.clf_summarize, src, summary.wanted, lib.CLF_SKIP_NOTHING)
        call.run()
        summary.read(call, call.own("summary", lib.clf_job_summary, call.state.job))


def _finding(wanted: Sequence[tuple[int, DType]], found: list[Any]) -> Summary:
    """It appends those statistics, in those types."""

    def read(call: Call, summary: Any) -> None:
        for which, dtype in wanted:
            value = np.empty(1, working_type(dtype))
            lib.clf_summary_get(
                summary, which, CODES[value.dtype], ffi.from_buffer(value), call.error
            )
            call.check()
            found.append(value.astype(dtype.type, copy=False)[0])

    return Summary(sum({which for which, _ in wanted}), read)


def _find(array: Data, wanted: Sequence[tuple[int, DType]]) -> list[Any]:
    found: list[Any] = []
    _summarize(array, _finding(wanted, found))
    return found


def _count(array: Data, edges: Host) -> Host:
    array, fleet = _in_any_order(array), fleet_for(array)
    counts = np.empty(max(edges.size - 1, 0), np.int64)
    with Call() as call:
        src, dst = source(call, fleet, array, (array.size,)), wrap(call, fleet, counts.view("u8"))
        numbers = ffi.from_buffer("double[]", edges.astype(F64))
        call.own("launch", lib.clf_histogram, src, dst, numbers)
        call.run()
    return counts


def _count_ranges(array: Data, ranges: Host, counters: int) -> Host:
    array, fleet = _in_any_order(array), fleet_for(array)
    counts = np.empty(counters, np.int64)
    with Call() as call:
        src, dst = source(call, fleet, array, (array.size,)), wrap(call, fleet, counts.view("u8"))
        words = ffi.from_buffer("uint64_t[]", ranges)
        call.own("launch", lib.clf_count_ranges, src, dst, words, len(ranges))
        call.run()
    return counts


def sent_to(fleet: Fleet, device: int, array: Host) -> DeviceArray:
    """The elements, in any order. Left to choose, the library might copy them on the CPU."""
    sent = DeviceArray(array.size, working_type(array.dtype))
    with Call() as call:
        chain = call.own("chain", lib.clf_chain_new, 1, lib.CLF_BORDER_REFLECT)
        arrays = source(call, fleet, _in_any_order(array), sent.shape), wrap(call, fleet, sent)
        lib.clf_launch_pin(call.own("launch", lib.clf_chain_launch, chain, *arrays), device)
        call.run()
    return sent


class Whole:
    """All the elements of a node or of an array. Each method is one pass over them."""

    def __init__(
        self, array: Node | Data, dtype: DType | None = None, *, has_gpu: bool = False
    ) -> None:
        self.shape: Shape = array.shape
        self.dtype: DType = (array.dtype if dtype is None else dtype).newbyteorder("=")
        self.size = math.prod(array.shape)
        self._data = Pieces(array, whole(array.shape), {}) if isinstance(array, Node) else array
        self.is_one_piece = not isinstance(self._data, Pieces) or self._data.count <= 1
        self.best_bins: int = _GPU_BINS if has_gpu and self.is_one_piece else lib.CLF_MAX_BINS

    def _map(self, function: Callable[[Box, Data], Any]) -> list[Any]:
        if not isinstance(self._data, Pieces):
            return [function(whole(self.shape), self._data)]
        results = []
        self._data.each(lambda box, values: results.append(function(box, values)))
        return results

    def _partial(self, which: int, box: Box, values: Data) -> Partial:
        if which & INDICES:
            extreme = lib.CLF_STAT_MIN if which & LEAST else lib.CLF_STAT_MAX
            index, also = _find(values, [(which, INDEX), (extreme, self.dtype)])
            place = np.add(np.unravel_index(index, shape_of(box)), [span.start for span in box])
            value = np.ravel_multi_index(tuple(place), self.shape)
        else:
            second = lib.CLF_STAT_MEAN if which == lib.CLF_STAT_STD else which
            dtype = self.dtype if which & EXTREMES else F64
            value, also = _find(values, [(which, dtype), (second, dtype)])
        return Partial(np.asarray(value), np.asarray(also), np.asarray(values.size))

    def _summarize_unstored(self, summary: Summary) -> bool:
        """Returns False, having done nothing, if the values must be stored first."""
        is_free = not _depends_on_order(summary.wanted, self.dtype)
        return is_free and isinstance(self._data, Pieces) and self._data.summarize(summary)

    def find(self, which: int, dtype: DType) -> Any:
        found: list[Any] = []
        if self._summarize_unstored(summary := _finding([(which, dtype)], found)):
            return found[0]
        if self.is_one_piece:
            self._map(lambda _, values: _summarize(values, summary))
            return found[0]
        parts = self._map(lambda box, values: self._partial(which, box, values))
        with np.errstate(over="ignore"):
            return dtype.type(join_all(which, parts).value)

    def extremes(self, dtype: DType) -> Host:
        wanted = [(lib.CLF_STAT_MIN, dtype), (lib.CLF_STAT_MAX, dtype)]
        pairs = np.array(self._map(lambda _, values: _find(values, wanted)))
        return np.array([pairs.min(), pairs.max()])

    def sum_integers(self) -> int:
        sums: list[int] = []

        def read(call: Call, summary: Any) -> None:
            high, low = ffi.new("int64_t *"), ffi.new("uint64_t *")
            lib.clf_summary_wide_sum(summary, high, low, call.error)
            call.check()
            sums.append((high[0] << 64) + low[0])

        if not self._summarize_unstored(summary := Summary(lib.CLF_STAT_SUM, read)):
            self._map(lambda _, values: _summarize(values, summary))
        return sum(sums)

    def count_ranges(self, ranges: Sequence[tuple[int, int, int]]) -> tuple[bool, list[Host]]:
        """Each range is a first key, a last key and a shift. Returns whether any element is NaN,
        and for each range the number of keys below it, and then in each 2^shift of its own."""
        ends = np.cumsum([1, *(((last - first) >> shift) + 2 for first, last, shift in ranges)])
        total, words = np.zeros(ends[-1], np.int64), np.array(ranges, np.uint64)
        self._map(lambda _, own: np.add(total, _count_ranges(own, words, len(total)), out=total))
        return bool(total[0]), np.split(total, ends[:-1])[1:]

    def count(self, edges: Host) -> Host:
        """A bin takes its lower edge, and the last its upper edge too."""
        total = np.zeros(max(edges.size - 1, 0), np.int64)
        try:
            self._map(lambda _, values: np.add(total, _count(values, edges), out=total))
        except OutOfMemoryError:
            # A device holds all the bins. The first half's extra one takes what lies on its edge.
            if (half := len(total) // 2) < 2:
                raise
            return np.concatenate([self.count(edges[: half + 2])[:-1], self.count(edges[half:])])
        return total
