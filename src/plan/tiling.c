#include "plan/tiling.h"

#include <stdint.h>

/* For each route: the bytes in a tile's largest buffer, and the lanes worth having. */
static const struct {
    size_t least, most;
    unsigned lanes;
} routes[] = {
    [CLF_ROUTE_RESIDENT] = {4 * CLF_GIB, 4 * CLF_GIB, 1},
    /* A CPU's cores wait for each other at the end of every tile, so few tiles are best. */
    [CLF_ROUTE_SHARED] = {2 * CLF_MIB, 256 * CLF_MIB, 1},
    /* One lane each for upload, kernel and download, and one to have the next tile queued. */
    [CLF_ROUTE_DIRECT] = {2 * CLF_MIB, 32 * CLF_MIB, 4},
    /* One core copies at a fraction of the link's speed. */
    [CLF_ROUTE_STAGED] = {2 * CLF_MIB, 32 * CLF_MIB, 12},
    /* A small copy is still in the host's cache when it is copied on. */
    [CLF_ROUTE_PRIVATE] = {2 * CLF_MIB, 4 * CLF_MIB, 12},
    /* One lane each to read, compute and write, on tiles that stay in the host's cache. */
    [CLF_ROUTE_STREAM] = {2 * CLF_MIB, 4 * CLF_MIB, 3},
};

/* Most lanes are copying at any time, so the heavy tiles under way hold enough work to fill their
 * device this many times. */
#define FILLS_UNDER_WAY 4

/* A CPU's cores wait for each other after every tile, so a tile may fill it this many times. */
#define SERIAL_FILLS 16

/* Every tile loads its halo again, so a tile should be this many halos long. */
#define LEAST_HALOS 4

/* A tile goes past the memory that tiles should keep to, sooner than be this many times thinner
 * than it should. */
#define MOST_THINNING 16

size_t clf_tiling_bytes(const clf_tiling_request *request, size_t steps) {
    size_t bytes = 0;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        bytes += clf_cost_bytes(request->buffers[i], steps);
    return bytes;
}

static size_t shared_bytes(const clf_tiling_request *request) {
    size_t bytes = 0;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        bytes += request->buffers[i].shared ? clf_cost_bytes(request->buffers[i], 0) : 0;
    return bytes;
}

static size_t steps_within(clf_cost cost, size_t bytes) {
    size_t fixed = clf_cost_bytes(cost, 0);
    if (fixed > bytes)
        return 0;
    return cost.per_step ? (bytes - fixed) / cost.per_step : SIZE_MAX;
}

/* The largest tile that fits `memory`, or 0. */
static size_t largest_tile(const clf_tiling_request *request, size_t memory) {
    size_t fixed = clf_tiling_bytes(request, 0);
    clf_cost total = {.fixed = fixed, .per_step = clf_tiling_bytes(request, 1) - fixed};
    size_t steps = clf_min(request->max_steps, steps_within(total, memory));
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        steps = clf_min(steps, steps_within(request->buffers[i], request->max_buffer));
    return steps - steps % request->grain;
}

/* The sizes that would be best if memory were no object. */
static clf_tiling preferred(const clf_tiling_request *request) {
    size_t step_bytes = 1, halo = 0;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        step_bytes = clf_max(step_bytes, request->buffers[i].per_step);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
        clf_cost cost = request->buffers[i];
        if (!cost.shared)
            halo = clf_max(halo, cost.fixed / (cost.per_step ? cost.per_step : step_bytes));
    }
    size_t least = routes[request->route].least / step_bytes;
    size_t most = routes[request->route].most / step_bytes;
    if (request->enough_steps)
        least = clf_min(least, request->enough_steps);
    size_t halos = LEAST_HALOS * halo;
    /* Each lane copies on one core, so an idle lane costs more than a halo that is copied again. */
    if (request->route == CLF_ROUTE_STAGED && !request->serial && !request->is_heavy)
        halos = clf_max(halo, clf_min(halos, clf_divide_up(request->max_steps, request->lanes)));
    least = clf_max(least, clf_max(halos, request->least_steps));
    most = clf_max(most, least);
    size_t multiple = clf_max(request->multiple, request->grain);
    if (request->fixed_steps) {
        least = most = clf_min(request->fixed_steps, request->max_steps);
        multiple = request->grain;
    }
    return (clf_tiling){
        .least = clf_round_up(clf_max(least, 1), multiple),
        .most = clf_round_up(clf_max(most, 1), multiple),
        .multiple = multiple,
        .lanes = (unsigned)clf_min(routes[request->route].lanes, request->lanes),
        .serial = request->serial,
        .is_staged = request->route >= CLF_ROUTE_STAGED,
    };
}

