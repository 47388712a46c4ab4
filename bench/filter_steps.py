"""The filter steps that the benchmark times, as clfleet and each of its peers is asked for them."""

import importlib
from ctypes import c_bool, c_double
from typing import Any

import numpy as np
from binding import NEAREST, REFLECT, Fleet, sizes
from numpy.typing import DTypeLike

CHAIN = "gaussian=2 sobel threshold=40"
JOBS = (
    *("gaussian=2", "box=5", "median=3", "median=5", "erode=5", "dilate=5", "convolve=5", "sobel"),
    *("gain=1.5", "gamma=0.45", "threshold=40", CHAIN, "box=31", "erode=31", "median=9"),
)
GAIN_OFFSET = 10


def steps_of(job: str) -> list[tuple[str, float]]:
    parts = (step.partition("=") for step in job.split())
    return [(name, float(value or 0)) for name, _, value in parts]


def output_type(job: str, dtype: DTypeLike) -> np.dtype[Any]:
    return np.dtype(np.uint8 if "threshold" in job else dtype)


def border_of(job: str) -> str:
    """OpenCV's median has no other border than `nearest`."""
    return "nearest" if "median" in job else "reflect"


def weights_of(size: int) -> Any:
    """They sum to 1, and are neither symmetric nor separable."""
    weights = np.random.default_rng(size).random((size, size), np.float32)
    return weights / weights.sum()


def gamma_table(power: float) -> Any:
    return np.rint(255 * np.linspace(0, 1, 256) ** power).astype(np.uint8)


def chain_of(fleet: Fleet, job: str) -> int:
    border = NEAREST if border_of(job) == "nearest" else REFLECT
    chain = fleet.own("chain", fleet.call("chain_new", 2, border))
    for name, value in steps_of(job):
        size = sizes([int(value)] * 2)
        arguments: tuple[Any, ...]
        match name:
            case "gaussian":
                arguments = ((c_double * 2)(value, value),)
            case "convolve":
                arguments = np.ctypeslib.as_ctypes(weights_of(size[0]).astype(float).ravel()), size
            case "sobel":
                arguments = ((c_bool * 2)(True, True),)
            case "gain":
                arguments = value, GAIN_OFFSET
            case "gamma" | "threshold":
                arguments = (value,)
            case _:
                arguments = (size,)
        fleet.call(f"chain_{name}", chain, *arguments)
    return chain


def launch_of(fleet: Fleet, job: str, src: int, dst: int) -> int:
    return fleet.own("launch", fleet.call("chain_launch", chain_of(fleet, job), src, dst))


class Peer:
    """Runs a job on arrays of `xp`. What lies between its calls is allocated only once."""

    def __init__(self, xp: Any, shape: tuple[int, ...]) -> None:
        self.xp, self.shape = xp, shape
        self.kept: dict[object, Any] = {}

    def scratch(self, purpose: str, rows: int, dtype: DTypeLike = np.float32) -> Any:
        key = purpose, np.dtype(dtype)
        if key not in self.kept:
            self.kept[key] = self.xp.empty(self.shape, dtype)
        return self.kept[key][:rows]

    def constant(self, make: Any, value: float) -> Any:
        if (make, value) not in self.kept:
            self.kept[make, value] = self.xp.asarray(make(value))
        return self.kept[make, value]

    def can_run(self, job: str, dtype: DTypeLike) -> bool:
        return True

    def type_after(self, name: str, src: Any) -> DTypeLike:
        return np.result_type(src.dtype, np.float32)

    def apply(self, name: str, value: float, src: Any, dst: Any) -> None:
        raise NotImplementedError

    def run(self, job: str, src: Any, dst: Any) -> None:
        *earlier, last = steps_of(job)
        for name, value in earlier:
            between = self.scratch(name, len(src), self.type_after(name, src))
            self.apply(name, value, src, between)
            src = between
        self.apply(*last, src, dst)


