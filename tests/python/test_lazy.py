"""Lazy arrays against the same steps one at a time."""

import os

import numpy as np
import pytest
from scipy import ndimage as scipy

import clfleet
from clfleet import _evaluate, _expression, _program, ndimage

CASES = int(os.environ.get("CLFLEET_CASES", "4"))
MODES = ["reflect", "nearest", "mirror", "wrap", "constant"]


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found, expected, strict=True)


def random_step(random, arrays):
    """Returns a function of a list of arrays, which are all of float32 and of one shape. Each new
    program takes time to build, so there are few kinds of window."""
    a, b, c = random.integers(len(arrays), size=3)
    a = len(arrays) - 1 if random.random() < 0.7 else a
    mode, level, count = str(random.choice(MODES)), random.random(), arrays[0].ndim
    plane = {"axes": (-2, -1), "mode": mode}
    flip = (slice(None),) * random.integers(count) + (slice(None, None, -1),)
    axis = int(random.integers(count))
    row = random.random(arrays[0].shape[axis:][:1] + (1,) * (count - 1 - axis), "f4")
    steps = [
        lambda x: ndimage.gaussian_filter(x[a], 1, **plane),
        lambda x: ndimage.gaussian_filter(x[a], 1, mode=mode, axes=range(count)[-3:]),
        lambda x: ndimage.uniform_filter(x[a], 4, **plane),
        lambda x: ndimage.maximum_filter(x[a], 3, **plane),
        lambda x: ndimage.maximum_filter(x[a], 3, axes=(-2, -1), mode="constant", cval=level),
        lambda x: x[a] - x[b],
        lambda x: x[a] - x[b],
        lambda x: x[a] * row,
        lambda x: np.where(x[a] > level, x[b], x[c]),
        lambda x: x[a][flip],
        lambda x: np.fmod(x[a], level),
        lambda x: x[a] - clfleet.max(x[b], axis, keepdims=True),
    ]
    return steps[random.integers(len(steps))]


def random_graph(random, shape):
    """Returns lazy arrays and their values."""
    eager = [random.random(shape, "f4") for _ in range(2)]
    lazy = list(map(clfleet.asarray, eager))
    for _ in range(7):
        step = random_step(random, eager)
        eager.append(step(eager))
        lazy.append(step(lazy))
    return lazy[-3:], eager[-3:]


def random_key(random, shape):
    ends = [sorted(random.integers(0, n, 2)) for n in shape]
    return tuple(slice(int(a), int(b) + 1, int(random.integers(1, 3))) for a, b in ends)


SHAPES = [(75, 210), (13, 70, 90), (2, 3, 11, 40, 50), (301, 33)]


