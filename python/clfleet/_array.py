"""Lazy arrays, and how NumPy's functions find them."""

import contextlib
import inspect
import math
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from . import _statistics, _storing, _ufuncs
from ._boxes import whole
from ._errors import ArgumentError, UnsupportedError
from ._native import lib
from ._nodes import Constant, Node, Reduction, Source
from ._resident import DeviceArray, as_host
from ._slicing import is_basic, sliced
from ._statistics import Axis, Given
from ._stored import is_chunked, is_stored
from ._types import DType, Host

# These of NumPy's would act on a copy that is then lost.
_NOT_LENT = "base ctypes data fill flags flat partition put resize setfield setflags sort strides"

# NumPy's functions that are methods here.
_METHODS = "all any argmax argmin max mean min std sum"

# Those that need only the shape and the type of their first argument, and those that change it.
_OF_SHAPE = (
    "empty_like full_like iscomplexobj isrealobj ndim ones_like result_type shape size zeros_like"
)
_WRITERS = "copyto fill_diagonal place put put_along_axis putmask"


class Array(NDArrayOperatorsMixin):
    """An array whose values are worked out only when they are asked for, in one pass over its
    sources. `clfleet.asarray` makes one.

    It has NumPy's operators, ufuncs and basic slicing, with NumPy's types. NumPy does the rest,
    on the computed values."""

    def __init__(self, node: Node) -> None:
        self._own_node = node

    @property
    def _node(self) -> Node:
        return self._own_node

    @property
    def shape(self) -> tuple[int, ...]:
        return self._node.shape

    @property
    def dtype(self) -> DType:
        return self._node.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        return len(_stand_in(self))

    def __repr__(self) -> str:
        return f"<clfleet.Array of shape {self.shape} and type {self.dtype}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Host:
        if copy is False:
            raise ArgumentError("a lazy array has no values to share: they must be computed")
        return _storing.compute([(self if dtype is None else self.astype(dtype))._node])[0]

    def store(self, target: Any) -> None:
        """Writes the values to an array of this shape: NumPy's, a resident one, or any that takes
        them by slices, such as Zarr's. They are converted as in an assignment."""
        _storing.store(self._node, target)

    def astype(self, dtype: DTypeLike, *, casting: Any = "unsafe", copy: bool = True) -> "Array":
        np.empty(0, self.dtype).astype(dtype, casting=casting)
        return Array(_ufuncs.cast(self._node, np.dtype(dtype)))

    def copy(self) -> "Array":
        return Array(self._node)

    def clip(self, min: Any = None, max: Any = None) -> "Array":
        return _clip(self, min, max)

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if not is_basic(parts):
            return np.asarray(self)[_computed(key)]
        view = Array(sliced(self._node, parts))
        return view if view.ndim or ... in parts else np.asarray(view)[()]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return bool(np.asarray(self if self.size == 1 else _stand_in(self)))

    def __float__(self) -> float:
        return float(np.asarray(self if self.size == 1 else _stand_in(self)))

    def __int__(self) -> int:
        return int(np.asarray(self if self.size == 1 else _stand_in(self)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in _NOT_LENT.split() or not hasattr(np.ndarray, name):
            raise AttributeError(f"a clfleet.Array has no attribute {name!r}")
        if not callable(getattr(np.ndarray, name)):
            return getattr(_read_only(self), name)
        return lambda *given, **options: getattr(_read_only(self), name)(*given, **options)

    def _reduce(self, which: int, axis: Axis, keepdims: bool, *options: Any) -> Any:
        return result_for(self, _statistics.reduce(as_given(self), which, axis, keepdims, *options))

    def min(self, axis: Axis = None, *, keepdims: bool = False) -> Any:
        return self._reduce(lib.CLF_STAT_MIN, axis, keepdims)

    def max(self, axis: Axis = None, *, keepdims: bool = False) -> Any:
        return self._reduce(lib.CLF_STAT_MAX, axis, keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Any:
        return self._reduce(lib.CLF_STAT_ARGMIN, axis, keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Any:
        return self._reduce(lib.CLF_STAT_ARGMAX, axis, keepdims)

    def sum(
        self, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Any:
        return self._reduce(lib.CLF_STAT_SUM, axis, keepdims, dtype)

    def mean(
        self, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Any:
        return self._reduce(lib.CLF_STAT_MEAN, axis, keepdims, dtype)

    def std(
        self,
        axis: Axis = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        return self._reduce(lib.CLF_STAT_STD, axis, keepdims, dtype, ddof)

    def any(self, axis: Axis = None, *, keepdims: bool = False) -> Any:
        return self.astype(bool).sum(axis, keepdims=keepdims) > 0

    def all(self, axis: Axis = None, *, keepdims: bool = False) -> Any:
        return (~self.astype(bool)).sum(axis, keepdims=keepdims) == 0

    def _updated(self, result: "Array") -> Self:
        """For an operator such as +=. What was made from it earlier keeps its values."""
        self._own_node = result._node
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out, *others) = options.get("out", (None,))
        is_plain = method == "__call__" and ufunc.nout == 1 and not ufunc.signature
        if is_plain and options.keys() <= {"out"} and (out is None or out is inputs[0] is self):
            result = Array(_ufuncs.apply_ufunc(ufunc, list(map(_operand, inputs))))
            if out is None:
                return result
            if result.shape != self.shape or not np.can_cast(result.dtype, self.dtype, "same_kind"):
                raise TypeError(f"{result!r} can't update {self!r}")
            return self._updated(result.astype(self.dtype))
        written = [out, *others, *inputs[: method == "at"]]
        if any(isinstance(each, Array) for each in written):
            raise TypeError("NumPy can't write to a clfleet.Array")
        return getattr(ufunc, method)(*_computed(inputs), **_computed(options))

    def __array_function__(
        self, function: Any, _: Any, arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        name = function.__name__ if function.__module__ == "numpy" else ""
        if name in _FUNCTIONS and _takes(_FUNCTIONS[name], arguments, options):
            with contextlib.suppress(UnsupportedError):
                return _FUNCTIONS[name](*arguments, **options)
        first: Callable[[Array], Host] = np.asarray
        if name in _OF_SHAPE.split():
            first = _stand_in
        elif name in _WRITERS.split():
            first = _read_only
        rest = _stand_in if name == "result_type" else np.asarray
        return function(
            *_computed(arguments[:1], first), *_computed(arguments[1:], rest), **_computed(options)
        )


class Resident(DeviceArray, Array):
    """An Array whose data is on the devices, and stays there between calls. It starts as zeros.

    `np.asarray(r)` and `r[key]` read copies, and `r[key] = value` writes. It belongs to the fleet
    in use when it was made, and calls that take it run there."""

    _source: "weakref.ref[Source] | None" = None

    @property
    def _node(self) -> Node:
        # Sharing one node lets an expression that names the array twice read it once.
        node = self._source() if self._source else None
        if node is None or node.data is not self._sharer():
            node = Source(self.shape, self.dtype, (), self._frozen())
            self._source = weakref.ref(node)
        return node

    def copy(self) -> Self:
        return self.__copy__()

    def _updated(self, result: Array) -> Self:
        result.store(self)
        return self

    __hash__ = object.__hash__


def asarray(a: Any) -> Array:
    """A lazy array of anything with a `shape`, a `dtype` and slicing, or that NumPy can convert.

    Nothing is read or copied yet, so a result has the source's values of when it is computed."""
    if isinstance(a, Array):
        return a
    data = a if is_stored(a) else as_host(a)
    return Array(Source(tuple(map(int, data.shape)), data.dtype.newbyteorder("="), (), data))


def compute(*arrays: Any) -> tuple[Host, ...]:
    """The values of several arrays. Those of one shape are made in one pass, with shared work."""
    return tuple(_storing.compute([asarray(array)._node for array in arrays]))


def as_given(a: Any) -> Given:
    """A node if it is lazy or in chunks, and otherwise the data."""
    if type(a) is np.ndarray or isinstance(a, DeviceArray):
        return a
    return asarray(a)._node if isinstance(a, Array) or is_chunked(a) else as_host(a)


def result_for(a: Any, result: Any) -> Any:
    """A reduction's node, or a view of one, becomes lazy if `a` is, and is otherwise computed."""
    if not isinstance(result, Node):
        return result
    if isinstance(a, Array):
        return Array(result)
    reduction = result if isinstance(result, Reduction) else result.arguments[0]
    assert isinstance(reduction, Reduction)
    return reduction.compute(whole(reduction.shape), {}).reshape(result.shape)


def _operand(given: Any) -> _ufuncs.Operand:
    if type(given) in (int, float, complex):
        number: complex = given
        return number
    node = asarray(given)._node
    if isinstance(node, Source) and not node.shape:
        return Constant((), node.dtype, (), np.array(node.data, node.dtype))
    return node


def _read_only(array: Array) -> Host:
    """Its values, for where a change to them would be lost in silence."""
    values = np.asarray(array)
    values.flags.writeable = False
    return values


def _stand_in(array: Array) -> Host:
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def _computed(given: Any, convert: Callable[[Array], Host] = np.asarray) -> Any:
    """Replaces each lazy array by its values."""
    if isinstance(given, Array):
        return convert(given)
    if isinstance(given, dict):
        return {
            name: _computed(each, _read_only if name == "out" else convert)
            for name, each in given.items()
        }
    return (
        type(given)(_computed(e, convert) for e in given) if type(given) in (list, tuple) else given
    )


def _takes(
    function: Callable[..., Any], arguments: Sequence[Any], options: Mapping[str, Any]
) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError:
        return False
    return function in (_where, _clip) or (isinstance(arguments[0], Array) if arguments else False)


def _where(condition: Any, x: Any, y: Any, /) -> Array:
    return Array(_ufuncs.where(*map(_operand, (condition, x, y))))


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Array:
    limits = min if a_min is None else a_min, max if a_max is None else a_max
    return Array(_ufuncs.clip(asarray(a)._node, *(e if e is None else _operand(e) for e in limits)))


def _order_statistic(find: Callable[..., Any], *fixed: int) -> Callable[..., Any]:
    def with_share(a: Array, q: Any, axis: Axis = None, **options: Any) -> Any:
        return find(as_given(a), _computed(q), *fixed, axis=axis, **_computed(options))

    def without(a: Array, axis: Axis = None, **options: Any) -> Any:
        return find(as_given(a), axis=axis, **options)

    return with_share if fixed else without


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(Array, name) for name in _METHODS.split()},
    "amin": Array.min,
    "amax": Array.max,
    "astype": Array.astype,
    "clip": _clip,
    "count_nonzero": lambda a, axis=None: a.astype(bool).sum(axis),
    "median": _order_statistic(_statistics.median),
    "percentile": _order_statistic(_statistics.quantile, 100),
    "quantile": _order_statistic(_statistics.quantile, 1),
    "where": _where,
}
