#include "files/tiff_band.h"

#include "files/io.h"
#include "files/tiff_colour.h"
#include "files/tiff_jpeg2000.h"
#include "files/tiff_predictor.h"
#include "files/tiff_samples.h"

struct band_decoder {
    const image_reader *reader;
    tiff_file file;
    tiff_place place; /* The page that libtiff is on. */
    tiff_page page;
    guchar *samples; /* One block as it decodes. */
    size_t samples_bytes;
};

band_decoder *band_decoder_new(const image_reader *reader) {
    band_decoder *decoder = g_new0(band_decoder, 1);
    decoder->reader = reader;
    return decoder;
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

static bool turn_to(band_decoder *decoder, tiff_place place, GError **error) {
    if (tiff_same_place(place, decoder->place))
        return true;
    const tiff_page *page = &decoder->page;
    if (!tiff_page_load(&decoder->file, decoder->reader, place, &decoder->page, error))
        return false;
    decoder->place = place;
    size_t bytes = decodes_in_place(page) ? 0 : page->block_height * page->block_row_bytes;
    if (bytes <= decoder->samples_bytes)
        return true;
    g_free(decoder->samples);
    decoder->samples_bytes = bytes;
    decoder->samples = try_allocate(bytes, error);
    return decoder->samples != NULL;
}

static bool decode_samples(band_decoder *decoder, const tiff_block *block, guchar *samples,
                           GError **error) {
    const tiff_page *page = &decoder->page;
    size_t bytes = (page->tiled ? page->block_height : block->height) * page->block_row_bytes;
    if ((page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            decoder->file.handle, block->index, samples, (tmsize_t)bytes) != (tmsize_t)bytes ||
        decoder->file.lost_pixels)
        return tiff_damaged(&decoder->file, error);
    tiff_predictor_undo(page, samples, block->height);
    tiff_samples_mark_masked(page, &decoder->reader->layout, samples, bytes);
    return true;
}

static bool decode(band_decoder *decoder, const tiff_block *block, guchar *samples,
                   GError **error) {
    switch (decoder->page.decoder) {
    case DECODER_RGB:
        return tiff_colour_decode(&decoder->file, &decoder->page, block, samples, error);
    case DECODER_JPEG2000:
        return tiff_jpeg2000_decode(&decoder->file, &decoder->page, block, samples, error);
    case DECODER_SAMPLES:
        break;
    }
    return decode_samples(decoder, block, samples, error);
}

static bool read_block(band_decoder *decoder, const band_share *share, unsigned layer,
                       size_t across, guchar *pixels, GError **error) {
    const tiff_page *page = &decoder->page;
    size_t down = share->top / page->block_height, left = across * page->block_width;
    size_t width = page->layout.width, row_bytes = image_row_bytes(&page->layout);
    tiff_block block = {
        (uint32_t)((layer * page->blocks_down + down) * page->blocks_across + across), left,
        share->top, MIN(page->block_width, width - left), share->rows};
    bool stored = !tiff_page_lacks(&decoder->file, page, block.index);
    if (stored && decodes_in_place(page))
        return decode(decoder, &block, pixels, error);
    if (stored && !decode(decoder, &block, decoder->samples, error))
        return false;
    for (size_t y = 0; y < block.height; y++) {
        guchar *to = pixels + y * row_bytes + left * (row_bytes / width);
        if (stored)
            tiff_samples_unpack(page, layer, decoder->samples + y * page->block_row_bytes,
                                block.width, to);
        else
            tiff_samples_fill(page, &decoder->reader->layout, layer, block.width, to);
    }
    return true;
}

static bool read_share(band_decoder *decoder, const band_share *share, guchar *pixels,
                       GError **error) {
    const tiff_page *page = &decoder->page;
    if (image_row_bytes(&page->layout) != image_row_bytes(&decoder->reader->layout) ||
        share->rows > page->block_height)
        return FAIL(error, "the file changed while it was being read");
    size_t blocks = page->layers * page->blocks_across;
    size_t end = (share->part + 1) * blocks / share->parts;
    for (size_t i = share->part * blocks / share->parts; i < end; i++)
        if (!read_block(decoder, share, (unsigned)(i % page->layers), i / page->layers, pixels,
                        error))
            return false;
    return true;
}

bool band_decoder_read(band_decoder *decoder, const band_share *share, guchar *pixels,
                       GError **error) {
    bool ok = turn_to(decoder, share->place, error) && read_share(decoder, share, pixels, error);
    return tiff_about_place(ok, share->place, error);
}
