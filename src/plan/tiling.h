/* How large a device's tiles are, and how many it has under way at once. */
#ifndef CLF_PLAN_TILING_H
#define CLF_PLAN_TILING_H

#include "plan/range.h"
#include "plan/traits.h"

#define CLF_MAX_BUFFERS 104

/* With more queues than this, small kernels on an H200 overlap no further. */
#define CLF_MAX_EXPRESS_LANES 32

/* The tiles of a stream are in host memory too, which is what streaming is meant to save. */
#define CLF_STREAM_MEMORY (192 * CLF_MIB)

/* The largest power of two up to `most`, or 1 if that is 0. */
static inline size_t clf_power_of_two_within(size_t most) {
    size_t power = 1;
    while (power <= most / 2)
        power *= 2;
    return power;
}

/* The most bytes that a buffer takes for a tile. */
typedef struct {
    size_t fixed, per_step;
    size_t unused; /* Room that is never copied. */
    bool shared;   /* One such buffer serves all the device's tiles. */
} clf_cost;

static inline size_t clf_cost_bytes(clf_cost cost, size_t steps) {
    return cost.unused + cost.fixed + steps * cost.per_step;
}

/* How a job's data reaches a device, from the cheapest way to the most costly. */
typedef enum {
    CLF_ROUTE_RESIDENT, /* It is there. */
    CLF_ROUTE_SHARED,   /* The device works in the host's memory. */
    CLF_ROUTE_DIRECT,   /* The device copies pinned memory by itself. */
    CLF_ROUTE_STAGED,   /* Host threads copy it through pinned buffers. */
    CLF_ROUTE_PRIVATE,  /* Each tile has a copy of its own in host memory too. */
    CLF_ROUTE_STREAM,   /* Callbacks read or write it. */
} clf_route;

typedef struct {
    clf_cost buffers[CLF_MAX_BUFFERS]; /* Zero where unused. */
    clf_route route;                   /* The most costly among the job's arrays. */
    size_t grain, max_steps;           /* `max_steps` is at least one grain. */
    size_t multiple;                   /* Of the grain, or 0: tiles run best at multiples of it. */
    size_t enough_steps;   /* What keeps the whole device busy, or 0 if bytes alone decide. */
    size_t least_steps;    /* Lanes are given up before tiles get thinner than this. */
    size_t fixed_steps;    /* The caller's choice of tile, or 0. */
    size_t memory;         /* What tiles should stay within, together. */
    size_t memory_at_most; /* What one tile may take, if `memory` is too little. */
    size_t max_buffer;
    unsigned lanes; /* The device's. */
    bool is_heavy;  /* A tile's passes take about as long as its transfers, or longer. */
    bool serial;    /* It runs one kernel at a time. */
} clf_tiling_request;

typedef struct {
    size_t least, most; /* Steps in a tile: multiples of the grain. */
    size_t multiple;    /* Likewise. A tile should be a multiple of it, where it can be. */
    unsigned lanes;     /* 0 if no tile fits. */
    bool serial;
    bool is_staged; /* Its tiles go through their lanes' staging. */
} clf_tiling;

clf_tiling clf_tiling_choose(const clf_tiling_request *request);

/* The device memory that a tile of `steps` takes. */
size_t clf_tiling_bytes(const clf_tiling_request *request, size_t steps);

/* The number of host threads, each with its own queue, that serve a device. */
unsigned clf_tiling_lanes(const clf_traits *traits, unsigned host_cores);

/* The number of queues that a device runs express jobs on, which may be 0. */
unsigned clf_tiling_express_lanes(const clf_traits *traits);

#endif
