"""The library's errors and warnings, as Python's."""

import re
import sys
import warnings
from types import FrameType
from typing import Any

import numpy as np

from ._native import ffi, lib


class Error(RuntimeError):
    """`device` is the index of the device at fault, or None. `log` is the compiler's output."""

    __module__ = "clfleet"

    def __init__(self, message: str, device: int | None = None, log: str = "") -> None:
        super().__init__(f"{message}\n{log.rstrip()}" if log else message)
        self.device = device
        self.log = log


class ArgumentError(Error, ValueError):
    """The call was wrong."""

    __module__ = "clfleet"


class UnsupportedError(Error, NotImplementedError):
    """An option, a type or a size is one that clfleet, or every chosen device, does not take."""

    __module__ = "clfleet"


class AxisError(ArgumentError, np.exceptions.AxisError):
    """An array has no such axis."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        np.exceptions.AxisError.__init__(self, message)


class ArgumentTypeError(ArgumentError, TypeError):
    """An argument is of the wrong Python type, where SciPy raises ValueError."""


class ZeroSigmaError(ArgumentError, ZeroDivisionError):
    """SciPy divides by that sigma."""


class UnsupportedTypeError(UnsupportedError, TypeError):
    """An array or a number is of a type that a function does not take."""


class NoDeviceError(Error):
    """No OpenCL driver is installed, or the selector matches nothing."""

    __module__ = "clfleet"


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""

    __module__ = "clfleet"


class BuildError(Error):
    """A kernel did not compile."""

    __module__ = "clfleet"


class CheckError(Error):
    """A kernel gives another result in tiles, so a declaration is wrong."""

    __module__ = "clfleet"


class FleetWarning(RuntimeWarning):
    """The result is right, but a device has failed, say, or a kernel could not be split."""

    __module__ = "clfleet"


class SciPyWarning(UserWarning):
    """A call to clfleet.ndimage was passed to SciPy, and ran on one core of the host."""

    __module__ = "clfleet"


_CLASSES = {
    lib.CLF_ERROR_ARGUMENT: ArgumentError,
    lib.CLF_ERROR_UNSUPPORTED: UnsupportedError,
    lib.CLF_ERROR_NO_DEVICE: NoDeviceError,
    lib.CLF_ERROR_MEMORY: OutOfMemoryError,
    lib.CLF_ERROR_BUILD: BuildError,
    lib.CLF_ERROR_CHECK: CheckError,
}

_NOT_KEYWORDS = {"sum": "`Sum`", "explain": "`Kernel.explain`"}


def text_of(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def in_our_words(message: Any) -> str:
    """The library's hints name the command's options, which are our keywords."""

    def reword(hint: re.Match[str]) -> str:
        names = (name.replace("-", "_") for name in re.findall(r"--([\w-]+)", hint[0]))
        return f"({' or '.join(_NOT_KEYWORDS.get(name, f'`{name}=`') for name in names)})"

    return re.sub(r"\(--[\w ,-]+\)", reword, text_of(message))


def exception_of(error: Any) -> Error:
    device = lib.clf_error_device(error)
    return _CLASSES.get(lib.clf_error_code(error), Error)(
        in_our_words(lib.clf_error_message(error)),
        None if device < 0 else device,
        text_of(lib.clf_error_log(error)),
    )


def outside_caller() -> tuple[FrameType, int]:
    """The first caller outside the package, and its `stacklevel` for the function that asks."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str, category: type[Warning] = FleetWarning) -> None:
    warnings.warn(message, category, stacklevel=outside_caller()[1])


def pass_on_warnings() -> None:
    text = ffi.new("char[]", lib.GLUE_WARNING_BYTES)
    while lib.glue_take_warning(text):
        warn(in_our_words(text))
