/* A user's kernel as a task. */
#ifndef CLF_KERNEL_TASK_H
#define CLF_KERNEL_TASK_H

#include "kernel/declaration.h"

/* The operands for one array. */
typedef struct {
    unsigned tiled;     /* The operand whose buffer the kernel gets. */
    unsigned source;    /* The caller's input, or CLF_ZEROS. */
    clf_region owned;   /* All that tiles write, for an output. */
    clf_region touched; /* All that they read or write, if the operands are narrowed to it. */
} clf_array_operands;

typedef struct {
    clf_task task;
    clf_kernel *kernel;
    /* For each device, what it runs if not `kernel`. It may be NULL. */
    const clf_kernel **specializations;
    clf_config config; /* For the shape of a work-group, where any will do. */
    clf_declaration declared;
    clf_analysis *analysis;
    clf_array_operands arrays[CLF_MAX_ARRAYS];
    /* A bit for each of the kernel's arrays whose pointer the program moves. One that is used whole
     * needs no shift, and a loop over it runs 2% faster without. */
    uint32_t shifted;
    size_t alignment;   /* The most that any specialization needs. */
    size_t local_bytes; /* Of the arguments. */
    unsigned argument_count;
    clf_argument arguments[CLF_MAX_ARGUMENTS];
    char values[]; /* What the arguments point to. */
} clf_kernel_task;

/* A launch's make_task. The task is a copy, which later setters do not change. */
clf_task *clf_kernel_task_new(const clf_launch *launch, clf_error **error);

/* Likewise, but as one tile for each plane, or with the declarations trusted. */
clf_task *clf_kernel_task_unsplit(const clf_launch *launch, clf_error **error);
clf_task *clf_kernel_task_trusted(const clf_launch *launch, clf_error **error);

static inline const clf_partition *clf_kernel_partition(const clf_kernel_task *op, unsigned use) {
    return &op->analysis->verdict->arrays[use].partition;
}

/* The units that have those work-items of a plane. */
static inline clf_range clf_kernel_units(const clf_kernel_task *op, clf_range items) {
    size_t unit = op->analysis->verdict->cut.unit;
    return (clf_range){items.begin / unit, clf_divide_up(items.end, unit)};
}

/* The task's functions. */
const char *clf_kernel_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant);
void clf_kernel_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan);

#endif
