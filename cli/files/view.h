/* A reader that gives another reader's pixels in a different type or with different channels. */
#ifndef CLI_FILES_VIEW_H
#define CLI_FILES_VIEW_H

#include "files/image.h"

/* Converts `count` pixels from one layout to the other. */
typedef bool pixel_converter(const image_layout *from, const void *pixels, size_t count,
                             const image_layout *to, void *converted, GError **error);

/* `source` stays the caller's, and must outlive the view. Free that with image_reader_free. */
image_reader *view_new(image_reader *source, clf_type type, size_t channels,
                       pixel_converter *convert);

#endif
