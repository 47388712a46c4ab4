"""clfleet devices, and the choice of devices."""

import json
import math
from pathlib import Path

import pytest
from machines import VENDORS
from simulated import preload


def chosen(devices):
    return [device["index"] for device in devices if device["selected"]]


def test_the_text_and_the_json_list_the_same_devices(clfleet, several_devices, monkeypatch):
    preload(monkeypatch, "fixed_rate")
    devices, blocks = clfleet.devices(), clfleet("devices").stdout.split("\n\n")
    assert len(devices) == len(blocks) >= 4
    for device, block in zip(devices, blocks, strict=True):
        title, *lines = block.splitlines()
        fields = dict(line.split(None, 1) for line in lines)
        assert title.split()[0] == str(device["index"]) and title.endswith(device["type"])
        assert device["name"] in title and device["platform"] in title
        assert fields["selected"] == ("yes" if device["selected"] else "no")
        assert (fields["auto"], fields["display"]) == (device["why"], device["display"])
        assert fields["features"].split() == device["features"]
        assert f"{device['clock_mhz']} MHz, SIMD width {device['simd_width']}" in fields["hardware"]


def test_auto_takes_pocl_and_never_llvmpipe(clfleet, several_devices):
    for device in clfleet.devices():
        if device["type"] == "cpu":
            assert device["selected"] == (device["platform"] == "Portable Computing Language")


def test_the_option_overrides_the_variable(clfleet, several_devices):
    assert chosen(clfleet.devices(CLFLEET_DEVICES="2,0")) == [0, 2]
    assert chosen(clfleet.devices("--devices", "1", CLFLEET_DEVICES="2")) == [1]
    assert chosen(clfleet.devices(CLFLEET_DEVICES="")) == chosen(clfleet.devices())


@pytest.mark.parametrize("selector", ["99", "all,-all", "pci:ff:1f.7", "name:no such card"])
def test_a_selector_that_matches_nothing_lists_what_there_is(clfleet, selector):
    line = clfleet.fails(1, "devices", "--devices", selector)
    assert "no device" in line and clfleet.devices()[0]["name"] in line


def test_bench_measures_each_selected_device(clfleet, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    options = ("bench", f"--devices={clfleet.devices()[-1]['index']}", "--device-memory=8M")
    (entry,) = json.loads(clfleet(*options, "--json").stdout)
    keys = ("upload_gb_s", "download_gb_s", "memory_gb_s", "f32_gflop_s", "launch_us", "overlap")
    assert all(0 < entry[key] < math.inf for key in keys)
    assert entry["side_by_side"] == (entry["overlap"] >= 1.5)
    heading, row = clfleet(*options).stdout.splitlines()
    assert "side by side" in heading and row.endswith(entry["name"])


@pytest.fixture
def own_drivers(monkeypatch, tmp_path):
    """The loader sees only the .icd files in the test's folder."""
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{tmp_path}/")  # The loader in CUDA needs the slash.
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)


def test_no_driver_gets_a_message_that_says_what_to_install(clfleet, own_drivers):
    assert "install pocl-opencl-icd" in clfleet.fails(1, "devices")


def test_a_driver_named_twice_and_one_that_is_missing_change_nothing(clfleet, own_drivers):
    for name in ("a.icd", "b.icd"):
        Path(name).write_text((VENDORS / "pocl.icd").read_text())
    Path("0.icd").write_text("libnothing.so\n")
    assert len(clfleet.devices()) == 1
