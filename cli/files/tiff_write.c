/* Writing uncompressed TIFF, a page for each plane, or BigTIFF where that is needed. */
#include "files/image.h"
#include "files/tiff.h"

#define STRIP_BYTES ((size_t)1 << 20)

typedef struct {
    image_writer base;
    tiff_file file;
    size_t strip_rows;
} tiff_writer;

/* libtiff's own message for a failed write leaves out the reason. */
static bool failed(const tiff_writer *tiff, GError **error) {
    const tiff_file *file = &tiff->file;
    return FAIL(error, "%s",
                file->last_errno ? g_strerror(file->last_errno)
                : file->message  ? file->message
                                 : "libtiff failed");
}

static bool set_colour(TIFF *handle, const image_layout *layout) {
    static const struct {
        int photometric;
        size_t channels;
    } models[] = {
        [COLOUR_GREY] = {PHOTOMETRIC_MINISBLACK, 1},
        [COLOUR_RGB] = {PHOTOMETRIC_RGB, 3},
        [COLOUR_CMYK] = {PHOTOMETRIC_SEPARATED, 4},
    };
    colour_model colour = image_colour(layout);
    size_t extra_count = layout->channels - models[colour].channels;
    g_autofree uint16_t *extras = g_new0(uint16_t, extra_count + 1);
    if (layout->premultiplied || extra_count == 1)
        extras[0] = layout->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    gsize profile_size = 0;
    const void *profile = layout->profile ? g_bytes_get_data(layout->profile, &profile_size) : NULL;
    return TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, models[colour].photometric) &&
           (!extra_count || TIFFSetField(handle, TIFFTAG_EXTRASAMPLES, (int)extra_count, extras)) &&
           (!profile || TIFFSetField(handle, TIFFTAG_ICCPROFILE, (uint32_t)profile_size, profile));
}

static bool start_page(const tiff_writer *tiff) {
    TIFF *handle = tiff->file.handle;
    const image_layout *layout = &tiff->base.layout;
    return TIFFSetField(handle, TIFFTAG_IMAGEWIDTH, (uint32_t)layout->width) &&
           TIFFSetField(handle, TIFFTAG_IMAGELENGTH, (uint32_t)layout->height) &&
           TIFFSetField(handle, TIFFTAG_SAMPLESPERPIXEL, (int)layout->channels) &&
           TIFFSetField(handle, TIFFTAG_BITSPERSAMPLE, (int)(8 * clf_type_size(layout->type))) &&
           TIFFSetField(handle, TIFFTAG_SAMPLEFORMAT, tiff_sample_format(layout->type)) &&
           TIFFSetField(handle, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(handle, TIFFTAG_ROWSPERSTRIP, (uint32_t)tiff->strip_rows) &&
           (!layout->orientation ||
            TIFFSetField(handle, TIFFTAG_ORIENTATION, (int)layout->orientation)) &&
           (!(layout->x_dpi > 0 && layout->y_dpi > 0) ||
            (TIFFSetField(handle, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH) &&
             TIFFSetField(handle, TIFFTAG_XRESOLUTION, layout->x_dpi) &&
             TIFFSetField(handle, TIFFTAG_YRESOLUTION, layout->y_dpi))) &&
           set_colour(handle, layout);
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    size_t height = writer->layout.height, row_bytes = image_row_bytes(&writer->layout);
    errno = 0;
    for (size_t done = 0; done < count;) {
        size_t y = (first + done) % height, strip = y / tiff->strip_rows;
        size_t some = MIN(count - done, MIN(height, (strip + 1) * tiff->strip_rows) - y);
        /* Each call appends to its strip, and copies nothing. */
        if ((y == 0 && !start_page(tiff)) ||
            TIFFWriteRawStrip(tiff->file.handle, (uint32_t)strip, (char *)rows + done * row_bytes,
                              (tmsize_t)(some * row_bytes)) < 0 ||
            (y + some == height && !TIFFWriteDirectory(tiff->file.handle)))
            return failed(tiff, error);
        done += some;
    }
    return true;
}

static bool finish(image_writer *writer, G_GNUC_UNUSED GError **error) {
    tiff_close(&((tiff_writer *)writer)->file);
    return true;
}

static void clear(image_writer *writer) {
    tiff_close(&((tiff_writer *)writer)->file);
}

static bool needs_bigtiff(const tiff_writer *tiff) {
    const image_layout *layout = &tiff->base.layout;
    size_t tags = 1024 + 8 * layout->channels + 8 * (layout->height / tiff->strip_rows + 1) +
                  (layout->profile ? g_bytes_get_size(layout->profile) : 0);
    return layout->planes * (layout->height * image_row_bytes(layout) + tags) > UINT32_MAX ||
           !g_str_has_prefix(tiff->base.extension, ".tif");
}

static bool open_tiff(image_writer *writer, GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    const image_layout *layout = &writer->layout;
    if (MAX(layout->width, layout->height) > UINT32_MAX || layout->channels > UINT16_MAX)
        return FAIL(error, "the image is too large for TIFF; use .npy");
    tiff->strip_rows = CLAMP(STRIP_BYTES / image_row_bytes(layout), 1, layout->height);
    writer->write = write_rows;
    writer->finish = finish;
    writer->clear = clear;
    errno = 0;
    return tiff_open(&tiff->file, writer->file->fd, needs_bigtiff(tiff) ? "w8" : "w") ||
           failed(tiff, error);
}

const writer_format tiff_writer_format = {sizeof(tiff_writer), open_tiff};
