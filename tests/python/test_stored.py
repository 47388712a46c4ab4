"""Arrays that are not in memory, as sources and targets."""

import collections
import errno
import io
import itertools
import re
import sys
import threading
import types

import dask.array
import h5py
import numpy as np
import pytest
import tifffile
import zarr

import clfleet
from clfleet import _evaluate, _program, _progress, _reading, _streams, ndimage


class Chunks:
    """It has only the protocols, and counts the uses of each chunk."""

    def __init__(self, values, chunks, fails_at=None):
        self._values, self.shape, self.dtype = values, values.shape, values.dtype
        self.chunks, self.uses, self.fails_at = chunks, collections.Counter(), fails_at
        self.largest, self.threads, self._lock = 0, set(), threading.Lock()

    def _count(self, key):
        spans = zip(key, self.chunks, strict=True)
        with self._lock:
            self.uses.update(
                itertools.product(*(range(k.start // n, -(-k.stop // n)) for k, n in spans))
            )
            self.largest = max(self.largest, self._values[key].nbytes)
            self.threads.add(threading.get_ident())
            if self.fails_at is not None and self.uses.total() > self.fails_at:
                raise KeyError("a chunk is lost")

    def __getitem__(self, key):
        self._count(key)
        return self._values[key].copy()

    def __setitem__(self, key, values):
        self._count(key)
        self._values[key] = values


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_evaluate, "STORED_BLOCK_BYTES", 300 << 10)
    monkeypatch.setattr(_reading, "RUN_BYTES", 16 << 10)


@pytest.fixture
def volume(random):
    return random.random((45, 100, 110), "f4")


def test_chunks_are_read_about_once_and_written_once(random, monkeypatch):
    monkeypatch.setattr(_evaluate, "STORED_BLOCK_BYTES", 6 << 20)
    volume = random.random((160, 256, 256), "f4")
    source, target = Chunks(volume, (32, 32, 32)), Chunks(np.zeros_like(volume), (32, 32, 32))
    assert ndimage.gaussian_filter(source, 1, output=target) is target
    np.testing.assert_array_equal(target._values, ndimage.gaussian_filter(volume, 1))
    assert set(target.uses.values()) == {1}
    assert source.uses.total() < 1.5 * len(source.uses) and source.largest <= 4 * 32**3
    assert threading.get_ident() not in source.threads | target.threads


@pytest.mark.parametrize("seed", range(12))
def test_any_chunks_give_the_same_bits(volume, seed):
    random = np.random.default_rng(seed)
    first, second, third = (
        tuple(random.choice([1 + seed, 16, 25, 200], 3).tolist()) for _ in "abc"
    )
    mode = ["reflect", "wrap", "constant"][seed % 3]

    def steps(a, b):
        return (
            ndimage.uniform_filter(a, 4, axes=(1, 2), mode=mode)
            - ndimage.gaussian_filter(b, 1, mode=mode)
        )[::-1]

    first, second, third = (
        (max(z, 3), max(y, 16), max(x, 16)) for z, y, x in (first, second, third)
    )
    target = Chunks(np.zeros_like(volume), third)
    steps(*(clfleet.asarray(Chunks(volume, each)) for each in (first, second))).store(target)
    np.testing.assert_array_equal(target._values, steps(volume, volume))
    assert set(target.uses.values()) == {1}


@pytest.mark.parametrize("grid", [*itertools.product([1, 2, 3], [1, 2, 3], [1, 3, 5])], ids=str)
def test_every_chunk_of_any_grid_is_read(random, grid):
    values = random.random(np.multiply(grid, 4), "f4")
    np.testing.assert_array_equal(clfleet.asarray(Chunks(values, (4, 4, 4))), values)


@pytest.mark.parametrize("step", [10, -10])
def test_a_slice_with_a_step_passes_over_chunks(volume, step):
    source = Chunks(volume, (1, 50, 55))
    np.testing.assert_array_equal(
        clfleet.asarray(source)[::step, None, 3, 1::2], volume[::step, None, 3, 1::2]
    )
    assert {z for z, _, _ in source.uses} == set(range(45)[::step])


def test_under_wrap_a_block_at_an_edge_stays_small(volume, monkeypatch):
    sizes, run = [], _program.run_segment

    def run_and_note(fleet, segment, inputs, outputs):
        sizes.extend(each.size for each in inputs.values())
        run(fleet, segment, inputs, outputs)

    monkeypatch.setattr(_program, "run_segment", run_and_note)
    found = ndimage.gaussian_filter(Chunks(volume, (5, 20, 22)), 1, mode="wrap")
    np.testing.assert_array_equal(found, ndimage.gaussian_filter(volume, 1, mode="wrap"))
    assert 4 * max(sizes) <= _evaluate.STORED_BLOCK_BYTES


def test_questions_of_shape_and_type_read_nothing(volume):
    x = clfleet.asarray(source := Chunks(volume, (5, 20, 22)))
    assert (np.size(x), np.result_type(x, x), np.zeros_like(x).shape) == (
        volume.size,
        "f4",
        x.shape,
    )
    assert hasattr(x, "reshape") and not source.uses


def test_only_what_is_asked_for_is_read(volume):
    source = Chunks(volume, (5, 50, 55))
    smooth = ndimage.gaussian_filter(clfleet.asarray(source), 1)
    assert not source.uses
    assert smooth[22, 20, 20] == ndimage.gaussian_filter(volume, 1)[22, 20, 20]
    assert set(source.uses) == {(3, 0, 0), (4, 0, 0), (5, 0, 0)}


def stored_as(kind, values, folder):
    if kind == "dask":
        return dask.array.from_array(values, ((20, 1, 24), 30, 64))
    if kind == "tiff":
        tifffile.imwrite(folder / "a.tif", values, tile=(32, 48), photometric="minisblack")
        return zarr.open(tifffile.imread(folder / "a.tif", aszarr=True), mode="r")
    if "zarr" in kind:
        shards = (16, 64, 64) if kind == "sharded zarr" else None
        return zarr.create_array(folder / "a.zarr", data=values, chunks=(16, 32, 32), shards=shards)
    file = h5py.File(folder / "a.h5", "w")
    return file.create_dataset(
        "a", data=values.astype(">f4"), chunks=(8, 20, 30) if kind == "hdf5" else None
    )


KINDS = ["zarr", "sharded zarr", "hdf5", "contiguous hdf5", "dask"]


@pytest.mark.parametrize("kind", [*KINDS, "tiff"])
def test_each_kind_is_a_source(volume, tmp_path, kind):
    source = stored_as(kind, volume, tmp_path)
    found = ndimage.gaussian_filter(source, 1)
    np.testing.assert_array_equal(found, ndimage.gaussian_filter(volume, 1), strict=True)
    assert clfleet.max(source) == volume.max()
    np.testing.assert_array_equal(clfleet.argmax(source, 0), volume.argmax(0), strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_a_target(volume, tmp_path, kind):
    target = stored_as(kind, np.zeros_like(volume), tmp_path)
    ndimage.gaussian_filter(volume, 1, output=target)
    np.testing.assert_array_equal(target[...], ndimage.gaussian_filter(volume, 1))


def test_a_resident_array_is_a_target(volume):
    target = clfleet.Resident(volume.shape, "f4")
    ndimage.gaussian_filter(Chunks(volume, (16, 32, 32)), 1, output=target)
    np.testing.assert_array_equal(target, ndimage.gaussian_filter(volume, 1))


def opened_again(kind, array, folder):
    if kind == "zarr":
        (folder / "link").symlink_to(folder)
        return zarr.open(folder / "link/a.zarr", mode="r")
    return h5py.File(folder / "a.h5", "r")["a"]


@pytest.mark.parametrize("kind", ["zarr", "hdf5"])
@pytest.mark.parametrize("way", ["itself", "opened again", "through dask", "inlined", "wrapped"])
def test_a_target_that_is_the_source_is_right_or_refused(volume, tmp_path, monkeypatch, kind, way):
    source = target = stored_as(kind, volume, tmp_path)
    if way != "itself":
        source = opened_again(kind, target, tmp_path)
    if way == "through dask":
        source = dask.array.from_array(source)[::1, :] + 0
    if way == "inlined":
        source = dask.array.from_array(source, inline_array=True)
    if way == "wrapped":
        source = source.astype("f8") if kind == "hdf5" else Chunks(source, source.chunks)
    flipped = clfleet.asarray(source)[::-1]
    with monkeypatch.context() as patch:
        patch.setattr(_evaluate, "BLOCK_BYTES", volume.nbytes - 1)
        with pytest.raises(clfleet.ArgumentError, match="also a source"):
            flipped.store(target)
    np.testing.assert_array_equal(target[...], volume)
    flipped.store(target)
    np.testing.assert_array_equal(target[...], volume[::-1])


@pytest.mark.parametrize("failing", ["source", "target"])
def test_an_exception_ends_the_job_and_reaches_the_caller(volume, failing):
    arrays = {name: Chunks(volume.copy(), (5, 20, 22)) for name in ("source", "target")}
    arrays[failing].fails_at = 30
    threads = set(threading.enumerate())
    with pytest.raises(KeyError, match="a chunk is lost"):
        ndimage.gaussian_filter(arrays["source"], 1, output=arrays["target"])
    assert len(arrays["target"].uses) < 9 * 5 * 5 / 2 and set(threading.enumerate()) <= threads


def test_a_source_that_gives_the_wrong_shape_is_named(volume):
    source = Chunks(volume, (5, 20, 22))
    source.shape = (46, 100, 110)
    with pytest.raises(clfleet.ArgumentError, match="of a source gave"):
        np.asarray(clfleet.asarray(source))


@pytest.mark.parametrize("shape", [(45, 100, 110), (6, 300, 400)], ids=["small", "large"])
def test_each_part_of_a_reduction_is_made_once(random, shape):
    volume = random.random(shape, "f4")
    x = clfleet.asarray(source := Chunks(volume, (1, 50, 100)))
    np.testing.assert_array_equal(x - x.max(0), volume - volume.max(0))
    assert set(source.uses.values()) == {2}


def test_a_zarr_folder_is_read_and_written_on_the_threads_of_the_evaluation(volume, tmp_path):
    threads, broken = set(), set()

    class Store(zarr.storage.LocalStore):
        async def get(self, key, *arguments, **options):
            if key.startswith("c/"):
                threads.add(threading.current_thread().name)
            return await super().get(key, *arguments, **options)

        async def set(self, key, value):
            if key in broken:
                raise OSError("the disk is full")
            if key.startswith("c/"):
                threads.add(threading.current_thread().name)
            await super().set(key, value)

    source, target = (
        zarr.create_array(Store(tmp_path / name), data=volume, chunks=(16, 32, 32)) for name in "ab"
    )
    threads.clear()
    (clfleet.asarray(source) // 2).store(target)
    assert {name.split("_")[0] for name in threads} == {"clfleet"}
    np.testing.assert_array_equal(target, volume // 2)
    broken.add("c/1/1/1")
    with pytest.raises(OSError, match="the disk is full"):
        clfleet.asarray(source).store(target)


@pytest.mark.parametrize("fill", [0.0, 7.0, np.nan])
@pytest.mark.parametrize("version", [2, 3])
def test_a_zarr_folder_gets_the_chunks_that_zarr_would_write(random, tmp_path, fill, version):
    values = random.random((25, 30), "f4")
    values[:10] = values[10, 10] = values[20:, 20:] = fill
    options = {"chunks": (10, 10), "fill_value": fill, "zarr_format": version}
    ours = zarr.create_array(tmp_path / "ours", data=np.ones_like(values), **options)
    theirs = zarr.create_array(tmp_path / "theirs", data=values, **options)
    clfleet.asarray(values).store(ours)
    np.testing.assert_array_equal(ours, values)
    assert ours.nchunks_initialized == theirs.nchunks_initialized == 5


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(volume, monkeypatch, is_terminal):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", shown := io.StringIO())
    monkeypatch.setattr(shown, "isatty", lambda: is_terminal)
    np.asarray(clfleet.asarray(Chunks(volume, (5, 20, 22))))
    if is_terminal:
        *_, last, cleared, rest = shown.getvalue().split("\r")
        assert last.startswith("clfleet: 100%") and cleared.isspace() and not rest
    else:
        assert not shown.getvalue()


@pytest.mark.parametrize("fault", ["is a logger", "is closed", "has hung up"])
def test_no_standard_error_fails_a_job(volume, monkeypatch, fault):
    def hang_up(text):
        raise OSError(errno.EIO, "Input/output error")

    (closed := io.StringIO()).close()
    streams = {
        "is a logger": types.SimpleNamespace(write=len),
        "is closed": closed,
        "has hung up": types.SimpleNamespace(write=hang_up, isatty=lambda: True),
    }
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", streams[fault])
    np.testing.assert_array_equal(clfleet.asarray(Chunks(volume, (5, 20, 22))), volume)


def test_progress_shows_within_one_long_job(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            has_shown.set()

    def move_once_shown(stream, first, packed):
        assert not first or has_shown.wait(200)
        move(stream, first, packed)

    has_shown, move = threading.Event(), _streams._Stream.move
    monkeypatch.setattr(_streams._Stream, "move", move_once_shown)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", shown := Terminal())
    image = np.ones((4096, 2048), "f4")
    assert ndimage.maximum_filter(image, 3, output=np.zeros(image.shape, ">f4")).all()
    _, first, *_, cleared, rest = shown.getvalue().split("\r")
    assert re.fullmatch(r"clfleet: \d\d?%, about \d+ s left", first)
    assert cleared.isspace() and not rest
