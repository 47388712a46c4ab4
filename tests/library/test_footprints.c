/* Kernels with nothing declared, split over every device, against plain OpenCL on one. */
#include "footprints.cl.h"
#include "support.h"

#include <CL/cl.h>
#include <stdio.h>

#define N ((size_t)48)
#define AREA (N * N)
#define ARRAYS 4

typedef enum {
    NONE, /* A NULL pointer. */
    IN,
    KEYS,   /* An input of numbers under N. */
    STARTS, /* An input that rises by about 3 for each element. */
    OUT,
    INOUT,
    SAME, /* The array before. */
} role;

typedef struct {
    const char *name;
    struct {
        role role;
        size_t elements;
    } arrays[ARRAYS];
    size_t global[2], local[2], offset[2];
    size_t tile;
    /* The most elements that need be uploaded: once, to each device, and with each tile. */
    size_t once, each_device, each_tile;
} example;

static const example examples[] = {
    {"product", {{IN, AREA}, {IN, AREA}, {OUT, AREA}}, {N, N}, .tile = 4, AREA, AREA},
    {"bodies", {{IN, 256}, {OUT, 256}}, {256}, .tile = 16, .each_device = 256},
    {"sparse_rows",
     {{STARTS, 257}, {KEYS, 800}, {IN, N}, {OUT, 256}},
     {256},
     .tile = 16,
     256,
     800 + N,
     1},
    {"time_steps", {{IN, AREA}, {OUT, AREA}}, {AREA / 12 * 16}, {16}, .tile = 256, AREA, 0, 4},
    {"histogram", {{IN, AREA}, {INOUT, 16}}, {AREA}, {16}, .tile = 256, AREA},
    {"transpose", {{IN, AREA}, {OUT, AREA}}, {N, N}, .tile = 4, AREA},
    {"fields", {{IN, 4 * N}, {INOUT, 3 * N}}, {N}, .tile = 4, 7 * N},
    {"along_z", {{IN, 5 * AREA}, {OUT, 5 * AREA}}, {N, N}, .tile = 4, 5 * AREA},
    {"grid_stride", {{IN, AREA}, {OUT, AREA}}, {256}, .tile = 32, AREA},
    {"column_sums", {{IN, AREA}, {OUT, N}}, {N}, .tile = 4, AREA},
    {"eliminate", {{INOUT, AREA}}, {N}, .tile = 4, AREA, 0, N},
    {"flag", {{IN, AREA}, {OUT, AREA}, {INOUT, 2}}, {AREA}, .tile = 256, AREA, 0, 2},
    {"greatest", {{IN, AREA}, {OUT, 1}}, {AREA}, .tile = 256, AREA},
    {"twice", {{INOUT, AREA}, {SAME, AREA}}, {AREA}, .tile = 256, AREA},
    {"window", {{IN, AREA}, {OUT, AREA}}, {32, 40}, .offset = {9, 5}, 4, 40 * N},
    {"optional", {{NONE, 0}, {IN, AREA}, {OUT, AREA}}, {AREA}, .tile = 256, AREA},
};

static clf_fleet *fleets[2]; /* The second is forced to copy. */

static struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} plain;

