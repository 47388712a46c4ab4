"""An array that the library can't work in, as a stream whose rows are single elements."""

import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._call import Call
from ._fleet import Fleet
from ._layouts import copy_into
from ._native import ffi, lib
from ._types import CODES, Host, result_type, working_type

# Memory is slow in shorter runs than this.
_RUN_BYTES = 256

# The first is about the size of a stream's tile.
_LEAST_BAND_BYTES, _MOST_BAND_BYTES = 4 << 20, 32 << 20


def _blocks(array: Host, first: int, end: int) -> Iterator[Host]:
    """Yields views that cover elements [first, end) in C order."""
    row = array.size // len(array)
    while first < end:
        index, skip = divmod(first, row)
        if not skip and end - first >= row:
            count = (end - first) // row * row
            yield array[index : index + count // row]
        else:
            count = min(row - skip, end - first)
            yield from _blocks(array[index], skip, skip + count)
        first += count


def _band_for(array: Host) -> Host | None:
    """In Fortran order, a run of memory has one element of each of many planes. If a tile would
    take only a few of those, this is room to transpose more at once."""
    plane = array.nbytes // len(array)
    sharing = _RUN_BYTES // (abs(array.strides[0]) or _RUN_BYTES)
    planes = min(len(array), sharing, _MOST_BAND_BYTES // plane)
    if planes < 4 or planes * plane <= _LEAST_BAND_BYTES:
        return None
    return np.empty((planes, *array.shape[1:]), array.dtype)


class _Stream:
    def __init__(self, call: Call, array: Host, writes: bool) -> None:
        self.call, self.array, self.writes = weakref.proxy(call), array, writes
        self.dtype = result_type(array.dtype) if writes else working_type(array.dtype)
        self.band = _band_for(array) if array.size else None
        self.loaded: int | None = None  # The index of the band that has been read.

    def move(self, first: int, packed: Host) -> None:
        if self.band is None:
            self._copy(self.array, first, packed)
            return
        while packed.size:
            index, skip = divmod(first, self.band.size)
            planes = self.array[index * len(self.band) :][: len(self.band)]
            band, part = self.band[: len(planes)], packed[: planes.size - skip]
            if not self.writes and self.loaded != index:
                copy_into(band, planes)
                self.loaded = index
            self._copy(band, skip, part)
            if self.writes and skip + part.size == band.size:  # A writer gets its rows in order.
                copy_into(planes, band)
            first, packed = first + part.size, packed[part.size :]

    def _copy(self, array: Host, first: int, packed: Host) -> None:
        for block in _blocks(array, first, first + packed.size):
            part, packed = packed[: block.size].reshape(block.shape), packed[block.size :]
            copy_into(*((block, part) if self.writes else (part, block)))


def _move(user: Any, first: int, count: int, data: Any) -> bool:
    moved: _Stream = ffi.from_handle(user)
    try:
        moved.move(
            first, np.frombuffer(ffi.buffer(data, count * moved.dtype.itemsize), moved.dtype)
        )
    except Exception as failure:
        # Its frames would outlive the memory that they view.
        moved.call.failure = failure.with_traceback(None)
        return False
    return True


ffi.def_extern("read_stream")(_move)
ffi.def_extern("write_stream")(_move)


def stream(call: Call, fleet: Fleet, array: Host, shape: tuple[int, ...], writes: bool) -> Any:
    make = lib.clf_array_to_writer if writes else lib.clf_array_from_reader
    callback = lib.write_stream if writes else lib.read_stream
    moved = _Stream(call, array, writes)
    call.held.append(user := ffi.new_handle(moved))
    layout = CODES[moved.dtype], len(shape), shape
    call.has_streams = True
    return call.own_array(make, fleet._handle.pointer, callback, user, 0, *layout)
