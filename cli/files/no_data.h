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

static inline bool is_missing(double value, value_range missing) {
    return isnan(missing.low) ? isnan(value) : value >= missing.low && value <= missing.high;
}

/* A view of such an image as floats, with NaN for each missing element. */
image_reader *no_data_as_nan(image_reader *reader);

#endif
