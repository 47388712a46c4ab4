#include "analysis/arrays.h"

#include "analysis/bands.h"
#include "analysis/coverage.h"

#include <stdlib.h>

/* How long a pad may be. An overrun that could be longer is taken for an index that the kernel's
 * data keeps in bounds, as a flag may an unsigned `id - 1`. Of an opaque index that is likely, so
 * it gets a pad only of this, or of the array's size. */
#define OPAQUE_PAD_BYTES CLF_MIB

/* Any other gets so many times the array's size, which covers a pitch that was given in bytes, and
 * this much more. */
#define PAD_MULTIPLE 8
#define READ_PAD_BYTES (16 * CLF_MIB)
#define WRITE_PAD_BYTES (256 * CLF_MIB)

/* The least constant memory that OpenCL allows a device. */
#define CONSTANT_BYTES ((size_t)64 << 10)

/* A declaration takes two touches. */
#define DECLARED_TOUCHES 2

static void note_sure_overrun(const clf_touch *touch, clf_array_verdict *verdict) {
    verdict->surely_overruns = true;
    verdict->overrun = *touch;
}

/* Returns how many touches the array has. Unless `touches` is NULL it sets them, as offsets in the
 * array. */
static size_t gather(const clf_partitioning *job, int array, clf_touch *touches,
                     clf_array_verdict *verdict) {
    size_t count = 0;
    for (size_t i = 0; i < job->footprint->touch_count; i++) {
        const clf_touch *touch = &job->footprint->touches[i];
        if (touch->parameter >= job->call->argument_count ||
            job->pointers[touch->parameter].array != array)
            continue;
        int64_t offset = (int64_t)job->pointers[touch->parameter].offset;
        clf_touch *moved = touches ? &touches[count] : NULL;
        count++;
        if (!moved)
            continue;
        int64_t own_bytes = (int64_t)job->pointers[touch->parameter].bytes;
        if (touch->is_certain && touch->writes &&
            (touch->hull.begin < 0 || touch->hull.end > own_bytes))
            note_sure_overrun(touch, verdict);
        *moved = *touch;
        moved->phase += offset;
        moved->span = (clf_byte_span){touch->span.begin + offset, touch->span.end + offset};
        moved->hull = (clf_byte_span){touch->hull.begin + offset, touch->hull.end + offset};
        if (touch->merging.bytes && offset % touch->merging.bytes)
            moved->merging = (clf_merging){0};
    }
    return count;
}

static size_t longest_pad(const clf_partitioning *job, const clf_array_facts *facts,
                          const clf_touch *touch) {
    if (facts->is_constant)
        return clf_less(CONSTANT_BYTES, facts->bytes);
    if (!touch->is_opaque)
        return PAD_MULTIPLE * facts->bytes + (touch->writes ? WRITE_PAD_BYTES : READ_PAD_BYTES);
    size_t pad = clf_max(OPAQUE_PAD_BYTES, facts->bytes);
    /* A table that fits a device must not be kept off it for an index that is never used. */
    return job->room && !touch->writes ? clf_min(pad, clf_less(job->room, facts->bytes) / 2) : pad;
}

static void limit_overrun(const clf_partitioning *job, const clf_array_facts *facts,
                          clf_touch *touch, clf_array_verdict *verdict) {
    int64_t bytes = (int64_t)facts->bytes, pad = (int64_t)longest_pad(job, facts, touch);
    bool is_far[] = {touch->hull.begin<(facts->is_shiftable ? -pad : 0), touch->hull.end> bytes +
                     pad};
    if (touch->is_certain && !touch->writes && (is_far[0] || is_far[1]))
        note_sure_overrun(touch, verdict);
    verdict->may_overrun |= touch->hull.begin < 0 || touch->hull.end > bytes;
    verdict->is_stored_to |= touch->writes;
    touch->hull.begin = is_far[0] ? 0 : touch->hull.begin;
    touch->hull.end = is_far[1] ? bytes : touch->hull.end;
}

/* The one way in which all the touches can be merged, if there is one. */
static clf_merging common_merging(const clf_touch *touches, size_t count, size_t bytes) {
    clf_merging merging = count ? touches->merging : (clf_merging){0};
    for (size_t i = 0; i < count; i++)
        if (!clf_mergings_equal(touches[i].merging, merging))
            return (clf_merging){0};
    return merging.bytes && bytes % merging.bytes == 0 ? merging : (clf_merging){0};
}

