"""NumPy's functions of each element, as nodes. NumPy itself decides each result's type, by a call
on empty arrays, which also raises its errors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._native import lib
from ._nodes import Constant, Function, HostFunction, Node
from ._types import CODES, DType

# A Python number takes its type from the arrays beside it, so it is no node until that is known.
Operand: TypeAlias = Node | int | float | complex

_BOOL = np.dtype(bool)

# A longer power of integers is left to NumPy.
_MOST_EXPONENT = 1 << 16


def _runs_on_devices(dtype: DType, shape: tuple[int, ...]) -> bool:
    return (dtype in CODES or dtype == _BOOL) and 1 <= len(shape) <= lib.CLF_MAX_AXES


def constant(value: Any, dtype: DType) -> Node:
    with np.errstate(all="ignore"):
        return Constant((), dtype, (), np.asarray(value).astype(dtype))


def _call(name: str, *arguments: Node | float) -> Node:
    """A number takes the type of the last node."""
    *_, last = nodes = [each for each in arguments if isinstance(each, Node)]
    given = [each if isinstance(each, Node) else constant(each, last.dtype) for each in arguments]
    dtype = _BOOL if name in _COMPARISONS else last.dtype
    shape = np.broadcast_shapes(*(node.shape for node in nodes))
    return Function(shape, dtype, tuple(given), getattr(lib, f"CLF_FN_{name.upper()}"))


def cast(node: Node, dtype: DType) -> Node:
    if node.dtype == dtype:
        return node
    if isinstance(node, Constant):
        return constant(node.value, dtype)
    # The library is given float16 as float32.
    loaded = np.dtype(np.float32) if node.dtype == np.float16 else node.dtype
    if not (_runs_on_devices(loaded, node.shape) and _runs_on_devices(dtype, node.shape)):
        return HostFunction(node.shape, dtype, (node,), lambda values: values.astype(dtype))
    if dtype == _BOOL:
        return _call("not_equal", cast(node, loaded), 0)
    return Function(node.shape, dtype, (node,), None)


def _power(base: Node, exponent: Node) -> Node | None:
    """NumPy has the same short cuts for floats."""
    number = exponent.value.item() if isinstance(exponent, Constant) else None
    if base.dtype.kind == "f":
        name = {2: "square", 0.5: "sqrt", -1: "reciprocal", 1: "positive"}.get(number or 0)
        return _translate(name, [base]) if name else _call("power", base, exponent)
    if number is None or not 1 <= number <= _MOST_EXPONENT:
        return None
    result = base
    for bit in f"{number:b}"[1:]:
        result = _call("multiply", result, result)
        result = _call("multiply", result, base) if bit == "1" else result
    return result


def _sign(x: Node) -> Node:
    steps = [cast(_call("less", *pair), x.dtype) for pair in ((0, x), (x, 0))]
    return _call("where", _call("equal", x, x), _call("subtract", *steps), x)


def _is_infinite(x: Node) -> Node:
    if x.dtype.kind != "f":
        return _call("not_equal", x, x)
    return _call("equal", _call("absolute", x), np.inf)


def _logical(name: str) -> Callable[..., Node]:
    return lambda *nodes: _call(name, *(cast(node, _BOOL) for node in nodes))


_COMPARISONS = {"equal", "not_equal", "less", "less_equal"}

# The library's functions that have NumPy's names, by the kinds of type that they take.
_DIRECT = {
    "biuf": " ".join(_COMPARISONS) + " minimum maximum absolute",
    "iuf": "add subtract multiply negative",
    "biu": "bitwise_and bitwise_or bitwise_xor",
    "iu": "floor_divide remainder left_shift right_shift",
    "f": "divide arctan2 hypot copysign floor ceil trunc rint sqrt exp exp2 expm1 log log2 log10 "
    "log1p sin cos tan arcsin arccos arctan tanh",
}

_TRANSLATIONS: dict[tuple[str, str], Callable[..., Node | None]] = {
    **{
        (name, kinds): functools.partial(_call, name)
        for kinds, names in _DIRECT.items()
        for name in names.split()
    },
    ("add", "b"): _logical("bitwise_or"),
    ("multiply", "b"): _logical("bitwise_and"),
    ("logical_and", "biuf"): _logical("bitwise_and"),
    ("logical_or", "biuf"): _logical("bitwise_or"),
    ("logical_xor", "biuf"): _logical("bitwise_xor"),
    ("logical_not", "biuf"): lambda x: _call("equal", x, 0),
    ("invert", "b"): lambda x: _call("equal", x, 0),
    ("invert", "iu"): lambda x: _call("bitwise_xor", x, -1),
    ("greater", "biuf"): lambda x, y: _call("less", y, x),
    ("greater_equal", "biuf"): lambda x, y: _call("less_equal", y, x),
    ("positive", "iuf"): lambda x: x,
    ("square", "iuf"): lambda x: _call("multiply", x, x),
    ("power", "iuf"): _power,
    ("sign", "iuf"): _sign,
    ("fabs", "f"): lambda x: _call("absolute", x),
    ("reciprocal", "f"): lambda x: _call("divide", 1, x),
    ("isnan", "biuf"): lambda x: _call("not_equal", x, x),
    ("isinf", "biuf"): _is_infinite,
    ("isfinite", "f"): lambda x: _call("less", _call("absolute", x), np.inf),
}
_BY_KIND = {(name, kind): make for (name, kinds), make in _TRANSLATIONS.items() for kind in kinds}
_NAMES = {name for name, _ in _TRANSLATIONS}


def _translate(name: str, arguments: Sequence[Node]) -> Node | None:
    make = _BY_KIND.get((name, arguments[0].dtype.kind))
    return make(*arguments) if make else None


def _stand_in(operand: Operand) -> Any:
    if isinstance(operand, Node):
        return operand.value if isinstance(operand, Constant) else np.empty(0, operand.dtype)
    return operand


def on_host(function: Callable[..., Any], operands: Sequence[Operand]) -> Node:
    with np.errstate(all="ignore"):
        dtype = np.asarray(function(*map(_stand_in, operands))).dtype
    nodes = tuple(each for each in operands if isinstance(each, Node))
    numbers = [None if isinstance(each, Node) else each for each in operands]

    def call(*values: Any) -> Any:
        rest = iter(values)
        with np.errstate(all="ignore"):
            return function(*(next(rest) if each is None else each for each in numbers))

    return HostFunction(np.broadcast_shapes(*(node.shape for node in nodes)), dtype, nodes, call)


def _all_as(operands: Sequence[Operand], dtype: DType, result: Node) -> list[Node] | None:
    """None if the devices can't take that type, or an integer is out of its range."""
    if not _runs_on_devices(dtype, result.shape) or not _runs_on_devices(
        result.dtype, result.shape
    ):
        return None
    nodes = []
    for each in operands:
        if isinstance(each, Node):
            nodes.append(cast(each, dtype))
        elif dtype.kind == "f":
            nodes.append(constant(float(each.real), dtype))
        elif dtype.kind in "iu" and np.iinfo(dtype).min <= each.real <= np.iinfo(dtype).max:
            nodes.append(constant(each, dtype))
        else:
            return None
    return nodes


