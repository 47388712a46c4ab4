"""Tiled and compressed TIFF outputs hold what a plain one does, for every reader."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

CODECS = {"none": 1, "deflate": 8, "lzw": 5, "zstd": 50000}
STORAGE_TAGS = {
    *("Compression", "Predictor", "RowsPerStrip", "StripOffsets", "StripByteCounts"),
    *("TileWidth", "TileLength", "TileOffsets", "TileByteCounts"),
}


@pytest.fixture(autouse=True)
def one_driver(clfleet, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")


def ramp(shape, dtype="u2"):
    return np.indices(shape).sum(0).astype(dtype)


def first_page(name):
    with tifffile.TiffFile(name) as tiff:
        return tiff.pages.first


def random_case(random):
    """Writes in.tif, and returns its array and the options for an output."""
    dtype = np.dtype(random.choice(["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]))
    most = random.choice([20, 70, 500])
    height, width = random.integers(2, most, 2) if random.random() < 0.8 else (32, 16)
    planes, samples = random.choice([1, 1, 2, 5]), random.choice([1, 1, 3])
    is_planar = samples > 1 and random.random() < 0.5
    page = (samples, height, width) if is_planar else (height, width, samples)[: 2 + (samples > 1)]
    shape = (planes, *page) if planes > 1 else page
    image = (random.random(shape) * 100 + ramp(shape, "f8")).astype("f8")
    image = (image if dtype.kind == "f" else image.astype("i8")).astype(dtype)
    tifffile.imwrite(
        "in.tif",
        image,
        photometric="rgb" if samples > 1 else "minisblack",
        planarconfig="separate" if is_planar else None,
    )
    codec = random.choice(list(CODECS))
    tile = tuple(16 * random.integers(1, 6, 2)) if random.random() < 0.6 else None
    return image, codec, tile, random.random() < 0.8


@pytest.mark.parametrize("seed", range(4))
def test_random_images_are_read_back_whole(clfleet, seed):
    random = np.random.default_rng(seed)
    for _ in range(10):
        image, codec, tile, predicts = random_case(random)
        name = random.choice(["out.tif", "out.btf"])
        options = [f"--compression={codec}", f"--tile={random.integers(1, 200)}"]
        options += ["--tiff-tile={},{}".format(*tile)] if tile else []
        options += [] if predicts else ["--no-predictor"]
        clfleet("filter", "in.tif", name, *options)
        np.testing.assert_array_equal(tifffile.imread(name), image, str(options), strict=True)
        predictor = 1 if codec == "none" or not predicts else 3 if image.dtype.kind == "f" else 2
        with tifffile.TiffFile(name) as tiff:
            assert tiff.is_bigtiff == (name == "out.btf")
            for page in tiff.pages:
                page = page.aspage()
                assert (page.compression, page.predictor, page.tile) == (
                    CODECS[codec],
                    predictor,
                    tile,
                )
        clfleet("filter", name, "back.tif", "--compression=none")
        np.testing.assert_array_equal(tifffile.imread("back.tif"), image, strict=True)


@pytest.mark.parametrize("dtype", ["u8", "i8"])
def test_integers_of_64_bits_go_through_the_predictor(clfleet, noise, dtype):
    image = noise((40, 50), dtype)
    np.save("in.npy", image)
    clfleet("filter", "in.npy", "out.tif", "--compression=lzw", "--tiff-tile=32")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), image, strict=True)


@pytest.mark.parametrize("codec", ["deflate", "lzw", "zstd"])
def test_noise_that_grows_is_read_by_pillow(clfleet, noise, codec):
    image = noise((700, 501, 3))
    tifffile.imwrite("in.tif", image)
    for tiles in ([], ["--tiff-tile=16"]):
        clfleet("filter", "in.tif", "out.tif", "--compression", codec, *tiles)
        assert sum(first_page("out.tif").databytecounts) > image.size
        with Image.open("out.tif") as picture:
            np.testing.assert_array_equal(np.asarray(picture), image)


@pytest.mark.parametrize("codec, most", [("deflate", 9), ("zstd", 19)])
def test_the_level_and_the_predictor_make_it_smaller(clfleet, codec, most):
    y, x = np.indices((200, 300))
    np.save("in.npy", (20000 + 9000 * np.sin(x / 70) * np.cos(y / 50)).astype("u2"))
    sizes = []
    for level, *more in ([1, "--no-predictor"], [1], [most]):
        options = ("--compression", codec, "--compression-level", level, *more)
        clfleet("filter", "in.npy", "out.tif", *options)
        sizes.append(Path("out.tif").stat().st_size)
    assert 200 * 300 * 2 > sizes[0] > sizes[1] > sizes[2]


def test_the_file_does_not_depend_on_the_threads_or_the_jobs_tiles(clfleet, noise):
    np.save("in.npy", noise((1500, 1300), "u2") >> 9)
    options = ("--compression=zstd", "--tiff-tile=128")
    clfleet("filter", "in.npy", "a.tif", *options)
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    clfleet("filter", "in.npy", "b.tif", *options, "--tile=7", before=one_core)
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()


GEOTIFF = [
    (33550, "d", 3, (30.0, 30.0, 0.0), True),
    (33922, "d", 6, (0, 0, 0, 4e5, 5e6, 0), True),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633), True),
    (42113, "s", 0, "7", True),
]
DESCRIBED = {
    "imagej": ((2, 3, 32, 48), {"imagej": True, "metadata": {"axes": "ZCYX", "spacing": 0.5}}),
    "two planes": ((2, 32, 48), {"imagej": True, "metadata": {"axes": "ZYX"}}),
    "truncated": ((5, 32, 48), {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}}),
    "ome": ((2, 5, 32, 48), {"ome": True, "metadata": {"axes": "CZYX", "PhysicalSizeZ": 2}}),
    "geotiff": ((32, 48), {"extratags": GEOTIFF, "metadata": None, "resolution": (3, 4)}),
}


def tags_of(tiff):
    return [
        {tag.name: tag.value for tag in page.aspage().tags if tag.name not in STORAGE_TAGS}
        for page in tiff.pages
    ]


@pytest.mark.parametrize("kind", DESCRIBED)
def test_metadata_is_that_of_a_plain_output(clfleet, noise, kind):
    """Tiles of 16 x 48 lie as plain rows do, so tifffile takes an ImageJ stack to be contiguous."""
    shape, how = DESCRIBED[kind]
    image = noise(shape, "u2")
    tifffile.imwrite("in.tif", image, **how)
    clfleet("filter", "in.tif", "plain.tif", "--compression=none")
    for line in ("--compression=deflate", "--tiff-tile=16,48", "--tiff-tile=32 --compression=lzw"):
        clfleet("filter", "in.tif", "out.tif", *line.split())
        with tifffile.TiffFile("plain.tif") as plain, tifffile.TiffFile("out.tif") as out:
            assert (out.series[0].kind, out.series[0].axes) == (
                plain.series[0].kind,
                plain.series[0].axes,
            )
            np.testing.assert_array_equal(out.asarray(), image, strict=True)
            assert tags_of(out) == tags_of(plain)
        clfleet("filter", "out.tif", "back.tif", "--compression=none")
        assert Path("back.tif").read_bytes() == Path("plain.tif").read_bytes()


@pytest.mark.parametrize(
    "codec, dtype, predictor", [("lzw", "u2", 2), ("lzw", "f4", 1), ("deflate", "u2", 1)]
)
def test_an_imagej_file_has_only_a_predictor_that_imagej_undoes(clfleet, codec, dtype, predictor):
    image = ramp((3, 20, 30), dtype)
    tifffile.imwrite("in.tif", image, imagej=True)
    clfleet("filter", "in.tif", "out.tif", "--compression", codec)
    assert first_page("out.tif").predictor == predictor
    np.testing.assert_array_equal(tifffile.imread("out.tif"), image)


@pytest.mark.parametrize(
    "shape, line, big",
    [
        ((60000, 60000), "--compression=zstd", False),
        ((60000, 60000), "--compression=lzw", True),
        ((65400, 65400), "--compression=deflate", True),
        ((65000, 65000), "--tiff-tile=64", False),
        ((65000, 65000), "--tiff-tile=16,32000", True),
    ],
)
def test_bigtiff_is_chosen_for_the_worst_growth_and_the_padding(clfleet, shape, line, big):
    """The pixels alone would fit. The output's header is enough to tell."""
    np.lib.format.open_memmap("in.npy", "w+", "u1", shape)  # Sparse.
    header = clfleet.first_bytes("filter", "in.npy", "out.tif", line)
    assert (b"+" in header) == big


