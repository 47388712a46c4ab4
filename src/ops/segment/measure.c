/* Measuring objects, as a task. Tiles send back lists of records, which a table adds up. */
#include "base/error.h"
#include "ops/segment/bands.h"
#include "ops/segment/table.h"
#include "runtime/job.h"
#include "runtime/joint/joint.h"

#include "records.cl.h"

#include <stdlib.h>
#include <string.h>

/* A tile has room for a record from so many elements. If that is too few, as for labels that are
 * like noise, all is measured again with room for one from each. */
#define ELEMENTS_PER_RECORD 32

#define OF_SHAPE                                                                                   \
    (CLF_OBJECT_LABEL | CLF_OBJECT_AREA | CLF_OBJECT_BOX_START | CLF_OBJECT_BOX_END |              \
     CLF_OBJECT_CENTROID | CLF_OBJECT_BACKGROUND)

typedef struct {
    clf_band_task base;
    clf_measuring how;
    bool has_labels; /* They are the first operand, and any image is the last. */
    size_t records;  /* That each band has room for. */
    clf_argument arguments[6];
} measure_task;

typedef struct {
    clf_accumulator accumulator;
    clf_table *table;
    uint64_t overflows; /* The accumulator's lock guards it while tiles run. */
} table_accumulator;

static clf_patch patch_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? (clf_patch){1024, 64, 512} : (clf_patch){64, 32, 32};
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const measure_task *op = (const measure_task *)task;
    const clf_measuring *how = &op->how;
    const char *refusal = clf_band_task_variant(&op->base, task->operand_count, device, variant);
    variant->program.text = records_source;
    clf_add_bits_option(variant, "LABEL", how->label_type);
    clf_add_bits_option(variant, "VALUE", how->value_type);
    clf_add_options(variant,
                    " -DHAS_LABELS=%d -DHAS_BACKGROUND=%d -DHAS_EXTREMES=%d -DHAS_PLACES=%d "
                    "-DHAS_SUM=%d -DHAS_MOMENTS=%d -DHAS_SQUARES=%d",
                    op->has_labels, (how->wanted & CLF_OBJECT_BACKGROUND) != 0, how->has_extremes,
                    how->has_places, how->sum_digits > 0, how->has_moments, how->square_digits > 0);
    clf_add_patch_options(variant, patch_of(device));
    variant->buffers[CLF_PARTIAL] =
        (clf_cost){.fixed = how->record_bytes, .per_step = op->records * how->record_bytes};
    return refusal;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const measure_task *op = (const measure_task *)task;
    const clf_measure_frame frame = {clf_band_task_frame(&op->base, plan),
                                     (clf_u32)(op->records * clf_range_size(steps))};
    clf_band_task_plan(&op->base, task->operand_count, plan);
    clf_begin_list(plan, device, op->how.record_bytes, frame.most_records, 0);
    clf_band_pass(plan, device, CLF_BAND_KERNEL("measure", op->arguments),
                  clf_bands_patches(&op->base.bands, patch_of(device)), &frame, sizeof frame);
}

static table_accumulator *own_of(clf_accumulator *accumulator) {
    return (table_accumulator *)accumulator;
}

