"""When the host lacks something that a driver needs, the error names that."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

JOB = "filter", "in.npy", "out.npy", "gain=2"


@pytest.fixture(autouse=True)
def nothing_compiled(clfleet, monkeypatch):
    np.save("in.npy", np.ones((4, 4), "f4"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(clfleet.folder / "cache"))
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.delenv("POCL_CACHE_DIR", raising=False)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "limit, cause",
    [
        ("--as=204800000", "195 MiB of address space; raise it (ulimit -v)"),
        ("--as=419430400", "400 MiB of address space; raise it (ulimit -v)"),
        ("--data=62914560", "60 MiB of data; raise it (ulimit -d)"),
        ("--data=157286400", "150 MiB of data; raise it (ulimit -d)"),
        ("--nofile=10", "too many open files for its limit of 10"),
        ("--fsize=100000", "limit of 100000 bytes; raise it (ulimit -f)"),
    ],
)
def test_a_limit_of_the_process_is_named(clfleet, limit, cause):
    assert cause in clfleet.fails(1, *JOB, before=["prlimit", limit])


@pytest.mark.unsanitized
def test_a_limit_on_threads_is_named(clfleet):
    # The limit does not bind root, which so becomes a user who can still read the build.
    reading = "--inh-caps=+dac_override", "--ambient-caps=+dac_override"
    mortal = ["setpriv", "--reuid=65534", *reading] * (os.getuid() == 0)
    line = clfleet.fails(1, "devices", before=[*mortal, "prlimit", "--nproc=1"])
    assert "limit on threads and processes" in line


def test_a_cache_that_cannot_be_made_is_named(clfleet):
    line = clfleet.fails(1, *JOB, POCL_CACHE_DIR=str(clfleet.folder / "in.npy/cache"))
    assert "PoCL cannot write its cache in" in line and "in.npy/cache': Not a directory" in line


def on_small_disk(folder, options):
    """Has the command run with a file system of its own at `folder`."""
    Path(folder).mkdir(exist_ok=True)
    line = f'mount -t tmpfs -o {options} none {folder} && exec "$0" "$@"'
    before = ["unshare", "--map-root-user", "--mount", "sh", "-c", line]
    if not shutil.which("unshare") or subprocess.run([*before, "true"]).returncode:
        pytest.skip("needs user namespaces")
    return before


@pytest.mark.parametrize(
    "options, cause",
    [("size=4k", "No space left"), ("size=400k", "No space left"), ("ro", "Read-only")],
)
def test_a_cache_on_a_full_or_read_only_disk_is_named(clfleet, options, cause):
    line = clfleet.fails(1, *JOB, before=on_small_disk("cache", options))
    assert f"cache/pocl/kcache': {cause}" in line


def test_a_cached_program_needs_room_only_if_pocl_has_not_unpacked_it(clfleet):
    before = on_small_disk("disk", "size=4k")
    clfleet(*JOB)
    line = clfleet.fails(1, *JOB, before=before, POCL_CACHE_DIR=str(clfleet.folder / "disk"))
    assert "disk': No space left" in line
    seal = 'mount --bind cache cache && mount -o remount,bind,ro cache && exec "$0" "$@"'
    clfleet(*JOB, before=[*before[:-1], seal])


def test_a_driver_that_cannot_be_loaded_is_named_with_the_reason(clfleet):
    Path("vendors").mkdir()
    Path("vendors/a.icd").write_text(f"{clfleet.folder}/in.npy\n")
    Path("vendors/b.icd").write_text("libabsent.so.1\n")
    for vendors, cause in (("vendors", "invalid ELF"), ("vendors/b.icd", "libabsent.so.1: cannot")):
        line = clfleet.fails(1, "devices", OCL_ICD_VENDORS=str(clfleet.folder / vendors))
        assert "could not open" in line and cause in line
