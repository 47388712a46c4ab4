/* Writing JPEG files. */
#include "files/jpeg_metadata.h"
#include "files/metadata.h"

#include <math.h>

#define QUALITY 95

typedef struct {
    image_writer base;
    jpeg_trap trap;
    struct jpeg_compress_struct encoder;
    FILE *stream;
    GArray *segments; /* Of metadata_block. */
    guchar *inverted; /* A row, for CMYK. */
} jpeg_writer;

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    jpeg_writer *jpeg = (jpeg_writer *)writer;
    jpeg->trap.error = error;
    if (setjmp(jpeg->trap.place))
        return false;
    size_t row_bytes = image_row_bytes(&writer->layout);
    for (size_t y = 0; y < count; y++) {
        guchar *row = (guchar *)rows + y * row_bytes;
        if (jpeg->inverted)
            jpeg_invert(jpeg->inverted, row, row_bytes);
        jpeg_write_scanlines(&jpeg->encoder, jpeg->inverted ? &jpeg->inverted : &row, 1);
    }
    if (first + count == writer->layout.height)
        jpeg_finish_compress(&jpeg->encoder);
    return true;
}

/* JFIF has only small whole numbers, so Exif gives the resolution too. */
static void set_density(struct jpeg_compress_struct *encoder, const image_resolution *resolution) {
    double scale = resolution->unit == PER_INCH ? 1 : MM_PER_INCH / 10;
    double x = round(scale * resolution->x), y = round(scale * resolution->y);
    if (!picture_has_resolution(resolution) || fmin(x, y) < 1 || fmax(x, y) > G_MAXUINT16)
        return;
    encoder->density_unit = JFIF_INCH;
    encoder->X_density = (UINT16)x;
    encoder->Y_density = (UINT16)y;
}

static void start(jpeg_writer *jpeg) {
    static const J_COLOR_SPACE spaces[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, [4] = JCS_CMYK};
    struct jpeg_compress_struct *encoder = &jpeg->encoder;
    const image_layout *layout = &jpeg->base.layout;
    jpeg_create_compress(encoder);
    jpeg_stdio_dest(encoder, jpeg->stream);
    encoder->image_width = (JDIMENSION)layout->width;
    encoder->image_height = (JDIMENSION)layout->height;
    encoder->input_components = (int)layout->channels;
    encoder->in_color_space = spaces[layout->channels];
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, QUALITY, TRUE);
    /* Colour keeps all of its resolution. */
    encoder->comp_info->h_samp_factor = encoder->comp_info->v_samp_factor = 1;
    set_density(encoder, &layout->resolution);
    jpeg_start_compress(encoder, TRUE);

    jpeg->segments = jpeg_metadata_segments(layout);
    for (guint i = 0; i < jpeg->segments->len; i++) {
        const metadata_block *segment = &g_array_index(jpeg->segments, metadata_block, i);
        jpeg_write_marker(encoder, (int)segment->code, g_bytes_get_data(segment->data, NULL),
                          (unsigned)g_bytes_get_size(segment->data));
    }
    gsize size = 0;
    const JOCTET *profile = layout->profile ? g_bytes_get_data(layout->profile, &size) : NULL;
    if (size)
        jpeg_write_icc_profile(encoder, profile, (unsigned)size);
}

static void clear(image_writer *writer) {
    jpeg_writer *jpeg = (jpeg_writer *)writer;
    jpeg_destroy_compress(&jpeg->encoder);
    fclose(jpeg->stream);
    g_clear_pointer(&jpeg->segments, g_array_unref);
    g_free(jpeg->inverted);
}

static bool open_jpeg(image_writer *writer, GError **error) {
    static const picture_limits limits = {
        .channels = 1 << 1 | 1 << 3, .has_cmyk = true, .max_side = JPEG_MAX_DIMENSION};
    jpeg_writer *jpeg = (jpeg_writer *)writer;
    if (!picture_fits(writer, &limits, error) ||
        !(jpeg->stream = jpeg_stream(writer->file->fd, "wb", error)))
        return false;
    writer->write = write_rows;
    writer->clear = clear;
    if (writer->layout.colour == COLOUR_CMYK)
        jpeg->inverted = g_malloc(image_row_bytes(&writer->layout));
    jpeg->encoder.err = jpeg_trap_init(&jpeg->trap, "libjpeg could not save it");
    jpeg->trap.error = error;
    if (setjmp(jpeg->trap.place))
        return false;
    start(jpeg);
    return true;
}

const writer_format jpeg_writer_format = {sizeof(jpeg_writer), open_jpeg};