def apply_ufunc(ufunc: np.ufunc, operands: Sequence[Operand]) -> Node:
    usual = on_host(ufunc, operands)
    if getattr(np, ufunc.__name__, None) is not ufunc:
        return usual
    if ufunc.__name__.startswith("logical_"):  # A tiny number is true, but 0 as a float32.
        operands = [e if isinstance(e, Node) else constant(e, _BOOL) for e in operands]
    kinds = {each.dtype.kind for each in operands if isinstance(each, Node)}
    if ufunc.__name__ not in _NAMES or not kinds <= set("biuf"):
        return usual
    shared = np.result_type(*map(_stand_in, operands))
    given = [each.dtype if isinstance(each, Node) else shared for each in operands]
    *loop, _ = ufunc.resolve_dtypes((*given, None))
    nodes = _all_as(operands, loop[0], usual) if len(set(loop)) == 1 else None
    made = _translate(ufunc.__name__, nodes) if nodes else None
    return made if made and (made.dtype, made.shape) == (usual.dtype, usual.shape) else usual


def where(condition: Operand, chosen: Operand, other: Operand) -> Node:
    usual = on_host(np.where, [condition, chosen, other])
    nodes = _all_as([chosen, other], usual.dtype, usual)
    if not nodes or not isinstance(condition, Node):
        return usual
    return _call("where", cast(condition, _BOOL), *nodes)


def clip(operand: Operand, least: Operand | None, most: Operand | None) -> Node:
    limits = {
        name: each for name, each in (("maximum", least), ("minimum", most)) if each is not None
    }

    def clipped(values: Any, *given: Any) -> Any:
        found = dict(zip(limits, given, strict=True))
        return np.clip(values, found.get("maximum"), found.get("minimum"))

    usual = on_host(clipped, [operand, *limits.values()])
    nodes = _all_as([operand, *limits.values()], usual.dtype, usual)
    if not nodes or not nodes[0].shape:
        return usual
    result = nodes[0]
    for name, limit in zip(limits, nodes[1:], strict=True):
        result = _call(name, result, limit)
    return result
