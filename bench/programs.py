"""Runs other people's programs on two PoCL devices that copy, with and without `clfleet exec`, and
compares their results. They keep their own caches of binaries, which all runs share."""

import argparse
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import corpus
import numpy as np
import tifffile
from outside import output_of

VARIABLES = {"POCL_DEVICES": "pthread pthread", "RUSTICL_ENABLE": "", "CLFLEET_FORCE_COPY": "1"}
SCHEDULES = {"default": (), "static": ("--schedule", "static")}
COUNTS = ("launches", "splittable", "split")

# Starts a command, and returns its output.
Start = Callable[..., str]
Results = Mapping[str, object]


def package_results(package: str, start: Start, folder: Path) -> Results:
    caches = {"OPENCV_OPENCL_CACHE_DIR": str(folder), "CLFFT_CACHE_PATH": f"{folder}/"}
    output = start(sys.executable, Path(__file__).with_name("digests.py"), package, **caches)
    return dict(line.split("\t") for line in output.splitlines())


def clinfo_results(start: Start, _: Path) -> Results:
    """The properties by which libraries choose their tuning, and any query that failed."""
    output = start("clinfo", "--raw", "--device", "0:0")
    names = r"NAME|VENDOR|VENDOR_ID|TYPE|MAX_WORK_\w+|LOCAL_MEM_\w+|PREFERRED_VECTOR_\w+|IMAGE\w+"
    found = re.findall(rf"(CL_DEVICE_(?:{names})) +(.*)", output)
    return {**dict(found), "failed queries": re.findall(r"<.*error.*>", output)}


def clpeak_results(start: Start, _: Path) -> Results:
    """clpeak checks no values, so its result is which of its tests gave a figure."""
    tests = "--global-bandwidth", "--transfer-bandwidth", "--kernel-latency"
    output = start("clpeak", "--platform", 0, "--device", 0, *tests)
    return dict.fromkeys(re.findall(r"^ {4,6}(\w.*?) *: (?:\d+\.\d+|inf)\b", output, re.M), True)


def write_raw_photograph(path: Path) -> None:
    """A DNG of noisy patches, behind a Bayer filter."""
    random = np.random.default_rng(1)
    patches = np.kron(random.integers(2000, 40000, (24, 32)), np.ones((32, 32)))
    identity = [term for value in np.eye(3, dtype=int).flat for term in (value, 1)]
    tags = [
        ("DNGVersion", "B", 4, (1, 4, 0, 0), True),
        *((name, "s", 0, "Test", True) for name in ("Make", "Model", "UniqueCameraModel")),
        ("CFARepeatPatternDim", "H", 2, (2, 2), True),
        ("CFAPattern", "B", 4, (0, 1, 1, 2), True),
        ("ColorMatrix1", "2i", 9, identity, True),
        ("CalibrationIlluminant1", "H", 1, 21, True),
        ("AsShotNeutral", "2I", 3, (1,) * 6, True),
    ]
    image = (patches + random.integers(0, 2000, patches.shape)).astype(np.uint16)
    tifffile.imwrite(path, image, photometric="cfa", subfiletype=0, extratags=tags, metadata=None)


def darktable_results(start: Start, folder: Path) -> Results:
    """darktable takes a CPU only if its settings already have the device, as enabled. PoCL 3 cannot
    read the quoted folder of headers that it is given, so the settings repeat that."""
    listing = start("clinfo", "--raw", "--device", "0:0", "--prop", "CL_DEVICE_NAME")
    key = "cldevice_v4_" + re.sub(r"[^a-z0-9]", "", listing.split("CL_DEVICE_NAME")[1].lower())
    with tempfile.TemporaryDirectory() as name:
        own = Path(name)
        write_raw_photograph(own / "in.dng")
        (own / "darktablerc").write_text(
            f"{key}=0 1000 0 16 16 128 0 0 1.000000 0.000\n"
            f"{key}_building=-I/usr/share/darktable/kernels\n"
            "opencl=true\nopencl_disable_drivers_blacklist=true\n"
            "plugins/imageio/format/tiff/bpp=32\nplugins/imageio/format/tiff/compress=0\n"
        )
        files = own / "in.dng", own / "out.tif", "--width", 700
        settings = "--core", "--configdir", own, "--cachedir", folder, "-d", "perf"
        output = start("darktable-cli", *files, *settings)
        picture = tifffile.imread(own / "out.tif")
    # It calls any OpenCL device a GPU, and quietly turns to its own code if one fails.
    places = dict(re.findall(r"processed `(.*)' on (\w+)", output))
    if "GPU" not in places.values():
        raise RuntimeError("darktable did not use OpenCL")
    return {**places, "the picture": zlib.crc32(picture.tobytes())}


COMMANDS = {"clinfo": clinfo_results, "clpeak": clpeak_results, "darktable-cli": darktable_results}
PROGRAMS: dict[str, Callable[[Start, Path], Results]] = {
    **COMMANDS,
    **{package: partial(package_results, package) for package in corpus.PACKAGES},
}


def program_row(build: Path, name: str) -> bool:
    """Returns whether the results agree. Plain runs come first and last, so that each kind of run
    meets the binaries that the other has cached."""
    folder = build.resolve() / "programs" / name
    folder.mkdir(parents=True, exist_ok=True)

    def results_under(*words: object) -> Results:
        return PROGRAMS[name](partial(output_of, *words, **VARIABLES), folder)

    first, ours, cells = results_under(), [], []
    for schedule, options in SCHEDULES.items():
        report = folder / f"{schedule}.json"
        options_of_exec = "--devices", "cpu", "--report", report, *options
        ours.append(results_under(build / "clfleet", "exec", *options_of_exec, "--"))
        totals: Counter[str] = Counter()
        for kernel in json.loads(report.read_text())["kernels"]:
            totals.update({count: kernel[count] for count in COUNTS})
        cells += [totals[count] for count in COUNTS]
    last = results_under()
    keys = sorted({key for results in (first, *ours, last) for key in results})
    varying = [key for key in keys if first.get(key) != last.get(key)]
    steady = [key for key in keys if key not in varying]
    different = [key for key in steady if any(each.get(key) != first.get(key) for each in ours)]
    notes = [
        f"{label}: {', '.join(which)}."
        for label, which in (("Different", different), ("Varies without `exec`", varying))
        if which
    ]
    same = f"{len(steady) - len(different)} of {len(steady)}"
    print(f"| {name} | {same} |", *(f"{cell} |" for cell in cells), *notes, "|", flush=True)
    return not different


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--programs",
        nargs="+",
        default=tuple(PROGRAMS),
        choices=PROGRAMS,
        metavar="NAME",
        help=f"for programs: any of {', '.join(PROGRAMS)}",
    )


def program_table(options: argparse.Namespace) -> None:
    print("\n| Program | Same results | Launches | Proved | Split |", end=" ")
    print("`static`: launches | Proved | Split | |\n|---|" + "--:|" * 7 + "---|", flush=True)
    differing = []
    for name in options.programs:
        if name in COMMANDS and not shutil.which(name):
            print(f"| {name} | Not installed |")
        elif not program_row(options.build, name):
            differing.append(name)
    if differing:
        sys.exit(f"These give other results under exec: {', '.join(differing)}")
