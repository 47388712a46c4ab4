/* General stages, whose programs take the window's size as data. One serves every size of its
 * filter, and gives the bits that the specialized programs give on the same device. */
#ifndef CLF_OPS_FILTER_GENERAL_H
#define CLF_OPS_FILTER_GENERAL_H

#include "ops/filter/stage.h"

#include "ops/filter/frame.h"
#include "ops/filter/general_frame.h"

/* A kind of filter's part in general.cl. */
struct clf_general_form {
    bool is_separable;        /* Its source has `make_columns`. */
    bool prepares_from_frame; /* Its source has `prepare_for`, and not `prepare`. */
    /* Writes its source, which follows general.cl. Only the stage's types may change it. */
    void (*write_source)(const clf_stage *stage, FILE *out);
    /* Sets its own fields of the frame. It may be NULL. */
    void (*describe)(const clf_stage *stage, const clf_traits *device, clf_general_frame *frame);
    unsigned sweeps_per_byte; /* If not 0, how often it goes through the window, for each byte. */
};

void clf_general_write(const clf_stage *stage, FILE *out);

/* Its `spare_bytes` are those of at least one work-group, however large the window. */
clf_blocking clf_general_blocking(const clf_stage *stage, const clf_traits *device);

clf_general_frame clf_general_frame_of(const clf_stage *stage, const clf_traits *device,
                                       const clf_frame *frame);

/* Whether the device can run the stage, with `memory` bytes for everything. */
bool clf_general_suits(const clf_stage *stage, const clf_traits *device, size_t memory);

/* The taps that the stage takes for each row, with its other work counted as taps too. */
double clf_general_row_taps(const clf_stage *stage);

#endif
