/* Random kernels on real devices, in small tiles, against the evaluator.
 *
 * Arguments: [COUNT [SEED]]. The tests take the first COUNT kernels from SEED on that stay within
 * their arrays, and half as many that do not. */
#include "analysed.h"
#include "audit.h"
#include "library/keeping.h"

#define MAX_BYTES (1 << 17) /* Of an array. */
#define GUARD 4096          /* The bytes on each side of it. */
#define GUARD_VALUE 0xA5
#define LAUNCHES 3 /* Of each kernel, on each fleet. */

static size_t kernel_count = 6, first_seed = 1;

/* Without forced copies, and with them. */
static clf_fleet *fleets[2];

typedef struct {
    clf_array *array;
    uint8_t *memory; /* With the guards. */
    size_t bytes;
    tape stream;
} holder;

typedef struct {
    size_t bytes[MAX_ARRAYS];
    holder in[MAX_ARRAYS], out[MAX_ARRAYS];
    const char *overrun; /* The name of an array that is too short for what is written, or NULL. */
    bool was_accepted;
    size_t tiles;
} trial;

static data_type element_of(const sample *s, unsigned array) {
    return s->tree.variables[FIRST_ARRAY + array].self->type;
}

/* An array that is only an output starts as rubbish, which a job must not let through. */
static void hold(holder *h, sample *s, clf_fleet *fleet, unsigned array, size_t bytes,
                 array_plan plan) {
    size_t size = bytes_of(element_of(s, array)), count = bytes / size;
    size_t row = pick(&s->state, 1, 24);
    while (count % row)
        row--;
    *h = (holder){.memory = allocate(bytes + 2 * (size_t)GUARD), .bytes = bytes};
    memset(h->memory, GUARD_VALUE, bytes + 2 * (size_t)GUARD);
    for (size_t i = 0; i < bytes && !plan.is_output; i++)
        h->memory[GUARD + i] = initial_byte(&s->real.memory, array, (int64_t)i);
    h->stream.data = (char *)h->memory + GUARD;
    size_t shape[] = {count / row, row};
    plan.type = public_type(element_of(s, array));
    plan.axes = 2;
    plan.shape = shape;
    plan.row_axes = 1;
    clf_error *error = NULL;
    h->array = keep(fleet, &h->stream, plan, &error);
    assert_no_error(error);
}

static array_plan random_plan(sample *s, const trial *t, keeping last, bool is_output) {
    /* Only wrapped memory lies between the guards while the kernel runs. */
    keeping kept =
        t->overrun && pick(&s->state, 0, 2) ? WRAPPED : (keeping)pick(&s->state, 0, last);
    return (array_plan){.kept = kept, .is_output = is_output, .skipped = !pick(&s->state, 0, 3)};
}

static void give_array(sample *s, clf_fleet *fleet, clf_launch *launch, trial *t, unsigned i,
                       keeping last) {
    const char *name = s->tree.variables[FIRST_ARRAY + i].name;
    bool is_input = !s->launch.starts_as_zeros[i], is_output = s->tree.is_written[i];
    if (s->launch.is_null[i]) {
        clf_launch_null(launch, name);
    } else if (is_input && is_output && pick(&s->state, 0, 1)) {
        hold(&t->out[i], s, fleet, i, t->bytes[i], random_plan(s, t, RESIDENT, false));
        clf_launch_inout(launch, name, t->out[i].array);
    } else {
        if (is_input) {
            hold(&t->in[i], s, fleet, i, t->bytes[i], random_plan(s, t, last, false));
            clf_launch_in(launch, name, t->in[i].array);
        }
        if (is_output) {
            hold(&t->out[i], s, fleet, i, t->bytes[i], random_plan(s, t, last, true));
            clf_launch_out(launch, name, t->out[i].array);
        }
    }
}

