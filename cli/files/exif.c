#include "files/exif.h"

#include "files/picture.h"

#include <libexif/exif-data.h>
#include <math.h>
#include <stdlib.h>

#define PREFIX_BYTES (sizeof EXIF_JPEG_PREFIX)
#define ENTRY_BYTES 12

typedef ExifData exif_data;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(exif_data, exif_data_unref)

static const ExifIfd directories[TAG_DIRECTORIES] = {
    [TAGS_IMAGE] = EXIF_IFD_0, [TAGS_EXIF] = EXIF_IFD_EXIF, [TAGS_GPS] = EXIF_IFD_GPS};

/* By default libexif drops the tags that it does not know, and makes up those that are missing. */
static ExifData *new_exif(void) {
    ExifData *exif = exif_data_new();
    exif_data_unset_option(exif, EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    return exif;
}

static bool has_entries(const ExifData *exif) {
    return exif->ifd[EXIF_IFD_0]->count || exif->ifd[EXIF_IFD_EXIF]->count ||
           exif->ifd[EXIF_IFD_GPS]->count;
}

static double ratio(double numerator, double denominator) {
    return denominator != 0 ? numerator / denominator : 0;
}

static double number_at(const ExifEntry *entry, ExifByteOrder order, size_t index) {
    const guchar *at = entry->data + index * exif_format_get_size(entry->format);
    switch (entry->format) {
    case EXIF_FORMAT_SHORT:
        return exif_get_short(at, order);
    case EXIF_FORMAT_SSHORT:
        return exif_get_sshort(at, order);
    case EXIF_FORMAT_LONG:
        return exif_get_long(at, order);
    case EXIF_FORMAT_SLONG:
        return exif_get_slong(at, order);
    case EXIF_FORMAT_RATIONAL:
        return ratio(exif_get_long(at, order), exif_get_long(at + 4, order));
    case EXIF_FORMAT_SRATIONAL:
        return ratio(exif_get_slong(at, order), exif_get_slong(at + 4, order));
    case EXIF_FORMAT_BYTE:
    case EXIF_FORMAT_SBYTE:
    case EXIF_FORMAT_ASCII:
    case EXIF_FORMAT_UNDEFINED:
    case EXIF_FORMAT_FLOAT:
    case EXIF_FORMAT_DOUBLE:
        break;
    }
    return *at;
}

/* Exif numbers its types as TIFF does, and has all but these. */
static bool is_exif_type(TIFFDataType type) {
    return type != TIFF_SBYTE && type >= TIFF_BYTE && type <= TIFF_SRATIONAL;
}

static void read_tag(const ExifEntry *entry, ExifByteOrder order, GArray *tags) {
    TIFFDataType type = (TIFFDataType)entry->format;
    if (type == TIFF_ASCII) {
        tags_add_text(tags, entry->tag, (const char *)entry->data, entry->size);
    } else if (tag_has_bytes(type)) {
        tags_add(tags, entry->tag, type, g_bytes_new(entry->data, entry->size));
    } else if (is_exif_type(type)) {
        double *numbers = g_new(double, entry->components);
        for (size_t i = 0; i < entry->components; i++)
            numbers[i] = number_at(entry, order, i);
        tags_add(tags, entry->tag, type,
                 g_bytes_new_take(numbers, entry->components * sizeof *numbers));
    }
}

static double first_number(ExifData *exif, ExifTag tag, double otherwise) {
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], tag);
    return entry && entry->size ? number_at(entry, exif_data_get_byte_order(exif), 0) : otherwise;
}

static void read_geometry(ExifData *exif, image_layout *layout) {
    double orientation = first_number(exif, EXIF_TAG_ORIENTATION, 0);
    if (orientation >= ORIENTATION_TOPLEFT && orientation <= ORIENTATION_LEFTBOT)
        layout->orientation = (unsigned)orientation;
    double unit = first_number(exif, EXIF_TAG_RESOLUTION_UNIT, RESUNIT_INCH);
    image_resolution resolution = {first_number(exif, EXIF_TAG_X_RESOLUTION, 0),
                                   first_number(exif, EXIF_TAG_Y_RESOLUTION, 0),
                                   unit == RESUNIT_CENTIMETER ? PER_CENTIMETRE : PER_INCH};
    if (resolution.x > 0 && resolution.y > 0 && unit != RESUNIT_NONE)
        layout->resolution = resolution;
}

