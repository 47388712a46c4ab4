"""The library as it is installed, and the rules of the source tree."""

import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HEADERS = sorted((ROOT / "include/clfleet").glob("*.h"))
LAYERS = ["base", "plan", "source", "device", "runtime", "ops", "kernel", "tune"]

pytestmark = pytest.mark.unsanitized


def output(*command, **variables):
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True)


def symbols(*arguments):
    return set(output("nm", "--defined-only", "--just-symbols", *arguments).split())


def declared(headers):
    return set(re.findall(r"^CLF_API [^(]*?(\w+)\(", "".join(map(Path.read_text, headers)), re.M))


def check_the_mpi_layer(prefix):
    header, lib = prefix / "include/clfleet/mpi.h", prefix / "lib"
    assert symbols("--dynamic", lib / "libclfleet-mpi.so") == declared([header])
    assert all(
        name.startswith("clf_") for name in symbols("--extern-only", lib / "libclfleet-mpi.a")
    )
    query = ["pkg-config", "--cflags", "--libs", "clfleet-mpi"]
    flags = output(*query, PKG_CONFIG_PATH=str(lib / "pkgconfig")).split()
    output("mpicc", ROOT / "examples/parts.c", "-o", prefix / "parts", *flags)
    output("mpicxx", "-xc++", "-std=c++17", "-fsyntax-only", f"-I{prefix}/include", header)


def test_the_library_alone_installs_and_links_both_ways(tmp_path):
    build, lib = tmp_path / "build", tmp_path / "lib"
    log = output(
        "meson", "setup", build, ROOT, "-Dcommand=false", f"--prefix={tmp_path}", "--libdir=lib"
    )
    found = re.findall(r"dependency (\S+) found", log.lower())
    assert found[:4] == ["opencl", "threads", "jansson", "libxxhash"]
    assert "vips" not in log and "glib" not in log
    output("meson", "install", "-C", build)

    assert symbols("--dynamic", lib / "libclfleet.so") == declared(HEADERS)
    assert "mpi" not in output("readelf", "--dynamic", lib / "libclfleet.so")
    if shutil.which("mpicc"):
        check_the_mpi_layer(tmp_path)
    assert all(name.startswith("clf_") for name in symbols("--extern-only", lib / "libclfleet.a"))

    for kind in ("shared", "static"):
        query = ["pkg-config", "--cflags", "--libs", "clfleet"] + ["--static"] * (kind == "static")
        flags = output(*query, PKG_CONFIG_PATH=str(lib / "pkgconfig")).split()
        output("cc", ROOT / "examples/blur.c", "-o", tmp_path / kind, *flags)
        peak = float(output(tmp_path / kind, LD_LIBRARY_PATH=str(lib)).split()[1])
        assert peak == pytest.approx(1 / (2 * math.pi * 4**2), rel=1e-3)
        for shared in lib.glob("libclfleet.so*"):
            shared.unlink()


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
@pytest.mark.parametrize("compiler", ["gcc -xc -std=c11", "g++ -xc++ -std=c++17"])
def test_each_header_compiles_alone(header, compiler):
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/include"]
    assert subprocess.run([*compiler.split(), *flags, header]).returncode == 0


def test_includes_only_point_downward_and_opencl_stays_in_its_layer():
    for path in (ROOT / "src").rglob("*.[ch]"):
        layer, text = path.relative_to(ROOT / "src").parts[0], path.read_text()
        for included in re.findall(r'#include "(\w+)/', text):
            assert LAYERS.index(included) <= LAYERS.index(layer), path
        assert layer == "device" or not re.search(r"\bcl[A-Z]\w+\(", text), path


def test_the_mpi_layer_uses_the_world_only_for_the_programs_number():
    text = "".join(path.read_text() for path in (ROOT / "mpi").glob("*.[ch]"))
    assert re.findall(r"MPI_COMM_WORLD.{12}", text) == ["MPI_COMM_WORLD, MPI_APPNUM"]
