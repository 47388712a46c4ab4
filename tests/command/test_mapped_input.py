"""A stack whose windows span many bytes of planes is mapped, where others are streamed."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

MAPPED = {"CLFLEET_STREAM_SPAN": "0"}
BLUR = "gaussian=1,1,1"


def save_with_holes(name, stack):
    tifffile.imwrite(name, stack, photometric="minisblack", extratags=[(42113, "s", 0, "7")])


SAVERS = {
    "plain.npy": np.save,
    "fortran.npy": lambda name, stack: np.save(name, np.asfortranarray(stack)),
    "swapped.npy": lambda name, stack: np.save(name, stack.astype(">u2")),
    "packed.tif": lambda name, stack: tifffile.imwrite(name, stack, compression="zlib"),
    "holes.tif": save_with_holes,
}


@pytest.mark.parametrize("name", SAVERS)
def test_the_result_is_that_of_a_stream(clfleet, noise, name):
    generator = np.random.default_rng(22)
    for border in ("reflect", "wrap"):
        SAVERS[name](name, noise(generator.integers((5, 5, 5), (14, 50, 50)), "u2") % 3000)
        line = (BLUR, f"--border={border}", f"--tile={generator.integers(1, 5)}")
        np.testing.assert_array_equal(
            clfleet.filter(name, *line, **MAPPED), clfleet.filter(name, *line), strict=True
        )


def test_planes_larger_than_the_device_go_in_blocks(clfleet, follows, noise):
    stack = noise((10, 300, 400), "u2")
    whole = follows(stack, BLUR)
    for variables in ({}, MAPPED):
        result = clfleet.filter(stack, BLUR, "--device-memory=1M", **variables)
        np.testing.assert_array_equal(result, whole)


def test_a_mapped_file_can_be_replaced(clfleet, noise):
    expected = clfleet.filter(noise((6, 20, 30), "u2"), BLUR)
    shutil.copy("in.npy", "a.npy")
    clfleet("filter", "a.npy", "a.npy", BLUR, **MAPPED)
    np.testing.assert_array_equal(np.load("a.npy"), expected)


def test_alpha_and_a_projection_go_with_it(clfleet, noise):
    tifffile.imwrite("a.tif", noise((5, 9, 11, 4)), photometric="rgb", extrasamples=["unassalpha"])
    line = ("dilate=3,1,1", "project=min", "--border=constant")
    clfleet("filter", "a.tif", "b.tif", *line)
    clfleet("filter", "a.tif", "c.tif", *line, **MAPPED)
    assert Path("b.tif").read_bytes() == Path("c.tif").read_bytes()


def test_only_windows_that_span_512_mib_need_a_copy(clfleet):
    """The copy is refused at once, as on a full disk. So is a stream's first write."""
    np.lib.format.open_memmap("a.npy", "w+", ">u2", (520, 1024, 512)).flush()
    limit = {"before": ("prlimit", f"--fsize={8 << 20}")}
    for size, copies in ((513, True), (3, False)):
        result = clfleet.run("filter", "a.npy", "b.npy", f"dilate={size},1,1", **limit)
        assert result.returncode == 1 and "File too large" in result.stderr
        assert (f"needs a temporary file of {520 << 20} bytes" in result.stderr) == copies
