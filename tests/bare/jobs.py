"""Checks a filter, a product and a split kernel against NumPy, and saves an image as in.npy."""

import numpy as np

import clfleet
from clfleet import ndimage

DOUBLE = """kernel void twice(global const float *x, global float *y) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""


def main():
    image = np.random.default_rng(0).random((768, 1024), np.float32)
    np.save("in.npy", image)

    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "symmetric"), (3, 3))
    np.testing.assert_array_equal(ndimage.median_filter(image, 3), np.median(windows, (2, 3)))
    np.testing.assert_allclose(clfleet.matmul(image, image.T), image @ image.T, rtol=1e-4)

    twice, doubled = clfleet.Kernel(DOUBLE), np.empty_like(image)
    twice(image.size, image, doubled)
    np.testing.assert_array_equal(doubled, 2 * image)
    assert "is split along" in twice.explain(image.size, image, doubled)


if __name__ == "__main__":
    main()
