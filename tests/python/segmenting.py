"""Masks, and fleets that cut them in every way, for the tests of segmentation."""

import functools
import os

import numpy as np
import pytest
import scipy.ndimage

import clfleet

SEEDS = range(int(os.environ.get("CLFLEET_CASES", "6")))

# Under the smallest cap a band is part of a row.
CAPS = [None, 1 << 20, 96 << 10, 12 << 10]


@functools.cache
def fleet_with(kernels, cap, devices="auto"):
    """With a cap, two devices copy their tiles as cards do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLFLEET_KERNELS", kernels)
        if not cap:
            return clfleet.Fleet(devices)
        patch.setenv("CLFLEET_FORCE_COPY", "1")
        return clfleet.Fleet(f"{devices},cpu", device_memory=cap, schedule="static")


def every_fleet(caps=CAPS):
    for kernels in ("", "gpu"):
        for cap in caps:
            with fleet_with(kernels, cap):
                yield


def random_shape(random, axes):
    """Rows may be a few words long, or end just before, at or after a word's end."""
    width = random.choice([random.integers(1, 700), 63, 64, 65, 128, 2])
    return (*random.integers(1, [1, 1, 90, 14][axes], axes - 1).tolist(), int(width))


def random_mask(random, shape):
    noise = scipy.ndimage.gaussian_filter(random.random(shape), random.choice([0, 0, 1, 3]))
    return noise < np.quantile(noise, random.choice([0.05, 0.3, 0.5, 0.6, 0.9]))


def spiral(side):
    """One path, with one gap beside it, that crosses every row and column many times."""
    y, x = np.indices((side, side))
    ring = np.minimum(np.minimum(y, x), np.minimum(side - 1 - y, side - 1 - x))
    return (ring % 2 == 0) ^ ((y == x + 1) & (y <= side // 2))


def checkerboard(*shape):
    return np.indices(shape).sum(0) % 2 == 0


PATTERNS = {
    "spiral": spiral(301),
    "checkerboard": checkerboard(70, 200),
    "checkerboard in 3-D": checkerboard(9, 11, 70),
    "empty": np.zeros((40, 130), bool),
    "full": np.ones((40, 130), bool),
    "full in 3-D": np.ones((7, 9, 66), bool),
}


def shape_past(random, cap):
    """A volume whose planes have at least an element for each 12 bytes of the cap."""
    width = int(random.integers(30, 130))
    return int(random.integers(1, 12)), cap // 12 // width + int(random.integers(1, 30)), width
