"""Plain OpenCL calls on one device, through ctypes, for what clfleet is compared with."""

import ctypes
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import partial
from typing import Any

from binding import Fleet, sizes
from numpy.typing import NDArray

MEM_COPY_HOST_PTR = 1 << 5
PROGRAM_BUILD_LOG = 0x1183
DEVICE_TYPE_CPU = 1 << 1


def first_cpu() -> c_void_p:
    library, platforms, device = ctypes.CDLL("libOpenCL.so.1"), (c_void_p * 16)(), c_void_p()
    library.clGetPlatformIDs(len(platforms), platforms, None)
    for platform in map(c_void_p, filter(None, platforms)):
        if not library.clGetDeviceIDs(platform, c_uint64(DEVICE_TYPE_CPU), 1, byref(device), None):
            return device
    raise RuntimeError("no OpenCL driver has a CPU")


class Queue(ExitStack):
    """An in-order queue in a context of its own, on a device or on a fleet's first. Leaving its
    `with` block releases all that it made."""

    def __init__(self, on: Fleet | c_void_p) -> None:
        super().__init__()
        self.library = ctypes.CDLL("libOpenCL.so.1")
        if isinstance(on, Fleet):
            on = c_void_p(on.call("device_id", on.devices()[0]))
        self.device = on
        self.context = self.create("Context", "Context", None, 1, byref(self.device), None, None)
        self.handle = self.create(
            "CommandQueue", "CommandQueue", self.context, self.device, c_uint64(0)
        )

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, f"cl{name}")(*arguments):
            raise RuntimeError(f"cl{name} failed with {status}")

    def create(self, name: str, kind: str, *arguments: object) -> c_void_p:
        function, status = getattr(self.library, f"clCreate{name}"), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        if status.value:
            raise RuntimeError(f"clCreate{name} failed with {status.value}")
        self.callback(getattr(self.library, f"clRelease{kind}"), handle)
        return handle

    def buffer(self, data: NDArray[Any]) -> c_void_p:
        flags, size = c_uint64(MEM_COPY_HOST_PTR), c_size_t(data.nbytes)
        return self.create("Buffer", "MemObject", self.context, flags, size, data.ctypes)

    def program(self, source: bytes, options: str = "") -> c_void_p:
        text = byref(c_char_p(source))
        program = self.create("ProgramWithSource", "Program", self.context, 1, text, None)
        device = byref(self.device)
        if self.library.clBuildProgram(program, 1, device, options.encode(), None, None):
            log = ctypes.create_string_buffer(1 << 20)
            query = PROGRAM_BUILD_LOG, c_size_t(len(log)), log, None
            self.call("GetProgramBuildInfo", program, self.device, *query)
            raise RuntimeError(f"a program does not build: {log.value.decode(errors='replace')}")
        return program

    def kernel(self, program: c_void_p, name: str) -> c_void_p:
        return self.create("Kernel", "Kernel", program, name.encode())

    def set(self, kernel: c_void_p, parameter: int, value: c_void_p | NDArray[Any] | int) -> None:
        """`value` is a buffer, a value, or the size of some local memory."""
        put = partial(self.call, "SetKernelArg", kernel, parameter)
        if isinstance(value, c_void_p):
            put(c_size_t(ctypes.sizeof(value)), byref(value))
        elif isinstance(value, int):
            put(c_size_t(value), None)
        else:
            put(c_size_t(value.nbytes), value.ctypes)

    def launch(self, kernel: c_void_p, items: Sequence[int], local: Sequence[int] | None) -> None:
        grid = len(items), None, sizes(items), sizes(local) if local else None
        self.call("EnqueueNDRangeKernel", self.handle, kernel, *grid, 0, None, None)

    def transfer(self, way: str, buffer: c_void_p, data: NDArray[Any]) -> None:
        """`way` is "Read" or "Write". This does not wait."""
        span = c_size_t(0), c_size_t(data.nbytes), data.ctypes
        self.call(f"Enqueue{way}Buffer", self.handle, buffer, 0, *span, 0, None, None)

    def read(self, buffer: c_void_p, data: NDArray[Any]) -> NDArray[Any]:
        self.transfer("Read", buffer, data)
        self.finish()
        return data

    def finish(self) -> None:
        self.call("Finish", self.handle)
