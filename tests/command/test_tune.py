"""clfleet tune, and the files that it stores."""

import json
import os
import pty
import shlex
from pathlib import Path

import numpy as np
import pytest
from conftest import await_end, own_lines
from simulated import AGES, AMPLE_BUDGET, FROM_SOURCE, TIMED_KERNELS, simulate_time

VERSION_1 = next((Path(__file__).parent.parent / "tuning/clfleet/tuning").glob("*.json"))
OF_DEVICE = ("device", "driver", "compute_units", "kernels")

# COST only sets the simulated time. It shows in the first element, by less than the tolerance.
SCALER = f"""\
#ifndef COST
#define COST 20
#endif
#ifndef ERROR
#define ERROR 0
#endif
{AGES.format("COST")}
kernel void scale(global const float *src, global float *out, float factor) {{
    int i = get_global_id(0);
    out[i] = i ? factor * src[i] + ERROR : COST * 1e-9f;
}}
"""
ARGUMENTS = "--global 256 --local 16 --split src --out out=out.npy --split out --arg factor=2"
RAMP = np.arange(256, dtype="f4")

COPY = "kernel void copy(global const float *src, global float *out) { out[%s] = src[%s]; }"
PLAIN_COPY = COPY % (("get_global_id(0)",) * 2)
WHOLE = "--global 256 --split src --out out=out.npy --split out"


class Tuner:
    def __init__(self, kernel, folder):
        self.kernel, self.folder = kernel, folder

    def arguments(self, source, options, **arrays):
        return ["tune", *self.kernel.prepare(source, options, arrays or {"src": RAMP})[1:]]

    def __call__(self, source, options, **arrays):
        """Returns the results, and keeps the lines that clfleet put on standard error."""
        arguments = self.arguments(source, f"{AMPLE_BUDGET} --json {options}", **arrays)
        result = self.kernel.command(*arguments, CLFLEET_FAULTS=FROM_SOURCE)
        self.warnings = own_lines(result.stderr)
        return json.loads(result.stdout)["results"]

    def win(self, source, options, **arrays):
        """Returns the one result, which is stored."""
        [result] = self(source, options, **arrays)
        assert result["outcome"] == "stored"
        return result

    def store(self):
        """Returns the path of the file."""
        result = self.win(SCALER, f"{ARGUMENTS} -D COST=1,1 --tolerance 1e-6")
        assert result["variant"] == "-D COST=1"
        [path] = self.folder.glob("*.json")
        return path

    def store_group(self, options, group):
        """Stores a local size for a copy of 256 elements, as if it had won."""
        path = self.store()
        [result] = self(PLAIN_COPY, options)
        entry = {"subject": result["subject"], "work": 256, "knobs": {"group": group}}
        path.write_text(edited(entries=[entry])(path.read_text()))

    def cost_in_use(self, options=ARGUMENTS, source=SCALER):
        out = self.kernel(source, options, src=RAMP)
        return round(float(out[0]) * 1e9)


