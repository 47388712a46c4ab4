"""What can't be split safely, or not into small buffers, still runs, and says why."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as assert_equal

pytestmark = pytest.mark.usefixtures("all_devices")

DATA = np.random.default_rng(1).permutation(1000).astype("i4")
OPTIONS = "--global 1000 --out dst=out.npy --tile 100"


def test_scattered_writes_run_on_one_device(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        dst[src[get_global_id(0)]] = get_global_id(0);
    }"""
    assert_equal(kernel(source, f"{OPTIONS} --split src --check", src=DATA), np.argsort(DATA))
    assert sum(kernel.usage("tiles")) == 1
    (warning,) = kernel.warnings
    assert all(word in warning for word in ("warning", "unsplit", "`dst`", "--split", "--sum"))


def test_a_kernel_that_stores_to_a_whole_input_runs_on_one_device(kernel):
    source = """kernel void k(global int *src, global int *dst) {
        size_t i = get_global_id(0);
        src[999 - i] += 1;
        dst[i] = src[999 - i];
    }"""
    assert_equal(kernel(source, f"{OPTIONS} --split dst", src=DATA), DATA[::-1] + 1)
    assert sum(kernel.usage("tiles")) == 1
    assert "writes `src`" in kernel.warnings[0]


def test_a_kernel_made_by_a_macro_is_split_in_whole_size_buffers(kernel, monkeypatch):
    source = """
    #define MAKE(name, T) kernel void name##_##T(global const T *src, global T *dst) { \\
        dst[get_global_id(0)] = src[get_global_id(0)] + get_global_size(0); }
    MAKE(add, int)"""
    for force_copy in "01":
        monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
        result = kernel(source, f"{OPTIONS} --split src --split dst --check", src=DATA)
        assert_equal(result, DATA + 1000)
        assert all(kernel.usage("tiles"))
        assert "`add_int`" in kernel.warnings[0] and "whole arrays" in kernel.warnings[0]
    assert sum(kernel.usage("bytes_in")) == DATA.nbytes


def test_a_whole_argument_that_fits_no_device_is_named(kernel):
    source = """kernel void k(global const int *table, global int *dst) {
        dst[get_global_id(0)] = table[0];
    }"""
    options = f"{OPTIONS} --shape dst=1000 --split dst --device-memory 1M"
    message = kernel.fails(1, source, options, table=np.zeros(1 << 19, "i4"))
    assert "2097152 of them for the whole of `table`" in message


def test_image_objects_are_refused(kernel):
    source = (
        "kernel void k(read_only image2d_t src, global int *dst) { *dst = get_image_width(src); }"
    )
    assert "`src` is of type image2d_t: image objects" in kernel.fails(1, source, OPTIONS)


def test_a_local_size_that_is_slow_or_may_be_wrong_is_pointed_out(kernel):
    source = """kernel void k(global int *dst) { MEMORY int one[1]; one[0] = 1;
        dst[get_global_id(0)] = get_local_id(0) + one[0]; }"""
    options = "--out dst=out.npy --split dst --global {0} --shape dst={0} -DMEMORY={1}"
    assert kernel(source, options.format(65537, "private")).max() == 1
    assert "groups of 1 x 1 x 1, which is slow" in kernel.warnings[0]
    assert kernel(source, options.format(1000, "local")).max() == 250
    assert "local memory" in kernel.warnings[0] and "250 x 1 x 1" in kernel.warnings[0]
