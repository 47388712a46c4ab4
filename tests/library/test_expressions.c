/* Expressions against their nodes as separate jobs, and blocks against whole slices. The package's
 * tests compare the functions with NumPy. */
#include "compiler.h"
#include "support.h"

#define AXES 5

/* The axes are time, z, a channel, y and x. */
static const double planar[AXES] = {0, 0, 0, 1, 1}, solid[AXES] = {0, 1, 0, 1, 1};
static const size_t box[AXES] = {1, 1, 1, 4, 9};

typedef enum {
    IN_MEMORY,
    RESIDENT,
    STREAMED
} keeping;

typedef struct {
    size_t shape[AXES], memory, tile;
    bool is_solid;
    clf_border borders[2];
    keeping kept;
} trial;

static size_t elements_of(const trial *t) {
    return t->shape[0] * t->shape[1] * t->shape[2] * t->shape[3] * t->shape[4];
}

static clf_chain *chain_of(const trial *t, unsigned which) {
    clf_chain *chain = clf_chain_new(AXES, t->borders[which], NULL);
    if (which)
        clf_chain_box(chain, box);
    else
        clf_chain_gaussian(chain, t->is_solid ? solid : planar);
    return chain;
}

/* Takes the chain. Returns the result, to be freed. */
static float *run_chain(clf_fleet *fleet, const trial *t, clf_chain *chain, float *input) {
    float *output = allocate(elements_of(t) * sizeof *output);
    clf_array *src = clf_array_wrap(fleet, input, CLF_F32, AXES, t->shape, NULL);
    clf_array *dst = clf_array_wrap(fleet, output, CLF_F32, AXES, t->shape, NULL);
    clf_launch *launch = clf_chain_launch(chain, src, dst, NULL);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    clf_chain_release(chain);
    return output;
}

static clf_array *array_for(clf_fleet *fleet, const trial *t, tape *end, bool is_output) {
    if (t->kept == STREAMED && is_output)
        return clf_array_to_writer(fleet, write_tape, end, 1, CLF_F32, AXES, t->shape, NULL);
    if (t->kept == STREAMED)
        return clf_array_from_reader(fleet, read_tape, end, 1, CLF_F32, AXES, t->shape, NULL);
    if (t->kept == IN_MEMORY)
        return clf_array_wrap(fleet, end->data, CLF_F32, AXES, t->shape, NULL);
    clf_array *array = clf_array_resident(fleet, CLF_F32, AXES, t->shape, NULL);
    if (!is_output)
        memcpy(clf_array_write(array, NULL), end->data, elements_of(t) * sizeof(float));
    return array;
}

static unsigned add_filter(clf_expression *e, const trial *t, unsigned which, unsigned node) {
    clf_chain *chain = chain_of(t, which);
    node = clf_expression_filter(e, node, chain, CLF_F32);
    clf_chain_release(chain);
    return node;
}

/* With g = gaussian(a) and d = g - b, the outputs are d and box(d) - g. So values have several
 * uses, paths have different halos, and more values are alive at once than a chain has. */
static clf_launch *launch_graph(const trial *t, clf_array *const arrays[4]) {
    clf_expression *e = clf_expression_new(NULL);
    unsigned a = clf_expression_input(e, arrays[0]), b = clf_expression_input(e, arrays[1]);
    unsigned g = add_filter(e, t, 0, a);
    unsigned d = clf_expression_apply(e, CLF_FN_SUBTRACT, (unsigned[]){g, b});
    unsigned boxed = add_filter(e, t, 1, d);
    clf_expression_output(e, d, arrays[2]);
    clf_expression_output(e, clf_expression_apply(e, CLF_FN_SUBTRACT, (unsigned[]){boxed, g}),
                          arrays[3]);
    clf_error *error = NULL;
    clf_launch *launch = clf_expression_launch(e, &error);
    clf_expression_release(e);
    assert_no_error(error);
    return launch;
}

