"""The table of an image's objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._call import Call
from ._entire import check_same_shape, entire, give
from ._native import ffi, lib
from ._resident import fleet_for
from ._results import new_result
from ._types import Host, working_type
from ._whole import Data

LABEL, AREA = lib.CLF_OBJECT_LABEL, lib.CLF_OBJECT_AREA
BOX = lib.CLF_OBJECT_BOX_START, lib.CLF_OBJECT_BOX_END
EXTREMES = lib.CLF_OBJECT_MIN, lib.CLF_OBJECT_MAX
PLACES = lib.CLF_OBJECT_ARGMIN, lib.CLF_OBJECT_ARGMAX
_ALONG_AXES = *BOX, lib.CLF_OBJECT_CENTROID, lib.CLF_OBJECT_CENTER_OF_MASS

_INTENSITIES = {
    "intensity_mean": lib.CLF_OBJECT_MEAN,
    "intensity_std": lib.CLF_OBJECT_STD,
    "intensity_min": lib.CLF_OBJECT_MIN,
    "intensity_max": lib.CLF_OBJECT_MAX,
}


def _read(call: Call, types: dict[int, Any], axes: int) -> dict[int, Host]:
    """The columns share one block, since fresh memory for each would cost more than the job."""
    table, found = call.state.table, {}
    rows = lib.clf_table_rows(table)
    counts = {which: axes if which in _ALONG_AXES else 1 for which in types}
    free = new_result((sum(counts.values()), rows), np.int64)
    for which, count in counts.items():
        own, free = free[:count], free[count:]
        columns = own.reshape(-1).view(types[which])[: own.size].reshape(own.shape)
        for axis, column in enumerate(columns):
            lib.clf_table_column(table, which, axis, 0, rows, ffi.from_buffer(column), call.error)
            call.check()
        found[which] = columns if which in _ALONG_AXES else columns[0]
    return found


def table_of(
    labels: Data | None, image: Data | None, wanted: Sequence[int], with_background: bool = False
) -> dict[int, Host]:
    """The label and the wanted properties of each object. Some have a row for each axis."""
    flags = sum(set(wanted)) | (lib.CLF_OBJECT_BACKGROUND if with_background else 0)
    fleet = fleet_for(labels, image)
    axes = max(each.ndim or 1 for each in (labels, image) if each is not None)
    types: dict[int, Any] = dict.fromkeys((AREA, *BOX, *PLACES), np.int64)
    types[LABEL] = np.uint8 if labels is None else working_type(labels.dtype)
    if image is not None:
        types |= dict.fromkeys(EXTREMES, working_type(image.dtype))
    with Call() as call:
        arrays = give(call, fleet, labels), give(call, fleet, image)
        call.own("launch", lib.clf_measure_objects, *arrays, flags)
        call.run()
        call.own("table", lib.clf_job_table, call.state.job)
        return _read(call, {each: types.get(each, float) for each in (LABEL, *wanted)}, axes)


def measure(labels: ArrayLike, image: ArrayLike | None = None) -> dict[str, Host]:
    """A table with a row for each label but 0, in one pass. `pandas.DataFrame` takes it.

    Its columns are scikit-image's: `label`, `area`, `centroid-0` and so on, `bbox-0` and so on, and
    with an image `intensity_mean`, `intensity_std`, `intensity_min` and `intensity_max`. If the
    image has channels, along one more last axis, each is a pass and has its own columns."""
    objects, values = entire(labels), None if image is None else entire(image)
    channels: dict[str, Data | None] = {"": values}
    if values is not None and values.shape[:-1] == objects.shape and values.size:
        channels = {f"-{i}": np.asarray(values)[..., i] for i in range(values.shape[-1])}
    elif values is not None:
        check_same_shape("image", values, objects)
    intensities = {} if values is None else _INTENSITIES
    wanted = [AREA, lib.CLF_OBJECT_CENTROID, *BOX, *intensities.values()]
    tables = {suffix: table_of(objects, each, wanted) for suffix, each in channels.items()}
    found = next(iter(tables.values()))
    boxes = [column for end in BOX for column in found[end]]
    return {
        "label": found[LABEL],
        "area": found[AREA],
        **{f"centroid-{i}": column for i, column in enumerate(found[lib.CLF_OBJECT_CENTROID])},
        **{f"bbox-{i}": column for i, column in enumerate(boxes)},
        **{
            name + suffix: table[which]
            for name, which in intensities.items()
            for suffix, table in tables.items()
        },
    }
