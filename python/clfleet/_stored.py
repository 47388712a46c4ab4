"""Arrays that are not in memory, such as Zarr's, HDF5's and dask's, by their protocols."""

import bisect
import gc
import itertools
import os
import types
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ._access import read
from ._boxes import Shape
from ._resident import DeviceArray

# What refers to these would lead to every object of the program.
_NOT_DATA = type, types.ModuleType, types.FunctionType, types.FrameType


def is_stored(array: Any) -> bool:
    return (
        not isinstance(array, np.ndarray | np.generic | DeviceArray)
        and isinstance(getattr(array, "dtype", None), np.dtype)
        and isinstance(shape := getattr(array, "shape", None), tuple)
        and all(isinstance(length, int | np.integer) for length in shape)  # dask's may be NaN.
        and hasattr(array, "__getitem__")
    )


def is_chunked(array: Any) -> bool:
    """HDF5's contiguous datasets count, though their `chunks` is None."""
    return is_stored(array) and hasattr(array, "chunks")


def chunk_edges(array: Any) -> list[list[int]] | None:
    """Where its chunks start and end along each axis. dask lists each one's length."""
    chunks = getattr(array, "chunks", None)
    if not isinstance(chunks, tuple) or len(chunks) != len(array.shape):
        return None
    return [
        [0, *itertools.accumulate(each)] if isinstance(each, tuple) else [*range(0, n, each), n]
        for each, n in zip(chunks, array.shape, strict=True)
    ]


def written_unit(array: Any) -> Shape | None:
    """The shape of the parts that threads can write at once, or None if they can't."""
    unit = getattr(array, "shards", None) or getattr(array, "chunks", None)
    is_regular = isinstance(unit, tuple) and all(isinstance(each, int) for each in unit)
    return unit if is_regular and unit and len(unit) == len(array.shape) else None


def _place_of(array: Any) -> Hashable | None:
    """It is equal for two objects that show the same Zarr or HDF5 array, and None for others."""
    if hasattr(array, "store") and hasattr(array, "path"):  # Zarr 3 has a root, and Zarr 2 a path.
        store = array.store
        folder = getattr(store, "root", None) or getattr(store, "path", None)
        if isinstance(folder, str | os.PathLike):
            return os.path.realpath(f"{os.fspath(folder)}/{array.path}")
        return id(getattr(store, "_store_dict", store)), array.path
    identifier: Hashable | None = getattr(array, "id", None) if hasattr(array, "file") else None
    return identifier


def arrays_behind(array: Any) -> Iterator[Any]:
    """The array, and any that it refers to, as those of dask and xarray and other wrappers do."""
    waiting, seen = [array], {id(array)}
    while waiting:
        each = waiting.pop()
        is_memory = isinstance(each, np.ndarray | DeviceArray)
        if is_memory or (hasattr(type(each), "__getitem__") and is_stored(each)):
            yield each
            if is_memory or _place_of(each) is not None:
                continue
        for other in gc.get_referents(each):
            if id(other) not in seen and not isinstance(other, _NOT_DATA):
                seen.add(id(other))
                waiting.append(other)


def is_same_stored(first: Any, second: Any) -> bool:
    place = _place_of(first)
    return first is second or (place is not None and place == _place_of(second))


class Strided:
    """Every so many elements of a stored array, which need not read the chunks between them."""

    def __init__(self, data: Any, spans: Sequence[range]) -> None:
        self._data, self._spans = data, spans
        self.shape, self.dtype = tuple(map(len, spans)), data.dtype
        self.chunks = None
        if edges := chunk_edges(data):
            pairs = zip(spans, edges, strict=True)
            ends = [np.unique([bisect.bisect_left(span, e) for e in own]) for span, own in pairs]
            self.chunks = tuple(tuple(np.diff(each).tolist()) for each in ends)

    def __getitem__(self, key: tuple[slice, ...]) -> Any:
        spans = [span[own] for span, own in zip(self._spans, key, strict=True)]
        return read(self._data, tuple(slice(span.start, span[-1] + 1, span.step) for span in spans))
