/* Reading JPEG files, from top to bottom. */
#include "files/jpeg_metadata.h"

typedef struct {
    image_reader base;
    jpeg_trap trap;
    struct jpeg_decompress_struct decoder;
    FILE *stream;
    size_t next_row; /* SIZE_MAX until decoding starts, and after an error. */
} jpeg_reader;

static void read_header(jpeg_reader *jpeg) {
    jpeg_destroy_decompress(&jpeg->decoder);
    jpeg_create_decompress(&jpeg->decoder);
    rewind(jpeg->stream);
    jpeg_stdio_src(&jpeg->decoder, jpeg->stream);
    jpeg_metadata_request(&jpeg->decoder);
    jpeg_read_header(&jpeg->decoder, TRUE);
}

/* Rows that are skipped are decoded too, into the place of the first that is wanted. */
static void decode(jpeg_reader *jpeg, size_t first, size_t count, guchar *rows) {
    size_t row_bytes = image_row_bytes(&jpeg->base.layout);
    if (first < jpeg->next_row) {
        read_header(jpeg);
        jpeg_start_decompress(&jpeg->decoder);
        jpeg->next_row = 0;
    }
    for (; jpeg->next_row < first + count; jpeg->next_row++) {
        guchar *row = rows + (MAX(jpeg->next_row, first) - first) * row_bytes;
        jpeg_read_scanlines(&jpeg->decoder, &row, 1);
    }
    if (jpeg->base.layout.colour == COLOUR_CMYK)
        jpeg_invert(rows, rows, count * row_bytes);
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    jpeg_reader *jpeg = (jpeg_reader *)reader;
    jpeg->trap.error = error;
    if (setjmp(jpeg->trap.place)) {
        jpeg->next_row = SIZE_MAX;
        return false;
    }
    decode(jpeg, first, count, rows);
    return true;
}

static void describe(struct jpeg_decompress_struct *decoder, image_layout *layout) {
    size_t shape[] = {decoder->image_height, decoder->image_width, (size_t)decoder->num_components};
    *layout = image_from_shape(CLF_U8, shape[2] > 1 ? 3 : 2, shape, true);
    layout->alpha = 0;
    if (decoder->out_color_space == JCS_CMYK)
        layout->colour = COLOUR_CMYK;
    if (decoder->density_unit == JFIF_INCH || decoder->density_unit == JFIF_CENTIMETRE)
        layout->resolution =
            (image_resolution){decoder->X_density, decoder->Y_density,
                               decoder->density_unit == JFIF_INCH ? PER_INCH : PER_CENTIMETRE};
}

static void clear(image_reader *reader) {
    jpeg_reader *jpeg = (jpeg_reader *)reader;
    jpeg_destroy_decompress(&jpeg->decoder);
    fclose(jpeg->stream);
}

static bool open_jpeg(image_reader *reader, GError **error) {
    jpeg_reader *jpeg = (jpeg_reader *)reader;
    if (!(jpeg->stream = jpeg_stream(reader->fd, "rb", error)))
        return false;
    reader->read = read_rows;
    reader->clear = clear;
    jpeg->next_row = SIZE_MAX;
    jpeg->decoder.err = jpeg_trap_init(&jpeg->trap, DAMAGED);
    jpeg->trap.error = error;
    if (setjmp(jpeg->trap.place))
        return false;
    read_header(jpeg);
    describe(&jpeg->decoder, &reader->layout);
    jpeg_metadata_read(&jpeg->decoder, reader);
    return jpeg_metadata_read_rest(
        reader, (size_t)ftello(jpeg->stream) - jpeg->decoder.src->bytes_in_buffer, error);
}

const reader_format jpeg_reader_format = {sizeof(jpeg_reader), open_jpeg};