static void open_plain(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(COUNT(platforms), platforms, &count);
    for (cl_uint i = 0; !device && i < count && i < COUNT(platforms); i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable"))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    }
    assert_non_null(device);
    const char *source = footprints_source;
    plain.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    plain.queue = clCreateCommandQueue(plain.context, device, 0, NULL);
    plain.program = clCreateProgramWithSource(plain.context, 1, &source, NULL, NULL);
    assert_int_equal(clBuildProgram(plain.program, 1, &device, "-w", NULL, NULL), CL_SUCCESS);
}

static int open_all(void **state) {
    for (int i = 0; i < 2; i++)
        fleets[i] = open_fleet("all", i, "");
    open_plain();
    return 0;
}

static int close_all(void **state) {
    clReleaseProgram(plain.program);
    clReleaseCommandQueue(plain.queue);
    clReleaseContext(plain.context);
    clf_fleet_release(fleets[0]);
    clf_fleet_release(fleets[1]);
    return 0;
}

static unsigned dimensions_of(const example *e) {
    return e->global[1] ? 2 : 1;
}

static size_t bytes_of(const example *e, unsigned a) {
    return e->arrays[a].elements * sizeof(uint32_t);
}

static bool has_data(const example *e, unsigned a) {
    return e->arrays[a].role != NONE && e->arrays[a].role != SAME;
}

/* What an array holds before the launch. It is to be freed. */
static uint32_t *new_data(const example *e, unsigned a) {
    uint32_t *data = allocate(bytes_of(e, a));
    uint64_t seed = a + 1;
    role kind = e->arrays[a].role;
    for (size_t i = 0; i < e->arrays[a].elements; i++)
        data[i] = (uint32_t)(kind == STARTS ? 3 * i + pick(&seed, 0, 2)
                                            : pick(&seed, 0, kind == KEYS ? N - 1 : UINT32_MAX));
    return data;
}

/* Sets what each array holds after the kernel has run as it is. */
static void run_plain(const example *e, uint32_t **results) {
    cl_kernel kernel = clCreateKernel(plain.program, e->name, NULL);
    cl_mem buffers[ARRAYS] = {0};
    for (unsigned a = 0; a < ARRAYS; a++) {
        results[a] = has_data(e, a) ? new_data(e, a) : NULL;
        if (results[a] && e->arrays[a].role == OUT)
            memset(results[a], 0, bytes_of(e, a));
        if (results[a])
            buffers[a] = clCreateBuffer(plain.context, CL_MEM_COPY_HOST_PTR, bytes_of(e, a),
                                        results[a], NULL);
        clSetKernelArg(kernel, a, sizeof(cl_mem), &buffers[a - (e->arrays[a].role == SAME)]);
    }
    clSetKernelArg(kernel, ARRAYS, sizeof(cl_int), &(cl_int){N});
    assert_int_equal(clEnqueueNDRangeKernel(plain.queue, kernel, dimensions_of(e), e->offset,
                                            e->global, e->local[0] ? e->local : NULL, 0, NULL,
                                            NULL),
                     CL_SUCCESS);
    for (unsigned a = 0; a < ARRAYS; a++) {
        if (!buffers[a])
            continue;
        assert_int_equal(clEnqueueReadBuffer(plain.queue, buffers[a], CL_TRUE, 0, bytes_of(e, a),
                                             results[a], 0, NULL, NULL),
                         CL_SUCCESS);
        clReleaseMemObject(buffers[a]);
    }
    clReleaseKernel(kernel);
}

typedef enum {
    ON_HOST,
    STREAMED,
    RESIDENT,
} keeping;

/* One array is both `in` and `out`, unless they are streams. */
typedef struct {
    clf_array *in, *out;
    tape read, written;
} argument;

static void open_argument(clf_fleet *fleet, const example *e, unsigned a, keeping kept,
                          argument *arg) {
    const size_t shape[] = {e->arrays[a].elements, 1};
    arg->read = (tape){.data = (char *)new_data(e, a), .row_bytes = sizeof(uint32_t)};
    if (kept == STREAMED) {
        arg->written = (tape){.data = (char *)new_data(e, a), .row_bytes = sizeof(uint32_t)};
        arg->in = clf_array_from_reader(fleet, read_tape, &arg->read, 1, CLF_U32, 2, shape, NULL);
        arg->out =
            clf_array_to_writer(fleet, write_tape, &arg->written, 1, CLF_U32, 2, shape, NULL);
    } else if (kept == ON_HOST) {
        arg->in = arg->out = clf_array_wrap(fleet, arg->read.data, CLF_U32, 2, shape, NULL);
    } else {
        arg->in = arg->out = clf_array_resident(fleet, CLF_U32, 2, shape, NULL);
        memcpy(clf_array_write(arg->in, NULL), arg->read.data, bytes_of(e, a));
    }
}

static void close_argument(argument *arg) {
    if (arg->in != arg->out)
        clf_array_release(arg->out);
    clf_array_release(arg->in);
    free(arg->read.data);
    free(arg->written.data);
}

static clf_launch *new_launch(clf_fleet *fleet, const char *name, unsigned dimensions,
                              const size_t *global) {
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, footprints_source, name, NULL, &error);
    assert_no_error(error);
    clf_launch *launch = clf_launch_new(kernel, dimensions, global, &error);
    assert_no_error(error);
    clf_kernel_release(kernel);
    clf_launch_number(launch, "n", N);
    return launch;
}

static void give_arguments(clf_launch *launch, const example *e, const argument *args) {
    for (unsigned a = 0; a < ARRAYS; a++) {
        const char name[] = {(char)('a' + a), 0};
        unsigned owner = a - (e->arrays[a].role == SAME);
        role kind = e->arrays[owner].role;
        if (kind == NONE)
            clf_launch_null(launch, name);
        else if (kind != OUT)
            clf_launch_in(launch, name, args[owner].in);
        if (kind == OUT || kind == INOUT)
            clf_launch_out(launch, name, args[owner].out);
    }
}

