/* No choice of knobs changes a bit of a result, on shapes and tiles that tuning never ran. The
 * argument is the number of cases for each shape of kernel. */
#include "compiler.h"
#include "ops/filter/stage.h"
#include "runtime/fleet.h"
#include "runtime/launch.h"
#include "support.h"

#include <stdio.h>

static unsigned long cases = 11;

static const clf_traits *first_device(const clf_fleet *fleet) {
    const clf_device *device = fleet->devices;
    while (!device->selected)
        device++;
    return &device->traits;
}

/* Returns whether any knob has left its usual value. */
static bool turn_configs(uint64_t *seed, const clf_launch *launch) {
    const clf_traits *device = first_device(launch->fleet);
    clf_task *task = clf_launch_task(launch, NULL);
    bool is_turned = false;
    for (clf_config *config = task->configs; config; config = config->next) {
        clf_knobs knobs = {0};
        config->tunable->list(config->op, device, &knobs);
        for (int attempt = 0; clf_knobs_exist(&knobs) && attempt < 100; attempt++) {
            clf_choice choice = {0};
            for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
                if (knobs.list[k].name)
                    choice.values[k] = knobs.list[k].values[pick(seed, 0, knobs.list[k].count - 1)];
            if (clf_choices_equal(&choice, &knobs.usual) ||
                !config->tunable->fits(config->op, device, &choice))
                continue;
            char subject[CLF_SUBJECT_BYTES];
            config->tunable->name(config->op, device, subject);
            printf("%s:", subject);
            for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
                if (knobs.list[k].name)
                    printf(" %s=%u", knobs.list[k].name, choice.values[k]);
            putchar('\n');
            assert_true(clf_config_set(config, launch->fleet, device->index, &choice));
            is_turned = true;
            break;
        }
    }
    clf_task_release(task);
    return is_turned;
}

static clf_array *noise(uint64_t *seed, clf_fleet *fleet, clf_type type, unsigned axes,
                        const size_t *shape) {
    clf_array *array = clf_array_new(fleet, type, axes, shape, NULL);
    char *data = clf_array_write(array, NULL);
    for (size_t i = 0; i < clf_range_size(array->bytes) / clf_type_size(type); i++) {
        size_t number = pick(seed, 0, 65535);
        if (type == CLF_F32)
            ((float *)data)[i] = (float)number / 65535;
        else if (type == CLF_F64)
            ((double *)data)[i] = (double)number / 65535;
        else
            memcpy(data + i * clf_type_size(type), &number, clf_type_size(type));
    }
    return array;
}

#define STEP_KINDS 9

static void add_step(uint64_t *seed, clf_chain *chain, size_t kind) {
    size_t most = kind == 4 || kind == 5 ? 5 : 13;
    const size_t size[] = {pick(seed, 1, most), pick(seed, 2, most), 1};
    double weights[25];
    for (size_t i = 0; i < COUNT(weights); i++)
        weights[i] = (double)pick(seed, 0, 9) / 100;
    if (kind == 0)
        clf_chain_gaussian(chain, (double[]){(double)size[0] / 3, (double)size[1] / 3, 0});
    else if (kind == 1)
        clf_chain_box(chain, size);
    else if (kind == 2)
        clf_chain_erode(chain, size);
    else if (kind == 3)
        clf_chain_dilate(chain, size);
    else if (kind == 4)
        clf_chain_median(chain, size);
    else if (kind == 5)
        clf_chain_convolve(chain, weights, size);
    else if (kind == 6)
        clf_chain_sobel(chain, (bool[]){true, true, false});
    else if (kind == 7)
        clf_chain_gamma(chain, 0.45);
    else
        clf_chain_gain(chain, 1.5, 0.1);
}

static const clf_type types[] = {CLF_U8, CLF_U8, CLF_F32, CLF_F32, CLF_U16, CLF_F64};

static void assert_same_and_release(clf_array *const pair[2]) {
    assert_true(memcmp(clf_array_read(pair[0], NULL), clf_array_read(pair[1], NULL),
                       clf_range_size(pair[0]->bytes)) == 0);
    clf_array_release(pair[0]);
    clf_array_release(pair[1]);
}

