"""`filter` and `stats` under mpirun."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import own_lines

MPIRUN = Path(__file__).resolve().parent.parent / "mpi/mpirun.sh"


@pytest.fixture(autouse=True)
def with_mpi(clfleet, monkeypatch):
    if not clfleet.path.with_name("clfleet-mpi").exists():
        pytest.skip("needs MPI")
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")


def on(ranks):
    return {"before": (MPIRUN, "-n", ranks)}


def with_one_odd(ranks, odd, change):
    """One rank's shell runs `change` first."""
    line = f'if [ "$OMPI_COMM_WORLD_RANK" = {odd} ]; then {change}; fi; exec "$0" "$@"'
    return {"before": (MPIRUN, "-n", ranks, "sh", "-c", line)}


def fails(clfleet, status, *arguments, **launch):
    """Expects one line of ours, and no change to the folder. Returns the line."""
    before = clfleet.files()
    result = clfleet.run(*arguments, **launch)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert clfleet.files() == before
    (line,) = own_lines(result.stderr)
    return line


@pytest.mark.parametrize(
    ("shape", "dtype", "line", "counts"),
    [
        ((23, 50), "f4", "gaussian=3 sobel --border wrap", (1, 2, 3, 10)),
        ((4, 9, 31), "u1", "median=3 threshold=otsu", (3,)),
        ((7, 12, 13), ">u2", "box=3,3,3 --type f32 --tile 1", (10,)),
        ((5, 3, 300), "f4", "gain=2 --channels-last", (2,)),
        ((0, 4), "u1", "erode=3", (2,)),
        ((11, 9, 31), "u1", "tophat=ball:2", (3,)),
        ((4, 9, 31), "u1", "median=3 project=max median=3", (3,)),
        ((23, 50), "u1", "resize=1.7:cubic", (3,)),
        ((9, 12, 31), "u1", "resize=0.7,2,0.5", (2, 10)),
        ((40, 50), "u1", "median=3 resize=0.2 threshold=otsu", (3,)),
    ],
)
def test_a_filter_gives_the_file_of_one_process(clfleet, noise, shape, dtype, line, counts):
    np.save("in.npy", noise(shape, dtype))
    clfleet("filter", "in.npy", "alone.npy", *line.split())
    for ranks in counts:
        result = clfleet("filter", "in.npy", "out.npy", *line.split(), **on(ranks))
        assert (result.stdout, own_lines(result.stderr)) == ("", [])
        files = clfleet.files()
        assert sorted(files) == ["alone.npy", "in.npy", "out.npy"]
        assert files["out.npy"] == files["alone.npy"]
        Path("out.npy").unlink()


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_ranks_share_a_mapped_input(clfleet, noise, dtype):
    expected = clfleet.filter(noise((7, 12, 13), dtype), "gaussian=1,1,1")
    clfleet("filter", "in.npy", "in.npy", "gaussian=1,1,1", **on(3), CLFLEET_STREAM_SPAN="0")
    np.testing.assert_array_equal(np.load("in.npy"), expected)


def test_one_rank_prints_the_statistics_of_one_process(clfleet, noise):
    values = (noise((300, 1001), "f4") - 0.5) * np.exp(20 * noise((300, 1001), "f4"))
    values[17, 5] = np.nan
    np.save("in.npy", values)
    arguments = ("stats", "in.npy", "--json", "--skip-nan", "--histogram", 7)
    alone = clfleet(*arguments).stdout
    assert f'"argmax": {np.nanargmax(values)},' in alone
    for ranks in (1, 2, 3, 10):
        assert clfleet(*arguments, **on(ranks)).stdout == alone


def test_each_rank_reads_only_its_own_rows_and_their_halo(clfleet):
    """Each has a file of its own under one name, in which all other rows are wrong."""
    image = np.arange(30 * 8, dtype="u1").reshape(30, 8)
    for rank in range(3):
        wrong = np.full_like(image, 255)
        own = slice(max(10 * rank - 1, 0), 10 * rank + 11)
        wrong[own] = image[own]
        Path(f"{rank}").mkdir()
        np.save(f"{rank}/in.npy", wrong)
    enter = ("sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$0" "$@"')
    clfleet("filter", "in.npy", "../both.npy", "dilate=3", before=(MPIRUN, "-n", 3, *enter))
    np.testing.assert_array_equal(np.load("both.npy"), clfleet.filter(image, "dilate=3"))


def test_two_programs_are_two_parts(clfleet, noise):
    image = noise((20, 20))
    np.save("in.npy", image)
    first = (MPIRUN, "-n", 2, clfleet.path, "filter", "in.npy", "in2.npy", "erode=3", ":", "-n", 3)
    assert clfleet("stats", "in.npy", before=first).stdout == clfleet("stats", "in.npy").stdout
    np.testing.assert_array_equal(np.load("in2.npy"), clfleet.filter(image, "erode=3"))


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("cd other", 1, "rank 1: cannot write 'out.npy': its folder is not the one"),
        ("cd empty", 1, "rank 1: cannot read 'in.npy': No such file"),
        ("export CLFLEET_DEVICES=name:none", 1, "rank 1: no device matches"),
        ('set -- "$@" gain=2', 2, "rank 1: ranks share one command"),
    ],
)
def test_an_error_on_one_rank_leaves_the_earlier_output(clfleet, noise, change, status, words):
    np.save("in.npy", noise((20, 20)))
    Path("out.npy").write_text("earlier")
    Path("empty").mkdir()
    Path("other").mkdir()
    shutil.copy("in.npy", "other")
    arguments = ("filter", "in.npy", "out.npy", "erode=3")
    assert words in fails(clfleet, status, *arguments, **with_one_odd(3, 1, change))


