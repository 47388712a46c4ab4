"""A number that is typed with a decimal comma never becomes two numbers in silence."""

import re

import numpy as np
import pytest

IMAGE = np.arange(12, dtype="f4").reshape(3, 4)
SCALE = "kernel void k(global float *out, float factor) { *out = factor; }"


@pytest.mark.parametrize("value", ["0,5", "-0,5", "0,125", "1,5", "2,25", "1,05", "1,050"])
def test_a_gain_that_looks_like_a_decimal_is_refused_and_both_advices_work(clfleet, value):
    line = clfleet.fails(2, "filter", "a.npy", "b.npy", f"gain={value}")
    assert "decimal comma" in line
    decimal, pair = re.findall(r"write (gain=[-+.,\d]*\d)", line)
    factor, offset = map(int, value.split(","))
    expected = IMAGE * float(value.replace(",", "."))
    np.testing.assert_allclose(clfleet.filter(IMAGE, decimal), expected, 1e-6)
    np.testing.assert_array_equal(clfleet.filter(IMAGE, pair), IMAGE * factor + offset)


@pytest.mark.parametrize(
    "step, warns",
    [
        *((step, True) for step in ("gain=2,10", "gain=1,125", "gain=-1,5")),
        *((step, True) for step in ("gaussian=2,5", "gaussian=0,5")),
        *((step, False) for step in ("gain=-1,255", "gain=-1,1", "gain=1,+5", "gain=1.0,5")),
        ("gaussian=2,+5", False),
    ],
)
def test_other_pairs_are_two_numbers_with_a_warning_if_they_could_be_one(clfleet, step, warns):
    expected = clfleet.filter(IMAGE, step + ".0")
    log = clfleet("filter", "in.npy", "b.npy", step).stderr
    assert ("decimal comma" in log and step.replace(",", ".") in log) if warns else log == ""
    np.testing.assert_array_equal(np.load("b.npy"), expected)


@pytest.mark.parametrize(
    "line, advice",
    [
        ("filter a.npy b.npy threshold=0,5", "as in 0.5"),
        ("filter a.npy b.npy threshold=1,000", "1.000, and thousands have no mark, as in 1000"),
        ("filter a.npy b.npy gamma=2,2", "as in 2.2"),
        ("filter a.npy b.npy gaussian=1,05", "write gaussian=1.05"),
        ("filter a.npy b.npy gaussian=1,5,2,5", "a decimal has a point"),
        ("filter a.npy b.npy gain=1,5,10", "a decimal has a point"),
        ("matmul a.npy b.npy c.npy --alpha -0,5", "as in -0.5"),
        ("matmul a.npy b.npy c.npy --add c.npy --beta 0,5", "as in 0.5"),
        ("devices --device-memory 1,5G", "as in 1.5G"),
        ("tune --budget 1,5", "as in 1.5"),
        ("tune --tolerance 1,5e-6", "as in 1.5e-6"),
    ],
)
def test_where_one_number_is_taken_the_error_has_it_with_a_point(clfleet, line, advice):
    assert advice in clfleet.fails(2, *line.split())


def test_a_kernels_scalar_is_refused_and_a_macro_is_warned_of(kernel):
    options = "--global 1 --out out=out.npy --shape out=1 --split out --arg factor="
    assert "as in 0.5" in kernel.fails(2, SCALE, options + "0,5")
    kernel(SCALE, options + "0.5 -D GAIN=0,5")
    assert ["GAIN=0,5" in line and "write 0.5" in line for line in kernel.warnings] == [True]
