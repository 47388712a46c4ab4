#include "files/tiff_metadata_write.h"

#include "files/description.h"
#include "files/geotiff.h"
#include "files/imagej_tags.h"
#include "files/ome.h"
#include "files/photoshop.h"
#include "files/tiff_tags.h"

static bool is_imagej(const image_layout *layout) {
    return !layout->encoding.pyramid && description_fits(layout) &&
           description_is_imagej(layout->description->text);
}

static size_t table_colours(const image_layout *layout) {
    GBytes *table = layout->channels == 1 ? layout->metadata->display_table : NULL;
    return table ? g_bytes_get_size(table) / (3 * sizeof(guint16)) : 0;
}

/* Without a description, a reader would take the table for a palette. */
static bool table_is_colour_map(const image_layout *layout) {
    return (layout->type == CLF_U8 || layout->type == CLF_U16) &&
           table_colours(layout) == (size_t)1 << 8 * clf_type_size(layout->type) &&
           description_fits(layout);
}

static bool table_is_imagej_own(const image_layout *layout) {
    return is_imagej(layout) && table_colours(layout) == IMAGEJ_TABLE_COLOURS &&
           clf_type_size(layout->type) > 1;
}

static bool set_colour(TIFF *handle, const image_layout *layout) {
    static const int models[] = {[COLOUR_GREY] = PHOTOMETRIC_MINISBLACK,
                                 [COLOUR_RGB] = PHOTOMETRIC_RGB,
                                 [COLOUR_CMYK] = PHOTOMETRIC_SEPARATED};
    if (table_is_colour_map(layout)) {
        const guint16 *reds = g_bytes_get_data(layout->metadata->display_table, NULL);
        size_t colours = table_colours(layout);
        return TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
               TIFFSetField(handle, TIFFTAG_COLORMAP, reds, reds + colours, reds + 2 * colours);
    }
    if (layout->metadata->shows_inverted && layout->channels == 1 && is_imagej(layout))
        return TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
    size_t colours = image_colour_channels(layout), extra_count = layout->channels - colours;
    g_autofree uint16_t *extras = g_new0(uint16_t, extra_count + 1);
    if (layout->alpha >= colours)
        extras[layout->alpha - colours] =
            layout->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    return TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, models[image_colour(layout)]) &&
           (!extra_count || TIFFSetField(handle, TIFFTAG_EXTRASAMPLES, (int)extra_count, extras));
}

static bool set_profile(TIFF *handle, GBytes *profile) {
    return !profile || TIFFSetField(handle, TIFFTAG_ICCPROFILE, (uint32_t)g_bytes_get_size(profile),
                                    g_bytes_get_data(profile, NULL));
}

static bool set_resolution(TIFF *handle, const image_resolution *resolution) {
    static const int units[] = {[PER_INCH] = RESUNIT_INCH,
                                [PER_CENTIMETRE] = RESUNIT_CENTIMETER,
                                [PER_NO_UNIT] = RESUNIT_NONE};
    if (resolution->x <= 0 && resolution->y <= 0)
        return true;
    return TIFFSetField(handle, TIFFTAG_RESOLUTIONUNIT, units[resolution->unit]) &&
           (resolution->x <= 0 || TIFFSetField(handle, TIFFTAG_XRESOLUTION, resolution->x)) &&
           (resolution->y <= 0 || TIFFSetField(handle, TIFFTAG_YRESOLUTION, resolution->y));
}

static void set_no_data(TIFF *handle, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.20g", value);
    g_autoptr(GBytes) values = g_bytes_new(text, strlen(text) + 1);
    tiff_tag_set(handle, &(metadata_tag){TIFFTAG_GDAL_NODATA, TIFF_ASCII, values});
}

static void replace_text(GArray *tags, unsigned number, const char *text) {
    tags_remove(tags, number);
    tags_add_text(tags, number, text, strlen(text));
}

/* GDAL's XML is a flat list of items, such as <Item name="SCALE" sample="0" role="scale">2</Item>.
 * Statistics and storage never hold of an output, and a scale holds only while the units do. */
static void prune_gdal_items(GArray *tags, const image_layout *layout) {
    const char *text = tags_find_text(tags, TIFFTAG_GDAL_METADATA);
    if (!text)
        return;
    g_autofree char *pattern = g_strconcat(
        "[ ]*+<Item\\b(?=[^<>]*?(?:name=\"STATISTICS_|domain=\"IMAGE_STRUCTURE\"",
        layout->values == VALUES_CHANGED ? "|role=\"(?:scale|offset|unittype)\"" : "",
        layout->lost_channels ? "|sample=\"" : "", "))[^<>]*+(?:(?<=/)>|>[^<]*+</Item>)\n?", NULL);
    g_autoptr(GRegex) stale = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *pruned = g_regex_replace_literal(stale, text, -1, 0, "", 0, NULL);
    replace_text(tags, TIFFTAG_GDAL_METADATA, pruned ? pruned : "<GDALMetadata/>");
}

static GArray *tags_that_hold(const GArray *given, const image_layout *layout) {
    GArray *tags = tags_new();
    for (guint i = 0; i < given->len; i++) {
        const metadata_tag *tag = &g_array_index(given, metadata_tag, i);
        tags_add(tags, tag->number, tag->type,
                 tag->number == TIFFTAG_PHOTOSHOP ? photoshop_resources(given)
                                                  : g_bytes_ref(tag->values));
    }
    prune_gdal_items(tags, layout);
    if (layout->values == VALUES_CHANGED || layout->lost_depth || layout->lost_height)
        imagej_tags_fit(tags, layout);
    if (layout->lost_height)
        geotiff_shrink(tags, image_scale_of(layout).x, image_scale_of(layout).y);
    return tags;
}