@pytest.fixture
def tune(kernel, cache, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    simulate_time(monkeypatch, TIMED_KERNELS)
    return Tuner(kernel, cache.parent / "tuning")


def reasons(result):
    return {rejection["variant"]: rejection["reason"] for rejection in result["rejected"]}


def test_the_best_right_value_is_printed_stored_and_used_by_later_runs(tune, clfleet, monkeypatch):
    options = f"{ARGUMENTS} -D COST=40,1 -DERROR=1,oops --tolerance 1e-6 {AMPLE_BUDGET}"
    result = clfleet(*tune.arguments(SCALER, options))
    assert " 20.00x " in result.stdout and "stored: -D COST=1\n" in result.stdout
    assert "-D COST=1 -D ERROR=1, on device 0: element 1 of `out` is 3, not 2" in result.stderr
    assert "rejected -D COST=1 -D ERROR=oops" in result.stderr
    assert not Path("out.npy").exists()

    assert tune.cost_in_use() == 1
    assert tune.kernel.warnings == []
    np.testing.assert_array_equal(np.load("out.npy")[1:], 2 * RAMP[1:])
    assert tune.cost_in_use(f"./k.cl {ARGUMENTS} --tile 32 --check") == 1
    for use in ("off", "shipped"):
        monkeypatch.setenv("CLFLEET_TUNING", use)
        assert tune.cost_in_use() == 20


def test_values_serve_only_the_launch_that_they_were_tuned_on(tune):
    tune.store()
    assert tune.cost_in_use(f"{ARGUMENTS} -D COST=40") == 40
    assert tune.cost_in_use(ARGUMENTS.replace("factor=2", "factor=3")) == 20
    assert tune.cost_in_use(ARGUMENTS.replace("--local 16", "--local 8")) == 20
    assert tune.cost_in_use(source=SCALER.replace("+ ERROR", "- ERROR")) == 20


def test_one_bit_rejects_a_variant_even_if_it_was_stored_with_a_tolerance(tune):
    tune.store()
    [result] = tune(SCALER, f"{ARGUMENTS} -D COST=40,40")
    assert set(reasons(result)) == {"-D COST=1", "-D COST=40"}
    assert (result["outcome"], result["variant"]) == ("stored", "as written")
    assert tune.cost_in_use() == 20


def test_a_kernel_with_no_default_is_tuned_from_the_first_value(tune):
    source = SCALER.partition("#endif\n")[2]
    tune.win(source, f"-D COST=20,1 -D ERROR=0 {ARGUMENTS} --tolerance 1e-6")
    assert "later runs that have -D COST=20" in tune.warnings[0]
    assert tune.cost_in_use(f"-D COST=20 -D ERROR=0 {ARGUMENTS}", source) == 1


def test_a_value_stays_text_through_the_file_and_the_build(tune):
    value = r'(1+0*sizeof("\" -DERROR=1, \\"))'
    options = f"{ARGUMENTS} --tolerance 1e-6 -D " + shlex.quote(rf"COST={value},40\,")
    result = tune.win(SCALER, options)
    assert result["variant"] == f"-D COST={value}"
    assert list(reasons(result)) == ["-D COST=40,"]
    assert tune.cost_in_use() == 1


# It is slow with its default, and right only in work-groups of the size that it requires.
TILED = f"""\
#ifndef TILE
#define TILE 4
#endif
__attribute__((reqd_work_group_size(TILE, 1, 1)))
{AGES.format("TILE == 4 ? 20 : 1")}
kernel void copy(global const float *src, global float *out) {{
    int i = get_group_id(0) * TILE + get_local_id(0);
    out[i] = i ? src[i] : TILE * 1e-9f;
}}
"""


def test_a_macro_may_set_the_required_group_and_tiles_then_suit_every_device(tune, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    options, src = "--global 240 --split src --out out=out.npy --split out", RAMP[:240]
    result = tune.win(TILED, f"{options} -D TILE=6,7 --tolerance 1e-6 --devices 0", src=src)
    assert result["variant"] == "-D TILE=6"
    assert "does not divide the range" in reasons(result)["-D TILE=7"]
    assert tune.kernel(TILED, f"{options} --devices 0", src=src)[0] == np.float32(6) * np.float32(
        1e-9
    )
    out = tune.kernel(TILED, f"{options} --devices all --tile 4", src=src)
    assert all(tune.kernel.usage("tiles")) and sum(tune.kernel.usage("tiles")) == 240 // 12
    np.testing.assert_array_equal(out[1:], src[1:])


def test_a_stored_group_gives_way_where_its_smallest_tile_would_not_fit(tune):
    options, src = "--global 4096 --split src --out out=out.npy --split out", np.ones(4096, "f4")
    result = tune.win(TILED, f"{options} -D TILE=2048,2048 --tolerance 1e-5", src=src)
    assert result["variant"] == "-D TILE=2048"
    for limit, tile in (("1M", 2048), ("12K", 4)):
        out = tune.kernel(TILED, f"{options} --device-memory {limit}", src=src)
        assert round(float(out[0]) * 1e9) == tile and tune.kernel.warnings == []


def test_a_macro_that_the_source_overrides_is_refused(tune, clfleet):
    arguments = tune.arguments(f"#define COST 5\n{SCALER}", f"{ARGUMENTS} -D COST=1,2")
    assert "sets `COST` itself" in clfleet.fails(2, *arguments)


def test_a_variant_that_the_driver_refuses_is_rejected_and_a_dead_device_is_an_error(
    tune, layers, clfleet, monkeypatch
):
    monkeypatch.setenv("CLFLEET_CARDS", "10de 4 nv Card")
    monkeypatch.setenv("CLFLEET_CARD_GROUP", "256")
    options = "--global 960 --out out=out.npy --devices gpu -D TILE=480,6 --tolerance 1e-6"
    src = np.arange(960, dtype="f4")
    arguments = tune.arguments(TILED, options, src=src)
    faults = "clEnqueueNDRangeKernel at=8 then_dead"
    assert clfleet.run(*arguments, CLFLEET_FAULTS=faults).returncode == 1
    result = tune.win(TILED, options, src=src)
    assert "CL_INVALID_WORK_GROUP_SIZE" in reasons(result)["-D TILE=480"]
    assert result["variant"] == "-D TILE=6"


def test_a_value_that_breaks_a_trusted_declaration_is_rejected(tune):
    source = """
    #ifndef EACH
    #define EACH 1
    #endif
    AGES
    kernel void copy(global const float *src, global float *out) {
        int i = get_global_id(0);
        for (int j = i; i % EACH == 0 && j < i + EACH; j++)
            out[j] = src[j];
    }""".replace("AGES", AGES.format("EACH > 1 ? 1 : 20"))
    options = "--global 256 --local 1 --split src --out out=out.npy --split out -D EACH=2,4"
    [result] = tune(source, f"{options} --trust")
    assert result["outcome"] == "kept"
    assert set(reasons(result)) == {"-D EACH=2", "-D EACH=4"}

    # With no trust, each value's own footprints decide where the range is cut.
    tune.win(source, options)
    options = "--global 256 --local 1 --out out=out.npy --tile 1"
    np.testing.assert_array_equal(tune.kernel(source, options, src=RAMP), RAMP)


def test_a_value_that_changes_the_parameters_is_rejected(tune):
    source = """
    #ifndef T
    #define T float
    #endif
    kernel void copy(global const T *src, global T *out) { out[0] = src[0]; }"""
    [result] = tune(source, "--global 1 --local 1 --out out=out.npy --shape out=1 -D T=int,float2")
    assert set(reasons(result).values()) == {"it changes the kernel's parameters"}


@pytest.mark.parametrize("force_copy", ["0", "1"])
def test_the_local_size_is_searched_only_if_the_kernel_cannot_tell(tune, monkeypatch, force_copy):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", force_copy)
    [result] = tune(PLAIN_COPY, WHOLE)
    assert result["subject"].endswith("local size") and result["tried"] >= 2
    assert result["rejected"] == []
    [result] = tune(COPY % (("get_group_id(0) * get_local_size(0) + get_local_id(0)",) * 2), WHOLE)
    assert result["outcome"] == "skipped" and "may bear on its result" in result["note"]


@pytest.mark.parametrize(("flag", "ranges"), [("", [256, 384]), ("-cl-fast-relaxed-math", [256])])
def test_a_local_size_serves_other_ranges_unless_arithmetic_is_relaxed(tune, flag, ranges):
    # Only an entry that a job has found can be warned of.
    tune.store_group(f"{WHOLE} {flag}", 999)
    for items in (256, 384):
        options = f"{WHOLE.replace('256', str(items))} {flag}"
        tune.kernel(PLAIN_COPY, options, src=np.ones(items, "f4"))
        assert len(tune.kernel.warnings) == (items in ranges)


def test_a_stored_size_that_no_longer_fits_is_passed_over_in_silence(tune, monkeypatch):
    tune.store_group(WHOLE, 256)
    monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "64")
    out = tune.kernel(PLAIN_COPY, WHOLE, src=RAMP)
    np.testing.assert_array_equal(out, RAMP)
    assert tune.kernel.warnings == []


def test_an_update_starts_afresh_for_each_run_on_a_device_with_its_own_memory(tune, monkeypatch):
    monkeypatch.setenv("CLFLEET_FORCE_COPY", "1")
    source = """kernel void add(global const int *src, global int *out, global int *total) {
        atomic_add(total, out[get_global_id(0)] += src[get_global_id(0)]);
    }"""
    options = f"{WHOLE} --out total=total.npy --shape total=1 --sum total"
    [result] = tune(source, options, src=RAMP.astype("i4"), out=RAMP.astype("i4"))
    assert result["tried"] >= 2 and result["rejected"] == []


def test_a_kernel_is_given_smaller_groups_where_it_has_no_room_for_the_usual(
    kernel, layers, monkeypatch
):
    monkeypatch.setenv("CLFLEET_CARDS", "10de 4 nv Card")
    monkeypatch.setenv("CLFLEET_CARD_GROUP", "40")
    src = np.arange(100_003, dtype="f4")
    options = WHOLE.replace("256", "100003") + " --devices all --tile 30000"
    np.testing.assert_array_equal(kernel(PLAIN_COPY, options, src=src), src)
    assert kernel.warnings == [] and all(kernel.usage("tiles"))


def test_a_filter_is_tuned_for_its_input_and_no_file_is_written(tune, clfleet, noise):
    np.save("in.npy", noise((300, 200), "f4"))
    output = clfleet("tune", "filter", "in.npy", "out.npy", "gain=2", "--json", AMPLE_BUDGET)
    [result] = json.loads(output.stdout)["results"]
    assert (result["subject"], result["rejected"]) == ("pointwise f32", [])
    assert result["tried"] >= 1 and not result["cut_short"]
    assert list(clfleet.files()) == ["in.npy"]


def test_an_empty_image_is_refused_and_a_huge_one_is_tuned_on_its_first_rows(tune, clfleet):
    np.save("in.npy", np.zeros((0, 5), "u1"))
    assert "is empty" in clfleet.fails(2, "tune", "filter", "in.npy", "out.npy", "gain=2")
    # A file of 256 GiB that is all holes.
    np.lib.format.open_memmap("in.npy", "w+", "u1", (2**19, 2**19))
    output = clfleet("tune", "filter", "in.npy", "out.npy", "gain=2", "--json", AMPLE_BUDGET)
    [result] = json.loads(output.stdout)["results"]
    Path("in.npy").unlink()
    assert result["tried"] >= 1 and result["rejected"] == []


def test_an_operation_is_tuned_once_for_devices_that_are_alike(tune, clfleet):
    arguments = ["tune", "gain", "gain", "--json", AMPLE_BUDGET, "--device-memory=8M"]
    results = json.loads(clfleet(*arguments, POCL_DEVICES="pthread pthread").stdout)["results"]
    assert [(r["device"], r["subject"]) for r in results] == [
        (0, "pointwise f32"),
        (0, "pointwise u8"),
    ]
    assert all(result["tried"] and not result["rejected"] for result in results)


def test_what_the_budget_leaves_out_is_reported(tune, clfleet):
    output = clfleet("tune", "--budget", "0.001").stdout
    assert output.count("skipped: the budget is spent") > 20 and "a larger --budget" in output
    assert not list(tune.folder.iterdir())


def test_a_terminal_shows_progress(tune, clfleet):
    screen, terminal = pty.openpty()
    arguments = tune.arguments(SCALER, f"{ARGUMENTS} -D COST=1,1 {AMPLE_BUDGET}")
    with clfleet.start(*arguments, stderr=terminal) as process:
        process.communicate(timeout=300)
    assert b"% scale " in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("blur", "'blur' is not an operation that can be tuned. Those are "),
        ("--budget 0", "--budget takes a number of seconds above 0, not '0'"),
        ("--budget 1,5", "the comma makes '1,5' two"),
        ("--budget", "Missing argument"),
        ("--tolerance nan", "--tolerance takes a number"),
        ("--tolerance 2", "the tolerance must be from 0 to less than 1"),
        ("filter src.npy", "filter needs an input"),
        ("--devices cpu filter src.npy o.npy box=3", "put the options after 'filter'"),
        ("k.cl", "needs the kernel's range"),
        ("k.cl --global 256 --in src=src.npy", "needs an --out or --inout"),
        (f"k.cl {ARGUMENTS} --in src=src.npy -D COST=1,,2", "an empty value"),
        (f"run k.cl {ARGUMENTS} --in src=src.npy -D CAST=1,2", "never names `CAST`"),
        (f"k.cl {ARGUMENTS} --in src=src.npy -D F(x)=1,2", "not the name of a macro"),
    ],
)
def test_wrong_usage_names_its_cause(tune, clfleet, options, message):
    tune.arguments(SCALER, "")
    assert message in clfleet.fails(2, "tune", *options.split())


