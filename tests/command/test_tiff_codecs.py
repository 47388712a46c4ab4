"""The ways that a TIFF's samples can be stored, beyond those that libtiff reads by itself."""

import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import Image
from skimage import color
from test_formats import assert_same
from test_stacks import KINDS

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, SAMPLES = 256, 257, 258, 259, 262, 277
ROWS_PER_STRIP, PLANAR, PREDICTOR, TILE_WIDTH, TILE_LENGTH, FORMAT = 278, 284, 317, 322, 323, 339
SUBSAMPLING, NO_DATA = 530, 42113


def write_blocks(blocks, shape, tags, order="<"):
    """Writes a.tif with these bytes for its strips or tiles. A tag is a number, a list or text."""
    offsets, data = [], b""
    for block in blocks:
        offsets.append(8 + len(data) if block else 0)
        data += block + bytes(len(block) % 2)
    where, lengths = (324, 325) if TILE_WIDTH in tags else (273, 279)
    samples = shape[2] if len(shape) > 2 else 1
    usual = {HEIGHT: shape[0], WIDTH: shape[1], SAMPLES: samples, BITS: 8, PHOTOMETRIC: 1}
    tags = usual | tags | {where: offsets, lengths: [*map(len, blocks)]}
    entries = b""
    for tag, value in sorted(tags.items()):
        if isinstance(value, str):
            kind, count, packed = 2, len(value) + 1, value.encode() + b"\0"
        else:
            kind, letter = (4, "u4") if tag in (where, lengths) else (3, "u2")
            count, packed = np.size(value), np.array(value, order + letter).tobytes()
        if len(packed) > 4:
            packed, data = struct.pack(order + "I", 8 + len(data)), data + packed
        entries += struct.pack(order + "HHI4s", tag, kind, count, packed)
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(data))
    Path("a.tif").write_bytes(
        head + data + struct.pack(order + "H", len(tags)) + entries + bytes(4)
    )


def read(clfleet):
    return clfleet.filter("a.tif", COPY)


def refusal(clfleet):
    return clfleet.fails(1, "filter", "a.tif", "b.npy", COPY)


def assert_near(result, expected, tolerance):
    assert (result.shape, result.dtype) == (expected.shape, np.uint8)
    assert np.abs(result.astype(int) - expected).max() <= tolerance


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_microscope_s_palette_is_only_for_display(clfleet, noise, kind):
    image, green = noise((2, 8, 9)), np.outer([0, 257, 0], np.arange(256)).astype("u2")
    tifffile.imwrite("a.tif", image, photometric="palette", colormap=green, **KINDS[kind])
    assert_same(read(clfleet), image)


def test_imagej_s_inverting_table_is_only_for_display(clfleet, noise):
    image = noise((8, 9))
    write_blocks([image.tobytes()], image.shape, {PHOTOMETRIC: 0, 270: "ImageJ=1.54f\n"})
    assert_same(read(clfleet), image)


CODECS = {1: bytes, 32773: imagecodecs.packbits_encode, 8: imagecodecs.zlib_encode}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [1, 32773])
@pytest.mark.parametrize(
    "dtype, predictor, tiled",
    [("u1", 2, False), ("u2", 2, True), ("f4", 3, False), ("f2", 3, True)],
)
def test_a_predictor_with_any_compression(
    clfleet, noise, dtype, predictor, tiled, compression, order
):
    image = noise((32, 32, 3), dtype)
    encode = imagecodecs.delta_encode if predictor == 2 else imagecodecs.floatpred_encode
    parts = [part for band in np.split(image, 2) for part in np.split(band, 1 + tiled, axis=1)]
    parts = [encode(part.copy(), axis=1) for part in parts]
    parts = [part.astype(order + dtype) if predictor == 2 else part for part in parts]
    tags = {BITS: 8 * image.itemsize, FORMAT: 1 if predictor == 2 else 3, PREDICTOR: predictor}
    tags |= {TILE_WIDTH: 16, TILE_LENGTH: 16} if tiled else {ROWS_PER_STRIP: 16}
    blocks = [CODECS[compression](part.tobytes()) for part in parts]
    write_blocks(blocks, image.shape, tags | {COMPRESSION: compression, PHOTOMETRIC: 2}, order)
    if tiled or compression != 1:  # tifffile takes the wrong axis of plain colour strips.
        assert_same(tifffile.imread("a.tif"), image)
    assert_same(read(clfleet), image.astype("f4") if dtype == "f2" else image)


def test_a_predictor_in_a_strip_that_is_too_large_to_hold(clfleet):
    rows, ones = 4200, imagecodecs.packbits_encode(b"\1" * 4096)
    write_blocks([ones * rows], (rows, 4096), {COMPRESSION: 32773, PREDICTOR: 2})
    assert_same(read(clfleet), np.tile(np.arange(1, 4097).astype("u1"), (rows, 1)))


