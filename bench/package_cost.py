"""What a call of the Python package costs beside the same from C, in time and in memory."""

import ctypes
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import race
from binding import Fleet, Image
from jobs import STENCIL
from outside import command
from race import LEARNING_RUNS
from reference import SIGMA, assert_close
from scipy import ndimage

import clfleet

TINY, HUGE = 16, 16384


def python_calls(image: Image, output: Image) -> dict[str, Callable[[], object]]:
    """Each does what its namesake in calls.c does."""
    stencil, flat = clfleet.Kernel.from_file(STENCIL), output.ravel()
    return {
        "gaussian": lambda: clfleet.ndimage.gaussian_filter(image, 2, output=output),
        "stencil": lambda: stencil(image.shape, image, clfleet.Out(output)),
        "sum": lambda: flat.__setitem__(0, clfleet.sum(image)),
        "matmul": lambda: clfleet.matmul(image, image, out=output),
    }


def c_call(build: Path, fleet: Fleet, job: str, image: Image, output: Image) -> Callable[[], float]:
    function = getattr(ctypes.CDLL(str(build / "bench/libcalls.so")), f"call_{job}")
    function.restype, function.argtypes = ctypes.c_double, [ctypes.c_void_p] * 5
    kernel = fleet.call("kernel_from_file", fleet.handle, bytes(STENCIL), None, None)
    arrays = image.ctypes.data, output.ctypes.data
    return partial(function, fleet.handle, fleet.own("kernel", kernel), len(image), *arrays)


def cost_row(name: str, runs: list[Callable[[], float]], output: Image, rounds: int) -> None:
    """`runs` are C's and Python's. C has a second turn in each round, which shows the noise."""
    results = []
    for run in runs:
        output.fill(np.nan)
        if min(run() for _ in range(LEARNING_RUNS)) < 0:
            raise AssertionError(f"{name} failed from C")
        results.append(output.copy())
    if np.isnan(results[0][0, 0]):
        raise AssertionError(f"{name} gave no result")
    np.testing.assert_allclose(results[1][::61], results[0][::61], 1e-5, 1e-5)
    del results
    times = np.empty((rounds, 3))
    for turn, row in enumerate(times):
        for index in np.roll([0, 1, 2], turn):
            runs[index % 2]()  # Each has its own threads, and a timed run follows its like.
            row[index] = runs[index % 2]()
    c, python, _ = np.median(times, 0) * 1e6
    more = np.median(times[:, 1] - times[:, 0]) * 1e6
    ratio, noise = (statistics.median(times[:, each] / times[:, 0]) for each in (1, 2))
    print(
        f"| {name} | {c:,.0f} | {python:,.0f} | {more:,.0f} | {ratio:.3f} | {noise:.3f} |",
        flush=True,
    )


def cost_table(build: Path) -> None:
    print("| Call | From C, µs | From Python | More, µs | Python / C | C again / C |")
    print("|---|--:|--:|--:|--:|--:|")
    for side, rounds in ((TINY, 300 * race.RUNS), (HUGE, 5 * race.RUNS)):
        image = np.random.default_rng(0).random((side, side), np.float32)
        output = np.empty_like(image)
        with Fleet(build, "auto") as fleet, clfleet.Fleet("auto"):
            for job, call in python_calls(image, output).items():
                if (job, side) != ("matmul", HUGE):
                    runs: list[Callable[[], float]] = [
                        c_call(build, fleet, job, image, output),
                        partial(race.seconds, call),
                    ]
                    cost_row(f"{job}, {side}²", runs, output, rounds)


def allocated_kib() -> int:
    """The process's own memory, without the pages of files, which the system takes back at will."""
    lines = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return sum(int(each[1]) for each in lines if each[0] in ("RssAnon:", "RssShmem:", "VmSwap:"))


def map_row(folder: Path, dtype: str, gibibytes: int) -> None:
    # A wrapped blur of a repeating image repeats too, so all of the result can be checked.
    width, period = 32768, 256
    pattern = np.random.default_rng(0).random((period, width), dtype=np.float32)
    shape = gibibytes * 2**30 // pattern[0].nbytes, width
    np.memmap(folder / "in", dtype, "w+", shape=shape).reshape(-1, period, width)[:] = pattern
    image = np.memmap(folder / "in", dtype, "r", shape=shape)
    output = np.memmap(folder / "out", dtype, "w+", shape=shape)

    def blur() -> None:
        clfleet.ndimage.gaussian_filter(image, SIGMA, output=output, mode="wrap")

    worker, peak, start = threading.Thread(target=blur), 0, time.perf_counter()
    worker.start()
    while worker.is_alive():
        peak = max(peak, allocated_kib())
        worker.join(0.005)
    seconds = time.perf_counter() - start
    expected = ndimage.gaussian_filter(pattern.astype(np.float64), SIGMA, mode="wrap")
    for band in output.reshape(-1, period, width):
        assert_close(band, expected)
    print(f"| {gibibytes} GiB of `{dtype}` | {seconds:.1f} | {peak / 1024:.0f} |", flush=True)


def map_table(build: Path) -> None:
    print("| One `np.memmap` into another | Wall, s | Peak allocated, MiB |")
    print("|---|--:|--:|", flush=True)
    for dtype in ("<f4", ">f4"):
        with tempfile.TemporaryDirectory(dir=build) as folder:
            command(sys.executable, __file__, folder, dtype)()


if __name__ == "__main__":
    map_row(Path(sys.argv[1]), sys.argv[2], 10)
