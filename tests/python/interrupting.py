"""Raises KeyboardInterrupt at each place in turn where Python could handle a signal."""

import dis
import functools
import itertools
import sys
from pathlib import Path

import clfleet

PACKAGE = str(Path(clfleet.__file__).parent)


@functools.cache
def _loop_ends(code):
    return {i.offset for i in dis.get_instructions(code) if "JUMP_BACKWARD" in i.opname}


def interrupt_at(place, action):
    """Returns whether the action got as far as that place in the package, and was interrupted.

    The places are the start of a function, the return from one in C, and the end of a loop."""
    places = itertools.count()
    reached = []

    def arrive(frame):
        if frame.f_code.co_filename.startswith(PACKAGE) and next(places) == place:
            reached.append(True)
            raise KeyboardInterrupt

    def profile(frame, event, _):
        if event in ("call", "c_return"):
            arrive(frame)

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "opcode" and frame.f_lasti in _loop_ends(frame.f_code):
            arrive(frame)
        return trace

    try:
        sys.settrace(trace)
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
        sys.settrace(None)
    return bool(reached)


def at_every_place(action):
    """Yields after each interrupted run. The last run is whole."""
    for place in itertools.count():
        if not interrupt_at(place, action):
            return
        yield place
