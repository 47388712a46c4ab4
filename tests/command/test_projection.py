"""`project=`: its values, what it streams, and what it refuses."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from step_reference import TYPES

KINDS = ["max", "min", "mean", "sum"]
NO_DATA = 42113


def projected(stack, kind, axis=0):
    """What the command gives by default. Terms are added in the order of the planes."""
    if kind in ("max", "min"):
        return getattr(np, kind)(stack, axis)
    total = np.add.accumulate(stack.astype(float), axis).take(-1, axis)
    is_float = stack.dtype.kind == "f"
    if kind == "mean":
        mean = total / stack.shape[axis]
        return (mean if is_float else np.rint(mean)).astype(stack.dtype)
    wider = f"{stack.dtype.kind}4" if stack.itemsize <= 2 else "f8"
    return total.astype(stack.dtype if is_float else wider)


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


def test_random_stacks_give_numpys_projection(clfleet, noise):
    generator = np.random.default_rng(22)
    for dtype in TYPES:
        for kind in KINDS:
            shape = generator.integers(1, (7, 9, 80))
            stack = noise(shape, dtype)
            if stack.dtype.kind == "f":
                stack -= 0.5
                stack.flat[generator.integers(0, stack.size, 3)] = [np.nan, np.inf, -np.inf]
            with np.errstate(invalid="ignore"):
                expected = projected(stack, kind)
            assert_same(clfleet.filter(stack, f"project={kind}"), expected)


def test_extremes_of_64_bits_are_exact(clfleet):
    stack = np.array([[[2**64 - 2, 3]], [[2**64 - 3, 2**53 + 1]]], "u8")
    assert_same(clfleet.filter(stack, "project=max"), stack.max(0))


def test_sums_and_means_do_not_overflow(clfleet):
    for depth, dtype in ((65535, "u4"), (65540, "f8")):
        stack = np.full((depth, 1, 2), 65535, "u2")
        assert_same(clfleet.filter(stack, "project=sum"), np.full((1, 2), depth * 65535, dtype))
    stack = np.full((4, 1, 2), np.finfo("f8").max)
    assert_same(clfleet.filter(stack, "project=mean"), stack[0])
    stack = np.full((3, 1, 2), 200, "u1")
    assert_same(clfleet.filter(stack, "gain=2", "project=sum"), np.full((1, 2), 1200, "f4"))
    assert_same(clfleet.filter(stack, "project=sum", "--type=u8"), np.full((1, 2), 255, "u1"))


@pytest.mark.parametrize(
    "dtype, line",
    [
        ("u1", "gaussian=1,1,1 project=max gain=100 --type=u16 --tile=2"),
        ("u1", "project=mean gain=100 --type=u16"),
        ("i2", "project=mean gamma=0.5"),
        ("u1", "median=3 project=min threshold=otsu"),
        ("u1", "threshold=100 project=mean gamma=0.5"),
    ],
)
def test_steps_on_either_side_see_unrounded_values(follows, noise, dtype, line):
    follows(noise((5, 19, 23), dtype), line)


def test_planes_of_many_bands_are_folded_whatever_the_tiles(clfleet, noise):
    stack = noise((3, 700, 500))
    expected = ndimage.median_filter(stack, (1, 3, 3)).max(0)
    assert_same(clfleet.filter(stack, "median=3", "project=max", "--tile=1111"), expected)
    assert_same(clfleet.filter(stack, "project=sum"), projected(stack, "sum"))


def test_colours_are_kept_or_made_grey_first(clfleet, follows, noise):
    stack = noise((4, 9, 11, 3))
    assert_same(clfleet.filter(stack, "project=max"), stack.max(0))
    follows(stack, "project=max --gray")


@pytest.mark.parametrize("shape", [(3, 0, 4), (3, 4, 0)])
def test_empty_planes_give_an_empty_image(clfleet, shape):
    assert clfleet.filter(np.zeros(shape, "u1"), "project=max").shape == shape[1:]


@pytest.mark.parametrize("kind", KINDS)
def test_missing_elements_are_left_out(clfleet, noise, kind):
    stack = noise((4, 9, 50), "u2") % 4 + 1
    stack[:, 2, 3:6] = 3
    stack[:, 5, 5] = [2, 4, 2, 4]
    stack[:, 6, 6] = [1, 2, 3, 3]
    tifffile.imwrite("a.tif", stack, photometric="minisblack", extratags=[(NO_DATA, "s", 0, "3")])
    clfleet("filter", "a.tif", "b.tif", f"project={kind}", *["--type=f32"] * (kind == "mean"))
    expected = getattr(np.ma.masked_equal(stack, 3), kind)(0)
    mark = 2**32 - 1 if kind == "sum" else 3
    with tifffile.TiffFile("b.tif") as file:
        result = file.asarray()
        assert float(file.pages[0].tags[NO_DATA].value) == mark
    np.testing.assert_array_equal(result == mark, expected.mask)
    np.testing.assert_allclose(result, expected.filled(mark), rtol=2e-7)


def test_holes_grow_on_both_sides_and_have_no_say_in_otsus_level(clfleet, noise):
    stack = noise((3, 19, 23)) // 2 + 100
    stack[:, 9, 9] = stack[0, 3, 3] = 1
    tifffile.imwrite("a.tif", stack, photometric="minisblack", extratags=[(NO_DATA, "s", 0, "1")])
    clfleet("filter", "a.tif", "b.tif", "median=3", "project=min", "median=3", "threshold=otsu")
    holes = ndimage.maximum_filter(stack == 1, (1, 3, 3))
    flat = np.ma.array(ndimage.median_filter(stack, (1, 3, 3)), mask=holes).min(0)
    values, holes = ndimage.median_filter(flat.data, 3), ndimage.maximum_filter(flat.mask, 3)
    assert holes.sum() == 25
    expected = np.where(values > threshold_otsu(values[~holes]), 255, 0)
    np.testing.assert_array_equal(tifffile.imread("b.tif"), np.where(holes, 1, expected))


def test_the_alpha_of_a_sum_is_the_greatest(clfleet, noise):
    stack = noise((5, 9, 11, 4))
    tifffile.imwrite("a.tif", stack, photometric="rgb", extrasamples=["unassalpha"])
    clfleet("filter", "a.tif", "b.tif", "project=sum", "--type=u16")
    result = tifffile.imread("b.tif")
    np.testing.assert_array_equal(result[..., :3], stack[..., :3].sum(0))
    np.testing.assert_array_equal(result[..., 3], stack[..., 3].max(0).astype(int) * 257)


def test_a_stack_becomes_a_picture_or_gets_advice(clfleet, noise):
    stack = noise((5, 9, 11))
    np.save("a.npy", stack)
    clfleet("filter", "a.npy", "b.png", "project=max")
    assert_same(np.asarray(Image.open("b.png")), stack.max(0))
    line, sums = clfleet.fails(1, "filter", "a.npy", "c.png", "project=sum"), stack.sum(0)
    assert f"cannot hold u32, and the values run from {sums.min()} to {sums.max()};" in line


def test_a_folder_takes_stacks_of_any_depth(clfleet, noise):
    stacks = {f"{depth}.npy": noise((depth, 9, 11)) for depth in range(1, 7)}
    for name, stack in stacks.items():
        np.save(name, stack)
    clfleet("filter", *stacks, "flat/", "project=mean")
    for name, stack in stacks.items():
        assert_same(np.load(Path("flat", name)), projected(stack, "mean"))


@pytest.mark.parametrize(
    "line, cause",
    [
        ("image.npy b.npy project=max", "no z axis: it is one image"),
        ("empty.npy b.npy project=max", "no z axis: it is an empty stack"),
        ("times.tif b.npy project=max", "no z axis: its planes are channels or time points"),
        ("stack.npy b.npy project", "project needs max, min, mean or sum"),
        ("stack.npy b.npy project=std", "project takes max, min, mean or sum, not 'std'"),
        ("stack.npy b.npy project=max box=3,1,1", "'project=max' before it leaves no z axis"),
        ("stack.npy b.npy project=max project=min", "'project=max' before it leaves no z axis"),
    ],
)
def test_what_has_no_z_axis_is_refused(clfleet, noise, line, cause):
    for name, shape in {"image": (8, 9), "empty": (0, 8, 9), "stack": (5, 8, 9)}.items():
        np.save(name, noise(shape))
    tifffile.imwrite("times.tif", noise((5, 8, 9)), imagej=True, metadata={"axes": "TYX"})
    assert cause in clfleet.fails(2, "filter", *line.split())


def test_the_steps_on_both_sides_are_tuned(clfleet, noise, cache):
    np.save("a.npy", noise((5, 19, 23)))
    tune = ("tune", "filter", "a.npy", "b.npy")

    def chains(*steps):
        printed = clfleet(*tune, *steps, "--json", "--budget=0.001").stdout
        return len(json.loads(printed)["results"])

    assert chains("median=3", "project=max", "erode=3") == 2 * chains("project=max", "erode=3") > 0
    assert sorted(clfleet.files()) == ["a.npy"]
    assert "nothing to tune" in clfleet.fails(2, *tune, "project=max")


def project_tiff(clfleet, kind="max"):
    clfleet("filter", "a.tif", "b.tif", f"project={kind}")
    return tifffile.TiffFile("b.tif")


@pytest.mark.parametrize(
    "style, axes, shape",
    [
        ("imagej", "ZYX", (5, 8, 9)),
        ("imagej", "TZCYX", (2, 5, 3, 8, 9)),
        ("imagej", "TZYXS", (2, 5, 8, 9, 3)),
        ("ome", "ZYX", (5, 8, 9)),
        ("ome", "TZCYX", (2, 5, 3, 8, 9)),
        ("ome", "CZTYX", (3, 5, 2, 8, 9)),
        ("ome", "TZYXS", (2, 5, 8, 9, 3)),
        ("shaped", "ZYX", (5, 8, 9)),
        ("shaped", "ZYXS", (5, 8, 9, 3)),
        ("shaped", "TZCYX", (2, 5, 3, 8, 9)),
    ],
)
def test_a_hyperstack_keeps_its_other_axes(clfleet, noise, style, axes, shape):
    stack, colours = noise(shape), "rgb" if "S" in axes else "minisblack"
    tifffile.imwrite("a.tif", stack, photometric=colours, metadata={"axes": axes}, **{style: True})
    with project_tiff(clfleet) as file:
        (series,) = file.series
        assert series.kind == style
        assert series.get_axes(True) == axes.replace("Z", "")
        assert_same(series.asarray().squeeze(), stack.max(axes.index("Z")))
        assert len(file.pages) * file.pages[0].size == series.size
    assert "no z axis" in clfleet.fails(2, "filter", "b.tif", "c.tif", "project=max")


@pytest.mark.parametrize("names_channels", [True, False])
def test_imagej_keeps_its_spacing_and_only_labels_that_hold(clfleet, noise, names_channels):
    labels = ["DAPI", "GFP"] * 6 if names_channels else [f"plane {i}" for i in range(12)]
    given = {"axes": "TZCYX", "spacing": 2.5, "unit": "um", "Info": "notes", "Labels": labels}
    given["Ranges"] = (0.0, 9.0, 0.0, 9.0)
    tifffile.imwrite("a.tif", noise((2, 3, 2, 8, 9)), imagej=True, metadata=given)
    for kind in ("max", "sum"):
        with project_tiff(clfleet, kind) as file:
            found = file.imagej_metadata
        assert [found.get(key) for key in ("images", "slices", "frames")] == [4, None, 2]
        assert (found["spacing"], found["unit"], found["Info"]) == (2.5, "um", "notes")
        assert found.get("Labels") == (["DAPI", "GFP"] * 2 if names_channels else None)
        assert ("Ranges" in found) == (kind == "max")


def test_ome_keeps_its_channels_and_a_record_for_each_plane(clfleet, noise):
    given = {"axes": "TZCYX", "PhysicalSizeZ": 2.5, "Channel": {"Name": ["DAPI", "GFP"]}}
    given["Plane"] = {"DeltaT": list(range(12)), "PositionZ": list(range(12))}
    tifffile.imwrite("a.tif", noise((2, 3, 2, 8, 9), "u2"), ome=True, metadata=given)
    with project_tiff(clfleet, "sum") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert (pixels["SizeZ"], pixels["PhysicalSizeZ"], pixels["Type"]) == (1, 2.5, "uint32")
    assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", "GFP"]
    assert pixels["Plane"] == [
        {"TheC": c, "TheZ": 0, "TheT": t, "DeltaT": 6 * t + c} for t in (0, 1) for c in (0, 1)
    ]
