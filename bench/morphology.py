"""Erosion by disks and balls, from ordinary memory and back, against OpenCV and CuPy."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
from outside import load

import clfleet

# A radius, a type and a shape. A volume is eroded by a ball.
JOBS = [
    (15, "u1", (16384, 16384)),
    *((radius, "u1", (4096, 4096)) for radius in (3, 15, 50, 200)),
    (15, "u2", (4096, 4096)),
    (15, "f4", (4096, 4096)),
    (5, "u1", (256, 256, 256)),
    (15, "u1", (256, 256, 256)),
]

# A peer's time follows the footprint's area, so it sits out jobs of more comparisons than this.
MOST_PEER_WORK = 3e11


def round_footprint(radius: int, axes: int) -> np.ndarray:
    offsets = np.indices((2 * radius + 1,) * axes) - radius
    return np.asarray((offsets**2).sum(axis=0) <= radius**2)


def peers(image: np.ndarray, footprint: np.ndarray) -> dict[str, Callable[[], Any]]:
    found: dict[str, Callable[[], Any]] = {}
    if image.size * int(footprint.sum()) > MOST_PEER_WORK:
        return found
    if image.ndim == 2 and (cv2 := load("cv2")):
        kernel, output = footprint.astype(np.uint8), np.empty_like(image)
        found["OpenCV"] = partial(cv2.erode, image, kernel, output, borderType=cv2.BORDER_REFLECT)
    if cp := load("cupy"):
        erode, mask = (
            importlib.import_module("cupyx.scipy.ndimage").grey_erosion,
            cp.asarray(footprint),
        )
        found["CuPy"] = lambda: erode(cp.asarray(image), footprint=mask).get()
    return found


def check_centre(image: np.ndarray, footprint: np.ndarray, result: np.ndarray) -> None:
    """SciPy is too slow for more than a few elements under a large footprint."""
    middle, radius = np.array(image.shape) // 2, len(footprint) // 2
    for point in middle + np.arange(64)[:, None]:
        window = image[tuple(slice(at - radius, at + radius + 1) for at in point)]
        assert result[tuple(point)] == window[footprint].min()


def print_row(radius: int, dtype: str, shape: tuple[int, ...]) -> None:
    # Under a large window, every least value of plain noise would be 0.
    random = np.random.default_rng(0)
    image = random.integers(0, 128, shape, np.uint8)
    image += (np.arange(shape[-1]) // 8 % 128).astype(np.uint8)
    image, footprint = image.astype(dtype), round_footprint(radius, len(shape))
    output = np.empty_like(image)
    ours = partial(clfleet.ndimage.grey_erosion, image, footprint=footprint, output=output)
    race.learn(ours)
    check_centre(image, footprint, output)
    others = peers(image, footprint)
    for run in others.values():
        assert np.array_equal(run(), output)
    own, *theirs = race.medians([ours, *others.values()], race.RUNS)
    cells = {n: f"{t * 1e3:.0f} ({t / own:.1f}x)" for n, t in zip(others, theirs, strict=True)}
    name = f"{'disk' if len(shape) == 2 else 'ball'}:{radius}"
    data = f"{' x '.join(map(str, shape))} {dtype[0]}{8 * image.itemsize}"
    times = f"{own * 1e3:.1f} | {cells.get('OpenCV', '')} | {cells.get('CuPy', '')}"
    print(f"| `{name}` | {data} | {times} |", flush=True)


def morphology_table() -> None:
    print("| Footprint | Data | clfleet, ms | OpenCV, ms | CuPy, ms |")
    print("|---|---|--:|--:|--:|")
    for job in JOBS:
        print_row(*job)
