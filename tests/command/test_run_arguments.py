"""What `clfleet run` is given: mistakes are explained by name before anything runs."""

import numpy as np
import pytest
import tifffile
from PIL import Image

SOURCE = """
kernel void k(global const float *src, global float *dst, int n, local float *shared) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    dst[i] = src[i] + n;
}
kernel void vectors(global const float4 *src, global float4 *dst, float2 v) {}
kernel __attribute__((reqd_work_group_size(2, 2, 1))) void fixed(global int *dst) {}
"""
GOOD = "k.cl:k --global 8,6 --out dst=out.npy --arg n=1 --local-mem shared=4"
VECTORS = "k.cl:vectors --global 2,6 --out dst=out.npy"
IMAGE = np.zeros((6, 8), "f4")


def without(part):
    assert part in GOOD
    return GOOD.replace(part, "")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (without("--arg n=1"), ["`n` (int) is missing", "--arg n="]),
        (without("--out dst=out.npy"), ["`dst` (float *) is missing", "--out"]),
        (without("--local-mem shared=4"), ["`shared`", "--local-mem"]),
        (without("--global 8,6"), ["--global"]),
        (without(":k"), ["several kernels", "vectors", "fixed"]),
        (GOOD.replace(":k", ":j"), ["no kernel `j`", "vectors"]),
        (f"{GOOD} --split source", ["no parameter `source`", "(src, dst, n, shared)"]),
        (f"{GOOD} --split 4", ["no parameter `4`"]),
        (f"{GOOD} --split n", ["`n` (int) does not take --split"]),
        (f"{GOOD} --arg dst=1", ["`dst`", "does not take --arg"]),
        (f"{GOOD} --arg 2=5", ["--arg is given twice for `n`"]),
        (f"{GOOD} --out src=other.npy", ["`src` is const"]),
        (GOOD.replace("n=1", "n=1.5"), ["`n` is of type int", "'1.5'"]),
        (GOOD.replace("n=1", "n=2147483648"), ["`n`", "i32"]),
        (GOOD.replace("n=1", "n=1,2"), ["`n`", "1 of i32, not 2"]),
        (GOOD.replace("n=1", "n"), ["--arg takes NAME=V"]),
        (f"{VECTORS} --arg v=1", ["`v` is of type float2", "2 of f32"]),
        (f"{VECTORS} --arg v=1,1e39", ["`v`", "'1e39'"]),
        (f"{GOOD} --halo dst=1", ["`dst` is an output", "halo"]),
        (f"{GOOD} --halo src=-1", ["--halo", "`src`"]),
        (f"{GOOD} --sum dst --shape dst=4", ["`dst` is f32", "integers"]),
        (f"{GOOD} --sum src", ["`src` is summed, so it must be an output"]),
        (f"{GOOD} --stride src=0", ["stride of `src` is 0"]),
        (f"{GOOD} --offset src=48", ["offset of `src`", "48 elements"]),
        (f"{GOOD} --group-stride src=8", ["`src`", "local size"]),
        (f"{GOOD} --split src --axis 0", ["stride of `src` is not evident"]),
        (GOOD.replace("8,6", "48") + " --split src", ["`src`", "(6, 8)", "48", "--stride"]),
        (f"{GOOD} --global-offset 1", ["--global-offset", "'1'"]),
        (f"{GOOD} --global-offset 0,-1", ["--global-offset", "'0,-1'"]),
        (f"{GOOD} --null src", ["`src` takes --in or --null, not both"]),
        (f"{GOOD} --null n", ["`n` (int) does not take --null"]),
        (f"{GOOD} --same dst=src", ["`dst` takes --out or --same, not both"]),
        (without("--out dst=out.npy") + " --same dst=n", ["same as `n`, which has no --in"]),
        (without("--out dst=out.npy") + " --same dst=dst", ["same as `dst`, which has no --in"]),
        (without("--out dst=out.npy") + " --same dst=x", ["no parameter `x`"]),
        (GOOD.replace("8,6", "8,0"), ["--global", "'8,0'"]),
        (f"{GOOD} --local 8,4", ["6 in dimension 1", "multiple of the local size, 4"]),
        (f"{GOOD} --local 8", ["--local"]),
        (f"{GOOD} --axis 2", ["--axis", "0 to 1"]),
        (f"{GOOD} --per-plane --shape dst=6,8", ["--per-plane needs a stack"]),
        (f"{GOOD} --shape dst=2147483649", ["`dst` has 2147483649 elements", "--wide-index"]),
        (f"{GOOD} -D 1=2", ["-D takes NAME"]),
        (f"{GOOD} -D 'A=1\n#error'", ["-D takes NAME"]),
        (f"{GOOD} --report k.cl", ["--report would replace"]),
        (f"{GOOD} src=x", ["'src=x' is one argument too many"]),
    ],
)
def test_a_mistake_is_explained(kernel, options, words):
    message = kernel.fails(2, SOURCE, options, src=IMAGE)
    assert message.count("\n") == 1
    for word in words:
        assert word in message


