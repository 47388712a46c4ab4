/* The value with which a file marks its missing elements. */
#ifndef CLI_FILES_NO_DATA_H
#define CLI_FILES_NO_DATA_H

#include "files/element.h"
#include "files/image.h"

/* Whether elements of `type` can have the value. */
bool no_data_fits(double value, clf_type type);

/* Whether any element of the image can be missing. */
static inline bool has_missing(const image_layout *layout) {
    return layout->has_no_data && no_data_fits(layout->no_data, layout->type);
}

/* The values that mark an element of such an image. Both ends are NaN if NaN does. */
value_range missing_values(const image_layout *layout);

/* The one of those that we write. */
double missing_mark(const image_layout *layout);

static inline bool is_missing(const void *data, clf_type type, size_t index, value_range missing) {
    double value = element_get(data, type, index);
    if (isnan(missing.low))
        return isnan(value);
    if (!(value >= missing.low && value <= missing.high))
        return false;
    if (type != CLF_U64 && type != CLF_I64)
        return true;
    /* Many 64-bit integers round to one double. */
    guint64 mark;
    element_put(&mark, type, 0, value);
    return ((const guint64 *)data)[index] == mark;
}

/* Gives an element the nearest value that is not the mark, on the side where the type has room. */
void move_off_mark(void *data, clf_type type, size_t index, value_range missing);

/* A view of such an image as floats, with NaN for each missing element. */
image_reader *no_data_as_nan(image_reader *reader);

#endif
