#include "runtime/tiles/tile.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/type.h"
#include "device/packing.h"

#include <stdlib.h>

static bool overwrites_host(const clf_tile *tile, unsigned index) {
    return clf_task_overwrites(tile->job->task, index, tile->device) &&
           !clf_tile_uses_slab(tile, index);
}

/* A tile that is not committed must leave what it read as it was, so that it can run again. */
static bool needs_staging_buffer(const clf_tile *tile, unsigned index) {
    const clf_task *task = tile->job->task;
    const clf_operand *operand = &task->operands[index];
    return tile->plan->regions[index].count &&
           (clf_storage_is_stream(operand->array.storage) || operand->access == CLF_MERGED ||
            (clf_task_in_place(task, index) && !clf_tile_uses_slab(tile, index) &&
             !overwrites_host(tile, index)));
}

bool clf_tile_has_stand_in(const clf_tile *tile, unsigned operand) {
    return tile->staging_buffers[operand] && !needs_staging_buffer(tile, operand);
}

static size_t staged_lead(const clf_tile *tile, unsigned index) {
    return clf_operand_lead(&tile->job->task->operands[index], tile->plan->indices[index],
                            CLF_MAX_ALIGNMENT);
}

char *clf_tile_staged_data(const clf_tile *tile, unsigned operand) {
    return tile->staging_buffers[operand]->data + staged_lead(tile, operand);
}

static bool take_staging_buffer(clf_tile *tile, unsigned index, clf_error **error) {
    size_t bytes = staged_lead(tile, index) + clf_region_size(&tile->plan->regions[index]);
    tile->staging_buffers[index] = tile->source->take(tile, index, bytes, error);
    return tile->staging_buffers[index] != NULL;
}

static bool take_staging_buffers(clf_tile *tile, clf_error **error) {
    for (unsigned i = 0; i < tile->job->task->operand_count; i++)
        if (needs_staging_buffer(tile, i) && !take_staging_buffer(tile, i, error))
            return false;
    size_t bytes = clf_round_up(tile->plan->partial_bytes, CLF_MAX_ALIGNMENT);
    tile->partial = bytes ? tile->source->take(tile, CLF_PARTIAL, bytes, error) : NULL;
    return tile->partial || !bytes;
}

/* Most small jobs have only their operands, and each stage of theirs then loops over few buffers.
 */
static unsigned count_buffers(const clf_task *task, const clf_tile_plan *plan) {
    bool has_more = task->constant_bytes || plan->partial_bytes;
    for (unsigned i = 0; i < CLF_COUNT(plan->scratch); i++)
        has_more |= plan->scratch[i] != 0;
    return has_more ? clf_task_buffer_count(task) : task->operand_count;
}

clf_tile *clf_tile_new(clf_job *job, clf_device *device, clf_range steps, const clf_tile_plan *plan,
                       const clf_staging_source *source, clf_error **error) {
    unsigned operands = job->task->operand_count;
    clf_tile *tile =
        malloc(sizeof *tile + operands * sizeof(clf_staging_buffer *) + (plan ? 0 : sizeof *plan));
    if (!clf_allocated(tile, error))
        return NULL;
    *tile =
        (clf_tile){.job = job, .device = device, .steps = steps, .plan = plan, .source = source};
    for (unsigned i = 0; i < operands; i++)
        tile->staging_buffers[i] = NULL;
    if (!plan) {
        clf_tile_plan *own = (clf_tile_plan *)&tile->staging_buffers[operands];
        clf_task_plan(job->task, &device->traits, steps, own);
        tile->plan = own;
    }
    tile->buffer_count = count_buffers(job->task, tile->plan);
    if (take_staging_buffers(tile, error))
        return tile;
    clf_tile_free(tile);
    return NULL;
}

bool clf_tile_stage(clf_tile *tile, unsigned operand) {
    if (!take_staging_buffer(tile, operand, NULL))
        return false;
    const clf_operand *own = &tile->job->task->operands[operand];
    const clf_region *region = &tile->plan->regions[operand];
    char *data = clf_tile_staged_data(tile, operand);
    for (unsigned i = 0; !clf_operand_written(own) && i < region->count; i++) {
        size_t bytes = clf_box_size(&region->boxes[i]);
        clf_pack(data, own->array.storage->host, &region->boxes[i], (clf_range){0, bytes});
        data += bytes;
    }
    return true;
}

