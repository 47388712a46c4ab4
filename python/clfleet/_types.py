"""NumPy's element types as the library's."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import UnsupportedTypeError
from ._native import lib

DType: TypeAlias = np.dtype[Any]
Host: TypeAlias = NDArray[Any]

# In the signatures of clfleet.ndimage.
Output: TypeAlias = Any  # An array of any kind, a type, or None.
Result: TypeAlias = Host | Any
Integers: TypeAlias = int | Sequence[int]
Modes: TypeAlias = str | Sequence[str]

CODES: dict[DType, int] = {
    np.dtype(f"{name[0]}{int(name[1:]) // 8}"): getattr(lib, f"CLF_{name.upper()}")
    for name in ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64")
}

# A bool is converted, since any byte but 0 may stand for True.
_STAND_INS = {"b1": "u1", "f2": "f4"}


def working_type(dtype: DType) -> DType:
    """The library's type that holds every value of `dtype`."""
    if dtype in CODES:
        return dtype
    name = f"{dtype.kind}{dtype.itemsize}"
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise UnsupportedTypeError(f"arrays must be of bools, integers or floats, not of {dtype}")
    return np.dtype(_STAND_INS.get(name, name))


def result_type(dtype: DType) -> DType:
    """The library's type for a result that becomes `dtype`. A negative one is True too."""
    return np.dtype(np.int8) if dtype.kind == "b" else working_type(dtype)


def is_direct(array: Host) -> bool:
    """Whether the library can work in the array's own memory."""
    flags = array.flags
    return flags.c_contiguous and flags.aligned and array.dtype in CODES
