"""An example's kernel under plain OpenCL calls, through plain.c."""

import ctypes
from collections.abc import Sequence
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import Any

from binding import Fleet, sizes
from numpy.typing import NDArray


class Plain:
    """On the fleet's first device, until the fleet closes."""

    def __init__(self, build: Path, fleet: Fleet, path: Path) -> None:
        self.library = ctypes.CDLL(str(build / "bench/libplain.so"))
        self.library.plain_open.restype = c_void_p
        device = c_void_p(fleet.call("device_id", fleet.devices()[0]))
        self.handle = c_void_p(self.library.plain_open(device, path.read_bytes()))
        if not self.handle:
            raise RuntimeError(f"{path} does not build")
        fleet.callback(self.library.plain_close, self.handle)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, f"plain_{name}")(self.handle, *arguments):
            raise RuntimeError(f"plain_{name} failed with {status}")

    def buffer(self, parameter: int, data: NDArray[Any], is_output: bool) -> None:
        self.call("buffer", parameter, is_output, c_size_t(data.nbytes), data.ctypes)

    def value(self, parameter: int, value: NDArray[Any]) -> None:
        self.call("value", parameter, c_size_t(value.nbytes), value.ctypes)

    def local_memory(self, parameter: int, size: int) -> None:
        self.call("value", parameter, c_size_t(size), None)

    def run(
        self,
        items: Sequence[int],
        local: Sequence[int] | None = None,
        source: NDArray[Any] | None = None,
        result: NDArray[Any] | None = None,
    ) -> None:
        arrays = (None if array is None else array.ctypes for array in (source, result))
        self.call("run", len(items), sizes(items), sizes(local) if local else None, *arrays)