static bool compare_filter(uint64_t *seed, clf_fleet *fleet, size_t kind) {
    const size_t shape[] = {pick(seed, 1, 150), pick(seed, 1, 2500), pick(seed, 2, 4)};
    unsigned axes = pick(seed, 0, 3) ? 2 : 3;
    clf_array *src = noise(seed, fleet, PICK_FROM(seed, types), axes, shape), *dst[2];
    clf_chain *chain = clf_chain_new(axes, (clf_border)pick(seed, 0, 4), NULL);
    add_step(seed, chain, kind);
    if (!pick(seed, 0, 3))
        add_step(seed, chain, pick(seed, 6, 8));
    bool is_turned = false;
    for (int tuned = 0; tuned < 2; tuned++) {
        dst[tuned] = clf_array_like(src, NULL);
        clf_error *error = NULL;
        clf_launch *launch = clf_chain_launch(chain, src, dst[tuned], &error);
        assert_no_error(error);
        is_turned = tuned && turn_configs(seed, launch);
        clf_launch_tile(launch, pick(seed, 1, shape[0]));
        run_launch(fleet, launch, CLF_USAGE_TILES);
        clf_launch_release(launch);
    }
    assert_same_and_release(dst);
    clf_chain_release(chain);
    clf_array_release(src);
    return is_turned;
}

static bool compare_statistics(uint64_t *seed, clf_fleet *fleet) {
    clf_array *src =
        noise(seed, fleet, PICK_FROM(seed, types), 1, (size_t[]){pick(seed, 1, 3000000)});
    double found[2][8] = {0};
    bool is_turned = false;
    for (int tuned = 0; tuned < 2; tuned++) {
        clf_error *error = NULL;
        clf_launch *launch = clf_summarize(src, 2 * CLF_STAT_STD - 1, CLF_SKIP_NOTHING, &error);
        is_turned = tuned && turn_configs(seed, launch);
        clf_job *job = clf_submit(launch, &error);
        clf_summary *summary = clf_job_summary(job, &error);
        for (unsigned i = 0; i < COUNT(*found); i++)
            clf_summary_get(summary, (clf_statistic)(1 << i), CLF_F64, &found[tuned][i], &error);
        assert_no_error(error);
        clf_summary_release(summary);
        clf_job_release(job);
        clf_launch_release(launch);
    }
    assert_memory_equal(found[0], found[1], sizeof *found);
    clf_array_release(src);
    return is_turned;
}

static bool compare_product(uint64_t *seed, clf_fleet *fleet) {
    size_t m = pick(seed, 1, 300), n = pick(seed, 1, 300), k = pick(seed, 1, 700);
    clf_type type = pick(seed, 0, 1) ? CLF_F32 : CLF_F64;
    clf_array *a = noise(seed, fleet, type, 2, (size_t[]){m, k});
    clf_array *b = noise(seed, fleet, type, 2, (size_t[]){k, n}), *c[2];
    bool is_turned = false;
    for (int tuned = 0; tuned < 2; tuned++) {
        c[tuned] = clf_array_new(fleet, type, 2, (size_t[]){m, n}, NULL);
        clf_launch *launch = clf_matmul(a, b, c[tuned], NULL);
        is_turned = tuned && turn_configs(seed, launch);
        run_launch(fleet, launch, CLF_USAGE_TILES);
        clf_launch_release(launch);
    }
    assert_same_and_release(c);
    clf_array_release(a);
    clf_array_release(b);
    return is_turned;
}

static void compare_built_ins(const char *kernels, uint64_t seed) {
    clf_fleet *fleet = open_fleet("cpu", false, kernels);
    clf_fleet_tuning(fleet, CLF_TUNING_OFF);
    unsigned long turned = 0;
    for (unsigned long i = 0; i < cases; i++) {
        size_t kind = i % (STEP_KINDS + 2);
        turned += kind < STEP_KINDS    ? compare_filter(&seed, fleet, kind)
                  : kind == STEP_KINDS ? compare_statistics(&seed, fleet)
                                       : compare_product(&seed, fleet);
    }
    assert_true(turned > cases / 2);
    clf_fleet_release(fleet);
}

