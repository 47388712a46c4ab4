#include "tune/workload.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/type.h"
#include "device/device.h"

#include <math.h>
#include <stdlib.h>

/* Noise repeats after this many elements. The number is prime, so that no two rows are alike. */
#define NOISE_PERIOD 262147

#define CLOBBERED_BYTE 0xa5

clf_array *clf_workload_add_input(clf_workload *workload, const clf_array *like,
                                  clf_error **error) {
    return workload->inputs[workload->input_count++] =
               clf_array_resident(workload->fleet, like->type, like->axes, like->shape, error);
}

clf_array *clf_workload_add_output(clf_workload *workload, const char *name, const clf_array *like,
                                   clf_error **error) {
    struct clf_output *output = &workload->outputs[workload->output_count++];
    output->name = name;
    output->array = clf_array_resident(workload->fleet, like->type, like->axes, like->shape, error);
    return output->array;
}

void *clf_workload_add_initial(clf_workload *workload, clf_error **error) {
    struct clf_output *output = &workload->outputs[workload->output_count - 1];
    output->initial = malloc(clf_range_size(output->array->bytes) + 1);
    clf_allocated(output->initial, error);
    return output->initial;
}

static void make_noise(char *data, clf_type type, size_t bytes, uint64_t seed) {
    size_t size = clf_type_size(type), period = clf_min(NOISE_PERIOD * size, bytes);
    for (size_t at = 0; at < period; at += size) {
        uint64_t bits = clf_hash(seed, &at, sizeof at);
        if (clf_type_is_float(type))
            clf_store_number(type, ldexp((double)bits, -64), data + at);
        else
            memcpy(data + at, &bits, size);
    }
    for (size_t at = period; at < bytes; at += period)
        memcpy(data + at, data, clf_min(period, bytes - at));
}

bool clf_workload_fill(clf_workload *workload, clf_error **error) {
    for (unsigned i = 0; i < workload->input_count; i++) {
        char *data = clf_array_write(workload->inputs[i], error);
        if (!data)
            return false;
        make_noise(data, workload->inputs[i]->type, clf_range_size(workload->inputs[i]->bytes), i);
    }
    return true;
}

clf_task *clf_workload_task_of(clf_launch *launch, clf_error **error) {
    clf_task *task = launch ? clf_launch_task(launch, error) : NULL;
    clf_launch_release(launch);
    return task;
}

/* Returns the job, once it has succeeded. */
static clf_job *run(const clf_workload *workload, clf_task *task, clf_error **error) {
    clf_launch launch = {.fleet = workload->fleet,
                         .device = (int)workload->device->index,
                         .is_trial = true,
                         .task = task};
    clf_job *job = clf_submit(&launch, error);
    if (job && clf_job_wait(job, error))
        return job;
    clf_job_release(job);
    return NULL;
}

/* Copies the host's data to the array's slab, outside the time that is measured. Only a job that
 * reads the array does that, so this runs a cheap one. */
static bool upload(const clf_workload *workload, const clf_array *array, clf_error **error) {
    if (workload->device->traits.shares_memory)
        return true;
    clf_task *reading =
        clf_workload_task_of(clf_summarize(array, CLF_STAT_MIN, CLF_SKIP_NOTHING, error), error);
    if (!reading)
        return false;
    clf_job *job = run(workload, reading, error);
    bool ok = job != NULL;
    clf_job_release(job);
    clf_task_release(reading);
    return ok;
}

bool clf_workload_rewind(const clf_workload *workload, clf_error **error) {
    for (unsigned i = 0; i < workload->output_count; i++) {
        const struct clf_output *output = &workload->outputs[i];
        if (!output->initial)
            continue;
        void *data = clf_array_write(output->array, error);
        if (!data)
            return false;
        memcpy(data, output->initial, clf_range_size(output->array->bytes));
        if (!upload(workload, output->array, error))
            return false;
    }
    return true;
}

double clf_workload_time(const clf_workload *workload, clf_task *task, unsigned repeats,
                         clf_error **error) {
    double seconds = 0;
    for (unsigned i = 0; i < repeats; i++) {
        if (!clf_workload_rewind(workload, error))
            return 0;
        double began = clf_now();
        clf_job *job = run(workload, task, error);
        if (!job)
            return 0;
        seconds += clf_now() - began;
        clf_job_release(job);
    }
    return seconds / repeats;
}

