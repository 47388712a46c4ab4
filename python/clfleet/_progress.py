"""A line that shows how far a long evaluation has got, on a terminal or in a notebook."""

import sys
import threading
import time
from typing import Self

_QUIET_SECONDS = 2.0

# Held while a line is showing, so that nested evaluations and other threads keep off it.
_line = threading.Lock()


def _is_watched() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class Progress:
    def __init__(self, total: int) -> None:
        self._total, self._began, self._width = total, time.monotonic(), 0

    def __enter__(self) -> Self:
        self._has_line = self._total > 1 and _is_watched() and _line.acquire(blocking=False)
        return self

    def show(self, done: int) -> None:
        seconds = time.monotonic() - self._began
        if self._has_line and seconds >= _QUIET_SECONDS:
            left = seconds * (self._total - done) / done
            self._write(f"clfleet: {100 * done // self._total}%, about {left:.0f} s left")

    def __exit__(self, *_: object) -> None:
        if self._has_line:
            _line.release()
            if self._width:
                self._write("", end="\r")

    def _write(self, text: str, end: str = "") -> None:
        print(f"\r{text:{self._width}}", end=end, file=sys.stderr, flush=True)
        self._width = len(text)