@pytest.fixture
def capped():
    """A test that takes this runs on CPUs alone, since a GPU may round otherwise."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLFLEET_FORCE_COPY", "1")
        small = clfleet.Fleet("cpu", device_memory=400 << 10, schedule="static")
    with clfleet.Fleet("cpu"):
        yield small


@pytest.mark.parametrize("seed", range(CASES))
def test_random_graphs_have_the_bits_of_their_steps(capped, monkeypatch, seed):
    random = np.random.default_rng(seed)
    shape = SHAPES[seed % len(SHAPES)]
    lazy, eager = random_graph(random, shape)
    for found, expected in zip(clfleet.compute(*lazy), eager, strict=True):
        assert_same(found, expected)
    with capped:
        for found, expected in zip(clfleet.compute(*lazy), eager, strict=True):
            assert_same(found, expected)
        assert clfleet.max(lazy[-1]) == eager[-1].max()
        assert clfleet.sum(lazy[-1] > lazy[-2]) == (eager[-1] > eager[-2]).sum()
    for _ in range(3):
        key = random_key(random, shape)
        assert_same(np.asarray(lazy[-1][key]), eager[-1][key])
    monkeypatch.setattr(_evaluate, "BLOCK_BYTES", eager[0].nbytes)
    assert_same(np.asarray(lazy[-1][..., ::-1]), eager[-1][..., ::-1])
    assert clfleet.argmax(lazy[-1]) == np.argmax(eager[-1])


@pytest.fixture
def jobs(monkeypatch):
    """The segments that have been run."""
    ran = []
    for name in ("run_segment", "summarize_segment"):
        run = getattr(_program, name)
        monkeypatch.setattr(_program, name, lambda *a, run=run: (ran.append(a), run(*a)))
    return ran


def test_counting_in_a_difference_of_gaussians_is_one_job_that_stores_nothing(
    random, machine, jobs
):
    image = random.integers(0, 255, (90, 130), "u1")

    def spots(x):
        return (
            ndimage.gaussian_filter(x, 1, output="f4") - ndimage.gaussian_filter(x, 2, output="f4")
            > 5
        )

    lazy = spots(clfleet.asarray(image))
    assert isinstance(lazy, clfleet.Array) and not jobs
    count = clfleet.sum(lazy)
    assert 0 < count == spots(image).sum() and type(count) is np.int64
    ((_, _, inputs, output),) = jobs
    assert [each is image for each in inputs.values()] == [True]
    assert isinstance(output, _expression.Summary)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8"])
def test_statistics_of_values_that_are_never_stored(random, machine, dtype):
    a, b = (random.integers(0, 50, shape).astype(dtype) for shape in [(37, 1, 53), (9, 1)])
    x, values = clfleet.asarray(a) * 2 - b, a * 2 - b
    assert (x.min(), x.max(), x.sum()) == (values.min(), values.max(), values.sum())
    np.testing.assert_allclose([x.mean(), x.std()], [values.mean(), values.std()], 1e-14)
    assert np.isnan(np.max(np.sqrt(x.astype("f4") - 1)))


def test_a_filter_and_its_threshold_have_the_bits_of_the_two(random, machine):
    image = random.random((70, 90), "f4")
    expected = ndimage.gaussian_filter(image, 1) * 2 > 1
    assert_same(np.asarray(ndimage.gaussian_filter(clfleet.asarray(image), 1) * 2 > 1), expected)


def test_shifted_views_share_their_filter(random, jobs):
    image = random.random((70, 90), "f4")
    smooth, lazy = (
        ndimage.gaussian_filter(image, 1),
        ndimage.gaussian_filter(clfleet.asarray(image), 1),
    )
    assert_same(np.asarray(lazy[1:] - lazy[:-1]), smooth[1:] - smooth[:-1])
    assert [len(segment.filters) for _, segment, _, _ in jobs] == [1, 0]


def test_graphs_past_the_librarys_limits_are_divided(random):
    arrays = [random.integers(0, 9, 50, "i4") for _ in range(41)]
    assert_same(np.asarray(sum(map(clfleet.asarray, arrays[1:]), arrays[0])), sum(arrays))
    x = clfleet.asarray(arrays[0])
    for _ in range(1500):
        x = x + 1
    assert_same(np.asarray(x), arrays[0] + 1500)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((40, 3), (3,)),
        ((301, 77, 1), (4,)),
        ((37, 1), (1, 53)),
        ((5, 1, 70), (4, 1)),
        ((2, 1, 3, 1, 2, 1, 5, 1), (4, 1, 3, 1, 2, 1, 19)),
        ((300, 100), (300, 1)),
        ((2, 200, 200), (200, 200)),
        ((0, 4), (4,)),
        ((), ()),
        ((1,) * 9, (3,)),
    ],
)
def test_shapes_are_broadcast(random, machine, first, second):
    a, b = random.random(first, "f4"), random.random(second, "f4")
    assert_same(np.asarray(clfleet.asarray(a) - b), np.asarray(a - b))


def test_any_layout_is_a_source_and_a_target(random, laid_out):
    a, b = random.random((2, 30, 50), "f4")
    target = laid_out(np.zeros_like(a))
    (clfleet.asarray(laid_out(a)) - laid_out(b[0])).store(target)
    np.testing.assert_array_equal(target, a - b[0])


KEYS = [
    (),
    (3, ..., None),
    (None, slice(None, None, -2), -1),
    (slice(5, 2),),
    (..., np.int64(2)),
    (1, 2, 3),
    (1, 2, 3, ...),
    ([1, 2], 0),
    (True,),
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing_is_numpys(random, key):
    a, b = random.random((2, 6, 7, 8), "f4")
    found, expected = (clfleet.asarray(a) - b)[key], (a - b)[key]
    assert np.isscalar(found) == np.isscalar(expected)
    assert_same(np.asarray(found), np.asarray(expected))


def test_numpy_does_the_rest_on_the_computed_values(random):
    a, b = random.random((2, 6, 7), "f4")
    x, values = clfleet.asarray(a) - b, a - b
    assert_same(np.concatenate([x, b]), np.concatenate([values, b]))
    assert_same(np.add.accumulate(x, 1), np.add.accumulate(values, 1))
    assert_same(x.T, values.T)
    assert_same(x[clfleet.asarray(values > 0)], values[values > 0])
    assert_same(np.sum(x, 0, out=np.empty(7, "f4")), values.sum(0))
    for call in (
        lambda x: np.ldexp(x, 2),
        lambda x: np.clip(0.5, 0.1, x),
        lambda x: np.sum(x * 1j),
        lambda x: np.mean(x, dtype=int),
        lambda x: float(x[0, 0, ...]),
    ):
        assert_same(np.asarray(call(x)), np.asarray(call(values)))
    assert x.tolist() == values.tolist() and len(x) == 6 and len(list(x)) == 6


def test_mistakes_are_refused(random):
    x = clfleet.asarray(np.ones((3, 4), "u1"))
    for error, mistake in [
        (ValueError, lambda: x + np.ones(3)),
        (ValueError, lambda: bool(x)),
        (IndexError, lambda: x[3]),
        (TypeError, lambda: x.__iadd__(0.5)),
        (TypeError, lambda: np.add(1, 1, out=x)),
        (ValueError, lambda: np.copyto(x, 0)),
        (AttributeError, lambda: x.fill(0)),
        (clfleet.ArgumentError, lambda: x.store(np.ones((4, 3)))),
        (clfleet.ArgumentError, lambda: x.store(np.broadcast_to(0, (3, 4)))),
        (TypeError, lambda: x.store(x)),
        (clfleet.UnsupportedError, lambda: clfleet.asarray(np.ma.ones(3))),
    ]:
        with pytest.raises(error):
            mistake()


def test_a_target_may_be_its_own_source(random, machine):
    image = random.random((70, 90), "f4")
    expected = image[::-1] - image
    x = clfleet.asarray(image)
    (x[::-1] - x).store(image)
    assert_same(image, expected)


def test_a_resident_array_is_a_source_and_a_target(random, machine):
    a, b = random.random((2, 70, 90), "f4")
    resident = other = clfleet.Resident.from_array(a)
    assert isinstance(resident, clfleet.Array)
    resident -= b
    assert resident is other
    assert_same(np.asarray((resident - b)[3:9]), (a - b - b)[3:9])
    assert_same(np.asarray(resident.max(0)), (a - b).max(0))


def test_a_lazy_array_keeps_the_values_that_a_resident_one_had(random):
    a, b = random.random((2, 70, 90), "f4")
    for write in (
        lambda r: r.__setitem__(0, 0),
        lambda r: r.__isub__(b),
        lambda r: ndimage.maximum_filter(b, 3, output=r),
        lambda r: clfleet.asarray(b).store(r),
    ):
        resident = clfleet.Resident.from_array(a)
        earlier, greatest = resident - b, resident.max(0)
        write(resident)
        assert_same(np.asarray(earlier), a - b)
        assert_same(np.asarray(greatest), a.max(0))
        assert_same(np.asarray(resident - b), np.asarray(resident) - b)
        assert not np.array_equal(resident, a)


def test_no_write_is_lost_in_silence(random):
    a, b = random.random((2, 6, 7), "f4")
    x, before = clfleet.asarray(a), a.copy()
    np.subtract(x, b, out=x)
    assert_same(np.asarray(x), before - b)
    assert_same(a, before)
    with pytest.raises(ValueError, match="read-only"):
        clfleet.Resident.from_array(a).reshape(-1)[0] = 0


def test_reductions_nest_deeply(random):
    x = clfleet.asarray(values := random.random((3, 40), "f4"))
    for _ in range(200):
        x = x.max(0, keepdims=True)
    assert_same(np.asarray(x), values.max(0, keepdims=True))


def test_a_kernel_takes_a_lazy_array(random):
    a, b = random.random((2, 300), "f4")
    twice = clfleet.Kernel(
        "kernel void twice(global const float *a, global float *b) {"
        "    b[get_global_id(0)] = 2 * a[get_global_id(0)]; }"
    )
    x = clfleet.asarray(a) - b
    made = twice(300, x, clfleet.Out())
    assert isinstance(made, clfleet.Array)
    assert_same(np.asarray(made), 2 * (a - b))
    with pytest.raises(TypeError, match="the kernel may write it"):
        twice(300, a, x)


@pytest.mark.parametrize("shape", [(2, 3, 9, 10, 11), (3, 2, 2, 3, 1, 2, 5, 6)])
def test_separable_filters_take_any_number_of_axes(random, shape, without_scipy):
    image = random.random(shape, "f4")
    assert_same(ndimage.maximum_filter(image, 3), scipy.maximum_filter(image, 3))
    if len(shape) == 5:
        for name, options in [("gaussian_filter", {"sigma": (0, 1, 1, 0, 1)}), ("sobel", {})]:
            found, expected = (getattr(m, name)(image, **options) for m in (ndimage, scipy))
            np.testing.assert_allclose(found, expected, atol=1e-6 * abs(expected).max())
    with pytest.raises(clfleet.UnsupportedError, match="may go along three axes"):
        ndimage.median_filter(image, 2)
