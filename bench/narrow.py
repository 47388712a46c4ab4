"""The Gaussian from Python against OpenCV, with both kept to the vectors of AVX2.

OpenCV reads its variables as it loads, so this has a process of its own."""

import importlib
import sys
from functools import partial

import race
from in_memory import opencv, writes
from outside import command
from reference import SIGMA, image_and_blur

import clfleet

SIDE = 8192
VARIABLES = {
    "CLFLEET_DEVICES": "auto,-gpu",
    "CLFLEET_KERNELS": "narrow",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX",
    "OPENCV_IPP": "avx2",
}


def narrow_table() -> None:
    command(sys.executable, __file__, race.RUNS, **VARIABLES)()


def main() -> None:
    race.RUNS = int(sys.argv[1])
    image, blur = image_and_blur(SIDE)
    output = image.copy()
    run = partial(clfleet.ndimage.gaussian_filter, image, SIGMA, output=output)
    print(f"OpenCV has {importlib.import_module('cv2').getCPUFeaturesLine()}.\n")
    race.print_header()
    ours = writes("clfleet", "ours", run, output, blur)
    race.race(f"{SIDE}², AVX2", [ours, *opencv(image, output, blur)])


if __name__ == "__main__":
    main()
