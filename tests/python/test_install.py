"""The ways to install the package, each in a new environment outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    """The working tree as a repository, with a space in its path."""
    copy = tmp_path / "the source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@localhost"
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_package_installs_and_needs_nothing_of_the_source(way, source, tmp_path, monkeypatch):
    """`./dev test` itself installs it from its folder, optimised, for all the other tests."""
    monkeypatch.setenv("CFLAGS", "-O0")
    run(sys.executable, "-m", "venv", "fresh", cwd=tmp_path)
    python = tmp_path / "fresh/bin/python"
    if way == "wheel":
        # Like the wheel of `./dev package`, this one opens the drivers itself.
        options = "--no-deps", "--config-settings=setup-args=-Dsystem_loader=false", "-w", tmp_path
        run(sys.executable, "-m", "pip", "wheel", *options, ".", cwd=source)
        [what] = tmp_path.glob("clfleet-*-abi3-*.whl")
    else:
        what = f"git+{source.as_uri()}"
    run(python, "-m", "pip", "install", what, cwd=source)
    shutil.rmtree(source)

    assert run(python, ROOT / "examples/minimum.py", cwd=tmp_path) == "0.0\n"
    [package] = tmp_path.glob("fresh/lib/*/site-packages/clfleet")
    assert (package / "py.typed").exists()
    assert os.access(package / "clfleet-slicer", os.X_OK)
    needs = run("ldd", *package.glob("*.so"), cwd=tmp_path)
    assert ("libOpenCL" in needs) == (way == "git")
    assert not any(name in needs for name in ("vips", "mpi", "tiff", "glib", "libclfleet"))
    exports = run("nm", "-Dj", "--defined-only", package / "_native.abi3.so", cwd=tmp_path)
    assert exports.split() == ["PyInit__native"]
