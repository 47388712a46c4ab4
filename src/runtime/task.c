#include "runtime/task.h"

#include "base/error.h"
#include "runtime/built.h"

#include <stdlib.h>
#include <string.h>

bool clf_seed_is_in_place(const clf_operand *seed, const clf_operand *own) {
    if (clf_storage_is_stream(seed->array.storage) || clf_storage_is_stream(own->array.storage))
        return false;
    if (own->is_update)
        return true;
    if (own->alignment || (!seed->touched && !own->touched))
        return seed->array.storage->host + seed->array.bytes.begin ==
               own->array.storage->host + own->array.bytes.begin;
    clf_use one = clf_operand_use(seed), other = clf_operand_use(own);
    return clf_use_covers(&one, &other) && clf_use_covers(&other, &one);
}

bool clf_task_may_use_slab(const clf_task *task, unsigned index) {
    const clf_operand *operand = &task->operands[index];
    if (operand->access == CLF_SEED)
        return clf_task_in_place(task, index + 1) && !operand[1].off_slab &&
               operand->array.storage == operand[1].array.storage && operand->array.storage->slabs;
    return operand->array.storage->slabs && !operand->off_slab;
}

double clf_task_bytes(const clf_task *task, bool off_slabs) {
    double bytes = 0;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (!operand->untiled && !(off_slabs && clf_task_may_use_slab(task, i)))
            bytes += (double)clf_operand_bytes(operand);
    }
    return bytes;
}

static bool check_operand(const clf_task *task, unsigned index, const clf_fleet *fleet,
                          clf_error **error) {
    const clf_operand *operand = &task->operands[index];
    const clf_storage *storage = operand->array.storage;
    bool written = clf_operand_written(operand);
    if (storage->fleet != fleet) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` belongs to a different fleet", operand->name);
        return false;
    }
    if (clf_storage_is_stream(storage) && written != (storage->kind == CLF_STORAGE_WRITER)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` is a stream that cannot be %s", operand->name,
                 written ? "written" : "read");
        return false;
    }
    for (unsigned j = 0; j < index - clf_task_in_place(task, index); j++) {
        const clf_operand *other = &task->operands[j];
        clf_use a = clf_operand_use(operand), b = clf_operand_use(other);
        if (!operand->is_alias && !other->is_alias && clf_use_conflicts(&a, &b)) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` and `%s` overlap", other->name,
                     operand->name);
            return false;
        }
    }
    return true;
}

/* Other choices make other programs, with other speeds. */
static void load_configs(clf_task *task, clf_fleet *fleet) {
    for (clf_config *config = task->configs; config; config = config->next) {
        uint64_t choices = clf_config_load(config, fleet);
        task->family += choices;
        task->kind += choices;
    }
}

static bool add_general_version(clf_task *task, clf_error **error) {
    clf_task *general = malloc(task->offer.task_bytes);
    if (!clf_allocated(general, error))
        return false;
    memcpy(general, task, task->offer.task_bytes);
    general->specialized = task;
    general->family = task->offer.family;
    general->constants = task->offer.constants;
    general->constant_bytes = task->offer.constant_bytes;
    general->kind = clf_hash(task->kind, &general->family, sizeof general->family);
    task->general = general;
    return true;
}

clf_task *clf_task_seal(clf_task *task, clf_fleet *fleet, clf_error **error) {
    task->references = 1;
    load_configs(task, fleet);
    bool ok = true;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_storage_retain(task->operands[i].array.storage);
        task->may_overrun |= task->operands[i].alignment && task->operands[i].off_slab;
        ok = ok && check_operand(task, i, fleet, error);
    }
    if (ok && (!task->offer.task_bytes || add_general_version(task, error)))
        return task;
    clf_task_release(task);
    return NULL;
}

static clf_task *owner_of(clf_task *task) {
    return task->specialized ? task->specialized : task;
}

clf_task *clf_task_retain(clf_task *task) {
    atomic_fetch_add(&owner_of(task)->references, 1);
    return task;
}

/* Frees what a version of a task has worked out for each device. */
static void forget_devices(clf_task *task) {
    for (clf_fitting *fitting = task->fittings, *next; fitting; fitting = next) {
        next = fitting->next;
        free(fitting);
    }
    clf_built_free(task->built);
}

void clf_task_release(clf_task *task) {
    task = owner_of(task);
    if (atomic_fetch_sub(&task->references, 1) > 1)
        return;
    for (unsigned i = 0; i < task->operand_count; i++)
        clf_storage_release(task->operands[i].array.storage);
    forget_devices(task);
    if (task->general)
        forget_devices(task->general);
    free(task->general);
    for (clf_config *config = task->configs; config; config = config->next)
        clf_config_clear(config);
    if (task->clear)
        task->clear(task);
    free(task);
}

bool clf_task_variant(const clf_task *task, const clf_device *device, clf_variant *variant,
                      clf_error **error) {
    *variant = (clf_variant){0};
    const char *why = task->variant(task, &device->traits, variant);
    if (why)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "device %u (%s) %s", device->index, device->name,
                 why);
    return !why;
}

void clf_task_clear_plan(const clf_task *task, clf_range steps, clf_tile_plan *plan) {
    memset(plan, 0, offsetof(clf_tile_plan, regions) + task->operand_count * sizeof(clf_region));
    if (task->may_overrun)
        memset(plan->overruns, 0, task->operand_count * sizeof(clf_overrun));
    plan->steps = steps;
}

void clf_task_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                   clf_tile_plan *plan) {
    clf_task_clear_plan(task, steps, plan);
    task->plan(task, device, steps, plan);
    for (unsigned i = 0; i < task->operand_count; i++)
        clf_region_move(&plan->regions[i], task->operands[i].array.bytes.begin);
}

const clf_pass *clf_task_pass(const clf_task *task, const clf_traits *device,
                              const clf_tile_plan *plan, unsigned index, clf_pass *room) {
    if (!task->pass)
        return &plan->passes[index];
    *room = (clf_pass){0};
    task->pass(task, device, plan, index, room);
    return room;
}
