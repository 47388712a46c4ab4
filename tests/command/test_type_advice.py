"""The error for a result that a picture can't hold says how to get one that can be seen."""

import re

import numpy as np
import pytest
import tifffile
from PIL import Image


def follow(clfleet, source, target, *steps):
    message = clfleet.fails(1, "filter", source, target, *steps)
    advice = re.search(r"or add (.*?--type u8)", message)[1]
    clfleet("filter", source, target, *steps, *advice.split())
    with Image.open(target) as image:
        return advice, np.asarray(image)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "step", "gain"),
    [
        ("f4", 0, 1, "gain=1", "gain=255 "),
        ("f4", 0, 1, "gain=255", ""),
        ("f4", 0, 1e-4, "gain=1", None),
        ("f4", -1, 1, "gain=1", None),
        ("f4", 60000, 60003, "gain=1", None),
        ("u2", 0, 4095, "gain=1", None),
    ],
)
def test_following_the_advice_gives_black_to_white(clfleet, dtype, low, high, step, gain):
    np.save("a.npy", np.tile(np.linspace(low, high, 64), (8, 1)).astype(dtype))
    advice, picture = follow(clfleet, "a.npy", "b.jpg" if dtype == "u2" else "b.png", step)
    assert gain is None or advice == f"{gain}--type u8"
    np.testing.assert_allclose(picture[0], np.linspace(0, 255, 64), atol=3)


def test_missing_elements_have_no_say_in_it(clfleet):
    image = np.array([[-9999, 0, 0.5, 1]], "f4")
    tifffile.imwrite("a.tif", image, extratags=[(42113, "s", 0, "-9999", True)])
    assert follow(clfleet, "a.tif", "b.png", "gain=1")[0] == "gain=255 --type u8"
