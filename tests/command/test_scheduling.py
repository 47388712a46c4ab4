"""Shares, stored speeds, slow drivers and failing devices, through the command."""

import numpy as np
import pytest
from conftest import own_lines
from scipy import ndimage
from simulated import AGE, simulate_time

SQUARES = "kernel void k(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }"
ITEMS = 1 << 16
OPTIONS = f"--global {ITEMS} --local 64 --out out=out.npy --shape out={ITEMS} --split out"


def speeds(first, second):
    """Rules by which a whole job takes that many ages on each device."""
    return ";".join(
        f"clEnqueueNDRangeKernel device={device} takes={ages * AGE / ITEMS} each"
        for device, ages in enumerate((first, second))
    )


@pytest.fixture
def squares(kernel, layers, cache, monkeypatch):
    def run(options="", faults=""):
        simulate_time(monkeypatch, faults)
        result = kernel(SQUARES, f"{OPTIONS} {options}")
        np.testing.assert_array_equal(result, np.arange(ITEMS, dtype="u4") ** 2)
        return kernel.usage("steps")

    run("--tile 4096")
    return run


def test_static_shares_follow_compute_units_and_nothing_is_stored(squares, cache, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "3")
    assert squares("--schedule static") == [ITEMS // 4, ITEMS * 3 // 4]
    assert not (cache.parent / "speeds-1").exists()


def test_static_shares_follow_stored_speeds(squares):
    for device in "01":
        squares(f"--devices {device}", speeds(10, 30))
    assert squares("--schedule static") == [ITEMS * 3 // 4, ITEMS // 4]


def test_a_device_that_was_slow_in_earlier_runs_gets_no_work(squares):
    for device in "0011":
        squares(f"--devices {device}", speeds(1, 100))
    assert squares(faults=speeds(1, 100)) == [ITEMS, 0]


@pytest.mark.parametrize("damage", [b"", b"clfleet cache 2\n" + bytes(96), bytes(range(256)) * 9])
def test_damaged_speeds_are_learnt_again(squares, cache, damage):
    speeds = cache.parent / "speeds-1"
    speeds.write_bytes(damage)
    assert sum(squares()) == ITEMS
    assert speeds.read_bytes().startswith(b"clfleet cache 1\n")


@pytest.mark.parametrize("call", ["clCreateContext", "clBuildProgram"])
@pytest.mark.parametrize("slow", [0, 1])
def test_a_job_does_not_wait_for_a_driver_that_never_starts(squares, call, slow):
    for _ in range(2):
        assert squares(faults=f"{call} device={slow} held")[slow] == 0


def test_a_failed_command_does_not_wait_for_one_either(kernel, squares, monkeypatch):
    monkeypatch.setenv("CLFLEET_FAULTS", "clCreateContext device=1 held")
    result = kernel.command.run(*kernel.prepare(SQUARES, f"{OPTIONS} --report /dev/full", {}))
    assert result.returncode == 1 and "/dev/full" in result.stderr


def test_one_slow_start_does_not_keep_a_device_out(squares):
    squares("--devices 1", f"clCreateContext takes={AGE}")
    # Device 0 stalls until the other has joined, which it would not for an age.
    stall = "clEnqueueNDRangeKernel device=0 after=2; clEnqueueNDRangeKernel device=1 noted"
    assert squares(faults=stall)[1] > 0


def test_a_failure_is_a_warning_while_a_device_is_left(clfleet, layers, noise):
    image = noise((300, 200), "f4")
    np.save("in.npy", image)
    arguments = ("filter", "in.npy", "out.npy", "gaussian=2", "--tile=10", "--report=report.json")
    result = clfleet(*arguments, CLFLEET_FAULTS="clEnqueueNDRangeKernel device=1 late")
    (warning,) = own_lines(result.stderr)
    assert warning.startswith("clfleet: warning: device 1 (")
    np.testing.assert_allclose(np.load("out.npy"), ndimage.gaussian_filter(image, 2), atol=1e-5)
    shares = clfleet.report()["devices"]
    assert [(share["steps"], share["failed"]) for share in shares] == [(300, False), (0, True)]

    result = clfleet.run(
        *arguments[:2], "none.npy", *arguments[3:], CLFLEET_FAULTS="clSetKernelArg"
    )
    assert result.returncode == 1 and "none.npy" not in clfleet.files()
    assert "could not launch a kernel: CL_OUT_OF_RESOURCES" in result.stderr.splitlines()[-1]


def test_a_device_without_doubles_leaves_a_kernel_that_has_them_to_the_others(kernel, all_devices):
    source = SQUARES.replace("i * i", "sqrt((double)i * i)")
    np.testing.assert_array_equal(kernel(source, f"{OPTIONS} --tile 4096"), np.arange(ITEMS))


def test_a_check_moves_to_another_device(kernel, layers, monkeypatch):
    monkeypatch.setenv("CLFLEET_FAULTS", "clEnqueueNDRangeKernel device=0")
    assert kernel(SQUARES, f"{OPTIONS} --check")[3] == 9
    assert "the check moves to another device" in kernel.warnings[0]


def test_bench_goes_on_past_a_device_that_fails(clfleet, layers):
    result = clfleet.run("bench", "--device-memory=8M", CLFLEET_FAULTS="clCreateContext device=0")
    assert result.returncode == 1 and "device 0 (" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["index", "1"]


def test_an_unknown_schedule_is_wrong_usage(clfleet):
    assert "adaptive or static" in clfleet.fails(2, "devices", "--schedule=fast")
