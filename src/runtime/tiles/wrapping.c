#include "runtime/tiles/wrapping.h"

#include "base/copy.h"
#include "device/packing.h"

/* An output that is wrapped has no gaps. */
static void prime(const clf_tile *tile, unsigned index, const clf_binding *binding) {
    if (binding->access == CLF_ZEROED)
        clf_copy_in_parallel(binding->host, NULL, binding->bytes);
    if (binding->access == CLF_MERGED)
        clf_merge_start(tile->job->task->operands[index].merge, binding->host, binding->bytes);
    if (binding->access != CLF_SEEDED || binding->host == clf_binding_source(binding)->host)
        return;
    char *to = binding->host;
    for (unsigned i = 0; i < clf_binding_boxes(clf_binding_source(binding)); i++) {
        clf_host_span seed = clf_binding_on_host(clf_binding_source(binding), i);
        size_t bytes = clf_box_size(&seed.box);
        if (clf_box_has_gaps(&seed.box))
            clf_pack(to, seed.base, &seed.box, (clf_range){0, bytes});
        else
            clf_copy_in_parallel(to, clf_span_data(&seed), bytes);
        to += bytes;
    }
}

void clf_prime_on_host(const clf_tile *tile, const clf_binding *bindings) {
    for (unsigned i = 0; i < tile->buffer_count; i++)
        if (bindings[i].place == CLF_WRAPPED)
            prime(tile, i, &bindings[i]);
}

/* A wrap can be shared if none of its bytes changes meanwhile. Another tile of the job could change
 * some, and so could another job, in a region's gaps. */
static clf_wrap_mode mode_of(const clf_tile *tile, const clf_binding *bindings, unsigned index) {
    const clf_task *task = tile->job->task;
    if (bindings[index].access != CLF_READ ||
        (index < task->operand_count && task->operands[index].isolated))
        return CLF_WRAP_WRITTEN;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_region_has_gaps(bindings[i].region))
            return CLF_WRAP_READ;
    return clf_tile_is_whole_task(tile) ? CLF_WRAP_SHARED : CLF_WRAP_READ;
}

/* The first binding that has the same buffer as the one at `index`, which may be that one. */
static unsigned first_sharer(const clf_binding *bindings, unsigned index) {
    unsigned first = 0;
    while (bindings[first].place != CLF_WRAPPED ||
           bindings[first].wrap.data != bindings[index].wrap.data)
        first++;
    return first;
}

/* It goes on after a refusal, since a tile repeats its uploads each time that it is bound. */
bool clf_wrap_bindings(clf_tile *tile, clf_binding *bindings, clf_wrap **wraps) {
    bool has_all = true;
    for (unsigned i = 0; i < tile->buffer_count; i++) {
        clf_binding *binding = &bindings[i];
        if (binding->place != CLF_WRAPPED)
            continue;
        unsigned first = first_sharer(bindings, i);
        if (first == i)
            wraps[i] = clf_wrap_take(tile->device, binding->wrap.data, binding->wrap.bytes,
                                     mode_of(tile, bindings, i));
        tile->unwrappable[i] = !wraps[first];
        has_all &= !tile->unwrappable[i];
        binding->memory = wraps[first] ? wraps[first]->memory : NULL;
        binding->start = (size_t)(binding->host - binding->wrap.data);
    }
    return has_all;
}
