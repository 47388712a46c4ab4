"""What a kernel touches decides how it is cut and what moves, with nothing declared."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal as assert_equal
from scipy import ndimage

pytestmark = pytest.mark.usefixtures("two_copying")

OUT = "--out dst=out.npy"
DATA = np.random.default_rng(1).permutation(1024).astype("i4")
SHIFT = """kernel void k(global const int *src, global int *dst, int from, int to, int n) {
    int i = get_global_id(0);
    if (i < n) dst[i + to] = src[i + from];
}"""


def shift(source=0, target=0, count=1024):
    return f"--global 1024 --tile 128 {OUT} --arg from={source} --arg to={target} --arg n={count}"


@pytest.fixture
def shared(kernel):
    """Runs a kernel that both devices must share, with no warning."""

    def run(source, options, **arrays):
        result = kernel(source, options, **arrays)
        assert kernel.warnings == [] and all(kernel.usage("tiles"))
        run.uploaded, run.steps = sum(kernel.usage("bytes_in")), sum(kernel.usage("steps"))
        return result

    return run


@pytest.mark.parametrize(
    ("across", "down", "options", "steps"), [(0, 9, "", 64), (9, 0, "", 48), (9, 0, "--axis 0", 64)]
)
def test_the_cut_is_along_the_axis_that_moves_least(shared, noise, across, down, options, steps):
    source = """kernel void k(global const int *src, global int *dst, int across, int down) {
        int x = get_global_id(0), y = get_global_id(1);
        dst[y * 64 + x] = src[y * 80 + x] ^ src[(y + down) * 80 + x + across];
    }"""
    image = noise((57, 80), "i4")
    options += f" --global 64,48 --tile 8 {OUT} --arg across={across} --arg down={down}"
    result = shared(source, options, src=image)
    assert_equal(result, image[:48, :64] ^ image[down : 48 + down, across : 64 + across])
    assert shared.steps == steps


def test_an_axis_along_which_tiles_would_race_is_not_cut(shared):
    source = """kernel void k(global int *dst) {
        if (get_global_id(1) == 0) dst[get_global_id(0)] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_global_id(1) == 3) dst[get_global_id(0)] *= 2;
    }"""
    result = shared(source, f"--global 1024,4 --local 8,4 --tile 128 {OUT}", dst=DATA)
    assert_equal(result, 2 * DATA + 2)
    assert shared.steps == 1024


def test_a_stencil_streams_through_devices_smaller_than_its_files(shared, noise):
    image = noise((1280, 1024)).astype("f4")
    stencil = Path(__file__).parents[2] / "examples/stencil.cl"
    options = f"--global 1024,1280 {OUT} --device-memory 1M --tile 32"
    result = shared(stencil.read_text(), options, src=image)
    assert_equal(
        result, (17 * image - ndimage.correlate(image, np.ones((3, 3)), mode="nearest")) / 8
    )
    assert shared.uploaded <= image.nbytes * 34 // 32


def test_only_the_footprint_of_a_structure_of_arrays_moves(shared, noise):
    source = """kernel void k(global const int *src, global int *dst) {
        int i = get_global_id(0), n = get_global_size(0);
        for (int field = 0; field < 3; field++) dst[field * n + i] = src[2 * field * n + i];
    }"""
    fields = noise((6, 4096), "i4")
    result = shared(source, f"--global 4096 --tile 1024 {OUT}", src=fields)
    assert_equal(result.reshape(3, 4096), fields[::2])
    assert shared.uploaded == fields.nbytes // 2


def test_an_input_that_is_read_where_data_says_goes_whole(shared):
    source = """kernel void k(global const int *at, global const int *table, global int *dst) {
        dst[get_global_id(0)] = table[at[get_global_id(0)]];
    }"""
    result = shared(source, f"--global 1024 --tile 128 {OUT}", at=DATA, table=-DATA)
    assert_equal(result, -DATA[DATA])
    assert shared.uploaded == 3 * DATA.nbytes


def test_atomics_of_one_kind_and_stores_of_one_constant_are_merged(shared):
    operators = {
        "add": np.add,
        "min": np.minimum,
        "max": np.maximum,
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "xor": np.bitwise_xor,
    }
    source = f"""kernel void k(global const int *src, global int *dst,
                               {", ".join(f"global int *by_{name}" for name in operators)}) {{
        int value = src[get_global_id(0)];
        if (value % 300 == 0) dst[value / 300] = 7;
        {"".join(f"atomic_{name}(by_{name} + (value & 3), value - 99);" for name in operators)}
    }}"""
    start = np.array([-1, 0, 5000, -5000, 77], "i4")
    for name in operators:
        np.save(f"{name}.npy", start)
    files = " ".join(f"--inout by_{name}={name}.npy" for name in operators)
    flags = shared(source, f"--global 1024 --tile 128 {OUT} {files}", src=DATA, dst=start)
    assert flags.tolist() == [7, 7, 7, 7, 77]
    for name, operator in operators.items():
        operator.at(expected := start.copy(), DATA & 3, DATA - 99)
        assert_equal(np.load(f"{name}.npy"), expected, name)


def test_what_is_surely_written_is_not_uploaded_and_the_rest_is_kept(shared):
    assert_equal(shared(SHIFT, shift(), src=DATA, dst=-DATA), DATA)
    assert shared.uploaded == DATA.nbytes
    result = shared(SHIFT, shift(target=10, count=1000), src=DATA, dst=-DATA)
    assert_equal(result, [*-DATA[:10], *DATA[:1000], *-DATA[1010:]])


@pytest.mark.parametrize("force_copy", "01")
def test_reads_just_outside_an_array_give_zeros(kernel, monkeypatch, force_copy):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
    assert_equal(kernel(SHIFT, shift(source=3), src=DATA), [*DATA[3:], 0, 0, 0])
    assert_equal(kernel(SHIFT, shift(source=-2), src=DATA), [0, 0, *DATA[:-2]])


@pytest.mark.parametrize("force_copy", "01")
def test_a_write_that_may_pass_the_end_is_an_error_only_if_it_does(kernel, monkeypatch, force_copy):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
    source = """kernel void k(global const int *src, global int *dst) {
        if (src[get_global_id(0)] >= 0) dst[get_global_id(0)] = src[get_global_id(0)];
    }"""
    options, data = f"--global 1024 --tile 128 {OUT} --shape dst=1000", DATA.copy()
    data[1000:] = -1
    assert_equal(kernel(source, options, src=data), data[:1000])
    for value in (0, 5):
        data[1010] = value
        assert "past the end of `dst`, at byte 4040" in kernel.fails(2, source, options, src=data)


def test_a_global_offset_moves_every_id(shared):
    source = """kernel void k(global int *dst) {
        int x = get_global_id(0), y = get_global_id(1);
        dst[y * 32 + x] = x + 100 * y + 10000 * get_global_offset(1) + get_group_id(1);
    }"""
    options = f"--global 16,20 --local 4,2 --global-offset 5,7 --tile 4 {OUT}"
    expected, (y, x) = DATA.reshape(32, 32).copy(), np.mgrid[7:27, 5:21]
    expected[y, x] = x + 100 * y + 70000 + (y - 7) // 2
    assert_equal(shared(source, options, dst=DATA.reshape(32, 32)), expected)


def test_a_pointer_may_be_null(shared):
    source = """kernel void k(global const int *bias, global int *dst, global int *extra) {
        int i = get_global_id(0);
        dst[i] = bias ? bias[i] : i;
        if (extra) extra[0] = i;
    }"""
    options = f"--global 1024 --tile 128 {OUT} --null extra"
    assert_equal(shared(source, f"{options} --null bias"), range(1024))
    assert_equal(shared(source, options, bias=DATA), DATA)


def test_one_buffer_as_two_arguments(shared):
    source = """kernel void k(global const int *src, global int *dst) {
        int i = get_global_id(0);
        dst[i] = 2 * src[i];
        dst[i] += src[i];
    }"""
    options = f"--global 1024 --tile 128 {OUT}"
    assert_equal(shared(source, f"{options} --same src=dst", dst=DATA), 4 * DATA)
    np.save("out.npy", DATA)
    assert_equal(shared(source, f"{options} --in src=out.npy"), 3 * DATA)


def test_one_buffer_in_which_tiles_would_read_each_others_writes_is_not_split(kernel):
    result = kernel(SHIFT, f"{shift(source=512, count=512)} --same src=dst", dst=DATA)
    assert_equal(result, np.tile(DATA[512:], 2))
    assert kernel.warnings == []
    kernel(SHIFT, f"{shift(source=1, count=1023)} --same src=dst", dst=DATA)
    assert sum(kernel.usage("tiles")) == 1 and "unsplit" in kernel.warnings[0]


def test_explain_prints_each_footprint_and_the_verdict_and_goes_on(kernel, clfleet):
    assert_equal(kernel(SHIFT, f"{shift()} --explain", src=DATA), DATA)
    assert all(word in kernel.printed for word in ("src", "dst", "split"))
    assert "unsplit" not in kernel.printed

    kernel(SHIFT, f"{shift(source=1, count=1023)} --same src=dst --explain", dst=DATA)
    assert "unsplit" in kernel.printed and "unsplit" in kernel.warnings[0]
    tune = ["tune", "k.cl", *shift().split(), "--in", "src=src.npy", "--explain", "--json"]
    assert "--json" in clfleet.fails(2, *tune)
