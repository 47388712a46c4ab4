"""A file's no-data value marks elements that are missing. Nothing is computed from them."""

import json

import numpy as np
import pytest
import tifffile
from conftest import COPY
from scipy import ndimage
from skimage.filters import threshold_otsu

LOWEST = float(np.finfo("f4").min)
ONE_DRIVER = "--devices=0"  # Two may round differently.


def write(image, mark, name="a.tif", **options):
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite(name, image, extratags=[(42113, "s", 0, str(mark), False)], **options)


def read(name="b.tif"):
    """Returns the image, and which of its elements are missing."""
    with tifffile.TiffFile(name) as tiff:
        image, mark = tiff.asarray(), float(tiff.pages.first.tags[42113].value)
    return image, np.isnan(image) if np.isnan(mark) else image == image.dtype.type(mark)


def stats(clfleet, *options):
    return json.loads(clfleet("stats", "a.tif", "--json", *options).stdout)


@pytest.mark.parametrize(
    ("dtype", "mark", "stored"),
    [
        ("f4", "-9999", -9999),
        ("f4", "nan", np.nan),
        ("f4", "-3.40282e+38", LOWEST),
        ("f4", "0.1", 0.1),
        ("f8", "-1.7976931348623157e+308", np.finfo("f8").min),
        ("i2", "-32768", -32768),
        ("u1", "0", 0),
        ("u4", "4294967295", 2**32 - 1),
        ("i8", "-9223372036854775808", -(2**63)),
    ],
)
def test_statistics_leave_out_what_is_missing(clfleet, dtype, mark, stored):
    write(np.array([[stored, 20], [10, 30]], dtype), mark)
    found = stats(clfleet, "--histogram=2")
    assert found.pop("std") == pytest.approx(np.std([10, 20, 30]))
    wanted = {"count": 3, "min": 10, "max": 30, "argmin": 2, "argmax": 3, "sum": 60, "mean": 20}
    assert found == wanted | {"histogram": [1, 2]}
    assert isinstance(found["sum"], float) == (dtype[0] == "f")


def test_a_sum_of_integers_stays_exact(clfleet, noise):
    image = noise((300, 500), "u2")
    write(image, image[0, 0])
    assert stats(clfleet)["sum"] == image[image != image[0, 0]].sum(dtype="u8")


def test_all_may_be_missing(clfleet):
    write(np.zeros((4, 4), "u1"), 0)
    assert (stats(clfleet)["count"], stats(clfleet)["min"]) == (0, None)
    clfleet("filter", "a.tif", "b.tif", "threshold=otsu")
    assert read()[1].all()


def test_a_mark_that_the_type_cannot_hold_marks_nothing(clfleet):
    write(np.array([[0, 241, 255]], "u1"), -9999)
    assert stats(clfleet)["count"] == 3


@pytest.mark.parametrize(
    ("line", "windows"),
    [
        ("gaussian=1", [(9, 9)]),
        ("median=3 sobel threshold=1", [(3, 3), (3, 3)]),
        ("box=2,4 --border=wrap", [(2, 4)]),
        ("dilate=2,4 --border=constant", [(-2, -4)]),
        ("gamma=2 gain=3", []),
    ],
)
def test_a_result_is_missing_if_its_window_has_a_missing_element(clfleet, noise, line, windows):
    """A negative size stands for a window that is turned round."""
    image, holes = noise((40, 50), "f4"), noise((40, 50), "f4") < 0.004
    holes[0, 0] = True
    plain = clfleet.filter(image, *line.split(), ONE_DRIVER)
    write(np.where(holes, np.float32(-9999), image), -9999)
    clfleet("filter", "a.tif", "b.tif", *line.split(), "--tile=7", ONE_DRIVER)
    mode = line.partition("--border=")[2] or "reflect"
    for size in windows:
        spread = ndimage.maximum_filter if size[0] > 0 else ndimage.grey_dilation
        holes = spread(holes, np.abs(size).tolist(), mode=mode)
    result, missing = read()
    assert 0 < holes.mean() < 0.6
    np.testing.assert_array_equal(missing, holes)
    np.testing.assert_array_equal(result[~holes], plain[~holes])


