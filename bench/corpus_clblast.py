"""CLBlast's routines in single precision, on row-major matrices of round and of odd sizes."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_size_t, c_void_p
from functools import partial

import numpy as np
from binding import sizes
from clblast import AS_IT_IS, ROW_MAJOR, TRANSPOSED
from opencl import Queue, first_cpu

UPPER, NOT_UNIT, LEFT, CORRELATION = 121, 131, 141, 151
BATCH = 8
ALPHA, BETA = c_float(1.5), c_float(0.5)

Routine = tuple[str, tuple[object, ...]]


def vector_routines(x: c_void_p, y: c_void_p, result: c_void_p, count: int) -> Iterator[Routine]:
    n, first = c_size_t(count), (result, c_size_t(0))
    xs, ys = (x, *sizes_of(0, 1)), (y, *sizes_of(0, 1))
    yield "Sswap", (n, *xs, *ys)
    yield "Sscal", (n, ALPHA, *xs)
    yield "Scopy", (n, *xs, *ys)
    yield "Saxpy", (n, ALPHA, *xs, *ys)
    yield "Sdot", (n, *first, *xs, *ys)
    for name in ("Snrm2", "Sasum", "iSamax"):
        yield name, (n, *first, *xs)
    yield "Shad", (n, ALPHA, *xs, *ys, BETA, result, *sizes_of(0, 1))
    part = count // BATCH
    alphas, starts = (c_float * BATCH)(*range(BATCH)), sizes(range(0, BATCH * part, part))
    batches = x, starts, c_size_t(1), y, starts, *sizes_of(1, BATCH)
    yield "SaxpyBatched", (c_size_t(part), alphas, *batches)


def matrix_routines(a: c_void_p, b: c_void_p, c: c_void_p, side: int) -> Iterator[Routine]:
    n, upper = c_size_t(side), (ROW_MAJOR, UPPER)
    ma, mb, mc = ((buffer, *sizes_of(0, side)) for buffer in (a, b, c))
    xs, ys = (b, *sizes_of(0, 1)), (c, *sizes_of(0, 1))
    for turn in (AS_IT_IS, TRANSPOSED):
        yield "Sgemv", (ROW_MAJOR, turn, n, n, ALPHA, *ma, *xs, BETA, *ys)
        yield "Somatcopy", (ROW_MAJOR, turn, n, n, ALPHA, *ma, *mb)
        yield "Sgemm", (ROW_MAJOR, turn, AS_IT_IS, n, n, n, ALPHA, *ma, *mb, BETA, *mc)
        yield "Sgemm", (ROW_MAJOR, AS_IT_IS, turn, n, n, n, ALPHA, *ma, *mb, BETA, *mc)
    yield "Ssymv", (*upper, n, ALPHA, *ma, *xs, BETA, *ys)
    yield "Strsv", (*upper, AS_IT_IS, NOT_UNIT, n, *ma, *xs)
    yield "Sger", (ROW_MAJOR, n, n, ALPHA, *xs, *ys, *ma)
    yield "Ssyr", (*upper, n, ALPHA, *xs, *ma)
    yield "Ssyr2", (*upper, n, ALPHA, *xs, *ys, *ma)
    yield "Ssymm", (ROW_MAJOR, LEFT, UPPER, n, n, ALPHA, *ma, *mb, BETA, *mc)
    yield "Ssyrk", (*upper, AS_IT_IS, n, n, ALPHA, *ma, BETA, *mc)
    for name in ("Strmm", "Strsm"):
        yield name, (ROW_MAJOR, LEFT, UPPER, AS_IT_IS, NOT_UNIT, n, n, ALPHA, *ma, *mb)
    sa, sb, sc = ((*matrix, c_size_t(side * side)) for matrix in (ma, mb, mc))
    form = ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n
    yield "SgemmStridedBatched", (*form, ALPHA, *sa, *sb, BETA, *sc, c_size_t(BATCH))


def image_routines(a: c_void_p, b: c_void_p, c: c_void_p) -> Iterator[Routine]:
    """16 channels of 64 x 64, and a window of 3 x 3 that keeps their size."""
    window = CORRELATION, *sizes_of(16, 64, 64, 3, 3, 1, 1, 1, 1, 1, 1)
    start = c_size_t(0)
    for name in ("Sim2col", "Scol2im"):
        yield name, (*window, a, start, b, start)
    yield "Sconvgemm", (*window, *sizes_of(32, BATCH), a, start, b, start, c, start)


def sizes_of(*numbers: int) -> list[c_size_t]:
    return [*map(c_size_t, numbers)]


def calls() -> Iterator[tuple[str, Callable[[], object]]]:
    library, queue = ctypes.CDLL("libclblast.so.1"), Queue(first_cpu())
    random = np.random.default_rng(1)

    def group(
        routines: Callable[..., Iterator[Routine]], count: int, side: int = 0
    ) -> Iterator[tuple[str, Callable[[], object]]]:
        """Each routine starts from the same three arrays. A heavy diagonal keeps solving stable."""
        arrays = random.random((3, count), np.float32) - 0.5
        arrays[0, : side * side : side + 1] = side
        buffers = [*map(queue.buffer, arrays)]

        def call(name: str, arguments: tuple[object, ...]) -> object:
            for buffer, array in zip(buffers, arrays, strict=True):
                queue.transfer("Write", buffer, array)
            if status := getattr(library, f"CLBlast{name}")(*arguments, byref(queue.handle), None):
                raise RuntimeError(f"CLBlast{name} failed with {status}")
            return [queue.read(buffer, np.empty(count, np.float32)) for buffer in buffers]

        for name, arguments in routines(*buffers):
            yield name, partial(call, name, arguments)

    yield from group(image_routines, 1 << 21)
    for count in (1 << 20, 1_000_000):
        yield from group(partial(vector_routines, count=count), count)
    for side in (256, 1000, 1024):
        yield from group(partial(matrix_routines, side=side), BATCH * side * side, side)
