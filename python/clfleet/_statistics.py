"""What each reduction means, for a node or an array. Along some axes it gives a node, and otherwise
a number."""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._along import INDICES, reduction
from ._errors import ArgumentError, UnsupportedError
from ._evaluate import BLOCK_BYTES, fleet_of
from ._fleet import devices
from ._native import lib
from ._nodes import Node, Source
from ._program import is_in_memory
from ._ranks import elements_at, guess_ranges
from ._resident import DeviceArray
from ._slicing import sliced
from ._storing import compute
from ._types import DType, Host, working_type
from ._values import as_axes
from ._whole import F64, INDEX, Data, Whole, sent_to

Axis: TypeAlias = int | Sequence[int] | None
Given: TypeAlias = Node | Data

# A smaller array is done before a GPU could have it.
_SENT_BYTES = 16 << 20


def node_of(array: Given) -> Node:
    if isinstance(array, Node):
        return array
    data = array._frozen() if isinstance(array, DeviceArray) else array
    return Source(array.shape, array.dtype.newbyteorder("="), (), data)


@functools.lru_cache(256)
def _result_type(given: DType, which: int, wanted: DType | None) -> DType:
    working_type(given)
    own = given.newbyteorder("=")
    if which & (lib.CLF_STAT_MIN | lib.CLF_STAT_MAX | INDICES):
        return INDEX if which & INDICES else own
    if which == lib.CLF_STAT_SUM and own.kind != "f" and (wanted is None or wanted.kind in "iu"):
        return np.dtype("u8" if own.kind == "u" else "i8") if wanted is None else wanted
    if wanted is not None and wanted.kind != "f":
        raise UnsupportedError(f"`dtype` must be a float here, not {wanted}")
    return wanted if wanted is not None else own if own.kind == "f" else F64


def _of_whole(data: Whole, which: int, dtype: DType, ddof: float) -> Any:
    if which == lib.CLF_STAT_SUM and dtype.kind != "f":
        total, limits = data.sum_integers(), np.iinfo(dtype.type)
        return dtype.type(total) if limits.min <= total <= limits.max else total
    if which != lib.CLF_STAT_STD:
        return data.find(which, dtype)
    deviation, freedom = float(data.find(which, F64)), data.size - ddof
    return dtype.type(deviation * (math.sqrt(data.size / freedom) if freedom > 0 else math.inf))


def reduce(
    array: Given,
    which: int,
    axis: Axis,
    keepdims: bool,
    dtype: DTypeLike | None = None,
    ddof: float = 0,
) -> Any:
    result = _result_type(array.dtype, which, None if dtype is None else np.dtype(dtype))
    count = len(array.shape)
    axes = as_axes(axis, count)
    if which & INDICES and axis is not None and np.iterable(axis):
        raise TypeError("an index is found along one axis, or in the whole array")
    if len(axes) == count:
        value = _of_whole(Whole(array), which, result, ddof)
        return np.full((1,) * count, value) if keepdims else value
    if not axes:  # Each element is reduced by itself.
        return reduce(sliced(node_of(array), (..., None)), which, -1, False, dtype, ddof)
    node = reduction(node_of(array), tuple(sorted(axes)), which, result, ddof)
    return (
        node
        if keepdims
        else sliced(node, tuple(0 if a in axes else slice(None) for a in range(count)))
    )


def _data_of(array: Given) -> Given:
    return array.data if isinstance(array, Source) and is_in_memory(array) else array


def _for_passes(array: Given, *, is_one_pass: bool = False) -> Whole:
    """An array that takes several passes goes to a GPU once, unless it is too large to copy."""
    data, fleet = _data_of(array), fleet_of([node_of(array)])
    with fleet:
        gpus = [device.index for device in devices() if device.selected and device.type == "gpu"]
        is_worth = isinstance(data, np.ndarray) and _SENT_BYTES < data.nbytes <= BLOCK_BYTES
        if gpus and is_worth and not is_one_pass:
            return Whole(sent_to(fleet, gpus[0], np.asarray(data)), data.dtype, has_gpu=True)
    return Whole(data, has_gpu=bool(gpus))


def _elements_at(array: Given, ranks: Sequence[int]) -> Host:
    data = _data_of(array)
    guesses = guess_ranges(data, ranks) if isinstance(data, np.ndarray) else []
    is_one_pass = data.dtype.itemsize <= (2 if guesses else 1)
    return elements_at(_for_passes(array, is_one_pass=is_one_pass), ranks, guesses)


def _on_host(array: Given) -> Host:
    return compute([array])[0] if isinstance(array, Node) else np.asarray(array)


