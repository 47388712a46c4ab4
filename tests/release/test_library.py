"""The installed libraries and headers, as a program outside the checkout uses them."""

import math
import re
import shutil

import pytest

from .support import ROOT, output

pytestmark = pytest.mark.unsanitized

HEADERS = {
    "clfleet": sorted((ROOT / "include/clfleet").glob("*.h")),
    "clfleet-mpi": sorted((ROOT / "mpi/include/clfleet").glob("*.h")),
}


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


def symbols(*arguments):
    return set(output("nm", "--defined-only", "--just-symbols", *arguments).split())


def pkg_config(library, *arguments):
    path = str(library / "lib/pkgconfig")
    return output("pkg-config", "--cflags", "--libs", *arguments, PKG_CONFIG_PATH=path)


def assert_blurs(program, is_shared, **variables):
    assert ("libclfleet.so" in output("readelf", "--dynamic", program)) == is_shared
    peak = float(output(program, **variables).split()[1])
    assert peak == pytest.approx(1 / (2 * math.pi * 4**2), rel=1e-3)


def test_the_library_needs_nothing_that_the_command_or_the_mpi_layer_does(installed, library):
    log = (installed / "setup.log").read_text().lower()
    assert re.findall(r"dependency (\S+) found", log)[:4] == [
        "opencl",
        "threads",
        "jansson",
        "libxxhash",
    ]
    assert "vips" not in log and "glib" not in log
    assert "libmpi" not in output("readelf", "--dynamic", library / "lib/libclfleet.so")
    assert sorted(path.name for path in library.iterdir()) == ["bin", "include", "lib"]
    assert [path.name for path in (library / "bin").iterdir()] == ["clfleet-slicer"]


@pytest.mark.parametrize("name", HEADERS)
def test_a_library_exports_what_its_headers_declare(name, library):
    text = "".join(header.read_text() for header in HEADERS[name])
    declared = set(re.findall(r"^CLF_API [^(]*?(\w+)\(", text, re.M))
    assert symbols("--dynamic", library / f"lib/lib{name}.so") == declared
    archived = symbols("--extern-only", library / f"lib/lib{name}.a")
    assert declared <= archived and all(symbol.startswith("clf_") for symbol in archived)


@pytest.mark.parametrize("header", [path.name for paths in HEADERS.values() for path in paths])
@pytest.mark.parametrize("language", ["-xc -std=c11", "-xc++ -std=c++17"])
def test_each_header_compiles_alone(header, language, library):
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{library}/include"]
    if header == "mpi.h":  # Open MPI's own headers have warnings in C++.
        flags += output("mpicc", "--showme:compile").replace("-I", "-isystem").split()
    output("gcc", *language.split(), *flags, library / "include/clfleet" / header)


def test_an_example_builds_with_pkg_config(library, examples):
    output("cc", "blur.c", "-o", "shared", *pkg_config(library, "clfleet").split(), cwd=examples)
    assert_blurs(examples / "shared", True, LD_LIBRARY_PATH=str(library / "lib"))
    flags = pkg_config(library, "--static", "clfleet").replace("-lclfleet", "-l:libclfleet.a")
    output("cc", "blur.c", "-o", "static", *flags.split(), cwd=examples)
    assert_blurs(examples / "static", False)


def test_an_example_builds_from_cmake(library, examples, tmp_path):
    build = tmp_path / "build"
    output("cmake", "-GNinja", "-S", examples / "cmake", "-B", build, CMAKE_PREFIX_PATH=library)
    output("cmake", "--build", build)
    assert_blurs(build / "blur", True)
    assert_blurs(build / "blur-static", False)


def test_an_mpi_example_builds_with_pkg_config(library, examples):
    flags = pkg_config(library, "clfleet-mpi").split()
    output("mpicc", "parts.c", "-o", "parts", *flags, f"-Wl,-rpath,{library}/lib", cwd=examples)
    ranks = "-n", "1", examples / "parts", "heat", ":", "-n", "1", examples / "parts", "blur"
    lines = output(
        ROOT / "tests/mpi/mpirun.sh", *ranks, cwd=examples.parent, OCL_ICD_VENDORS="pocl.icd"
    )
    sums = [float(number) for number in re.findall(r"sum ([^,]+)", lines)]
    assert sums == pytest.approx([25600, 25600], rel=1e-4)