/* Returns the bytes that went to the devices. */
static size_t check_graph(clf_fleet *reference, clf_fleet *fleet, uint64_t *seed, const trial *t) {
    size_t count = elements_of(t), bytes = count * sizeof(float);
    float *data[] = {random_floats(seed, count), random_floats(seed, count), allocate(bytes),
                     allocate(bytes)};
    float *g = run_chain(reference, t, chain_of(t, 0), data[0]), *d = allocate(bytes);
    for (size_t i = 0; i < count; i++)
        d[i] = g[i] - data[1][i];
    float *last = run_chain(reference, t, chain_of(t, 1), d);
    for (size_t i = 0; i < count; i++)
        last[i] -= g[i];

    clf_fleet_device_memory(fleet, t->memory);
    tape ends[4];
    clf_array *arrays[4];
    for (size_t i = 0; i < 4; i++) {
        ends[i] = (tape){(char *)data[i], .row_bytes = t->shape[AXES - 1] * sizeof(float)};
        arrays[i] = array_for(fleet, t, &ends[i], i >= 2);
    }
    clf_launch *launch = launch_graph(t, arrays);
    clf_launch_tile(launch, t->tile);
    size_t uploaded = run_launch(fleet, launch, CLF_USAGE_BYTES_IN);
    clf_launch_release(launch);
    for (size_t i = 2; i < 4; i++)
        assert_memory_equal(t->kept == RESIDENT ? clf_array_read(arrays[i], NULL) : data[i],
                            i == 2 ? d : last, bytes);
    for (size_t i = 0; i < 4; i++) {
        clf_array_release(arrays[i]);
        free(data[i]);
    }
    free(g);
    free(d);
    free(last);
    return uploaded;
}

static trial random_trial(uint64_t *seed) {
    static const size_t few[] = {1, 1, 2, 3}, depths[] = {5, 14}, sides[] = {9, 70, 150, 201};
    static const size_t memories[] = {0, 3000000, 5000000}, tiles[] = {0, 0, 1, 3};
    trial t = {{PICK_FROM(seed, few), PICK_FROM(seed, depths), PICK_FROM(seed, few),
                PICK_FROM(seed, sides), PICK_FROM(seed, sides)},
               PICK_FROM(seed, memories),
               PICK_FROM(seed, tiles),
               pick(seed, 0, 2) > 0,
               {(clf_border)pick(seed, 0, 4), (clf_border)pick(seed, 0, 4)},
               (keeping)pick(seed, 0, 2)};
    /* Without depth, only a row that is too long is cut. */
    if (!t.is_solid && t.memory) {
        t.shape[0] = t.shape[1] = t.shape[2] = 1;
        t.shape[3] = 23;
        t.shape[4] = pick(seed, 9000, 40000);
    }
    return t;
}

static size_t trials = 24;

static void a_graph_has_the_bits_of_its_nodes_in_any_blocks(void **state) {
    static const char *const kernels[] = {"", "", "gpu"};
    uint64_t seed = 3;
    for (size_t run = 0; run < COUNT(kernels); run++) {
        clf_fleet *reference = open_fleet(platform_selector(0), false, kernels[run]);
        clf_fleet *fleet = open_fleet(platform_selector(0), run > 0, kernels[run]);
        for (size_t i = 0; i < (*kernels[run] ? trials / 3 : trials); i++) {
            trial t = random_trial(&seed);
            check_graph(reference, fleet, &seed, &t);
        }
        clf_fleet_release(fleet);
        clf_fleet_release(reference);
    }
}

static void each_input_is_uploaded_once(void **state) {
    uint64_t seed = 4;
    clf_fleet *fleet = open_fleet("0", true, "");
    const trial t = {{1, 1, 1, 2000, 512}, .kept = IN_MEMORY};
    size_t bytes = 2 * elements_of(&t) * sizeof(float);
    assert_in_range(check_graph(fleet, fleet, &seed, &t), bytes, bytes + bytes / 16);
    clf_fleet_release(fleet);
}

static clf_chain *otsu_chain(const trial *t) {
    clf_chain *chain = clf_chain_new(AXES, CLF_BORDER_REFLECT, NULL);
    clf_chain_highpass(chain, t->is_solid ? solid : planar);
    clf_chain_otsu(chain);
    return chain;
}