/* A thumbnail would show the picture as it was before the job. It is wiped where it lies, and the
 * link to its directory is cut. Saving the block anew would move the maker's note, whose offsets
 * only the maker understands. */
static void wipe_thumbnail(ExifData *exif, GByteArray *block) {
    ExifByteOrder order = exif_data_get_byte_order(exif);
    if (!exif->ifd[EXIF_IFD_1]->count && !exif->size)
        return;
    size_t first = PREFIX_BYTES + exif_get_long(block->data + PREFIX_BYTES + 4, order);
    size_t link = first + 2 + (size_t)ENTRY_BYTES * exif_get_short(block->data + first, order);
    if (link + 4 <= block->len)
        exif_set_long(block->data + link, order, 0);
    guchar *thumbnail = exif->size ? memmem(block->data, block->len, exif->data, exif->size) : NULL;
    if (thumbnail)
        memset(thumbnail, 0, exif->size);
    if (thumbnail && thumbnail + exif->size == block->data + block->len)
        g_byte_array_set_size(block, block->len - exif->size);
}

void exif_read(const guchar *data, size_t size, image_reader *reader) {
    image_metadata *metadata = reader->metadata;
    if (metadata->exif)
        return;
    g_autoptr(GByteArray) block = g_byte_array_new();
    if (size < PREFIX_BYTES || memcmp(data, EXIF_JPEG_PREFIX, PREFIX_BYTES) != 0)
        g_byte_array_append(block, (const guchar *)EXIF_JPEG_PREFIX, PREFIX_BYTES);
    g_byte_array_append(block, data, (guint)size);
    g_autoptr(exif_data) exif = new_exif();
    exif_data_load_data(exif, block->data, block->len);
    if (!has_entries(exif))
        return;

    for (tag_directory each = 0; each < TAG_DIRECTORIES; each++) {
        const ExifContent *content = exif->ifd[directories[each]];
        for (unsigned i = 0; i < content->count; i++) {
            const ExifEntry *entry = content->entries[i];
            if (entry->size &&
                tag_fate_of(each, entry->tag, (TIFFDataType)entry->format) == TAG_CARRIES)
                read_tag(entry, exif_data_get_byte_order(exif), metadata->tags[each]);
        }
    }
    read_geometry(exif, &reader->layout);
    wipe_thumbnail(exif, block);
    metadata->exif = g_bytes_new(block->data, block->len);
}

/* The simplest fraction that is as exact as libtiff's floats, so that 0.004 is 1/250 again. The
 * fractions are the convergents of the value's continued fraction. */
static void put_ratio(guchar *at, ExifByteOrder order, double value) {
    double size = fmin(fabs(value), G_MAXINT32),
           tolerance = (float)size == size ? 0x1p-24 : 0x1p-50;
    double top = floor(size), bottom = 1, top_before = 1, bottom_before = 0, rest = size - top;
    while (rest > 0 && fabs(top / bottom - size) > size * tolerance) {
        double term = floor(1 / rest);
        double next_top = term * top + top_before, next_bottom = term * bottom + bottom_before;
        if (fmax(next_top, next_bottom) > G_MAXINT32)
            break;
        rest = 1 / rest - term;
        top_before = top;
        bottom_before = bottom;
        top = next_top;
        bottom = next_bottom;
    }
    exif_set_srational(at, order, (ExifSRational){(gint32)copysign(top, value), (gint32)bottom});
}

