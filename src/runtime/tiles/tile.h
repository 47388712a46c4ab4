/* A tile on its way through a job: it is made, run on a device, and committed or rolled back. */
#ifndef CLF_RUNTIME_TILES_TILE_H
#define CLF_RUNTIME_TILES_TILE_H

#include "runtime/job.h"

typedef struct clf_tile clf_tile;

/* Where a tile gets its staging buffers. `buffer` is an operand, or CLF_PARTIAL. */
typedef struct {
    clf_staging_buffer *(*take)(const clf_tile *tile, unsigned buffer, size_t bytes,
                                clf_error **error);
    void (*give)(const clf_tile *tile, unsigned buffer, clf_staging_buffer *staging_buffer);
} clf_staging_source;

/* It belongs to the one thread that has it. */
struct clf_tile {
    clf_tile *next;
    clf_job *job;
    clf_device *device;
    clf_range steps;
    const clf_tile_plan *plan;
    const clf_staging_source *source;
    unsigned buffer_count; /* It uses none after so many of the task's list of buffers. */
    bool was_launched;     /* A kernel of it has been enqueued. */
    bool has_lost_data;    /* It failed while it was changing the only copy. */
    bool unwrappable[CLF_MAX_BUFFERS]; /* Those of its list of buffers that it failed to wrap. */
    clf_staging_buffer *partial;       /* Or NULL. */
    /* For each operand, the tile's own copy of the region, packed in host memory. Or NULL. */
    clf_staging_buffer *staging_buffers[];
};

/* Makes a tile, with the staging buffers that it can't do without. `plan` must outlast it. If that
 * is NULL, the tile is planned here. */
clf_tile *clf_tile_new(clf_job *job, clf_device *device, clf_range steps, const clf_tile_plan *plan,
                       const clf_staging_source *source, clf_error **error);

/* Such a tile has no other to share buffers with. */
static inline bool clf_tile_is_whole_task(const clf_tile *tile) {
    return clf_range_size(tile->steps) == tile->job->task->steps;
}

static inline bool clf_tile_uses_slab(const clf_tile *tile, unsigned operand) {
    return tile->job->devices[tile->device->index].setup.in_slab[operand] &&
           (tile->plan->regions[operand].count ||
            tile->plan->regions[clf_task_held(tile->job->task, operand)].count);
}

static inline clf_traffic *clf_tile_traffic(const clf_tile *tile) {
    return &tile->job->devices[tile->device->index].traffic;
}

/* Gives an operand a staging buffer that stands in for its host memory, and fills that if it is an
 * input. Returns false if the source has none. */
bool clf_tile_stage(clf_tile *tile, unsigned operand);
bool clf_tile_has_stand_in(const clf_tile *tile, unsigned operand);

/* Where the region starts in an operand's staging buffer. */
char *clf_tile_staged_data(const clf_tile *tile, unsigned operand);

/* Makes the results of a tile that has run count: it delivers its staging buffers and its partial,
 * and records where resident arrays are now current. */
bool clf_tile_commit(const clf_tile *tile, clf_error **error);

/* Forgets whatever a tile that did not succeed may have written in its slabs. What was nowhere else
 * is marked with `cause`, until it is written again. Returns false if the tile itself needs some of
 * that in order to run again. */
bool clf_tile_roll_back(const clf_tile *tile, clf_error *cause);

/* Frees the readers' rows if the tile has run, and otherwise its results. */
void clf_tile_trim(clf_tile *tile, bool ran);

void clf_tile_free(clf_tile *tile);

#endif
