"""The benchmark's matrix products, and the check of a result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from binding import Fleet
from numpy.typing import NDArray

Matrix = NDArray[Any]

TYPES: dict[str, Any] = {"f32": np.float32, "f64": np.float64}
TOLERANCES = {"f32": 1e-5, "f64": 1e-13}
SAMPLES = 64
# No element of a product is near this. NaN would trip a peer that multiplies C by a beta of 0.
SPOILT = 1e6


@dataclass(frozen=True)
class Form:
    """A is m x k and B is k x n. `turns` names those that are stored transposed."""

    m: int
    n: int
    k: int
    type: str = "f32"
    turns: str = ""

    def __str__(self) -> str:
        a, b = (name + "ᵀ" * (name in self.turns) for name in "AB")
        is_square = self.m == self.n == self.k
        shape = f"{self.m}²" if is_square else f"{self.m} x {self.k} by {self.k} x {self.n}"
        return f"{self.type} {shape}" + (f", {a} {b}" if self.turns else "")

    def run_on(self, fleet: Fleet, a: int, b: int, c: int) -> Callable[[], None]:
        """Returns a run on arrays that start with the matrices, as they are stored."""
        m, n, k, turns = self.m, self.n, self.k, [name in self.turns for name in "AB"]
        factors = a, m if turns[0] else k, b, k if turns[1] else n
        launch = fleet.call("gemm", 0, *turns, m, n, k, 1, *factors, 0, c, n)
        return partial(fleet.run, fleet.own("launch", launch))


@cache
def noise(count: int, type_name: str, seed: int) -> Matrix:
    """With both signs, so that rounding the factors, as TF32 does, shows in the product."""
    values: Matrix = np.random.default_rng(seed).random(count, TYPES[type_name])
    values -= 0.5
    return values


def times(matrix: Matrix, columns: Matrix) -> Matrix:
    """In f64, a band at a time."""
    bands = np.array_split(matrix, max(matrix.size >> 20, 1))
    return np.concatenate([band.astype(np.float64) @ columns for band in bands])


class Product:
    def __init__(self, form: Form) -> None:
        self.form, self.gigaflop = form, 2e-9 * form.m * form.n * form.k
        self.a, self.b = self.factor("A", form.m, form.k), self.factor("B", form.k, form.n)
        # The first weighs every column. Each of the others picks one, and the last is among them.
        self.probes = np.zeros((form.n, 1 + SAMPLES))
        self.probes[:, 0] = np.random.default_rng(0).choice([-1, 1], form.n)
        self.probes[np.linspace(0, form.n - 1, SAMPLES, dtype=int), 1 + np.arange(SAMPLES)] = 1
        self.expected = times(self.a, times(self.b, self.probes))

    def factor(self, name: str, rows: int, columns: int) -> Matrix:
        values = noise(rows * columns, self.form.type, ord(name))
        is_turned = name in self.form.turns
        return values.reshape(columns, rows).T if is_turned else values.reshape(rows, columns)

    def output(self) -> Matrix:
        return np.full((self.form.m, self.form.n), SPOILT, self.a.dtype)

    def check(self, result: Matrix, slack: float = 1) -> None:
        """Compares some columns, and a signed sum of each row, with NumPy's in f64."""
        errors = np.abs(times(result, self.probes) - self.expected)
        for part in (slice(0, 1), slice(1, None)):
            error = errors[:, part].max() / np.abs(self.expected[:, part]).max()
            if not error < slack * TOLERANCES[self.form.type]:
                raise AssertionError(f"a result has a relative error of {error:.2g}")

    def on(self, fleet: Fleet, place: Callable[[Matrix], int], c: int) -> Callable[[], None]:
        """Returns a run into the array `c`. `place` makes an array of a factor as it is stored."""
        a, b = (
            place(matrix.T if name in self.form.turns else matrix)
            for name, matrix in zip("AB", (self.a, self.b), strict=True)
        )
        return self.form.run_on(fleet, a, b, c)
