/* Reading TIFF and BigTIFF. Bands come from the decoding threads, and other rows from here. */
#include "files/io.h"
#include "files/tiff_ahead.h"
#include "files/tiff_predictor.h"
#include "files/tiff_samples.h"
#include "files/tiff_strip.h"

typedef struct {
    image_reader base;
    tiff_file file;
    tiff_stack stack;
    tiff_ahead *ahead; /* NULL until a plane needs it. */

    /* For a page that is read by rows. */
    tiff_place place; /* The one that libtiff is on. */
    tiff_page page;
    guchar *samples;     /* One row of one layer. */
    GPtrArray *decoders; /* One for each layer, if it is compressed. */
} tiff_reader;

static bool turn_to(tiff_reader *tiff, tiff_place place, GError **error) {
    if (tiff_same_place(place, tiff->place))
        return true;
    tiff->place.directory = 0;
    g_ptr_array_set_size(tiff->decoders, 0);
    g_clear_pointer(&tiff->samples, g_free);
    if (!tiff_page_load(&tiff->file, &tiff->base, place, &tiff->page, error))
        return false;
    if (image_row_bytes(&tiff->page.layout) != image_row_bytes(&tiff->base.layout))
        return FAIL(error, "the file changed while it was being read");
    tiff->samples = try_allocate(tiff->page.block_row_bytes, error);
    if (tiff->samples)
        tiff->place = place;
    return tiff->samples != NULL;
}

/* Reads `count` uncompressed rows of one layer, which lie together. */
static bool read_raw(tiff_reader *tiff, unsigned layer, size_t row, size_t count, guchar *to,
                     GError **error) {
    const tiff_page *page = &tiff->page;
    size_t height = page->layout.height, y = row % height;
    uint32_t strip = (uint32_t)(layer * page->blocks_down + y / page->block_height);
    guint64 offset = TIFFGetStrileOffset(tiff->file.handle, strip) +
                     row / height * tiff->stack.stride +
                     y % page->block_height * page->block_row_bytes;
    size_t bytes = count * page->block_row_bytes, size = page->bits / 8;
    if (!read_at(tiff->file.fd, to, bytes, offset, error))
        return false;
    if (page->reversed)
        TIFFReverseBits(to, (tmsize_t)bytes);
    if (page->swapped && page->bits % 8 == 0)
        swap_bytes(to, bytes / size, size);
    tiff_predictor_undo(page, to, count);
    return true;
}

static bool decode_row(tiff_reader *tiff, unsigned layer, size_t y, GError **error) {
    while (layer >= tiff->decoders->len) {
        strip_decoder *decoder =
            strip_decoder_new(&tiff->base, tiff->place, tiff->decoders->len, error);
        if (!decoder)
            return false;
        g_ptr_array_add(tiff->decoders, decoder);
    }
    if (!strip_decoder_read(tiff->decoders->pdata[layer], y, tiff->samples, error))
        return false;
    tiff_samples_mark_masked(&tiff->page, &tiff->base.layout, tiff->samples,
                             tiff->page.block_row_bytes);
    return true;
}

/* Reads up to `count` rows of the current page. Returns how many, or 0 for an error. */
static size_t read_from_page(tiff_reader *tiff, size_t row, size_t count, guchar *to,
                             GError **error) {
    const tiff_page *page = &tiff->page;
    size_t y = row % page->layout.height;
    if (page->raw && tiff_samples_are_pixels(page)) {
        count = MIN(count, page->layout.height - y);
        if (!page->data_offset)
            count = MIN(count, page->block_height - y % page->block_height);
        return read_raw(tiff, 0, row, count, to, error) ? count : 0;
    }
    for (unsigned layer = 0; layer < page->layers; layer++) {
        if (tiff_page_lacks(&tiff->file, page,
                            layer * page->blocks_down + y / page->block_height)) {
            tiff_samples_fill(page, &tiff->base.layout, layer, page->layout.width, to);
            continue;
        }
        if (!(page->raw ? read_raw(tiff, layer, row, 1, tiff->samples, error)
                        : decode_row(tiff, layer, y, error)))
            return 0;
        tiff_samples_unpack(page, layer, tiff->samples, page->layout.width, to);
    }
    return 1;
}

static size_t read_some(tiff_reader *tiff, size_t row, size_t count, guchar *to, GError **error) {
    const tiff_plane *plane = tiff_stack_plane(&tiff->stack, row / tiff->base.layout.height);
    if (!plane->band_rows) {
        count =
            turn_to(tiff, plane->place, error) ? read_from_page(tiff, row, count, to, error) : 0;
        return tiff_about_place(count, plane->place, error) ? count : 0;
    }
    if (!tiff->ahead)
        tiff->ahead = tiff_ahead_new(&tiff->base, &tiff->stack, error);
    return tiff->ahead ? tiff_ahead_read(tiff->ahead, row, count, to, error) : 0;
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    size_t row_bytes = image_row_bytes(&reader->layout);
    for (size_t done = 0; done < count;) {
        size_t some = read_some((tiff_reader *)reader, first + done, count - done,
                                (guchar *)rows + done * row_bytes, error);
        if (!some)
            return false;
        done += some;
    }
    return true;
}

static void clear(image_reader *reader) {
    tiff_reader *tiff = (tiff_reader *)reader;
    g_clear_pointer(&tiff->ahead, tiff_ahead_free);
    tiff_close(&tiff->file);
    tiff_stack_clear(&tiff->stack);
    g_ptr_array_unref(tiff->decoders);
    g_free(tiff->samples);
}

static bool open_tiff(image_reader *reader, GError **error) {
    tiff_reader *tiff = (tiff_reader *)reader;
    tiff->decoders = g_ptr_array_new_with_free_func(strip_decoder_free);
    reader->read = read_rows;
    reader->clear = clear;
    return tiff_stack_find(&tiff->stack, &tiff->file, reader, error);
}

const reader_format tiff_reader_format = {sizeof(tiff_reader), open_tiff};
