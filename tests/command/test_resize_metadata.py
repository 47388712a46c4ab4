"""What a file says of its size and its pixels stays true after resize=."""

import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational
from test_metadata import png_chunks, tags_of, write_png
from test_resize import assert_close, zoomed

EXIF = ExifTags.Base


def resize(clfleet, *steps):
    clfleet("filter", "a.tif", "b.tif", *steps)
    return tifffile.TiffFile("b.tif")


@pytest.mark.parametrize(("line", "depth"), [("resize=2,0.5,2", 8), ("resize=0.25,0.5,2", 1)])
def test_an_imagej_hyperstack_keeps_its_extent(clfleet, noise, line, depth):
    stack = noise((2, 4, 3, 20, 30), "u2")
    facts = {"axes": "TZCYX", "unit": "um", "spacing": 3, "xorigin": 5, "finterval": 7}
    facts |= {"Labels": ["a", "b", "c"] * 8, "ROI": b"Iout" + bytes(60)}
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(4, 4), metadata=facts)
    with resize(clfleet, line) as tiff:
        assert_close(tiff.asarray(), zoomed(stack, (1, depth / 4, 1, 0.5, 2)).squeeze())
        found = tiff.imagej_metadata
        assert (found["spacing"], found["xorigin"], found["finterval"]) == (12 / depth, 10, 7)
        assert found["Labels"] == ["a", "b", "c"] * 2 * depth and "ROI" not in found
        assert {page.aspage().resolution for page in tiff.pages} == {(8, 2)}


def test_imagej_s_unstated_spacing_is_one_unit(clfleet, noise):
    tifffile.imwrite("a.tif", noise((4, 6, 6)), imagej=True, metadata={"axes": "ZYX", "unit": "mm"})
    with resize(clfleet, "resize=0.5,1,1") as tiff:
        assert (tiff.imagej_metadata["spacing"], tiff.series[0].shape) == (2, (2, 6, 6))


