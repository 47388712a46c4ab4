"""--check catches a wrong declaration, and says what would be right."""

import signal

import numpy as np
import pytest

ROWS = """kernel void k(global const T *src, global T *dst) {
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
    dst[y * w + x] = RESULT;
}"""
ROW = "src[clamp(y + (n), 0, h - 1) * w + x]"
IMAGE = np.random.default_rng(3).random((90, 40), "f4")


def options(result, rest, c_type="float", size="40,90"):
    return (
        f"--global {size} --out dst=out.npy --check -DT={c_type} -D 'ROW(n)={ROW}' "
        f"-D 'RESULT={result}' {rest}"
    )


@pytest.mark.parametrize(
    ("result", "declared", "smallest", "first"),
    [
        ("ROW(-3) + ROW(3)", "2", "3", "element 0 of `dst` (at [0, 0])"),
        ("ROW(-5) + ROW(2)", "0,9", "5,2", "element 40 of `dst` (at [1, 0])"),
        ("fmin(ROW(0), ROW(1))", "0", "0,1", "of `dst` (at [0, "),
        ("ROW(0) + 0 * ROW(-2)", "1", "2,0", "is nan in tiles"),
    ],
    ids=["even", "uneven", "minimum", "zero weight"],
)
def test_a_small_halo_is_caught_with_the_smallest_that_passes(
    kernel, result, declared, smallest, first
):
    rest = "--split dst --halo src="
    message = kernel.fails(1, ROWS, options(result, rest + declared), src=IMAGE)
    assert f"the smallest halo that passes is src={smallest};" in message and first in message
    kernel(ROWS, options(result, rest + smallest), src=IMAGE)
    assert kernel.warnings == []


def test_a_stray_read_is_caught_in_an_array_of_zeros(kernel):
    rest = options("ROW(1)", "--split dst --split src", "uchar")
    assert "src=0,1;" in kernel.fails(1, ROWS, rest, src=np.zeros((90, 40), "u1"))


@pytest.mark.parametrize("result", ["src[x * h + y]", "src[(y + 1) % h * w + x]"])
def test_no_halo_is_offered_for_columns_or_a_border_that_wraps(kernel, result):
    message = kernel.fails(1, ROWS, options(result, "--split dst --halo src=1"), src=IMAGE)
    assert "reads `src` outside" in message and "no halo of up to 45 passes" in message


@pytest.mark.parametrize("stride", [20, 80])
def test_an_output_with_the_wrong_stride_is_named(kernel, stride):
    rest = options("ROW(0)", f"--split src --stride dst={stride}")
    message = kernel.fails(1, ROWS, rest, src=IMAGE)
    assert "`dst`" in message and "stride or offset" in message and "`src`" not in message


def test_poisoned_indices_do_not_crash_and_only_the_wrong_argument_is_named(kernel):
    source = """kernel void k(global const int *values, global const int *starts,
                              global const int *bias, global int *dst) {
        int row = get_global_id(0), sum = bias[row];
        for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i];
        dst[row] = sum;
    }"""
    message = kernel.fails(
        1,
        source,
        "--global 500 --out dst=out.npy --split dst --stride starts=1 --split bias --check",
        bias=np.arange(500, dtype="i4"),
        starts=np.arange(501, dtype="i4") * 3,
        values=np.ones(1500, "i4"),
    )
    assert "starts=0,1;" in message and "bias" not in message


def test_a_sum_that_is_not_one_is_caught(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        if (atomic_max(dst, src[get_global_id(0)]) < 0) atomic_inc(dst);
    }"""
    rest = "--global 100 --out dst=out.npy --shape dst=1 --sum dst --split src --check"
    assert "`dst` is not the sum" in kernel.fails(1, source, rest, src=np.arange(100, dtype="i4"))


def test_a_hidden_store_outside_an_inputs_declared_range_is_caught(kernel):
    source = """void clear(global int *p) { *p = 0; }
    kernel void k(global int *src, global int *dst) {
        clear(src + 7);
        dst[get_global_id(0)] = 1;
    }"""
    rest = "--global 100 --out dst=out.npy --split src --split dst --check"
    message = kernel.fails(1, source, rest, src=np.ones(100, "i4"))
    assert "writes `src` outside its declared range" in message and "element 7 of `src`" in message


def test_planes_are_checked_each_alone(kernel):
    rest = options("y == 50 && src[y * w] == 7 ? ROW(2) : 0", "--per-plane --split dst --split src")
    stack = np.stack([IMAGE] * 3)
    stack[1, 50, 0] = 7
    message = kernel.fails(1, ROWS, rest, src=stack)
    assert "src=0,2;" in message and "(at [1, 50, 0])" in message


def test_data_too_large_to_run_unsplit_is_checked_in_part(kernel, noise):
    image, cap = noise((1280, 1024), "f4"), "--split dst --device-memory 1M"
    size = "1024,1280"
    result = kernel(ROWS, options("ROW(2)", f"{cap} --halo src=2", size=size), src=image)
    np.testing.assert_array_equal(result[:-2], image[2:])
    assert "the check covers only part" in kernel.warnings[0]

    message = kernel.fails(1, ROWS, options("ROW(2)", f"{cap} --halo src=1", size=size), src=image)
    assert "only part" in message and "src=0,2;" in message
    message = kernel.fails(
        1, ROWS, options("src[x * h + y]", f"{cap} --split src", size=size), src=image
    )
    assert "no halo" in message


@pytest.mark.parametrize("force_copy", "01")
@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("src[(y + h - 1) % h * w + x]", "reads `src` far outside"),
        ("1, dst[(y + h / 2) % h * w + x] = 2", "writes `dst` far outside"),
    ],
)
def test_a_check_in_parts_sees_across_the_whole_array(
    kernel, noise, monkeypatch, force_copy, result, words
):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
    rest = options(result, "--split dst --halo src=1 --device-memory 256K", size="256,1024")
    assert words in kernel.fails(1, ROWS, rest, src=noise((1024, 256), "f4"))


@pytest.mark.parametrize(
    ("status", "result", "rest", "words"),
    [
        (1, "src[(y + 1) * w + x]", "--halo src=1 --split dst", "reads `src` outside its 3600"),
        (1, "src[(y - 1) * w + x]", "--split dst", "reads `src` outside its 3600"),
        (2, "1", "--shape dst=89,40 --stride dst=40", "writes `dst` outside its 3560"),
        (2, "0", "--shape dst=89,40", "writes `dst` outside its 3560"),
    ],
)
def test_an_access_past_an_arrays_ends_is_caught(kernel, status, result, rest, words):
    assert words in kernel.fails(status, ROWS, options(result, rest), src=IMAGE)


@pytest.mark.unsanitized
def test_a_kernel_that_crashes_leaves_no_file_and_points_to_the_check(kernel):
    rest = options("src[(long)(*src * 0x1p44f)]", "--devices cpu").replace("--check", "")
    assert "--check" in kernel.fails(-signal.SIGSEGV, ROWS, rest, src=IMAGE)
