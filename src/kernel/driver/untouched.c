#include "kernel/driver/untouched.h"

#include "base/error.h"
#include "device/views.h"
#include "runtime/tiles/pass.h"

#include <stdlib.h>
#include <string.h>

/* OpenCL promises room for 1024 bytes of arguments. */
#define MOST_ARGUMENTS 1024

/* Arguments that share memory, which are one buffer on the device. */
typedef struct {
    clf_storage *storage;
    clf_range addresses;
    unsigned first;   /* Of the arguments. */
    unsigned operand; /* The one whose buffer the kernel gets. */
    bool is_written, is_token;
} buffer;

typedef struct {
    const clf_given_argument *given;
    unsigned operand;
    size_t offset; /* In that. */
} argument;

typedef struct {
    clf_task task;
    clf_driver_kernel *kernel;
    const clf_kernel *analysed;
    clf_driver_call call;
    argument arguments[]; /* A copy of the call's follows. */
} untouched_task;

static bool is_in_buffer(const clf_given_argument *given) {
    return given->kind == CLF_GIVEN_BUFFER || given->kind == CLF_GIVEN_BUFFER_IMAGE;
}

static const char *refusal(const untouched_task *op, const clf_traits *device) {
    const clf_signature *signature = op->analysed->signature;
    const size_t *local = op->call.grid.local;
    size_t local_bytes = signature->local_bytes;
    bool fits = !device->max_loops && local[0] * local[1] * local[2] <= device->max_group;
    for (unsigned d = 0; d < 3; d++)
        fits &= local[d] <= device->max_items[d] &&
                op->call.grid.offset[d] + op->call.grid.global[d] <= INT32_MAX;
    for (unsigned i = 0; i < op->call.count; i++) {
        const clf_given_argument *given = op->arguments[i].given;
        fits &= given->bytes.begin % device->view_alignment == 0;
        local_bytes += given->kind == CLF_GIVEN_LOCAL ? given->size : 0;
        fits &= !signature->parameters[i].in_constant_memory ||
                clf_range_size(given->bytes) <= device->constant_memory;
    }
    return fits && local_bytes <= device->local_memory ? NULL
                                                       : "has lower limits than the launch needs";
}

static const char *variant(const clf_task *task, const clf_traits *device, clf_variant *own) {
    const untouched_task *op = (const untouched_task *)task;
    own->max_steps = 1;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (!task->operands[i].untiled && task->operands[i].access != CLF_SEED)
            own->buffers[i].fixed = clf_operand_bytes(&task->operands[i]);
    if (device->index == op->kernel->lead->index) {
        own->program.built = op->kernel->object->program;
        return NULL;
    }
    if (!op->analysed)
        return "is not the lead device";
    own->program = op->analysed->program;
    own->program.text = op->analysed->source;
    return refusal(op, device);
}

static void plan(const clf_task *task, const clf_traits *device, clf_range steps,
                 clf_tile_plan *own) {
    (void)device, (void)steps;
    const untouched_task *op = (const untouched_task *)task;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (!task->operands[i].untiled)
            own->regions[i] = clf_region_of((clf_range){0, clf_operand_bytes(&task->operands[i])});
    own->pass_count = 1;
    own->passes[0] = (clf_pass){op->kernel->name, .grid = op->call.grid};
}

/* A __constant argument must be no larger than its own bytes. */
static bool needs_sub_buffer(const argument *own, const clf_binding *binding,
                             const clf_traits *device) {
    size_t bytes = own->given->is_read_only ? clf_buffer_size(binding->memory) : 0;
    return binding->start + own->offset ||
           (bytes > clf_range_size(own->given->bytes) && bytes > device->constant_memory);
}

/* Sets `views` to the sub-buffer and the image that it makes, if any. Returns the argument's
 * object. */
static const cl_mem *locate(const argument *own, const clf_binding *bindings,
                            const clf_device *device, cl_mem views[2], clf_error **error) {
    const clf_binding *binding = &bindings[own->operand];
    const cl_mem *found = &binding->memory;
    size_t start = binding->start + own->offset;
    if (needs_sub_buffer(own, binding, &device->traits)) {
        views[0] = clf_view_as_buffer(
            device, *found, (clf_range){start, start + clf_range_size(own->given->bytes)}, error);
        found = &views[0];
    }
    if (*found && own->given->kind == CLF_GIVEN_BUFFER_IMAGE) {
        views[1] = clf_view_as_image(device, *found, &own->given->format, own->given->size, error);
        found = &views[1];
    }
    return *found ? found : NULL;
}

