"""Runs filters, reductions, products and your own kernels on every OpenCL device at once.

Every call waits for its result without holding the GIL, and Ctrl-C cancels it."""

from . import ndimage
from ._arguments import In, InOut, Local, Out, Sum
from ._array import Array, Resident, asarray, compute
from ._errors import (
    ArgumentError,
    BuildError,
    CheckError,
    Error,
    FleetWarning,
    NoDeviceError,
    OutOfMemoryError,
    SciPyWarning,
    UnsupportedError,
    text_of,
)
from ._fleet import Device, Fleet, devices
from ._kernel import Kernel
from ._matmul import matmul
from ._native import lib
from ._reductions import (
    argmax,
    argmin,
    histogram,
    max,
    mean,
    median,
    min,
    percentile,
    std,
    sum,
    threshold_otsu,
)
from ._table import measure
from ._watershed import watershed

__version__: str = text_of(lib.clf_version())
del lib, text_of

__all__ = [
    "ArgumentError",
    "Array",
    "BuildError",
    "CheckError",
    "Device",
    "Error",
    "Fleet",
    "FleetWarning",
    "In",
    "InOut",
    "Kernel",
    "Local",
    "NoDeviceError",
    "Out",
    "OutOfMemoryError",
    "Resident",
    "SciPyWarning",
    "Sum",
    "UnsupportedError",
    "argmax",
    "argmin",
    "asarray",
    "compute",
    "devices",
    "histogram",
    "matmul",
    "max",
    "mean",
    "measure",
    "median",
    "min",
    "ndimage",
    "percentile",
    "std",
    "sum",
    "threshold_otsu",
    "watershed",
]
