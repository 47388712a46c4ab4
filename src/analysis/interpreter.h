/* The state of the abstract interpreter, which runs a slice once for all the work-items of a zone.
 *
 * A zone is consecutive units. An integer is a form that is exact modulo 2^width, so arithmetic
 * needs no assumption about overflow. Only where a number is read, as by a comparison or an
 * address, must the form be shown to fit its type. A pointer is a set of objects and such a form.
 */
#ifndef CLF_ANALYSIS_INTERPRETER_H
#define CLF_ANALYSIS_INTERPRETER_H

#include "analysis/footprint.h"
#include "analysis/inference.h"

#define CLF_MAX_STORES 64
#define CLF_MAX_SEAMS 32

/* A pointer has a bit for each object that it may point into, and these. */
#define CLF_POINTS_NOWHERE ((uint64_t)1 << 61)
#define CLF_POINTS_ELSEWHERE ((uint64_t)1 << 62)
#define CLF_POINTS_ANYWHERE ((uint64_t)1 << 63)
_Static_assert(CLF_MAX_OBJECTS <= 61, "objects have the bits below those");

/* The facts from `first` up to `end` hold if something is so. */
typedef struct {
    const clf_fact *first, *end;
    bool is_exact; /* And it is so if they hold. */
    bool is_impossible;
} clf_condition;

typedef struct {
    clf_form form;
    uint64_t objects;
    const clf_condition *when; /* For a flag, what holds if it is 0, and if it is not. Or NULL. */
    /* Symbols for its value as unsigned and as signed, made when the form did not fit. Or 0. */
    clf_symbol stand_ins[2];
} clf_value;

/* What is known of the work-items that come one way. */
typedef struct clf_path {
    const clf_fact *facts;

    /* If it is exact, every combination of free symbols that meets the conditions does come. */
    bool is_exact;
    const clf_fact *conditions;

    /* A branch divides a path's weight between its sides. Where the weights that meet again add up
     * to that of their fork, so do the work-items, and the path is as exact as it was there. */
    const struct clf_path *fork;
    unsigned fork_count;
    uint64_t weight;

    uint64_t stored; /* A bit for each of the interpreter's stores that is surely behind it. */
} clf_path;

/* A path that has jumped to a block, with a value for each of the block's phis. */
typedef struct clf_arrival {
    struct clf_arrival *next;  /* At the same block. */
    struct clf_arrival *older; /* At any block. */
    uint32_t block;
    clf_path path;
    clf_value phis[];
} clf_arrival;

typedef struct {
    uint64_t object; /* Its bit. */
    uint64_t bytes;
    clf_form offset;
} clf_store;

typedef struct {
    const clf_call *call;
    const clf_slice *slice;
    unsigned slice_index;
    const size_t *local;
    uint64_t arrays, null_arrays; /* Bits of objects. */
    clf_form global_ids[3], local_ids[3], group_ids[3];

    clf_solver solver;
    clf_value *values;      /* For each instruction. */
    clf_arrival **arrivals; /* For each block, and then for the kernel's end. */
    clf_arrival *newest;
    clf_path path;
    unsigned store_count;
    clf_store stores[CLF_MAX_STORES];

    /* If not 0, this is the counter of a loop whose length is being guessed. Nothing is then taken
     * to wrap, and nothing is recorded. */
    clf_symbol guessing;

    clf_footprint *footprint;
    size_t touch_capacity, sure_capacity;

    /* Units at which the zone could be divided, so that some comparison is decided in each part. */
    clf_range zone;
    unsigned seam_count;
    size_t seams[CLF_MAX_SEAMS];
} clf_interpreter;

static inline bool clf_has_stopped(const clf_interpreter *run) {
    return run->solver.budget < 0 || run->footprint->obstacle;
}

/* A pointer's offset has 64 bits. */
static inline unsigned clf_width_of(const clf_interpreter *run, uint32_t value) {
    unsigned width = run->slice->instructions[value].width;
    return width ? width : 64;
}

static inline clf_value clf_value_of(clf_form form) {
    return (clf_value){.form = form};
}

static inline void clf_add_rounds(clf_interpreter *run, clf_wide rounds) {
    run->footprint->rounds = (uint64_t)clf_wide_min(run->footprint->rounds + rounds, UINT64_MAX);
}

#endif
