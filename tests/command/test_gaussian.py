"""The command's Gaussian against scipy.ndimage in float64."""

import numpy as np
import pytest
from scipy import ndimage
from step_reference import BORDERS, TYPES


def assert_agrees(result, image, sigmas, border="reflect"):
    values = image.astype(np.float64)
    expected = ndimage.gaussian_filter(values, sigmas, mode=border)
    assert result.shape == image.shape
    in_f64 = any(t.itemsize > 2 and t != np.float32 for t in (image.dtype, result.dtype))
    precision = 1e-14 if in_f64 and result.dtype != np.float32 else 1e-6
    if result.dtype.kind != "f":
        expected = expected.clip(np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
    rounding = 0 if result.dtype.kind == "f" else 0.5
    assert np.abs(result - expected).max() <= rounding + precision * np.abs(values).max()


@pytest.mark.parametrize("border", BORDERS)
def test_every_platform_shares_one_image(clfleet, noise, several_devices, border):
    image = noise((150, 131, 3))
    options = ["--channels-last", "--border", border, "--devices=all", "--tile=9"]
    assert_agrees(clfleet.filter(image, "gaussian=4", *options), image, (4, 4, 0), border)
    devices = clfleet.devices()
    assert len({device["platform"] for device in devices}) >= 2
    shares = clfleet.report()["devices"]
    assert [share["index"] for share in shares] == list(range(len(devices)))
    assert all(share["tiles"] > 0 and not share["failed"] for share in shares)
    assert sum(share["tiles"] for share in shares) == 17
    assert all(0 < share["busy_s"] <= clfleet.report()["wall_s"] for share in shares)


@pytest.mark.usefixtures("specialized")
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_keeps_its_precision(clfleet, noise, dtype):
    image = noise((70, 90), dtype)
    if image.dtype.kind != "f":
        image[:20, :20], image[-20:, -20:] = np.iinfo(dtype).max, np.iinfo(dtype).min
    result = clfleet.filter(image, "gaussian=1.5", "--tile=35")  # A GPU, if any, gets one.
    assert result.dtype == image.dtype
    assert_agrees(result, image, 1.5)


def test_f64_with_narrow_vectors(clfleet, noise):
    image = noise((70, 90), "f8")
    assert_agrees(clfleet.filter(image, "gaussian=3", CLFLEET_KERNELS="narrow"), image, 3)


@pytest.mark.parametrize("kernels", ["", "plain"])
def test_an_integer_output_rounds_to_even_and_saturates(clfleet, kernels):
    values = np.array([[-1e9, -0.6, 0.5, 1.5, 2.5, 2.51, 254.6, 300, np.inf, np.nan]] * 2, "f4")
    result = clfleet.filter(values, "gaussian=0", "--type=u8", CLFLEET_KERNELS=kernels)
    assert result.tolist() == [[0, 0, 0, 2, 2, 3, 255, 255, 255, 0]] * 2


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(20))
def test_random_shapes_sigmas_borders_and_tiles(clfleet, noise, seed):
    choose = np.random.default_rng(seed).choice
    sides = [1, 2, 3, 17, 64, 101, 257]
    sigma, border = choose([0.1, 0.7, 2.5, 6, 30, 90, 1000]), BORDERS[seed % 5]
    axes = 1 + seed // 5
    shape = [(choose(sides),), choose(sides, 2), (3, *choose(sides, 2)), (2, *choose(sides, 2), 3)]
    sigmas = [(sigma,), (sigma, sigma), (0, sigma, sigma), (0, sigma, sigma, 0)]
    image = noise(tuple(shape[axes - 1]), "f4")
    result = clfleet.filter(image, f"gaussian={sigma}", "--border", border, "--tile", choose(sides))
    assert_agrees(result, image, sigmas[axes - 1], border)


@pytest.mark.unsanitized
def test_one_driver_gives_the_same_bytes_however_the_work_is_cut(clfleet, noise, several_devices):
    image = noise((100, 1001), "f4")
    platforms = {}
    for device in clfleet.devices():
        platforms.setdefault(device["platform"], []).append(str(device["index"]))
    for indices in platforms.values():
        whole = clfleet.filter(image, "gaussian=4", "--devices", indices[0], "--tile=100")
        assert_agrees(whole, image, 4)
        for cut in ("--tile=98", "--tile=3", "--device-memory=256K"):
            split = clfleet.filter(image, "gaussian=4", "--devices", ",".join(indices), cut)
            assert split.tobytes() == whole.tobytes()
            assert sum(share["tiles"] for share in clfleet.report()["devices"]) > 1


@pytest.mark.unsanitized
def test_a_small_stack_is_enough(clfleet, noise):
    image = noise((300, 3000))
    result = clfleet.filter(image, "gaussian=20", before=["prlimit", f"--stack={1 << 20}"])
    assert_agrees(result, image, 20)


def test_a_device_without_f64_sits_out(clfleet, noise, several_devices):
    emulated = [d["index"] for d in clfleet.devices() if "llvmpipe" in d["name"]]
    if not emulated:
        pytest.skip("needs rusticl")
    image = noise((40, 40), "f8")
    assert_agrees(clfleet.filter(image, "gaussian=2", "--devices=all", "--tile=2"), image, 2)
    assert clfleet.report()["devices"][emulated[0]]["tiles"] == 0
    line = clfleet.fails(1, "filter", "in.npy", "out.npy", "gaussian=2", "--devices", emulated[0])
    assert "has no f64" in line
