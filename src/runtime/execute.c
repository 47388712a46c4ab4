#include "runtime/execute.h"

typedef enum {
    UNUSED,
    POOLED,  /* In a borrowed buffer, with the region's pieces packed. */
    WRAPPED, /* Where it is in host memory. */
    IN_SLAB, /* Where it is in the device's slab. */
} placing;

/* One of a tile's buffers. Scratch has no host memory. */
typedef struct {
    placing place;
    bool written;
    clf_storage *storage; /* NULL for constants and scratch. */
    clf_region region;
    clf_host_span host[CLF_MAX_PIECES];
    size_t element_size;
    cl_mem memory;
    cl_long4 starts; /* The index in `memory` of each piece. */
} binding;

typedef struct {
    const clf_tile *tile;
    clf_lane *lane;
    clf_traffic *traffic;
    binding bindings[CLF_MAX_BUFFERS];
    clf_buffer *borrowed[CLF_MAX_BUFFERS];
} execution;

/* The host memory from the first piece to the last. */
static clf_host_span host_hull(const binding *bound) {
    clf_host_span first = bound->host[0], last = bound->host[bound->region.count - 1];
    first.bytes = (size_t)(last.data - first.data) + last.bytes;
    return first;
}

static placing place_host_data(const binding *bound, const clf_traits *traits) {
    return traits->shares_memory && host_hull(bound).bytes <= traits->max_buffer ? WRAPPED : POOLED;
}

static binding describe_operand(const clf_tile *tile, unsigned index) {
    const clf_operand *operand = &tile->job->task->operands[index];
    binding bound = {
        .written = operand->written,
        .storage = operand->array.storage,
        .region = tile->plan.regions[index],
        .element_size = clf_type_size(operand->array.type),
    };
    size_t packed = 0;
    for (unsigned p = 0; p < bound.region.count; p++) {
        clf_range piece = bound.region.pieces[p];
        bound.host[p] = tile->parcels[index] ? (clf_host_span){tile->parcels[index]->data + packed,
                                                               clf_range_size(piece), NULL}
                                             : clf_storage_span(bound.storage, piece);
        packed += clf_range_size(piece);
    }
    bool in_slab = tile->job->parts[tile->device->index].in_slab[index];
    bound.place = in_slab ? IN_SLAB : place_host_data(&bound, &tile->device->traits);
    return bound;
}

static void describe(execution *run) {
    const clf_tile *tile = run->tile;
    const clf_task *task = tile->job->task;
    for (unsigned i = 0; i < task->operand_count; i++)
        run->bindings[i] = describe_operand(tile, i);
    for (unsigned i = CLF_CONSTANTS; i < CLF_MAX_BUFFERS; i++) {
        size_t bytes = i < CLF_SCRATCH ? task->constant_bytes : tile->plan.scratch[i - CLF_SCRATCH];
        if (bytes)
            run->bindings[i] =
                (binding){.place = POOLED, .region = {1, {{0, bytes}}}, .element_size = 1};
    }
    if (task->constant_bytes) {
        binding *constants = &run->bindings[CLF_CONSTANTS];
        constants->host[0] = (clf_host_span){task->constants, task->constant_bytes, NULL};
        constants->place = place_host_data(constants, &tile->device->traits);
    }
}

static void set_start(binding *bound, unsigned piece, size_t offset) {
    bound->starts.s[piece] = (cl_long)(offset / bound->element_size);
}

/* Borrows the pooled buffers, and sends those that kernels read. */
static bool upload(execution *run, clf_error **error) {
    size_t sizes[CLF_MAX_BUFFERS];
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        sizes[i] = run->bindings[i].place == POOLED ? clf_region_size(&run->bindings[i].region) : 0;
    if (!clf_pool_borrow(&run->lane->device->pool, sizes, CLF_MAX_BUFFERS, run->borrowed, error))
        return false;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
        binding *bound = &run->bindings[i];
        if (bound->place != POOLED)
            continue;
        bound->memory = run->borrowed[i]->memory;
        if (i >= CLF_SCRATCH && run->tile->plan.zeroes_scratch &&
            !clf_zero_on_device(run->lane, bound->memory, sizes[i], error))
            return false;
        size_t offset = 0;
        for (unsigned p = 0; !bound->written && p < bound->region.count; p++) {
            clf_host_span span = bound->host[p];
            set_start(bound, p, offset);
            if (span.data && !clf_upload(run->lane, span, bound->memory, offset, error))
                return false;
            offset += span.bytes;
        }
        run->traffic->in += offset;
    }
    return true;
}

