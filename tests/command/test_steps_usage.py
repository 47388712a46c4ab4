"""A bad step gets one line that names it, before any device is opened."""

import re

import numpy as np
import pytest
import tifffile
from PIL import Image


def refusal(clfleet, line, status=2):
    return clfleet.fails(status, "filter", *line.split(" "), OCL_ICD_VENDORS="/nonexistent")


@pytest.mark.parametrize(
    "name, cause, values",
    [
        (
            "gaussian",
            "sigma from 0 to 1000",
            "-1 abc nan inf 4px 1001 1e999 2, ,2 1,,2 1,2,3,4 2;5",
        ),
        ("box", "whole size from 1 to 8191", "0 -3 2.5 8192 3x3 3,0 1e30"),
        ("median", "whole size", "nan 0.5"),
        ("erode", "whole size", "3,3,3,3"),
        ("dilate", "whole size", "square"),
        ("sobel", "1 or 3", "5 2 3,0 x"),
        ("gain", "finite numbers A or A,B", "nan 1,inf 1,2,3 50% 2,"),
        ("gamma", "power above 0", "0 -1 inf 2,2,2 1/2.2"),
        ("threshold", "otsu or one finite number", "nan -inf 0.5,1 mean"),
    ],
)
def test_a_bad_value_is_quoted(clfleet, name, cause, values):
    for value in values.split():
        line = refusal(clfleet, f"a.npy b.npy {name}={value}")
        assert f"{name} takes" in line and cause in line and f"'{value}'" in line


@pytest.mark.parametrize(
    "line, cause",
    [
        ("flat.npy b.npy gaussian", "needs a sigma"),
        ("flat.npy b.npy median=", "needs a size, as in median=3"),
        ("flat.npy b.npy convolve", "needs a file of weights"),
        ("flat.npy b.npy threshold", "threshold=otsu"),
        ("flat.npy b.npy box=3 blur=2", "'blur=2' is not a step; there are gaussian, highpass"),
        ("flat.npy b.npy sobel=1,1", "no gradient"),
        ("flat.npy b.npy threshold=9007199254740993", "the nearest is 9007199254740992"),
        ("flat.npy b.npy threshold=18446744073709551615", "cannot hold"),
        ("flat.npy gaussian=2.5 sobel", "the output comes before the steps"),
        ("flat.npy b.npy" + " sobel" * 33, "at most 32 steps, not 33"),
        ("flat.npy b.npy --gray" + " sobel" * 32, "--gray is one"),
        ("flat.npy b.npy median=256", "65536 elements, and the most is 65535"),
        ("stack.npy b.npy median=41,41,41", "68921 elements"),
        ("flat.npy b.npy gaussian=1,2,2", "not a stack"),
        ("flat.npy b.npy convolve=stack.npy", "not a stack"),
        ("stack.npy b.npy box=3,3,3 --channels-last", "not a stack"),
        ("vector.npy b.npy box=3,3", "the input has only one"),
        ("vector.npy b.npy convolve=flat.npy", "the input has only one"),
        ("stack.npy b.npy --gray --channels-last", "5 other channels"),
        ("flat.npy b.npy convolve=vector.npy --report=vector.npy", "would replace the weights"),
    ],
    ids=lambda text: text[:50],
)
def test_a_step_that_cannot_be_run(clfleet, line, cause):
    for name, shape in [("vector", 5), ("flat", (4, 5)), ("stack", (3, 4, 5))]:
        np.save(name, np.ones(shape))
    assert cause in refusal(clfleet, line)


@pytest.mark.parametrize(
    "weights, status, cause",
    [
        (None, 1, "No such file"),
        (np.ones(3, complex), 1, "'<c16'"),
        (np.array([[1, 2], [np.nan, 4]]), 2, "index 2 is not finite"),
        (np.array([-np.inf], "f4"), 2, "not finite"),
        (np.ones((3, 0)), 2, "there are none"),
        (np.ones((1, 3, 3, 1)), 2, "fourth axis"),
        (np.ones(8192), 2, "the most is 8191"),
        (np.ones((256, 256)), 2, "the most is 65535"),
    ],
)
def test_bad_weights(clfleet, weights, status, cause):
    if weights is not None:
        np.save("w.npy", weights)
    line = refusal(clfleet, "a.npy b.npy convolve=w.npy", status)
    assert "the weights in 'w.npy'" in line and cause in line


def test_gray_refuses_channels_that_are_not_red_green_and_blue(clfleet, noise):
    Image.fromarray(noise((8, 8, 3))).convert("CMYK").save("a.tif")
    assert "CMYK" in refusal(clfleet, "a.tif b.tif --gray")
    tifffile.imwrite("a.tif", noise((8, 8, 3)), photometric="minisblack", planarconfig="contig")
    assert "3 other channels" in refusal(clfleet, "a.tif b.tif --gray")


@pytest.mark.parametrize(
    "axes, shape, cause",
    [
        ("TYX", (5, 8, 9), "no z axis"),
        ("CYX", (2, 8, 9), "no z axis"),
    ],
)
def test_a_step_never_crosses_time_points_or_channels(clfleet, noise, axes, shape, cause):
    tifffile.imwrite("a.tif", noise(shape), imagej=True, metadata={"axes": axes})
    assert cause in refusal(clfleet, "a.tif b.tif median=3,3,3")


def test_names_take_either_case_and_numbers_their_usual_forms(clfleet, follows, noise):
    image = noise((9, 31), "f4")
    expected = follows(image, "median=3 gain=0.5,-2")
    result = clfleet.filter(image, "Median = 3.0, 3", "GAIN=+.5,-2e0")
    np.testing.assert_array_equal(result, expected)


def test_the_help_shows_every_step(clfleet):
    steps = re.findall(r"\w+", refusal(clfleet, "a.npy b.npy x").partition("there are")[2])
    steps.remove("and")
    text = clfleet("filter", "--help").stdout
    assert len(steps) == 19 and all(f" {step}=" in text for step in steps)
