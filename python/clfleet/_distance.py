"""scipy.ndimage's exact distance transform."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._call import Call
from ._entire import deliver, entire_mask, give
from ._errors import ArgumentError, UnsupportedError
from ._fallback import served
from ._filtering import is_target
from ._help import DISTANCES
from ._native import ffi, lib
from ._resident import fleet_for
from ._whole import Data

_MOST_AXES = 3
_I32, _F32, _F64 = np.dtype(np.int32), np.dtype(np.float32), np.dtype(np.float64)


def transform(mask: Data, sampling: Any, distances: Data | None, indices: Data | None) -> None:
    axes, fleet = max(mask.ndim, 1), fleet_for(mask, distances, indices)
    with Call() as call:
        arrays = [give(call, fleet, each) for each in (mask, distances, indices)]
        call.own("launch", lib.clf_distance, *arrays, axes, sampling or ffi.NULL)
        call.run()


def _check_output(name: str, array: Any, is_wanted: bool, types: Sequence[np.dtype[Any]]) -> None:
    if not is_target(array):
        return
    if not is_wanted:
        raise ArgumentError(f"`return_{name}` must be true if `{name}` is given")
    if array.dtype.newbyteorder("=") not in types:
        raise ArgumentError(
            f"`{name}` must be of {' or '.join(map(str, types))}, not {array.dtype}"
        )


@served(DISTANCES)
def distance_transform_edt(
    input: ArrayLike,
    sampling: float | Sequence[float] | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Each element's exact distance to the nearest 0, and where that is."""
    if not return_distances and not return_indices:
        raise ArgumentError("`return_distances` or `return_indices` must be true")
    _check_output("distances", distances, return_distances, [_F64, _F32])
    _check_output("indices", indices, return_indices, [_I32])
    mask = entire_mask(input)
    shape = mask.shape or (1,)
    if len(shape) > _MOST_AXES:
        raise UnsupportedError(f"distances take 1 to {_MOST_AXES} axes, not {len(shape)}")
    lengths = np.asarray(1 if sampling is None else sampling, float)
    if lengths.shape not in ((), (len(shape),)):
        raise ArgumentError(f"`sampling` has {lengths.size} values, for {len(shape)} axes")
    steps = np.broadcast_to(lengths, len(shape)).tolist()
    results = []

    def with_indices(values: Data | None) -> None:
        if not return_indices:
            transform(mask, steps, values, None)
            return
        wanted, inputs = indices if is_target(indices) else _I32, [mask, values]
        layout = (len(shape), *shape)
        found = deliver(
            lambda to: transform(mask, steps, values, to), _I32, input, inputs, wanted, layout
        )
        results.extend([] if is_target(indices) else [found])

    if not return_distances:
        with_indices(None)
    elif is_target(distances):
        deliver(with_indices, distances.dtype.newbyteorder("="), input, [mask], distances, shape)
    else:
        found = deliver(with_indices, _F64, input, [mask], _F64, shape)
        results.insert(0, found)
    return tuple(results) if len(results) == 2 else results[0] if results else None
