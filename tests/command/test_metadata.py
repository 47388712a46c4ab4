"""What a file says about its image reaches an output that can hold it, while it is still true."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import ExifTags, Image, IptcImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

BLUR, NEGATE = "gaussian=1", "gain=-1,255"
GREEN = np.array([[0], [257], [0]], "u2") * np.arange(256, dtype="u2")
GEO = [
    (33550, "d", 3, (30.0, 0.1, 0.0)),
    (33922, "d", 6, (0.0, 0.0, 0.0, 500000.125, 4100000.0, 0.0)),
    (34264, "d", 16, tuple(np.linspace(-3, 1e7, 16))),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)),
    (34736, "d", 2, (6378137.0, 298.257223563)),
    (34737, "s", 0, "WGS 84 / UTM zone 33N|"),
    (50844, "d", 92, tuple(np.arange(92) / 7)),
]
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a>\xc2\xb5</a></x:xmpmeta>'
CAMERA = {
    ExifTags.Base.Make: "A maker",
    ExifTags.Base.DateTime: "2021:03:04 05:06:07",
    ExifTags.Base.Artist: "The archive",
    ExifTags.Base.Copyright: "CC BY 4.0",
}
EXPOSURE = {
    ExifTags.Base.DateTimeOriginal: "2020:01:02 03:04:05",
    ExifTags.Base.ExposureTime: IFDRational(1, 250),
    ExifTags.Base.ExposureBiasValue: IFDRational(-2, 3),
    ExifTags.Base.ISOSpeedRatings: 400,
}
PLACE = {
    ExifTags.GPS.GPSLatitudeRef: "N",
    ExifTags.GPS.GPSLatitude: (IFDRational(48), IFDRational(51), IFDRational(29_123, 1000)),
}


def tags_of(name, page=0):
    with tifffile.TiffFile(name) as tiff:
        return {tag.code: tag.value for tag in tiff.pages[page].tags}


def imagej_of(name):
    with tifffile.TiffFile(name) as tiff:
        return tiff.imagej_metadata


def camera_exif():
    exif = Image.Exif()
    exif.update(CAMERA)
    exif[ExifTags.IFD.Exif] = EXPOSURE
    exif[ExifTags.IFD.GPSInfo] = PLACE
    return exif


def assert_has_camera_tags(name):
    with Image.open(name) as image:
        exif = image.getexif()
        assert CAMERA.items() <= dict(exif).items()
        for directory, wanted in (ExifTags.IFD.Exif, EXPOSURE), (ExifTags.IFD.GPSInfo, PLACE):
            found = exif.get_ifd(directory)
            for tag, value in wanted.items():
                if isinstance(value, str):
                    assert found[tag] == value
                else:
                    np.testing.assert_allclose(
                        np.array(found[tag], "f8"), np.array(value, "f8"), 1e-6
                    )
        assert image.info["xmp"] == XMP


def png_chunks(name):
    data, at, chunks = Path(name).read_bytes(), 8, []
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at)
        chunks.append((data[at + 4 : at + 8], data[at + 8 : at + 8 + size]))
        at += size + 12
    return chunks


def write_png(name, chunks):
    packed = (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(packed))


def insert_segment(name, marker, data):
    old = Path(name).read_bytes()
    Path(name).write_bytes(
        old[:2] + struct.pack(">BBH", 255, marker, len(data) + 2) + data + old[2:]
    )


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(("shape", "order"), [((8, 9), "<"), ((3, 8, 9), ">")])
def test_an_imagej_colour_table_carries_over(clfleet, noise, dtype, shape, order):
    image = noise(shape, dtype)
    tifffile.imwrite("a.tif", image, imagej=True, colormap=GREEN, byteorder=order)
    clfleet("filter", "a.tif", "b.tif", COPY)
    np.testing.assert_array_equal(tifffile.imread("b.tif"), image)
    np.testing.assert_array_equal(tags_of("b.tif")[320], GREEN)
    clfleet("filter", "b.tif", "c.tif", "--type", "u16" if dtype == "u1" else "u8")
    np.testing.assert_array_equal(tags_of("c.tif")[320], GREEN)


@pytest.mark.parametrize("order", "<>")
def test_imagej_calibration_lasts_while_the_values_keep_their_meaning(clfleet, noise, order):
    always = {"Labels": ["a", "µb"], "Info": "A note\n", "spacing": 0.5, "stain": "DAPI"}
    of_values = {"cf": 0, "c0": -32768, "c1": 1, "vunit": "HU", "min": 3.0, "max": 99.0}
    of_values["Ranges"] = (0.0, 5.5, 1.0, 300.0)
    tables = [(GREEN >> 8).astype("u1"), (GREEN[::-1] >> 9).astype("u1")]
    metadata = always | of_values | {"axes": "CYX", "LUTs": tables}
    tifffile.imwrite(
        "a.tif", noise((2, 8, 9), "u2"), imagej=True, metadata=metadata, byteorder=order
    )
    for step, holds in (BLUR, True), (NEGATE, False):
        clfleet("filter", "a.tif", "b.tif", step)
        found = imagej_of("b.tif")
        np.testing.assert_array_equal(found.pop("LUTs"), tables)
        assert always.items() <= found.items()
        assert {key: found[key] for key in of_values if key in found} == (
            of_values if holds else {}
        )


@pytest.mark.parametrize("options", [{}, {"bigtiff": True, "byteorder": ">", "tile": (16, 16)}])
def test_georeferencing_is_kept(clfleet, noise, options):
    extra = [(*tag, True) for tag in [*GEO, (42113, "s", 0, "-9999")]]
    tifffile.imwrite("a.tif", noise((20, 30), "f4"), metadata=None, extratags=extra, **options)
    clfleet("filter", "a.tif", "b.tif", BLUR)
    before, after = tags_of("a.tif"), tags_of("b.tif")
    for code, *_ in extra:
        assert after[code] == before[code]


@pytest.mark.parametrize(("raster_type", "corner"), [(1, 0), (2, -0.5)])
def test_a_pyramid_level_lies_where_its_image_does(clfleet, noise, raster_type, corner):
    """If a pixel is a point, the raster's coordinates start at the middle of the first."""
    matrix = np.array([[3, 1, 0, 500], [1, -2, 0, 700], [0, 0, 0, 0], [0, 0, 0, 1]], "f8")
    extra = [
        (33550, "d", 3, (30, 10, 0), True),
        (33922, "d", 6, (corner, corner, 0, 500, 700, 0), True),
        (34264, "d", 16, matrix.ravel(), True),
        (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type), True),
    ]
    profile = bytes(16) + b"GRAY"
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(noise((32, 48)), metadata=None, extratags=extra, iccprofile=profile)
        tiff.write(noise((16, 24)), metadata=None, subfiletype=1)
    clfleet("filter", "a.tif", "b.tif", COPY, "--level=1")
    found = tags_of("b.tif")
    assert (found[33550], found[33922], found[34675]) == ((60, 20, 0), extra[1][3], profile)
    far_corner = np.reshape(found[34264], (4, 4)) @ [24 + corner, 16 + corner, 0, 1]
    np.testing.assert_array_equal(far_corner, matrix @ [48 + corner, 32 + corner, 0, 1])