@pytest.mark.parametrize("other", [np.zeros((30, 16), "u1"), np.zeros((30, 8), "i1")])
def test_ranks_that_see_different_inputs_write_nothing(clfleet, other):
    Path("other").mkdir()
    np.save("in.npy", np.zeros((30, 8), "u1"))
    np.save("other/in.npy", other)
    arguments = ("filter", "in.npy", clfleet.folder / "out.npy", "erode=3")
    line = fails(clfleet, 2, *arguments, **with_one_odd(2, 1, "cd other"))
    assert "on arrays of one shape and type" in line


def test_a_part_that_fails_at_once_lets_the_other_finish(clfleet):
    np.save("in.npy", np.ones((9, 9), "u1"))
    first = (MPIRUN, "-n", 2, clfleet.path, "filter", "in.npy", "out.npy", "erode=3", ":", "-n", 2)
    result = clfleet.run("stats", "missing.npy", before=first)
    assert result.returncode == 1 and len(own_lines(result.stderr)) == 1
    assert np.load("out.npy").sum() == 81


def test_the_launcher_of_another_mpi_is_noticed(clfleet):
    np.save("in.npy", np.ones(5, "u1"))
    alone = {"before": (MPIRUN, "-n", 1, "env", "-u", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE=2")}
    assert "started 2 ranks, and MPI sees 1" in fails(clfleet, 1, "stats", "in.npy", **alone)


@pytest.mark.unsanitized
def test_a_write_that_fails_on_the_last_rank_leaves_the_earlier_output(clfleet):
    np.save("in.npy", np.zeros((3000, 8192), "u1"))
    clfleet("filter", "in.npy", "out.npy", "gain=1,+1")
    launch = with_one_odd(3, 2, "ulimit -f 40000")  # In blocks of 512 bytes: within its rows.
    line = fails(clfleet, 1, "filter", "in.npy", "out.npy", "gain=1,+2", **launch)
    assert "rank 2: cannot write 'out.npy': File too large" in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("filter in.npy out.tif erode=3", "only a .npy output"),
        ("filter in.npy out.npy erode=3 --report r.json", "--report and --trace"),
        ("stats", "stats needs an input"),
    ],
)
def test_wrong_usage_is_said_once(clfleet, arguments, words):
    np.save("in.npy", np.zeros((4, 4)))
    assert words in fails(clfleet, 2, *arguments.split(), **on(2))


def test_ranks_can_be_told_to_work_alone(clfleet):
    np.save("in.npy", np.ones(5, "u1"))
    assert clfleet("stats", "in.npy", **on(2), CLFLEET_MPI="off").stdout.count("count") == 2
    assert "takes auto or off" in clfleet.fails(2, "stats", "in.npy", CLFLEET_MPI="no")


@pytest.mark.unsanitized
def test_the_plain_command_needs_no_mpi(clfleet):
    assert not re.search(r"libmpi|libclfleet-mpi", subprocess.getoutput(f"ldd {clfleet.path}"))
    np.save("in.npy", np.ones(5, "u1"))
    libraries = {"LD_LIBRARY_PATH": str(clfleet.path.parent / "src")}
    clfleet.path = Path(shutil.copy(clfleet.path, clfleet.folder))
    assert "count   5" in clfleet("stats", "in.npy", **libraries).stdout
    assert "build clfleet with MPI" in clfleet.fails(
        1, "stats", "in.npy", PMI_SIZE="2", **libraries
    )


def test_ranks_keep_alpha_and_missing_elements_as_one_process_does(clfleet, noise):
    image = noise((23, 30, 4))
    tifffile.imwrite("a.tif", image, photometric="rgb", extratags=[(42113, "s", 0, "7", True)])
    steps = "median=3", "threshold=otsu"
    alone = clfleet.filter("a.tif", *steps)
    assert set(np.unique(alone[..., :3])) == {0, 7, 255}
    result = clfleet("filter", "a.tif", "shared.npy", *steps, **on(3))
    np.testing.assert_array_equal(np.load("shared.npy"), alone)
    assert len(own_lines(result.stderr)) == 1
    assert clfleet("stats", "a.tif", **on(3)).stdout == clfleet("stats", "a.tif").stdout


@pytest.mark.parametrize(("ranks", "count"), [(2, 5), (3, 2)])
def test_ranks_take_whole_files_of_a_batch_in_turn(clfleet, noise, ranks, count):
    images = {f"{i}.tif": noise((20, 30)) for i in range(count)}
    for name, image in images.items():
        tifffile.imwrite(name, image)
    Path("1.tif").write_text("damaged")
    result = clfleet.run("filter", *images, "out/", "--compression=zstd", **on(ranks))
    assert result.returncode == 1
    assert sorted(own_lines(result.stderr)) == [
        f"clfleet: 1 of {count} files failed",
        "clfleet: cannot read '1.tif': it is not a TIFF file",
    ]
    del images["1.tif"]
    assert sorted(path.name for path in Path("out").iterdir()) == list(images)
    for name, image in images.items():
        np.testing.assert_array_equal(tifffile.imread(f"out/{name}"), image)


def test_ranks_cannot_share_one_compressed_file(clfleet, noise):
    np.save("in.npy", noise((8, 8)))
    line = fails(clfleet, 2, "filter", "in.npy", "out.tif", "--compression=lzw", **on(2))
    assert "only a .npy output; into a folder" in line
