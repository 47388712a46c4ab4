"""What passes of piglit's `cl` profile on plain PoCL also passes under `clfleet exec`, on two
devices with forced copies. CLFLEET_PIGLIT is a regular expression for the names of the tests."""

import ast
import gzip
import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

CLFLEET = Path(os.environ.get("CLFLEET_BUILD", "build")).resolve() / "clfleet"
CHOSEN = os.environ.get("CLFLEET_PIGLIT", "^(api|custom)@")
PLAIN = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread"}
TWO_DEVICES = PLAIN | {"POCL_DEVICES": "pthread pthread", "CLFLEET_FORCE_COPY": "1"}
WHOLE = "the test as a whole"

# piglit's programs have no sanitizer, and can't load a platform that has.
pytestmark = pytest.mark.unsanitized


def read_profile():
    """The command of each test, by its name. There are none if piglit is not installed."""
    commands = {}
    for profile in Path("/usr/lib").glob("*/piglit/tests/cl.xml.gz"):
        root = profile.parent.parent
        for test in ElementTree.fromstring(gzip.decompress(profile.read_bytes())):
            options = {each.get("name"): each.get("value") for each in test}
            if "command" in options:
                name, *arguments = ast.literal_eval(options["command"])
            else:
                name, arguments = (
                    "cl-program-tester",
                    [root / ast.literal_eval(options["filename"])],
                )
            commands[test.get("name")] = [root / "bin" / name, *arguments]
    return commands


COMMANDS = read_profile()


def run(command, variables):
    """Returns the results of a test and its subtests, and all that it printed."""
    ended = subprocess.run(
        command,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    results = {}
    for line in re.findall(r"^PIGLIT: (.*)", ended.stdout, re.M):
        said = json.loads(line, strict=False)
        results |= said.get("subtest", {WHOLE: said.get("result")})
    if ended.returncode:
        results[WHOLE] = f"status {ended.returncode}"
    return results, ended.stdout + ended.stderr


def run_under_exec(command):
    return run([CLFLEET, "exec", "--devices=all", "--", *command], TWO_DEVICES)


def test_piglit_is_installed_and_runs_on_the_platform():
    assert sum(bool(re.match("api@|custom@", name)) for name in COMMANDS) > 40
    results, printed = run_under_exec(COMMANDS["custom@run simple kernel"])
    assert results == {WHOLE: "pass"}
    assert re.findall(r"Platform: (.*)", printed) == ["clfleet"]


@pytest.mark.parametrize("name", [name for name in COMMANDS if re.search(CHOSEN, name)])
def test_what_passes_on_pocl_passes(name):
    results, printed = run_under_exec(COMMANDS[name])
    if results.get(WHOLE) == "pass" and set(results.values()) == {"pass"}:
        return
    plain, _ = run(COMMANDS[name], PLAIN)
    lost = [part for part in plain if plain[part] == "pass" and results.get(part) != "pass"]
    assert not lost, printed
