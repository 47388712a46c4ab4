"""What `clfleet filter` must give, by SciPy, NumPy and scikit-image.

A step maps the least and the greatest value that each element may have. These are the same for
exact steps, and arithmetic moves them apart by its rounding error. So a threshold in a chain may go
either way only where a value is that close to its level."""

import math
from functools import partial

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import ball, disk

PADDING = {
    "reflect": "symmetric",
    "nearest": "edge",
    "mirror": "reflect",
    "wrap": "wrap",
    "constant": "constant",
}
BORDERS = list(PADDING)
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
ORDERED = {
    "median": ndimage.median_filter,
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
}
LUMA = [0.2126, 0.7152, 0.0722]


def bordered(function, values, reach, border):
    """SciPy's own `reflect` goes wrong far outside an array, so NumPy makes the border."""
    padded = np.pad(values, [(n, n) for n in reach], PADDING[border])
    inside = [slice(n, n + length) for n, length in zip(reach, values.shape, strict=True)]
    return function(padded)[tuple(inside)]


def by_rank(name, footprint, values):
    """SciPy goes through doubles, and does not order NaN, so it is given ranks."""
    levels, ranks = np.unique(values, return_inverse=True)
    function = partial(ORDERED[name], footprint=footprint)
    result = levels[function(ranks.reshape(values.shape))]
    if name == "erode" and values.dtype.kind == "f":
        result[~function(~np.isnan(values))] = np.nan
    return result


def range_of(dtype):
    if np.dtype(dtype).kind == "f":
        return 0.0, 1.0
    return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)


def is_above(values, level):
    return values > (values.dtype.type(level) if values.dtype.kind == "f" else math.floor(level))


