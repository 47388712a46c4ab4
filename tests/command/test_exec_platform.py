"""OpenCL programs under clfleet exec: what they see, how they end, and what is reported."""

import json
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest
from conftest import BUILD, own_lines
from machines import VENDORS

PLAIN = BUILD / "examples/plain"
LIBRARY = BUILD / "opencl/libclfleet-opencl.so"
PRINTED = "the middle is at 99.0 degrees\n232 cells are hot\n"
LEAVER = (sys.executable, Path(__file__).with_name("leaver.py"))

# Python can't load a library that was built with a sanitizer.
in_python = pytest.mark.unsanitized


@pytest.fixture(autouse=True)
def two_devices(relayed_builds, monkeypatch):
    """A layer would act on the program's calls, and not on the platform's."""
    monkeypatch.delenv("OPENCL_LAYERS", raising=False)
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("POCL_DEVICES", "basic basic")


def kernels(report):
    return {kernel.pop("name"): kernel for kernel in report["kernels"]}


def events(file):
    trace = json.loads(Path(file).read_text())
    assert trace["version"] == 1
    return trace["traceEvents"]


def test_the_report_says_what_was_split_and_why_not(clfleet):
    assert clfleet("exec", "env", "OCL_ICD_VENDORS=pocl.icd", PLAIN).stdout == PRINTED
    options = "--tile=256", "--report=report.json", "--trace=trace.json"
    result = clfleet("exec", *options, PLAIN, CLFLEET_FORCE_COPY="1")
    assert (result.stdout, result.stderr) == (PRINTED, "")
    report = clfleet.report()
    assert report["version"] == 1 and report["wall_s"] > 0
    found = kernels(report)
    assert found["diffuse"] == {"launches": 20, "split": 20, "splittable": 20, "why": None}
    assert "`count`" in found["list_hot"].pop("why")
    assert found["list_hot"] == {"launches": 1, "split": 0, "splittable": 0}
    assert clfleet.usage("index") == [0, 1] and clfleet.usage("failed") == [False, False]
    assert all(clfleet.usage("bytes_in")) and all(clfleet.usage("busy_s"))
    spans = [event for event in events("trace.json") if event["ph"] == "X"]
    tiles = Counter(span["pid"] for span in spans if span["cat"] == "kernel")
    assert min(tiles[1], tiles[2]) > 0 and tiles.total() == 20 * 2048 // 256 + 1
    assert all(0 < span["ts"] < report["wall_s"] * 1e6 for span in spans)


def test_a_kernel_that_cannot_stream_gets_an_error_and_a_warning(clfleet):
    result = clfleet.run("exec", "--device-memory=8M", PLAIN)
    assert (result.returncode, result.stdout) == (1, PRINTED.splitlines(True)[0])
    [warning] = own_lines(result.stderr)
    assert "`list_hot`" in warning and "`plate`" in warning


@in_python
def test_child_processes_and_an_inner_exec_add_up(clfleet):
    leaver = " ".join(map(str, (*LEAVER, "return")))
    script = f"{leaver} & {clfleet.path} exec --report=inner.json {leaver}; wait"
    clfleet("exec", "--tile=2048", "--report=report.json", "--trace=trace.json", "sh", "-c", script)
    inner = json.loads(Path("inner.json").read_text())
    assert kernels(inner) == {"count": {"launches": 1, "split": 1, "splittable": 1, "why": None}}
    assert kernels(clfleet.report())["count"]["split"] == 2
    assert sum(clfleet.usage("steps")) == 2 * 8192
    names = [each for each in events("trace.json") if each["name"] == "process_name"]
    assert [each["pid"] for each in names] == [1, 2, 1001, 1002]
    assert len({each["args"]["name"] for each in names}) == 4
    assert sum(each.get("cat") == "kernel" for each in events("trace.json")) == 8