static bool is_as_declared(const clf_partitioning *job, const clf_array_facts *facts,
                           const clf_touch *touch, size_t unit) {
    clf_cut cut = job->footprint->cut;
    clf_range items = {unit * cut.unit,
                       clf_min((unit + 1) * cut.unit, job->call->global[cut.axis])};
    clf_range declared = clf_pattern_range(&facts->pattern, items);
    clf_byte_span found = clf_byte_span_common(clf_touch_span(touch, (clf_range){unit, unit + 1}),
                                               (clf_byte_span){0, (int64_t)facts->bytes});
    return !clf_byte_span_size(found) ||
           clf_range_covers(declared, (clf_range){(size_t)found.begin, (size_t)found.end});
}

static bool is_confirmed(const clf_partitioning *job, const clf_array_facts *facts,
                         const clf_touch *touches, size_t count) {
    if (job->footprint->obstacle)
        return !facts->summed_bytes && !facts->pattern.stride;
    if (facts->summed_bytes)
        return !count || common_merging(touches, count, facts->bytes).atomic == CLF_ATOMIC_ADD;
    bool confirmed = true;
    for (const clf_touch *touch = touches; facts->pattern.stride && touch < touches + count;
         touch++)
        confirmed &=
            is_as_declared(job, facts, touch, touch->units.begin) &&
            is_as_declared(job, facts, touch, (touch->units.begin + touch->units.end) / 2) &&
            is_as_declared(job, facts, touch, touch->units.end - 1);
    return confirmed;
}

/* Every unit may touch any of it, unless a declaration is trusted. */
static size_t declared_touches(const clf_partitioning *job, const clf_array_facts *facts,
                               bool is_stored_to, clf_touch *touches) {
    const clf_pattern *pattern = &facts->pattern;
    const clf_footprint *footprint = job->footprint;
    const clf_byte_span array = {0, (int64_t)facts->bytes};
    touches[0] = (clf_touch){.reads = true,
                             .writes = facts->is_output || is_stored_to,
                             .is_opaque = true,
                             .units = {0, footprint->unit_count},
                             .span = array,
                             .hull = array};
    if (job->trusts && facts->summed_bytes)
        touches->merging = (clf_merging){CLF_ATOMIC_ADD, .bytes = (unsigned)facts->summed_bytes};
    if (!job->trusts || !pattern->stride || !job->is_split)
        return 1;
    size_t strides = footprint->cut.unit / pattern->items;
    size_t all = clf_divide_up(facts->bytes - pattern->offset, pattern->stride);
    size_t most = clf_divide_up(facts->bytes, pattern->stride);
    if (strides > CLF_FAR / pattern->stride / footprint->unit_count)
        return 1;
    int64_t stride = (int64_t)pattern->stride, offset = (int64_t)pattern->offset;
    touches->is_opaque = false;
    touches->slope = stride * (int64_t)strides;
    touches->span =
        (clf_byte_span){offset - (int64_t)clf_min(pattern->before, most) * stride,
                        offset + (int64_t)(strides + clf_min(pattern->after, most)) * stride};
    /* In a range that was rounded up, work-items past the end may read at a clamped index. */
    touches[1] = touches[0];
    touches[1].slope = 0;
    touches[1].units.begin = clf_divide_up(all, strides);
    touches[1].span = (clf_byte_span){touches->span.begin + (int64_t)(all - 1) * stride, array.end};
    return !touches->writes && clf_range_size(touches[1].units) ? 2 : 1;
}

static bool is_filled(const clf_partitioning *job, int array, const clf_partition *partition) {
    const clf_footprint *footprint = job->footprint;
    clf_region owned = clf_partition_owned(partition, (clf_range){0, SIZE_MAX});
    clf_byte_box *boxes =
        footprint->sure_count ? malloc(footprint->sure_count * sizeof *boxes) : NULL;
    bool filled = boxes && owned.count;
    for (unsigned slice = 0; filled && slice < job->call->slice_count; slice++) {
        size_t count = 0;
        for (size_t i = 0; i < footprint->sure_count; i++) {
            const clf_sure_write *write = &footprint->sure_writes[i];
            if (write->slice != slice || write->parameter >= job->call->argument_count ||
                job->pointers[write->parameter].array != array)
                continue;
            boxes[count] = write->box;
            boxes[count++].offset += job->pointers[write->parameter].offset;
        }
        filled = clf_boxes_cover(boxes, count, &owned);
    }
    free(boxes);
    return filled;
}

