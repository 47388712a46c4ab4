"""The Python package against SciPy, NumPy and CuPy. One expression calls each of them in turn."""

import importlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
import scipy.ndimage
from filter_steps import weights_of
from matmul import SPIN_SECONDS
from outside import load
from race import Contender

import clfleet

FILTERED, REDUCED = 4096, 16384
WEIGHTS = weights_of(5)

# `xp` is NumPy or its like, `nd` is scipy.ndimage or its like, and `w` is WEIGHTS.
Job = Callable[[Any, Any, Any, Any], Any]
JOBS: dict[str, tuple[int, Job]] = {
    "gaussian_filter(x, 2)": (FILTERED, lambda xp, nd, x, w: nd.gaussian_filter(x, 2)),
    "uniform_filter(x, 5)": (FILTERED, lambda xp, nd, x, w: nd.uniform_filter(x, 5)),
    "median_filter(x, 3)": (FILTERED, lambda xp, nd, x, w: nd.median_filter(x, 3)),
    "maximum_filter(x, 5)": (FILTERED, lambda xp, nd, x, w: nd.maximum_filter(x, 5)),
    "convolve(x, w)": (FILTERED, lambda xp, nd, x, w: nd.convolve(x, w)),
    "sobel(x)": (FILTERED, lambda xp, nd, x, w: nd.sobel(x)),
    "gaussian_filter(x, 2, 1)": (FILTERED, lambda xp, nd, x, w: nd.gaussian_filter(x, 2, 1)),
    "gaussian_filter(x.T, 2)": (FILTERED, lambda xp, nd, x, w: nd.gaussian_filter(x.T, 2)),
    "matmul(x, x)": (FILTERED, lambda xp, nd, x, w: xp.matmul(x, x)),
    "min(x)": (REDUCED, lambda xp, nd, x, w: xp.min(x)),
    "argmax(x)": (REDUCED, lambda xp, nd, x, w: xp.argmax(x)),
    "sum(x)": (REDUCED, lambda xp, nd, x, w: xp.sum(x)),
    "std(x)": (REDUCED, lambda xp, nd, x, w: xp.std(x)),
    "histogram(x, 256)": (REDUCED, lambda xp, nd, x, w: xp.histogram(x, 256)[0]),
}


def runs_of(job: Job, image: Any) -> list[Callable[[], Any]]:
    """Ours comes first. Each starts from a NumPy array, and allocates its result as one."""
    runs: list[Callable[[], Any]] = [
        partial(job, clfleet, clfleet.ndimage, image, WEIGHTS),
        partial(job, np, scipy.ndimage, image, WEIGHTS),
    ]
    if cp := load("cupy"):
        ndimage = importlib.import_module("cupyx.scipy.ndimage")
        runs.append(lambda: job(cp, ndimage, cp.asarray(image), cp.asarray(WEIGHTS)).get())
    return runs


def print_row(name: str, side: int, job: Job) -> None:
    runs = runs_of(job, np.random.default_rng(0).random((side, side), np.float32))
    race.learn(runs[0])
    ours, expected, *others = (run() for run in runs)
    np.testing.assert_allclose(ours, expected, 1e-5, 1e-5)
    for other in others:
        np.testing.assert_allclose(other, expected, 1e-3, 1e-5)
    pause = partial(time.sleep, SPIN_SECONDS * ("matmul" in name))
    contenders = [Contender(name, "peer", run, reset=pause) for run in runs]
    rounds = [[contender.seconds() for contender in contenders] for _ in range(race.RUNS)]
    seconds, *peers = np.median(rounds, 0)
    ratios = [f"{peer / seconds:.{1 if peer > 3 * seconds else 2}f}x" for peer in peers]
    print(f"| `{name}` | {side}² | {seconds * 1e3:.1f} |", " | ".join(ratios), "|", flush=True)


def package_table() -> None:
    peers = ["SciPy or NumPy"] + ["CuPy"] * bool(load("cupy"))
    print("| Call | Size | clfleet, ms |", " | ".join(peers), "|")
    print("|---|--:|--:|" + "--:|" * len(peers))
    with clfleet.Fleet("auto"):
        for name, (side, job) in JOBS.items():
            print_row(name, side, job)
