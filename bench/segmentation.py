"""Labels, distances, the watershed and a whole analysis, from ordinary memory and back."""

import importlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import race
import scipy.ndimage
from morphology import round_footprint
from outside import load

import clfleet
from clfleet import ndimage

Run = Callable[[], Any]

# A peer that is slower than this is timed once.
SLOW_SECONDS = 1

skimage: Any = importlib.import_module("skimage")

DISK = round_footprint(3, 2)
COLUMNS = ["label", "area", "centroid", "bbox"]
COLUMNS += [f"intensity_{each}" for each in ("mean", "std", "min", "max")]


def smooth_noise(side: int) -> np.ndarray:
    """Its mean is 0, and its deviation 1."""
    noise = np.random.default_rng(0).standard_normal((side, side), np.float32)
    smooth = ndimage.gaussian_filter(noise, 6)
    return np.asarray(smooth / clfleet.std(smooth))


def print_row(
    job: str, side: int, ours: Run, peers: dict[str, Run], same: Callable[..., Any]
) -> None:
    """`same` takes our result and a peer's."""
    race.learn(ours)
    result, times = ours(), {}
    for name, run in peers.items():
        began, found = time.perf_counter(), run()
        times[name] = time.perf_counter() - began
        assert same(result, found), f"{job}: {name} differs"
    # CuPy's first run compiles.
    quick = [name for name in peers if times[name] < SLOW_SECONDS or name == "CuPy"]
    own, *theirs = race.medians([ours, *(peers[name] for name in quick)], race.RUNS)
    times |= zip(quick, theirs, strict=True)
    cells = "; ".join(
        f"{name} {each * 1e3:,.0f} ({each / own:.1f}x)" for name, each in times.items()
    )
    print(f"| {job} | {side}² | {own * 1e3:.1f} | {cells} |", flush=True)


def on_gpu(function: Callable[..., Any], *arrays: Any) -> dict[str, Run]:
    """`function` takes CuPy, its ndimage, and the arrays."""
    if not (cp := load("cupy")):
        return {}
    nd = importlib.import_module("cupyx.scipy.ndimage")
    return {"CuPy": lambda: function(cp, nd, *map(cp.asarray, arrays)).get()}


def label_rows(mask: np.ndarray) -> None:
    cv2 = importlib.import_module("cv2")
    peers = on_gpu(lambda _, nd, x: nd.label(x)[0], mask)
    peers["OpenCV"] = lambda: cv2.connectedComponents(mask.view("u1"), connectivity=4)[1]
    print_row("`label`", len(mask), lambda: ndimage.label(mask)[0], peers, np.array_equal)
    if cp := load("cupy"):
        nd = importlib.import_module("cupyx.scipy.ndimage")
        arrays = cp.asarray(mask), None, cp.empty(mask.shape, "i4")

        def theirs() -> Any:
            count = nd.label(*arrays)
            cp.cuda.Device().synchronize()  # Its last kernel would run into the next contender.
            return count

        with clfleet.Fleet("gpu"):
            src, dst = clfleet.Resident.from_array(mask), clfleet.Resident(mask.shape, "i4")
        ours = partial(ndimage.label, src, output=dst)
        print_row("The same, on the GPU", len(mask), ours, {"CuPy": theirs}, np.equal)


def distance_row(mask: np.ndarray) -> None:
    cv2 = importlib.import_module("cv2")
    peers = on_gpu(lambda _, nd, x: nd.distance_transform_edt(x), mask)
    peers["OpenCV, in f32"] = partial(
        cv2.distanceTransform, mask.view("u1"), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    ours = partial(ndimage.distance_transform_edt, mask)
    print_row("The distance", len(mask), ours, peers, lambda a, b: np.allclose(a[::97], b[::97]))


def find_labels(nd: Any, image: Any, disk: Any) -> Any:
    mask = nd.gaussian_filter(image, 2, output=np.float32) > 20_800
    return nd.label(nd.binary_fill_holes(nd.binary_opening(mask, disk)))[0]


def cupy_means(cp: Any, nd: Any, image: Any, disk: Any) -> Any:
    """Its ndimage.mean is far slower than this."""
    labels = find_labels(nd, image, disk).ravel()
    return cp.bincount(labels, image.ravel())[1:] / cp.bincount(labels)[1:]


def analysis_row(image: np.ndarray, with_scipy: bool) -> None:
    def ours() -> Any:
        labels = find_labels(ndimage, clfleet.asarray(image), DISK)
        return clfleet.measure(labels, image)["intensity_mean"]

    def by_scipy() -> Any:
        labels = find_labels(scipy.ndimage, image, DISK)
        return skimage.measure.regionprops_table(labels, image, COLUMNS)["intensity_mean"]

    def is_close(a: Any, b: Any) -> bool:
        """Rounding can move a few elements across the level."""
        return bool(abs(len(a) / len(b) - 1) < 1e-3 and abs(a.mean() / b.mean() - 1) < 1e-4)

    peers = {"SciPy and scikit-image": by_scipy} if with_scipy else on_gpu(cupy_means, image, DISK)
    print_row("Smooth, threshold, open, fill, label, measure", len(image), ours, peers, is_close)


def watershed_row(side: int) -> None:
    image = smooth_noise(side)
    markers = ndimage.label(image == ndimage.minimum_filter(image, 25))[0]
    ours = partial(clfleet.watershed, image, markers)
    peers: dict[str, Run] = {
        "scikit-image": partial(skimage.segmentation.watershed, image, markers)
    }
    print_row("`watershed`", side, ours, peers, lambda a, b: np.mean(a == b) > 0.99)


def segmentation_table() -> None:
    print("| Job | Size | clfleet, ms | Peers, ms |\n|---|--:|--:|---|")
    noise = smooth_noise(16384)
    label_rows(mask := noise > 0.8)
    distance_row(mask)
    image = (noise * 1000 + 20_000).astype(np.uint16)
    if load("cupy"):
        analysis_row(image, with_scipy=False)
    analysis_row(image[:4096, :4096].copy(), with_scipy=True)
    watershed_row(2048)
