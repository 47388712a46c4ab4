"""Addresses, displays and loads, on machines that a layer and a sysfs tree make up."""

import machines
import numpy as np
import pytest


@pytest.fixture
def machine(layers, monkeypatch, tmp_path):
    def become(cards, nvml=""):
        for name, value in machines.variables(cards, tmp_path / "sys").items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("CLFLEET_NVML", nvml)

    return become


def column(devices, key):
    return [device[key] for device in devices]


def selected(clfleet, selector):
    return [
        device["index"] for device in clfleet.devices("--devices", selector) if device["selected"]
    ]


@pytest.mark.parametrize("screen", [machines.IN_USE, machines.ASLEEP])
def test_two_identical_cards_are_told_apart(clfleet, machine, screen):
    machine(machines.two_identical_cards(screen))
    devices = clfleet.devices()
    assert column(devices, "pci") == ["0000:03:00.0", "0000:0c:00.0", None]
    assert column(devices, "display") == ["no", "yes", "no"]
    assert column(devices, "busy")[:2] == [0, 3]
    assert column(devices, "simd_width")[:2] == [64, 64]
    assert all(column(devices, "selected"))
    assert selected(clfleet, "idle") == [0]
    assert selected(clfleet, "pci:0C:00.0") == [1]
    assert selected(clfleet, "name:radeon,-pci:0000:03:00.0") == [1]


def test_with_one_card_busy_and_one_on_the_screen_none_is_idle(clfleet, machine):
    machine(machines.two_identical_cards(busy=97))
    line = clfleet.fails(1, "devices", "--devices=idle")
    assert "is busy or drives a display" in line and "1 (Radeon, at 0000:0c:00.0)" in line
    assert selected(clfleet, "idle,cpu") == [2]


@pytest.mark.parametrize(
    ("nvml", "display", "busy", "idle"),
    [
        ("", "unknown", None, [1]),
        ("0000:01:00.0 0 5", "no", 5, [1]),
        ("0000:01:00.0 1 0", "yes", 0, []),
        ("0000:01:00.0 0 60", "no", 60, []),
    ],
)
def test_a_laptops_discrete_gpu_is_known_through_nvml(clfleet, machine, nvml, display, busy, idle):
    machine(machines.laptop(), nvml)
    devices = clfleet.devices()
    assert column(devices, "pci") == ["0000:00:00.0", "0000:01:00.0", None]
    assert column(devices, "display") == ["yes", display, "no"]
    assert column(devices, "busy")[:2] == [None, busy]
    assert selected(clfleet, "idle,cpu") == [*idle, 2]


def test_a_server_has_no_display(clfleet, machine):
    machine(machines.server(), "0000:bb:00.0 0 -1")
    devices = clfleet.devices()
    assert column(devices, "display") == ["no"] * 3
    assert column(devices, "busy")[:2] == [None, None]
    assert column(devices, "uuid")[:2] == [
        f"ab000000-0000-0000-0000-0000000000{bus}" for bus in ("19", "bb")
    ]
    assert selected(clfleet, "idle") == [0, 1]


def test_the_card_with_the_screen_starts_on_the_smallest_launch(kernel, machine, cache):
    """The other's first tile fills the device, which here is the whole range."""
    machine(machines.two_identical_cards())
    source = "kernel void k(global int *out) { out[get_global_id(0)] = get_global_id(0); }"
    options = "--global 2048 --local 64 --out out=out.npy --shape out=2048 --split out"
    for device, is_cut in (("0", False), ("1", True)):
        result = kernel(source, f"{options} --devices {device} --schedule static")
        np.testing.assert_array_equal(result, np.arange(2048))
        assert (kernel.usage("tiles")[0] > 3) == is_cut


def test_a_device_of_opencl_1_1_is_left_out_and_naming_it_says_why(clfleet, machine):
    machine([machines.Card("Radeon", machines.AMD, 3, "old")])
    devices = clfleet.devices()
    assert column(devices, "selected") == [False, True]
    assert devices[0]["why"] == "left out: its driver is older than OpenCL 1.2"
    assert selected(clfleet, "all") == [1]
    for selector in ("0", "cpu,name:radeon", "gpu"):
        assert "older than OpenCL 1.2" in clfleet.fails(1, "devices", "--devices", selector)


def test_amds_cards_have_their_board_names_and_answer_to_both(clfleet, machine):
    names = "gfx1030/AMD Radeon RX 6800", "gfx90a"
    machine([machines.Card(name, machines.AMD, 3 + i, "amd") for i, name in enumerate(names)])
    assert column(clfleet.devices(), "name")[:2] == ["AMD Radeon RX 6800", "gfx90a"]
    assert selected(clfleet, "name:rx 6800") == selected(clfleet, "name:gfx1030") == [0]


def test_what_is_stored_for_a_card_does_not_depend_on_its_board_name(
    clfleet, machine, monkeypatch, cache
):
    def stored():
        clfleet.filter(np.zeros((8, 8), "u1"), "gain=2", "--devices=0")
        speeds = cache.parent / "speeds-1"
        return sorted(cache.iterdir()), speeds.stat().st_size

    machine([machines.Card("gfx1030", machines.AMD, 3, "amd")])
    stored()
    before = stored()
    monkeypatch.setenv("CLFLEET_CARDS", "1002 3 amd gfx1030/AMD Radeon RX 6800")
    assert stored() == before


def test_intels_eus_count_as_an_eighth_of_a_compute_unit(kernel, machine, cache):
    """Each card reports as many units, at the same clock."""
    machine(
        [
            machines.Card("Arc", machines.INTEL, 3, "khr"),
            machines.Card("RX", machines.AMD, 4, "amd"),
        ]
    )
    source = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }"
    options = "--global 9216 --local 64 --out out=out.npy --shape out=9216 --split out"
    assert kernel(source, f"{options} --devices gpu --schedule static").all()
    assert kernel.usage("steps") == [1024, 8192]


def test_a_driver_that_errors_does_not_hide_the_others(clfleet, layers, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{machines.VENDORS}/")
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    everything = column(clfleet.devices("--devices=all"), "platform")
    seen = set()
    for place in range(len(everything)):
        rule = f"clGetDeviceIDs device={place}"
        seen.add(
            frozenset(column(clfleet.devices("--devices=all", CLFLEET_FAULTS=rule), "platform"))
        )
    assert all(frozenset(everything) - {lost} in seen for lost in everything)


def test_a_device_that_cannot_be_described_is_listed_and_left_out(clfleet, layers):
    devices = clfleet.devices("--devices=all", CLFLEET_FAULTS="clGetDeviceInfo device=0")
    assert sorted(column(devices, "selected")) == [False, True]
    assert any("failed to describe" in why for why in column(devices, "why"))
