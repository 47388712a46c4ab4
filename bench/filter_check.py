"""The images that filters are timed on, and the check of a result against SciPy in f64."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from filter_steps import Ndimage, steps_of
from numpy.typing import NDArray
from reference import in_bands

CROP = 48

# Returns the rows of a result from `first` to `first + CROP`, in host memory.
Rows = Callable[[int], NDArray[Any]]


@cache
def image_of(side: int, dtype: str) -> NDArray[Any]:
    """Noise on waves, from 0 to 255, so that no step gives a flat result."""
    image = np.empty((side, side), dtype)
    wave = np.sin(np.arange(side, dtype=np.float32) / 9)

    def fill(band: slice) -> None:
        noise = np.random.default_rng(band.start).random(image[band].shape, np.float32)
        image[band] = 96 * (1 + np.outer(wave[band], wave)) + 63 * noise

    in_bands(side, fill, 64)
    return image


def crops(image: NDArray[Any]) -> list[tuple[int, int]]:
    """Where the checked squares start: in the corners, and in the middle."""
    bottom, right = (length - CROP for length in image.shape)
    return [(0, 0), (0, right), (bottom // 2, right // 2), (bottom, 0), (bottom, right)]


def exact_crop(job: str, image: NDArray[Any], top: int, left: int) -> NDArray[Any]:
    """The job's values in one square, before any threshold and rounding."""
    steps = [(name, value) for name, value in steps_of(job) if name != "threshold"]
    halo = sum(
        int(4 * value + 1) if name == "gaussian" else int(value) + 1 for name, value in steps
    )
    above, before = min(top, halo), min(left, halo)
    values = image[top - above : top + CROP + halo, left - before : left + CROP + halo].astype(
        float
    )
    scipy = Ndimage(False, values.shape)
    for name, value in steps:
        scale = 255 if name == "gamma" and image.dtype == np.uint8 else 1
        result = np.empty_like(values)
        scipy.apply(name, value, values / scale, result)
        values = result * scale
    return values[above : above + CROP, before : before + CROP]


def check(job: str, image: NDArray[Any], rows: Rows, is_peer: bool) -> None:
    """Peers truncate u8, and round it between axes and between steps, so they get more slack."""
    name, level = steps_of(job)[-1]
    is_loose = is_peer and image.dtype == np.uint8
    for top, left in crops(image):
        result, exact = rows(top)[:, left : left + CROP], exact_crop(job, image, top, left)
        if name == "threshold":
            doubt = 0 if " " not in job else 8 if is_loose else 0.01
            is_unsure = (abs(exact - level) < doubt) & np.isin(result, (0, 255))
            is_right = (result == 255 * (exact > level)) | is_unsure
        elif result.dtype == np.uint8:
            is_right = abs(result - exact.clip(0, 255)) <= (2.01 if is_loose else 0.501)
        else:
            is_right = abs(result - exact) <= 0.002
        if not is_right.all():
            y, x = np.argwhere(~is_right)[0]
            raise AssertionError(
                f"row {top + y}, column {left + x} is {result[y, x]}, from {exact[y, x]:.4f}"
            )


def spoil(output: NDArray[Any]) -> None:
    """So that an earlier result cannot pass."""
    for top, left in crops(output):
        output[top : top + CROP, left : left + CROP] = 77