static void write_tag(ExifData *exif, ExifIfd directory, const metadata_tag *tag) {
    ExifByteOrder order = exif_data_get_byte_order(exif);
    ExifEntry *entry = exif_entry_new();
    entry->tag = (ExifTag)tag->number;
    entry->format = (ExifFormat)tag->type;
    entry->components = tag_count(tag);
    size_t size = exif_format_get_size(entry->format);
    entry->size = (unsigned)(entry->components * size);
    entry->data = g_malloc(entry->size); /* libexif frees it, and g_free is free. */
    for (size_t i = 0; i < entry->components; i++) {
        double value = tag_number_at(tag, i);
        if (size == 1)
            entry->data[i] = (guchar)value;
        else if (size == 2)
            exif_set_short(entry->data + i * size, order, (ExifShort)(gint64)value);
        else if (size == 4)
            exif_set_long(entry->data + i * size, order, (ExifLong)(gint64)value);
        else
            put_ratio(entry->data + i * size, order, value);
    }
    exif_content_add_entry(exif->ifd[directory], entry);
    exif_entry_unref(entry);
}

static void write_number(ExifData *exif, unsigned number, TIFFDataType type, double value) {
    g_autoptr(GBytes) values = g_bytes_new(&value, sizeof value);
    write_tag(exif, EXIF_IFD_0, &(metadata_tag){number, type, values});
}

static void write_geometry(ExifData *exif, const image_layout *layout) {
    const image_resolution *resolution = &layout->resolution;
    if (layout->orientation)
        write_number(exif, TIFFTAG_ORIENTATION, TIFF_SHORT, layout->orientation);
    if (!picture_has_resolution(resolution))
        return;
    write_number(exif, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, resolution->x);
    write_number(exif, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, resolution->y);
    write_number(exif, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT,
                 resolution->unit == PER_INCH ? RESUNIT_INCH : RESUNIT_CENTIMETER);
}

/* XMP and Photoshop's data have segments of their own, and a JPEG gives the whole block 64 KiB. */
static bool belongs_in_exif(tag_directory directory, const metadata_tag *tag) {
    const size_t most_bytes = 16 << 10;
    if (!is_exif_type(tag->type) || g_bytes_get_size(tag->values) > most_bytes)
        return false;
    return directory != TAGS_IMAGE ||
           (exif_tag_get_name_in_ifd((ExifTag)tag->number, EXIF_IFD_0) &&
            tag->number != TIFFTAG_XMLPACKET && tag->number != TIFFTAG_RICHTIFFIPTC &&
            tag->number != TIFFTAG_PHOTOSHOP);
}

GBytes *exif_write(const image_layout *layout, bool for_geometry) {
    const image_metadata *metadata = layout->metadata;
    if (metadata->exif)
        return g_bytes_ref(metadata->exif);
    g_autoptr(exif_data) exif = new_exif();
    for (tag_directory each = 0; each < TAG_DIRECTORIES; each++)
        for (guint i = 0; i < metadata->tags[each]->len; i++)
            if (belongs_in_exif(each, &g_array_index(metadata->tags[each], metadata_tag, i)))
                write_tag(exif, directories[each],
                          &g_array_index(metadata->tags[each], metadata_tag, i));
    if (for_geometry || has_entries(exif))
        write_geometry(exif, layout);
    guchar *data = NULL;
    unsigned size = 0;
    if (has_entries(exif))
        exif_data_save_data(exif, &data, &size);
    return data ? g_bytes_new_with_free_func(data, size, free, data) : NULL;
}

/* What a tag's number becomes when the picture is resized. Those of a place go x, y, x, y. */
static double resized_number(unsigned tag, size_t index, double value, const image_layout *output) {
    const image_scale scale = image_scale_of(output);
    switch (tag) {
    case EXIF_TAG_IMAGE_WIDTH:
    case EXIF_TAG_PIXEL_X_DIMENSION:
        return (double)output->width;
    case EXIF_TAG_IMAGE_LENGTH:
    case EXIF_TAG_PIXEL_Y_DIMENSION:
        return (double)output->height;
    case EXIF_TAG_X_RESOLUTION:
    case EXIF_TAG_FOCAL_PLANE_X_RESOLUTION:
        return value / scale.x;
    case EXIF_TAG_Y_RESOLUTION:
    case EXIF_TAG_FOCAL_PLANE_Y_RESOLUTION:
        return value / scale.y;
    case EXIF_TAG_SUBJECT_AREA:
    case EXIF_TAG_SUBJECT_LOCATION:
        return fmin(floor(value / (index % 2 ? scale.y : scale.x)), G_MAXUINT16);
    default:
        return value;
    }
}

