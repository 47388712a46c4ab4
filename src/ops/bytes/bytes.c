#include "ops/bytes/bytes.h"

#include "base/copy.h"
#include "base/error.h"
#include "device/packing.h"
#include "runtime/tiles/pass.h"

#include <stdlib.h>
#include <string.h>

/* A step is a byte, and tiles are whole pages, which is whole patterns too. */
#define GRAIN 4096

/* The most that a fill copies at once on the host, so that it reads from the cache. */
#define FILL_CHUNK (64 * (size_t)1024)

/* These go into stored keys, so their values must stay. */
enum {
    COPY_FAMILY = 0x636f7079,
    FILL_FAMILY = 0x66696c6c
};

/* The last operand is the one that is written. */
typedef struct {
    clf_task task;
    clf_region regions[2];
    size_t pattern_bytes;
    char pattern[CLF_MAX_ALIGNMENT];
} bytes_task;

clf_operand *clf_bytes_add_operand(clf_task *task, clf_fleet *fleet, const clf_bytes *bytes,
                                   clf_access access, clf_region *region, clf_error **error) {
    clf_range hull = clf_box_hull(&bytes->box);
    clf_storage *storage = bytes->storage;
    if (storage)
        clf_storage_retain(storage);
    else if (!(storage =
                   clf_storage_borrow(fleet, CLF_STORAGE_WRAPPED, bytes->host, hull.end, error)))
        return NULL;
    *region = (clf_region){1, {clf_box_simplify(&bytes->box)}};
    region->boxes[0].offset = 0;
    clf_operand *operand = &task->operands[task->operand_count++];
    *operand = (clf_operand){access >= CLF_WRITE ? "the target" : "the source",
                             {storage, hull, CLF_U8, 1, .shape = {clf_range_size(hull)}},
                             access,
                             .touched = clf_region_has_gaps(region) ? region : NULL};
    return operand;
}

clf_task *clf_bytes_seal(clf_task *task, clf_fleet *fleet, bool is_whole, clf_error **error) {
    clf_storage *storages[CLF_MAX_OPERANDS];
    unsigned count = task->operand_count;
    for (unsigned i = 0; i < count; i++)
        storages[i] = task->operands[i].array.storage;
    if (!is_whole)
        free(task);
    clf_task *sealed = is_whole ? clf_task_seal(task, fleet, error) : NULL;
    while (count)
        clf_storage_release(storages[--count]);
    return sealed;
}

static char *host_of(const clf_operand *operand) {
    return operand->array.storage->host + operand->array.bytes.begin;
}

static const char *variant(const clf_task *task, const clf_traits *device, clf_variant *own) {
    (void)device;
    for (unsigned i = 0; i < task->operand_count; i++)
        own->buffers[i].per_step = task->operands[i].access != CLF_SEED;
    own->max_steps = clf_round_up(task->steps, GRAIN);
    return NULL;
}

static void plan(const clf_task *task, const clf_traits *device, clf_range steps,
                 clf_tile_plan *own) {
    (void)device;
    for (unsigned i = 0; i < task->operand_count; i++)
        own->regions[i] = clf_region_of(steps);
    own->pass_count = task->operands[0].access != CLF_SEED;
}

static clf_range range_of(const clf_binding *binding) {
    return (clf_range){binding->start, binding->start + binding->bytes};
}

static bool copy_on_device(const clf_passes *passes, clf_lane *lane, clf_error **error) {
    const clf_binding *bindings = passes->bindings;
    return clf_copy_on_device(lane, bindings[0].memory, range_of(&bindings[0]), bindings[1].memory,
                              bindings[1].start, error);
}

static bool fill_on_device(const clf_passes *passes, clf_lane *lane, clf_error **error) {
    const bytes_task *op = (const bytes_task *)passes->task;
    const clf_binding *bindings = passes->bindings;
    return clf_repeat_on_device(lane, bindings->memory, range_of(bindings), op->pattern,
                                op->pattern_bytes, error);
}

static void copy_on_host(const clf_task *task) {
    const bytes_task *op = (const bytes_task *)task;
    const clf_operand *from = &task->operands[0], *to = &task->operands[1];
    if (from->is_alias)
        return;
    if (from->touched || to->touched)
        clf_copy_box(host_of(to), op->regions[1].boxes, host_of(from), op->regions[0].boxes);
    else
        clf_copy_in_parallel(host_of(to), host_of(from), clf_operand_bytes(to));
}

