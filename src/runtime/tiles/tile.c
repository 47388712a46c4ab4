#include "runtime/tiles/tile.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/type.h"

#include <stdlib.h>
#include <string.h>

/* A tile that is not committed must leave what it read as it was, so that it can run again. And an
 * express lane has no staging. */
static bool needs_staging_buffer(const clf_tile *tile, unsigned index) {
    const clf_task *task = tile->job->task;
    const clf_operand *operand = &task->operands[index];
    bool in_slab = tile->job->devices[tile->device->index].setup.in_slab[index];
    bool is_staged = tile->is_express && !in_slab && !tile->device->traits.shares_memory &&
                     operand->array.storage->pinned.device != tile->device;
    return tile->plan->regions[index].count &&
           (is_staged || clf_storage_is_stream(operand->array.storage) ||
            operand->access == CLF_SUMMED || (clf_task_in_place(task, index) && !in_slab));
}

static size_t staged_lead(const clf_tile *tile, unsigned index) {
    return clf_operand_lead(&tile->job->task->operands[index], tile->plan->indices[index],
                            CLF_MAX_ALIGNMENT);
}

static size_t staged_bytes(const clf_tile *tile, unsigned index) {
    return staged_lead(tile, index) + clf_plan_bytes(tile->plan, index);
}

char *clf_tile_staged_data(const clf_tile *tile, unsigned operand) {
    return tile->staging_buffers[operand]->data + staged_lead(tile, operand);
}

static bool take_partial(clf_tile *tile, clf_error **error) {
    size_t bytes = clf_round_up(tile->plan->partial_bytes, CLF_MAX_ALIGNMENT);
    if (!bytes)
        return true;
    if (tile->is_express) {
        tile->partial = clf_staging_pool_take(&tile->device->staging_pool, bytes);
    } else if ((tile->partial = aligned_alloc(CLF_MAX_ALIGNMENT, CLF_MAX_ALIGNMENT + bytes))) {
        char *data = (char *)tile->partial + CLF_MAX_ALIGNMENT;
        *tile->partial = (clf_staging_buffer){.data = data, .capacity = bytes};
    }
    return clf_allocated(tile->partial, error);
}

static void drop_partial(clf_tile *tile) {
    if (tile->partial && tile->is_express)
        clf_staging_pool_give(&tile->device->staging_pool, tile->partial);
    else
        free(tile->partial);
    tile->partial = NULL;
}

static bool take_staging_buffers(clf_tile *tile, clf_error **error) {
    for (unsigned i = 0; i < tile->job->task->operand_count; i++) {
        if (!needs_staging_buffer(tile, i))
            continue;
        size_t bytes = staged_bytes(tile, i);
        tile->staging_buffers[i] = tile->is_express
                                       ? clf_staging_pool_take(&tile->device->staging_pool, bytes)
                                       : clf_stream_take(&tile->job->io.streams[i], bytes, error);
        if (!tile->staging_buffers[i])
            return false;
    }
    return take_partial(tile, error);
}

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

/* Copies to `data` what a failed tile's staging buffer has of `piece`. */
static void salvage(const clf_tile *failed, unsigned operand, clf_range piece, char *data) {
    const clf_region *region = &failed->plan->regions[operand];
    for (size_t p = 0, start = 0; p < region->count; start += clf_range_size(region->pieces[p++])) {
        clf_range common = clf_range_common(region->pieces[p], piece);
        if (clf_range_size(common))
            memcpy(data + (common.begin - piece.begin),
                   clf_tile_staged_data(failed, operand) + start +
                       (common.begin - region->pieces[p].begin),
                   clf_range_size(common));
    }
}

static void read_again(clf_tile *tile, const clf_tile *failed) {
    for (; failed; failed = failed->next) {
        for (unsigned i = 0; i < tile->job->task->operand_count; i++) {
            if (!tile->staging_buffers[i] || !failed->staging_buffers[i])
                continue;
            const clf_region *region = &tile->plan->regions[i];
            char *data = clf_tile_staged_data(tile, i);
            for (unsigned p = 0; p < region->count; data += clf_range_size(region->pieces[p++]))
                salvage(failed, i, region->pieces[p], data);
        }
    }
}

/* It is followed by `more` bytes. */
static clf_tile *new_tile(clf_job *job, clf_device *device, clf_range steps, size_t more) {
    clf_tile *tile =
        calloc(1, sizeof *tile + job->task->operand_count * sizeof(clf_staging_buffer *) + more);
    if (tile)
        *tile = (clf_tile){.job = job, .device = device, .steps = steps};
    return tile;
}