def quantile(array: Given, q: ArrayLike, scale: int, **options: Any) -> Any:
    """`q` runs from 0 to `scale`. `options` are NumPy's, which does all but the usual case."""
    theirs: Any = np.quantile if scale == 1 else np.percentile
    shares, size = np.asarray(np.true_divide(q, scale)), math.prod(array.shape)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ArgumentError(f"`q` must be from 0 to {scale}")
    if options.get("method", "linear") != "linear" or not _is_usual(array, options):
        return theirs(_on_host(array), q, **options)
    places = (size - 1) * shares
    low = np.minimum(np.floor(places).astype(np.int64), size - 1)
    ranks = np.stack([low, np.minimum(low + 1, size - 1)], axis=-1)
    found = _elements_at(array, ranks.ravel().tolist())
    # NumPy interpolates, and decides the type.
    dtype = np.asarray(theirs(np.zeros(1, found.dtype), q)).dtype
    gammas = np.ravel(places - np.floor(places))
    with np.errstate(invalid="ignore"):
        each = [
            np.quantile(pair, float(gamma) if type(q) in (int, float) else gamma)
            for pair, gamma in zip(found.reshape(-1, 2), gammas, strict=True)
        ]
    return np.array(each, dtype).reshape(shares.shape)[()]


def _is_usual(array: Given, options: dict[str, Any]) -> bool:
    is_whole = len(as_axes(options.get("axis"), len(array.shape))) == len(array.shape)
    is_plain = options.keys() <= {"axis", "method", "keepdims"} and not options.get("keepdims")
    is_real = array.dtype.kind in "iuf" and array.dtype.itemsize <= 8
    return is_whole and is_plain and is_real and math.prod(array.shape) > 0


def median(array: Given, **options: Any) -> Any:
    size = math.prod(array.shape)
    if not _is_usual(array, options):
        return np.median(_on_host(array), **options)
    return np.median(_elements_at(array, sorted({(size - 1) // 2, size // 2})))


def _edges(data: Whole, bins: ArrayLike, range: Sequence[float] | None) -> Host:
    """NumPy chooses the same for the extremes as for the whole array."""
    if isinstance(bins, str):
        raise UnsupportedError(f"`bins` is a number or the edges, not a rule such as {bins!r}")
    is_count = np.ndim(bins) == 0
    count: Any = bins if is_count else np.size(bins) - 1
    if count > lib.CLF_MAX_BINS:
        raise UnsupportedError(f"a histogram may have {lib.CLF_MAX_BINS} bins, not {count}")
    dtype = np.dtype(np.uint8) if data.dtype.kind == "b" else data.dtype
    extremes = np.empty(0, dtype)
    if is_count and range is None and data.size:
        extremes = data.extremes(dtype)
    limits: Any = range
    try:
        edges = np.histogram_bin_edges(extremes, bins, limits)
    except ValueError as cause:
        raise ArgumentError(str(cause)) from None
    if edges.dtype.kind in "iu" and edges.size and abs(edges.astype(F64)).max() >= 2**53:
        raise UnsupportedError(
            "integer edges must be under 2^53, since elements are compared as f64"
        )
    return edges


def histogram(array: Given, bins: ArrayLike, range: Sequence[float] | None) -> tuple[Host, Host]:
    data = Whole(array)
    edges = _edges(data, bins, range)
    return data.count(edges), edges


def _count_integers(data: Whole) -> tuple[Host, Host]:
    """The count of each value from the least to the greatest."""
    dtype = working_type(data.dtype)
    limits = np.iinfo(dtype)
    low, high = (limits.min, limits.max) if dtype.itemsize <= 2 else data.extremes(dtype).tolist()
    if high - low >= 256 * lib.CLF_MAX_BINS or max(-low, high) >= 2**53:
        raise UnsupportedError(
            f"integers from {low} to {high} are too many to count each: use floats"
        )
    passes = []
    for first in range(low, high + 1, lib.CLF_MAX_BINS):
        last = min(first + lib.CLF_MAX_BINS - 1, high)
        passes.append(data.count(np.append(np.arange(first, last + 1), last).astype(F64)))
    counts = np.concatenate(passes)
    first, last = np.flatnonzero(counts)[[0, -1]]
    return counts[first : last + 1], np.arange(low + first, low + last + 1)


def otsu_level(array: Given, bins: int) -> Any:
    if not math.prod(array.shape):
        raise ArgumentError("an empty array has no threshold")
    data = _for_passes(array, is_one_pass=array.dtype.kind != "f" and array.dtype.itemsize <= 2)
    if data.dtype.kind == "f":
        extremes = data.extremes(data.dtype)
        if extremes[0] == extremes[1]:
            return extremes[0]
        edges = _edges(Whole(extremes), bins, None)
        counts, centres = data.count(edges), (edges[:-1] + edges[1:]) / 2
    else:
        counts, centres = _count_integers(data)
    if len(counts) == 1:
        return data.dtype.type(centres[0])
    # scikit-image counts in float32, which can decide between two levels that are all but equal.
    weights = counts.astype(np.float32)
    sizes = [np.cumsum(each) for each in (weights, weights[::-1])]
    sums = [np.cumsum(each) for each in (weights * centres, (weights * centres)[::-1])]
    low, high = sums[0] / sizes[0], (sums[1] / sizes[1])[::-1]
    return centres[np.argmax(sizes[0][:-1] * sizes[1][::-1][1:] * (low[:-1] - high[1:]) ** 2)]
