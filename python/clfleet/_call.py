"""Every use of the library is a Call, and every handle that outlives one is a Handle. Between them
they keep the library out of a forked child, and close it when Python exits."""

import atexit
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Self

from ._errors import Error, exception_of, pass_on_warnings
from ._native import ffi, lib

# How long Ctrl-C may go unnoticed.
_POLL_SECONDS = 0.05

_STATE, _ERROR = ffi.typeof("glue_call *"), ffi.typeof("clf_error **")

_FORKED = (
    "clfleet was in use before this process was forked, and OpenCL's drivers do not survive a "
    "fork. Start processes with multiprocessing's 'spawn' or 'forkserver' method, or use threads"
)
_EXITING = "clfleet has closed, since Python is exiting"

_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()
_calls_of_other_threads: "set[Call]" = set()
_main_thread = threading.main_thread().ident
_has_been_used = False
_refusal = ""


class Handle:
    def __init__(self, pointer: Any, release: Callable[[Any], None]) -> None:
        self.pointer, self._release = pointer, release
        _handles.add(self)

    def close(self) -> None:
        pointer, self.pointer = self.pointer, None
        if pointer:
            self._release(pointer)

    __del__ = close

    def __reduce__(self) -> NoReturn:
        raise TypeError("a fleet or a resident array can't leave its process: send a NumPy array")


def check_usable() -> None:
    global _has_been_used
    _has_been_used = True
    if _refusal is _EXITING and threading.get_ident() != _main_thread:
        raise SystemExit  # It ends a daemon thread in silence.
    if _refusal:
        raise Error(_refusal)


class Call:
    """Owns the handles in `state`, and keeps alive the memory that they use."""

    __slots__ = ("error", "failure", "held", "state")

    def __init__(self) -> None:
        self.state = ffi.new(_STATE)
        self.error = ffi.cast(_ERROR, self.state)
        self.held: list[object] = []
        self.failure: BaseException | None = None  # What a stream's callback raised.

    def __enter__(self) -> Self:
        if threading.get_ident() != _main_thread:
            _calls_of_other_threads.add(self)
        if _refusal or not _has_been_used:
            try:
                check_usable()
            except BaseException:
                _calls_of_other_threads.discard(self)
                raise
        return self

    def __exit__(self, *_: object) -> None:
        has_warnings = lib.glue_end(self.state)
        self.held.clear()
        _calls_of_other_threads.discard(self)
        if has_warnings:
            pass_on_warnings()

    def check(self) -> None:
        if self.state.error:
            raise self.failure or exception_of(self.state.error)

    def take(self, kind: str) -> Handle:
        """Takes over `state.fleet` or `state.kernel`."""
        self.check()
        pointer = getattr(self.state, kind)
        setattr(self.state, kind, ffi.NULL)
        return Handle(pointer, getattr(lib, f"clf_{kind}_release"))

    def run(self) -> None:
        """Runs `state.launch`. However this ends, the job has."""
        state = self.state
        try:
            while not lib.glue_run(state, _POLL_SECONDS):
                check_usable()
        except BaseException:
            lib.glue_end(state)
            raise
        self.check()


def _forget_in_child() -> None:
    global _main_thread, _refusal
    _main_thread = threading.get_ident()
    if _has_been_used:
        _refusal = _FORKED
    _calls_of_other_threads.clear()
    for handle in _handles:
        handle.pointer = None


def _close() -> None:
    """Closing stores the speeds that were learnt. It also waits for the drivers, which crash if the
    process exits under them."""
    global _refusal
    _refusal = _refusal or _EXITING
    while _calls_of_other_threads:
        time.sleep(_POLL_SECONDS / 10)
    for handle in list(_handles):
        handle.close()


os.register_at_fork(after_in_child=_forget_in_child)
atexit.register(_close)
