"""Disks and balls, and the steps open, close and tophat."""

import numpy as np
import pytest
import tifffile
from conftest import oclgrind_findings
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import disk
from step_reference import BORDERS, assert_follows

NO_DATA = 42113


@pytest.mark.parametrize(
    "line, dtype, shape",
    [
        ("open=disk:15", "u1", (50, 130)),
        ("close=2,4 median=disk:2", "u1", (33, 70)),
        ("tophat=disk:1", "u1", (3, 20, 70)),
        ("tophat=4 --type=i16", "u1", (20, 70)),
        ("dilate=ball:2 erode=disk:0", "f4", (7, 20, 35, 3)),
    ],
)
def test_steps_follow_scipy_under_every_border(follows, noise, line, dtype, shape):
    for tile, border in enumerate(BORDERS, 2):
        follows(noise(shape, dtype), f"{line} --border={border} --tile={tile * tile}")


@pytest.mark.parametrize(("dtype", "offset"), [("i8", -(2**62)), ("u8", 2**63)])
def test_a_top_hat_of_64_bits_loses_nothing_to_an_offset(clfleet, noise, dtype, offset):
    image = noise((20, 30))
    result = clfleet.filter(image.astype(dtype) + offset, "tophat=3", "--type=i64")
    np.testing.assert_array_equal(result, ndimage.white_tophat(image, 3))


def test_otsu_sees_a_top_hat_as_integers(clfleet, noise):
    hat = ndimage.white_tophat(image := noise((40, 70)), footprint=disk(1))
    result = clfleet.filter(image, "tophat=disk:1", "threshold=otsu")
    np.testing.assert_array_equal(result, (hat > threshold_otsu(hat)) * 255)


def test_alpha_is_opened_and_passes_by_a_top_hat(clfleet, noise):
    Image.fromarray(image := noise((19, 23, 2))).save("a.png")
    clfleet("filter", "a.png", "b.png", "open=disk:1", "tophat=disk:1")
    grey, alpha = np.asarray(Image.open("b.png")).transpose(2, 0, 1)
    opened = ndimage.grey_opening(image, footprint=disk(1)[..., None])
    np.testing.assert_array_equal(grey, ndimage.white_tophat(opened[..., 0], footprint=disk(1)))
    np.testing.assert_array_equal(alpha, opened[..., 1])


def test_a_hole_grows_by_the_disk_twice_and_is_not_marked_as_0(clfleet, noise):
    image = noise((30, 40)) // 2 + 1
    image[10, 12] = 0
    tifffile.imwrite("a.tif", image, extratags=[(NO_DATA, "s", 0, "0")])
    clfleet("filter", "a.tif", "b.tif", "tophat=disk:1")
    expected = ndimage.white_tophat(image, footprint=disk(1))
    expected[ndimage.binary_dilation(image == 0, disk(1), 2)] = 255
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].tags[NO_DATA].value == "255"
        np.testing.assert_array_equal(file.asarray(), expected)
    assert "count as two" in clfleet.fails(2, "filter", "a.tif", "b.tif", *["open=3"] * 17)


@pytest.mark.parametrize(
    "step, words",
    [
        ("erode=disc:3", "a size, disk:R or ball:R"),
        ("erode=disk", "whole radius from 0 to 1023"),
        ("open=disk:1.5", "whole radius"),
        ("close=ball:81", "from 0 to 80"),
        ("median=disk:128", "from 0 to 127"),
        ("median=ball:-1", "from 0 to 19"),
        ("tophat=ball:2", "not a stack"),
        ("box=disk:2", "whole size"),
    ],
)
def test_a_wrong_shape_is_named(clfleet, noise, step, words):
    np.save("in.npy", noise((9, 9)))
    assert words in clfleet.fails(2, "filter", "in.npy", "out.npy", step)


@pytest.mark.parametrize(
    "step, shape", [("erode=disk:6", (48, 20)), ("dilate=ball:3", (2, 36, 9, 1))]
)
def test_oclgrind_finds_no_race_and_no_stray_access(clfleet, noise, oclgrind, step, shape):
    """Only here do the GPU's kernels meet a band whose rows simply follow each other."""
    np.save("in.npy", image := noise(shape))
    arguments = [step, "--border=constant"]
    log = clfleet("filter", "in.npy", "out.npy", *arguments, CLFLEET_KERNELS="gpu").stderr
    assert oclgrind_findings(log) == []
    assert_follows(np.load("out.npy"), image, arguments)