@pytest.mark.parametrize(
    ("line", "depth", "spacing"),
    [("resize=0.5", 4, 3), ("resize=1.5,0.5,0.5", 6, 2), ("resize=2,0.5,0.5 project=max", 1, 3)],
)
def test_an_ome_hyperstack_keeps_its_extent(clfleet, noise, line, depth, spacing):
    facts = {"axes": "CZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 2, "PhysicalSizeZ": 3}
    facts |= {"PhysicalSizeYUnit": "nm", "Plane": {"PositionZ": [0.0, 3.0, 6.0, 9.0] * 2}}
    tifffile.imwrite("a.tif", noise((2, 4, 20, 25)), ome=True, photometric=1, metadata=facts)
    region = '<ROI ID="ROI:0"><Union><Point ID="Shape:0" X="20" Y="3"/></Union></ROI></OME>'
    tifffile.tiffcomment("a.tif", tifffile.tiffcomment("a.tif").replace("</OME>", region).encode())
    with resize(clfleet, *line.split()) as tiff:
        assert tiff.series[0].get_shape(False) == (1, 2, depth, 10, 12, 1)
        ome = tifffile.xml2dict(tiff.ome_metadata)["OME"]
    pixels = ome["Image"]["Pixels"]
    sizes = [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"]
    assert sizes == pytest.approx([0.5 * 25 / 12, 4, spacing])
    assert pixels["PhysicalSizeYUnit"] == "nm" and "ROI" not in ome
    assert len(pixels["Plane"]) == (8 if depth == 4 else 2)


@pytest.mark.parametrize(
    ("shape", "axes", "made"),
    [
        ((4, 2, 6, 8), "ZTYX", (2, 2, 12, 24)),
        ((2, 4, 1, 8), "TZYX", (2, 2, 2, 24)),
        ((4, 6, 1, 3), "ZYXS", (2, 12, 3, 3)),
        ((4, 3, 6, 8), "ZSYX", (2, 3, 12, 24)),
    ],
)
def test_tifffile_s_shape_follows(clfleet, noise, shape, axes, made):
    facts = {"axes": axes, "spacing": 2, "stain": "DAPI"}
    storage = {"photometric": "rgb" if "S" in axes else "minisblack"}
    storage |= {"planarconfig": "separate"} if axes[1] == "S" else {}
    tifffile.imwrite("a.tif", noise(shape), metadata=facts, **storage)
    with resize(clfleet, "resize=0.5,2,3") as tiff:
        assert tiff.shaped_metadata == ({"shape": list(made), "axes": axes, "stain": "DAPI"},)
        assert tiff.asarray().shape == made


def test_each_page_s_own_resolution_follows(clfleet, noise):
    with tifffile.TiffWriter("a.tif") as tiff:
        for density in (10, 30, 10):
            tiff.write(noise((6, 8)), resolution=(density, density), metadata=None)
    with resize(clfleet, "resize=0.5") as tiff:
        assert [page.resolution for page in tiff.pages] == [(5, 5), (15, 15), (5, 5)]


@pytest.mark.parametrize(("raster_type", "inset"), [(1, 0), (2, 0.5)])
def test_a_map_keeps_its_corners(clfleet, noise, raster_type, inset):
    keys = (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type), False)
    scale, tie = (33550, "d", 3, (30, 10, 0), False), (33922, "d", 6, (2, 4, 0, 500, 900, 0), False)
    tifffile.imwrite("a.tif", noise((20, 25)), extratags=[keys, scale, tie], metadata=None)

    def corners(name):
        tags = tags_of(name)
        step, point = np.array(tags[33550][:2]) * [1, -1], np.array(tags[33922])
        start = point[3:5] - (point[:2] + inset) * step
        return [*start, *(start + step * (tags[256], tags[257]))]

    clfleet("filter", "a.tif", "b.tif", "resize=2,0.3")
    assert tifffile.imread("b.tif").shape == (40, 8)
    assert corners("b.tif") == pytest.approx(corners("a.tif"))


@pytest.mark.parametrize("name", ["b.jpg", "b.png", "b.tif"])
@pytest.mark.parametrize("byte_order", ["<", ">"])
def test_a_photograph_keeps_its_printed_size(clfleet, noise, name, byte_order):
    exif = Image.Exif()
    exif.endian = byte_order
    exif.update({EXIF.XResolution: IFDRational(300), EXIF.YResolution: IFDRational(300)})
    exif.update({EXIF.ResolutionUnit: 2, EXIF.Make: "Maker"})
    facts = {EXIF.ExifImageWidth: 40, EXIF.ExifImageHeight: 20, EXIF.ISOSpeedRatings: 200}
    facts |= {EXIF.FocalPlaneXResolution: IFDRational(1000), EXIF.SubjectLocation: (10, 8)}
    exif[ExifTags.IFD.Exif] = facts
    xmp = b'<x a="1" tiff:XResolution="300/1"><exif:PixelXDimension>40</exif:PixelXDimension></x>'
    Image.fromarray(noise((20, 40, 3))).save("a.jpg", dpi=(300, 300), exif=exif, xmp=xmp)
    clfleet("filter", "a.jpg", name, "resize=2,0.5")
    with Image.open(name) as picture:
        assert picture.info["dpi"] == pytest.approx((150, 600), abs=0.02)
        found = picture.getexif()
        assert (found[EXIF.XResolution], found[EXIF.YResolution]) == (150, 600)
        inner = found.get_ifd(ExifTags.IFD.Exif)
        assert [inner[tag] for tag in facts] == [20, 40, 200, 500, (5, 16)]
        assert picture.info["xmp"].split() == [b"<x", b'a="1"', b">", b"</x>"]


def test_a_width_may_outgrow_exif_s_short(clfleet, noise):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {EXIF.ExifImageWidth: 40}
    Image.fromarray(noise((2, 40))).save("a.png", exif=exif)
    clfleet("filter", "a.png", "b.png", "resize=1,+2000")
    assert Image.open("b.png").getexif().get_ifd(ExifTags.IFD.Exif) == {EXIF.ExifImageWidth: 80000}


def test_a_png_s_pixel_size_and_ratio_follow(clfleet, noise):
    Image.fromarray(noise((8, 8))).save("a.png")
    header, *rest = png_chunks("a.png")
    more = [(b"sCAL", b"\x010.25\x002"), (b"pHYs", struct.pack(">IIB", 1, 1, 0))]
    write_png("a.png", [header, *more, (b"oFFs", bytes(9)), *rest])
    clfleet("filter", "a.png", "b.png", "resize=2,0.5")
    chunks = dict(png_chunks("b.png"))
    across, down, unit = struct.unpack(">IIB", chunks[b"pHYs"])
    assert (chunks[b"sCAL"], down / across, unit) == (b"\x010.5\x001.0", 4, 0)
    assert b"oFFs" not in chunks


def test_a_slide_s_pixel_size_is_only_in_the_resolution(clfleet, noise):
    text = "Aperio Image Library\n32x32 (16x16)|AppMag = 20|MPP = 0.5|User = x"
    tifffile.imwrite("a.tif", noise((32, 32, 3)), description=text, metadata=None, tile=(16, 16))
    with resize(clfleet, "resize=0.5") as tiff:
        page = tiff.pages.first
        assert (page.resolution, page.description) == ((1e4, 1e4), "AppMag = 20|User = x")


def test_a_world_file_of_a_replaced_input_is_named(clfleet, noise):
    tifffile.imwrite("a.tif", noise((8, 8)))
    Path("a.tfw").touch()
    assert "a.tfw" in clfleet("filter", "a.tif", "a.tif", "resize=2").stderr
