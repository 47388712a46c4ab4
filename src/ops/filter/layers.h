/* Erosion and dilation by a large footprint, at a cost that follows its width and not its area.
 *
 * Each column of the window (a place along x) has a set of rows (places along z and y). In a disk
 * or a ball those sets are nested. So a kernel keeps one line, the fold of some rows, and goes
 * through *layers*: each folds more rows into the line, and then the result takes the line,
 * shifted, for every column that has just those rows. Each row and each column is thus visited
 * once.
 *
 * Where the sets are not nested, the columns fall into several nests, each of which starts its line
 * afresh. At worst every column is a nest, and the cost is that of the members. */
#ifndef CLF_OPS_FILTER_LAYERS_H
#define CLF_OPS_FILTER_LAYERS_H

#include "ops/filter/builder.h"

/* The most that layers_cpu.cl takes for a tile, beyond a line for each row of its run. */
#define CLF_LAYERS_TILE_BYTES ((size_t)160 * 1024)

/* Appends the table that layers.cl describes to the open stage's weights, and counts its layers. */
bool clf_add_layers(clf_stage_builder *b);

/* Writes the kernels, and for a small footprint its layers as the macro ALL_LAYERS. */
bool clf_layers_write(const clf_stage *stage, FILE *out, clf_error **error);

/* The blocking of layers_gpu.cl. Returns false if no line fits the device's local memory. */
bool clf_layers_gpu_blocking(const clf_stage *stage, const clf_traits *device,
                             clf_blocking *blocks);

#endif
