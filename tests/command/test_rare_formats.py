"""Formats that go through libvips gain no channel, and lose no frame in silence."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from conftest import COPY
from PIL import Image
from scipy.io import savemat
from test_formats import assert_same
from test_several_images import read


def refusal(clfleet, name):
    return clfleet.fails(1, "filter", name, "b.npy", COPY)


@pytest.mark.parametrize(
    "name, shape", [("a.sgi", (32, 48)), ("a.dds", (32, 48, 3)), ("a.dds", (32, 48, 4))]
)
def test_an_image_keeps_its_own_channels(clfleet, noise, name, shape):
    image = noise(shape)
    Image.fromarray(image).save(name)
    assert_same(clfleet.filter(name, COPY), image)


@pytest.mark.parametrize("shape", [(32, 48), (32, 48, 3), (32, 48, 4)])
def test_an_avif_keeps_its_own_channels(clfleet, noise, shape):
    image = noise(shape)
    Path("a.avif").write_bytes(imagecodecs.avif_encode(image, level=100))
    assert_same(clfleet.filter("a.avif", COPY), image)


def test_a_page_of_a_pdf_has_no_alpha(clfleet, noise):
    Image.fromarray(noise((32, 48, 3))).save("a.pdf")
    assert clfleet.filter("a.pdf", COPY).shape == (32, 48, 3)


def write_exr(image, names):
    def attribute(name, kind, value):
        return f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value

    height, width = image.shape[:2]
    kind, window = struct.pack("<4i", image.itemsize // 2, 0, 1, 1), (0, 0, width - 1, height - 1)
    channels = b"".join(name.encode() + b"\0" + kind for name in sorted(names)) + b"\0"
    head = b"v/1\1\2\0\0\0" + attribute("channels", "chlist", channels)
    head += attribute("compression", "compression", b"\0") + attribute(
        "lineOrder", "lineOrder", b"\0"
    )
    for name in ("dataWindow", "displayWindow"):
        head += attribute(name, "box2i", struct.pack("<4i", *window))
    planar = image.reshape(height, width, -1).swapaxes(1, 2)[:, np.argsort(list(names))]
    rows = [struct.pack("<2i", y, row.nbytes) + row.tobytes() for y, row in enumerate(planar)]
    offsets = len(head) + 1 + 8 * height + len(rows[0]) * np.arange(height, dtype="<u8")
    Path("a.exr").write_bytes(head + b"\0" + offsets.tobytes() + b"".join(rows))


@pytest.mark.parametrize("names, shape", [("Y", (8, 9)), ("RGB", (8, 9, 3))])
def test_openexr_keeps_its_own_channels(clfleet, noise, names, shape):
    image = noise(shape, "f2")
    write_exr(image, names)
    assert_same(clfleet.filter("a.exr", COPY), image.astype("f4"))


@pytest.mark.parametrize(
    "names, dtype, cause",
    [
        ("RGB", "f4", "would round"),
        ("RGBA", "f2", "not just grey or RGB"),
        (["Y", "depth"], "f2", "'depth'"),
    ],
)
def test_openexr_that_would_lose_something(clfleet, noise, names, dtype, cause):
    write_exr(noise((8, 9, len(names)), dtype), names)
    assert cause in refusal(clfleet, "a.exr")


@pytest.mark.parametrize("boxes", [False, True])
@pytest.mark.parametrize("size", [(32, 48), (33, 601)])
def test_an_animated_jpeg_xl_is_refused(clfleet, noise, size, boxes):
    frames, options = noise((2, *size, 3)), {"lossless": True, "usecontainer": boxes, "effort": 1}
    Path("a.jxl").write_bytes(imagecodecs.jpegxl_encode(frames, **options))
    assert "animation" in refusal(clfleet, "a.jxl")
    Path("a.jxl").write_bytes(imagecodecs.jpegxl_encode(frames[0], **options))
    assert_same(clfleet.filter("a.jxl", COPY), frames[0])


def test_an_avif_sequence_is_not_called_damaged(clfleet, noise):
    first, second = map(Image.fromarray, noise((2, 16, 16, 3)))
    first.save("a.avif", save_all=True, append_images=[second])
    assert "sequence of frames" in refusal(clfleet, "a.avif")


def fits_unit(image, first_card):
    sizes = {"BITPIX": 8, "NAXIS": 2, "NAXIS1": image.shape[1], "NAXIS2": len(image)}
    cards = [first_card, *(f"{key:8}= {value:20}" for key, value in sizes.items()), "END"]
    header = "".join(card.ljust(80) for card in cards)
    return header.ljust(2880).encode() + image.tobytes().ljust(2880, b"\0")


@pytest.mark.parametrize("count", [1, 2])
def test_further_images_of_fits_and_matlab_are_told_of(clfleet, noise, count):
    images = noise((count, 8, 9))
    cards = [f"SIMPLE  = {'T':>20}", "XTENSION= 'IMAGE   '"]
    Path("a.fits").write_bytes(b"".join(map(fits_unit, images, cards)))
    savemat("a.mat", dict(zip("ab", images, strict=False)))
    for name, expected in (("a.fits", images[0, ::-1]), ("a.mat", images[0])):
        image, warning = read(clfleet, name)
        assert_same(image, expected)
        assert "holds 2" in warning if count > 1 else warning == ""


def test_a_slide_s_thumbnail_does_not_stand_in_for_it(clfleet, noise):
    Image.fromarray(noise((8, 9, 3))).save("a.mrxs", "JPEG")
    assert "slide" in refusal(clfleet, "a.mrxs")


@pytest.mark.parametrize(
    "content", [b"P5 2 1 255\nab\nP6 1 1 255\nabc", b"P2 2 1 255 1 2\nP2 2 1 255 3 4\n"]
)
@pytest.mark.parametrize("name", ["a.pnm", "a"])
def test_a_second_netpbm_frame_of_any_kind(clfleet, content, name):
    Path(name).write_bytes(content)
    assert "several frames" in refusal(clfleet, name)
