"""Several inputs into a folder, in one process."""

import json
import os
import pty
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import COPY
from PIL import Image
from step_reference import assert_follows


@pytest.fixture(autouse=True)
def one_driver(clfleet, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")


def save(name, image):
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".npy"):
        np.save(name, image)
    elif name.endswith(".tif"):
        tifffile.imwrite(name, image, compression="zlib" if image.size % 2 else None)
    else:
        Image.fromarray(image).save(name)
    return image


def load(name):
    if name.endswith(".npy"):
        return np.load(name)
    if name.endswith(".tif"):
        return tifffile.imread(name)
    with Image.open(name) as picture:
        return np.asarray(picture)


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_random_files_are_each_filtered_and_bad_ones_named(clfleet, noise, seed, request):
    random = np.random.default_rng(seed)
    if seed:
        request.getfixturevalue("two_copying")
    kinds = random.choice(["npy", "tif", "png", "pgm", "jp2"], 40)
    images = {f"in/{i}.{kind}": noise(random.integers(8, 400, 2)) for i, kind in enumerate(kinds)}
    for name, image in images.items():
        save(name, image)
    bad = [name for name in images if not name.endswith("jp2") and random.random() < 0.15]
    for name in bad:
        os.truncate(name, Path(name).stat().st_size // 2)
    options = [[], ["--device-memory=256K"], ["--tile=50"]][seed]
    result = clfleet.run("filter", *images, "out/", "gaussian=1", *options)
    *lines, last = result.stderr.splitlines()
    assert (result.returncode, last) == (1, f"clfleet: {len(bad)} of 40 files failed")
    assert [line.split("'")[1] for line in lines] == bad
    good = {Path(name).name.replace("jp2", "tif"): name for name in images if name not in bad}
    assert names_in("out") == sorted(good)
    for output, name in good.items():
        assert_follows(load(f"out/{output}"), images[name], ["gaussian=1"])


def test_each_output_is_that_of_a_run_of_its_own(clfleet, noise):
    """With missing data the command finds Otsu's level itself, and must do so for each file."""
    for name, shift in (("a.tif", 0), ("b.tif", 2), ("c.tif", 1), ("d.tif", 3), ("e.tif", 4)):
        tifffile.imwrite(name, noise((50, 60)) >> shift, extratags=[(42113, "s", 0, "7", True)])
    names, line = names_in("."), ("threshold=otsu", "--compression=lzw", "--tiff-tile=16")
    assert clfleet("filter", *names, "out/", *line).stderr == ""
    for name in names[::2]:
        clfleet("filter", name, "alone.tif", *line)
        assert Path("out", name).read_bytes() == Path("alone.tif").read_bytes()


@pytest.mark.unsanitized
def test_files_that_must_run_alone_take_turns_with_small_ones(clfleet, noise):
    names = [f"{i}.npy" for i in range(6)]
    small = noise((8, 8))
    for name in names:
        save(name, small)
    for name in names[1:4:2]:
        np.lib.format.open_memmap(name, "w+", "u1", (16400, 16400))  # Sparse.
    clfleet("filter", *names, "out/", "--format=tif", "--compression=zstd")
    for i in (0, 2, 4, 5):
        np.testing.assert_array_equal(load(f"out/{i}.tif"), small)
    for i in (1, 3):
        with tifffile.TiffFile(f"out/{i}.tif") as tiff:
            assert tiff.pages.first.shape == (16400, 16400) and all(tiff.pages.first.databytecounts)


def test_one_build_serves_every_file(clfleet, noise, layers, cache):
    names = [f"{i}.npy" for i in range(12)]
    for i, name in enumerate(names):
        save(name, noise((20 + i, 30)))
    variables = {"CLFLEET_FAULTS": "clBuildProgram from=2", "POCL_DEVICES": "pthread"}
    assert clfleet("filter", *names, "out/", COPY, **variables).stderr == ""
    assert len(names_in("out")) == 12


def test_the_names_of_the_outputs(clfleet, noise):
    image = noise((8, 9))
    for name in ("a.b.PNG", "c.jp2", "sub/d.npy", "gain=2.png"):
        save(name, image)
    for name in ("scan.001", "bare"):
        Path(name).write_bytes(Path("a.b.PNG").read_bytes())
    inputs = ("a.b.PNG", "c.jp2", "sub/d.npy", "gain=2.png", "scan.001", "bare")
    Path("kept").mkdir()
    clfleet("filter", *inputs, "kept", COPY)
    expected = ["a.b.PNG", "bare.tif", "c.tif", "d.npy", "gain=2.png", "scan.001.tif"]
    assert names_in("kept") == expected
    clfleet("filter", *inputs, "new/", "--format=.NPY")
    assert names_in("new") == [f"{Path(name).stem}.npy" for name in expected]
    for name in names_in("new"):
        np.testing.assert_array_equal(np.load(f"new/{name}"), image)


def test_one_input_may_go_into_its_own_folder_in_another_format(clfleet, noise):
    image = save("a.npy", noise((8, 9)))
    clfleet("filter", "a.npy", ".", "--format=png")
    np.testing.assert_array_equal(load("a.png"), image)


@pytest.mark.parametrize(
    "status, line, cause",
    [
        (2, "a.tif b.tif a.png sobel", "'a.png' is not a step or a folder; several inputs need"),
        (2, "a.tif b.tif a.png --type u8", "several inputs need a folder"),
        (2, "a.tif b.tif new sobel", "'new' is not a step or a folder"),
        (2, "a.tif b.tif folder.tif sobel", "several inputs need a folder"),
        (2, "a.tif b.tif blur=2 sobel", "'blur=2' is not a step; there are"),
        (2, "a.tif b.tif new/ blur=2", "'blur=2' is not a step; there are"),
        (2, "a.tif sobel new/ --type u8", "the output comes before the steps"),
        (2, "a.tif b.tif new/", "needs an input, an output and a step"),
        (2, "a.tif b.tif . sobel", "the output './a.tif' would replace the input 'a.tif'"),
        (2, "b.tif sub/a.tif link sobel", "'link/a.tif' would replace the input 'sub/a.tif'"),
        (2, "a.tif b.tif links sobel", "'links/a.tif' would replace the input 'b.tif'"),
        (2, "w.tif . convolve=w.npy --format npy", "would replace the input 'w.npy'"),
        (2, "a.tif sub/a.tif new/ sobel", "'a.tif' and 'sub/a.tif' would both be written to"),
        (2, "a.tif a.png new/ --format npy", "would both be written to 'new/a.npy'"),
        (2, "a.tif sub/A.tif new/ sobel", "on a disk that ignores case"),
        (2, "a.tif b.tif new/ sobel --report b.tif", "--report would replace the image 'b.tif'"),
        (2, "a.tif b.tif new/ sobel --trace ./new/b.tif", "--trace would replace the image"),
        (2, "b.tif a.png new/ --compression lzw", "'new/a.png' is not; add --format tif"),
        (2, "a.tif new/ --format webp", "--format takes .tif, .npy"),
        (2, "a.tif new/ --format ../x.tif", "--format takes .tif, .npy"),
        (2, "a.tif c.tif --format png", "--format is for a folder"),
        (1, "a.tif b.tif new/../ sobel", "cannot write to 'new/../': No such file"),
        (1, "a.tif a.png b.tif/ sobel", "cannot write to 'b.tif/': Not a directory"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(clfleet, noise, status, line, cause):
    for name in ("a.tif", "b.tif", "a.png", "sub/a.tif", "w.npy"):
        save(name, noise((3, 3)))
    Path("folder.tif").mkdir()
    Path("link").symlink_to("sub")
    Path("links").mkdir()
    Path("links/a.tif").symlink_to("../b.tif")
    before = tree()
    assert cause in clfleet.fails(status, "filter", *line.split())
    assert tree() == before


def test_tune_takes_no_folder(clfleet):
    assert "'out/' is a folder" in clfleet.fails(2, "tune", "filter", "a.npy", "out/", "sobel")


def test_every_message_names_its_file_and_a_failure_keeps_the_earlier_output(clfleet, noise):
    save("stack.npy", noise((2, 8, 8)))
    save("good.tif", noise((8, 8)))
    Path("good.tfw").touch()
    save("out/stack.png", noise((4, 4)))
    earlier = Path("out/stack.png").read_bytes()
    result = clfleet.run("filter", "stack.npy", "none.tif", "good.tif", "out", "--format=png")
    starts = [
        "cannot filter 'stack.npy': cannot write 'out/stack.png': ",
        "cannot read 'none.tif': No such file",
        "warning: 'good.tif' has 'good.tfw' beside it",
        "2 of 3 files failed",
    ]
    for line, start in zip(result.stderr.splitlines(), starts, strict=True):
        assert line.startswith(f"clfleet: {start}")
    assert (result.returncode, names_in("out")) == (1, ["good.png", "stack.png"])
    assert Path("out/stack.png").read_bytes() == earlier


def test_damage_that_libvips_finds_is_laid_to_the_right_file(clfleet, noise):
    names = [f"{i}.webp" for i in range(12)]
    for name in names:
        save(name, noise((100, 100, 3)))
    for name in names[::3]:
        os.truncate(name, 2000)
    lines = clfleet.run("filter", *names, "out/", COPY).stderr.splitlines()
    assert [line.split("'")[1] for line in lines[:-1]] == names[::3]
    assert len(names_in("out")) == 8


def test_the_report_and_the_trace_cover_all_files(clfleet, noise):
    save("a.npy", noise((30, 8)))
    save('b "\n.npy', noise((12, 8)))
    line = ("out/", COPY, "--tile=10", "--report=report.json", "--trace=trace.json")
    assert clfleet.run("filter", "a.npy", "none.npy", 'b "\n.npy', *line).returncode == 1
    assert clfleet.report()["files"] == [
        {"input": "a.npy", "output": "out/a.npy", "error": None},
        {
            "input": "none.npy",
            "output": "out/none.npy",
            "error": "cannot read 'none.npy': No such file or directory",
        },
        {"input": 'b "\n.npy', "output": 'out/b "\n.npy', "error": None},
    ]
    assert (sum(clfleet.usage("steps")), sum(clfleet.usage("tiles"))) == (42, 5)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert len({event["args"]["job"] for event in events if event["ph"] == "X"}) == 2


def test_one_bar_counts_the_files_on_a_terminal(clfleet, noise):
    save("a.npy", noise((8, 8)))
    save("b.npy", noise((8, 8)))
    terminal, inner = pty.openpty()
    clfleet("filter", "a.npy", "b.npy", "out/", COPY, stderr=inner)
    os.close(inner)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
    os.close(terminal)
    assert b"0% 0 of 2 files" in shown and shown.endswith(b" \r")
    assert shown.count(b"%") == 1 + shown.count(b" of 2 files")


def test_a_signal_leaves_only_whole_outputs(clfleet, noise):
    image = save("0.npy", noise((8, 8)))
    names = [f"{i}.npy" for i in range(300)]
    for name in names[1:]:
        os.link("0.npy", name)
    np.lib.format.open_memmap("endless.npy", "w+", "u1", (1 << 20, 1 << 14))  # Sparse.
    line = ("filter", *names, "endless.npy", "out/", COPY)
    with clfleet.start(*line, before=["env", "--default-signal"]) as process:
        while not Path("out/20.npy").exists():
            assert process.poll() is None
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert set(names_in("out")) <= set(names)
    for name in names_in("out"):
        np.testing.assert_array_equal(np.load(f"out/{name}"), image)