static void otsus_level_is_the_same_in_blocks(void **state) {
    uint64_t seed = 5;
    const trial t = {{1, 12, 2, 190, 210}, .is_solid = true};
    clf_fleet *fleet = open_fleet("0", true, "");
    float *image = random_floats(&seed, elements_of(&t));
    image[elements_of(&t) / 3] = 3; /* Only one block has the greatest value. */
    float *expected = run_chain(fleet, &t, otsu_chain(&t), image);
    clf_fleet_device_memory(fleet, t.shape[3] * t.shape[4] * sizeof *image * 4);
    float *found = run_chain(fleet, &t, otsu_chain(&t), image);
    assert_memory_equal(found, expected, elements_of(&t) * sizeof *found);
    clf_fleet_release(fleet);
    free(image);
    free(expected);
    free(found);
}

static clf_summary *summarize(clf_expression *e, unsigned node, unsigned wanted, size_t tile) {
    clf_error *error = NULL;
    clf_launch *launch = clf_expression_summarize(e, node, wanted, CLF_SKIP_NOTHING, &error);
    clf_launch_tile(launch, tile);
    clf_job *job = clf_submit(launch, &error);
    clf_summary *summary = clf_job_summary(job, &error);
    assert_no_error(error);
    clf_job_release(job);
    clf_launch_release(launch);
    return summary;
}

/* Takes the summary. */
static void assert_statistic(clf_summary *summary, clf_statistic which, double expected) {
    double found = -1;
    assert_true(clf_summary_get(summary, which, CLF_F64, &found, NULL));
    assert_true(found == expected);
    clf_summary_release(summary);
}

static void a_node_is_summarized_in_any_blocks(void **state) {
    uint64_t seed = 7;
    clf_fleet *reference = open_fleet(platform_selector(0), false, "");
    clf_fleet *fleet = open_fleet(platform_selector(0), true, "");
    for (size_t run = 0; run < trials; run++) {
        const trial t = random_trial(&seed);
        float *image = random_floats(&seed, elements_of(&t));
        float *smooth = run_chain(reference, &t, chain_of(&t, 0), image), most = smooth[0];
        size_t above = 0;
        for (size_t i = 0; i < elements_of(&t); i++) {
            above += smooth[i] < image[i];
            most = smooth[i] > most ? smooth[i] : most;
        }
        clf_fleet_device_memory(fleet, t.memory);
        for (unsigned counts = 0; counts < 2; counts++) {
            tape end = {(char *)image, .row_bytes = t.shape[AXES - 1] * sizeof(float)};
            clf_array *src = array_for(fleet, &t, &end, false);
            clf_expression *e = clf_expression_new(NULL);
            unsigned x = clf_expression_input(e, src), g = add_filter(e, &t, 0, x);
            unsigned mask = clf_expression_apply(e, CLF_FN_LESS, (unsigned[]){g, x});
            clf_statistic which = counts ? CLF_STAT_SUM : CLF_STAT_MAX;
            assert_statistic(summarize(e, counts ? mask : g, which, t.tile), which,
                             counts ? (double)above : most);
            clf_expression_release(e);
            clf_array_release(src);
        }
        free(image);
        free(smooth);
    }
    clf_fleet_release(fleet);
    clf_fleet_release(reference);
}

static void a_formula_of_many_inputs_is_split(void **state) {
    enum {
        INPUTS = CLF_MAX_EXPRESSION_ARRAYS - 1,
        LENGTH = 100
    };
    int32_t data[INPUTS + 1][LENGTH];
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_expression *e = clf_expression_new(NULL);
    unsigned sum = clf_expression_constant(e, CLF_I32, &(int32_t){-7});
    for (int i = 0; i <= INPUTS; i++) {
        for (int x = 0; x < LENGTH; x++)
            data[i][x] = i * x;
        clf_array *array = clf_array_wrap(fleet, data[i], CLF_I32, 1, (size_t[]){LENGTH}, NULL);
        if (i < INPUTS)
            sum = clf_expression_apply(e, CLF_FN_ADD,
                                       (unsigned[]){sum, clf_expression_input(e, array)});
        else
            clf_expression_output(e, sum, array);
        clf_array_release(array);
    }
    clf_launch *launch = clf_expression_launch(e, NULL);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    for (int x = 0; x < LENGTH; x++)
        assert_int_equal(data[INPUTS][x], INPUTS * (INPUTS - 1) / 2 * x - 7);
    clf_launch_release(launch);
    clf_expression_release(e);
    clf_fleet_release(fleet);
}

