"""The package in a process: fleets, threads, Ctrl-C, forks and the exit."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import clfleet

pytestmark = pytest.mark.unsanitized

BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()

# `endless()` would take days. It marks what it has done in `marks`.
ENDLESS = '''
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may have it ignored.
        marks = np.zeros(1 << 24, "u4")
        spin = clfleet.Kernel("""kernel void spin(global uint *marks, int rounds) {
            uint x = get_global_id(0);
            for (int i = 0; i < rounds; i++) x = x * x + i;
            marks[get_global_id(0)] = x | 1;
        }""")
        def endless(rounds=10_000_000):
            spin(marks.size, clfleet.Out(marks, split=True), rounds, local=1)
        def await_marks():
            while not marks.any():
                time.sleep(0.01)
'''


@pytest.fixture
def two_cpus(tmp_path):
    """Variables that show only two devices of PoCL. Some loaders need a folder of drivers."""
    (tmp_path / "vendors").mkdir()
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", tmp_path / "vendors")
    return {
        "OCL_ICD_VENDORS": f"{tmp_path}/vendors/",
        "OCL_ICD_FILENAMES": "",
        "POCL_DEVICES": "basic basic",
    }


def test_importing_opens_nothing_and_no_driver_is_an_error(python, tmp_path):
    program = """
        print("libpocl" in open("/proc/self/maps").read())
        try:
            print(clfleet.sum([1, 2]), "libpocl" in open("/proc/self/maps").read())
        except clfleet.NoDeviceError as error:
            print(error)
    """
    assert python(program).split() == ["False", "3", "True"]
    (tmp_path / "none").mkdir()
    assert "OpenCL" in python(program, OCL_ICD_VENDORS=str(tmp_path / "none"), OCL_ICD_FILENAMES="")


def test_a_limit_on_memory_is_named(python):
    program = """
        import resource
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (60 << 20),) * 2)
        try:
            clfleet.sum([1, 2])
        except clfleet.OutOfMemoryError as error:
            print(error)
    """
    assert "ulimit -v" in python(program)


def test_devices_are_described_as_by_the_command(python, monkeypatch):
    # PoCL would work out its memory and its clock rate afresh in each process.
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")
    monkeypatch.setenv("LD_PRELOAD", f"{BUILD}/tests/layer/libfixed_rate.so")
    program = """
        import dataclasses, json
        print(json.dumps([dataclasses.asdict(device) for device in clfleet.devices()]))
    """
    command = BUILD / "clfleet"
    listed = json.loads(subprocess.check_output([command, "devices", "--json"], env=os.environ))
    for ours, theirs in zip(json.loads(python(program)), listed, strict=True):
        assert theirs.keys() - ours.keys() == {"display", "busy"}
        assert ours == {key: theirs[key] for key in ours}


def test_devices_are_chosen_by_the_variable_or_by_a_fleet(python, two_cpus):
    program = """
        def chosen():
            print(*[d.index for d in clfleet.devices() if d.selected], end=";")
        chosen()
        with clfleet.Fleet("all"):
            with clfleet.Fleet("0"):
                chosen()
            chosen()
        chosen()
        device = clfleet.devices()[1]
        print(device.type, device.compute_units, "f64" in device.features)
    """
    assert python(program, CLFLEET_DEVICES="1", **two_cpus) == "1;0;0 1;1;cpu 1 True\n"


def test_a_wrong_fleet_is_refused():
    with pytest.raises(clfleet.NoDeviceError, match="name:nothing"):
        clfleet.Fleet("name:nothing")
    with pytest.raises(clfleet.ArgumentError, match="not 'fast'"):
        clfleet.Fleet(schedule="fast")
    with clfleet.Fleet(device_memory=1), pytest.raises(MemoryError):
        clfleet.matmul(np.ones((99, 99)), np.ones((99, 99)))


def test_a_device_that_fails_is_a_warning(python, two_cpus):
    program = """
        import warnings
        with clfleet.Fleet("all", schedule="static"), warnings.catch_warnings(record=True) as seen:
            print(clfleet.sum(np.ones(1 << 20, "u1")), *{w.category.__name__ for w in seen})
    """
    failure = f"{BUILD}/tests/layer/libfailed_launch.so"
    assert python(program, LD_PRELOAD=failure, **two_cpus) == f"{1 << 20} FleetWarning\n"


def test_threads_call_at_once(random):
    images = random.random((64, 50, 60), "f4")

    def work(image):
        return clfleet.sum(clfleet.ndimage.gaussian_filter(image.T, 1))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, images)) == [work(image) for image in images]


def test_a_write_beside_another_threads_jobs_reaches_the_devices(fleets):
    with fleets["copying"]:
        resident = clfleet.Resident(1 << 21, "f4")
    for value in range(10):
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(resident.__setitem__, ..., np.full(resident.size, value, ">f8"))
            while not writing.done():
                clfleet.sum(resident)
        assert clfleet.sum(resident) == value * resident.size


def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(python):
    program = """
        def interrupt():
            await_marks()
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            endless()
        except KeyboardInterrupt:
            done = np.count_nonzero(marks)
        time.sleep(0.5)
        print(0 < done == np.count_nonzero(marks) < marks.size)
        endless(1)
        print(marks.all())
    """
    assert python(ENDLESS + program) == "True\nTrue\n"


@pytest.mark.parametrize("driver", ["pthread", "basic"])
def test_a_terminals_ctrl_c_spares_the_drivers_linker(driver, python, tmp_path):
    program = """
        import os, signal, threading, time
        from pathlib import Path
        os.setpgrp()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def linker_runs():
            for path in Path("/proc").glob("[0-9]*/stat"):
                try:
                    _, name, _, parent, *_ = path.read_text().split()
                except OSError:
                    continue
                if "ld" in name and int(parent) == os.getpid():
                    return True
        def interrupt():
            while not linker_runs():
                pass
            os.killpg(0, signal.SIGINT)
        clfleet.devices()
        threading.Thread(target=interrupt, daemon=True).start()
        try:
            for size in range(2, 20):
                clfleet.ndimage.maximum_filter([1, 5, 2], size)
        except KeyboardInterrupt:
            print(clfleet.ndimage.maximum_filter([1, 5, 2], 2))
    """
    variables = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": driver}
    assert python(program, XDG_CACHE_HOME=str(tmp_path), **variables) == "[1 5 5]\n"


def test_interrupts_at_any_moment_do_no_harm(python):
    program = """
        import signal
        def interrupt(*_):
            raise KeyboardInterrupt
        def work():
            image = np.ones((1100, 1000), "f4")
            return clfleet.sum(clfleet.ndimage.maximum_filter(image[::step], 3))
        signal.signal(signal.SIGALRM, interrupt)
        stopped = 0
        for step in (1, -1):
            expected = work()
            for microseconds in np.random.default_rng(1).integers(1, 3000, 300):
                try:
                    signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
                    while True:
                        assert work() == expected
                except KeyboardInterrupt:
                    stopped += 1
        print(stopped, work())
    """
    assert python(program) == "600 1.1e+06\n"


def test_a_forked_child_gets_an_error_and_the_parent_goes_on(python):
    program = """
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def in_child(*calls):
            if not os.fork():
                for call in calls:
                    try:
                        print(call(), flush=True)
                    except clfleet.Error as error:
                        print("forked" in str(error) and "spawn" in str(error), flush=True)
                sys.exit(7)
            print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        in_child(lambda: clfleet.sum([1, 2]))
        resident = clfleet.Resident.from_array([1, 2])
        in_child(lambda: clfleet.sum([1]), lambda: resident[0], clfleet.Fleet, clfleet.devices)
        print(clfleet.sum(resident))
    """
    assert python(program).split() == ["3", "7", *["True"] * 4, "7", "3"]


def test_a_pool_of_spawned_processes_works(python):
    program = """
        import multiprocessing
        if __name__ == "__main__":
            print(clfleet.sum([1, 2]))
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                print(*pool.map(clfleet.sum, [[1, 2], [3, 4]]))
    """
    assert python(program).split() == ["3", "3", "7"]


def test_the_exit_stops_a_daemons_job_and_stores_speeds(python, tmp_path):
    program = """
        endless(1)
        marks[:] = 0
        threading.Thread(target=endless, daemon=True).start()
        await_marks()
    """
    python(ENDLESS + program, XDG_CACHE_HOME=str(tmp_path))
    assert list((tmp_path / "clfleet").glob("speeds*"))


def test_memory_stays_flat_over_many_calls_and_errors(python):
    program = """
        import gc, re
        gc.disable()
        kernel = clfleet.Kernel("kernel void f(global float *a) { a[get_global_id(0)] = 1; }")
        def peak_after(rounds):
            for _ in range(rounds):
                image = np.ones((128, 128), "f4")
                resident = clfleet.Resident.from_array(image.ravel())
                kernel(image.size, clfleet.Out(resident, split=True))
                clfleet.ndimage.maximum_filter(image, 3, output=image.T)
                clfleet.histogram(resident)
                try:
                    clfleet.ndimage.median_filter(image, 3, origin=2)
                except clfleet.ArgumentError:
                    pass
            # getrusage would count the parent's peak.
            return int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
        before = peak_after(200)
        print(peak_after(2000) - before)
    """
    # One at a time, since a second device may join at any call, and its driver then takes memory.
    for kind in {device.type for device in clfleet.devices() if device.selected}:
        assert int(python(program, CLFLEET_DEVICES=kind)) < 16 << 10
