"""Many jobs: small ones side by side, tiny ones in a chain, and the steps of heat diffusion."""

import statistics
import sys
from collections import defaultdict
from pathlib import Path

import jobs
import race
from binding import BYTES_IN, BYTES_OUT, Fleet
from jobs import Job
from outside import command, output_of
from sharing import EFFICIENCY_HEADER, PAIRS, efficiency_row

HEAT_SIDE = 2048
HEAT_STEPS = 200

OVERLAP = (
    ("threads", "16 threads that each submit and wait", "queue"),
    ("blocks", "The same, with 128 KB in and out", "queue, blocks"),
    ("independent", "One thread that submits independent jobs", "queue"),
)
CHAIN = (
    ("event", "Plain OpenCL, with an event"),
    ("update", "clfleet, updating an array"),
    ("output", "clfleet, with an output"),
    ("starpu", "StarPU, updating an array"),
)

Times = dict[str, list[float]]


def collect(times: Times, *arguments: object, **variables: str) -> None:
    for line in output_of(*arguments, **variables).splitlines():
        name, seconds = line.split("\t")
        times[name].append(float(seconds))


def overlap_table(build: Path, selector: str) -> None:
    times: Times = defaultdict(list)
    collect(times, build / "bench/small", selector, race.RUNS, "overlap")
    print(f"| µs a job, on `{selector}` | One plain queue | Updating an array | With an output |")
    print("|---|--:|--:|--:|")
    each = {key: statistics.median(values) * 1e6 for key, values in times.items()}
    for key, name, plain in OVERLAP:
        ours = (f"{each[k]:.1f} ({each[plain] / each[k]:.1f}x) |" for k in (key, f"{key}, output"))
        print(f"| {name} | {each[plain]:.1f} |", *ours)
    print(flush=True)


def chain_row(name: str, times: Times) -> None:
    cells = (f"{statistics.median(times[key]) * 1e6:.1f}" if times[key] else "" for key, _ in CHAIN)
    print(f"| {name} |", *(f"{cell} |" for cell in cells), flush=True)


def chain_table(build: Path, has_gpu: bool) -> None:
    print("| A chained tiny job, µs |", *(f"{name} |" for _, name in CHAIN))
    print("|---|" + "--:|" * len(CHAIN))
    for selector in ("gpu", "auto") if has_gpu else ():
        times: Times = defaultdict(list)
        collect(times, build / "bench/small", selector, race.RUNS, "chain")
        chain_row(f"`{selector}`", times)
    # StarPU's threads spin and bind themselves to cores, so each round has its own processes.
    for driver in ("basic", "pthread") if (build / "bench/starpu").exists() else ():
        times = defaultdict(list)
        variables = {"POCL_DEVICES": driver, "STARPU_HOME": str(build), "STARPU_SILENT": "1"}
        for _ in range(race.RUNS):
            collect(times, build / "bench/small", "cpu", 1, "chain", **variables)
            collect(times, build / "bench/starpu", **variables)
        chain_row(f"PoCL's `{driver}`", times)
    print()


def heat_job(fleet: Fleet, moved: list[float]) -> Job:
    """Each run starts from one plate. As the fleet closes, `moved` gets later steps' bytes."""
    shape = (HEAT_SIDE, HEAT_SIDE)
    start, even, odd = (fleet.allocate("resident", shape) for _ in range(3))
    fleet.data("write", start, shape)[:] = jobs.image_and_output(HEAT_SIDE)[0]
    launches = []
    for now, then in ((start, odd), (odd, even), (even, odd)):
        launches.append(launch := fleet.launch(jobs.EXAMPLES / "heat.cl", shape))
        fleet.call("launch_in", launch, b"now", now)
        fleet.call("launch_out", launch, b"next", then)
    order = [launches[0], *(launches[1:] * HEAT_STEPS)][:HEAT_STEPS]
    usages = [(index, way) for index in fleet.indices() for way in (BYTES_IN, BYTES_OUT)]

    def count(submitted: list[int]) -> None:
        if len(fleet.indices()) > 1:
            moved.extend(sum(fleet.call("job_usage", j, *u) for u in usages) for j in submitted[1:])

    def run() -> None:
        submitted = [fleet.own("job", fleet.call("submit", launch)) for launch in order]
        fleet.call("job_wait", submitted[-1])
        fleet.callback(count, submitted)

    return Job(
        run,
        lambda: fleet.data("read", even, shape),
        lambda: fleet.data("write", even, shape).fill(77),
    )


def heat_row(build: Path) -> None:
    moved: list[float] = []
    label = f"Heat, {HEAT_SIDE}², {HEAT_STEPS} steps"
    efficiency_row(build, "basic basic, copying", label, lambda fleet: heat_job(fleet, moved))
    halos = 4 * HEAT_SIDE * 4
    print(f"\nOf {len(moved)} steps, {moved.count(halos)} moved the halos' {halos} bytes alone.")


def heat_table(build: Path) -> None:
    print(EFFICIENCY_HEADER, flush=True)
    variables = {**PAIRS["basic basic"], "CLFLEET_FORCE_COPY": "1"}
    command(sys.executable, __file__, build, race.RUNS, **variables)()


if __name__ == "__main__":
    race.RUNS = int(sys.argv[2])
    heat_row(Path(sys.argv[1]))
