"""Fleets, and which of them a call uses."""

import threading
from dataclasses import dataclass
from typing import Literal

from ._atomic import Scope, entered
from ._call import Call, Handle, check_usable
from ._errors import ArgumentError, text_of
from ._native import ffi, lib
from ._values import as_size, as_text

_SCHEDULES = {"adaptive": lib.CLF_SCHEDULE_ADAPTIVE, "static": lib.CLF_SCHEDULE_STATIC}
_DEVICE_TYPES = {
    lib.CLF_DEVICE_CPU: "cpu",
    lib.CLF_DEVICE_GPU: "gpu",
    lib.CLF_DEVICE_ACCELERATOR: "accelerator",
    lib.CLF_DEVICE_SIMULATOR: "simulator",
}


class Fleet(Scope):
    """Other devices than the default fleet's, for the calls in a `with` block of this thread.

    `devices` is a selector such as "gpu" or "auto,-1"; by default, CLFLEET_DEVICES or "auto".
    `device_memory` is the most bytes to allocate on each. The fleet may be entered again, and
    closes when nothing refers to it."""

    def __init__(
        self,
        devices: str | None = None,
        *,
        device_memory: int | None = None,
        schedule: Literal["adaptive", "static"] = "adaptive",
    ) -> None:
        if schedule not in _SCHEDULES:
            raise ArgumentError(f"`schedule` is 'adaptive' or 'static', not {schedule!r}")
        selector = ffi.NULL if devices is None else as_text("devices", devices)
        limit = 0 if device_memory is None else as_size("device_memory", device_memory)
        if device_memory == 0:
            raise ArgumentError("`device_memory` can't be 0")
        with Call() as call:
            lib.glue_open(call.state, selector)
            self._handle = Handle(call, "fleet")
            lib.clf_fleet_device_memory(self._handle.pointer, limit)
            lib.clf_fleet_schedule(self._handle.pointer, _SCHEDULES[schedule])


_default: Fleet | None = None
_opening = threading.Lock()  # Guards the making of the default.


def current_fleet() -> Fleet:
    global _default
    if blocks := entered.get(None):
        innermost: Fleet = blocks[0]
        return innermost
    if _default is None:
        check_usable()  # A forked child may have inherited the lock held.
        with _opening:
            _default = _default or Fleet()
    return _default


@dataclass(frozen=True)
class Device:
    """Only a device that is `selected` gets work. `why` says why "auto" takes it or leaves it.

    The fields are those of `clfleet devices --json` that do not change with time."""

    index: int
    name: str
    type: str
    platform: str
    compute_units: int
    clock_mhz: int
    simd_width: int
    memory: int
    features: tuple[str, ...]
    pci: str | None
    uuid: str | None
    selected: bool
    why: str


def devices() -> list[Device]:
    """Lists every device of the machine, as the fleet in use sees it."""
    handle = current_fleet()._handle
    with Call():
        count = lib.clf_fleet_device_count(handle.pointer)
        found = [lib.clf_fleet_device(handle.pointer, index) for index in range(count)]
        return [
            Device(
                index,
                text_of(lib.clf_device_name(device)),
                _DEVICE_TYPES[lib.clf_device_type(device)],
                text_of(lib.clf_device_platform(device)),
                lib.clf_device_compute_units(device),
                lib.clf_device_clock_mhz(device),
                lib.clf_device_simd_width(device),
                lib.clf_device_memory(device),
                tuple(text_of(lib.clf_device_features(device)).split()),
                text_of(lib.clf_device_pci(device)) or None,
                text_of(lib.clf_device_uuid(device)) or None,
                lib.clf_device_selected(device),
                text_of(lib.clf_device_why(device)),
            )
            for index, device in enumerate(found)
        ]
