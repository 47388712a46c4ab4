"""A kernel's arrays with no In or Out, which mean what they do in OpenCL, and nothing declared."""

import functools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal as assert_equal

import clfleet
from clfleet import ArgumentError, FleetWarning, In, InOut, Kernel, Out, Resident, Sum

from .test_in_place import assert_all_or_nothing, memmaps

pytestmark = [pytest.mark.unsanitized, pytest.mark.filterwarnings("error")]

SOURCE = """
kernel void axpy(global float *x, global float *y) {
    y[get_global_id(0)] += 2 * x[get_global_id(0)];
}
kernel void ahead(global const float *src, global float *dst, int last) {
    int i = get_global_id(0);
    dst[i] = src ? src[min(i + 1, last)] : i;
}
kernel void in_turn(global float *a, global float *b, global const float *c, int step) {
    int i = get_global_id(0) * step;
    a[i] += 1;
    b[i] *= 2;
    a[i] += c[i];
}
void clear(global float *p) { *p = 0; }
kernel void take(global float *src, global float *dst) {
    dst[get_global_id(0)] = src[get_global_id(0)];
    clear(src + get_global_id(0));
}
kernel void largest(global const int *src, global int *most) {
    atomic_max(most, src[get_global_id(0)]);
}
kernel void transpose(global const float2 *src, global float2 *dst, global int *rows) {
    int x = get_global_id(0), y = get_global_id(1);
    dst[x * get_global_size(1) + y] = src[y * get_global_size(0) + x];
    if (x == 0) rows[y] = y;
}
kernel void gather(global const float *src, global const int *by, global float *dst) {
    int i = get_global_id(0);
    dst[i] = src[i + by[i]];
}"""


@functools.cache
def kernel(name):
    return Kernel(SOURCE, name)


def ramp(count=40_000):
    """By default it is more than the small devices of "two copying" hold."""
    return np.arange(count, dtype="f4")


def test_arrays_are_read_and_changed_in_place(machine):
    x, y = ramp(), np.ones(40_000, "f4")
    x.flags.writeable = False
    assert kernel("axpy")(39_000, x, y=y) is None
    assert_equal(y, np.where(x < 39_000, 2 * x + 1, 1))

    on_devices = Resident.from_array(y[:1000])
    kernel("axpy")(1000, Resident.from_array(x[:1000]), on_devices)
    assert_equal(on_devices, 4 * x[:1000] + 1)


def test_any_layout_is_read_and_changed(laid_out):
    x, y = laid_out(ramp(60).reshape(6, 10)), laid_out(np.ones((6, 10), "f4"))
    kernel("axpy")(60, x, y)
    assert_equal(y, 2 * x + 1)
    kernel("ahead")(59, x, y, 59)
    assert y.ravel().tolist() == [*range(1, 60), 119]
    kernel("axpy")(60, x, x)
    assert_equal(x.ravel(), 3 * ramp(60))


def test_an_array_that_may_be_written_must_be_writable():
    with pytest.raises(ArgumentError, match="`y` is read-only, and the kernel may write it"):
        kernel("axpy")(1, ramp(1), np.frombuffer(b"1234", "f4"))
    with pytest.raises(TypeError, match="`y` must be a NumPy or a resident array, not list"):
        kernel("axpy")(1, ramp(1), [1.0])
    with pytest.raises(TypeError, match="`x` takes an array or None, not 1"):
        kernel("axpy")(1, 1, ramp(1))


def test_only_an_array_that_is_both_read_and_written_is_copied():
    x, y = ramp(1 << 20), ramp(1 << 20)
    for name, values, is_copied in (("ahead", [x.size - 1], False), ("axpy", [], True)):
        run = kernel(name)
        tracemalloc.start()
        run(x.size, x, y, *values)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak // y.nbytes == is_copied


def test_none_is_null_and_ids_start_at_the_global_offset(machine):
    result = np.ones(40_000, "f4")
    kernel("ahead")(39_000, None, result, 0, global_offset=500)
    assert_equal(result, [1] * 500 + [*range(500, 39_500)] + [1] * 500)
    with pytest.raises(ArgumentError, match="`global_offset` has 2 sizes"):
        kernel("ahead")(1, None, result, 0, global_offset=(0, 0))


def in_turn(a, b, c, count, step):
    for i in range(0, count * step, step):
        a[i] += 1
        b[i] *= 2
        a[i] += c[i]


def test_views_that_overlap_are_one_buffer(random, machine):
    for starts in [(0, 0, 0), *random.integers(0, 4, (12, 3))]:
        expected, result = ramp(4000), ramp(4000)
        ends = random.integers(3997, 4001, 3)
        parts = list(map(slice, starts, ends))
        in_turn(*(expected[part] for part in parts), 999, 4)
        kernel("in_turn")(999, *(result[part] for part in parts), 4)
        assert_equal(result, expected)


def test_one_resident_array_is_one_buffer_only_if_it_is_plain(machine):
    both = Resident.from_array(ramp(1000))
    kernel("in_turn")(1000, both, both, both, 1)
    assert_equal(both, 4 * ramp(1000) + 4)
    with pytest.raises(ArgumentError, match="`x` and `y` overlap"):
        kernel("axpy")(1000, In(both), InOut(both))