def test_a_stored_macro_counts_toward_the_limit(tune, clfleet):
    others = [f"M{n}" for n in range(8)]
    source = f"#if 0\n{' '.join(others)}\n#endif\n{SCALER}"
    tune.win(source, f"{ARGUMENTS} -D COST=1,1 --tolerance 1e-6")
    arguments = tune.arguments(source, ARGUMENTS + "".join(f" -D {m}=1,2" for m in others))
    result = clfleet.run(*arguments)
    assert result.returncode == 2 and "`COST` counts too" in result.stderr


def test_a_wrong_switch_is_an_error(clfleet):
    assert "all, shipped or off, not 'no'" in clfleet.fails(2, "devices", CLFLEET_TUNING="no")


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "it is damaged"),
        (lambda text: '{"name": "something else"}', "not a tuning file"),
        (edited(device="Other"), "another device"),
        (edited(driver="Other"), "another driver"),
        (edited(entries=[{"subject": "box", "work": 9, "knobs": {"run": -1}}]), "at entry 1"),
    ],
)
def test_a_damaged_or_foreign_file_is_ignored_with_a_warning_and_kept(tune, damage, cause):
    path = tune.store()
    path.write_text(text := damage(path.read_text()))
    assert tune.cost_in_use() == 20
    [warning] = tune.kernel.warnings
    assert str(path) in warning and cause in warning
    assert tune.store() == path and tune.cost_in_use() == 1
    assert Path(f"{path}.ignored-1").read_text() == text


