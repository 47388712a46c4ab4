#include "mix.h"

#include "mix.cl.h"

#include <CL/cl.h>

const char *const mix_text = mix_source;
const clf_type mix_types[ARRAYS] = {CLF_U32, CLF_U8, CLF_F32, CLF_U8, CLF_U32};

struct plain_device {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
};

static void choose_range(uint64_t *seed, size_t most_items, mix_case *c) {
    static const size_t sides[] = {1, 2, 3, 4, 5, 8, 16, 63};
    bool uses_groups = pick(seed, 0, 1), has_local = uses_groups || !pick(seed, 0, 2);
    c->kernel = uses_groups ? "groups" : "items";
    c->dimensions = (unsigned)pick(seed, 1, 3);
    c->axis = (unsigned)pick(seed, 0, c->dimensions - 1);
    size_t room = 256, first = pick(seed, 0, c->dimensions - 1);
    for (unsigned i = 0; i < 3; i++) {
        size_t d = i < c->dimensions ? (first + i) % c->dimensions : i;
        size_t side = has_local && d < c->dimensions ? PICK_FROM(seed, sides) : 1;
        side = side > 1 && side <= room ? side : 1;
        size_t most = d >= c->dimensions   ? 1
                      : c->dimensions == 1 ? most_items
                      : i                  ? 23
                                           : most_items / 16;
        c->global[d] = side * pick(seed, 1, most > side ? most / side : 1);
        c->local[d] = has_local ? side : 0;
        room /= side;
    }
    c->group = has_local ? (uint32_t)c->local[c->axis] : 1;
}

/* The array may end before the range does, or go on well past it. */
static pattern choose_pattern(uint64_t *seed, const mix_case *c, bool has_halo) {
    pattern p = {.per_group = c->local[0] && !pick(seed, 0, 2)};
    size_t across = c->global[(c->axis + 1) % 3] * c->global[(c->axis + 2) % 3];
    size_t natural = across * (p.per_group ? c->group : 1);
    size_t places = c->global[c->axis] / (p.per_group ? c->group : 1);
    p.stride = (uint32_t)(pick(seed, 0, 1) ? natural : pick(seed, 1, natural + 5));
    p.offset = (uint32_t)(pick(seed, 0, 1) ? 0 : pick(seed, 1, 2 * (size_t)p.stride + 40));
    size_t needed = places * p.stride;
    p.length =
        p.offset + (uint32_t)(pick(seed, 0, 1) ? needed : pick(seed, needed / 2 + 1, needed + 99));
    if (pick(seed, 0, 1))
        p.length += 32 - p.length % 32;
    p.before = has_halo && pick(seed, 0, 2) ? (uint32_t)pick(seed, 1, 6) : 0;
    p.after = has_halo && pick(seed, 0, 2) ? (uint32_t)pick(seed, 1, 6) : 0;
    return p;
}

size_t mix_bytes(const mix_case *c, unsigned array) {
    return c->patterns[array].length * clf_type_size(mix_types[array]) *
           (c->stacked[array] ? c->planes : 1);
}

mix_case mix_choose(uint64_t *seed, size_t most_items) {
    mix_case c = {.patterns = {[TABLE] = {.length = 251}, [COUNTS] = {.length = 13}}};
    choose_range(seed, most_items, &c);
    c.planes = c.dimensions < 3 && !pick(seed, 0, 3) ? pick(seed, 1, 7) : 0;
    c.patterns[SRC] = choose_pattern(seed, &c, true);
    c.patterns[DST] = choose_pattern(seed, &c, false);
    c.patterns[MARKS] = choose_pattern(seed, &c, false);
    for (unsigned i = 0; i < ARRAYS; i++) {
        c.stacked[i] =
            c.planes && (i == DST || i == MARKS || pick(seed, 0, 3) > (i == SRC ? 0 : 2));
        c.initial[i] = allocate(mix_bytes(&c, i));
        for (size_t at = 0; i != DST && at < mix_bytes(&c, i); at++)
            c.initial[i][at] = (char)pick(seed, 0, 255);
    }
    return c;
}

void mix_free(mix_case *c) {
    for (unsigned i = 0; i < ARRAYS; i++)
        free(c->initial[i]);
}

plain_device *plain_open(const clf_device *device) {
    cl_device_id id = clf_device_id(device);
    const char *text = mix_text;
    plain_device *plain = allocate(sizeof *plain);
    plain->context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    plain->queue = clCreateCommandQueue(plain->context, id, 0, NULL);
    plain->program = clCreateProgramWithSource(plain->context, 1, &text, NULL, NULL);
    assert_int_equal(clBuildProgram(plain->program, 1, &id, "-w", NULL, NULL), CL_SUCCESS);
    return plain;
}

void plain_close(plain_device *plain) {
    clReleaseProgram(plain->program);
    clReleaseCommandQueue(plain->queue);
    clReleaseContext(plain->context);
    free(plain);
}

static void run_plane(const plain_device *plain, const mix_case *c, size_t plane,
                      char *results[ARRAYS]) {
    cl_kernel kernel = clCreateKernel(plain->program, c->kernel, NULL);
    cl_mem buffers[ARRAYS];
    char *data[ARRAYS];
    size_t bytes[ARRAYS];
    cl_int status = 0;
    for (unsigned i = 0; i < ARRAYS; i++) {
        bytes[i] = c->patterns[i].length * clf_type_size(mix_types[i]);
        data[i] = results[i] + (c->stacked[i] ? plane * bytes[i] : 0);
        buffers[i] = clCreateBuffer(plain->context, CL_MEM_COPY_HOST_PTR, bytes[i], data[i], NULL);
        status |= clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    }
    status |= clSetKernelArg(kernel, ARRAYS, sizeof(pattern), &c->patterns[SRC]);
    status |= clSetKernelArg(kernel, ARRAYS + 1, sizeof(pattern), &c->patterns[DST]);
    status |= clSetKernelArg(kernel, ARRAYS + 2, sizeof(pattern), &c->patterns[MARKS]);
    status |= clSetKernelArg(kernel, ARRAYS + 3, sizeof c->axis, &c->axis);
    status |= clSetKernelArg(kernel, ARRAYS + 4, sizeof c->group, &c->group);
    status |= clSetKernelArg(kernel, ARRAYS + 5, sizeof c->rounds, &c->rounds);
    status |= clEnqueueNDRangeKernel(plain->queue, kernel, c->dimensions, NULL, c->global,
                                     c->local[0] ? c->local : NULL, 0, NULL, NULL);
    for (unsigned i = 0; i < ARRAYS; i++) {
        status |= clEnqueueReadBuffer(plain->queue, buffers[i], CL_TRUE, 0, bytes[i], data[i], 0,
                                      NULL, NULL);
        clReleaseMemObject(buffers[i]);
    }
    clReleaseKernel(kernel);
    assert_int_equal(status, CL_SUCCESS);
}

void plain_run(const plain_device *plain, const mix_case *c, char *results[ARRAYS]) {
    for (unsigned i = 0; i < ARRAYS; i++)
        results[i] = memcpy(allocate(mix_bytes(c, i)), c->initial[i], mix_bytes(c, i));
    for (size_t plane = 0; plane < (c->planes ? c->planes : 1); plane++)
        run_plane(plain, c, plane, results);
}