static bool bind_in_place(const execution *run, binding *bound, clf_error **error) {
    if (bound->place == WRAPPED) {
        for (unsigned p = 0; p < bound->region.count; p++)
            set_start(bound, p, (size_t)(bound->host[p].data - bound->host[0].data));
        bound->memory = clf_wrap(run->lane, host_hull(bound), bound->written, error);
        return bound->memory != NULL;
    }
    if (bound->place != IN_SLAB)
        return true;
    const clf_slab *slab = &bound->storage->slabs[run->lane->device->index];
    bound->memory = slab->buffer->memory;
    for (unsigned p = 0; p < bound->region.count; p++) {
        clf_range piece = bound->region.pieces[p];
        set_start(bound, p, piece.begin - slab->extent.begin);
        if (!bound->written &&
            !clf_resident_fill(bound->storage, run->lane, piece, run->traffic, error))
            return false;
    }
    return true;
}

static bool launch(const execution *run, cl_program program, const clf_pass *pass,
                   clf_error **error) {
    clf_kernel_argument arguments[2 * CLF_MAX_ARGUMENTS];
    unsigned count = 0;
    for (unsigned i = 0; i < pass->argument_count; i++) {
        const clf_argument *argument = &pass->arguments[i];
        const binding *bound = &run->bindings[argument->buffer];
        if (argument->size) {
            arguments[count++] = (clf_kernel_argument){argument->value, argument->size};
            continue;
        }
        arguments[count++] = (clf_kernel_argument){&bound->memory, sizeof(cl_mem)};
        if (bound->storage)
            arguments[count++] = (clf_kernel_argument){&bound->starts, sizeof bound->starts};
    }
    return clf_lane_launch(run->lane, program, pass->kernel, &pass->grid, arguments, count, error);
}

static bool enqueue_passes(execution *run, cl_program program, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < CLF_MAX_BUFFERS; i++)
        ok = bind_in_place(run, &run->bindings[i], error);
    for (unsigned i = 0; ok && i < run->tile->plan.pass_count; i++)
        ok = launch(run, program, &run->tile->plan.passes[i], error);
    for (unsigned i = 0; ok && i < CLF_MAX_BUFFERS; i++) {
        const binding *bound = &run->bindings[i];
        if (bound->place == WRAPPED && bound->written)
            ok = clf_download(run->lane, bound->memory, 0, bound->host[0], error);
    }
    return ok;
}

/* With only pooled buffers the passes are left running, to overlap other lanes' work. */
static bool compute(execution *run, cl_program program, clf_error **error) {
    clf_device *device = run->lane->device;
    bool exclusive = device->traits.kind == CLF_DEVICE_CPU;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        exclusive |= run->bindings[i].place == WRAPPED || run->bindings[i].place == IN_SLAB;
    if (!exclusive)
        return enqueue_passes(run, program, error);

    pthread_mutex_lock(&device->exclusive);
    bool ok = enqueue_passes(run, program, error);
    ok &= clf_lane_finish(run->lane, error);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        if (run->bindings[i].place == WRAPPED && run->bindings[i].memory)
            clf_unwrap(run->bindings[i].memory);
    pthread_mutex_unlock(&device->exclusive);
    return ok;
}

static bool download(const execution *run, clf_error **error) {
    for (unsigned i = 0; i < CLF_MAX_OPERANDS; i++) {
        const binding *bound = &run->bindings[i];
        if (bound->place != POOLED || !bound->written)
            continue;
        if (!clf_download(run->lane, bound->memory, 0, bound->host[0], error))
            return false;
        run->traffic->out += bound->host[0].bytes;
    }
    return true;
}

bool clf_execute(const clf_tile *tile, clf_lane *lane, cl_program program, clf_error **error) {
    if (!clf_lane_open(lane, error))
        return false;
    execution run = {
        .tile = tile, .lane = lane, .traffic = &tile->job->traffic[lane->device->index]};
    describe(&run);
    bool ok = upload(&run, error) && compute(&run, program, error) && download(&run, error);
    ok &= clf_lane_finish(lane, error);
    clf_pool_return(&lane->device->pool, run.borrowed, CLF_MAX_BUFFERS);
    return ok;
}
