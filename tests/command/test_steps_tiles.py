"""Chains of steps, and how tiles, memory, devices and shapes of kernel must not change them."""

import numpy as np
import pytest
from conftest import oclgrind_findings
from step_reference import BORDERS, assert_follows

EDGES = "gaussian=2 sobel threshold=40"
WINDOW_STEPS = [
    *("gaussian=2", "box=5", "box=4", "median=3", "median=2,7", "erode=4", "dilate=5"),
    *("convolve=5x5.npy", "convolve=2x4.npy", "sobel"),
]
FAMILIES = [
    ("box=5", "u1"),
    ("median=5", "u1"),
    ("erode=4", "f4"),
    ("convolve=2x4.npy", "f4"),
    ("sobel gain=0.25", "u1"),
    ("median=9", "u1"),
]


@pytest.mark.parametrize("seed", range(len(WINDOW_STEPS)))
def test_random_chains(follows, noise, seed):
    """Each window step is the first in one, and each border meets an image and a stack."""
    choose = np.random.default_rng(seed).choice
    steps = [WINDOW_STEPS[seed], *choose(WINDOW_STEPS, choose([1, 2, 4]))]
    if pointwise := {0: "gain=-2,1.5", 3: "gamma=2", 6: "threshold=0.5"}.get(seed):
        steps.insert(choose(len(steps) + 1), pointwise)
    sides = [1, 2, 5, 17, 64, 101, 257]
    shape = (*[3][: seed % 2], *choose(sides, 2))
    options = f"--border={BORDERS[seed % 5]} --tile={choose(sides)} --type=f32"
    follows(noise(shape, "f4"), f"{' '.join(steps)} {options}")


@pytest.mark.parametrize(
    "line, dtype, shape",
    [
        (EDGES, "u1", (103, 5003)),
        ("erode=5 dilate=5", "u1", (41, 133)),
        ("gain=0.001 gain=1000,-300 gain=1,300", "u1", (9, 133)),
        ("gain=1,0.5 box=5", "f4", (9, 133)),
        ("threshold=30000 box=5 gamma=2", "u2", (41, 133)),
        ("median=3 erode=5", "i8", (41, 133)),
        ("gaussian=1,2,0.7 median=3 sobel=3,3,3", "f4", (7, 13, 31)),
        ("median=3 sobel --channels-last", "u1", (23, 31, 3)),
    ],
)
def test_nothing_is_rounded_between_steps_and_each_has_the_border(
    follows, noise, line, dtype, shape
):
    image = noise(shape, dtype) | 1 if dtype == "i8" else noise(shape, dtype)
    for border in ("constant", "wrap", "nearest"):
        follows(image, f"{line} --border={border} --tile=11")


def test_a_chain_gives_the_bits_of_its_steps_run_one_by_one(clfleet, follows, noise):
    steps, image = ["median=3", "convolve=5x5.npy", "erode=4", "sobel"], noise((41, 133), "f4")
    chained = follows(image, f"{' '.join(steps)} --border=mirror --tile=6")
    for step in steps:
        image = clfleet.filter(image, step, "--border=mirror")
    assert chained.tobytes() == image.tobytes()


def test_the_longest_chain(follows, noise):
    follows(noise((150, 133), "f4"), "erode=4 dilate=5 " * 16 + "--tile=40")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "line, shape",
    [
        ("box=5", (100, 1001)),
        ("box=3,1001", (100, 1001)),
        ("convolve=13x11.npy", (100, 1001)),
        ("gaussian=2 box=4 sobel --border=wrap", (100, 1001)),
        ("gaussian=1,2,0.7", (100, 5, 101)),
    ],
)
def test_tiles_and_devices_of_one_driver_never_change_a_bit(clfleet, follows, noise, line, shape):
    image = noise(shape, "f4")
    pocl = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread pthread"}
    whole = follows(image, f"{line} --tile=100", **pocl)
    for cut, force_copy in [("--tile=98", "0"), ("--tile=1", "0"), ("--tile=3", "1")]:
        arguments = *line.split(), cut, "--devices=all"
        split = clfleet.filter(image, *arguments, CLFLEET_FORCE_COPY=force_copy, **pocl)
        assert split.tobytes() == whole.tobytes()
        assert len(clfleet.usage("tiles")) == 2 and all(clfleet.usage("tiles"))


def test_only_the_input_and_the_output_cross_the_link(clfleet, follows, noise):
    image, tile, halo = noise((600, 500)), 200, 8 + 1
    follows(image, f"{EDGES} --tile={tile}", CLFLEET_FORCE_COPY="1")
    assert sum(clfleet.usage("bytes_out")) == image.nbytes
    halos = 2 * halo * image[0].nbytes * len(image) // tile
    assert image.nbytes <= sum(clfleet.usage("bytes_in")) <= image.nbytes + halos


@pytest.mark.parametrize("force_copy", ["0", "1"])
@pytest.mark.parametrize("line", ["median=3", EDGES])
def test_five_mebibytes_through_one(clfleet, noise, line, force_copy):
    image = noise((5 << 10, 1 << 10))
    pocl = {"OCL_ICD_VENDORS": "pocl.icd", "CLFLEET_FORCE_COPY": force_copy}
    whole = clfleet.filter(image, *line.split(), **pocl)
    capped = clfleet.filter(image, *line.split(), "--device-memory=1M", **pocl)
    assert capped.tobytes() == whole.tobytes() and 0 < capped.mean() < 255
    assert sum(clfleet.usage("tiles")) >= 5


