"""The rows for matrix products."""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import clblast
import numpy as np
import race
from binding import Fleet
from jobs import Job
from matmul_product import SPOILT, Form, Matrix, Product
from opencl import Queue
from outside import command, load
from race import Contender, learn, repeated
from sharing import EFFICIENCY_HEADER, PAIRS, efficiency_row

PLACES = ("resident", "host", "cpu", "pair")
GPU_SIDE, CPU_SIDE = 8192, 2048
SHAPES: dict[str, Callable[[int], list[Form]]] = {
    "square": lambda s: [Form(s, s, s)],
    "f64": lambda s: [Form(s // 2, s // 2, s // 2, "f64")],
    "transposed": lambda s: [Form(s // 2, s // 2, s // 2, turns=turns) for turns in "AB"],
    "odd": lambda s: [Form(s // 2 + 1, s // 2 + 1, s // 2 + 1)],
    "thin": lambda s: [Form(s, 16, s), Form(16, s, s), Form(s, s, 64), Form(64, 64, 32 * s)],
    "vector": lambda s: [Form(s, 1, s), Form(1, s, s), Form(s, 1, s, "f64")],
}
# A peer may add a long sum in one run. TF32's errors are larger still.
PEER_SLACK = 5
# OpenBLAS's threads spin for about 0.1 s after a call, on the cores that the next contender needs.
SPIN_SECONDS = 0.15
# Threads that have slept can wake on one core, and take a while to be spread out.
SETTLE_SECONDS = 0.05


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options of the part `matmul`").add_argument
    add("--matmul-on", nargs="+", choices=PLACES, default=list(PLACES))
    add("--matmul-shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    add("--matmul-side", type=int, help=f"by default {GPU_SIDE}, or {CPU_SIDE} for the CPU")
    add("--matmul-gpu", metavar="DEVICE", help="the device for `resident` and `host`, of any kind")


def on_host(name: str, product: Product, run: Callable[[], object], output: Matrix) -> Contender:
    is_ours = name.startswith("clfleet")

    def check() -> None:
        product.check(output, 1 if is_ours else PEER_SLACK)
        if not is_ours:
            time.sleep(SPIN_SECONDS)  # The peer's check is the last before timing, and uses NumPy.

    return Contender(name, "ours" if is_ours else "peer", run, check, partial(output.fill, SPOILT))


def wrapped(name: str, fleet: Fleet, product: Product, output: Matrix) -> Contender:
    return on_host(name, product, product.on(fleet, fleet.wrap, fleet.wrap(output)), output)


def allocated(name: str, fleet: Fleet, kind: str, product: Product) -> Contender:
    def place(matrix: Matrix) -> int:
        array = fleet.allocate(kind, matrix.shape, matrix.dtype)
        fleet.data("write", array, matrix.shape, matrix.dtype)[:] = matrix
        return array

    output = product.output()
    c = place(output)
    read = partial(fleet.data, "read", c, output.shape, output.dtype)
    return Contender(name, "ours", product.on(fleet, place, c), lambda: product.check(read()))


def cublas(cp: Any, product: Product) -> Contender:
    a, b, c = map(cp.asarray, (product.a, product.b, product.output()))

    def run() -> None:
        cp.dot(a, b, out=c)
        cp.cuda.Device().synchronize()

    name = f"cuBLAS, through CuPy {cp.__version__}"
    return Contender(name, "peer", run, lambda: product.check(c.get(), PEER_SLACK))


def resident(fleet: Fleet, queue: Queue, product: Product) -> list[Contender]:
    contenders = [allocated("clfleet", fleet, "resident", product)]
    if library := clblast.load():
        output = product.output()
        gemm = clblast.Gemm(library, queue, product.a, product.b, output)
        contenders.append(
            Contender(
                "CLBlast", "peer", gemm.run, lambda: product.check(gemm.read(output), PEER_SLACK)
            )
        )
    if cp := load("cupy"):
        contenders.append(cublas(cp, product))
    return [repeated(contender, 0) for contender in contenders]


def host(fleet: Fleet, with_cpu: Fleet | None, product: Product) -> list[Contender]:
    output = product.output()
    contenders = [wrapped("clfleet", fleet, product, output)]
    if with_cpu:
        contenders.append(wrapped("clfleet, with the CPU too", with_cpu, product, output))
        learn(contenders[-1].run)
        contenders.append(allocated("clfleet, from fleet memory", fleet, "new", product))
    if cp := load("cupy"):

        def round_trip() -> None:
            cp.dot(cp.asarray(product.a), cp.asarray(product.b)).get(out=output)

        contenders.append(on_host(f"CuPy {cp.__version__}", product, round_trip, output))
    return contenders


def cpu(fleet: Fleet, product: Product) -> list[Contender]:
    def alone(contender: Contender) -> Contender:
        def reset() -> None:
            time.sleep(SPIN_SECONDS)
            deadline = time.perf_counter() + SETTLE_SECONDS
            while time.perf_counter() < deadline:
                contender.run()

        return replace(contender, reset=reset)

    output = product.output()
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    name = f"NumPy {np.__version__}, with {blas['name']} {blas['version']}"
    numpy = on_host(name, product, partial(np.matmul, product.a, product.b, out=output), output)
    return [alone(wrapped("clfleet", fleet, product, output)), alone(numpy)]


def rows(
    options: argparse.Namespace, side: int, label: str, make: Callable[[Product], list[Contender]]
) -> None:
    for shape in options.matmul_shapes:
        for form in SHAPES[shape](options.matmul_side or side):
            product = Product(form)
            race.race(f"{form}, {label}", make(product), product.gigaflop)


def gpu_rows(options: argparse.Namespace, selector: str) -> None:
    with ExitStack() as stack:
        fleet = stack.enter_context(Fleet(options.build, selector))
        if "resident" in options.matmul_on:
            queue = stack.enter_context(Queue(fleet))
            rows(options, GPU_SIDE, "GPU, resident", partial(resident, fleet, queue))
        if "host" in options.matmul_on:
            with_cpu = stack.enter_context(Fleet(options.build, f"auto,{selector}"))

            def make(product: Product) -> list[Contender]:
                is_largest = [product.form] == SHAPES["square"](options.matmul_side or GPU_SIDE)
                return host(fleet, with_cpu if is_largest else None, product)

            rows(options, GPU_SIDE, "GPU, from `malloc` memory", make)


def pair_row(build: Path, side: int) -> None:
    product = Product(Form(side, side, side))

    def make(fleet: Fleet) -> Job:
        output = product.output()
        run = product.on(fleet, fleet.wrap, fleet.wrap(output))
        run()
        product.check(output)
        return Job(run, lambda: output, partial(output.fill, SPOILT))

    efficiency_row(build, "basic basic", str(product.form), make)


def matmul_tables(options: argparse.Namespace, has_gpu: bool) -> None:
    places = set(options.matmul_on)
    uses_gpu = places & {"resident", "host"} and (has_gpu or options.matmul_gpu)
    if uses_gpu:
        for name, is_here in (("CLBlast", clblast.load()), ("CuPy", load("cupy"))):
            if not is_here:
                print(f"{name} is not installed, so it is left out.")
    if uses_gpu or "cpu" in places:
        print()
        race.print_header(with_rate=True)
    if uses_gpu:
        gpu_rows(options, options.matmul_gpu or "gpu")
    if "cpu" in places:
        with Fleet(options.build, "auto,-gpu") as fleet:
            rows(options, CPU_SIDE, "CPU only", partial(cpu, fleet))
    if "pair" in places:
        print(f"\n{EFFICIENCY_HEADER}", flush=True)
        # A driver reads its variables once, so the pair has a process of its own.
        arguments = options.build, options.matmul_side or CPU_SIDE, race.RUNS
        command(sys.executable, __file__, *arguments, **PAIRS["basic basic"])()


if __name__ == "__main__":
    race.RUNS = int(sys.argv[3])
    pair_row(Path(sys.argv[1]), int(sys.argv[2]))
