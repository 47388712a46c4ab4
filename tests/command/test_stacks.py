"""Stacks with a description, as ImageJ, OME and tifffile write them. tifffile is the judge."""

import json
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import ImageCms
from scipy import ndimage

KINDS = {"imagej": {"imagej": True}, "ome": {"ome": True}, "shaped": {}}


def write(kind, image, axes, metadata=None, **options):
    options.setdefault("photometric", "rgb" if "S" in axes else "minisblack")
    metadata = {"axes": axes, **(metadata or {})}
    tifffile.imwrite("a.tif", image, metadata=metadata, **KINDS[kind], **options)


def write_described(image, text, **options):
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite("a.tif", image, description=text, metadata=None, **options)


def series(name):
    with tifffile.TiffFile(name) as tiff:
        return [(each.kind, each.axes, each.asarray()) for each in tiff.series]


def assert_series(name, *expected):
    found = series(name)
    assert [each[:2] for each in found] == [each[:2] for each in expected]
    for (*_, result), (*_, image) in zip(found, expected, strict=True):
        np.testing.assert_array_equal(result, image, strict=True)


def description(name):
    with tifffile.TiffFile(name) as tiff:
        return tiff.pages.first.description


def refusal(clfleet):
    return clfleet.fails(1, "filter", "a.tif", "b.tif", COPY)


def ome(*images, root="", after=""):
    """Each image is the attributes of a Pixels element of 9 x 8, and what it holds."""
    body = "".join(
        f'<Image ID="Image:{i}"><Pixels ID="Pixels:{i}" Type="uint8" SizeX="9" SizeY="8" '
        f"{attributes}>{inside}</Pixels></Image>"
        for i, (attributes, inside) in enumerate(images)
    )
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{schema}" {root}>{body}{after}</OME>'


def sizes(z=1, c=1, t=1, order="XYZCT"):
    return f'DimensionOrder="{order}" SizeZ="{z}" SizeC="{c}" SizeT="{t}"'


@pytest.mark.parametrize(
    "kind, axes, shape, options",
    [
        ("imagej", "TZCYX", (2, 3, 4, 21, 31), {}),
        ("imagej", "ZYX", (3, 1100, 1001), {"byteorder": ">"}),
        ("imagej", "TYXS", (5, 21, 31, 3), {"compression": "zlib"}),
        ("imagej", "ZCYX", (3, 2, 21, 31), {"truncate": True}),
        ("imagej", "YX", (21, 31), {}),
        ("ome", "CTZYX", (2, 3, 4, 21, 31), {"tile": (16, 16)}),
        ("ome", "ZCYXS", (4, 2, 21, 31, 3), {}),
        ("ome", "ZSYX", (2, 3, 700, 1001), {"planarconfig": "separate"}),
        ("shaped", "TZCYX", (2, 1, 4, 21, 31), {}),
        ("shaped", "ZYXC", (5, 21, 31, 1), {}),
        ("shaped", "ZSYX", (2, 3, 21, 31), {"planarconfig": "separate", "truncate": True}),
        ("shaped", "ZYX", (1, 21, 31), {}),
    ],
)
def test_a_stack_keeps_its_axes(clfleet, noise, kind, axes, shape, options):
    image = noise(shape)
    write(kind, image, axes, **options)
    clfleet("filter", "a.tif", "b.tif", COPY, "--tile=13")
    assert_series("b.tif", (kind, axes, image))
    clfleet("filter", "b.tif", "b.tif", COPY, "--type=f32")
    assert_series("b.tif", (kind, axes, image.astype("f4")))


def test_a_palette_adds_an_axis_of_samples(clfleet, noise):
    image, colours = noise((2, 3, 8, 9)), noise((3, 256), "u2")
    write("shaped", image, "ZCYX", colormap=colours, photometric="palette")
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert_series("b.tif", ("shaped", "ZCYXS", (colours.T[image] >> 8).astype("u1")))


