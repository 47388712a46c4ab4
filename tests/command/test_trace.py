import json
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

STAGES = ["upload", "kernel", "download"]
BLUR = ("filter", "in.npy", "out.npy", "gaussian=2")


def spans(clfleet):
    trace = json.loads((clfleet.folder / "trace.json").read_text())
    assert trace["version"] == 1
    names = {
        (e["pid"], e.get("tid")): e["args"]["name"] for e in trace["traceEvents"] if e["ph"] == "M"
    }
    found = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    for span in found:
        span["device"] = names[span["pid"], None]
        span["track"] = (span["pid"], names[span["pid"], span["tid"]])
    return found


def test_a_trace_agrees_with_the_report_on_every_driver(clfleet, noise, several_devices):
    options = ("gaussian=2", "--devices=all", "--tile=20", "--trace=trace.json")
    clfleet.filter(noise((400, 300), "f4"), *options, CLFLEET_FORCE_COPY="1")
    report, found = clfleet.report(), spans(clfleet)
    for share in report["devices"]:
        own = [s for s in found if s["device"] == f"device {share['index']}: {share['name']}"]
        moved = Counter()
        for span in own:
            moved[span["cat"]] += span["args"].get("bytes", 1)
        assert (moved["upload"], moved["download"]) == (share["bytes_in"], share["bytes_out"])
        assert moved["kernel"] >= share["tiles"] > 0

    # The devices' clocks differ, but all must fall within the job, and each track be in order.
    assert (
        max(s["ts"] + s["dur"] for s in found) - min(s["ts"] for s in found)
        <= report["wall_s"] * 1e6
    )
    tracks = defaultdict(list)
    for span in found:
        tracks[span["track"]].append(span)
    for track in tracks.values():
        assert list(dict.fromkeys(s["cat"] for s in track if s["cat"] != "clear")) == STAGES
        assert all(0 <= a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(track))


def test_a_kernel_in_host_memory_shows_by_name_with_no_transfer(kernel):
    source = "kernel void doubled(global int *out) { out[get_global_id(0)] = 2; }"
    kernel(source, "--global 64 --out out=out.npy --shape out=64 --split out --trace trace.json")
    assert {(s["cat"], s["name"]) for s in spans(kernel.command)} == {("kernel", "doubled")}


@pytest.mark.parametrize("name, shown", [('a "b" \\ \t', ': a "b" \\ \t'), ("caf\udce9", "")])
def test_a_device_name_stays_text(clfleet, layers, noise, name, shown):
    options = ("gaussian=2", "--devices=0", "--trace=trace.json")
    clfleet.filter(noise((40, 30)), *options, CLFLEET_CARDS=f"1002 3 amd {name}")
    assert spans(clfleet)[0]["device"] == f"device 0{shown}"


def test_a_failed_job_still_has_its_trace(clfleet, layers, noise):
    np.save("in.npy", noise((40, 30)))
    result = clfleet.run(*BLUR, "--trace=trace.json", CLFLEET_FAULTS="clEnqueueNDRangeKernel late")
    assert result.returncode == 1 and "out.npy" not in clfleet.files()
    assert any(span["cat"] == "kernel" for span in spans(clfleet))


def test_a_trace_replaces_no_other_file_and_reports_its_errors(clfleet, noise):
    np.save("in.npy", noise((40, 30)))
    assert "would replace the image" in clfleet.fails(2, *BLUR, "--trace=./in.npy")
    assert "would replace the report" in clfleet.fails(2, *BLUR, "--trace=a", "--report=a")
    assert "cannot write 'no/a'" in clfleet.fails(1, *BLUR, "--trace=no/a")
    result = clfleet.run(*BLUR, "--trace=/dev/full")
    assert result.returncode == 1 and "No space left" in result.stderr
    assert json.loads(clfleet(*BLUR, "--trace=-").stdout)["traceEvents"]
