"""Resampling, from ordinary memory and back, and of one memory map into another. That row is a
process of its own: resampling.py FOLDER prints it."""

import importlib
import math
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.ndimage
from outside import command, load
from package_cost import allocated_kib
from segmentation import Run, on_gpu, print_row

import clfleet
from clfleet import ndimage

SKEW = np.array([[1.02, 0.1], [-0.05, 0.97]])

# `nd` is scipy.ndimage or its like. Each job has the share of the side that its input has.
JOBS: dict[str, tuple[float, Callable[[Any, Any, Any], Any]]] = {
    "zoom(x, 2)": (0.5, lambda xp, nd, x: nd.zoom(x, 2)),
    "zoom(x, 2, order=1)": (0.5, lambda xp, nd, x: nd.zoom(x, 2, order=1)),
    "shift(x, 2.5)": (1, lambda xp, nd, x: nd.shift(x, 2.5)),
    "rotate(x, 30)": (1, lambda xp, nd, x: nd.rotate(x, 30)),
    "rotate(x, 30, order=1)": (1, lambda xp, nd, x: nd.rotate(x, 30, order=1)),
    "affine_transform(x, m)": (1, lambda xp, nd, x: nd.affine_transform(x, xp.asarray(SKEW))),
    "spline_filter(x)": (1, lambda xp, nd, x: nd.spline_filter(x)),
    "spline_filter1d(x)": (1, lambda xp, nd, x: nd.spline_filter1d(x)),
}


def smooth_image(side: int) -> np.ndarray:
    """From 0 to 255. The peers round their coordinates, which noise would magnify."""
    waves = np.sin(np.arange(side, dtype=np.float32) / 9)
    return np.asarray(127.5 + 127.5 * np.outer(waves, waves[::-1]))


def is_close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return bool(np.abs(ours[::37].astype(float) - theirs[::37]).mean() < 0.5)


def map_points(xp: Any, nd: Any, x: Any, points: Any) -> Any:
    return nd.map_coordinates(x, points)


def peer_rows(side: int, with_cupy: bool) -> None:
    def row(name: str, job: Callable[..., Any], *arrays: np.ndarray) -> None:
        by_scipy: Run = partial(job, np, scipy.ndimage, *arrays)
        peers = on_gpu(job, *arrays) if with_cupy else {"SciPy": by_scipy}
        print_row(f"`{name}`", len(arrays[0]), partial(job, np, ndimage, *arrays), peers, is_close)

    images = {share: smooth_image(int(side * share)) for share in (0.5, 1)}
    for name, (share, job) in JOBS.items():
        row(name, job, images[share])
    points = np.indices(images[0.5].shape, np.float32)
    points += 5 * np.sin(np.arange(side // 2, dtype=np.float32) / 100)
    row("map_coordinates(x, points)", map_points, images[0.5], points)


def opencv_rows(name: str, image: np.ndarray) -> None:
    """Both write into an array that they have used before."""
    cv2, side = importlib.import_module("cv2"), len(image)
    for factor in 2, 0.7:
        made = np.empty((round(side * factor),) * 2 + image.shape[2:], image.dtype)
        factors = (factor, factor, 1)[: image.ndim]
        ours: Run = partial(ndimage.zoom, image, factors, made, 1, "nearest", grid_mode=True)
        theirs = partial(cv2.resize, image, made.shape[:2], np.empty_like(made))
        print_row(f"Linear zoom by {factor} of {name}", side, ours, {"OpenCV": theirs}, is_close)
    turn = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, 30, 1)
    ours = partial(ndimage.rotate, image, 30, reshape=False, output=np.empty_like(image), order=1)
    theirs = partial(cv2.warpAffine, image, turn, (side, side), np.empty_like(image))
    print_row(f"Linear rotation of {name}", side, ours, {"OpenCV": theirs}, is_close)


def resampling_table() -> None:
    print("| Job | Input | clfleet, ms | Peers, ms |\n|---|--:|--:|---|")
    if load("cupy"):
        peer_rows(16384, with_cupy=True)
    with clfleet.Fleet("cpu"):
        peer_rows(4096, with_cupy=False)
        grey = smooth_image(4096)
        opencv_rows("f32", grey)
        opencv_rows("u8", grey.astype(np.uint8))
        opencv_rows("RGB u8", np.dstack([grey.astype(np.uint8)] * 3))


def map_row(folder: Path, gibibytes: int) -> None:
    """A spline gives a ramp exactly, so any element that is far from an edge can be checked."""
    side, angle = math.isqrt(gibibytes * 2**30 // 4), math.radians(30)
    image = np.memmap(folder / "in", np.float32, "w+", shape=(side, side))
    for y in range(side):
        image[y] = np.arange(2 * y, 2 * y + side)
    image.flush()
    made = ndimage.rotate(clfleet.asarray(image), 30).shape
    output = np.memmap(folder / "out", np.float32, "w+", shape=made)
    worker = threading.Thread(target=partial(ndimage.rotate, image, 30, output=output))
    peak, start = 0, time.perf_counter()
    worker.start()
    while worker.is_alive():
        peak = max(peak, allocated_kib())
        worker.join(0.005)
    seconds = time.perf_counter() - start
    y, x = np.random.default_rng(0).integers(0, made[0], (2, 2000))
    down, across = y - (made[0] - 1) / 2, x - (made[1] - 1) / 2
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    at = turn @ [down, across] + (side - 1) / 2
    is_inner = ((at > 40) & (at < side - 40)).all(axis=0)
    np.testing.assert_allclose(output[y, x][is_inner], (2 * at[0] + at[1])[is_inner], 1e-6)
    print(f"| {gibibytes} GiB of f32 | {seconds:.1f} | {peak / 1024:.0f} |", flush=True)


def rotated_map_table(build: Path) -> None:
    print("| A cubic rotation by 30 degrees | Wall, s | Peak allocated, MiB |")
    print("|---|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory(dir=build) as folder:
        command(sys.executable, __file__, folder)()


if __name__ == "__main__":
    map_row(Path(sys.argv[1]), 10)
