"""Checks each result, then prints clfleet's time beside its peers' and the machine's ceiling."""

import argparse
import importlib
import os
from pathlib import Path

import advice
import filters
import matmul
import programs
import race
import ranks
import reach
import tuning
import unmodified
from binding import GPU, Fleet
from graphs import chain_table, heat_table, overlap_table
from in_memory import cpu_rows, gpu_rows
from kernels import kernel_rows
from on_disk import file_rows, large_table
from outside import command
from reductions import reduction_table
from reference import CORES, SIGMA
from sharing import auto_table, efficiency_table
from together import together_table
from whole_command import command_table

RACES = ("cpu", "gpu", "files", "kernels")
TABLES = (
    *("command", "filters", "reductions", "matmul", "advice"),
    *("sharing", "small", "heat", "auto", "together", "ranks", "reach", "platform"),
)
# Only these parts need the Python package to be installed, so their modules are imported late. Each
# has its module, and its function, which takes the build folder if it is marked with True.
PACKAGE = {
    "python": ("package", "package_table", False),
    "python-cost": ("package_cost", "cost_table", True),
    "narrow": ("narrow", "narrow_table", False),
    "first-calls": ("first_calls", "first_call_tables", False),
    "expressions": ("expressions", "expression_table", False),
    "thin": ("thin", "thin_table", False),
    "scipy-filters": ("scipy_filters", "scipy_filter_table", False),
    "morphology": ("morphology", "morphology_table", False),
    "segmentation": ("segmentation", "segmentation_table", False),
    "resampling": ("resampling", "resampling_table", False),
    "cliffs": ("cliffs", "cliff_table", False),
    "python-maps": ("package_cost", "map_table", True),
    "rotated-map": ("resampling", "rotated_map_table", True),
    "zarr": ("chunked", "zarr_table", True),
    "large-labels": ("large_labels", "large_labels_table", True),
}
SLOW = (
    *("cliffs", "auto-files", "large", "python-maps", "rotated-map"),
    *("zarr", "large-labels", "tuning", "programs"),
)
USUAL = tuple(part for part in (*RACES, *TABLES, *PACKAGE) if part not in SLOW)
PARTS = (*USUAL, *SLOW)


def package_tables(parts: list[str], build: Path) -> None:
    for part, (module, function, takes_build) in PACKAGE.items():
        if part in parts:
            print()
            getattr(importlib.import_module(module), function)(*[build] * takes_build)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=USUAL,
        metavar="PART",
        help=f"by default {', '.join(USUAL)}; or any of those, and the slow {', '.join(SLOW)}",
    )
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--runs", type=int, default=race.RUNS, help="timed runs of each contender")
    filters.add_options(parser)
    matmul.add_options(parser)
    advice.add_options(parser)
    programs.add_options(parser)
    reach.add_options(parser)
    tuning.add_options(parser)
    unmodified.add_options(parser)
    arguments = parser.parse_args()
    race.RUNS = arguments.runs
    parts, build = arguments.parts, arguments.build
    if unknown := set(parts) - set(PARTS):
        parser.error(f"'{unknown.pop()}' is not one of {', '.join(PARTS)}")

    # The benchmark clears the speeds that clfleet has learnt, so it has a cache of its own.
    os.environ["XDG_CACHE_HOME"] = str(build.resolve() / "bench-cache")
    # Most rows time a job that has been run often, by when it has its specialized programs. Those
    # of first calls and of cold commands take this off again.
    os.environ["CLFLEET_PROGRAMS"] = "specialized"
    os.environ["CUPY_TF32"] = "0"
    with Fleet(build, "auto") as fleet:
        has_gpu = any(fleet.call("device_type", device) == GPU for device in fleet.devices())
        print(f"Devices: {fleet.name()}. Cores: {CORES}.")
    print(f"{race.RUNS} runs each. A job with no name is a Gaussian with sigma {SIGMA} on f32.\n")
    if set(parts) & set(RACES):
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
    if "command" in parts:
        print()
        command_table(build)
    if "filters" in parts:
        filters.filter_tables(arguments, has_gpu)
    if "reductions" in parts:
        reduction_table(build, has_gpu)
    if "matmul" in parts:
        matmul.matmul_tables(arguments, has_gpu)
    if "advice" in parts:
        advice.advice_table(arguments, has_gpu)
    if "sharing" in parts:
        print()
        efficiency_table(build)
        print(flush=True)
        command(build / "bench/simulated")()
    if "small" in parts:
        print()
        for selector in ("gpu", "auto") if has_gpu else ("cpu",):
            overlap_table(build, selector)
        chain_table(build, has_gpu)
    if "heat" in parts:
        print()
        heat_table(build)
    if has_gpu and {"auto", "auto-files"} & set(parts):
        print()
        auto_table(build, "auto" in parts, "auto-files" in parts)
    if has_gpu and "together" in parts:
        print()
        together_table(build)
    if "ranks" in parts:
        print()
        ranks.scaling_table(build)
    if "reach" in parts:
        print()
        reach.reach_tables(arguments)
    if "platform" in parts:
        unmodified.platform_tables(arguments)
    package_tables(parts, build)
    if "large" in parts:
        print()
        large_table(build)
    if "tuning" in parts:
        tuning.tuning_table(arguments, has_gpu)
    if "programs" in parts:
        programs.program_table(arguments)


if __name__ == "__main__":
    main()
