"""The installed command, in a prefix that has been moved, with its build gone."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from .support import ROOT, output

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def image(tmp_path):
    pixels = np.random.default_rng(0).random((96, 128), np.float32)
    np.save(tmp_path / "in.npy", pixels)
    return pixels


@pytest.mark.parametrize("name", ["bin/clfleet", "bin/clfleet-mpi", "lib/arch/libclfleet-mpi.so"])
def test_it_loads_the_libraries_of_its_own_prefix(name, prefix):
    found = re.findall(r"libclfleet\S* => (\S+)", output("ldd", prefix / name))
    assert {Path(path).resolve().parent for path in found} == {prefix / "lib/arch"}


@pytest.mark.parametrize("ranks", [0, 2])
def test_it_filters_as_scipy_does(ranks, prefix, image, tmp_path):
    launcher = [ROOT / "tests/mpi/mpirun.sh", "-n", str(ranks)] if ranks else []
    command = prefix / "bin/clfleet", "filter", "in.npy", "out.npy", "gaussian=2"
    output(*launcher, *command, cwd=tmp_path, OCL_ICD_VENDORS="pocl.icd")
    expected = ndimage.gaussian_filter(image, 2)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)


def test_it_runs_a_program_on_the_platform_of_its_own_prefix(prefix, tmp_path):
    output("cc", ROOT / "examples/plain.c", "-lOpenCL", cwd=tmp_path)
    command = prefix / "bin/clfleet", "exec", "--tile=256", "--report=report.json", "./a.out"
    assert "232 cells" in output(*command, cwd=tmp_path, OCL_ICD_VENDORS="pocl.icd")
    diffuse, _ = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert diffuse["split"] == diffuse["launches"] > 0


def test_the_platform_is_not_registered_and_stands_alone(prefix):
    assert list(prefix.rglob("*.icd")) == []
    library = prefix / "lib/arch/libclfleet-opencl.so"
    assert not re.search(r"libOpenCL|libclfleet\.", output("ldd", library))
    symbols = output("nm", "--dynamic", "--just-symbols", library).split()
    ours = {name for name in symbols if re.match(r"cl[A-Z]|clf_|icd_", name)}
    assert ours == {"clGetExtensionFunctionAddress", "clIcdGetPlatformIDsKHR"}


def test_it_runs_a_kernel_when_started_through_a_link(prefix, image, tmp_path):
    shutil.copy(ROOT / "examples/stencil.cl", tmp_path)
    (tmp_path / "clfleet").symlink_to(prefix / "bin/clfleet")
    arrays = "--in src=in.npy --out dst=out.npy"
    output(*f"./clfleet run stencil.cl --global 128,96 --tile 32 {arrays}".split(), cwd=tmp_path)
    weights = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]) / 8
    expected = ndimage.correlate(image, weights, mode="nearest")
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)
