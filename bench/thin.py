"""Filters of arrays with short rows, against the same elements as one square."""

from functools import partial

import numpy as np
import race
import scipy.ndimage

import clfleet

SIDE = 4096

# Each has its shape, and the axes that are filtered.
SHAPES = {
    "Square, ms": ((SIDE, SIDE), (0, 1)),
    "One axis": ((-1,), (0,)),
    "Two columns": ((-1, 2), (0, 1)),
    "8 x 8 planes": ((-1, 8, 8), (1, 2)),
}
FILTERS = {"gaussian_filter": 2, "uniform_filter": 5, "maximum_filter": 3, "median_filter": 3}


def print_row(name: str, size: int, data: np.ndarray) -> None:
    output, runs = np.empty_like(data), []
    for shape, axes in SHAPES.values():
        src, dst = data.reshape(shape), output.reshape(shape)
        runs.append(partial(getattr(clfleet.ndimage, name), src, size, output=dst, axes=axes))
        race.learn(runs[-1])
        expected = getattr(scipy.ndimage, name)(src[:200].astype(float), size, axes=axes)
        np.testing.assert_allclose(dst[:100], expected[:100], atol=0.501)
    square, *thin = race.medians(runs, 3 * race.RUNS)
    cells = " | ".join(f"{each / square:.2f}x" for each in thin)
    kind = f"{data.dtype.kind}{8 * data.itemsize}"
    print(f"| `{name}(x, {size})` | {kind} | {square * 1e3:.1f} | {cells} |", flush=True)


def thin_table() -> None:
    print(f"| Filter | Type | {' | '.join(SHAPES)} |")
    print("|---|---|" + "--:|" * len(SHAPES))
    values = np.random.default_rng(0).random(SIDE * SIDE) * 255
    for dtype in (np.float32, np.uint8):
        for name, size in FILTERS.items():
            print_row(name, size, values.astype(dtype))
