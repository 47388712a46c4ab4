"""Arrays that stay on the devices."""

import math
import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._call import Call, Handle, await_abandoned
from ._errors import ArgumentError, UnsupportedError, UnsupportedTypeError
from ._fleet import Fleet, current_fleet
from ._layouts import copy_into
from ._native import ffi, lib
from ._types import CODES, DType, Host, working_type
from ._values import as_sizes


class DeviceArray:
    """The data of a resident array, of 1 to 8 axes. An evaluation keeps its own values in these."""

    _last_frozen: "weakref.ref[DeviceArray] | None" = None

    def __init__(self, shape: int | Sequence[int], dtype: DTypeLike) -> None:
        self._shape = tuple(as_sizes("shape", shape))
        self._dtype: DType = np.dtype(dtype)
        self._fleet = current_fleet()
        if self._dtype not in CODES:
            raise UnsupportedError(
                f"a resident array is of native integers, float32 or float64, not of {self._dtype}"
            )
        layout = CODES[self._dtype], len(self._shape), self._shape
        with Call() as call:
            lib.glue_resident(call.state, self._fleet._handle.pointer, *layout)
            self._handle = Handle(call, "resident")

    @classmethod
    def from_array(cls, array: ArrayLike) -> Self:
        """Copies an array. Bools become uint8, and float16 becomes float32."""
        values = as_host(array)
        resident = cls(values.shape, working_type(values.dtype))
        with Call() as call:
            copy_into(resident._view(call, lib.clf_array_write), values)
        return resident

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"clfleet.Resident({self._shape}, '{self._dtype}')"

    def _like(self, shape: Sequence[int], dtype: DType) -> Self:
        """A new one, of the same class and fleet."""
        with self._fleet:
            return type(self)(shape, dtype)

    def _frozen(self) -> "DeviceArray":
        """Its values as they are now, for a lazy array. The two share their data until a write."""
        if (frozen := self._sharer()) is None:
            frozen = object.__new__(DeviceArray)
            vars(frozen).update(
                _shape=self._shape, _dtype=self._dtype, _fleet=self._fleet, _handle=self._handle
            )
            self._last_frozen = weakref.ref(frozen)
        return frozen

    def _sharer(self) -> "DeviceArray | None":
        frozen = self._last_frozen() if self._last_frozen else None
        return frozen if frozen is not None and frozen._handle is self._handle else None

    def _unshare(self) -> None:
        """For an array that is about to be written."""
        if self._sharer() is not None:
            own = self._like(self._shape, self._dtype)
            own[...] = np.asarray(self)
            self._handle = own._handle

    def _pointer(self, call: Call) -> Any:
        """The call holds the handle, since another thread's commit may replace it."""
        call.held.append(handle := self._handle)
        return handle.pointer

    def _view(self, call: Call, access: Any) -> Host:
        """It is valid only until the next job."""
        await_abandoned(self._handle)
        data = access(self._pointer(call), call.error)
        call.check()
        memory = ffi.buffer(data, self.size * self._dtype.itemsize)
        return np.frombuffer(memory, self._dtype).reshape(self._shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Host:
        if copy is False:
            raise ArgumentError("a resident array can't be read without a copy")
        with Call() as call:
            return np.array(self._view(call, lib.clf_array_read), dtype)

    def __getitem__(self, key: Any) -> Any:
        with Call() as call:
            part = self._view(call, lib.clf_array_read)[key].copy()
        if isinstance(part, np.ndarray):
            part.flags.writeable = False  # Otherwise r[0][1] = 5 would be lost in silence.
        return part

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        _refuse_mask(value)
        self._unshare()
        with Call() as call:
            self._view(call, lib.clf_array_write)[key] = value
            # Another thread's job may have taken half of it to a device, where it must not stay.
            self._view(call, lib.clf_array_write)

    def __copy__(self) -> Self:
        with self._fleet:
            return self.from_array(self)

    def __deepcopy__(self, _: object) -> Self:
        return self.__copy__()


def _refuse_mask(array: object) -> None:
    if isinstance(array, np.ma.MaskedArray):
        raise UnsupportedTypeError(
            "a masked array would lose its mask: use .filled() or .compressed()"
        )


def as_host(array: ArrayLike) -> Host:
    if type(array) is np.ndarray:
        return array
    _refuse_mask(array)
    return np.asarray(array)


def as_operand(array: ArrayLike) -> Host | DeviceArray:
    return array if isinstance(array, DeviceArray) else as_host(array)


def fleet_for(*arrays: object) -> Fleet:
    for array in arrays:
        if isinstance(array, DeviceArray):
            return array._fleet
    return current_fleet()
