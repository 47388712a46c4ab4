"""PyOpenCL's arrays, random numbers and algorithms, on a million elements."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

COUNT = 1_000_000


def kept(values: Any, count: Any) -> Any:
    return values[: int(count.get())]


def calls() -> Iterator[tuple[str, Callable[[], object]]]:
    cl, array, clmath, clrandom, algorithm, bitonic = (
        importlib.import_module(f"pyopencl{part}")
        for part in ("", ".array", ".clmath", ".clrandom", ".algorithm", ".bitonic_sort")
    )
    context = cl.Context(dev_type=cl.device_type.CPU)
    queue, random = cl.CommandQueue(context), np.random.default_rng(1)
    x, y = (array.to_device(queue, random.random(COUNT, np.float32)) for _ in range(2))
    order = array.to_device(queue, random.permutation(COUNT).astype(np.int32))
    keys = array.to_device(queue, random.random(1 << 16, np.float32))
    generator = clrandom.PhiloxGenerator(context, seed=1)
    radix_sort = algorithm.RadixSort(context, "int *keys", "keys[i]", ["keys"])
    yield from {
        "x + y": lambda: x + y,
        "2 x + 1": lambda: 2 * x + 1,
        "x y": lambda: x * y,
        "x / y": lambda: x / y,
        "x ** 2": lambda: x**2,
        "x += y": lambda: x.__iadd__(y),
        "x < y": lambda: x < y,
        "abs": lambda: abs(x),
        "astype": lambda: x.astype(np.int32),
        "reverse": x.reverse,
        "arange": lambda: array.arange(queue, COUNT, dtype=np.int32),
        "if_positive": lambda: array.if_positive(order, x, y),
        "take": lambda: array.take(x, order),
        "put": lambda: array.multi_put([x], order, out=[y]),
        "diff": lambda: array.diff(x),
        "sin": lambda: clmath.sin(x),
        "frexp": lambda: clmath.frexp(x),
        "rand": lambda: generator.uniform(queue, COUNT, np.float32),
        "sum": lambda: array.sum(x),
        "dot": lambda: array.dot(x, y),
        "cumsum": lambda: array.cumsum(x),
        "copy_if": lambda: kept(*algorithm.copy_if(x, "ary[i] > 0.5f")[:2]),
        "RadixSort": lambda: radix_sort(order, key_bits=20)[0],
        "BitonicSort": lambda: bitonic.BitonicSort(context)(keys)[0],
    }.items()
