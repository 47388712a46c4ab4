"""The experiments behind docs/writing-kernels.md. Each does one job in several ways."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_void_p
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import kernels
import numpy as np
from binding import Fleet, Image
from jobs import STENCIL
from numpy.typing import NDArray
from opencl import Queue
from reference import CORES, assert_close

DEGREE = 256
GROUP = 256
image_and_sharp = cache(kernels.image_and_sharp)

Check = Callable[[NDArray[Any]], object]


@dataclass
class Variant:
    name: str
    work: float  # Of one run, in the experiment's unit times a second.
    run: Callable[[int], object]  # Runs it so many times, and waits.
    check: Callable[[], object]  # Runs it once, and raises AssertionError if the result is wrong.
    is_racy: bool = False  # Then it is timed even if it is wrong.


@dataclass
class Bench:
    fleet: Fleet
    queue: Queue
    is_gpu: bool


class Trial:
    """The kernels of one file, on one input that stays on the device."""

    def __init__(
        self, bench: Bench, path: Path, source: NDArray[Any], work: float, options: str = ""
    ) -> None:
        self.queue, self.work = bench.queue, work / 1e9
        self.program = self.queue.program(path.read_bytes(), f"-w {options}")
        self.src, self.dst = self.queue.buffer(source), self.queue.buffer(source)

    def variant(
        self,
        name: str,
        kernel_name: str,
        grid: tuple[Sequence[int], Sequence[int]],
        output: NDArray[Any],
        check: Check,
        *values: NDArray[Any],
    ) -> Variant:
        """`grid` is the range and the local size."""
        queue, kernel = self.queue, self.queue.kernel(self.program, kernel_name)
        arguments: list[c_void_p | NDArray[Any]] = [self.src, self.dst, *values]
        for parameter, argument in enumerate(arguments):
            queue.set(kernel, parameter, argument)

        def run(times: int) -> None:
            for _ in range(times):
                queue.launch(kernel, *grid)
            queue.finish()

        def run_and_check() -> None:
            output.fill(7)
            queue.transfer("Write", self.dst, output)
            run(1)
            queue.transfer("Read", self.dst, output)
            queue.finish()
            check(output)

        return Variant(name, self.work, run, run_and_check)


def file(name: str) -> Path:
    return Path(__file__).with_name(f"advice_{name}.cl")


def assert_equal(result: NDArray[Any], expected: NDArray[Any]) -> None:
    if not np.array_equal(result, expected):
        raise AssertionError(f"{(result != expected).mean():.0%} of the results are wrong")


@cache
def series_of(rows: int) -> tuple[Image, Image]:
    """With a multiple of 32 rows, every local size and vector that is tried divides the array."""
    x = np.random.default_rng(1).uniform(1 - 1 / 64, 1, (rows, 33 * 128)).astype(np.float32)
    return x, (1 - x.astype(np.float64) ** DEGREE).astype(np.float32)


def series(bench: Bench) -> Callable[..., Variant]:
    x, expected = series_of(4096 if bench.is_gpu else 32 * -(-CORES // 2))
    trial, output = Trial(bench, file("series"), x, 2 * DEGREE * x.size), np.empty_like(x)
    check = partial(assert_close, expected=expected, tolerance=1e-4)

    def variant(name: str, kernel: str, width: int, group: int, *values: NDArray[Any]) -> Variant:
        return trial.variant(name, kernel, ([x.size // width], [group]), output, check, *values)

    return variant


def group_sizes(bench: Bench) -> Iterator[Variant]:
    variant = series(bench)
    for group in (1, 8, 32, 33, GROUP):
        yield variant(f"Groups of {group}", "built_in", 1, group)


def loops(bench: Bench) -> Iterator[Variant]:
    variant, degree = series(bench), np.array(DEGREE, np.int32)
    for name, width in (("float", 1), ("float4", 4), ("float16", 16)):
        yield variant(f"`{name}`", f"looped_{name}", width, GROUP, degree)


def group_shapes(bench: Bench) -> Iterator[Variant]:
    image, sharp = image_and_sharp(8192 if bench.is_gpu else 4096)
    trial, output = Trial(bench, STENCIL, image, 2 * image.nbytes), np.empty_like(image)
    check = partial(assert_close, expected=sharp)
    for x, y in ((256, 1), (16, 16), (1, 256)):
        yield trial.variant(f"Groups of {x} x {y}", "sharpen", (image.shape, (x, y)), output, check)


@cache
def numbers(count: int) -> NDArray[np.uint32]:
    return np.random.default_rng(1).integers(0, 2**32, count, np.uint32)


def byte_vectors(bench: Bench) -> Iterator[Variant]:
    data = numbers(2**25 if bench.is_gpu else 2**24).view(np.uint8)
    trial, output = Trial(bench, file("bytes"), data, 2 * data.size), np.empty_like(data)
    check = partial(assert_equal, expected=np.minimum(data, 215) + np.uint8(40))
    for name, width in (("uchar", 1), ("uchar4", 4), ("uchar16", 16)):
        grid = [data.size // width], [GROUP]
        yield trial.variant(f"`{name}`", f"brighten_{name}", grid, output, check)


def sums(data: NDArray[np.uint32], block: int) -> NDArray[np.uint32]:
    result: NDArray[np.uint32] = data.reshape(-1, block).sum(axis=1, dtype=np.uint32)
    return result


def shapes(bench: Bench) -> Iterator[Variant]:
    data, run = numbers(2**26), 256
    trial, expected = Trial(bench, file("shapes"), data, data.nbytes), sums(data, GROUP * run)
    output = np.empty(data.size // run, np.uint32)

    def check(partials: NDArray[np.uint32]) -> None:
        assert_equal(sums(partials, GROUP), expected)

    for name, kernel in (
        ("Neighbours read neighbours", "interleaved"),
        ("Each reads a run, as vectors", "runs"),
        ("Either, by `#if`", "either"),
    ):
        yield trial.variant(name, kernel, ([output.size], [GROUP]), output, check)


def trees(bench: Bench) -> Iterator[Variant]:
    data = numbers(2**26 if bench.is_gpu else 2**24)
    trial = Trial(bench, file("trees"), data, data.nbytes)
    for name, kernel, each in (
        ("The size from `get_local_size`", "any_size", 1),
        ("The size built in", "fixed_size", 1),
        ("The same, without the last five barriers", "racy", 1),
        ("With barriers, and 64 numbers for each work-item", "serial_first", 64),
    ):
        expected = sums(data, GROUP * each)
        grid, check = ([data.size // each], [GROUP]), partial(assert_equal, expected=expected)
        variant = trial.variant(name, kernel, grid, np.empty_like(expected), check)
        variant.is_racy = kernel == "racy"
        yield variant


def footprints(bench: Bench) -> Iterator[Variant]:
    """Through clfleet, where the others use plain calls."""
    fleet, (image, sharp) = bench.fleet, image_and_sharp(8192 if bench.is_gpu else 4096)
    output = np.empty_like(image)
    src, dst = fleet.wrap(image), fleet.wrap(output)

    def run(launch: int, times: int) -> None:
        for _ in range(times):
            fleet.run(launch)

    def check(launch: int) -> None:
        output.fill(np.nan)
        fleet.run(launch)
        assert_close(output, sharp)

    for name, kernel in (
        ("Both arrays split", b"sharpen"),
        ("Reads where its data says", b"read_by_data"),
        ("Writes where its data says", b"write_by_data"),
    ):
        launch = fleet.launch(Path(__file__).with_name("advice_data.cl"), image.shape, kernel)
        fleet.call("launch_in", launch, b"src", src)
        fleet.call("launch_out", launch, b"dst", dst)
        yield Variant(name, 2 * image.nbytes / 1e9, partial(run, launch), partial(check, launch))


def new_program(bench: Bench) -> None:
    """Builds the stencil as no cache has seen it, runs it on a small image and checks it."""
    image, sharp = image_and_sharp(GROUP)
    trial = Trial(bench, STENCIL, image, 0, f"-DNEW={uuid.uuid4().hex}")
    check = partial(assert_close, expected=sharp)
    trial.variant("", "sharpen", (image.shape, (GROUP, 1)), image.copy(), check).check()


EXPERIMENTS: dict[str, Callable[[Bench], Iterator[Variant]]] = {
    "256 multiply-adds, written out, GFLOP/s": group_sizes,
    "3 x 3 stencil, GB/s": group_shapes,
    "256 multiply-adds, in a loop, GFLOP/s": loops,
    "Adding to bytes, GB/s": byte_vectors,
    "Sums of blocks, GB/s": shapes,
    "Sums by a tree, GB/s": trees,
    "3 x 3 stencil, host to host, GB/s": footprints,
}
