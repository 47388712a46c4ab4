"""A mistake in a declaration or a launch gives the unsplit result, or an error before any harm."""

import numpy as np
import pytest
from machines import VENDORS
from numpy.testing import assert_array_equal as assert_equal

pytestmark = pytest.mark.usefixtures("two_copying")

OUT = "--out dst=out.npy"
DATA = np.random.default_rng(1).permutation(1024).astype("i4")
IMAGE = DATA.reshape(32, 32)
ROWS = """kernel void k(global const int *src, global int *dst, int reach) {
    int x = get_global_id(0), y = get_global_id(1);
    dst[y * 32 + x] = src[min(y + reach, 31) * 32 + x];
}"""


@pytest.mark.parametrize(
    ("declared", "wrong"),
    [
        pytest.param("--split src --split dst", "src", id="no halo"),
        pytest.param("--halo src=1 --split dst", "src", id="a halo one row short"),
        pytest.param("--halo src=2,0 --split dst", "src", id="a halo on the wrong side"),
        pytest.param("--axis 0 --stride src=32 --stride dst=32", "dst", id="the wrong axis"),
        pytest.param("--halo src=2 --stride dst=128", "dst", id="a stride in bytes"),
        pytest.param("--halo src=2 --offset dst=32", "dst", id="an offset"),
    ],
)
def test_a_wrong_declaration_only_brings_a_warning(kernel, declared, wrong):
    result = kernel(ROWS, f"--global 32,32 --tile 4 --arg reach=2 {OUT} {declared}", src=IMAGE)
    assert_equal(result, IMAGE[np.minimum(np.arange(32) + 2, 31)])
    assert all(kernel.usage("tiles"))
    assert any(f"`{wrong}`" in line and "--trust" in line for line in kernel.warnings)


@pytest.mark.parametrize("halo", ["0,2", "2", "9"])
def test_a_right_declaration_brings_none(kernel, halo):
    options = f"--global 32,32 --tile 4 --arg reach=2 {OUT} --halo src={halo} --split dst"
    assert_equal(kernel(ROWS, options, src=IMAGE)[:-2], IMAGE[2:])
    assert kernel.warnings == [] and all(kernel.usage("tiles"))


def test_a_scatter_that_is_declared_as_split_runs_whole(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        dst[src[get_global_id(0)]] = get_global_id(0);
    }"""
    options = f"--global 1024 --tile 128 {OUT} --split src --split dst"
    assert_equal(kernel(source, options, src=DATA), np.argsort(DATA))
    assert sum(kernel.usage("tiles")) == 1
    assert any("unsplit" in line and "`dst`" in line for line in kernel.warnings)


def test_a_halo_that_depends_on_data_counts_only_with_trust(kernel, noise):
    source = """kernel void k(global const int *src, global const int *by, global int *dst) {
        int x = get_global_id(0), y = get_global_id(1);
        dst[y * 512 + x] = src[clamp(y + by[y], 0, 1023) * 512 + x];
    }"""
    arrays = {"src": noise((1024, 512), "i4"), "by": DATA % 11 - 5}
    expected = arrays["src"][np.clip(np.arange(1024) + arrays["by"], 0, 1023)]
    options = f"--global 512,1024 --tile 32 {OUT} --halo src=5 --split dst"
    assert_equal(kernel(source, options, **arrays), expected)
    assert "`src`" in kernel.warnings[0] and "--trust" in kernel.warnings[0]

    options += " --device-memory 1M"
    assert "`src`" in kernel.fails(1, source, options, **arrays).splitlines()[-1]
    assert_equal(kernel(source, f"{options} --trust", **arrays), expected)
    assert kernel.warnings == [] and all(kernel.usage("tiles"))


def test_a_maximum_that_is_declared_as_a_sum_is_still_the_maximum(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        atomic_max(dst, src[get_global_id(0)]);
    }"""
    options = f"--global 1024 --tile 128 {OUT} --shape dst=1 --sum dst"
    assert kernel(source, options, src=DATA).tolist() == [1023]
    assert all(kernel.usage("tiles")) and "`dst`" in kernel.warnings[0]


@pytest.mark.parametrize("rest", ["", "--split dst", "--stride dst=1 --trust"])
def test_a_range_larger_than_its_output_is_refused(kernel, rest):
    source = "kernel void k(global int *dst) { dst[get_global_id(0)] = 1; }"
    message = kernel.fails(2, source, f"--global 2048 {OUT} --shape dst=2000 {rest}")
    assert "`dst`" in message.splitlines()[-1]


def test_a_launch_whose_only_result_would_be_thrown_away_is_refused(kernel):
    source = """kernel void k(global const int *x, global int *y) {
        y[get_global_id(0)] += 2 * x[get_global_id(0)];
    }"""
    assert "`y`" in kernel.fails(2, source, "--global 1024", x=DATA, y=DATA).splitlines()[-1]


def test_a_local_size_never_overruns_a_local_array(kernel):
    source = """kernel void k(global const int *src, global int *dst) {
        local int held[64];
        held[get_local_id(0)] = src[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        dst[get_global_id(0)] = held[get_local_id(0)] + (get_local_size(0) > 64);
    }"""
    options = f"--global 1024 --tile 128 {OUT}"
    assert_equal(kernel(source, options, src=DATA), DATA)
    assert "local" in kernel.fails(2, source, f"{options} --local 128", src=DATA)


@pytest.mark.unsanitized
@pytest.mark.parametrize(("rounds", "llvmpipe_works"), [(1000, True), (100_000, False)])
def test_llvmpipe_sits_out_a_kernel_whose_loops_it_would_cut_short(
    kernel, clfleet, monkeypatch, rounds, llvmpipe_works
):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(VENDORS))
    monkeypatch.setenv("POCL_DEVICES", "pthread")
    source = """kernel void k(global uint *dst, int rounds) {
        uint value = get_global_id(0);
        for (int i = 0; i < rounds; i++) value = value * 3 + 1;
        dst[get_global_id(0)] = value;
    }"""
    result = kernel(source, f"--global 64 --tile 8 {OUT} --arg rounds={rounds}")
    assert result.tolist() == [(3**rounds * i + 3**rounds // 2) % 2**32 for i in range(64)]
    shares = [each["tiles"] for each in clfleet.report()["devices"] if "llvmpipe" in each["name"]]
    if not any("llvmpipe" in device["name"] for device in clfleet.devices()):
        pytest.skip("needs llvmpipe")
    assert any(shares) == llvmpipe_works
