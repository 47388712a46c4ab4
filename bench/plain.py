"""A kernel run as a one-device program would run it: write, launch, read. All that such a program
would make once is made beforehand."""

from collections.abc import Sequence
from ctypes import c_void_p
from pathlib import Path
from typing import Any

from binding import Fleet
from numpy.typing import NDArray
from opencl import Queue


class Plain:
    """On the fleet's first device, until the fleet closes."""

    def __init__(self, fleet: Fleet, path: Path, name: str) -> None:
        self.queue = fleet.enter_context(Queue(fleet))
        self.kernel = self.queue.kernel(self.queue.program(path.read_bytes()), name)
        self.buffers = [c_void_p(), c_void_p()]  # The input, and the output.

    def buffer(self, parameter: int, data: NDArray[Any], is_output: bool) -> None:
        self.buffers[is_output] = self.queue.buffer(data)
        self.queue.set(self.kernel, parameter, self.buffers[is_output])

    def value(self, parameter: int, value: NDArray[Any] | int) -> None:
        """An int is the size of some local memory."""
        self.queue.set(self.kernel, parameter, value)

    def run(
        self,
        items: Sequence[int],
        local: Sequence[int] | None = None,
        source: NDArray[Any] | None = None,
        result: NDArray[Any] | None = None,
    ) -> None:
        if source is not None:
            self.queue.transfer("Write", self.buffers[0], source)
        self.queue.launch(self.kernel, items, local)
        if result is not None:
            self.queue.transfer("Read", self.buffers[1], result)
        self.queue.finish()
