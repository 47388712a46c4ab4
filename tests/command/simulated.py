"""Putting a command on the fault layer's simulated clock, and preloading other stand-ins."""

import os

from conftest import BUILD

LAYERS = BUILD / "tests/layer"

# Beside this many seconds, all the real time that a command is allowed is 0.3%.
AGE = 100_000

# A kernel is slowed by declaring local memory, as in BALLAST.format("COST").
TIMED_KERNELS = f"clEnqueueNDRangeKernel takes={AGE} by_local"
BALLAST = "volatile local char ballast[{}]; ballast[0] = 0;"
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
