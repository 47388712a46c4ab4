#include "files/halve.h"

#include "files/no_data.h"

#define CORNERS 4

/* The elements that one result is made of. At an odd edge they come twice. */
typedef struct {
    const void *rows[2];
    size_t columns[2]; /* Of the pixels' first elements. */
} square;

static inline const void *row_at(const square *from, unsigned corner) {
    return from->rows[corner / 2];
}

static inline size_t index_at(const square *from, unsigned corner, size_t channel) {
    return from->columns[corner % 2] + channel;
}

/* The first that is not missing, so that a level has no more holes than it must. */
static void pick(const image_layout *layout, const value_range *missing, const square *from,
                 guchar *pixel) {
    const size_t size = clf_type_size(layout->type);
    for (size_t c = 0; c < layout->channels; c++) {
        unsigned corner = 0;
        while (missing && corner + 1 < CORNERS &&
               is_missing(row_at(from, corner), layout->type, index_at(from, corner, c), *missing))
            corner++;
        memcpy(pixel + c * size,
               (const guchar *)row_at(from, corner) + index_at(from, corner, c) * size, size);
    }
}

/* A colour counts by its alpha, so that what can't be seen does not tint what can. */
static void find_weights(const image_layout *layout, const square *from, double weights[CORNERS]) {
    for (unsigned corner = 0; corner < CORNERS; corner++) {
        double alpha = layout->alpha && !layout->premultiplied
                           ? element_get(row_at(from, corner), layout->type,
                                         index_at(from, corner, layout->alpha)) /
                                 type_opaque(layout->type)
                           : 1;
        weights[corner] = alpha > 0 ? alpha : 0;
    }
}

static void weigh(const image_layout *layout, const value_range *missing, const square *from,
                  void *pixel) {
    const clf_type type = layout->type;
    double weights[CORNERS];
    find_weights(layout, from, weights);
    for (size_t c = 0; c < layout->channels; c++) {
        bool is_alpha = layout->alpha && c == layout->alpha, has_any = false;
        double sum = 0, total = 0;
        for (unsigned corner = 0; corner < CORNERS; corner++) {
            const void *row = row_at(from, corner);
            size_t index = index_at(from, corner, c);
            /* Quarters can't overflow as they are added up. */
            double weight = (is_alpha ? 1 : weights[corner]) / CORNERS;
            if (missing && !is_alpha && is_missing(row, type, index, *missing))
                continue;
            has_any = true;
            sum += weight > 0 ? weight * element_get(row, type, index) : 0;
            total += weight;
        }
        element_put(pixel, type, c, !has_any ? missing_mark(layout) : total > 0 ? sum / total : 0);
        if (has_any && missing && !is_alpha && is_missing(pixel, type, c, *missing))
            move_off_mark(pixel, type, c, *missing);
    }
}

/* A tie goes to the even number, so that the levels do not drift brighter. */
#define QUARTER_OF_INTEGER(sum) (((sum) + 1 + ((sum) >> 2 & 1)) >> 2)
#define QUARTER_OF_REAL(sum) ((sum) / 4)

/* With a constant number of channels, the compiler makes vectors of the loop. */
#define MEAN_OF_PAIRS(element, wide, quarter, channels)                                            \
    for (size_t x = 0; x < pairs; x++) {                                                           \
        for (size_t c = 0; c < (channels); c++) {                                                  \
            size_t left = 2 * x * (channels) + c, right = left + (channels);                       \
            wide sum = (wide)((const element *)upper)[left] + ((const element *)upper)[right] +    \
                       ((const element *)lower)[left] + ((const element *)lower)[right];           \
            ((element *)made)[x * (channels) + c] = (element)quarter(sum);                         \
        }                                                                                          \
    }

/* Does the whole pairs of pixels if their type is a usual one, and returns how many it did. */
static size_t mean_plainly(const image_layout *layout, const void *restrict upper,
                           const void *restrict lower, void *restrict made) {
    const size_t pairs = layout->width / 2, channels = layout->channels;
    if (layout->type == CLF_U8 && channels == 1)
        MEAN_OF_PAIRS(uint8_t, int, QUARTER_OF_INTEGER, 1)
    else if (layout->type == CLF_U8 && channels == 3)
        MEAN_OF_PAIRS(uint8_t, int, QUARTER_OF_INTEGER, 3)
    else if (layout->type == CLF_U16 && channels == 1)
        MEAN_OF_PAIRS(uint16_t, int, QUARTER_OF_INTEGER, 1)
    else if (layout->type == CLF_U16)
        MEAN_OF_PAIRS(uint16_t, int, QUARTER_OF_INTEGER, channels)
    else if (layout->type == CLF_F32)
        MEAN_OF_PAIRS(float, double, QUARTER_OF_REAL, channels)
    else
        return 0;
    return pairs;
}

void halve_rows(const image_layout *layout, const void *upper, const void *lower, void *made) {
    const value_range range = missing_values(layout),
                      *missing = has_missing(layout) ? &range : NULL;
    const size_t channels = layout->channels, pixel_bytes = channels * clf_type_size(layout->type);
    bool picks = layout->encoding.pyramid == PYRAMID_OF_PICKS;
    bool is_plain = !picks && !missing && (!layout->alpha || layout->premultiplied);
    for (size_t x = is_plain ? mean_plainly(layout, upper, lower, made) : 0;
         x < halved(layout->width); x++) {
        size_t right = MIN(2 * x + 1, layout->width - 1);
        const square from = {{upper, lower}, {2 * x * channels, right * channels}};
        if (picks)
            pick(layout, missing, &from, (guchar *)made + x * pixel_bytes);
        else
            weigh(layout, missing, &from, (guchar *)made + x * pixel_bytes);
    }
}
