/* Every operation is a task: a number of steps, and pure functions that say what a device needs in
 * order to run some of them. The engine knows nothing else about it. */
#ifndef CLF_RUNTIME_TASK_H
#define CLF_RUNTIME_TASK_H

#include "plan/tiling.h"
#include "runtime/array.h"

#define CLF_MAX_OPERANDS 4
#define CLF_MAX_PASSES 4
#define CLF_MAX_ARGUMENTS 8

/* A tile's buffers are numbered: one for each operand, the task's constants, and then scratch. */
#define CLF_CONSTANTS CLF_MAX_OPERANDS
#define CLF_SCRATCH (CLF_CONSTANTS + 1)

typedef struct {
    const char *name;
    clf_array array;
    bool written; /* Then a tile writes all of its region, which is one piece, and reads none. */
} clf_operand;

/* The form that a task takes on one device. */
typedef struct {
    const char *source; /* Static. */
    char options[256];
    clf_cost buffers[CLF_MAX_BUFFERS];
    size_t max_steps; /* In one tile. */
} clf_variant;

/* An operand's buffer becomes two parameters of the kernel: a pointer, and a `long4` that holds the
 * index at which each piece of the tile's region starts. */
typedef struct {
    unsigned buffer;
    size_t size; /* If not 0, the argument is this many bytes of `value`, and not a buffer. */
    char value[64];
} clf_argument;

typedef struct {
    const char *kernel; /* Static. */
    clf_grid grid;
    unsigned argument_count;
    clf_argument arguments[CLF_MAX_ARGUMENTS];
} clf_pass;

typedef struct {
    clf_region regions[CLF_MAX_OPERANDS];          /* Bytes of each operand; none is empty. */
    size_t scratch[CLF_MAX_BUFFERS - CLF_SCRATCH]; /* Bytes that live for the tile. */
    bool zeroes_scratch;
    unsigned pass_count;
    clf_pass passes[CLF_MAX_PASSES];
} clf_tile_plan;

/* An operation allocates a struct that starts with this, and that free() can release. */
typedef struct clf_task {
    atomic_uint references;
    size_t steps, grain; /* Tiles start at multiples of the grain. */
    unsigned operand_count;
    clf_operand operands[CLF_MAX_OPERANDS];
    void *constants; /* Bytes that every tile gets. */
    size_t constant_bytes;

    /* Returns NULL, or else a static phrase that says why the device can't run the task. */
    const char *(*variant)(const struct clf_task *task, const clf_traits *device,
                           clf_variant *variant);

    /* Fills in a plan that starts as zeros. More steps never touch less of an operand. */
    void (*plan)(const struct clf_task *task, const clf_traits *device, clf_range steps,
                 clf_tile_plan *plan);
} clf_task;

struct clf_launch {
    clf_fleet *fleet;
    clf_task *task;
    size_t fixed_steps;
};

/* Checks the task's operands, and takes the task over whether or not it succeeds. */
clf_launch *clf_launch_from_task(clf_task *task, clf_error **error);

clf_task *clf_task_retain(clf_task *task);
void clf_task_release(clf_task *task);

/* The task's plan, with its regions in bytes of each operand's storage. */
void clf_task_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                   clf_tile_plan *plan);

static inline clf_use clf_operand_use(const clf_operand *operand) {
    return clf_storage_use(operand->array.storage, operand->array.bytes, operand->written);
}

#endif
