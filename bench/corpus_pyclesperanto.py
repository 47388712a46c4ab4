"""pyclesperanto's filters, projections and labelling, on a picture and on a stack."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

ON_ONE = (
    *("absolute", "binary_not", "binary_edge_detection", "copy", "flip", "gradient_x"),
    *("gradient_y", "laplace", "sobel", "hessian_eigenvalues", "transpose_xy", "detect_maxima"),
    *("set_image_borders", "set_ramp_x", "nan_to_num", "cumulative_sum", "histogram"),
    *("sum_of_all_pixels", "threshold_otsu"),
)
ON_TWO = ("add_images_weighted", "multiply_images", "greater", "mask", "paste", "multiply_matrix")
WINDOWS = ("mean_filter", "median", "maximum_filter", "variance_filter")
ON_STACK = (
    *("maximum_z_projection", "mean_x_projection", "sum_y_projection", "std_z_projection"),
    *("z_position_of_maximum_z_projection", "transpose_xz", "gradient_z", "sobel"),
)
ON_LABELS = (
    *("connected_component_labeling", "detect_label_edges", "binary_dilate", "binary_erode"),
    *("generate_touch_matrix", "remove_labels_on_edges", "centroids_of_labels"),
)


def calls() -> Iterator[tuple[str, Callable[[], object]]]:
    cle = importlib.import_module("pyclesperanto")
    cle.select_device(device_type="cpu")
    random = np.random.default_rng(1).random
    image, other = (cle.push(random((512, 512), np.float32)) for _ in range(2))
    stack, window = (cle.push(random(shape, np.float32)) for shape in ((32, 256, 256), (5, 5)))
    square = np.pad(np.ones((12, 12), np.uint32), 26)
    labels = cle.push(np.kron(np.arange(1, 65, dtype=np.uint32).reshape(8, 8), square))

    def call(name: str, *arguments: object, **options: object) -> tuple[str, Callable[[], object]]:
        return name, partial(getattr(cle, name), *arguments, **options)

    yield from (call(name, image) for name in ON_ONE)
    yield from (call(name, image, other) for name in ON_TWO)
    yield from (call(name, stack) for name in ON_STACK)
    yield from (call(name, labels) for name in ON_LABELS)
    for name in WINDOWS:
        for shape in ("box", "sphere"):
            yield call(name, image, radius_x=2, radius_y=2, connectivity=shape)
    yield call("gaussian_blur", stack, sigma_x=2, sigma_y=2, sigma_z=2)
    yield call("convolve", image, window)
    yield call("crop", image, start_x=100, start_y=100, width=200, height=200)
    yield call("pad", image, size_x=600, size_y=600)
    yield call("circular_shift", image, shift_x=10, shift_y=10)
    yield call("copy_slice", stack, cle.create((256, 256)), 5)
    yield call("rotate", image, angle_z=30)
