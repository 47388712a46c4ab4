"""Each mistake gets one line that names it, the right status, and no change to any file."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

NAMES = ["a.npy", "a.tif", "a.png", "a.jpg", "a.pgm"]


def save(name, image):
    if name.endswith(".npy"):
        np.save(name, image)
    elif name.endswith(".tif"):
        tifffile.imwrite(name, image)
    else:
        Image.fromarray(image).save(name)


def refusal(clfleet, name):
    Path("out.tif").write_text("earlier")
    line = clfleet.fails(1, "filter", name, "out.tif", "gaussian=1")
    assert f"cannot read '{name}'" in line
    return line


@pytest.mark.parametrize("name", NAMES)
def test_missing_empty_foreign_and_truncated_files(clfleet, noise, name):
    assert "No such file" in refusal(clfleet, name)
    Path(name).write_bytes(b"")
    assert "empty" in refusal(clfleet, name)
    Path(name).write_bytes(b"PK\3\4 This is not a picture of anything.")
    assert "it is not a" in refusal(clfleet, name)
    save(name, noise((300, 200)))
    whole = Path(name).read_bytes()
    for size in (len(whole) - 100, len(whole) // 2, 40):
        Path(name).write_bytes(whole[:size])
        assert "truncated" in refusal(clfleet, name)


def test_a_folder_or_a_pipe_is_not_an_image(clfleet):
    Path("folder.tif").mkdir()
    os.mkfifo("pipe.npy")
    assert "folder" in refusal(clfleet, "folder.tif")
    assert "not a regular file" in refusal(clfleet, "pipe.npy")


@pytest.mark.parametrize(
    "header, cause",
    [
        ({"shape": (100000, 100000)}, "claims 40000000000 bytes"),
        ({"shape": (2**40, 2**40)}, "more data than any file"),
        ({"shape": (10**30,)}, "more data than any file"),
        ({"shape": (-1, 4)}, "malformed"),
        ({"shape": (1,) * 5}, "more than 4 axes"),
        ({"descr": "|O"}, "'|O'"),
        ({"descr": "<c8"}, "'<c8'"),
        ({"descr": [("x", "<f4")]}, "structured"),
        ({"fortran_order": None}, "malformed"),
    ],
)
def test_npy_headers_that_cannot_be_honoured(clfleet, header, cause):
    text = repr({"descr": "<f4", "fortran_order": False, "shape": (2, 2), **header}).encode()
    Path("a.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(64))
    assert cause in refusal(clfleet, "a.npy")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("tag, value", [("ImageLength", 4000), ("ImageWidth", 4_000_000_000)])
def test_a_tiff_header_that_claims_too_much(clfleet, noise, compression, tag, value):
    tifffile.imwrite("a.tif", noise((40, 40)), compression=compression)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages[0].tags[tag].overwrite(value)
    assert "claims" in refusal(clfleet, "a.tif")


def test_a_decoder_may_not_make_pixels_up(clfleet, noise):
    image = Image.fromarray(noise((70, 90)))
    image.save("a.jpg")
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:1500] + b"\xff\xd9")
    assert "truncated" in refusal(clfleet, "a.jpg")
    for mode, compression in (("L", "jpeg"), ("1", "group4")):
        image.convert(mode).save("a.tif", compression=compression)
        with tifffile.TiffFile("a.tif", mode="r+") as tiff:
            tiff.pages[0].tags["StripByteCounts"].overwrite(500)
        assert "truncated" in refusal(clfleet, "a.tif")
    Path("a.pgm").write_text("P2 3 2 255 1 2 3 4")
    assert "truncated" in refusal(clfleet, "a.pgm")
    Path("a.csv").write_text("hello,world\n")
    assert "not an image" in refusal(clfleet, "a.csv")


def test_a_memory_cap_below_one_tile_is_named(clfleet, noise):
    np.save("a.npy", noise((400, 1000)))
    line = clfleet.fails(1, "filter", "a.npy", "b.npy", "gaussian=40", "--device-memory=8K")
    assert "the smallest tile needs" in line
    assert "--device-memory is 8192 bytes" in line


def test_a_stack_is_never_cut_to_its_first_planes(clfleet, noise):
    stack = noise((5, 40, 40))
    for options in ({"imagej": True}, {}):
        tifffile.imwrite("a.tif", stack, truncate=True, **options)
        Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-1])
        assert "claims 5 planes, and it holds 4" in refusal(clfleet, "a.tif")
    tifffile.imwrite("a.tif", stack)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-300])
    assert "truncated" in refusal(clfleet, "a.tif")
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(stack[0])
        tiff.write(stack[1, :20])
    assert "series 1: 20 x 40" in clfleet("filter", "a.tif", "b.npy", "gaussian=1").stderr
    frames = [Image.fromarray(plane) for plane in stack]
    for name in ("a.gif", "a.png", "a.webp"):
        frames[0].save(name, save_all=True, append_images=frames[1:])
        assert "5 frames" in refusal(clfleet, name)


@pytest.mark.parametrize("suffix, options", [("npy", {}), ("tif", {}), ("tif", {"tile": (16, 16)})])
def test_randomly_damaged_headers_never_crash(clfleet, noise, suffix, options):
    buffer, image = io.BytesIO(), noise((20, 20, 3))
    np.save(buffer, image) if suffix == "npy" else tifffile.imwrite(buffer, image, **options)
    generator = np.random.default_rng(len(options))
    statuses = set()
    for _ in range(30):
        damaged = bytearray(buffer.getvalue())
        damaged[generator.integers(80 if suffix == "npy" else 200)] = generator.integers(256)
        Path(f"a.{suffix}").write_bytes(damaged)
        result = clfleet.run("filter", f"a.{suffix}", "out.npy", "gaussian=1")
        assert (result.returncode, result.stderr.count("\n")) in [(0, 0), (1, 1)], result.stderr
        statuses.add(result.returncode)
    assert 1 in statuses


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "no command"),
        ("blur", "'blur' is not a command"),
        ("devices extra", "'extra'"),
        ("filter a.npy b.npy", "needs an input, an output and a step"),
        ("filter a.npy b.xyz gaussian=1", "must end in"),
        ("filter a.npy b.npy gaussian=1 --fast", "--fast"),
        ("filter a.npy b.npy gaussian=1 --border edge", "'edge'"),
        ("filter a.npy b.npy gaussian=1 --type float", "'float'"),
        ("filter a.npy b.npy gaussian=1 --tile 0", "--tile"),
        ("filter a.npy b.npy gaussian=1 --device-memory 0", "--device-memory"),
        ("filter a.npy b.npy gaussian=1 --device-memory 2X", "'2X'"),
        ("filter a.npy b.npy gaussian=1 --devices fast", "'fast'"),
        ("filter a.npy b.npy gaussian=1 --report ./a.npy", "would replace"),
    ],
)
def test_wrong_usage(clfleet, noise, arguments, cause):
    np.save("a.npy", noise((8, 8)))
    assert cause in clfleet.fails(2, *arguments.split())


def test_a_file_name_cannot_break_the_line(clfleet):
    assert "'a b .npy'" in clfleet.fails(1, "filter", "a\nb\x1b.npy", "b.npy", "gaussian=1")


@pytest.mark.parametrize(
    "shape, dtype, name, cause",
    [
        ((8, 8), "f4", "b.png", "gain=255 --type u8"),
        ((8, 8), "u2", "b.jpg", "cannot hold u16"),
        ((2, 8, 8), "u1", "b.png", "stack of 2"),
        ((1, 8, 8, 4), "u1", "b.jpg", "4 channels"),
        ((1, 70000), "u1", "b.jpg", "at most 65500"),
        ((0, 8), "u1", "b.tif", "empty"),
    ],
)
def test_an_output_format_that_cannot_hold_the_image(clfleet, noise, shape, dtype, name, cause):
    np.save("a.npy", noise(shape, dtype))
    assert cause in clfleet.fails(1, "filter", "a.npy", name, "gaussian=1")
