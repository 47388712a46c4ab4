#include "files/tiff_jpeg2000.h"

#include "files/io.h"

#include <math.h>
#include <openjpeg.h>

#define COMPRESSION_APERIO_YCBCR 33003
#define COMPRESSION_JP2000_LOSSY 33004
#define COMPRESSION_APERIO_RGB 33005

#define STREAM_BUFFER_BYTES ((size_t)64 << 10)

bool tiff_is_jpeg2000(unsigned compression) {
    return compression == COMPRESSION_JP2000 || compression == COMPRESSION_APERIO_YCBCR ||
           compression == COMPRESSION_JP2000_LOSSY || compression == COMPRESSION_APERIO_RGB;
}

typedef struct {
    guchar *data;
    size_t bytes, position;
    opj_stream_t *stream;
    opj_codec_t *codec;
    opj_image_t *image;
    char *message; /* OpenJPEG's first error, or NULL. */
} decoding;

static void decoding_clear(decoding *job) {
    opj_image_destroy(job->image);
    opj_destroy_codec(job->codec);
    opj_stream_destroy(job->stream);
    g_free(job->data);
    g_free(job->message);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(decoding, decoding_clear)

static OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T bytes, void *user) {
    decoding *job = user;
    bytes = MIN(bytes, job->bytes - job->position);
    memcpy(to, job->data + job->position, bytes);
    job->position += bytes;
    return bytes ? bytes : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek(OPJ_OFF_T position, void *user) {
    decoding *job = user;
    bool inside = position >= 0 && (size_t)position <= job->bytes;
    job->position = inside ? (size_t)position : job->bytes;
    return inside;
}

static OPJ_OFF_T skip(OPJ_OFF_T bytes, void *user) {
    return seek((OPJ_OFF_T)((decoding *)user)->position + bytes, user) ? bytes : -1;
}

static void keep_error(const char *message, void *user) {
    decoding *job = user;
    if (!job->message)
        job->message = g_strchomp(g_strdup(message));
}

static bool damaged(const decoding *job, GError **error) {
    return FAIL(error, DAMAGED " (JPEG 2000: %s)", job->message ? job->message : "no data");
}

/* A block is a bare codestream, or a whole JP2 file. */
static bool read_header(decoding *job, GError **error) {
    bool bare = job->data[0] == 0xFF;
    job->codec = opj_create_decompress(bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    job->stream = opj_stream_create(STREAM_BUFFER_BYTES, OPJ_TRUE);
    if (!job->codec || !job->stream)
        return FAIL(error, "there is no memory for the JPEG 2000 decoder");
    opj_stream_set_user_data(job->stream, job, NULL);
    opj_stream_set_user_data_length(job->stream, job->bytes);
    opj_stream_set_read_function(job->stream, read_bytes);
    opj_stream_set_seek_function(job->stream, seek);
    opj_stream_set_skip_function(job->stream, skip);
    opj_set_error_handler(job->codec, keep_error, job);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    return (opj_setup_decoder(job->codec, &parameters) &&
            opj_decoder_set_strict_mode(job->codec, OPJ_TRUE) &&
            opj_read_header(job->stream, job->codec, &job->image)) ||
           damaged(job, error);
}

/* A block at the page's edge may be stored whole, or cut to the page. */
static bool check_shape(const opj_image_t *image, const tiff_page *page, const tiff_block *block,
                        GError **error) {
    size_t width = image->x1 - image->x0, height = image->y1 - image->y0;
    bool fits = width >= block->width && width <= page->block_width && height >= block->height &&
                height <= page->block_height && image->numcomps == page->samples;
    for (size_t c = 0; fits && c < image->numcomps; c++)
        fits = image->comps[c].prec <= page->bits && image->comps[c].w && image->comps[c].h;
    return fits ||
           FAIL(error, "its JPEG 2000 data differs from its header in size, channels or bits");
}

/* With the codestream's own colour transform, OpenJPEG gives RGB whatever the tags say. */
static bool has_colour_transform(opj_codec_t *codec) {
    opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
    bool has = info && info->m_default_tile_info.mct;
    opj_destroy_cstr_info(&info);
    return has;
}

static bool is_ycbcr(const opj_image_t *image, const tiff_page *page) {
    if (image->numcomps < 3 || image->color_space == OPJ_CLRSPC_SRGB)
        return false;
    const opj_image_comp_t *luma = image->comps, *chroma = luma + 1;
    return image->color_space == OPJ_CLRSPC_SYCC || chroma->dx != luma->dx ||
           chroma->dy != luma->dy || page->compression == COMPRESSION_APERIO_YCBCR ||
           (page->photometric == PHOTOMETRIC_YCBCR && page->compression != COMPRESSION_APERIO_RGB);
}

/* A subsampled component's values are repeated. */
static void spread_row(const opj_image_comp_t *component, size_t y, size_t width, size_t step,
                       gint32 *to) {
    const OPJ_INT32 *row =
        component->data + MIN(y / component->dy, component->h - 1) * component->w;
    for (size_t x = 0; x < width; x++)
        to[x * step] = row[component->dx == 1 ? x : MIN(x / component->dx, component->w - 1)];
}

/* Full-range YCbCr, with the coefficients of JPEG. */
static void convert_row(const opj_image_t *image, size_t width, gint32 *values) {
    double most = ldexp(1, (int)MIN(image->comps[0].prec, 31)) - 1;
    double centre = image->comps[1].sgnd ? 0 : ldexp(1, (int)image->comps[1].prec - 1);
    for (size_t x = 0; x < width; x++, values += image->numcomps) {
        double luma = values[0], blue = values[1] - centre, red = values[2] - centre;
        double rgb[] = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                        luma + 1.772 * blue};
        for (size_t c = 0; c < G_N_ELEMENTS(rgb); c++)
            values[c] = (gint32)(CLAMP(rgb[c], 0, most) + 0.5);
    }
}

static void narrow_row(const gint32 *values, size_t count, unsigned bits, void *samples) {
    for (size_t i = 0; bits == 8 && i < count; i++)
        ((guint8 *)samples)[i] = (guint8)values[i];
    for (size_t i = 0; bits == 16 && i < count; i++)
        ((guint16 *)samples)[i] = (guint16)values[i];
    if (bits == 32)
        memcpy(samples, values, count * sizeof *values);
}

bool tiff_jpeg2000_decode(const tiff_file *file, const tiff_page *page, const tiff_block *block,
                          guchar *samples, GError **error) {
    g_auto(decoding) job = {.bytes = TIFFGetStrileByteCount(file->handle, block->index)};
    job.data = try_allocate(job.bytes, error);
    if (!job.data ||
        !read_at(file->fd, job.data, job.bytes, TIFFGetStrileOffset(file->handle, block->index),
                 error) ||
        !read_header(&job, error) || !check_shape(job.image, page, block, error))
        return false;
    bool transformed = has_colour_transform(job.codec);
    if (!opj_decode(job.codec, job.stream, job.image) || !opj_end_decompress(job.codec, job.stream))
        return damaged(&job, error);
    /* A JP2 file's palette is applied only now, and may add channels. */
    if (!check_shape(job.image, page, block, error))
        return false;
    for (size_t c = 0; c < page->samples; c++)
        if (!job.image->comps[c].data)
            return damaged(&job, error);

    bool converts = !transformed && is_ycbcr(job.image, page);
    size_t count = block->width * page->samples;
    g_autofree gint32 *values = try_allocate(count * sizeof *values, error);
    for (size_t y = 0; values && y < block->height; y++) {
        for (size_t c = 0; c < page->samples; c++)
            spread_row(&job.image->comps[c], y, block->width, page->samples, values + c);
        if (converts)
            convert_row(job.image, block->width, values);
        narrow_row(values, count, page->bits, samples + y * page->block_row_bytes);
    }
    return values != NULL;
}
