"""Finds the elements at given ranks exactly, by counting in ever narrower ranges of keys.

A *key* is an unsigned integer that has the order of an element, and neighbouring values have
neighbouring keys. It is the same as in the library's kernels."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ._errors import OutOfMemoryError
from ._native import lib
from ._types import DType, Host, working_type
from ._whole import Whole

# Each range in a pass has at least so many counters.
_LEAST_COUNTERS = 32

# A sample of this size places a rank within 1% of the elements. It is worth taking from an array
# that has this many times more.
_SAMPLE, _LEAST_SPACING = 1 << 15, 32

# A rank lies further than so many standard deviations from its place in a sample once in 2,000
# times, which then costs another pass.
_DEVIATIONS = 3.5

# More ranges cost as much as counting every element.
_MOST_GUESSES = 4


class Range(NamedTuple):
    first: int
    last: int


def _bias(dtype: DType) -> int:
    """The key of 0."""
    return 0 if dtype.kind == "u" else 1 << (8 * dtype.itemsize - 1)


def _key_of(value: np.generic) -> int:
    if value.dtype.kind != "f":
        return _bias(value.dtype) + int(value.item())
    magnitude = int(np.abs(value).view(f"u{value.itemsize}"))
    return _bias(value.dtype) + (-magnitude if np.signbit(value) else magnitude)


def _values_of(keys: Iterable[int], dtype: DType) -> Host:
    signed = [key - _bias(dtype) for key in keys]
    if dtype.kind != "f":
        return np.array(signed, dtype)
    magnitudes = np.array([abs(each) for each in signed], f"u{dtype.itemsize}").view(dtype)
    return np.where([each < 0 for each in signed], -magnitudes, magnitudes)


def _all_keys(dtype: DType) -> Range:
    if dtype.kind != "f":
        return Range(0, (1 << 8 * dtype.itemsize) - 1)
    return Range(_key_of(dtype.type(-np.inf)), _key_of(dtype.type(np.inf)))


def _joined(ranges: Iterable[Range]) -> list[Range]:
    """In order, with those that overlap as one."""
    joined: list[Range] = []
    for own in sorted(ranges):
        if joined and own.first <= joined[-1].last:
            joined[-1] = Range(joined[-1].first, max(joined[-1].last, own.last))
        else:
            joined.append(own)
    return joined


def _take_sample(array: Host) -> Host:
    """One element from each of equal stretches, sorted."""
    spacing, jitter = array.size / _SAMPLE, np.random.default_rng(0).random(_SAMPLE)
    places = np.minimum(((np.arange(_SAMPLE) + jitter) * spacing).astype(np.intp), array.size - 1)
    return np.sort(array.flat[places].astype(working_type(array.dtype)))


def _likely_range(sample: Host, share: float) -> Range:
    """Where the element is likely to be that has that share of the others below it."""
    keys, count = _all_keys(sample.dtype), len(sample)
    margin = _DEVIATIONS * (math.sqrt(count * share * (1 - share)) + 1)
    low, high = math.floor(share * count - margin), math.ceil(share * count + margin)
    return Range(
        _key_of(sample[low]) if low >= 0 else keys.first,
        _key_of(sample[high]) if high < count else keys.last,
    )


def guess_ranges(array: Host, ranks: Sequence[int]) -> list[Range]:
    """A few narrow ranges that are likely to hold the ranks, or none if that would not gain."""
    if array.size < _SAMPLE * _LEAST_SPACING or array.itemsize == 1:
        return []
    sample = _take_sample(array)
    if np.isnan(sample[-1]):
        return []
    ranges = _joined(_likely_range(sample, rank / array.size) for rank in ranks)
    return ranges if len(ranges) <= _MOST_GUESSES and len(ranks) <= 4 * _MOST_GUESSES else []


def _narrow(data: Whole, ranges: Sequence[Range], counters: int, found: dict[int, Range]) -> bool:
    """One pass over ranges that are in order and apart. Each rank is then known to lie in one of
    their bins, or between two ranges. Returns False if any element is NaN."""
    bins = counters // len(ranges) - 2 * (len(ranges) > 1)
    shifts = [((own.last - own.first) // bins).bit_length() for own in ranges]
    has_nan, counts = data.count_ranges([(*r, s) for r, s in zip(ranges, shifts, strict=True)])
    # The elements below each bin of each range, and below the key that follows the range.
    totals = [np.cumsum(own) for own in counts]
    below, ends = np.concatenate(totals), np.cumsum([len(own) for own in totals])

    def key_at(place: int) -> int:
        which = int(np.searchsorted(ends, place, "right"))
        index = place - int(ends[which]) + len(totals[which])
        return min(ranges[which].first + (index << shifts[which]), ranges[which].last + 1)

    for rank, own in found.items():
        place = int(np.searchsorted(below, rank, "right"))
        first = max(own.first, key_at(place - 1)) if place else own.first
        last = min(own.last, key_at(place) - 1) if place < len(below) else own.last
        found[rank] = Range(first, last)
    return not has_nan


def elements_at(data: Whole, ranks: Sequence[int], guesses: Sequence[Range]) -> Host:
    """They are all NaN if any element is. The guesses change only how long that takes."""
    dtype = working_type(data.dtype)
    if dtype.itemsize == 1:
        edges = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 2)
        places = np.searchsorted(np.cumsum(data.count(edges)), ranks, "right")
        return edges[places].astype(data.dtype)
    found, counters = dict.fromkeys(ranks, _all_keys(dtype)), data.best_bins
    ranges = guesses or [_all_keys(dtype)]
    while ranges:
        most = min(counters // _LEAST_COUNTERS, lib.CLF_MAX_RANGES)
        try:
            for start in range(0, len(ranges), most):
                if not _narrow(data, ranges[start : start + most], counters, found):
                    return np.full(len(ranks), np.nan, data.dtype)
        except OutOfMemoryError:
            # A device holds all the counters.
            if (counters := counters // 2) < _LEAST_COUNTERS:
                raise
        ranges = _joined(own for own in found.values() if own.first < own.last)
    return _values_of((found[rank].first for rank in ranks), dtype).astype(data.dtype)
