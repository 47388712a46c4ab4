"""In an array of bools, any byte but 0 is one true value."""

import numpy as np
import pytest

import clfleet
from clfleet import In, Out, ndimage

pytestmark = pytest.mark.unsanitized

COPY = """kernel void f(global const uchar *a, global uchar *b) {
    b[get_global_id(0)] = a[get_global_id(0)];
}"""


def through_a_kernel(mask):
    clfleet.Kernel(COPY)(mask.size, In(mask), Out(copy := np.empty(mask.size, "u1"), stride=1))
    return copy


@pytest.mark.parametrize(
    "call",
    [
        clfleet.sum,
        clfleet.argmax,
        lambda mask: clfleet.histogram(mask)[0],
        lambda mask: ndimage.gaussian_filter(mask, 1, output="f4"),
        lambda mask: ndimage.convolve(np.ones((9, 9), "f4"), mask[:3, :3]),
        lambda mask: clfleet.matmul(mask, np.ones((mask.shape[1], 2), "f4")),
        lambda mask: np.asarray(clfleet.Resident.from_array(mask)),
        through_a_kernel,
    ],
)
def test_true_bytes_of_any_value_give_one_result(call, random):
    for side in (9, 2100):  # The second is streamed.
        stored = random.choice(np.uint8([0, 0, 1, 2, 128, 255]), (side, side))
        np.testing.assert_array_equal(call(stored.view(bool)), call(stored != 0))
