/* A user's kernel, split at random, against plain OpenCL calls on one device.
 *
 * Arguments: [ROUNDS [MOST_ITEMS [SEED]]], for each platform. */
#include "compiler.h"
#include "keeping.h"
#include "mix.h"

#include <stdio.h>

#define ROUNDS_PER_FLEET 8

static size_t rounds = 64, most_items = 3000, first_seed = 1;

/* An array of a random kind, and the way to its data. */
typedef struct {
    clf_array *array;
    char *memory;
    tape stream;
    size_t bytes;
} holder;

/* Planes, rows and their length, which has nothing to do with the stride. */
static void shape_of(uint64_t *seed, const mix_case *c, unsigned index, size_t shape[3]) {
    size_t length = c->patterns[index].length, row = pick(seed, 1, 40);
    while (length % row)
        row--;
    shape[0] = c->stacked[index] ? c->planes : 1;
    shape[1] = length / row;
    shape[2] = row;
}

/* With no `data` the array is full of rubbish, which a job must not let through. */
static void hold(holder *h, uint64_t *seed, clf_fleet *fleet, const mix_case *c, unsigned index,
                 const char *data, size_t kind) {
    keeping kept = kind == 0 ? PINNED : kind < 4 ? RESIDENT : kind < 6 ? WRAPPED : STREAMED;
    size_t sizes[3];
    shape_of(seed, c, index, sizes);
    unsigned axes = c->stacked[index] ? 3 : 2;
    const size_t *shape = sizes + 3 - axes;
    clf_type type = mix_types[index];
    *h = (holder){.bytes = mix_bytes(c, index)};
    h->memory = allocate(h->bytes + 256);
    char *place = h->memory + pick(seed, 0, 40) * clf_type_size(type);
    if (data)
        memcpy(place, data, h->bytes);
    else
        memset(place, 0xA5, h->bytes);
    h->stream = (tape){.data = place};
    array_plan plan = {kept, type, axes, shape, .row_axes = 1, .is_output = !data};
    plan.skipped = kind == 1; /* So it is rarely aligned. */
    h->array = keep(fleet, &h->stream, plan, NULL);
}

static void assert_holds(const holder *h, const char *expected) {
    const char *data = clf_array_read(h->array, NULL);
    assert_memory_equal(data ? data : h->stream.data, expected, h->bytes);
    assert_false(h->stream.overlapped);
}

static void let_go(holder *h) {
    clf_array_release(h->array);
    free(h->memory);
}

static void declare(clf_launch *launch, const char *name, pattern p) {
    clf_launch_split(launch, name, p.before, p.after);
    (p.per_group ? clf_launch_group_stride : clf_launch_stride)(launch, name, p.stride);
    clf_launch_offset(launch, name, p.offset);
}

static clf_launch *launch_for(clf_kernel *kernel, const mix_case *c) {
    clf_launch *launch = clf_launch_new(kernel, c->dimensions, c->global, NULL);
    if (c->local[0])
        clf_launch_local(launch, c->local);
    clf_launch_axis(launch, c->axis);
    clf_launch_per_plane(launch, c->planes);
    declare(launch, "src", c->patterns[SRC]);
    declare(launch, "dst", c->patterns[DST]);
    declare(launch, "3", c->patterns[MARKS]);
    clf_launch_sum(launch, "counts");
    clf_launch_value(launch, "in", CLF_U8, sizeof(pattern), &c->patterns[SRC]);
    clf_launch_value(launch, "out", CLF_U8, sizeof(pattern), &c->patterns[DST]);
    clf_launch_value(launch, "kept", CLF_U8, sizeof(pattern), &c->patterns[MARKS]);
    clf_launch_number(launch, "axis", c->axis);
    clf_launch_number(launch, "group", c->group);
    clf_launch_number(launch, "rounds", c->rounds);
    return launch;
}

/* Enough for a few of the smallest tiles, beside slabs. A tile of a stack may be a plane. */
static size_t tight_cap(const mix_case *c) {
    size_t bytes = 2048;
    for (unsigned i = 0; i < ARRAYS; i++) {
        pattern p = c->patterns[i];
        size_t elements = (p.before + p.after + 3 * (size_t)c->group) * p.stride;
        bytes += (c->planes ? 2 * (size_t)p.length : elements) * clf_type_size(mix_types[i]);
    }
    return 2 * bytes;
}

static void give_arrays(uint64_t *seed, clf_fleet *fleet, clf_launch *launch, const mix_case *c,
                        holder *in, holder *out) {
    static const char *const names[ARRAYS] = {"src", "table", "dst", "marks", "counts"};
    size_t kinds = pick(seed, 0, 1) ? 5 : 9; /* One stream keeps all arrays out of slabs. */
    for (unsigned i = 0; i < ARRAYS; i++) {
        bool in_place = i >= MARKS && pick(seed, 0, 1);
        if (i != DST) {
            hold(&in[i], seed, fleet, c, i, c->initial[i], pick(seed, 0, in_place ? 5 : kinds));
            clf_launch_in(launch, names[i], in[i].array);
        }
        if (in_place)
            clf_launch_inout(launch, names[i], in[i].array);
        if (i >= DST && !in_place) {
            hold(&out[i], seed, fleet, c, i, NULL, pick(seed, 0, kinds));
            clf_launch_out(launch, names[i], out[i].array);
        }
    }
}