static void pack(const clf_tile *tile, unsigned index) {
    const char *host = tile->job->task->operands[index].array.storage->host;
    const clf_region *region = &tile->plan->regions[index];
    char *data = clf_tile_staged_data(tile, index);
    for (unsigned p = 0; p < region->count; p++)
        data = mempcpy(data, host + region->pieces[p].begin, clf_range_size(region->pieces[p]));
}

bool clf_tile_stage(clf_tile *tile, unsigned operand) {
    tile->staging_buffers[operand] =
        clf_staging_pool_take(&tile->device->staging_pool, staged_bytes(tile, operand));
    if (tile->staging_buffers[operand] && !clf_operand_written(&tile->job->task->operands[operand]))
        pack(tile, operand);
    return tile->staging_buffers[operand] != NULL;
}

clf_tile *clf_tile_open_express(clf_job *job, clf_device *device, const clf_tile_plan *plan) {
    clf_tile *tile = new_tile(job, device, (clf_range){0, job->task->steps}, 0);
    if (!tile)
        return NULL;
    tile->plan = plan;
    tile->is_express = true;
    if (!take_staging_buffers(tile, NULL)) {
        clf_tile_free(tile);
        return NULL;
    }
    for (unsigned i = 0; i < job->task->operand_count; i++)
        if (tile->staging_buffers[i] && !clf_operand_written(&job->task->operands[i]))
            pack(tile, i);
    return tile;
}

clf_tile *clf_tile_open(clf_job *job, clf_device *device, clf_range steps, const clf_tile *failed,
                        clf_error **error) {
    clf_tile *tile = new_tile(job, device, steps, sizeof(clf_tile_plan));
    if (!clf_allocated(tile, error))
        return NULL;
    clf_tile_plan *plan = (clf_tile_plan *)&tile->staging_buffers[job->task->operand_count];
    clf_task_plan(job->task, &device->traits, steps, plan);
    tile->plan = plan;
    if (take_staging_buffers(tile, error) &&
        (!job->io.has_reader || failed || read_streams(tile, error))) {
        read_again(tile, failed);
        return tile;
    }
    clf_tile_free(tile);
    return NULL;
}

static bool deliver(const clf_tile *tile, unsigned index, clf_range range, clf_error **error) {
    const clf_operand *operand = &tile->job->task->operands[index];
    clf_storage *storage = operand->array.storage;
    const char *data = clf_tile_staged_data(tile, index);
    if (clf_storage_is_stream(storage))
        return clf_stream_write(&tile->job->io.streams[index], range, data, error);
    if (clf_plan_has_gaps(tile->plan, index)) {
        clf_rows_scatter(storage->host + range.begin, data, tile->plan->boxes[index].rows, 0,
                         clf_plan_bytes(tile->plan, index));
        return true;
    }
    if (operand->access != CLF_SUMMED) {
        clf_copy_in_parallel(storage->host + range.begin, data, clf_range_size(range));
        return true;
    }
    pthread_mutex_lock(&storage->lock);
    clf_add_integers(operand->array.type, storage->host + range.begin, data, clf_range_size(range));
    pthread_mutex_unlock(&storage->lock);
    return true;
}

bool clf_tile_commit(const clf_tile *tile, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&tile->job->fleet->lock);
    const clf_job *job = tile->job;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        clf_storage *storage = operand->array.storage;
        if (!clf_operand_written(operand) || !tile->plan->regions[i].count)
            continue;
        clf_range range = clf_region_hull(&tile->plan->regions[i]);
        const clf_device *holder =
            job->devices[tile->device->index].setup.in_slab[i] ? tile->device : NULL;
        if (tile->staging_buffers[i] && !deliver(tile, i, range, error))
            return false;
        if (storage->slabs && !clf_resident_written(storage, range, holder, error))
            return false;
    }
    return !tile->partial || clf_accumulator_add(job->accumulator, job->task, tile->steps,
                                                 tile->partial->data, error);
}

static void drop_staging_buffers(clf_tile *tile, bool written) {
    if (written)
        drop_partial(tile);
    for (unsigned i = 0; i < tile->job->task->operand_count; i++) {
        if (tile->staging_buffers[i] &&
            clf_operand_written(&tile->job->task->operands[i]) == written) {
            if (tile->is_express)
                clf_staging_pool_give(&tile->device->staging_pool, tile->staging_buffers[i]);
            else
                clf_stream_give(&tile->job->io.streams[i], tile->staging_buffers[i]);
            tile->staging_buffers[i] = NULL;
        }
    }
}

void clf_tile_trim(clf_tile *tile, bool ran) {
    drop_staging_buffers(tile, !ran);
}

void clf_tile_free(clf_tile *tile) {
    if (!tile)
        return;
    drop_staging_buffers(tile, false);
    drop_staging_buffers(tile, true);
    free(tile);
}
