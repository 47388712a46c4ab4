/* A table of objects as CSV, with scikit-image's column names. */
#ifndef CLI_MEASURE_CSV_H
#define CLI_MEASURE_CSV_H

#include "files/image.h"

#include <clfleet/measure.h>

#define SHAPE_PROPERTIES (CLF_OBJECT_CENTROID | CLF_OBJECT_BOX_START | CLF_OBJECT_BOX_END)
#define VALUE_PROPERTIES (CLF_OBJECT_MEAN | CLF_OBJECT_STD | CLF_OBJECT_MIN | CLF_OBJECT_MAX)

typedef struct {
    unsigned axes;
    const image_layout *labels, *image; /* `image` may be NULL. */
    GPtrArray *tables;                  /* One for each of its channels, or else just one. */
} object_tables;

/* On standard output. It leaves out a label that marks missing elements. */
bool print_objects(const object_tables *found, GError **error);

#endif
