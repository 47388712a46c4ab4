"""What a CPU adds to a GPU. From the fleet's pinned memory, the GPU needs no core to copy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import jobs
import numpy as np
import race
from binding import Fleet
from jobs import Job
from reductions import STATISTICS, statistic
from sharing import SELECTORS, check, fresh_fleets

SIDE = 16384


def reduction(name: str, kind: str, fleet: Fleet, side: int) -> Job:
    image, _ = jobs.image_and_output(side)
    src = fleet.wrap(image) if kind == "wrap" else fleet.allocate(kind, image.shape)
    if kind != "wrap":
        fleet.data("write", src, image.shape)[:] = image
    find, found = statistic(fleet, src, STATISTICS[name]), np.zeros(1)
    return jobs.in_place(lambda: found.fill(find()), found)


JOBS: dict[str, Callable[[str, Fleet, int], Job]] = {
    "Sum": partial(reduction, "sum"),
    "Deviation": partial(reduction, "std"),
    "Gaussian": partial(jobs.on_image, jobs.gaussian),
    "Stencil": partial(jobs.on_image, jobs.stencil),
}


def together_table(build: Path) -> None:
    print(f"| {SIDE}² | Memory | GPU, ms | CPU | Both | Against the GPU | Against the better one |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, make in JOBS.items():
        for kind, memory in (("new", "The fleet's"), ("wrap", "`malloc`")):
            with fresh_fleets(build, SELECTORS) as fleets:
                made = [make(kind, fleet, SIDE) for fleet in fleets]
                made[1].run()
                race.learn(made[2].run)
                check(made[2], made[0])
                gpu, cpu, both = race.medians([job.run for job in made], race.RUNS)
            times = " | ".join(f"{each * 1e3:.1f}" for each in (gpu, cpu, both))
            gains = f"{gpu / both:.2f}x | {min(gpu, cpu) / both:.2f}x"
            print(f"| {name} | {memory} | {times} | {gains} |", flush=True)
