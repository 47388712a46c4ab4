"""Finds the elements at given ranks exactly, by histograms of ever narrower ranges.

A *key* is an integer that has the order of an element, and neighbouring values have neighbouring
keys."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._types import DType, Host, working_type
from ._whole import F64, Whole

# Up to so many ranges each have a pass, in which the elements outside cost little.
_MOST_PASSES = 4


class _Range(NamedTuple):
    """The keys from `first` to `last`, and the number of elements below them."""

    first: int
    last: int
    below: int


def _keys_of(values: Host) -> Host:
    if values.dtype.kind != "f":
        return values.astype(np.int64)
    magnitudes = np.abs(values).view(f"i{values.itemsize}").astype(np.int64)
    return np.where(values < 0, -magnitudes, magnitudes)


def _values_of(keys: Host, dtype: DType) -> Host:
    if dtype.kind != "f":
        return keys.astype(dtype)
    magnitudes = np.abs(keys).astype(f"i{dtype.itemsize}").view(dtype)
    return np.where(keys < 0, -magnitudes, magnitudes)


def _starts(own: _Range, bins: int, dtype: DType, in_values: bool) -> Host:
    """The first key of each bin. Bins of equal width are quickest to count, and bins with equal
    numbers of keys are sure to end the search."""
    low, high = _values_of(np.array(own[:2]), dtype).astype(F64)
    with np.errstate(all="ignore"):
        if in_values and dtype.kind == "f" and np.isfinite(high - low):
            edges = np.linspace(low, high, bins, endpoint=False).astype(dtype)
            return np.unique(_keys_of(edges))
    step = (own.last - own.first) // bins + 1
    offsets = np.arange((own.last - own.first) // step + 1, dtype=np.uint64) * np.uint64(step)
    return (offsets + np.int64(own.first).astype(np.uint64)).view(np.int64)


def _narrow(data: Whole, ranges: list[_Range], found: dict[int, _Range], in_values: bool) -> None:
    """One pass, after which each rank that lay in one of the ranges lies in one of its bins."""
    dtype, bins = working_type(data.dtype), data.best_bins // len(ranges) - (len(ranges) > 1)
    gaps = [[own.last + 1] for own in ranges[:-1]]
    starts = np.unique(
        np.concatenate([*(_starts(r, bins, dtype, in_values) for r in ranges), *gaps])
    )
    counts = data.count(_values_of(np.append(starts, ranges[-1].last), dtype))
    below = ranges[0].below + np.concatenate([[0], np.cumsum(counts)])
    lasts, searched = np.append(starts[1:] - 1, ranges[-1].last), set(ranges)
    for rank, own in found.items():
        if own in searched:
            at = min(int(np.searchsorted(below, rank, "right")), len(starts)) - 1
            found[rank] = _Range(int(starts[at]), int(lasts[at]), int(below[at]))


def elements_at(data: Whole, ranks: Sequence[int]) -> Host | None:
    """They are all NaN if any element is. Returns None for integers that an f64 can't hold, since a
    histogram's edges are of that type."""
    dtype = working_type(data.dtype)
    if dtype.itemsize <= 2:
        extremes = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    else:
        extremes = data.extremes(dtype)
    if np.isnan(extremes[0]):
        return np.full(len(ranks), np.nan, data.dtype)
    if dtype.kind != "f" and abs(extremes.astype(F64)).max() >= 2**53:
        return None
    first, last = _keys_of(extremes).tolist()
    found, in_values = dict.fromkeys(ranks, _Range(first, last, 0)), True
    while ranges := sorted({own for own in found.values() if own.first < own.last}):
        each = 1 if data.is_one_piece and len(ranges) <= _MOST_PASSES else data.best_bins // 256
        for start in range(0, len(ranges), each):
            _narrow(data, ranges[start : start + each], found, in_values)
        in_values = False
    keys = np.array([found[rank].first for rank in ranks], np.int64)
    return _values_of(keys, dtype).astype(data.dtype)
