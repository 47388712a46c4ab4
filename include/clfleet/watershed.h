/* The watershed from markers. No result depends on the tiles, the devices or their memory. */
#ifndef CLFLEET_WATERSHED_H
#define CLFLEET_WATERSHED_H

#include <clfleet/array.h>
#include <clfleet/job.h>

/* Gives each element of `mask` a marker with the lowest pass to it: no path within the mask to
 * another marker has a lower highest element. It gets 0 if there is no path, as do those outside.
 *
 * Elements are ordered by `image`, with NaN last, then by `ties`, and then by their index. Pairs of
 * neighbours are ordered by their higher element, and then by their lower. In that order each pair
 * joins two regions, unless both have a marker. That is the minimum spanning forest.
 *
 * `markers`, of integers, is not 0 at a marker, and `dst` has its type. `mask` and `ties` may be
 * NULL. With the distance to the nearest marker as `ties`, markers share an open plateau evenly.
 *
 * The last 1 to 3 `axes` are a volume, in which neighbours differ along at most `connectivity`
 * axes. The host keeps a few hundred bytes for each minimum of the image. If no device can hold one
 * slice along the first of those axes, with up to about 700 bytes for each element, the job takes
 * longer, and the host also keeps all of any array that is a stream. */
CLF_API clf_launch *clf_watershed(const clf_array *image, const clf_array *markers,
                                  const clf_array *mask, const clf_array *ties, clf_array *dst,
                                  unsigned axes, unsigned connectivity, clf_error **error);

#endif