static bool launch(const untouched_task *op, cl_program program,
                   const clf_kernel_argument *arguments, clf_lane *lane, clf_error **error) {
    clf_driver_kernel *kernel = op->kernel;
    if (lane->device != kernel->lead)
        return clf_lane_launch(lane, program, kernel->name, &op->call.grid, arguments,
                               op->call.count, error);
    return clf_kernel_object_launch(kernel->object, lane, &op->call.grid, arguments, error);
}

static bool enqueue(const clf_passes *passes, clf_lane *lane, clf_error **error) {
    static const void *const null;
    const untouched_task *op = (const untouched_task *)passes->task;
    clf_kernel_argument arguments[MOST_ARGUMENTS];
    cl_mem views[2 * MOST_ARGUMENTS];
    memset(views, 0, 2 * sizeof(cl_mem) * op->call.count);
    const char *value = passes->values;
    bool ok = true;
    for (size_t i = 0; ok && i < op->call.count; i++) {
        const clf_given_argument *given = op->arguments[i].given;
        arguments[i] = (clf_kernel_argument){given->value, given->size};
        if (given->kind == CLF_GIVEN_VALUE) {
            arguments[i].value = value;
            value += given->size;
        } else if (given->kind == CLF_GIVEN_NULL) {
            arguments[i] = (clf_kernel_argument){&null, sizeof(cl_mem)};
        } else if (is_in_buffer(given)) {
            arguments[i] = (clf_kernel_argument){
                locate(&op->arguments[i], passes->bindings, lane->device, views + 2 * i, error),
                sizeof(cl_mem)};
            ok = arguments[i].value != NULL;
        }
    }
    ok = ok && launch(op, passes->programs[0], arguments, lane, error);
    for (size_t i = 2 * (size_t)op->call.count; i--;)
        clf_view_release(views[i]);
    return ok;
}

size_t clf_untouched_values(const clf_driver_call *call, void *to) {
    size_t bytes = 0;
    for (const clf_given_argument *given = call->arguments; given < call->arguments + call->count;
         given++) {
        if (to && given->kind == CLF_GIVEN_VALUE)
            memcpy((char *)to + bytes, given->value, given->size);
        bytes += given->kind == CLF_GIVEN_VALUE ? given->size : 0;
    }
    return bytes;
}

static void clear(clf_task *task) {
    clf_driver_kernel_release(((untouched_task *)task)->kernel);
}

static clf_range addresses_of(const clf_given_argument *given) {
    return clf_storage_use(given->storage, given->bytes, false).addresses;
}

/* A program can make two buffers of the same host memory. They need be one only if a kernel may
 * write that, and can't be if they are resident, since each then has slabs of its own. */
static bool are_one(const buffer *a, const buffer *b) {
    return clf_range_overlaps(a->addresses, b->addresses) &&
           (a->storage == b->storage ||
            (!a->storage->slabs && !b->storage->slabs && (a->is_written || b->is_written)));
}

/* Returns the number of buffers. `buffers` has room for one for each argument. */
static unsigned find_buffers(const untouched_task *op, buffer *buffers) {
    unsigned count = 0;
    for (unsigned i = 0; i < op->call.count; i++) {
        const clf_given_argument *given = op->arguments[i].given;
        if (!given->storage)
            continue;
        buffer own = {given->storage, addresses_of(given), i,
                      .is_token = given->kind == CLF_GIVEN_IMAGE,
                      .is_written = clf_call_writes(&op->call, op->analysed, i)};
        for (unsigned j = 0; j < count;) {
            if (!are_one(&buffers[j], &own)) {
                j++;
                continue;
            }
            own.addresses = clf_range_hull(own.addresses, buffers[j].addresses);
            own.is_written |= buffers[j].is_written;
            buffers[j] = buffers[--count];
            j = 0;
        }
        buffers[count++] = own;
    }
    return count;
}

/* Returns a reference to a storage that has all of the buffer. */
static clf_storage *storage_for(const buffer *own, clf_error **error) {
    clf_storage *storage = own->storage;
    clf_range all = clf_storage_use(storage, (clf_range){0, storage->bytes}, false).addresses;
    if (!clf_range_covers(all, own->addresses))
        return clf_storage_borrow(storage->fleet, CLF_STORAGE_WRAPPED,
                                  storage->host + (own->addresses.begin - all.begin),
                                  clf_range_size(own->addresses), error);
    clf_storage_retain(storage);
    return storage;
}

