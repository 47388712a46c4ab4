/* A stage is one program: a window or none, and then any pointwise steps. It reads the input, or
 * what the stage before it left in scratch memory. */
#ifndef CLF_OPS_FILTER_STAGE_H
#define CLF_OPS_FILTER_STAGE_H

#include "ops/filter/geometry.h"
#include "plan/traits.h"

typedef struct clf_stage clf_stage;

#define CLF_STAGE_KERNELS 2

typedef struct {
    const char *name;
    size_t value;
} clf_macro;

/* The most that a window's blocking has. */
#define CLF_WINDOW_MACROS 2

/* How a stage runs on one device. */
typedef struct {
    clf_kernel_shape shape;
    const char *kernels[CLF_STAGE_KERNELS]; /* The second may be NULL. */
    size_t group, lanes, run;
    size_t strips, strip_width, band_rows, anchor;
    size_t flat_parts;   /* If not 0, the rows are one run of elements, cut into so many. */
    size_t spare_row;    /* Bytes for each row, that live between its kernels. */
    size_t loops;        /* About how many iterations a work-item has. */
    clf_macro macros[8]; /* Any that are unused come last, and have no name. */
} clf_blocking;

/* Only the size and number of parts may depend on `rows`, which the pass makes. */
typedef clf_blocking clf_blocker(const clf_stage *stage, const clf_traits *device, size_t rows);

struct clf_stage {
    clf_step_kind kind;
    clf_blocker *block;
    size_t length[3], channels; /* A stage that goes along z alone sees each plane as a row. */
    size_t step_rows, inputs;
    size_t size[3];
    size_t reach; /* The steps of the task that its window takes in on each side. */
    bool unrolls, skips_zeros;
    bool has_gamma;
    bool ends_in_sobel; /* It is a Gaussian for GPUs, whose size takes in Sobel's too. */
    bool rounds;        /* It is a box that gives the output's integers by itself. */
    clf_type in, work, real, out;
    size_t weights; /* The byte at which they start, among those of all the stages. */
    char *text;
};

clf_blocker clf_gaussian_blocking, clf_window_blocking, clf_map_blocking;

static inline size_t clf_stage_row(const clf_stage *stage) {
    return stage->length[CLF_X] * stage->channels;
}

static inline size_t clf_stage_area(const clf_stage *stage) {
    return stage->size[CLF_Z] * stage->size[CLF_Y] * stage->size[CLF_X];
}

static inline bool clf_stage_uses_table(const clf_stage *stage) {
    return stage->has_gamma && stage->inputs == 1 && clf_type_size(stage->in) == 1;
}

static inline bool clf_step_is_fold(clf_step_kind kind) {
    return kind == CLF_STEP_BOX || kind == CLF_STEP_ERODE || kind == CLF_STEP_DILATE;
}

/* The elements of `type` in a CPU's vector. OpenCL's functions of f64 take at most 16. */
static inline size_t clf_stage_lanes(const clf_stage *stage, const clf_traits *device,
                                     clf_type type) {
    size_t lanes = (device->vector_bytes >= 64 ? 64 : 32) / clf_type_size(type);
    return stage->real == CLF_F64 ? clf_min(lanes, 16) : lanes;
}

/* Each band loads its halo again, so a CPU has just enough of them to keep its cores even. */
static inline size_t clf_cpu_band_rows(const clf_stage *stage, const clf_traits *device,
                                       size_t strips, size_t rows) {
    size_t bands = clf_divide_up(16 * (size_t)clf_max(device->compute_units, 1), strips);
    return clf_max(clf_divide_up(rows, bands), clf_max(stage->size[CLF_Y] - 1, 1));
}

#endif