class Ndimage(Peer):
    """SciPy with NumPy, or CuPy, which has the same calls."""

    def __init__(self, on_gpu: bool, shape: tuple[int, ...]) -> None:
        super().__init__(importlib.import_module("cupy") if on_gpu else np, shape)
        self.ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")

    def apply(self, name: str, value: float, src: Any, dst: Any) -> None:
        xp, ndimage = self.xp, self.ndimage
        match name:
            case "gaussian":
                ndimage.gaussian_filter(src, value, output=dst)
            case "convolve":
                ndimage.convolve(src, self.constant(weights_of, int(value)), output=dst)
            case "sobel" | "gain":
                self.saturated(name, value, src, dst)
            case "gamma" if src.dtype == np.uint8:
                xp.take(self.constant(gamma_table, value), src, out=dst)
            case "gamma":
                xp.power(src, value, out=dst)
            case "threshold":
                xp.greater(src, int(value), out=dst.view(np.bool_))
                dst *= np.uint8(255)
            case _:
                function = {
                    "box": ndimage.uniform_filter,
                    "median": ndimage.median_filter,
                    "erode": ndimage.grey_erosion,
                    "dilate": ndimage.grey_dilation,
                }[name]
                function(src, size=(int(value),) * 2, output=dst, mode=border_of(name))

    def saturated(self, name: str, value: float, src: Any, dst: Any) -> None:
        """The steps whose values can leave the range of u8."""
        xp = self.xp
        wide = self.scratch("x", len(src)) if dst.dtype == np.uint8 else dst
        if name == "sobel":
            down = self.scratch("y", len(src), wide.dtype)
            self.ndimage.sobel(src, axis=0, output=down)
            self.ndimage.sobel(src, axis=1, output=wide)
            xp.hypot(wide, down, out=wide)
        else:
            xp.multiply(src, np.float32(value), out=wide)
            wide += np.float32(GAIN_OFFSET)
        if wide is not dst:
            xp.minimum(wide, np.float32(255), out=dst, casting="unsafe")


class OpenCV(Peer):
    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(np, shape)
        self.cv2 = importlib.import_module("cv2")

    def can_run(self, job: str, dtype: DTypeLike) -> bool:
        widest = max((value for name, value in steps_of(job) if name == "median"), default=0)
        return widest <= 5 or np.dtype(dtype) == np.uint8

    def type_after(self, name: str, src: Any) -> DTypeLike:
        return np.dtype(np.float32 if name == "sobel" else src.dtype)

    def apply(self, name: str, value: float, src: Any, dst: Any) -> None:
        cv2, size, is_u8 = self.cv2, int(value), src.dtype == np.uint8
        options = {"dst": dst, "borderType": cv2.BORDER_REFLECT}
        match name:
            case "gaussian":
                cv2.GaussianBlur(src, (2 * int(4 * value + 0.5) + 1,) * 2, value, **options)
            case "box":
                cv2.blur(src, (size, size), **options)
            case "median":
                cv2.medianBlur(src, size, dst)
            case "erode" | "dilate":
                getattr(cv2, name)(src, np.ones((size, size), np.uint8), dst)
            case "convolve":
                cv2.filter2D(src, -1, np.flip(self.constant(weights_of, size)).copy(), **options)
            case "sobel":
                self.sobel(src, dst)
            case "gain" if is_u8:
                cv2.convertScaleAbs(src, dst, value, GAIN_OFFSET)
            case "gain":
                cv2.addWeighted(src, value, src, 0, GAIN_OFFSET, dst)
            case "gamma" if is_u8:
                cv2.LUT(src, self.constant(gamma_table, value), dst)
            case "gamma":
                cv2.pow(src, value, dst)
            case "threshold" if is_u8:
                cv2.threshold(src, value, 255, cv2.THRESH_BINARY, dst)
            case "threshold":
                cv2.compare(src, value, cv2.CMP_GT, dst)

    def sobel(self, src: Any, dst: Any) -> None:
        cv2 = self.cv2
        across, down = (self.scratch(axis, len(src)) for axis in "xy")
        cv2.Sobel(src, cv2.CV_32F, 1, 0, across, borderType=cv2.BORDER_REFLECT)
        cv2.Sobel(src, cv2.CV_32F, 0, 1, down, borderType=cv2.BORDER_REFLECT)
        if dst.dtype == np.uint8:
            cv2.convertScaleAbs(cv2.magnitude(across, down, across), dst)
        else:
            cv2.magnitude(across, down, dst)
