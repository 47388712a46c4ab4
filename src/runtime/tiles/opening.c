#include "runtime/tiles/opening.h"

#include "base/error.h"
#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

/* Less than this the C library keeps for reuse. More is fresh memory each time, which comes sooner
 * in huge pages. */
#define PAGED_BYTES (32 * CLF_MIB)

/* An operand's staging buffers are large, so its stream keeps them for later tiles. */
static clf_staging_buffer *take(const clf_tile *tile, unsigned buffer, size_t bytes,
                                clf_error **error) {
    if (buffer != CLF_PARTIAL)
        return clf_stream_take(&tile->job->io.streams[buffer], bytes, error);
    size_t all = CLF_MAX_ALIGNMENT + bytes;
    clf_staging_buffer *partial =
        bytes < PAGED_BYTES ? aligned_alloc(CLF_MAX_ALIGNMENT, all) : clf_pages_new(all, NULL);
    if (clf_allocated(partial, error))
        *partial =
            (clf_staging_buffer){.data = (char *)partial + CLF_MAX_ALIGNMENT, .capacity = bytes};
    return partial;
}

static void give(const clf_tile *tile, unsigned buffer, clf_staging_buffer *staging_buffer) {
    if (buffer != CLF_PARTIAL)
        clf_stream_give(&tile->job->io.streams[buffer], staging_buffer);
    else if (staging_buffer->capacity < PAGED_BYTES)
        free(staging_buffer);
    else
        clf_pages_free(staging_buffer, CLF_MAX_ALIGNMENT + staging_buffer->capacity);
}

static const clf_staging_source job_memory = {take, give};

static bool read_streams(clf_tile *tile, clf_error **error) {
    clf_job *job = tile->job;
    const clf_task *task = job->task;
    clf_range next_steps = {tile->steps.end, clf_min(tile->steps.end + task->grain, task->steps)};
    clf_tile_plan next = {0};
    if (clf_range_size(next_steps))
        clf_task_plan(task, &tile->device->traits, next_steps, &next);
    for (unsigned i = 0; i < task->operand_count; i++)
        if (tile->staging_buffers[i] && !clf_operand_written(&task->operands[i]) &&
            !clf_stream_read(&job->io.streams[i], &tile->plan->regions[i], &next.regions[i],
                             clf_tile_staged_data(tile, i), error))
            return false;
    return true;
}

/* Copies to `data` what a failed tile's staging buffer has of `wanted`. */
static void salvage(const clf_tile *failed, unsigned operand, clf_range wanted, char *data) {
    const clf_region *region = &failed->plan->regions[operand];
    const char *staged = clf_tile_staged_data(failed, operand);
    for (unsigned i = 0; i < region->count; i++) {
        clf_range held = clf_box_hull(&region->boxes[i]), common = clf_range_common(held, wanted);
        if (clf_range_size(common))
            memcpy(data + (common.begin - wanted.begin), staged + (common.begin - held.begin),
                   clf_range_size(common));
        staged += clf_range_size(held);
    }
}

static void read_again(clf_tile *tile, const clf_tile *failed) {
    for (; failed; failed = failed->next) {
        for (unsigned i = 0; i < tile->job->task->operand_count; i++) {
            if (!tile->staging_buffers[i] || !failed->staging_buffers[i])
                continue;
            const clf_region *region = &tile->plan->regions[i];
            char *data = clf_tile_staged_data(tile, i);
            for (unsigned b = 0; b < region->count; data += clf_box_size(&region->boxes[b++]))
                salvage(failed, i, clf_box_hull(&region->boxes[b]), data);
        }
    }
}

clf_tile *clf_tile_open(clf_job *job, clf_device *device, clf_range steps, const clf_tile *failed,
                        clf_error **error) {
    clf_tile *tile = clf_tile_new(job, device, steps, NULL, &job_memory, error);
    if (tile && (!job->io.has_reader || failed || read_streams(tile, error))) {
        read_again(tile, failed);
        return tile;
    }
    clf_tile_free(tile);
    return NULL;
}