class Reference:
    def __init__(self, image, output_type, border, has_channels):
        self.low = self.high = image
        self.border, self.has_channels = border, has_channels
        self.range = range_of(image.dtype)
        in_f64 = any(t.itemsize > 2 and t != np.float32 for t in (image.dtype, output_type))
        self.precision = 1e-14 if in_f64 else 3e-6

    def on_axes(self, values, neutral):
        """Places the values for x, for y,x or for z,y,x among the array's axes."""
        values = [*values, *[neutral] * self.has_channels][-self.low.ndim :]
        return [neutral] * (self.low.ndim - len(values)) + values

    def window(self, text, kind, neutral):
        values = [kind(value) for value in text.split(",")]
        return self.on_axes(values * 2 if len(values) == 1 else values, neutral)

    def middle_and_error(self):
        """The error includes that of one more step of arithmetic."""
        low, high = self.low.astype(float), self.high.astype(float)
        largest = max(abs(low).max(), abs(high).max())
        return (low + high) / 2, (high - low) / 2 + self.precision * largest

    def linear(self, function, magnitude, reach):
        """`magnitude` is `function` with the sign taken off each weight."""
        middle, error = self.middle_and_error()
        middle = bordered(function, middle, reach, self.border)
        error = bordered(magnitude, error, reach, self.border)
        return middle - error, middle + error

    def gray(self, _):
        self.has_channels = False
        if self.low.shape[-1] < 3:
            return self.low[..., 0], self.high[..., 0]
        middle, error = (values[..., :3] @ LUMA for values in self.middle_and_error())
        return middle - error, middle + error

    def gaussian(self, text):
        sigmas = self.window(text, float, 0)
        blur = partial(ndimage.gaussian_filter, sigma=sigmas)
        return self.linear(blur, blur, [int(4 * sigma + 0.5) for sigma in sigmas])

    def highpass(self, text):
        middle, error = self.middle_and_error()
        low, high = self.gaussian(text)
        return middle - error - high, middle + error - low

    def project(self, kind):
        if kind in ("max", "min"):
            low, high = (getattr(np, kind)(values, 0) for values in (self.low, self.high))
            return low, low if self.high is self.low else high
        middle, error = (getattr(np, kind)(values, 0) for values in self.middle_and_error())
        return middle - error, middle + error

    def box(self, text):
        size = self.window(text, int, 1)
        mean = partial(ndimage.uniform_filter, size=size)
        return self.linear(mean, mean, [n // 2 for n in size])

    def convolve(self, path):
        weights = np.load(path).astype(float)
        weights = weights.reshape(self.on_axes(weights.shape, 1))
        functions = (partial(ndimage.convolve, weights=w) for w in (weights, abs(weights)))
        return self.linear(*functions, [n // 2 for n in weights.shape])

    def ordered(self, name, text):
        shape, _, radius = text.partition(":")
        if radius:
            footprint = {"disk": disk, "ball": ball}[shape](int(radius))
            footprint = footprint.reshape(self.on_axes(footprint.shape, 1))
        else:
            footprint = np.ones(self.window(text, int, 1))
        function, reach = partial(by_rank, name, footprint), [n // 2 for n in footprint.shape]
        low = bordered(function, self.low, reach, self.border)
        if self.high is self.low:
            return low, low
        return low, bordered(function, self.high, reach, self.border)

    def open(self, text):
        self.apply(f"erode={text}")
        return self.ordered("dilate", text)

    def close(self, text):
        self.apply(f"dilate={text}")
        return self.ordered("erode", text)

    def tophat(self, text):
        low, high = (values.astype(np.longdouble) for values in (self.low, self.high))
        least, most = self.open(text)
        return low - most, high - least

    def sobel(self, text):
        size = self.window(text or "3", int, 1)
        axes = [axis for axis, n in enumerate(size) if n == 3]

        def magnitude(values):
            squares = 0
            for axis in axes:
                slope = values
                for other in axes:
                    weights = [-1, 0, 1] if other == axis else [1, 2, 1]
                    slope = ndimage.correlate1d(slope, weights, other)
                squares += slope**2
            return np.sqrt(squares)

        most = math.sqrt(len(axes)) * 2 * 4 ** (len(axes) - 1)
        reach = [n // 2 for n in size]
        return self.linear(magnitude, lambda e: most * ndimage.maximum_filter(e, size), reach)

    def gain(self, text):
        scale, offset, *_ = *map(float, text.split(",")), 0
        middle, error = self.middle_and_error()
        middle, error = scale * middle + offset, abs(scale) * error + self.precision * abs(offset)
        return middle - error, middle + error

    def gamma(self, text):
        least, span = self.range[0], self.range[1] - self.range[0]
        low, high = (
            np.maximum((values.astype(float) - least) / span, 0) ** float(text)
            for values in (self.low, self.high)
        )
        error = self.precision * np.maximum(high, 1)
        return least + span * (low - error), least + span * (high + error)

    def threshold(self, text):
        self.range = range_of("u1")
        if text != "otsu":
            least = most = float(text)
        elif self.high is self.low:
            least = most = threshold_otsu(self.low[np.isfinite(self.low)])
        else:
            middle, error = self.middle_and_error()
            least, most = threshold_otsu(middle.ravel()) + np.array([-1, 1]) * error.max()
        return is_above(self.low, most) * np.uint8(255), is_above(self.high, least) * np.uint8(255)

    def apply(self, step):
        name, _, text = step.removeprefix("--").partition("=")
        method = partial(self.ordered, name) if name in ORDERED else getattr(self, name)
        self.low, self.high = method(text)


def converted(values, dtype):
    """To a long double, which holds every 64-bit integer, by way of `dtype`."""
    if dtype.kind == "f":
        return values.astype(dtype).astype(np.longdouble)
    limits = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype).astype(np.longdouble)
    return np.rint(np.nan_to_num(values.astype(np.longdouble))).clip(*limits)


def assert_follows(result, image, arguments):
    """`arguments` are the command's, with each option as one word."""
    options = dict(word.partition("=")[::2] for word in arguments if word.startswith("--"))
    steps = [word for word in arguments if not word.startswith("--")]
    dtype = image.dtype
    for step in steps:
        if step.startswith("threshold"):
            dtype = np.dtype("u1")
        elif step.startswith("highpass"):
            dtype = np.result_type(dtype, "f4")
    if name := options.get("--type"):
        dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    has_channels = image.ndim == 4 or "--channels-last" in options
    reference = Reference(image, dtype, options.get("--border", "reflect"), has_channels)
    for step in ["gray"] * ("--gray" in options and has_channels) + steps:
        reference.apply(step)

    case = f"{' '.join(arguments)} on {image.dtype} {image.shape}"
    assert (result.dtype, result.shape) == (dtype, reference.low.shape), case
    low, high = converted(reference.low, dtype), converted(reference.high, dtype)
    wrong = np.argwhere(~((low <= result) & (result <= high) | np.isnan(low) & np.isnan(result)))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        raise AssertionError(
            f"{case}: {len(wrong)} wrong; {at} is {result[at]}, not {low[at]} to {high[at]}"
        )
