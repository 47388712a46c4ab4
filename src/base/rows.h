/* Memory of which only the first `width` bytes of every `pitch` are used. */
#ifndef CLF_BASE_ROWS_H
#define CLF_BASE_ROWS_H

#include <stdbool.h>
#include <stddef.h>

/* Zeros stand for memory with no gaps. */
typedef struct {
    size_t width, pitch;
} clf_rows;

/* Whether `bytes` of rows, counted without the gaps, have a gap among them. */
static inline bool clf_rows_have_gaps(clf_rows rows, size_t bytes) {
    return rows.pitch > rows.width && bytes > rows.width;
}

/* The bytes from the start of the first of some whole rows to the end of the last, given those that
 * are used, and the reverse. */
static inline size_t clf_rows_extent(clf_rows rows, size_t bytes) {
    return rows.width && bytes ? (bytes / rows.width - 1) * rows.pitch + rows.width : bytes;
}

static inline size_t clf_rows_used(clf_rows rows, size_t extent) {
    return clf_rows_have_gaps(rows, extent) ? (extent / rows.pitch + 1) * rows.width : extent;
}

/* Copy `bytes` between packed memory and rows, leaving out the first `skip` used bytes of those. */
void clf_rows_gather(char *to, const char *from, clf_rows rows, size_t skip, size_t bytes);
void clf_rows_scatter(char *to, const char *from, clf_rows rows, size_t skip, size_t bytes);

#endif
