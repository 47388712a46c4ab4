#include "tune/samples.h"

#include "ops/reduce/summary.h"
#include "tune/search.h"

#include <clfleet/clfleet.h>

#define LEAST_SIDE 256
#define MOST_WEIGHTS 25

/* A larger image is tuned on this many of its elements, which is assumed to find the same choice.
 */
#define MOST_ELEMENTS ((size_t)1 << 26)

/* How a kind of sample is launched. All its arrays are square, and of one type. */
typedef struct {
    clf_launch *(*launch)(const clf_sample *sample, clf_array *const *inputs, clf_array *output,
                          clf_error **error);
    unsigned inputs, outputs;
    size_t side, side_on_card; /* Enough to fill the device, and to overflow its caches. */
} sample_kind;

struct clf_sample {
    const char *operation;
    clf_type type;
    const sample_kind *kind;
    double number; /* A window's size or sigma, or the statistics that are wanted. */
    /* A filter has one of these, which adds its step. The first is given a square window. */
    void (*add_window)(clf_chain *chain, const size_t *size);
    void (*add)(clf_chain *chain, double number);
};

static void add_gaussian(clf_chain *chain, double sigma) {
    clf_chain_gaussian(chain, (double[]){sigma, sigma});
}

static void add_convolve(clf_chain *chain, const size_t *size) {
    double weights[MOST_WEIGHTS];
    for (unsigned i = 0; i < MOST_WEIGHTS; i++)
        weights[i] = (i + 1) / 325.0;
    clf_chain_convolve(chain, weights, size);
}

static void add_sobel(clf_chain *chain, const size_t *size) {
    clf_chain_sobel(chain, (bool[]){size[0] > 1, size[1] > 1});
}

static void add_gain(clf_chain *chain, double scale) {
    clf_chain_gain(chain, scale, 0);
}

static clf_launch *launch_filter(const clf_sample *sample, clf_array *const *inputs,
                                 clf_array *output, clf_error **error) {
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_REFLECT, error);
    if (sample->add_window)
        sample->add_window(chain, (size_t[]){(size_t)sample->number, (size_t)sample->number});
    else
        sample->add(chain, sample->number);
    clf_launch *launch = clf_chain_launch(chain, inputs[0], output, error);
    clf_chain_release(chain);
    return launch;
}

static clf_launch *launch_summary(const clf_sample *sample, clf_array *const *inputs,
                                  clf_array *output, clf_error **error) {
    (void)output;
    return clf_summarize(inputs[0], (unsigned)sample->number, CLF_SKIP_NOTHING, error);
}

static clf_launch *launch_product(const clf_sample *sample, clf_array *const *inputs,
                                  clf_array *output, clf_error **error) {
    (void)sample;
    return clf_matmul(inputs[0], inputs[1], output, error);
}

static const sample_kind product = {launch_product, 2, 1, 2048, 8192};
static const sample_kind filter = {launch_filter, 1, 1, 4096, 8192};
static const sample_kind summary = {launch_summary, 1, 0, 8192, 16384};

/* clang-format off */
static const clf_sample samples[] = {
    {"gaussian", CLF_F32, &filter, 4, .add = add_gaussian},
    {"matmul", CLF_F32, &product, .number = 0},
    {"gaussian", CLF_F32, &filter, 2, .add = add_gaussian},
    {"median", CLF_U8, &filter, 5, .add_window = clf_chain_median},
    {"stats", CLF_F32, &summary, .number = CLF_ALL_STATISTICS},
    {"gaussian", CLF_U8, &filter, 2, .add = add_gaussian},
    {"convolve", CLF_F32, &filter, 5, .add_window = add_convolve},
    {"sobel", CLF_F32, &filter, 3, .add_window = add_sobel},
    {"box", CLF_F32, &filter, 5, .add_window = clf_chain_box},
    {"erode", CLF_U8, &filter, 5, .add_window = clf_chain_erode},
    {"dilate", CLF_U8, &filter, 5, .add_window = clf_chain_dilate},
    {"median", CLF_U8, &filter, 3, .add_window = clf_chain_median},
    {"stats", CLF_F32, &summary, .number = CLF_STAT_MIN},
    {"stats", CLF_F32, &summary, .number = CLF_STAT_SUM},
    {"stats", CLF_U8, &summary, .number = CLF_ALL_STATISTICS},
    {"gain", CLF_F32, &filter, 1.5, .add = add_gain},
    {"gamma", CLF_F32, &filter, 0.45, .add = clf_chain_gamma},
    {"convolve", CLF_U8, &filter, 5, .add_window = add_convolve},
    {"sobel", CLF_U8, &filter, 3, .add_window = add_sobel},
    {"box", CLF_U8, &filter, 5, .add_window = clf_chain_box},
    {"median", CLF_F32, &filter, 3, .add_window = clf_chain_median},
    {"median", CLF_F32, &filter, 5, .add_window = clf_chain_median},
    {"erode", CLF_F32, &filter, 5, .add_window = clf_chain_erode},
    {"dilate", CLF_F32, &filter, 5, .add_window = clf_chain_dilate},
    {"matmul", CLF_F64, &product, .number = 0},
    {"gain", CLF_U8, &filter, 1.5, .add = add_gain},
    {"gamma", CLF_U8, &filter, 0.45, .add = clf_chain_gamma},
};
/* clang-format on */

