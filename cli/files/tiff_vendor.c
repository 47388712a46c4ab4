#include "files/tiff_vendor.h"

#include "files/description.h"
#include "files/io.h"

/* MetaMorph's stacks have one page, and in this tag an entry for each plane. */
#define TIFFTAG_METAMORPH_PLANES 33629
#define TIFFTAG_GEL_SCALE 33445
#define TIFFTAG_FLUOVIEW_STAMP 34362
#define TIFFTAG_LSM_INFO 34412
#define TIFFTAG_NDPI_FORMAT 65420

/* Where Zeiss's record has the number of planes along z, as a little-endian long. */
#define LSM_DEPTH_OFFSET 16

/* libjpeg's limit. Hamamatsu's one strip can be larger. */
#define JPEG_MAX_SIDE 65500

#define WRAPPED_OFFSETS                                                                            \
    "%s files of more than 4 GiB are not supported, as their offsets are not TIFF's"

static bool has_tag(TIFF *handle, uint32_t tag) {
    uint32_t count;
    return tiff_private_tag(handle, tag, &count) != NULL;
}

static bool is_written_by(TIFF *handle, const char *software) {
    return g_str_has_prefix(tiff_text_tag(handle, TIFFTAG_SOFTWARE), software);
}

bool tiff_vendor_check_file(const image_reader *reader, GError **error) {
    bool ndpi = g_str_equal(reader->extension, ".ndpi");
    if (reader->file_bytes > UINT32_MAX && (ndpi || g_str_equal(reader->extension, ".lsm")))
        return FAIL(error, WRAPPED_OFFSETS, ndpi ? "NDPI" : "LSM");
    /* Its first page is only a preview, and is not flagged as one. */
    static const char canon[] = "II*\0\x10\0\0\0CR\2";
    char start[sizeof canon] = "";
    return read_at(reader->fd, start, MIN(sizeof start, reader->file_bytes), 0, error) &&
           (memcmp(start, canon, sizeof canon) != 0 ||
            FAIL(error, "it is a camera's raw file (CR2), which is not supported"));
}

static bool has_overlapping_tiles(TIFF *handle) {
    uint32_t size = 0;
    const char *xmp = NULL;
    bool ventana = TIFFGetField(handle, TIFFTAG_XMLPACKET, &size, &xmp) && xmp &&
                   g_strstr_len(xmp, size, "<TileJointInfo");
    bool trestle = is_written_by(handle, "MedScan") &&
                   strstr(tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION), "OverlapsXY");
    return ventana || trestle;
}

/* Zeiss gives the lengths that compressed strips decode to, which may pass the file's end. */
static bool has_false_lengths(const tiff_file *file) {
    TIFF *handle = file->handle;
    if (!TIFFFindField(handle, TIFFTAG_LSM_INFO, TIFF_ANY) ||
        tiff_short_tag(handle, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE)
        return false;
    uint32_t last = TIFFNumberOfStrips(handle) - 1;
    guint64 offset = TIFFGetStrileOffset(handle, last);
    return offset < file->bytes && TIFFGetStrileByteCount(handle, last) > file->bytes - offset;
}

/* Molecular Dynamics' scanners store either intensities or their square roots. */
static bool has_square_roots(TIFF *handle) {
    const guint32 square_roots = 2;
    const TIFFField *field = TIFFFindField(handle, TIFFTAG_GEL_SCALE, TIFF_LONG);
    uint32_t count;
    const guint32 *scale = field ? tiff_private_tag(handle, TIFFTAG_GEL_SCALE, &count) : NULL;
    return scale && count && *scale == square_roots;
}

bool tiff_vendor_check_page(const tiff_file *file, GError **error) {
    TIFF *handle = file->handle;
    bool ndpi = has_tag(handle, TIFFTAG_NDPI_FORMAT);
    if (file->bytes > UINT32_MAX && !TIFFIsBigTIFF(handle) &&
        (ndpi || has_tag(handle, TIFFTAG_LSM_INFO)))
        return FAIL(error, WRAPPED_OFFSETS, ndpi ? "NDPI" : "LSM");
    if (ndpi && MAX(tiff_long_tag(handle, TIFFTAG_IMAGEWIDTH, 0),
                    tiff_long_tag(handle, TIFFTAG_IMAGELENGTH, 0)) > JPEG_MAX_SIDE)
        return FAIL(error,
                    "NDPI images of more than %d pixels on a side are not supported; --level "
                    "chooses a smaller one",
                    JPEG_MAX_SIDE);
    if (has_square_roots(handle))
        return FAIL(error,
                    "it is a GEL file whose samples are the square roots of its intensities, "
                    "which is not supported");
    if (has_false_lengths(file))
        return FAIL(error,
                    "it is a compressed LSM file whose strips' lengths are not TIFF's, which "
                    "is not supported");
    return !has_overlapping_tiles(handle) ||
           FAIL(error, "it is a slide whose tiles overlap and must be stitched, which is not "
                       "supported");
}

void tiff_vendor_find_display(tiff_file *file) {
    TIFF *handle = file->handle;
    const char *text = tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION);
    /* ImageJ saves an inverting lookup table as min-is-white. */
    file->inversion_is_for_display = description_is_imagej(text);
    /* Only OME-TIFF has other files than the reader's own. */
    file->palette_is_for_display = description_is_imagej(text) || description_is_ome(text) ||
                                   file->path || has_tag(handle, TIFFTAG_LSM_INFO) ||
                                   has_tag(handle, TIFFTAG_METAMORPH_PLANES) ||
                                   has_tag(handle, TIFFTAG_FLUOVIEW_STAMP);
}

bool tiff_vendor_is_slide(TIFF *handle) {
    return g_str_has_prefix(tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION), "Aperio ") ||
           is_written_by(handle, "Philips DP");
}

size_t tiff_vendor_planes(TIFF *handle, size_t pages) {
    uint32_t count;
    tiff_private_tag(handle, TIFFTAG_METAMORPH_PLANES, &count);
    return MAX(pages, count);
}

size_t tiff_vendor_depth(TIFF *handle) {
    if (is_written_by(handle, "PerkinElmer-QPI"))
        return 1; /* Its pages are channels. */
    uint32_t size, depth = 0;
    const char *info = tiff_private_tag(handle, TIFFTAG_LSM_INFO, &size);
    if (size >= LSM_DEPTH_OFFSET + sizeof depth)
        memcpy(&depth, info + LSM_DEPTH_OFFSET, sizeof depth);
    return GUINT32_FROM_LE(depth);
}
