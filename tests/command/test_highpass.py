"""`highpass=`, whose negative half needs another type than an image's own."""

import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from step_reference import BORDERS

NO_DATA = 42113


def test_random_images_lose_their_gaussian(follows, noise):
    generator = np.random.default_rng(22)
    for border in BORDERS:
        image = noise(generator.integers(1, 60, 2))
        result = follows(image, f"highpass=2 --border={border} --tile={generator.integers(1, 30)}")
        assert result.dtype == "f4" and result.min() < 0


@pytest.mark.parametrize(
    "shape, dtype, line, gives",
    [
        ((5, 19, 23), "u2", "highpass=1,1,1", "f4"),
        ((19, 23), "i4", "highpass=2", "f8"),
        ((19, 23), "u1", "highpass=0", "f4"),
        ((19, 23), "u1", "highpass=2 --type=i16", "i2"),
        ((19, 23), "u1", "highpass=2 threshold=10", "u1"),
    ],
)
def test_the_output_holds_negative_values(follows, noise, shape, dtype, line, gives):
    assert follows(noise(shape, dtype), line).dtype == gives


def test_the_advice_for_a_picture_works_and_alpha_passes_by(clfleet, noise):
    image = noise((19, 23, 2))
    Image.fromarray(image).save("a.png")
    line = clfleet.fails(1, "filter", "a.png", "b.png", "highpass=2")
    assert ".png cannot hold f32, and the values run from -" in line
    clfleet("filter", "a.png", "b.png", "highpass=2", *re.search("add (.*)", line)[1].split())
    grey, alpha = np.asarray(Image.open("b.png")).transpose(2, 0, 1)
    assert (grey.min(), grey.max()) == (0, 255)
    np.testing.assert_array_equal(alpha, image[..., 1])


def test_a_hole_grows_by_the_radius_and_is_not_marked_as_0(clfleet, noise):
    image = noise((30, 40)) | 1
    image[10, 12] = 0
    tifffile.imwrite("a.tif", image, extratags=[(NO_DATA, "s", 0, "0")])
    clfleet("filter", "a.tif", "b.tif", "highpass=2")
    values = np.where(image, image, np.nan)
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].tags[NO_DATA].value == "nan"
        expected = values - ndimage.gaussian_filter(values, 2)
        np.testing.assert_allclose(file.asarray(), expected, atol=1e-3)
