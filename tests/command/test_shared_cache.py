"""Eight processes that start at once on one empty cache."""

import json

import numpy as np
import pytest
from conftest import await_end
from scipy import ndimage
from simulated import AMPLE_BUDGET, FROM_SOURCE, simulate_time
from test_tune import ARGUMENTS, RAMP, SCALER

# The typedef has a device run a kernel in order to describe this one.
SCALE = """\
typedef float real;
kernel void k(global const real *src, global real *out) {
    out[get_global_id(0)] = FACTOR * src[get_global_id(0)];
}
"""
SCALING = "run scale.cl --global 256 --in src=ramp.npy --split src --split out"
NO_COMPILER = "clCreateProgramWithSource"


@pytest.fixture
def jobs(clfleet, layers, cache, noise, monkeypatch):
    """Command lines, each with the array that it must write. Every two build the same program."""
    monkeypatch.setenv("POCL_DEVICES", "pthread")
    simulate_time(monkeypatch)
    image = noise((64, 48))
    np.save("image.npy", image)
    np.save("ramp.npy", RAMP)
    (clfleet.folder / "scale.cl").write_text(SCALE)
    scalings = [
        (f"{SCALING} -DFACTOR={factor} --out out={{}}".split(), factor * RAMP) for factor in (2, 3)
    ]
    dilation = (["filter", "image.npy", "{}", "dilate=3"], ndimage.grey_dilation(image, 3))
    return 2 * [*scalings, dilation]


def start(clfleet, line, number, **variables):
    return clfleet.start(*(word.format(f"{number}.npy") for word in line), **variables)


def finish(process):
    """Returns the standard output of a process that has succeeded without a word of warning."""
    result = await_end(process)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def kinds_with_speeds(cache):
    """After a header of 40 bytes, each entry has 48, and starts with its key."""
    return set(np.fromfile(cache.parent / "speeds-1", "u8", offset=40).reshape(-1, 6)[:, 0])


def test_all_are_right_and_leave_whole_files_that_save_a_ninth_its_builds(clfleet, cache, jobs):
    (clfleet.folder / "tuned.cl").write_text(SCALER)
    launches = [
        ["tuned.cl", "--in=src=ramp.npy", *ARGUMENTS.replace("factor=2", f"factor={n}").split()]
        for n in (2, 3)
    ]
    tuning = ("-D", "COST=1,1", "--tolerance=1e-6", AMPLE_BUDGET, "--json")
    tuners = [
        clfleet.start("tune", *launch, *tuning, CLFLEET_FAULTS=FROM_SOURCE) for launch in launches
    ]
    workers = [start(clfleet, line, number) for number, (line, _) in enumerate(jobs)]
    for number, (_, expected) in enumerate(jobs):
        finish(workers[number])
        np.testing.assert_array_equal(np.load(f"{number}.npy"), expected)
    outcomes = [json.loads(finish(tuner))["results"][0]["outcome"] for tuner in tuners]

    assert outcomes == ["stored", "stored"]
    [stored] = (cache.parent / "tuning").iterdir()
    assert len(json.loads(stored.read_text())["entries"]) == 2
    assert not list(cache.glob("unfinished*"))
    entries = {entry: entry.read_bytes() for entry in cache.iterdir()}
    kinds = kinds_with_speeds(cache)

    for line, expected in jobs[:3]:
        finish(start(clfleet, line, "ninth", CLFLEET_FAULTS=NO_COMPILER))
        np.testing.assert_array_equal(np.load("ninth.npy"), expected)
    for launch in launches:
        finish(clfleet.start("run", *launch, CLFLEET_FAULTS=NO_COMPILER))
        assert round(float(np.load("out.npy")[0]) * 1e9) == 1
    assert {entry: entry.read_bytes() for entry in cache.iterdir()} == entries
    # A file that failed its checksum would have been replaced, and not added to.
    assert kinds and kinds <= kinds_with_speeds(cache)

    # The rule does stop a build.
    line = [word.replace("FACTOR=2", "FACTOR=4").format("new.npy") for word in jobs[0][0]]
    assert "could not load a kernel" in clfleet.fails(1, *line, CLFLEET_FAULTS=NO_COMPILER)
