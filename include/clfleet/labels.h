/* The connected objects of a mask, as scipy.ndimage finds them. Whatever is not 0 is in the mask.
 * No result depends on the tiles, the devices or their memory.
 *
 * The last `axes` axes of an array, of which there are 1 to 3, are a volume, and the volumes along
 * any earlier axes do not touch. `structure` has 3 elements along each of those axes, and says
 * which neighbours do. It is symmetric about its centre, and NULL means those that share a face.
 *
 * An input is read twice. The host keeps about 12 bytes for each object, and the seams between the
 * tiles that are under way. */
#ifndef CLFLEET_LABELS_H
#define CLFLEET_LABELS_H

#include <clfleet/array.h>
#include <clfleet/job.h>

/* Numbers the objects from 1, in the order of their first elements, and gives the rest 0. The job
 * fails, before it writes any of `dst`, if that type can't hold all the numbers. `count` is NULL,
 * or one u64 that gets the number of objects. */
CLF_API clf_launch *clf_label(const clf_array *src, clf_array *dst, unsigned axes,
                              const bool *structure, clf_array *count, clf_error **error);

/* Gives `value` to the mask and to the zeros that can't be reached from outside the volume, and 0
 * to the rest. `dst` is of bytes. */
CLF_API clf_launch *clf_fill_holes(const clf_array *src, clf_array *dst, unsigned axes,
                                   const bool *structure, uint8_t value, clf_error **error);

/* Gives `value` to the seeds, which are the elements of `src` that are not 0, and to all that can
 * be reached from one through `mask`. With `from_border`, the outside of the volume is a seed too.
 * A NULL mask has every element. */
CLF_API clf_launch *clf_propagate(const clf_array *src, const clf_array *mask, clf_array *dst,
                                  unsigned axes, const bool *structure, bool from_border,
                                  uint8_t value, clf_error **error);

#endif
