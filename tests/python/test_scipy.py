"""clfleet.ndimage in the place of scipy.ndimage: its names, its help, and what it passes on."""

import inspect
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import zarr

import clfleet
from clfleet import ArgumentError, Resident, SciPyWarning, UnsupportedError, _fallback, ndimage

pytestmark = pytest.mark.unsanitized

ROOT = Path(__file__).resolve().parents[2]
IMAGE = np.arange(30, dtype="f4").reshape(5, 6) % 7


@pytest.fixture(autouse=True)
def nothing_warned_of(monkeypatch):
    monkeypatch.setattr(_fallback, "_warned", set())


def test_it_has_all_of_scipys_names():
    assert sorted(ndimage.__all__) == sorted(scipy.ndimage.__all__)


@pytest.mark.parametrize("name", ndimage.__all__)
def test_help_explains_each_parameter(name):
    function = getattr(ndimage, name)
    explained = re.findall(r"^(\w+)\n    \S", function.__doc__, re.MULTILINE)
    assert explained == list(inspect.signature(function).parameters)
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_manuals_table_is_current():
    table = subprocess.check_output([sys.executable, ROOT / "tools/list_ndimage.py"], text=True)
    assert f"\n\n{table}\n" in (ROOT / "docs/python.md").read_text(), "run tools/list_ndimage.py"


def test_a_slice_of_scipys_own_tests_passes(monkeypatch):
    monkeypatch.delenv("CLFLEET_PROGRAMS")
    command = [sys.executable, ROOT / "tools/scipy_tests.py", "--one-in", "100"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("generic_filter", (IMAGE, np.ptp, 3), "can't call"),
        ("fourier_gaussian", (IMAGE, 1), "no kernel"),
        ("convolve", (IMAGE, [[np.inf, 1]]), "must be finite"),
        ("median_filter", (IMAGE.reshape(2, 3, 5, 1), 2), "three axes"),
        ("uniform_filter", (IMAGE, 8192), "8191 long"),
        ("mean", (IMAGE * 1j,), "complex64"),
    ],
)
def test_a_passed_call_gives_scipys_result_and_warns_once(name, arguments, reason):
    with pytest.warns(SciPyWarning, match=f"{name} is passed to SciPy.*{reason}") as caught:
        results = [getattr(ndimage, name)(*arguments) for _ in range(2)]
    assert [each.filename for each in caught] == [__file__]
    np.testing.assert_array_equal(results[1], getattr(scipy.ndimage, name)(*arguments), strict=True)


def test_the_warning_is_an_error_only_if_that_is_asked_for_by_name():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("error", SciPyWarning)
        for _ in range(2):
            with pytest.raises(SciPyWarning):
                ndimage.median(IMAGE)
        warnings.resetwarnings()
        warnings.simplefilter("error")
        assert ndimage.median(IMAGE) == np.median(IMAGE)
    assert [(each.category, each.filename) for each in shown] == [(SciPyWarning, __file__)]


@pytest.mark.filterwarnings("ignore::clfleet.SciPyWarning")
def test_a_passed_call_takes_and_gives_every_kind_of_array():
    expected = scipy.ndimage.generic_filter(IMAGE, np.ptp, 3)
    for given in (clfleet.asarray(IMAGE), Resident.from_array(IMAGE)):
        result = ndimage.generic_filter(given, np.ptp, 3)
        assert type(result) is type(given)
        np.testing.assert_array_equal(np.asarray(result), expected)
    stored = zarr.create_array({}, data=IMAGE, chunks=(2, 3))
    for output in (np.zeros_like(IMAGE), Resident(IMAGE.shape, "f4"), stored):
        assert ndimage.generic_filter(stored, np.ptp, 3, output=output) is output
        np.testing.assert_array_equal(output[...], expected)


def test_scipy_is_imported_only_when_it_is_needed(python):
    program = """
        import sys
        clfleet.ndimage.sobel(np.ones((5, 5), "f4"))
        assert "scipy" not in sys.modules
        sys.modules["scipy"] = None
        try:
            clfleet.ndimage.fourier_shift(np.ones(4), 1)
        except clfleet.UnsupportedError as error:
            print(error)
    """
    assert python(program).startswith("fourier_shift needs SciPy")


@pytest.mark.parametrize(
    ("name", "arguments", "ours"),
    [
        ("sobel", (IMAGE, 2), ArgumentError),
        ("correlate1d", (IMAGE, [1], -3), ArgumentError),
        ("correlate1d", (IMAGE, []), ArgumentError),
        ("uniform_filter1d", (IMAGE, 0), ArgumentError),
        ("minimum_filter1d", (IMAGE, 1, -1, None, "wrap", 0, 1), ArgumentError),
        ("gaussian_filter1d", (IMAGE, 0), ArgumentError),
        ("gaussian_filter1d", (IMAGE, 1, -1, 0, None, "edge"), ArgumentError),
        ("gaussian_filter1d", (IMAGE, 1, 0, -1), ArgumentError),
        ("gaussian_laplace", (IMAGE, [1, 1, 1]), ArgumentError),
        ("median_filter", (IMAGE * 1j, 3), UnsupportedError),
        ("binary_erosion", (IMAGE * 1j,), UnsupportedError),
        ("label", (IMAGE * 1j,), UnsupportedError),
        ("sobel", (IMAGE, 0, None, "constant", 1j), UnsupportedError),
        ("sobel", (IMAGE.astype(object),), UnsupportedError),
    ],
)
def test_a_wrong_call_raises_scipys_class_and_ours(name, arguments, ours):
    with pytest.raises(Exception) as theirs:
        getattr(scipy.ndimage, name)(*arguments)
    with pytest.raises(theirs.type) as caught:
        getattr(ndimage, name)(*arguments)
    assert isinstance(caught.value, ours) and not _fallback._warned
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
