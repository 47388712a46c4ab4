"""The benchmark's jobs at any size, each ready to run on any fleet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from binding import F32, Fleet, Image, sizes
from numpy.typing import NDArray
from reference import SIGMA

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
STENCIL = EXAMPLES / "stencil.cl"
MANDELBROT = EXAMPLES / "mandelbrot.cl"
BINOMIAL = EXAMPLES / "binomial.cl"
ATTRACTION = Path(__file__).with_name("attraction.cl")
LEAVES = 255
RATE = 0.03
CORNER = np.array([-2.2, -1.5], np.float32)

Run = Callable[[], None]


def stencil_launch(fleet: Fleet, src: int, dst: int, side: int) -> int:
    launch = fleet.launch(STENCIL, (side, side))
    fleet.call("launch_in", launch, b"src", src)
    fleet.call("launch_out", launch, b"dst", dst)
    return launch


def stencil(fleet: Fleet, src: int, dst: int, side: int) -> Run:
    return partial(fleet.run, stencil_launch(fleet, src, dst, side))


def gaussian(fleet: Fleet, src: int, dst: int, side: int) -> Run:
    return partial(fleet.gaussian, src, dst, SIGMA)


def mandelbrot(fleet: Fleet, shades: NDArray[np.uint8], limit: int) -> Run:
    launch = fleet.launch(MANDELBROT, shades.shape)
    fleet.call("launch_out", launch, b"shades", fleet.wrap(shades))
    fleet.call("launch_value", launch, b"corner", F32, 2, CORNER.ctypes.data)
    fleet.call("launch_number", launch, b"step", float(np.float32(3 / len(shades))))
    fleet.call("launch_number", launch, b"limit", limit)
    return partial(fleet.run, launch)


def options_and_prices(count: int) -> tuple[Image, Image]:
    low, high = [80, 80, 0.5, 0.1], [120, 120, 2, 0.4]
    options = np.random.default_rng(1).uniform(low, high, (count, 4)).astype(np.float32)
    return options, np.zeros(count, np.float32)


def binomial(fleet: Fleet, options: Image, prices: Image) -> Run:
    launch = fleet.launch(BINOMIAL, [len(prices) * LEAVES])
    fleet.call("launch_local", launch, sizes([LEAVES]))
    fleet.call("launch_in", launch, b"options", fleet.wrap(options))
    fleet.call("launch_out", launch, b"prices", fleet.wrap(prices))
    fleet.call("launch_number", launch, b"rate", RATE)
    fleet.call("launch_local_memory", launch, b"values", 4 * LEAVES)
    return partial(fleet.run, launch)


def points_and_pulls(count: int) -> tuple[Image, Image]:
    points = np.random.default_rng(1).random(count, np.float32)
    return points, np.zeros_like(points)


def attraction_launch(fleet: Fleet, points: int, pulls: int, count: int) -> int:
    launch = fleet.launch(ATTRACTION, [count])
    fleet.call("launch_in", launch, b"points", points)
    fleet.call("launch_out", launch, b"pulls", pulls)
    return launch


def attraction(fleet: Fleet, points: Image, pulls: Image) -> Run:
    launch = attraction_launch(fleet, fleet.wrap(points), fleet.wrap(pulls), len(points))
    return partial(fleet.run, launch)


@dataclass
class Job:
    run: Run
    output: Callable[[], NDArray[Any]]
    spoil: Callable[[], object]


def in_place(run: Run, output: NDArray[Any]) -> Job:
    return Job(run, lambda: output, partial(output.fill, 77))


@cache
def image_and_output(side: int) -> tuple[Image, Image]:
    image = np.random.default_rng(side).random((side, side), np.float32)
    return image, image.copy()


def on_image(
    make: Callable[[Fleet, int, int, int], Run], kind: str, fleet: Fleet, side: int
) -> Job:
    """`kind` is "wrap", "new" or "resident"."""
    image, output = image_and_output(side)
    if kind == "wrap":
        return in_place(make(fleet, fleet.wrap(image), fleet.wrap(output), side), output)
    src, dst = (fleet.allocate(kind, image.shape) for _ in range(2))
    fleet.data("write", src, image.shape)[:] = image
    return Job(
        make(fleet, src, dst, side),
        partial(fleet.data, "read", dst, image.shape),
        lambda: fleet.data("write", dst, image.shape).fill(77),
    )


def mandelbrot_job(limit: int, fleet: Fleet, side: int) -> Job:
    shades = np.zeros((side, side), np.uint8)
    return in_place(mandelbrot(fleet, shades, limit), shades)


def binomial_job(fleet: Fleet, count: int) -> Job:
    options, prices = options_and_prices(count)
    return in_place(binomial(fleet, options, prices), prices)


def attraction_job(fleet: Fleet, count: int) -> Job:
    points, pulls = points_and_pulls(count)
    return in_place(attraction(fleet, points, pulls), pulls)