static clf_launch *launch_of(sample *s, clf_fleet *fleet, trial *t) {
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, s->source, NULL, "-w", &error);
    clf_launch *launch = clf_launch_new(kernel, s->tree.dimensions, s->launch.global, &error);
    if (error)
        print_sample(s);
    assert_no_error(error);
    clf_kernel_release(kernel);
    if (s->launch.local[0])
        clf_launch_local(launch, s->launch.local);
    clf_launch_global_offset(launch, s->launch.offset);
    for (unsigned i = 0; i < FIRST_ARRAY; i++) {
        const variable *v = &s->tree.variables[i];
        data_type type = v->self->type;
        clf_launch_value(launch, v->name, public_type(type), type.lanes, &s->launch.values[i]);
    }
    keeping last = pick(&s->state, 0, 1) ? RESIDENT : STREAMED; /* One stream rules out slabs. */
    for (unsigned i = 0; i < s->tree.array_count; i++)
        give_array(s, fleet, launch, t, i, last);
    if (!pick(&s->state, 0, 2))
        clf_launch_axis(launch, (unsigned)pick(&s->state, 0, s->tree.dimensions - 1));
    clf_launch_tile(launch, pick(&s->state, 1, s->launch.global[0] > 60 ? 30 : 5));
    return launch;
}

static bool holds(const holder *h, const sample *s, unsigned array,
                  uint8_t (*expected)(const memory *, unsigned, int64_t)) {
    const uint8_t *data = h->array ? clf_array_read(h->array, NULL) : NULL;
    data = data ? data : (const uint8_t *)h->stream.data;
    for (size_t i = 0; i < h->bytes; i++) {
        uint8_t byte = expected(&s->real.memory, array, (int64_t)i);
        if (data[i] != byte) {
            print_error("Byte %zu of a%u is %u, not %u.\n", i, FIRST_ARRAY + array, data[i], byte);
            return false;
        }
    }
    return true;
}

/* Returns whether its guards were intact. */
static bool let_go(holder *h) {
    bool is_intact = true;
    clf_array_release(h->array);
    for (size_t i = 0; i < GUARD && h->memory; i++)
        is_intact &= h->memory[i] == GUARD_VALUE && h->memory[GUARD + h->bytes + i] == GUARD_VALUE;
    if (!is_intact)
        print_error("Memory beside an array has changed.\n");
    free(h->memory);
    return is_intact;
}

static bool ends_as_it_should(clf_fleet *fleet, const clf_launch *launch, trial *t) {
    clf_error *error = NULL;
    clf_job *job = clf_submit(launch, &error);
    t->was_accepted = job;
    bool succeeded = job && clf_job_wait(job, &error);
    for (unsigned i = 0; job && i < clf_fleet_device_count(fleet); i++)
        t->tiles += (size_t)clf_job_usage(job, i, CLF_USAGE_TILES);
    clf_job_release(job);
    bool is_right =
        succeeded ? !t->overrun : t->overrun && strstr(clf_error_message(error), t->overrun);
    if (!is_right)
        print_error("%s\n", succeeded ? "The job succeeds." : clf_error_message(error));
    clf_error_release(error);
    return is_right;
}

static bool run_trial(sample *s, clf_fleet *fleet, trial *t) {
    clf_launch *launch = launch_of(s, fleet, t);
    bool is_right = ends_as_it_should(fleet, launch, t);
    for (unsigned i = 0; i < s->tree.array_count && is_right; i++)
        is_right = holds(&t->in[i], s, i, initial_byte) &&
                   (t->overrun || holds(&t->out[i], s, i, final_byte));
    char *explanation = is_right ? NULL : clf_launch_explain(launch, NULL);
    clf_launch_release(launch);
    for (unsigned i = 0; i < s->tree.array_count; i++) {
        is_right &= let_go(&t->in[i]);
        is_right &= let_go(&t->out[i]);
    }
    if (!is_right) {
        print_error("%s", explanation ? explanation : "");
        print_sample(s);
    }
    free(explanation);
    return is_right;
}

/* Gives each array just what the launch touches, or a little more. Returns false if no arrays can
 * hold that, or if the launch has no one right result. */
static bool size_arrays(sample *s, trial *t) {
    bool is_possible = !s->real.memory.is_ambiguous;
    for (unsigned axis = 0; axis < 3; axis++)
        is_possible &= s->launch.offset[axis] < MAX_BYTES;
    for (unsigned i = 0; i < s->tree.array_count && is_possible; i++) {
        extent touched = s->real.memory.touched[i];
        size_t size = bytes_of(element_of(s, i));
        size_t spare = pick(&s->state, 0, 2) ? 0 : pick(&s->state, 1, 20);
        is_possible = touched.first >= 0 && touched.last < MAX_BYTES;
        t->bytes[i] = ((touched.last < 0 ? 0 : (size_t)touched.last) / size + 1 + spare) * size;
    }
    return is_possible;
}