def test_an_imagej_mask_stays_inverted_for_display(clfleet, noise):
    image = noise((8, 9))
    description = "ImageJ=1.54f\n"
    tifffile.imwrite(
        "a.tif", image, photometric="miniswhite", description=description, metadata=None
    )
    clfleet("filter", "a.tif", "b.tif", COPY)
    assert tags_of("b.tif")[262] == tifffile.PHOTOMETRIC.MINISWHITE
    np.testing.assert_array_equal(tifffile.imread("b.tif"), image)


def test_a_slide_keeps_its_scale_and_not_its_layout(clfleet, noise):
    text = "Aperio Image Library v12\n16x16 (16x16) RAW|AppMag = 20|MPP = 0.5"
    tifffile.imwrite("a.svs", noise((16, 16, 3)), tile=(16, 16), description=text, metadata=None)
    clfleet("filter", "a.svs", "b.tif", COPY)
    found = tags_of("b.tif")
    assert (found[270], found[282], found[296]) == ("AppMag = 20|MPP = 0.5", (20000, 1), 3)


def test_a_kernel_of_your_own_keeps_the_georeferencing(kernel, noise):
    tifffile.imwrite("a.tif", noise((4, 5), "f4"), extratags=[(*tag, True) for tag in GEO])
    Path("k.cl").write_text(
        "kernel void k(global const float *s, global uchar *d) {"
        "  d[get_global_id(0)] = s[get_global_id(0)] > 0.5f; }"
    )
    kernel.command("run", "k.cl", "--global=20", "--in=s=a.tif", "--out=d=b.tif")
    assert tags_of("b.tif")[33922] == GEO[1][3]


def test_gdal_statistics_go_and_its_scale_lasts_while_it_holds(clfleet, noise):
    items = {
        "name": '<Item name="DESCRIPTION" sample="0" role="description">Height</Item>',
        "scale": '<Item name="SCALE" sample="0" role="scale">0.01</Item>',
        "statistic": '<Item name="STATISTICS_MEAN" sample="0">7</Item>',
    }
    text = "<GDALMetadata>\n  " + "\n  ".join(items.values()) + "\n</GDALMetadata>"
    tifffile.imwrite("a.tif", noise((8, 9)), extratags=[(42112, "s", 0, text, True)])
    for step, kept in (BLUR, {"name", "scale"}), (NEGATE, {"name"}):
        clfleet("filter", "a.tif", "b.tif", step)
        assert {key for key, item in items.items() if item in tags_of("b.tif")[42112]} == kept


