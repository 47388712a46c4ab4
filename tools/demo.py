"""Generates a large image, blurs it with the command, and prints each device's share."""

import json
import math
import subprocess
from pathlib import Path

SIDE = 16384
PERIOD = 256
FOLDER = Path("build/demo")


def write_rings(path: Path) -> None:
    """An 8-bit PGM: one square of ever finer rings, repeated."""
    offsets = range(-PERIOD // 2, PERIOD // 2)
    band = b"".join(
        bytes(255 * (math.cos((x * x + y * y) / 200) > 0) for x in offsets) * (SIDE // PERIOD)
        for y in offsets
    )
    with path.open("wb") as file:
        file.write(f"P5 {SIDE} {SIDE} 255\n".encode())
        for _ in range(SIDE // PERIOD):
            file.write(band)


def clfleet(*arguments: str | Path) -> None:
    print("\n$ build/clfleet", *arguments, flush=True)
    if status := subprocess.run(["build/clfleet", *arguments]).returncode:
        raise SystemExit(status)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    source, result, report = FOLDER / "rings.pgm", FOLDER / "blurred.tif", FOLDER / "report.json"
    write_rings(source)
    clfleet("devices")
    clfleet("filter", source, result, "gaussian=4", "--report", report)

    summary = json.loads(report.read_text())
    print(f"\n{SIDE} x {SIDE} pixels in {summary['wall_s']:.2f} s, with any first kernel build:")
    for device in summary["devices"]:
        share = device["steps"] / SIDE
        bar = "#" * round(30 * share)
        print(f"  {share:4.0%} {bar:30} {device['tiles']:4} tiles  {device['name']}")


if __name__ == "__main__":
    main()
