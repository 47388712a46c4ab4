"""Alpha, and extra channels that are not alpha."""

import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import Image


def read(name):
    with Image.open(name) as image:
        return np.asarray(image)


def extras_of(name):
    with tifffile.TiffFile(name) as tiff:
        return tiff.pages.first.extrasamples


@pytest.mark.parametrize(
    "line", ["sobel", "gain=-1,255", "threshold=otsu", "box=3 --border=constant", "convolve=w.npy"]
)
@pytest.mark.parametrize("channels", [2, 4])
def test_an_opaque_picture_stays_opaque(clfleet, noise, line, channels):
    np.save("w.npy", [-1, 0, 1])
    image = noise((12, 20, channels)) // 2
    image[..., -1] = 255
    Image.fromarray(image).save("a.png")
    clfleet("filter", "a.png", "b.png", *line.split(), "--tile=5")
    assert (read("b.png")[..., -1] == 255).all()
    colours = clfleet.filter(image[..., :-1], *line.split(), "--channels-last")
    np.testing.assert_array_equal(read("b.png")[..., :-1], colours)


def test_alpha_is_blurred_with_the_picture_and_otherwise_left_alone(clfleet, noise):
    image = noise((12, 20, 4))
    Image.fromarray(image).save("a.png")
    blurred = clfleet.filter(image[..., 3], "gaussian=1")
    for line, alpha in (
        ("gamma=2", image[..., 3]),
        ("gaussian=1", blurred),
        ("gaussian=1 sobel", blurred),
    ):
        clfleet("filter", "a.png", "b.png", *line.split())
        np.testing.assert_array_equal(read("b.png")[..., 3], alpha)


def test_alpha_is_as_opaque_in_another_type(clfleet):
    Image.fromarray(np.array([[[9, 255], [9, 51]]], "u1")).save("a.png")
    for name, line, alpha in [
        ("b.tif", "--type=u16", [65535, 13107]),
        ("b.tif", "gain=257 --type=u16", [65535, 13107]),
        ("b.tif", "gain=0.25 --type=f32", [1, 0.2]),
        ("b.npy", "--type=u16", [255, 51]),
        ("b.tif", "--type=f32", [1, 0.2]),
    ]:
        clfleet("filter", "a.png", name, *line.split())
        result = np.load(name) if name == "b.npy" else tifffile.imread(name)
        np.testing.assert_allclose(result[0, :, 1], alpha, 1e-6)
    clfleet("filter", "b.tif", "c.png", "--type=u8")
    np.testing.assert_array_equal(read("c.png"), read("a.png"))


def test_premultiplied_colours_are_divided_where_they_must_be(clfleet):
    image = np.array([[[10, 20, 51, 51], [0, 0, 0, 0]]], "u1")
    tifffile.imwrite("a.tif", image, photometric="rgb", extrasamples=["assocalpha"])
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert (extras_of("b.tif"), tifffile.imread("b.tif").tolist()) == ((1,), image.tolist())
    clfleet("filter", "a.tif", "b.png", COPY)
    assert read("b.png")[0, 0].tolist() == [50, 100, 255, 51]
    clfleet("filter", "a.tif", "b.tif", "gain=-1,255")
    assert (extras_of("b.tif"), tifffile.imread("b.tif")[0, 0].tolist()) == (
        (2,),
        [205, 155, 0, 51],
    )


@pytest.mark.parametrize(
    ("photometric", "extras"),
    [("rgb", (0,)), ("minisblack", (0,)), ("rgb", (0, 2)), ("rgb", (2, 0))],
)
def test_extra_channels_stay_what_they_were(clfleet, noise, photometric, extras):
    colours = 3 if photometric == "rgb" else 1
    image = noise((8, 9, colours + len(extras)))
    tifffile.imwrite("a.tif", image, photometric=photometric, extrasamples=extras)
    clfleet("filter", "a.tif", "b.tif", "gain=-1,255")
    is_alpha = np.array((0,) * colours + extras) > 0
    assert extras_of("b.tif") == extras
    np.testing.assert_array_equal(tifffile.imread("b.tif"), np.where(is_alpha, image, 255 - image))


def test_infrared_does_not_become_the_alpha_of_a_png(clfleet, noise):
    tifffile.imwrite("a.tif", noise((8, 9, 4)), photometric="rgb", extrasamples=[0])
    assert "for alpha" in clfleet.fails(1, "filter", "a.tif", "b.png", COPY)


def test_the_channels_of_a_npy_are_data_unless_a_png_makes_one_alpha(clfleet, noise):
    image = noise((8, 9, 4))
    negate = "gain=-1,255", "--channels-last"
    np.testing.assert_array_equal(clfleet.filter(image, *negate), 255 - image)
    clfleet("filter", "in.npy", "b.tif", *negate)
    assert extras_of("b.tif") == (0,)
    clfleet("filter", "in.npy", "b.png", *negate)
    np.testing.assert_array_equal(read("b.png")[..., 3], image[..., 3])
