"""Passes to SciPy the calls to clfleet.ndimage that the devices can't serve."""

import functools
import importlib
import inspect
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ._array import Array, Resident, asarray
from ._errors import SciPyWarning, UnsupportedError, UnsupportedTypeError, outside_caller, warn
from ._help import Family, describe
from ._resident import DeviceArray, fleet_for
from ._stored import is_chunked, is_stored
from ._types import CODES

_P = ParamSpec("_P")
_R = TypeVar("_R")

# The parameters whose arrays SciPy writes.
_OUTPUTS = "output", "distances", "indices"

# That of each function, for the manual's table.
FAMILIES: dict[str, Family] = {}

_warned: set[str] = set()


def _warn_once(name: str, reason: str) -> None:
    """A program that runs on SciPy under `-W error` must not fail for its speed alone. So the
    warning is an error only if a filter names its class, and is otherwise shown."""
    if name in _warned:
        return
    try:
        warn(f"{name} is passed to SciPy, and runs on one core: {reason}", SciPyWarning)
    except SciPyWarning as warning:
        if any(each[0] == "error" and each[2] is SciPyWarning for each in warnings.filters):
            raise
        caller = outside_caller()[0]
        warnings.showwarning(warning, SciPyWarning, caller.f_code.co_filename, caller.f_lineno)
    _warned.add(name)


def _like(input: Any, result: Any) -> Any:
    """An image comes back as the kind of array that the input is."""
    if isinstance(result, tuple):
        return tuple(_like(input, each) for each in result)
    if not isinstance(input, Array) or getattr(result, "shape", None) != input.shape:
        return result
    if not isinstance(input, Resident) or result.dtype not in CODES:
        return asarray(result)
    with fleet_for(input):
        return Resident.from_array(result)


def _call_scipy(name: str, refusal: UnsupportedError, arguments: inspect.BoundArguments) -> Any:
    """SciPy gets NumPy's arrays. An output of another kind is assigned afterwards."""
    try:
        function = getattr(importlib.import_module("scipy.ndimage"), name)
    except ImportError:
        raise type(refusal)(f"{name} needs SciPy (`pip install scipy`): {refusal}") from None
    _warn_once(name, str(refusal))
    given = arguments.arguments
    input, copies = next(iter(given.values())), []
    for key, value in given.items():
        if key in _OUTPUTS and (isinstance(value, DeviceArray) or is_stored(value)):
            given[key] = np.zeros(value.shape, value.dtype)
            copies.append((given[key], value))
        elif isinstance(value, Array) or is_chunked(value):
            given[key] = np.asarray(asarray(value))
    result = function(*arguments.args, **arguments.kwargs)
    for copy, output in copies:
        asarray(copy).store(output)
    written = [*copies, *((given[key],) * 2 for key in _OUTPUTS if given.get(key) is not None)]
    return next((output for copy, output in written if result is copy), _like(input, result))


def served(family: Family, **parameters: str) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Makes a function one of clfleet.ndimage's. It gets its help, in which `parameters` replace
    the usual texts. Where it raises UnsupportedError, SciPy's function of that name is called."""

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def call(*given: _P.args, **options: _P.kwargs) -> _R:
            try:
                return function(*given, **options)
            except UnsupportedError as error:
                if isinstance(error, UnsupportedTypeError) and not family.passes_types:
                    raise
                refusal = error.with_traceback(None)
            result: _R = _call_scipy(function.__name__, refusal, signature.bind(*given, **options))
            return result

        call.__doc__ = describe(function, family, parameters)
        FAMILIES[function.__name__] = family
        return call

    return decorate
