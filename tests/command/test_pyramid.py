"""--pyramid, as tifffile and our own reader see it."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from test_no_data import write

SMALL_TILES = ("--pyramid", "--tiff-tile=16")


def sums_of_four(planes):
    """The last three axes are y, x and samples. An odd last row or column counts twice."""
    pads = [(0, 0)] * (planes.ndim - 3) + [(0, side % 2) for side in planes.shape[-3:-1]]
    even = np.pad(planes.astype("f8"), [*pads, (0, 0)], "edge")
    return sum(even[..., y::2, x::2, :] for y in (0, 1) for x in (0, 1))


def halved(planes):
    means = sums_of_four(planes) / 4
    return (means if planes.dtype.kind == "f" else means.round()).astype(planes.dtype)


def levels_of(name="b.tif"):
    with tifffile.TiffFile(name) as tiff:
        assert tiff.is_ome and len(tiff.series) == 1
        return [level.asarray() for level in tiff.series[0].levels]


def pixels_of(name="b.tif"):
    return tifffile.xml2dict(tifffile.tiffcomment(name))["OME"]["Image"]["Pixels"]


@pytest.mark.parametrize("seed", range(16))
def test_each_level_is_the_mean_of_the_one_before(clfleet, noise, seed):
    chance = np.random.default_rng(seed)
    dtype = ["u1", "u2", "f4", "i2", "u1", "u4", "f8", "u2"][seed % 8]
    samples, codec = [1, 3, 2][seed % 3], chance.choice(["none", "deflate", "lzw", "zstd"])
    tile = tuple(16 * chance.integers(1, 3, 2))
    image = noise((chance.integers(1, 4), *chance.integers(33, 200, 2), samples), dtype)
    np.save("a.npy", image)
    options = (f"--compression={codec}", "--tiff-tile={},{}".format(*tile), f"--tile={seed + 1}")
    clfleet("filter", "a.npy", "b.tif", "--pyramid", *options)
    expected = [image]
    while expected[-1].shape[1] > tile[0] or expected[-1].shape[2] > tile[1]:
        expected.append(halved(expected[-1]))
    for level, wanted in zip(levels_of(), expected, strict=True):
        np.testing.assert_array_equal(level, wanted.squeeze(), strict=True)
    with tifffile.TiffFile("b.tif") as tiff:
        assert len(tiff.pages) == len(image) and not tiff.is_bigtiff
        for page in tiff.pages:
            assert (page.subfiletype, page.tile) == (0, tile)
            found = [(sub.subfiletype, sub.tile, sub.compression) for sub in page.pages]
            assert found == [(1, tile, page.compression)] * (len(expected) - 1)
    last = clfleet.filter("b.tif", f"--level={len(expected) - 1}", "gain=1")
    np.testing.assert_array_equal(last.squeeze(), expected[-1].squeeze())


def test_levels_of_many_bands_go_through_the_threads(clfleet, noise):
    Image.fromarray(image := noise((1301, 1703, 3))).save("a.ppm")
    clfleet("filter", "a.ppm", "b.btf", "--pyramid", "--compression=zstd")
    levels = levels_of("b.btf")
    assert len(levels) == 4
    for level in levels:
        np.testing.assert_array_equal(level, image)
        image = halved(image)


@pytest.mark.parametrize(("shape", "count"), [((16, 16), 1), ((1, 90), 1), ((3, 900), 3)])
def test_levels_end_at_a_tile_or_a_side_of_one(clfleet, noise, shape, count):
    np.save("a.npy", noise(shape))
    clfleet("filter", "a.npy", "b.tif", *SMALL_TILES)
    assert len(levels_of()) == count


@pytest.mark.parametrize("line", ["threshold=128", "threshold=128 label resize=2", "--labels"])
def test_labels_and_masks_are_picked(clfleet, noise, line):
    np.save("a.npy", noise((37, 50)))
    clfleet("filter", "a.npy", "b.tif", *line.split(), *SMALL_TILES)
    levels = levels_of()
    assert len(levels) > 2
    for index, level in enumerate(levels):
        np.testing.assert_array_equal(level, levels[0][:: 2**index, :: 2**index])


def test_missing_elements_are_left_out(clfleet):
    corner = [[5, 5, 5, 9, 4, 6], [5, 5, 5, 20, 4, 6]]
    write(np.tile(np.array(corner, "i2"), (10, 3)), 5)
    clfleet("filter", "a.tif", "b.tif", *SMALL_TILES)
    assert levels_of()[1][0, :3].tolist() == [5, 14, 6]
    with tifffile.TiffFile("b.tif") as tiff:
        assert tiff.pages.first.pages[0].nodata == 5
    clfleet("filter", "a.tif", "b.tif", *SMALL_TILES, "--labels")
    assert levels_of()[1][0, :3].tolist() == [5, 9, 4]


def test_a_colour_counts_by_its_alpha(clfleet, noise):
    image = noise((31, 30, 4))
    image[5:20, 5:20, 3] = 0
    Image.fromarray(image).save("a.png")
    clfleet("filter", "a.png", "b.tif", *SMALL_TILES)
    alpha = image[..., 3:].astype("f8")
    colours = sums_of_four(image[..., :3] * alpha) / sums_of_four(alpha).clip(1)
    np.testing.assert_allclose(levels_of()[1], np.dstack([colours, halved(alpha)]), 0, 0.5001)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("CTZYX", {"photometric": "minisblack"}),
        ("ZTCYX", {"photometric": "minisblack", "ome": True}),
        ("TZSYX", {"photometric": "rgb", "planarconfig": "separate"}),
        ("TZSYX", {"photometric": "rgb", "planarconfig": "separate", "ome": True}),
    ],
)
def test_a_hyperstack_keeps_its_axes(clfleet, noise, axes, options):
    stack = noise((2, 4, 3, 20, 30))
    tifffile.imwrite("a.tif", stack, metadata={"axes": axes}, **options)
    clfleet("filter", "a.tif", "b.tif", *SMALL_TILES)
    with tifffile.TiffFile("b.tif") as tiff:
        assert (tiff.series[0].axes, tiff.series[0].kind) == (axes, "ome")
    largest, half = levels_of()
    np.testing.assert_array_equal(largest, stack)
    np.testing.assert_array_equal(half, halved(stack[..., None])[..., 0])


def test_imagej_s_calibration_becomes_ome_s(clfleet, noise):
    facts = {"axes": "TZYX", "unit": "nm", "spacing": 300, "finterval": 2, "tunit": "min"}
    facts["vunit"] = "<HU>"
    tifffile.imwrite("a.tif", noise((2, 4, 40, 40)), imagej=True, resolution=(4, 2), metadata=facts)
    clfleet("filter", "a.tif", "b.tif", "resize=0.5,0.5,0.5", *SMALL_TILES)
    pixels = pixels_of()
    found = [pixels[key] for key in ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ")]
    assert found == pytest.approx([0.0005, 0.001, 0.6])
    assert (pixels["SizeZ"], pixels["SizeT"], pixels["TimeIncrement"]) == (2, 2, 120)
    assert "vunit=&lt;HU&gt;" in tifffile.tiffcomment("b.tif")


def test_a_level_has_its_own_pixel_size(clfleet, noise):
    options = {"resolution": (2e4, 2e4), "resolutionunit": "centimeter", "metadata": None}
    tifffile.imwrite("a.tif", noise((64, 64)), description=b"caf\xe9 \x01", **options)
    clfleet("filter", "a.tif", "b.tif", *SMALL_TILES)
    assert pixels_of()["PhysicalSizeX"] == 0.5 and "caf\xe9" in tifffile.tiffcomment("b.tif")
    clfleet("filter", "b.tif", "c.tif", "--level=2", "--pyramid")
    assert pixels_of("c.tif")["PhysicalSizeX"] == 2
    with tifffile.TiffFile("c.tif") as tiff:
        assert tiff.pages.first.resolution == (5e3, 5e3)


def test_a_batch_makes_a_pyramid_of_each(clfleet, noise):
    for name, side in (("a.png", 30), ("b.png", 60)):
        Image.fromarray(noise((side, side))).save(name)
    assert "add --format tif" in clfleet.fails(2, "filter", "a.png", "b.png", "c/", "--pyramid")
    clfleet("filter", "a.png", "b.png", "c/", "--format=tif", *SMALL_TILES)
    assert [len(levels_of(path)) for path in sorted(Path("c").iterdir())] == [2, 3]


@pytest.mark.parametrize(("side", "big"), [(55000, False), (58000, True)])
def test_bigtiff_is_chosen_for_the_levels_too(clfleet, side, big):
    np.lib.format.open_memmap("a.npy", "w+", "u1", (side, side))  # Sparse.
    assert (b"+" in clfleet.first_bytes("filter", "a.npy", "b.tif", "--pyramid")) == big


@pytest.mark.unsanitized
def test_a_large_pyramid_takes_little_memory(clfleet, noise):
    options = ("--pyramid", "--compression=zstd")
    np.save("a.npy", noise((40, 16000)))
    clfleet("filter", "a.npy", "b.tif", *options)  # A first build takes memory of its own.
    image = np.lib.format.open_memmap("a.npy", "w+", "u1", (32000, 16000))  # Sparse.
    image[-128:, -128:] = 200
    del image
    result = clfleet("filter", "a.npy", "b.tif", *options, before=["time", "--format=%M"])
    assert int(result.stderr) < 384 * 1024
    last = tifffile.imread("b.tif", level=7)
    assert (last.shape, last[-1, -1], last.sum()) == ((250, 125), 200, 200)


@pytest.mark.parametrize(
    ("dtype", "name", "status", "cause"),
    [
        ("u1", "b.png", 2, "--pyramid is for a TIFF output"),
        ("u1", "b.npy", 2, "--pyramid is for a TIFF output"),
        ("i8", "b.tif", 1, "OME-TIFF cannot hold i64"),
    ],
)
def test_mistakes_are_named(clfleet, dtype, name, status, cause):
    np.save("a.npy", np.zeros((40, 40), dtype))
    assert cause in clfleet.fails(status, "filter", "a.npy", name, *SMALL_TILES)
