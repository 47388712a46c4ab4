"""Gives arrays to the library: as they are if it can work in them, and otherwise converted."""

from typing import Any

import numpy as np

from ._call import Call
from ._errors import ArgumentError
from ._fleet import Fleet
from ._layouts import packed_copy
from ._native import ffi, lib
from ._resident import DeviceArray, as_host
from ._streams import stream
from ._types import CODES, Host, is_direct, working_type

# A larger array is converted a tile at a time.
STREAMED_BYTES = 4 << 20


def check_writable(name: str, array: object, advice: str = "") -> None:
    """Every array that a call is to write comes here first."""
    if isinstance(array, np.ndarray):
        if not as_host(array).flags.writeable:
            raise ArgumentError(f"`{name}` is read-only{advice}")
    elif isinstance(array, DeviceArray):
        array._unshare()
    else:
        kind = type(array).__name__
        raise TypeError(f"`{name}` must be a NumPy or a resident array, not {kind}{advice}")


def wrap(call: Call, fleet: Fleet, array: Host | DeviceArray) -> Any:
    """`array` is resident or direct."""
    if isinstance(array, DeviceArray):
        return array._pointer(call)
    call.held.append(data := ffi.from_buffer(array))
    code = CODES[array.dtype]
    return lib.glue_wrap(call.state, fleet._handle.pointer, data, code, array.ndim, array.shape)


def source(call: Call, fleet: Fleet, array: Host | DeviceArray, shape: tuple[int, ...]) -> Any:
    """An input with the array's elements in C order. Unless it is resident, it has that shape."""
    if isinstance(array, DeviceArray):
        return wrap(call, fleet, array)
    if not is_direct(array):
        if array.nbytes > STREAMED_BYTES:
            return stream(call, fleet, array, shape, writes=False)
        array = packed_copy(array, working_type(array.dtype))
    return wrap(call, fleet, array if array.shape == shape else array.reshape(shape))


def target(call: Call, fleet: Fleet, array: Host | DeviceArray) -> Any:
    if isinstance(array, DeviceArray) or is_direct(array):
        return wrap(call, fleet, array)
    return stream(call, fleet, array, array.shape, writes=True)
