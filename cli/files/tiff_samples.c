#include "files/tiff_samples.h"

#include "files/io.h"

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
    guint64 window = 0;
    for (size_t byte = index * bits / 8; byte * 8 < end; byte++)
        window = window << 8 | samples[byte];
    return (guint32)(window >> (-end % 8)) & ((1U << bits) - 1);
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

typedef union {
    guint8 u8;
    guint16 u16;
    guint32 u32;
    guint64 u64;
    float f32;
    double f64;
} element;

/* The nearest value that the type has. */
static element to_element(clf_type type, double value) {
    size_t size = clf_type_size(type);
    if (type == CLF_F32)
        return (element){.f32 = (float)(isfinite(value) ? CLAMP(value, -FLT_MAX, FLT_MAX) : value)};
    if (type == CLF_F64)
        return (element){.f64 = value};
    bool is_signed = tiff_sample_format(type) == SAMPLEFORMAT_INT;
    guint64 most = UINT64_MAX >> (64 - 8 * size + is_signed);
    double end = ldexp(1, 8 * (int)size - is_signed);
    value = isnan(value) ? 0 : fmax(rint(value), is_signed ? -end : 0);
    guint64 bits = value >= end ? most : value < 0 ? (guint64)(gint64)value : (guint64)value;
    return size == 1   ? (element){.u8 = (guint8)bits}
           : size == 2 ? (element){.u16 = (guint16)bits}
           : size == 4 ? (element){.u32 = (guint32)bits}
                       : (element){.u64 = bits};
}

void tiff_samples_fill(const tiff_page *page, const image_layout *image, unsigned layer,
                       size_t count, guchar *pixels) {
    size_t size = clf_type_size(page->layout.type), channels = page->layout.channels;
    element value = to_element(page->layout.type, image->has_no_data ? image->no_data : 0);
    for (size_t c = layer; c < (page->layers > 1 ? layer + 1 : channels); c++) {
        element shown = value;
        if (page->looks_up)
            shown.u8 = (guint8)(page->palette[c][value.u8 & ((1U << page->bits) - 1)] >>
                                page->palette_shift);
        else if (page->inverts && c == 0 && !image->has_no_data)
            unpack_sample(page, (const guchar *)&value, 0, true, (guchar *)&shown);
        copy_spaced(pixels + c * size, channels, &shown, 0, count, size);
    }
}

void tiff_samples_mark_masked(const tiff_page *page, const image_layout *image, guchar *samples,
                              size_t bytes) {
    clf_type type = page->layout.type;
    if (page->compression != COMPRESSION_LERC || !image->has_no_data || page->short_floats ||
        tiff_sample_format(type) != SAMPLEFORMAT_IEEEFP)
        return;
    size_t size = clf_type_size(type);
    element no_data = to_element(type, image->no_data), sample;
    for (size_t at = 0; at < bytes; at += size) {
        memcpy(&sample, samples + at, size);
        if (type == CLF_F32 ? isnan(sample.f32) : isnan(sample.f64))
            memcpy(samples + at, &no_data, size);
    }
}
