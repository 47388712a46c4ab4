"""A user's own kernel."""

import functools
import operator
import os
import re
import shlex
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from ._arguments import Local, Parameter, give_value
from ._call import Call, Handle
from ._errors import ArgumentError, in_our_words, text_of
from ._fleet import Fleet, current_fleet
from ._kernel_arrays import array_of, give_arrays
from ._native import ffi, lib
from ._outputs import Outputs
from ._resident import fleet_for
from ._types import CODES
from ._values import as_size, as_sizes, as_text

# Whether the text is a path, the text, the name and the options.
_Origin: TypeAlias = tuple[bool, bytes, bytes | None, bytes]

_Loaded: TypeAlias = tuple[Handle, list[Parameter]]

_DTYPES = {code: dtype for dtype, code in CODES.items()}

_NOT_ARRAYS = type(None), int, float, str, Local


def _parameter(kernel: Any, index: int) -> Parameter:
    code = ffi.new("clf_type *")
    dtype = _DTYPES[code[0]] if lib.clf_kernel_parameter_type(kernel, index, code) else None
    type_name = text_of(lib.clf_kernel_parameter_type_name(kernel, index))
    if re.fullmatch(r"half\d*", type_name):
        dtype = np.dtype(np.float16)
    name = text_of(lib.clf_kernel_parameter_name(kernel, index))
    kind = lib.clf_kernel_parameter_kind(kernel, index)
    size = lib.clf_kernel_parameter_size(kernel, index)
    return Parameter((name or str(index)).encode(), name, type_name, kind, dtype, size)


class _ByFleet(dict[weakref.ref[Fleet], _Loaded]):
    """An entry goes when its fleet does. A WeakKeyDictionary would remove it in Python, where an
    interrupt could stop that, and the kernel would then keep the fleet's threads alive."""

    def add(self, fleet: Fleet, loaded: _Loaded) -> None:
        remove: Any = functools.partial(operator.delitem, weakref.proxy(self))
        self[weakref.ref(fleet, remove)] = loaded


