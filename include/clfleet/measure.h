/* A table of the objects in an array of labels, with a row for each label that occurs. No result
 * depends, even in its last bit, on the tiles, the devices or their drivers. */
#ifndef CLFLEET_MEASURE_H
#define CLFLEET_MEASURE_H

#include <clfleet/joint.h>

/* Flags, each with the type of its column. Later releases may add more. */
typedef enum {
    CLF_OBJECT_LABEL = 1 << 0, /* The labels' type. It and the area are always found. */
    CLF_OBJECT_AREA = 1 << 1,  /* i64: the number of elements. */

    /* These three, and the centre of mass, have a column for each axis. */
    CLF_OBJECT_BOX_START = 1 << 2, /* i64: the least place that the object has. */
    CLF_OBJECT_BOX_END = 1 << 3,   /* i64: one past the greatest. */
    CLF_OBJECT_CENTROID = 1 << 4,  /* f64: the mean place. */

    /* These are of the image's values. A NaN is the least and the greatest, and spoils the rest. */
    CLF_OBJECT_SUM = 1 << 5, /* f64, as are the next four. */
    CLF_OBJECT_MEAN = 1 << 6,
    CLF_OBJECT_VARIANCE = 1 << 7,       /* With the area as divisor. */
    CLF_OBJECT_STD = 1 << 8,            /* Its square root. */
    CLF_OBJECT_CENTER_OF_MASS = 1 << 9, /* The mean place, weighted by the values. */
    CLF_OBJECT_MIN = 1 << 10,           /* The image's type. */
    CLF_OBJECT_MAX = 1 << 11,
    CLF_OBJECT_ARGMIN = 1 << 12, /* i64: the flat index of the first such element. */
    CLF_OBJECT_ARGMAX = 1 << 13,

    CLF_OBJECT_BACKGROUND = 1 << 14, /* No column: it gives the label 0 a row too. */
} clf_property;

/* Finds the properties whose flags are in `wanted`. The arrays have one shape, and any types. With
 * no labels, all of the image has the label 1, of u8. `image` may be NULL if no value is needed. A
 * label that is NaN is left out.
 *
 * That takes one pass, or two if labels change as often as noise does. The host keeps about 300
 * bytes for each object. */
CLF_API clf_launch *clf_measure_objects(const clf_array *labels, const clf_array *image,
                                        unsigned wanted, clf_error **error);

typedef struct clf_table clf_table;

/* Waits for a job of such a launch, and returns what it found. That may outlive the fleet. */
CLF_API clf_table *clf_job_table(clf_job *job, clf_error **error);

/* Returns what the last run of a joint of such a launch found. */
CLF_API clf_table *clf_joint_table(const clf_joint *joint, clf_error **error);

/* The rows are in the order of their labels. */
CLF_API size_t clf_table_rows(const clf_table *table);

/* Stores one property of `count` rows, from row `first`. `axis` is 0 if it has only one column. */
CLF_API bool clf_table_column(const clf_table *table, clf_property which, unsigned axis,
                              size_t first, size_t count, void *values, clf_error **error);

CLF_API void clf_table_release(clf_table *table);

#endif
