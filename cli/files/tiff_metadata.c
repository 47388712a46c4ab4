#include "files/tiff_metadata.h"

#include "files/description.h"
#include "files/geotiff.h"
#include "files/imagej_tags.h"
#include "files/io.h"
#include "files/tiff_directory.h"
#include "files/tiff_tags.h"

bool tiff_no_data(TIFF *handle, double *value) {
    g_autoptr(GArray) tags = tags_new();
    tiff_tag_get(handle, TIFFTAG_GDAL_NODATA, tags);
    const char *text = tags_find_text(tags, TIFFTAG_GDAL_NODATA);
    char *end = NULL;
    if (text)
        *value = g_ascii_strtod(text, &end);
    return end != text;
}

GBytes *tiff_profile(TIFF *handle) {
    uint32_t size = 0;
    const void *profile = NULL;
    return TIFFGetField(handle, TIFFTAG_ICCPROFILE, &size, &profile) ? g_bytes_new(profile, size)
                                                                     : NULL;
}

static void leave_out_tag(image_reader *reader, unsigned number) {
    /* A refusal need not list every one of a great many. */
    const guint most_named = 8;
    g_autofree char *name = g_strdup_printf("tag %u", number);
    if (reader->left_out->len < most_named &&
        !g_ptr_array_find_with_equal_func(reader->left_out, name, g_str_equal, NULL))
        image_leave_out(reader, "%s", name);
}

/* tifffile puts its JSON in a second description, if the caller gave one of their own. */
static bool says_only_a_shape(const tiff_file *file, const tiff_entry *entry) {
    char text[256] = "";
    g_autoptr(GError) damage = NULL;
    return entry->count < sizeof text &&
           read_at(file->fd, text, entry->count, entry->values_place, &damage) &&
           shaped_is_bare(text);
}

/* libtiff passes over a tag that repeats, or whose type or count is not what it expects. So this
 * goes by the entries in the file. */
static void note_unread(const tiff_file *file, guint64 offset, tag_directory directory,
                        const GArray *tags, image_reader *reader) {
    g_autoptr(GError) damage = NULL;
    g_autoptr(GArray) entries = tiff_stored_entries(file, offset, &damage);
    for (guint i = 0; entries && i < entries->len; i++) {
        const tiff_entry *entry = &g_array_index(entries, tiff_entry, i);
        tag_fate fate = tag_fate_of(directory, entry->tag, entry->type);
        bool is_repeat = i && entry->tag == entry[-1].tag;
        bool is_lost =
            is_repeat ? !says_only_a_shape(file, entry)
                      : entry->count > (entry->type == TIFF_ASCII) && !tags_find(tags, entry->tag);
        if (fate == TAG_IS_OPAQUE || (fate == TAG_CARRIES && is_lost))
            leave_out_tag(reader, entry->tag);
    }
}

/* Reads the directory that libtiff is on. */
static void read_tags(TIFF *handle, tag_directory directory, GArray *tags) {
    for (int i = 0; i < TIFFGetTagListCount(handle); i++) {
        uint32_t number = TIFFGetTagListEntry(handle, i);
        const TIFFField *field = TIFFFindField(handle, number, TIFF_ANY);
        if (tag_fate_of(directory, number, TIFFFieldDataType(field)) == TAG_CARRIES)
            tiff_tag_get(handle, number, tags);
    }
    /* libtiff's list lacks the tags that it has fields of its own for. */
    if (directory == TAGS_IMAGE) {
        tiff_tag_get(handle, TIFFTAG_XPOSITION, tags);
        tiff_tag_get(handle, TIFFTAG_YPOSITION, tags);
        tiff_tag_get(handle, TIFFTAG_PAGENUMBER, tags);
    }
}

GArray *tiff_metadata_of_page(TIFF *handle, image_reader *reader) {
    GArray *tags = tags_new();
    read_tags(handle, TAGS_IMAGE, tags);
    if (reader)
        note_unread(TIFFClientdata(handle), TIFFCurrentDirOffset(handle), TAGS_IMAGE, tags, reader);
    if (TIFFIsByteSwapped(handle))
        imagej_tags_swap(tags);
    if (text_describes_storage(tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION)))
        tags_remove(tags, TIFFTAG_IMAGEDESCRIPTION);
    return tags;
}

/* Going to another directory would end the page, so this has a handle of its own. */
static void read_directory(const tiff_file *file, tag_directory directory, image_reader *reader) {
    guint64 offset = 0;
    if (!TIFFGetField(file->handle, directory == TAGS_EXIF ? TIFFTAG_EXIFIFD : TIFFTAG_GPSIFD,
                      &offset))
        return;
    tiff_file other;
    g_autoptr(GError) error = NULL;
    GArray *tags = reader->metadata->tags[directory];
    /* libtiff drops an Exif tag unless it has just the type that libtiff expects. Told that these
     * are GPS's, it knows none of them, and takes each as it comes. */
    if (tiff_open_descriptor(&other, file->fd, file->bytes, &error) &&
        TIFFReadGPSDirectory(other.handle, offset)) {
        read_tags(other.handle, directory, tags);
        note_unread(file, offset, directory, tags, reader);
    } else {
        image_leave_out(reader, "damaged %s tags", directory == TAGS_EXIF ? "Exif" : "GPS");
    }
    tiff_close(&other);
}

