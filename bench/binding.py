"""The few calls of libclfleet that the benchmark needs, through ctypes."""

import ctypes
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

U8 = 0
F32, F64 = 8, 9
REFLECT, NEAREST = 0, 1
GPU = 1
STATIC = 1
BYTES_IN, BYTES_OUT = 2, 3

ERROR = POINTER(c_void_p)
SHAPE = POINTER(c_size_t)
MATRIX = c_void_p, c_size_t
SIGNATURES: dict[str, tuple[Any, Sequence[Any]]] = {
    "error_message": (c_char_p, [c_void_p]),
    "error_log": (c_char_p, [c_void_p]),
    "fleet_open": (c_void_p, [c_char_p, ERROR]),
    "fleet_schedule": (None, [c_void_p, c_int]),
    "fleet_device_count": (c_uint, [c_void_p]),
    "fleet_device": (c_void_p, [c_void_p, c_uint]),
    "device_name": (c_char_p, [c_void_p]),
    "device_type": (c_int, [c_void_p]),
    "device_selected": (c_bool, [c_void_p]),
    "device_id": (c_void_p, [c_void_p]),
    "array_wrap": (c_void_p, [c_void_p, c_void_p, c_int, c_uint, SHAPE, ERROR]),
    "array_new": (c_void_p, [c_void_p, c_int, c_uint, SHAPE, ERROR]),
    "array_resident": (c_void_p, [c_void_p, c_int, c_uint, SHAPE, ERROR]),
    "array_view": (c_void_p, [c_void_p, c_size_t, c_size_t, ERROR]),
    "array_read": (c_void_p, [c_void_p, ERROR]),
    "array_write": (c_void_p, [c_void_p, ERROR]),
    "gaussian": (c_void_p, [c_void_p, c_void_p, POINTER(c_double), c_int, ERROR]),
    "chain_new": (c_void_p, [c_uint, c_int, ERROR]),
    "chain_gaussian": (None, [c_void_p, POINTER(c_double)]),
    **{f"chain_{step}": (None, [c_void_p, SHAPE]) for step in ("box", "median", "erode", "dilate")},
    "chain_convolve": (None, [c_void_p, POINTER(c_double), SHAPE]),
    "chain_sobel": (None, [c_void_p, POINTER(c_bool)]),
    "chain_gain": (None, [c_void_p, c_double, c_double]),
    "chain_gamma": (None, [c_void_p, c_double]),
    "chain_threshold": (None, [c_void_p, c_double]),
    "chain_launch": (c_void_p, [c_void_p, c_void_p, c_void_p, ERROR]),
    "gemm": (
        c_void_p,
        [c_int, c_bool, c_bool, *[c_size_t] * 3, c_double, *MATRIX * 2, c_double, *MATRIX, ERROR],
    ),
    "summarize": (c_void_p, [c_void_p, c_uint, c_int, ERROR]),
    "job_summary": (c_void_p, [c_void_p, ERROR]),
    "summary_get": (c_bool, [c_void_p, c_int, c_int, c_void_p, ERROR]),
    "reduce": (c_void_p, [c_void_p, c_void_p, c_char_p, ERROR]),
    "histogram": (c_void_p, [c_void_p, c_void_p, POINTER(c_double), ERROR]),
    "histogram_edges": (c_bool, [c_int, c_double, c_double, c_size_t, POINTER(c_double), ERROR]),
    "kernel_from_file": (c_void_p, [c_void_p, c_char_p, c_char_p, c_char_p, ERROR]),
    "kernel_from_source": (c_void_p, [c_void_p, c_char_p, c_char_p, c_char_p, ERROR]),
    "kernel_parameter_type": (c_bool, [c_void_p, c_uint, POINTER(c_int)]),
    "kernel_parameter_size": (c_size_t, [c_void_p, c_uint]),
    "launch_new": (c_void_p, [c_void_p, c_uint, SHAPE, ERROR]),
    "launch_local": (None, [c_void_p, SHAPE]),
    "launch_global_offset": (None, [c_void_p, SHAPE]),
    "launch_in": (None, [c_void_p, c_char_p, c_void_p]),
    "launch_out": (None, [c_void_p, c_char_p, c_void_p]),
    "launch_inout": (None, [c_void_p, c_char_p, c_void_p]),
    "launch_null": (None, [c_void_p, c_char_p]),
    "launch_value": (None, [c_void_p, c_char_p, c_int, c_size_t, c_void_p]),
    "launch_number": (None, [c_void_p, c_char_p, c_double]),
    "launch_local_memory": (None, [c_void_p, c_char_p, c_size_t]),
    "launch_may_write": (c_bool, [c_void_p, c_char_p]),
    "launch_explain": (c_void_p, [c_void_p, ERROR]),
    "fleet_tuning": (None, [c_void_p, c_int]),
    "tuner_new": (c_void_p, [c_void_p, ERROR]),
    "tuner_budget": (None, [c_void_p, c_double]),
    "tuner_add_operation": (None, [c_void_p, c_char_p]),
    "tuner_add_chain": (None, [c_void_p] * 4),
    "tuner_add_launch": (None, [c_void_p, c_void_p]),
    "tuner_run": (c_bool, [c_void_p, ERROR]),
    "submit": (c_void_p, [c_void_p, ERROR]),
    "job_wait": (c_bool, [c_void_p, ERROR]),
    "job_usage": (c_double, [c_void_p, c_uint, c_int]),
    **{
        f"{kind}_release": (None, [c_void_p])
        for kind in ("fleet", "array", "chain", "kernel", "launch", "job", "summary", "tuner")
    },
}

