"""clfleet exec as a parent process. These programs use no OpenCL."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import await_end

NO_DEVICE = "clfleet: warning: the program used no device of clfleet's platform\n"

# With no report the program replaces the command, and with one it is a child.
both_ways = pytest.mark.parametrize(
    "options", [[], ["--report=report.json"]], ids=["alone", "child"]
)


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def environment(clfleet, *arguments, **variables):
    text = clfleet("exec", *arguments, "env", "-0", **variables).stdout
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


@both_ways
@pytest.mark.parametrize("status", [0, 1, 2, 77, 255])
def test_it_ends_with_the_programs_status(clfleet, options, status, scratch):
    result = clfleet.run("exec", *options, "--", "sh", "-c", f"exit {status}")
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr == (NO_DEVICE if options else "")
    assert list(scratch.iterdir()) == []
    assert list(clfleet.files()) == ["report.json"] * len(options)


@both_ways
@pytest.mark.parametrize("name", ["TERM", "KILL", "PIPE", "SEGV"])
def test_it_dies_of_the_programs_signal(clfleet, options, name):
    result = clfleet.run("exec", *options, "sh", "-c", f"ulimit -c 0; kill -{name} $$")
    assert result.returncode == -signal.Signals[f"SIG{name}"]
    assert list(clfleet.files()) == ["report.json"] * len(options)


@both_ways
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_the_program_gets_the_signals_that_it_is_sent(clfleet, options, number):
    program = f"""import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [{number}])
print(flush=True)
raise SystemExit(100 + signal.sigwait([{number}]))"""
    process = clfleet.start("exec", *options, sys.executable, "-c", program)
    process.stdout.readline()
    process.send_signal(number)
    assert await_end(process).returncode == 100 + number


def test_the_program_does_not_outlive_a_command_that_is_killed(clfleet):
    process = clfleet.start("exec", "--report=r.json", "sh", "-c", "echo; exec sleep 1000")
    process.stdout.readline()
    process.kill()
    # The program holds the pipes, which are read to their ends.
    assert await_end(process).returncode == -signal.SIGKILL


@both_ways
@pytest.mark.parametrize("before", [[], ["env", "--ignore-signal=HUP,CHLD", "--block-signal=INT"]])
def test_the_program_inherits_what_it_would_have(clfleet, options, before):
    for program in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        plain = subprocess.check_output([*before, *program], text=True)
        assert clfleet("exec", *options, *program, before=before).stdout == plain


@both_ways
def test_the_program_has_the_standard_streams_to_itself(clfleet, options):
    data = bytes(range(256))
    result = subprocess.run(
        [clfleet.path, "exec", *options, "cat"], input=data, capture_output=True
    )
    assert (result.returncode, result.stdout) == (0, data)


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_the_programs_arguments_are_its_own(clfleet, separator):
    arguments = ["--help", "--", "--tile=x", "-h", "", "a b", "é", "--"]
    result = clfleet("exec", "--tile", 4, *separator, "printf", r"%s\n", *arguments)
    assert result.stdout.splitlines() == arguments


@both_ways
@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("absent", 127, "it is not in PATH"),
        ("./absent", 127, "No such file or directory"),
        ("my-script", 127, "write './my-script'"),
        ("./my-script", 127, "the interpreter that it names is missing"),
        ("./report.json.old", 126, "Permission denied"),
        ("/", 126, "Permission denied"),
    ],
)
def test_a_program_that_cannot_run_changes_nothing(clfleet, options, name, status, cause):
    for file in ("my-script", "report.json", "report.json.old"):
        (clfleet.folder / file).write_text("#!/absent\n")
    (clfleet.folder / "my-script").chmod(0o755)
    line = clfleet.fails(status, "exec", *options, "--", name)
    assert f"cannot run '{name}'" in line and cause in line


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--tile 0", 2, "--tile takes a whole number"),
        ("--schedule fast", 2, "adaptive or static"),
        ("--device-memory 1,5G", 2, "has a comma"),
        ("--device-memory 2Q", 2, "takes a size"),
        ("--devices=", 2, "--devices needs a list"),
        ("--devices", 2, "--devices needs a list"),
        ("--report", 2, "--report needs a file"),
        ("--report r --trace ./r", 2, "would replace the report"),
        ("--trace program", 2, "would replace the program"),
        ("--report absent/r", 1, "cannot write 'absent/r'"),
        ("--border wrap", 2, "Unknown option"),
    ],
)
def test_a_bad_option_is_refused_before_the_program_starts(clfleet, options, status, cause):
    (clfleet.folder / "program").write_text("#!/bin/sh\necho started\n")
    (clfleet.folder / "program").chmod(0o755)
    assert cause in clfleet.fails(status, "exec", *options.split(), "--", "./program")


@pytest.mark.parametrize("arguments", [[], ["--"], ["--tile=4"]])
def test_it_needs_a_program(clfleet, arguments):
    assert "needs a program" in clfleet.fails(2, "exec", *arguments)


@pytest.mark.parametrize(("own", "status"), [(0, 1), (7, 7)])
def test_a_report_that_cannot_be_written_fails_a_program_that_did_not(clfleet, own, status):
    result = clfleet.run("exec", "--report=/dev/full", "sh", "-c", f"exit {own}")
    assert result.returncode == status and "No space left" in result.stderr


@pytest.mark.parametrize(
    ("text", "size"),
    [("4096", 4096), ("1.5G", 3 << 29), (" 64 MiB ", 64 << 20), ("512kb", 512 << 10), ("7B", 7)],
)
def test_a_size_is_passed_on_in_bytes(clfleet, text, size):
    assert environment(clfleet, "--device-memory", text)["CLFLEET_DEVICE_MEMORY"] == str(size)


def test_an_option_outranks_its_variable_which_otherwise_stays(clfleet):
    given = {"CLFLEET_SCHEDULE": "static", "CLFLEET_TILE": "8", "CLFLEET_DEVICES": "cpu"}
    assert environment(clfleet, **given).items() >= given.items()
    changed = environment(clfleet, "--schedule=adaptive", "--tile=9", "--devices=0", **given)
    assert [changed[name] for name in given] == ["adaptive", "9", "0"]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(
    ("files", "vendors", "drivers"),
    [("", "", None), ("", "a.icd", "a.icd"), ("a.so:b.so", "", "a.so:b.so:"), ("a", "b/", "a:b/")],
)
def test_the_loaders_drivers_go_to_the_platform(clfleet, files, vendors, drivers, is_nested):
    inner = [clfleet.path, "exec"] * is_nested
    found = environment(clfleet, *inner, OCL_ICD_FILENAMES=files, OCL_ICD_VENDORS=vendors)
    assert found.get("CLFLEET_DRIVERS") == drivers
    # Newer ocl-icd would list the platform twice if both named it.
    assert "OCL_ICD_FILENAMES" not in found
    file = Path(found["OCL_ICD_VENDORS"] + "clfleet.icd")
    assert file.read_text() == f"{clfleet.path.parent}/opencl/libclfleet-opencl.so\n"


def test_it_starts_no_driver(clfleet):
    log = clfleet("exec", "--report", os.devnull, "true", LD_DEBUG="files").stderr
    assert "libOpenCL" in log and "dynamically loaded" not in log