def test_a_wrong_type_names_both(kernel):
    message = kernel.fails(2, SOURCE, GOOD, src=IMAGE.astype("u1"))
    assert "`src` points to float, which takes f32, but 'src.npy' holds u8" in message
    message = kernel.fails(2, SOURCE, f"{VECTORS} --arg v=1,2", src=np.zeros((6, 2, 3), "f4"))
    assert "`src` points to float4" in message and "3 of f32" in message


def test_a_required_local_size_can_not_be_changed(kernel):
    options = "k.cl:fixed --global 4,4 --local 4,4 --out dst=out.npy --shape dst=4,4"
    assert "requires a local size of 2 x 2 x 1" in kernel.fails(2, SOURCE, options)


def test_a_missing_file_is_a_failure(kernel):
    message = kernel.fails(1, SOURCE, GOOD.replace("k.cl", "gone.cl"), src=IMAGE)
    assert "cannot read 'gone.cl': No such file" in message


def test_scalars_of_every_type_arrive_exactly(kernel):
    source = """
    kernel void k(global ulong *dst, char a, ushort b, long c, ulong d, float e, double f) {
        dst[0] = a, dst[1] = b, dst[2] = c, dst[3] = d, dst[4] = as_uint(e), dst[5] = as_ulong(f);
    }"""
    options = (
        "--global 1 --out dst=out.npy --shape dst=6 --arg a=-128 --arg b=+65535 --arg e=0.04f "
        "--arg c=-9223372036854775807 --arg d=18446744073709551615 --arg 'f= 4e-2'"
    )
    bits = [np.float32(0.04).view("u4"), np.float64(0.04).view("u8")]
    assert list(kernel(source, options)) == [2**64 - 128, 65535, 2**63 + 1, 2**64 - 1, *bits]


def test_pictures_go_in_and_several_come_out(kernel, clfleet, noise):
    source = """kernel void k(global const uchar4 *src, global uchar4 *flipped, global float *red) {
        size_t i = get_global_id(1) * 30 + get_global_id(0);
        flipped[i] = src[i].zyxw, red[i] = src[i].x;
    }"""
    pixels = noise((20, 30, 4))
    Image.fromarray(pixels).save("in.png")
    options = "--global 30,20 --in src=in.png --tile 3"
    clfleet(*kernel.prepare(source, f"{options} --out flipped=f.png --out red=r.tif", {}))
    np.testing.assert_array_equal(Image.open("f.png"), pixels[..., [2, 1, 0, 3]])
    np.testing.assert_array_equal(tifffile.imread("r.tif"), pixels[..., 0])

    assert "both be" in kernel.fails(2, source, f"{options} --out flipped=r.tif --out red=./r.tif")
    assert "f32" in kernel.fails(1, source, f"{options} --out flipped=in.png --out red=r.png")


def test_data_streams_through_a_small_cap(kernel, noise, monkeypatch):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", "1")
    image = noise((1280, 1024), "f4")
    options = GOOD.replace("8,6", "1024,1280") + " --device-memory 1M"
    np.testing.assert_array_equal(kernel(SOURCE, options, src=image), image + 1)
    assert sum(kernel.usage("tiles")) >= 10 and sum(kernel.usage("bytes_in")) == image.nbytes
