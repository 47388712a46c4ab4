"""Times the contenders for one job against each other, and prints them as rows of a table."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

RUNS = 9
# The scheduler tries its device sets in the first few jobs of a kind.
LEARNING_RUNS = 12
# A device that the first job did not wait for takes this long to start and build, beside the next.
START_SECONDS = 2.0


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def learn(run: Callable[[], object]) -> None:
    """Runs a job until every device has its program, and then until each has been tried."""
    run()
    deadline = time.perf_counter() + START_SECONDS
    while time.perf_counter() < deadline:
        run()
    for _ in range(LEARNING_RUNS):
        run()


def interleave(runs: Sequence[Callable[[], object]], rounds: int) -> list[list[float]]:
    """Each round has its own order, since a run gains from the caches that the last one warmed."""
    times: list[list[float]] = [[] for _ in runs]
    shuffler = random.Random(1)
    for _ in range(rounds):
        for index in shuffler.sample(range(len(runs)), len(runs)):
            times[index].append(seconds(runs[index]))
    return times


def medians(runs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    return [statistics.median(each) for each in interleave(runs, rounds)]


@dataclass
class Contender:
    name: str
    role: Literal["ours", "peer", "ceiling"]
    run: Callable[[], object]
    # Raises if the last run's result is wrong. A ceiling may have no result.
    check: Callable[[], None] | None = None
    # Untimed, before the checked run: spoils the output, so that a stale one cannot pass.
    spoil: Callable[[], object] | None = None
    # Untimed, before every run.
    reset: Callable[[], object] | None = None

    def seconds(self) -> float:
        if self.reset:
            self.reset()
        return seconds(self.run)


def repeated(contender: Contender, pause: float) -> Contender:
    """A GPU takes about 0.2 ms to turn to another context, so each timed run follows its like."""

    def reset() -> None:
        contender.run()
        if pause:
            time.sleep(pause)

    return replace(contender, reset=reset)


def median_seconds(contender: Contender, budget: float) -> float:
    """Of RUNS runs, or of as few as two once they have taken `budget` seconds."""
    times: list[float] = []
    while len(times) < RUNS and (len(times) < 2 or sum(times) < budget):
        times.append(contender.seconds())
    return statistics.median_low(times)


def print_header(with_rate: bool = False) -> None:
    rate = " GFLOP/s |" * with_rate
    print(f"| Job | Run by | Median, ms | Fastest, ms |{rate} clfleet's speed against it |")
    print("|---|---|--:|--:|--:|" + "--:|" * with_rate)


def race(job: str, contenders: Sequence[Contender], gigaflop: float = 0) -> None:
    """Ratios are of median times, against the first contender. `gigaflop` adds a column."""
    for contender in contenders:
        if contender.spoil:
            contender.spoil()
        contender.seconds()
        if contender.check:
            contender.check()
    # Taking turns spreads any drift in the machine's speed over all of them.
    rounds = [[contender.seconds() for contender in contenders] for _ in range(RUNS)]
    ours = statistics.median(times[0] for times in rounds)
    for index, contender in enumerate(contenders):
        times = [times[index] for times in rounds]
        median = statistics.median(times)
        times_ours = f"{median / ours:.{1 if median > 2 * ours else 3}f}x"
        ratio = {"ours": "", "peer": times_ours, "ceiling": f"{median / ours:.0%}"}
        name = f"Ceiling: {contender.name}" if contender.role == "ceiling" else contender.name
        rate = f"| {gigaflop / median:,.0f} " if gigaflop else ""
        print(
            f"| {'' if index else job} | {name} | {median * 1e3:.2f} | {min(times) * 1e3:.2f} "
            f"{rate}| {ratio[contender.role]} |",
            flush=True,
        )
