"""Checks each result, then prints clfleet's time beside its peers' and the machine's ceiling."""

import argparse
from pathlib import Path

import race
from binding import GPU, Fleet
from in_memory import cpu_rows, gpu_rows
from kernels import kernel_rows
from on_disk import file_rows, large_table
from reference import CORES, SIGMA

PARTS = ("cpu", "gpu", "files", "kernels", "large")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=PARTS[:-1],
        metavar="PART",
        help="cpu, gpu, files and kernels by default; large needs 21 GiB of disk",
    )
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--runs", type=int, default=race.RUNS, help="timed runs of each contender")
    arguments = parser.parse_args()
    race.RUNS = arguments.runs
    parts, build = arguments.parts, arguments.build
    if unknown := set(parts) - set(PARTS):
        parser.error(f"'{unknown.pop()}' is not one of {', '.join(PARTS)}")

    with Fleet(build, "auto") as fleet:
        has_gpu = any(fleet.call("device_type", device) == GPU for device in fleet.devices())
        print(f"Devices: {fleet.name()}. Cores: {CORES}.")
    print(f"{race.RUNS} runs each. A job with no name is a Gaussian with sigma {SIGMA} on f32.\n")
    if set(parts) != {"large"}:
        race.print_header()
    if "gpu" in parts and has_gpu:
        gpu_rows(build)
    if "cpu" in parts:
        cpu_rows(build)
    if "files" in parts:
        file_rows(build)
    if "kernels" in parts:
        kernel_rows(build, has_gpu)
    if "gpu" in parts and not has_gpu:
        print("\nThere is no GPU here, so its rows are left out.")
    if "large" in parts:
        print()
        large_table(build)


if __name__ == "__main__":
    main()