def test_imagej_keeps_its_spacing_and_not_a_stale_display_range(clfleet, noise):
    kept = {"spacing": 0.35, "unit": "um", "finterval": 2.5, "tunit": "ms", "mode": "composite"}
    stale = {"min": 3.0, "max": 99.0, "cf": 0, "c0": -32768, "vunit": "HU"}
    write("imagej", noise((2, 3, 2, 8, 9), "u2"), "TZCYX", kept | stale, resolution=(8, 4))
    clfleet("filter", "a.tif", "b.tif", "gain=2")
    with tifffile.TiffFile("b.tif") as tiff:
        assert kept.items() <= tiff.imagej_metadata.items()
        assert not stale.keys() & tiff.imagej_metadata.keys()
        page = tiff.pages.first
        assert (page.resolution, page.resolutionunit.name) == ((8, 4), "NONE")


@pytest.mark.parametrize("name", ["b.tif", "b.btf"])
@pytest.mark.parametrize("shape", [(300, 7, 9), (3, 1100, 1001)])
def test_imagej_finds_planes_end_to_end_and_others_by_their_pages(clfleet, noise, shape, name):
    image = noise(shape)
    write("imagej", image, "ZYX", compression="zlib")
    clfleet("filter", "a.tif", name, COPY)
    with tifffile.TiffFile(name) as tiff:
        start = tiff.pages.first.dataoffsets[0]
        np.testing.assert_array_equal([page.asarray() for page in tiff.pages], image)
    assert Path(name).read_bytes()[start:] == image.tobytes()


def test_ome_keeps_the_specimen_and_not_the_storage(clfleet, noise):
    name = "a <b> & \"c\" 'd'\n\u00b5"
    escaped = "a &lt;b> &amp; &quot;c&quot; 'd'&#10;\u00b5"
    inside = (
        f'<Channel ID="Channel:0:0" Name="{escaped}"><AnnotationRef ID="Annotation:0"/></Channel>'
        '<TiffData><UUID FileName="before.tif">urn:uuid:1</UUID></TiffData>'
        '<Plane TheZ="0" TheC="0" TheT="0" DeltaT="0.5"><HashSHA1>00</HashSHA1></Plane>'
    )
    after = (
        '<ROI ID="ROI:0"><Description><![CDATA[</OME> & <x>]]></Description></ROI>'
        '<StructuredAnnotations><MapAnnotation ID="Annotation:0"><Value><M K="Max">9</M>'
        '<M K="Animal">7</M></Value>'
        "</MapAnnotation></StructuredAnnotations>"
    )
    spacing = {"PhysicalSizeZ": "0.35", "PhysicalSizeZUnit": "\u00b5m", "TimeIncrement": "2"}
    attributes = " ".join(f'{key}="{value}"' for key, value in spacing.items())
    pixels = f'{sizes(z=3)} {attributes} SignificantBits="7"'
    text = ome((pixels, inside), root='UUID="urn:uuid:1"', after=after)
    for encoding in ("utf-8", "utf-8-sig", "latin-1"):
        write_described(noise((3, 8, 9)), text.encode(encoding))
        clfleet("filter", "a.tif", "b.tif", COPY, "--type=f64")
        result = description("b.tif")
        for stale in ("uuid", "before.tif", "SignificantBits", "Hash", "Max"):
            assert stale not in result
        assert result.count("Annotation:0") == 2 and '<M K="Animal">7</M>' in result
        root = ElementTree.fromstring(result)
        element = root.find(".//{*}Pixels")
        assert (spacing | {"Type": "double"}).items() <= element.attrib.items()
        assert [child.tag.split("}")[1] for child in element] == ["Channel", "TiffData", "Plane"]
        assert (element[0].get("Name"), element[2].get("DeltaT")) == (name, "0.5")
        assert root.find(".//{*}Description").text == "</OME> & <x>"


def test_ome_has_no_64_bit_integers(clfleet, noise):
    write("ome", noise((2, 8, 9)), "ZYX")
    line = clfleet.fails(1, "filter", "a.tif", "b.tif", COPY, "--type=i64")
    assert "cannot hold i64" in line and "--type" in line


