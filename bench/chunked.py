"""A Gaussian from one Zarr volume to another, against dask-image. Each run is a process of its own:
chunked.py CONTENDER SOURCE TARGET prints its seconds, its peak memory and its reads of chunks."""

import importlib
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

CHUNKS, PLANE, SIGMA = (128, 128, 128), (2048, 2048), 2
DEPTHS = [int(each) for each in os.environ.get("CLFLEET_BENCH_DEPTHS", "256 1280").split()]

zarr: Any = importlib.import_module("zarr")


def new_volume(path: Path | str, depth: int) -> Any:
    return zarr.create_array(path, shape=(depth, *PLANE), chunks=CHUNKS, dtype="u2", overwrite=True)


def write_noise(path: Path, depth: int) -> None:
    """Every layer of chunks has the same noise of 8 bits, which compresses as a camera's does."""
    volume = new_volume(path, depth)
    layer = np.random.default_rng(0).integers(1000, 1256, (CHUNKS[0], *PLANE), np.uint16)
    for first in range(0, depth, CHUNKS[0]):
        volume[first : first + CHUNKS[0]] = layer


def run_one(contender: str, source_path: str, target_path: str) -> None:
    reads = []

    class CountingStore(zarr.storage.LocalStore):  # type: ignore[misc]
        async def get(self, key: str, *arguments: Any, **options: Any) -> Any:
            reads.append(key.startswith("c/"))
            return await super().get(key, *arguments, **options)

    source = zarr.open_array(CountingStore(source_path, read_only=True), mode="r")
    target = new_volume(target_path, source.shape[0])
    ndimage = importlib.import_module(contender)
    if contender == "clfleet.ndimage":  # The drivers start, and the kernels are built.
        ndimage.gaussian_filter(np.zeros((64, 64, 64), np.uint16), SIGMA)
    began = time.perf_counter()
    if contender == "clfleet.ndimage":
        ndimage.gaussian_filter(source, SIGMA, output=target)
    else:
        lazy = importlib.import_module("dask.array").from_zarr(source)
        ndimage.gaussian_filter(lazy, SIGMA).store(target, lock=False)
    seconds = time.perf_counter() - began
    # The peak that getrusage gives starts from the parent's.
    kib = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(seconds, kib, sum(reads))


def check(source: Path, target: Path) -> None:
    """A cube round a corner of eight chunks. With SciPy, dask truncates after each axis."""
    scipy = importlib.import_module("scipy.ndimage")
    key, inner = np.s_[96:160, 992:1056, 992:1056], (slice(4 * SIGMA, -4 * SIGMA),) * 3
    expected = scipy.gaussian_filter(zarr.open(source)[key], SIGMA, output=float)
    np.testing.assert_allclose(zarr.open(target)[key][inner], expected[inner], atol=3)


def zarr_table(build: Path) -> None:
    print("| GiB | Run by | Seconds | For each GiB | Peak memory, GiB | Reads of a chunk |")
    print("|--:|---|--:|--:|--:|--:|")
    source, target = build / "source.zarr", build / "target.zarr"
    for depth in DEPTHS:
        write_noise(source, depth)
        size, chunks = depth * math.prod(PLANE) * 2 / 2**30, zarr.open(source).nchunks
        for contender in ("clfleet.ndimage", "dask_image.ndfilters"):
            command = [sys.executable, __file__, contender, str(source), str(target)]
            seconds, kib, reads = map(float, subprocess.check_output(command).split())
            check(source, target)
            cells = f"{seconds:.1f} | {seconds / size:.1f} | {kib / 2**20:.2f} | "
            # dask reads through copies of the store, which are not counted.
            cells += f"{reads / chunks:.2f}" if reads else ""
            print(f"| {size:g} | {contender.split('.')[0]} | {cells} |", flush=True)
    shutil.rmtree(source)
    shutil.rmtree(target)


if __name__ == "__main__":
    run_one(*sys.argv[1:])
