"""The outputs that a user's kernel has in host memory, and the copies that it writes instead."""

import numpy as np
from numpy.typing import ArrayLike

from ._aliases import may_overlap, surely_overlap
from ._errors import ArgumentError
from ._in_place import commit, commit_all
from ._layouts import copy_into
from ._resident import Resident
from ._types import Host


class Outputs:
    __slots__ = ("_converted", "_in_place", "_inputs", "_named")

    def __init__(self, inputs: list[ArrayLike]) -> None:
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
        if is_read:
            return True
        for each in self._inputs:
            if not isinstance(each, Resident) and may_overlap(np.asarray(each), output):
                return True
        return False

    def add_copy(self, output: Host, copy: Host, is_in_place: bool) -> None:
        (self._in_place if is_in_place else self._converted).append((output, copy))

    def write_back(self) -> None:
        for output, copy in self._converted:
            copy_into(output, copy)
        if len(self._in_place) == 1:
            commit(*self._in_place[0])
        elif self._in_place:
            commit_all(*zip(*self._in_place, strict=True))
