"""Times an ordinary OpenCL program with and without `clfleet exec`. This also runs by itself, with
only Python's standard library."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import race

UNTIMED_ROUNDS = 3
START_UP_ROUNDS = 5
NO_LIBRARY = 77
# These follow unmodified_large.c. At each step, each device sends a row and receives one.
HEAT_STEPS, PLATE_BYTES, HALO_BYTES = 200, 4 * 2048**2, 4 * 4 * 2048

# Each workload's title, and what its seconds are multiplied by.
ONE_DEVICE = {
    "stencil": ("Write, run and read of a stencil, ms", 1e3),
    "independent": ("64 independent kernels on one queue, µs each", 1e6),
    "threads": ("16 threads with a queue each, 128 KB in and out, µs a job", 1e6),
    "sgemm": ("CLBlast's SGEMM, ms", 1e3),
    "n-body": ("N-body, ms", 1e3),
    "chain": ("A chained tiny launch, µs", 1e6),
    "chain-scalar": ("The same, with a scalar that changes, µs", 1e6),
}
# Each row's title, its workload, and whether copies are forced.
TWO_DEVICES = {
    "two-n-body": ("N-body, 16,384 points", "n-body", False),
    "two-heat": ("Heat, 2048², 200 steps", "heat", False),
    "two-heat-copying": ("The same, copying", "heat", True),
}
GROUPS = {
    "one": (*ONE_DEVICE, "start-up", "cold"),
    "two": tuple(TWO_DEVICES),
    "memory": ("stream", "gather"),
}
CHOICES = (*GROUPS, *(name for names in GROUPS.values() for name in names))


class RunError(Exception):
    """The program failed, and has said why on standard error."""


@dataclass
class Setup:
    """One way to start the program."""

    name: str
    words: list[object]
    variables: dict[str, str] = field(default_factory=dict)

    def start(
        self, *arguments: object, stderr: int | None = None, **variables: str
    ) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*map(str, (*self.words, *arguments))],
            env={**os.environ, **self.variables, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def finish(self, process: subprocess.Popen[str]) -> str:
        output, _ = process.communicate()
        if process.returncode:
            raise RunError(self.name, process.returncode)
        return output

    def run(self, *arguments: object, **variables: str) -> str:
        return self.finish(self.start(*arguments, stderr=None, **variables))


@dataclass
class Programs:
    program: Path
    clfleet: Path
    timeout: int

    def plain(self, **variables: str) -> Setup:
        return Setup("Plain", ["timeout", self.timeout, self.program], variables)

    def under_exec(self, *options: object, **variables: str) -> Setup:
        words = ["timeout", self.timeout, self.clfleet, "exec", *options, "--", self.program]
        return Setup(f"`{' '.join(map(str, ('exec', *options)))}`", words, variables)


def take_turns(setups: Sequence[Setup], *arguments: object) -> list[list[float]]:
    """Keeps a process of each open, and has one at a time run a round. Each checks its result."""
    with ExitStack() as stack:
        processes = [stack.enter_context(each.start("--paced", *arguments)) for each in setups]

        def answer(index: int, request: str) -> str:
            process = processes[index]
            assert process.stdin and process.stdout
            print(request, end="", file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise RunError(setups[index].name, process.wait())
            return line

        times: list[list[float]] = [[] for _ in setups]
        for index in range(len(setups)):
            answer(index, "")
        shuffler = random.Random(1)
        for _ in range(UNTIMED_ROUNDS + race.RUNS):
            for index in shuffler.sample(range(len(setups)), len(setups)):
                times[index].append(float(answer(index, "\n")))
        for setup, process in zip(setups, processes, strict=True):
            setup.finish(process)
    return times


def ratio(plain: list[float], ours: list[float]) -> float:
    """A machine's speed drifts, so each round is judged by its own times alone."""
    return statistics.median([a / b for a, b in zip(plain, ours, strict=True)][UNTIMED_ROUNDS:])


def median(times: list[float]) -> float:
    return statistics.median(times[UNTIMED_ROUNDS:])


def one_device_cells(setups: Sequence[Setup], name: str, turns: str) -> list[str]:
    scale = ONE_DEVICE[name][1]
    plain, *others = take_turns(setups, "--turns", turns, name)
    return [
        f"{median(plain) * scale:.2f}",
        *(f"{median(each) * scale:.2f} ({ratio(plain, each):.3f}x)" for each in others),
        ", ".join(f"{each[0] * scale:.1f}" for each in (plain, *others)),
    ]


def start_up_cells(setups: Sequence[Setup], is_cold: bool) -> list[str]:
    def seconds(setup: Setup) -> float:
        with tempfile.TemporaryDirectory() as empty:
            names = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH") if is_cold else ()
            return race.seconds(lambda: setup.run("start-up", **dict.fromkeys(names, empty)))

    rounds = [[*map(seconds, setups)] for _ in range(1 if is_cold else 1 + START_UP_ROUNDS)]
    plain, *others = (
        statistics.median(each[-START_UP_ROUNDS:]) * 1e3 for each in zip(*rounds, strict=True)
    )
    return [f"{plain:.0f}", *(f"{each:.0f} ({each - plain:+.0f})" for each in others), ""]


