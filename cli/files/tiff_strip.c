/* libtiff wants all of a strip's compressed bytes in memory at once. So it is given a mapping of
 * the file, whose pages are dropped as it goes. */
#include "files/tiff_strip.h"

#include <sys/mman.h>
#include <unistd.h>

#define DROP_EVERY_BYTES ((size_t)16 << 20)

struct strip_decoder {
    tiff_file file;
    tiff_page page;
    unsigned layer;
    size_t next_row, bytes_since_drop;
    int fd;
    char *mapping;
    toff_t size, position;
};

static tmsize_t read_bytes(thandle_t user, void *data, tmsize_t size) {
    strip_decoder *decoder = user;
    ssize_t got = pread(decoder->fd, data, (size_t)size, (off_t)decoder->position);
    decoder->position += got > 0 ? (toff_t)got : 0;
    return got;
}

static toff_t seek(thandle_t user, toff_t offset, int from) {
    strip_decoder *decoder = user;
    toff_t origin = from == SEEK_SET ? 0 : from == SEEK_CUR ? decoder->position : decoder->size;
    return decoder->position = origin + offset;
}

static toff_t get_size(thandle_t user) {
    return ((strip_decoder *)user)->size;
}

static int leave_open(G_GNUC_UNUSED thandle_t user) {
    return 0;
}

static int map(thandle_t user, void **base, toff_t *size) {
    strip_decoder *decoder = user;
    *size = decoder->size;
    *base = mmap(NULL, decoder->size, PROT_READ, MAP_SHARED, decoder->fd, 0);
    decoder->mapping = *base == MAP_FAILED ? NULL : *base;
    return decoder->mapping != NULL;
}

static void unmap(G_GNUC_UNUSED thandle_t user, void *base, toff_t size) {
    munmap(base, size);
}

strip_decoder *strip_decoder_new(const image_reader *reader, guint64 page_offset, unsigned layer,
                                 GError **error) {
    strip_decoder *decoder = g_new(strip_decoder, 1);
    *decoder = (strip_decoder){.layer = layer, .fd = reader->fd, .size = reader->file_bytes};
    TIFFOpenOptions *options = tiff_options(&decoder->file);
    decoder->file.handle = TIFFClientOpenExt("TIFF", "r", decoder, read_bytes, read_bytes, seek,
                                             leave_open, get_size, map, unmap, options);
    TIFFOpenOptionsFree(options);
    if (!decoder->file.handle || !TIFFSetSubDirectory(decoder->file.handle, page_offset))
        tiff_damaged(&decoder->file, error);
    else if (tiff_page_describe(&decoder->file, decoder->size, &decoder->page, error))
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
        if (decoder->mapping && decoder->bytes_since_drop >= DROP_EVERY_BYTES) {
            madvise(decoder->mapping, decoder->size, MADV_DONTNEED);
            decoder->bytes_since_drop = 0;
        }
    }
    return true;
}

void strip_decoder_free(void *decoder) {
    tiff_close(&((strip_decoder *)decoder)->file);
    g_free(decoder);
}
