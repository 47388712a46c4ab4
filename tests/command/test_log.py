"""CLFLEET_LOG says which devices a job got and why, and what was built, moved or retried."""

import re

import numpy as np
import pytest

BLUR = "filter", "in.npy", "out.npy", "gaussian=2"


@pytest.fixture(autouse=True)
def image(clfleet, noise):
    np.save("in.npy", noise((64, 50), "f4"))


def lines_of(result, level):
    return re.findall(rf"(?m)^clfleet: {level}: (.*)", result.stderr)


@pytest.mark.parametrize("value", ["", "off"])
def test_there_is_no_log_unless_it_is_asked_for(clfleet, value):
    assert clfleet(*BLUR, CLFLEET_LOG=value).stderr == ""


def test_an_unknown_level_is_refused(clfleet):
    assert "off, info or debug, not 'loud'" in clfleet.fails(2, *BLUR, CLFLEET_LOG="loud")


def test_info_gives_the_devices_the_builds_and_the_bytes(clfleet, cache, layers):
    for verb in "compiled", "loaded":
        options = "--devices=1", "--report=report.json"
        result = clfleet(*BLUR, *options, CLFLEET_LOG="info", CLFLEET_FORCE_COPY="1")
        choice, build, moved, end = lines_of(result, "info")
        assert choice.startswith("job 1, of 64 steps, starts on device 1, because ")
        assert ("no job of its kind has been timed" in choice) == (verb == "compiled")
        assert build.startswith(f"job 1: device 1 {verb} its programs in ")
        (up,), (down,) = clfleet.usage("bytes_in"), clfleet.usage("bytes_out")
        assert moved == f"job 1 moved {up} bytes to device 1, and {down} from it"
        assert (end, lines_of(result, "debug")) == ("job 1 is done", [])


def test_debug_accounts_for_every_step_when_a_device_fails(clfleet, layers):
    fault = "clEnqueueNDRangeKernel device=1 at=1"
    options = "--devices=all", "--tile=8"
    result = clfleet(*BLUR, *options, CLFLEET_LOG="debug", CLFLEET_FAULTS=fault)
    info, debug = "\n".join(lines_of(result, "info")), "\n".join(lines_of(result, "debug"))
    assert "starts on devices 0, 1, because its schedule is static" in info
    assert "device 1 failed at steps" in info and "its work goes to the other devices" in info
    assert len(re.findall(r"device \d \(.*\) starts on it", debug)) == 2
    tiles = re.findall(r"device \d ran steps (\d+) to (\d+)", debug)
    assert sorted(step for a, b in tiles for step in range(int(a), int(b) + 1)) == list(range(64))
