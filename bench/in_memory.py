"""The rows for images in host or device memory."""

import ctypes
import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from binding import Fleet, Image
from outside import load
from race import Contender, learn, race
from reference import CORES, RADIUS, SIGMA, assert_close, image_and_blur, in_bands

STREAMS, BAND_ROWS = 4, (512, 1024, 2048)


def writes(
    name: str,
    role: Literal["ours", "peer", "ceiling"],
    run: Callable[[], object],
    output: Image,
    expected: Image,
) -> Contender:
    check = partial(assert_close, output, expected)
    return Contender(name, role, run, check, partial(output.fill, np.nan))


def wrapped(name: str, fleet: Fleet, image: Image, output: Image, blur: Image) -> Contender:
    run = partial(fleet.gaussian, fleet.wrap(image), fleet.wrap(output), SIGMA)
    return writes(name, "ours", run, output, blur)


def allocated(fleet: Fleet, kind: str, image: Image, blur: Image) -> Contender:
    src, dst = (fleet.allocate(kind, image.shape) for _ in range(2))
    fleet.data("write", src, image.shape)[:] = image
    return Contender(
        "clfleet",
        "ours",
        partial(fleet.gaussian, src, dst, SIGMA),
        lambda: assert_close(fleet.data("read", dst, image.shape), blur),
    )


def opencv(image: Image, output: Image, blur: Image) -> list[Contender]:
    if not (cv2 := load("cv2")):
        return []
    size = (2 * RADIUS + 1,) * 2
    run = partial(cv2.GaussianBlur, image, size, SIGMA, output, borderType=cv2.BORDER_REFLECT)
    name = f"OpenCV {cv2.__version__}, {cv2.getNumThreads()} threads"
    return [writes(name, "peer", run, output, blur)]


def cupy(image: Image, output: Image, blur: Image) -> tuple[list[Contender], list[Contender]]:
    """CuPy from host to host, and on the device."""
    if not (cp := load("cupy")):
        return [], []
    gaussian_filter = importlib.import_module("cupyx.scipy.ndimage").gaussian_filter
    src, dst = cp.asarray(image), cp.zeros(image.shape, image.dtype)

    def round_trip() -> None:
        gaussian_filter(cp.asarray(image), SIGMA).get(out=output)

    def on_device() -> None:
        gaussian_filter(src, SIGMA, output=dst)
        cp.cuda.Device().synchronize()

    name = f"CuPy {cp.__version__}"
    return (
        [writes(name, "peer", round_trip, output, blur)],
        [Contender(name, "peer", on_device, lambda: assert_close(dst.get(), blur))],
    )


def cupy_pipelined(image: Image, blur: Image) -> list[Contender]:
    """As an expert would write it: bands with their halos, from pinned memory, on a few streams."""
    if not (cp := load("cupy")):
        return []
    gaussian_filter = importlib.import_module("cupyx.scipy.ndimage").gaussian_filter
    src, dst = (load("cupyx").empty_pinned(image.shape, image.dtype) for _ in range(2))
    src[:] = image
    streams = [cp.cuda.Stream(non_blocking=True) for _ in range(STREAMS)]

    def run(rows: int) -> None:
        for index, top in enumerate(range(0, len(src), rows)):
            first = max(top - RADIUS, 0)
            band = src[first : top + rows + RADIUS]
            with streams[index % STREAMS] as stream:
                on_device = cp.empty(band.shape, band.dtype)
                on_device.set(band, stream)
                made = gaussian_filter(on_device, SIGMA)[top - first :][:rows]
                made.get(stream, out=dst[top : top + rows], blocking=False)
        for stream in streams:
            stream.synchronize()

    name = f"CuPy {cp.__version__}, pipelined by hand"
    return [
        writes(f"{name}, bands of {rows}", "peer", partial(run, rows), dst, blur)
        for rows in BAND_ROWS
    ]


def ceiling(build: Path, fleet: Fleet, size: int) -> Callable[..., None]:
    """Returns a function that calls one in ceilings.c, by name, on the fleet's first device."""
    library = ctypes.CDLL(str(build / "bench/libceilings.so"))
    library.ceiling_open.restype = ctypes.c_void_p
    device = ctypes.c_void_p(fleet.call("device_id", fleet.devices()[0]))
    rig = ctypes.c_void_p(library.ceiling_open(device, ctypes.c_size_t(size)))

    def call(name: str, *arguments: object) -> None:
        if not rig or getattr(library, f"ceiling_{name}")(rig, *arguments):
            raise RuntimeError(f"the ceiling '{name}' could not be measured")

    return call


def cpu_rows(build: Path) -> None:
    image, blur = image_and_blur(8192)
    output = image.copy()

    def copy() -> None:
        in_bands(len(image), lambda band: np.copyto(output[band], image[band]), 8192 // CORES + 1)

    with Fleet(build, "auto,-gpu") as fleet:
        race(
            "8192², CPU only",
            [
                wrapped("clfleet", fleet, image, output, blur),
                *opencv(image, output, blur),
                writes(f"copy on {CORES} threads", "ceiling", copy, output, image),
            ],
        )


def gpu_rows(build: Path) -> None:
    image, blur = image_and_blur(16384)
    output = image.copy()
    cupy_host, cupy_device = cupy(image, output, blur)
    with Fleet(build, "gpu") as fleet, Fleet(build, "auto") as everything:
        limit = ceiling(build, fleet, image.nbytes)
        staged = partial(limit, "staged", image.ctypes, output.ctypes)
        together = wrapped("clfleet, with the CPU too", everything, image, output, blur)
        learn(together.run)
        race(
            "16384², GPU, from `malloc` memory",
            [
                wrapped("clfleet", fleet, image, output, blur),
                together,
                *cupy_host,
                *opencv(image, output, blur),
                *(
                    writes(f"staged, {n} threads", "ceiling", partial(staged, n), output, image)
                    for n in (8, 12, 16)
                ),
            ],
        )
        race(
            "16384², GPU, from fleet memory",
            [
                allocated(fleet, "new", image, blur),
                *cupy_pipelined(image, blur),
                Contender("pinned, both ways at once", "ceiling", partial(limit, "pinned")),
            ],
        )
        race(
            "16384², GPU, resident",
            [
                allocated(fleet, "resident", image, blur),
                *cupy_device,
                Contender("copy on the device", "ceiling", partial(limit, "device_copy")),
            ],
        )