def test_each_page_keeps_its_own_tags(clfleet, noise):
    with tifffile.TiffWriter("a.tif") as tiff:
        for page in range(3):
            extra = [(285, "s", 0, f"Band {page}", True), (65000, "d", 2, (page, 0.1), True)]
            tiff.write(noise((8, 9)), description=f"t = {page}", metadata=None, extratags=extra)
    clfleet("filter", "a.tif", "b.tif", BLUR)
    for page in range(3):
        found = tags_of("b.tif", page)
        assert (found[270], found[285], found[65000]) == (
            f"t = {page}",
            f"Band {page}",
            (page, 0.1),
        )


@pytest.mark.parametrize("second", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("first", [".jpg", ".png", ".tif", ".webp"])
def test_exif_and_xmp_go_between_formats(clfleet, noise, first, second):
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", XMP.decode())
    exif = Image.Exif()
    exif.load(camera_exif().tobytes())
    if first == ".tif":
        exif[700] = XMP
    Image.fromarray(noise((8, 9, 3))).save("a" + first, exif=exif, xmp=XMP, pnginfo=texts)
    assert_has_camera_tags("a" + first)
    clfleet("filter", "a" + first, "b" + second, COPY)
    assert_has_camera_tags("b" + second)


def test_each_page_keeps_its_number_resolution_and_orientation(clfleet, noise):
    with tifffile.TiffWriter("a.tif") as tiff:
        for page, (dots, turn) in enumerate([(10, 1), (300, 6)]):
            extra = [(274, "H", 1, turn, True), (297, "H", 2, (page, 2), True)]
            tiff.write(noise((8, 9)), resolution=(dots, dots), metadata=None, extratags=extra)
    before = [tags_of("a.tif", page) for page in range(2)]
    clfleet("filter", "a.tif", "a.tif", COPY)
    for page, code in np.ndindex(2, 3):
        code = (274, 282, 297)[code]
        assert tags_of("a.tif", page)[code] == before[page][code]


def test_a_tiffs_exif_is_kept_whatever_types_it_came_in(clfleet, noise):
    wanted = {37510: b"ASCII\0\0\0hello", 40962: 9, 37382: IFDRational(2**32 - 1)}
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = wanted
    Image.fromarray(noise((8, 9))).save("a.tif", exif=exif.tobytes())
    assert clfleet("filter", "a.tif", "a.tif", COPY).stderr == ""
    with Image.open("a.tif") as image:
        found = image.getexif().get_ifd(ExifTags.IFD.Exif)
    assert (found[37510], found[40962]) == (wanted[37510], 9) and found[37382] > 2**31


def test_a_comment_after_a_jpegs_scans_is_kept(clfleet, noise):
    Image.fromarray(noise((40, 50))).save("a.jpg", progressive=True)
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:-2] + b"\xff\xfe\0\6Late\xff\xd9\0\0")
    clfleet("filter", "a.jpg", "a.jpg", COPY)
    with Image.open("a.jpg") as image:
        assert image.info["comment"] == b"Late"


def test_files_beside_the_input_are_named(clfleet, noise):
    tifffile.imwrite("a.tif", noise((8, 9)))
    for name in "a.tfw", "a.tif.ovr":
        Path(name).write_text("1")
    for output, named, other in ("b.tif", "a.tfw", "a.tif.ovr"), ("a.tif", "a.tif.ovr", "a.tfw"):
        warning = clfleet("filter", "a.tif", output, COPY).stderr
        assert named in warning and other not in warning


def test_a_jpeg_that_is_replaced_keeps_its_segments(clfleet, noise):
    Image.fromarray(noise((8, 9, 3))).save("a.jpg", exif=camera_exif(), xmp=XMP, comment="A note")
    record = b"\x1c\x02\x74\x00\x04Mine\x00"
    iptc = b"8BIM\x04\x04\x00\x00" + struct.pack(">I", 9) + record
    insert_segment("a.jpg", 0xED, b"Photoshop 3.0\0" + iptc)
    insert_segment("a.jpg", 0xE5, b"A maker's own")
    clfleet("filter", "a.jpg", "a.jpg", BLUR)
    assert_has_camera_tags("a.jpg")
    with Image.open("a.jpg") as image:
        assert image.info["comment"] == b"A note"
        assert IptcImagePlugin.getiptcinfo(image) == {(2, 116): b"Mine"}
        assert ("APP5", b"A maker's own") in image.applist