static bool add_buffer(untouched_task *op, buffer *own, clf_error **error) {
    clf_task *task = &op->task;
    if (task->operand_count + 3 > CLF_MAX_OPERANDS) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "`%s` takes more than %d buffers and images",
                 op->kernel->name, CLF_MAX_OPERANDS / 2 - 1);
        return false;
    }
    clf_storage *storage = storage_for(own, error);
    if (!storage)
        return false;
    size_t begin = own->addresses.begin - (uintptr_t)storage->host,
           bytes = clf_range_size(own->addresses);
    clf_operand operand = {own->first < op->call.count
                               ? op->kernel->object->parameter_names[own->first]
                               : "its output",
                           {storage, {begin, begin + bytes}, CLF_U8, 1, .shape = {bytes}},
                           CLF_READ,
                           .untiled = own->is_token,
                           .off_slab = own->is_token,
                           .is_alias = true,
                           .unshifted = true};
    /* A kernel may leave pixels of an image as they were, which is to read its token. */
    if (own->is_written && own->first < op->call.count) {
        operand.access = own->is_token ? CLF_READ : CLF_SEED;
        if (own->is_token)
            clf_storage_retain(storage);
        task->operands[task->operand_count++] = operand;
    }
    if (own->is_written)
        operand.access = own->is_token ? CLF_WRITE : CLF_SEEDED;
    own->operand = task->operand_count;
    task->operands[task->operand_count++] = operand;
    return true;
}

static bool add_operands(untouched_task *op, clf_storage *token, clf_error **error) {
    buffer *buffers = malloc((op->call.count + 1) * sizeof *buffers);
    if (!clf_allocated(buffers, error))
        return false;
    unsigned count = find_buffers(op, buffers);
    if (token)
        buffers[count++] =
            (buffer){token, clf_storage_use(token, (clf_range){0, 1}, true).addresses,
                     op->call.count, .is_written = true, .is_token = true};
    bool ok = true;
    for (unsigned j = 0; ok && j < count; j++)
        ok = add_buffer(op, &buffers[j], error);
    for (argument *own = op->arguments; ok && own < op->arguments + op->call.count; own++) {
        for (unsigned j = 0; own->given->storage && j < count; j++) {
            bool can_hold = buffers[j].storage == own->given->storage ||
                            (!buffers[j].storage->slabs && !own->given->storage->slabs &&
                             buffers[j].is_written);
            if (!can_hold || !clf_range_covers(buffers[j].addresses, addresses_of(own->given)))
                continue;
            own->operand = buffers[j].operand;
            own->offset = addresses_of(own->given).begin - buffers[j].addresses.begin;
        }
    }
    free(buffers);
    return ok;
}

static untouched_task *copy_call(const clf_driver_call *call, clf_error **error) {
    untouched_task *op =
        calloc(1, sizeof *op + call->count * sizeof(argument) + clf_call_bytes(call));
    if (!clf_allocated(op, error))
        return NULL;
    op->call = clf_call_copy(call, (clf_given_argument *)(op->arguments + call->count));
    for (unsigned i = 0; i < call->count; i++)
        op->arguments[i].given = &op->call.arguments[i];
    return op;
}

clf_task *clf_untouched_task(clf_driver_kernel *kernel, const clf_driver_call *call,
                             clf_untouched_request request, clf_error **error) {
    if (call->count > MOST_ARGUMENTS) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "`%s` has more than %d parameters", kernel->name,
                 MOST_ARGUMENTS);
        return NULL;
    }
    untouched_task *op = copy_call(call, error);
    if (!op)
        return NULL;
    op->kernel = clf_driver_kernel_retain(kernel);
    op->analysed = request.analysed;
    clf_task *task = &op->task;
    task->steps = task->grain = 1;
    task->work = clf_call_items(call);
    task->family = kernel->hash;
    task->kind = clf_hash(kernel->hash, call->grid.local, sizeof call->grid.local);
    task->overwrites = true;
    task->like = request.like;
    task->variant = variant;
    task->plan = plan;
    task->enqueue = enqueue;
    task->clear = clear;
    bool ok = add_operands(op, request.token, error);
    /* No operand can be refused, since all may share memory. */
    clf_task_seal(task, kernel->fleet, NULL);
    for (unsigned i = 0; i < task->operand_count; i++)
        if (task->operands[i].access != CLF_SEED)
            clf_storage_release(task->operands[i].array.storage);
    if (ok)
        return task;
    clf_task_release(task);
    return NULL;
}