static GBytes *read_display_table(const tiff_file *file, const tiff_page *page) {
    const uint16_t *colours[3];
    if (page->layout.channels != 1 || page->bits < 8)
        return NULL;
    if (!TIFFGetField(file->handle, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return imagej_table_read(file);
    GByteArray *table = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
        g_byte_array_append(table, (const guchar *)colours[i],
                            (guint)sizeof **colours << page->bits);
    return g_byte_array_free_to_bytes(table);
}

static void read_alpha(TIFF *handle, image_layout *layout) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    layout->alpha = 0;
    for (size_t i = 0; !layout->alpha && i < count && count < layout->channels; i++) {
        layout->alpha = kinds[i] == EXTRASAMPLE_UNSPECIFIED ? 0 : layout->channels - count + i;
        layout->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
    }
}

/* Aperio's description gives the layout of its file, and then "|key = value" for each fact about
 * the scan. MPP is the size of a pixel, in micrometres. */
static void read_aperio(const char *text, image_reader *reader) {
    image_resolution *resolution = &reader->layout.resolution;
    const char *key = "|MPP = ", *found = strstr(text, key), *facts = strchr(text, '|');
    double size = found ? g_ascii_strtod(found + strlen(key), NULL) : 0;
    if (size > 1e-3 && size < 1e3 && (resolution->x <= 0 || resolution->unit == PER_NO_UNIT))
        *resolution = (image_resolution){1e4 / size, 1e4 / size, PER_CENTIMETRE};
    if (facts)
        metadata_add_comment(reader->metadata, facts + 1, strlen(facts + 1));
}

void tiff_metadata_read(TIFF *handle, const tiff_page *page, image_reader *reader) {
    const tiff_file *file = TIFFClientdata(handle);
    image_layout *layout = &reader->layout;
    image_metadata *metadata = reader->metadata;
    g_autoptr(GArray) tags = tiff_metadata_of_page(handle, NULL);
    metadata->format = &tiff_writer_format;
    tags_add_all(metadata->tags[TAGS_IMAGE], tags);
    read_directory(file, TAGS_EXIF, reader);
    read_directory(file, TAGS_GPS, reader);
    metadata->display_table = read_display_table(file, page);
    metadata->shows_inverted = page->photometric == PHOTOMETRIC_MINISWHITE && !page->inverts;

    layout->profile = tiff_profile(handle);
    layout->has_no_data = tiff_no_data(handle, &layout->no_data);
    read_alpha(handle, layout);
    const char *text = tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION);
    if (g_str_has_prefix(text, "Aperio "))
        read_aperio(text, reader);
}

void tiff_metadata_inherit(GArray *largest, size_t width, size_t height, image_reader *reader) {
    geotiff_shrink(largest, (double)width / (double)reader->layout.width,
                   (double)height / (double)reader->layout.height);
    /* ImageJ's regions are given in the pixels of the largest level. */
    tags_remove(largest, TIFFTAG_IMAGEJ_METADATA);
    tags_remove(largest, TIFFTAG_IMAGEJ_METADATA_SIZES);
    tags_add_all(reader->metadata->tags[TAGS_IMAGE], largest);
}

/* The writer runs beside the reader, so this has a handle of its own. */
typedef struct {
    later_tags base;
    const image_reader *reader;
    GArray *planes;
    tiff_file file;
} later_pages;

static bool has_own_orientation(const tiff_plane *plane, const tiff_plane *first) {
    return MAX(plane->orientation, ORIENTATION_TOPLEFT) !=
           MAX(first->orientation, ORIENTATION_TOPLEFT);
}

static bool has_own_resolution(const tiff_plane *plane, const tiff_plane *first) {
    const image_resolution *own = &plane->resolution, *usual = &first->resolution;
    return own->x > 0 && (own->x != usual->x || own->y != usual->y || own->unit != usual->unit);
}

static bool read_later(later_tags *source, size_t index, GArray *tags, image_layout *layout,
                       GError **error) {
    later_pages *own = (later_pages *)source;
    const tiff_plane *plane = &g_array_index(own->planes, tiff_plane, 0);
    if (index >= own->planes->len)
        return true;
    if (has_own_orientation(&plane[index], plane))
        layout->orientation = plane[index].orientation;
    if (has_own_resolution(&plane[index], plane))
        layout->resolution = plane[index].resolution;
    if (!plane[index].tag_bytes)
        return true;
    tiff_place place = plane[index].place;
    if (!tiff_turn_to_file(&own->file, own->reader, place.path, error) ||
        !(TIFFSetSubDirectory(own->file.handle, place.directory) ||
          tiff_damaged(&own->file, error)))
        return about_file(false, "read", own->reader->path, error);
    g_autoptr(GArray) found = tiff_metadata_of_page(own->file.handle, NULL);
    tags_add_all(tags, found);
    return true;
}

static void free_later(later_tags *source) {
    later_pages *own = (later_pages *)source;
    tiff_close(&own->file);
    g_array_unref(own->planes);
    g_free(own);
}

void tiff_metadata_follow(GArray *planes, image_reader *reader) {
    const tiff_plane *first = &g_array_index(planes, tiff_plane, 0);
    size_t bytes = 0;
    bool differs = false;
    for (const tiff_plane *plane = first + 1; plane < first + planes->len; plane++) {
        bytes += plane->tag_bytes;
        differs |= has_own_orientation(plane, first) || has_own_resolution(plane, first);
    }
    if (!bytes && !differs)
        return;
    later_pages *own = g_new(later_pages, 1);
    *own = (later_pages){{bytes, read_later, free_later}, reader, .planes = g_array_ref(planes)};
    reader->metadata->later = &own->base;
}
