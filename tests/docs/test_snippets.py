"""Runs the manual's fenced blocks, each page in a folder that looks like a built checkout.

A block that a page says to save is saved. In a `console` block, what follows a command is its
output, in which `...` stands for anything."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from manual import BUILD, PAGES, ROOT, blocks

pytestmark = pytest.mark.unsanitized

# Commands that are left out, and have to be tried by hand.
NOT_RUN = (
    r"(.* )?\./dev ",  # It is what runs these tests, and the benchmark takes an hour.
    r"(.*\| )?sudo ",
    r"python3 -m venv |pip install ",  # tests/python/test_install.py installs the package.
)
# This builds the project anew, which the tests of installing do already.
PAGES_NOT_RUN = {"install"}
# The tuner starts no build with so small a budget, so it only checks its arguments.
TUNING_SECONDS = 1
# A page's own kernel is tuned in full, on a simulated clock by which no variant is faster.
FAULTS = shlex.quote(str(BUILD / "tests/layer/libfaults.so"))
EVEN_SPEEDS = (
    f"LD_PRELOAD={FAULTS} OPENCL_LAYERS={FAULTS} OCL_ICD_VENDORS=pocl.icd"
    " CLFLEET_FAULTS='clEnqueueNDRangeKernel takes=1 each'"
)

# What a page's fragments of OpenCL C take for granted. They are only compiled.
OPENCL_CONTEXTS = {
    "reductions": "typedef float element;\n@FRAGMENT@ kernel void k(global partial *p) {}",
    "writing-kernels": """enum { RUN = 64, GROUP = 64 };
        float sum_run(global float *block) { return 0; }
        float sum_interleaved(global float *block) { return 0; }
        kernel void k(global float *block, global float *dst, float sum, float16 sums) {
        @FRAGMENT@ }""",
}


def pages_with(*languages):
    names = (page for page in PAGES if page not in PAGES_NOT_RUN)
    return [page for page in names if any(block.language in languages for block in blocks(page))]


def fragments(language):
    return [
        pytest.param(page, block.text, id=f"{page}-{index}")
        for page in pages_with(language)
        for index, block in enumerate(blocks(page))
        if block.language == language and not block.file
    ]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("bench", "examples", "include", "tools"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD}:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.delenv("CLFLEET_PROGRAMS", raising=False)
    # What is tuned here must not reach other tests. PoCL keeps the cache that it has.
    usual = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(usual / "pocl/kcache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


def make_inputs():
    random = np.random.default_rng(3).random
    np.save("in.npy", random((768, 1024), np.float32))
    for name in "abcx":
        np.save(f"{name}.npy", random((384, 384), np.float32))
    for name in ("in", "cells"):
        tifffile.imwrite(f"{name}.tif", (random((768, 1024)) * 255).astype("u1"))
    tifffile.imwrite("stack.tif", (random((5, 96, 128)) * 255).astype("u1"))
    np.save("four.npy", np.array([3, 1, 4, 2], "u1"))
    np.save("ones.npy", np.ones(1024, "u4"))


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def commands_of(block):
    """Each command, with the output that the page shows for it, or None."""
    text = block.text.replace("\\\n", "")
    if block.language == "console":
        return [part.split("\n", 1) for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
    if block.language == "sh":
        lines = (line.partition("#")[0].strip() for line in text.splitlines())
        return [(line, None) for line in lines if line and not re.match("|".join(NOT_RUN), line)]
    return []


def shortened(command):
    if re.match(r"clfleet tune \S+\.cl", command):
        return f"{EVEN_SPEEDS} {command} --budget 1e10 --json > tuned.json"
    return f"{command} --budget {TUNING_SECONDS}" if "clfleet tune" in command else command


@pytest.mark.parametrize("page", pages_with("sh", "console", "python"))
def test_a_pages_commands_and_python_run_in_order(page, checkout):
    script = [f'mpirun() {{ {shlex.quote(str(ROOT / "tests/mpi/mpirun.sh"))} "$@"; }}']
    shown, program = {}, ""
    for block in blocks(page):
        if block.file:
            script.append(f"printf %s {shlex.quote(block.text)} > {block.file}")
        elif block.language == "python":
            program += block.text
        for command, output in commands_of(block):
            if output is None:
                # Alone, a failure before `&&` would not end the script.
                script.append(f"{{ {shortened(command)}\n}} || exit")
            else:
                path = checkout / f"output-{len(shown)}"
                shown[path] = output
                script.append(f"{{ {command}\n}} &> {shlex.quote(str(path))} || true")
    make_inputs()
    run("bash", "-veo", "pipefail", "-c", "\n".join(script))
    run(sys.executable, "-Werror", "-c", program)
    if page == "tuning":
        [result] = json.loads(Path("tuned.json").read_text())["results"]
        assert (result["outcome"], result["tried"], result["rejected"]) == ("kept", 3, [])
    for path, output in shown.items():
        pattern = ".*".join(map(re.escape, " ".join(output.split()).split("...")))
        assert re.fullmatch(pattern, " ".join(path.read_text().split())), path.read_text()


@pytest.mark.parametrize("page, fragment", fragments("c"))
def test_a_fragment_of_c_builds_and_runs(page, fragment, checkout):
    fragment = re.sub(r"(?<=clf_tuner_budget\(tuner, )\d+", str(TUNING_SECONDS), fragment)
    context = Path(__file__).with_name("fragment.c.in").read_text()
    Path("fragment.c").write_text(context.replace("@FRAGMENT@", fragment))
    flags = ["-std=c11", "-Wall", "-Werror", "-Wno-unused", "-Iinclude", f"-DPAGE_{page}"]
    flags += ["-Lbuild/src", f"-Wl,-rpath,{BUILD}/src", "-lclfleet"]
    if page == "mpi":
        flags += [f"-I{ROOT}/mpi/include", "-Lbuild/mpi", f"-Wl,-rpath,{BUILD}/mpi"]
        run("mpicc", "fragment.c", "-lclfleet-mpi", *flags)
        run(ROOT / "tests/mpi/mpirun.sh", "-n", "2", "./a.out")
    else:
        run("cc", "fragment.c", *flags)
        run("./a.out")


@pytest.mark.parametrize("page, fragment", fragments("opencl"))
def test_a_fragment_of_opencl_compiles(page, fragment, checkout):
    source = OPENCL_CONTEXTS[page].replace("@FRAGMENT@", fragment)
    run(sys.executable, "-c", "import clfleet, sys; clfleet.Kernel(sys.argv[1])", source)


@pytest.mark.parametrize("page, fragment", fragments("json"))
def test_a_sample_of_a_stored_format_is_json_of_version_1(page, fragment):
    assert json.loads(fragment)["version"] == 1
