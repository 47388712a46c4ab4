/* Getting a kernel's slices: the tools, the cache, and each device's macros. */
#include "kernel/slices.h"

#include "device/device.h"
#include "kernel/slicing/driver_macros.h"
#include "kernel/slicing/process.h"
#include "kernel/slicing/tools.h"
#include "library/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLAIN "kernel void k(global int *p) { *p = 1; }"

/* Two devices are selected: PoCL's, which has doubles, and llvmpipe, which has none. */
static clf_fleet *fleet;

static int set_up(void **state) {
    use_fresh_cache();
    fleet = open_fleet("all", false, "");
    bool is_taken[2] = {false};
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        device->selected = device->traits.has_f64 ? strstr(device->driver, "Portable") != NULL
                                                  : strstr(device->name, "llvmpipe") != NULL;
        is_taken[device->traits.has_f64] |= device->selected;
    }
    assert_true(is_taken[0] && is_taken[1]);
    return chdir(getenv("XDG_CACHE_HOME"));
}

static int tear_down(void **state) {
    clf_fleet_release(fleet);
    remove_fresh_cache();
    return 0;
}

static int forget_tools(void **state) {
    return unsetenv("CLFLEET_SLICER") | unsetenv("CLFLEET_CLANG");
}

static void write_file(const char *name, const char *text) {
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file) | chmod(name, 0700), 0);
}

/* For a kernel `k` that takes one array. */
static clf_slices get_from(const clf_program_source *source) {
    clf_signature *signature = calloc(1, sizeof *signature + sizeof(clf_parameter));
    assert_non_null(signature);
    *signature = (clf_signature){.name = "k", .count = 1};
    signature->parameters[0].kind = CLF_PARAMETER_ARRAY;
    clf_slices slices;
    clf_slices_get(fleet, source, signature, &slices);
    free(signature);
    assert_int_equal(slices.count == 0, *slices.obstacle != 0);
    return slices;
}

static clf_slices get(const char *text) {
    return get_from(&(clf_program_source){.text = text, .options = " -w"});
}

static void assert_obstacle(clf_slices slices, const char *phrase) {
    assert_contains(slices.obstacle, phrase);
}

/* Takes the slices, each of which stores one constant. They come in either order. */
static void assert_stored(clf_slices slices, unsigned count, int64_t one, int64_t other) {
    assert_string_equal(slices.obstacle, "");
    assert_int_equal(slices.count, count);
    int64_t stored[CLF_MAX_DEVICES] = {0};
    for (unsigned i = 0; i < count; i++) {
        const clf_instruction *all = slices.slices[i]->instructions, *store = all;
        while (store->opcode != CLF_OP_STORE)
            store++;
        stored[i] = all[store->c].number;
    }
    assert_int_equal(stored[stored[0] != one], one);
    assert_int_equal(stored[stored[0] == one], other);
    clf_slices_clear(&slices);
}

static void a_missing_tool_is_named(void **state) {
    setenv("CLFLEET_CLANG", "clang-that-is-not-there", 1);
    assert_obstacle(get(PLAIN), "CLFLEET_CLANG names no program");
    setenv("CLFLEET_CLANG", "true", 1);
    assert_obstacle(get(PLAIN), "is not linked with libLLVM: install");
    setenv("CLFLEET_SLICER", "./nothing", 1);
    assert_obstacle(get(PLAIN), "CLFLEET_SLICER names no program");
}

static void a_broken_slicer_is_only_an_obstacle(void **state) {
    setenv("CLFLEET_SLICER", "./broken", 1);
    write_file("broken", "#!/bin/sh\nkill -KILL $$\n");
    assert_obstacle(get(PLAIN), "broken crashed");
    write_file("broken", "#!/bin/sh\nseq 100\n");
    assert_obstacle(get(PLAIN), "is damaged or of another version");
    write_file("broken", "#!/bin/sh\nyes\n");
    assert_obstacle(get(PLAIN), "can't be run");
    write_file("broken", "no program");
    assert_obstacle(get(PLAIN), "can't be run");
}

/* The slicer is wrapped in a script that fails while the file `fault` is there. */
static void results_are_cached_and_failures_are_not(void **state) {
    clf_tools tools;
    assert_null(clf_tools_find(&tools));
    char script[PATH_MAX + 64];
    snprintf(script, sizeof script, "#!/bin/sh\n[ -e fault ] || exec '%s' \"$@\"\n", tools.slicer);
    write_file("wrapped", script);
    setenv("CLFLEET_SLICER", "./wrapped", 1);
    const clf_program_source incomplete = {.text = "\n" PLAIN, .incomplete = true};

    write_file("fault", "");
    assert_obstacle(get(PLAIN), "crashed");
    assert_int_equal(unlink("fault"), 0);
    assert_stored(get(PLAIN), 1, 1, 0);
    assert_stored(get_from(&incomplete), 1, 1, 0);
    assert_obstacle(get("?"), "clang rejects it");
    write_file("fault", "");
    assert_stored(get(PLAIN), 1, 1, 0);
    assert_obstacle(get("?"), "clang rejects it");
    assert_obstacle(get_from(&incomplete), "crashed");
}

