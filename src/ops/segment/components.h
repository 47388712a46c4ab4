/* The two rounds that find components. In each, the devices join the runs within every band. The
 * first sends back the bands' faces, and the second paints from a table that the host has made. An
 * image of one band has no seams, and can usually be painted in the first. */
#ifndef CLF_OPS_SEGMENT_COMPONENTS_H
#define CLF_OPS_SEGMENT_COMPONENTS_H

#include "ops/segment/bands.h"
#include "ops/segment/runs.h"

/* The first operands. Only a propagation may have a mask. */
enum {
    CLF_COMPONENTS_SRC,
    CLF_COMPONENTS_DST,
    CLF_COMPONENTS_MASK,
};

typedef struct {
    int mode, links; /* As in runs.h. */
    unsigned axes;
    bool seeds_border;
    uint8_t value;
} clf_component_rule;

typedef struct {
    clf_band_task base;
    clf_component_rule rule;
    unsigned images;        /* The operands that have the image's shape. */
    int words, face;        /* In the largest band, and in each of its faces. */
    clf_table_starts table; /* Of the second round. */
    clf_argument arguments[13];
} clf_component_task;

static inline bool clf_components_paints(const clf_component_task *op) {
    return !op->base.task.operands[CLF_COMPONENTS_DST].untiled;
}

/* Whether any link goes along CLF_PLANE, CLF_ROW or CLF_COLUMN. */
bool clf_links_cross(int links, int axis);

/* The first round, with no accumulator yet, and not sealed. `mask` may be NULL. */
clf_component_task *clf_components_find(clf_component_rule rule, const clf_array *src,
                                        const clf_array *mask, const clf_array *dst,
                                        clf_error **error);

/* The second, sealed. It takes over `table_starts`, whether or not this succeeds. */
clf_task *clf_components_paint(const clf_component_task *first, const clf_array *table,
                               size_t *table_starts, clf_error **error);

/* Each band's part of the first round's partial. */
size_t clf_components_partial_bytes(const clf_component_task *op);

#endif
