"""The limits of what the command reads: it takes the most, and names the cause past that."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import COPY
from test_stacks import description, ome, sizes, write_described

# A parser whose time is not linear would take many minutes over this many.
MANY = 2_000_000


def refusal(clfleet, name, *steps, status=1):
    """These files are too large for `fails` to compare."""
    result = clfleet.run("filter", name, "out.npy", *(steps or [COPY]))
    assert result.returncode == status and not Path("out.npy").exists(), result.stderr
    return result.stderr


def test_the_length_of_an_npy_header(clfleet):
    def write(header_bytes):
        text = b"{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}".ljust(header_bytes - 10)
        Path("a.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + b"\7")

    write(10241)
    assert "longer than 10240 bytes" in refusal(clfleet, "a.npy")
    write(10240)
    assert clfleet.filter("a.npy", COPY).tolist() == [7]


@pytest.mark.parametrize("shape", [(1, 2**29 + 1), (2**29 + 1, 1)], ids=str)
def test_the_sides_of_a_plane(clfleet, shape):
    np.lib.format.open_memmap("a.npy", "w+", "u1", shape)
    assert "536870912" in refusal(clfleet, "a.npy", "box=3")


def write_pages(count):
    tags = {256: 1, 257: 1, 258: 8, 262: 1, 273: 8, 279: 1}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    pages = np.zeros(count, [("count", "<u2"), ("entries", "S72"), ("next", "<u4")])
    pages["count"], pages["entries"] = len(tags), entries
    pages["next"][:-1] = 10 + pages.itemsize * np.arange(1, len(pages))
    Path("a.tif").write_bytes(b"II*\0\12\0\0\0\7\0" + pages.tobytes())


@pytest.mark.unsanitized
def test_the_pages_of_a_tiff(clfleet):
    write_pages(40_000)
    assert clfleet.filter("a.tif", COPY).ravel().tolist() == [7] * 40_000
    Path("out.npy").unlink()
    write_pages(2**20 + 1)
    assert "it has more than 1048576 pages" in refusal(clfleet, "a.tif")


def test_the_bytes_in_a_row_of_tiles(clfleet):
    tifffile.imwrite("a.tif", np.zeros((16, 16), "u1"), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["TileLength"].overwrite(2**26 + 16)
    assert "more than 1073741824 bytes" in refusal(clfleet, "a.tif")


def shaped(extra):
    write_described(np.zeros((2, 8, 9), "u1"), '{"shape": [2, 8, 9], "axes": "CYX", "a": ' + extra)


def test_the_nesting_of_a_json_description(clfleet):
    shaped("[" * 2048 + "]" * 2048 + "}")
    assert "nested too deeply" in refusal(clfleet, "a.tif")
    shaped("[" * 2047 + "]" * 2047 + "}")
    assert "has no z axis" in refusal(clfleet, "a.tif", "box=3,3,3", status=2)


def test_a_long_integer_does_not_cost_a_stack_its_axes(clfleet):
    shaped(f'[{2**64}, {-(2**70)}], "spacing": 0.00012345678901234567}}')
    clfleet("filter", "a.tif", "b.tif", COPY)
    kept = {"shape": [2, 8, 9], "axes": "CYX", "spacing": 0.00012345678901234567}
    assert json.loads(description("b.tif")) == kept | {"a": [2**64, -(2**70)]}


def test_a_json_string_that_never_ends_is_passed_over(clfleet):
    shaped('"' + '\\"' * MANY)
    assert clfleet.filter("a.tif", COPY).shape == (2, 8, 9)


def test_an_ome_description_may_be_deep_and_its_attributes_long(clfleet):
    name, nest = f'Name="{"&#10;&#9;" * MANY}"', "<a>" * 100_000 + "</a>" * 100_000
    write_described(
        np.zeros((2, 8, 9), "u1"), ome((sizes(z=2), "<TiffData/>"), root=name, after=nest)
    )
    clfleet("filter", "a.tif", "b.tif", COPY)
    written = description("b.tif")
    assert all([name in written, nest in written])


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"P5 1073741825 1 255 a", "from 1 to 1073741824"),
        (b"P5 1 1 65536 ab", "from 1 to 65535"),
        (b"P2 2 1 255 " + b"7".zfill(65) + b" 9", "more than 64 characters"),
        (b"P5\r\n2 1\r\n255\r\nab", "CR LF"),
        (b"P5 2 1 255\nab" * 2, "several frames"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_netpbm_file_that_would_be_misread(clfleet, content, cause):
    Path("a.pgm").write_bytes(content)
    assert cause in refusal(clfleet, "a.pgm")


@pytest.mark.parametrize(
    "content",
    [b"P2 2 1 255 " + b"10".zfill(64) + b" 9", b"P5\r2 1\r255\r\n\t", b"P5 2 1 255\n\n\t\n"],
)
def test_a_netpbm_file_that_is_only_unusual(clfleet, content):
    Path("a.pgm").write_bytes(content)
    assert clfleet.filter("a.pgm", COPY).tolist() == [[10, 9]]
