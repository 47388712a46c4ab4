/* Binaries, compiling and linking, and printf. CLFLEET_TILE is set, so whatever can be split is. */
#include "driver.h"
#include "usage.h"

#include <stdio.h>
#include <unistd.h>

#define ITEMS 8192

static driver d;
static cl_command_queue queue;

/* A printf that is compiled out does not keep it from being split. */
static const char scaling[] = "kernel void scale(global uint *a, uint n, uint k) {\n"
                              "    a[get_global_id(0)] = get_global_id(0) * FACTOR;\n"
                              "#ifdef TRACING\n"
                              "    printf(\"done\");\n"
                              "#endif\n"
                              "}\n";

static cl_program from_source(const char *source) {
    cl_int status = CL_SUCCESS;
    cl_program made = d.cl->clCreateProgramWithSource(d.context, 1, &source, NULL, &status);
    assert_ok(status);
    return made;
}

/* Releases the program, and returns its binary, to be freed. */
static unsigned char *take_binary(cl_program built, size_t *size) {
    assert_ok(d.cl->clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    unsigned char *binary = malloc(*size);
    assert_ok(d.cl->clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    assert_ok(d.cl->clReleaseProgram(built));
    return binary;
}

/* The platform gets a copy of just that size, so that ASan sees a read past its end. */
static cl_program from_binary(const unsigned char *binary, size_t size, cl_int expected) {
    unsigned char *copy = malloc(size);
    memcpy(copy, binary, size);
    cl_int status = 1, own_status = 1;
    cl_program made = d.cl->clCreateProgramWithBinary(
        d.context, 1, &d.device, &size, &(const unsigned char *){copy}, &own_status, &status);
    free(copy);
    assert_int_equal(status, expected);
    assert_int_equal(own_status, expected);
    assert_int_equal(made != NULL, expected == CL_SUCCESS);
    return made;
}

static cl_program through_binary(cl_program built) {
    size_t size = 0;
    unsigned char *binary = take_binary(built, &size);
    cl_program loaded = from_binary(binary, size, CL_SUCCESS);
    free(binary);
    return loaded;
}

static void assert_type(cl_program made, cl_program_binary_type expected) {
    cl_program_binary_type type = 0;
    assert_ok(d.cl->clGetProgramBuildInfo(made, d.device, CL_PROGRAM_BINARY_TYPE, sizeof type,
                                          &type, NULL));
    assert_int_equal(type, expected);
}

/* Returns whether the launch was split. */
static bool assert_scales(cl_program built, cl_uint factor) {
    size_t split = usage_so_far().split;
    cl_kernel kernel = make_kernel(&d, built, "scale");
    cl_mem buffer = make_zeros(&d, ITEMS);
    set_arguments(&d, kernel, (cl_mem[]){buffer, NULL}, 0, 0);
    launch(&d, queue, kernel, ITEMS);
    assert_multiples(&d, queue, buffer, ITEMS, factor);
    assert_ok(d.cl->clReleaseMemObject(buffer));
    assert_ok(d.cl->clReleaseKernel(kernel));
    return usage_so_far().split > split;
}

static cl_program built_scaling(void) {
    cl_program made = from_source(scaling);
    assert_ok(d.cl->clBuildProgram(made, 0, NULL, "-D FACTOR=3", NULL, NULL));
    return made;
}

static void a_binary_keeps_its_options_and_is_still_split(void **state) {
    cl_program made = built_scaling();
    for (int trip = 0; trip < 2; trip++) {
        made = through_binary(made);
        assert_type(made, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
        assert_ok(d.cl->clBuildProgram(made, 0, NULL, NULL, NULL, NULL));
        assert_true(assert_scales(made, 3));
    }
    assert_ok(d.cl->clReleaseProgram(made));
}

static void a_binary_that_is_cut_short_is_invalid(void **state) {
    size_t size = 0;
    unsigned char *binary = take_binary(built_scaling(), &size);
    for (size_t kept = 1; kept < size; kept++)
        from_binary(binary, kept, CL_INVALID_BINARY);
    free(binary);
}

static void a_binary_that_is_changed_or_of_a_later_version_is_invalid(void **state) {
    static const char start[] = "clfleet binary 1";
    const size_t version = strlen(start) - 1;
    size_t size = 0;
    unsigned char *binary = take_binary(built_scaling(), &size);
    assert_memory_equal(binary, start, strlen(start));
    for (size_t at = version; at < size; at++) {
        binary[at]++;
        from_binary(binary, size, CL_INVALID_BINARY);
        binary[at]--;
    }
    free(binary);
}

static void a_drivers_own_binary_runs_whole(void **state) {
    driver platform = d;
    d = open_reference();
    size_t size = 0;
    unsigned char *binary = take_binary(built_scaling(), &size);
    assert_ok(d.cl->clReleaseContext(d.context));
    d = platform;
    cl_program loaded = from_binary(binary, size, CL_SUCCESS);
    free(binary);
    assert_ok(d.cl->clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    assert_false(assert_scales(loaded, 3));
    assert_ok(d.cl->clReleaseProgram(loaded));
}

static cl_program compile(const char *source, const char *options) {
    cl_program header = from_source("uint times(uint x);\n"), made = from_source(source);
    assert_ok(d.cl->clCompileProgram(made, 0, NULL, options, 1, &header,
                                     (const char *[]){"maths/times.h"}, NULL, NULL));
    assert_ok(d.cl->clReleaseProgram(header));
    assert_type(made, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return made;
}

/* Releases the parts. */
static cl_program link_parts(const cl_program *parts, cl_uint count, const char *options,
                             cl_int expected) {
    cl_int status = 1;
    cl_program made =
        d.cl->clLinkProgram(d.context, 0, NULL, options, count, parts, NULL, NULL, &status);
    assert_int_equal(status, expected);
    for (cl_uint i = 0; i < count; i++)
        assert_ok(d.cl->clReleaseProgram(parts[i]));
    return made;
}

/* Both have a macro and a static function of the same names. */
static const char caller[] = "#include \"maths/times.h\"\n"
                             "static uint own(void) { return FACTOR; }\n"
                             "kernel void scale(global uint *a, uint n, uint k) {\n"
                             "    a[get_global_id(0)] = times(get_global_id(0)) * own();\n"
                             "}\n";
static const char callee[] = "#include \"maths/times.h\"\n"
                             "static uint own(void) { return FACTOR; }\n"
                             "uint times(uint x) { return x * own(); }\n";

static void units_keep_their_own_names_through_libraries_and_binaries(void **state) {
    cl_program object = through_binary(compile(callee, "-DFACTOR=5"));
    assert_type(object, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    cl_program library = through_binary(link_parts(&object, 1, "-create-library", CL_SUCCESS));
    assert_type(library, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program parts[] = {compile(caller, "-DFACTOR=7"), library};
    cl_program linked = link_parts(parts, 2, NULL, CL_SUCCESS);
    assert_type(linked, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_scales(linked, 35);
    linked = through_binary(linked);
    assert_ok(d.cl->clBuildProgram(linked, 0, NULL, NULL, NULL, NULL));
    assert_scales(linked, 35);
    assert_ok(d.cl->clReleaseProgram(linked));
}

static void a_missing_function_fails_the_link(void **state) {
    cl_program object = compile(caller, "-DFACTOR=7");
    cl_program linked = link_parts(&object, 1, NULL, CL_LINK_PROGRAM_FAILURE);
    if (linked)
        assert_ok(d.cl->clReleaseProgram(linked));
}

static void a_failed_build_has_a_log_and_can_be_tried_again(void **state) {
    cl_program made = from_source(scaling);
    assert_int_equal(d.cl->clBuildProgram(made, 0, NULL, NULL, NULL, NULL),
                     CL_BUILD_PROGRAM_FAILURE);
    char log[4096] = "";
    assert_ok(
        d.cl->clGetProgramBuildInfo(made, d.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_contains(log, ":2:");
    assert_contains(log, "FACTOR");
    assert_ok(d.cl->clBuildProgram(made, 0, NULL, "-D FACTOR=3", NULL, NULL));
    assert_scales(made, 3);
    assert_ok(d.cl->clReleaseProgram(made));
}

/* The launches share no buffer, so nothing but their output orders them. */
static void launches_print_once_and_in_the_queues_order(void **state) {
    cl_program built = build_source(&d, "kernel void say(uint n, uint k) {\n"
                                        "    if (get_global_id(0) == n) printf(\"%u\\n\", k);\n"
                                        "}\n");
    cl_kernel say = make_kernel(&d, built, "say");
    char expected[256] = "", found[256] = "";
    FILE *output = tmpfile();
    fflush(stdout);
    int usual = dup(STDOUT_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    for (cl_uint i = 0; i < 40; i++) {
        cl_uint items = i % 2 ? 1 : 64 * ITEMS;
        set_arguments(&d, say, (cl_mem[]){NULL}, items - 1, i);
        launch(&d, queue, say, items);
        snprintf(strchr(expected, 0), 4, "%u\n", i);
    }
    cl_int status = d.cl->clFinish(queue);
    fflush(stdout);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    assert_ok(status);
    assert_true(pread(fileno(output), found, sizeof found - 1, 0) > 0);
    fclose(output);
    assert_string_equal(found, expected);
    assert_ok(d.cl->clReleaseKernel(say));
    assert_ok(d.cl->clReleaseProgram(built));
}

static int set_up(void **state) {
    d = open_platform(NULL);
    queue = make_queue(&d, 0);
    return 0;
}

static int tear_down(void **state) {
    return d.cl->clReleaseCommandQueue(queue) || d.cl->clReleaseContext(d.context);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binary_keeps_its_options_and_is_still_split),
        cmocka_unit_test(a_binary_that_is_cut_short_is_invalid),
        cmocka_unit_test(a_binary_that_is_changed_or_of_a_later_version_is_invalid),
        cmocka_unit_test(a_drivers_own_binary_runs_whole),
        cmocka_unit_test(units_keep_their_own_names_through_libraries_and_binaries),
        cmocka_unit_test(a_missing_function_fails_the_link),
        cmocka_unit_test(a_failed_build_has_a_log_and_can_be_tried_again),
        cmocka_unit_test(launches_print_once_and_in_the_queues_order),
    };
    setenv("CLFLEET_TILE", "1024", 1);
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