def test_ome_planes_are_taken_from_the_pages_that_it_names(clfleet, noise):
    pages, order = noise((6, 8, 9)), [4, 2, 0, 5, 3, 1]
    places = "".join(
        f'<TiffData FirstZ="{i % 3}" FirstC="{i // 3}" IFD="{page}"/>'
        for i, page in enumerate(order)
    )
    write_described(pages, ome((sizes(z=3, c=2), places)), compression="zlib")
    clfleet("filter", "a.tif", "b.tif", COPY)
    for name in ("a.tif", "b.tif"):
        assert_series(name, ("ome", "CZYX", pages[order].reshape(2, 3, 8, 9)))


def test_every_image_of_an_ome_tiff_is_kept(clfleet, noise):
    images = noise((2, 3, 2, 8, 9))
    with tifffile.TiffWriter("a.tif", ome=True) as tiff:
        for image in images:
            tiff.write(image, metadata={"axes": "ZCYX"}, subifds=1)
            tiff.write(image[..., ::2, ::2], subfiletype=1)
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert_series("b.tif", *(("ome", "ZCYX", image) for image in images))


def test_ome_keeps_axes_that_are_folded_into_others(clfleet, noise):
    image = noise((4, 2, 8, 9))
    write("ome", image, "ZAYX")
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert_series("b.tif", ("ome", "ZAYX", image))


def in_file(z, name):
    return f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="{name}">urn:{name}</UUID></TiffData>'


