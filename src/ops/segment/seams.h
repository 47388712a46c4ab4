/* Sets of the bands' own components, which the host joins across the seams. */
#ifndef CLF_OPS_SEGMENT_SEAMS_H
#define CLF_OPS_SEGMENT_SEAMS_H

#include "ops/segment/components.h"

#include <stdio.h>

/* A band's faces are kept only until all its neighbours have come. */
typedef struct clf_seams clf_seams;

clf_seams *clf_seams_new(const clf_component_task *op, clf_error **error);
void clf_seams_free(clf_seams *seams);

/* `partial` is that band's part. */
bool clf_seams_add(clf_seams *seams, size_t band, const clf_face_word *partial, clf_error **error);

/* As an accumulator's. */
void clf_seams_take(clf_seams *seams, FILE *to);
bool clf_seams_merge(clf_seams *seams, const void *taken, size_t bytes, clf_error **error);

/* The rest is for when all bands have come. */

/* Returns where each band starts in the table, and where the last ends. It is to be freed. */
size_t *clf_seams_table_starts(const clf_seams *seams, clf_error **error);

/* The number of sets. */
size_t clf_seams_count(const clf_seams *seams);

/* Gives each component its set's number, from 1 in the order of their first elements. If it is not
 * a labelling, that is 1 for a set with a seed, and otherwise 0. `table` starts as zeros. */
void clf_seams_fill(const clf_seams *seams, const size_t *starts, clf_type type, void *table);

#endif
