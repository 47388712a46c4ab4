#include "files/tiff_samples.h"

#include "files/io.h"

static bool is_plain(const tiff_page *page) {
    return page->bits % 8 == 0 && !page->half && page->photometric != PHOTOMETRIC_PALETTE &&
           page->photometric != PHOTOMETRIC_MINISWHITE;
}

bool tiff_samples_are_pixels(const tiff_page *page) {
    return page->layers == 1 && is_plain(page);
}

/* A sample of up to 16 bits. Those of odd sizes are packed from the high bit down. */
static unsigned small_sample(const guchar *samples, size_t index, unsigned bits) {
    if (bits == 16) {
        guint16 value;
        memcpy(&value, samples + 2 * index, sizeof value);
        return value;
    }
    size_t end = (index + 1) * bits;
    unsigned window = 0;
    for (size_t byte = index * bits / 8; byte * 8 < end; byte++)
        window = window << 8 | samples[byte];
    return window >> (-end % 8) & ((1U << bits) - 1);
}

static void unpack_palette(const tiff_page *page, const guchar *samples, size_t count,
                           guchar *pixels) {
    for (size_t x = 0; x < count; x++) {
        unsigned index = small_sample(samples, x, page->bits);
        for (size_t c = 0; c < 3; c++)
            pixels[3 * x + c] = (guchar)(page->palette[c][index] >> page->palette_shift);
    }
}

static void unpack_sample(unsigned bits, const guchar *samples, size_t index, bool invert,
                          guchar *to) {
    if (bits % 8 == 0) {
        for (size_t byte = 0; byte < bits / 8; byte++)
            to[byte] = samples[index * (bits / 8) + byte] ^ (invert ? UINT8_MAX : 0);
        return;
    }
    unsigned most = (1U << bits) - 1, value = small_sample(samples, index, bits);
    guint16 wide = (guint16)(invert ? most - value : value);
    if (bits < 8)
        *to = (guchar)((wide * UINT8_MAX + most / 2) / most);
    else
        memcpy(to, &wide, sizeof wide);
}

static void unpack_halves(const tiff_page *page, const guchar *samples, size_t count,
                          guchar *pixels) {
    /* Either the pixels have one sample here, or the samples lie as they do in the pixels. */
    size_t step = page->layers * sizeof(float);
    for (size_t i = 0; i < count * page->samples; i++) {
        float value = half_to_float((guint16)small_sample(samples, i, 16));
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
    } else if (page->photometric == PHOTOMETRIC_PALETTE) {
        unpack_palette(page, samples, count, pixels);
    } else if (page->half) {
        unpack_halves(page, samples, count, pixels + layer * size);
    } else {
        for (size_t x = 0; x < count; x++) {
            for (size_t i = 0; i < page->samples; i++) {
                /* Channels after the first are alpha and the like, which are not inverted. */
                bool invert = page->photometric == PHOTOMETRIC_MINISWHITE && layer + i == 0;
                unpack_sample(page->bits, samples, x * page->samples + i, invert,
                              pixels + (x * channels + layer + i) * size);
            }
        }
    }
}