static void assert_refused(clf_expression *e, clf_code code, const char *message) {
    clf_error *error = NULL;
    assert_null(clf_expression_launch(e, &error));
    assert_error(&error, code, message);
    clf_expression_release(e);
}

/* Its node 0 is the array. */
static clf_expression *expression_of(const clf_array *array) {
    clf_expression *e = clf_expression_new(NULL);
    clf_expression_input(e, array);
    return e;
}

static void mistakes_are_named(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_array *a = clf_array_new(fleet, CLF_F32, 2, (size_t[]){3, 4}, NULL);
    clf_array *turned = clf_array_new(fleet, CLF_F32, 2, (size_t[]){4, 3}, NULL);
    clf_expression *e;
    assert_refused(expression_of(a), CLF_ERROR_ARGUMENT, "has no output");
    clf_expression_cast(e = expression_of(a), 1, CLF_U8);
    assert_refused(e, CLF_ERROR_ARGUMENT, "has no node 1");
    clf_expression_apply(e = expression_of(a), CLF_FN_BITWISE_OR, (unsigned[]){0, 0});
    assert_refused(e, CLF_ERROR_ARGUMENT, "bitwise_or does not take f32");
    clf_expression_apply(e = expression_of(a), CLF_FN_WHERE, (unsigned[]){0, 0, 0});
    assert_refused(e, CLF_ERROR_ARGUMENT, "argument 1 of where is of f32, and needs a cast to u8");
    clf_expression_output(e = expression_of(a), 0, turned);
    assert_refused(e, CLF_ERROR_ARGUMENT, "can't be broadcast");
    clf_expression_output(e = expression_of(a), 0, a);
    assert_refused(e, CLF_ERROR_ARGUMENT, "overlap");
    e = expression_of(a);
    clf_expression_output(e, clf_expression_cast(e, 0, CLF_U8), a);
    assert_refused(e, CLF_ERROR_ARGUMENT, "is of u8, and its output of f32");
    e = expression_of(a);
    for (unsigned i = 0; i < CLF_MAX_NODES; i++)
        clf_expression_apply(e, CLF_FN_NEGATIVE, &i);
    assert_refused(e, CLF_ERROR_UNSUPPORTED, "may have 256 nodes");
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_WRAP, NULL);
    clf_chain_otsu(chain);
    clf_expression_filter(e = expression_of(a), 0, chain, CLF_F32);
    assert_refused(e, CLF_ERROR_UNSUPPORTED, "can't have the step otsu");
    clf_chain_release(chain);

    clf_error *error = NULL;
    assert_null(clf_array_reshape(a, 1, (size_t[]){13}, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "has 12 elements, and that shape 13");
    assert_null(clf_reduce_along(a, 0, 2, CLF_STAT_MAX, turned, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`dst` has 12 elements, for 8 results");
    assert_null(clf_reduce_along(a, 0, 1, CLF_STAT_ARGMAX, turned, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be of i64");
    assert_null(clf_reduce_along(a, 2, 1, CLF_STAT_MAX, turned, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "no axis 2");
    clf_array_release(a);
    clf_array_release(turned);
    clf_fleet_release(fleet);
}

static void assert_not_summarized(const clf_expression *e, unsigned node, unsigned wanted,
                                  clf_code code, const char *message) {
    clf_error *error = NULL;
    assert_null(clf_expression_summarize(e, node, wanted, CLF_SKIP_NOTHING, &error));
    assert_error(&error, code, message);
}

static void mistakes_in_a_summary_are_named(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_array *a = clf_array_new(fleet, CLF_F32, 2, (size_t[]){3, 4}, NULL);
    clf_array *turned = clf_array_new(fleet, CLF_F32, 2, (size_t[]){4, 3}, NULL);
    clf_expression *e = expression_of(a);
    assert_not_summarized(e, 1, CLF_STAT_MAX, CLF_ERROR_ARGUMENT, "has no node 1");
    assert_not_summarized(e, 0, CLF_STAT_MEAN, CLF_ERROR_UNSUPPORTED, "and then clf_summarize");
    assert_not_summarized(e, 0, CLF_STAT_ARGMIN, CLF_ERROR_UNSUPPORTED, "an index");
    unsigned one = clf_expression_constant(e, CLF_F32, &(float){1});
    assert_not_summarized(e, one, CLF_STAT_MAX, CLF_ERROR_ARGUMENT, "depends on no input");
    unsigned sum =
        clf_expression_apply(e, CLF_FN_ADD, (unsigned[]){0, clf_expression_input(e, turned)});
    assert_not_summarized(e, sum, CLF_STAT_MAX, CLF_ERROR_ARGUMENT, "can't be broadcast");
    assert_statistic(summarize(e, 0, CLF_STAT_COUNT, 0), CLF_STAT_COUNT, 12);
    clf_expression_output(e, one, turned);
    assert_not_summarized(e, 0, CLF_STAT_MAX, CLF_ERROR_ARGUMENT, "can't have outputs");
    clf_expression_release(e);
    clf_array_release(a);
    clf_array_release(turned);
    clf_fleet_release(fleet);
}

static void spans_of_an_axis_are_summed_in_any_tiles(void **state) {
    static const size_t lengths[] = {1, 3, 40, 130}, tiles[] = {0, 1, 7, 100};
    uint64_t seed = 6;
    for (unsigned run = 0; run < 60; run++) {
        const size_t shape[] = {pick(&seed, 1, 3), PICK_FROM(&seed, lengths),
                                PICK_FROM(&seed, lengths)};
        size_t span = PICK_FROM(&seed, lengths), spans = (shape[1] + span - 1) / span;
        size_t count = shape[0] * spans * shape[2];
        clf_fleet *fleet = open_fleet(run % 3 ? "auto" : "all", run % 2, "");
        clf_array *src =
            (run % 4 < 2 ? clf_array_new : clf_array_resident)(fleet, CLF_I16, 3, shape, NULL);
        clf_array *dst = clf_array_new(fleet, CLF_I64, 1, &count, NULL);
        int16_t *values = clf_array_write(src, NULL);
        int64_t *expected = memset(allocate(count * sizeof *expected), 0, count * sizeof *expected);
        for (size_t i = 0; i < shape[0] * shape[1] * shape[2]; i++) {
            size_t row = i / shape[2], line = row / shape[1] * spans + row % shape[1] / span;
            expected[line * shape[2] + i % shape[2]] += values[i] = (int16_t)pick(&seed, 0, 65535);
        }
        clf_launch *launch = clf_reduce_along(src, 1, span, CLF_STAT_SUM, dst, NULL, NULL);
        clf_launch_tile(launch, PICK_FROM(&seed, tiles));
        run_launch(fleet, launch, CLF_USAGE_TILES);
        assert_memory_equal(clf_array_read(dst, NULL), expected, count * sizeof *expected);
        clf_launch_release(launch);
        clf_array_release(src);
        clf_array_release(dst);
        clf_fleet_release(fleet);
        free(expected);
    }
}

int main(int argc, char **argv) {
    trials = argc > 1 ? strtoul(argv[1], NULL, 10) : trials;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_has_the_bits_of_its_nodes_in_any_blocks),
        cmocka_unit_test(each_input_is_uploaded_once),
        cmocka_unit_test(otsus_level_is_the_same_in_blocks),
        cmocka_unit_test(a_node_is_summarized_in_any_blocks),
        cmocka_unit_test(a_formula_of_many_inputs_is_split),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(mistakes_in_a_summary_are_named),
        cmocka_unit_test(spans_of_an_axis_are_summed_in_any_tiles),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
