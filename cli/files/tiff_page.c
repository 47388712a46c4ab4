#include "files/tiff_page.h"

/* A header alone must not be able to make us allocate more than this. */
#define MAX_ROW_BYTES ((size_t)1 << 30)
#define MAX_BAND_BYTES ((size_t)1 << 30)

/* Strips that decode to more than this are taken a row at a time. */
#define LARGE_STRIP_BYTES ((size_t)16 << 20)

static unsigned short_tag(TIFF *handle, uint32_t tag, uint16_t otherwise) {
    uint16_t value;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

static size_t long_tag(TIFF *handle, uint32_t tag, uint32_t otherwise) {
    uint32_t value;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

static double resolution_tag(TIFF *handle, uint32_t tag) {
    float value;
    return TIFFGetField(handle, tag, &value) && value > 0 && value < 0x1p32F ? value : 0;
}

static image_resolution find_resolution(TIFF *handle) {
    unsigned unit = short_tag(handle, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return (image_resolution){resolution_tag(handle, TIFFTAG_XRESOLUTION),
                              resolution_tag(handle, TIFFTAG_YRESOLUTION),
                              unit == RESUNIT_INCH         ? PER_INCH
                              : unit == RESUNIT_CENTIMETER ? PER_CENTIMETRE
                                                           : PER_NO_UNIT};
}

static bool find_type(TIFF *handle, tiff_page *page, GError **error) {
    unsigned format = short_tag(handle, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    format = format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format;
    unsigned bits = page->bits = short_tag(handle, TIFFTAG_BITSPERSAMPLE, 1);
    if (format == SAMPLEFORMAT_UINT && bits > 0 && bits < 16)
        bits = bits <= 8 ? 8 : 16;
    page->half = format == SAMPLEFORMAT_IEEEFP && bits == 16;
    bits = page->half ? 32 : bits;
    for (clf_type type = 0; clf_type_name(type); type++) {
        if (tiff_sample_format(type) == format && 8 * clf_type_size(type) == bits) {
            page->layout.type = type;
            return true;
        }
    }
    return FAIL(error, "its %u-bit %s samples are not supported", bits,
                format == SAMPLEFORMAT_IEEEFP  ? "floating-point"
                : format > SAMPLEFORMAT_IEEEFP ? "complex"
                                               : "integer");
}

static bool find_palette(TIFF *handle, tiff_page *page, GError **error) {
    if (page->layout.channels != 1 || page->bits > 16 ||
        !TIFFGetField(handle, TIFFTAG_COLORMAP, &page->palette[0], &page->palette[1],
                      &page->palette[2]))
        return FAIL(error, "its palette is missing, or comes with extra channels");
    /* Colours should have 16 bits, but some programs write 8. */
    for (size_t i = 0; i < (size_t)1 << page->bits; i++)
        if ((page->palette[0][i] | page->palette[1][i] | page->palette[2][i]) > UINT8_MAX)
            page->palette_shift = 8;
    page->layout.type = CLF_U8;
    page->layout.channels = 3;
    return true;
}

static bool find_colour(TIFF *handle, tiff_page *page, GError **error) {
    image_layout *layout = &page->layout;
    page->photometric = short_tag(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    layout->colour = COLOUR_GREY;
    switch (page->photometric) {
    case PHOTOMETRIC_MINISBLACK:
        return true;
    case PHOTOMETRIC_MINISWHITE:
        return tiff_sample_format(layout->type) != SAMPLEFORMAT_IEEEFP ||
               FAIL(error, "it is min-is-white with floating-point samples, which have no white");
    case PHOTOMETRIC_RGB:
        layout->colour = layout->channels >= 3 ? COLOUR_RGB : COLOUR_GREY;
        return true;
    case PHOTOMETRIC_SEPARATED:
        layout->colour = layout->channels >= 4 ? COLOUR_CMYK : COLOUR_GREY;
        return true;
    case PHOTOMETRIC_PALETTE:
        layout->colour = COLOUR_RGB;
        return find_palette(handle, page, error);
    case PHOTOMETRIC_YCBCR:
        layout->colour = COLOUR_RGB;
        return (short_tag(handle, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
                page->samples == 3 &&
                TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)) ||
               FAIL(error, "its YCbCr samples are supported only with JPEG compression");
    default:
        return FAIL(error, "its colour space (photometric %u) is not supported", page->photometric);
    }
}

size_t tiff_page_band_rows(const tiff_page *page) {
    bool large = page->block_height * page->block_row_bytes > LARGE_STRIP_BYTES;
    return page->raw || (large && !page->tiled) ? 0 : page->block_height;
}

static bool find_blocks(TIFF *handle, tiff_page *page, GError **error) {
    const image_layout *layout = &page->layout;
    unsigned compression = short_tag(handle, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        return FAIL(error, "its compression (scheme %u) is not supported", compression);
    if (long_tag(handle, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return FAIL(error, "its pages are volumes (ImageDepth), which is not supported");
    page->tiled = TIFFIsTiled(handle);
    page->compressed = compression != COMPRESSION_NONE;
    page->raw = !page->tiled && !page->compressed;
    page->reversed = short_tag(handle, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB;
    page->block_width = page->tiled ? long_tag(handle, TIFFTAG_TILEWIDTH, 0) : layout->width;
    page->block_height =
        page->tiled ? long_tag(handle, TIFFTAG_TILELENGTH, 0)
                    : MIN(long_tag(handle, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), layout->height);
    if (!layout->width || !layout->height || !page->block_width || !page->block_height)
        return FAIL(error, "its header gives a size of zero");
    page->block_row_bytes = (page->block_width * page->samples * page->bits + 7) / 8;
    page->blocks_across = (layout->width + page->block_width - 1) / page->block_width;
    page->blocks_down = (layout->height + page->block_height - 1) / page->block_height;
    if (MAX(page->block_row_bytes, image_row_bytes(layout)) > MAX_ROW_BYTES)
        return FAIL(error, "its header claims rows of more than %zu bytes", MAX_ROW_BYTES);
    if (tiff_page_band_rows(page) * MAX(page->block_row_bytes, image_row_bytes(layout)) >
        MAX_BAND_BYTES)
        return FAIL(error, "a row of its tiles or strips would decode to more than %zu bytes",
                    MAX_BAND_BYTES);
    return true;
}

static bool find_data(TIFF *handle, guint64 file_bytes, tiff_page *page, GError **error) {
    uint32_t blocks = page->tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    guint64 end = page->data_offset = page->raw ? TIFFGetStrileOffset(handle, 0) : 0;
    for (uint32_t i = 0; i < blocks; i++) {
        guint64 offset = TIFFGetStrileOffset(handle, i), bytes = TIFFGetStrileByteCount(handle, i);
        size_t top = i % page->blocks_down * page->block_height;
        size_t rows = MIN(page->block_height, page->layout.height - top);
        if (!offset || !bytes)
            return FAIL(error, "the file is truncated or sparse: its header claims %s with no data",
                        page->tiled ? "tiles" : "strips");
        if (offset > file_bytes || bytes > file_bytes - offset ||
            (page->raw && bytes < rows * page->block_row_bytes))
            return FAIL(error, "the file is truncated: its header claims more data than it holds");
        page->data_offset = offset == end ? page->data_offset : 0;
        end = offset + rows * page->block_row_bytes;
    }
    return true;
}

bool tiff_page_describe(const tiff_file *file, tiff_page *page, GError **error) {
    TIFF *handle = file->handle;
    unsigned channels = short_tag(handle, TIFFTAG_SAMPLESPERPIXEL, 1);
    bool planar = short_tag(handle, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(handle, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    *page = (tiff_page){
        .layout = {.planes = 1,
                   .height = long_tag(handle, TIFFTAG_IMAGELENGTH, 0),
                   .width = long_tag(handle, TIFFTAG_IMAGEWIDTH, 0),
                   .channels = channels,
                   .depth = 1,
                   .interleave = 1,
                   .premultiplied = extra_count && extras[0] == EXTRASAMPLE_ASSOCALPHA,
                   .orientation = short_tag(handle, TIFFTAG_ORIENTATION, 0),
                   .resolution = find_resolution(handle)},
        .layers = planar ? channels : 1,
        .samples = planar ? 1 : channels,
    };
    if (!find_type(handle, page, error) || !find_colour(handle, page, error))
        return false;
    page->layout.has_channels = page->layout.channels > 1;
    return find_blocks(handle, page, error) && find_data(handle, file->bytes, page, error);
}

bool tiff_page_load(tiff_file *file, guint64 offset, tiff_page *page, GError **error) {
    if (!TIFFSetSubDirectory(file->handle, offset))
        return tiff_damaged(file, error);
    return tiff_page_describe(file, page, error);
}
