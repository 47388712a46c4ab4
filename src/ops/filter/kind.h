/* All that the library knows of one kind of filter. Each kind has a file, which holds its
 * clf_step_kind and its clf_chain_ function, and a row in the table in meson.build. No other code
 * asks which kind a step is. A field that a kind leaves out has the usual behaviour. */
#ifndef CLF_OPS_FILTER_KIND_H
#define CLF_OPS_FILTER_KIND_H

#include "runtime/tuning/config.h"

#include <clfleet/array.h>
#include <stdio.h>

typedef struct clf_step clf_step;
typedef struct clf_stage clf_stage;
typedef struct clf_stage_builder clf_stage_builder;
typedef struct clf_finisher clf_finisher;
typedef struct clf_general_form clf_general_form;
typedef struct clf_skeleton clf_skeleton;
typedef struct clf_window_hints clf_window_hints;

typedef struct {
    const char *name; /* Stored tuning is filed under it. */

    /* A pointwise step is an expression at the end of the stage before it. */

    /* Writes the OpenCL expression for the result, given the vector v<index>. */
    void (*write_expression)(clf_finisher *finisher, const clf_step *step, unsigned index,
                             FILE *out);
    bool gives_mask;     /* The result is u8, and not of the chain's real type. */
    bool is_costly;      /* Worth a lookup table for bytes, and wider vectors for floats. */
    bool needs_level;    /* Earlier rounds must find its level, which makes it a threshold. */
    bool joins_channels; /* The first stage does it while loading, so it has no expression. */

    /* A step with a window makes stages of its own. */

    /* Usually clf_add_whole_window, or for a fold clf_add_separable_window. */
    bool (*add_stages)(clf_stage_builder *builder, const clf_step *step);
    bool takes_anchor;      /* clf_chain_anchor can move the window. */
    bool takes_footprint;   /* clf_chain_footprint can leave elements out of it. */
    bool takes_heights;     /* clf_chain_heights can give them heights. */
    bool is_flipped;        /* An even window has more elements after its centre than before. */
    bool is_cut_to_image;   /* A window that is wider than the image is folded onto it. */
    bool skips_unit_window; /* A window of one element changes nothing, and needs no stage. */
    const char *area_noun;  /* If set, CLF_MAX_WINDOW_AREA applies, and its error uses this noun. */

    /* The kernels that those stages use. */

    const clf_skeleton *skeleton;
    /* Writes the stage's source, after filter.cl and points.cl and before `finish`. */
    bool (*write_source)(const clf_stage *stage, FILE *out, clf_error **error);
    bool only_compares; /* It works on ordered integers (order.cl), and keeps its input's type. */
    bool nan_is_least;  /* In that order. Otherwise NaN is the greatest value. */
    bool is_fold;       /* It combines the elements in any grouping (fold.cl). */
    /* It works down the columns and then along the rows, as with make_columns in window.cl. */
    bool goes_down_first;
    /* Changes the stage's `work` and `value` types. `direct_output` is the output's type if the
     * value goes straight there, and otherwise NULL. */
    void (*adjust_types)(clf_stage *stage, const clf_type *direct_output);
    void (*adjust_hints)(const clf_stage *stage, const clf_traits *device, clf_window_hints *hints);
    /* Its general kernel, or NULL if every size takes a build. */
    const clf_general_form *general;
} clf_step_kind;

/* The kinds that are named outside their own files. */
extern const clf_step_kind clf_gaussian_kind, clf_threshold_kind;

/* The kind of a stage that has no window, and only runs pointwise steps. */
extern const clf_step_kind clf_map_kind;

/* The kind of a stage that is a formula. */
extern const clf_step_kind clf_formula_kind;

#endif