static bool run_for_statistics(const clf_workload *workload, clf_task *task, double *found,
                               clf_error **error) {
    clf_job *job = clf_workload_rewind(workload, error) ? run(workload, task, error) : NULL;
    clf_summary *summary = job && workload->statistics ? clf_job_summary(job, error) : NULL;
    bool ok = job && (summary || !workload->statistics);
    for (unsigned i = 0; ok && workload->statistics >> i; i++)
        ok = !(workload->statistics >> i & 1) ||
             clf_summary_get(summary, (clf_statistic)(1 << i), CLF_F64, &found[i], error);
    clf_summary_release(summary);
    clf_job_release(job);
    return ok;
}

bool clf_workload_record(clf_workload *workload, clf_task *task, clf_error **error) {
    if (!run_for_statistics(workload, task, workload->expected_statistics, error))
        return false;
    for (unsigned i = 0; i < workload->output_count; i++) {
        struct clf_output *output = &workload->outputs[i];
        size_t bytes = clf_range_size(output->array->bytes);
        const void *data = clf_array_read(output->array, error);
        free(output->expected);
        output->expected = malloc(bytes + 1);
        if (!data || !clf_allocated(output->expected, error))
            return false;
        memcpy(output->expected, data, bytes);
    }
    return true;
}

static bool is_cleared_by(const clf_task *task, const clf_array *array) {
    for (unsigned i = 0; i < task->operand_count; i++)
        if (task->operands[i].array.storage == array->storage)
            return task->operands[i].access != CLF_WRITE;
    return false;
}

/* Overwrites an output. Otherwise an element that a variant fails to write would still hold the
 * right value from the job before. */
static bool clobber(const clf_workload *workload, const clf_task *task, clf_array *array,
                    clf_error **error) {
    if (is_cleared_by(task, array))
        return true;
    void *data = clf_array_write(array, error);
    if (!data)
        return false;
    memset(data, CLOBBERED_BYTE, clf_range_size(array->bytes));
    return upload(workload, array, error);
}

static double largest_magnitude(clf_type type, const char *data, size_t bytes) {
    double largest = 0;
    for (size_t at = 0; at < bytes; at += clf_type_size(type)) {
        double number = fabs(clf_load_number(type, data + at));
        largest = isfinite(number) ? fmax(largest, number) : largest;
    }
    return largest;
}

static bool compare(const struct clf_output *output, double tolerance, clf_error **error) {
    const char *actual = clf_array_read(output->array, error), *expected = output->expected;
    clf_type type = output->array->type;
    size_t bytes = clf_range_size(output->array->bytes), size = clf_type_size(type);
    if (!actual || memcmp(actual, expected, bytes) == 0)
        return actual != NULL;
    bool is_lenient = tolerance > 0 && clf_type_is_float(type);
    double allowed = is_lenient ? tolerance * largest_magnitude(type, expected, bytes) : 0;
    for (size_t at = 0; at < bytes; at += size) {
        if (memcmp(actual + at, expected + at, size) == 0)
            continue;
        double is = clf_load_number(type, actual + at), was = clf_load_number(type, expected + at);
        if (is_lenient && (fabs(is - was) <= allowed || (isnan(is) && isnan(was))))
            continue;
        int digits = type == CLF_F32 ? 9 : 17;
        CLF_FAIL(error, CLF_ERROR_CHECK, "element %zu of `%s` is %.*g, not %.*g", at / size,
                 output->name, digits, is, digits, was);
        return false;
    }
    return true;
}

bool clf_workload_verify(clf_workload *workload, clf_task *task, clf_error **error) {
    double found[CLF_COUNT(workload->expected_statistics)] = {0};
    bool ok = true;
    for (unsigned i = 0; ok && i < workload->output_count; i++)
        ok = clobber(workload, task, workload->outputs[i].array, error);
    ok = ok && run_for_statistics(workload, task, found, error);
    for (unsigned i = 0; ok && i < workload->output_count; i++)
        ok = compare(&workload->outputs[i], workload->tolerance, error);
    for (unsigned i = 0; ok && i < CLF_COUNT(found); i++) {
        ok = found[i] == workload->expected_statistics[i];
        if (!ok)
            CLF_FAIL(error, CLF_ERROR_CHECK, "a statistic is %.17g, not %.17g", found[i],
                     workload->expected_statistics[i]);
    }
    return ok;
}

void clf_workload_clear(clf_workload *workload) {
    for (unsigned i = 0; i < workload->input_count; i++)
        clf_array_release(workload->inputs[i]);
    for (unsigned i = 0; i < workload->output_count; i++) {
        clf_array_release(workload->outputs[i].array);
        free(workload->outputs[i].expected);
        free(workload->outputs[i].initial);
    }
}
