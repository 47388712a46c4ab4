"""Kernel files as people save them, what they include, build errors, and the cache."""

import os
from pathlib import Path

import pytest

STORE = "kernel void k(global int *dst) { dst[get_global_id(0)] = VALUE; }\n"
OPTIONS = "--global 4 --out dst=out.npy --shape dst=4"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.usefixtures("all_devices")
@pytest.mark.parametrize(
    ("newline", "encoding"),
    [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\n", "latin-1")],
)
def test_line_ends_marks_and_comments_in_any_language(kernel, newline, encoding):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    Path("größe.h").write_bytes(saved("#pragma once\n#define VALUE \\\n 40 + __LINE__ // µm"))
    source = saved("// Größe, ±½\n") + f'#include "größe.h"{newline}'.encode()
    result = kernel(source + STORE.encode(), f"{OPTIONS} --tile 1")
    assert list(result) == [43] * 4 and all(kernel.usage("tiles"))


def test_utf_16_is_refused_with_the_cause(kernel):
    assert "save it as UTF-8" in kernel.fails(1, STORE.encode("utf-16"), OPTIONS)


def test_includes_are_found_beside_their_file_and_in_folders_of_any_name(kernel):
    odd = "a 'b' \"c\" -DVALUE=9"
    write(f"{odd}/top.h", '#ifndef TOP\n#define TOP\n#include "sub/one.h"\n#endif\n')
    write(f"{odd}/sub/one.h", '#pragma once\n#include "../top.h"\n#include "two.h"\n')
    write(f"{odd}/sub/two.h", "#pragma once\nint two(void) { return 2; }")
    source = (
        '#if 0\n#include "missing.h"\n#include <sub/two.h>\n#endif\n'
        "#include <top.h>\n#include <sub/two.h>\n"
    )
    text = "-D 'VALUE=two() * sizeof(\"a \\\\ b\") + FLAG' -DFLAG"
    quoted = "'" + odd.replace("'", "'\\''") + "'"
    assert kernel(source + STORE, f"{OPTIONS} -I {quoted} {text}")[0] == 2 * 6 + 1


def test_a_kernel_defined_in_an_included_file_is_split(kernel):
    write("body.cl", STORE)
    assert kernel('#include "body.cl"', f"{OPTIONS} -DVALUE=5")[3] == 5
    assert kernel.warnings == []


@pytest.mark.usefixtures("all_devices")
@pytest.mark.parametrize("named", ['#include "value.h"\n', '#define H "value.h"\n#include H\n'])
def test_a_changed_header_is_never_stale(kernel, named):
    for value in (1, 2):
        write("value.h", f"#define VALUE {value}\n")
        assert list(kernel(named + STORE, f"{OPTIONS} --tile 1")) == [value] * 4


def test_a_build_error_has_the_device_and_the_users_own_names_and_lines(kernel, clfleet):
    write("good.h", "\n\n\n")
    write("my dir/bad.h", "\nint f(void) { return in_header; }\n")
    source = '#if 0\n#include "good.h"\n#endif\nint g(void) { return early; }\n#include "bad.h"\n\n'
    message = kernel.fails(1, source + STORE, f"{OPTIONS} -I 'my dir' -DX -DY")
    for place, name in (("k.cl:4", "early"), ("my dir/bad.h:2", "in_header"), ("k.cl:7", "VALUE")):
        assert any(place in line and name in line for line in message.splitlines())
    assert any(f"device {d['index']} ({d['name']}) could not" in message for d in clfleet.devices())


def test_a_missing_include_is_named_at_its_line(kernel):
    message = kernel.fails(1, '\n#include "gone.h"\n' + STORE, f"{OPTIONS} -DVALUE=1")
    assert "k.cl:2" in message and '"gone.h" was not found' in message


def test_headers_that_all_include_each_other_do_not_multiply(kernel):
    for n in range(60):
        earlier = "".join(f'#include "h{m}.h"\n' for m in reversed(range(n)))
        write(f"h{n}.h", f"#ifndef H{n}\n#define H{n} {n}\n{earlier}#endif\n")
    assert kernel('#include "h59.h"\n' + STORE, f"{OPTIONS} -DVALUE=H1+H59")[0] == 60


def test_a_type_that_differs_between_devices_fails_the_build_there(kernel, clfleet, all_devices):
    if not any("llvmpipe" in device["name"] for device in clfleet.devices()):
        pytest.skip("needs a device without f64")
    source = "#ifdef cl_khr_fp64\n#define int long\n#endif\n" + STORE
    options = f"{OPTIONS} -DVALUE=1 --tile 1"
    assert all(kernel(source, options) == 1)
    assert all(kernel(source, f"{options} --split dst --trust") == 1)
    assert "llvmpipe" in kernel.warnings[0] and "could not build" in kernel.warnings[0]


def test_damaged_entries_are_built_again(kernel, cache):
    assert kernel(STORE, f"{OPTIONS} -DVALUE=3")[0] == 3
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"x" * 9):
        entries = {entry: damage(entry.read_bytes()) for entry in cache.iterdir()}
        assert len(entries) >= 2
        for entry, damaged in entries.items():
            entry.write_bytes(damaged)
        assert kernel(STORE, f"{OPTIONS} -DVALUE=3")[0] == 3
        assert sum(entry.read_bytes() != damaged for entry, damaged in entries.items()) >= 2


def test_the_cache_is_optional(kernel, cache):
    cache.parent.parent.write_text("not a folder")
    assert kernel(STORE, f"{OPTIONS} -DVALUE=3")[0] == 3
    assert kernel.warnings == []


def test_the_cache_drops_what_was_used_longest_ago(kernel, cache):
    cache.mkdir(parents=True)
    for age in range(1, 5):
        with (cache / f"old{age}").open("wb") as entry:
            entry.truncate(100 << 20)
        os.utime(cache / f"old{age}", (0, 1e9 - age))
    kernel(STORE, f"{OPTIONS} -DVALUE=3")
    assert sorted(entry.name for entry in cache.glob("old*")) == ["old1", "old2"]


def test_has_include_sees_the_kernels_own_folder(kernel):
    write("sub/value.h", "#define VALUE 2\n")
    query = '#if __has_include("value.h") && !__has_include("gone.h")\n#include "value.h"\n#endif\n'
    write("sub/k.cl", query + STORE)
    assert kernel(None, f"sub/k.cl {OPTIONS}")[0] == 2
