/* Writing uncompressed TIFF, a page for each plane, or BigTIFF where that is needed. */
#include "files/description.h"
#include "files/io.h"
#include "files/tiff.h"
#include "files/tiff_metadata_write.h"

#include <unistd.h>

#define STRIP_BYTES ((size_t)1 << 20)

/* More than a directory's entries and resolution take, without its other values. */
#define DIRECTORY_BYTES 288

/* libtiff visits no more directories than this. */
#define MAX_DIRECTORIES ((size_t)1 << 20)

typedef struct {
    image_writer base;
    tiff_file file;
    tiff_metadata metadata;
    size_t strip_rows, strips;

    /* All the directories come first, so that the planes can lie end to end. */
    bool contiguous;
    size_t pages; /* The planes that have a directory. Any others just follow them. */

    /* If the channels are stored apart, a strip of each, as it fills. Otherwise NULL. */
    guchar *layers;
} tiff_writer;

/* libtiff's own message for a failed write leaves out the reason. */
static bool failed(const tiff_writer *tiff, GError **error) {
    const tiff_file *file = &tiff->file;
    return FAIL(error, "%s",
                file->last_errno ? g_strerror(file->last_errno)
                : file->message  ? file->message
                                 : "libtiff failed");
}

static bool set_tags(const tiff_writer *tiff, size_t plane, GError **error) {
    TIFF *handle = tiff->file.handle;
    const image_layout *layout = &tiff->base.layout;
    return TIFFSetField(handle, TIFFTAG_IMAGEWIDTH, (uint32_t)layout->width) &&
           TIFFSetField(handle, TIFFTAG_IMAGELENGTH, (uint32_t)layout->height) &&
           TIFFSetField(handle, TIFFTAG_SAMPLESPERPIXEL, (int)layout->channels) &&
           TIFFSetField(handle, TIFFTAG_BITSPERSAMPLE, (int)(8 * clf_type_size(layout->type))) &&
           TIFFSetField(handle, TIFFTAG_SAMPLEFORMAT, tiff_sample_format(layout->type)) &&
           TIFFSetField(handle, TIFFTAG_PLANARCONFIG,
                        tiff->layers ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG) &&
           TIFFSetField(handle, TIFFTAG_ROWSPERSTRIP, (uint32_t)tiff->strip_rows) &&
           tiff_metadata_set(&tiff->metadata, handle, plane, error);
}

/* Their strips' places are left as zeros, which libtiff later overwrites where they stand. */
static bool write_directories(const tiff_writer *tiff, GError **error) {
    TIFF *handle = tiff->file.handle;
    for (size_t plane = 0; plane < tiff->pages; plane++)
        if (!set_tags(tiff, plane, error) || !TIFFWriteCheck(handle, false, "TIFF") ||
            !TIFFWriteDirectory(handle))
            return false;
    return true;
}

static bool start_page(const tiff_writer *tiff, size_t plane, GError **error) {
    if (!tiff->contiguous)
        return set_tags(tiff, plane, error);
    return plane ? TIFFReadDirectory(tiff->file.handle) : TIFFSetDirectory(tiff->file.handle, 0);
}

static bool end_page(const tiff_writer *tiff) {
    return (tiff->contiguous ? TIFFFlush : TIFFWriteDirectory)(tiff->file.handle);
}

/* Each call appends to its strip, and copies nothing. */
static bool append(const tiff_writer *tiff, size_t strip, const void *data, size_t bytes) {
    return TIFFWriteRawStrip(tiff->file.handle, (uint32_t)strip, (void *)data, (tmsize_t)bytes) >=
           0;
}