void tiff_metadata_init(tiff_metadata *metadata, const image_layout *layout,
                        const char *description) {
    const image_metadata *given = layout->metadata;
    GArray *tags = tags_that_hold(given->tags[TAGS_IMAGE], layout);
    *metadata = (tiff_metadata){.layout = layout, .first_tags = tags};
    g_autoptr(GString) comments = g_string_new(NULL);
    for (guint i = 0; i < given->comments->len; i++)
        g_string_append_printf(comments, "%s%s", i ? "\n" : "", (char *)given->comments->pdata[i]);
    if (comments->len)
        tags_add_text(tags, TIFFTAG_IMAGEDESCRIPTION, comments->str, comments->len);

    /* A picture's caption may have come from a stack, and would be false of this file. */
    const char *caption = tags_find_text(tags, TIFFTAG_IMAGEDESCRIPTION);
    if (caption && text_describes_storage(caption))
        tags_remove(tags, TIFFTAG_IMAGEDESCRIPTION);
    if (description)
        replace_text(tags, TIFFTAG_IMAGEDESCRIPTION, description);
}

bool tiff_metadata_make_ome(tiff_metadata *metadata, GError **error) {
    const char *own = tags_find_text(metadata->first_tags, TIFFTAG_IMAGEDESCRIPTION);
    if (own && description_is_ome(own))
        return true;
    g_autofree char *text = ome_new(metadata->layout, own, error);
    if (text)
        replace_text(metadata->first_tags, TIFFTAG_IMAGEDESCRIPTION, text);
    return text != NULL;
}

void tiff_metadata_clear(tiff_metadata *metadata) {
    g_clear_pointer(&metadata->first_tags, g_array_unref);
}

size_t tiff_metadata_bytes(const tiff_metadata *metadata, size_t pages) {
    const image_layout *layout = metadata->layout;
    const image_metadata *given = layout->metadata;
    size_t each =
        (layout->profile ? g_bytes_get_size(layout->profile) : 0) +
        (table_colours(layout) ? TAG_ENTRY_BYTES + g_bytes_get_size(given->display_table) : 0) +
        (layout->has_no_data ? TAG_ENTRY_BYTES + G_ASCII_DTOSTR_BUF_SIZE : 0);
    return pages * each + tags_bytes(metadata->first_tags) + tags_bytes(given->tags[TAGS_EXIF]) +
           tags_bytes(given->tags[TAGS_GPS]) +
           (given->later && pages > 1 ? given->later->bytes : 0);
}

static void set_tags(TIFF *handle, const GArray *tags) {
    for (guint i = 0; i < tags->len; i++)
        tiff_tag_set(handle, &g_array_index(tags, metadata_tag, i));
}

bool tiff_metadata_start(tiff_metadata *metadata, TIFF *handle) {
    for (tag_directory each = TAGS_EXIF; each < TAG_DIRECTORIES; each++) {
        const GArray *tags = metadata->layout->metadata->tags[each];
        if (!tags->len)
            continue;
        TIFFFreeDirectory(handle);
        (each == TAGS_EXIF ? TIFFCreateEXIFDirectory : TIFFCreateGPSDirectory)(handle);
        set_tags(handle, tags);
        if (TIFFGetTagListCount(handle) &&
            !TIFFWriteCustomDirectory(handle, &metadata->directories[each]))
            return false;
        TIFFFreeDirectory(handle);
        TIFFCreateDirectory(handle);
    }
    return true;
}

static bool set_first_page(const tiff_metadata *metadata, TIFF *handle) {
    const guint64 *directories = metadata->directories;
    set_tags(handle, metadata->first_tags);
    if (table_is_imagej_own(metadata->layout))
        imagej_table_set(handle, metadata->layout->metadata->display_table);
    return (!directories[TAGS_EXIF] ||
            TIFFSetField(handle, TIFFTAG_EXIFIFD, directories[TAGS_EXIF])) &&
           (!directories[TAGS_GPS] || TIFFSetField(handle, TIFFTAG_GPSIFD, directories[TAGS_GPS]));
}

static bool set_later_page(image_layout *layout, TIFF *handle, size_t plane, GError **error) {
    later_tags *later = layout->metadata->later;
    g_autoptr(GArray) given = tags_new();
    const image_resolution usual = layout->resolution;
    layout->resolution.x = 0;
    if (later && !later->read(later, image_source_plane(layout, plane), given, layout, error))
        return false;
    if (layout->resolution.x > 0)
        image_rescale(&layout->resolution, image_scale_of(layout));
    else
        layout->resolution = usual;
    g_autoptr(GArray) tags = tags_that_hold(given, layout);
    set_tags(handle, tags);
    return true;
}

bool tiff_metadata_set_level(const image_layout *layout, TIFF *handle) {
    if (layout->has_no_data)
        set_no_data(handle, layout->no_data);
    return (!layout->orientation ||
            TIFFSetField(handle, TIFFTAG_ORIENTATION, (int)layout->orientation)) &&
           set_resolution(handle, &layout->resolution) && set_colour(handle, layout) &&
           set_profile(handle, layout->profile);
}

bool tiff_metadata_set(const tiff_metadata *metadata, TIFF *handle, size_t plane, GError **error) {
    image_layout page = *metadata->layout;
    return (plane ? set_later_page(&page, handle, plane, error)
                  : set_first_page(metadata, handle)) &&
           tiff_metadata_set_level(&page, handle);
}

bool tiff_metadata_finish(const tiff_metadata *metadata, int fd, GError **error) {
    return !table_is_imagej_own(metadata->layout) || imagej_table_rename(fd, error);
}
