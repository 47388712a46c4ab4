"""The rows for users' kernels: untouched kernels against plain OpenCL calls."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jobs
import numpy as np
from binding import Fleet, Image
from in_memory import writes
from jobs import LEAVES, STENCIL, stencil
from numpy.typing import NDArray
from plain import Plain
from race import Contender, race, repeated, seconds
from reference import assert_close, in_bands

LEAST_SECONDS = 0.12


def image_and_sharp(side: int) -> tuple[Image, Image]:
    image = np.random.default_rng(side).random((side, side), dtype=np.float32)
    padded, sharp = np.pad(image, 1, "edge"), np.empty_like(image)

    def sharpen(band: slice) -> None:
        rows = padded[band.start : band.stop + 2].astype(np.float64)
        columns = rows[:-2] + rows[1:-1] + rows[2:]
        around = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] - image[band]
        sharp[band] = 2 * image[band] - around / 8

    in_bands(side, sharpen)
    return image, sharp


def plain_stencil(fleet: Fleet, image: Image) -> Plain:
    plain = Plain(fleet, STENCIL, "sharpen")
    plain.buffer(0, image, is_output=False)
    plain.buffer(1, image, is_output=True)
    return plain


def host_to_host(build: Path, selector: str, label: str, side: int, local: Sequence[int]) -> None:
    image, sharp = image_and_sharp(side)
    output = image.copy()
    with Fleet(build, selector) as fleet:
        ours = stencil(fleet, fleet.wrap(image), fleet.wrap(output), side)
        plain = partial(plain_stencil(fleet, image).run, (side, side))
        contenders = [writes("clfleet", "ours", ours, output, sharp)]
        for group in [None, local] if side % local[0] == 0 else [None]:
            name = "Plain OpenCL" + (f", groups of {group[0]} x {group[1]}" if group else "")
            contenders.append(
                writes(name, "peer", partial(plain, group, image, output), output, sharp)
            )
        race(f"Stencil, {side}², {label}, host to host", contenders)


def on_device(build: Path, side: int) -> None:
    image, sharp = image_and_sharp(side)
    with Fleet(build, "gpu") as fleet:
        src, dst = (fleet.allocate("resident", image.shape) for _ in range(2))
        fleet.data("write", src, image.shape)[:] = image
        plain = partial(plain_stencil(fleet, image).run, (side, side), None)

        def check_ours() -> None:
            assert_close(fleet.data("read", dst, image.shape), sharp)

        def check_plain() -> None:
            plain(None, output := np.empty_like(image))
            assert_close(output, sharp)

        contenders = [
            Contender("clfleet", "ours", stencil(fleet, src, dst, side), check_ours),
            Contender("Plain OpenCL, the kernel alone", "peer", plain, check_plain),
        ]
        race(f"Stencil, {side}², GPU, resident", [repeated(each, 0) for each in contenders])


def overhead(
    job: str,
    ours: Callable[[], None],
    plain: Callable[[], None],
    output: NDArray[Any],
) -> None:
    """Both must give the same bits."""
    plain()
    expected = output.copy()
    check = partial(np.testing.assert_array_equal, output, expected)
    spoil = partial(output.fill, 1)
    race(
        job,
        [
            Contender("clfleet", "ours", ours, check, spoil),
            Contender("Plain OpenCL", "peer", plain, check, spoil),
        ],
    )


def long_enough(prepare: Callable[[int], Callable[[], None]], size: int) -> int:
    """Grows `size` until the run that it gives takes LEAST_SECONDS."""
    while True:
        run = prepare(size)
        if min(seconds(run) for _ in range(2)) >= LEAST_SECONDS:
            return size
        size += size // 2


def mandelbrot(build: Path, selector: str, label: str, side: int) -> None:
    output = np.zeros((side, side), np.uint8)
    with Fleet(build, selector) as fleet:
        plain = Plain(fleet, jobs.MANDELBROT, "mandelbrot")
        plain.value(1, jobs.CORNER)
        plain.value(2, np.array(3 / side, np.float32))

        def prepare(limit: int) -> Callable[[], None]:
            plain.buffer(0, np.zeros_like(output), is_output=True)
            plain.value(3, np.array(limit, np.int32))
            return partial(plain.run, (side, side), None, None, output)

        limit = long_enough(prepare, 64)
        job = f"Mandelbrot, {side}², {limit:,} iterations, {label}"
        overhead(job, jobs.mandelbrot(fleet, output, limit), prepare(limit), output)


def binomial(build: Path, selector: str, label: str) -> None:
    with Fleet(build, selector) as fleet:
        plain = Plain(fleet, jobs.BINOMIAL, "price")
        plain.value(2, np.array(jobs.RATE, np.float32))
        plain.value(3, 4 * LEAVES)

        def prepare(options: Image, prices: Image) -> Callable[[], None]:
            plain.buffer(0, options, is_output=False)
            plain.buffer(1, prices, is_output=True)
            return partial(plain.run, [len(prices) * LEAVES], [LEAVES], options, prices)

        count = long_enough(lambda size: prepare(*jobs.options_and_prices(size)), 256)
        options, prices = jobs.options_and_prices(count)
        job = f"Binomial, {count:,} options, {label}"
        overhead(job, jobs.binomial(fleet, options, prices), prepare(options, prices), prices)


def attraction(build: Path, selector: str, label: str, group: int) -> None:
    """Plain OpenCL is given a usual local size, and a range that it divides."""
    with Fleet(build, selector) as fleet:
        plain = Plain(fleet, jobs.ATTRACTION, "attract")

        def arrays(groups: int) -> tuple[Image, Image]:
            return jobs.points_and_pulls(groups * group)

        def prepare(points: Image, pulls: Image) -> Callable[[], None]:
            plain.buffer(0, points, is_output=False)
            plain.buffer(1, pulls, is_output=True)
            return partial(plain.run, [len(points)], [group], points, pulls)

        points, pulls = arrays(long_enough(lambda size: prepare(*arrays(size)), 16))
        job = f"N-body, {len(points):,} points, {label}"
        overhead(job, jobs.attraction(fleet, points, pulls), prepare(points, pulls), pulls)


def kernel_rows(build: Path, has_gpu: bool) -> None:
    if has_gpu:
        host_to_host(build, "gpu", "GPU", 16384, (32, 8))
        for side in (16384, 16381):
            on_device(build, side)
        mandelbrot(build, "gpu", "GPU", 4096)
        binomial(build, "gpu", "GPU")
        attraction(build, "gpu", "GPU", 256)
    for side in (8192, 8191):
        host_to_host(build, "auto,-gpu", "CPU", side, (256, 1))
    mandelbrot(build, "auto,-gpu", "CPU", 1024)
    binomial(build, "auto,-gpu", "CPU")
    attraction(build, "auto,-gpu", "CPU", 32)
