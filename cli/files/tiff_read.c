/* Reading TIFF and BigTIFF. Pages of one size and type are the planes of a stack. */
#include "files/io.h"
#include "files/tiff_samples.h"
#include "files/tiff_strip.h"

#define MAX_BAND_BYTES ((size_t)1 << 30)

/* Strips that decode to more than this are taken a row at a time. */
#define LARGE_STRIP_BYTES ((size_t)16 << 20)

typedef struct {
    image_reader base;
    tiff_file file;
    GArray *page_offsets; /* Of guint64. */

    size_t plane; /* The one that libtiff is on, or SIZE_MAX. */
    tiff_page page;
    guchar *samples; /* One block as it decodes, or one row of a block. */
    guchar *band;    /* The pixels of a row of blocks, if the page is read that way. */
    size_t band_index;
    GPtrArray *decoders; /* One for each layer, if the page is read by rows. */
} tiff_reader;

static bool reads_bands(const tiff_page *page) {
    return !page->raw &&
           (page->tiled || page->block_height * page->block_row_bytes <= LARGE_STRIP_BYTES);
}

static bool turn_to(tiff_reader *tiff, size_t plane, GError **error) {
    if (plane == tiff->plane)
        return true;
    tiff->plane = tiff->band_index = SIZE_MAX;
    g_ptr_array_set_size(tiff->decoders, 0);
    g_clear_pointer(&tiff->samples, g_free);
    g_clear_pointer(&tiff->band, g_free);
    if (!TIFFSetSubDirectory(tiff->file.handle, g_array_index(tiff->page_offsets, guint64, plane)))
        return tiff_damaged(&tiff->file, error);
    const tiff_page *page = &tiff->page;
    if (!tiff_page_describe(&tiff->file, tiff->base.file_bytes, &tiff->page, error))
        return false;
    size_t rows = reads_bands(page) ? page->block_height : 1;
    if (rows * MAX(page->block_row_bytes, image_row_bytes(&page->layout)) > MAX_BAND_BYTES)
        return FAIL(error, "a row of its tiles or strips would decode to more than %zu bytes",
                    MAX_BAND_BYTES);
    tiff->samples = try_allocate(rows * page->block_row_bytes, error);
    tiff->band = try_allocate(rows * image_row_bytes(&page->layout), error);
    tiff->plane = plane;
    return tiff->samples && tiff->band;
}

/* Reads `count` rows of one layer of an uncompressed strip. */
static bool read_raw(tiff_reader *tiff, unsigned layer, size_t y, size_t count, guchar *to,
                     GError **error) {
    const tiff_page *page = &tiff->page;
    uint32_t strip = (uint32_t)(layer * page->blocks_down + y / page->block_height);
    guint64 offset = TIFFGetStrileOffset(tiff->file.handle, strip) +
                     y % page->block_height * page->block_row_bytes;
    size_t bytes = count * page->block_row_bytes, size = page->bits / 8;
    if (!read_at(tiff->base.fd, to, bytes, offset, error))
        return false;
    if (TIFFIsByteSwapped(tiff->file.handle) && page->bits % 8 == 0)
        swap_bytes(to, bytes / size, size);
    return true;
}

static bool decode_row(tiff_reader *tiff, unsigned layer, size_t y, GError **error) {
    if (layer == tiff->decoders->len) {
        guint64 offset = g_array_index(tiff->page_offsets, guint64, tiff->plane);
        strip_decoder *decoder = strip_decoder_new(&tiff->base, offset, layer, error);
        if (!decoder)
            return false;
        g_ptr_array_add(tiff->decoders, decoder);
    }
    return strip_decoder_read(tiff->decoders->pdata[layer], y, tiff->samples, error);
}

static bool decode_band(tiff_reader *tiff, size_t index, GError **error) {
    const tiff_page *page = &tiff->page;
    const image_layout *layout = &page->layout;
    size_t rows = MIN(page->block_height, layout->height - index * page->block_height);
    size_t row_bytes = image_row_bytes(layout), pixel_bytes = row_bytes / layout->width;
    tmsize_t size = (tmsize_t)((page->tiled ? page->block_height : rows) * page->block_row_bytes);
    for (unsigned layer = 0; layer < page->layers; layer++) {
        for (size_t across = 0; across < page->blocks_across; across++) {
            size_t block = (layer * page->blocks_down + index) * page->blocks_across + across;
            if ((page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                    tiff->file.handle, (uint32_t)block, tiff->samples, size) != size ||
                tiff->file.lost_pixels)
                return tiff_damaged(&tiff->file, error);
            size_t left = across * page->block_width;
            for (size_t y = 0; y < rows; y++)
                tiff_samples_unpack(page, layer, tiff->samples + y * page->block_row_bytes,
                                    MIN(page->block_width, layout->width - left),
                                    tiff->band + y * row_bytes + left * pixel_bytes);
        }
    }
    tiff->band_index = index;
    return true;
}

