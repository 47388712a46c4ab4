/* Where each of a tile's buffers will be on its device. */
#ifndef CLF_RUNTIME_TILES_BINDING_H
#define CLF_RUNTIME_TILES_BINDING_H

#include "runtime/tiles/tile.h"

typedef enum {
    CLF_UNBOUND,
    CLF_POOLED,  /* In a borrowed buffer, with the region's pieces packed. */
    CLF_SHARED,  /* In a borrowed buffer that all the job's tiles on the device share. */
    CLF_WRAPPED, /* Where it is in host memory. */
    CLF_IN_SLAB, /* Where it is in the device's slab. */
} clf_placing;

typedef struct {
    clf_placing place;
    clf_access access;
    clf_storage *storage; /* NULL unless it is an operand's. */
    clf_region region;
    clf_host_span host[CLF_MAX_PIECES]; /* Scratch has none. */
    size_t bytes;                       /* Of the buffer after the lead, if it is borrowed. */
    bool is_window;
    size_t lead; /* Bytes of the buffer before the region, unless in a slab. */
    clf_host_span
        wrap; /* If it is wrapped, all that the buffer is. Inputs that overlap have one. */
} clf_binding;

static inline bool clf_binding_starts_as_zeros(const clf_binding *binding) {
    return binding->access == CLF_ZEROED || binding->access == CLF_SUMMED;
}

/* Fills in a binding for each of the tile's list of buffers. They start as zeros. */
void clf_bind(const clf_tile *tile, clf_binding *bindings);

/* Puts in staging buffers what an express tile can't wrap, since to map a buffer would hold up the
 * feeder. Returns false if that can't be done. */
bool clf_stage_unwrappable(clf_tile *tile);

#endif