static void merge_into(const clf_operand *operand, const clf_byte_box *box, const char *data) {
    clf_storage *storage = operand->array.storage;
    size_t run = clf_box_simplify(box).run;
    pthread_mutex_lock(&storage->lock);
    for (size_t done = 0; done < clf_box_size(box); done += run)
        clf_merge_into(operand->merge, storage->host + clf_box_next_part(box, done, run).offset,
                       data + done, run);
    pthread_mutex_unlock(&storage->lock);
}

static bool deliver(const clf_tile *tile, unsigned index, clf_error **error) {
    const clf_operand *operand = &tile->job->task->operands[index];
    const clf_region *region = &tile->plan->regions[index];
    clf_storage *storage = operand->array.storage;
    const char *data = clf_tile_staged_data(tile, index);
    bool ok = true;
    for (const clf_byte_box *box = region->boxes; ok && box < region->boxes + region->count;
         box++) {
        size_t bytes = clf_box_size(box);
        if (clf_storage_is_stream(storage))
            ok = clf_stream_write(&tile->job->io.streams[index], clf_box_hull(box), data, error);
        else if (operand->access == CLF_MERGED)
            merge_into(operand, box, data);
        else if (clf_box_has_gaps(box))
            clf_unpack(storage->host, box, (clf_range){0, bytes}, data);
        else
            clf_copy_in_parallel(storage->host + box->offset, data, bytes);
        data += bytes;
    }
    return ok;
}

bool clf_tile_commit(const clf_tile *tile, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&tile->job->fleet->lock);
    const clf_job *job = tile->job;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        clf_storage *storage = job->task->operands[i].array.storage;
        const clf_region *region = &tile->plan->regions[i];
        if (!clf_operand_written(&job->task->operands[i]) || !region->count)
            continue;
        const clf_device *holder = clf_tile_uses_slab(tile, i) ? tile->device : NULL;
        if (tile->staging_buffers[i] && !deliver(tile, i, error))
            return false;
        if (storage->slabs && !clf_resident_written(storage, region, holder, error))
            return false;
    }
    for (unsigned i = 0; i < job->task->operand_count; i++)
        if (job->task->operands[i].is_mirrored &&
            !clf_resident_mirrored(job->task->operands[i].array.storage, tile->device->index,
                                   &tile->plan->regions[i], error))
            return false;
    return !tile->partial || clf_accumulator_add(job->accumulator, job->task, tile->steps,
                                                 tile->partial->data, error);
}

/* An update changes its array only in its kernels, which may have done any part of it. Any other
 * output may have been zeroed or seeded before them. An earlier job may have to run again too, on
 * data that this tile has written over: the mark then fails that job. */
bool clf_tile_roll_back(const clf_tile *tile, clf_error *cause) {
    const clf_task *task = tile->job->task;
    bool has_inputs = true;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_storage *storage = task->operands[i].array.storage;
        const clf_region *region = &tile->plan->regions[i];
        bool is_update = clf_task_in_place(task, i);
        if (!clf_operand_written(&task->operands[i]) || (is_update && !tile->was_launched))
            continue;
        if (clf_tile_uses_slab(tile, i)
                ? clf_resident_discard(storage, tile->device, region, is_update)
                : !overwrites_host(tile, i) || tile->staging_buffers[i])
            continue;
        clf_error *loss = NULL;
        clf_error_share(&loss, cause);
        clf_resident_explain_loss(&loss);
        clf_storage_record(storage, region, loss);
        clf_error_release(loss);
        has_inputs &= !is_update;
    }
    return has_inputs;
}

static void give_back(const clf_tile *tile, unsigned buffer, clf_staging_buffer **staging_buffer) {
    if (*staging_buffer)
        tile->source->give(tile, buffer, *staging_buffer);
    *staging_buffer = NULL;
}

static void drop_staging_buffers(clf_tile *tile, bool written) {
    if (written)
        give_back(tile, CLF_PARTIAL, &tile->partial);
    for (unsigned i = 0; i < tile->job->task->operand_count; i++)
        if (clf_operand_written(&tile->job->task->operands[i]) == written)
            give_back(tile, i, &tile->staging_buffers[i]);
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