def test_a_volume_under_a_memory_cap(clfleet, follows, noise):
    line = "median=3,3,3 --device-memory=128K --border=wrap"
    follows(noise((60, 50, 100)), line, CLFLEET_FORCE_COPY="1")
    assert sum(clfleet.usage("tiles")) > 2


def test_the_array_wraps_and_not_the_tile(clfleet):
    row, weights = np.arange(1, 10, dtype="f4")[None], np.array([[1, -1, 0, 1, -1]])
    for turn in (np.asarray, np.transpose):
        np.save("w.npy", turn(weights))
        result = clfleet.filter(turn(row), "convolve=w.npy", "--border=wrap", "--tile=5")
        assert result.ravel().tolist() == [2, -7, 2, 2, 2, 2, 2, -7, 2]


def test_a_tile_thinner_than_its_halo(clfleet, follows, noise):
    follows(noise((100, 67), "f4"), "convolve=13x11.npy --tile=98", CLFLEET_FORCE_COPY="1")
    assert sum(clfleet.usage("tiles")) == 2


@pytest.mark.unsanitized
@pytest.mark.parametrize("line, dtype", [*FAMILIES, (EDGES, "u1"), ("gamma=0.45", "u1")])
def test_every_driver_shares_an_image_cut_at_odd_addresses(
    clfleet, follows, noise, all_drivers, line, dtype
):
    for force_copy, border in [("0", "reflect"), ("1", "wrap")]:
        options = f"--tile=3 --border={border}"
        follows(noise((20, 1001), dtype), f"{line} {options}", CLFLEET_FORCE_COPY=force_copy)
        assert all(clfleet.usage("tiles")) and not any(clfleet.usage("failed"))


def test_a_device_without_f64_compares_wide_integers_but_sits_out_their_sums(
    clfleet, follows, noise, all_devices
):
    emulated = [d["index"] for d in clfleet.devices() if "llvmpipe" in d["name"]]
    if not emulated:
        pytest.skip("needs rusticl")
    for step, takes_part in [("median=3", True), ("box=5", False)]:
        follows(noise((20, 40), "i4"), f"{step} --tile=2")
        assert (clfleet.usage("tiles")[emulated[0]] > 0) == takes_part


@pytest.mark.unsanitized
@pytest.mark.parametrize("kernels", ["gpu", "plain", "narrow", "wide"])
@pytest.mark.parametrize("line, dtype", FAMILIES)
def test_every_shape_of_kernel(follows, noise, kernels, line, dtype):
    for index, shape in enumerate([(103, 2503), (1, 1), (3, 19, 71)], len(line)):
        options = f"--border={BORDERS[index % 5]} --tile={[70, 8][index % 2]}"
        variables = {"CLFLEET_KERNELS": kernels, "CLFLEET_FORCE_COPY": str(index % 2)}
        follows(noise(shape, dtype), f"{line} {options}", **variables)


@pytest.mark.parametrize(
    "line, dtype, shape",
    [
        (EDGES, "u1", (103, 2503)),
        ("median=3 dilate=5 --channels-last", "u1", (70, 211, 3)),
        ("--gray gamma=0.45", "u1", (2, 9, 211, 3)),
        ("box=31", "u1", (103, 523)),
        ("sobel=3,3,3", "f4", (7, 40, 131)),
    ],
)
def test_the_gpus_kernels_on_chains_colours_and_volumes(follows, noise, line, dtype, shape):
    for border in ("mirror", "constant"):
        follows(noise(shape, dtype), f"{line} --border={border} --tile=50", CLFLEET_KERNELS="gpu")


@pytest.mark.unsanitized
@pytest.mark.parametrize("kernels", ["gpu", "plain"])
@pytest.mark.parametrize(
    "line, dtype, shape",
    [
        ("gaussian=0.8 --border=wrap", "f4", (2, 37, 9, 3)),
        ("median=3 box=4 sobel threshold=60 --border=constant", "u1", (37, 21)),
        ("median=5 erode=4 --border=mirror", "u2", (13, 35)),
        ("--gray convolve=2x4.npy gamma=2 --border=nearest", "f4", (1, 13, 9, 3)),
        ("dilate=2,3,3 convolve=3x2x3.npy --border=wrap", "f4", (4, 5, 9)),
    ],
)
def test_oclgrind_finds_no_race_and_no_stray_access(
    clfleet, follows, noise, oclgrind, kernels, line, dtype, shape
):
    np.save("in.npy", image := noise(shape, dtype))
    arguments = [*line.split(), f"--tile={shape[-2] if len(shape) == 3 else 34}"]
    log = clfleet("filter", "in.npy", "out.npy", *arguments, CLFLEET_KERNELS=kernels).stderr
    assert oclgrind_findings(log) == []
    assert_follows(np.load("out.npy"), image, arguments)


@pytest.mark.parametrize("line", [f"{EDGES} --border=wrap", "median=3 threshold=otsu"])
def test_the_output_may_be_the_input(clfleet, follows, noise, line):
    expected = follows(noise((200, 90)), line)
    clfleet("filter", "in.npy", "in.npy", *line.split(), "--tile=8")
    np.testing.assert_array_equal(np.load("in.npy"), expected)


@pytest.mark.parametrize("line, dtype", [("erode=3 --type=u64", "u1"), ("gamma=1.7", "i4")])
def test_the_widest_vectors_with_wide_results(follows, noise, line, dtype):
    image = noise((41, 133), dtype)
    image[-12:, -12:] = np.iinfo(dtype).min
    follows(image, line, CLFLEET_KERNELS="wide")
