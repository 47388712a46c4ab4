"""The library's resampling: what a box of an output needs of its source, and making that box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._boxes import Box, Shape, shape_of
from ._call import Call
from ._errors import ArgumentError
from ._fleet import Fleet
from ._layouts import packed_copy
from ._native import ffi, lib
from ._operands import target, wrap
from ._resident import DeviceArray
from ._types import Host, is_direct, working_type

# For each of SciPy's modes: the border, and whether the array ends at its outer elements' middles.
_MODES = {
    "constant": (lib.CLF_BORDER_CONSTANT, True),
    "grid-constant": (lib.CLF_BORDER_CONSTANT, False),
    "nearest": (lib.CLF_BORDER_NEAREST, False),
    "reflect": (lib.CLF_BORDER_REFLECT, False),
    "grid-mirror": (lib.CLF_BORDER_REFLECT, False),
    "mirror": (lib.CLF_BORDER_MIRROR, False),
    "wrap": (lib.CLF_BORDER_WRAP, True),
    "grid-wrap": (lib.CLF_BORDER_WRAP, False),
}


@dataclass(frozen=True)
class Spline:
    """Its fields, and a Mapping's, are those of clf_resampling."""

    order: int
    mode: str
    cval: Any = 0.0
    prefilters: bool = False
    gives_coefficients: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.order <= lib.CLF_MAX_SPLINE_ORDER:
            raise ArgumentError(f"`order` is 0 to {lib.CLF_MAX_SPLINE_ORDER}, not {self.order}")
        if not isinstance(self.mode, str) or self.mode not in _MODES:
            raise ArgumentError(f"`mode` is one of {', '.join(_MODES)}, not {self.mode!r}")

    @property
    def meets_elements(self) -> bool:
        """Whether at a whole number it has that element's value."""
        return self.order <= 1 or bool(self.prefilters)


def _direct(array: Host | DeviceArray) -> Host | DeviceArray:
    """A source is read in any order, so it can't be converted as a stream."""
    if isinstance(array, DeviceArray) or is_direct(array):
        return array
    return packed_copy(array, working_type(array.dtype))


@dataclass(frozen=True, eq=False)
class Mapping:
    """`shape` is the whole source's."""

    spline: Spline
    shape: Shape
    matrix: Any = None
    shift: Any = None
    offset: Any = None
    along: Any = None

    def _describe(self, call: Call, **starts: list[int]) -> Any:
        def held(element: str, dtype: type, values: Any) -> Any:
            if values is None:
                return ffi.NULL
            call.held.append(ffi.from_buffer(f"{element}[]", np.array(values, dtype, order="C")))
            return call.held[-1]

        spline, sizes = self.spline, {"shape": self.shape, **starts}
        border, ends_at_middles = _MODES[spline.mode]
        fields = {
            "order": spline.order,
            "prefilters": bool(spline.prefilters),
            "gives_coefficients": spline.gives_coefficients,
            "border": border,
            "constant": spline.cval,
            "ends_at_middles": ends_at_middles,
            "along": held("bool", bool, self.along),
            **{n: held("double", float, getattr(self, n)) for n in ("matrix", "shift", "offset")},
            **{name: held("size_t", np.uintp, values) for name, values in sizes.items()},
        }
        return ffi.new("clf_resampling *", fields)

    def needs(self, box: Box) -> list[list[range]]:
        """Along each of the source's axes: one span, or one at its end and one at its start."""
        starts, counts = (ffi.new("size_t[]", len(self.shape)) for _ in range(2))
        with Call() as call:
            how = self._describe(call, dst_start=[span.start for span in box])
            axes = len(self.shape), len(box)
            lib.clf_resampling_needs(how, *axes, shape_of(box), starts, counts, call.error)
            call.check()
        return [
            [range(at, min(at + count, n)), *([range(at + count - n)] if at + count > n else [])]
            for at, count, n in zip(starts, counts, self.shape, strict=True)
        ]

    def make(
        self,
        fleet: Fleet,
        pieces: list[list[range]],
        src: Host | DeviceArray,
        box: Box,
        dst: Host | DeviceArray,
    ) -> None:
        """`src` has those pieces of the source joined, and `dst` is that box of the output."""
        with Call() as call:
            how = self._describe(
                call,
                src_start=[each[0].start for each in pieces],
                dst_start=[span.start for span in box],
            )
            arrays = wrap(call, fleet, _direct(src)), target(call, fleet, dst)
            call.own("launch", lib.clf_resample, how, *arrays)
            call.run()

    def sample(
        self,
        fleet: Fleet,
        starts: list[int],
        src: Host | DeviceArray,
        points: Host | DeviceArray,
        dst: Host | DeviceArray,
    ) -> None:
        """At those coordinates, from a part of the source that starts there."""
        with Call() as call:
            how = self._describe(call, src_start=starts)
            inputs = [wrap(call, fleet, _direct(each)) for each in (src, points)]
            call.own("launch", lib.clf_resample_at, how, *inputs, target(call, fleet, dst))
            call.run()
