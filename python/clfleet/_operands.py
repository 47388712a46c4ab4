"""Gives arrays to the library: as they are if it can work in them, and otherwise converted."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ._call import Call
from ._errors import ArgumentError
from ._fleet import Fleet
from ._native import ffi, lib
from ._resident import Resident, as_host
from ._types import CODES, Host, is_direct, result_type, working_type

# A larger array is converted a tile at a time.
STREAMED_BYTES = 4 << 20


def check_writable(name: str, array: object) -> None:
    if isinstance(array, np.ndarray):
        if not as_host(array).flags.writeable:
            raise ArgumentError(f"`{name}` is read-only")
    elif not isinstance(array, Resident):
        raise TypeError(f"`{name}` must be a NumPy or a resident array, not {type(array).__name__}")


def overlap(first: Host | Resident, second: Host | Resident) -> bool:
    if isinstance(first, Resident) or isinstance(second, Resident):
        return first is second
    if first.flags.owndata and second.flags.owndata:
        return first is second
    return np.may_share_memory(first, second)


def wrap(call: Call, fleet: Fleet, array: Host | Resident) -> Any:
    """`array` is resident or direct."""
    if isinstance(array, Resident):
        return array._handle.pointer
    call.held.append(data := ffi.from_buffer(array))
    code = CODES[array.dtype]
    return lib.glue_wrap(call.state, fleet._handle.pointer, data, code, array.ndim, array.shape)


def source(call: Call, fleet: Fleet, array: Host | Resident, shape: tuple[int, ...]) -> Any:
    """An input with the array's elements in C order. Unless it is resident, it has that shape."""
    if isinstance(array, Resident):
        return wrap(call, fleet, array)
    if not is_direct(array):
        if array.nbytes > STREAMED_BYTES:
            return _stream(call, fleet, array, shape, writes=False)
        array = np.array(array, working_type(array.dtype), order="C")
    return wrap(call, fleet, array if array.shape == shape else array.reshape(shape))


def target(call: Call, fleet: Fleet, array: Host | Resident) -> Any:
    if isinstance(array, Resident) or is_direct(array):
        return wrap(call, fleet, array)
    return _stream(call, fleet, array, array.shape, writes=True)


def _stream(call: Call, fleet: Fleet, array: Host, shape: tuple[int, ...], writes: bool) -> Any:
    """Its rows are single elements."""
    dtype = result_type(array.dtype) if writes else working_type(array.dtype)
    make = lib.clf_array_to_writer if writes else lib.clf_array_from_reader
    callback = lib.write_stream if writes else lib.read_stream
    call.held.append(user := ffi.new_handle((call, array, dtype)))
    layout = CODES[dtype], len(shape), shape
    stream = make(fleet._handle.pointer, callback, user, 0, *layout, call.error)
    return lib.glue_own(call.state, stream)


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


def _move(writes: bool, user: Any, first: int, count: int, data: Any) -> bool:
    call, array, dtype = ffi.from_handle(user)
    try:
        packed = np.frombuffer(ffi.buffer(data, count * dtype.itemsize), dtype)
        for block in _blocks(array, first, first + count):
            part, packed = packed[: block.size].reshape(block.shape), packed[block.size :]
            dst, src = (block, part) if writes else (part, block)
            np.copyto(dst, src, casting="unsafe")
    except Exception as failure:
        # Its frames would outlive the memory that they view.
        call.failure = failure.with_traceback(None)
        return False
    return True


ffi.def_extern("read_stream")(partial(_move, False))
ffi.def_extern("write_stream")(partial(_move, True))
