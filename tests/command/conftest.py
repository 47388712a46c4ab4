import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()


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
        with self.start(*arguments, **variables) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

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


@pytest.fixture
def clfleet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CLFLEET_DEVICES", "CLFLEET_FORCE_COPY", "CLFLEET_KERNELS"):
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
def several_devices(monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread basic")
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
