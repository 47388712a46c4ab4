"""Arrays that are not in memory, such as Zarr's, HDF5's and dask's, by their protocols."""

import itertools
import os
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from ._boxes import Shape
from ._resident import DeviceArray


def is_stored(array: Any) -> bool:
    return (
        not isinstance(array, np.ndarray | np.generic | DeviceArray)
        and isinstance(getattr(array, "dtype", None), np.dtype)
        and hasattr(array, "shape")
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


def _wrapped(array: Any) -> Iterator[Any]:
    """The arrays in a dask array's graph, or behind one of xarray's."""
    if hasattr(array, "__dask_graph__") and (graph := array.__dask_graph__()) is not None:
        for layer in getattr(graph, "layers", {"": graph}).values():
            if not hasattr(layer, "is_materialized") or layer.is_materialized():
                yield from (getattr(task, "value", task) for task in layer.values())
    yield from (
        vars(array).get(name)
        for name in ("_variable", "_data", "array")
        if hasattr(array, "__dict__")
    )


def arrays_behind(array: Any) -> Iterator[Any]:
    yield array
    for inner in _wrapped(array) if is_stored(array) else ():
        if isinstance(inner, np.ndarray) or is_stored(inner):
            yield from arrays_behind(inner)


def place_of(array: Any) -> Hashable:
    """It is equal for two objects that show the same stored array."""
    if hasattr(array, "store") and hasattr(array, "path"):  # Zarr 3 has a root, and Zarr 2 a path.
        store = array.store
        folder = getattr(store, "root", None) or getattr(store, "path", None)
        if isinstance(folder, str | os.PathLike):
            return os.path.realpath(f"{os.fspath(folder)}/{array.path}")
        return id(getattr(store, "_store_dict", store)), array.path
    if hasattr(array, "file") and hasattr(array, "id"):
        identifier: Hashable = array.id
        return identifier
    return id(array)
