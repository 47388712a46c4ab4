/* libtiff wants all of a strip's compressed bytes in memory at once. So it is given a mapping of
 * the file, whose pages are dropped as it goes. */
#include "files/tiff_strip.h"

#include "files/tiff_predictor.h"

#include <sys/mman.h>

#define DROP_EVERY_BYTES ((size_t)16 << 20)

struct strip_decoder {
    tiff_file file;
    tiff_page page;
    unsigned layer;
    size_t next_row, bytes_since_drop;
};

strip_decoder *strip_decoder_new(const image_reader *reader, tiff_place place, unsigned layer,
                                 GError **error) {
    strip_decoder *decoder = g_new(strip_decoder, 1);
    *decoder = (strip_decoder){.file.maps = true, .layer = layer};
    if (tiff_page_load(&decoder->file, reader, place, &decoder->page, error))
        return decoder;
    strip_decoder_free(decoder);
    return NULL;
}

bool strip_decoder_read(strip_decoder *decoder, size_t y, void *samples, GError **error) {
    size_t top = y - y % decoder->page.block_height;
    if (decoder->next_row > y || decoder->next_row < top)
        decoder->next_row = top;
    for (; decoder->next_row <= y; decoder->next_row++) {
        if (TIFFReadScanline(decoder->file.handle, samples, (uint32_t)decoder->next_row,
                             (uint16_t)decoder->layer) < 0 ||
            decoder->file.lost_pixels)
            return tiff_damaged(&decoder->file, error);
        decoder->bytes_since_drop += decoder->page.block_row_bytes;
        if (decoder->file.mapping && decoder->bytes_since_drop >= DROP_EVERY_BYTES) {
            madvise(decoder->file.mapping, decoder->file.bytes, MADV_DONTNEED);
            decoder->bytes_since_drop = 0;
        }
    }
    tiff_predictor_undo(&decoder->page, samples, 1);
    return true;
}

void strip_decoder_free(void *decoder) {
    tiff_close(&((strip_decoder *)decoder)->file);
    g_free(decoder);
}
