"""The outputs that a user's kernel has in host memory, and the copies that it writes instead."""

import itertools

from ._aliases import may_overlap, surely_overlap
from ._errors import ArgumentError
from ._in_place import commit, commit_all
from ._layouts import copy_into
from ._resident import DeviceArray
from ._types import Host


class Outputs:
    __slots__ = ("_converted", "_in_place", "_inputs", "_named", "made")

    def __init__(self, inputs: list[Host], made: list[Host | DeviceArray]) -> None:
        # What the call returns: the outputs that it made, of which a single one is in no tuple.
        self.made = tuple(made) if made[1:] else made[0] if made else None
        self._inputs = inputs
        self._named: list[tuple[str, Host]] = []
        # Each of these has pairs of an output and its copy.
        self._converted: list[tuple[Host, Host]] = []
        self._in_place: list[tuple[Host, Host]] = []

    def add(self, name: str, output: Host, is_read: bool) -> bool:
        """Returns whether the kernel reads the same memory, so that it must write a copy."""
        for other_name, other in self._named:
            if surely_overlap(other, output):
                raise ArgumentError(f"`{other_name}` and `{name}` overlap")
        self._named.append((name, output))
        return is_read or any(map(may_overlap, self._inputs, itertools.repeat(output)))

    def add_copy(self, output: Host, copy: Host, is_in_place: bool) -> None:
        (self._in_place if is_in_place else self._converted).append((output, copy))

    def write_back(self) -> None:
        for output, copy in self._converted:
            copy_into(output, copy)
        if len(self._in_place) == 1:
            commit(*self._in_place[0])
        elif self._in_place:
            commit_all(*zip(*self._in_place, strict=True))
