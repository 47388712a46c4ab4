/* A stage is one program: a window or none and then any pointwise steps, or else a formula. It
 * reads inputs, or what earlier stages left in scratch memory. */
#ifndef CLF_OPS_FILTER_STAGE_H
#define CLF_OPS_FILTER_STAGE_H

#include "ops/filter/formula.h"
#include "ops/filter/geometry.h"
#include "runtime/tuning/config.h"

#include <math.h>

#define CLF_STAGE_KERNELS 2

typedef struct {
    const char *name;
    size_t value;
} clf_macro;

/* The most macros that clf_window_skeleton puts in a blocking. */
#define CLF_WINDOW_MACROS 2

/* The index of each of a stage's knobs in a clf_choice. */
enum {
    CLF_KNOB_METHOD,
    CLF_KNOB_ROWS,
    CLF_KNOB_GROUP,
    CLF_KNOB_RUN,
    CLF_KNOB_STRIP,
    CLF_KNOB_VECTOR,
    CLF_KNOB_BANDS,
};

/* The Gaussian's kernels for CPUs. Stored files have these numbers. */
enum {
    CLF_METHOD_RING = 1,
    CLF_METHOD_SQUARES = 2,
};

/* How a stage runs on one device. */
typedef struct {
    clf_kernel_shape shape;
    const char *kernels[CLF_STAGE_KERNELS]; /* The second may be NULL. */
    size_t group, components, run;
    size_t strips, strip_width, band_rows, anchor;
    /* If not 0, the rows are taken as one run of elements, which is cut into this many parts. */
    size_t flat_parts;
    size_t part_items;    /* If not 0, a part has so many work-items, and not a whole group. */
    size_t most_groups;   /* If not 0, the work-groups take turns at the parts. */
    size_t spare_row;     /* Bytes that its first kernel leaves for its second, for each row. */
    size_t spare_bytes;   /* Those that it needs besides, whatever the rows. */
    size_t loops;         /* About how many iterations a work-item has. */
    clf_macro macros[9];  /* Any that are unused come last, and have no name. */
    clf_choice choice;    /* The values of the knobs that were used. */
    bool divides_exactly; /* Its quotients and square roots are to be rounded correctly. */
    bool is_fixed;        /* It has no knobs. */
} clf_blocking;

/* `rows` is how many the pass makes. Only the size and the number of parts may depend on it, since
 * the program is built once. A 0 in `wanted` leaves that knob to the blocker. */
typedef clf_blocking clf_blocker(const clf_stage *stage, const clf_traits *device,
                                 const clf_choice *wanted, size_t rows);

/* A set of kernels, one for each shape of device, into which a filter's own code fits. */
struct clf_skeleton {
    clf_blocker *block;
    /* Lists what can be tuned in the kernel for CPUs or for GPUs. */
    void (*list_knobs)(const clf_stage *stage, const clf_traits *device, clf_knob *list);
};

extern const clf_skeleton clf_window_skeleton, clf_gaussian_skeleton;

/* What a filter may change in the blocking of clf_window_skeleton. */
struct clf_window_hints {
    size_t run;          /* The rows that a work-item makes at once, unless that is tuned. */
    bool is_run_fixed;   /* The source or the result depends on the run, so it is never tuned. */
    size_t vector_bytes; /* On a CPU, unless that is tuned; 0 for the device's own width. */
    size_t sweeps;       /* How often the plain kernel goes through the window. */
};

/* What a convolution adds up. convolve.cl explains these. */
typedef struct {
    bool are_mirrored[3], are_relative, are_scaled, skip_zeros;
    bool are_exact; /* Every partial sum is an integer that the arithmetic holds. */
    size_t batch;   /* The terms in each partial sum, or 0 for one sum of all. */
} clf_terms;

/* The elements of a window that count. It is all zeros for a plain box. */
typedef struct {
    const bool *members; /* The step's, or NULL for all. It is valid only while stages are added. */
    bool is_flipped, has_heights;
    size_t count, chords;
    size_t layers, visits; /* If it goes by layers.h: those, and all their rows and columns. */
} clf_footprint;

struct clf_stage {
    const clf_step_kind *kind;
    unsigned sources[CLF_MAX_SOURCES], source_count, target; /* The numbers of values. */

    bool has_depth, is_along_z; /* One that goes along z alone sees each slice as a row. */
    /* Channels matter only to a window that crosses pixels, and without them programs are fewer. */
    bool joins_channels;
    size_t length[3], channels;
    size_t slice_rows, inputs;
    size_t thin_row; /* The elements in a row of the whole array, if that is thin; or else 0. */

    size_t size[3], before[3];
    clf_border borders[3];
    int64_t outside; /* Its first bytes are the constant border's value, of the type `in`. */
    clf_formula_needs needs; /* If it is a formula. */
    clf_terms terms;
    clf_footprint footprint;
    size_t rank;     /* Of a median or a rank filter. */
    bool is_general; /* Its program is general.cl. */
    bool unrolls;
    const clf_step_kind *costly; /* A pointwise step of the stage that `is_costly`, or NULL. */
    bool ends_in_sobel;          /* A Gaussian fused with Sobel's operator. `size` covers both. */
    /* The types of its input, of its window's arithmetic, of that result, of its pointwise steps'
     * arithmetic, and of its output. */
    clf_type in, work, value, real, out;
    size_t weights; /* The offset in bytes of its weights, among those of all the stages. */
    char *text;
    unsigned idle_shapes; /* A bit for each shape of device that runs the other version of the task:
                             fused, or not. */
    clf_config config;
};

extern const clf_tunable clf_stage_tunable;

