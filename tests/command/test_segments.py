"""The steps fill, label and distance, and `clfleet measure`."""

import io
from pathlib import Path

import numpy as np
import pytest
import skimage.measure
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import disk

NO_DATA = 42113
COLUMNS = ["label", "area", "centroid", "bbox"]
INTENSITIES = [f"intensity_{each}" for each in ("mean", "std", "min", "max")]


def blobs(*shape):
    smooth = ndimage.gaussian_filter(np.random.default_rng(5).random(shape), 1.2)
    return (smooth > np.median(smooth)).astype("u1")


def in_planes(axes):
    """A structure that links nothing but along the last two axes."""
    structure = np.zeros((3,) * axes, bool)
    structure[(1,) * (axes - 2)] = ndimage.generate_binary_structure(2, 1)
    return structure


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def assert_table(text, labels, image=None):
    names = COLUMNS if image is None else COLUMNS + INTENSITIES
    values = None if image is None else image.astype(float)
    expected = skimage.measure.regionprops_table(labels, values, names)
    heading, _, rows = text.partition("\n")
    assert heading.split(",") == list(expected)
    found = np.loadtxt(io.StringIO(rows), delimiter=",", ndmin=2)
    np.testing.assert_allclose(found.T, list(expected.values()), 1e-12)


def test_a_slide_is_segmented_and_measured(clfleet):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((300, 400)), 4)
    slide = (noise * 20000 + 30000).astype("u2")
    tifffile.imwrite("slide.tif", slide)
    steps = "median=3", "threshold=otsu", "open=disk:3", "fill", "label"
    clfleet("filter", "slide.tif", "labels.tif", *steps)
    smooth = ndimage.median_filter(slide, 3)
    mask = ndimage.grey_opening(smooth > threshold_otsu(smooth), footprint=disk(3))
    labels = ndimage.label(ndimage.binary_fill_holes(mask))[0]
    assert_same(tifffile.imread("labels.tif"), labels)
    assert_table(clfleet("measure", "labels.tif", "slide.tif").stdout, labels, slide)
    assert_table(clfleet("measure", "labels.tif").stdout, labels)


@pytest.mark.parametrize("options", [(), ("--device-memory=64K", "--schedule=static")])
@pytest.mark.parametrize("shape", [(900,), (70, 150), (9, 20, 30)])
def test_each_step_is_scipys(clfleet, two_copying, shape, options):
    mask, suffix = blobs(*shape), "=3d" * (len(shape) == 3)
    assert_same(clfleet.filter(mask, f"label{suffix}", *options), ndimage.label(mask)[0])
    filled = ndimage.binary_fill_holes(mask) * np.uint8(255)
    assert_same(clfleet.filter(mask, f"fill{suffix}", *options), filled)
    distances = ndimage.distance_transform_edt(mask)
    assert_same(clfleet.filter(mask, f"distance{suffix}", *options), distances.astype("f4"))
    assert_same(clfleet.filter(mask, f"distance{suffix}", "--type=f64", *options), distances)


def test_distances_in_a_volume_whose_planes_do_not_fit(clfleet, two_copying):
    mask = blobs(11, 60, 70)
    found = clfleet.filter(mask, "distance=3d", "--device-memory=16K", "--schedule=static")
    assert_same(found, ndimage.distance_transform_edt(mask).astype("f4"))


def test_planes_go_alone_and_their_objects_are_numbered_on(clfleet):
    mask = blobs(5, 30, 40)
    assert_same(clfleet.filter(mask, "label"), ndimage.label(mask, in_planes(3))[0])
    distances = [ndimage.distance_transform_edt(plane) for plane in mask]
    assert_same(clfleet.filter(mask, "distance"), np.float32(distances))


def test_a_hyperstacks_volumes_do_not_touch(clfleet):
    mask = blobs(2, 4, 3, 12, 14)
    tifffile.imwrite("in.tif", mask, imagej=True, metadata={"axes": "TZCYX"})
    structure = np.zeros((3,) * 5, bool)
    structure[1, 1] = ndimage.generate_binary_structure(3, 1)
    expected = ndimage.label(mask.swapaxes(1, 2), structure)[0].swapaxes(1, 2)
    clfleet("filter", "in.tif", "labels.tif", "label=3d", "--type=u16")
    assert_same(tifffile.imread("labels.tif"), expected.astype("u2"))
    last = clfleet("measure", "labels.tif").stdout.splitlines()[-1].split(",")
    box = ndimage.find_objects(expected)[-1]
    assert list(map(int, last[7:])) == [each.start for each in box] + [each.stop for each in box]


def test_steps_and_a_projection_come_before_between_and_after(clfleet):
    mask = blobs(4, 30, 40)
    distances = ndimage.distance_transform_edt(mask)
    expected = ndimage.label((distances > 1.2).max(0))[0]
    steps = "distance=3d", "threshold=1.2", "project=max", "label"
    assert_same(clfleet.filter(mask, *steps), expected)
    assert_same(clfleet.filter(mask, *steps, "dilate=3"), ndimage.maximum_filter(expected, 3))
    rounded = clfleet.filter(mask, "distance=3d", "--type=u8")
    assert_same(rounded, np.rint(distances).astype("u1"))


def test_a_colour_picture_needs_gray(clfleet):
    mask = blobs(30, 40)
    Image.fromarray(mask * 200).convert("RGB").save("in.png")
    assert "add --gray" in clfleet.fails(2, "filter", "in.png", "out.tif", "label")
    assert_same(clfleet.filter("in.png", "--gray", "label"), ndimage.label(mask)[0])


