"""Kernels as people write them, split over every driver with nothing declared."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as assert_equal
from PIL import Image
from scipy import ndimage

pytestmark = pytest.mark.unsanitized

OUT = "--out dst=out.npy"


def box_sum(image, mode="nearest"):
    return ndimage.correlate(image, np.ones((3, 3), int), mode=mode)


@pytest.fixture
def image(noise):
    return noise((67, 101), "u1").astype("i4")


def test_size_from_get_global_size_in_a_helper_with_a_seam_every_six(split, image):
    source = """
    int at(global const int *p, int x, int y) {
        int w = get_global_size(0), h = get_global_size(1);
        return p[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
    }
    kernel void k(global const int *src, global int *dst) {
        int x = get_global_id(0), y = get_global_id(1), sum = x % 6 * 10 + y % 6;
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
                sum += at(src, x + i, y + j);
        dst[y * get_global_size(0) + x] = sum;
    }"""
    best = "--halo src=1 --split dst"
    y, x = np.indices(image.shape)
    result = split(source, f"--global 101,67 {OUT} --tile 7", best, src=image)
    assert_equal(result, box_sum(image) + x % 6 * 10 + y % 6)


def test_size_from_scalars_in_a_guarded_range_with_borders_never_written(split, image):
    source = """
    __kernel void k(__global int *src, __global int *dst, const int w, unsigned int h) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
        dst[y * w + x] = src[(y - 1) * w + x] - src[(y + 1) * w + x];
    }"""
    best = "--halo src=1 --split dst"
    options = f"--global 112,72 --local 16,8 --arg w=101 --arg h=67 {OUT}"
    expected = np.zeros_like(image)
    expected[1:-1, 1:-1] = (image[:-2] - image[2:])[:, 1:-1]
    assert_equal(split(source, options, best, src=image), expected)


def test_each_group_stores_its_id(split):
    source = """kernel void k(global int *dst) {
        if (!get_local_id(0)) dst[get_group_id(0)] = get_group_id(0) + 100 * get_num_groups(0);
    }"""
    best = "--shape dst=16 --group-stride dst=1"
    options = f"--global 1024 --local 64 {OUT}"
    assert_equal(split(source, options, best), np.arange(16) + 1600)


@pytest.mark.parametrize(("group", "groups"), [(10, 10), (255, 7)])
def test_one_sum_for_each_group_through_local_arguments_and_arrays(split, group, groups):
    source = """kernel void k(global const int *src, local int *shared, global int *dst) {
        local int total[1];
        size_t me = get_local_id(0);
        shared[me] = src[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 0) {
            total[0] = 0;
            for (size_t i = 0; i < get_local_size(0); i++) total[0] += shared[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 1) dst[get_group_id(0)] = total[0];
    }"""
    best = f"--split src --shape dst={groups} --group-stride dst=1"
    data = np.arange(group * groups, dtype="i4")
    options = f"--global {data.size} --local {group} --local-mem shared={4 * group} {OUT}"
    assert_equal(split(source, options, best, src=data), data.reshape(groups, group).sum(1))


def test_overlapping_groups_in_a_range_larger_than_the_image(split, image):
    source = """kernel void k(global const int *src, global int *dst, int w, int h) {
        local int block[8][8];
        int i = get_local_id(0), j = get_local_id(1);
        int x = get_group_id(0) * 6 + i - 1, y = get_group_id(1) * 6 + j - 1;
        block[j][i] = src[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i > 0 && i < 7 && j > 0 && j < 7 && x < w && y < h) {
            int sum = 0;
            for (int n = 0; n < 9; n++) sum += block[j - 1 + n / 3][i - 1 + n % 3];
            dst[y * w + x] = sum;
        }
    }"""
    best = "--shape dst=67,101 --group-stride src=606 --halo src=1 --group-stride dst=606"
    options = f"--global 136,96 --local 8,8 --arg w=101 --arg h=67 {OUT}"
    assert_equal(split(source, options, best, src=image), box_sum(image))


def test_a_flat_range_divided_into_x_and_y(split, image):
    source = """kernel void k(global const int *src, global int *dst, int w) {
        int i = get_global_id(0), x = i % w, y = i / w;
        dst[i] = src[max(y - 1, 0) * w + x] + y;
    }"""
    best = "--stride src=1 --halo src=101,0 --stride dst=1"
    options = f"--global 6767 --arg w=101 {OUT}"
    y = np.arange(67)
    result = split(source, f"{options} --tile 997", best, src=image)
    assert_equal(result, image[np.maximum(y - 1, 0)] + y[:, None])


@pytest.mark.parametrize("shape", [(31, 100), (31, 25, 4)])
def test_four_pixels_for_each_item_and_a_vector_scalar(split, noise, shape):
    source = """kernel void k(global const uchar4 *src, global uchar4 *dst, uchar4 add, int3 v) {
        size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        dst[i] = src[i].wzyx + add + (uchar)(v.x * v.y + v.z);
    }"""
    best = "--split src --split dst"
    pixels = noise(shape)
    options = f"--global 25,31 {OUT} --arg add=1,2,3,0xFF --arg v=-2,3,7"
    expected = pixels.reshape(-1, 4)[:, ::-1] + np.array([2, 3, 4, 0], "u1")
    assert_equal(split(source, options, best, src=pixels), expected.reshape(shape))


def test_rows_along_dimension_0_with_arguments_by_position(split, image):
    source = """kernel void k(global const int *src, global int *dst) {
        size_t i = get_global_id(0) * get_global_size(1) + get_global_id(1);
        dst[i] = src[i] + get_global_id(0);
    }"""
    best = "--axis 0 --shape 1=67,101 --stride 0=101 --stride dst=101"
    options = "--global 67,101 --out 1=out.npy"
    result = split(source, options, best, src=image)
    assert_equal(result, image + np.arange(67)[:, None])


def test_a_padded_input_and_an_output_written_one_row_down(split, image):
    source = """kernel void k(global const int *src, global int *dst, int pitch) {
        int x = get_global_id(0), y = get_global_id(1), sum = 0;
        for (int n = 0; n < 9; n++) sum += src[(y + n / 3) * pitch + x + n % 3];
        dst[(y + 1) * pitch + x + 1] = sum;
    }"""
    best = "--stride src=103 --halo src=0,2 --stride dst=103 --offset dst=103"
    options = f"--global 101,67 --arg pitch=103 {OUT} --shape dst=69,103"
    result = split(source, options, best, src=np.pad(image, 1, "edge"))
    assert_equal(result, np.pad(box_sum(image), 1))


def test_a_volume_with_a_halo_of_planes(split, noise):
    source = """kernel void k(global const uchar *src, global int *dst) {
        size_t plane = get_global_size(0) * get_global_size(1), z = get_global_id(2);
        size_t i = z * plane + get_global_id(1) * get_global_size(0) + get_global_id(0);
        dst[i] = src[i] + (z ? src[i - plane] : get_work_dim());
    }"""
    best = "--halo src=1,0 --split dst"
    volume = noise((23, 7, 11))
    result = split(source, f"--global 11,7,23 {OUT}", best, src=volume)
    assert_equal(result, volume + np.concatenate([np.full((1, 7, 11), 3), volume[:-1]]))


@pytest.mark.parametrize("tile", [5, 40])
def test_a_flat_kernel_runs_on_each_plane_with_a_shared_table(split, noise, tile):
    source = """kernel void k(global const uchar *src, constant int *table, global int *dst) {
        int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0);
        dst[y * w + x] = table[src[max(y - 1, 0) * w + x]] + get_global_id(2) + get_global_size(2);
    }"""
    best = "--halo src=1,0 --split dst"
    stack, table = noise((9, 16, 12)), noise(256, "i2").astype("i4")
    options = f"--global 12,16 --per-plane {OUT} --tile {tile}"
    above = stack[:, np.maximum(np.arange(16) - 1, 0)]
    assert_equal(split(source, options, best, src=stack, table=table), table[above] + 1)


def test_an_output_that_is_also_read_keeps_what_the_kernel_skips(split, kernel, image):
    source = """kernel void k(global int *restrict dst) {
        size_t i = get_global_id(1) * 101 + get_global_id(0);
        if (i % 3) dst[i] += dst[i] + 1;
    }"""
    best = "--split dst"
    expected = np.where(np.arange(image.size).reshape(image.shape) % 3, 2 * image + 1, image)
    assert_equal(split(source, f"--global 101,67 {OUT}", best, dst=image), expected)
    assert_equal(np.load("dst.npy"), image)

    np.save("out.npy", image)
    assert_equal(kernel(source, "--global 101,67 --inout dst=out.npy"), expected)


def test_typedefs_attributes_comments_and_conditionals_around_parameters(split, image):
    source = """
    typedef int number;
    typedef __global const number *input;
    typedef struct { int low, high; } pair;
    #define OUTPUT(name) __global pair *const restrict name
    #define KERNEL __kernel void
    KERNEL k(input, OUTPUT(), number);  /* kernel void k(int decoy) { */
    __kernel void unused(__global int *a) { barrier(CLK_LOCAL_MEM_FENCE); a[0] = '{'; }
    #ifdef NEVER
    kernel void k(global float *src, global float *dst)
    #else
    __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void __attribute__((vec_type_hint(int)))
    k ( // ) {
        const input src, /* , ) */ OUTPUT(dst),
    #if defined(NEVER)
        long unused)
    #else
        number k_add)
    #endif
    #endif
    {
    #pragma OPENCL FP_CONTRACT OFF
        size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        dst[i].low = src[i], dst[i].high = k_add;
    }
    kernel void caller(global number *a, global pair *b) { if (a) k(a, b, 1); }
    """
    best = "--split src --split dst"
    options = f"k.cl:k --global 101,67 {OUT} --arg k_add=-7"
    result = split(source, options, best, src=image).view("i4")
    assert_equal(result, np.stack([image, np.full_like(image, -7)], -1))


def test_columns_are_sent_once_and_a_table_once_to_each_device(split, kernel, image, noise):
    source = """kernel void k(global const int *src, global const uchar *table, global int *dst) {
        size_t x = get_global_id(0), y = get_global_id(1);
        dst[y * 67 + x] = table[src[x * 101 + y]];
    }"""
    best = "--shape dst=101,67 --split dst"
    table = noise(256)
    options = f"--global 67,101 {OUT}"
    assert_equal(split(source, options, best, src=image, table=table), table[image.T])
    uploads = kernel.usage("bytes_in")
    assert sum(uploads) == image.nbytes + len(uploads) * table.nbytes


def test_atomic_counts_are_summed(split, image):
    source = """kernel void k(global const int *src, volatile global uint *dst) {
        atomic_inc(&dst[src[get_global_id(1) * 101 + get_global_id(0)]]);
    }"""
    best = "--split src --sum dst"
    counts = np.bincount(image.ravel(), minlength=256)
    options = f"--global 101,67 {OUT}"
    assert_equal(split(source, f"{options} --shape dst=256", best, src=image), counts)
    assert_equal(split(source, options, best, src=image, dst=np.full(256, 9, "u4")), counts + 9)


def test_a_cast_to_a_vector_in_a_tile_that_starts_at_element_4095(split):
    source = """kernel void k(global const float *src, global float *dst) {
        size_t i = get_global_id(0);
        dst[i] = ((global const float16 *)src)[i / 16].sf - ((global const float4 *)src)[i / 4].x;
    }"""
    best = "--halo src=15 --split dst"
    data = np.arange(16384, dtype="f4")
    result = split(source, f"--global 16384 {OUT} --tile 4095", best, src=data)
    assert_equal(result, data // 16 * 16 + 15 - data // 4 * 4)


@pytest.mark.parametrize(("rows", "tile"), [(12, 3), (100, 49)])
def test_odd_rows_of_bytes_and_tiles_thinner_than_the_halo(split, noise, rows, tile):
    source = """kernel void k(global const uchar *src, global uchar *dst) {
        int x = get_global_id(0), y = get_global_id(1), last = get_global_size(1) - 1;
        dst[y * 1001 + x] = src[max(y - 5, 0) * 1001 + x] ^ src[min(y + 5, last) * 1001 + x];
    }"""
    best = "--halo src=5 --split dst"
    pixels, y = noise((rows, 1001)), np.arange(rows)
    options = f"--global 1001,{rows} {OUT} --tile {tile}"
    expected = pixels[np.maximum(y - 5, 0)] ^ pixels[np.minimum(y + 5, rows - 1)]
    assert_equal(split(source, options, best, src=pixels), expected)


def test_a_prime_range_with_group_ids_and_no_local_size(split):
    source = """kernel void k(global uint *dst) {
        size_t step = get_num_groups(0) * get_local_size(0);
        dst[get_group_id(0) * get_local_size(0) + get_local_id(0)] = step + get_global_id(0);
    }"""
    best = "--shape dst=1009 --split dst"
    result = split(source, f"--global 1009 {OUT} --tile 100", best)
    assert_equal(result, np.arange(1009) + 1009)


@pytest.mark.parametrize(("local", "group"), [("", "id / 255"), ("--local 255", "get_group_id(0)")])
def test_small_tiles_far_into_a_long_range(split, local, group):
    source = """kernel void k(global uint *dst) {
        size_t id = get_global_id(0);
        dst[id] = GROUP + (int)id % 1001 + (id >> 17) + (id > 99999) + get_global_size(0) / 7;
    }"""
    i = np.arange(1200 * 255)
    best = f"--shape dst={i.size} --split dst"
    options = f"--global {i.size} {local} {OUT} --tile 2550"
    expected = i // 255 + i % 1001 + (i >> 17) + (i > 99999) + i.size // 7
    assert_equal(split(source, f"{options} -D 'GROUP={group}'", best), expected)


def test_a_large_output_of_odd_bytes_starts_as_zeros_in_every_tile(split):
    source = """kernel void k(global uchar *dst) {
        size_t i = get_global_id(0);
        if (i % 1000 < 500) dst[i] = 1;
    }"""
    best = "--split dst"
    size = 11_000_003
    result = split(source, f"--global {size} {OUT} --shape dst={size} --tile 1100007", best)
    assert_equal(result, np.arange(size) % 1000 < 500)


def test_names_that_are_also_built_in_functions(kernel):
    source = "kernel void k(global int *length, int step) { length[get_global_id(0)] = step; }"
    options = "--global 2 --out length=out.npy --arg step=3"
    assert list(kernel(source, options)) == [3, 3]


def test_more_rows_than_a_gpu_has_groups(split):
    source = """kernel void k(global uint *dst) {
        dst[get_global_id(1)] = get_group_id(1) + get_num_groups(1) + get_global_size(0);
    }"""
    best = "--split dst"
    options = f"--global 1,600000 --local 1,1 {OUT} --shape dst=600000,1 --tile 150000"
    assert_equal(split(source, options, best).ravel(), np.arange(600000) + 600001)


def test_a_long_third_dimension_that_is_not_cut(split):
    source = """kernel void k(global uint *dst) {
        size_t z = get_global_id(2);
        dst[get_global_id(0) * 140000 + z] = get_num_groups(2) / 3 + get_group_id(2) / 5 + z % 7;
    }"""
    best = "--shape dst=4,140000 --stride dst=140000"
    options = f"--global 4,1,140000 --local 1,1,1 --axis 0 {OUT} --tile 1"
    z = np.arange(140000)
    result = split(source, options, best)
    assert_equal(result, [140000 // 3 + z // 5 + z % 7] * 4)


def test_one_colour_image_serves_every_plane_of_a_stack_as_deep_as_it_is_high(split, kernel, noise):
    source = """
    kernel void k(global const uchar4 *flat, global const uchar4 *src, global uchar4 *dst) {
        size_t i = get_global_id(1) * 16 + get_global_id(0);
        dst[i] = src[i] ^ flat[i];
    }"""
    best = "--split src --split dst"
    flat, stack = noise((16, 16, 4)), noise((16, 16, 16, 4))
    options = f"--global 16,16 --per-plane {OUT}"
    assert_equal(split(source, options, best, flat=flat, src=stack), stack ^ flat)
    message = kernel.fails(
        2, source, f"{options} --shape dst=16,16,16,4", flat=stack[:15], src=stack
    )
    assert "`flat` is a stack of another depth" in message


def test_rgb_bytes_in_a_range_rounded_up_to_a_required_local_size(split, noise):
    source = """#define APPLY(k, x) k(x)
    kernel __attribute__((reqd_work_group_size(8, 4, 1)))
    void k(global const uchar *src, global uchar *dst) { _Pragma("OPENCL FP_CONTRACT OFF")
        int x = get_global_id(0), y = get_global_id(1), i = y * 30 + x;
        if (x < 30 && y < 29) vstore3(APPLY(abs, vload3(i, src)).zyx, i, dst);
    }"""
    best = "--stride src=90 --stride dst=90"
    pixels = noise((29, 30, 3))
    Image.fromarray(pixels).save("in.png")
    options = f"--global 32,32 --in src=in.png {OUT}"
    assert_equal(split(source, f"{options} -cl-fast-relaxed-math", best), pixels[..., ::-1])


def test_a_kernel_that_calls_another_through_a_macro(split):
    source = """kernel void inner(global int *dst) { dst[get_global_id(0)] = get_global_size(0); }
    #define IMPLEMENTATION inner
    kernel void outer(global int *dst) { IMPLEMENTATION(dst); }"""
    best = "--shape dst=100 --split dst"
    options = f"k.cl:outer --global 100 {OUT}"
    assert_equal(split(source, options, best), [100] * 100)
