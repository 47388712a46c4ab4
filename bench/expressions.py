"""Lazy arrays and reductions along axes, from ordinary memory, against CuPy or else SciPy."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
import scipy.ndimage
from outside import load

import clfleet

LEVEL = 0.05

# `xp` is NumPy or its like, and `nd` is scipy.ndimage or its like.
Job = Callable[[Any, Any, Any], Any]


def count_spots(xp: Any, nd: Any, image: Any) -> Any:
    x = xp.asarray(image)
    return xp.sum(nd.gaussian_filter(x, 1) - nd.gaussian_filter(x, 4) > LEVEL)


def percentiles(xp: Any, _: Any, x: Any) -> Any:
    return xp.percentile(x, [1, 99])


# The job, its data, and how far the results may differ: relatively, and not.
JOBS: list[tuple[str, Job, str, float, float]] = [
    ("Count where a difference of Gaussians passes a level", count_spots, "image", 1e-5, 0),
    ("`gaussian_filter(x, 2)`", lambda xp, nd, x: nd.gaussian_filter(x, 2), "u16", 0, 3),
    ("`max(x, 0)`", lambda xp, nd, x: xp.max(x, 0), "u16", 0, 0),
    ("`max(x, 0)`", lambda xp, nd, x: xp.max(x, 0), "f32", 0, 0),
    ("`mean(x, 0)`", lambda xp, nd, x: xp.mean(x, 0), "f32", 1e-5, 0),
    ("`percentile(x, [1, 99])`", percentiles, "u16", 1e-12, 0),
    ("`percentile(x, [1, 99])`", percentiles, "f32", 1e-6, 0),
]


def peer_run(job: Job, data: Any) -> Callable[[], Any]:
    if not (cp := load("cupy")):
        return partial(job, np, scipy.ndimage, data)
    ndimage = importlib.import_module("cupyx.scipy.ndimage")
    return lambda: job(cp, ndimage, cp.asarray(data)).get()


def print_row(name: str, data: Any, ours: Callable[[], Any], other: Callable[[], Any]) -> None:
    race.learn(ours)
    own, theirs = race.medians([ours, other], race.RUNS)
    size = " x ".join(map(str, data.shape))
    times = f"{own * 1e3:.1f} | {theirs * 1e3:.1f} | {theirs / own:.2f}x"
    print(f"| {name} | {size} {data.dtype.str[1]}{8 * data.itemsize} | {times} |", flush=True)


def expression_table() -> None:
    side, depth = (16384, 256) if load("cupy") else (4096, 32)
    random = np.random.default_rng(0)
    image = random.random((side, side), np.float32)
    arrays: dict[str, Any] = {
        "image": image,
        "u16": random.integers(0, 4096, (depth, 1024, 1024), np.uint16),
        "f32": random.random((depth, 1024, 1024), np.float32),
    }
    print(f"| Job | Data | clfleet, ms | {'CuPy' if load('cupy') else 'SciPy or NumPy'}, ms | |")
    print("|---|---|--:|--:|--:|")
    for name, job, kind, relative, absolute in JOBS:
        data = arrays[kind]
        ours, theirs = partial(job, clfleet, clfleet.ndimage, data), peer_run(job, data)
        found, expected = (np.ravel(run()) for run in (ours, theirs))
        step = 1 + found.size // 10**7
        np.testing.assert_allclose(found[::step], expected[::step], relative, absolute)
        print_row(name, data, ours, theirs)
    blur = partial(clfleet.ndimage.gaussian_filter, image, 2)
    name = "A Gaussian that allocates, against clfleet's own with `output=`"
    print_row(name, image, blur, partial(blur, output=np.empty_like(image)))
