"""CLBlast's GEMM, through ctypes, with the tuning that it ships."""

import ctypes
from ctypes import byref, c_size_t
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opencl import Queue

ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112


def load() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libclblast.so.1")
    except OSError:
        return None


class Gemm:
    """Sets a matrix on the device to A B. Its scratch memory is made beforehand. A factor that is
    not in C order must be the transpose of one that is."""

    def __init__(
        self, library: ctypes.CDLL, queue: Queue, a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]
    ) -> None:
        self.library, self.queue = library, queue
        self.prefix = "CLBlastS" if c.dtype == np.float32 else "CLBlastD"
        turns = [AS_IT_IS if factor.flags.c_contiguous else TRANSPOSED for factor in (a, b)]
        form = ROW_MAJOR, *turns, *map(c_size_t, (*c.shape, len(b)))
        stored = [each if each.flags.c_contiguous else each.T for each in (a, b, c)]
        a_at, b_at, c_at = ((c_size_t(0), c_size_t(each.shape[1])) for each in stored)
        size, handle = c_size_t(), byref(queue.handle)
        self.call("GemmTempBufferSize", *form, *a_at, *b_at, *c_at, handle, byref(size))
        scratch = queue.buffer(np.zeros(size.value, np.uint8)) if size.value else None
        left, right, self.result = map(queue.buffer, stored)
        real = np.ctypeslib.as_ctypes_type(c.dtype)
        terms = real(1), left, *a_at, right, *b_at, real(0), self.result, *c_at
        self.arguments = *form, *terms, handle, None, scratch

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, self.prefix + name)(*arguments):
            raise RuntimeError(f"{self.prefix}{name} failed with {status}")

    def run(self) -> None:
        self.call("gemmWithTempBuffer", *self.arguments)
        self.queue.finish()

    def read(self, c: NDArray[Any]) -> NDArray[Any]:
        return self.queue.read(self.result, c)
