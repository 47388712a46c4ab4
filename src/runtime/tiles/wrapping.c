#include "runtime/tiles/wrapping.h"

#include "base/copy.h"

static void prime(const clf_binding *binding) {
    clf_host_span span = binding->host[0];
    if (clf_binding_starts_as_zeros(binding))
        clf_copy_in_parallel(span.data, NULL, span.bytes);
    if (binding->access != CLF_SEEDED)
        return;
    clf_host_span seed = binding[-1].host[0];
    if (clf_rows_have_gaps(seed.rows, seed.bytes))
        clf_rows_gather(span.data, seed.data, seed.rows, 0, seed.bytes);
    else
        clf_copy_in_parallel(span.data, seed.data, span.bytes);
}

void clf_prime_on_host(const clf_tile *tile, const clf_binding *bindings) {
    for (unsigned i = 0; i < clf_task_buffer_count(tile->job->task); i++)
        if (bindings[i].place == CLF_WRAPPED)
            prime(&bindings[i]);
}

/* Only express tiles of one device run side by side. Each is a whole job, so nothing writes what it
 * reads, but another job may write between its pieces. */
static clf_wrap_mode mode_of(const clf_tile *tile, const clf_binding *bindings, unsigned index) {
    const clf_task *task = tile->job->task;
    if (bindings[index].access != CLF_READ ||
        (index < task->operand_count && task->operands[index].isolated))
        return CLF_WRAP_WRITTEN;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (bindings[i].region.count > 1)
            return CLF_WRAP_READ;
    return tile->is_express ? CLF_WRAP_SHARED : CLF_WRAP_READ;
}

/* The first binding that has the same buffer as the one at `index`, which may be that one. */
static unsigned first_sharer(const clf_binding *bindings, unsigned index) {
    unsigned first = 0;
    while (bindings[first].place != CLF_WRAPPED ||
           bindings[first].wrap.data != bindings[index].wrap.data)
        first++;
    return first;
}

/* An express tile first tries a staging buffer, since to map a buffer would hold up the feeder. */
static void copy_instead(clf_tile *tile, unsigned index) {
    bool may_stage =
        tile->is_express && index < tile->job->task->operand_count && !tile->staging_buffers[index];
    tile->unwrappable[index] = !may_stage || !clf_tile_stage(tile, index);
}

bool clf_wrap_bindings(clf_tile *tile, const clf_binding *bindings, clf_wrap **wraps,
                       clf_bound *bound) {
    bool has_all = true;
    for (unsigned i = 0; i < clf_task_buffer_count(tile->job->task); i++) {
        const clf_binding *binding = &bindings[i];
        if (binding->place != CLF_WRAPPED)
            continue;
        unsigned first = first_sharer(bindings, i);
        if (first == i)
            wraps[i] = clf_wrap_take(tile->device, binding->wrap.data, binding->wrap.bytes,
                                     mode_of(tile, bindings, i));
        if (!wraps[first]) {
            copy_instead(tile, i);
            has_all = false;
            /* An ordinary tile repeats its uploads each time, so it finds all such buffers now. */
            if (tile->is_express)
                break;
            continue;
        }
        bound[i] = (clf_bound){wraps[first]->memory, .pitch = binding->host[0].rows.pitch};
        for (unsigned p = 0; p < binding->region.count; p++)
            bound[i].starts[p] = (size_t)(binding->host[p].data - binding->wrap.data);
    }
    return has_all;
}