static void fill_on_host(const clf_task *task) {
    static const char zeros[CLF_MAX_ALIGNMENT];
    const bytes_task *op = (const bytes_task *)task;
    char *to = host_of(task->operands);
    size_t bytes = clf_operand_bytes(task->operands);
    if (memcmp(op->pattern, zeros, op->pattern_bytes) == 0) {
        clf_copy_in_parallel(to, NULL, bytes);
        return;
    }
    memcpy(to, op->pattern, op->pattern_bytes);
    for (size_t done = op->pattern_bytes, part; done < bytes; done += part) {
        part = clf_min(clf_min(done, FILL_CHUNK), bytes - done);
        memcpy(to + done, to, part);
    }
}

static void leave_on_host(const clf_task *task) {
    (void)task;
}

static bytes_task *new_task(uint64_t family, size_t bytes, clf_error **error) {
    bytes_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->task.steps = bytes;
    op->task.work = (double)bytes;
    op->task.grain = GRAIN;
    op->task.family = op->task.kind = family;
    op->task.variant = variant;
    op->task.plan = plan;
    return op;
}

/* Tiles upload side by side, each to a buffer of its own, and take turns only to copy that into the
 * slab. A small upload is one tile, so it goes straight there, as a seed. */
static void choose_route(clf_task *task) {
    clf_operand *from = &task->operands[0], *to = &task->operands[1];
    bool is_from_slab = from->array.storage->slabs, is_to_slab = to->array.storage->slabs;
    clf_use source = clf_operand_use(from), target = clf_operand_use(to);
    if (host_of(from) == host_of(to) && clf_use_covers(&source, &target)) {
        from->is_alias = true;
        from->is_mirrored = is_from_slab;
        to->is_mirrored = is_to_slab;
    } else if (!is_from_slab && is_to_slab && task->steps <= CLF_MAX_STAGING_BYTES &&
               !from->touched && !to->touched) {
        from->access = CLF_SEED;
        to->access = CLF_SEEDED;
    }
    if (from->touched || to->touched || !(is_from_slab || is_to_slab))
        task->steps = 0;
}

clf_task *clf_copy_task(clf_fleet *fleet, const clf_bytes *to, const clf_bytes *from,
                        clf_error **error) {
    bytes_task *op = new_task(COPY_FAMILY, clf_box_size(&to->box), error);
    if (!op)
        return NULL;
    op->task.enqueue = copy_on_device;
    op->task.run_on_host = copy_on_host;
    bool ok = clf_bytes_add_operand(&op->task, fleet, from, CLF_READ, &op->regions[0], error) &&
              clf_bytes_add_operand(&op->task, fleet, to, CLF_WRITE, &op->regions[1], error);
    if (ok)
        choose_route(&op->task);
    return clf_bytes_seal(&op->task, fleet, ok, error);
}

clf_task *clf_fill_task(clf_fleet *fleet, const clf_bytes *to, const void *pattern,
                        size_t pattern_bytes, clf_error **error) {
    bytes_task *op = new_task(FILL_FAMILY, to->box.run, error);
    if (!op)
        return NULL;
    op->task.enqueue = fill_on_device;
    op->task.run_on_host = fill_on_host;
    op->pattern_bytes = pattern_bytes;
    memcpy(op->pattern, pattern, pattern_bytes);
    bool ok = clf_bytes_add_operand(&op->task, fleet, to, CLF_WRITE, op->regions, error);
    op->task.steps = ok && op->task.operands->array.storage->slabs ? op->task.steps : 0;
    return clf_bytes_seal(&op->task, fleet, ok, error);
}

clf_task *clf_discard_task(clf_fleet *fleet, const clf_bytes *bytes, clf_error **error) {
    bytes_task *op = new_task(0, 0, error);
    if (!op)
        return NULL;
    op->task.run_on_host = leave_on_host;
    bool ok = clf_bytes_add_operand(&op->task, fleet, bytes, CLF_WRITE, op->regions, error);
    return clf_bytes_seal(&op->task, fleet, ok, error);
}
