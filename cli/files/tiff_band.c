#include "files/tiff_band.h"

#include "files/io.h"
#include "files/tiff_samples.h"

struct band_decoder {
    const image_layout *layout;
    tiff_file file;
    guint64 directory; /* The one that libtiff is on, or 0. */
    tiff_page page;
    guchar *samples; /* One block as it decodes. */
    size_t samples_bytes;
};

band_decoder *band_decoder_new(const image_reader *reader, GError **error) {
    band_decoder *decoder = g_new0(band_decoder, 1);
    decoder->layout = &reader->layout;
    if (tiff_open_input(&decoder->file, reader, false, error))
        return decoder;
    band_decoder_free(decoder);
    return NULL;
}

void band_decoder_free(void *pointer) {
    band_decoder *decoder = pointer;
    tiff_close(&decoder->file);
    g_free(decoder->samples);
    g_free(decoder);
}

static bool decodes_in_place(const tiff_page *page) {
    return !page->tiled && tiff_samples_are_pixels(page);
}

static bool turn_to(band_decoder *decoder, guint64 directory, GError **error) {
    if (directory == decoder->directory)
        return true;
    const tiff_page *page = &decoder->page;
    if (!tiff_page_load(&decoder->file, directory, &decoder->page, error))
        return false;
    decoder->directory = directory;
    size_t bytes = decodes_in_place(page) ? 0 : page->block_height * page->block_row_bytes;
    if (bytes <= decoder->samples_bytes)
        return true;
    g_free(decoder->samples);
    decoder->samples_bytes = bytes;
    decoder->samples = try_allocate(bytes, error);
    return decoder->samples != NULL;
}

static bool decode_block(band_decoder *decoder, const band_share *share, unsigned layer,
                         size_t across, guchar *pixels, GError **error) {
    const tiff_page *page = &decoder->page;
    size_t down = share->top / page->block_height;
    size_t block = (layer * page->blocks_down + down) * page->blocks_across + across;
    size_t stored_rows = page->tiled ? page->block_height : share->rows;
    tmsize_t size = (tmsize_t)(stored_rows * page->block_row_bytes);
    if ((page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            decoder->file.handle, (uint32_t)block,
            decodes_in_place(page) ? pixels : decoder->samples, size) != size ||
        decoder->file.lost_pixels)
        return tiff_damaged(&decoder->file, error);
    size_t width = page->layout.width, row_bytes = image_row_bytes(&page->layout);
    size_t left = across * page->block_width;
    for (size_t y = 0; y < share->rows && !decodes_in_place(page); y++)
        tiff_samples_unpack(page, layer, decoder->samples + y * page->block_row_bytes,
                            MIN(page->block_width, width - left),
                            pixels + y * row_bytes + left * (row_bytes / width));
    return true;
}

bool band_decoder_read(band_decoder *decoder, const band_share *share, guchar *pixels,
                       GError **error) {
    const tiff_page *page = &decoder->page;
    if (!turn_to(decoder, share->directory, error))
        return false;
    if (image_row_bytes(&page->layout) != image_row_bytes(decoder->layout) ||
        share->rows > page->block_height)
        return FAIL(error, "the file changed while it was being read");
    size_t blocks = page->layers * page->blocks_across;
    size_t end = (share->part + 1) * blocks / share->parts;
    for (size_t i = share->part * blocks / share->parts; i < end; i++)
        if (!decode_block(decoder, share, (unsigned)(i % page->layers), i / page->layers, pixels,
                          error))
            return false;
    return true;
}
