"""The rows for reductions of 1 GiB."""

import math
from collections.abc import Callable
from ctypes import byref, c_double, memmove
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from binding import F32, F64, U8, Fleet, sizes
from in_memory import ceiling
from numpy.typing import NDArray
from outside import load
from race import Contender, learn, print_header, race, repeated

BYTES = 1 << 30
U64 = 6
STATISTICS = {"min": 1 << 1, "argmin": 1 << 3, "sum": 1 << 5, "std": 1 << 7}
BINS = 256
OPERATOR = b"""
typedef float partial;
partial identity(void) { return -INFINITY; }
partial partial_of(element x, ulong index) { return x; }
partial combine(partial a, partial b) { return fmax(a, b); }
"""


class Data:
    """Noise, and what every contender must find in it."""

    def __init__(self, name: Literal["u8", "f32"]) -> None:
        generator = np.random.default_rng(0)
        self.name, self.type = name, U8 if name == "u8" else F32
        self.values: NDArray[Any]
        if name == "u8":
            self.values = generator.integers(1, 256, BYTES, np.uint8)
        else:
            self.values = generator.random(BYTES // 4, np.float32)
        self.values[-12345] = 0 if name == "u8" else -1
        self.range = self.values.min(), self.values.max()

    def find(self, job: str, module: Any, values: Any) -> Any:
        """`module` is NumPy or CuPy."""
        if job == "histogram":
            # NumPy works out f32 edges from f32 ends, and CuPy takes only Python's numbers.
            ends = self.range if module is np else tuple(map(float, self.range))
            return module.histogram(values, BINS, ends)[0]
        return getattr(values, job.removeprefix("own "))()

    def contender(
        self, name: str, role: Literal["ours", "peer"], run: Callable[[], Any], expected: Any
    ) -> Contender:
        def check() -> None:
            # The peers add f32 in f32, and CuPy rounds a histogram's edges in its own way.
            np.testing.assert_allclose(run(), expected, rtol=1e-3 if role == "peer" else 1e-7)

        return Contender(name, role, run, check)

    def expected(self, job: str) -> Any:
        if job == "std":
            parts = np.split(self.values, 64)
            mean = self.values.mean(dtype=np.float64)
            return math.sqrt(sum(((part - mean) ** 2).mean() for part in parts) / len(parts))
        if job == "sum":
            return self.values.sum(dtype=np.float64)
        return self.find(job, np, self.values)


def statistic(fleet: Fleet, src: int, which: int) -> Callable[[], float]:
    library = fleet.library
    launch = fleet.own("launch", library.clf_summarize(src, which, 0, None))
    value = c_double()

    def run() -> float:
        job = library.clf_submit(launch, None)
        summary = library.clf_job_summary(job, None)
        is_found = library.clf_summary_get(summary, which, F64, byref(value), None)
        library.clf_summary_release(summary)
        library.clf_job_release(job)
        return value.value if is_found else math.inf

    return run


def histogram(fleet: Fleet, src: int, data: Data) -> Callable[[], NDArray[np.uint64]]:
    counts, edges = np.zeros(BINS, np.uint64), (c_double * (BINS + 1))()
    fleet.library.clf_histogram_edges(data.type, *map(float, data.range), BINS, edges, None)
    dst = fleet.call("array_wrap", fleet.handle, counts.ctypes.data, U64, 1, sizes([BINS]))
    launch = fleet.library.clf_histogram(src, fleet.own("array", dst), edges, None)
    fleet.own("launch", launch)

    def run() -> NDArray[np.uint64]:
        fleet.run(launch)
        return counts

    return run


def operator(fleet: Fleet, src: int) -> Callable[[], float]:
    answer = np.zeros(1, np.float32)
    launch = fleet.own("launch", fleet.library.clf_reduce(src, fleet.wrap(answer), OPERATOR, None))

    def run() -> float:
        fleet.run(launch)
        return float(answer[0])

    return run


def ours(fleet: Fleet, src: int, data: Data, job: str, expected: Any) -> Contender:
    run: Callable[[], Any]
    if job in STATISTICS:
        run = statistic(fleet, src, STATISTICS[job])
    else:
        run = histogram(fleet, src, data) if job == "histogram" else operator(fleet, src)
    if len(fleet.devices()) > 1:
        learn(run)
    return data.contender("clfleet", "ours", run, expected)


def resident(fleet: Fleet, data: Data) -> int:
    layout = data.type, 1, sizes(data.values.shape)
    array = fleet.own("array", fleet.call("array_resident", fleet.handle, *layout))
    memmove(fleet.call("array_write", array), data.values.ctypes.data, BYTES)
    return array


def numpy(data: Data, job: str, expected: Any) -> Contender:
    run = partial(data.find, job, np, data.values)
    return data.contender(f"NumPy {np.__version__}", "peer", run, expected)


def cupy(data: Data, job: str, expected: Any, on_device: bool) -> list[Contender]:
    if not (cp := load("cupy")):
        return []
    values = cp.asarray(data.values) if on_device else data.values

    def run() -> Any:
        return data.find(job, cp, cp.asarray(values)).get()

    return [data.contender(f"CuPy {cp.__version__}", "peer", run, expected)]


def resident_rows(build: Path, data: Data) -> None:
    jobs = ["min", "sum"] + ["argmin", "std", "histogram", "own max"] * (data.name == "f32")
    with Fleet(build, "gpu") as fleet:
        copy = partial(ceiling(build, fleet, BYTES), "device_copy")
        src = resident(fleet, data)
        for job in jobs:
            expected = data.expected(job)
            contenders = [
                ours(fleet, src, data, job, expected),
                *cupy(data, job, expected, on_device=True),
                Contender("copy on the device, which moves 2 GiB", "ceiling", copy),
            ]
            name = f"{job}, {data.name}, GPU, resident"
            race(name, [repeated(contender, 0) for contender in contenders])
            if (job, data.name) == ("min", "f32"):
                race(f"{name}, after 2 ms idle", [repeated(each, 2e-3) for each in contenders])


def host_rows(build: Path, data: Data) -> None:
    with Fleet(build, "auto") as fleet:
        src = fleet.wrap(data.values)
        for job in ("min", "sum"):
            expected = data.expected(job)
            race(
                f"{job}, {data.name}, GPU and CPU, from `malloc` memory",
                [
                    ours(fleet, src, data, job, expected),
                    numpy(data, job, expected),
                    *cupy(data, job, expected, on_device=False),
                ],
            )


def cpu_rows(build: Path, data: Data) -> None:
    with Fleet(build, "auto,-gpu") as fleet:
        src = fleet.wrap(data.values)
        for job in ("min", "sum"):
            expected = data.expected(job)
            contenders = [ours(fleet, src, data, job, expected), numpy(data, job, expected)]
            race(f"{job}, {data.name}, CPU only", contenders)


def reduction_table(build: Path, has_gpu: bool) -> None:
    print()
    print_header()
    for name in ("f32", "u8"):
        data = Data(name)
        if has_gpu:
            resident_rows(build, data)
            host_rows(build, data)
        cpu_rows(build, data)