@pytest.mark.parametrize(
    "text, cause",
    [
        (ome((sizes(z=2), in_file(0, "a.tif") + in_file(1, "c.tif"))), "several files"),
        (ome(after='<BinaryOnly MetadataFile="c.ome" UUID="urn:c"/>'), "several files"),
        (ome((sizes(z=2), '<TiffData IFD="1"/>')), "only 1 of its 2 planes"),
        (ome((sizes(z=2), '<TiffData IFD="1" PlaneCount="2"/>')), "page 3"),
        (ome((sizes(z=2), "<TiffData/><TiffData/>")), "one plane in two pages"),
        (ome((sizes(z=2), '<TiffData FirstZ="2"/>')), "FirstZ is 2"),
        (ome((sizes(z="two"), "<TiffData/>")), "SizeZ is 'two'"),
        (ome((sizes(z=2, order="XYZZT"), "<TiffData/>")), "DimensionOrder"),
        (ome((sizes(z=2), "<TiffData>")), "malformed"),
        (ome((sizes(z=2), "<Channel><Plane/></Channel><TiffData/>")), "a Plane element"),
        (ome((sizes(z=2), "<TiffData/><Pixels/>")), "inside another"),
        ("<![CDATA[x]]>" + ome((sizes(z=2), "<TiffData/>")), "outside its root"),
        ("ImageJ=1.54\nimages=7\n", "claims 7 planes, and it holds 2"),
        ('{"shape": [7, 8, 9]}', "claims 7 planes, and it holds 2"),
        ('{"shape": [2, 8, 9], "truncated": true}', "several arrays"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_description_that_the_pages_do_not_bear_out(clfleet, noise, text, cause):
    write_described(noise((2, 8, 9)), text)
    assert cause in refusal(clfleet)


def test_ome_images_with_different_axes_are_no_stack(clfleet, noise):
    second = '<TiffData IFD="2" PlaneCount="2"/>'
    write_described(noise((4, 8, 9)), ome((sizes(z=2), "<TiffData/>"), (sizes(t=2), second)))
    assert "series 1: 2 x 8 x 9" in clfleet("filter", "a.tif", "b.tif", COPY).stderr
    assert [each[:2] for each in series("b.tif")] == [("ome", "ZYX")]


@pytest.mark.parametrize(
    "text",
    [
        ome((sizes(z=2), "<TiffData/>")),
        '{"shape": [8, 9]}',
        '{"shape": [5, 9, 8]}',
        '{"shape": ',
        "Maximum: 99",
    ],
    ids=lambda value: value[-30:],
)
def test_a_description_of_something_else_loses_no_page(clfleet, noise, text):
    image = noise((5, 8, 9))
    write_described(image, text)
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert description("b.tif") == (text if text == "Maximum: 99" else "")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), image)


def test_tifffile_keeps_its_spacing_and_not_what_it_says_of_values(clfleet, noise):
    kept = {"spacing": [0.35, 0.1, 0.1], "unit": '\u00b5m "NaN"', "PhysicalSizeZ": 2, "by": "me"}
    write("shaped", noise((5, 8, 9)), "ZYX", kept | {"max": math.nan, "dtype": "uint8"})
    clfleet("filter", "a.tif", "b.tif", COPY, "--type=u16")
    assert json.loads(description("b.tif")) == {"shape": [5, 8, 9], "axes": "ZYX"} | kept


def test_arrays_written_one_after_another_make_one_more_axis(clfleet, noise):
    images = noise((3, 5, 2, 8, 9))
    with tifffile.TiffWriter("a.tif") as tiff:
        for image in images:
            tiff.write(image, metadata={"axes": "ZCYX"})
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert_series("b.tif", ("shaped", "QZCYX", images))


def test_a_metamorph_stack_gives_every_plane(clfleet, noise):
    image = noise((5, 8, 9), "u2")
    write_described(image[0], None, extratags=[(33629, "2I", 5, (1,) * 10)])
    Path("a.stk").write_bytes(Path("a.tif").read_bytes() + image[1:].tobytes())
    np.testing.assert_array_equal(clfleet.filter("a.stk", COPY), image)


@pytest.mark.parametrize(
    "kind, axes, options",
    [
        ("imagej", "ZCYXS", {}),
        ("ome", "CZYXS", {}),
        ("ome", "CZSYX", {"planarconfig": "separate"}),
        ("shaped", "TZYXS", {}),
        ("shaped", "TZSYX", {"planarconfig": "separate"}),
    ],
)
def test_gray_drops_the_axis_of_samples_and_the_colour_profile(clfleet, noise, kind, axes, options):
    grey = noise((2, 4, 8, 9))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write(kind, np.stack([grey] * 3, axes.index("S")), axes, iccprofile=profile, **options)
    clfleet("filter", "a.tif", "b.tif", COPY, "--gray")
    assert_series("b.tif", (kind, axes.replace("S", ""), grey))
    with tifffile.TiffFile("b.tif") as tiff:
        assert tiff.pages.first.iccprofile is None


def assert_blurs_along(clfleet, image, axis):
    clfleet("filter", "a.tif", "b.tif", "gaussian=1,0,0", "--type=f32")
    expected = ndimage.gaussian_filter1d(image.astype("f8"), 1, axis)
    np.testing.assert_allclose(tifffile.imread("b.tif"), expected, atol=1e-3)


@pytest.mark.parametrize(
    "kind, axes",
    [
        ("imagej", "TZCYX"),
        ("ome", "TZCYX"),
        ("ome", "CTZYX"),
        ("ome", "ZCTYX"),
        ("ome", "TZAYX"),
        ("shaped", "ZTCYX"),
        ("shaped", "TQCYX"),
    ],
)
def test_a_filter_in_3d_keeps_to_its_channel_and_time_point(clfleet, noise, kind, axes):
    image = noise((3, 5, 2, 8, 9))
    write(kind, image, axes)
    assert_blurs_along(clfleet, image, axes.replace("Q", "Z").index("Z"))


@pytest.mark.parametrize(
    "lines, shape, axis",
    [
        ("images=30", (30, 8, 9), 0),
        ("images=30\nchannels=2\nslices=3\nframes=5\norder=ctz", (3, 5, 2, 8, 9), 0),
        ("images=30\nchannels=2\nslices=3\nframes=5\norder=zct", (5, 2, 3, 8, 9), 2),
    ],
)
def test_imagej_stacks_with_no_axes_or_another_order(clfleet, noise, lines, shape, axis):
    image = noise(shape)
    write_described(image, f"ImageJ=1.54f\n{lines}\n")
    assert_blurs_along(clfleet, image, axis)