def two_device_cells(programs: Programs, name: str) -> list[str]:
    _, workload, is_copying = TWO_DEVICES[name]
    pair = {"POCL_DEVICES": "basic basic", "RUSTICL_ENABLE": ""}
    copying = {"CLFLEET_FORCE_COPY": "1"} if is_copying else {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        shared = programs.under_exec("--devices", "cpu", "--report", path, **pair, **copying)
        plain, ours = take_turns([programs.plain(**pair), shared], "--cpu", workload)
        report = json.loads(path.read_text())
    (kernel,) = report["kernels"]
    moved = sum(device["bytes_in"] + device["bytes_out"] for device in report["devices"])
    each_step = (moved - 2 * PLATE_BYTES) / (len(ours) * HEAT_STEPS)
    return [
        *(f"{median(each) * 1e3:.0f}" for each in (plain, ours)),
        f"{ratio(plain, ours) / 2:.3f}",
        f"{kernel['split']} of {kernel['launches']}",
        f"{moved:,}: the plate in and out, and {each_step:,.0f} a step, of which halos are "
        f"{HALO_BYTES:,}"
        if is_copying
        else "",
    ]


def memory_cells(programs: Programs, name: str, kind: str) -> list[str]:
    """A CPU is made to copy, since it otherwise works on the host's memory and needs none."""
    copying = {"CLFLEET_FORCE_COPY": "1"} if kind == "cpu" else {}
    capped = programs.under_exec("--devices", kind, "--device-memory", "256M", **copying)
    if name == "stream":
        return [f"Right, in {float(each.run(name)):.2f} s" for each in (programs.plain(), capped)]
    process = capped.start(name, stderr=subprocess.PIPE)
    _, errors = process.communicate()
    # -4 is CL_MEM_OBJECT_ALLOCATION_FAILURE.
    if process.returncode != 1 or "failed with -4\n" not in errors:
        print(errors, file=sys.stderr)
        raise RunError(capped.name, process.returncode)
    return [f"Right, in {float(programs.plain().run(name)):.2f} s", "; ".join(errors.splitlines())]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workloads",
        nargs="+",
        default=tuple(GROUPS),
        choices=CHOICES,
        metavar="NAME",
        help=f"for platform: any of {', '.join(CHOICES)}; the first three are its tables",
    )
    parser.add_argument("--program", type=Path, help="for platform: BUILD/bench/unmodified")
    parser.add_argument("--command", type=Path, help="for platform: BUILD/clfleet")
    parser.add_argument(
        "--timeout", type=int, default=300, help="for platform: the seconds that a process may take"
    )


def platform_tables(options: argparse.Namespace) -> None:
    programs = Programs(
        (options.program or options.build / "bench/unmodified").resolve(),
        (options.command or options.build / "clfleet").resolve(),
        options.timeout,
    )
    kind, turns, device = programs.plain().run("device").strip().split(" ", 2)
    setups = [programs.plain(), programs.under_exec()]
    if kind == "gpu":
        setups.append(programs.under_exec("--devices", "gpu"))
    # clfleet measures the devices the first time that it meets them, which needs a quiet machine.
    setups[1].run("start-up")
    headers = {
        "one": [f"On {device}", *(each.name for each in setups), "First round of each"],
        "two": ["`basic basic`", "Plain, ms", "`exec`, ms", "Efficiency", "Split", "Bytes moved"],
        "memory": ["4 GiB of buffers", "Plain", "`exec --device-memory 256M`"],
    }
    titles = {name: row[0] for name, row in (*ONE_DEVICE.items(), *TWO_DEVICES.items())} | {
        "start-up": "The whole of a tiny program, ms",
        "cold": "The same, with empty caches, ms",
        "stream": "A kernel that streams",
        "gather": "One that gathers",
    }

    def cells(group: str, name: str) -> list[str]:
        if name in ONE_DEVICE:
            return one_device_cells(setups, name, turns)
        if group == "one":
            return start_up_cells(setups, name == "cold")
        if group == "two":
            return two_device_cells(programs, name)
        return memory_cells(programs, name, kind)

    failed = []
    for group, names in GROUPS.items():
        if chosen := [name for name in names if {group, name} & set(options.workloads)]:
            print("\n|", *(f"{cell} |" for cell in headers[group]))
            print("|---|" + "--:|" * (len(headers[group]) - 1), flush=True)
        for name in chosen:
            try:
                row = cells(group, name)
            except RunError as error:
                who, status = error.args
                row = ["Not installed" if status == NO_LIBRARY else f"{who} ended with {status}"]
                failed += [name] * (status != NO_LIBRARY)
            print(f"| {titles[name]} |", *(f"{cell} |" for cell in row), flush=True)
    if failed:
        sys.exit(f"These workloads failed: {', '.join(failed)}")


if __name__ == "__main__":
    main_parser = argparse.ArgumentParser(description=__doc__)
    main_parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    main_parser.add_argument("--runs", type=int, default=race.RUNS, help="timed rounds")
    add_options(main_parser)
    main_options = main_parser.parse_args()
    race.RUNS = main_options.runs
    platform_tables(main_options)
