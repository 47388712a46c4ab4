/* The pages that an OME description gives to each of its images. This does no input or output. */
#ifndef CLI_FILES_OME_READ_H
#define CLI_FILES_OME_READ_H

#include "files/ome.h"
#include "files/tiff_directory.h"

/* What there is of one image. Planes may be missing, as after an acquisition that was cut short,
 * and it then keeps the time points, channels or focal planes that are whole. */
typedef struct {
    const ome_image *image;
    GPtrArray *pages;       /* In its dimension order. It may be empty. */
    GArray *kept[OME_AXES]; /* Of size_t: the places along each axis that they are at, rising. */
    size_t claimed, held;   /* Planes. It holds more than it has pages if some were not kept. */
    size_t absent_page; /* The number, from 1, of a page that is named and is not there, or 0. */
} ome_stack;

/* Orders the places in `kept`. */
static inline int compare_sizes(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* `files` has for each of the document's files an array of its directories, which is empty if the
 * file is missing. Gives an array of ome_stack, one for each image. Adds every page that holds a
 * plane to the set `placed`. */
GArray *ome_find_stacks(const ome_document *document, const GPtrArray *files, GHashTable *placed,
                        GError **error);

/* Whether a 3-D filter would treat the planes of both in the same way. */
bool ome_stacks_agree(const ome_document *document, const ome_stack *a, const ome_stack *b);

/* Whether the places that are kept along an axis have no gap. */
bool ome_stack_is_even(const ome_stack *stack, char letter);

/* Describes `chosen`, some of the stacks in their order, as one. They must agree. `file` has the
 * document's text, and the size of the pages, which is smaller for a level of a pyramid. */
stack_description *ome_describe(const ome_document *document, const GPtrArray *chosen,
                                const described_file *file, GError **error);

/* Gives the text with only those images, as they are read. */
char *ome_narrow(const ome_document *document, const GPtrArray *chosen, const described_file *file,
                 GError **error);

#endif
