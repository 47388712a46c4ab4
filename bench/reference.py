"""The benchmark's images, and the results that every contender must give."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from binding import Image
from scipy import ndimage

SIGMA = 4
RADIUS = 16
CORES = len(os.sched_getaffinity(0))
POOL = ThreadPoolExecutor(CORES)


def in_bands(height: int, work: Callable[[slice], object], rows: int = 256) -> None:
    list(POOL.map(work, (slice(top, top + rows) for top in range(0, height, rows))))


@cache
def image_and_blur(side: int) -> tuple[Image, Image]:
    """Noise from 0 to 1, and its blur by scipy.ndimage in f64."""
    image = np.random.default_rng(side).random((side, side), dtype=np.float32)
    blur = np.empty_like(image)

    def blur_band(band: slice) -> None:
        top = max(band.start - RADIUS, 0)
        padded = image[top : band.stop + RADIUS].astype(np.float64)
        blur[band] = ndimage.gaussian_filter(padded, SIGMA)[band.start - top : band.stop - top]

    in_bands(side, blur_band)
    return image, blur


def assert_close(result: Image, expected: Image, tolerance: float = 1e-5) -> None:
    def check_band(band: slice) -> None:
        error = np.abs(result[band] - expected[band]).max()
        if not error <= tolerance:
            raise AssertionError(f"a result is off by {error} near row {band.start}")

    if result.shape != expected.shape:
        raise AssertionError(f"a result has the shape {result.shape}, not {expected.shape}")
    in_bands(len(expected), check_band)
