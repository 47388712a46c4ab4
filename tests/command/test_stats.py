"""`clfleet stats` against NumPy, and against exact arithmetic."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
import tifffile
from step_reference import TYPES

SHAPES = [(1, 1), (1, 4099), (4099, 1), (127, 131), (3, 101, 67), (2, 31, 37, 3), (65537,)]


def stats(clfleet, data, *arguments, **variables):
    np.save("in.npy", data)
    result = clfleet("stats", "in.npy", "--json", "--report=report.json", *arguments, **variables)
    return json.loads(result.stdout, parse_constant=pytest.fail)


def random_data(generator, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return generator.normal(generator.normal(), 10, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)


def exact_moments(values):
    """The sum, the sum of magnitudes and the standard deviation."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    unit = max(denominator for _, denominator in ratios)
    whole = [numerator * (unit // denominator) for numerator, denominator in ratios]
    spread = len(whole) * sum(number**2 for number in whole) - sum(whole) ** 2
    deviation = Fraction(math.isqrt(spread << 128), len(whole) * unit << 64)
    return Fraction(sum(whole), unit), Fraction(sum(map(abs, whole)), unit), float(deviation)


def assert_agrees(found, data, bins=0):
    """Leaves NaN out."""
    values = data[data == data]
    total, size, deviation = exact_moments(values)
    assert [found[key] for key in ("count", "min", "max", "argmin", "argmax")] == [
        values.size,
        values.min().item(),
        values.max().item(),
        np.nanargmin(data),
        np.nanargmax(data),
    ]
    error = Fraction({"f4": 1e-12, "f8": 1e-28}.get(data.dtype.str[1:], 0)) * size
    assert isinstance(found["sum"], float) == (data.dtype.kind == "f")
    assert abs(Fraction(found["sum"]) - total) <= error + (math.ulp(total) / 2 if error else 0)
    mean = total / values.size
    assert abs(Fraction(found["mean"]) - mean) <= error / values.size + math.ulp(mean)
    precision = 2e-7 if data.dtype == np.float32 else 1e-15
    assert found["std"] == pytest.approx(deviation, rel=precision, abs=0)
    assert found.get("histogram") == (np.histogram(values, bins)[0].tolist() if bins else None)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_and_shape_agrees_with_numpy(clfleet, monkeypatch, dtype):
    if dtype in ("i1", "u8", "f4"):  # Each device builds kernels of its own.
        monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    generator = np.random.default_rng(TYPES.index(dtype))
    for shape in SHAPES:
        data = random_data(generator, shape, dtype)
        bins = int(generator.choice([1, 7, 256, 1000, 65536])) if data.size > 1 else 0
        options = generator.choice(["--tile=1", "--tile=3", "--schedule=static", "--devices=0"])
        histogram = [f"--histogram={bins}"] if bins else []
        copies = str(generator.integers(2))
        found = stats(
            clfleet, data, "--devices=all", options, *histogram, CLFLEET_FORCE_COPY=copies
        )
        assert_agrees(found, data, bins)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("kernels", "dtype", "bins"),
    [
        ("gpu", "i1", 300),
        ("gpu", "u2", 10007),
        ("gpu", "i8", 300),
        ("gpu", "f4", 300),
        ("gpu", "f8", 10007),
        ("plain", "f8", 300),
    ],
)
def test_other_kernels_give_the_same_digits_with_no_race(clfleet, request, kernels, dtype, bins):
    data = random_data(np.random.default_rng(1), 35003 // np.dtype(dtype).itemsize, dtype)
    found = stats(clfleet, data, f"--histogram={bins}")
    assert_agrees(found, data, bins)
    request.getfixturevalue("oclgrind")
    result = clfleet("stats", "in.npy", "--json", f"--histogram={bins}", CLFLEET_KERNELS=kernels)
    assert (json.loads(result.stdout), result.stderr) == (found, "")


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_device_without_doubles_takes_its_share(clfleet, several_devices, dtype):
    data = random_data(np.random.default_rng(2), (509, 401), dtype)
    found = stats(clfleet, data, "--devices=all", "--tile=2", "--histogram=99")
    assert all(device["tiles"] and not device["failed"] for device in clfleet.report()["devices"])
    assert found == stats(clfleet, data, "--histogram=99")
    assert_agrees(found, data, 99)


def test_llvmpipe_adds_floats_of_every_magnitude(clfleet, several_devices):
    generator = np.random.default_rng(7)
    spread = generator.normal(size=9001) * 10.0 ** generator.uniform(-30, 30, 9001)
    for values in ([1, 1e-20], [2.2e9, 1], spread):
        data = np.array(values, "f4")
        found = stats(clfleet, data, "--devices=name:llvmpipe")
        assert_agrees(found, data)
        assert found == stats(clfleet, data)


def test_f64_needs_a_device_with_doubles(clfleet, several_devices):
    np.save("in.npy", np.ones(5))
    assert "has no f64" in clfleet.fails(1, "stats", "in.npy", "--devices=name:llvmpipe")


def test_twenty_million_ones(clfleet):
    found = stats(clfleet, np.ones(20_000_000, "f4"))
    assert (found["sum"], found["mean"], found["std"]) == (20_000_000, 1, 0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_that_are_hard_to_add(clfleet, dtype):
    generator, limits = np.random.default_rng(3), np.finfo(dtype)
    noise = generator.normal(size=30011)
    cases = {
        "a mean as large as the type allows": noise * 4 + 1 / limits.eps,
        "a constant": np.full(30011, 0.1),
        "an outlier first": np.r_[1000.3, np.full(30010, 0.1)],
        "every magnitude": noise * 10.0 ** generator.uniform(-30, 30, 30011),
        "squares that overflow": noise * np.sqrt(limits.max),
        "squares that underflow": noise * np.sqrt(limits.tiny) / 1e6,
        "denormals": np.round(noise * 100) * limits.smallest_subnormal,
        "sums that overflow on the way": np.r_[[limits.max] * 5000, [limits.min] * 5000, 1e30],
    }
    for name, values in cases.items():
        print(name)
        data = values.astype(dtype)
        found = stats(clfleet, data)
        assert_agrees(found, data)
        assert found == stats(clfleet, data, "--tile=3", CLFLEET_KERNELS="gpu")


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "u8", "i8"])
def test_integers_at_their_limits_add_exactly(clfleet, dtype):
    for value in (np.iinfo(dtype).min, np.iinfo(dtype).max):
        data = np.full(40009, value, dtype)
        found = stats(clfleet, data)
        assert found["sum"] == value * 40009
        assert_agrees(found, data)


def test_the_first_of_ties_wins_across_tiles(clfleet):
    data = np.ones(50000, "f4")
    data[[4095, 4096, 20000, 49999]] = 0.0, -0.0, -0.0, 0.0
    data[[12290, 12289, 45000]] = 2
    found = stats(clfleet, data, "--tile=1")
    assert (found["argmin"], found["argmax"]) == (4095, 12289)


def test_nan_wins_unless_it_is_skipped(clfleet):
    data = np.array([np.nan, -0.5, np.nan, 0], "f4")
    spoilt = dict.fromkeys(["min", "max", "sum", "mean", "std"], "nan")
    assert stats(clfleet, data) == {**spoilt, "count": 4, "argmin": 0, "argmax": 0}
    assert "--skip-nan" in clfleet.fails(1, "stats", "in.npy", "--histogram=4")
    assert_agrees(stats(clfleet, data, "--skip-nan", "--histogram=4"), data, 4)

    data = np.full(10, np.nan, "f4")
    assert stats(clfleet, data) == {**spoilt, "count": 10, "argmin": 0, "argmax": 0}
    nothing = {"count": 0, "sum": 0, "argmin": None, "argmax": None, "histogram": [0, 0]}
    assert stats(clfleet, data, "--skip-nan", "--histogram=2") == spoilt | nothing


@pytest.mark.parametrize(("dtype", "kernels"), [("f4", "gpu"), ("f8", "")])
def test_scattered_nans_of_either_sign(clfleet, monkeypatch, dtype, kernels):
    monkeypatch.setenv("CLFLEET_KERNELS", kernels)
    generator = np.random.default_rng(4)
    data = random_data(generator, 70001, dtype)
    data[generator.integers(9000, 70001, 9000)] = generator.choice([np.nan, -np.nan], 9000)
    data[20000:40000] = np.nan
    found = stats(clfleet, data, "--tile=2")
    assert (found["min"], found["argmin"], found["argmax"]) == ("nan", *[data.argmin()] * 2)
    found = stats(clfleet, data, "--tile=2", "--skip-nan", "--histogram=50")
    assert_agrees(found, data, 50)


def test_infinities_are_strings(clfleet):
    data = np.zeros(9000, "f4")
    data[5] = np.inf
    found = stats(clfleet, data)
    assert [found[key] for key in ("max", "sum", "mean", "std")] == ["inf", "inf", "inf", "nan"]
    assert stats(clfleet, -data)["sum"] == "-inf"
    data[8000] = -np.inf
    found = stats(clfleet, data)
    assert (found["min"], found["argmin"], found["sum"]) == ("-inf", 8000, "nan")
    assert "not finite" in clfleet.fails(1, "stats", "in.npy", "--histogram=4")


@pytest.mark.parametrize("dtype", ["u1", "i2", "u8", "i8", "f4", "f8"])
def test_values_on_and_beside_the_edges_go_where_numpy_puts_them(clfleet, dtype):
    generator = np.random.default_rng(5)
    for bins in (3, 255, 4099):
        ends = random_data(generator, 2, dtype)
        edges = np.histogram_bin_edges(ends, bins)[1:-1].astype(dtype)
        if ends.dtype.kind == "f":
            near = [edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)]
        else:
            steps = np.array([0, 1, 255, 256, 257, 511, 512, 513, 1023, 1024, 1025]).astype(dtype)
            near = [edges + steps[:, None], edges - steps[:, None]]
        data = np.concatenate([ends, *near], axis=None).clip(ends.min(), ends.max())
        found = stats(clfleet, data, f"--histogram={bins}")
        assert found["histogram"] == np.histogram(data, bins)[0].tolist()


