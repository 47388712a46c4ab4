#include "files/geotiff.h"

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_KEYS = 34735,
    TAG_SENSOR_MODEL = 50844,
    KEY_RASTER_TYPE = 1025,
    PIXEL_IS_POINT = 2,
};

bool geotiff_is_placed(const GArray *tags) {
    return tags_find(tags, TIFFTAG_MODELTIEPOINTTAG) ||
           tags_find(tags, TIFFTAG_MODELTRANSFORMATIONTAG);
}

/* How far the raster's coordinates start from its corner, in pixels. After a header, each key is
 * four numbers: its own, two that say how it is stored, and its value. */
static double origin_inset(const GArray *tags) {
    const metadata_tag *keys = tags_find(tags, TAG_KEYS);
    for (size_t i = 4; keys && i + 3 < tag_count(keys); i += 4)
        if (tag_number_at(keys, i) == KEY_RASTER_TYPE &&
            tag_number_at(keys, i + 3) == PIXEL_IS_POINT)
            return 0.5;
    return 0;
}

/* Returns the tag's numbers, to be changed. `*count` is 0 if there are none. */
static double *numbers_of(GArray *tags, unsigned number, size_t *count) {
    const metadata_tag *tag = tags_find(tags, number);
    *count = tag && tag->type == TIFF_DOUBLE ? tag_count(tag) : 0;
    if (!*count)
        return NULL;
    double *numbers = g_memdup2(g_bytes_get_data(tag->values, NULL), *count * sizeof *numbers);
    tags_remove(tags, number);
    tags_add(tags, number, TIFF_DOUBLE, g_bytes_new_take(numbers, *count * sizeof *numbers));
    return numbers;
}

void geotiff_shrink(GArray *tags, double across, double down) {
    const double factors[] = {across, down}, inset = origin_inset(tags);
    size_t scale_count, tie_count, matrix_count;
    double *scale = numbers_of(tags, TAG_PIXEL_SCALE, &scale_count);
    /* A tie point is a pixel's three coordinates, and then the ground's. */
    double *ties = numbers_of(tags, TIFFTAG_MODELTIEPOINTTAG, &tie_count);
    /* Each row of four gives one of the ground's coordinates from a pixel's three, and a 1. */
    double *matrix = numbers_of(tags, TIFFTAG_MODELTRANSFORMATIONTAG, &matrix_count);
    for (size_t axis = 0; axis < G_N_ELEMENTS(factors); axis++) {
        if (axis < scale_count)
            scale[axis] *= factors[axis];
        for (size_t i = axis; i < tie_count; i += 6)
            ties[i] = (ties[i] + inset) / factors[axis] - inset;
        for (size_t row = 0; row + 3 < matrix_count; row += 4) {
            matrix[row + 3] += matrix[row + axis] * inset * (factors[axis] - 1);
            matrix[row + axis] *= factors[axis];
        }
    }
    tags_remove(tags, TAG_SENSOR_MODEL);
}
