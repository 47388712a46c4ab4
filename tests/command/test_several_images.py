"""TIFFs that hold more than one image: the main one is read, and the user is told of the others."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import COPY, own_lines
from test_formats import assert_same
from test_ranks import on
from test_stacks import assert_series, description

GREY = {"photometric": "minisblack"}


def read(clfleet, name, *options):
    """Returns the array, and standard error."""
    result = clfleet("filter", name, "out.npy", COPY, *options)
    return np.load("out.npy"), result.stderr


def assert_main_image(clfleet, name, expected, *others):
    image, warning = read(clfleet, name)
    assert_same(image, expected)
    assert warning.startswith("clfleet: warning: ") and warning.count("\n") == 1
    for text in ("--series", *others):
        assert text in warning


def assert_counted_as_by_tifffile(clfleet, name, levels):
    with tifffile.TiffFile(name) as tiff:
        assert [len(series.levels) for series in tiff.series] == levels
        for index, series in enumerate(tiff.series):
            for number, level in enumerate(series.levels):
                image, warning = read(clfleet, name, f"--series={index}", f"--level={number}")
                np.testing.assert_array_equal(image.reshape(level.shape), level.asarray())
                assert warning == ""


def write_pages(name, *pages, **file_options):
    """Each page is an array and its options."""
    with tifffile.TiffWriter(name, **file_options) as tiff:
        for image, options in pages:
            colours = {} if image.shape[-1] == 3 else GREY
            tiff.write(image, **{"metadata": None, **colours, **options})


@pytest.mark.parametrize("factor, flags", [(2, {}), (3, {"subfiletype": 1})])
def test_a_pyramid_in_pages(clfleet, noise, factor, flags):
    levels = [noise((-(-75 // factor**i), 90 // factor**i)) for i in range(3)]
    write_pages("a.tif", (levels[0], {}), *((level, flags) for level in levels[1:]))
    assert_main_image(clfleet, "a.tif", levels[0], f"level 1: {len(levels[1])} x {90 // factor} u8")
    assert_counted_as_by_tifffile(clfleet, "a.tif", [3])
    assert read(clfleet, "a.tif", "--level=2")[1] == ""


@pytest.mark.parametrize("metadata, ome", [(None, False), ({}, False), ({"axes": "CYX"}, True)])
def test_a_pyramid_in_subifds_and_a_thumbnail(clfleet, noise, metadata, ome):
    image, own = noise((5, 40, 52)), {"metadata": metadata}
    write_pages(
        "a.tif",
        (image, {"subifds": 2, "tile": (16, 16), **own}),
        (image[:, ::2, ::2], {"subfiletype": 1, "compression": "zlib", **own}),
        (image[:, ::4, ::4], {"subfiletype": 1, **own}),
        (noise((7, 9, 3)), {"metadata": None if metadata is None else {}}),
        ome=ome,
    )
    assert_main_image(clfleet, "a.tif", image, "level 2: 5 x 10 x 13", "series 1: 7 x 9 x 3 u8")
    assert_counted_as_by_tifffile(clfleet, "a.tif", [3, 1])


def link(name, source, target):
    """Makes the directory at the offset `source` name the one at `target` as its next."""
    data = bytearray(Path(name).read_bytes())
    (entries,) = struct.unpack_from("<H", data, source)
    struct.pack_into("<I", data, source + 2 + 12 * entries, target)
    Path(name).write_bytes(data)


def test_a_subifd_may_name_its_page_s_next_or_another_page_s(clfleet, noise):
    image, reduced = noise((2, 40, 52)), {"subfiletype": 1}
    levels = (image[:, ::2, ::2], reduced), (image[:, ::4, ::4], reduced)
    write_pages("a.tif", (image, {"subifds": 2, "metadata": {}}), *levels, ome=True)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        first, second = (page.subifds for page in tiff.pages)
        for page in tiff.pages:
            page.tags["SubIFDs"].overwrite(page.subifds[:1])
    for source, target in (first, second, (first[1], second[0])):
        link("a.tif", source, target)
    assert_same(read(clfleet, "a.tif", "--level=2")[0], image[:, ::4, ::4])
    assert "has no level 3" in clfleet.fails(2, "stats", "a.tif", "--level=3")


def test_an_ome_image_or_level_is_described_alone(clfleet, noise):
    first, second = noise((2, 3, 16, 20)), noise((5, 24, 28))
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}
    write_pages(
        "a.tif",
        (first, {"metadata": {"axes": "ZCYX", "Name": "first"}}),
        (second, {"metadata": {"axes": "TYX", "Name": "second", **sizes}, "subifds": 1}),
        (second[:, ::2, ::2], {"subfiletype": 1}),
        ome=True,
    )
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert_series("b.tif", ("ome", "ZCYX", first))
    assert "second" not in description("b.tif")
    clfleet("filter", "a.tif", "b.tif", COPY, "--series=1", "--level=1")
    assert_series("b.tif", ("ome", "TYX", second[:, ::2, ::2]))
    image = tifffile.xml2dict(description("b.tif"))["OME"]["Image"]
    assert (image["Name"], *map(image["Pixels"].get, sizes)) == ("second", 0.5, 1)


def test_an_ome_image_keeps_only_its_own_folded_axis(clfleet, noise):
    folded, plain = noise((3, 2, 8, 9)), noise((6, 8, 7))
    pages = (folded, {"metadata": {"axes": "ZAYX"}}), (plain, {"metadata": {"axes": "ZYX"}})
    write_pages("a.tif", *pages, ome=True)
    clfleet("filter", "a.tif", "b.tif", COPY, "--series=0")
    assert_series("b.tif", ("ome", "ZAYX", folded))
    expected = clfleet.filter(plain, "box=3,1,1")
    assert_same(clfleet.filter("a.tif", "box=3,1,1", "--series=1"), expected)


@pytest.mark.parametrize("truncate", [False, True])
def test_arrays_of_tifffile(clfleet, noise, truncate):
    arrays = [noise((5, 20, 30)), noise((10, 15)), noise((2, 6, 20, 30), "u2")]
    write_pages("a.tif", *((each, {"metadata": {}, "truncate": truncate}) for each in arrays))
    assert_main_image(clfleet, "a.tif", arrays[0], "series 1: 10 x 15", "series 2: 12 x 20 x 30")
    for index, array in enumerate(arrays):
        clfleet("filter", "a.tif", "b.tif", COPY, f"--series={index}")
        assert_same(tifffile.imread("b.tif"), array)


@pytest.mark.parametrize("ome", [False, True])
def test_series_of_one_shape_are_one_stack_unless_one_is_chosen(clfleet, noise, ome):
    images = noise((3, 2, 8, 9))
    write_pages("a.tif", *((image, {"metadata": {"axes": "ZYX"}}) for image in images), ome=ome)
    image, warning = read(clfleet, "a.tif")
    assert_same(image, images.reshape(6, 8, 9))
    assert warning == ""
    assert_counted_as_by_tifffile(clfleet, "a.tif", [1, 1, 1])


def test_a_thumbnail_that_comes_first_is_not_the_main_image(clfleet, noise):
    image, other = noise((40, 50)), noise((41, 60))
    write_pages("a.tif", (noise((9, 7, 3)), {}), (image, {}))
    assert_main_image(clfleet, "a.tif", image, "(series 1: 40 x 50 u8)", "series 0: 9 x 7 x 3")
    write_pages("a.tif", (image, {}), (other, {}))
    assert_main_image(clfleet, "a.tif", image, "series 1: 41 x 60")


def test_a_mask_or_an_unreadable_image_is_named_and_costs_nothing(clfleet, noise):
    image = noise((40, 50))
    mask = image > 9, {"subfiletype": 4, "photometric": "mask"}
    write_pages("a.tif", (image, {}), mask, (np.ones((30, 31), "c8"), {}))
    assert_main_image(clfleet, "a.tif", image, "40 x 50 u8 mask", "series 2: 30 x 31 unreadable")
    assert "complex" in clfleet.fails(1, "stats", "a.tif", "--series=2")


def test_a_choice_out_of_range_lists_what_there_is(clfleet, noise):
    write_pages("a.tif", (noise((40, 50)), {}), (noise((20, 25)), {}), (noise((9, 7, 3)), {}))
    line = clfleet.fails(2, "stats", "a.tif", "--series=2")
    assert "series 0: 40 x 50 u8 in 2 levels; series 1: 9 x 7 x 3 u8" in line
    line = clfleet.fails(2, "filter", "a.tif", "b.tif", COPY, "--level=2")
    assert "level 0: 40 x 50 u8; level 1: 20 x 25 u8" in line
    assert "whole number" in clfleet.fails(2, "stats", "a.tif", "--level=-1")
    np.save("a.npy", noise((8, 9)))
    assert "only series 0" in clfleet.fails(2, "stats", "a.npy", "--series=1")
    assert json.loads(clfleet("stats", "a.tif", "--level=1", "--json").stdout)["count"] == 500


def test_only_the_first_rank_warns(clfleet, noise):
    if not clfleet.path.with_name("clfleet-mpi").exists():
        pytest.skip("needs MPI")
    write_pages("a.tif", (noise((40, 50)), {}), (noise((20, 25)), {}))
    result = clfleet("filter", "a.tif", "b.npy", COPY, OCL_ICD_VENDORS="pocl.icd", **on(2))
    (line,) = own_lines(result.stderr)
    assert "level 1" in line


APERIO = {"description": "Aperio Image Library v12\n|AppMag = 20", "tile": (32, 32)}


@pytest.mark.parametrize("name", ["a.svs", "a.tif", "a"])
def test_a_slide_has_three_channels_and_all_its_focal_planes(clfleet, noise, name):
    planes, strips = noise((3, 64, 96, 3)), APERIO | {"tile": None}
    write_pages(
        name,
        (planes[0], APERIO),
        (planes[0, ::2, ::2], strips),
        *((plane, APERIO) for plane in planes[1:]),
        *((plane[::8, ::8], APERIO) for plane in planes),
        (noise((20, 30, 3)), strips | {"subfiletype": 1}),
    )
    assert_main_image(clfleet, name, planes, "level 1: 3 x 8 x 12 x 3", "series 2: 20 x 30 x 3")
    if name == "a.svs":
        assert_counted_as_by_tifffile(clfleet, name, [2, 1, 1])


def test_focal_planes_with_no_thumbnail(clfleet, noise):
    planes = noise((3, 64, 96, 3))
    write_pages("a.svs", *((plane, APERIO) for plane in planes))
    assert_same(clfleet.filter("a.svs", COPY), planes)


def test_the_pages_of_a_qptiff_are_channels(clfleet, noise):
    image, tiles = noise((5, 64, 96)), {"software": "PerkinElmer-QPI", "tile": (16, 16)}
    levels = image[:, ::2, ::2], tiles | {"subfiletype": 1}
    write_pages("a.qptiff", (image, tiles), (noise((8, 12, 3)), {}), levels)
    assert_counted_as_by_tifffile(clfleet, "a.qptiff", [2, 1])
    assert "no z axis" in clfleet.fails(2, "filter", "a.qptiff", "b.npy", "box=3,3,3")


def test_a_filter_in_3d_keeps_to_a_time_point_of_an_lsm(clfleet, noise):
    image, record = noise((2, 5, 16, 20)), struct.pack("<7i", 0x0400494C, 28, 20, 16, 5, 1, 2)
    tags, pages = {"extratags": [(34412, "B", 28, record)]}, []
    for plane in image.reshape(10, 16, 20):
        pages += [(plane, {} if pages else tags), (noise((4, 5, 3)), {"subfiletype": 1})]
    write_pages("a.lsm", *pages)
    expected = np.concatenate([clfleet.filter(volume, "box=3,1,1") for volume in image])
    assert_same(clfleet.filter("a.lsm", "box=3,1,1"), expected)


def test_the_images_of_a_leica_slide_are_those_that_it_names(clfleet, noise):
    def image(*planes):
        places = (f'<dimension r="{r}" c="{c}" ifd="{page}"/>' for r, c, page in planes)
        return f"<image><pixels>{''.join(places)}</pixels></image>"

    channels = image((0, 1, 1), (0, 0, 2), (1, 0, 3), (1, 1, 4))
    text = f"<scn><collection>{image((0, 0, 0))}{channels}{image((0, 0, 5))}</collection></scn>"
    pages = [noise((10, 7, 3)), *noise((2, 40, 50)), *noise((2, 7, 9)), noise((40, 50))]
    write_pages("a.scn", (pages[0], {"description": text}), *((page, {}) for page in pages[1:]))
    assert_main_image(clfleet, "a.scn", np.stack([pages[2], pages[1]]), "series 2: 40 x 50")
    assert_counted_as_by_tifffile(clfleet, "a.scn", [1, 2, 1])


@pytest.mark.parametrize(
    "name, shape, tag, cause",
    [
        ("a.bif", (32, 32), (700, "B", 16, b"<TileJointInfo/>"), "must be stitched"),
        ("a.ndpi", (1, 65536), (65420, "I", 1, 1), "more than 65500 pixels"),
    ],
)
def test_a_slide_that_would_be_misread(clfleet, noise, name, shape, tag, cause):
    with Path(name).open("wb") as file:
        write_pages(file, (noise(shape), {"extratags": [tag]}))
    assert cause in clfleet.fails(1, "stats", name)


@pytest.mark.parametrize("name", ["a.ndpi", "a.lsm"])
def test_offsets_that_wrap_past_4_gib(clfleet, noise, name):
    with Path(name).open("wb") as file:
        write_pages(file, (noise((8, 9)), {}))
        file.truncate(2**32)
    result = clfleet.run("stats", name)
    assert result.returncode == 1 and "more than 4 GiB" in result.stderr
