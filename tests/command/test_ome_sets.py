"""OME-TIFFs that were never finished, or that are spread over several files."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from conftest import COPY
from test_formats import assert_same
from test_several_images import read
from test_stacks import assert_series, description, ome, sizes


def write(name, image, text, **options):
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite(name, image, description=text, metadata=None, **options)


def elements(name, tag):
    return [
        each.attrib for each in ElementTree.fromstring(description(name)).iterfind(f".//{{*}}{tag}")
    ]


@pytest.mark.parametrize(
    "places",
    [
        "<TiffData/>",
        '<TiffData IFD="0" PlaneCount="5"/>',
        "".join(f'<TiffData FirstT="{t}" IFD="{t}"/>' for t in range(5)),
        "".join(f'<TiffData FirstT="{t}" IFD="{t}"/>' for t in range(3)),
    ],
    ids=["all", "one run", "five runs", "three runs"],
)
def test_an_unfinished_file_gives_the_time_points_that_it_has(clfleet, noise, places):
    image = noise((3, 8, 9))
    planes = "".join(f'<Plane TheZ="0" TheC="0" TheT="{t}" DeltaT="{t}"/>' for t in range(5))
    write("a.tif", image, ome((sizes(t=5), places + planes)))
    warning = clfleet("filter", "a.tif", "b.tif", COPY).stderr
    assert warning.startswith("clfleet: warning: ") and "claims 5 planes, and it holds 3" in warning
    assert_series("b.tif", ("ome", "TYX", image))
    assert [plane["DeltaT"] for plane in elements("b.tif", "Plane")] == ["0", "1", "2"]
    assert read(clfleet, "b.tif")[1] == ""


@pytest.mark.parametrize(
    "held, axes, shape", [(17, "TCZYX", (2, 2, 3)), (5, "ZYX", (3,)), (2, "ZYX", (2,))]
)
def test_planes_after_the_last_whole_stack_are_another_series(clfleet, noise, held, axes, shape):
    pages, kept = noise((held, 8, 9)), np.prod(shape)
    write("a.tif", pages, ome((sizes(z=3, c=2, t=2**32 - 1), "<TiffData/>")))
    warning = clfleet("filter", "a.tif", "b.tif", COPY).stderr
    assert_series("b.tif", ("ome", axes, pages[:kept].reshape(*shape, 8, 9)))
    assert (f"of which {kept} make" in warning) == (kept < held)
    if kept < held:
        assert_same(read(clfleet, "a.tif", "--series=1")[0], pages[kept:])


def place(axis, index, name, count=2):
    uuid = f'<UUID FileName="{name}">urn:uuid:{index}</UUID>'
    return f'<TiffData First{axis}="{index}" IFD="0" PlaneCount="{count}">{uuid}</TiffData>'


def write_set(image, holder=None, names=None, **options):
    """A file for each time point. With `holder`, only that file has the description."""
    names = names or [f"t{t}.tif" for t in range(len(image))]
    inside = "".join(place("T", t, name, image.shape[1]) for t, name in enumerate(names))
    inside += "".join(
        f'<Plane TheZ="0" TheC="0" TheT="{t}" DeltaT="{t}"/>' for t in range(len(names))
    )
    pixels = sizes(z=image.shape[1], t=len(image)) + ' TimeIncrement="1"', inside
    if holder and holder not in names:
        Path(holder).write_text(ome(pixels, root='UUID="urn:uuid:companion"'))
    for t, name in enumerate(names):
        root = f'UUID="urn:uuid:{t}"'
        pointer = ome(root=root, after=f'<BinaryOnly MetadataFile="{holder}" UUID="urn:uuid:x"/>')
        text = pointer if holder not in (None, name) else ome(pixels, root=root)
        write(name, image[t], text, **options)


@pytest.mark.parametrize(
    "holder, options",
    [(None, {}), ("t1.tif", {"compression": "zlib"}), ("set.companion.ome", {"tile": (16, 16)})],
)
def test_a_set_is_read_whole_from_any_of_its_files(clfleet, noise, holder, options):
    image = noise((3, 2, 8, 9))
    write_set(image, holder, **options)
    for name in {"t0.tif", "t2.tif", holder or "t1.tif"}:
        assert clfleet("filter", clfleet.folder / name, "b.tif", COPY, "--tile=5").stderr == ""
        assert_series("b.tif", ("ome", "TZYX", image))
        assert "UUID" not in description("b.tif")


def test_a_file_that_was_renamed_is_known_by_its_uuid(clfleet, noise):
    image = noise((3, 2, 8, 9))
    write_set(image)
    Path("t1.tif").rename("other.tif")
    assert_same(clfleet.filter("other.tif", COPY), image.reshape(6, 8, 9))


def test_a_set_may_have_more_files_than_can_be_open(clfleet, noise):
    image = noise((150, 1, 8, 9))
    write_set(image, "set.ome", compression="zlib")
    result = clfleet("filter", "t7.tif", "out.npy", COPY, before=["prlimit", "--nofile=100"])
    assert result.stderr == ""
    assert_same(np.load("out.npy"), image[:, 0])


def test_a_missing_file_is_named_and_its_time_point_left_out(clfleet, noise):
    image = noise((4, 2, 8, 9))
    write_set(image)
    Path("t1.tif").unlink()
    assert "'t1.tif' is missing" in clfleet("filter", "t3.tif", "b.tif", COPY).stderr
    assert_series("b.tif", ("ome", "TZYX", image[[0, 2, 3]]))
    times = [(plane["TheT"], plane["DeltaT"]) for plane in elements("b.tif", "Plane")]
    assert times == [("0", "0"), ("1", "2"), ("2", "3")]
    assert "TimeIncrement" not in description("b.tif")


def test_one_file_of_a_set_keeps_the_name_of_its_channel(clfleet, noise):
    image = noise((2, 8, 9))
    inside = "".join(f'<Channel ID="Channel:0:{c}" Name="dye {c}"/>' for c in range(3))
    inside += "".join(place("C", c, f"c{c}.tif") for c in range(3))
    write("c1.tif", image, ome((sizes(z=2, c=3), inside)))
    assert "'c0.tif' and 1 more" in clfleet("filter", "c1.tif", "b.tif", COPY).stderr
    assert_series("b.tif", ("ome", "ZYX", image))
    assert [channel["Name"] for channel in elements("b.tif", "Channel")] == ["dye 1"]


def test_a_gap_along_z_is_refused(clfleet, noise):
    text = ome((sizes(z=3), "".join(place("Z", z, f"z{z}.tif", 1) for z in range(3))))
    for z in (0, 2):
        write(f"z{z}.tif", noise((8, 9)), text)
    assert "middle of its z axis" in clfleet.fails(1, "stats", "z0.tif")


@pytest.mark.parametrize("name", ["../t1.tif", "{folder}/t1.tif", "link.tif"])
def test_a_set_never_reaches_outside_its_folder(clfleet, noise, name):
    image = noise((2, 2, 8, 9))
    Path("set").mkdir()
    write("t1.tif", image[1], None)
    Path("set/link.tif").symlink_to("../t1.tif")
    inside = place("T", 0, "t0.tif") + place("T", 1, name.format(folder=clfleet.folder))
    write("set/t0.tif", image[0], ome((sizes(z=2, t=2), inside)))
    assert "is outside its folder" in clfleet.fails(1, "stats", "set/t0.tif")


def test_a_fault_in_another_file_of_the_set_names_that_file(clfleet, noise):
    image = noise((2, 2, 8, 9))
    write_set(image)
    Path("t1.tif").write_bytes(Path("t1.tif").read_bytes()[:100])
    line = clfleet.fails(1, "stats", "t0.tif")
    assert "t1.tif" in line and "truncated" in line
    write("t1.tif", image[1], ome((sizes(z=2), "<TiffData/>"), root='UUID="urn:uuid:other"'))
    line = clfleet.fails(1, "stats", "t0.tif")
    assert "t1.tif" in line and "from another set" in line
