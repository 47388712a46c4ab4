"""Every use of the library is a Call, and every handle that outlives one is a Handle. Between them
they keep the library out of a forked child, and close it when Python exits.

Python can handle an interrupt at the start of any of its own functions, and after any call into C.
So a handle is stored by the call that makes it, and what releases it in the end is C alone."""

import atexit
import ctypes
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Self

from ._atomic import store
from ._errors import Error, exception_of, pass_on_warnings
from ._native import ffi, lib
from ._progress import Progress

# How long Ctrl-C may go unnoticed.
_POLL_SECONDS = 0.05

_STATE, _ERROR = ffi.typeof("glue_call *"), ffi.typeof("clf_error **")

_FORKED = (
    "clfleet was in use before this process was forked, and OpenCL's drivers do not survive a "
    "fork. Start processes with multiprocessing's 'spawn' or 'forkserver' method, or use threads"
)
_EXITING = "clfleet has closed, since Python is exiting"

_handles: "set[weakref.ref[Handle]]" = set()
_calls_of_other_threads: "set[Call]" = set()
_spare_states: list[tuple[Any, Any]] = []  # Using one again keeps tiny calls quick.
_abandoned: "list[Call]" = []  # Their callers have stopped waiting, and their jobs may still run.
_reaping = threading.RLock()  # Guards the ending of those.
_main_thread = threading.main_thread().ident
_has_been_used = False
_refusal = ""


class Handle:
    """A fleet, a kernel or a resident array: that `kind` of what a call has made, taken over."""

    def __init__(self, call: "Call", kind: str) -> None:
        call.check()
        self.pointer = getattr(call.state.made, kind)
        self.state = ffi.gc(ffi.new("glue_handles *"), lib.glue_release)
        _handles.add(weakref.ref(self, _handles.discard))
        lib.glue_hand_over(call.state, self.state)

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

    __slots__ = ("__weakref__", "error", "failure", "has_streams", "held", "is_abandoned", "state")

    def __init__(self) -> None:
        try:
            self.state, self.error = _spare_states.pop()
        except IndexError:
            self.state = ffi.gc(ffi.new(_STATE), lib.glue_end)
            self.error = ffi.cast(_ERROR, self.state)
        self.held: list[object] = []
        self.failure: BaseException | None = None  # What a stream's callback raised.
        self.has_streams = self.is_abandoned = False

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
        has_warnings = False
        if not self.is_abandoned:
            has_warnings = lib.glue_end(self.state)
            self.held.clear()
            _spare_states.append((self.state, self.error))
        if _abandoned:
            _reap()
        _calls_of_other_threads.discard(self)
        if has_warnings:
            pass_on_warnings()

    def check(self) -> None:
        if self.state.error:
            raise self.failure or exception_of(self.state.error)

    def own(self, field: str, make: Callable[..., Any], *arguments: Any) -> Any:
        """Sets that field of `state` to `make(*arguments, error)`, in one call into C."""
        return store(self.state, field, make, (*arguments, self.error))

    def own_array(self, make: Callable[..., Any], *arguments: Any) -> Any:
        """Likewise for one of `state.arrays`."""
        made = itertools.starmap(make, [(*arguments, self.error)])
        return next(map(lib.glue_own, [self.state], made))

    def run(self, advance: Callable[[Any, float], bool] = lib.glue_run) -> None:
        """Runs `state.launch`, or with glue_check tests it. An interrupt cancels the job and waits
        for its tiles under way. A second abandons the call, since a kernel may never end."""
        state = self.state
        try:
            if not advance(state, _POLL_SECONDS):
                self._follow(advance)
        except BaseException:
            try:
                lib.clf_job_cancel(state.job)
                self.wait()
            except BaseException:
                self.is_abandoned = True
                _abandoned.append(self)
                raise
            lib.glue_end(state)
            raise
        self.check()

    def _follow(self, advance: Callable[[Any, float], bool]) -> None:
        check_usable()
        with Progress() as progress:
            while not advance(self.state, _POLL_SECONDS):
                check_usable()
                progress.show(lib.clf_job_progress(self.state.job))

    def wait(self) -> None:
        while not lib.glue_wait(self.state, _POLL_SECONDS):
            pass


def _reap() -> None:
    """Ends the abandoned calls whose jobs have ended after all."""
    with _reaping:
        for call in _abandoned[:]:
            if lib.glue_wait(call.state, 0):
                lib.glue_end(call.state)
                call.held.clear()
                _abandoned.remove(call)


def await_abandoned(handle: Handle) -> None:
    """Waits for the abandoned jobs that use it. The library would too, but deaf to interrupts."""
    while any(held is handle for call in _abandoned[:] for held in call.held[:]):
        time.sleep(_POLL_SECONDS)
        check_usable()
        _reap()


def _forget_in_child() -> None:
    global _main_thread, _reaping, _refusal
    _main_thread = threading.get_ident()
    if _has_been_used:
        _refusal = _FORKED
        lib.glue_forget()
    _calls_of_other_threads.clear()
    _abandoned.clear()
    _reaping = threading.RLock()


def _close() -> None:
    """Closing stores the speeds that were learnt. It also waits for the drivers, which crash if the
    process exits under them."""
    global _refusal
    _refusal = _refusal or _EXITING
    try:
        # A stream calls Python, so it must end first. Only built-in operations have streams.
        while _calls_of_other_threads or any(call.has_streams for call in _abandoned):
            time.sleep(_POLL_SECONDS / 10)
            _reap()
        _reap()
        for reference in list(_handles):
            if handle := reference():
                lib.glue_release(handle.state)
    finally:
        if running := [*_calls_of_other_threads, *_abandoned]:
            # This reference is never dropped, so the memory that the jobs use is never freed.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(running))
            lib.glue_leave_running()


os.register_at_fork(after_in_child=_forget_in_child)
atexit.register(_close)