Image = NDArray[np.float32]


def sizes(values: Sequence[int]) -> Any:
    return (c_size_t * len(values))(*values)


def type_of(dtype: DTypeLike) -> int:
    return {"uint8": U8, "float32": F32, "float64": F64}[np.dtype(dtype).name]


class Fleet(ExitStack):
    """Leaving a fleet's `with` block releases all that it made."""

    def __init__(self, build: Path, selector: str, library: str = "src/libclfleet.so") -> None:
        super().__init__()
        self.library = ctypes.CDLL(str(build / library))
        for name, signature in SIGNATURES.items():
            self.declare(name, *signature)
        self.selector = selector
        self.wrapped: list[NDArray[Any]] = []

    def __enter__(self) -> Self:
        self.handle = self.own("fleet", self.call("fleet_open", self.selector.encode()))
        return self

    def declare(self, name: str, result: Any, parameters: Sequence[Any]) -> None:
        function = getattr(self.library, f"clf_{name}")
        function.restype, function.argtypes = result, parameters

    def call(self, name: str, *arguments: Any) -> Any:
        function = getattr(self.library, f"clf_{name}")
        if function.argtypes[-1] is not ERROR:
            return function(*arguments)
        error = c_void_p()
        result = function(*arguments, error)
        if error:
            text = self.call("error_message", error) + b"\n" + self.call("error_log", error)
            raise RuntimeError(text.decode().strip())
        return result

    def own(self, kind: str, handle: int) -> int:
        self.callback(self.call, f"{kind}_release", handle)
        return handle

    def devices(self) -> list[int]:
        count = self.call("fleet_device_count", self.handle)
        found = [self.call("fleet_device", self.handle, index) for index in range(count)]
        return [device for device in found if self.call("device_selected", device)]

    def indices(self) -> list[int]:
        count = self.call("fleet_device_count", self.handle)
        selected = self.devices()
        return [i for i in range(count) if self.call("fleet_device", self.handle, i) in selected]

    def name(self) -> str:
        return " + ".join(self.call("device_name", device).decode() for device in self.devices())

    def wrap(self, array: NDArray[Any]) -> int:
        """`array` is of u8, f32 or f64, and is kept for as long as the fleet."""
        self.wrapped.append(array)
        layout = type_of(array.dtype), array.ndim, sizes(array.shape)
        return self.own("array", self.call("array_wrap", self.handle, array.ctypes.data, *layout))

    def allocate(self, kind: str, shape: Sequence[int], dtype: DTypeLike = np.float32) -> int:
        """`kind` is "new" or "resident"."""
        layout = type_of(dtype), len(shape), sizes(shape)
        return self.own("array", self.call(f"array_{kind}", self.handle, *layout))

    def data(
        self, access: str, array: int, shape: Sequence[int], dtype: DTypeLike = np.float32
    ) -> NDArray[Any]:
        """`access` is "read" or "write"."""
        element: Any = {U8: ctypes.c_uint8, F32: ctypes.c_float, F64: c_double}[type_of(dtype)]
        pointer = ctypes.cast(self.call(f"array_{access}", array), POINTER(element))
        return np.ctypeslib.as_array(pointer, shape)

    def gaussian(self, src: int, dst: int, sigma: float) -> None:
        """Makes a launch, submits it and waits."""
        launch = self.call("gaussian", src, dst, (c_double * 2)(sigma, sigma), REFLECT)
        self.run(launch)
        self.call("launch_release", launch)

    def launch(self, path: Path, items: Sequence[int], name: bytes | None = None) -> int:
        kernel = self.own(
            "kernel", self.call("kernel_from_file", self.handle, bytes(path), name, None)
        )
        return self.own("launch", self.call("launch_new", kernel, len(items), sizes(items)))

    def run(self, launch: int) -> None:
        job = self.call("submit", launch)
        self.call("job_wait", job)
        self.call("job_release", job)
