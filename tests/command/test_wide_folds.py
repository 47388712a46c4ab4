"""Wide boxes, erosions and dilations, for which a GPU has a kernel of their own."""

import numpy as np
import pytest
from conftest import oclgrind_findings
from step_reference import BORDERS, assert_follows

GPU = {"CLFLEET_KERNELS": "gpu"}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "step, dtype, channels",
    [
        ("box=9,15", "u1", 1),
        ("box=33,12", "f4", 3),
        ("box=2,150", "f8", 1),
        ("erode=20,31", "f4", 1),
        ("dilate=1,10", "u2", 8),
    ],
)
def test_random_shapes_borders_and_tiles(clfleet, follows, noise, step, dtype, channels):
    random = np.random.default_rng(channels)
    for border, width in zip(BORDERS, (1, 9, 96, 129, 700), strict=True):
        image = noise((random.integers(1, 70), width, channels), dtype)
        line = f"{step} --border={border} --channels-last --devices=0"
        whole = follows(image, f"{line} --tile=70", **GPU)
        tile = f"--tile={random.integers(1, 20)}"
        assert clfleet.filter(image, *line.split(), tile, **GPU).tobytes() == whole.tobytes()


@pytest.mark.unsanitized
def test_oclgrind_finds_no_race_and_no_stray_access(clfleet, noise, oclgrind):
    np.save("in.npy", image := noise((2, 19, 75, 3)))
    arguments = ["box=3,11", "--border=wrap", "--tile=12"]
    log = clfleet("filter", "in.npy", "out.npy", *arguments, **GPU).stderr
    assert oclgrind_findings(log) == []
    assert_follows(np.load("out.npy"), image, arguments)
