import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import clfleet

# rusticl 22 prints this as it compiles some kernels, and the manual says why it is harmless.
MESA_NOTE = (
    "MESA: warning: Treating load_kernel_arg in control flow as uniform, "
    "results may be incorrect.\n"
)

TWO_COPYING = {"CLFLEET_FORCE_COPY": "1"}, {"device_memory": 96 << 10, "schedule": "static"}
MACHINES = {
    "as it is": ({}, {}),
    "two copying": TWO_COPYING,
    "copying": ({"CLFLEET_FORCE_COPY": "1"}, {}),
    "kernels for GPUs": ({"CLFLEET_KERNELS": "gpu"}, {}),
    "plain kernels": ({"CLFLEET_KERNELS": "plain"}, {}),
}


@pytest.fixture(scope="session", autouse=True)
def fleets():
    """PoCL reads its variable once, so these are opened before any other."""
    opened = {}
    for name, (variables, options) in MACHINES.items():
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in {"POCL_DEVICES": "pthread pthread", **variables}.items():
                patch.setenv(variable, value)
            opened[name] = clfleet.Fleet("auto,cpu" if options else "auto", **options)
    with opened["two copying"]:
        assert sum(device.selected for device in clfleet.devices()) >= 2
    return opened


@pytest.fixture(params=["as it is", "two copying"])
def machine(request, fleets):
    with fleets[request.param]:
        yield request.param


@pytest.fixture
def random():
    return np.random.default_rng(8)


@pytest.fixture
def without_scipy(monkeypatch):
    """What the devices can't serve is then an error, which gives the reason."""
    monkeypatch.setitem(sys.modules, "scipy.ndimage", None)


def unaligned(array):
    memory = np.zeros(array.nbytes + 1, "u1")[1:]
    return memory.view(array.dtype).reshape(array.shape)


def strided(array):
    return np.zeros([2 * n + 1 for n in array.shape], array.dtype)[(np.s_[1::2],) * array.ndim]


LAYOUTS = {
    "strided": strided,
    "reversed": lambda array: np.flip(np.zeros_like(array)),
    "Fortran": lambda array: np.zeros_like(array, order="F"),
    "big-endian": lambda array: np.zeros_like(array, array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
}


@pytest.fixture(params=LAYOUTS)
def laid_out(request):
    """Copies an array into memory that the library can't work in."""

    def copy(array):
        other = LAYOUTS[request.param](array)
        other[...] = array
        return other

    return copy


@pytest.fixture
def python(tmp_path):
    """Runs a program, which must end well. Keyword arguments are environment variables."""

    def run(program, **variables):
        path = tmp_path / "program.py"
        path.write_text("import numpy as np, clfleet\n" + textwrap.dedent(program))
        result = subprocess.run(
            [sys.executable, path],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (result.returncode, result.stderr.replace(MESA_NOTE, "")) == (0, "")
        return result.stdout

    return run