static void no_choice_changes_a_result_on_a_cpu(void **state) {
    compare_built_ins("", 1);
}

static void no_choice_changes_a_result_in_the_kernels_for_gpus(void **state) {
    compare_built_ins("gpu", 2);
}

static void every_shape_of_group_runs_each_work_item_once(void **state) {
    static const char source[] =
        "kernel void count(global int *out) {\n"
        "    int i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) *\n"
        "            get_global_size(0) + get_global_id(0);\n"
        "    out[i] += i + 1;\n"
        "}\n";
    uint64_t seed = 3;
    for (unsigned long i = 0; i < cases; i++) {
        clf_fleet *fleet = open_fleet("cpu", false, i % 2 ? "gpu" : "");
        clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, NULL);
        const size_t range[] = {pick(&seed, 1, 700), pick(&seed, 1, 70), pick(&seed, 1, 9)};
        unsigned dimensions = (unsigned)pick(&seed, 1, 3);
        size_t shape[3], count = 1;
        for (unsigned d = 0; d < dimensions; d++)
            count *= shape[dimensions - 1 - d] = range[d];
        clf_array *out = clf_array_new(fleet, CLF_I32, dimensions, shape, NULL);
        clf_launch *launch = clf_launch_new(kernel, dimensions, range, NULL);
        clf_launch_out(launch, "out", out);
        clf_launch_tile(launch, shape[0] / 2 + 1);
        assert_true(turn_configs(&seed, launch));
        run_launch(fleet, launch, CLF_USAGE_TILES);
        const int32_t *data = clf_array_read(out, NULL);
        for (size_t at = 0; at < count; at++)
            assert_int_equal(data[at], at + 1);
        clf_launch_release(launch);
        clf_array_release(out);
        clf_kernel_release(kernel);
        clf_fleet_release(fleet);
    }
}

static size_t macro_of(const clf_blocking *blocks, const char *name) {
    for (size_t i = 0; i < COUNT(blocks->macros) && blocks->macros[i].name; i++)
        if (strcmp(blocks->macros[i].name, name) == 0)
            return blocks->macros[i].value;
    fail_msg("no macro %s", name);
    return 0;
}

/* The bytes of the two local arrays in gaussian_gpu.cl. */
static size_t gaussian_local_bytes(clf_type type, size_t radius, size_t local_memory) {
    clf_traits card = {.shape = CLF_SHAPE_GPU, .max_group = 256, .local_memory = local_memory};
    clf_stage stage = {.kind = &clf_gaussian_kind,
                       .length = {1, 4096, 4096},
                       .channels = 1,
                       .size = {1, 2 * radius + 1, 2 * radius + 1},
                       .unrolls = true,
                       .in = type,
                       .real = type};
    clf_blocking blocks = clf_gaussian_skeleton.block(&stage, &card, &(clf_choice){0}, 1);
    size_t rows = macro_of(&blocks, "ROWS"), real = type == CLF_F64 ? 8 : 4;
    return rows * macro_of(&blocks, "PITCH") * real + (rows + 2 * radius) * sizeof(int64_t);
}

static void the_gaussian_keeps_to_half_of_amds_local_memory_but_not_of_nvidias(void **state) {
    for (size_t radius = 1; radius <= 48; radius++) {
        assert_in_range(gaussian_local_bytes(CLF_F32, radius, 64 << 10), 1, 32 << 10);
        assert_in_range(gaussian_local_bytes(CLF_F64, radius, 64 << 10), 1, 32 << 10);
    }
    assert_in_range(gaussian_local_bytes(CLF_F32, 8, 48 << 10), 32 << 10, 48 << 10);
}

int main(int argc, char **argv) {
    cases = argc > 1 ? strtoul(argv[1], NULL, 10) : cases;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_choice_changes_a_result_on_a_cpu),
        cmocka_unit_test(no_choice_changes_a_result_in_the_kernels_for_gpus),
        cmocka_unit_test(every_shape_of_group_runs_each_work_item_once),
        cmocka_unit_test(the_gaussian_keeps_to_half_of_amds_local_memory_but_not_of_nvidias),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