@pytest.mark.parametrize("compression", [1, 8])
@pytest.mark.parametrize(
    "tags, cause",
    [
        ({PREDICTOR: 34892}, "predictor (34892) is not supported"),
        ({PREDICTOR: 2, BITS: 4}, "predictor is not supported with 4-bit"),
        ({PREDICTOR: 3}, "its samples are integers"),
        ({BITS: [5, 6, 5], SAMPLES: 3}, "does not support"),
        ({PHOTOMETRIC: 8, BITS: 16, SAMPLES: 3}, "Lab samples are supported only"),
        ({PHOTOMETRIC: 32803}, "camera's raw data"),
    ],
    ids=str,
)
def test_what_cannot_be_read_is_not_called_damage(clfleet, compression, tags, cause):
    write_blocks([CODECS[compression](bytes(96))], (4, 4), tags | {COMPRESSION: compression})
    line = refusal(clfleet)
    assert cause in line and "damaged" not in line


@pytest.mark.parametrize("compression", [1, 8])
@pytest.mark.parametrize(
    "dtype, no_data, tiled",
    [("u2", None, True), ("u2", "65535", False), ("f4", "-9999", True), ("f4", "nan", False)],
)
def test_blocks_that_are_left_out_have_no_data(clfleet, noise, dtype, no_data, tiled, compression):
    image = noise((40, 16), dtype)
    stored = np.pad(image, ((0, 8 * tiled), (0, 0)))
    blocks = [CODECS[compression](stored[top : top + 16].tobytes()) for top in (0, 16, 32)]
    blocks[1], image[16:32] = b"", float(no_data or 0)
    tags = {BITS: 8 * image.itemsize, FORMAT: 3 if dtype == "f4" else 1, COMPRESSION: compression}
    tags |= {TILE_WIDTH: 16, TILE_LENGTH: 16} if tiled else {ROWS_PER_STRIP: 16}
    write_blocks(blocks, image.shape, tags | ({NO_DATA: no_data} if no_data else {}))
    assert_same(read(clfleet), image)


def test_a_large_strip_of_one_channel_may_be_left_out(clfleet):
    shape = (4200, 4096, 2)
    strip = imagecodecs.zlib_encode(b"\7" * (shape[0] * shape[1]))
    write_blocks([b"", strip], shape, {COMPRESSION: 8, PLANAR: 2})
    assert_same(read(clfleet), np.broadcast_to(np.array([0, 7], "u1"), shape))


@pytest.mark.parametrize(
    "shape, dtype, options",
    [
        ((50, 70, 3), "u1", {"compression": 33005, "tile": (32, 32)}),
        ((50, 70, 3), "u1", {"compression": 33003, "tile": (32, 48)}),
        ((2, 50, 70), "u2", {"compression": 34712, "rowsperstrip": 16, "byteorder": ">"}),
        ((50, 70), "i2", {"compression": 34712, "compressionargs": {"codecformat": "jp2"}}),
        ((50, 70, 4), "u1", {"compression": 33004, "compressionargs": {"level": 30}}),
    ],
)
def test_jpeg_2000(clfleet, noise, shape, dtype, options):
    tifffile.imwrite("a.tif", noise(shape, dtype), **options)
    assert_same(read(clfleet), tifffile.imread("a.tif"))


def to_rgb(ycbcr):
    return np.asarray(Image.fromarray(ycbcr, "YCbCr").convert("RGB"))


def test_aperio_s_jpeg_2000_is_ycbcr(clfleet, noise):
    ycbcr = noise((32, 32, 3))
    tile = imagecodecs.jpeg2k_encode(ycbcr, codecformat="j2k", mct=False)
    tags = {COMPRESSION: 33003, PHOTOMETRIC: 2, TILE_WIDTH: 32, TILE_LENGTH: 32}
    write_blocks([tile], (30, 31, 3), tags)
    assert_near(read(clfleet), to_rgb(ycbcr)[:30, :31], 1)


def subsampled_codestream(planes):
    """Joins a grey codestream for each component, with the later ones at half width. With one
    level and one layer each has one packet, and packets come in the order of components."""
    streams = [imagecodecs.jpeg2k_encode(each, codecformat="j2k", resolutions=1) for each in planes]
    packets = b"".join(each[each.index(b"\xff\x93") + 2 : -2] for each in streams)
    head = streams[0][: streams[0].index(b"\xff\x90")]
    size = struct.pack(">H", 47) + head[6:40] + b"\0\3\7\1\1" + b"\7\2\1" * 2
    tile = b"\xff\x90" + struct.pack(">HHIBB", 10, 0, 14 + len(packets), 0, 1) + b"\xff\x93"
    return head[:4] + size + head[45:] + tile + packets + b"\xff\xd9"


def test_jpeg_2000_with_subsampled_colour(clfleet, noise):
    luma, chroma = noise((32, 32)), noise((2, 32, 16))
    tags = {COMPRESSION: 33003, PHOTOMETRIC: 2, TILE_WIDTH: 32, TILE_LENGTH: 32}
    write_blocks([subsampled_codestream([luma, *chroma])], (32, 32, 3), tags)
    assert_near(read(clfleet), to_rgb(np.dstack([luma, *chroma.repeat(2, axis=2)])), 1)


