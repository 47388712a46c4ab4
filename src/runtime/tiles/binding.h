/* Where each of a tile's buffers will be on its device. */
#ifndef CLF_RUNTIME_TILES_BINDING_H
#define CLF_RUNTIME_TILES_BINDING_H

#include "runtime/tiles/tile.h"

typedef enum {
    CLF_UNBOUND,
    CLF_POOLED,  /* In a borrowed buffer, packed unless it keeps its gaps. */
    CLF_SHARED,  /* Likewise, in one that all the job's tiles on the device share. */
    CLF_WRAPPED, /* Where it is in host memory. */
    CLF_IN_SLAB, /* Where it is in the device's slab. */
} clf_placing;

typedef struct {
    char *data;
    size_t bytes;
} clf_wrap_extent;

typedef struct {
    clf_placing place;
    clf_access access;
    clf_storage *storage;     /* NULL unless it is an operand's. */
    const clf_region *region; /* Likewise. Any other buffer is one run of bytes. */
    size_t bytes;             /* Not counting gaps. */

    char *host;          /* Its first byte in host memory. Scratch has none. */
    bool is_staged;      /* That memory is the tile's own, and packed. */
    bool may_be_wrapped; /* As for a span. */
    bool keeps_gaps;     /* A user's kernel indexes it, so it lies as in the array. */

    size_t index;               /* The byte that such a kernel knows it to start at. */
    const clf_overrun *overrun; /* NULL unless its buffer has pads. */

    size_t lead;          /* Bytes of the buffer before the region, unless in a slab. */
    size_t slack;         /* Other bytes of a borrowed buffer that are not the region's. */
    size_t panel_bytes;   /* If not 0, a borrowed buffer has only so many, for one panel. */
    clf_wrap_extent wrap; /* If it is wrapped, all the buffer. Inputs that overlap have one. */

    /* These are set once it has its buffer. */
    cl_mem memory;
    size_t start; /* The byte of that at which the region starts. */
} clf_binding;

static inline unsigned clf_binding_boxes(const clf_binding *binding) {
    return binding->region ? binding->region->count : 1;
}

/* Whether the region is packed in its buffer. */
static inline bool clf_binding_is_packed(const clf_binding *binding) {
    if (binding->keeps_gaps)
        return false;
    return binding->place == CLF_WRAPPED ? binding->is_staged : binding->place != CLF_IN_SLAB;
}

/* Where one of its boxes is in host memory, and in its buffer. */
clf_host_span clf_binding_on_host(const clf_binding *binding, unsigned box);
clf_byte_box clf_binding_on_device(const clf_binding *binding, unsigned box);

/* The binding whose host memory has what this one starts as. A seed's comes just before. */
static inline const clf_binding *clf_binding_source(const clf_binding *binding) {
    return binding - (binding->access == CLF_SEEDED);
}

/* Where one of its source's boxes goes in its buffer. */
clf_byte_box clf_binding_to_load(const clf_binding *binding, unsigned box);

/* Fills in a binding for each of the tile's list of buffers. They start as zeros. */
void clf_bind(const clf_tile *tile, clf_binding *bindings);

/* Whether an operand would be copied to a borrowed buffer. */
bool clf_bind_would_copy(const clf_tile *tile, unsigned operand);

#endif
