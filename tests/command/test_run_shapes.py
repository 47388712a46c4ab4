"""An output's shape, where none is given."""

import numpy as np
import pytest

# Work-items with x < w and y < h write element `first + x * across + y * down`.
SOURCE = """kernel void k(global const uchar *src, global T *dst, int w, int h,
                          int first, int across, int down) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) dst[first + x * across + y * down] = 1;
}"""


def options(size, written, rest=""):
    names = "w", "h", "first", "across", "down"
    values = " ".join(f"--arg {name}={value}" for name, value in zip(names, written, strict=True))
    return f"--global {size} --out dst=out.npy {values} {rest}" + " -DT=uchar" * ("-DT" not in rest)


@pytest.mark.parametrize(
    ("given", "size", "written", "rest", "expected"),
    [
        pytest.param((6, 8), "8,6", (8, 6, 0, 1, 8), "", (6, 8), id="pointwise"),
        pytest.param((6, 8), "8,6", (8, 6, 0, 6, 1), "", (8, 6), id="transposed"),
        pytest.param((6, 8), "8,6", (8, 6, 0, 6, 1), "--stride src=8", (6, 8), id="declared"),
        pytest.param((6, 8), "8,6", (8, 6, 0, 6, 1), "--shape dst=48", (48,), id="given"),
        pytest.param((6, 8), "8,6", (6, 4, 9, 1, 8), "", (6, 8), id="borders unwritten"),
        pytest.param((6, 8), "8,6", (8, 5, 0, 1, 8), "", (6, 8), id="last row unwritten"),
        pytest.param((6, 8), "8,6", (4, 3, 0, 1, 4), "", (3, 4), id="halved"),
        pytest.param((7, 8), "8,7", (8, 4, 0, 1, 8), "", (4, 8), id="odd rows halved"),
        pytest.param((3, 4), "8,6", (8, 6, 0, 1, 8), "", (6, 8), id="doubled"),
        pytest.param((5, 7), "8,6", (7, 5, 0, 1, 7), "", (5, 7), id="range rounded up"),
        pytest.param((6, 8), "48", (48, 1, 0, 1, 0), "", (6, 8), id="flat range"),
        pytest.param((6, 2, 4), "8,6", (8, 6, 0, 1, 8), "", (6, 2, 4), id="channels"),
        pytest.param((2, 6, 8), "8,6", (8, 6, 0, 6, 1), "--per-plane", (2, 8, 6), id="planes"),
        pytest.param((6, 8), "8,6", (8, 6, 0, 6, 1), "-DT=uchar4", (8, 6, 4), id="vectors"),
    ],
)
def test_the_shape_is_that_of_what_is_written(kernel, given, size, written, rest, expected):
    result = kernel(SOURCE, options(size, written, rest), src=np.zeros(given, "u1"))
    assert result.shape == expected


def test_a_shape_that_is_not_evident_is_asked_for(kernel):
    message = kernel.fails(2, SOURCE, options("8,6", (8, 6, 11, 1, 10)), src=np.zeros(5, "u1"))
    assert "shape of `dst` is not evident" in message and "--shape dst=" in message