/* A tile that leaves most of a device idle may take as long as one that fills it. Lanes that run
 * side by side can fill it together. */
static void keep_busy(const clf_tiling_request *request, clf_tiling *tiling) {
    size_t enough = request->enough_steps, share = clf_divide_up(request->max_steps, tiling->lanes);
    size_t least = request->serial ? enough : clf_min(enough, share);
    tiling->least = clf_max(tiling->least, clf_round_up(least, tiling->multiple));
    tiling->most =
        clf_max(tiling->most,
                clf_round_up(request->serial ? SERIAL_FILLS * enough : enough, tiling->multiple));
}

/* A device stands idle while its first tile is uploaded and its last is downloaded. So heavy tiles
 * are only as large as is needed to keep it full. */
static void keep_brief(const clf_tiling_request *request, clf_tiling *tiling) {
    size_t steps = clf_divide_up(FILLS_UNDER_WAY * request->enough_steps, tiling->lanes);
    tiling->least = tiling->most = clf_min(tiling->most, clf_round_up(steps, tiling->multiple));
}

clf_tiling clf_tiling_choose(const clf_tiling_request *request) {
    clf_tiling tiling = preferred(request);
    size_t shared = shared_bytes(request);
    size_t memory = clf_min(request->memory, clf_less(request->memory_at_most, shared));
    if (request->route == CLF_ROUTE_STREAM)
        memory = clf_min(memory, CLF_STREAM_MEMORY);

    /* Short of memory, lanes are given up before tiles get thin. */
    size_t wanted = clf_min(tiling.least, request->max_steps - request->max_steps % request->grain);
    while (tiling.lanes > 1 && largest_tile(request, shared + memory / tiling.lanes) < wanted)
        tiling.lanes--;
    size_t fits =
        largest_tile(request, clf_min(shared + memory / tiling.lanes, request->memory_at_most));
    size_t needed = request->fixed_steps ? tiling.least : clf_max(tiling.least / MOST_THINNING, 1);
    if (fits < needed)
        fits = clf_min(largest_tile(request, request->memory_at_most),
                       clf_round_up(needed, request->grain));
    if (!fits)
        return (clf_tiling){0};
    if (!request->fixed_steps)
        keep_busy(request, &tiling);
    if (!request->fixed_steps && request->is_heavy && tiling.lanes > 1)
        keep_brief(request, &tiling);
    /* If all the job's steps fit, rounding down would make two tiles of one. */
    if (fits > tiling.multiple && fits < request->max_steps)
        fits -= fits % tiling.multiple;
    tiling.most = clf_min(tiling.most, fits);
    tiling.least = clf_min(tiling.least, fits);
    return tiling;
}

unsigned clf_tiling_lanes(const clf_traits *traits, unsigned host_cores) {
    if (traits->kind == CLF_DEVICE_SIMULATOR)
        return 1; /* Nothing would overlap, and its reports stay in order. */
    if (traits->shares_memory)
        return routes[CLF_ROUTE_STREAM].lanes;
    return (unsigned)clf_max(routes[CLF_ROUTE_DIRECT].lanes,
                             clf_min(routes[CLF_ROUTE_STAGED].lanes, host_cores));
}

unsigned clf_tiling_express_lanes(const clf_traits *traits) {
    if (traits->kind == CLF_DEVICE_SIMULATOR)
        return 0;
    return traits->kind == CLF_DEVICE_CPU
               ? (unsigned)clf_min(clf_max(traits->compute_units, 1), CLF_MAX_EXPRESS_LANES)
               : CLF_MAX_EXPRESS_LANES;
}
