"""The rules of the source tree."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()
LAYERS = ["base", "plan", "analysis", "source", "device", "runtime", "ops", "kernel", "tune"]
LIBRARY = ["include", *(f"src/{layer}" for layer in LAYERS)]

# Each part of the tree, and the parts that it may include from.
ALLOWED = {part: LIBRARY[: height + 1] for height, part in enumerate(LIBRARY)} | {
    "mpi/include": ["include", "mpi/include"],
    "mpi": ["include", "mpi/include", "mpi"],
    "opencl/exec.h": [],
    "opencl": [*LIBRARY, "opencl/exec.h", "opencl"],
    "cli": ["include", "mpi/include", "opencl/exec.h", "cli"],
    "python": ["include", "python"],
    "slicer": ["include", "src/base", "src/analysis", "slicer"],
    "examples": ["include", "mpi/include", "examples"],
}
SEARCHED = ["include", "mpi/include", "src", "cli", "."]

pytestmark = pytest.mark.unsanitized


def sources(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in found if path.suffix in (".c", ".h", ".cl"))


def part_of(path):
    return next((part for part in ALLOWED if path.is_relative_to(ROOT / part)), None)


@pytest.fixture(scope="module")
def embedded():
    """The name of each header that the build makes of kernels, and the files that go into it."""
    targets = json.loads((BUILD / "meson-info/intro-targets.json").read_text())
    made = [target for target in targets if target["name"].endswith(".cl.h")]
    return {target["name"]: target["target_sources"][0]["sources"] for target in made}


def forbidden_includes(path, text, embedded):
    """An include in quotes, or by a macro, is also forbidden if its file can't be found."""
    forbidden = []
    for written in re.findall(r"^[ \t]*#[ \t]*include[ \t]*(\S+)", text, re.M):
        name, is_system = written[1:-1], written[0] == "<"
        folders = [path.parent] * (not is_system) + [ROOT / folder for folder in SEARCHED]
        files = [folder / name for folder in folders if (folder / name).is_file()][:1]
        files = files or embedded.get(Path(name).name, [])
        parts = {part_of(Path(file).resolve()) for file in files}
        if not (files or is_system) or not parts <= set(ALLOWED[part_of(path)]):
            forbidden.append(written)
    return forbidden


def test_includes_only_point_downward(embedded):
    for path in sources("include", "src", "mpi", "opencl", "cli", "python", "examples"):
        assert part_of(path), f"{path} is in no layer"
        assert forbidden_includes(path, path.read_text(), embedded) == [], path


@pytest.mark.parametrize(
    ("file", "included"),
    [
        ("src/plan/a.h", '"runtime/job.h"'),
        ("src/plan/a.c", "<runtime/job.h>"),
        ("src/plan/a.c", '"../runtime/job.h"'),
        ("src/plan/a.c", '"base/../runtime/job.h"'),
        ("src/plan/a.c", "HEADER"),
        ("src/device/a.cl", '"../ops/vectors.cl"'),
        ("src/device/a.c", '"prelude.cl.h"'),
        ("src/tune/a.c", "<clfleet/mpi.h>"),
        ("src/tune/a.c", '"../../tests/testing.h"'),
        ("include/clfleet/a.h", '"base/error.h"'),
        ("mpi/a.c", '"../src/base/error.h"'),
        ("cli/a.c", '"../mpi/part.h"'),
        ("cli/a.c", '"../opencl/fleet.h"'),
        ("python/a.c", "<base/error.h>"),
        ("examples/a.c", '"../cli/options.h"'),
    ],
)
def test_an_upward_or_private_include_is_caught(file, included, embedded):
    assert forbidden_includes(ROOT / file, f" # include {included}\n", embedded) == [included]


def calls_between_files():
    """For each of the library's object files, those whose symbols it uses."""
    targets = json.loads((BUILD / "meson-info/intro-targets.json").read_text())
    (library,) = (each for each in targets if "/libclfleet.so." in each["filename"][0])
    objects = library["filename"][0] + ".p"
    paths = (Path(path) for part in library["target_sources"] for path in part.get("sources", []))
    names = ["_".join(path.relative_to(ROOT / "src").parts) + ".o" for path in paths]
    listing = subprocess.check_output(["nm", "-APg", *names], cwd=objects, text=True)
    symbols = [line.replace(":", "").split()[:3] for line in listing.splitlines()]
    home = {symbol: file for file, symbol, kind in symbols if kind != "U"}
    calls = {name: set() for name in names}
    for file, symbol, kind in symbols:
        if kind == "U" and symbol in home:
            calls[file].add(home[symbol])
    return calls


def largest_cycle(calls):
    """The most files of which each reaches all the others."""
    reach = {}
    for start in calls:
        reach[start], frontier = set(), {start}
        while frontier:
            reach[start] |= frontier
            frontier = set().union(*(calls[file] for file in frontier)) - reach[start]
    return max(({b for b in reach[a] if a in reach[b]} for a in calls), key=len)


def test_no_cycle_of_calls_has_more_than_four_files():
    calls = calls_between_files()
    assert len(largest_cycle(calls)) <= 4, sorted(largest_cycle(calls))
    # The check can fail: one call upward would tie the runtime together again.
    calls["runtime_fleet.c.o"].add("runtime_fleet_open.c.o")
    assert len(largest_cycle(calls)) > 4


def test_opencl_stays_in_its_layer():
    for path in sources("src"):
        assert part_of(path) == "src/device" or not re.search(
            r"\bcl[A-Z]\w+\(", path.read_text()
        ), path


def test_the_mpi_layer_uses_the_world_only_for_the_programs_number():
    text = "".join(path.read_text() for path in (ROOT / "mpi").glob("*.[ch]"))
    assert re.findall(r"MPI_COMM_WORLD.{12}", text) == ["MPI_COMM_WORLD, MPI_APPNUM"]
