/* Two rows of an image as one row of the next level of its pyramid. */
#ifndef CLI_FILES_HALVE_H
#define CLI_FILES_HALVE_H

#include "files/image.h"

/* An odd last row or column makes one of its own. */
static inline size_t halved(size_t length) {
    return length - length / 2;
}

/* Each pixel is made of 2 x 2, as the layout's kind of pyramid says. For an odd last row, `lower`
 * is `upper`. */
void halve_rows(const image_layout *layout, const void *upper, const void *lower, void *made);

#endif
