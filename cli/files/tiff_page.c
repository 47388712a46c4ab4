#include "files/tiff_page.h"

#include "files/tiff_colour.h"
#include "files/tiff_jpeg2000.h"
#include "files/tiff_predictor.h"

/* A header alone must not be able to make us allocate more than this. */
#define MAX_ROW_BYTES ((size_t)1 << 30)

/* Strips that decode to more than this are taken a row at a time. */
#define LARGE_STRIP_BYTES ((size_t)16 << 20)

static double resolution_tag(TIFF *handle, uint32_t tag) {
    float value;
    return TIFFGetField(handle, tag, &value) && value > 0 && value < 0x1p32F ? value : 0;
}

static image_resolution find_resolution(TIFF *handle) {
    unsigned unit = tiff_short_tag(handle, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return (image_resolution){resolution_tag(handle, TIFFTAG_XRESOLUTION),
                              resolution_tag(handle, TIFFTAG_YRESOLUTION),
                              unit == RESUNIT_INCH         ? PER_INCH
                              : unit == RESUNIT_CENTIMETER ? PER_CENTIMETRE
                                                           : PER_NO_UNIT};
}

static bool find_type(TIFF *handle, tiff_page *page, GError **error) {
    unsigned format = tiff_short_tag(handle, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    format = format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format;
    unsigned bits = page->bits = tiff_short_tag(handle, TIFFTAG_BITSPERSAMPLE, 1);
    bool jpeg2000 = page->decoder == DECODER_JPEG2000;
    if (jpeg2000 && (format >= SAMPLEFORMAT_IEEEFP || bits < 8 || bits > 32))
        return FAIL(error, "JPEG 2000 is supported only with integers of 8 to 32 bits");
    bool widens =
        format == SAMPLEFORMAT_UINT || jpeg2000 || (format == SAMPLEFORMAT_INT && bits == 24);
    if (widens && bits > 0 && bits < 32)
        bits = bits <= 8 ? 8 : bits <= 16 ? 16 : 32;
    page->bits = jpeg2000 ? bits : page->bits; /* OpenJPEG does not pack its samples. */
    page->short_floats = format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 24);
    bits = page->short_floats ? 32 : bits;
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

size_t tiff_page_band_rows(const tiff_page *page) {
    bool large = page->block_height * page->block_row_bytes > LARGE_STRIP_BYTES;
    return page->raw || (large && !page->tiled && page->decoder == DECODER_SAMPLES)
               ? 0
               : page->block_height;
}

static bool find_blocks(TIFF *handle, tiff_page *page, GError **error) {
    const image_layout *layout = &page->layout;
    if (tiff_long_tag(handle, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return FAIL(error, "its pages are volumes (ImageDepth), which is not supported");
    page->tiled = TIFFIsTiled(handle);
    page->raw =
        !page->tiled && page->compression == COMPRESSION_NONE && page->decoder == DECODER_SAMPLES;
    page->reversed =
        tiff_short_tag(handle, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB;
    page->block_width = page->tiled ? tiff_long_tag(handle, TIFFTAG_TILEWIDTH, 0) : layout->width;
    page->block_height =
        page->tiled ? tiff_long_tag(handle, TIFFTAG_TILELENGTH, 0)
                    : MIN(tiff_long_tag(handle, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), layout->height);
    if (!layout->width || !layout->height || !page->block_width || !page->block_height)
        return FAIL(error, "its header gives a size of zero");
    page->block_row_bytes = (page->block_width * page->samples * page->bits + 7) / 8;
    page->blocks_across = (layout->width + page->block_width - 1) / page->block_width;
    page->blocks_down = (layout->height + page->block_height - 1) / page->block_height;
    if (MAX(page->block_row_bytes, image_row_bytes(layout)) > MAX_ROW_BYTES)
        return FAIL(error, "its header claims rows of more than %zu bytes", MAX_ROW_BYTES);
    if (tiff_page_band_rows(page) * MAX(page->block_row_bytes, image_row_bytes(layout)) >
        TIFF_MAX_BAND_BYTES)
        return FAIL(error, "a row of its tiles or strips would decode to more than %zu bytes",
                    TIFF_MAX_BAND_BYTES);
    return true;
}

bool tiff_page_lacks(const tiff_file *file, const tiff_page *page, size_t block) {
    return page->sparse && !TIFFGetStrileByteCount(file->handle, (uint32_t)block);
}

/* libtiff pads a list of blocks that is too short with zeros, which look like a sparse file's. */
static bool check_sparse(const tiff_file *file, tiff_page *page, uint32_t blocks, GError **error) {
    tiff_entry strips, tiles;
    page->raw = false;
    page->data_offset = 0;
    return tiff_stored_entry(file, TIFFTAG_STRIPBYTECOUNTS, &strips, error) &&
           tiff_stored_entry(file, TIFFTAG_TILEBYTECOUNTS, &tiles, error) &&
           (MAX(strips.count, tiles.count) >= blocks ||
            FAIL(error, "the file is damaged: its header claims more %s than it lists",
                 page->tiled ? "tiles" : "strips"));
}

static bool find_data(const tiff_file *file, tiff_page *page, GError **error) {
    /* These lists are often wrong in old-style JPEG, and libtiff finds the data without them. */
    if (page->compression == COMPRESSION_OJPEG)
        return true;
    TIFF *handle = file->handle;
    uint32_t blocks = page->tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    guint64 end = page->data_offset = page->raw ? TIFFGetStrileOffset(handle, 0) : 0;
    for (uint32_t i = 0; i < blocks; i++) {
        guint64 offset = TIFFGetStrileOffset(handle, i), bytes = TIFFGetStrileByteCount(handle, i);
        size_t top = i % page->blocks_down * page->block_height;
        size_t rows = MIN(page->block_height, page->layout.height - top);
        page->sparse |= !bytes;
        if (bytes && (!offset || offset > file->bytes || bytes > file->bytes - offset ||
                      (page->raw && bytes < rows * page->block_row_bytes)))
            return FAIL(error, "the file is truncated: its header claims more data than it holds");
        page->data_offset = offset == end ? page->data_offset : 0;
        end = offset + rows * page->block_row_bytes;
    }
    return !page->sparse || check_sparse(file, page, blocks, error);
}

static bool find_decoder(tiff_page *page, GError **error) {
    page->decoder = tiff_is_jpeg2000(page->compression) ? DECODER_JPEG2000 : DECODER_SAMPLES;
    return page->decoder == DECODER_JPEG2000 ||
           TIFFIsCODECConfigured((uint16_t)page->compression) ||
           FAIL(error, "its compression (scheme %u) is not supported", page->compression);
}

bool tiff_page_describe(const tiff_file *file, tiff_page *page, GError **error) {
    TIFF *handle = file->handle;
    unsigned channels = tiff_short_tag(handle, TIFFTAG_SAMPLESPERPIXEL, 1);
    bool planar = tiff_short_tag(handle, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(handle, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    *page = (tiff_page){
        .layout = {.planes = 1,
                   .height = tiff_long_tag(handle, TIFFTAG_IMAGELENGTH, 0),
                   .width = tiff_long_tag(handle, TIFFTAG_IMAGEWIDTH, 0),
                   .channels = channels,
                   .depth = 1,
                   .interleave = 1,
                   .premultiplied = extra_count && extras[0] == EXTRASAMPLE_ASSOCALPHA,
                   .orientation = tiff_short_tag(handle, TIFFTAG_ORIENTATION, 0),
                   .resolution = find_resolution(handle)},
        .photometric = tiff_short_tag(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .compression = tiff_short_tag(handle, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        .swapped = TIFFIsByteSwapped(handle),
        .layers = planar ? channels : 1,
        .samples = planar ? 1 : channels,
    };
    if (!find_decoder(page, error) || !find_type(handle, page, error) ||
        !tiff_colour_find(file, page, error))
        return false;
    page->layout.has_channels = page->layout.channels > 1;
    return tiff_predictor_find(file, page, error) && find_blocks(handle, page, error) &&
           find_data(file, page, error);
}

bool tiff_turn_to(tiff_file *file, const image_reader *reader, tiff_place place, GError **error) {
    return tiff_turn_to_file(file, reader, place.path, error) &&
           (TIFFSetSubDirectory(file->handle, place.directory) || tiff_damaged(file, error));
}

bool tiff_page_load(tiff_file *file, const image_reader *reader, tiff_place place, tiff_page *page,
                    GError **error) {
    return tiff_turn_to(file, reader, place, error) && tiff_page_describe(file, page, error);
}

bool tiff_about_place(bool ok, tiff_place place, GError **error) {
    if (!ok && place.path)
        g_prefix_error(error, "in '%s' of its set: ", place.path);
    return ok;
}
