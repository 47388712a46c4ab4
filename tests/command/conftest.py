import json
import math
import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from step_reference import assert_follows

BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()
COPY = "gaussian=0"


def await_end(process):
    with process:
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


class Command:
    """Runs clfleet in a test's own folder. Keyword arguments are environment variables."""

    path = BUILD / "clfleet"

    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, before=(), stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [*map(str, (*before, self.path, *arguments))],
            cwd=self.folder,
            env={**os.environ, **variables},
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            errors="replace",
        )

    def run(self, *arguments, **variables):
        return await_end(self.start(*arguments, **variables))

    def __call__(self, *arguments, **variables):
        result = self.run(*arguments, **variables)
        assert result.returncode == 0, result.stderr
        return result

    def fails(self, status, *arguments, **variables):
        """Expects one line on standard error and no change to the folder. Returns the line."""
        before = self.files()
        result = self.run(*arguments, **variables)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        assert result.stderr.startswith("clfleet: ") and result.stderr.count("\n") == 1
        assert self.files() == before
        return result.stderr

    def first_bytes(self, *arguments):
        """Ends the command once its output has begun. Returns the output's first four bytes."""
        with self.start(*arguments) as process:
            while not (started := [p for p in self.folder.glob(".clfleet-*") if p.stat().st_size]):
                assert process.poll() is None
                time.sleep(0.01)
            with started[0].open("rb") as output:
                header = output.read(4)
            process.terminate()
        return header

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def devices(self, *arguments, **variables):
        return json.loads(self("devices", "--json", *arguments, **variables).stdout)

    def filter(self, image, *arguments, **variables):
        """`image` is an array or the name of a file. Returns the output."""
        if isinstance(image, np.ndarray):
            np.save(self.folder / "in.npy", image)
            image = "in.npy"
        self("filter", image, "out.npy", *arguments, "--report=report.json", **variables)
        return np.load(self.folder / "out.npy")

    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    def usage(self, key):
        return [device[key] for device in self.report()["devices"]]


@pytest.fixture(scope="session")
def compiler(tmp_path_factory):
    """Starts tests/compiler/server.c, and gives the variables by which a command uses it."""
    folder, path = BUILD / "tests/compiler", str(tmp_path_factory.getbasetemp() / "compiler")
    variables = {**os.environ, "OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread basic"}
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        server = subprocess.Popen(
            folder / "server", env=variables, stdin=listener, stderr=subprocess.DEVNULL
        )
    with server:
        yield {"OPENCL_LAYERS": str(folder / "librelay.so"), "CLFLEET_COMPILER": path}
        server.kill()


@pytest.fixture(autouse=True)
def relayed_builds(request, monkeypatch):
    """In the quick tests each command builds its own programs, as it does for users. So does one
    that is given other layers."""
    if not request.node.get_closest_marker("quick"):
        for name, value in request.getfixturevalue("compiler").items():
            monkeypatch.setenv(name, value)


@pytest.fixture
def clfleet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CLFLEET_DEVICES", "CLFLEET_FORCE_COPY", "CLFLEET_KERNELS", "CLFLEET_TUNING"):
        monkeypatch.delenv(name, raising=False)
    return Command(tmp_path)


@pytest.fixture
def noise():
    """Makes seeded arrays that span their type's range, or 0 to 1."""
    generator = np.random.default_rng(7)

    def make(shape, dtype="u1"):
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            return generator.random(shape).astype(dtype)
        limits = np.iinfo(dtype)
        native = dtype.newbyteorder("=")
        values = generator.integers(limits.min, limits.max, shape, native, True)
        # Sums are made in f64, so the values keep to its 53 significant bits.
        return (values >> 11 << 11 if dtype.itemsize == 8 else values).astype(dtype)

    return make


@pytest.fixture
def specialized(monkeypatch):
    """PoCL compiles each kernel again for its local size and range, as it does for users.
    `./dev test full` turns that off for other tests."""
    monkeypatch.delenv("POCL_WORK_GROUP_SPECIALIZATION", raising=False)


@pytest.fixture
def several_devices(monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread basic")
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")


@pytest.fixture
def layers(monkeypatch, clfleet):
    """PoCL alone, with two devices, behind the layers that disguise them and inject faults."""
    folder = BUILD / "tests/layer"
    monkeypatch.setenv("OPENCL_LAYERS", f"{folder}/libcards.so:{folder}/libfaults.so")
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder), prepend=":")


