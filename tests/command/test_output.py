"""An output appears whole or not at all, and neither file has to fit in memory."""

import fcntl
import json
import math
import os
import pty
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile


@pytest.mark.parametrize("name, cause", [("no/b.tif", "No such file"), ("d.tif", "Is a directory")])
def test_an_unwritable_output(clfleet, noise, name, cause):
    np.save("a.npy", noise((8, 8)))
    Path("d.tif").mkdir()
    for arguments in ([name], ["b.npy", "--report", name]):
        line = clfleet.fails(1, "filter", "a.npy", *arguments, "gaussian=1")
        assert f"cannot write '{name}'" in line and cause in line


@pytest.mark.parametrize("name", ["b.npy", "b.tif", "b.png", "b.pgm"])
def test_running_out_of_space_leaves_the_earlier_file(clfleet, noise, name):
    image = noise((3000, 3000))
    clfleet.filter(image, "gaussian=0")  # The driver's cache must be written before the limit.
    Path(name).write_text("earlier")
    limit = ["prlimit", f"--fsize={image.size - 50}"]
    line = clfleet.fails(1, "filter", "in.npy", name, "gaussian=0", before=limit)
    assert f"cannot write '{name}': File too large" in line


@pytest.mark.parametrize("name", ["b.npy", "b.tif", "b.jpg"])
def test_a_full_disk_is_named(clfleet, noise, name):
    np.save("a.npy", noise((8, 8)))
    Path(name).symlink_to("/dev/full")
    assert "No space left" in clfleet.fails(1, "filter", "a.npy", name, "gaussian=1")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_earlier_file(clfleet, ending):
    np.lib.format.open_memmap("a.npy", "w+", "u1", (1 << 20, 1 << 14))  # Sparse.
    Path("b.npy").write_text("earlier")
    default_signals = ["env", "--default-signal"]
    with clfleet.start("filter", "a.npy", "b.npy", "gaussian=4", before=default_signals) as process:
        while not any(path.stat().st_size > 1 << 20 for path in Path().glob(".clfleet-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert Path("b.npy").read_text() == "earlier"
    assert len(list(Path().glob(".clfleet-*"))) == (ending == signal.SIGKILL)


def test_the_output_may_be_the_input_even_through_a_link(clfleet, noise):
    expected = clfleet.filter(noise((200, 90)), "gaussian=3", "--border=wrap")
    Path("in.npy").chmod(0o640)
    Path("link.npy").symlink_to("in.npy")
    clfleet("filter", "in.npy", "link.npy", "gaussian=3", "--border=wrap", "--tile=8")
    np.testing.assert_array_equal(np.load("in.npy"), expected)
    assert Path("link.npy").is_symlink() and Path("in.npy").stat().st_mode & 0o777 == 0o640


def test_a_link_to_nothing_yet_is_followed(clfleet, noise):
    Path("out.npy").symlink_to("target.npy")
    clfleet.filter(noise((8, 8)), "gaussian=1")
    assert Path("out.npy").is_symlink() and np.load("target.npy").shape == (8, 8)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_a_report_can_be_appended_to_a_log(clfleet, noise, name):
    np.save("a.npy", noise((8, 8)))
    Path("log").write_text("earlier\n")
    append = ["sh", "-c", 'exec "$@" >>log', "sh"]
    clfleet("filter", "a.npy", "b.npy", "gaussian=1", "--report", name, before=append)
    first, report = Path("log").read_text().split("\n", 1)
    assert first == "earlier" and json.loads(report)["wall_s"] > 0


def build_beforehand(clfleet, step):
    """A kernel's first build takes memory of its own."""
    clfleet.filter(np.zeros((40, 20000), "u1"), step, "--devices=cpu")


@pytest.mark.unsanitized
def test_one_huge_compressed_strip_is_not_held_in_memory(clfleet, noise):
    image = np.tile(noise((400, 20000)), (50, 1))
    tifffile.imwrite("a.tif", image, compression="packbits", rowsperstrip=len(image))
    build_beforehand(clfleet, "gaussian=0")
    arguments = ("b.npy", "gaussian=0", "--devices=cpu")
    result = clfleet("filter", "a.tif", *arguments, before=["time", "--format=%M"])
    assert int(result.stderr) * 1024 < image.size
    assert np.array_equal(np.load("b.npy", mmap_mode="r"), image)
    for name in ("a.tif", "b.npy"):
        Path(name).unlink()


def test_progress_is_drawn_only_on_a_terminal(clfleet, noise):
    np.save("a.npy", noise((200, 90)))
    arguments = ("filter", "a.npy", "b.npy", "gaussian=1", "--devices=cpu")
    assert clfleet(*arguments).stderr == ""
    terminal, inner = pty.openpty()
    clfleet(*arguments, stderr=inner)
    os.close(inner)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
    os.close(terminal)
    assert b"  0%" in shown and b"#] 100%" in shown and shown.endswith(b" \r")


@pytest.fixture
def disk():
    """Tests that write 4 GiB take turns, so that the temporary folder needs room for only one."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.mark.unsanitized
def test_an_image_past_4_gib_streams_into_bigtiff_in_little_memory(clfleet, disk):
    image = np.lib.format.open_memmap("a.npy", "w+", "u1", (66000, 66000))  # Sparse.
    image[-1, -40:] = image[-2, -40:] = 200
    del image
    build_beforehand(clfleet, "gaussian=0.3")
    arguments = ("b.tif", "gaussian=0.3", "--devices=cpu")
    result = clfleet("filter", "a.npy", *arguments, before=["time", "--format=%M"])
    assert int(result.stderr) < 512 * 1024
    blurred = tifffile.memmap("b.tif", mode="r")
    assert (blurred[-1, -1], blurred[-3, -1], blurred[-1, -50]) == (200, 1, 0)
    Path("b.tif").unlink()


@pytest.mark.unsanitized
@pytest.mark.filterwarnings("ignore:.*truncating ImageJ file")
def test_an_imagej_stack_past_4_gib_has_one_page_as_imagej_expects(clfleet, noise, disk):
    shape, last = (550, 2, 2000, 2000), noise((2000, 2000))
    metadata = {"axes": "ZCYX", "spacing": 0.5}
    stack = tifffile.memmap("a.tif", shape=shape, dtype="u1", imagej=True, metadata=metadata)
    stack[-1, -1] = last  # The rest is sparse.
    del stack
    build_beforehand(clfleet, "gaussian=0")
    with tifffile.TiffFile("a.tif") as tiff:
        assert (len(tiff.pages), tiff.is_bigtiff) == (1, False)
    result = clfleet(
        "filter", "a.tif", "b.tif", "gaussian=0", "--devices=cpu", before=["time", "-f%M"]
    )
    assert int(result.stderr) < 512 * 1024
    with tifffile.TiffFile("b.tif") as tiff:
        assert (len(tiff.pages), tiff.is_bigtiff) == (1, False)
        assert (tiff.series[0].shape, tiff.series[0].axes) == (shape, "ZCYX")
        assert tiff.imagej_metadata["spacing"] == 0.5
    result = tifffile.memmap("b.tif", mode="r")
    assert np.array_equal(result[-1, -1], last) and not result[-1, 0].any()
    Path("b.tif").unlink()


@pytest.mark.parametrize(
    "planes, name_bytes, big", [(4080, 0, False), (4095, 0, True), (4080, 16 << 20, True)]
)
def test_directories_and_the_description_count_towards_bigtiff(clfleet, planes, name_bytes, big):
    """The pixels alone would fit. The output's header is enough to tell."""
    shape = (planes, 1, 1048832)
    metadata = {"name": "x" * name_bytes}
    tifffile.imwrite("a.tif", shape=shape, dtype="u1", metadata=metadata, truncate=True)  # Sparse.
    assert math.prod(shape) < 2**32
    header = clfleet.first_bytes("filter", "a.tif", "b.tif", "gaussian=0")
    assert (b"+" in header) == big