@pytest.mark.unsanitized
def test_a_large_image_is_compressed_in_little_memory(clfleet, noise):
    np.save("small.npy", noise((40, 16000)))
    image = np.lib.format.open_memmap("in.npy", "w+", "u1", (32000, 16000))  # Sparse.
    image[-1, -128:] = last = noise(128)
    del image
    options = ("--compression=zstd", "--tiff-tile=256")
    clfleet("filter", "small.npy", "out.tif", *options)  # A first build takes memory of its own.
    result = clfleet("filter", "in.npy", "out.tif", *options, before=["time", "--format=%M"])
    assert int(result.stderr) < 384 * 1024
    with tifffile.TiffFile("out.tif") as tiff:
        page = tiff.pages.first
        tiff.filehandle.seek(page.dataoffsets[-1])
        tile = page.decode(tiff.filehandle.read(page.databytecounts[-1]), len(page.dataoffsets) - 1)
    np.testing.assert_array_equal(tile[0][0, -1, :128, 0], last)


@pytest.mark.parametrize("line", ["--compression=zstd", "--tiff-tile=64"])
def test_running_out_of_space_leaves_the_earlier_file(clfleet, noise, line):
    """Space ends among the blocks, and then in the directory."""
    np.save("in.npy", noise((3000, 3000)))
    clfleet("filter", "in.npy", "out.tif", line)
    size = Path("out.tif").stat().st_size
    for room in (size // 2, size - 10):
        limit = ["prlimit", f"--fsize={room}"]
        refusal = clfleet.fails(1, "filter", "in.npy", "out.tif", line, before=limit)
        assert "cannot write 'out.tif': File too large" in refusal


@pytest.mark.parametrize(
    "status, line, cause",
    [
        (2, "out.png --compression lzw", "--compression is for a TIFF output, which 'out.png' is"),
        (2, "out.npy --tiff-tile 16", "--tiff-tile is for a TIFF output"),
        (2, "out.tif --compression jpeg", "takes none, deflate, lzw or zstd, not 'jpeg'"),
        (2, "out.tif --compression lzw --compression-level 2", "needs --compression deflate or"),
        (2, "out.tif sobel --compression-level 2", "needs --compression deflate or zstd"),
        (2, "out.tif --compression deflate --compression-level 10", "takes 1 to 9 for deflate"),
        (2, "out.tif --compression zstd --compression-level 0", "takes 1 to 19 for zstd"),
        *[
            (2, f"out.tif --tiff-tile={size}", "a multiple of 16 up to 65536")
            for size in ("", "0", "100", "16,8", "16,16,16", "256x256", "65552")
        ],
        (1, "out.tif --tiff-tile 65536", "a row of its tiles would pass 1 GiB"),
    ],
)
def test_options_that_cannot_be_followed(clfleet, noise, status, line, cause):
    np.save("in.npy", noise((8, 8)))
    assert cause in clfleet.fails(status, "filter", "in.npy", *line.split())


def test_more_pages_than_libtiff_reads_are_refused(clfleet):
    np.save("in.npy", np.zeros((2**20 + 1, 1, 1), "u1"))
    line = clfleet.fails(1, "filter", "in.npy", "out.tif", "--compression=lzw")
    assert "at most 1048576 pages" in line