def test_no_valid_result_depends_on_the_mark(clfleet, noise):
    generator = np.random.default_rng(11)
    steps = ["gaussian=1", "median=3", "sobel", "gain=3", "threshold=otsu"]
    for _ in range(4):
        image, holes = noise((2, 40, 50), "f4"), noise((2, 40, 50), "f4") < 0.001
        chain, results = generator.choice(steps, 2), []
        for mark in -9999, LOWEST, np.nan:
            write(np.where(holes, np.float32(mark), image), mark)
            clfleet("filter", "a.tif", "b.tif", *chain, ONE_DRIVER)
            result, missing = read()
            results.append(np.where(missing, -1.0, result))
            assert missing[holes].all() and not missing.all()
        np.testing.assert_array_equal(results[0], results[1])
        np.testing.assert_array_equal(results[0], results[2])


def test_otsu_finds_the_level_of_what_is_there(clfleet, noise):
    image = noise((40, 50), "u2") // 64
    image[:20, :20] = 65535
    write(image, 65535)
    clfleet("filter", "a.tif", "b.tif", "median=3", "threshold=otsu")
    smooth, valid = ndimage.median_filter(image, 3), ndimage.maximum_filter(image, 3) < 65535
    result, missing = read()
    np.testing.assert_array_equal(missing, ~valid)
    np.testing.assert_array_equal(result[valid] > 0, smooth[valid] > threshold_otsu(smooth[valid]))


@pytest.mark.parametrize(
    ("line", "expected"),
    [("gain=1,-20", [0, 1, 10]), ("threshold=25", [128, 0, 255]), ("--type=f32", [0, 20, 30])],
)
def test_a_valid_result_never_looks_missing(clfleet, line, expected):
    write(np.array([[0, 20, 30]], "u1"), 0)
    clfleet("filter", "a.tif", "b.tif", *line.split())
    result, missing = read()
    assert (result.tolist(), missing.tolist()) == ([expected], [[True, False, False]])


def test_a_narrower_type_gets_a_mark_that_it_can_hold(clfleet):
    write(np.array([[-9999, 0, 300]], "f4"), -9999)
    clfleet("filter", "a.tif", "b.tif", "--type=u8")
    assert [part.tolist() for part in read()] == [[[255, 0, 254]], [[True, False, False]]]


def test_brightness_is_missing_if_a_colour_is(clfleet):
    write(np.array([[[9, 9, 9], [9, 0, 9]]], "u1"), 0, photometric="rgb")
    clfleet("filter", "a.tif", "b.tif", "--gray")
    assert read()[0].tolist() == [[9, 0]]


def test_a_format_with_no_mark_gets_the_value_and_a_warning(clfleet):
    write(np.array([[-9999, 1]], "f4"), -9999)
    assert "missing elements are -9999" in clfleet("filter", "a.tif", "b.npy", "gain=3").stderr
    assert np.load("b.npy").tolist() == [[-9999, 3]]


@pytest.mark.parametrize(
    "options",
    [
        {"bitspersample": 2},
        {"photometric": "miniswhite"},
        {"photometric": "miniswhite", "bitspersample": 4},
        {"photometric": "palette", "colormap": np.zeros((3, 256), "u2") + np.arange(256) % 3 * 257},
        {"photometric": "palette", "colormap": np.zeros((3, 256), "u2") + np.arange(256) * 257},
    ],
    ids=["scaled", "inverted", "both", "palette", "full palette"],
)
@pytest.mark.parametrize("mark", [0, 3])
def test_the_mark_follows_samples_that_are_converted(clfleet, noise, options, mark):
    samples = noise((8, 12)) // 64
    write(samples, mark, **options)
    channels = 3 if "colormap" in options else 1
    assert stats(clfleet)["count"] == channels * (samples != mark).sum()
    clfleet("filter", "a.tif", "b.tif", COPY)
    missing = read()[1].reshape(8, 12, channels)
    assert (missing == (samples == mark)[..., None]).all()
    if channels == 3:
        assert "classes" in clfleet.fails(1, "filter", "a.tif", "a.tif", COPY)


def test_a_64_bit_integer_beside_the_mark_is_not_missing(clfleet):
    image = np.array([[0, 1, 7]], "i8") + np.iinfo("i8").min
    write(image, image[0, 0])
    clfleet("filter", "a.tif", "b.tif", "erode=1")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), image)
