/* The rounds of a distance transform, and the passes of distance.cl that they are made of. */
#ifndef CLF_OPS_SEGMENT_TRANSFORM_H
#define CLF_OPS_SEGMENT_TRANSFORM_H

#include "ops/segment/bands.h"
#include "ops/segment/lines.h"

#define CLF_PARABOLA_BYTES 16
#define CLF_TRANSFORM_ARGUMENTS 18

/* The scratch buffers. */
enum {
    CLF_NEAREST,
    CLF_SITES,
    CLF_SPARE
};

/* The places of a line's first zero and of its last, each plus 1, or else 0. */
typedef struct {
    uint32_t first, last;
} clf_ends;

/* What all the rounds of a job have in common. */
typedef struct {
    clf_array images[5]; /* The source, any distances, and then any indices along each axis. */
    unsigned image_count, indices;
    int first_axis;
    bool has_distances, is_sampled;
    double sampling[CLF_BAND_AXES];
    clf_bands bands;       /* Of the last round. Each has whole slices along the first axis. */
    size_t panel_elements; /* That suit the devices, or 0 if a band is worked on whole. */
} clf_transform;

typedef struct {
    clf_band_task base;
    clf_transform transform;
    bool finds_ends;
    clf_argument arguments[CLF_TRANSFORM_ARGUMENTS];
} clf_transform_task;

static inline size_t clf_transform_slice(const clf_transform *transform) {
    return clf_bands_pitch(&transform->bands, transform->first_axis);
}

/* The round whose partials have the ends of each line of the first axis, in each of `bands`. Those
 * are the transform's own, or else parts of one slice each. */
clf_transform_task *clf_ends_round(const clf_transform *transform, const clf_bands *bands,
                                   clf_error **error);

/* The last round, on whole bands. `table` has the ends outside each, or is NULL if no volume is
 * cut. */
clf_transform_task *clf_whole_round(const clf_transform *transform, const clf_array *table,
                                    clf_error **error);

/* Starts a round in `op`, which is zeros but for `finds_ends`. Its only operand so far is the
 * source. */
void clf_transform_task_init(clf_transform_task *op, const clf_transform *transform,
                             const clf_bands *bands);

/* Appends the outputs to the operands. */
void clf_transform_add_outputs(clf_transform_task *op);

/* As PARAMETERS in distance.cl, given the operands of the table and of the first output. */
void clf_transform_arguments(const clf_transform *transform, unsigned table, unsigned outputs,
                             clf_argument *arguments);

/* Sets the program, and the costs of the first `count` operands as whole bands. Returns NULL, or
 * why the device can't run the task. */
const char *clf_transform_variant(const clf_transform_task *op, unsigned count,
                                  const clf_traits *device, clf_variant *variant);

/* What one band needs of CLF_SPARE along a later axis: a stack for each of a CPU's work-items, or
 * else the guides. */
size_t clf_spare_bytes(const clf_bands *bands, const clf_traits *device, int axis);

/* Appends the one pass along the first axis. Each band has so many `lines` in each volume. */
void clf_add_sweep(clf_tile_plan *plan, const clf_traits *device, clf_band_kernel kernel,
                   size_t lines, const clf_line_frame *frame);

unsigned clf_count_passes_along(const clf_bands *bands, const clf_traits *device, int axis);

/* Appends the passes along the frame's axis, which is a later one. */
void clf_add_passes_along(clf_tile_plan *plan, const clf_traits *device,
                          const clf_argument *arguments, clf_line_frame frame);

#endif
