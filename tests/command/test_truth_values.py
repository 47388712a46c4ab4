"""In a .npy of bools, any byte but 0 is one true value."""

import json
from pathlib import Path

import numpy as np
import pytest

MPIRUN = Path(__file__).resolve().parent.parent / "mpi/mpirun.sh"
WIDEN = """kernel void k(global const uchar *src, global int *out) {
    out[get_global_id(0)] = src[get_global_id(0)];
}"""


@pytest.fixture(params="CF")
def mask(request, clfleet):
    """Saves mask.npy, and returns its values as 0 and 1."""
    stored = np.random.default_rng(3).choice(np.uint8([0, 0, 1, 2, 128, 255]), (5, 7))
    np.save("mask.npy", np.asarray(stored, order=request.param).view(bool))
    assert 255 in Path("mask.npy").read_bytes()
    return (stored != 0).astype("u1")


def test_stats_counts_each_once(clfleet, mask):
    found = json.loads(clfleet("stats", "mask.npy", "--json").stdout)
    assert (found["sum"], found["max"]) == (mask.sum(), 1)


def test_filter_reads_them_as_an_image_and_as_weights(clfleet, mask):
    np.testing.assert_array_equal(clfleet.filter("mask.npy", "gaussian=0"), mask)
    impulse = np.pad(np.float32([[1]]), [(2, 2), (3, 3)])
    spread = clfleet.filter(impulse, "convolve=mask.npy", "--border=constant")
    np.testing.assert_array_equal(spread, mask)


@pytest.mark.parametrize("declaration", ["", "--stride src=1"])
def test_a_kernel_gets_0_and_1(kernel, mask, declaration):
    options = f"--global 35 --in src=mask.npy {declaration} --out out=out.npy --stride out=1"
    np.testing.assert_array_equal(kernel(WIDEN, options).ravel(), mask.ravel())


def test_every_rank_reads_them_so(clfleet, mask):
    if not clfleet.path.with_name("clfleet-mpi").exists():
        pytest.skip("needs MPI")
    launch = {"before": (MPIRUN, "-n", 2), "OCL_ICD_VENDORS": "pocl.icd"}
    assert json.loads(clfleet("stats", "mask.npy", "--json", **launch).stdout)["sum"] == mask.sum()
