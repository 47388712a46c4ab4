/* What filters share on the host: an array seen as planes of rows, and a tile of those rows. */
#ifndef CLF_OPS_FILTER_H
#define CLF_OPS_FILTER_H

#include "ops/frame.h"
#include "plan/window.h"
#include "runtime/launch.h"

#include <clfleet/filters.h>

enum {
    CLF_FILTER_SRC,
    CLF_FILTER_DST
};

/* A step is one row. */
typedef struct {
    clf_task task;
    clf_window window;
    unsigned y_axis; /* The next axis, if there is one, is x; any after that are channels. */
    size_t width, channels, radius_x;
    clf_border border;
    clf_type real; /* The type of sums. */
} clf_filter;

/* How a kernel divides its tile among work-groups. */
typedef struct {
    size_t group; /* Work-items. */
    size_t strips, strip_width, band_rows;
} clf_filter_cut;

/* Checks the arrays and fills in everything but the radii and the task's functions and constants.
 * `filtered` says which axes the window extends along. */
bool clf_filter_init(clf_filter *filter, const clf_array *src, const clf_array *dst,
                     const bool *filtered, clf_border border, clf_error **error);

/* Sets the costs of the operands, the largest tile, and the options that filter.cl needs. Returns
 * the length of the options. */
size_t clf_filter_variant(const clf_filter *filter, const clf_filter_cut *cut, size_t lanes,
                          clf_variant *variant);

/* The arguments of a filter's kernel. An operand is a pointer and the starts of its pieces. */
#define CLF_FILTER_FRAME                                                                           \
    { .kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_frame) }
#define CLF_FILTER_BUFFER(index)                                                                   \
    { .kind = CLF_ARGUMENT_BUFFER, .buffer = (index) }
#define CLF_FILTER_OPERAND(index)                                                                  \
    CLF_FILTER_BUFFER(index), {                                                                    \
        .kind = CLF_ARGUMENT_STARTS, .buffer = (index)                                             \
    }

/* Sets the regions of a plan for `rows`, and adds a pass with a work-group for each band. The last
 * of `arguments`, which are static, is the frame. */
clf_pass *clf_filter_add_pass(const clf_filter *filter, const clf_filter_cut *cut, clf_range rows,
                              const char *kernel, const clf_argument *arguments,
                              unsigned argument_count, clf_tile_plan *plan);

#endif
