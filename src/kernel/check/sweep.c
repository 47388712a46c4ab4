#include "kernel/check/sweep.h"

#include "base/error.h"
#include "base/type.h"

#include <stdlib.h>

#define BLOCK_BYTES (4 * CLF_MIB)

/* One array's state in a sweep. */
typedef struct {
    clf_rig *rig;
    const clf_rig_array *array;
    const clf_pattern *pattern;
    char *block; /* Of poison, or the total of a sum. */
    size_t block_bytes;
    clf_range clean; /* What is not poisoned. */
} subject;

static void poison(const subject *s, clf_range range) {
    for (size_t at = range.begin; at < range.end; at += s->block_bytes)
        clf_rig_write(s->rig, s->array, (clf_range){at, clf_min(at + s->block_bytes, range.end)},
                      s->block);
}

static clf_fault find_stray(const subject *s, clf_range range) {
    clf_fault fault = {0};
    for (size_t at = range.begin; !fault.kind && at < range.end; at += s->block_bytes) {
        clf_range piece = {at, clf_min(at + s->block_bytes, range.end)};
        fault = clf_compare(s->rig, CLF_FAULT_STRAY, s->array, piece,
                            clf_rig_read(s->rig, s->array, piece), s->block);
    }
    return fault;
}

static void start(subject *s, clf_poison kind) {
    const clf_rig_array *array = s->array;
    size_t bytes = clf_range_size(array->extent), element = array->use->element;
    clf_rig_poison_outside(s->rig, array, CLF_POISON_LEAST); /* As for the expected results. */
    if (!s->pattern->stride && !array->use->summed) {
        clf_rig_restore(s->rig, array, array->extent);
        return;
    }
    s->block_bytes =
        array->use->summed ? bytes : clf_min(clf_round_up(BLOCK_BYTES, element), bytes);
    s->block = calloc(clf_max(s->block_bytes, 1), 1);
    if (!clf_allocated(s->block, &s->rig->error) || array->use->summed)
        return;
    /* NaN would hide a stray addition. */
    kind = clf_rig_is_changed(array) && kind == CLF_POISON_NAN ? CLF_POISON_LEAST : kind;
    clf_rig_fill_poison(array, kind, s->block, s->block_bytes);
    poison(s, array->extent);
    s->clean = (clf_range){array->extent.begin, array->extent.begin};
}

/* Regions only move on, so each byte is restored once and poisoned once, whatever the halo. */
static clf_fault before_tile(subject *s, clf_range items) {
    if (s->array->use->summed)
        clf_rig_restore(s->rig, s->array, s->array->extent);
    if (!s->pattern->stride)
        return (clf_fault){0};
    clf_range region = clf_range_common(clf_pattern_range(s->pattern, items), s->array->extent);
    clf_range fresh = {clf_max(s->clean.end, region.begin), region.end};
    clf_fault fault = clf_rig_is_changed(s->array) ? find_stray(s, fresh) : (clf_fault){0};
    poison(s, (clf_range){s->clean.begin, clf_min(s->clean.end, region.begin)});
    clf_rig_restore(s->rig, s->array, fresh);
    s->clean = region;
    return fault;
}

static clf_fault after_tile(subject *s) {
    const clf_rig_array *array = s->array;
    if (array->use->summed)
        clf_merge_into(array->operand->merge, s->block, clf_rig_read(s->rig, array, array->extent),
                       s->block_bytes);
    if (!s->pattern->stride || !clf_rig_is_changed(array) || !clf_range_size(s->clean))
        return (clf_fault){0};
    return clf_compare(s->rig, CLF_FAULT_WRONG, array, s->clean,
                       clf_rig_read(s->rig, array, s->clean),
                       array->expected + (s->clean.begin - array->extent.begin));
}

static clf_fault finish(subject *s) {
    const clf_rig_array *array = s->array;
    if (array->use->summed)
        return clf_compare(s->rig, CLF_FAULT_WRONG, array, array->extent, s->block,
                           array->expected);
    if (!clf_rig_is_changed(array))
        return (clf_fault){0};
    if (!s->pattern->stride)
        return clf_compare(s->rig, CLF_FAULT_WRONG, array, array->extent,
                           clf_rig_read(s->rig, array, array->extent), array->expected);
    poison(s, s->clean);
    return find_stray(s, array->extent);
}

/* Every other tile is the thinnest there can be, which is the strictest test, and moves the seams
 * through every remainder. The rest share one size, since a driver may compile again for each. */
static clf_fault run_tiles(clf_rig *rig, subject *subjects, unsigned count, size_t tiles) {
    size_t grain = rig->op->task.grain, items = clf_range_size(rig->items);
    size_t thick = items / grain <= tiles
                       ? grain
                       : clf_round_up(2 * items / tiles, clf_max(rig->variant.multiple, grain));
    clf_fault fault = {0};
    clf_range tile = {0, rig->items.begin};
    for (size_t n = 0; !fault.kind && !rig->error && tile.end < rig->items.end; n++) {
        tile = (clf_range){tile.end, clf_min(tile.end + (n % 2 ? thick : grain), rig->items.end)};
        for (unsigned i = 0; !fault.kind && i < count; i++)
            fault = before_tile(&subjects[i], tile);
        clf_rig_run(rig, tile);
        for (unsigned i = 0; !fault.kind && i < count; i++)
            fault = after_tile(&subjects[i]);
    }
    for (unsigned i = 0; !fault.kind && !rig->error && i < count; i++)
        fault = finish(&subjects[i]);
    return fault;
}

static clf_fault sweep_with(clf_rig *rig, const clf_trial *trial, clf_poison kind) {
    subject subjects[CLF_MAX_ARRAYS] = {0};
    unsigned count = rig->count;
    for (unsigned i = 0; i < count; i++) {
        subjects[i] = (subject){rig, &rig->arrays[i], .pattern = &trial->patterns[i]};
        start(&subjects[i], kind);
    }
    clf_fault fault = run_tiles(rig, subjects, count, trial->tiles);
    clf_rig_wait(rig);
    for (unsigned i = 0; i < count; i++)
        free(subjects[i].block);
    return rig->error ? (clf_fault){0} : fault;
}

clf_fault clf_sweep(clf_rig *rig, const clf_trial *trial) {
    clf_poison last = CLF_POISON_LEAST;
    for (unsigned i = 0; i < rig->count; i++) {
        const clf_rig_array *array = &rig->arrays[i];
        bool takes_nan =
            !clf_rig_is_changed(array) && clf_type_is_float(array->operand->array.type);
        if (trial->patterns[i].stride && last != CLF_POISON_NAN)
            last = takes_nan ? CLF_POISON_NAN : CLF_POISON_GREATEST;
    }
    clf_fault fault = {0};
    for (clf_poison kind = CLF_POISON_LEAST; !fault.kind && !rig->error && kind <= last; kind++)
        fault = sweep_with(rig, trial, kind);
    return fault;
}
