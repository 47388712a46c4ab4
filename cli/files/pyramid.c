#include "files/pyramid.h"

#include "files/halve.h"
#include "files/io.h"

#include <unistd.h>

/* So many bytes go to the temporary file or come from it at a time. */
#define BAND_BYTES ((size_t)256 << 10)

struct pyramid {
    image_layout layouts[PYRAMID_MAX_LEVELS];
    unsigned count;

    /* It has one level. The next overwrites that from its start, behind the place being read. */
    int fd;

    size_t band_bytes;
    guchar *read, *made; /* A band of each. */
    size_t made_bytes;
    guchar *upper; /* An even row whose partner has yet to come. */
};

bool pyramid_has_levels(const image_layout *layout) {
    const tiff_encoding *encoding = &layout->encoding;
    return (layout->height > encoding->tile_height || layout->width > encoding->tile_width) &&
           MIN(layout->height, layout->width) > 1;
}

static image_layout level_after(const image_layout *layout) {
    image_layout next = *layout;
    next.height = halved(layout->height);
    next.width = halved(layout->width);
    image_rescale(&next.resolution, (image_scale){.y = (double)layout->height / (double)next.height,
                                                  .x = (double)layout->width / (double)next.width});
    /* The record of its reshaping keeps the description fitting, which says how channels are
     * stored. */
    next.lost_height = layout->lost_height ? layout->lost_height : layout->height;
    next.lost_width = layout->lost_width ? layout->lost_width : layout->width;
    return next;
}

pyramid *pyramid_new(const image_layout *layout, const output_file *output, GError **error) {
    pyramid *levels = g_new(pyramid, 1);
    *levels = (pyramid){.layouts = {*layout}, .count = 1, .fd = -1};
    for (image_layout *last = levels->layouts; pyramid_has_levels(last); last++, levels->count++)
        last[1] = level_after(last);
    const image_layout *second = &levels->layouts[1];
    levels->band_bytes = MAX(BAND_BYTES, image_row_bytes(second));
    if (!(levels->upper = try_allocate(image_row_bytes(layout), error)) ||
        !(levels->read = try_allocate(levels->band_bytes, error)) ||
        !(levels->made = try_allocate(levels->band_bytes, error)) ||
        (levels->fd = output_scratch(output, second->height * image_row_bytes(second), error)) < 0)
        g_clear_pointer(&levels, pyramid_free);
    return levels;
}

void pyramid_free(pyramid *levels) {
    if (levels->fd >= 0)
        close(levels->fd);
    g_free(levels->upper);
    g_free(levels->read);
    g_free(levels->made);
    g_free(levels);
}

unsigned pyramid_count(const pyramid *levels) {
    return levels->count;
}

const image_layout *pyramid_level(const pyramid *levels, unsigned index) {
    return &levels->layouts[index];
}

/* Makes what it can of the next level from these rows of level `index`. */
static bool reduce(pyramid *levels, unsigned index, size_t first, size_t count, const guchar *rows,
                   GError **error) {
    const image_layout *layout = &levels->layouts[index];
    const size_t row_bytes = image_row_bytes(layout), half_bytes = image_row_bytes(layout + 1);
    if (first == 0 && lseek(levels->fd, 0, SEEK_SET) < 0)
        return FAIL_ERRNO(error);
    for (size_t i = 0; i < count; i++) {
        const guchar *row = rows + i * row_bytes;
        bool is_lower = (first + i) % 2, is_last = first + i + 1 == layout->height;
        if (!is_lower && !is_last) {
            if (i + 1 == count)
                memcpy(levels->upper, row, row_bytes);
            continue;
        }
        const guchar *upper = !is_lower ? row : i ? row - row_bytes : levels->upper;
        halve_rows(layout, upper, row, levels->made + levels->made_bytes);
        levels->made_bytes += half_bytes;
        if (!is_last && levels->made_bytes + half_bytes <= levels->band_bytes)
            continue;
        if (!write_all(levels->fd, levels->made, levels->made_bytes, error))
            return false;
        levels->made_bytes = 0;
    }
    return true;
}

bool pyramid_take(pyramid *levels, size_t first, size_t count, const void *rows, GError **error) {
    return reduce(levels, 0, first, count, rows, error);
}

bool pyramid_give(pyramid *levels, unsigned index, pyramid_sink *sink, void *user, GError **error) {
    const image_layout *layout = &levels->layouts[index];
    const size_t row_bytes = image_row_bytes(layout), most = levels->band_bytes / row_bytes;
    for (size_t first = 0; first < layout->height; first += most) {
        size_t count = MIN(most, layout->height - first);
        if (!read_at(levels->fd, levels->read, count * row_bytes, first * row_bytes, error) ||
            !sink(user, first, count, levels->read, error) ||
            (index + 1 < levels->count &&
             !reduce(levels, index, first, count, levels->read, error)))
            return false;
    }
    return true;
}
