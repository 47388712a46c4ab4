/* A reader that gives another reader's pixels in a different type, with different channels, or with
 * the planes in another order. */
#ifndef CLI_FILES_VIEW_H
#define CLI_FILES_VIEW_H

#include "files/image.h"

/* Converts `count` pixels from one layout to the other. */
typedef bool pixel_converter(const image_layout *from, const void *pixels, size_t count,
                             const image_layout *to, void *converted, GError **error);

/* `source` stays the caller's, and must outlive the view. Free that with image_reader_free. */
image_reader *view_new(image_reader *source, clf_type type, size_t channels,
                       pixel_converter *convert);

image_reader *view_of_channel(image_reader *source, size_t channel);

/* Where the source's planes are in groups of `outer` by `inner`, the view's are `inner` by `outer`.
 */
image_reader *view_with_planes_turned(image_reader *source, size_t outer, size_t inner);

#endif
