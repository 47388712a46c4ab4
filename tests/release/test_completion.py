"""The installed completion for bash, against the command's own help."""

import re
import subprocess

import pytest

from .support import options, output, steps

pytestmark = pytest.mark.unsanitized

# Calls the function as bash does at the end of a line, where "=" is a word of its own.
TAB = """
source "$1"
compopt() { :; }
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:4}") COMP_CWORD=$(($# - 4))
read -r _ _ _ _ function _ < <(complete -p clfleet)
$function "$4" "$3" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


@pytest.fixture
def complete(prefix):
    def offers(text):
        words = [prefix / "bin/clfleet", *re.findall(r"=|[^ =]+|(?<= )$", f" {text}")]
        script = prefix / "share/bash-completion/completions/clfleet"
        line, current = f"{words[0]} {text}", words[-1].replace("=", "")
        return set(output("bash", "-c", TAB, "bash", script, line, current, *words).split())

    return offers


def test_it_offers_every_subcommand_option_and_step(prefix, complete):
    subcommands = options(prefix)
    assert complete("") == {"--help", "--version", *subcommands}
    for name, shown in subcommands.items():
        assert complete(f"{name} --") == {option.rstrip("=") for option in shown}
    assert complete("filter a b ") == set(steps(prefix))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fi", "filter"),
        ("run k.cl --gl", "--global --global-offset"),
        ("filter a b --border m", "mirror"),
        ("filter a b --border=m", "mirror"),
        ("stats --schedule=", "adaptive static"),
        ("bench --devices gpu,c", "gpu,cpu"),
        ("filter a b median=3 --gray ga", "gaussian= gain= gamma="),
        ("filter a b threshold=", "otsu"),
        ("filter a b tophat=", "disk: ball:"),
        ("filter a b erode=d", "disk:"),
        ("exec --devices idle -- sha256s", "sha256sum"),
        ("exec --schedule s", "static"),
        # With nothing offered, bash offers files.
        ("filter g", ""),
        ("filter --type f32 a g", ""),
        ("filter a b --report g", ""),
        ("filter a b convolve=g", ""),
        ("run k.cl --in src=", ""),
        ("exec ./pro", ""),
        ("exec -- program --de", ""),
        ("exec program --schedule ", ""),
    ],
)
def test_it_offers_what_fits_the_place(text, expected, complete):
    assert complete(text) == set(expected.split())


def test_it_leaves_further_inputs_to_bash(complete, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.tif", "b.tif", "d.tif"):
        (tmp_path / name).touch()
    assert complete("filter a.tif b.tif d") == set()
    assert complete("filter a.tif b.tif di") == {"dilate=", "distance"}


@pytest.mark.parametrize(
    "option", ["--border", "--type", "--schedule", "--compression", "--format"]
)
def test_it_offers_the_values_that_the_command_asks_for(option, prefix, complete):
    command = [prefix / "bin/clfleet", "filter", "in.npy", "out.npy", "sobel", option, "?"]
    refusal = subprocess.run(command, capture_output=True, text=True).stderr
    listed = re.search(r"takes (.*), not '\?'", refusal)[1]
    assert complete(f"filter {option} ") == set(re.findall(r"\w+", listed)) - {"or"}
