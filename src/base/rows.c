#include "base/rows.h"

#include "base/copy.h"
#include "base/sizes.h"

#include <string.h>

/* Each copy past the cache ends in a fence, which a shorter row would not repay. */
#define LONG_ROW 4096

/* Returns where a used byte is, and cuts `*bytes` down to those that follow it with no gap. */
static size_t find(clf_rows rows, size_t index, size_t *bytes) {
    if (rows.pitch == rows.width)
        return index;
    *bytes = clf_min(*bytes, rows.width - index % rows.width);
    return index / rows.width * rows.pitch + index % rows.width;
}

void clf_rows_gather(char *to, const char *from, clf_rows rows, size_t skip, size_t bytes) {
    for (size_t done = 0, run; done < bytes; done += run) {
        run = bytes - done;
        size_t at = find(rows, skip + done, &run);
        memcpy(to + done, from + at, run);
    }
}

void clf_rows_scatter(char *to, const char *from, clf_rows rows, size_t skip, size_t bytes) {
    for (size_t done = 0, run; done < bytes; done += run) {
        run = bytes - done;
        size_t at = find(rows, skip + done, &run);
        if (run >= LONG_ROW)
            clf_copy_past_cache(to + at, from + done, run);
        else
            memcpy(to + at, from + done, run);
    }
}
