"""The command labels and measures files of two sizes, to show its memory and how its time grows."""

import subprocess
from pathlib import Path

import numpy as np
from segmentation import smooth_noise

WIDTH, STRIP = 65536, 4096
STEPS = ["gaussian=2", "threshold=20800", "open=disk:3", "fill", "label"]


def write_slide(path: Path, gib: float) -> None:
    """One square of noise, over and over."""
    square = (smooth_noise(STRIP) * 1000 + 20_000).astype(np.uint16)
    strip = np.tile(square, WIDTH // STRIP)
    shape = int(gib * 2**30) // strip.nbytes * STRIP, WIDTH
    slide = np.lib.format.open_memmap(path, "w+", np.uint16, shape)
    for first in range(0, len(slide), STRIP):
        slide[first : first + STRIP] = strip


def timed(*command: object, output: Path) -> str:
    with output.open("w") as file:
        words = ["/usr/bin/time", "-f", "%e %M", *map(str, command)]
        done = subprocess.run(words, stdout=file, stderr=subprocess.PIPE, check=True)
    seconds, kib = map(float, done.stderr.split()[-2:])
    return f"{seconds:.1f} | {kib / 2**20:.2f}"


def large_labels_table(build: Path) -> None:
    print("| Slide, GiB | Objects | `filter`, s | Peak, GiB | `measure`, s | Peak, GiB |")
    print("|--:|--:|--:|--:|--:|--:|")
    slide, labels, table = (build / name for name in ("slide.npy", "labels.npy", "objects.csv"))
    for gib in (2.5, 10):
        write_slide(slide, gib)
        first = timed(build / "clfleet", "filter", slide, labels, *STEPS, output=table)
        second = timed(build / "clfleet", "measure", labels, slide, output=table)
        with table.open() as rows:
            print(f"| {gib} | {sum(1 for _ in rows) - 1:,} | {first} | {second} |", flush=True)
        for path in (slide, labels, table):
            path.unlink()
