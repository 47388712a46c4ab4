"""Describes a recorded launch to clfleet, with nothing declared, and asks for its verdict."""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_bool, c_double, c_int, c_void_p

import numpy as np
from binding import ERROR, U8, Fleet, sizes
from corpus import Launch

# The bytes in each clf_type.
TYPE_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8)


class Judgement(ctypes.Structure):
    """As in verdicts.c."""

    _fields_ = (("verdict_seconds", c_double), ("tile_seconds", c_double), ("is_shared", c_bool))


class Replay(ExitStack):
    """The fleet's library is that of verdicts.c. Leaving a replay's `with` block releases the
    kernel, and all else that it made."""

    def __init__(self, fleet: Fleet, recorded: Launch) -> None:
        super().__init__()
        self.fleet, self.recorded = fleet, recorded
        fleet.declare("bench_judge", c_bool, [c_void_p, c_void_p, ERROR])
        fleet.declare("bench_slice", None, [c_void_p])
        texts = (text.encode() for text in (recorded.source, recorded.name, recorded.options))
        self.kernel = self.make("kernel", "from_source", fleet.handle, *texts)
        self.arrays = self.make_arrays()

    def make(self, kind: str, how: str, *arguments: object) -> int:
        handle: int = self.fleet.call(f"{kind}_{how}", *arguments)
        self.callback(self.fleet.call, f"{kind}_release", handle)
        return handle

    def type_of(self, index: int) -> int:
        found = c_int()
        is_known = self.fleet.call("kernel_parameter_type", self.kernel, index, byref(found))
        return found.value if is_known else U8

    def make_arrays(self) -> dict[int, int]:
        """Arguments that shared memory still do. It is never touched."""
        buffers = {i: a for i, a in enumerate(self.recorded.arguments) if a["kind"] == "buffer"}
        most = max(each["offset"] + each["bytes"] for each in buffers.values())
        self.memory = {each["memory"]: np.empty(most, np.uint8) for each in buffers.values()}
        arrays = {}
        for index, buffer in buffers.items():
            kind = self.type_of(index)
            start = self.memory[buffer["memory"]].ctypes.data + buffer["offset"]
            element = self.fleet.call("kernel_parameter_size", self.kernel, index) or 1
            count = buffer["bytes"] // element * element // TYPE_BYTES[kind]
            layout = kind, 1, sizes([count])
            arrays[index] = self.make("array", "wrap", self.fleet.handle, start, *layout)
        return arrays

    def make_launch(self) -> int:
        """As in OpenCL, an array keeps whatever the kernel does not write."""
        call, recorded = self.fleet.call, self.recorded
        launch = self.make("launch", "new", self.kernel, len(recorded.items), sizes(recorded.items))
        if recorded.local:
            call("launch_local", launch, sizes(recorded.local))
        if recorded.offset:
            call("launch_global_offset", launch, sizes(recorded.offset))
        for index, argument in enumerate(recorded.arguments):
            name = b"%d" % index
            if argument["kind"] == "value":
                kind, value = self.type_of(index), bytes(argument["value"])
                call("launch_value", launch, name, kind, len(value) // TYPE_BYTES[kind], value)
            elif argument["kind"] == "local":
                call("launch_local_memory", launch, name, argument["bytes"])
            elif argument["kind"] == "null":
                call("launch_null", launch, name)
            else:
                role = "inout" if call("launch_may_write", launch, name) else "in"
                call(f"launch_{role}", launch, name, self.arrays[index])
        return launch

    def judge(self) -> Judgement:
        result = Judgement()
        self.fleet.call("bench_judge", self.make_launch(), byref(result))
        return result

    def slice(self) -> None:
        self.fleet.call("bench_slice", self.kernel)

    def explain(self) -> str:
        text = self.fleet.call("launch_explain", self.make_launch())
        self.callback(ctypes.CDLL(None).free, c_void_p(text))
        return ctypes.string_at(text).decode()
