"""What the first calls of a process take. Each row has processes, and a cache, of its own."""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import race
import scipy.ndimage
from morphology import round_footprint
from outside import output_of

import clfleet

SMALL = 512
LATER_SIDES, LATER_CALLS = (2048, 8192, 16384), 60

# `nd` is scipy.ndimage or its like. Each has its sizes, of which the first is the first use.
SWEEPS: dict[str, tuple[Callable[[Any, Any, int], Any], Sequence[int]]] = {
    "gaussian_filter": (lambda nd, x, n: nd.gaussian_filter(x, n), range(1, 21)),
    "uniform_filter": (lambda nd, x, n: nd.uniform_filter(x, n), range(2, 52)),
    "maximum_filter": (lambda nd, x, n: nd.maximum_filter(x, n), range(2, 52)),
    "median_filter": (lambda nd, x, n: nd.median_filter(x, n), range(2, 12)),
    "convolve": (lambda nd, x, n: nd.convolve(x, np.full((n, n), 1 / n**2)), range(2, 16)),
    "grey_erosion, disks": (
        lambda nd, x, n: nd.grey_erosion(x, footprint=round_footprint(n, 2)),
        range(1, 11),
    ),
}


def sweep(name: str, dtype: str) -> list[float]:
    """The first use, and then the other sizes by clfleet and by SciPy."""
    call, (first, *sizes) = SWEEPS[name]
    x = (np.random.default_rng(0).random((SMALL, SMALL)) * 255).astype(dtype)
    seconds = [race.seconds(partial(call, clfleet.ndimage, x, first))]
    for nd in (clfleet.ndimage, scipy.ndimage):
        seconds.append(sum(race.seconds(partial(call, nd, x, size)) for size in sizes))
    for size in sizes:
        expected = call(scipy.ndimage, x.astype("f8"), size)
        np.testing.assert_allclose(call(clfleet.ndimage, x, size), expected, atol=0.501)
    return seconds


def calls(side: str) -> list[float]:
    x = np.ones((int(side),) * 2, np.float32)
    output = x + 1
    blur = partial(clfleet.ndimage.gaussian_filter, x, 4, output=output)
    seconds = [race.seconds(blur) for _ in range(LATER_CALLS)]
    np.testing.assert_equal(output[::97], 1)
    return seconds


def in_child(cache: str, *arguments: object) -> list[float]:
    caches = {"XDG_CACHE_HOME": cache, "CUDA_CACHE_PATH": f"{cache}/cuda"}
    printed = output_of(sys.executable, __file__, *arguments, CLFLEET_PROGRAMS="auto", **caches)
    return list(json.loads(printed))


def sweep_table() -> None:
    print(f"| {SMALL}² | Type | Sizes | First use, ms | The other sizes, ms | Of SciPy's time |")
    print("|---|---|---|--:|--:|--:|")
    for name, (_, sizes) in SWEEPS.items():
        for dtype, label in (("f4", "f32"), ("u1", "u8")):
            with tempfile.TemporaryDirectory() as cache:
                first, ours, theirs = in_child(cache, "sweep", name, dtype)
            cells = f"{first * 1e3:,.0f} | {ours * 1e3:.1f} | {ours / theirs:.2f}x"
            print(f"| `{name}` | {label} | {sizes[0]} to {sizes[-1]} | {cells} |", flush=True)


def later_table() -> None:
    """The first two processes fill the cache, and the third is timed."""
    print(f"| {LATER_CALLS} Gaussians, warm cache | First, ms | Second | Slowest later | Median |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        for side in reversed(LATER_SIDES):
            first, *later = [in_child(cache, "calls", side) for _ in range(3)][-1]
            cells = first, later[0], max(later), statistics.median(later)
            print(f"| {side}² |", *(f"{each * 1e3:.1f} |" for each in cells), flush=True)


def first_call_tables() -> None:
    sweep_table()
    print()
    later_table()


if __name__ == "__main__":
    jobs: dict[str, Callable[..., list[float]]] = {"sweep": sweep, "calls": calls}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
