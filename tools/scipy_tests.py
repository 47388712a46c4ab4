"""Runs SciPy's own tests of ndimage, from its wheel, on clfleet's functions.

It reports how many of those that call clfleet pass, how many never reach SciPy, and why the others
fail. A cause is found by experiment: the test runs again with one kind of difference forgiven.
"""

import argparse
import contextlib
import functools
import importlib
import inspect
import json
import os
import sys
import tempfile
import types
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pytest
import scipy
from scipy._lib._array_api import xp_capabilities_table

from clfleet import ndimage

THEIRS = importlib.import_module("scipy.ndimage")
LEAST_PASSING, LEAST_WITHOUT_SCIPY = 0.97, 0.85

WORDING = "the wording of an error"
TRUNCATION = "SciPy truncates to integers"
SATURATION = "SciPy wraps round where clfleet saturates"
# These differences are meant, and do not count against the share that passes.
LEFT_OUT = WORDING, TRUNCATION


@dataclass
class Outcome:
    """Of one test. `cause` is empty if it passed."""

    calls: list[str] = field(default_factory=list)
    reaches_scipy: bool = False
    cause: str = ""


def is_rounded(result: Any, exact: Any, *, may_saturate: bool) -> bool:
    """Whether those integers are the nearest to the exact values, if need be wrapped round."""
    limits = np.iinfo(result.dtype)
    period, slack = 2.0**limits.bits, 0.5 + 1e-5 * np.abs(exact).max(initial=1)
    errors, whole = result - exact, np.rint(exact)
    is_near = np.abs(errors - np.rint(errors / period) * period) <= slack
    is_too_low = (whole < limits.min) & (result == limits.min)
    is_too_high = (whole > limits.max) & (result == limits.max)
    return bool(np.all(np.where(is_too_low | is_too_high, may_saturate, is_near)))


def as_if_truncated(name: str, call: inspect.BoundArguments, *, may_saturate: bool) -> Any:
    """Calls clfleet. If that gives integers that round SciPy's result in float64, they are replaced
    by SciPy's own integers. Any other result stays as it is."""
    before = np.array(call.arguments.get("input"))
    result = getattr(ndimage, name)(*call.args, **call.kwargs)
    has_integers = isinstance(result, np.ndarray) and result.dtype.kind in "iu"
    if not has_integers or "output" not in call.signature.parameters:
        return result

    def scipys(input: Any, dtype: Any) -> Any:
        call.arguments.update(input=input, output=np.zeros(result.shape, dtype))
        return getattr(THEIRS, name)(*call.args, **call.kwargs)

    # An error of SciPy's must not pass for one of clfleet's.
    with contextlib.suppress(Exception):
        if is_rounded(result, scipys(before.astype(float), float), may_saturate=may_saturate):
            result[...] = scipys(before, result.dtype)
    return result


