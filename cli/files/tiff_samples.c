#include "files/tiff_samples.h"

#include "files/io.h"
#include "files/no_data.h"

#include <math.h>

static bool is_plain(const tiff_page *page) {
    return page->bits == 8 * clf_type_size(page->layout.type) && !page->looks_up && !page->inverts;
}

bool tiff_samples_are_pixels(const tiff_page *page) {
    return page->layers == 1 && is_plain(page);
}

/* A sample of under 32 bits. Those of odd sizes are packed from the high bit down. */
static guint32 small_sample(const guchar *samples, size_t index, unsigned bits) {
    if (bits == 16) {
        guint16 value;
        memcpy(&value, samples + 2 * index, sizeof value);
        return value;
    }
    if (bits == 24) {
        guint32 value = 0;
        memcpy((char *)&value + (G_BYTE_ORDER == G_BIG_ENDIAN), samples + 3 * index, 3);
        return value;
    }
    size_t end = (index + 1) * bits;
    guint64 held = 0;
    for (size_t byte = index * bits / 8; byte * 8 < end; byte++)
        held = held << 8 | samples[byte];
    return (guint32)(held >> (-end % 8)) & ((1U << bits) - 1);
}

static void unpack_palette(const tiff_page *page, const guchar *samples, size_t count,
                           guchar *pixels) {
    for (size_t x = 0; x < count; x++) {
        unsigned index = small_sample(samples, x, page->bits);
        for (size_t c = 0; c < 3; c++)
            pixels[3 * x + c] = (guchar)(page->palette[c][index] >> page->palette_shift);
    }
}

static void unpack_sample(const tiff_page *page, const guchar *samples, size_t index, bool invert,
                          guchar *to) {
    unsigned bits = page->bits;
    if (bits % 8 == 0 && bits != 24) {
        for (size_t byte = 0; byte < bits / 8; byte++)
            to[byte] = samples[index * (bits / 8) + byte] ^ (invert ? UINT8_MAX : 0);
        return;
    }
    guint32 most = (1U << bits) - 1, value = small_sample(samples, index, bits);
    value = invert ? most - value : value;
    if (page->layout.type == CLF_I32 && value > most / 2)
        value |= ~most;
    if (bits < 8)
        *to = (guchar)((value * UINT8_MAX + most / 2) / most);
    else if (bits < 16)
        memcpy(to, &(guint16){(guint16)value}, sizeof(guint16));
    else
        memcpy(to, &value, sizeof value);
}

/* These have a sign, 7 bits of exponent with a bias of 63, and 16 bits of fraction. */
static float float24_to_float(guint32 bits) {
    int exponent = (int)(bits >> 16 & 0x7F);
    float fraction = (float)(bits & 0xFFFF) * 0x1p-16F;
    float size = exponent == 0x7F ? (fraction > 0 ? NAN : INFINITY)
                 : exponent       ? ldexpf(1 + fraction, exponent - 63)
                                  : ldexpf(fraction, -62);
    return bits >> 23 ? -size : size;
}

static void unpack_floats(const tiff_page *page, const guchar *samples, size_t count,
                          guchar *pixels) {
    /* Either the pixels have one sample here, or the samples lie as they do in the pixels. */
    size_t step = page->layers * sizeof(float);
    for (size_t i = 0; i < count * page->samples; i++) {
        guint32 bits = small_sample(samples, i, page->bits);
        float value = page->bits == 16 ? half_to_float((guint16)bits) : float24_to_float(bits);
        memcpy(pixels + i * step, &value, sizeof value);
    }
}

void tiff_samples_unpack(const tiff_page *page, unsigned layer, const guchar *samples, size_t count,
                         guchar *pixels) {
    size_t size = clf_type_size(page->layout.type), channels = page->layout.channels;
    if (tiff_samples_are_pixels(page)) {
        memcpy(pixels, samples, count * channels * size);
    } else if (is_plain(page)) {
        copy_spaced(pixels + layer * size, channels, samples, 1, count, size);
    } else if (page->looks_up) {
        unpack_palette(page, samples, count, pixels);
    } else if (page->short_floats) {
        unpack_floats(page, samples, count, pixels + layer * size);
    } else {
        for (size_t x = 0; x < count; x++) {
            for (size_t i = 0; i < page->samples; i++) {
                /* Channels after the first are alpha and the like, which are not inverted. */
                bool invert = page->inverts && layer + i == 0;
                unpack_sample(page, samples, x * page->samples + i, invert,
                              pixels + (x * channels + layer + i) * size);
            }
        }
    }
}

bool tiff_samples_no_data(const tiff_page *page, double *value) {
    if (page->looks_up) {
        if (page->palette_has_no_data)
            *value = page->palette[0][(size_t)*value] >> page->palette_shift;
        return page->palette_has_no_data;
    }
    bool is_narrow = page->bits < 8 * clf_type_size(page->layout.type);
    value_range range = type_range(page->layout.type);
    if (is_narrow && range.low == 0) {
        if (!tiff_page_stores(page, *value))
            return false;
        range.high = (1U << page->bits) - 1;
    }
    if (page->inverts)
        *value = range.high + range.low - *value;
    if (page->bits < 8)
        *value = round(*value * UINT8_MAX / range.high);
    return true;
}

/* Returns memory of its own for one element with the no-data value, or else with 0. */
static void *no_data_element(const image_layout *image) {
    void *element = g_malloc0(sizeof(double));
    if (has_missing(image))
        element_put(element, image->type, 0, missing_mark(image));
    return element;
}

void tiff_samples_fill(const tiff_page *page, const image_layout *image, unsigned layer,
                       size_t count, guchar *pixels) {
    size_t size = clf_type_size(page->layout.type), channels = page->layout.channels;
    g_autofree guchar *value = no_data_element(image);
    for (size_t c = layer; c < (page->layers > 1 ? layer + 1 : channels); c++) {
        guchar shown[sizeof(double)];
        memcpy(shown, value, size);
        if (page->looks_up && !has_missing(image))
            *shown = (guchar)(page->palette[c][0] >> page->palette_shift);
        else if (page->inverts && c == 0 && !has_missing(image))
            unpack_sample(page, value, 0, true, shown);
        copy_spaced(pixels + c * size, channels, shown, 0, count, size);
    }
}

void tiff_samples_mark_masked(const tiff_page *page, const image_layout *image, guchar *samples,
                              size_t bytes) {
    clf_type type = page->layout.type;
    if (page->compression != COMPRESSION_LERC || !has_missing(image) || page->short_floats ||
        tiff_sample_format(type) != SAMPLEFORMAT_IEEEFP)
        return;
    const double mark = missing_mark(image);
    for (size_t i = 0; i < bytes / clf_type_size(type); i++)
        if (isnan(element_get(samples, type, i)))
            element_put(samples, type, i, mark);
}
