/* A tile on its way through a job: read from the streams, run on a device, and committed. */
#ifndef CLF_RUNTIME_TILES_TILE_H
#define CLF_RUNTIME_TILES_TILE_H

#include "runtime/job.h"

typedef struct clf_tile {
    struct clf_tile *next;
    clf_job *job;
    clf_device *device;
    clf_range steps;
    const clf_tile_plan *plan;
    bool is_express;
    bool has_lost_data;                /* It failed while it was changing the only copy. */
    bool unwrappable[CLF_MAX_BUFFERS]; /* Those of its list of buffers that it failed to wrap. */
    clf_staging_buffer *partial;       /* Or NULL. */
    clf_staging_buffer
        *staging_buffers[]; /* For each operand, its own copy of the region, in host memory. */
} clf_tile;

/* Plans a tile, and calls the job's readers for it. They give each row once, so for steps that are
 * run again the rows come from `failed`, which is otherwise NULL: the list of tiles that had
 * them. */
clf_tile *clf_tile_open(clf_job *job, clf_device *device, clf_range steps, const clf_tile *failed,
                        clf_error **error);

/* The one tile of an express job, with its inputs in staging buffers if the device needs them so.
 * Returns NULL if there is no memory for them. */
clf_tile *clf_tile_open_express(clf_job *job, clf_device *device, const clf_tile_plan *plan);

/* Gives an operand of an express tile a staging buffer, and fills it if it is an input. Returns
 * false if the region is too large, or there is no memory. */
bool clf_tile_stage(clf_tile *tile, unsigned operand);

/* Where the region starts in an operand's staging buffer. */
char *clf_tile_staged_data(const clf_tile *tile, unsigned operand);

/* Makes the results of a tile that has run count: it delivers its staging buffers and its partial,
 * and records where resident arrays are now current. */
bool clf_tile_commit(const clf_tile *tile, clf_error **error);

/* Frees the readers' rows if the tile has run, and otherwise its results. */
void clf_tile_trim(clf_tile *tile, bool ran);

void clf_tile_free(clf_tile *tile);

#endif