static clf_conflict divide_written(const clf_partitioning *job, const clf_array_facts *facts,
                                   clf_partition *partition) {
    clf_merging merging = common_merging(partition->touches, partition->touch_count, facts->bytes);
    bool must_merge = facts->serves_planes || (facts->summed_bytes && merging.bytes);
    clf_conflict conflict = must_merge ? CLF_CONFLICT_OVERLAP : CLF_CONFLICT_NONE;
    if (!must_merge && job->is_split)
        conflict = clf_find_tracks(partition);
    else if (!must_merge)
        clf_track_as_whole(partition);
    /* A tile of several planes has all that lies between their regions. */
    if (!conflict && facts->has_planes && !clf_partition_is_run(partition))
        conflict = CLF_CONFLICT_IRREGULAR;
    bool is_too_large = facts->most_merged && clf_range_size(partition->hull) > facts->most_merged;
    if (!conflict || !merging.bytes || !facts->is_output || (is_too_large && !must_merge))
        return conflict;
    partition->track_count = 0;
    partition->merging = merging;
    partition->is_whole = !job->is_split;
    clf_band_as_one(partition);
    return CLF_CONFLICT_NONE;
}

static clf_conflict divide(const clf_partitioning *job, const clf_array_facts *facts,
                           clf_partition *partition) {
    clf_conflict conflict = CLF_CONFLICT_NONE;
    if (partition->writes)
        conflict = divide_written(job, facts, partition);
    else if (job->is_split && !facts->is_constant)
        clf_band_input(partition);
    else
        partition->is_whole = true;
    if (facts->is_constant)
        partition->hull = (clf_range){0, facts->bytes};
    if (!conflict && facts->is_replaced && partition->writes && !partition->merging.bytes)
        clf_track_widen(partition, facts->has_planes);
    return conflict;
}

static void partition_touches(const clf_partitioning *job, const clf_array_facts *facts,
                              size_t count, clf_array_verdict *verdict) {
    clf_partition *partition = &verdict->partition;
    clf_partition_start(partition, facts->bytes, job->footprint->unit_count, partition->touches,
                        count);
    verdict->conflict = divide(job, facts, partition);
}

/* A trusted declaration is used where the footprint passes it, or the array, or is no help. But
 * atomics that are declared as a sum are merged as what they are. */
static bool needs_declaration(const clf_partitioning *job, const clf_array_facts *facts,
                              const clf_array_verdict *verdict) {
    if (!job->trusts || facts->summed_bytes)
        return job->trusts && !verdict->can_merge;
    return job->is_split && facts->pattern.stride &&
           (verdict->is_unconfirmed || verdict->may_overrun || verdict->conflict);
}

bool clf_partition_array(const clf_partitioning *job, int array, const clf_array_facts *facts,
                         clf_array_verdict *verdict) {
    size_t count = job->footprint->obstacle ? 0 : gather(job, array, NULL, NULL);
    clf_touch *touches = malloc(2 * clf_max(count, DECLARED_TOUCHES) * sizeof *touches);
    *verdict = (clf_array_verdict){.partition.touches = touches};
    if (!touches)
        return false;
    if (count)
        gather(job, array, touches, verdict);
    for (size_t i = 0; i < count; i++)
        limit_overrun(job, facts, &touches[i], verdict);
    verdict->is_unconfirmed = !is_confirmed(job, facts, touches, count);
    verdict->can_merge = facts->is_output && common_merging(touches, count, facts->bytes).bytes;
    partition_touches(job, facts, count, verdict);
    verdict->is_inferred = !job->footprint->obstacle && !needs_declaration(job, facts, verdict);
    if (!verdict->is_inferred)
        partition_touches(job, facts, declared_touches(job, facts, verdict->is_stored_to, touches),
                          verdict);
    clf_partition *partition = &verdict->partition;
    partition->is_filled = !verdict->conflict && facts->is_output && !partition->reads &&
                           !partition->merging.bytes && is_filled(job, array, partition);
    return true;
}
