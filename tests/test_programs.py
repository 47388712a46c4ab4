"""The examples, and the property test under Oclgrind's checks."""

import io
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve()
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")


def example(name):
    return subprocess.check_output(BUILD / "examples" / name, cwd=ROOT, timeout=300)


def test_the_stencil_is_short_and_sharpens():
    assert len((ROOT / "examples/stencil.c").read_text().splitlines()) < 40
    assert example("stencil").split() == [b"-1", b"16", b"-1"]


def test_the_mandelbrot_set_has_its_known_area():
    picture = np.asarray(Image.open(io.BytesIO(example("mandelbrot"))))
    assert picture.shape == (2400, 3000)
    # The set's area is 1.507, and 100 iterations leave in a little more.
    assert 1.507 < np.count_nonzero(picture == 0) * 0.001**2 < 1.56


def test_binomial_prices_are_those_of_black_and_scholes():
    lines = [
        line.replace(":", "").split()[1:] for line in example("binomial").decode().splitlines()
    ]
    strikes, prices = np.array(lines, float).T
    d1 = (np.log(100 / strikes) + 0.03 + 0.25**2 / 2) / 0.25
    expected = 100 * norm.cdf(d1) - strikes * np.exp(-0.03) * norm.cdf(d1 - 0.25)
    assert len(prices) == 8 and prices == pytest.approx(expected, abs=0.02)


@pytest.mark.unsanitized
@pytest.mark.skipif(not OCLGRIND.exists(), reason="needs Oclgrind")
def test_random_splits_have_no_race_and_stay_in_bounds():
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_CHECK_API": "1"}
    environment = {**os.environ, **checks, "OCL_ICD_VENDORS": str(OCLGRIND)}
    result = subprocess.run(
        [BUILD / "tests/test_split", "24", "300"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    cmocka = re.compile(r"\[.*|.* SKIPPED TEST.*|")
    assert [line for line in result.stderr.splitlines() if not cmocka.fullmatch(line)] == []
