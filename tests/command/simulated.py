"""Putting a command on the fault layer's simulated clock, and preloading other stand-ins."""

import os

from conftest import BUILD

LAYERS = BUILD / "tests/layer"

# Beside this many seconds, all the real time that a command is allowed is 0.3%.
AGE = 100_000

# A kernel with the attribute AGES.format(3) takes three ages, if it is built from its source.
TIMED_KERNELS = f"clEnqueueNDRangeKernel takes={AGE} by_hint"
FROM_SOURCE = f"{TIMED_KERNELS}; clCreateProgramWithBinary"
AGES = "__attribute__((work_group_size_hint({}, 1, 1)))"
AMPLE_BUDGET = "--budget=1e10"


def preload(monkeypatch, name):
    monkeypatch.setenv("LD_PRELOAD", str(LAYERS / f"lib{name}.so"))
    # ASan would otherwise insist on being the first library.
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")


def simulate_time(monkeypatch, rules=""):
    preload(monkeypatch, "faults")
    if "libfaults" not in os.environ.get("OPENCL_LAYERS", ""):
        monkeypatch.setenv("OPENCL_LAYERS", str(LAYERS / "libfaults.so"))
    monkeypatch.setenv("CLFLEET_FAULTS", rules)
