"""The --help texts."""

import re

import pytest

COMMANDS = ["devices", "exec", "filter", "stats", "matmul", "run", "tune", "bench"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "de_DE.UTF-8"])
def test_the_help_is_plain_text_in_any_locale(clfleet, locale):
    for command in COMMANDS:
        text = clfleet(command, "--help", LC_ALL=locale).stdout
        assert f"clfleet {command} [OPTION...]" in text
        assert text.isascii() and "?" not in text
        assert max(map(len, text.splitlines())) <= 100


def test_an_option_has_one_wording_in_every_command(clfleet):
    wordings = {}
    for command in COMMANDS:
        text = clfleet(command, "--help").stdout
        for name, words in re.findall(r"^  --([\w-]+)(.*)", text, re.MULTILINE):
            assert wordings.setdefault(name, words.split()) == words.split()
    assert {"json", "devices", "tile"} <= wordings.keys()