def test_histograms_of_narrow_and_of_vast_ranges(clfleet):
    assert stats(clfleet, np.full(9, 200, "u1"), "--histogram=3")["histogram"] == [0, 9, 0]
    vast = np.array([-3e38, -1, 1, 2e38, 3e38], "f4")
    assert stats(clfleet, vast, "--histogram=4")["histogram"] == [1, 1, 1, 2]
    np.save("in.npy", np.array([1, 1.0000001], "f4"))
    assert "too narrow a range for 9 bins" in clfleet.fails(1, "stats", "in.npy", "--histogram=9")


def test_an_empty_array(clfleet):
    missing = dict.fromkeys(["min", "max", "argmin", "argmax"])
    expected = {**missing, "count": 0, "sum": 0, "mean": "nan", "std": "nan", "histogram": [0, 0]}
    assert stats(clfleet, np.zeros((0, 5), "f4"), "--histogram=2") == expected


def test_a_file_streams_once_through_a_small_device(clfleet):
    data = random_data(np.random.default_rng(6), (1201, 1093), "f4")
    expected = stats(clfleet, data, "--histogram=64")
    for passes, more in ((1, []), (2, ["--histogram=64"])):
        found = stats(clfleet, data, "--device-memory=40K", *more, CLFLEET_FORCE_COPY="1")
        assert found.items() <= expected.items()
        devices = clfleet.report()["devices"]
        assert sum(device["bytes_in"] for device in devices) // data.nbytes == passes
    assert "the smallest tile needs" in clfleet.fails(1, "stats", "in.npy", "--device-memory=4K")


