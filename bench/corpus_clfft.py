"""clFFT's transforms in single precision, of one to three dimensions."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import byref, c_size_t
from functools import partial
from itertools import accumulate
from math import prod
from operator import mul

import numpy as np
from binding import sizes
from opencl import Queue, first_cpu

COMPLEX, HERMITIAN, REAL = 1, 3, 5
FORWARD, BACKWARD = -1, 1
IN_PLACE, OUT_OF_PLACE = 1, 2

# A shape, with x first, and how many arrays of it there are.
BATCHES = (((1024,), 256), ((1 << 20,), 1), ((1024, 1024), 1), ((640, 480), 1), ((64, 64, 64), 1))
FORMS = (
    (COMPLEX, COMPLEX, FORWARD, IN_PLACE),
    (COMPLEX, COMPLEX, BACKWARD, OUT_OF_PLACE),
    (REAL, HERMITIAN, FORWARD, OUT_OF_PLACE),
)


def calls() -> Iterator[tuple[str, Callable[[], object]]]:
    library, queue = ctypes.CDLL("libclFFT.so.2"), Queue(first_cpu())

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, f"clfft{name}")(*arguments):
            raise RuntimeError(f"clfft{name} failed with {status}")

    def transform(shape: tuple[int, ...], batch: int, form: tuple[int, int, int, int]) -> object:
        given, made, direction, place = form
        plan = c_size_t()
        call("CreateDefaultPlan", byref(plan), queue.context, len(shape), sizes(shape))
        call("SetLayout", plan, given, made)
        call("SetResultLocation", plan, place)
        call("SetPlanBatchSize", plan, c_size_t(batch))
        result = (shape[0] // 2 + 1, *shape[1:]) if made == HERMITIAN else shape
        call("SetPlanOutStride", plan, len(shape), sizes([1, *accumulate(result[:-1], mul)]))
        call("SetPlanDistance", plan, c_size_t(prod(shape)), c_size_t(prod(result)))
        count = batch * prod(shape) * (1 if given == REAL else 2)
        source = queue.buffer(np.random.default_rng(1).random(count, np.float32))
        target = queue.buffer(spectrum := np.zeros(batch * prod(result), np.complex64))
        buffers = byref(source), byref(target) if place == OUT_OF_PLACE else None, None
        call("EnqueueTransform", plan, direction, 1, byref(queue.handle), 0, None, None, *buffers)
        return queue.read(target if place == OUT_OF_PLACE else source, spectrum)

    call("Setup", None)
    for shape, batch in BATCHES:
        for form in FORMS:
            yield " x ".join(map(str, shape)), partial(transform, shape, batch, form)
    call("Teardown")
