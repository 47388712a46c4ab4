"""Times each filter step against its peers and a copy, in a table for each place the data is in."""

import argparse
import importlib.util
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from binding import STATIC, Fleet
from filter_check import CROP, check, image_of, spoil
from filter_steps import CHAIN, JOBS, Ndimage, OpenCV, Peer, launch_of, output_type
from in_memory import ceiling
from numpy.typing import NDArray
from race import Contender, median_seconds
from reference import CORES, in_bands

TYPES = {"u8": "uint8", "f32": "float32"}
MODULES = {"CuPy": "cupy", "OpenCV": "cv2", "SciPy": "scipy"}


@dataclass(frozen=True)
class Section:
    title: str
    selector: str
    side: int
    peers: tuple[str, ...]
    ceiling: str


SECTIONS = {
    "host": Section("GPU, host to host", "gpu", 16384, ("CuPy", "OpenCV"), "Staged round trip"),
    "resident": Section("GPU, resident", "gpu", 16384, ("CuPy",), "Device's copy"),
    "cpu": Section("CPU only", "auto,-gpu", 8192, ("SciPy", "OpenCV"), "Threaded copy"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    def side(text: str) -> int:
        if int(text) <= 0 or int(text) % 2048:
            raise argparse.ArgumentTypeError("it must be a multiple of 2048")
        return int(text)

    add = parser.add_argument_group("options of the part `filters`").add_argument
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    add("--steps", nargs="+", default=JOBS, metavar="STEP", help=f"such as {JOBS[2]} or '{CHAIN}'")
    add("--types", nargs="+", choices=TYPES, default=list(TYPES))
    add("--side", type=side, help="the image's; by default 16384, or 8192 for the CPU")
    add("--peers", nargs="*", choices=MODULES, default=list(MODULES), help="alone, it means none")
    add(
        "--patience",
        type=float,
        default=0.15,
        metavar="SECONDS",
        help="a peer that needs longer is timed on a band of rows (default: %(default)s)",
    )


def timed(run: Callable[[], object], budget: float) -> float:
    return median_seconds(Contender("", "peer", run), budget)


class Table:
    """One section's rows for one type."""

    def __init__(self, options: argparse.Namespace, key: str, fleet: Fleet, dtype: str) -> None:
        self.fleet, self.patience = fleet, options.patience
        self.is_resident = key == "resident"
        self.image = image = image_of(options.side or SECTIONS[key].side, dtype)
        self.outputs = {np.dtype(t): np.full(image.shape, 1, t) for t in {dtype, "uint8"}}
        if self.is_resident:
            self.src = fleet.allocate("resident", image.shape, dtype)
            fleet.data("write", self.src, image.shape, dtype)[:] = image
            self.dsts = {t: fleet.allocate("resident", image.shape, t) for t in self.outputs}
        else:
            self.src = fleet.wrap(image)
            self.dsts = {t: fleet.wrap(output) for t, output in self.outputs.items()}
        self.copy = self.copier(key, options.build)
        self.peers: dict[str, Peer] = {
            name: OpenCV(image.shape) if name == "OpenCV" else Ndimage(name == "CuPy", image.shape)
            for name in peers_of(options, key)
        }
        if "CuPy" in self.peers:
            cupy = self.peers["CuPy"].xp
            self.device_image = cupy.asarray(image)
            self.device_outputs = {t: cupy.zeros(image.shape, t) for t in self.outputs}

    def copier(self, key: str, build: Path) -> Callable[[], object]:
        image, output = self.image, self.outputs[self.image.dtype]
        if key == "cpu":
            rows = -(-len(image) // CORES)
            return lambda: in_bands(len(image), lambda b: np.copyto(output[b], image[b]), rows)
        limit = ceiling(build, self.fleet, image.nbytes)
        if key == "resident":
            return partial(limit, "device_copy")
        staged = [partial(limit, "staged", image.ctypes, output.ctypes, n) for n in (8, 12, 16)]
        return min(staged, key=lambda run: timed(run, 0.15))

    def copy_seconds(self, job: str) -> float:
        """Of a copy that moves as many bytes as the job."""
        sizes = self.image.itemsize, output_type(job, self.image.dtype).itemsize
        return timed(self.copy, 0.1) * sum(sizes) / (2 * sizes[0])

    def our_seconds(self, job: str) -> float:
        fleet, dtype = self.fleet, output_type(job, self.image.dtype)
        output, dst = self.outputs[dtype], self.dsts[dtype]

        def rows(first: int) -> NDArray[Any]:
            if not self.is_resident:
                return output[first : first + CROP]
            view = fleet.own("array", fleet.call("array_view", dst, first, CROP))
            return fleet.data("read", view, (CROP, len(output)), dtype)

        run = partial(fleet.run, launch_of(fleet, job, self.src, dst))
        run()
        spoil(output)
        seconds = timed(run, 0.3)
        check(job, self.image, rows, is_peer=False)
        return seconds

    def run_peer(self, name: str, job: str, rows: int) -> None:
        peer, dtype = self.peers[name], output_type(job, self.image.dtype)
        image, output = self.image[:rows], self.outputs[dtype][:rows]
        if name != "CuPy":
            peer.run(job, image, output)
        elif self.is_resident:
            peer.run(job, self.device_image[:rows], self.device_outputs[dtype][:rows])
            peer.xp.cuda.Device().synchronize()
        else:
            peer.run(job, peer.xp.asarray(image), self.device_outputs[dtype][:rows])
            self.device_outputs[dtype][:rows].get(out=output)

    def peer_seconds(self, name: str, job: str) -> tuple[float, bool]:
        """For the whole image, and whether that is scaled up from a band."""
        height, rows = len(self.image), CROP
        self.run_peer(name, job, rows)
        while True:
            run = partial(self.run_peer, name, job, rows)
            seconds = Contender(name, "peer", run).seconds()
            if rows == height or seconds > self.patience / 2:
                break
            rows = min(height, int(rows * min(8, self.patience / seconds)))
        dtype = output_type(job, self.image.dtype)
        output = (self.device_outputs if self.is_resident else self.outputs)[dtype][:rows]
        spoil(output)
        seconds = timed(run, self.patience)
        to_host = self.peers[name].xp.asnumpy if self.is_resident else np.asarray
        check(job, self.image[:rows], lambda top: to_host(output[top : top + CROP]), is_peer=True)
        return seconds * height / rows, rows < height

    def peer_cell(self, name: str, job: str, ours: float) -> str:
        if not self.peers[name].can_run(job, self.image.dtype):
            return "none"
        seconds, is_scaled = self.peer_seconds(name, job)
        return f"{seconds / ours:.{1 if seconds > 3 * ours else 2}f}x{'*' * is_scaled}"


def peers_of(options: argparse.Namespace, key: str) -> list[str]:
    chosen = (name for name in SECTIONS[key].peers if name in options.peers)
    return [name for name in chosen if importlib.util.find_spec(MODULES[name])]


def print_row(table: Table, job: str, type_name: str, faults: list[str]) -> float | None:
    """Returns clfleet's time. A failure is noted, so that the other rows still run."""
    cells, ours, name = [job, type_name], None, "clfleet"
    try:
        ours = table.our_seconds(job)
        cells += [f"{ours * 1e3:.2f}", f"{table.copy_seconds(job) / ours:.0%}"]
        for name in table.peers:
            cells.append(table.peer_cell(name, job, ours))
    except Exception as fault:
        faults.append(f"{name} on {job}, {type_name}: {fault}")
        cells.append(f"{name} FAILED: {str(fault).partition(chr(10))[0]}")
    print("|", " | ".join(cells), "|", flush=True)
    return ours


def print_section(options: argparse.Namespace, key: str, faults: list[str]) -> None:
    section, peers, notes = SECTIONS[key], peers_of(options, key), []
    print(f"\n{section.title}, {options.side or section.side}²:\n")
    print("|", " | ".join(["Step", "Type", "clfleet, ms", section.ceiling, *peers]), "|")
    print("|---|---|" + "--:|" * (2 + len(peers)), flush=True)
    for type_name in options.types:
        with Fleet(options.build, section.selector) as fleet:
            table = Table(options, key, fleet, TYPES[type_name])
            times = {job: print_row(table, job, type_name, faults) for job in options.steps}
        chain, *steps = (times.get(job) or 0 for job in (CHAIN, *CHAIN.split()))
        if chain and all(steps):
            notes.append(f"{chain / max(steps):.2f}x for {type_name}")
    if notes:
        print(f"\nThe chain's time over its slowest step's: {', '.join(notes)}.", flush=True)


def compile_job(build: Path, runner: str, job: str, dtype: str) -> None:
    """Fills the caches on disk. `runner` is a selector, or CuPy. A failure shows in the table."""
    src = np.zeros((256, 2048), dtype)
    dst = np.zeros(src.shape, output_type(job, dtype))
    with suppress(Exception):
        if runner == "CuPy":
            peer = Ndimage(True, src.shape)
            peer.run(job, peer.xp.asarray(src), peer.xp.asarray(dst))
        else:
            with Fleet(build, runner) as fleet:
                # Speeds learnt from so small an image would mislead the timed runs.
                fleet.call("fleet_schedule", fleet.handle, STATIC)
                fleet.run(launch_of(fleet, job, fleet.wrap(src), fleet.wrap(dst)))


def compile_all(options: argparse.Namespace, keys: list[str]) -> None:
    """In several processes, since a driver compiles one program at a time."""
    runners = {SECTIONS[key].selector for key in keys}
    runners |= {name for key in keys for name in peers_of(options, key) if name == "CuPy"}
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        for job in reversed(options.steps):
            for runner in runners:
                for type_name in options.types:
                    pool.submit(compile_job, options.build, runner, job, TYPES[type_name])


def filter_tables(options: argparse.Namespace, has_gpu: bool) -> None:
    keys = [key for key in options.sections if has_gpu or SECTIONS[key].selector != "gpu"]
    start = time.perf_counter()
    if len(options.steps) > 2:
        compile_all(options, keys)
    compiled = time.perf_counter()
    print(
        "\nFilters: clfleet's speed against a copy of as many bytes, and against each peer.\n"
        "Slow contenders get as few as 2 runs. * is timed on a band of rows, and scaled."
    )
    faults: list[str] = []
    for key in keys:
        print_section(options, key, faults)
    print(
        f"\nCompiling took {compiled - start:.0f} s, timing {time.perf_counter() - compiled:.0f} s."
    )
    if faults:
        raise SystemExit("\n".join(faults))
