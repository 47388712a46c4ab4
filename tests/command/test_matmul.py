"""`clfleet matmul`, against NumPy in f64."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import oclgrind_findings

TOLERANCE = {4: 1e-5, 8: 1e-13}
TYPES = pytest.mark.parametrize("dtype", ["f4", "f8"])
TURNS = ["", "a", "b", "ab"]
FILES = ("matmul", "a.npy", "b.npy", "out.npy")


def assert_product(result, a, b, alpha=1, beta=0, c=0):
    """The bound is on each element, so the terms must not cancel."""
    expected = alpha * (a.astype("f8") @ b.astype("f8")) + beta * np.float64(c)
    assert (result.shape, result.dtype) == (expected.shape, a.dtype.newbyteorder("="))
    np.testing.assert_allclose(result, expected, rtol=TOLERANCE[a.itemsize], equal_nan=False)


@pytest.fixture
def matmul(clfleet):
    """Returns the output for A B. The matrices that `turns` names are stored transposed."""

    def run(a, b, *options, turns="", c=None, orders="CCC", **variables):
        for name, matrix, order in zip("abc", (a, b, c), orders, strict=True):
            if matrix is not None:
                np.save(f"{name}.npy", (matrix.T if name in turns else matrix).copy(order))
        options += tuple(f"--transpose-{name}" for name in turns)
        options += () if c is None else ("--add=c.npy",)
        result = clfleet(*FILES, *options, "--report=report.json", **variables)
        assert "clfleet:" not in result.stderr and result.stdout == ""
        return np.load("out.npy")

    return run


@pytest.mark.unsanitized
@pytest.mark.usefixtures("specialized")
@TYPES
@pytest.mark.parametrize(
    "m, n, k",
    [
        (1, 1, 1),
        (131, 67, 45),
        (257, 255, 1025),
        (1, 3001, 70),
        (3001, 1, 70),
        (301, 299, 1),
        (3, 2, 100_003),
    ],
)
def test_odd_and_thin_shapes(matmul, noise, dtype, m, n, k):
    a, b = noise((m, k), dtype), noise((k, n), dtype)
    assert_product(matmul(a, b), a, b)


@TYPES
def test_terms_of_both_signs(matmul, noise, dtype):
    a, b = noise((150, 2100), dtype) - 0.5, noise((2100, 170), dtype) - 0.5
    expected = a.astype("f8") @ b.astype("f8")
    assert np.abs(matmul(a, b) - expected).max() < TOLERANCE[a.itemsize] * np.abs(expected).max()


@pytest.mark.parametrize("m, n, k", [(0, 5, 3), (4, 0, 3), (4, 5, 0), (0, 0, 0)])
@pytest.mark.parametrize("turns", ["", "ab"])
def test_empty_shapes(matmul, noise, m, n, k, turns):
    a, b, c = noise((m, k), "f4"), noise((k, n), "f4"), noise((m, n), "f4")
    assert_product(matmul(a, b, turns=turns), a, b)
    assert_product(matmul(a, b, "--beta=3", turns=turns, c=c), a, b, 1, 3, c)


@TYPES
@pytest.mark.parametrize("turns", TURNS)
def test_transposes_in_either_order_give_the_same_bits(matmul, noise, dtype, turns):
    a, b = noise((70, 53), dtype), noise((53, 91), dtype)
    results = [matmul(a, b, turns=turns, orders=orders) for orders in ("CCC", "FFC")]
    assert_product(results[0], a, b)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    "first, second", [((37,), (37, 20)), ((20, 37), (37,)), ((37,), (37,)), ((37,), (37, 1))]
)
@pytest.mark.parametrize("turns", ["", "ab"])
def test_vectors_are_as_in_numpy(matmul, noise, first, second, turns):
    a, b = noise(first, "f4"), noise(second, "f4")
    assert_product(matmul(a, b, turns=turns), a, b)
    c = np.asarray(a @ b)
    assert_product(matmul(a, b, turns=turns, c=c), a, b, 1, 1, c)


@TYPES
def test_alpha_and_beta(matmul, noise, dtype):
    a, b, c = noise((45, 1100), dtype), noise((1100, 38), dtype), 300 * noise((45, 38), dtype)
    assert_product(matmul(a, b, "--alpha", "-0.1"), a, b, -0.1)
    assert_product(matmul(a, b, c=c, orders="CCF"), a, b, 1, 1, c)
    assert_product(matmul(a, b, "--alpha=-2", "--beta=-0.3", c=c), a, b, -2, -0.3, c)
    np.testing.assert_array_equal(np.load("c.npy"), c)


def test_a_factor_of_zero_hides_nan(matmul):
    identity, nans = np.eye(33, dtype="f4"), np.full((33, 33), np.nan, "f4")
    np.testing.assert_array_equal(matmul(identity, identity, "--beta=0", c=nans), identity)
    np.testing.assert_array_equal(matmul(nans, nans, "--alpha=0", c=identity), identity)
    np.testing.assert_array_equal(matmul(nans, nans, "--alpha=0"), 0 * identity)


def test_nan_and_infinity_reach_only_their_own_row_and_column(matmul, noise):
    a, b = noise((35, 19), "f4") + 1, noise((19, 21), "f4") + 1
    a[34, 18], b[0, 20] = np.nan, np.inf
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(matmul(a, b), a.astype("f8") @ b, rtol=1e-5, equal_nan=True)


def save(stem, matrix, kind):
    if kind.endswith("tif"):
        options = {"compression": "zlib", "tile": (16, 32)} if kind == "tiled.tif" else {}
        tifffile.imwrite(f"{stem}.{kind}", matrix, **options)
    else:
        swapped = matrix.astype(matrix.dtype.newbyteorder())
        np.save(f"{stem}.{kind}", swapped.copy("F" if kind == "fortran.npy" else "C"))
    return f"{stem}.{kind}"


@TYPES
@pytest.mark.parametrize("kind", ["swapped.npy", "fortran.npy", "tif", "tiled.tif"])
def test_files_that_must_be_decoded(clfleet, noise, dtype, kind):
    a, b, c = noise((50, 41), dtype), noise((41, 63), dtype), noise((50, 63), dtype)
    clfleet("matmul", save("a", a, kind), save("b", b, kind), "out.tif")
    assert_product(tifffile.imread("out.tif"), a, b)
    options = "--transpose-a", "--transpose-b", "--add", save("c", c, kind)
    clfleet("matmul", save("a", a.T, kind), save("b", b.T, kind), "out.tif", *options)
    assert_product(tifffile.imread("out.tif"), a, b, 1, 1, c)


def test_half_floats_are_multiplied_as_f32(matmul, noise):
    a, b = noise((9, 12), "f2"), noise((12, 7), "f2")
    assert_product(matmul(a, b), a.astype("f4"), b)


def test_data_that_is_not_aligned_in_its_file(clfleet, noise):
    a = noise((9, 9), "f8")
    text = b"{'descr': '<f8', 'fortran_order': False, 'shape': (9, 9)} \n"
    header = b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text
    assert len(header) % 8
    Path("a.npy").write_bytes(header + a.astype("<f8").tobytes())
    clfleet("matmul", "a.npy", "a.npy", "out.npy")
    assert_product(np.load("out.npy"), a, a)


def test_the_output_may_be_every_input(clfleet, noise):
    a = noise((90, 90), "f4")
    for options, (beta, c) in ((["--tile=16"], (0, 0)), (["--add=a.npy"], (1, a))):
        np.save("a.npy", a)
        clfleet("matmul", "a.npy", "a.npy", "a.npy", *options)
        assert_product(np.load("a.npy"), a, a, 1, beta, c)
        assert list(clfleet.files()) == ["a.npy"]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "turns, dtype, force_copy",
    [  # Every pair of values.
        ("", "f4", "0"),
        ("", "f8", "1"),
        ("a", "f4", "1"),
        ("a", "f8", "0"),
        ("b", "f4", "1"),
        ("b", "f8", "0"),
        ("ab", "f4", "0"),
        ("ab", "f8", "1"),
    ],
)
def test_a_tenth_of_a_matrix_in_memory_changes_no_bit(matmul, noise, dtype, turns, force_copy):
    a, b, c = noise((509, 515), dtype), noise((515, 521), dtype), noise((509, 521), dtype)
    cap = f"--device-memory={a.nbytes // 10}"
    for addend in (None, c):
        capped = matmul(a, b, cap, turns=turns, c=addend, CLFLEET_FORCE_COPY=force_copy)
        assert_product(capped, a, b, 1, addend is not None, c)
        np.testing.assert_array_equal(capped, matmul(a, b, c=addend))


@pytest.mark.unsanitized
@pytest.mark.parametrize("force_copy", ["0", "1"])
@pytest.mark.parametrize("turns", ["", "ab"])
def test_every_device_takes_a_share(clfleet, matmul, noise, all_devices, force_copy, turns):
    a, b, c = noise((403, 77), "f4"), noise((77, 131), "f4"), noise((403, 131), "f4")
    for addend in (None, c):
        result = matmul(a, b, "--tile=1", turns=turns, c=addend, CLFLEET_FORCE_COPY=force_copy)
        assert_product(result, a, b, 1, addend is not None, c)
        tiles = [device["tiles"] for device in clfleet.report()["devices"]]
        assert len(tiles) > 1 and all(tiles)


def test_a_failing_device_adds_nothing_twice(clfleet, matmul, noise, layers):
    a, b, c = noise((403, 77), "f4"), noise((77, 131), "f4"), noise((403, 131), "f4")
    expected = matmul(a, b, c=c)
    options = "--add=c.npy", "--tile=1", "--devices=all", "--report=report.json"
    clfleet(*FILES, *options, CLFLEET_FAULTS="clEnqueueNDRangeKernel device=1 at=1")
    assert [device["failed"] for device in clfleet.report()["devices"]] == [False, True]
    np.testing.assert_array_equal(np.load("out.npy"), expected)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "kernels, turns, m, n, k",
    [
        *((kernels, "", 32, 36, 52) for kernels in ("gpu", "plain")),
        *((kernels, "ab", 35, 33, 19) for kernels in ("gpu", "plain", "mma")),
        *((kernels, "a", 3, 2, 1030) for kernels in ("gpu", "plain")),
        ("gpu", "", 128, 132, 33),
    ],
)
def test_oclgrind_finds_no_race_and_no_stray_access(
    clfleet, noise, oclgrind, kernels, turns, m, n, k
):
    dtype = "f8" if kernels == "mma" else "f4"
    a, b = noise((m, k), dtype), noise((k, n), dtype)
    for name, matrix in ("a", a), ("b", b):
        np.save(f"{name}.npy", (matrix.T if name in turns else matrix).copy())
    options = [f"--transpose-{name}" for name in turns]
    log = clfleet(*FILES, *options, CLFLEET_KERNELS=kernels, CLFLEET_FORCE_COPY="1").stderr
    assert oclgrind_findings(log) == []
    assert_product(np.load("out.npy"), a, b)


def test_the_trace_shows_kernels(matmul, noise):
    matmul(noise((40, 30), "f4"), noise((30, 20), "f4"), "--trace=trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert any(event.get("cat") == "kernel" for event in events)


@pytest.mark.parametrize("turns", TURNS)
@pytest.mark.parametrize("dtype", ["<f4", "<f8", ">f4", ">f8"])
def test_random_products_of_small_integers_are_exact(matmul, dtype, turns):
    random = np.random.default_rng(list(f"{dtype}{turns}".encode()))
    m, n, k = random.permutation([int(most ** random.random()) for most in (300, 300, 5000)])
    a, b, c = (random.integers(-8, 9, shape).astype(dtype) for shape in ((m, k), (k, n), (m, n)))
    alpha, beta = random.choice([1, -1, 0.5, 3]), random.choice([0, 0, 1, -2])
    options = [f"--alpha={alpha}", "--devices=all", *[f"--beta={beta}"] * bool(beta)]
    options += [f"--tile={random.integers(1, 100)}"] * random.integers(2)
    options += [f"--device-memory={random.integers(200, 2000)}K"] * random.integers(2)
    result = matmul(
        a,
        b,
        *options,
        turns=turns,
        c=c if beta else None,
        orders=random.choice(["C", "F"], 3),
        OCL_ICD_VENDORS="pocl.icd",
        POCL_DEVICES=random.choice(["pthread", "pthread pthread"]),
        CLFLEET_FORCE_COPY=random.choice(["0", "1"]),
    )
    np.testing.assert_array_equal(result, alpha * (a.astype("f8") @ b) + beta * c)


@pytest.mark.unsanitized
@pytest.mark.parametrize("large, dtype", [("a", "<f4"), ("b", "<f4"), ("b", ">f4"), ("c", "<f4")])
def test_a_matrix_need_not_fit_in_memory(clfleet, large, dtype):
    """The limit counts what the process allocates, and not the files that it maps."""
    limit, side = 2**30, 17000
    m, n, k = {"a": (side, 2, side), "b": (2, side, side), "c": (side, side, 2)}[large]
    shapes = {"a": (m, k), "b": (k, n), "c": (m, n)}
    for name, shape in shapes.items():
        matrix = np.lib.format.open_memmap(f"{name}.npy", "w+", dtype, shape)  # Sparse.
        matrix[0, 0], matrix[-1, -1] = 2, 3
    assert Path(f"{large}.npy").stat().st_size > limit
    # Each of PoCL's threads has a stack, which counts too.
    variables = {"POCL_MAX_PTHREAD_COUNT": "2", "OCL_ICD_VENDORS": "pocl.icd"}
    for options, corners in (([], [4, 9]), (["--add=c.npy"], [6, 12])):
        clfleet(*FILES, *options, before=["prlimit", f"--data={limit}"], **variables)
        result = np.load("out.npy", mmap_mode="r")
        assert [result[0, 0], result[-1, -1]] == corners and np.count_nonzero(result) == 2
        del result
        Path("out.npy").unlink()
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "b.npy", "c.npy"]


def test_no_room_for_a_large_copy_is_an_error(clfleet):
    np.save("a.npy", np.zeros((1, 9000), "f4"))
    np.lib.format.open_memmap("b.npy", "w+", ">f4", (9000, 9000))
    result = clfleet.run(*FILES, before=["prlimit", "--fsize=1000000"])
    assert result.returncode == 1
    assert "cannot read 'b.npy': it needs a temporary file of 324000000 bytes" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "b.npy"]


@pytest.mark.parametrize(
    "first, second, options, phrases",
    [
        ((3, 4), (5, 6), [], ["'a.npy', of shape (3, 4)", "'b.npy', of shape (5, 6)"]),
        ((3, 4), (4, 6), ["--transpose-b"], ["(3, 4)", "transpose of 'b.npy', of shape (4, 6)"]),
        ((3, 4), (3,), [], ["(3, 4)", "(3,)"]),
        ((3, 0), (1, 2), [], ["(3, 0)", "(1, 2)"]),
        ((3, 4), (4, 6), ["--add=b.npy"], ["'b.npy', of shape (4, 6)", "product of shape (3, 6)"]),
        ((3, 4), (4, 6), ["--add=b.npy", "--beta=0"], ["(4, 6)", "(3, 6)"]),
        ((2, 3, 4), (4, 6), [], ["'a.npy' has the shape (2, 3, 4)"]),
        ((1, 1), (), [], ["'b.npy' has the shape ()"]),
    ],
)
def test_mismatched_shapes_are_named(clfleet, first, second, options, phrases):
    np.save("a.npy", np.zeros(first, "f4"))
    np.save("b.npy", np.zeros(second, "f4"))
    Path("out.npy").write_text("earlier")
    line = clfleet.fails(2, *FILES, *options)
    assert all(phrase in line for phrase in phrases), line


@pytest.mark.parametrize(
    "status, arguments, cause",
    [
        (2, "f4.npy f4.npy", "two inputs and an output"),
        (2, "f4.npy f4.npy f4.npy out.npy", "--add"),
        (2, "f4.npy f8.npy out.npy", "'f4.npy' holds f32 and 'f8.npy' holds f64"),
        (2, "f4.npy f4.npy out.npy --add f8.npy", "'f4.npy' holds f32 and 'f8.npy' holds f64"),
        (2, "i4.npy i4.npy out.npy", "'i4.npy' holds i32"),
        (2, "f4.npy f4.npy out.npy --beta 2", "--add"),
        (2, "f4.npy f4.npy out.npy --alpha 1,5", "as in 1.5"),
        (2, "f4.npy f4.npy out.npy --alpha=", "not ''"),
        (2, "f8.npy f8.npy out.npy --alpha nan", "finite"),
        (2, "f4.npy f4.npy out.npy --alpha 1e39", "range of the matrices' f32"),
        (2, "f4.npy f4.npy out.npy --add f4.npy --beta 1e-60", "--beta is 1e-60"),
        (2, "f4.npy f4.npy out.npy --report f4.npy", "would replace"),
        (1, "f4.npy none.npy out.npy", "cannot read 'none.npy'"),
        (1, "f4.npy f4.npy out.npy --add none.npy", "cannot read 'none.npy'"),
        (1, "f4.npy cut.npy out.npy", "cannot read 'cut.npy': the file is truncated"),
        (1, "f4.npy f4.npy out.png", "cannot write 'out.png'"),
        (1, "vast.npy vast.npy out.npy --transpose-b", "more than any file can hold"),
        (1, "f4.npy f4.npy out.npy --device-memory 8", "--device-memory is 8 bytes"),
    ],
)
def test_bad_input_names_its_cause(clfleet, status, arguments, cause):
    for dtype in ("f4", "f8", "i4"):
        np.save(f"{dtype}.npy", np.ones((4, 4), dtype))
    np.save("vast.npy", np.zeros((2**40, 0), "f4"))
    Path("cut.npy").write_bytes(Path("f4.npy").read_bytes()[:-1])
    assert cause in clfleet.fails(status, "matmul", *arguments.split())
