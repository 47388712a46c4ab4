"""The memory of results is used again, but only once NumPy has finished with it.

Tests that look into the pool have a process of their own. In this one, the garbage collector can
free another test's result at any moment."""

import pickle

import numpy as np

import clfleet
from clfleet import ndimage

IMAGE = np.arange(1100 * 1100, dtype="f4").reshape(1100, 1100)


def test_a_freed_result_lends_its_memory_to_the_next(python):
    """Fresh pages may come at the same address, but they would be zeros."""
    python("""
        from clfleet import _native, _results, ndimage

        for side in (1030, 1100, 1300, 2048):
            image = np.full((side, side), side, "f4")
            result = ndimage.maximum_filter(image, 3)
            address, kept = result.ctypes.data, _native.lib.pool_kept()
            del result
            assert _native.lib.pool_kept() >= kept + image.nbytes
            assert (_results.new_result(image.shape, "f4") == side).all()
            assert ndimage.maximum_filter(image, 3).ctypes.data == address
    """)


def test_a_view_keeps_the_memory():
    result = ndimage.maximum_filter(IMAGE, 3)
    views, expected = [result[5:].T, memoryview(result)], result.copy()
    del result
    while views:
        ndimage.maximum_filter(-IMAGE, 3)
        view = np.asarray(views.pop())
        assert view[-1, -1] == expected[-1, -1]


def test_a_result_is_an_ordinary_array():
    result = np.asarray(clfleet.asarray(IMAGE))
    assert type(result) is np.ndarray and result.flags.writeable and result.flags.c_contiguous
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)), IMAGE, strict=True)


def test_what_is_kept_is_bounded(python):
    """Pages that are never touched take no memory."""
    python("""
        from clfleet import _native, _results

        limit = _native.lib.pool_limit()
        results = [_results.new_result([limit // 3], "u1") for _ in range(5)]
        del results
        assert limit // 3 < _native.lib.pool_kept() <= limit
        # Memory of another size takes the place of what is kept.
        larger = _results.new_result([limit], "u1")
        assert _native.lib.pool_kept() == 0 and larger.size == limit
    """)