def test_processes_that_tune_at_once_all_have_their_results_kept(tune, clfleet):
    options = [ARGUMENTS.replace("factor=2", f"factor={factor}") for factor in (2, 3, 4)]
    lines = [tune.arguments(SCALER, f"{each} -D COST=1,1 --tolerance 1e-6") for each in options]
    processes = [clfleet.start(*line, AMPLE_BUDGET, CLFLEET_FAULTS=FROM_SOURCE) for line in lines]
    for result in [*map(await_end, processes)]:
        assert result.returncode == 0 and "stored: -D COST=1\n" in result.stdout
    assert [tune.cost_in_use(each) for each in options] == [1, 1, 1]


def test_a_file_of_a_later_release_is_ignored_and_never_replaced(tune, clfleet):
    path = tune.store()
    path.write_text(text := edited(version=2)(path.read_text()))
    assert tune.cost_in_use() == 20 and "a later release" in tune.kernel.warnings[0]
    assert "version 2 of the format" in clfleet.fails(1, "tune", "gain")
    assert path.read_text() == text


def test_a_folder_that_cannot_be_made_is_an_error_before_any_work(tune, clfleet):
    tune.folder.parent.mkdir(parents=True)
    tune.folder.write_text("")
    assert "tuning can't be stored in" in clfleet.fails(1, "tune", "gain")