/* `rows` is as for a clf_blocker. */
clf_blocking clf_stage_blocking(const clf_stage *stage, const clf_traits *device, size_t rows);

/* Returns the knob's value, which it first sets to `usual` if it is 0. */
static inline size_t clf_settle_knob(clf_choice *choice, unsigned knob, size_t usual) {
    if (!choice->values[knob])
        choice->values[knob] = (unsigned)usual;
    return choice->values[knob];
}

static inline size_t clf_part_items(const clf_blocking *blocks) {
    return blocks->part_items ? blocks->part_items : blocks->group;
}

/* Whether a window is small enough to be straight code. */
static inline bool clf_window_unrolls(size_t height, size_t width) {
    return height * width <= 81;
}

static inline size_t clf_stage_row(const clf_stage *stage) {
    return stage->length[CLF_X] * stage->channels;
}

/* The elements that its window takes in beside a row, on both sides together. */
static inline size_t clf_stage_row_halo(const clf_stage *stage) {
    return (stage->size[CLF_X] - 1) * stage->channels;
}

static inline size_t clf_stage_area(const clf_stage *stage) {
    return stage->size[CLF_Z] * stage->size[CLF_Y] * stage->size[CLF_X];
}

/* The elements of its window that count. */
static inline size_t clf_stage_members(const clf_stage *stage) {
    return stage->footprint.count ? stage->footprint.count : clf_stage_area(stage);
}

/* The longer side of its window along CLF_Z, CLF_Y or CLF_X. */
static inline size_t clf_stage_radius(const clf_stage *stage, unsigned direction) {
    return clf_max(stage->before[direction], stage->size[direction] - 1 - stage->before[direction]);
}

/* What its window takes in on each side: of slices, or within a slice along CLF_Y or CLF_X. */
static inline size_t clf_stage_reach(const clf_stage *stage, unsigned direction) {
    bool rows_are_slices = !stage->has_depth || stage->is_along_z;
    if (direction == CLF_X || !rows_are_slices)
        return clf_stage_radius(stage, direction);
    return direction == CLF_Z ? clf_stage_radius(stage, CLF_Y) : 0;
}

/* Sets its lengths, for the whole array or for one block. Its program does not depend on them. */
static inline void clf_stage_measure(clf_stage *stage, const clf_geometry *geometry) {
    const size_t *length = geometry->length;
    size_t row = length[CLF_X] * (stage->joins_channels ? geometry->channels : 1);
    stage->channels = stage->joins_channels ? 1 : geometry->channels;
    stage->slice_rows = stage->is_along_z ? 1 : geometry->slice_rows;
    stage->length[CLF_Z] = stage->is_along_z ? 1 : length[CLF_Z];
    stage->length[CLF_Y] = length[stage->is_along_z ? CLF_Z : CLF_Y];
    stage->length[CLF_X] = row * (stage->is_along_z ? geometry->slice_rows : 1);
}

/* The pixels in each piece of a long window, for make_line in fold.cl. */
static inline clf_macro clf_piece_macro(const clf_stage *stage) {
    size_t across = stage->size[CLF_X];
    return (clf_macro){"PIECE", across > 9 ? (size_t)sqrt((double)across) : 1};
}

static inline bool clf_stage_uses_table(const clf_stage *stage) {
    return stage->costly && stage->inputs == 1 && clf_type_size(stage->in) == 1;
}

/* Of a CPU's vectors, unless that is tuned. */
static inline size_t clf_vector_bytes(const clf_traits *device) {
    return device->vector_bytes >= 64 ? 64 : 32;
}

/* The elements of `type` in a CPU's vector. OpenCL's functions of f64 take at most 16. */
static inline size_t clf_stage_components(const clf_stage *stage, const clf_traits *device,
                                          clf_choice *choice, clf_type type) {
    size_t bytes = clf_settle_knob(choice, CLF_KNOB_VECTOR, clf_vector_bytes(device));
    size_t components = bytes / clf_type_size(type);
    return stage->real == CLF_F64 ? clf_min(components, 16) : components;
}

/* The device, with the local memory that a work-group should keep to. One that offers 64 KiB, as
 * AMD's and Intel's do, offers all of a compute unit's, and is idle at every barrier unless a
 * second work-group fits. */
static inline clf_traits clf_sharing_local_memory(const clf_traits *device) {
    clf_traits shared = *device;
    if (shared.local_memory >= (size_t)64 * 1024)
        shared.local_memory /= 2;
    return shared;
}

/* For a GPU's kernel that takes the place of window_gpu.cl, and has no knobs. A work-group makes
 * `run` rows of a strip. */
static inline clf_blocking clf_apart_blocking(const clf_stage *stage, size_t group, size_t run,
                                              size_t strip) {
    return (clf_blocking){.shape = CLF_SHAPE_GPU,
                          .group = group,
                          .components = 1,
                          .run = run,
                          .strips = clf_divide_up(clf_stage_row(stage), strip),
                          .strip_width = strip,
                          .band_rows = run,
                          .macros = {{"STRIP", strip}, {"FOLDS_APART", 1}},
                          .is_fixed = true};
}

/* Each band loads its halo again, so a CPU has just enough of them to keep its cores even. */
static inline size_t clf_cpu_band_rows(const clf_stage *stage, const clf_traits *device,
                                       clf_choice *choice, size_t strips, size_t rows) {
    size_t each = clf_settle_knob(choice, CLF_KNOB_BANDS, 16);
    size_t bands = clf_divide_up(each * clf_max(device->compute_units, 1), strips);
    return clf_max(clf_divide_up(rows, bands), clf_max(stage->size[CLF_Y] - 1, 1));
}

#endif
