/* The workloads whose kernels have many work-groups. Most are smaller on a CPU. */
#include "unmodified.h"

#include "attraction.cl.h"
#include "heat.cl.h"
#include "stencil.cl.h"
#include "unmodified_memory.cl.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAT_SIDE 2048
#define HEAT_STEPS 200
#define HEAT_WAVES 16
#define GIB_OF_NUMBERS ((size_t)1 << 28)
#define SAMPLES 251

static cl_kernel kernel;
static cl_mem buffers[4];
static size_t side, bytes;
static float *given, *result;

/* A whole number below 16, so that sums of them are exact in any order. */
static float noise(size_t index) {
    return (float)((cl_uint)index * 2654435761U >> 28);
}

static void make_arrays(size_t count) {
    bytes = count * sizeof(float);
    given = allocate(bytes);
    result = allocate(bytes);
    for (size_t i = 0; i < count; i++) {
        given[i] = noise(i);
        result[i] = -1;
    }
}

static void open_in_and_out(const char *source, const char *name, size_t count) {
    make_arrays(count);
    kernel = make_kernel(build(source), name);
    set_buffer(kernel, 0, buffers[0] = make_buffer(CL_MEM_READ_ONLY, bytes, NULL));
    set_buffer(kernel, 1, buffers[1] = make_buffer(CL_MEM_WRITE_ONLY, bytes, NULL));
}

static double write_run_read(cl_uint dimensions, const size_t *local) {
    double start = clf_now();
    write_buffer(buffers[0], bytes, given);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, (size_t[]){side, side}, local, 0,
                                 NULL, NULL));
    read_buffer(buffers[1], bytes, result);
    return clf_now() - start;
}

static void open_stencil(void) {
    side = is_gpu ? 16384 : 8192;
    open_in_and_out(stencil_source, "sharpen", side * side);
}

static double run_stencil(void) {
    for (size_t y = 0; y < side; y++)
        given[y * side + y]++;
    return write_run_read(2, NULL);
}

static void check_stencil(void) {
    for (size_t y = 0; y < side; y++) {
        const float *here = given + y * side, *above = y ? here - side : here;
        const float *below = y + 1 < side ? here + side : here;
        bool is_right = true;
        for (size_t x = 0; x < side; x++) {
            size_t left = x ? x - 1 : x, right = x + 1 < side ? x + 1 : x;
            float around = above[left] + above[x] + above[right] + here[left] + here[right] +
                           below[left] + below[x] + below[right];
            is_right &= fabsf(result[y * side + x] - (2 * here[x] - around / 8)) < 1e-4F;
        }
        require(is_right, "the stencil's result is wrong");
    }
}

const workload stencil = {"stencil", open_stencil, run_stencil, check_stencil, 1};

static void open_nbody(void) {
    side = is_gpu ? 524288 : 16384;
    open_in_and_out(attraction_source, "attract", side);
}

static double run_nbody(void) {
    for (size_t i = 0; i < side; i++)
        given[i] = noise(i) * (1 + (float)runs / 8);
    return write_run_read(1, (size_t[]){is_gpu ? 256 : 32});
}

/* The points lie in 16 places, so there are only 16 different pulls. */
static void check_nbody(void) {
    float pulls[16] = {0};
    for (size_t i = 0; i < side; i++) {
        float *pull = &pulls[(int)noise(i)];
        if (*pull == 0)
            for (size_t other = 0; other < side; other++)
                *pull += 1 / sqrtf((given[other] - given[i]) * (given[other] - given[i]) + 0.1F);
        require(fabsf(result[i] - *pull) < 2e-3F * *pull, "a pull is wrong");
    }
}

const workload nbody = {"n-body", open_nbody, run_nbody, check_nbody, 1};

/* This pattern keeps its shape on an insulated plate, and each step scales it by the same factor.
 */
static double heat_pattern(size_t index) {
    const double angle = M_PI * HEAT_WAVES / HEAT_SIDE;
    size_t x = index % HEAT_SIDE, y = index / HEAT_SIDE;
    return cos(angle * ((double)x + 0.5)) * cos(angle * ((double)y + 0.5));
}

static void open_heat(void) {
    side = HEAT_SIDE;
    make_arrays(side * side);
    for (size_t i = 0; i < side * side; i++)
        given[i] = (float)heat_pattern(i);
    kernel = make_kernel(build(heat_source), "diffuse");
    buffers[0] = make_buffer(CL_MEM_READ_WRITE, bytes, given);
    buffers[1] = make_buffer(CL_MEM_READ_WRITE, bytes, NULL);
}

static double run_heat(void) {
    double start = clf_now();
    for (int step = 0; step < HEAT_STEPS; step++) {
        set_buffer(kernel, 0, buffers[step % 2]);
        set_buffer(kernel, 1, buffers[1 - step % 2]);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){side, side}, NULL, 0, NULL,
                                     NULL));
    }
    CHECK(clFinish(queue));
    return clf_now() - start;
}