static void a_program_that_hangs_is_killed_with_its_children(void **state) {
    assert_int_equal(mkfifo("held", 0600), 0);
    int held = open("held", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const char *const script[] = {"/bin/sh", "-c", "exec 3>held; sleep 9999 & wait", NULL};
    size_t size;
    assert_null(clf_process_run(script, "", (clf_process_limits){0.2, 100}, &size));
    assert_int_equal(errno, ETIMEDOUT);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    /* This waits for as long as anything has the pipe open. */
    char byte;
    assert_int_equal(fcntl(held, F_SETFL, 0) | read(held, &byte, 1) | close(held), 0);
}

static void the_host_may_close_its_streams_and_ignore_its_children(void **state) {
    int saved[3], unused = dup(0);
    close(unused);
    for (int i = 0; i < 3; i++)
        saved[i] = fcntl(i, F_DUPFD_CLOEXEC, 100);
    for (int i = 0; i < 3; i++)
        close(i);
    signal(SIGCHLD, SIG_IGN);
    clf_slices slices = get("kernel void k(global int *p) { *p = 2; }");
    signal(SIGCHLD, SIG_DFL);
    int lowest[4];
    for (int i = 0; i < 4; i++)
        lowest[i] = dup(saved[i % 3]);
    for (int i = 0; i < 3; i++)
        close(saved[i]);
    close(lowest[3]);
    assert_stored(slices, 1, 2, 0);
    assert_memory_equal(lowest, ((int[]){0, 1, 2, unused}), sizeof lowest);
}

static void options_count_if_they_change_the_meaning(void **state) {
    clf_program_source source = {.text = "kernel void k(global int *p) { *p = sizeof 1.0; }"};
    assert_stored(get_from(&source), 2, 8, 4);
    snprintf(source.options, sizeof source.options,
             " -cl-single-precision-constant -cl-mad-enable");
    assert_stored(get_from(&source), 1, 4, 0);
    snprintf(source.options, sizeof source.options, " -fplugin=x.so");
    assert_obstacle(get_from(&source), "the option -fplugin=x.so is not one of OpenCL's");
}

#define BY_F64(with, without) "#ifdef cl_khr_fp64\n" with "\n#else\n" without "\n#endif\n"
#define STORE_N "kernel void k(global int *p) { *p = N; }"

static void each_device_has_the_slice_of_its_own_macros(void **state) {
    assert_stored(get(BY_F64("#define N 1", "#define N 2") STORE_N), 2, 1, 2);
    assert_stored(get(BY_F64("#define N 3", "#define N 3") STORE_N), 1, 3, 0);
    /* Clang has the first for SPIR, and lacks the second. */
    assert_stored(get("#if !defined cl_intel_subgroups && __OPENCL_VERSION__ >= 120\n"
                      "#define N 4\n#endif\n" STORE_N),
                  1, 4, 0);
    write_file("chosen.h", BY_F64("#define N 5", "#define N 6"));
    assert_stored(
        get_from(&(clf_program_source){.text = "#define H \"chosen.h\"\n#include H\n" STORE_N,
                                       .options = " -I.",
                                       .incomplete = true}),
        2, 5, 6);
}

static void a_device_is_left_out_only_if_it_cannot_build_the_source(void **state) {
    assert_stored(get(BY_F64("#define N 1", "#error no doubles") STORE_N), 1, 1, 0);
    assert_obstacle(get(BY_F64("#define N 1\n#define k other", "#define N 2") STORE_N),
                    "no kernel");
    assert_obstacle(get(BY_F64(PLAIN, "kernel void k(int n) {}")), "parameters are not the same");
}

/* `expected` has each used name, with a space after it. */
static void assert_macros(const char *text, const char *expected, bool has_doubles) {
    clf_driver_macros found = {.names = json_object()};
    assert_true(clf_find_driver_macros(text, &found, NULL));
    char used[1024] = "", *end = used;
    const char *name;
    const json_t *is_used;
    json_object_foreach(found.names, name, is_used)
        if (json_is_true(is_used))
            end = stpcpy(stpcpy(end, name), " ");
    assert_string_equal(used, expected);
    assert_int_equal(found.has_doubles, has_doubles);
    json_decref(found.names);
}

static void devices_are_asked_only_about_names_that_they_may_define(void **state) {
    assert_macros("#define cn 3\n#ifndef __K_H__\n#if cn > 1 && defined TILE\n"
                  "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                  "__kernel __attribute__(()) cl_float 1.f .5f 1e-3f 0x1p+2f 0xE 7\n#endif\n#endif",
                  "", false);
    assert_macros("#ifndef P\n#define P __local\n#define __CAT(a) a\n#endif\n"
                  "#if depth == 1\n__CAT(x)\n#endif",
                  "", false);
    assert_macros("int n = __clang_major__; 1.", "__clang_major__ ", true);
    assert_macros("#ifndef clamp\n#elif defined(__global)\n#endif\n.5", "clamp __global ", true);
    assert_macros("#define A B\n#define B M_PI\n#if A\n#endif", "M_PI ", true);
    assert_macros("#if X\n#define _A 1\n#endif\n#if _A\n#endif\n1e+3", "_A ", true);
    assert_macros("#define J(a, b) a##b\nJ(FP_, FAST_FMAF)", "FP_FAST_FMAF ", false);
    assert_obstacle(get("#if __has_builtin(x)\n#endif\n" PLAIN), "it uses __has_builtin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_hangs_is_killed_with_its_children),
        cmocka_unit_test(the_host_may_close_its_streams_and_ignore_its_children),
        cmocka_unit_test(options_count_if_they_change_the_meaning),
        cmocka_unit_test(each_device_has_the_slice_of_its_own_macros),
        cmocka_unit_test(a_device_is_left_out_only_if_it_cannot_build_the_source),
        cmocka_unit_test(devices_are_asked_only_about_names_that_they_may_define),
        cmocka_unit_test_teardown(results_are_cached_and_failures_are_not, forget_tools),
        cmocka_unit_test_teardown(a_broken_slicer_is_only_an_obstacle, forget_tools),
        cmocka_unit_test_teardown(a_missing_tool_is_named, forget_tools),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