def test_thumbnails_of_the_old_picture_are_not_passed_on(clfleet, noise):
    small = io.BytesIO()
    Image.fromarray(noise((8, 8))).save(small, "jpeg")
    thumbnail, secret = small.getvalue(), small.getvalue()[-40:]
    first = struct.pack("<HHHI4sI", 1, 315, 2, 3, b"Me", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    Image.fromarray(noise((8, 9))).save(
        "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail
    )
    resource = b"8BIM\x04\x0c\x00\x00" + struct.pack(">I", len(thumbnail)) + thumbnail
    insert_segment("a.jpg", 0xED, b"Photoshop 3.0\0" + resource)
    assert Path("a.jpg").read_bytes().count(secret) == 2
    for name in "b.jpg", "b.png", "b.tif":
        clfleet("filter", "a.jpg", name, BLUR)
        assert secret not in Path(name).read_bytes()
        with Image.open(name) as image:
            assert image.getexif()[315] == "Me"
            assert not image.getexif().get_ifd(ExifTags.IFD.IFD1)


def test_a_png_keeps_its_chunks_from_both_sides_of_the_pixels(clfleet, noise):
    Image.fromarray(noise((8, 9))).save("a.png")
    header, *pixels, end = png_chunks("a.png")
    before = [(b"gAMA", struct.pack(">I", 45455)), (b"tEXt", b"Copyright\0\xa9 Nobody")]
    after = [
        (b"zTXt", b"Stain\0\0" + zlib.compress(b"DAPI")),
        (b"myOn", b""),
        (b"tIME", b"\x07\xe5\1\2\3\4\5"),
    ]
    calibration = (b"pCAL", b"K\0" + struct.pack(">iiBB", 0, 255, 0, 2) + b"K\x000\x001")
    write_png("a.png", [header, *before, calibration, *pixels, *after, end])
    for step, holds in (BLUR, [calibration]), (NEGATE, []):
        clfleet("filter", "a.png", "b.png", step)
        assert [c for c in png_chunks("b.png") if c[0][:1].islower()] == before + holds + after
    clfleet("filter", "a.png", "b.tif", COPY)
    assert (tags_of("b.tif")[33432], tags_of("b.tif")[270]) == ("© Nobody", "Stain: DAPI")


def test_a_comment_goes_through_every_format(clfleet, noise):
    Path("a.pgm").write_bytes(b"P5\n# Plate 7\n2 1\n255\n\1\2")
    for source, target in ("a.pgm", "b.jpg"), ("b.jpg", "c.png"), ("c.png", "d.pgm"):
        clfleet("filter", source, target, COPY)
    assert Path("d.pgm").read_bytes().startswith(b"P5\n# Plate 7\n2 1\n")


def test_a_caption_is_never_taken_for_a_layout(clfleet, noise):
    image = noise((8, 9))
    Image.fromarray(image).save("a.png")
    header, *rest = png_chunks("a.png")
    write_png("a.png", [header, (b"tEXt", b"Description\0ImageJ=1.5\nimages=7\n"), *rest])
    clfleet("filter", "a.png", "b.tif", COPY)
    np.testing.assert_array_equal(clfleet.filter("b.tif", COPY), image)


def test_random_tags_carry_over_exactly(clfleet, noise):
    generator = np.random.default_rng(3)
    for _ in range(8):
        extra = []
        for code in generator.choice(np.arange(60000, 65000), 12, replace=False):
            kind, count = generator.choice(list("Hhidfb")), int(generator.choice([1, 2, 3, 300]))
            values = (generator.random(count) * 100).astype(kind)
            extra.append((int(code), kind, count, values.tolist(), True))
        order, big = generator.choice(list("<>")), bool(generator.integers(2))
        tifffile.imwrite("a.tif", noise((8, 9)), extratags=extra, byteorder=order, bigtiff=big)
        clfleet("filter", "a.tif", "b.tif", COPY)
        before, after = tags_of("a.tif"), tags_of("b.tif")
        for code, *_ in extra:
            assert after[code] == before[code]


def test_a_directory_with_no_usable_tag_is_left_out(clfleet, noise):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (IFDRational(48),) * 2}
    Image.fromarray(noise((8, 9))).save("a.jpg", exif=exif)
    clfleet("filter", "a.jpg", "b.tif", COPY)
    assert ExifTags.IFD.GPSInfo not in tags_of("b.tif")


def test_damaged_metadata_does_not_stop_a_job(clfleet, noise):
    generator = np.random.default_rng(4)
    image = noise((8, 9))
    Image.fromarray(image).save("a.png")
    header, *rest = png_chunks("a.png")
    for _ in range(6):
        block = np.frombuffer(camera_exif().tobytes()[6:], "u1").copy()
        block[generator.integers(4, len(block), 12)] = generator.integers(0, 256, 12)
        write_png("a.png", [header, (b"eXIf", block.tobytes()), *rest])
        clfleet("filter", "a.png", "b.tif", COPY)
        np.testing.assert_array_equal(clfleet.filter("b.tif", COPY), image)