/* Writes rows that lie in one strip. */
static bool write_in_strip(const tiff_writer *tiff, size_t y, size_t count, const guchar *rows) {
    const image_layout *layout = &tiff->base.layout;
    size_t strip = y / tiff->strip_rows, size = clf_type_size(layout->type);
    if (!tiff->layers)
        return append(tiff, strip, rows, count * image_row_bytes(layout));
    size_t row_bytes = layout->width * size, before = y % tiff->strip_rows;
    bool full = before + count == tiff->strip_rows || y + count == layout->height;
    for (size_t c = 0; c < layout->channels; c++) {
        guchar *layer = tiff->layers + c * tiff->strip_rows * row_bytes;
        copy_spaced(layer + before * row_bytes, 1, rows + c * size, layout->channels,
                    count * layout->width, size);
        if (full && !append(tiff, c * tiff->strips + strip, layer, (before + count) * row_bytes))
            return false;
    }
    return true;
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    size_t height = writer->layout.height, row_bytes = image_row_bytes(&writer->layout);
    size_t done = 0;
    errno = 0;
    while (done < count && first + done < tiff->pages * height) {
        size_t y = (first + done) % height, strip = y / tiff->strip_rows;
        size_t some = MIN(count - done, MIN(height, (strip + 1) * tiff->strip_rows) - y);
        if ((y == 0 && !start_page(tiff, (first + done) / height, error)) ||
            !write_in_strip(tiff, y, some, (const guchar *)rows + done * row_bytes) ||
            (y + some == height && !end_page(tiff)))
            return failed(tiff, error);
        done += some;
    }
    if (done < count && lseek(writer->file->fd, 0, SEEK_END) < 0)
        return FAIL_ERRNO(error);
    return write_all(writer->file->fd, (const guchar *)rows + done * row_bytes,
                     (count - done) * row_bytes, error);
}

static bool finish(image_writer *writer, GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    tiff_close(&tiff->file);
    return tiff_metadata_finish(&tiff->metadata, writer->file->fd, error);
}

static void clear(image_writer *writer) {
    tiff_writer *tiff = (tiff_writer *)writer;
    tiff_close(&tiff->file);
    tiff_metadata_clear(&tiff->metadata);
    g_free(tiff->layers);
}

/* Whether the pages need offsets of more than 32 bits. */
static bool is_large(const tiff_writer *tiff) {
    const image_layout *layout = &tiff->base.layout;
    /* A channel has three short values, and a strip two long ones. */
    size_t strips = tiff->strips * (tiff->layers ? layout->channels : 1);
    size_t page = layout->height * image_row_bytes(layout) + DIRECTORY_BYTES +
                  6 * layout->channels + 8 * strips;
    size_t metadata = tiff_metadata_bytes(&tiff->metadata, tiff->pages);
    return metadata > UINT32_MAX || times(tiff->pages, page) > UINT32_MAX - metadata;
}

/* ImageJ cannot read BigTIFF. Past 4 GiB it expects a directory for the first plane alone. */
static bool choose_bigtiff(tiff_writer *tiff) {
    bool asked = !g_str_has_prefix(tiff->base.extension, ".tif");
    tiff->pages = tiff->base.layout.planes;
    if (tiff->contiguous && ((is_large(tiff) && !asked) || tiff->pages > MAX_DIRECTORIES))
        tiff->pages = 1;
    return asked || is_large(tiff);
}

static bool follow_description(tiff_writer *tiff, GError **error) {
    const image_layout *layout = &tiff->base.layout;
    bool fits = description_fits(layout);
    g_autofree char *description = fits ? description_write(layout, error) : NULL;
    tiff_metadata_init(&tiff->metadata, layout, description);
    tiff->contiguous = fits && layout->description->contiguous && layout->planes > 1;
    if (description_is_planar(layout))
        tiff->layers = try_allocate(tiff->strip_rows * image_row_bytes(layout), error);
    return !*error;
}

static bool open_tiff(image_writer *writer, GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    const image_layout *layout = &writer->layout;
    if (MAX(layout->width, layout->height) > UINT32_MAX || layout->channels > UINT16_MAX)
        return FAIL(error, "the image is too large for TIFF; use .npy");
    tiff->strip_rows = CLAMP(STRIP_BYTES / image_row_bytes(layout), 1, layout->height);
    tiff->strips = (layout->height + tiff->strip_rows - 1) / tiff->strip_rows;
    writer->write = write_rows;
    writer->finish = finish;
    writer->clear = clear;
    if (!follow_description(tiff, error))
        return false;
    errno = 0;
    return (tiff_open_output(&tiff->file, writer->file->fd, choose_bigtiff(tiff)) &&
            tiff_metadata_start(&tiff->metadata, tiff->file.handle) &&
            (!tiff->contiguous || write_directories(tiff, error))) ||
           failed(tiff, error);
}

const writer_format tiff_writer_format = {.size = sizeof(tiff_writer), .open = open_tiff};