static void check_usage(clf_fleet *fleet, const example *e, clf_job *job) {
    size_t tiles = 0, devices = 0, bytes = 0;
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        tiles += (size_t)clf_job_usage(job, i, CLF_USAGE_TILES);
        devices += clf_job_usage(job, i, CLF_USAGE_TILES) > 0;
        bytes += (size_t)clf_job_usage(job, i, CLF_USAGE_BYTES_IN);
        assert_int_equal(clf_job_usage(job, i, CLF_USAGE_FAILURES), 0);
    }
    assert_in_range(tiles, 8, SIZE_MAX);
    assert_true(devices > 1 || clf_fleet_device_count(fleet) == 1);
    assert_in_range(bytes / sizeof(uint32_t), 0,
                    e->once + devices * e->each_device + tiles * e->each_tile);
}

static void run_split(clf_fleet *fleet, const example *e, keeping kept, uint32_t **expected) {
    argument args[ARRAYS] = {0};
    for (unsigned a = 0; a < ARRAYS; a++)
        if (has_data(e, a))
            open_argument(fleet, e, a, kept, &args[a]);
    clf_launch *launch = new_launch(fleet, e->name, dimensions_of(e), e->global);
    if (e->local[0])
        clf_launch_local(launch, e->local);
    clf_launch_global_offset(launch, e->offset);
    clf_launch_tile(launch, e->tile);
    give_arguments(launch, e, args);

    clf_error *error = NULL;
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    clf_job_wait(job, &error);
    assert_no_error(error);
    check_usage(fleet, e, job);
    clf_job_release(job);
    clf_launch_release(launch);
    for (unsigned a = 0; a < ARRAYS; a++) {
        bool is_written = e->arrays[a].role == OUT || e->arrays[a].role == INOUT;
        const char *streamed = is_written ? args[a].written.data : args[a].read.data;
        if (has_data(e, a))
            assert_memory_equal(kept == STREAMED ? streamed : clf_array_read(args[a].out, NULL),
                                expected[a], bytes_of(e, a));
        close_argument(&args[a]);
    }
}

static void the_split_equals_the_unsplit_run(void **state) {
    static const char *const keepings[] = {"on the host", "streamed", "resident"};
    const example *e = *state;
    uint32_t *expected[ARRAYS];
    run_plain(e, expected);
    for (size_t i = 0; i < COUNT(fleets) * COUNT(keepings); i++) {
        print_message("%s%s\n", keepings[i / 2], i % 2 ? ", with forced copies" : "");
        run_split(fleets[i % 2], e, (keeping)(i / 2), expected);
    }
    for (unsigned a = 0; a < ARRAYS; a++)
        free(expected[a]);
}

/* Drivers get such offsets wrong, so plain OpenCL is no reference here. */
static void ids_count_from_an_offset_of_any_size(void **state) {
    static const size_t offsets[][3] = {{70000, 3, 66000}, {((size_t)5 << 30) - 2, 7, 9}};
    const size_t global[] = {4, 6, 8}, local[] = {2, 3, 2},
                 items = global[0] * global[1] * global[2];
    for (size_t o = 0; o < COUNT(offsets); o++) {
        clf_array *out = clf_array_new(fleets[0], CLF_U32, 2, (size_t[]){items, 12}, NULL);
        clf_launch *launch = new_launch(fleets[0], "places", 3, global);
        clf_launch_local(launch, local);
        clf_launch_global_offset(launch, offsets[o]);
        clf_launch_out(launch, "a", out);
        for (const char *name = "b\0c\0d\0"; *name; name += 2)
            clf_launch_null(launch, name);
        clf_launch_tile(launch, 2);
        assert_true(run_launch(fleets[0], launch, CLF_USAGE_TILES) > 1);
        const uint64_t *told = clf_array_read(out, NULL);
        for (size_t i = 0; i < items; i++) {
            for (size_t d = 0, rest = i; d < 3; rest /= global[d++]) {
                assert_int_equal(*told++, offsets[o][d] + rest % global[d]);
                assert_int_equal(*told++, offsets[o][d]);
            }
        }
        clf_launch_release(launch);
        clf_array_release(out);
    }
}

/* An argument picks kernels by name. */
int main(int argc, char **argv) {
    struct CMUnitTest tests[COUNT(examples) + 1] = {
        cmocka_unit_test(ids_count_from_an_offset_of_any_size)};
    for (size_t i = 0; i < COUNT(examples); i++)
        tests[i + 1] = (struct CMUnitTest){examples[i].name, the_split_equals_the_unsplit_run,
                                           .initial_state = (void *)&examples[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, open_all, close_all);
}
