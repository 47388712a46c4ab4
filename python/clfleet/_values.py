"""Checks plain arguments on their way to C, which would cut them short or wrap them round."""

import operator
from typing import Any

import numpy as np

from ._errors import ArgumentError, AxisError


def as_text(name: str, text: str | bytes) -> bytes:
    if not isinstance(text, str | bytes):
        raise TypeError(f"`{name}` must be a string, not {type(text).__name__}")
    encoded = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    if b"\0" in encoded:
        raise ArgumentError(f"`{name}` has a NUL character")
    return encoded


def as_size(name: str, value: Any, bits: int = 64) -> int:
    try:
        size = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` takes integers, not {value!r}") from None
    if size < 0 or size >> bits:
        raise ArgumentError(f"`{name}` can't be {size}")
    return size


def as_sizes(name: str, values: Any) -> list[int]:
    """One number is a list of one."""
    if isinstance(values, int) or not np.iterable(values):
        return [as_size(name, values)]
    return [as_size(name, each) for each in values]


def as_axes(axes: Any, count: int) -> list[int]:
    """One axis or several, each made positive. None is all."""
    if axes is None:
        return list(range(count))
    chosen = [operator.index(axis) for axis in (axes if np.iterable(axes) else [axes])]
    for axis in chosen:
        if not -count <= axis < count:
            raise AxisError(f"axis {axis} is out of range for an array of {count} axes")
    chosen = [axis % count for axis in chosen]
    if len(set(chosen)) < len(chosen):
        raise ArgumentError(f"{axes} names an axis twice")
    return chosen