/* One step too few would be an error of 2.4e-4 of the scale. */
static void check_heat(void) {
    double factor = (double)0.2F * (1 + 4 * cos(M_PI * HEAT_WAVES / HEAT_SIDE));
    double scale = pow(factor, runs * HEAT_STEPS);
    read_buffer(buffers[0], bytes, result);
    for (size_t i = 0; i < side * side; i++)
        require(fabs(result[i] - scale * heat_pattern(i)) < 2e-5, "a temperature is wrong");
}

const workload heat = {"heat", open_heat, run_heat, check_heat, 1};

enum {
    ROW_MAJOR = 101,
    NOT_TRANSPOSED = 111
};
static int (*clblast_sgemm)(int layout, int a_form, int b_form, size_t m, size_t n, size_t k,
                            float alpha, cl_mem a, size_t a_offset, size_t a_pitch, cl_mem b,
                            size_t b_offset, size_t b_pitch, float beta, cl_mem c, size_t c_offset,
                            size_t c_pitch, cl_command_queue *queue, cl_event *event);

static void open_sgemm(void) {
    void *library = dlopen("libclblast.so.1", RTLD_NOW);
    void *function = library ? dlsym(library, "CLBlastSgemm") : NULL;
    if (!function) {
        fprintf(stderr, "unmodified: %s\n", dlerror());
        exit(EXIT_NO_LIBRARY);
    }
    memcpy(&clblast_sgemm, &function, sizeof function);
    side = is_gpu ? 8192 : 1024;
    make_arrays(side * side);
    buffers[0] = make_buffer(CL_MEM_READ_ONLY, bytes, given);
    buffers[1] = make_buffer(CL_MEM_READ_ONLY, bytes, given);
    buffers[2] = make_buffer(CL_MEM_READ_WRITE, bytes, result);
}

static double run_sgemm(void) {
    double start = clf_now();
    CHECK(clblast_sgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, side, side, side, (float)runs,
                        buffers[0], 0, side, buffers[1], 0, side, 0, buffers[2], 0, side, &queue,
                        NULL));
    CHECK(clFinish(queue));
    return clf_now() - start;
}

/* Each row's sum must be that of A (B 1), and some elements are checked by themselves. */
static void check_sgemm(void) {
    read_buffer(buffers[2], bytes, result);
    double *sums = allocate(side * sizeof *sums);
    for (size_t y = 0; y < side; y++) {
        sums[y] = 0;
        for (size_t x = 0; x < side; x++)
            sums[y] += given[y * side + x];
    }
    for (size_t y = 0; y < side; y++) {
        double expected = 0, actual = 0;
        for (size_t x = 0; x < side; x++) {
            expected += given[y * side + x] * sums[x] * runs;
            actual += result[y * side + x];
        }
        require(fabs(actual - expected) <= 1e-6 * expected, "a row of the product is wrong");
    }
    free(sums);
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t y = i * side / SAMPLES, x = i * 97 % SAMPLES * side / SAMPLES;
        double expected = 0;
        for (size_t k = 0; k < side; k++)
            expected += (double)given[y * side + k] * given[k * side + x] * runs;
        require(fabs(result[y * side + x] - expected) <= 1e-6 * expected, "the product is wrong");
    }
}

const workload sgemm = {"sgemm", open_sgemm, run_sgemm, check_sgemm, 1};

static cl_uint *numbers;

static cl_uint first_operand(size_t index) {
    return (cl_uint)index * 2654435761U;
}

static cl_uint second_operand(size_t index) {
    return (cl_uint)(GIB_OF_NUMBERS - 1 - index);
}

/* Four buffers of 1 GiB, on any device. */
static void open_memory(const char *name) {
    bytes = GIB_OF_NUMBERS * sizeof *numbers;
    numbers = allocate(bytes);
    kernel = make_kernel(build(unmodified_memory_source), name);
    for (cl_uint i = 0; i < 4; i++)
        set_buffer(kernel, i, buffers[i] = make_buffer(CL_MEM_READ_WRITE, bytes, NULL));
    for (int operand = 0; operand < 2; operand++) {
        for (size_t i = 0; i < GIB_OF_NUMBERS; i++)
            numbers[i] = operand ? second_operand(i) : first_operand(i);
        write_buffer(buffers[operand], bytes, numbers);
    }
}

static void open_stream(void) {
    open_memory("combine");
}

static void open_gather(void) {
    open_memory("gather");
}

static double run_memory(void) {
    double start = clf_now();
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){GIB_OF_NUMBERS}, NULL, 0, NULL,
                                 NULL));
    CHECK(clFinish(queue));
    return clf_now() - start;
}

static void check_memory(bool is_gathered) {
    for (int is_product = 0; is_product < 2; is_product++) {
        read_buffer(buffers[2 + is_product], bytes, numbers);
        bool is_right = true;
        for (size_t i = 0; i < GIB_OF_NUMBERS; i++) {
            cl_uint b = second_operand(i), a = first_operand(is_gathered ? b : i);
            is_right &= numbers[i] == (is_product ? a * b : a + b);
        }
        require(is_right, "a large buffer is wrong");
    }
}

static void check_stream(void) {
    check_memory(false);
}

static void check_gather(void) {
    check_memory(true);
}

const workload stream = {"stream", open_stream, run_memory, check_stream, 0};
const workload gather = {"gather", open_gather, run_memory, check_gather, 0};
