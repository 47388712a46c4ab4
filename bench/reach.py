"""How many of public packages' kernels are proved to split, and what the analysis costs."""

import argparse
import os
import re
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from unittest.mock import patch

import corpus
import numpy as np
from binding import Fleet
from corpus import Launch
from replay import Replay

TILES = 16


@dataclass
class Outcome:
    launch: Launch
    explanation: str = ""
    reason: str = ""  # Why it is not proved, if it is not.
    seconds: dict[str, float] = field(default_factory=dict)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reach-explain",
        metavar="REGEX",
        help="for reach: only the kernels whose PACKAGE/NAME matches, with each launch explained",
    )


def full_name(launch: Launch) -> str:
    return f"{launch.package}/{launch.name}"


def judge(fleet: Fleet, launch: Launch) -> Outcome:
    """Each launch gets a kernel of its own, which remembers no verdict."""
    outcome = Outcome(launch)
    try:
        with Replay(fleet, launch) as replay:
            first, again = replay.judge(), replay.judge()
            outcome.explanation = replay.explain()
    except RuntimeError as error:
        return Outcome(launch, f"{error}\n", "it is refused")
    if unsplit := re.match(
        r".* runs unsplit, since (.*?)\.( A work-group.*)?\n", outcome.explanation
    ):
        outcome.reason = re.sub(r"`\w+`", "an array", unsplit[1])
    elif not first.is_shared:
        outcome.reason = "it is split, but one tile writes everything"
    outcome.seconds = {
        "A new launch": first.verdict_seconds,
        f"The same, for each of {TILES} tiles, with its regions": first.verdict_seconds / TILES
        + first.tile_seconds,
        "A repeated launch": again.verdict_seconds,
    }
    return outcome


def cpu_seconds() -> float:
    return sum(
        use.ru_utime + use.ru_stime for use in map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN))
    )


def cold_costs(fleet: Fleet, launches: list[Launch]) -> dict[str, list[float]]:
    """Slices each kernel into a cache that starts empty."""
    cpu, wall = [], []
    with tempfile.TemporaryDirectory() as cache:
        for launch in launches:
            with Replay(fleet, launch) as replay, patch.dict(os.environ, XDG_CACHE_HOME=cache):
                used, start = cpu_seconds(), time.perf_counter()
                replay.slice()
                wall.append(time.perf_counter() - start)
                cpu.append(cpu_seconds() - used)
    return {"A cold kernel's slices": cpu, "The same, by the clock": wall}


def show(outcome: Outcome) -> None:
    launch = outcome.launch
    given = (
        str(int.from_bytes(bytes(each["value"]), "little", signed=True))
        if each["kind"] == "value"
        else each["kind"]
        for each in launch.arguments
    )
    print(f"{full_name(launch)}, for {launch.caller}: range {launch.items}, local {launch.local}")
    print(f"  Options: {launch.options}\n  Arguments, as integers: {', '.join(given)}")
    print(f"  Analysed in {outcome.seconds.get('A new launch', nan) * 1e3:.2f} ms.")
    print(f"  {outcome.explanation}")


def share(proved: list[bool]) -> str:
    return f"{len(proved)} | {sum(proved)} ({np.mean(proved):.1%})"


def share_table(kernels: dict[str, list[Outcome]]) -> None:
    print("| Package | Kernels | Proved | Launches | Proved |\n|---|--:|--:|--:|--:|")
    for package in (*corpus.PACKAGES, "All"):
        own = [each for each in kernels.values() if package in (each[0].launch.package, "All")]
        proved = [[not outcome.reason for outcome in outcomes] for outcomes in own]
        if proved:
            launches = [each for kernel in proved for each in kernel]
            print(f"| {package} | {share([*map(all, proved)])} | {share(launches)} |")


def reason_table(kernels: dict[str, list[Outcome]]) -> None:
    """A kernel is listed under its commonest reason."""
    names = defaultdict(list)
    for name, outcomes in kernels.items():
        for reason, _ in Counter(each.reason for each in outcomes if each.reason).most_common(1):
            names[reason].append(name)
    print("\n| Not proved, since | Kernels | Which |\n|---|--:|---|")
    for reason in sorted(names, key=lambda reason: -len(names[reason])):
        print(f"| {reason} | {len(names[reason])} | {', '.join(names[reason])} |")


def cost_table(costs: dict[str, list[float]]) -> None:
    print("\n| CPU time, ms | Median | 90th percentile | Worst |\n|---|--:|--:|--:|")
    for name, seconds in costs.items():
        print(f"| {name} |", *(f"{s * 1e3:.3g} |" for s in np.percentile(seconds, (50, 90, 100))))


def reach_tables(options: argparse.Namespace) -> None:
    build: Path = options.build
    launches = [
        launch
        for package in corpus.PACKAGES
        for launch in corpus.load(build, package)
        if launch.has_several_groups() and re.search(options.reach_explain or "", full_name(launch))
    ]
    with_images = {full_name(launch) for launch in launches if launch.takes_images()}
    kernels: dict[str, list[Outcome]] = defaultdict(list)
    with Fleet(build, "cpu", "bench/libverdicts.so") as fleet:
        for launch in launches:
            if full_name(launch) not in with_images:
                kernels[full_name(launch)].append(outcome := judge(fleet, launch))
                if options.reach_explain:
                    show(outcome)
        share_table(kernels)
        print(f"\n{len(with_images)} more kernels take image objects, which are not supported.")
        reason_table(kernels)
        # Each kernel counts once, by its slowest launch.
        timed = [own for each in kernels.values() if (own := [o for o in each if o.seconds])]
        costs = {
            row: [max(outcome.seconds[row] for outcome in own) for own in timed]
            for row in (timed[0][0].seconds if timed else ())
        }
        if not options.reach_explain:
            costs |= cold_costs(fleet, [own[0].launch for own in timed])
    cost_table(costs)
