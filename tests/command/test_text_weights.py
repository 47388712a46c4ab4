"""Weights in a text file give what the same weights give in a .npy, or a message with the line."""

import random
from pathlib import Path

import numpy as np
import pytest

WEIGHTS = np.array([[0.25, -1, 2], [0, 1.5, -0.125], [3, 4, 10]])


def read(clfleet, content, name="w.txt", shape=(3, 3)):
    """Convolving an impulse gives the weights back."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    impulse = np.zeros(shape)
    impulse[shape[0] // 2, shape[1] // 2] = 1
    return clfleet.filter(impulse, f"convolve={name}", "--border=constant")


@pytest.mark.parametrize(
    "name, options",
    [
        ("w.txt", {}),
        ("w.CSV", {"delimiter": ",", "header": "a, b"}),
        ("w.tsv", {"delimiter": "\t"}),
    ],
)
def test_what_numpy_saves_is_read_exactly(clfleet, name, options):
    weights = np.random.default_rng(1).normal(size=(3, 3))
    np.savetxt("saved", weights, **options)
    np.save("w.npy", weights)
    expected = read(clfleet, Path("w.npy").read_bytes(), "w.npy")
    np.testing.assert_allclose(expected, weights, rtol=0, atol=1e-15)
    np.testing.assert_array_equal(read(clfleet, Path("saved").read_bytes(), name), expected)


@pytest.mark.parametrize(
    "content",
    [
        "1/4 -1 +2\n0 3/2 -1/8\n3. 4 1E1",
        "[[ 0.25 -1. 2. ]\n [ 0. 1.5 -0.125]\n [ 3. 4. 10. ]]\n",
        "[[.25, -1, 2],\n [0, 1.5, -0.125],\n [3, 4, 10]]\n",
        "% MATLAB\n0.25 -1 2;\n0 1.5 -0.125;\n3 4 10\n",
        "sep=;\r\n;;;;\r\n;0,25;-1;2;\r\n;0;1,5;-0,125;\r\n;3;4;10;\r\n;;;;\r\n",
        '"V1","V2","V3"\n0.25,-1,2\n0,1.5,-0.125\n3,4,10\n',
        "My 3x3 kernel\n0.25\u00a0\u22121 2\n0 1.5 \u20130.125\n3 4 10\n",
        b"# gr\xf6\xdfer\n0.25 -1 2\n0 1.5 -0.125\n3 4 10\n",
    ],
)
def test_what_people_and_their_programs_write_is_read(clfleet, content):
    np.testing.assert_array_equal(read(clfleet, content), WEIGHTS)


def written_at_random(choose, weights):
    separator = choose([" ", "   ", "\t", ",", ", ", ";", "; "])
    quote = choose(["", "", '"'])
    mark = choose(".,") if quote or "," not in separator else "."
    ending, form = choose(["", "", separator]), choose(["{:g}", "{:.4f}", "{:.6e}"])
    lines = [choose(["", "# 1, 2; 3"])]
    for row in weights:
        cells = [quote + form.format(each).replace(".", mark) + quote for each in row]
        lines += [separator.join(cells) + ending + choose(["", "", " ", " # a, b"])]
        lines += choose([[], [], [""]])
    text = choose(["\n", "\r\n", "\r"]).join(lines)
    return text.encode(choose(["utf-8", "utf-8-sig", "utf-16"]))


def test_any_mix_of_those_forms_gives_the_same_weights(clfleet):
    generator = random.Random(18)
    for _ in range(40):
        weights = np.reshape([generator.randint(-200, 200) / 4 for _ in range(9)], (3, 3))
        content = written_at_random(generator.choice, weights)
        np.testing.assert_array_equal(read(clfleet, content), weights, repr(content))


def test_one_line_lies_along_x_and_a_column_along_y_with_a_warning(clfleet):
    assert read(clfleet, "1 2 3")[1].tolist() == [1, 2, 3]
    assert clfleet.filter(np.float64([0, 1, 0]), "convolve=w.txt").tolist() == [1, 2, 3]
    assert read(clfleet, "1\n2\n3\n")[:, 1].tolist() == [1, 2, 3]
    assert "along y" in clfleet("filter", "in.npy", "b.npy", "convolve=w.txt").stderr


@pytest.mark.parametrize(
    "content, cause",
    [
        ("1 2 1\n\n2 4\n", "line 3 has 2, and line 1 has 3"),
        ("1,,-1\n2,,-2\n", "line 1 has an empty cell"),
        ("1\t1\t\n\t1\t1\n", "line 2 has an empty cell"),
        ("1\t\t\n\t1\t\n\t\t1\n", "line 2 has an empty cell"),
        ("1,2,1\n,,\n1,2,1\n", "line 2 has only empty cells"),
        ("1\t2\t1\n\t\t\n1\t2\t1\n", "line 2 has only empty cells"),
        ("0,25\n0,5\n0,25\n", "line 1: in '0,25' a comma could separate weights, or be a decimal"),
        ("1\n0,5\n", "line 2: in '0,5' a comma could"),
        ("0,25, 0,5, 0,25", "in '0,25, 0,5, 0,25' a comma could"),
        ("0,05,0,9,0,05\n", "'05' looks like the digits after a decimal comma"),
        ("1\t1,000\n", "line 1 has a comma that could mark decimals or thousands"),
        ("0,5;1\n1.000;2\n", "line 1 has a decimal comma and line 2 a point"),
        ("0,1,2\n1,2,1\n2,4,2\n1,2,1\n", "line 1 could be weights, or the columns' numbers"),
        ("1,2,1\n#N/A,4,2\n", "line 2: '#N/A' is not a finite number"),
        ("nan nan\n1 2\n", "line 1: 'nan' is not a finite number"),
        ("1 2\n1 50%\n", "line 2: '50%' is not"),
        ("Kernel: 1 2 1\n2 4 2\n", "line 1: 'Kernel:' is not"),
        ("1 2 1; 2 4 2", "line 1: '1 2 1' is not"),
        ("[1 2\n 3 4]", "line 1: '[1' is not"),
        ("1 1/0", "'1/0' is not finite"),
        ("1 1e999", "'1e999' is not finite"),
        ("# nothing\n", "there are none"),
        ("", "there are none"),
        ("1\0 2", "not plain text"),
        ("1 " * 8192, "line 1 has more than 8191"),
        ("1\n" * 8192, "more than 8191 rows"),
        (("1 " * 256 + "\n") * 256, "more than 65535"),
        (" " * (8 << 20) + "1", "8 MiB"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_what_is_ragged_or_ambiguous_is_refused(clfleet, content, cause):
    Path("w.csv").write_text(content)
    line = clfleet.fails(2, "filter", "a.npy", "b.npy", "convolve=w.csv")
    assert "the weights in 'w.csv'" in line and cause in line
