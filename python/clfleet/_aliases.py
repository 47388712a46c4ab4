"""Whether two arrays share memory, even at different addresses, as two maps of one file do."""

import functools
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._resident import DeviceArray
from ._types import Host

# Copying an array of this size is quicker than reading the process's mappings.
_COPIED_BYTES = 256 << 10

# How many candidates NumPy may try for an element that two arrays with gaps have in common.
# Its stubs allow only -1 and 0, though it takes any number.
_MOST_WORK: Any = 100_000


class _Mapping(NamedTuple):
    """Addresses [start, end) show a file, or shared memory, from `offset` on."""

    start: int
    end: int
    offset: int
    file: tuple[bytes, bytes]  # Its device and its inode, which hard links have in common.


# The mappings under each living array that `_root` has given, by its id.
_mappings_by_root: dict[int, tuple[weakref.ref[Host], list[_Mapping]]] = {}


def _root(array: Host) -> Host:
    """The array that this one is a view of, or else this one."""
    while isinstance(base := array.base, np.ndarray):
        array = base
    return array


def _bounds(array: Host) -> tuple[int, int]:
    """The address of the lowest byte, and that after the highest."""
    spans = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    low = array.ctypes.data + sum(span for span in spans if span < 0)
    return low, low + sum(map(abs, spans)) + array.itemsize


def _mappings_under(root: Host) -> list[_Mapping]:
    key = id(root)
    if (known := _mappings_by_root.get(key)) and known[0]() is root:
        return known[1]
    (low, high), found = _bounds(root), []
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, _, offset, device, inode, *_ = line.split(maxsplit=5)
        if device != b"00:00":  # Private memory has no device.
            start, end = (int(address, 16) for address in addresses.split(b"-"))
            if start < high and low < end:
                found.append(_Mapping(start, end, int(offset, 16), (device, inode)))
    forget = functools.partial(_mappings_by_root.pop, key)
    _mappings_by_root[key] = weakref.ref(root, forget), found
    return found


def _file_ranges(array: Host) -> list[tuple[object, int, int]]:
    """Each file that the array shows, with the offsets of its bounds there."""
    low, high = _bounds(array)
    return [
        (file, offset + max(low, start) - start, offset + min(high, end) - start)
        for start, end, offset, file in _mappings_under(_root(array))
        if start < high and low < end
    ]


def _may_be_mapped_twice(first: Host, second: Host) -> bool:
    """What NumPy allocated has only one address."""
    if _root(first).flags.owndata or _root(second).flags.owndata:
        return False
    return bool(first.size and second.size)


def _share_a_file_range(first: Host, second: Host) -> bool:
    others = _file_ranges(second)
    return any(
        file == other_file and start < other_end and other_start < end
        for file, start, end in _file_ranges(first)
        for other_file, other_start, other_end in others
    )


def may_overlap(input: Host | DeviceArray, output: Host | DeviceArray) -> bool:
    """Whether writing the output might change the input. In doubt, it might."""
    if isinstance(input, DeviceArray) or isinstance(output, DeviceArray):
        return input is output
    if input.flags.owndata and output.flags.owndata:
        return input is output
    if np.may_share_memory(input, output):
        return True
    try:
        return _may_be_mapped_twice(input, output) and (
            output.nbytes <= _COPIED_BYTES or _share_a_file_range(input, output)
        )
    except OSError:  # /proc is not mounted.
        return True


def surely_overlap(first: Host, second: Host) -> bool:
    """Whether two arrays with no gaps have a byte in common. Those with gaps may interleave."""
    if not (first.flags.forc and second.flags.forc):
        return False
    if np.may_share_memory(first, second):
        return True
    try:
        return _may_be_mapped_twice(first, second) and _share_a_file_range(first, second)
    except OSError:
        return False


def overlap(first: Host, second: Host) -> bool:
    """Whether two arrays have a byte in common. If they interleave too intricately, they do."""
    if first.flags.owndata and second.flags.owndata:
        return first is second and first.size > 0
    try:
        if np.may_share_memory(first, second):
            return np.shares_memory(first, second, max_work=_MOST_WORK)
        return _may_be_mapped_twice(first, second) and _share_a_file_range(first, second)
    except np.exceptions.TooHardError:
        return True
    except OSError:
        return False
