/* Labelling, filling holes and propagation: their arguments, and what goes between their rounds. */
#include "base/error.h"
#include "base/type.h"
#include "ops/segment/seams.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include <clfleet/labels.h>
#include <float.h>
#include <stdlib.h>

typedef struct {
    clf_accumulator accumulator;
    clf_seams *seams; /* NULL once the first round has closed. */
} seam_accumulator;

static clf_seams *seams_of(clf_accumulator *accumulator) {
    return ((seam_accumulator *)accumulator)->seams;
}

static bool add_faces(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                      const void *partial, clf_error **error) {
    size_t each = clf_components_partial_bytes((const clf_component_task *)task);
    bool ok = true;
    for (size_t i = 0; ok && i < clf_range_size(steps); i++)
        ok = clf_seams_add(seams_of(accumulator), steps.begin + i,
                           (const clf_face_word *)((const char *)partial + i * each), error);
    return ok;
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    (void)task;
    clf_seams_take(seams_of(accumulator), to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    (void)task;
    return clf_seams_merge(seams_of(accumulator), taken, bytes, error);
}

static void clear(clf_accumulator *accumulator) {
    clf_seams_free(seams_of(accumulator));
    ((seam_accumulator *)accumulator)->seams = NULL;
}

/* Up to this, the type holds every whole number. */
static uint64_t greatest_label(clf_type type) {
    if (clf_type_is_float(type))
        return (uint64_t)1 << (type == CLF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
    return UINT64_MAX >> (64 - 8 * clf_type_size(type) + clf_type_is_signed_integer(type));
}

static bool report_count(const clf_component_task *op, size_t count, clf_error **error) {
    const clf_task *task = &op->base.task;
    clf_type type = task->operands[CLF_COMPONENTS_DST].array.type;
    if (count > greatest_label(type)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "there are %zu objects, and an output of %s can number only %zu", count,
                 clf_type_name(type), (size_t)greatest_label(type));
        return false;
    }
    if (task->operand_count > op->images)
        *(uint64_t *)clf_accumulated_data(&task->operands[op->images]) = count;
    return true;
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    const clf_component_task *op = (const clf_component_task *)task;
    const clf_array *dst = &task->operands[CLF_COMPONENTS_DST].array;
    const clf_seams *seams = seams_of(accumulator);
    if (!seams)
        return true;
    if (op->rule.mode == CLF_LABELLING && !report_count(op, clf_seams_count(seams), error))
        return false;
    if (clf_components_paints(op))
        return true;
    size_t *starts = clf_seams_table_starts(seams, error);
    clf_array table;
    if (!starts || !clf_accumulator_new_table(accumulator, dst->storage->fleet, dst->type,
                                              starts[task->steps], &table, error)) {
        free(starts);
        return false;
    }
    clf_seams_fill(seams, starts, dst->type, table.storage->host);
    clear(accumulator);
    return (*continuation = clf_components_paint(op, &table, starts, error)) != NULL;
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    seam_accumulator *own = malloc(sizeof *own);
    clf_seams *seams =
        clf_allocated(own, error) ? clf_seams_new((const clf_component_task *)task, error) : NULL;
    if (!seams) {
        free(own);
        return NULL;
    }
    *own = (seam_accumulator){
        {.add = add_faces, .close = close_round, .take = take, .merge = merge, .clear = clear},
        seams};
    return &own->accumulator;
}

/* Sets the links of `structure`, which may be NULL. */
static bool read_structure(const bool *structure, clf_component_rule *rule, clf_error **error) {
    const int size = rule->axes == 1 ? 3 : rule->axes == 2 ? 9 : 27, centre = size / 2;
    for (int i = 0; i < centre; i++) {
        /* Its place in a structure of three axes. */
        int place = i + 27 / 2 - centre, dz = place / 9 - 1, dy = place / 3 % 3 - 1;
        int dx = place % 3 - 1, row = dz ? dy + 2 : 0;
        if (structure && structure[i] != structure[size - 1 - i]) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the structure is not symmetric about its centre");
            return false;
        }
        if (structure ? structure[i] : abs(dz) + abs(dy) + abs(dx) == 1)
            rule->links |= dz || dy ? 1 << (3 * row + dx + 1) : CLF_LINK_ALONG;
    }
    return true;
}

static bool check_count(const clf_array *count, clf_error **error) {
    if (!count || (count->type == CLF_U64 && clf_array_elements_from(count, 0) == 1 &&
                   !clf_storage_is_stream(count->storage)))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`count` must be one u64, in memory");
    return false;
}

static bool check_bytes(const clf_array *dst, clf_component_rule rule, clf_error **error) {
    if (rule.mode == CLF_LABELLING || clf_type_size(dst->type) == 1)
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`dst` must be of u8 or i8, not of %s",
             clf_type_name(dst->type));
    return false;
}

static clf_launch *launch(clf_component_rule rule, const bool *structure, const clf_array *src,
                          const clf_array *mask, clf_array *dst, clf_array *count,
                          clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_given(dst, "dst", error) ||
        !clf_check_same_shape("src", src, "dst", dst, error) ||
        !clf_check_same_shape("src", src, "mask", mask, error) ||
        !clf_check_volume(src, rule.axes, error) || !read_structure(structure, &rule, error) ||
        !check_count(count, error) || !check_bytes(dst, rule, error))
        return NULL;
    clf_component_task *op = clf_components_find(rule, src, mask, dst, error);
    if (!op)
        return NULL;
    if (count)
        clf_band_task_add(&op->base, clf_accumulated_operand("count", count));
    op->base.task.new_accumulator = new_accumulator;
    op->base.task.needs_continuation = true;
    return clf_launch_from_task(&op->base.task, error);
}

clf_launch *clf_label(const clf_array *src, clf_array *dst, unsigned axes, const bool *structure,
                      clf_array *count, clf_error **error) {
    clf_component_rule rule = {CLF_LABELLING, .axes = axes};
    return launch(rule, structure, src, NULL, dst, count, error);
}

clf_launch *clf_fill_holes(const clf_array *src, clf_array *dst, unsigned axes,
                           const bool *structure, uint8_t value, clf_error **error) {
    clf_component_rule rule = {CLF_FILLING, .axes = axes, .seeds_border = true, .value = value};
    return launch(rule, structure, src, NULL, dst, NULL, error);
}

clf_launch *clf_propagate(const clf_array *src, const clf_array *mask, clf_array *dst,
                          unsigned axes, const bool *structure, bool from_border, uint8_t value,
                          clf_error **error) {
    clf_component_rule rule = {CLF_PROPAGATING, .axes = axes, .seeds_border = from_border,
                               .value = value};
    return launch(rule, structure, src, mask, dst, NULL, error);
}
