#include "files/tiff_predictor.h"

#include "files/io.h"

/* These code pictures, not bytes, so a predictor's tag is only left over from an earlier copy. */
static bool takes_no_predictor(const tiff_page *page) {
    unsigned scheme = page->compression;
    return page->decoder == DECODER_JPEG2000 || scheme == COMPRESSION_JPEG ||
           scheme == COMPRESSION_OJPEG || scheme == COMPRESSION_WEBP ||
           scheme == COMPRESSION_JBIG ||
           (scheme >= COMPRESSION_CCITTRLE && scheme <= COMPRESSION_CCITTFAX4);
}

static bool check(const tiff_page *page, unsigned predictor, GError **error) {
    if (predictor == PREDICTOR_HORIZONTAL)
        return (page->bits % 8 == 0 && page->bits != 24) ||
               FAIL(error, "its predictor is not supported with %u-bit samples", page->bits);
    if (predictor == PREDICTOR_FLOATINGPOINT)
        return tiff_sample_format(page->layout.type) == SAMPLEFORMAT_IEEEFP ||
               FAIL(error, "it has the floating-point predictor, and its samples are integers");
    return FAIL(error, "its predictor (%u) is not supported", predictor);
}

bool tiff_predictor_find(const tiff_file *file, tiff_page *page, GError **error) {
    page->predictor = PREDICTOR_NONE;
    if (takes_no_predictor(page))
        return true;
    unsigned scheme = page->compression;
    bool is_undone = scheme == COMPRESSION_LZW || scheme == COMPRESSION_ADOBE_DEFLATE ||
                     scheme == COMPRESSION_DEFLATE || scheme == COMPRESSION_LZMA ||
                     scheme == COMPRESSION_ZSTD || scheme == COMPRESSION_PIXARLOG;
    tiff_entry entry = {.value =
                            is_undone ? tiff_short_tag(file->handle, TIFFTAG_PREDICTOR, 0) : 0};
    /* libtiff makes a field even for a tag that it drops, so most files need no second look. */
    if (!is_undone && TIFFFindField(file->handle, TIFFTAG_PREDICTOR, TIFF_ANY) &&
        !tiff_stored_entry(file, TIFFTAG_PREDICTOR, &entry, error))
        return false;
    if (entry.value <= PREDICTOR_NONE)
        return true;
    if (!is_undone && page->decoder == DECODER_RGB)
        return FAIL(error, "its predictor is not supported with this compression of Lab or YCbCr");
    page->predictor = is_undone ? PREDICTOR_NONE : entry.value;
    return check(page, entry.value, error);
}

#define ADD_UP(type, row, bytes, stride)                                                           \
    for (size_t i = (stride); i < (bytes) / sizeof(type); i++)                                     \
    ((type *)(row))[i] += ((type *)(row))[i - (stride)]

static void add_up(void *row, size_t bytes, size_t size, size_t stride) {
    if (size == 1)
        ADD_UP(guint8, row, bytes, stride);
    else if (size == 2)
        ADD_UP(guint16, row, bytes, stride);
    else if (size == 4)
        ADD_UP(guint32, row, bytes, stride);
    else
        ADD_UP(guint64, row, bytes, stride);
}

/* The row has the highest byte of every sample, then the next, and so on, whatever the file's byte
 * order. The differences are of those bytes. */
static void undo_floats(const tiff_page *page, guchar *row, guchar *spare) {
    size_t bytes = page->block_row_bytes, size = page->bits / 8, count = bytes / size;
    memcpy(spare, row, bytes);
    if (page->swapped)
        swap_bytes(spare, count, size);
    add_up(spare, bytes, 1, page->samples);
    for (size_t rank = 0; rank < size; rank++)
        copy_spaced(row + (G_BYTE_ORDER == G_BIG_ENDIAN ? rank : size - 1 - rank), size,
                    spare + rank * count, 1, count, 1);
}

void tiff_predictor_undo(const tiff_page *page, guchar *samples, size_t rows) {
    size_t bytes = page->block_row_bytes;
    g_autofree guchar *spare = page->predictor == PREDICTOR_FLOATINGPOINT ? g_malloc(bytes) : NULL;
    for (size_t y = 0; page->predictor != PREDICTOR_NONE && y < rows; y++) {
        if (spare)
            undo_floats(page, samples + y * bytes, spare);
        else
            add_up(samples + y * bytes, bytes, page->bits / 8, page->samples);
    }
}
