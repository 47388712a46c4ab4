"""The package takes the most that it states, and refuses more before it allocates much."""

import tracemalloc

import numpy as np
import pytest

import clfleet
from clfleet import ArgumentError, Resident, UnsupportedError, ndimage

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("without_scipy")]

IMAGE = np.ones((5, 5), "f4")


def ones(*shape):
    return np.broadcast_to(np.uint8(1), shape)


def adding(count):
    parameters = "".join(f", global const int *a{i}" for i in range(1, count))
    terms = " + ".join(f"*a{i}" for i in range(1, count))
    return clfleet.Kernel(f"kernel void add(global int *sum{parameters}) {{ *sum = {terms}; }}")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: ndimage.median_filter(IMAGE, 8191), UnsupportedError, "65535 elements"),
        (lambda: ndimage.convolve(IMAGE, ones(8191, 8191)), UnsupportedError, "65535 elements"),
        (lambda: ndimage.convolve(IMAGE, ones(256, 256)), UnsupportedError, "this has 65536"),
        (lambda: ndimage.maximum_filter(IMAGE, (1, 8192)), UnsupportedError, "8191 long"),
        (lambda: ndimage.gaussian_filter(IMAGE, 1024), UnsupportedError, "8191 long"),
        (lambda: ndimage.gaussian_filter(IMAGE, 1, 256), ArgumentError, "`order` can't be 256"),
        (lambda: clfleet.histogram(IMAGE, 65537), UnsupportedError, "65536 bins"),
        (lambda: Resident((1,) * 9, "u1"), ArgumentError, "8 axes"),
        (lambda: adding(33), UnsupportedError, "32"),
        (lambda: adding(2)((1,) * 4, None, None), ArgumentError, "3 dimensions"),
    ],
)
def test_past_a_limit_little_is_allocated(call, error, cause):
    tracemalloc.start()
    with pytest.raises(error, match=cause):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_a_row_past_the_limit_is_refused():
    with pytest.raises(UnsupportedError, match="536870912"):
        ndimage.sobel(ones(1, 2**29 + 1))


def test_the_most_is_taken():
    assert np.allclose(ndimage.gaussian_filter(IMAGE, (0, 1023.8)), 1, 1e-4)
    assert ndimage.convolve(IMAGE, ones(255, 257)).tolist() == (65535 * IMAGE).tolist()
    assert clfleet.histogram(IMAGE, 65536)[0].sum() == IMAGE.size
    assert clfleet.sum(np.ones((1,) * 31 + (3,))) == 3
    total = np.zeros((1, 1, 1, 1), "i4")
    adding(32)(1, clfleet.Out(total, stride=1), *(clfleet.In(np.int32([i])) for i in range(31)))
    assert total.item() == sum(range(31))