/* Only a bounded overrun is promised an error. One that is certain is refused before anything runs,
 * so most of those are passed over. */
static bool is_worth_overrunning(sample *s, unsigned array, int64_t bytes) {
    analysed a;
    assert_true(slice_sample(fleets[0], s, &a));
    describe_call(s, &a);
    clf_footprint footprint;
    clf_footprint_find(&a.call, (clf_cut){0, s->launch.global[0]}, &footprint);
    bool bounded = is_bounded(&footprint, MAX_BYTES, true), certain = false;
    for (size_t i = 0; i < footprint.touch_count; i++) {
        const clf_touch *touch = &footprint.touches[i];
        certain |=
            touch->is_certain && touch->parameter == FIRST_ARRAY + array && touch->hull.end > bytes;
    }
    clf_footprint_clear(&footprint);
    clf_slices_clear(&a.slices);
    return bounded && (!certain || !pick(&s->state, 0, 15));
}

/* Takes the last few elements off an array that the launch only writes there. */
static bool shorten_an_output(sample *s, trial *t) {
    unsigned i = (unsigned)pick(&s->state, 0, s->tree.array_count - 1);
    int64_t size = bytes_of(element_of(s, i)), last = s->real.memory.touched[i].last;
    int64_t bytes = last < 0 ? 0 : (last / size - (int64_t)pick(&s->state, 0, 3)) * size;
    t->bytes[i] = (size_t)bytes;
    t->overrun = s->tree.variables[FIRST_ARRAY + i].name;
    return bytes > 0 && s->real.memory.read[i].last < bytes && is_worth_overrunning(s, i, bytes);
}

typedef struct {
    size_t launches, accepted, split;
} tally;

static tally run_kernels(size_t count, bool overruns) {
    tally counts = {0};
    size_t kernels = 0, failures = 0;
    for (uint64_t seed = first_seed; kernels < count; seed++) {
        sample *s = new_sample(seed);
        size_t before = counts.launches;
        bool is_right = true;
        for (unsigned i = 0; i < 2 * LAUNCHES && is_right && (i % 2 || !i || next_launch(s)); i++) {
            trial t = {0};
            if (!size_arrays(s, &t) || (overruns && !shorten_an_output(s, &t)))
                continue;
            is_right = run_trial(s, fleets[i % 2], &t);
            counts.launches++;
            counts.accepted += t.was_accepted;
            counts.split += t.tiles > 1;
        }
        kernels += counts.launches > before;
        failures += !is_right;
        free_sample(s);
    }
    print_message("Of %zu launches, %zu were accepted, and %zu finished several tiles\n",
                  counts.launches, counts.accepted, counts.split);
    if (failures)
        fail_msg("%zu of %zu kernels fail", failures, kernels);
    return counts;
}

static void a_split_launch_equals_the_evaluator_bit_for_bit(void **state) {
    tally counts = run_kernels(kernel_count, false);
    assert_true(100 * counts.split >= 40 * counts.launches || kernel_count < 6);
}

static void a_write_past_an_array_is_an_error_and_harms_nothing(void **state) {
    tally counts = run_kernels((kernel_count + 1) / 2, true);
    assert_true(counts.accepted > 0 || kernel_count < 6);
}

static int open_fleets(void **state) {
    for (unsigned i = 0; i < COUNT(fleets); i++)
        fleets[i] = open_fleet("all", i, "");
    return 0;
}

static int close_fleets(void **state) {
    for (unsigned i = 0; i < COUNT(fleets); i++)
        clf_fleet_release(fleets[i]);
    return 0;
}

int main(int argc, char **argv) {
    read_arguments(argc, argv, &kernel_count, &first_seed);
    /* Otherwise PoCL compiles again for each local size. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_launch_equals_the_evaluator_bit_for_bit),
        cmocka_unit_test(a_write_past_an_array_is_an_error_and_harms_nothing),
    };
    return cmocka_run_group_tests(tests, open_fleets, close_fleets);
}
