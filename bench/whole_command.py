"""What a user waits for: the command from start to exit, with empty caches and with full ones."""

import importlib
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import race
import tifffile
from numpy.typing import NDArray
from outside import command
from reference import assert_close
from scipy import ndimage

cv2 = importlib.import_module("cv2")

SIGMA = 2
PERIOD = 512
# The side, the file's name, and its type.
FILES = (
    (512, "tif", "float32"),
    (512, "png", "uint8"),
    (16384, "tif", "float32"),
    (16384, "deflate.tif", "uint8"),
    (16384, "png", "uint8"),
)
# Slower contenders get as few as two rounds.
BUDGET_SECONDS = 4


def picture(width: int, dtype: str) -> NDArray[Any]:
    """Blobs under noise, which compress about as a photograph does."""
    random = np.random.default_rng(0)
    blobs = ndimage.gaussian_filter(random.standard_normal((PERIOD, width)), 8, mode="wrap")
    noise = random.normal(0, 3, blobs.shape)
    return np.asarray(np.clip(128 + 40 * blobs / blobs.std() + noise, 0, 255), dtype)


def save(path: Path, image: NDArray[Any]) -> None:
    if path.suffix == ".png":
        cv2.imwrite(str(path), image)
    else:
        compression = "zlib" if "deflate" in path.name else None
        tifffile.imwrite(path, image, rowsperstrip=64, compression=compression)


def check(path: Path, band: NDArray[Any]) -> None:
    """The input repeats the band, so most of each band of the result is that one's blur."""
    result = cv2.imread(str(path), -1) if path.suffix == ".png" else tifffile.imread(path)
    inner = np.s_[4 * SIGMA : -4 * SIGMA]
    blur = ndimage.gaussian_filter(band, SIGMA, output="f8")[inner]
    for each in result.reshape(-1, *band.shape):
        assert_close(each[inner], blur, 0.501 if band.dtype == "uint8" else 1e-3)


def print_row(build: Path, folder: Path, side: int, name: str, dtype: str) -> None:
    source, result, cache = folder / f"in.{name}", folder / f"out.{name}", folder / "cache"
    # PoCL keeps its cache beside ours, and NVIDIA's driver has a variable of its own.
    caches = {"XDG_CACHE_HOME": str(cache), "CUDA_CACHE_PATH": str(cache / "nv")}
    defaults = {**caches, "CLFLEET_PROGRAMS": "auto"}
    band = picture(side, dtype)
    save(source, np.tile(band, (side // PERIOD, 1)))

    def contender(*arguments: object) -> race.Contender:
        remove = partial(result.unlink, missing_ok=True)
        return race.Contender("", "ours", command(*arguments, **defaults), reset=remove)

    ours = contender(build / "clfleet", "filter", source, result, f"gaussian={SIGMA}")
    cold = ours.seconds()
    check(result, band)
    ours.seconds()
    others = [contender(build / "bench/startup"), contender("cp", source, result)]
    if shutil.which("vips"):
        others.append(contender("vips", "gaussblur", source, result, SIGMA))
    if side == PERIOD:
        rounds = [[each.seconds() for each in (ours, *others)] for _ in range(race.RUNS)]
        warm = [statistics.median(times) for times in zip(*rounds, strict=True)]
    else:
        warm = [race.median_seconds(each, BUDGET_SECONDS) for each in (ours, *others)]
    cells = (f"{seconds * 1e3:,.0f}" for seconds in (cold, *warm))
    print(f"| {side}² {dtype} .{name} |", *(f"{cell} |" for cell in cells), flush=True)


def command_table(build: Path) -> None:
    print("| File | Cold, ms | Warm | The driver's start-up | `cp` | `vips gaussblur` |")
    print("|---|" + "--:|" * 5)
    for file in FILES:
        with tempfile.TemporaryDirectory(dir=build) as folder:
            print_row(build, Path(folder).resolve(), *file)
