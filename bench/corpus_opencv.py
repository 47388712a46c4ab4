"""OpenCV's functions on UMat, for pictures of 1280 x 720."""

import importlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

HEIGHT, WIDTH = 720, 1280

Calls = dict[str, list[tuple[Any, ...]]]


def picture(cv: Any) -> Any:
    """Smooth patches with straight edges between them, in colour."""
    coarse = np.random.default_rng(1).integers(0, 256, (9, 16, 3), np.uint8)
    return cv.blur(cv.resize(coarse, (WIDTH, HEIGHT), interpolation=cv.INTER_NEAREST), (3, 3))


def core_calls(cv: Any, colour: Any, grey: Any, real: Any, other: Any) -> Calls:
    square = cv.UMat(np.ones((512, 512), np.float32))
    return {
        "add": [(real, other)],
        "addWeighted": [(real, 0.3, other, 0.7, 0)],
        "compare": [(real, other, cv.CMP_GT)],
        "magnitude": [(real, other)],
        "cartToPolar": [(real, other)],
        "convertScaleAbs": [(real,)],
        "inRange": [(colour, (0, 0, 0), (99, 99, 99))],
        "LUT": [(grey, cv.UMat(np.arange(256, dtype=np.uint8)))],
        "split": [(colour,)],
        "merge": [([grey, grey, grey],)],
        "extractChannel": [(colour, 1)],
        "flip": [(grey, 0), (grey, 1), (grey, -1)],
        "transpose": [(real,)],
        "repeat": [(grey, 2, 2)],
        "copyMakeBorder": [(grey, 8, 8, 8, 8, cv.BORDER_REFLECT)],
        "copyTo": [(colour, grey)],
        "setIdentity": [(square,)],
        "patchNaNs": [(other,)],
        "reduce": [(real, 0, cv.REDUCE_SUM), (real, 1, cv.REDUCE_SUM)],
        "sumElems": [(grey,)],
        "meanStdDev": [(grey,)],
        "minMaxLoc": [(real,)],
        "normalize": [(real, None, 0, 1, cv.NORM_MINMAX)],
        "gemm": [(square, square, 1, None, 0)],
        "dft": [(square, None, cv.DFT_COMPLEX_OUTPUT)],
        "mulSpectrums": [(*[cv.UMat(np.ones((512, 512, 2), np.float32))] * 2, 0)],
    }


def image_calls(cv: Any, colour: Any, grey: Any, real: Any, other: Any) -> Calls:
    size, window = (WIDTH, HEIGHT), np.ones((5, 5), np.uint8)
    turn = cv.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 30, 1)
    ways = cv.INTER_NEAREST, cv.INTER_LINEAR, cv.INTER_AREA
    spaces = "GRAY", "RGB", "HSV", "Lab", "YCrCb", "YUV_I420"
    patch = cv.UMat(np.ones((16, 16), np.uint8))
    return {
        "cvtColor": [
            *((colour, getattr(cv, f"COLOR_BGR2{space}")) for space in spaces),
            (grey, cv.COLOR_GRAY2BGR),
            (grey, cv.COLOR_YUV2BGR_NV12),
            (colour, cv.COLOR_HSV2BGR),
        ],
        "threshold": [(grey, 99, 255, cv.THRESH_BINARY)],
        "GaussianBlur": [(grey, (5, 5), 1.5), (real, (13, 13), 2)],
        "blur": [(grey, (5, 5))],
        "medianBlur": [(grey, 3), (grey, 5)],
        "bilateralFilter": [(grey, 9, 50, 50)],
        "filter2D": [(real, -1, window / np.float32(25))],
        "Sobel": [(grey, cv.CV_16S, 1, 0)],
        "Laplacian": [(real, -1, None, 5)],
        "erode": [(grey, window)],
        "morphologyEx": [(grey, cv.MORPH_GRADIENT, window)],
        "resize": [
            (colour, to, None, 0, 0, way) for way in ways for to in ((640, 360), (500, 300))
        ],
        "warpAffine": [(colour, turn, size)],
        "warpPerspective": [(colour, np.vstack([turn, [0, 1e-4, 1]]), size)],
        "remap": [(grey, real, other, cv.INTER_LINEAR)],
        "pyrDown": [(grey,)],
        "pyrUp": [(grey,)],
        "integral": [(grey,)],
        "calcHist": [([grey], [0], None, [256], [0, 256])],
        "equalizeHist": [(grey,)],
        "accumulateWeighted": [(grey, other, 0.1)],
        "blendLinear": [(grey, grey, real, real)],
        "moments": [(grey,)],
        "Canny": [(grey, 50, 150)],
        "cornerHarris": [(grey, 2, 3, 0.04)],
        "preCornerDetect": [(grey, 3)],
        "goodFeaturesToTrack": [(grey, 100, 0.01, 10)],
        "HoughLines": [(cv.UMat(cv.Canny(grey.get(), 50, 150)), 1, np.pi / 180, 200)],
        "matchTemplate": [(grey, patch, cv.TM_CCOEFF_NORMED)],
        "fastNlMeansDenoising": [(grey,)],
        "calcOpticalFlowFarneback": [(grey, grey, None, 0.5, 3, 15, 3, 5, 1.2, 0)],
    }


def calls() -> Iterator[tuple[str, Callable[[], object]]]:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"
    cv = importlib.import_module("cv2")
    plane = picture(cv)[..., 0].copy()
    arrays = picture(cv), plane, plane.astype(np.float32), plane.astype(np.float32)
    colour, grey, real, other = map(cv.UMat, arrays)
    for group in (core_calls, image_calls):
        for name, variants in group(cv, colour, grey, real, other).items():
            for arguments in variants:
                yield name, partial(getattr(cv, name), *arguments)
    descriptors = cv.UMat(np.random.default_rng(1).random((500, 64), np.float32))
    yield "CLAHE", partial(cv.createCLAHE().apply, grey)
    yield "MOG2", partial(cv.createBackgroundSubtractorMOG2().apply, colour)
    yield "FAST", partial(cv.FastFeatureDetector_create().detect, grey)
    yield "BFMatcher", partial(cv.BFMatcher().match, descriptors, descriptors)
    yield "StereoBM", partial(cv.StereoBM_create(64, 15).compute, grey, grey)