class Kernel:
    """A kernel of OpenCL C that was written for one device. Calling it runs it on all of them.

    `name` may be left out if the source has one kernel. `options` are OpenCL's build options, split
    as a shell would, and `defines` are macros. An error in the source is raised here."""

    def __init__(
        self,
        source: str,
        name: str | None = None,
        *,
        options: str = "",
        defines: Mapping[str, object] | None = None,
    ) -> None:
        self._open(False, as_text("source", source), name, options, defines)

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        options: str = "",
        defines: Mapping[str, object] | None = None,
    ) -> Self:
        """Reads the source from a file, beside which it may include others."""
        kernel, where = cls.__new__(cls), as_text("path", os.fsencode(Path(path).absolute()))
        kernel._open(True, where, name, options, defines)
        return kernel

    def _open(
        self,
        is_path: bool,
        text: bytes,
        name: str | None,
        options: str,
        defines: Mapping[str, object] | None,
    ) -> None:
        words = [as_text("options", options)]
        for macro, value in (defines or {}).items():
            if not re.fullmatch(r"[A-Za-z_]\w*", macro, re.ASCII):
                raise ArgumentError(f"{macro!r} is not the name of a macro")
            value = int(value) if isinstance(value, bool | np.bool_) else value
            words.append(as_text("defines", shlex.quote(f"-D{macro}={value}")))
        chosen = None if name is None else as_text("name", name)
        self.__setstate__((is_path, text, chosen, b" ".join(words)))
        self._load(current_fleet())

    def __getstate__(self) -> _Origin:
        return self._origin

    def __setstate__(self, origin: _Origin) -> None:
        self._origin = origin
        self._loaded = _ByFleet()

    def _load(self, fleet: Fleet) -> _Loaded:
        if loaded := self._loaded.get(weakref.ref(fleet)):
            return loaded
        with Call() as call:
            is_path, text, name, options = self._origin
            chosen = ffi.NULL if name is None else name
            lib.glue_load(call.state, fleet._handle.pointer, is_path, text, chosen, options)
            handle = Handle(call, "kernel")
            kernel = handle.pointer
            count = lib.clf_kernel_parameter_count(kernel)
            loaded = handle, [_parameter(kernel, i) for i in range(count)]
            self._loaded.add(fleet, loaded)
        return loaded

    def __call__(
        self,
        global_size: int | Sequence[int],
        /,
        *arguments: Any,
        local: int | Sequence[int] | None = None,
        global_offset: int | Sequence[int] | None = None,
        axis: int | None = None,
        per_plane: int | None = None,
        wide_index: bool = False,
        trust: bool = False,
        check: bool = False,
        **named: Any,
    ) -> Any:
        """Runs the kernel over a range, given with x first as OpenCL takes it, and waits.

        Arguments go by position or by the parameter's name. A pointer takes an array, which is read
        and changed in place, or None, or an `In`, `Out`, `InOut` or `Sum`. The others take numbers
        or a `Local`. It returns the array that it made for an empty `Out()`, or a tuple of several.

        `local` is the size of a work-group, `global_offset` the first global id, and `axis` the
        dimension to cut. `per_plane` is the number of planes in a stack, on each of which the
        kernel runs. `wide_index` says that it indexes with 64 bits. `trust` takes the declarations
        as true, and `check` first tests them."""
        options = local, global_offset, axis, per_plane, wide_index, trust
        with Call() as call:
            outputs = self._launch(call, global_size, arguments, named, *options)
            if check:
                call.run(lib.glue_check)
            call.run()
        outputs.write_back()
        return outputs.made

    def explain(self, global_size: int | Sequence[int], /, *arguments: Any, **named: Any) -> str:
        """Says what a call with these arguments would touch, and how it would be split, or why not.

        Nothing is run."""
        named.pop("check", None)
        options = {name: named.pop(name) for name in _OPTIONS if name in named}
        with Call() as call:
            self._launch(call, global_size, arguments, named, **options)
            text = call.own("explanation", lib.clf_launch_explain, call.state.launch)
            call.check()
            return in_our_words(text)

    def _launch(
        self,
        call: Call,
        global_size: int | Sequence[int],
        arguments: tuple[Any, ...],
        named: dict[str, Any],
        local: int | Sequence[int] | None = None,
        global_offset: int | Sequence[int] | None = None,
        axis: int | None = None,
        per_plane: int | None = None,
        wide_index: bool = False,
        trust: bool = False,
    ) -> Outputs:
        """Makes the call's launch."""
        fleet = fleet_for(*map(array_of, (*arguments, *named.values())))
        kernel, parameters = self._load(fleet)
        if named or len(arguments) != len(parameters):
            arguments = _in_order(parameters, arguments, named)
        items = as_sizes("global_size", global_size)
        launch = call.own("launch", lib.clf_launch_new, kernel.pointer, len(items), items)
        call.check()
        if local is not None:
            lib.clf_launch_local(launch, _for_range("local", local, items))
        if global_offset is not None:
            lib.clf_launch_global_offset(launch, _for_range("global_offset", global_offset, items))
        if axis is not None:
            lib.clf_launch_axis(launch, as_size("axis", axis, 32))
        if per_plane is not None:
            if isinstance(per_plane, bool) or per_plane == 0:
                raise ArgumentError(f"`per_plane` is the number of planes, not {per_plane}")
            lib.clf_launch_per_plane(launch, as_size("per_plane", per_plane))
        if wide_index:
            lib.clf_launch_wide_index(launch)
        if trust:
            lib.clf_launch_trust(launch)
        arrays = []
        for parameter, argument in zip(parameters, arguments, strict=True):
            if parameter.kind == lib.CLF_PARAMETER_ARRAY and not isinstance(argument, _NOT_ARRAYS):
                arrays.append((parameter, argument))
            else:
                give_value(launch, parameter, argument)
        return give_arrays(call, fleet, arrays, per_plane)


_OPTIONS = list(Kernel.__call__.__kwdefaults__ or ())


def _for_range(name: str, value: int | Sequence[int], items: list[int]) -> list[int]:
    if len(sizes := as_sizes(name, value)) != len(items):
        raise ArgumentError(f"`{name}` has {len(sizes)} sizes, the range {len(items)}")
    return sizes


def _in_order(
    parameters: list[Parameter], arguments: tuple[Any, ...], named: dict[str, Any]
) -> tuple[Any, ...]:
    names = [parameter.name for parameter in parameters]
    rest = names[len(arguments) :]
    if len(arguments) > len(names):
        fault = f"{len(arguments)} arguments were given"
    elif extra := [name for name in named if name not in rest]:
        fault = f"`{extra[0]}` is {'given twice' if extra[0] in names else 'not one of them'}"
    elif missing := [name for name in rest if name not in named]:
        fault = f"`{missing[0]}` is missing"
    else:
        return *arguments, *(named[name] for name in rest)
    raise TypeError(f"the kernel takes ({', '.join(names)}), and {fault}")