const clf_sample *clf_sample_at(unsigned index) {
    return index < CLF_COUNT(samples) ? &samples[index] : NULL;
}

const char *clf_sample_operation(const clf_sample *sample) {
    return sample->operation;
}

void clf_samples_name_operations(FILE *out) {
    for (const clf_sample *sample = samples; sample < samples + CLF_COUNT(samples); sample++) {
        const clf_sample *first = samples;
        while (strcmp(first->operation, sample->operation) != 0)
            first++;
        if (first == sample)
            fprintf(out, "%s%s", sample > samples ? ", " : "", sample->operation);
    }
}

static clf_task *sample_task(const clf_workload *workload, clf_error **error) {
    const clf_sample *sample = workload->source;
    return clf_workload_task_of(
        sample->kind->launch(sample, workload->inputs, workload->outputs[0].array, error), error);
}

static size_t side_on(const clf_sample *sample, clf_device *device) {
    const sample_kind *kind = sample->kind;
    size_t side = clf_traits_is_card(&device->traits) ? kind->side_on_card : kind->side;
    size_t room = clf_min(clf_pool_slab_room(&device->pool) / 2 / (kind->inputs + kind->outputs),
                          device->traits.max_buffer);
    while (side > LEAST_SIDE && side * side * clf_type_size(sample->type) > room)
        side /= 2;
    return side;
}

static void tune_on_noise(clf_tuning_run *run, clf_workload *workload, const char *subject) {
    if (!run->error && clf_workload_fill(workload, &run->error) && !clf_tune_configs(run, workload))
        clf_tuning_run_skip(run, subject, "it has nothing to tune on this device");
    clf_workload_clear(workload);
}

void clf_tune_sample(clf_tuning_run *run, const clf_sample *sample) {
    char subject[CLF_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s %s", sample->operation, clf_type_name(sample->type));
    if (!clf_tuning_run_has_time(run)) {
        clf_tuning_run_skip_for_time(run, subject);
        return;
    }
    clf_workload workload = {run->device, run->fleet, sample_task, .source = sample,
                             .statistics = sample->kind == &summary ? (unsigned)sample->number : 0};
    size_t side = side_on(sample, run->device);
    const clf_array like = {.type = sample->type, .axes = 2, .shape = {side, side}};
    for (unsigned i = 0; i < sample->kind->inputs; i++)
        clf_workload_add_input(&workload, &like, &run->error);
    if (sample->kind->outputs)
        clf_workload_add_output(&workload, "dst", &like, &run->error);
    tune_on_noise(run, &workload, subject);
}

static clf_task *chain_task(const clf_workload *workload, clf_error **error) {
    return clf_workload_task_of(
        clf_chain_launch(workload->source, workload->inputs[0], workload->outputs[0].array, error),
        error);
}

static clf_array first_rows(const clf_array *array) {
    clf_array part = *array;
    size_t rows = clf_divide_up(MOST_ELEMENTS, clf_array_elements_from(array, 1));
    part.shape[0] = clf_min(array->shape[0], clf_max(rows, 2));
    return part;
}

void clf_tune_chain(clf_tuning_run *run, const clf_chain *chain, const clf_array *src,
                    const clf_array *dst) {
    clf_workload workload = {run->device, run->fleet, chain_task, .source = chain};
    const clf_array from = first_rows(src), to = first_rows(dst);
    clf_workload_add_input(&workload, &from, &run->error);
    clf_workload_add_output(&workload, "dst", &to, &run->error);
    tune_on_noise(run, &workload, "the chain");
}