/* Returns the number of devices that had a tile. */
static size_t run_case(uint64_t *seed, clf_fleet *fleet, const plain_device *plain, bool one_driver,
                       size_t *tiles) {
    mix_case c = mix_choose(seed, most_items);
    c.rounds = one_driver;
    char *expected[ARRAYS];
    plain_run(plain, &c, expected);

    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, mix_text, c.kernel, NULL, &error);
    assert_no_error(error);
    clf_launch *launch = launch_for(kernel, &c);
    holder in[ARRAYS] = {0}, out[ARRAYS] = {0};
    give_arrays(seed, fleet, launch, &c, in, out);
    /* Where the kernel reads depends on data, so only with trust does it fit a small device. */
    size_t cap = pick(seed, 0, 1) ? tight_cap(&c) * pick(seed, 1, 3) : 0;
    clf_fleet_device_memory(fleet, cap);
    if (cap || c.dimensions != 2)
        clf_launch_trust(launch);
    size_t steps = c.global[c.axis] * (c.planes ? c.planes : 1);
    clf_launch_tile(launch, pick(seed, 0, 3) ? pick(seed, steps / 40 + 1, steps / 2 + 1) : 0);
    if (!pick(seed, 0, 7))
        clf_launch_check(launch, &error);
    for (unsigned i = 0; i < ARRAYS; i++)
        in[i].stream.rows_moved = 0;
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    size_t takers = 0;
    clf_job_wait(job, NULL);
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
        takers += clf_job_usage(job, i, CLF_USAGE_TILES) > 0;
    *tiles += finish(fleet, job, CLF_USAGE_TILES);

    for (unsigned i = 0; i < ARRAYS; i++) {
        if (out[i].array)
            assert_holds(&out[i], expected[i]);
        if (in[i].array)
            assert_holds(&in[i], out[i].array ? c.initial[i] : expected[i]);
        assert_int_equal(out[i].stream.jumps, 0);
        assert_true(in[i].stream.rows_moved * in[i].stream.row_bytes <= in[i].bytes);
        let_go(&in[i]);
        let_go(&out[i]);
        free(expected[i]);
    }
    clf_launch_release(launch);
    clf_kernel_release(kernel);
    mix_free(&c);
    return takers;
}

/* Some of the platform's devices: the first, and most of the others. */
static void choose_devices(uint64_t *seed, unsigned platform, char *selector, size_t size) {
    const char *all = platform_selector(platform);
    size_t used = (size_t)snprintf(selector, size, "%s", all);
    for (const char *comma = all; (comma = strchr(comma + 1, ','));)
        if (!pick(seed, 0, 2))
            used += (size_t)snprintf(selector + used, size - used, ",-%ld",
                                     strtol(comma + 1, NULL, 10));
}

static void any_split_equals_a_plain_run_bit_for_bit(void **state) {
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        uint64_t seed = first_seed + platform;
        unsigned first = (unsigned)strtoul(platform_selector(platform), NULL, 10);
        clf_fleet *fleet = open_fleet("all", false, "");
        plain_device *plain = plain_open(clf_fleet_device(fleet, first));
        size_t tiles = 0;
        for (size_t round = 0; round < rounds; round++) {
            if (round % ROUNDS_PER_FLEET == 0) {
                char selector[256];
                choose_devices(&seed, platform, selector, sizeof selector);
                clf_fleet_release(fleet);
                fleet = open_fleet(selector, round / ROUNDS_PER_FLEET % 2, "");
            }
            run_case(&seed, fleet, plain, true, &tiles);
        }
        assert_true(tiles > 2 * rounds);
        plain_close(plain);
        clf_fleet_release(fleet);
    }
}

static void so_does_one_across_drivers_if_nothing_is_rounded(void **state) {
    if (count_platforms() < 2)
        skip();
    uint64_t seed = first_seed;
    for (int force_copy = 0; force_copy < 2; force_copy++) {
        clf_fleet *fleet = open_fleet("all", force_copy, "");
        plain_device *plain = plain_open(clf_fleet_device(fleet, 0));
        size_t tiles = 0, shared = 0;
        for (size_t round = 0; round < rounds / 4; round++)
            shared += run_case(&seed, fleet, plain, false, &tiles) == clf_fleet_device_count(fleet);
        assert_true(shared >= rounds / 16);
        plain_close(plain);
        clf_fleet_release(fleet);
    }
}

int main(int argc, char **argv) {
    size_t *settings[] = {&rounds, &most_items, &first_seed};
    for (int i = 1; i < argc && i <= (int)COUNT(settings); i++)
        *settings[i - 1] = strtoul(argv[i], NULL, 10);
    /* Otherwise PoCL compiles again for each local size, and these are all different. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_equals_a_plain_run_bit_for_bit),
        cmocka_unit_test(so_does_one_across_drivers_if_nothing_is_rounded),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
