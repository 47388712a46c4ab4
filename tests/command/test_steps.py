"""Each step alone, over shapes, borders, windows and axes.

A step, a window, a number of channels and a pair of types make a program, which is slow to build.
So the tests of steps keep to few of them, and vary what is free."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from scipy import ndimage
from step_reference import BORDERS, assert_follows, range_of

WINDOW_STEPS = ["box=5", "median=3", "median=5", "erode=5", "dilate=5", "convolve=5x5.npy", "sobel"]
ODD_SHAPES = [(1, 1), (1, 131), (67, 1), (2, 3), (103, 5003)]


@pytest.mark.unsanitized
@pytest.mark.usefixtures("specialized")
@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("step", WINDOW_STEPS)
def test_a_window_step_on_every_border_and_odd_shapes(follows, noise, step, dtype):
    turn = WINDOW_STEPS.index(step)
    for index, border in enumerate(BORDERS):
        shape = (3, 19, 71) if (index + turn) % 3 == 0 else (61, 149)
        follows(noise(shape, dtype), f"{step} --border={border} --tile={[7, 1, 29][index % 3]}")
        follows(noise(ODD_SHAPES[(index + turn) % 5], dtype), f"{step} --border={border}")


@pytest.mark.usefixtures("specialized")
@pytest.mark.parametrize(
    "dtype, steps",
    [
        ("u1", ["gain=1.5", "gain=-1,255", "gain=0.3,-20.25", "gain=0,+7"]),
        ("f4", ["gain=1e6", "gain=-2,0.5", "gain=1e-20", "gain=3,-1"]),
        ("u1", ["gamma=0.45", "gamma=2.2", "gamma=1", "gamma=0.01"]),
        ("f4", ["gamma=0.45", "gamma=2.2", "gamma=1", "gamma=7"]),
        ("u1", ["threshold=127", "threshold=0", "threshold=254", "threshold=99.5"]),
        ("f4", ["threshold=0.5", "threshold=0", "threshold=0.9", "threshold=0.1"]),
    ],
)
def test_a_step_with_no_window(follows, noise, dtype, steps):
    for step, shape in zip(steps, [(103, 5003), (1, 1), (3, 5, 67), (1009,)], strict=True):
        follows(noise(shape, dtype), step)


@pytest.mark.parametrize(
    "step, function",
    [
        ("box=4", lambda x, mode: ndimage.uniform_filter(x, 4, mode=mode)),
        ("median=4", lambda x, mode: ndimage.median_filter(x, 4, mode=mode)),
        ("erode=4", lambda x, mode: ndimage.grey_erosion(x, 4, mode=mode)),
        ("dilate=4", lambda x, mode: ndimage.grey_dilation(x, 4, mode=mode)),
        ("convolve=2x4.npy", lambda x, mode: ndimage.convolve(x, np.load("2x4.npy"), mode=mode)),
        ("sobel", lambda x, mode: np.hypot(*(ndimage.sobel(x, a, mode=mode) for a in (0, 1)))),
    ],
)
def test_even_windows_and_borders_lie_as_in_scipy_itself(follows, noise, step, function):
    image = noise((23, 79), "f4")
    for border in BORDERS:
        result = follows(image, f"{step} --border={border} --tile=5")
        np.testing.assert_allclose(result, function(image.astype(float), border), 0, 1e-5)


@pytest.mark.parametrize(
    "step, dtype",
    [
        ("gaussian=0,2", "f4"),
        ("gaussian=3,0.5", "u1"),
        ("box=1,7", "u1"),
        ("median=3,1", "u1"),
        ("median=2,7", "f4"),
        ("dilate=7,2", "u1"),
        ("erode=1", "u1"),
        ("sobel=1,3", "f4"),
        ("convolve=5.npy", "f4"),
        ("box=31", "u1"),
        ("box=3,1001", "f4"),
        ("erode=31", "u1"),
        ("dilate=301,40", "f4"),
        ("median=9", "u1"),
        ("median=17", "u2"),
        ("convolve=13x11.npy", "f4"),
    ],
)
def test_uneven_and_large_windows_even_past_the_image(follows, noise, step, dtype):
    turn = len(step)
    # A slope keeps a wide window's result from being the same everywhere.
    slope = np.add.outer(np.linspace(0, 0.3, 71), np.linspace(0.3, 0, 211))
    image = (0.4 * noise((71, 211), dtype) + slope * range_of(dtype)[1]).astype(dtype)
    follows(image, f"{step} --border={BORDERS[turn % 5]} --tile=23")
    for index, shape in enumerate([(3, 2), (5, 1), (2, 4, 7)], turn + 1):
        follows(noise(shape, dtype), f"{step} --border={BORDERS[index % 5]}")


def test_the_longest_window(follows, noise):
    follows(noise((2, 9001), "f4"), "erode=1,8191 --border=mirror")
    follows(noise((9, 2), "f4"), "box=8191,1 --border=wrap")


def test_a_long_box_leaves_a_flat_image_as_it_is(clfleet):
    assert (clfleet.filter(np.full((9, 40), 54321, "u2"), "box=1001") == 54321).all()


@pytest.mark.parametrize("step", ["gaussian=2", "box=1", "median=5", "sobel", "convolve=5.npy"])
def test_a_vector_is_filtered_along_its_one_axis(follows, noise, step):
    follows(noise((1009,), "f4"), f"{step} --border=wrap --tile=100")


@pytest.mark.parametrize(
    "step, channels",
    [
        ("box=5", 3),
        ("median=3", 3),
        ("median=5", 4),
        ("erode=5", 3),
        ("dilate=5", 7),
        ("convolve=5x5.npy", 3),
        ("sobel", 2),
    ],
)
def test_each_channel_is_filtered_alone(follows, noise, step, channels):
    for index, shape in enumerate([(37, 1753), (1, 1), (2, 11, 43)], len(step)):
        options = f"--channels-last --border={BORDERS[index % 5]} --tile=9"
        follows(noise((*shape, channels)), f"{step} {options}")


@pytest.mark.parametrize(
    "step, dtype, channels",
    [
        ("gaussian=1,2,0.7", "f4", ()),
        ("gaussian=1.5,0,0", "u2", ()),
        ("box=3,3,3", "u1", ()),
        ("median=3,3,3", "u1", ()),
        ("erode=2,3,5", "f4", ()),
        ("dilate=4,1,3", "u1", (3,)),
        ("convolve=3x2x3.npy", "f4", ()),
        ("sobel=3,3,3", "f4", ()),
    ],
)
def test_three_values_filter_a_volume(follows, noise, step, dtype, channels):
    shapes = [(7, 13, 71), (1, 5, 9), (11, 1, 1), (2, 37, 5), (13, 3, 131)]
    for index, border in enumerate(BORDERS):
        image = noise((*shapes[(index + len(step)) % 5], *channels), dtype)
        follows(image, f"{step} --border={border} --tile={[4, 1, 50][index % 3]}")


def test_three_values_with_none_along_z_are_a_plain_step(follows, noise):
    stack = noise((3, 20, 30))
    np.testing.assert_array_equal(follows(stack, "median=1,3,3"), follows(stack, "median=3"))


@pytest.mark.parametrize(
    "axes, shape, step",
    [
        ("TZYX", (3, 4, 9, 11), "median=3,3,3"),
        ("ZCYX", (5, 2, 9, 11), "erode=3,3,1"),
        ("ZCYX", (9, 2, 9, 11), "median=3,3,3"),
        ("ZCYX", (9, 3, 9, 11), "gaussian=1,2,2"),
        ("TZCYX", (2, 5, 3, 9, 11), "box=3,1,1"),
        ("TZYXS", (2, 5, 9, 11, 3), "dilate=3,2,1"),
        ("TZCYX", (2, 5, 3, 9, 11), "median=3,3,3"),
        ("TZCYXS", (2, 5, 2, 9, 11, 3), "gaussian=1,2,2"),
    ],
)
def test_a_hyperstack_is_filtered_along_z_alone(clfleet, noise, axes, shape, step):
    image = noise(shape)
    tifffile.imwrite("a.tif", image, imagej=True, metadata={"axes": axes})
    result = clfleet.filter("a.tif", step, "--border=wrap", "--tile=7").reshape(shape)
    others = [index for index, axis in enumerate(axes) if axis in "TC"]
    image, result = (np.moveaxis(array, others, range(len(others))) for array in (image, result))
    for volume in np.ndindex(image.shape[: len(others)]):
        assert_follows(result[volume], image[volume], [step, "--border=wrap"])


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", ">f8"])
def test_weights_may_be_of_any_type_and_order(follows, noise, dtype):
    limits = np.finfo("f2") if "f" in dtype else np.iinfo(dtype)
    weights = noise((5, 5), dtype)
    weights[0, 1], weights[3, 2] = limits.max, limits.min
    np.save("w.npy", np.asfortranarray(weights))
    follows(noise((9, 31), "f4"), "convolve=w.npy")


@pytest.mark.parametrize(
    "shape, dtype, line",
    [
        ((37, 1753, 3), "u1", ""),
        ((1, 1, 3), "u1", ""),
        ((2, 9, 31, 4), "u2", "--type=f32"),
        ((9, 31, 2), "u1", ""),
        ((9, 31, 1), "u1", ""),
        ((23, 31, 3), "f4", "median=3 --tile=4 --border=wrap"),
        ((5, 9, 31, 3), "f4", "erode=2,3,5 --tile=4"),
    ],
)
def test_gray_takes_the_brightness_first(follows, noise, shape, dtype, line):
    assert follows(noise(shape, dtype), f"--gray --channels-last {line}").shape == shape[:-1]


def test_gray_leaves_grey_alone_and_warns_of_a_colour_image_read_as_a_stack(clfleet, noise):
    for shape, warns in [((9, 3), False), ((4, 9, 31), False), ((9, 31, 3), True)]:
        np.save("a.npy", image := noise(shape))
        result = clfleet("filter", "a.npy", "b.npy", "--gray")
        assert ("--channels-last" in result.stderr) == warns
        np.testing.assert_array_equal(np.load("b.npy"), image)


def test_gray_writes_a_grey_file_without_the_colour_profile(clfleet, noise):
    image = noise((9, 31, 3))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(image).save("a.png", icc_profile=profile)
    for name in ("b.png", "b.tif"):
        clfleet("filter", "a.png", name, "--gray")
        with Image.open(name) as written:
            assert written.mode == "L" and not written.info.get("icc_profile")
            assert_follows(np.array(written), image, ["--gray", "--channels-last"])


@pytest.mark.parametrize("shape", [(0, 8), (8, 0), (0, 4, 4)])
def test_an_empty_array_stays_empty(clfleet, shape):
    result = clfleet.filter(np.zeros(shape, "f4"), "median=3", "sobel", "threshold=1")
    assert (result.shape, result.dtype) == (shape, np.uint8)
