"""Looks for jumps in a product's time that its work does not explain, varying one thing at a time.

The work is a roofline: the longer of the arithmetic and of moving each matrix once, plus the time
of a tiny product. A large square product and a large matrix times a vector give its two rates.
A cost is a time over that. One that is over twice a neighbour's is in bold.

To spare a timed run the compiling, first run N processes at once, with --warm 0 N to --warm N-1 N.
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from binding import Fleet
from matmul_product import TYPES, Form, Matrix, noise
from race import seconds

JUMP = 2
RUNS = 5
THIN_SIDES = 1, 2, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257


def all_series(side: int, kind: str) -> Iterator[tuple[str, dict[str, Form]]]:
    half = side // 2
    squares = [(64 << power) + more for power in range(7) for more in (0, 1)]
    yield f"{kind} square", {str(s): Form(s, s, s, kind) for s in squares if s <= half + 1}
    shapes: dict[str, Callable[[int], tuple[int, int, int]]] = {
        "columns": lambda s: (side, s, side),
        "rows": lambda s: (s, side, side),
        "terms": lambda s: (side, side, s),
        "side of a small C": lambda s: (s, s, half * half // s),
        "side of a small B": lambda s: (half * half // s, s, s),
    }
    for name, shape in shapes.items():
        yield f"{kind} {name}", {str(s): Form(*shape(s), type=kind) for s in THIN_SIDES}
    for sides in (
        (half, half, half),
        *(shapes[name](s) for name in list(shapes)[:2] for s in (1, 16)),
    ):
        form = Form(*sides, type=kind)
        m, n, k = (s + (s > 16) for s in sides)
        turned = {f"{turns} transposed": replace(form, turns=turns) for turns in ("A", "B", "AB")}
        yield str(form), {"plain": form, **turned, "odd": Form(m, n, k, kind)}


class Timer:
    """Every product's matrices are the starts of the same three arrays."""

    def __init__(self, fleet: Fleet, side: int, is_resident: bool, kinds: list[str]) -> None:
        self.fleet = fleet
        self.arrays: dict[str, list[int]] = {}
        for kind in kinds:
            values = np.resize(noise(1_000_003, kind, 0), (side + 1) ** 2)
            self.arrays[kind] = [self.place(values, is_resident) for _ in "ABC"]

    def place(self, values: Matrix, is_resident: bool) -> int:
        if not is_resident:
            return self.fleet.wrap(values.copy())
        array = self.fleet.allocate("resident", values.shape, values.dtype)
        self.fleet.data("write", array, values.shape, values.dtype)[:] = values
        return array

    def time(self, form: Form) -> float:
        run = form.run_on(self.fleet, *self.arrays[form.type])
        run()
        run()
        return statistics.median(seconds(run) for _ in range(RUNS))


def flops(form: Form) -> int:
    return form.m * form.n * form.k


def elements(form: Form) -> int:
    return form.m * form.k + form.k * form.n + form.m * form.n


def roofline(timer: Timer, side: int, kind: str) -> Callable[[Form], float]:
    square, vector = Form(side // 2, side // 2, side // 2, kind), Form(side, 1, side, kind)
    least = timer.time(Form(8, 8, 8, kind))
    per_flop = (timer.time(square) - least) / flops(square)
    per_element = (timer.time(vector) - least) / elements(vector)
    return lambda form: least + max(per_flop * flops(form), per_element * elements(form))


def print_series(
    timer: Timer, work: Callable[[Form], float], name: str, forms: dict[str, Form]
) -> None:
    times = [timer.time(form) for form in forms.values()]
    costs = [time / work(form) for time, form in zip(times, forms.values(), strict=True)]
    cells = []
    for i, label in enumerate(forms):
        mark = "**" * (costs[i] > JUMP * min(costs[max(i - 1, 0) : i + 2]))
        cells.append(f"{label}: {mark}{times[i] * 1e3:.3g} ({costs[i]:.1f}){mark}")
    print(f"| {name} | {', '.join(cells)} |", flush=True)


def warm(fleet: Fleet, side: int, kinds: list[str], index: int, count: int) -> None:
    """Neighbours mostly share a program, so each process takes a stretch of them."""
    forms = [f for kind in kinds for _, each in all_series(side, kind) for f in each.values()]
    for form in forms[index * len(forms) // count : (index + 1) * len(forms) // count]:
        sizes = form.m * form.k, form.k * form.n, form.m * form.n
        form.run_on(fleet, *(fleet.wrap(np.zeros(size, TYPES[form.type])) for size in sizes))()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="a selector, such as gpu")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--side", type=int, default=4096, help="of the largest matrices")
    parser.add_argument("--types", nargs="+", choices=TYPES, default=list(TYPES))
    parser.add_argument("--resident", action="store_true", help="keep the matrices on the device")
    parser.add_argument("--warm", nargs=2, type=int, metavar=("INDEX", "COUNT"))
    options = parser.parse_args()
    with Fleet(options.build, options.device) as fleet:
        if options.warm:
            warm(fleet, options.side, options.types, *options.warm)
            return
        timer = Timer(fleet, options.side, options.resident, options.types)
        print(f"{fleet.name()}\n\n| What varies | Its value: ms (cost) |\n|---|---|")
        for kind in options.types:
            work = roofline(timer, options.side, kind)
            for name, forms in all_series(options.side, kind):
                print_series(timer, work, name, forms)


if __name__ == "__main__":
    main()
