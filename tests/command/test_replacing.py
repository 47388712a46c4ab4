"""An output that replaces its input changes the pixels and nothing else, or is refused."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import Image
from test_ome_sets import write_set


def pyramid(image):
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(image, subifds=1, tile=(16, 16))
        tiff.write(image[::2, ::2], subfiletype=1, tile=(16, 16))


def overviews(image):
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(image, metadata=None)
        tiff.write(image[::2, ::2], subfiletype=1, metadata=None)


def opaque_tag(image):
    tifffile.imwrite("a.tif", image, extratags=[(65000, "B", 9, b"\1" * 9, True)])


def opaque_tag_on_a_later_page(image):
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(image, metadata=None)
        tiff.write(image, metadata=None, extratags=[(65000, "I", 1, 8, True)])


def notes_on_each_page(image):
    with tifffile.TiffWriter("a.tif") as tiff:
        for time in range(2):
            tiff.write(image, metadata={"time": time})


def two_views(image):
    Image.fromarray(image).save(
        "a.jpg", "mpo", save_all=True, append_images=[Image.fromarray(image)]
    )


def appended(name):
    def make(image):
        Image.fromarray(image).save(name)
        with Path(name).open("ab") as file:
            file.write(b"\0\0\0\x18ftypmp42")

    return make


def two_jpegs(image):
    Image.fromarray(image).save("a.jpg")
    Path("a.jpg").write_bytes(2 * Path("a.jpg").read_bytes())


def response_curve(image):
    tifffile.imwrite("a.tif", image, extratags=[(291, "H", 256, list(range(256)), True)])


def two_descriptions(image):
    tifffile.imwrite("a.tif", image, description="A caption", metadata={"time": 7})


def two_arrays(image):
    with Path("a.npy").open("wb") as file:
        np.save(file, image)
        np.save(file, image)


def misnamed(image):
    Image.fromarray(image).save("a.png", "jpeg", comment="A note")


@pytest.mark.parametrize(
    ("make", "loss"),
    [
        (pyramid, "level"),
        (overviews, "level"),
        (opaque_tag, "tag 65000"),
        (opaque_tag_on_a_later_page, "tag 65000"),
        (notes_on_each_page, "descriptions"),
        (two_views, "further pictures"),
        (appended("a.jpg"), "data after the picture"),
        (appended("a.png"), "data after the picture"),
        (two_jpegs, "data after the picture"),
        (response_curve, "tag 291"),
        (two_descriptions, "tag 270"),
        (two_arrays, "data after the array"),
        (misnamed, "metadata"),
    ],
)
def test_an_input_that_would_lose_something_is_left_whole(clfleet, noise, make, loss):
    make(noise((32, 48)))
    (name,) = clfleet.files()
    link = "link" + Path(name).suffix
    Path(link).symlink_to(name)
    for output in name, f"./{name}", link:
        message = clfleet.fails(1, "filter", name, output, COPY)
        assert "cannot replace" in message and loss in message
    clfleet("filter", name, "b.tif", COPY)


def test_a_caption_beside_a_bare_shape_is_no_obstacle(clfleet, noise):
    tifffile.imwrite("a.tif", noise((8, 9)), description="A caption")
    clfleet("filter", "a.tif", "a.tif", COPY)
    with tifffile.TiffFile("a.tif") as tiff:
        assert tiff.pages.first.description == "A caption"


def test_no_file_of_a_set_is_replaced(clfleet, noise):
    write_set(noise((2, 2, 8, 9)))
    for output in "t0.tif", "t1.tif":
        assert "set of" in clfleet.fails(1, "filter", "t0.tif", output, COPY)


def test_the_user_is_told_of_a_second_picture_or_array(clfleet, noise):
    two_arrays(noise((8, 9)))
    assert "after its array" in clfleet("stats", "a.npy").stderr
    two_views(noise((8, 9)))
    assert "further pictures" in clfleet("stats", "a.jpg").stderr


def test_a_product_keeps_the_tags_of_the_matrix_that_it_replaces(clfleet, noise):
    matrix = noise((5, 5), "f4")
    np.save("a.npy", matrix)
    tifffile.imwrite("c.tif", matrix, metadata={"run": 7}, extratags=[(33432, "s", 0, "CC0", True)])
    clfleet("matmul", "a.npy", "a.npy", "c.tif", "--add", "c.tif")
    with tifffile.TiffFile("c.tif") as tiff:
        np.testing.assert_allclose(tiff.asarray(), matrix @ matrix + matrix, 1e-5)
        assert (tiff.shaped_metadata[0]["run"], tiff.pages.first.tags[33432].value) == (7, "CC0")


def test_extended_attributes_are_kept(clfleet, noise):
    np.save("a.npy", noise((8, 9)))
    try:
        os.setxattr("a.npy", "user.xdg.tags", b"keep")
    except OSError:
        pytest.skip("needs a file system with extended attributes")
    clfleet("filter", "a.npy", "a.npy", COPY)
    assert os.getxattr("a.npy", "user.xdg.tags") == b"keep"


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_only_a_file_that_replaces_another_is_synced_first(clfleet, noise):
    np.save("a.npy", noise((8, 9)))
    trace = ["strace", "-y", "-o", "calls", "-e", "trace=fsync,fdatasync,rename,renameat,renameat2"]
    for expected in ["rename"], ["sync", "rename"]:
        clfleet("filter", "a.npy", "b.npy", COPY, before=trace)
        calls = re.findall(r"(?m)^\w*?(sync|rename).*/\.clfleet-", Path("calls").read_text())
        assert calls == expected
