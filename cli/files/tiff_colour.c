#include "files/tiff_colour.h"

#include "files/io.h"
#include "files/tiff_metadata.h"

#include <unistd.h>

#define PHOTOMETRIC_LINEAR_RAW 34892

/* The size of the message that libtiff's conversion to RGB may write. */
#define REASON_BYTES 1024

/* A no-data value is an index, but what is read is three channels. So its entry becomes a grey
 * whose value no other entry has in any channel, as near to its own red as can be. If every value
 * is taken, the others move off it by one. This changes libtiff's copy of the palette. */
static void set_no_data_apart(tiff_page *page, size_t no_data) {
    const unsigned shift = page->palette_shift;
    const size_t entries = (size_t)1 << page->bits;
    bool is_taken[UINT8_MAX + 1] = {false};
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < entries; i++)
            is_taken[page->palette[c][i] >> shift] |= i != no_data;
    int own = page->palette[0][no_data] >> shift, mark = own;
    for (int value = 0; value <= UINT8_MAX; value++)
        if (!is_taken[value] && (is_taken[mark] || abs(value - own) < abs(mark - own)))
            mark = value;
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < entries; i++)
            if (i == no_data || page->palette[c][i] >> shift == mark)
                page->palette[c][i] =
                    (uint16_t)((i == no_data ? mark : mark ^ 1) * (shift ? 257 : 1));
    page->palette_has_no_data = true;
}

static bool find_palette(const tiff_file *file, tiff_page *page, GError **error) {
    if (file->palette_is_for_display && page->bits >= 8)
        return true;
    if (page->layout.channels != 1 || page->bits > 16 ||
        !TIFFGetField(file->handle, TIFFTAG_COLORMAP, &page->palette[0], &page->palette[1],
                      &page->palette[2]))
        return FAIL(error, "its palette is missing, or comes with extra channels");
    if (page->decoder == DECODER_JPEG2000 &&
        page->bits != tiff_short_tag(file->handle, TIFFTAG_BITSPERSAMPLE, 0))
        return FAIL(error, "a palette is supported with JPEG 2000 only for 8 or 16 bits");
    /* Colours should have 16 bits, but some programs write 8. */
    for (size_t i = 0; i < (size_t)1 << page->bits; i++)
        if ((page->palette[0][i] | page->palette[1][i] | page->palette[2][i]) > UINT8_MAX)
            page->palette_shift = 8;
    double no_data;
    if (tiff_no_data(file->handle, &no_data) && tiff_page_stores(page, no_data))
        set_no_data_apart(page, (size_t)no_data);
    page->looks_up = true;
    page->layout.colour = COLOUR_RGB;
    page->layout.type = CLF_U8;
    page->layout.channels = 3;
    return true;
}

static bool convert_to_rgb(TIFF *handle, tiff_page *page, const char *space, GError **error) {
    if (page->bits != 8 || page->layout.channels != 3 || page->decoder != DECODER_SAMPLES)
        return FAIL(error,
                    "its %s samples are supported only as 3 channels of 8 bits, in a compression "
                    "that libtiff has",
                    space);
    char reason[REASON_BYTES] = "";
    TIFFRGBAImage converter;
    if (!TIFFRGBAImageBegin(&converter, handle, true, reason))
        return FAIL(
            error,
            "its %s samples are planar or subsampled in a way that libtiff cannot convert (%s)",
            space, reason);
    TIFFRGBAImageEnd(&converter);
    page->decoder = DECODER_RGB;
    page->layout.colour = COLOUR_RGB;
    page->layout.type = CLF_U8;
    page->layers = 1;
    page->samples = 3;
    return true;
}

static bool find_ycbcr(TIFF *handle, tiff_page *page, GError **error) {
    if (page->layout.channels == 1)
        return true;
    page->layout.colour = COLOUR_RGB;
    if (page->samples == 3 && page->decoder == DECODER_JPEG2000)
        return true;
    if (page->samples == 3 && page->compression == COMPRESSION_JPEG)
        return TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) ||
               FAIL(error, "libtiff cannot convert its YCbCr samples");
    return convert_to_rgb(handle, page, "YCbCr", error);
}

/* Some programs put ordinary JPEG files, which are YCbCr, in a page that they call RGB. Gives the
 * byte in which such a file has the sampling of its luma, across and down, or else 0. */