def test_the_text_of_an_image(clfleet):
    tifffile.imwrite("in.tif", np.array([[3, 1], [4, 2]], "u2"))
    lines = [
        line.split() for line in clfleet("stats", "in.tif", "--histogram=2").stdout.split("\n")
    ]
    assert dict(lines[:8]) == {
        **{"count": "4", "min": "1", "max": "4", "argmin": "1", "argmax": "2", "sum": "10"},
        **{"mean": "2.5", "std": repr(math.sqrt(1.25))},
    }
    assert lines[9:12] == [["from", "to", "count"], ["1.0", "2.5", "2"], ["2.5", "4.0", "2"]]


@pytest.mark.parametrize(
    ("status", "arguments", "message"),
    [
        (2, [], "needs an input"),
        (2, ["in.npy", "more.npy"], "'more.npy' is one argument too many"),
        (2, ["in.npy", "--histogram=0"], "from 1 to 65536, not '0'"),
        (2, ["in.npy", "--histogram=65537"], "from 1 to 65536, not '65537'"),
        (2, ["in.npy", "--report=in.npy"], "would replace"),
        (1, ["missing.npy"], "cannot read 'missing.npy'"),
    ],
)
def test_bad_input_is_named(clfleet, status, arguments, message):
    np.save("in.npy", np.ones(3))
    assert message in clfleet.fails(status, "stats", *arguments)