def test_no_change_to_a_file_gives_a_value_that_was_never_tested(tune):
    path = tune.store()
    original, generator = path.read_bytes(), np.random.default_rng(3)
    variants = [original.replace(b'"COST": "1"', b'"COST": "2"')]
    for place in generator.integers(0, len(original), 25):
        variants.append(
            original[:place] + bytes([generator.integers(48, 58)]) + original[place + 1 :]
        )
    for variant in variants:
        path.write_bytes(variant)
        assert tune.cost_in_use() in (1, 20)


# The kernel that the file of version 1 was tuned on.
SPINNER = """\
#ifndef SPIN
#define SPIN 20000
#endif
#ifndef ERROR
#define ERROR 0
#endif
kernel void scale(global const float *src, global float *out, float factor) {
    for (volatile int i = 0; i < SPIN; i++) {}
    int i = get_global_id(0);
    out[i] = i ? factor * src[i] + ERROR : SPIN * 1e-9f;
}
"""


def test_the_entries_of_a_file_of_version_1_still_apply(tune, clfleet, noise):
    path = tune.store()
    own = json.loads(path.read_text())
    old = json.loads(VERSION_1.read_text()) | {key: own[key] for key in OF_DEVICE}
    path.write_text(json.dumps(old))
    assert tune.cost_in_use(source=SPINNER) == 1

    image = noise((300, 200), "f4")

    def warnings():
        tune.kernel(PLAIN_COPY, WHOLE, src=RAMP)
        np.save("in.npy", image)
        filtered = clfleet("filter", "in.npy", "out.npy", "box=5")
        scaled = clfleet("filter", "in.npy", "out.npy", "gain=2")
        np.testing.assert_array_equal(np.load("out.npy"), 2 * image)
        return tune.kernel.warnings + own_lines(filtered.stderr + scaled.stderr)

    assert warnings() == []
    # Only an entry that a job has found can be warned of.
    for entry in old["entries"][1:]:
        entry["knobs"] = dict.fromkeys(entry["knobs"], 999)
    path.write_text(json.dumps(old))
    assert ["values that tuning would not give" in line for line in warnings()] == [True] * 3