static unsigned jfif_sampling(const tiff_file *file, const tiff_page *page) {
    static const char signature[] = "\xff\xd8\xff\xe0\0\x10JFIF";
    const size_t sampling_offset = 11; /* In the frame's header. */
    guchar start[4096] = {0};
    if (page->compression != COMPRESSION_JPEG || page->samples != 3 ||
        pread(file->fd, start, sizeof start, (off_t)TIFFGetStrileOffset(file->handle, 0)) < 0 ||
        memcmp(start, signature, sizeof signature) != 0)
        return 0;
    /* A segment is a marker and a length. The markers C0 to C2 start a frame. */
    for (size_t at = 2; at + sampling_offset < sizeof start;
         at += 2 + 256U * start[at + 2] + start[at + 3])
        if (start[at + 1] >= 0xC0 && start[at + 1] <= 0xC2)
            return start[at + sampling_offset];
    return 0x11;
}

static bool find_rgb(const tiff_file *file, tiff_page *page, GError **error) {
    page->layout.colour = page->layout.channels >= 3 ? COLOUR_RGB : COLOUR_GREY;
    unsigned sampling = jfif_sampling(file, page);
    if (!sampling)
        return true;
    TIFFSetField(file->handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
    TIFFSetField(file->handle, TIFFTAG_YCBCRSUBSAMPLING, sampling >> 4, sampling & 0xF);
    return find_ycbcr(file->handle, page, error);
}

/* Lab is relative to its white. libtiff does not adapt that to sRGB's, so grey would turn yellow.
 */
static bool find_lab(TIFF *handle, tiff_page *page, GError **error) {
    float srgb_white[] = {0.3127F, 0.3290F};
    TIFFSetField(handle, TIFFTAG_WHITEPOINT, srgb_white);
    return convert_to_rgb(handle, page, "Lab", error);
}

static const char *space_name(unsigned photometric) {
    switch (photometric) {
    case PHOTOMETRIC_ICCLAB:
        return "ICC Lab";
    case PHOTOMETRIC_ITULAB:
        return "ITU Lab";
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return "LogLuv";
    case PHOTOMETRIC_CFA:
    case PHOTOMETRIC_LINEAR_RAW:
        return "a camera's raw data";
    default:
        return "unknown";
    }
}

bool tiff_colour_find(const tiff_file *file, tiff_page *page, GError **error) {
    image_layout *layout = &page->layout;
    layout->colour = COLOUR_GREY;
    switch (page->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
        return true;
    case PHOTOMETRIC_MINISWHITE:
        page->inverts = !file->inversion_is_for_display;
        return !page->inverts || tiff_sample_format(layout->type) != SAMPLEFORMAT_IEEEFP ||
               FAIL(error, "it is min-is-white with floating-point samples, which have no white");
    case PHOTOMETRIC_RGB:
        return find_rgb(file, page, error);
    case PHOTOMETRIC_SEPARATED:
        layout->colour = layout->channels >= 4 ? COLOUR_CMYK : COLOUR_GREY;
        return true;
    case PHOTOMETRIC_PALETTE:
        return find_palette(file, page, error);
    case PHOTOMETRIC_YCBCR:
        return find_ycbcr(file->handle, page, error);
    case PHOTOMETRIC_CIELAB:
        return find_lab(file->handle, page, error);
    default:
        return FAIL(error, "its colour space (photometric %u, %s) is not supported",
                    page->photometric, space_name(page->photometric));
    }
}

bool tiff_colour_decode(const tiff_file *file, const tiff_page *page, const tiff_block *block,
                        guchar *samples, GError **error) {
    g_autofree uint32_t *raster =
        try_allocate(block->width * block->height * sizeof *raster, error);
    if (!raster)
        return false;
    char reason[REASON_BYTES] = "";
    TIFFRGBAImage converter;
    if (!TIFFRGBAImageBegin(&converter, file->handle, true, reason))
        return FAIL(error, "%s", reason);
    converter.req_orientation = converter.orientation; /* Pixels are never turned. */
    converter.row_offset = (int)block->top;
    converter.col_offset = (int)block->left;
    bool ok = TIFFRGBAImageGet(&converter, raster, (uint32_t)block->width, (uint32_t)block->height);
    TIFFRGBAImageEnd(&converter);
    if (!ok || file->lost_pixels)
        return tiff_damaged(file, error);
    for (size_t y = 0; y < block->height; y++) {
        guchar *to = samples + y * page->block_row_bytes;
        for (size_t x = 0; x < block->width; x++) {
            uint32_t pixel = raster[y * block->width + x];
            *to++ = TIFFGetR(pixel);
            *to++ = TIFFGetG(pixel);
            *to++ = TIFFGetB(pixel);
        }
    }
    return true;
}
