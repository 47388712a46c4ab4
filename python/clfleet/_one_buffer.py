"""Plain arrays that overlap are one buffer to a kernel, as they are in OpenCL. It works in a
scratch copy of that buffer, in which they overlap in the same way."""

import itertools
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ._aliases import overlap
from ._arguments import is_packed, packed
from ._errors import ArgumentError
from ._outputs import Outputs
from ._types import Host

# That of OpenCL's widest type.
_ALIGNMENT = 128


class Plain(NamedTuple):
    position: int
    name: str
    array: Host
    is_written: bool


def _layout(array: Host) -> tuple[object, ...]:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _can_be_one_buffer(first: Host, second: Host) -> bool:
    if is_packed(first) and is_packed(second):
        return np.may_share_memory(first, second)
    return _layout(first) == _layout(second)


def _buffers(arrays: list[Plain]) -> list[list[Plain]]:
    """Groups the arrays that are linked by overlaps, in each of which one of the two is written."""
    groups = {each.position: [each] for each in arrays}
    for first, second in itertools.combinations(arrays, 2):
        if not (first.is_written or second.is_written) or not overlap(first.array, second.array):
            continue
        if not _can_be_one_buffer(first.array, second.array):
            raise ArgumentError(
                f"`{first.name}` and `{second.name}` overlap, but can't be one buffer: that takes "
                "one array, or views of one that are in C order and have no gaps"
            )
        if groups[first.position] is not groups[second.position]:
            joined = groups[first.position] + groups[second.position]
            groups.update((each.position, joined) for each in joined)
    return [group for key, group in groups.items() if group[1:] and group[0].position == key]


def _bytes_of(array: Host) -> Host:
    return array.reshape(-1).view(np.uint8)


def _copy_views(group: list[Plain], outputs: Outputs) -> dict[int, Host]:
    group = sorted(group, key=lambda each: each.array.ctypes.data)
    low = group[0].array.ctypes.data
    high = max(each.array.ctypes.data + each.array.nbytes for each in group)
    memory = np.empty(high - low + _ALIGNMENT, np.uint8)
    memory = memory[(low - memory.ctypes.data) % _ALIGNMENT :]
    copies, copied, committed = {}, 0, 0
    for position, name, array, is_written in group:
        begin = array.ctypes.data - low
        own, copy = _bytes_of(array), memory[begin : begin + array.nbytes]
        fresh = np.s_[max(copied - begin, 0) :]
        copy[fresh], copied = own[fresh], max(copied, begin + array.nbytes)
        copies[position] = copy.view(array.dtype).reshape(array.shape)
        # A commit exchanges the bytes of two arrays, so no byte may be committed twice.
        if is_written and begin + array.nbytes > committed:
            fresh = np.s_[max(committed - begin, 0) :]
            outputs.add(name, own[fresh], True)
            outputs.add_copy(own[fresh], copy[fresh], True)
            committed = begin + array.nbytes
    return copies


def shared_copies(arrays: list[Plain], outputs: Outputs) -> dict[int, Host]:
    """Returns packed copies, by position, of those that share a buffer that is written. `outputs`
    will commit them."""
    copies: dict[int, Host] = {}
    for group in _buffers(arrays):
        _, name, array, _ = max(group, key=attrgetter("is_written"))
        if is_packed(array):
            copies |= _copy_views(group, outputs)
        else:
            outputs.add(name, array, True)
            outputs.add_copy(array, copy := packed(array), True)
            copies |= {each.position: copy for each in group}
    return copies
