"""The graph behind a lazy array. A node never changes, and comes after its arguments."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._boxes import Box, Shape
from ._types import DType, Host

Key: TypeAlias = tuple[int | range | None, ...]

_numbers = itertools.count()


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    shape: Shape
    dtype: DType
    arguments: "tuple[Node, ...]"
    number: int = field(init=False, default_factory=_numbers.__next__)


@dataclass(frozen=True, eq=False, repr=False)
class Source(Node):
    """`data` is a NumPy array, a resident one, or anything else that can be sliced."""

    data: Any


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Node):
    value: Host


@dataclass(frozen=True, eq=False, repr=False)
class Function(Node):
    """`code` is a clf_function, or None for a cast. A bool is a byte of 1 or 0."""

    code: int | None


@dataclass(frozen=True, eq=False, repr=False)
class HostFunction(Node):
    """A function of each element that NumPy works out, since the devices can't."""

    function: Callable[..., Any]


@dataclass(frozen=True, eq=False, repr=False)
class Filter(Node):
    """`plan` is a _steps.Plan."""

    plan: Any
    cval: float


@dataclass(frozen=True, eq=False, repr=False)
class Resampled(Node):
    """`mapping` is a _splines.Mapping."""

    mapping: Any


@dataclass(frozen=True, eq=False, repr=False)
class View(Node):
    """`key` has an index or a range for each of the argument's axes, and None for each new one."""

    key: Key


@dataclass(frozen=True, eq=False, repr=False)
class Reinterpreted(Node):
    """Complex numbers as pairs of reals along one more last axis, or such pairs as complex."""


# The parts of reductions that one evaluation has worked out.
Known: TypeAlias = dict[Node, list[tuple[Box, Host]]]


@dataclass(frozen=True, eq=False, repr=False)
class Reduction(Node):
    """`compute` gives a box of it, in a pass of its own over the argument."""

    compute: Callable[[Box, Known], Host]


def walk(roots: Iterable[Node], *, enters_reductions: bool = False) -> list[Node]:
    """The roots and all that they need, each after its arguments."""
    found, waiting = set(), list(roots)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            if enters_reductions or not isinstance(node, Reduction):
                waiting += node.arguments
    return sorted(found, key=lambda node: node.number)
