/* Reading whatever else libvips can load, from top to bottom. */
#include "files/exif.h"
#include "files/io.h"
#include "files/libvips.h"
#include "files/libvips_header.h"
#include "files/picture.h"

#define CHUNK_ROWS 16

typedef struct {
    image_reader base;
    VipsImage *image;
    size_t next_row;
    bool has_library;
} libvips_reader;

/* Held from a reader's opening to its end. libvips has one buffer for the errors of all threads,
 * where one file's damage would be taken for another's. A thread may have several readers. */
static GRecMutex in_use;

static bool load(libvips_reader *vips, GError **error) {
    g_clear_object(&vips->image);
    vips->next_row = 0;
    g_autoptr(libvips_image) coded = libvips.image_new_from_file(
        vips->base.path, "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, NULL);
    return (coded && !libvips.image_decode(coded, &vips->image)) || libvips_failed(DAMAGED, error);
}

/* Channels that libvips has added come last, and are dropped. */
static void copy_row(const libvips_reader *vips, const VipsPel *from, char *to) {
    const image_layout *layout = &vips->base.layout;
    size_t bands = (size_t)libvips.image_get_bands(vips->image), size = clf_type_size(layout->type);
    if (bands == layout->channels)
        memcpy(to, from, image_row_bytes(layout));
    for (size_t c = 0; bands > layout->channels && c < layout->channels; c++)
        copy_spaced(to + c * size, layout->channels, from + c * size, bands, layout->width, size);
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    libvips_reader *vips = (libvips_reader *)reader;
    if (first < vips->next_row && !load(vips, error))
        return false;
    size_t row_bytes = image_row_bytes(&reader->layout), end = first + count;
    /* A region belongs to one thread, and each call may come on another. */
    g_autoptr(libvips_region) region = libvips.region_new(vips->image);
    /* Rows that are skipped are decoded too, in chunks, or libvips would hold them all at once. */
    while (vips->next_row < end) {
        size_t top = vips->next_row, bottom = MIN(top + CHUNK_ROWS, end);
        VipsRect area = {0, (int)top, (int)reader->layout.width, (int)(bottom - top)};
        if (libvips.region_prepare(region, &area) ||
            warning_means_lost_pixels(libvips.error_buffer()))
            return libvips_failed(DAMAGED, error);
        for (size_t y = MAX(top, first); y < bottom; y++)
            copy_row(vips, libvips_row(region, y), (char *)rows + (y - first) * row_bytes);
        vips->next_row = bottom;
    }
    return true;
}

static bool find_type(VipsImage *image, clf_type *type, GError **error) {
    static const struct {
        VipsBandFormat format;
        clf_type type;
    } types[] = {
        {VIPS_FORMAT_UCHAR, CLF_U8},  {VIPS_FORMAT_CHAR, CLF_I8},    {VIPS_FORMAT_USHORT, CLF_U16},
        {VIPS_FORMAT_SHORT, CLF_I16}, {VIPS_FORMAT_UINT, CLF_U32},   {VIPS_FORMAT_INT, CLF_I32},
        {VIPS_FORMAT_FLOAT, CLF_F32}, {VIPS_FORMAT_DOUBLE, CLF_F64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i].format == libvips.image_get_format(image)) {
            *type = types[i].type;
            return true;
        }
    }
    return FAIL(error, "its complex samples are not supported");
}

static bool check_one_frame(const libvips_reader *vips, const char *loader, GError **error) {
    /* The "pages" of JPEG 2000 are one picture at several sizes. */
    return strstr(loader, "Jp2k") ||
           picture_has_one_frame((guint32)libvips.image_get_n_pages(vips->image), error);
}

/* Returns NULL if the image has none of that name. */
static GBytes *blob_of(VipsImage *image, const char *name) {
    const void *data;
    size_t size;
    return libvips.image_get_typeof(image, name) &&
                   !libvips.image_get_blob(image, name, &data, &size)
               ? g_bytes_new(data, size)
               : NULL;
}

/* libvips has turned a HEIF upright, and then gives no orientation though its Exif block may. */
static void read_metadata(VipsImage *image, image_reader *reader) {
    g_autoptr(GBytes) exif = blob_of(image, VIPS_META_EXIF_NAME);
    GBytes *xmp = blob_of(image, VIPS_META_XMP_NAME);
    unsigned orientation = reader->layout.orientation;
    reader->layout.profile = blob_of(image, VIPS_META_ICC_NAME);
    if (xmp)
        tags_add(reader->metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET, TIFF_BYTE, xmp);
    if (exif)
        exif_read(g_bytes_get_data(exif, NULL), g_bytes_get_size(exif), reader);
    if (reader->layout.orientation != orientation)
        g_clear_pointer(&reader->metadata->exif, g_bytes_unref);
    reader->layout.orientation = orientation;
}

static bool describe(VipsImage *image, size_t channels, image_reader *reader, GError **error) {
    image_layout *layout = &reader->layout;
    channels = MIN(channels, (size_t)libvips.image_get_bands(image));
    *layout = (image_layout){
        .planes = 1,
        .height = (size_t)libvips.image_get_height(image),
        .width = (size_t)libvips.image_get_width(image),
        .channels = channels,
        .depth = 1,
        .interleave = 1,
        .has_channels = channels > 1,
        .orientation = (unsigned)libvips.image_get_orientation(image),
        .resolution = {libvips.image_get_xres(image) * MM_PER_INCH,
                       libvips.image_get_yres(image) * MM_PER_INCH, PER_INCH},
    };
    if (libvips.image_guess_interpretation(image) == VIPS_INTERPRETATION_CMYK)
        layout->colour = COLOUR_CMYK;
    if (channels == image_colour_channels(layout) + 1)
        layout->alpha = channels - 1;
    read_metadata(image, reader);
    return find_type(image, &layout->type, error);
}

static void clear(image_reader *reader) {
    libvips_reader *vips = (libvips_reader *)reader;
    g_clear_object(&vips->image);
    if (vips->has_library) /* Copying the buffer empties it for the next file. */
        g_free(libvips.error_buffer_copy());
    g_rec_mutex_unlock(&in_use);
}

static bool open_image(image_reader *reader, GError **error) {
    libvips_reader *vips = (libvips_reader *)reader;
    reader->read = read_rows;
    reader->clear = clear;
    g_rec_mutex_lock(&in_use);
    vips->has_library = libvips_start(error);
    if (!vips->has_library)
        return false;
    /* libvips reads any text as a table of zeros, and most TGA files upside down. */
    const char *loader = libvips.foreign_find_load(reader->path);
    if (!loader || strstr(loader, "Csv"))
        return FAIL(error, "it is not an image in any known format");
    if (g_str_equal(reader->extension, ".tga"))
        return FAIL(error, "TGA is not supported; convert it to PNG or TIFF");
    if (g_str_equal(reader->extension, ".mrxs") || strstr(loader, "Openslide"))
        return FAIL(error, "it is a slide that is not one TIFF file, which is not supported");
    size_t channels = SIZE_MAX;
    return libvips_check_header(reader, loader, &channels, error) && load(vips, error) &&
           check_one_frame(vips, loader, error) && describe(vips->image, channels, reader, error);
}

const reader_format libvips_reader_format = {sizeof(libvips_reader), open_image};
