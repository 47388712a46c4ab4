"""scipy.ndimage's measurements of labelled objects."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import as_given, asarray
from ._entire import entire
from ._errors import ArgumentError
from ._fallback import served
from ._help import BOXES, MEASUREMENTS
from ._native import lib
from ._resident import as_host
from ._table import BOX, EXTREMES, LABEL, PLACES, table_of
from ._types import Host
from ._whole import Data

_Index = Any


def _broadcast(given: Any, shape: tuple[int, ...]) -> Data:
    data = entire(given)
    return data if data.shape == shape else np.broadcast_to(np.asarray(data), shape)


def _rows_of(index: Host, labels: Host) -> Host:
    """The row of each label in `index`, or one past the last for a label that no element has."""
    with np.errstate(invalid="ignore", over="ignore"):
        like = index.astype(labels.dtype)
    rows = np.searchsorted(labels, like)
    is_found = (rows < len(labels)) & (np.append(labels, like.flat[:1])[rows] == index)
    return np.where(is_found, rows, len(labels))


def _find(input: Any, labels: Any, index: _Index, wanted: Sequence[int]) -> list[Any]:
    """Each property, with the shape of `index` last. A missing object has zeros, or else NaN."""
    given = as_given(input)
    shape = given.shape
    if labels is not None:
        shape = np.broadcast_shapes(shape, as_given(labels).shape)
        if index is None:
            labels = np.greater(asarray(labels), 0)
        labels = _broadcast(labels, shape)
    chosen = np.asarray(1) if labels is None or index is None else as_host(index)
    found = table_of(labels, _broadcast(input, shape), wanted, bool((chosen == 0).any()))
    rows = _rows_of(chosen, found[LABEL]) if chosen.size else chosen.astype(np.intp)
    if not chosen.ndim and rows == len(found[LABEL]) and {*wanted} & {*EXTREMES, *PLACES}:
        raise ArgumentError("the object has no elements, and so no least or greatest")
    results = []
    for which in wanted:
        is_zero = which in (lib.CLF_OBJECT_SUM, *EXTREMES, *PLACES)
        column = found[which].astype(given.dtype) if which in EXTREMES else found[which]
        widths = [(0, 0)] * (column.ndim - 1) + [(0, 1)]
        results.append(np.pad(column, widths, constant_values=0 if is_zero else np.nan)[..., rows])
    return [
        _tuples(np.unravel_index(each, shape)) if which in PLACES else each[()]
        for which, each in zip(wanted, results, strict=True)
    ]


def _tuples(coordinates: Any) -> Any:
    """One tuple, or a list of them, from the values along each axis."""
    if len(coordinates) and np.ndim(coordinates[0]):
        return list(zip(*map(np.ravel, coordinates), strict=True))
    return tuple(coordinates)


@served(MEASUREMENTS)
def sum_labels(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """The sum of each object's values, as float64."""
    return _find(input, labels, index, [lib.CLF_OBJECT_SUM])[0]


@served(MEASUREMENTS)
def sum(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """Another name for `sum_labels`."""
    return _find(input, labels, index, [lib.CLF_OBJECT_SUM])[0]


@served(MEASUREMENTS)
def mean(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """The mean of each object's values."""
    return _find(input, labels, index, [lib.CLF_OBJECT_MEAN])[0]


@served(MEASUREMENTS)
def variance(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """The variance of each object's values, with their number as divisor."""
    return _find(input, labels, index, [lib.CLF_OBJECT_VARIANCE])[0]


@served(MEASUREMENTS)
def standard_deviation(
    input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None
) -> Any:
    """The square root of that variance."""
    return _find(input, labels, index, [lib.CLF_OBJECT_STD])[0]


@served(MEASUREMENTS)
def minimum(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """Each object's least value. A NaN wins."""
    return _find(input, labels, index, [lib.CLF_OBJECT_MIN])[0]


@served(MEASUREMENTS)
def maximum(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """Each object's greatest value. A NaN wins."""
    return _find(input, labels, index, [lib.CLF_OBJECT_MAX])[0]


@served(MEASUREMENTS)
def minimum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None
) -> Any:
    """Where each object first has its least value."""
    return _find(input, labels, index, [lib.CLF_OBJECT_ARGMIN])[0]


@served(MEASUREMENTS)
def maximum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None
) -> Any:
    """Where each object first has its greatest value."""
    return _find(input, labels, index, [lib.CLF_OBJECT_ARGMAX])[0]


@served(MEASUREMENTS)
def extrema(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """The results of `minimum`, `maximum` and their positions, from one pass."""
    return tuple(_find(input, labels, index, [*EXTREMES, *PLACES]))


@served(MEASUREMENTS)
def center_of_mass(input: ArrayLike, labels: ArrayLike | None = None, index: _Index = None) -> Any:
    """Each object's mean position, weighted by its values."""
    found = _find(input, labels, index, [lib.CLF_OBJECT_CENTER_OF_MASS])[0]
    return tuple(found) if found.ndim == 1 else list(map(tuple, found.T))


@served(BOXES)
def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1 to `max_label`, or to the greatest, the slices that just hold it. A
    label that no element has gives None."""
    labels = entire(input)
    if labels.dtype.kind not in "biu":
        raise TypeError(f"labels must be integers, not {labels.dtype}")
    found = table_of(labels, None, BOX)
    count = operator.index(max_label) if max_label >= 1 else int(found[LABEL].max(initial=0))
    objects: list[tuple[slice, ...] | None] = [None] * count
    starts, ends = (found[each][: labels.ndim].T.tolist() for each in BOX)
    for number, start, end in zip(found[LABEL].tolist(), starts, ends, strict=True):
        if 0 < number <= count:
            objects[number - 1] = tuple(map(slice, start, end))
    return objects