def test_jpeg_2000_that_is_cut_short_or_of_another_size(clfleet, noise):
    strip = imagecodecs.jpeg2k_encode(noise((32, 32)), codecformat="j2k")
    write_blocks([strip[:-200]], (32, 32), {COMPRESSION: 34712})
    assert "truncated or damaged" in refusal(clfleet)
    write_blocks([strip], (32, 33), {COMPRESSION: 34712})
    assert "differs from its header" in refusal(clfleet)


@pytest.mark.parametrize(
    "options", [{"rowsperstrip": 7}, {"tile": (16, 32), "compression": "zlib"}]
)
def test_lab_becomes_rgb(clfleet, noise, options):
    rgb = 80 + noise((20, 50, 3)) // 2
    rgb[0, 0] = 255
    lab = np.rint(color.rgb2lab(rgb) * (2.55, 1, 1)).astype(int).astype("u1")
    tifffile.imwrite("a.tif", lab, photometric="cielab", **options)
    result = read(clfleet)
    assert_near(result, rgb, 12)  # libtiff has a plain gamma of 2.4 for sRGB's curve.
    assert result[0, 0].min() >= 254


@pytest.mark.parametrize("across, down", [(1, 1), (2, 1), (2, 2)])
def test_raw_ycbcr_becomes_rgb_and_is_not_turned(clfleet, noise, across, down):
    luma, chroma = noise((12, 10)), noise((12 // down, 10 // across, 2))
    cells = (
        luma.reshape(-1, down, 10 // across, across).swapaxes(1, 2).reshape(*chroma.shape[:2], -1)
    )
    strips = [strip.tobytes() for strip in np.split(np.dstack([cells, chroma]), 3)]
    tags = {PHOTOMETRIC: 6, SUBSAMPLING: [across, down], ROWS_PER_STRIP: 4, 274: 3}
    write_blocks(strips, (12, 9 if across > 1 else 10, 3), tags)
    expected = to_rgb(np.dstack([luma, chroma.repeat(down, 0).repeat(across, 1)]))
    assert_near(read(clfleet), expected[:, : 9 if across > 1 else 10], 2)


@pytest.mark.parametrize(
    "tags",
    [{COMPRESSION: 6, PHOTOMETRIC: 6, 512: 1, 513: 8}, {COMPRESSION: 7, PHOTOMETRIC: 2}],
    ids=["old-style", "called RGB"],
)
@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])
def test_a_whole_jpeg_file_in_a_strip(clfleet, tags, subsampling):
    jpeg = io.BytesIO()
    ramp = np.dstack([*np.mgrid[:32, :48], np.full((32, 48), 200)]).astype("u1")
    Image.fromarray(ramp).save(jpeg, "JPEG", subsampling=subsampling)
    write_blocks([jpeg.getvalue()], (32, 48, 3), tags)
    assert_near(read(clfleet), np.asarray(Image.open(jpeg)), 3)


@pytest.mark.parametrize("order, compression", [("<", 8), (">", 1), (">", 8)])
@pytest.mark.parametrize("dtype, kind", [("u4", 1), ("i4", 2), ("f4", 3)])
def test_24_bit_samples(clfleet, noise, dtype, kind, order, compression):
    if dtype == "f4":
        values = np.append(noise(69, "f4") * 1e4 - 5e3, [0, np.inf, 2.0**-70]).astype("f4")
        data = imagecodecs.float24_encode(values, byteorder=order)
        image = imagecodecs.float24_decode(data, byteorder=order).reshape(8, 9)
    else:
        image = noise((8, 9), dtype) >> 8
        whole = image.astype(order + dtype).view("u1").reshape(-1, 4)
        data = (whole[:, :3] if order == "<" else whole[:, 1:]).tobytes()
    tags = {BITS: 24, FORMAT: kind, COMPRESSION: compression}
    write_blocks([CODECS[compression](data)], image.shape, tags, order)
    assert_same(read(clfleet), image)


def write_lerc(image, valid, tags):
    strip = imagecodecs.lerc_encode(image, masks=valid, version=4)
    write_blocks([strip], image.shape, tags | {BITS: 8 * image.itemsize, COMPRESSION: 34887})


def test_lerc_s_masked_pixels_have_no_data(clfleet, noise):
    image, valid = noise((8, 9), "f4"), noise((8, 9)) > 60
    write_lerc(image, valid, {FORMAT: 3})
    assert_same(read(clfleet), np.where(valid, image, np.nan))
    write_lerc(image, valid, {FORMAT: 3, NO_DATA: "-9999"})
    assert_same(read(clfleet), np.where(valid, image, -9999))
    write_lerc(noise((8, 9), "u2"), valid, {})
    line = refusal(clfleet)
    assert "mask" in line and "damaged" not in line


def test_a_gel_of_square_roots_is_not_read_as_intensities(clfleet, noise):
    image = noise((8, 9), "u2")
    tifffile.imwrite("a.gel", image, extratags=[(33445, "I", 1, 128, True)])
    np.testing.assert_array_equal(clfleet.filter("a.gel", COPY), image)
    tifffile.imwrite("a.gel", image, extratags=[(33445, "I", 1, 2, True)])
    assert "square roots" in clfleet.fails(1, "stats", "a.gel")