class Plugin:
    """The tests find clfleet's functions as `scipy.ndimage`. SciPy's own module stays in
    `sys.modules`, where clfleet finds it, and notes each call that it gets."""

    def __init__(self, one_in: int, outcomes: dict[str, Outcome]) -> None:
        self.one_in, self.outcomes = one_in, outcomes
        self.now = Outcome()
        self.forgiven: tuple[str, ...] = ()
        self.patches = contextlib.ExitStack()

    def _ours(self, name: str) -> Callable[..., Any]:
        function = getattr(ndimage, name)

        @functools.wraps(function)
        def call(*given: Any, **options: Any) -> Any:
            self.now.calls += [name] * (name not in self.now.calls)
            if TRUNCATION not in self.forgiven:
                return function(*given, **options)
            bound = inspect.signature(function).bind(*given, **options)
            return as_if_truncated(name, bound, may_saturate=SATURATION in self.forgiven)

        return call

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any, **options: Any) -> Any:
            self.now.reaches_scipy |= not self.forgiven
            return function(*given, **options)

        return call

    def pytest_configure(self) -> None:
        stand_in = types.ModuleType(THEIRS.__name__)
        vars(stand_in).update(vars(THEIRS))
        for name in ndimage.__all__:
            original = getattr(THEIRS, name)
            setattr(stand_in, name, ours := self._ours(name))
            xp_capabilities_table[ours] = xp_capabilities_table[original]
            self.patches.enter_context(mock.patch.object(THEIRS, name, self._watched(original)))
        self.patches.enter_context(mock.patch.object(scipy, "ndimage", stand_in))

    def pytest_unconfigure(self) -> None:
        self.patches.close()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        def is_wanted(name: str) -> bool:
            has_passed = name in self.outcomes and not self.outcomes[name].cause
            return zlib.crc32(name.encode()) % self.one_in == 0 and not has_passed

        items[:] = [item for item in items if is_wanted(item.nodeid)]

    @contextlib.contextmanager
    def _forgiving(self, causes: tuple[str, ...]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.object(self, "forgiven", causes))
            stack.enter_context(mock.patch.object(pytest.RaisesExc, "_check_match"))
            yield

    def _find_cause(self, item: pytest.Item) -> str:
        """The first difference that, with those before it, accounts for the whole failure."""
        causes, fault = (WORDING, TRUNCATION, SATURATION), ""
        for count, cause in enumerate(causes, 1):
            try:
                with self._forgiving(causes[:count]):
                    item.runtest()
                return cause
            except pytest.fail.Exception as failure:
                is_error = "DID NOT RAISE" in str(failure)
                fault = "clfleet takes what SciPy refuses" if is_error else "another warning"
            except AssertionError:
                fault = "another result"
            except Exception as error:
                fault = f"clfleet raises {type(error).__name__}"
        return fault

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        self.now = Outcome()
        try:
            yield
        except (Exception, pytest.fail.Exception):
            # SciPy expects some of its tests to fail, and those say nothing of clfleet.
            if not item.get_closest_marker("xfail"):
                self.now.cause = self._find_cause(item)
                self.outcomes[item.nodeid] = self.now
            raise
        self.outcomes[item.nodeid] = self.now


def report(outcomes: dict[str, Outcome]) -> bool:
    """Returns whether both shares are high enough."""
    ours = {name: each for name, each in outcomes.items() if each.calls}
    counted = [each for each in ours.values() if each.cause not in LEFT_OUT]
    passing = sum(not each.cause for each in counted)
    alone = sum(not each.reaches_scipy for each in ours.values())
    failures: dict[str, Counter[str]] = defaultdict(Counter)
    for name, each in ours.items():
        if each.cause:
            failures[each.cause][name.partition("[")[0]] += 1
    for cause, tests in sorted(failures.items()):
        print(f"\n{tests.total()} fail{' and are left out' * (cause in LEFT_OUT)}: {cause}")
        for name, count in sorted(tests.items()):
            print(f"{count:6} {name}")
    print(f"\nSciPy {scipy.__version__}: {len(ours)} of {len(outcomes)} tests call clfleet.")
    if not counted:
        return False
    print(f"{passing} of the {len(counted)} that count pass: {passing / len(counted):.1%}")
    print(f"{alone} of the {len(ours)} never reach SciPy: {alone / len(ours):.1%}")
    return passing >= LEAST_PASSING * len(counted) and alone >= LEAST_WITHOUT_SCIPY * len(ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="run a fixed slice")
    parser.add_argument(
        "--results", type=Path, metavar="FILE", help="keep outcomes there, and rerun only failures"
    )
    options, others = parser.parse_known_args()
    path = options.results and options.results.resolve()
    earlier = json.loads(path.read_text()) if path and path.exists() else {}
    plugin = Plugin(options.one_in, {name: Outcome(**each) for name, each in earlier.items()})
    package = Path(scipy.__file__).parent
    tests = package / "ndimage" / "tests"
    places = [f"--config-file={os.devnull}", f"--rootdir={tests}", f"--confcutdir={package}"]
    # As in SciPy's own runs, a warning is an error. Hypothesis writes to the current folder.
    strict = ["-Werror", "-Wignore::pytest.PytestWarning", "--hypothesis-seed=0"]
    quiet = ["-q", "--tb=no", "-rN", "--disable-warnings", "-pno:cacheprovider"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        status = pytest.main([str(tests), *places, *strict, *quiet, *others], [plugin])
    if path:
        path.write_text(json.dumps({n: asdict(each) for n, each in plugin.outcomes.items()}))
    has_run = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if report(plugin.outcomes) and has_run else 1


if __name__ == "__main__":
    sys.exit(main())
