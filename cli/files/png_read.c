/* Reading PNG files, from top to bottom. */
#include "files/io.h"
#include "files/picture.h"
#include "files/png_metadata.h"

#include <png.h>

/* No deflate stream inflates to more than this many times its size. */
#define MOST_INFLATION 1032

typedef struct {
    image_reader base;
    png_struct *decoder;
    png_info *info;
    guint64 offset;
    size_t next_row;
    int passes;
    guchar *whole;  /* An interlaced image, which can't be decoded in order. */
    GError **error; /* That of the call in progress. */
} png_reader;

static void fail(png_struct *decoder, const char *message) {
    const png_reader *png = png_get_error_ptr(decoder);
    set_failure(png->error, STATUS_FAILED, DAMAGED " (%s)", message);
    png_longjmp(decoder, 1);
}

/* libpng warns about metadata in ordinary files. Damage to pixels is an error instead. */
static void ignore(G_GNUC_UNUSED png_struct *decoder, G_GNUC_UNUSED const char *message) {
}

static void read_bytes(png_struct *decoder, png_byte *data, size_t bytes) {
    png_reader *png = png_get_io_ptr(decoder);
    if (bytes > png->base.file_bytes - png->offset)
        png_error(decoder, "it ends too soon");
    if (!read_at(png->base.fd, data, bytes, png->offset, png->error))
        png_longjmp(decoder, 1);
    png->offset += bytes;
}

/* libpng takes an animated PNG for a still one. Any other chunk that it does not know may be passed
 * over only if its name starts in lower case. */
static int check_unknown(png_struct *decoder, png_unknown_chunk *chunk) {
    const png_reader *png = png_get_user_chunk_ptr(decoder);
    bool counts_frames = memcmp(chunk->name, "acTL", 4) == 0 && chunk->size >= 4;
    if (counts_frames && !picture_has_one_frame(png_get_uint_32(chunk->data), png->error))
        png_longjmp(decoder, 1);
    return g_ascii_islower(chunk->name[0]) ? 1 : -1;
}

static void read_header(png_reader *png) {
    png_struct *decoder = png->decoder;
    png_set_read_fn(decoder, png, read_bytes);
    png_set_read_user_chunk_fn(decoder, png, check_unknown);
    png_set_user_limits(decoder, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(decoder, png->info);
    size_t height = png_get_image_height(decoder, png->info);
    if (MAX(height, png_get_image_width(decoder, png->info)) > PICTURE_MAX_SIDE) {
        set_failure(png->error, STATUS_FAILED, "a PNG may have at most %d pixels on a side",
                    PICTURE_MAX_SIDE);
        png_longjmp(decoder, 1);
    }
    if (height * png_get_rowbytes(decoder, png->info) / MOST_INFLATION > png->base.file_bytes)
        png_error(decoder, "its header claims more pixels than it holds");
    png_set_expand(decoder);
    if (G_BYTE_ORDER != G_BIG_ENDIAN)
        png_set_swap(decoder);
    png->passes = png_set_interlace_handling(decoder);
    png_read_update_info(decoder, png->info);
}

static bool start(png_reader *png, GError **error) {
    png_destroy_read_struct(&png->decoder, &png->info, NULL);
    png->offset = png->next_row = 0;
    png->error = error;
    png->decoder = png_create_read_struct(PNG_LIBPNG_VER_STRING, png, fail, ignore);
    if (!(png->info = png_create_info_struct(png->decoder)))
        return FAIL(error, "libpng did not start");
    if (setjmp(png_jmpbuf(png->decoder)))
        return false;
    read_header(png);
    return true;
}

/* Rows that are skipped are decoded too, into the place of the first that is wanted. */
static bool decode(png_reader *png, size_t first, size_t count, guchar *rows, GError **error) {
    png->error = error;
    if (setjmp(png_jmpbuf(png->decoder))) {
        png->next_row = SIZE_MAX;
        return false;
    }
    for (; png->next_row < first + count; png->next_row++) {
        size_t place = MAX(png->next_row, first) - first;
        png_read_row(png->decoder, rows + place * image_row_bytes(&png->base.layout), NULL);
    }
    return true;
}

static bool decode_whole(png_reader *png, GError **error) {
    const image_layout *layout = &png->base.layout;
    g_autofree guchar *pixels = try_allocate(layout->height * image_row_bytes(layout), error);
    if (!pixels || !start(png, error))
        return false;
    for (int pass = 0; pass < png->passes; pass++) {
        png->next_row = 0;
        if (!decode(png, 0, layout->height, pixels, error))
            return false;
    }
    png->whole = g_steal_pointer(&pixels);
    return true;
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    png_reader *png = (png_reader *)reader;
    size_t row_bytes = image_row_bytes(&reader->layout);
    if (png->passes == 1)
        return (first >= png->next_row || start(png, error)) &&
               decode(png, first, count, rows, error);
    if (!png->whole && !decode_whole(png, error))
        return false;
    memcpy(rows, png->whole + first * row_bytes, count * row_bytes);
    return true;
}

static bool describe(png_reader *png, GError **error) {
    image_layout *layout = &png->base.layout;
    const png_struct *decoder = png->decoder;
    png_info *info = png->info;
    size_t shape[] = {png_get_image_height(decoder, info), png_get_image_width(decoder, info),
                      png_get_channels(decoder, info)};
    clf_type type = png_get_bit_depth(decoder, info) == 16 ? CLF_U16 : CLF_U8;
    *layout = image_from_shape(type, shape[2] > 1 ? 3 : 2, shape, true);
    if (!png_metadata_read(&png->base, error))
        return false;
    char *name;
    png_byte *profile;
    png_uint_32 size, across, down;
    int unit;
    if (png_get_pHYs(decoder, info, &across, &down, &unit) && unit == PNG_RESOLUTION_METER)
        layout->resolution = (image_resolution){across / 100.0, down / 100.0, PER_CENTIMETRE};
    if (png_get_iCCP(decoder, info, &name, &(int){0}, &profile, &size))
        layout->profile = g_bytes_new(profile, size);
    return true;
}

static void clear(image_reader *reader) {
    png_reader *png = (png_reader *)reader;
    png_destroy_read_struct(&png->decoder, &png->info, NULL);
    g_free(png->whole);
}

static bool open_png(image_reader *reader, GError **error) {
    png_reader *png = (png_reader *)reader;
    reader->read = read_rows;
    reader->clear = clear;
    return start(png, error) && describe(png, error);
}

const reader_format png_reader_format = {sizeof(png_reader), open_png};
