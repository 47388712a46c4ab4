"""ndimage's derivatives, filters along one axis, complex numbers and borders, from ordinary memory
to ordinary memory, against CuPy or else SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
from expressions import Job, peer_run
from outside import load

import clfleet

# The peers take up to seconds for a run, so there are few.
OWN_RUNS, PEER_RUNS = 7, 2

_random = np.random.default_rng(1)
TAPS = _random.normal(size=9)
WAVE = _random.normal(size=(5, 5)) + 1j * _random.normal(size=(5, 5))
ARRAYS = {"taps9": TAPS, "complex5x5": WAVE}

# The function, its data, and its arguments. A name among those stands for one of ARRAYS.
ROWS: list[tuple[str, str, tuple[Any, ...], dict[str, Any]]] = [
    ("correlate1d", "f32", ("taps9",), {}),
    ("convolve1d", "f32", ("taps9", 0), {}),
    ("gaussian_filter1d", "f32", (2,), {}),
    ("uniform_filter1d", "f32", (9,), {}),
    ("minimum_filter1d", "f32", (9,), {}),
    ("maximum_filter1d", "f32", (9, 0), {}),
    ("prewitt", "f32", (), {}),
    ("laplace", "f32", (), {}),
    ("gaussian_laplace", "f32", (2,), {}),
    ("gaussian_gradient_magnitude", "f32", (2,), {}),
    ("morphological_laplace", "f32", (5,), {}),
    ("binary_hit_or_miss", "mask", (), {}),
    ("gaussian_filter", "f32", (2,), {"mode": "constant", "cval": 1}),
    ("gaussian_filter", "f32", (2,), {"mode": ["wrap", "nearest"]}),
    ("gaussian_filter", "complex", (2,), {}),
    ("convolve", "half", ("complex5x5",), {}),
    ("convolve", "complex", ("complex5x5",), {}),
]


def job_of(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Job:
    def job(xp: Any, nd: Any, x: Any) -> Any:
        given = (xp.asarray(ARRAYS[each]) if each in ARRAYS else each for each in arguments)
        return getattr(nd, name)(x, *given, **options)

    return job


def timed(run: Callable[[], Any], count: int) -> tuple[float, Any]:
    """The fastest of so many runs, and a sample of the result."""
    results: list[Any] = []
    times = []
    for _ in range(count):
        results.clear()
        times.append(race.seconds(lambda: results.append(run())))
    return min(times), results[0].ravel()[::101].astype(complex)


def scipy_filter_table(only: str = "") -> None:
    """`only` is a part of the names of the functions to time."""
    side = 16384 if load("cupy") else 4096
    image = np.random.default_rng(0).random((side, side), np.float32)
    arrays = {
        "f32": image,
        "half": image[: side // 2],
        "complex": image.view(np.complex64),
        "mask": image < 0.5,
    }
    print(f"| Job | Data | clfleet, ms | {'CuPy' if load('cupy') else 'SciPy'}, ms | |")
    print("|---|---|--:|--:|--:|")
    for name, kind, arguments, options in (row for row in ROWS if only in row[0]):
        job, data = job_of(name, arguments, options), arrays[kind]
        own, found = timed(partial(job, np, clfleet.ndimage, data), OWN_RUNS)
        theirs, expected = timed(peer_run(job, data), PEER_RUNS)
        np.testing.assert_allclose(found, expected, 0, 1e-4)
        given = ["x", *map(str, arguments), *(f"{key}={each!r}" for key, each in options.items())]
        print(
            f"| `{name}({', '.join(given)})` | {' x '.join(map(str, data.shape))} {data.dtype} "
            f"| {own * 1e3:.1f} | {theirs * 1e3:.1f} | {theirs / own:.1f}x |",
            flush=True,
        )
