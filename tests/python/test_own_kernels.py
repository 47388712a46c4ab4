"""Users' kernels, and resident arrays."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage

import clfleet
from clfleet import ArgumentError, In, InOut, Kernel, Local, Out, Resident, Sum

pytestmark = pytest.mark.unsanitized

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

DOWN = """kernel void down(global const float *src, global float *dst, int reach) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    int above = max(y - reach, 0), below = min(y + 1, (int)get_global_size(1) - 1);
    dst[y * width + x] += src[below * width + x] - src[above * width + x];
}"""


def down(image, reach):
    weights = np.zeros((2 * reach + 1, 1))
    weights[0], weights[reach + 1] = -1, 1
    return scipy.ndimage.correlate(image, weights, mode="nearest")


def test_the_example_is_under_ten_lines_and_finds_the_minimum():
    path = EXAMPLES / "minimum.py"
    assert len(path.read_text().splitlines()) < 10
    assert subprocess.check_output([sys.executable, path]) == b"0.0\n"


def test_split_runs_give_the_unsplit_result(random, machine):
    kernel = Kernel(DOWN)
    for _ in range(10):
        height, reach = random.integers(1, 900), random.integers(1, 9)
        image, result = random.random((height, 64), "f4"), np.ones((height, 64), "f4")
        kernel((64, height), image, Out(result), reach)
        np.testing.assert_array_equal(result, down(image, reach))
        kernel((64, height), In(image, halo=reach), reach=reach, dst=InOut(result, stride=64))
        np.testing.assert_array_equal(result, 2 * down(image, reach))
        kernel((64, height), In(image, halo=(reach, 1)), Out(result, split=True), reach, trust=True)
        np.testing.assert_array_equal(result, down(image, reach))


def test_any_layout_is_read_and_updated(laid_out, random):
    image, before = random.random((2, 50, 64), "f4")
    result = laid_out(before)
    Kernel(DOWN)((64, 50), In(laid_out(image), halo=1), InOut(result, split=True), 1)
    np.testing.assert_array_equal(result, before + down(image, 1))


def test_the_check_names_the_halo_and_changes_nothing(random):
    image, result = random.random((50, 64), "f4"), np.ones((50, 64), "f4")
    kernel = Kernel(DOWN)
    with pytest.warns(clfleet.FleetWarning), pytest.raises(clfleet.CheckError, match="src=3"):
        kernel((64, 50), In(image, halo=1), Out(result, split=True), 3, check=True)
    assert (result == 1).all()
    kernel((64, 50), In(image, halo=3), Out(result, split=True), 3, check=True)
    np.testing.assert_array_equal(result, down(image, 3))


def test_a_kernel_that_runs_unsplit_warns_its_caller(random, fleets):
    scatter = Kernel("""kernel void scatter(global const int *at, global int *dst) {
        dst[at[get_global_id(0)]] = get_global_id(0);
    }""")
    places, result = random.permutation(3000).astype("i4"), np.ones(3000, "i4")
    with fleets["two copying"], pytest.warns(clfleet.FleetWarning, match="`dst`") as caught:
        scatter(places.size, places, result)
    assert caught[0].filename == __file__
    np.testing.assert_array_equal(result, np.argsort(places))


def test_each_plane_of_a_stack(random, machine):
    stack, result = random.random((3, 50, 64), "f4"), np.ones((3, 50, 64), "f4")
    Kernel(DOWN)((64, 50), In(stack, halo=1), Out(result, split=True), 1, per_plane=3)
    np.testing.assert_array_equal(result, [down(plane, 1) for plane in stack])


def test_groups_local_memory_sums_offsets_and_the_cut(random, machine):
    kernel = Kernel("""
    kernel void totals(global const uchar *src, global int *sums, global int *counts,
                       local int *s) {
        s[get_local_id(0)] = src[get_global_id(0)];
        atomic_inc(counts + src[get_global_id(0)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; get_local_id(0) == 0 && i < get_local_size(0); i++)
            sums[5 + get_group_id(0)] += s[i];
    }""")
    values = random.integers(0, 256, 200_000, "u1")
    sums, counts = np.ones(5 + 20_000, "i4"), np.ones(256, "i4")
    arguments = In(values, stride=1), Out(sums, group_stride=1, offset=5), Sum(counts), Local(40)
    kernel((values.size, 1), *arguments, local=(10, 1), axis=0)
    np.testing.assert_array_equal(sums, [0] * 5 + [*values.reshape(-1, 10).sum(1)])
    np.testing.assert_array_equal(counts, np.bincount(values))


def test_an_array_past_an_int_needs_wide_index():
    kernel = Kernel("""kernel void last(global const uchar *src, global uchar *dst) {
        dst[get_global_id(0)] = src[(get_global_id(0) + 1 << 20) - 1];
    }""")
    huge, lasts = np.zeros(2049 << 20, "u1"), np.ones(2049, "u1")
    huge[-1] = 7
    arguments = lasts.size, In(huge, stride=1 << 20), Out(lasts, split=True)
    with pytest.raises(clfleet.Error, match=r"say so \(`wide_index=`\)"):
        kernel(*arguments)
    kernel(*arguments, wide_index=True)
    assert lasts.tolist() == [0] * 2048 + [7]


def test_a_range_in_numpys_order_is_explained():
    image = np.ones((30, 50), "f4")
    with pytest.raises(ArgumentError, match=r"has x first.*\(`stride=`\).*\(`group_stride=`\)"):
        Kernel(DOWN)(image.shape, In(image, halo=1), Out(image.copy(), split=True), 1)


VALUES = """typedef struct { int count; float scale; } pair;
kernel void values(global ulong *wide, global float2 *turned, global pair *pairs,
                   global const half *halves, ulong big, float2 by, pair extra, char small) {
    int i = get_global_id(0);
    wide[i] = big + small;
    turned[i] = turned[i].yx * by;
    pairs[i].count += extra.count;
    pairs[i].scale = extra.scale * vload_half(i, halves);
}"""
PAIR = np.dtype([("count", "i4"), ("scale", "f4")])


def run_values(**changes):
    arrays = np.zeros(2, "u8"), np.array([1 + 2j, 3j], "c8"), np.array([(1, 0), (2, 0)], PAIR)
    values = {"big": 2**64 - 1, "by": (2, 0.5), "extra": np.array((5, 3), PAIR), "small": -2.0}
    values["halves"] = In(np.array([0.5, 8], "f2"))
    Kernel(VALUES)(2, *(InOut(each, split=True) for each in arrays), **values | changes)
    return [each.tolist() for each in arrays]


def test_wide_integers_vectors_structs_halves_and_complex_numbers():
    assert run_values() == [[2**64 - 3] * 2, [4 + 0.5j, 6], [(6, 1.5), (7, 24)]]
    for swapped in (PAIR.newbyteorder(), [("count", "i4"), ("scale", ">f4", (1,))]):
        assert run_values(extra=np.array((5, 3), swapped)) == run_values()
    assert run_values(big=np.uint64(7), by=np.ones(2), small=np.True_)[:2] == [[8, 8], [2 + 1j, 3]]


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"big": -1}, ArgumentError, "`big` is of type ulong, which can't hold -1"),
        ({"small": 128}, ArgumentError, "can't hold 128"),
        ({"small": 1.5}, ArgumentError, "can't hold 1.5"),
        ({"small": np.nan}, ArgumentError, "can't hold nan"),
        ({"small": "1"}, TypeError, "`small` takes numbers"),
        ({"small": In([1])}, TypeError, "`small` takes numbers"),
        ({"by": (1e39, 0)}, ArgumentError, "`by` is of type float2, which can't hold"),
        ({"by": (1, 2, 3)}, ArgumentError, "takes 2 of f32, not 3"),
        ({"by": 1}, ArgumentError, "not one number"),
        ({"big": 2**64}, ArgumentError, f"can't hold {2**64}"),
        ({"extra": [1]}, TypeError, "takes a struct"),
        ({"extra": np.array([None])}, TypeError, "takes a struct"),
        ({"halves": In(np.ones(2, "f2"), stride=0)}, ArgumentError, "stride of `halves` is 0"),
        ({"extra": b"1"}, ArgumentError, "takes 8 of u8, not 1"),
        ({"halves": Local(4)}, TypeError, "takes an array or None"),
        ({"halves": In(np.ones(2))}, ArgumentError, "the array is f64"),
        ({"halves": In(np.ones(2, PAIR))}, ArgumentError, "can't take an array of"),
        ({"halves": Out(np.ones(2, "f2"))}, ArgumentError, "is const"),
        ({"halves": Out([1, 2])}, TypeError, "must be a NumPy or a resident array"),
        ({"halves": Out(np.frombuffer(b"1234", "f2"))}, ArgumentError, "read-only"),
        ({"halves": In(np.ones(2, "f2"), halo=-1)}, ArgumentError, "`halo` can't be -1"),
        ({"halves": In(np.ones(2, "f2"), halo=(1, 1, 1))}, ArgumentError, "one number or two"),
        ({"halves": In(np.ones(2, "f2"), stride=1, group_stride=1)}, ArgumentError, "not both"),
        ({"wide": 1}, TypeError, "`wide` is given twice"),
        ({"other": 1}, TypeError, "`other` is not one of them"),
        ({"local": (1, 1)}, ArgumentError, "`local` has 2 sizes"),
        ({"per_plane": True}, ArgumentError, "number of planes"),
    ],
)
def test_a_wrong_argument_is_named(changes, error, cause):
    with pytest.raises(error, match=cause):
        run_values(**changes)


def test_a_missing_argument_is_named():
    with pytest.raises(TypeError, match=r"takes \(src, dst, reach\), and `dst` is missing"):
        Kernel(DOWN)((1, 1), In([[1]]))


def test_a_build_error_carries_its_log_through_a_pickle(tmp_path):
    path = tmp_path / "brökèn.cl"
    path.write_text("kernel void f(global int *a) {\n    a[0] = missing;\n}\n")
    with pytest.raises(clfleet.BuildError) as caught:
        Kernel.from_file(path)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert "brökèn.cl:2" in error.log and "missing" in error.log
        assert str(error).count(error.log.strip()) == 1 and error.device is not None
    with pytest.raises(clfleet.Error, match=r"absent\.cl"):
        Kernel.from_file(tmp_path / "absent.cl")
    with pytest.raises(ArgumentError, match="NUL"):
        Kernel("kernel void f() {}\0 oops")


def test_a_file_its_includes_and_macros_that_stay_text(tmp_path):
    (tmp_path / "head.h").write_text("#define FIRST 1\n")
    (tmp_path / "two.cl").write_bytes(
        b'\xef\xbb\xbf#include "head.h"\r\nkernel void other() {}\r\n'
        b"kernel void f(global int *a) { a[0] = FIRST + SECOND + (TEXT) + FLAG; }\r\n"
    )
    defines = {"TEXT": "' ' - sizeof(\"$x -w\")", "FLAG": True}
    kernel = Kernel.from_file(tmp_path / "two.cl", "f", options="-D SECOND=100", defines=defines)
    result = np.zeros(1, "i4")
    kernel(1, Out(result, split=True))
    assert result[0] == 1 + 100 + 32 - 6 + 1
    with pytest.raises(ArgumentError, match="not the name of a macro"):
        Kernel(DOWN, defines={"A -w": 1})


def test_a_kernel_outlives_a_change_of_folder_and_a_pickle(monkeypatch, tmp_path):
    monkeypatch.chdir(EXAMPLES)
    kernel = Kernel.from_file("minimum.cl")
    monkeypatch.chdir(tmp_path)
    values = np.zeros((1, 1), "f4")
    pickle.loads(pickle.dumps(kernel))((1, 1), Out(values, split=True), 1)
    assert values == 3609


def test_resident_arrays_feed_one_call_after_another(random, fleets):
    image, kernel = random.random((90, 64), "f4"), Kernel(DOWN)
    with fleets["two copying"]:
        first, second = Resident.from_array(image), Resident(image.shape, "f4")
    for _ in range(3):
        kernel((64, 90), In(first, halo=1), Out(second, split=True), 1)
        first, second, image = second, first, down(image, 1)
    np.testing.assert_array_equal(first, image)
    with pytest.raises(ArgumentError, match="fleet"):
        kernel((64, 90), In(first, halo=1), Out(Resident(image.shape, "f4"), split=True), 1)


def test_what_is_read_from_a_resident_array_is_a_copy(machine):
    resident = Resident((3, 2), "i2")
    assert (resident.shape, resident.ndim, resident.size, len(resident)) == ((3, 2), 2, 6, 3)
    reads = np.asarray(resident), resident[1:], copy.copy(resident)
    resident[1] = 5, 7
    assert clfleet.sum(resident) == 12 and resident[1, 1] == 7
    assert not any(np.any(each) for each in reads)
    assert np.asarray(copy.deepcopy(resident), "f8").tolist()[1] == [5, 7]
    with pytest.raises(TypeError, match="resident array"):
        pickle.dumps(resident)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(resident)
    with pytest.raises(ValueError, match="read-only"):
        resident[0][1] = 5
    with pytest.raises(clfleet.UnsupportedError, match="lose its mask"):
        resident[0] = np.ma.masked_all(2)
    assert np.asarray(Resident(0, "f4")).shape == (0,)
    with pytest.raises(ValueError, match="without a copy"):
        resident.__array__(copy=False)
    with pytest.raises(clfleet.UnsupportedError, match="not of bool"):
        Resident(3, bool)
    with pytest.raises(ArgumentError, match="1 to 8 axes, not 0"):
        Resident((), "f4")
