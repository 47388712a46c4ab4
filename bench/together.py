"""What a CPU adds to a GPU, on jobs from ordinary memory and back."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
from filter_steps import weights_of

import clfleet
from clfleet import ndimage

SIDE = 16384
SELECTORS = ("gpu", "auto,-gpu", "auto")

# Each takes the input and an array for the result, and returns the result.
JOBS: dict[str, Callable[[Any, Any], Any]] = {
    "sum(x)": lambda x, out: clfleet.sum(x),
    "std(x)": lambda x, out: clfleet.std(x),
    "histogram(x, 256, (0, 1))": lambda x, out: clfleet.histogram(x, 256, (0, 1))[0],
    "gaussian_filter(x, 4)": lambda x, out: ndimage.gaussian_filter(x, 4, output=out),
    "gaussian_filter(x, 10)": lambda x, out: ndimage.gaussian_filter(x, 10, output=out),
    "median_filter(x, 7)": lambda x, out: ndimage.median_filter(x, 7, output=out),
    "convolve(x, w), 9 x 9": lambda x, out: ndimage.convolve(x, weights_of(9), output=out),
}


def run_on(fleet: clfleet.Fleet, job: Callable[[], Any]) -> Any:
    with fleet:
        return job()


def together_table() -> None:
    if not any(device.type == "gpu" and device.selected for device in clfleet.devices()):
        print("There is no GPU here, so there is nothing for a CPU to add to.")
        return
    fleets = [clfleet.Fleet(selector) for selector in SELECTORS]
    x = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    out = x.copy()
    print(f"| {SIDE}² | GPU, ms | CPU | Both | Against the GPU | Against the better one |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, job in JOBS.items():
        runs = [partial(run_on, fleet, partial(job, x, out)) for fleet in fleets]
        expected = np.ravel(runs[0]())[::97].copy()
        runs[1]()
        race.learn(runs[2])
        out.fill(np.nan)
        np.testing.assert_allclose(np.ravel(runs[2]())[::97], expected, 1e-5, 1e-6)
        gpu, cpu, both = race.medians(runs, race.RUNS)
        times = " | ".join(f"{each * 1e3:.1f}" for each in (gpu, cpu, both))
        print(
            f"| `{name}` | {times} | {gpu / both:.2f}x | {min(gpu, cpu) / both:.2f}x |", flush=True
        )
