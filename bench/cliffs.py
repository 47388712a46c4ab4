"""Looks for jumps in time that the work does not explain, by varying one thing at a time.

Each time is from ordinary memory and back. In brackets is its ratio to the series' first case, or
in a series of sizes to a neighbour, divided by any rise in the work. Over 2 is in bold. The work is
the elements, twice that for 8-byte types, times the operation's own factor.

To spare a timed run the compiling, first run N processes at once, with --warm 0 N to --warm N-1 N.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
from morphology import round_footprint

import clfleet
from clfleet import ndimage as nd

Shape = tuple[int, ...]

SIDE, JUMP = 4096, 2
# A case is timed this often, or until it has taken this long.
RUNS, ENOUGH_SECONDS = 4, 0.15

TYPES = "f4", "u1", "u2", "i4", "i8", "f8"
LAYOUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "C": lambda x: x,
    "Fortran": np.asfortranarray,
    "cropped": lambda x: np.pad(x, 1)[(slice(1, -1),) * x.ndim],
    "strided": lambda x: x.repeat(2, -1)[..., ::2],
    "upside down": lambda x: x[::-1].copy()[::-1],
    "mirrored": lambda x: x[..., ::-1].copy()[..., ::-1],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


class Case(NamedTuple):
    size: Any
    shape: Shape
    dtype: str
    content: str = "smooth"
    channels: int = 0
    layout: str = "C"


@dataclass
class Operation:
    """`run` takes the input, the size, and whatever `others` makes of the two. `factor` takes the
    size and the number of axes, less any of channels. The other series have the first size."""

    run: Callable[..., object]
    sizes: Sequence[Any] = (None,)
    factor: Callable[[Any, int], float] = lambda size, axes: 1
    others: Callable[[np.ndarray, Any], Sequence[Any]] = lambda x, size: ()
    contents: Sequence[str] = ()
    takes_mask: bool = False
    takes_channels: bool = False
    # Its arrays have this share of the usual side.
    scale: float = 1
    types: Sequence[str] = TYPES


@lru_cache(32)
def values(shape: Shape, content: str) -> np.ndarray:
    """From 0 to 100. A small piece is repeated, which is quicker to make."""
    piece = tuple(min(length, round(250_000 ** (1 / len(shape)))) for length in shape)
    made = np.random.default_rng(0).standard_normal(piece, np.float32)
    if content == "smooth":
        made = scipy.ndimage.gaussian_filter(made, 4, mode="wrap")
    elif content in ("checks", "stripes"):
        made = np.indices(piece)[-1 if content == "stripes" else 0 :].sum(0) % 2
    made = np.clip(50 + 15 * (made - made.mean()) / made.std(), 0, 100).astype(np.float32)
    made = np.pad(made, [(0, n - m) for n, m in zip(shape, piece, strict=True)], "wrap")
    if content == "flat":
        made[...], made.flat[0] = 100, 0
    return made


@lru_cache(24)
def input_for(case: Case, is_mask: bool) -> np.ndarray:
    x = values(case.shape, case.content)
    x = (x > 55 if is_mask else x).astype(case.dtype)
    return LAYOUTS[case.layout](np.stack([x] * case.channels, -1) if case.channels else x)


def spatial(x: np.ndarray, size: Any, others: Any) -> tuple[Any, ...]:
    """The size for each axis, but `others` for one of channels."""
    return (size, size, others) if x.ndim == 3 and x.shape[2] <= 4 else (size,) * x.ndim


def squares(x: np.ndarray, side: int) -> list[np.ndarray]:
    """Labels for boxes of about that side squared."""
    step = round(side ** (2 / x.ndim))
    grid = [-(-length // step) for length in x.shape]
    labels = np.arange(1, math.prod(grid) + 1, dtype=np.int32).reshape(grid)
    return [labels[np.ix_(*(np.arange(length) // step for length in x.shape))]]


def markers(x: np.ndarray, spacing: int) -> list[np.ndarray]:
    made, count = np.zeros(x.shape, np.int32), x.size // spacing**2 + 1
    made.flat[np.random.default_rng(0).integers(0, x.size, count)] = np.arange(1, count + 1)
    return [made]


def points(x: np.ndarray, spread: int) -> list[np.ndarray]:
    """Each is up to `spread` from its own element."""
    made = np.indices(x.shape, np.float32) + (values(x.shape, "noise") - 50) * (spread / 50)
    return [np.minimum(abs(made), np.reshape(x.shape, (-1,) + (1,) * x.ndim) - 1, dtype="f4")]


def zoom(order: int) -> Operation:
    """The work is the larger of the input and the output."""
    return Operation(
        lambda x, by: nd.zoom(x, spatial(x, by, 1), order=order),
        (1.1, 0.05, 0.2, 0.5, 0.9, 2, 3),
        lambda by, axes: max(by**axes, 1) * axes,
        takes_channels=True,
        scale=0.5,
    )


def rotation(order: int) -> Operation:
    return Operation(
        lambda x, angle: nd.rotate(x, angle, reshape=False, order=order),
        (30, 0, 1, 10, 45, 80, 90, 135, 180),
        takes_channels=True,
    )


def window(name: str, sizes: Sequence[int], factor: Callable[[int, int], float]) -> Operation:
    def run(x: np.ndarray, size: int) -> object:
        return getattr(nd, name)(x, spatial(x, size, int(name != "gaussian_filter")))

    return Operation(run, sizes, factor, takes_channels=True, types=("f4", "u1", "u2", "f8"))


def with_footprint(name: str, make: Callable[[int, int], Any], *model: Any) -> Operation:
    def others(x: np.ndarray, size: int) -> list[np.ndarray]:
        is_spatial = spatial(x, True, False)
        return [make(size, sum(is_spatial))[(...,) if all(is_spatial) else (..., None)]]

    def run(x: np.ndarray, size: int, footprint: np.ndarray) -> object:
        return getattr(nd, name)(x, **{"weights" if name == "convolve" else "footprint": footprint})

    sizes, factor = model
    return Operation(run, sizes, factor, others, takes_channels=True, types=("f4", "u1", "u2"))


def along(name: str, axis: int) -> Operation:
    return Operation(lambda x, _: getattr(clfleet, name)(x, axis), takes_channels=True)


VALUES, MASKS = ("noise", "flat"), ("noise", "checks", "stripes", "flat")
of_mask = partial(Operation, contents=MASKS, takes_mask=True, types=("?", "u2", "f4", "i8"))
BOXES = 5, 3, 9, 17, 33, 65, 129, 401

# A window's factor is its taps, and 16 more for moving the element.
OPERATIONS: dict[str, Operation] = {
    "max": Operation(lambda x, _: clfleet.max(x)),
    "argmax": Operation(lambda x, _: clfleet.argmax(x), contents=VALUES),
    "sum": Operation(lambda x, _: clfleet.sum(x)),
    "std": Operation(lambda x, _: clfleet.std(x)),
    **{
        f"{name}-{which}": along(name, axis)
        for name in ("max", "argmax", "sum", "std")
        for which, axis in (("first", 0), ("last", -1))
    },
    "mean-planes": Operation(lambda x, _: clfleet.mean(x, (0, 1)), takes_channels=True),
    "histogram": Operation(
        lambda x, bins: clfleet.histogram(x, bins, (0, 100)),
        (256, 2, 16, 1024, 4096, 16384, 65536),
        contents=VALUES,
    ),
    "histogram-uneven": Operation(
        lambda x, bins: clfleet.histogram(x, np.geomspace(1, 100, bins + 1)),
        (256, 2, 16, 4096, 65536),
        lambda bins, axes: 4 + math.log2(bins),
    ),
    "percentile": Operation(
        lambda x, count: clfleet.percentile(x, np.linspace(1, 99, count)),
        (2, 1, 4, 5, 9, 33, 99),
        lambda count, axes: 4 + count,
        contents=VALUES,
    ),
    "otsu": Operation(lambda x, _: clfleet.threshold_otsu(x), contents=VALUES),
    "label": of_mask(
        lambda x, links: nd.label(x, nd.generate_binary_structure(x.ndim, links)), (1, 2)
    ),
    "fill": of_mask(lambda x, _: nd.binary_fill_holes(x)),
    "distance": of_mask(
        lambda x, step: nd.distance_transform_edt(x, step), (1, 1.5), lambda step, axes: axes
    ),
    "watershed": Operation(
        lambda x, _, seeds: clfleet.watershed(x, seeds),
        (32, 4, 256),
        lambda spacing, axes: axes,
        markers,
        VALUES,
        scale=0.5,
    ),
    # An object's row of the table is as large as 32 elements.
    "measure": Operation(
        lambda x, _, labels: clfleet.measure(labels, x),
        (32, 2, 4, 8, 128, 1024),
        lambda side, axes: 1 + 32 / side**2,
        squares,
    ),
    "zoom-linear": zoom(1),
    "zoom-cubic": zoom(3),
    "rotate-linear": rotation(1),
    "rotate-cubic": rotation(3),
    "shift": Operation(
        lambda x, order: nd.shift(x, spatial(x, 2.5, 0), order=order),
        (3, 0, 1, 2, 4, 5),
        lambda order, axes: axes * (order + 1) * (2 if order > 1 else 1),
        takes_channels=True,
    ),
    "map_coordinates": Operation(
        lambda x, _, at: nd.map_coordinates(x, at, order=1),
        (4, 0, 32, 256, 2048),
        lambda spread, axes: 2**axes,
        points,
        scale=0.5,
    ),
    **{
        f"spline-{which}": Operation(
            partial(nd.spline_filter1d, axis=axis), (3, 2, 4, 5), lambda order, axes: order // 2
        )
        for which, axis in (("first", 0), ("last", -1))
    },
    # The sum makes sure that the data has reached a device.
    "from_array": Operation(lambda x, _: clfleet.sum(clfleet.Resident.from_array(x))),
    "gaussian": window(
        "gaussian_filter", (2, 1, 4, 8, 16, 40, 100, 200), lambda s, axes: 16 + axes * 8 * s
    ),
    "uniform": window("uniform_filter", BOXES, lambda size, axes: axes),
    "maximum": window("maximum_filter", BOXES, lambda size, axes: axes),
    "median": window("median_filter", (3, 5, 7, 9, 15), lambda size, axes: 16 + size**axes),
    "convolve": with_footprint(
        "convolve",
        lambda size, axes: np.random.default_rng(0).random((size,) * axes) / size**axes,
        (5, 3, 9, 15, 31),
        lambda size, axes: 16 + size**axes,
    ),
    "disk": with_footprint(
        "minimum_filter",
        round_footprint,
        (3, 1, 7, 15, 50),
        lambda radius, axes: 16 + (2 * radius + 1) ** (axes - 1),
    ),
    "sobel": Operation(lambda x, _: nd.sobel(x), types=("f4", "u1", "f8")),
}


def series_of(operation: Operation, side: int) -> Iterator[tuple[str, dict[str, Case]]]:
    side = round(side * operation.scale)
    count, cube = side * side, round(side ** (2 / 3))
    usual = Case(operation.sizes[0], (side, side), operation.types[0])
    sides = [(n, n) for n in (side // 2, side - 1, side, side + 1, side * 3 // 2)]
    shapes: list[Shape] = [(side, side), (count // 16, 16), (16, count // 16), (cube,) * 3]
    shapes.append((3, side // 2, side // 2))
    varied: dict[str, Sequence[Any]] = {
        "size": sorted(operation.sizes),
        "side": sides,
        "shape": shapes,
        "dtype": operation.types,
        "content": ("smooth", *operation.contents),
        "channels": (0, 2, 3, 4) if operation.takes_channels else (),
        "layout": list(LAYOUTS),
    }
    for name, each in varied.items():
        if len(each) > 1:
            key = "shape" if name == "side" else name
            yield name, {name_of(value): usual._replace(**{key: value}) for value in each}


def name_of(value: Any) -> str:
    return (
        "x".join(map(str, value)) if isinstance(value, tuple) else str(value).replace("?", "bool")
    )


def call_for(operation: Operation, case: Case) -> Callable[[], object]:
    x = input_for(case._replace(size=None), operation.takes_mask)
    return partial(operation.run, x, case.size, *operation.others(x, case.size))


def work_of(operation: Operation, case: Case) -> float:
    elements = math.prod(case.shape) * max(case.channels, 1)
    width = max(np.dtype(case.dtype).itemsize / 4, 1)
    return elements * width * operation.factor(case.size, len(case.shape))


def least_seconds(call: Callable[[], object], clock: Callable[[], float]) -> float:
    call()
    times: list[float] = []
    while len(times) < RUNS and sum(times) < ENOUGH_SECONDS:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def cliff_table(
    names: Sequence[str] = (),
    side: int = SIDE,
    series: Sequence[str] = (),
    clock: Callable[[], float] = time.perf_counter,
) -> None:
    """By default, of every operation and series."""
    print("| Operation | Varied | Each case: ms (unexplained ratio) |\n|---|---|---|")
    for name in names or OPERATIONS:
        operation = OPERATIONS[name]
        seconds: dict[Case, float] = {}
        for varied, cases in series_of(operation, side):
            if series and varied not in series:
                continue
            for case in cases.values():
                if case not in seconds:
                    seconds[case] = least_seconds(call_for(operation, case), clock)
            times = [seconds[case] for case in cases.values()]
            works = [work_of(operation, case) for case in cases.values()]
            cells = []
            for at, (label, case) in enumerate(cases.items()):
                neighbours = range(max(at - 1, 0), min(at + 2, len(cases)))
                ratio = max(
                    times[at] / times[other] / max(works[at] / works[other], 1)
                    for other in (neighbours if varied in ("size", "side") else [0])
                )
                cell = f"{label}: {seconds[case] * 1e3:.1f} ({ratio:.1f})"
                cells.append(f"**{cell}**" if ratio > JUMP else cell)
            print(f"| {name} | {varied} | {'; '.join(cells)} |", flush=True)


def warm(names: Sequence[str], side: int, series: Sequence[str], part: int, parts: int) -> None:
    """Runs one part of the cases once. A layout needs no kernel of its own."""
    cases = dict.fromkeys(
        (name, case)
        for name in names or OPERATIONS
        for varied, each in series_of(OPERATIONS[name], side)
        if varied != "layout" and (varied in series or not series)
        for case in each.values()
    )
    for name, case in list(cases)[part::parts]:
        call_for(OPERATIONS[name], case)()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="OPERATION", help=", ".join(OPERATIONS))
    parser.add_argument("--side", type=int, default=SIDE, help="of the usual image")
    parser.add_argument(
        "--series",
        nargs="+",
        default=(),
        choices=("size", "side", "shape", "dtype", "content", "channels", "layout"),
    )
    parser.add_argument("--cpu-time", action="store_true", help="of all threads, on a busy machine")
    parser.add_argument("--warm", nargs=2, type=int, metavar=("PART", "PARTS"), help="only compile")
    given = parser.parse_args()
    if unknown := set(given.names) - set(OPERATIONS):
        parser.error(f"'{unknown.pop()}' is not one of {', '.join(OPERATIONS)}")
    if given.warm:
        warm(given.names, given.side, given.series, *given.warm)
    else:
        clock = time.process_time if given.cpu_time else time.perf_counter
        cliff_table(given.names, given.side, given.series, clock)


if __name__ == "__main__":
    main()