def test_missing_elements_are_background_and_stay_missing(clfleet):
    image = blobs(40, 50) * np.uint8(9)
    image[10:13] = 2
    tifffile.imwrite("in.tif", image, extratags=[(NO_DATA, "s", 0, "2")])
    clfleet("filter", "in.tif", "labels.tif", "threshold=1", "label")
    labels = ndimage.label(image == 9)[0]
    assert_same(tifffile.imread("labels.tif"), np.where(image == 2, np.int32(-(2**31)), labels))
    assert_table(clfleet("measure", "labels.tif").stdout, labels)


def test_no_object_gets_the_mark_of_missing_elements(clfleet):
    dots = np.zeros((1, 512), "u1")
    dots[0, ::2], dots[0, 0] = 1, 7
    tifffile.imwrite("in.tif", dots, extratags=[(NO_DATA, "s", 0, "7")])
    line = clfleet.fails(2, "filter", "in.tif", "out.tif", "label", "--type=u8")
    assert "there are 255 objects, and an output of u8 with missing" in line
    assert "are -2147483648 in" in clfleet("filter", "in.tif", "out.npy", "label").stderr


def test_each_channel_has_its_own_columns(clfleet, noise):
    labels, image = ndimage.label(blobs(30, 40))[0], noise((30, 40, 3), "f4")
    np.save("labels.npy", labels)
    np.save("image.npy", image)
    assert_table(clfleet("measure", "labels.npy", "image.npy").stdout, labels, image)


def test_an_image_with_no_objects_has_only_the_heading(clfleet):
    np.save("labels.npy", clfleet.filter(np.zeros((0, 5), "u1"), "fill", "label"))
    heading = "label,area,centroid-0,centroid-1,bbox-0,bbox-1,bbox-2,bbox-3\n"
    assert clfleet("measure", "labels.npy").stdout == heading


@pytest.mark.parametrize(
    ("status", "line", "message"),
    [
        (2, "filter in.npy out.npy label=2", "takes nothing, or 3d"),
        (2, "filter in.npy out.npy fill=3d", "one image, not a stack"),
        (2, "filter in.npy out.npy label --type=u8", "there are 800 objects, and an output of u8"),
        (2, "filter in.npy out.npy label dilate=3 --type=u8", "there are 800 objects"),
        (2, "filter in.npy out.jpg label --type=u8", "would change labels"),
        (1, "filter in.npy out.png label median=3", "use .tif or .npy, or add --type u16"),
        (1, "filter in.npy out.png distance", "cannot hold f32"),
        (2, "measure", "needs labels"),
        (2, "measure in.npy in.npy in.npy", "one argument too many"),
        (2, "measure in.npy other.npy", "is 40 x 40, and 'other.npy' is 3 x 2"),
        (2, "measure colour.png", "has 3 channels, and labels have one"),
        (1, "measure in.npy absent.npy", "absent.npy"),
    ],
)
def test_wrong_usage(clfleet, status, line, message):
    np.save("in.npy", np.indices((40, 40)).sum(0).astype("u1") % 2)
    np.save("other.npy", np.ones((2, 3)))
    Image.new("RGB", (4, 4)).save("colour.png")
    assert message in clfleet.fails(status, *line.split())


def test_a_table_that_cannot_be_written_is_an_error(clfleet):
    np.save("in.npy", np.ones((4, 4), "i4"))
    full = ("sh", "-c", 'exec "$0" "$@" > /dev/full')
    assert "No space left" in clfleet.fails(1, "measure", "in.npy", before=full)


@pytest.mark.parametrize("kernels", ["gpu", "narrow"])
def test_no_kernel_strays_outside_its_buffers(clfleet, oclgrind, monkeypatch, kernels):
    """Work-items race by design when they shorten a forest's paths."""
    monkeypatch.delenv("OCLGRIND_DATA_RACES")
    monkeypatch.setenv("CLFLEET_KERNELS", kernels)
    np.save("in.npy", mask := blobs(5, 6, 70))
    steps = "fill=3d", "distance=3d", "label=3d", "--device-memory=64K"
    assert not clfleet("filter", "in.npy", "out.npy", *steps).stderr
    assert_same(np.load("out.npy"), labels := ndimage.label(ndimage.binary_fill_holes(mask))[0])
    table = clfleet("measure", "out.npy", "in.npy")
    assert not table.stderr
    assert_table(table.stdout, labels, mask)


@pytest.mark.parametrize("ranks", [2, 5])
def test_ranks_share_the_labelling_and_the_measuring(clfleet, monkeypatch, noise, ranks):
    if not clfleet.path.with_name("clfleet-mpi").exists():
        pytest.skip("needs MPI")
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    shared = {"before": (Path(__file__).parent.parent / "mpi/mpirun.sh", "-n", ranks)}
    np.save("in.npy", mask := blobs(12, 25, 40))
    np.save("image.npy", noise(mask.shape, "f4"))
    for cap in ("64K", "16K", "1G"):
        clfleet("filter", "in.npy", "out.npy", "fill", "label=3d", "--device-memory", cap, **shared)
        filled = ndimage.binary_fill_holes(mask, axes=(1, 2))
        assert_same(np.load("out.npy"), ndimage.label(filled)[0])
        words = "measure", "out.npy", "image.npy", "--device-memory", cap
        assert clfleet(*words, **shared).stdout == clfleet(*words[:3]).stdout
    for cap in ("128K", "16K"):
        clfleet("filter", "in.npy", "out.npy", "distance=3d", "--device-memory", cap, **shared)
        assert_same(np.load("out.npy"), ndimage.distance_transform_edt(mask).astype("f4"))
