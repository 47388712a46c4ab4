"""How well devices share a job: two that should both be busy, and `auto` against the better one."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import jobs
import numpy as np
import race
import tifffile
from binding import Fleet
from jobs import Job
from numpy.typing import NDArray
from outside import command
from race import LEARNING_RUNS, interleave, learn, medians, seconds
from reference import SIGMA

SIDES = (512, 1024, 2048, 4096, 8192, 16384)
SELECTORS = ("gpu", "auto,-gpu", "auto")
ROW_SECONDS = 1.0
MOST_RUNS = 1001
HOPELESS = 20

EFFICIENCY_HEADER = (
    "| Devices | Job | First alone, ms | Second, ms | Both, ms | Efficiency | Ceiling |\n"
    "|---|---|--:|--:|--:|--:|--:|"
)

PAIRS = {
    "basic basic": {"POCL_DEVICES": "basic basic", "RUSTICL_ENABLE": ""},
    "basic, llvmpipe": {
        "POCL_DEVICES": "basic",
        "RUSTICL_ENABLE": "llvmpipe",
        "LP_NUM_THREADS": "1",
    },
}

ROWS: dict[str, Callable[[Fleet, int], Job]] = {
    "Gaussian, `malloc` memory": partial(jobs.on_image, jobs.gaussian, "wrap"),
    "Gaussian, fleet memory": partial(jobs.on_image, jobs.gaussian, "new"),
    "Gaussian, resident": partial(jobs.on_image, jobs.gaussian, "resident"),
    "Stencil, `malloc` memory": partial(jobs.on_image, jobs.stencil, "wrap"),
    "Stencil, resident": partial(jobs.on_image, jobs.stencil, "resident"),
    "Mandelbrot, 1,000 iterations": partial(jobs.mandelbrot_job, 1000),
    "Binomial, side² / 256 options": lambda fleet, side: jobs.binomial_job(fleet, side**2 // 256),
    "N-body, 16 x side points": lambda fleet, side: jobs.attraction_job(fleet, 16 * side),
}


def forget_speeds() -> None:
    """Programs stay built."""
    (Path(os.environ["XDG_CACHE_HOME"]) / "clfleet/speeds-1").unlink(missing_ok=True)


@contextmanager
def fresh_fleets(build: Path, selectors: Sequence[str]) -> Iterator[list[Fleet]]:
    forget_speeds()
    with ExitStack() as stack:
        yield [stack.enter_context(Fleet(build, selector)) for selector in selectors]


def assert_agree(actual: NDArray[Any], expected: NDArray[Any]) -> None:
    """Drivers round differently, which moves the edge of the Mandelbrot set."""
    step = max(actual.size // 2**22, 1) | 1
    actual, expected = actual.reshape(-1)[::step], expected.reshape(-1)[::step]
    close = np.isclose(actual, expected, rtol=0, atol=1e-3 * float(np.abs(expected).max()))
    if close.mean() < (0.99 if actual.dtype == np.uint8 else 1):
        raise AssertionError(f"{1 - close.mean():.2%} of the shared result is wrong")


def check(shared: Job, alone: Job) -> None:
    alone.run()
    expected = alone.output().copy()
    shared.spoil()
    shared.run()
    assert_agree(shared.output(), expected)


def efficiency_row(build: Path, devices: str, label: str, make: Callable[[Fleet], Job]) -> None:
    with Fleet(build, "cpu") as fleet:
        pair = [str(index) for index in fleet.indices()]
    if len(pair) != 2:
        print(f"| {devices} | This machine does not show these two devices |")
        return
    with fresh_fleets(build, [*pair, ",".join(pair)]) as fleets, ThreadPoolExecutor(2) as threads:
        first, second, both = made = [make(fleet) for fleet in fleets]
        for job in made * 2:
            job.run()
        check(both, first)
        slower = max(seconds(first.run), seconds(second.run))
        rates = []

        def side_by_side() -> None:
            """Each runs the job again and again, to show what the two cores can do at once."""

            def rate(job: Job) -> float:
                start, times = time.perf_counter(), []
                while time.perf_counter() - start < 0.9 * slower:
                    times.append(seconds(job.run))
                return 1 / statistics.mean(times)

            rates.append(sum(threads.map(rate, (first, second))))

        *times, _ = interleave([first.run, second.run, both.run, side_by_side], race.RUNS)
        # A machine's speed drifts, so each round is judged by its own times alone.
        ideal = 1 / (1 / np.array(times[0]) + 1 / np.array(times[1]))
        print(
            f"| {devices} | {label} |",
            *(f"{statistics.median(each) * 1e3:.0f} |" for each in times),
            f"{np.median(ideal / times[2]):.3f} | {np.median(ideal * rates):.3f} |",
            flush=True,
        )


def efficiency_rows(build: Path, name: str) -> None:
    efficiency_row(build, name, "N-body, 16,384 points", lambda f: jobs.attraction_job(f, 16384))
    efficiency_row(build, name, "Mandelbrot, 1024²", lambda f: jobs.mandelbrot_job(1000, f, 1024))


def efficiency_table(build: Path) -> None:
    """A driver reads its variables once, so each pair has a process of its own."""
    print(EFFICIENCY_HEADER, flush=True)
    for pair, variables in PAIRS.items():
        command(sys.executable, __file__, build, pair, race.RUNS, **variables)()


def cell(runs: Sequence[Callable[[], object]], with_cpu: bool, is_first: bool) -> tuple[str, bool]:
    """`runs` follow SELECTORS. Also returns whether the CPU is worth timing at the next size."""
    gpu, cpu, auto = runs
    gpu_time = min(seconds(gpu) for _ in range(3))
    cpu_time = min(seconds(cpu) for _ in range(2)) if with_cpu else float("inf")
    timed = [gpu, auto] + [cpu] * (cpu_time < HOPELESS * gpu_time)
    if is_first:
        learn(auto)
    one_round = sum(medians(timed, LEARNING_RUNS))
    rounds = min(max(int(ROW_SECONDS / one_round), race.RUNS), MOST_RUNS)
    gpu_time, auto_time, *rest = medians(timed, rounds)
    best = min([gpu_time, *rest])
    text = f"{auto_time / best:.3f} ({'GPU' if best == gpu_time else 'CPU'} {best * 1e3:#.3g})"
    return text.replace(".)", ")"), bool(rest)


def memory_row(build: Path, make: Callable[[Fleet, int], Job]) -> Iterator[str]:
    with_cpu = True
    with fresh_fleets(build, SELECTORS) as fleets:
        for side in SIDES:
            made = [make(fleet, side) for fleet in fleets]
            text, with_cpu = cell([job.run for job in made], with_cpu, side == SIDES[0])
            check(made[2], made[0])
            yield text


def file_row(build: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=build) as name:
        source = Path(name, "in.tif")
        outputs = [Path(name, f"{index}.tif") for index in range(len(SELECTORS))]

        def blur(selector: str, output: Path) -> None:
            output.unlink(missing_ok=True)
            arguments = ("filter", source, output, f"gaussian={SIGMA}", "--devices", selector)
            command(build / "clfleet", *arguments)()

        for side in SIDES:
            forget_speeds()
            tifffile.imwrite(source, jobs.image_and_output(side)[0])
            runs = [partial(blur, *pair) for pair in zip(SELECTORS, outputs, strict=True)]
            text, _ = cell(runs, with_cpu=True, is_first=False)
            assert_agree(tifffile.imread(outputs[2]), tifffile.imread(outputs[0]))
            yield text


def auto_table(build: Path, in_memory: bool, on_disk: bool) -> None:
    print("| `auto`'s time over the better device's (ms) |", *(f"{side}² |" for side in SIDES))
    print("|---|" + "--:|" * len(SIDES))
    rows = {name: memory_row(build, make) for name, make in ROWS.items() if in_memory}
    if on_disk:
        rows["Gaussian, TIFF to TIFF"] = file_row(build)
    for name, cells in rows.items():
        print(f"| {name} |", end="")
        for text in cells:
            print(f" {text} |", end="", flush=True)
        print()


if __name__ == "__main__":
    race.RUNS = int(sys.argv[3])
    efficiency_rows(Path(sys.argv[1]), sys.argv[2])
