/* One job's pass over a stream. Each tile has its region packed in a staging buffer of host memory,
 * and so does a tile that needs its own copy of any other array. A stream's boxes have no gaps, and
 * may start or end within a row. */
#ifndef CLF_RUNTIME_DATA_STREAM_H
#define CLF_RUNTIME_DATA_STREAM_H

#include "runtime/data/resident.h"

typedef struct {
    clf_storage *storage;

    pthread_mutex_t lock; /* Guards `spares`. */
    clf_staging_buffer *spares;

    /* The rows that the last tile read and the next needs too, so that none is read twice. */
    clf_staging_buffer *carry;
    clf_range carried[2 * CLF_MAX_BOXES];
    unsigned carried_count;

    /* The last row that a region ended within, or NULL. */
    char *edge;
    size_t edge_row;
} clf_stream;

void clf_stream_init(clf_stream *stream, clf_storage *storage);
void clf_stream_destroy(clf_stream *stream);

clf_staging_buffer *clf_stream_take(clf_stream *stream, size_t bytes, clf_error **error);
void clf_stream_give(clf_stream *stream, clf_staging_buffer *staging_buffer);

/* Fills `data` with `region`, and keeps what it has in common with `next`. One call at a time. */
bool clf_stream_read(clf_stream *stream, const clf_region *region, const clf_region *next,
                     char *data, clf_error **error);

/* Fills `data` with `range` of a reader, or of any array in memory. */
bool clf_stream_fetch(clf_stream *stream, clf_range range, char *data, clf_error **error);

/* One call at a time, in order. */
bool clf_stream_write(clf_stream *stream, clf_range range, const char *data, clf_error **error);

#endif
