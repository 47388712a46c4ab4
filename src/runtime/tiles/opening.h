/* Making the tiles that workers run, with the rows that the job's readers give them. */
#ifndef CLF_RUNTIME_TILES_OPENING_H
#define CLF_RUNTIME_TILES_OPENING_H

#include "runtime/tiles/tile.h"

/* Plans a tile, and calls the job's readers for it. They give each row once, so for steps that are
 * run again the rows come from `failed`, which is otherwise NULL: the list of tiles that had
 * them. */
clf_tile *clf_tile_open(clf_job *job, clf_device *device, clf_range steps, const clf_tile *failed,
                        clf_error **error);

#endif