@in_python
@pytest.mark.parametrize("way", ["return", "_exit", "signal", "fork", "thread"])
def test_the_report_and_the_status_survive_any_end(clfleet, way):
    result = clfleet.run("exec", "--tile=2048", "--report=report.json", *LEAVER, way)
    assert (result.returncode, result.stderr) == (-signal.SIGKILL if way == "signal" else 5, "")
    assert kernels(clfleet.report())["count"]["split"] == 1
    assert sum(clfleet.usage("tiles")) == 4


@in_python
@pytest.mark.parametrize("way", ["gated", "running"])
def test_a_program_can_exit_with_a_launch_that_never_ends(clfleet, way):
    options = "--tile=2048", "--report=report.json", "--trace=trace.json"
    result = clfleet.run("exec", *options, *LEAVER, way)
    assert (result.returncode, result.stderr) == (5, "")
    [kernel] = clfleet.report()["kernels"]
    assert (kernel["launches"], kernel["split"]) == (1, 0) and kernel["why"]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("CLFLEET_DEVICES", "name:absent", "no device matches 'name:absent'"),
        ("CLFLEET_DEVICE_MEMORY", "1,5G", "CLFLEET_DEVICE_MEMORY is a size"),
        ("CLFLEET_SCHEDULE", "fast\nand\x1b", "adaptive or static, not 'fast and '"),
        ("CLFLEET_TILE", "-1", "CLFLEET_TILE is a whole number"),
        ("CLFLEET_DRIVERS", "/absent/libdriver.so", "could not open /absent/libdriver.so"),
    ],
)
def test_a_bad_setting_is_explained_only_under_exec(clfleet, variable, value, cause, monkeypatch):
    monkeypatch.setenv(variable, value)
    result = clfleet.run("exec", PLAIN)
    [line] = own_lines(result.stderr)
    assert cause in line and "cannot find a device" in result.stderr
    by_hand = clfleet.run("exec", "env", "-u", "CLFLEET_EXEC", PLAIN)
    assert by_hand.stderr == result.stderr.replace(f"{line}\n", "")


@in_python
@pytest.mark.parametrize("setting", ["named", "beside", "renamed", "no cache"])
def test_the_platform_finds_every_driver_but_itself(clfleet, setting, tmp_path, monkeypatch, cache):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    shutil.copy(VENDORS / "pocl.icd", vendors)
    monkeypatch.setenv("OPENCL_VENDOR_PATH", str(vendors))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(LIBRARY if setting == "named" else vendors))
    other = shutil.copy(LIBRARY, tmp_path / "libother.so") if setting == "renamed" else LIBRARY
    (vendors / "a.icd").write_text(f"{other}\n")
    shutil.copy(vendors / "pocl.icd", vendors / "twice.icd")
    if setting == "no cache":
        monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    assert (
        clfleet.run("exec", "--devices=all", "--report=report.json", *LEAVER, "gated").returncode
        == 5
    )
    assert [name[:5] for name in clfleet.usage("name")] == ["basic", "basic"]


def test_clfleet_never_lists_its_own_platform(clfleet, tmp_path):
    def names(text):
        return [(device["platform"], device["name"]) for device in json.loads(text)]

    usual = names(clfleet("devices", "--json").stdout)
    assert len(usual) == 2
    assert names(clfleet("exec", clfleet.path, "devices", "--json").stdout) == usual
    shutil.copy(VENDORS / "pocl.icd", tmp_path)
    (tmp_path / "clfleet.icd").write_text(f"{LIBRARY}\n")
    assert names(clfleet("devices", "--json", OCL_ICD_VENDORS=str(tmp_path)).stdout) == usual


def test_the_library_computes_under_exec(clfleet):
    Path("in.pgm").write_bytes(b"P5 2 2 255 " + bytes([3, 1, 4, 2]))
    result = clfleet("exec", clfleet.path, "stats", "in.pgm", "--json", "--devices=0")
    assert json.loads(result.stdout)["sum"] == 10