/* Reads rows that lie in one row of blocks of the current page. */
static bool read_within_block(tiff_reader *tiff, size_t y, size_t count, guchar *to,
                              GError **error) {
    const tiff_page *page = &tiff->page;
    size_t row_bytes = image_row_bytes(&page->layout);
    if (page->raw && tiff_samples_are_pixels(page))
        return read_raw(tiff, 0, y, count, to, error);
    if (reads_bands(page)) {
        size_t index = y / page->block_height;
        if (index != tiff->band_index && !decode_band(tiff, index, error))
            return false;
        memcpy(to, tiff->band + y % page->block_height * row_bytes, count * row_bytes);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        for (unsigned layer = 0; layer < page->layers; layer++) {
            if (!(page->raw ? read_raw(tiff, layer, y + i, 1, tiff->samples, error)
                            : decode_row(tiff, layer, y + i, error)))
                return false;
            tiff_samples_unpack(page, layer, tiff->samples, page->layout.width, to + i * row_bytes);
        }
    }
    return true;
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    tiff_reader *tiff = (tiff_reader *)reader;
    size_t height = reader->layout.height, row_bytes = image_row_bytes(&reader->layout);
    for (size_t done = 0; done < count;) {
        size_t y = (first + done) % height;
        if (!turn_to(tiff, (first + done) / height, error))
            return false;
        size_t block_end = MIN(height, (y / tiff->page.block_height + 1) * tiff->page.block_height);
        size_t some = MIN(count - done, block_end - y);
        if (!read_within_block(tiff, y, some, (guchar *)rows + done * row_bytes, error))
            return false;
        done += some;
    }
    return true;
}

static bool add_page(tiff_reader *tiff, GError **error) {
    TIFF *handle = tiff->file.handle;
    image_layout *stack = &tiff->base.layout;
    uint32_t kind = 0, profile_size = 0;
    TIFFGetField(handle, TIFFTAG_SUBFILETYPE, &kind);
    if (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
        return true; /* A thumbnail, a level of a pyramid or a mask is not a plane. */
    tiff_page page;
    if (!tiff_page_describe(&tiff->file, tiff->base.file_bytes, &page, error))
        return false;
    const image_layout *next = &page.layout;
    if (!stack->planes) {
        const void *profile = NULL;
        *stack = *next;
        if (TIFFGetField(handle, TIFFTAG_ICCPROFILE, &profile_size, &profile))
            stack->profile = g_bytes_new(profile, profile_size);
    } else if (next->type != stack->type || next->width != stack->width ||
               next->height != stack->height || next->channels != stack->channels) {
        return FAIL(error, "page %zu differs from the first in size or type, so they are no stack",
                    stack->planes + 1);
    }
    guint64 offset = TIFFCurrentDirOffset(handle);
    g_array_append_val(tiff->page_offsets, offset);
    stack->planes = stack->depth = tiff->page_offsets->len;
    stack->is_stack = stack->planes > 1;
    return true;
}

/* ImageJ, past 4 GB, and tifffile, if told to truncate, describe only the first of many planes. */
static size_t planes_claimed(TIFF *handle) {
    const char *text = "";
    TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &text);
    const char *images = g_str_has_prefix(text, "ImageJ=") ? strstr(text, "images=") : NULL;
    if (images)
        return g_ascii_strtoull(images + strlen("images="), NULL, 10);
    return strstr(text, "\"truncated\": true") ? 2 : 1;
}

static void clear(image_reader *reader) {
    tiff_reader *tiff = (tiff_reader *)reader;
    tiff_close(&tiff->file);
    g_array_unref(tiff->page_offsets);
    g_ptr_array_unref(tiff->decoders);
    g_free(tiff->samples);
    g_free(tiff->band);
}

static bool open_tiff(image_reader *reader, GError **error) {
    tiff_reader *tiff = (tiff_reader *)reader;
    tiff->page_offsets = g_array_new(FALSE, FALSE, sizeof(guint64));
    tiff->decoders = g_ptr_array_new_with_free_func(strip_decoder_free);
    tiff->plane = SIZE_MAX;
    reader->read = read_rows;
    reader->clear = clear;
    char order[3] = "";
    if (!read_at(reader->fd, order, MIN(2, reader->file_bytes), 0, error))
        return false;
    if (!g_str_equal(order, "II") && !g_str_equal(order, "MM"))
        return FAIL(error, "it is not a TIFF file");
    /* "m" turns off mapping, which would count the whole file as resident memory. */
    if (!tiff_open(&tiff->file, reader->fd, "rm"))
        return tiff_damaged(&tiff->file, error);

    TIFF *handle = tiff->file.handle;
    size_t claimed = planes_claimed(handle);
    while (add_page(tiff, error) && !TIFFLastDirectory(handle))
        if (!TIFFReadDirectory(handle))
            return tiff_damaged(&tiff->file, error);
    if (*error)
        return false;
    if (!reader->layout.planes)
        return FAIL(error, "its pages are only previews or masks, as in a camera's raw file");
    if (claimed > reader->layout.planes)
        return FAIL(error, "it is a stack with more planes than pages, as ImageJ writes past 4 GB, "
                           "which is not supported");
    return turn_to(tiff, 0, error);
}

const reader_format tiff_reader_format = {sizeof(tiff_reader), open_tiff};
