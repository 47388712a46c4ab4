"""The text that the functions of clfleet.ndimage share in their help."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

_EACH = "One for all the filtered axes, or a sequence with one for each."

_PARAMETERS = {
    "input": "The array: NumPy's, a lazy or a resident one, or one in chunks, such as Zarr's.",
    "output": "An array of any kind to write, which may be the input, or the type of a new one. "
    "By default that is the input's. A new array is lazy or resident if the input is.",
    "mode": "What lies beyond the edge of a row `a b c d`, shown here on its left: 'reflect' "
    "(c b a), 'mirror' (d c b), 'nearest' (a a a), 'wrap' (b c d) or 'constant' (`cval`). "
    f"'grid-mirror' is 'reflect', 'grid-wrap' is 'wrap', and 'grid-constant' is 'constant'. "
    f"{_EACH}",
    "cval": "The value outside the array under the mode 'constant'.",
    "origin": "Moves the window off the element that it makes. At 0, that is the window's element "
    "`size // 2`. A positive origin shifts the result to higher indices, or in a convolution or a "
    f"dilation to lower ones. {_EACH}",
    "axes": "The axes to filter. By default, all.",
    "axis": "The axis to work along.",
    "size": f"The length of the window. {_EACH}",
    "footprint": "An array that is true for the window's elements that count. It replaces `size`.",
    "sigma": f"The Gaussian's standard deviation, in elements. 0 leaves an axis alone. {_EACH}",
    "order": f"0 blurs, and a greater number takes that derivative of the blur. {_EACH}",
    "truncate": "The Gaussian is cut off at so many sigmas from its centre.",
    "radius": f"Or at so many elements, if this is given. {_EACH}",
    "weights": "A real or complex array, with an axis for each filtered one.",
    "rank": "An index into the sorted window. A negative one counts from the greatest value.",
    "percentile": "From 0 to 100. A negative one counts down from 100.",
    "labels": "The number of the object that each element is in. By default all are one object.",
    "index": "The label to measure, or an array of several, which gives a result for each. By "
    "default, all the labels above 0 are one object.",
    "sampling": "The length of a step: one for all axes, or one for each. By default it is 1.",
    "return_distances": "Whether to work out the distances.",
    "return_indices": "Whether to work out where the nearest 0 is, with an image for each axis.",
    "distances": "An array to write the distances to, which are then not returned.",
    "indices": "An array of int32 to write those places to, which are then not returned.",
}

# In place of those, for a filter along one axis.
ONE_AXIS = {name: text.removesuffix(f" {_EACH}") for name, text in _PARAMETERS.items()} | {
    "sigma": "The Gaussian's standard deviation, in elements. It is above 0.",
    "weights": "A real or complex array of one axis.",
}

LAPLACIAN = {
    "mode": f"{_PARAMETERS['mode']} The derivative along an axis has that axis's on all sides.",
    "kwargs": "`truncate` or `radius`, as for `gaussian_filter` over all the axes.",
}
GRADIENT = LAPLACIAN | {
    "sigma": "The Gaussian's standard deviation, in elements: one, or one for each of the input's "
    "axes. As in SciPy, it also blurs along those that `axes` leaves out.",
    "axes": "The axes to take derivatives along. By default, all.",
}


class Family(NamedTuple):
    """What some functions have in common. `runs` says where, and `passed` which calls go to SciPy
    instead. An element type that the devices lack is an error, unless it `passes_types`."""

    runs: str
    passed: str
    differences: Sequence[str] = ()
    parameters: Mapping[str, str] = {}
    passes_types: bool = False


_ON_DEVICES = "On the devices"
_BEYOND = "An array or a window beyond the limits"
_ONE_VOLUME = "along more than 3 axes, or along 3 of which the last two are not neighbours"
_ROUNDS = "An integer output is rounded to nearest, once, where SciPy truncates after each axis."
_SINGLE = (
    "Arithmetic is in float32, unless the input or the output is float64, complex128 or an integer "
    "of 32 bits or more."
)
_PICKS = [
    "64-bit integers are exact, where SciPy goes through float64.",
    "A `cval` that the input's type can't hold is used as it is, and the result is rounded and "
    "saturated.",
    "A footprint may have a mode for each axis.",
]

LINEAR = Family(
    _ON_DEVICES,
    f"{_BEYOND}. Weights that are not finite, or that go {_ONE_VOLUME}",
    [
        _ROUNDS,
        "Out of an integer output's range, a derivative wraps round as in SciPy, and any other "
        "result saturates. Weights that add up to 0 count as a derivative.",
        _SINGLE,
        "A NaN spreads over the window and no further, and not under a weight of 0.",
        "Any of these filters may have a mode for each axis. A negative sigma is an error.",
    ],
)
EXTREMES = Family(_ON_DEVICES, _BEYOND, ["A NaN wins.", *_PICKS])
RANKS = Family(
    _ON_DEVICES,
    f"{_BEYOND}. A window {_ONE_VOLUME}",
    [
        "NaN sorts last, but wins at the least rank.",
        *_PICKS,
        "The holes in a footprint count in one dimension too.",
    ],
)
GREY = Family(
    _ON_DEVICES,
    f"{_BEYOND}. Heights that are not finite",
    [
        "A NaN wins.",
        *_PICKS,
        "Heights are not truncated for integers. The result is rounded and saturated, once.",
        "A type for `output` is never ignored.",
    ],
    {
        "structure": "The height of each element of the window, which an erosion subtracts and a "
        "dilation adds. By default all are 0. It replaces `size`."
    },
)
BINARY = Family(
    _ON_DEVICES,
    "An array or a structure beyond the limits",
    [
        "A resident input gives a resident array of uint8.",
        "A structure under which the result would cycle for ever is an error.",
    ],
    {
        "input": f"{_PARAMETERS['input']} Whatever is not 0 is true.",
        "output": "An array of any kind to write. Otherwise the result is of bools.",
        "structure": "An array that is true for the neighbours that count. By default, those are "
        "the element and all that share a face with it.",
        "structure1": "What must lie on true elements. By default, the element and all that share "
        "a face with it.",
        "structure2": "What must not. By default, the rest of the array `structure1`.",
        "origin1": _PARAMETERS["origin"],
        "origin2": "Likewise, for `structure2`. By default it is `origin1`.",
        "iterations": "How often each step is repeated. Under 1, it is until nothing changes.",
        "mask": "If it is given, only the elements that are true in it can change.",
        "border_value": "The value outside the array: 0 or 1.",
        "brute_force": "It picks one of SciPy's methods, and is ignored.",
    },
)
LABELS = Family(
    _ON_DEVICES,
    "A structure that links more than the last 3 axes",
    parameters={
        "structure": "A symmetric array with 3 elements along each axis, which says which "
        "neighbours touch. By default, those that share a face.",
        "output": "An array of any kind to write, or the type of a new one: by default int32, or "
        "int64 for a huge input. More objects than the type can hold is an error.",
    },
)
MEASUREMENTS = Family(
    _ON_DEVICES,
    "Complex numbers, masked arrays, and other types that the devices lack",
    [
        "Sums are float64, whatever the input's type.",
        "A NaN wins in a least or a greatest value. Of equal values, the first gives the position.",
    ],
    passes_types=True,
)
BOXES = Family(
    _ON_DEVICES,
    "",
    parameters={
        "input": "The labels, which are integers, in any kind of array.",
        "max_label": "The last label to look for. Under 1, it is the greatest that there is.",
    },
)
DISTANCES = Family(
    _ON_DEVICES,
    "More than 3 axes. Types that the devices lack",
    [
        "`distances` may be of float32 too.",
        "Of several zeros that are equally near, `indices` may name another.",
    ],
    passes_types=True,
)
RESAMPLING = Family(
    _ON_DEVICES,
    "An array beyond the limits",
    [
        "Orders 0 and 1 add in float32 if both types are that, or integers of up to 16 bits. An "
        "integer can then differ by 1.",
        "Above order 1, the border of 'nearest' and 'grid-constant' has no end, where SciPy's is "
        "12 elements deep. Under 'reflect' the spline meets the elements even on a short axis.",
        "A NaN or an infinity spoils values up to 49 elements away, and not whole lines.",
        "An axis that is neither scaled nor moved is copied.",
        "A place that is NaN, or beyond 2^40, gives `cval`. A matrix or a shift must be finite.",
        "An output of bools is rounded, where SciPy truncates.",
    ],
    {
        "order": "The degree of the spline that joins the elements: from 0, which takes the "
        "nearest, and 1, which is linear, to 5.",
        "mode": "What lies beyond the edge of a row `a b c d`, shown here on its left: "
        "'grid-constant' (`cval`), 'nearest' (a a a), 'mirror' (d c b), 'reflect' or 'grid-mirror' "
        "(c b a), or 'grid-wrap' (b c d). Under 'constant', any place past the middle of an outer "
        "element is `cval`. Under 'wrap', the first and the last element are at one place.",
        "cval": "The value outside the array under the modes 'constant' and 'grid-constant'.",
        "prefilter": "If false, the input is taken to be the spline's coefficients, as from "
        "`spline_filter`. Above order 1, any other input is then blurred.",
        "shift": "How far to move towards higher indices: one for all axes, or one for each.",
        "zoom": "The factor for the lengths: one for all axes, or one for each.",
        "grid_mode": "Whether an axis is measured between the far edges of its outer elements, and "
        "not between their middles.",
        "matrix": "It takes an index of the output to a place in the input.",
        "offset": "It is added to that place: one for all axes, or one for each.",
        "output_shape": "The shape of the result.",
        "angle": "In degrees, anticlockwise where the first of the two axes points down.",
        "reshape": "Whether the result grows to hold all of the input.",
        "coordinates": "An array whose first axis has a place along each of the input's axes.",
    },
)
SPLINES = RESAMPLING._replace(
    differences=[
        "An integer output is rounded, where SciPy truncates.",
        "A NaN or an infinity spoils values up to 49 elements away, and not whole lines.",
    ],
    parameters={
        "order": "The degree of the spline, up to 5.",
        "mode": "The mode that the coefficients will be resampled under, as for `shift`.",
        "output": "An array of any kind to write, or the type of a new one.",
    },
)
STRUCTURES = Family(
    "In NumPy",
    "",
    parameters={
        "rank": "The number of axes.",
        "connectivity": "From 1, for the neighbours that share a face, to `rank`, for all.",
        "structure": "An array that is true for the neighbours that count.",
        "iterations": "The number of erosions or dilations to stand for.",
        "origin": "That of the given structure: one for all axes, or one for each.",
    },
)
PASSED = Family(
    "In SciPy",
    "Every call",
    ["A lazy or a stored array is first computed whole, in host memory."],
    {
        "extra_arguments": "More arguments for the callback, after its own.",
        "extra_keywords": "Keyword arguments for the callback.",
    },
)


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title, "-" * len(title), *lines] if lines else []


def _wrapped(text: str, first: str, rest: str) -> str:
    return textwrap.fill(text, 88, initial_indent=first, subsequent_indent=rest)


def describe(function: Callable[..., Any], family: Family, own: Mapping[str, str]) -> str:
    """Its docstring, and then its parameters and how it differs from SciPy's."""
    texts = {**_PARAMETERS, **family.parameters, **own}
    names = inspect.signature(function).parameters
    notes = [*family.differences, *[f"Passed to SciPy: {family.passed}."] * bool(family.passed)]
    return "\n".join(
        [
            inspect.cleandoc(function.__doc__ or ""),
            *_section("Parameters", [f"{n}\n{_wrapped(texts[n], '    ', '    ')}" for n in names]),
            *_section("Differences from SciPy", [_wrapped(note, "- ", "  ") for note in notes]),
        ]
    )
