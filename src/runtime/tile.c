#include "runtime/tile.h"

#include "base/error.h"

#include <stdlib.h>

static bool open_streams(clf_tile *tile, clf_error **error) {
    clf_job *job = tile->job;
    const clf_task *task = job->task;
    clf_range next_steps = {tile->steps.end, clf_min(tile->steps.end + task->grain, task->steps)};
    clf_tile_plan next = {0};
    if (job->has_reader && clf_range_size(next_steps))
        clf_task_plan(task, &tile->device->traits, next_steps, &next);

    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_region *region = &tile->plan.regions[i];
        clf_stream *stream = &job->streams[i];
        if (!clf_storage_is_stream(stream->storage))
            continue;
        tile->parcels[i] = clf_stream_take(stream, clf_region_size(region), error);
        if (!tile->parcels[i])
            return false;
        if (!task->operands[i].written &&
            !clf_stream_read(stream, region, &next.regions[i], tile->parcels[i]->data, error))
            return false;
    }
    return true;
}

clf_tile *clf_tile_open(clf_job *job, clf_device *device, clf_range steps, clf_error **error) {
    clf_tile *tile = malloc(sizeof *tile);
    if (!clf_allocated(tile, error))
        return NULL;
    *tile = (clf_tile){.job = job, .device = device, .steps = steps};
    clf_task_plan(job->task, &device->traits, steps, &tile->plan);
    if (!(job->has_reader || job->has_writer) || open_streams(tile, error))
        return tile;
    clf_tile_free(tile);
    return NULL;
}

bool clf_tile_commit(const clf_tile *tile, clf_error **error) {
    const clf_job *job = tile->job;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        clf_storage *storage = operand->array.storage;
        if (!operand->written)
            continue;
        clf_range range = clf_region_hull(&tile->plan.regions[i]);
        const clf_device *holder = job->parts[tile->device->index].in_slab[i] ? tile->device : NULL;
        if (tile->parcels[i] &&
            !clf_stream_write(&job->streams[i], range, tile->parcels[i]->data, error))
            return false;
        if (storage->slabs && !clf_resident_written(storage, range, holder, error))
            return false;
    }
    return true;
}

static void drop_parcels(clf_tile *tile, bool written) {
    for (unsigned i = 0; i < tile->job->task->operand_count; i++) {
        if (tile->parcels[i] && tile->job->task->operands[i].written == written) {
            clf_stream_give(&tile->job->streams[i], tile->parcels[i]);
            tile->parcels[i] = NULL;
        }
    }
}

void clf_tile_drop_inputs(clf_tile *tile) {
    drop_parcels(tile, false);
}

void clf_tile_free(clf_tile *tile) {
    if (!tile)
        return;
    drop_parcels(tile, false);
    drop_parcels(tile, true);
    free(tile);
}
