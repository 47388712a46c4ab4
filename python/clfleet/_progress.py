"""A line that shows how far a long job or evaluation has got, on a terminal or in a notebook."""

import contextlib
import sys
import threading
import time
from typing import Self

_QUIET_SECONDS = 2.0

# Standard error may be None, a logger, closed, or a terminal that has gone. No job fails for that.
_STREAM_ERRORS = AttributeError, OSError, ValueError

# Held while a line is showing, so that nested evaluations and other threads keep off it.
_line = threading.Lock()


def _is_watched() -> bool:
    with contextlib.suppress(*_STREAM_ERRORS):
        return sys.stderr.isatty() or "ipykernel" in sys.modules
    return False


class Progress:
    """One that is not `wanted` shows nothing, and leaves the line to those within it."""

    def __init__(self, *, wanted: bool = True) -> None:
        self._wanted, self._began, self._width = wanted, time.monotonic(), 0

    def __enter__(self) -> Self:
        self._has_line = self._wanted and _is_watched() and _line.acquire(blocking=False)
        return self

    def show(self, share: float) -> None:
        seconds = time.monotonic() - self._began
        if self._has_line and seconds >= _QUIET_SECONDS and share > 0:
            left = seconds * (1 - share) / share
            self._write(f"clfleet: {int(100 * share)}%, about {left:.0f} s left")

    def __exit__(self, *_: object) -> None:
        if self._has_line:
            _line.release()
            if self._width:
                self._write("", end="\r")

    def _write(self, text: str, end: str = "") -> None:
        with contextlib.suppress(*_STREAM_ERRORS):
            print(f"\r{text:{self._width}}", end=end, file=sys.stderr, flush=True)
        self._width = len(text)
