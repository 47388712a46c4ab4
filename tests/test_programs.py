"""The examples, and the property test under Oclgrind's checks."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import fft, ndimage
from scipy.stats import norm

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")


TWO_COPYING = {"POCL_DEVICES": "basic basic", "CLFLEET_DEVICES": "all", "CLFLEET_FORCE_COPY": "1"}
MACHINES = pytest.mark.parametrize("machine", [{}, TWO_COPYING], ids=["as it is", "two copying"])


def example(name, *arguments, **variables):
    command = [BUILD / "examples" / name, *arguments]
    return subprocess.check_output(command, cwd=ROOT, env={**os.environ, **variables}, timeout=600)


@pytest.fixture
def no_history(tmp_path, monkeypatch):
    """No speeds are stored. PoCL keeps the cache that it has."""
    usual = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(usual / "pocl/kcache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def figures(output):
    return [float(line.split(b":")[1]) for line in output.splitlines()]


def test_the_stencil_is_short_and_sharpens():
    assert len((ROOT / "examples/stencil.c").read_text().splitlines()) < 40
    assert example("stencil").split() == [b"-1", b"16", b"-1"]


def test_the_mandelbrot_set_has_its_known_area():
    picture = np.asarray(Image.open(io.BytesIO(example("mandelbrot"))))
    assert picture.shape == (2400, 3000)
    # The set's area is 1.507, and 100 iterations leave in a little more.
    assert 1.507 < np.count_nonzero(picture == 0) * 0.001**2 < 1.56


@MACHINES
def test_the_minimum_is_found_and_little_else_comes_back(machine, no_history):
    *answer, moved = figures(example("minimum", **machine))
    assert answer == [0, 1, 1]
    assert moved < 512 * 512 * 4 / 50


def test_binomial_prices_are_those_of_black_and_scholes():
    lines = [
        line.replace(":", "").split()[1:] for line in example("binomial").decode().splitlines()
    ]
    strikes, prices = np.array(lines, float).T
    d1 = (np.log(100 / strikes) + 0.03 + 0.25**2 / 2) / 0.25
    expected = 100 * norm.cdf(d1) - strikes * np.exp(-0.03) * norm.cdf(d1 - 0.25)
    assert len(prices) == 8 and prices == pytest.approx(expected, abs=0.02)


@MACHINES
def test_segmenting_in_bands_is_as_segmenting_the_whole(machine, tmp_path):
    y, x = np.mgrid[:1024, :1024]
    is_disc = (x % 160 - 80) ** 2 + (y % 160 - 80) ** 2 < 3600
    image = np.where(is_disc, 110, 20) + (1024 * y + x) ** 2 % 1009 // 8
    is_object = ndimage.correlate(image, np.ones((5, 5), int), mode="nearest") // 25 >= 128
    is_inside = ndimage.binary_erosion(is_object, border_value=1)
    picture = Image.open(io.BytesIO(example("segment", tmp_path / "trace.json", **machine)))
    np.testing.assert_array_equal(picture, np.select([is_inside, is_object], [128, 255]))
    assert (is_object == is_disc).mean() > 0.97

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    jobs = {(e["args"]["job"], e["name"]) for e in events if e.get("cat") == "kernel"}
    assert [name for _, name in sorted(jobs)] == ["smooth"] * 4 + ["label"] * 4


def test_heat_spreads_as_in_theory_and_only_halos_move(no_history):
    plate = np.zeros((2048, 2048))
    plate[992:1040, 1000:1048] = 100
    waves = 2 * np.cos(np.pi * np.arange(2048) / 2048)
    plate = fft.idctn(fft.dctn(plate) * (0.2 * (1 + waves + waves[:, None])) ** 1000)
    output = example("heat", "static", **TWO_COPYING)
    *heat, first, later = figures(output)
    assert heat == pytest.approx(plate[960:1089:32, 1024], rel=1e-3)
    row = 2048 * 4
    assert first == (2048 + 2) * row
    assert later == 999 * 2 * 2 * row  # A row each way, down and then up.


@pytest.mark.skipif(not (BUILD / "examples/parts").exists(), reason="needs MPI")
def test_six_ranks_diffuse_heat_while_four_blur():
    def run(line):
        words = line.replace("parts", str(BUILD / "examples/parts")).split()
        command = [ROOT / "tests/mpi/mpirun.sh", *words]
        environment = {**os.environ, "OCL_ICD_VENDORS": "pocl.icd"}
        output = subprocess.check_output(command, cwd=ROOT, env=environment, timeout=600)
        return sorted(output.decode().splitlines())

    alone = run("-n 1 parts heat : -n 1 parts blur")
    square = np.zeros((512, 512))
    square[248:264, 256:272] = 100
    waves = 2 * np.cos(np.pi * np.arange(512) / 512)
    heat = fft.idctn(fft.dctn(square) * (0.2 * (1 + waves + waves[:, None])) ** 100)
    for line, result in zip(alone, (ndimage.gaussian_filter(square, 5), heat), strict=True):
        found = [float(number) for number in re.findall(r"(?:sum|peak) ([^,]+)", line)]
        assert found == pytest.approx([25600, result.max()], rel=1e-4)
    expected = [alone[0].replace("on 1", "on 4"), alone[1].replace("on 1", "on 6")]
    assert run("-n 10 parts") == expected
    assert run("-n 6 parts heat : -n 4 parts blur") == expected


@MACHINES
def test_every_thread_gets_its_own_blocks_back(machine):
    numbers, words = np.ogrid[:200, :32768]
    blocks = ((words * thread ^ numbers).astype("u4") for thread in range(1, 17))
    expected = [(block.cumsum(1, "u4") >> 3).sum(dtype="u4") for block in blocks]
    assert figures(example("blocks", **machine)) == expected


@pytest.mark.unsanitized
@pytest.mark.skipif(not OCLGRIND.exists(), reason="needs Oclgrind")
@pytest.mark.parametrize("command", ["test_split 24 300", "test_reductions the_widest_partial*"])
def test_splits_and_operators_have_no_race_and_stay_in_bounds(command):
    program, *arguments = command.split()
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_CHECK_API": "1"}
    environment = {**os.environ, **checks, "OCL_ICD_VENDORS": str(OCLGRIND)}
    result = subprocess.run(
        [BUILD / "tests" / program, *arguments], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    cmocka = re.compile(r"\[.*|.* SKIPPED TEST.*|")
    assert [line for line in result.stderr.splitlines() if not cmocka.fullmatch(line)] == []
