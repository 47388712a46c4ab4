"""The launches that public packages make, recorded once into the build folder. Each corpus_*.py
makes ordinary calls of one package, which return their results. Here they run under the layer in
recorder.c."""

import importlib
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

from outside import command

PACKAGES = ("CLBlast", "clFFT", "OpenCV", "pyclesperanto", "PyOpenCL")
# What these launch depends on no result, so need not run. OpenCV's Laplacian crashes on PoCL 3.
NOT_RUN = {"CLBlast", "clFFT", "Laplacian"}
USUAL_GROUP = 256
# The layer must see each program's source.
NO_CACHES = {
    "OPENCV_OPENCL_CACHE_ENABLE": "0",
    "CLESPERANTO_NO_CACHE": "1",
    "PYOPENCL_NO_CACHE": "1",
}

Event = dict[str, Any]


@dataclass
class Launch:
    package: str
    caller: str  # The package's function.
    source: str
    options: str
    name: str
    items: list[int]
    local: list[int]  # This and the offset are empty if the package gave none.
    offset: list[int]
    arguments: list[Event]

    def has_several_groups(self) -> bool:
        return prod(self.items) > (prod(self.local) if self.local else USUAL_GROUP)

    def takes_images(self) -> bool:
        return any(argument["kind"] == "image" for argument in self.arguments)


def calls_of(package: str) -> Iterator[tuple[str, Callable[[], object]]]:
    yield from importlib.import_module(f"corpus_{package.lower()}").calls()


def record(package: str, log: Path) -> None:
    os.environ |= {"RECORDER_LOG": str(log), **NO_CACHES}
    log.write_text("")
    for caller, call in calls_of(package):
        with log.open("a") as file:
            print(json.dumps({"call": "package", "name": caller}), file=file)
        os.environ["RECORDER_RUNS"] = "no" if {package, caller} & NOT_RUN else "yes"
        call()


def launches_in(package: str, events: Iterable[Event]) -> Iterator[Launch]:
    caller = ""
    programs: dict[int, tuple[str, str]] = {}
    arguments: dict[int, dict[int, Event]] = defaultdict(dict)
    for event in events:
        if event["call"] == "package":
            caller = event["name"]
        elif event["call"] == "build":
            programs[event["program"]] = event["source"], event["options"]
        elif event["call"] == "argument":
            arguments[event["kernel"]][event["index"]] = event["argument"]
        else:
            make = partial(Launch, package, caller, *programs[event["program"]], event["name"])
            given = [arguments[event["kernel"]][index] for index in range(event["count"])]
            yield make(event["global"], event["local"], event["offset"], given)


def load(build: Path, package: str) -> list[Launch]:
    path = build / "corpus" / f"{package}.jsonl"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        layer, unfinished = build.resolve() / "bench/librecorder.so", path.with_suffix(".part")
        # The loader in PyOpenCL's wheel rejects the layer, so the system's takes its place.
        variables = {"OPENCL_LAYERS": str(layer), "LD_PRELOAD": "libOpenCL.so.1"}
        command(sys.executable, __file__, package, unfinished, **variables)()
        unfinished.rename(path)
    return list(launches_in(package, map(json.loads, path.read_text().splitlines())))


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))