/* `tiff` is the block after its prefix, from which offsets count. */
typedef struct {
    guchar *tiff;
    size_t size;
    ExifByteOrder order;
} stored_block;

/* An entry is a tag and a type of two bytes each, a count of four, and the values or their place.
 */
static void resize_entry(const stored_block *block, guchar *at, const image_layout *output) {
    const ExifByteOrder order = block->order;
    ExifEntry entry = {.tag = exif_get_short(at, order),
                       .format = exif_get_short(at + 2, order),
                       .components = exif_get_long(at + 4, order)};
    if (entry.format != EXIF_FORMAT_SHORT && entry.format != EXIF_FORMAT_LONG &&
        entry.format != EXIF_FORMAT_RATIONAL)
        return;
    size_t size = exif_format_get_size(entry.format), bytes = entry.components * size;
    size_t place = bytes > 4 ? exif_get_long(at + 8, order) : (size_t)(at + 8 - block->tiff);
    if (place + bytes > block->size)
        return;
    entry.data = block->tiff + place;
    for (size_t i = 0; i < entry.components; i++) {
        double given = number_at(&entry, order, i);
        double value = resized_number(entry.tag, i, given, output);
        if (value == given)
            continue;
        /* A side may outgrow a short, and one long fits in its place. */
        bool widens = size == 2 && entry.components == 1 && value > G_MAXUINT16;
        if (widens)
            exif_set_short(at + 2, order, EXIF_FORMAT_LONG);
        if (entry.format == EXIF_FORMAT_RATIONAL)
            put_ratio(entry.data + i * size, order, value);
        else if (size == 4 || widens)
            exif_set_long(entry.data + i * size, order, (ExifLong)fmin(value, G_MAXUINT32));
        else
            exif_set_short(entry.data + i * size, order, (ExifShort)fmin(value, G_MAXUINT16));
    }
}

/* Returns the place of the Exif directory if this one names it, or else 0. */
static size_t resize_directory(const stored_block *block, size_t place,
                               const image_layout *output) {
    size_t count =
        place && place + 2 <= block->size ? exif_get_short(block->tiff + place, block->order) : 0;
    size_t exif_place = 0;
    for (place += 2; count-- && place + ENTRY_BYTES <= block->size; place += ENTRY_BYTES) {
        if (exif_get_short(block->tiff + place, block->order) == EXIF_TAG_EXIF_IFD_POINTER)
            exif_place = exif_get_long(block->tiff + place + 8, block->order);
        resize_entry(block, block->tiff + place, output);
    }
    return exif_place;
}

static void resize_tag(metadata_tag *tag, const image_layout *output) {
    if (tag_has_bytes(tag->type))
        return;
    gsize size;
    double *numbers = g_bytes_unref_to_data(tag->values, &size);
    for (size_t i = 0; i < size / sizeof *numbers; i++)
        numbers[i] = resized_number(tag->number, i, numbers[i], output);
    if (tag->type == TIFF_SHORT && numbers[0] > G_MAXUINT16)
        tag->type = TIFF_LONG;
    tag->values = g_bytes_new_take(numbers, size);
}

/* The block is changed where it lies, for the same reason as its thumbnail is. */
void exif_resize(image_metadata *metadata, const image_layout *output) {
    for (guint i = 0; i < metadata->tags[TAGS_EXIF]->len; i++)
        resize_tag(&g_array_index(metadata->tags[TAGS_EXIF], metadata_tag, i), output);
    if (!metadata->exif)
        return;
    gsize size;
    guchar *data = g_bytes_unref_to_data(metadata->exif, &size), *tiff = data + PREFIX_BYTES;
    const stored_block block = {tiff, size - PREFIX_BYTES,
                                *tiff == 'I' ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA};
    size_t first = exif_get_long(tiff + 4, block.order);
    resize_directory(&block, resize_directory(&block, first, output), output);
    metadata->exif = g_bytes_new_take(data, size);
}
