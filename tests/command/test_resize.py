"""The values that resize= gives."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from test_no_data import read, write

ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
MODES = {"wrap": "grid-wrap", "constant": "grid-constant"}


def zoomed(image, factors, order=1, border="reflect"):
    """The recipe of the manual, with a factor for every axis."""
    old = np.array(image.shape)
    new = np.maximum(np.round(old * np.array(factors)).astype(int), 1)
    block = np.where((old > 2 * new) & (order > 0), -(-old // new), 1)
    mode = MODES.get(border, border)
    fine = ndimage.zoom(image, new * block / old, "f8", order, mode, grid_mode=True)
    return fine.reshape(np.stack([new, block], 1).ravel()).mean(tuple(range(1, 2 * old.size, 2)))


def assert_close(result, expected):
    assert result.shape == expected.shape
    if result.dtype.kind == "f":
        np.testing.assert_allclose(result, expected, 1e-5, 1e-5 * np.abs(expected).max())
    else:
        limits = np.iinfo(result.dtype)
        np.testing.assert_allclose(result, expected.clip(limits.min, limits.max), 0, 0.52)


def test_a_half_is_the_mean_of_four_rounded_as_by_scipy(clfleet, noise):
    image = noise((40, 62))
    expected = ndimage.zoom(image, 0.5, order=1, mode="reflect", grid_mode=True)
    np.testing.assert_array_equal(clfleet.filter(image, "resize=0.5"), expected, strict=True)


@pytest.mark.parametrize(
    ("shape", "line", "made"),
    [
        ((5, 7), "resize=0.5", (2, 4)),
        ((5, 700), "resize=0.001", (1, 1)),
        ((1, 1), "resize=3", (3, 3)),
        ((9,), "resize=2", (18,)),
        ((4, 6), "resize=1,+5", (4, 30)),
        ((3, 4, 6), "resize=0.1,1,1", (1, 4, 6)),
        ((4, 6, 3), "resize=2 --channels-last", (8, 12, 3)),
    ],
)
def test_a_side_is_the_rounded_product_and_at_least_1(clfleet, shape, line, made):
    result = clfleet.filter(np.full(shape, 77, "u1"), *line.split())
    np.testing.assert_array_equal(result, np.full(made, 77, "u1"), strict=True)


@pytest.mark.parametrize("seed", range(18))
def test_any_size_follows_scipy_whatever_the_tiles(clfleet, noise, seed):
    chance = np.random.default_rng(seed)
    how = list(ORDERS)[seed % 3]
    border = ["wrap", "reflect", "nearest", "mirror", "constant"][seed % 5]
    shape, dtype = [((), "u1"), ((9,), "f4"), ((21,), "u2")][seed // 3 % 3]
    image = noise((*shape, *chance.integers(20, 90, 2)), dtype)
    factors = np.exp(chance.uniform(-2.2, 1, 3 if dtype == "u2" else 2)).round(3)
    line = (f"resize={','.join(map(str, factors))}:{how}", f"--border={border}", "--devices=0")
    result = clfleet.filter(image, *line)
    assert result.dtype == dtype
    assert_close(result, zoomed(image, [1, *factors][-image.ndim :], ORDERS[how], border))
    span = "0" if seed % 2 else "1000000000"
    again = clfleet.filter(image, *line, "--tile=2", CLFLEET_STREAM_SPAN=span)
    np.testing.assert_array_equal(again, result)


@pytest.mark.parametrize("factor", [1 / 3, 0.2, 0.11, 0.03])
def test_strong_shrinking_turns_fine_stripes_grey(clfleet, factor):
    stripes = np.tile(np.array([0, 255], "u1"), (70, 450))
    result = clfleet.filter(stripes, f"resize={factor}")
    assert np.abs(result - 127.5).max() <= 127.5 * factor + 0.5  # One stripe too many.


def test_nothing_is_rounded_between_steps(clfleet, noise):
    image = noise((6, 30, 40))
    line = "gaussian=1 resize=1.5,0.3,2 project=max resize=2 gamma=2 gain=4 --type=f32"
    stack = zoomed(ndimage.gaussian_filter(image, (0, 1, 1), output="f8"), (1.5, 0.3, 2))
    assert_close(clfleet.filter(image, *line.split()), zoomed(stack.max(0), 2) ** 2 / 255 * 4)


def test_grey_comes_first(clfleet, noise):
    Image.fromarray(image := noise((20, 30, 4))).save("a.png")
    expected = zoomed(image[..., :3] @ [0.2126, 0.7152, 0.0722], 1.5)
    assert_close(clfleet.filter("a.png", "resize=1.5", "--gray"), expected)


@pytest.mark.parametrize(
    "steps", ["threshold=128", "threshold=128 fill", "threshold=128 label dilate=2 gain=3"]
)
@pytest.mark.parametrize("factor", [0.3, 2.5])
def test_masks_and_labels_are_picked(clfleet, noise, steps, factor):
    image = noise((31, 43))
    classes = clfleet.filter(image, *steps.split())
    expected = zoomed(classes, factor, 0).astype(classes.dtype)
    result = clfleet.filter(image, *steps.split(), f"resize={factor}")
    np.testing.assert_array_equal(result, expected, strict=True)
    result = clfleet.filter(classes, f"resize={factor}", "--labels")
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_labels_of_64_bits_are_picked_whole(clfleet, dtype):
    labels = np.random.default_rng(0).integers(0, 2**64, (3, 9, 7), "u8").view(dtype)
    result = clfleet.filter(labels, "resize=2,1,3", "--labels")
    np.testing.assert_array_equal(result, labels.repeat(2, 0).repeat(3, 2), strict=True)


@pytest.mark.parametrize(
    ("steps", "step"), [("threshold=128", "resize=2:linear"), ("threshold=9 box=3", "resize=2")]
)
def test_a_mask_is_blended_if_asked_or_once_it_is_blurred(clfleet, noise, steps, step):
    image = noise((31, 43))
    expected = zoomed(clfleet.filter(image, *steps.split(), "--type=f32"), 2)
    assert_close(clfleet.filter(image, *steps.split(), step), expected)


def test_the_resized_image_can_be_labelled(clfleet, noise):
    image = noise((31, 43), "f4")
    result = clfleet.filter(image, "resize=2", "threshold=0.6", "label")
    np.testing.assert_array_equal(result, ndimage.label(zoomed(image, 2) > 0.6)[0], strict=True)


@pytest.mark.parametrize("factor", [0.2, 0.6, 2])
@pytest.mark.parametrize("inverts", [False, True])
def test_a_colour_counts_by_its_alpha(clfleet, noise, factor, inverts):
    image = noise((30, 45, 4))
    image[:, 12:27, 3] = 0
    Image.fromarray(image).save("a.png")
    clfleet("filter", "a.png", "b.png", *["gain=-1,255"] * inverts, f"resize={factor}")
    colours, alpha = image[..., :3].astype("f8"), image[..., 3:].astype("f8")
    weights = zoomed(alpha, (factor, factor, 1))
    sums = zoomed((255 - colours if inverts else colours) * alpha, (factor, factor, 1))
    expected = np.dstack([sums / weights.clip(1e-9), weights])
    assert_close(np.asarray(Image.open("b.png")), expected)


def test_alpha_weighs_each_resizing_as_it_then_is(clfleet):
    image = np.zeros((24, 24, 4), "u1") + np.array([0, 255, 0, 0], "u1")
    image[7:16, 7:16] = [200, 0, 0, 255]
    Image.fromarray(image).save("a.png")
    clfleet("filter", "a.png", "b.png", "resize=2:nearest", "resize=0.3", "resize=3:cubic")
    result = np.asarray(Image.open("b.png"))
    assert not result[..., 1].any() and (result[result[..., 3] > 0, 0] == 200).all()
    assert result[0, 0, 3] == 0 and result[21, 21, 3] > 240


def test_premultiplied_colours_stay_so(clfleet, noise):
    image = noise((20, 30, 4))
    tifffile.imwrite("a.tif", image, photometric="rgb", extrasamples=["assocalpha"])
    clfleet("filter", "a.tif", "b.tif", "resize=1.5")
    with tifffile.TiffFile("b.tif") as tiff:
        assert tiff.pages.first.extrasamples == (1,)
        assert_close(tiff.asarray(), zoomed(image, (1.5, 1.5, 1)))


@pytest.mark.parametrize("mark", [-9999, np.nan])
@pytest.mark.parametrize(
    ("factor", "how"), [(0.21, "linear"), (1.7, "linear"), (1.7, "cubic"), (0.7, "nearest")]
)
def test_missing_elements_are_left_out(clfleet, noise, mark, factor, how):
    image = noise((37, 53), "f4")
    is_there = ndimage.gaussian_filter(noise(image.shape, "f4"), 2) > 0.49
    write(np.where(is_there, image, np.float32(mark)), mark)
    clfleet("filter", "a.tif", "b.tif", f"resize={factor}:{how}")
    result, is_missing = read()
    weights = zoomed(is_there * 1.0, factor, ORDERS[how])
    is_clear = np.abs(weights - 0.5) > 1e-5
    np.testing.assert_array_equal(is_missing[is_clear], (weights < 0.5)[is_clear])
    assert 0.1 < is_missing.mean() < 0.9
    sums = zoomed(image * is_there, factor, ORDERS[how])
    assert_close(result[~is_missing], sums[~is_missing] / weights[~is_missing])


def test_a_hole_is_resized_between_its_growths(clfleet):
    image = np.full((20, 20, 4), [90, 60, 30, 255], "u1")
    image[8:12, 8:12, :3] = 0
    write(image, 0, photometric="rgb", extrasamples=["unassalpha"])
    clfleet("filter", "a.tif", "b.tif", "box=3", "resize=0.5,2", "box=1,3")
    expected = np.full((10, 40, 4), [90, 60, 30, 255], "u1")
    expected[4:6, 13:27, :3] = 0
    expected[[3, 6], 13:27, :3] = [90, 60, 30]  # Half of what they are made of is there.
    np.testing.assert_array_equal(tifffile.imread("b.tif"), expected)


def test_each_file_of_a_batch_gets_its_own_size(clfleet, noise):
    images = {"a.png": noise((20, 30)), "b.png": noise((50, 12, 3))}
    for name, image in images.items():
        Image.fromarray(image).save(name)
    clfleet("filter", *images, "small/", "resize=0.3")
    for name, image in images.items():
        expected = zoomed(image, (0.3, 0.3, 1)[: image.ndim])
        assert_close(np.asarray(Image.open(Path("small", name))), expected)


@pytest.mark.unsanitized
@pytest.mark.parametrize("step", ["resize=0.5", "resize=0.001"])
def test_a_large_image_is_resized_in_little_memory(clfleet, step):
    clfleet.filter(np.zeros((4000, 16000), "u1"), step)  # A first build takes memory of its own.
    image = np.lib.format.open_memmap("in.npy", "w+", "u1", (32000, 16000))  # Sparse.
    image[-1000:, -1000:] = 200
    del image
    result = clfleet("filter", "in.npy", "out.npy", step, before=["time", "--format=%M"])
    assert int(result.stderr) < 384 * 1024
    made = np.load("out.npy", "r")
    assert (made[-1, -1], made[-1, 0]) == (200, 0)


@pytest.mark.parametrize(
    ("shape", "line", "status", "cause"),
    [
        ((4, 4), "resize", 2, "needs a factor"),
        ((4, 4), "resize=0,5", 2, "write resize=0.5"),
        ((4, 4), "resize=0,25:cubic", 2, "ambiguous"),
        ((4, 4), "resize=1,5", 2, "write resize=1.5, and for factors along y and x write"),
        ((4, 4), "resize=0", 2, "a factor from 0.000001 to 10000"),
        ((4, 4), "resize=-1", 2, "a factor from"),
        ((4, 4), "resize=nan", 2, "a factor from"),
        ((4, 4), "resize=1e30", 2, "a factor from"),
        ((4, 4), "resize=50%", 2, "a factor from"),
        ((4, 4), "resize=:cubic", 2, "a factor from"),
        ((4, 4), "resize=2:lanczos", 2, "nearest, linear or cubic"),
        ((4, 4), "resize=2,2,2", 2, "not a stack"),
        ((4, 4), "label erode=2 resize=2:linear", 2, "would blend the numbers that 'label'"),
        ((4, 4), "resize=9999 resize=9999", 2, "not sizes or percentages"),
        ((400, 400), "resize=9999 --type=f64", 1, "and the disk has"),
        ((4,), "resize=0.5,2", 2, "only one"),
        ((), "resize=2", 2, "a single number"),
        ((0, 4), "resize=2", 2, "empty"),
        ((3, 4, 4), "project=max resize=2,1,1", 2, "leaves no z axis"),
    ],
)
def test_mistakes_are_named(clfleet, shape, line, status, cause):
    np.save("in.npy", np.zeros(shape, "u1"))
    assert cause in clfleet.fails(status, "filter", "in.npy", "out.npy", *line.split())


@pytest.mark.parametrize("step", ["resize=2", "label"])
def test_a_step_that_is_its_own_job_is_not_tuned(clfleet, step):
    np.save("in.npy", np.zeros((4, 4), "u1"))
    assert "nothing to tune" in clfleet.fails(2, "tune", "filter", "in.npy", "out.npy", step)