def test_an_in_keeps_its_values_beside_a_plain_view_of_it():
    values = ramp(1000)
    kernel("axpy")(999, In(values[:-1]), values[1:])
    assert_equal(values[1:], 3 * ramp(999) + 1)


def test_overlaps_that_can_not_be_one_buffer_are_refused(tmp_path):
    values = ramp(12)
    for x, y in ((values[::2], values[:6]), (values[::-1], values), memmaps(tmp_path / "a", 6)):
        with pytest.raises(ArgumentError, match="`x` and `y` overlap, but can't be one buffer"):
            kernel("axpy")(6, x, y)
    kernel("axpy")(6, values[::2], values[1::2])
    assert_equal(values[1::2], 6 * ramp(6) + 1)


@pytest.mark.parametrize("count", [400, 100_000])
def test_an_interrupt_leaves_one_buffer_as_it_was(count):
    values, run = ramp(count), kernel("in_turn")
    views = values[:-2], values[1:-1], values[2:]
    assert_all_or_nothing(values, lambda: run(count // 4, *views, 4))


def test_an_empty_out_is_made_and_returned(random, machine):
    pairs = random.random((2, 6, 10, 2), "f4")
    turned, rows = kernel("transpose")((10, 6), pairs[0], Out(), Out())
    assert_equal(turned, pairs[0].swapaxes(0, 1), strict=True)
    assert_equal(rows, np.arange(6, dtype="i4"), strict=True)
    turned, _ = kernel("transpose")((10, 6), pairs, Out(), Out(), per_plane=2)
    assert_equal(turned, pairs.swapaxes(1, 2))

    result = kernel("ahead")(9, Resident.from_array(ramp(10)), Out(), 9)
    assert isinstance(result, Resident) and result[:].tolist() == [*range(1, 10)]
    with pytest.raises(ArgumentError, match="shape of `dst` is not evident"):
        kernel("ahead")(9, None, Out(), 0, global_offset=1)


def test_explain_gives_the_verdict_and_runs_nothing():
    values = ramp(4096)
    text = kernel("ahead").explain(4096, ramp(4096), dst=values, last=4095, local=64, check=True)
    assert all(word in text for word in ("src", "dst", "split")) and "unsplit" not in text
    assert "unsplit" in kernel("ahead").explain(4096, values, values, 4095)
    assert_equal(values, ramp(4096))
    with pytest.raises(ArgumentError, match="multiple of the local size"):
        kernel("ahead").explain(4096, None, values, 0, local=5)


@pytest.mark.parametrize("declared", [{"split": True}, {"stride": 4}], ids=["no halo", "in bytes"])
def test_a_wrong_declaration_only_brings_a_warning(machine, declared):
    result = np.empty(40_000, "f4")
    with pytest.warns(FleetWarning, match="`src`.*`trust=`"):
        kernel("ahead")(40_000, In(ramp(), **declared), Out(result, split=True), 39_999)
    assert_equal(result, np.minimum(ramp() + 1, 39_999))


def test_trust_lets_a_halo_that_depends_on_data_stream(random, fleets):
    by, result = random.integers(0, 6, 39_990, "i4"), np.empty(39_990, "f4")
    arguments = by.size, In(ramp(), stride=1, halo=(0, 5)), by, result
    with fleets["two copying"]:
        with pytest.raises(clfleet.OutOfMemoryError, match="`src`"), pytest.warns(FleetWarning):
            kernel("gather")(*arguments)
        kernel("gather")(*arguments, trust=True)
    assert_equal(result, ramp(by.size) + by)


def test_a_range_larger_than_a_view_leaves_what_lies_past_it(machine):
    for role in (lambda view: view, Out, functools.partial(Out, stride=1)):
        big = np.full(4096, 7, "f4")
        with pytest.raises(ArgumentError, match="`dst`"):
            kernel("ahead")(2048, None, role(big[:2000]), 0)
        assert (big == 7).all()


def test_a_maximum_into_a_sum_is_still_the_maximum(random, machine):
    values, most = random.permutation(40_000).astype("i4"), np.zeros(1, "i4")
    with pytest.warns(FleetWarning, match="`most`"):
        kernel("largest")(values.size, values, Sum(most))
    assert most == 39_999


@pytest.mark.parametrize("hold", [np.array, Resident.from_array])
def test_stores_to_an_in_are_never_kept(machine, hold):
    given = hold(ramp(1000))
    for _ in range(2):
        assert_equal(kernel("take")(1000, In(given), Out()), ramp(1000))
    assert_equal(given, ramp(1000))
    with pytest.raises(ArgumentError, match="`y`"):
        kernel("axpy")(1000, In(ramp(1000)), In(given))


def test_a_store_through_a_cast_of_a_const_pointer_changes_the_array():
    kernel = Kernel("""kernel void k(global const int *a, global int *b) {
        ((global int *)a)[get_global_id(0)] = 7;
        b[get_global_id(0)] = 1;
    }""")
    a, b = np.zeros(100, "i4"), np.zeros(100, "i4")
    kernel(100, a, b)
    assert (a == 7).all() and (b == 1).all()
