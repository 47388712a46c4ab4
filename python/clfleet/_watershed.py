"""The watershed from markers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import asarray
from ._call import Call
from ._distance import transform
from ._entire import check_same_shape, deliver, entire, entire_mask, give, scratch
from ._errors import ArgumentError, UnsupportedError
from ._native import lib
from ._resident import fleet_for
from ._types import working_type
from ._values import as_size
from ._whole import Data


def watershed(
    image: ArrayLike, markers: ArrayLike, mask: ArrayLike | None = None, connectivity: int = 1
) -> Any:
    """Floods an image of 1 to 3 axes from `markers`, integers that are 0 elsewhere.

    Each element of `mask` gets a marker with the lowest pass to it, or 0 if none can reach it.
    Neighbours differ along at most `connectivity` axes. Of equal elements, the one nearer to a
    marker, in a straight line, counts as lower, and then the earlier one."""
    relief, seeds = entire(image), entire(markers)
    within = None if mask is None else entire_mask(mask)
    check_same_shape("markers", seeds, relief)
    if within is not None:
        check_same_shape("mask", within, relief)
    if not 1 <= relief.ndim <= 3:
        raise UnsupportedError(f"a watershed takes 1 to 3 axes, not {relief.ndim}")
    if seeds.dtype.kind not in "biu":
        raise ArgumentError(f"`markers` must be integers, not {seeds.dtype}")
    options = relief.ndim, as_size("connectivity", connectivity, 32)
    made = working_type(seeds.dtype)

    def fill(labels: Data) -> None:
        with (fleet := fleet_for(relief, seeds, within, labels)):
            ties = scratch(relief.shape, np.dtype(np.float32), True)
            unmarked = asarray(seeds) == 0
            if within is not None:
                unmarked |= asarray(within) == 0
            transform(entire_mask(unmarked), None, ties, None)
        with Call() as call:
            arrays = [give(call, fleet, each) for each in (relief, seeds, within, ties, labels)]
            call.own("launch", lib.clf_watershed, *arrays, *options)
            call.run()

    return deliver(fill, made, image, [], made, relief.shape)
