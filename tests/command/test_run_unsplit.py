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
    assert_equal(kernel(source, f"{OPTIONS} --check", src=DATA), np.argsort(DATA))
    assert sum(kernel.usage("tiles")) == 1
    (warning,) = kernel.warnings
    assert all(word in warning for word in ("warning", "unsplit", "`dst`"))
    large = np.arange(1 << 18, dtype="i4")
    options = f"--global {large.size} --out dst=out.npy --device-memory 1M"
    message = kernel.fails(1, source, options, src=large)
    assert all(words in message for words in ("unsplit", "`dst`", "needs 2097152 bytes"))


def test_stores_to_an_input_keep_a_kernel_whole_only_if_tiles_may_share_them(kernel):
    source = """kernel void k(global int *src, global const int *at, global int *dst, int by_data) {
        size_t i = get_global_id(0), place = by_data ? at[i] : 999 - i;
        src[place] += 1;
        dst[i] = src[place];
    }"""
    for by_data, tiles in ((0, 10), (1, 1)):
        options = f"{OPTIONS} --arg by_data={by_data}"
        result = kernel(source, options, src=DATA, at=np.arange(1000, dtype="i4")[::-1])
        assert_equal(result, DATA[::-1] + 1)
        assert sum(kernel.usage("tiles")) == tiles
    assert "unsplit" in kernel.warnings[-1] and "`src`" in kernel.warnings[-1]


@pytest.mark.parametrize(
    ("counter", "options", "cause"),
    [
        pytest.param("next", "--shape next=1 --out next=next.npy", "`next`", id="an argument"),
        pytest.param("&count", "--null next -cl-std=CL2.0", "program scope", id="a variable"),
    ],
)
def test_tickets_from_one_counter_are_all_different(kernel, two_copying, counter, options, cause):
    source = f"""{"global int count;" * (counter == "&count")}
    kernel void k(global int *dst, global int *next) {{
        dst[get_global_id(0)] = atomic_inc({counter});
    }}"""
    # No device's usual work-group divides this range.
    cut = "--global 1001 --out dst=out.npy --tile 100 --shape dst=1001 --split dst"
    assert sorted(kernel(source, f"{cut} {options}")) == list(range(1001))
    assert any("unsplit" in line and cause in line for line in kernel.warnings)


def test_a_kernel_with_inline_assembly_is_split_only_with_trust(kernel, two_copying):
    source = """kernel void k(global int *dst) {
        __asm__ volatile("" ::: "memory");
        dst[get_global_id(0)] = get_global_id(0);
    }"""
    options = f"{OPTIONS} --local 10 --shape dst=1000 --split dst"
    assert_equal(kernel(source, options), range(1000))
    assert sum(kernel.usage("tiles")) == 1
    assert any("unsplit" in line and "assembly" in line for line in kernel.warnings)
    assert_equal(kernel(source, f"{options} --trust"), range(1000))
    assert sum(kernel.usage("tiles")) == 10 and kernel.warnings == []


def test_without_clang_a_kernel_is_split_only_with_trust(kernel, two_copying, cache, monkeypatch):
    monkeypatch.setenv("CLFLEET_CLANG", "./absent")
    source = """kernel void k(global const int *src, global int *dst) {
        dst[get_global_id(0)] = -src[get_global_id(0)];
    }"""
    assert_equal(kernel(source, OPTIONS, src=DATA), -DATA)
    assert sum(kernel.usage("tiles")) == 1
    assert "unsplit" in kernel.warnings[0] and "clang" in kernel.warnings[0].lower()
    options = f"{OPTIONS} --local 10 --split src --split dst --trust"
    assert_equal(kernel(source, options, src=DATA), -DATA)
    assert sum(kernel.usage("tiles")) == 10 and kernel.warnings == []


def test_a_kernel_with_local_memory_that_can_not_be_analysed_needs_a_local_size(
    kernel, two_copying
):
    source = """kernel void k(global int *dst) {
        local int held[10];
        __asm__ volatile("" ::: "memory");
        held[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        dst[get_global_id(0)] = held[9 - get_local_id(0)];
    }"""
    options = f"{OPTIONS} --shape dst=1000"
    assert "--local" in kernel.fails(2, source, options)
    assert_equal(kernel(source, f"{options} --local 10")[:10], range(9, -1, -1))


def test_a_kernel_made_by_a_macro_is_split_in_whole_size_buffers(kernel, monkeypatch):
    source = """
    #define MAKE(name, T) kernel void name##_##T(global const T *src, global T *dst) { \\
        dst[get_global_id(0)] = src[get_global_id(0)] + get_global_size(0); }
    MAKE(add, int)"""
    for force_copy in "01":
        monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
        result = kernel(source, f"{OPTIONS} --check", src=DATA)
        assert_equal(result, DATA + 1000)
        assert all(kernel.usage("tiles"))
        assert "`add_int`" in kernel.warnings[0] and "whole arrays" in kernel.warnings[0]
    assert sum(kernel.usage("bytes_in")) == DATA.nbytes


def test_a_whole_argument_that_fits_no_device_is_named(kernel):
    source = """kernel void k(global const int *table, global int *dst) {
        dst[get_global_id(0)] = table[table[0]];
    }"""
    options = f"{OPTIONS} --device-memory 1M"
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
    options = "--out dst=out.npy --global {0} -DMEMORY={1}"
    assert kernel(source, options.format(65537, "private")).max() == 1
    assert "groups of 1 x 1 x 1, which is slow" in kernel.warnings[0]
    assert kernel(source, options.format(1000, "local")).max() == 250
    assert "local memory" in kernel.warnings[0] and "250 x 1 x 1" in kernel.warnings[0]


def test_a_macro_that_the_driver_takes_from_the_environment_keeps_a_kernel_whole(
    kernel, two_copying, cache, monkeypatch
):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-DREACH=150")
    source = """#ifndef REACH
    #define REACH 0
    #endif
    kernel void k(global const int *src, global int *dst) {
        dst[get_global_id(0)] = src[min((int)get_global_id(0) + REACH, 999)];
    }"""
    result = kernel(source, f"{OPTIONS} --shape dst=1000", src=DATA)
    assert_equal(result, DATA[np.minimum(np.arange(1000) + 150, 999)])
    assert "POCL_EXTRA_BUILD_FLAGS" in kernel.warnings[-1]
