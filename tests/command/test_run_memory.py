"""With nothing declared, a launch needs no more of a device than its footprint does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as assert_equal

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("two_copying")]

OUT = "--out dst=out.npy"


def test_a_thin_volume_is_cut_between_its_planes_if_it_does_not_fit(kernel, noise):
    source = """kernel void k(global const int *src, global int *dst) {
        size_t i = (get_global_id(2) * 256 + get_global_id(1)) * 256 + get_global_id(0);
        dst[i] = ~src[i];
    }"""
    volume = noise((2, 256, 256), "i4")
    result = kernel(source, f"--global 256,256,2 {OUT} --device-memory 640K", src=volume)
    assert_equal(result, ~volume)


def test_a_stencil_of_distant_rows_needs_room_only_for_their_span(kernel, noise):
    source = """kernel void k(global const int *src, global int *dst) {
        int x = get_global_id(0), y = get_global_id(1), mixed = 0;
        for (int j = -100; j <= 100; j += 100) mixed ^= src[clamp(y + j, 0, 511) * 256 + x];
        dst[y * 256 + x] = mixed;
    }"""
    image, y = noise((512, 256), "i4"), np.arange(512)
    result = kernel(source, f"--global 256,512 {OUT} --device-memory 384K", src=image)
    assert_equal(result, image[np.maximum(y - 100, 0)] ^ image ^ image[np.minimum(y + 100, 511)])


def test_a_table_that_fits_is_not_kept_off_the_device_by_indices_that_are_never_used(kernel, noise):
    source = """kernel void k(global const ushort *src, global const int *table, global int *dst) {
        dst[get_global_id(0)] = table[4 * src[get_global_id(0)]];
    }"""
    table, indices = noise(160_000, "i4"), noise(1000, "u2") % 40_000
    options = f"--global 1000 {OUT} --device-memory 1M"
    assert_equal(kernel(source, options, src=indices, table=table), table[4 * indices.astype(int)])


def test_a_trusted_declaration_spares_the_pad_for_a_bound_that_is_data(kernel, noise):
    source = """kernel void k(global const int *src, global const int *count, global int *dst) {
        int i = get_global_id(0);
        if (i < *count) dst[i] = ~src[i];
    }"""
    data, count = noise(1 << 17, "i4"), np.array([1 << 17], "i4")
    options = f"--global {1 << 18} {OUT} --shape dst={data.size} --stride src=1 --stride dst=1"
    result = kernel(source, f"{options} --trust --device-memory 256K", src=data, count=count)
    assert_equal(result, ~data)


def test_a_write_far_past_the_end_lands_in_a_pad(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        dst[get_global_id(0)] = 1;
        if (src[0]) dst[get_global_id(0) + 6000000] = 2;
    }"""
    options = f"--global 1000 {OUT} --shape dst=1000"
    assert "past the end of `dst`" in kernel.fails(2, source, options, src=np.ones(1, "i4"))


def test_an_index_that_would_wrap_is_left_to_the_data_that_guards_it(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        uint i = get_global_id(0);
        dst[i] = src[i] ? src[i - 1] : -1;
    }"""
    data = np.arange(1000, dtype="i4")
    assert_equal(kernel(source, f"--global 1000 {OUT} --tile 100", src=data), data - 1)
    assert sum(kernel.usage("tiles")) == 10


def test_a_histogram_with_as_many_bins_as_planes_counts_them_all(kernel, noise):
    source = """kernel void k(global const float *src, global uint *dst) {
        atomic_inc(dst + (int)src[get_global_id(1) * 8 + get_global_id(0)]);
    }"""
    stack = noise((16, 8, 8)) % 16
    result = kernel(
        source, f"--global 8,8 --per-plane {OUT} --shape dst=16", src=stack.astype("f4")
    )
    assert_equal(result, np.bincount(stack.ravel(), minlength=16))