static bool add_records(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                        const void *partial, clf_error **error) {
    const measure_task *op = (const measure_task *)task;
    table_accumulator *own = own_of(accumulator);
    size_t count = *(const uint32_t *)partial;
    pthread_mutex_lock(&accumulator->lock);
    bool is_in_vain = own->overflows += count > op->records * clf_range_size(steps);
    pthread_mutex_unlock(&accumulator->lock);
    return is_in_vain ||
           clf_table_add_records(own->table, (const char *)partial + op->how.record_bytes, count,
                                 error);
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    (void)task;
    clf_accumulator_take_counts(&own_of(accumulator)->overflows, 1, to);
    clf_table_take(own_of(accumulator)->table, to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    (void)task;
    table_accumulator *own = own_of(accumulator);
    size_t head = clf_min(sizeof own->overflows, bytes);
    return clf_accumulator_merge_counts(&own->overflows, 1, taken, head, error) &&
           clf_table_merge(own->table, (const char *)taken + head, bytes - head, error);
}

/* `operands` are the labels, the image, or both. */
static measure_task *new_round(const clf_measuring *how, const clf_operand *operands,
                               unsigned count, bool has_labels, size_t elements_per_record,
                               clf_error **error) {
    measure_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    const clf_array *first = &operands->array;
    const clf_band_request request = {
        .axes = (unsigned)clf_min(first->axes, 3),
        .bytes = clf_type_size(how->label_type) + clf_type_size(how->value_type) +
                 clf_divide_up(2 * how->record_bytes, elements_per_record),
        .row_unit = 1,
        .last_axis = CLF_COLUMN};
    const clf_bands bands = clf_bands_choose(first, &request);
    const size_t facts[] = {how->wanted, how->label_type, how->value_type, has_labels};
    clf_band_task_init(&op->base, &bands, "measure", facts, CLF_COUNT(facts));
    for (unsigned i = 0; i < count; i++)
        clf_band_task_add(&op->base, operands[i]);
    clf_task *task = &op->base.task;
    op->how = *how;
    op->has_labels = has_labels;
    op->records = clf_divide_up(clf_bands_largest(&bands), elements_per_record);
    op->arguments[0] = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = CLF_PARTIAL};
    *clf_operand_arguments(clf_operand_arguments(op->arguments + 1, 0), task->operand_count - 1) =
        (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_measure_frame)};
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->needs_continuation = true;
    return op;
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    const measure_task *op = (const measure_task *)task;
    table_accumulator *own = own_of(accumulator);
    if (!own->overflows)
        return clf_table_finish(own->table, error);
    own->overflows = 0;
    clf_table_take(own->table, NULL);
    measure_task *again =
        new_round(&op->how, task->operands, task->operand_count, op->has_labels, 1, error);
    clf_fleet *fleet = task->operands->array.storage->fleet;
    *continuation = again ? clf_task_seal(&again->base.task, fleet, error) : NULL;
    return *continuation != NULL;
}

static void release_table(clf_accumulator *accumulator) {
    clf_table_release(own_of(accumulator)->table);
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    table_accumulator *own = malloc(sizeof *own);
    clf_table *table =
        clf_allocated(own, error) ? clf_table_new(&((const measure_task *)task)->how, error) : NULL;
    if (!table) {
        free(own);
        return NULL;
    }
    *own = (table_accumulator){{.add = add_records,
                                .close = close_round,
                                .take = take,
                                .merge = merge,
                                .release = release_table,
                                .locks_itself = true},
                               .table = table};
    return &own->accumulator;
}

static bool check_request(const clf_array *labels, const clf_array *image, unsigned wanted,
                          clf_error **error) {
    if (wanted >= 2 * CLF_OBJECT_BACKGROUND)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`wanted` has flags that are not properties: %#x",
                 wanted & ~(2U * CLF_OBJECT_BACKGROUND - 1));
    else if (!image && wanted & ~(unsigned)OF_SHAPE)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "properties of values need an image");
    else
        return (image || clf_given(labels, "labels", error)) &&
               (!labels || clf_check_same_shape("labels", labels, "image", image, error));
    return false;
}

clf_launch *clf_measure_objects(const clf_array *labels, const clf_array *image, unsigned wanted,
                                clf_error **error) {
    if (!check_request(labels, image, wanted, error))
        return NULL;
    const clf_array *first = labels ? labels : image;
    image = labels && !(wanted & ~(unsigned)OF_SHAPE) ? NULL : image;
    clf_measuring how =
        clf_measuring_of(wanted, first->axes, first->shape, labels ? labels->type : CLF_U8,
                         image ? image->type : CLF_U8);
    const clf_operand operands[] = {{labels ? "labels" : "image", *first, .access = CLF_READ},
                                    {"image", image ? *image : *first, .access = CLF_READ}};
    measure_task *op =
        new_round(&how, operands, labels && image ? 2 : 1, labels, ELEMENTS_PER_RECORD, error);
    if (!op)
        return NULL;
    op->base.task.new_accumulator = new_accumulator;
    return clf_launch_from_task(&op->base.task, error);
}

static bool check_measures(const clf_accumulator *accumulator, clf_error **error) {
    if (!accumulator || accumulator->add != add_records)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "that was no run of a launch from clf_measure_objects");
    return accumulator && accumulator->add == add_records;
}

clf_table *clf_job_table(clf_job *job, clf_error **error) {
    if (!clf_given(job, "job", error) || !check_measures(job->accumulator, error) ||
        !clf_job_wait(job, error))
        return NULL;
    return clf_table_retain(own_of(job->accumulator)->table);
}

clf_table *clf_joint_table(const clf_joint *joint, clf_error **error) {
    if (!clf_given(joint, "joint", error) ||
        !check_measures(joint->has_ended_well ? joint->whole.accumulator : NULL, error))
        return NULL;
    return clf_table_retain(own_of(joint->whole.accumulator)->table);
}