@pytest.fixture
def cache(clfleet, monkeypatch):
    """An empty cache of our own. PoCL keeps the one that it has."""
    usual = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(usual / "pocl/kcache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(clfleet.folder / "cache"))
    return clfleet.folder / "cache/clfleet/programs"


class Kernel:
    """Runs `clfleet run` on source text and arrays, in a Command's folder."""

    def __init__(self, command):
        self.command = command

    def prepare(self, source, options, arrays):
        """Each array becomes `--in NAME=NAME.npy`. `options` is split as a shell would."""
        if source is not None:
            (self.command.folder / "k.cl").write_bytes(
                source if isinstance(source, bytes) else source.encode()
            )
        arguments = shlex.split(options)
        if not arguments or ".cl" not in arguments[0]:
            arguments.insert(0, "k.cl")
        for name, array in arrays.items():
            np.save(self.command.folder / f"{name}.npy", array)
            arguments += ["--in", f"{name}={name}.npy"]
        return ["run", *arguments]

    def __call__(self, source, options, **arrays):
        """Returns out.npy, and keeps standard output, and clfleet's own lines of standard error."""
        result = self.command(*self.prepare(source, options, arrays), "--report=report.json")
        self.warnings, self.printed = own_lines(result.stderr), result.stdout
        return np.load(self.command.folder / "out.npy")

    def fails(self, status, source, options, **arrays):
        """Expects no change to the folder. Returns standard error, whose last line is the cause."""
        arguments = self.prepare(source, options, arrays)
        before = self.command.files()
        result = self.command.run(*arguments)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        assert result.stderr.splitlines()[-1].startswith("clfleet: ")
        assert self.command.files() == before
        return result.stderr

    def usage(self, key):
        return self.command.usage(key)


def oclgrind_findings(text):
    """Its compiler ignores -w, and counts the loops that it leaves rolled."""
    return [line for line in text.splitlines() if not line.endswith(" generated.")]


def own_lines(text):
    return [line for line in text.splitlines() if line.startswith("clfleet: ")]


@pytest.fixture
def kernel(clfleet, specialized):
    return Kernel(clfleet)


@pytest.fixture
def all_devices(monkeypatch, clfleet):
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("CLFLEET_DEVICES", "all")


@pytest.fixture
def all_drivers(monkeypatch, all_devices):
    """One device of each, since a second would only build the same kernels again."""
    monkeypatch.setenv("POCL_DEVICES", "pthread")


@pytest.fixture
def two_copying(monkeypatch, all_devices):
    """Two devices with memory of their own, as cards have."""
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("CLFLEET_FORCE_COPY", "1")


@pytest.fixture
def split(kernel, all_drivers, monkeypatch):
    """Runs a kernel in tiles on every driver: in the host's memory, and then with copying forced,
    so that buffers are no larger than tiles. Returns the one result. `best` is the tightest
    declarations: with them trusted, the result must be the same, and the upload no smaller."""

    def in_tiles(source, options, arrays, force_copy):
        monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
        result = kernel(source, options if "--tile" in options else f"{options} --tile 5", **arrays)
        assert kernel.warnings == []
        assert len(kernel.usage("tiles")) > 1 and all(kernel.usage("tiles"))
        return result

    def run(source, options, best=None, /, **arrays):
        results, most = [in_tiles(source, options, arrays, "0")], math.inf
        if best:
            results.append(in_tiles(source, f"{options} {best} --trust --check", arrays, "1"))
            most = sum(kernel.usage("bytes_in"))
        result = in_tiles(source, options, arrays, "1")
        assert sum(kernel.usage("bytes_in")) <= most
        for other in results:
            np.testing.assert_array_equal(result, other, strict=True)
        return result

    return run


@pytest.fixture
def follows(clfleet):
    """Filters an array by one line of steps and options, checks the result, and returns it. The
    folder has weights of some shapes, in files such as 5x5.npy."""
    for shape in ("5", "5x5", "2x4", "13x11", "3x2x3"):
        weights = np.random.default_rng(5).uniform(-0.5, 1, [*map(int, shape.split("x"))])
        np.save(f"{shape}.npy", weights / weights.sum())

    def run(image, line, **variables):
        result = clfleet.filter(image, *line.split(), **variables)
        assert_follows(result, image, line.split())
        return result

    return run


@pytest.fixture
def oclgrind(clfleet, monkeypatch):
    """The only device is then a simulator, which prints each race and stray access."""
    drivers = list(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"))
    if not drivers:
        pytest.skip("needs Oclgrind")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(drivers[0]))
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_CHECK_API", "1")
    monkeypatch.setenv("CLFLEET_DEVICES", "all")
