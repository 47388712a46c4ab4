#include "files/metadata.h"

#include "files/description.h"

/* Tags that libtiff has no name for. */
enum {
    TAG_FIRST_METAMORPH = 33628,
    TAG_LAST_METAMORPH = 33631,
    TAG_FIRST_WINDOWS_TEXT = 40091,
    TAG_LAST_WINDOWS_TEXT = 40095,
    TAG_RATING = 18246,
    TAG_PRINTING = 50341,
};

static void clear_tag(void *tag) {
    g_bytes_unref(((metadata_tag *)tag)->values);
}

static void clear_block(void *block) {
    g_bytes_unref(((metadata_block *)block)->data);
}

GArray *tags_new(void) {
    GArray *tags = g_array_new(FALSE, FALSE, sizeof(metadata_tag));
    g_array_set_clear_func(tags, clear_tag);
    return tags;
}

image_metadata *metadata_new(void) {
    image_metadata *metadata = g_new0(image_metadata, 1);
    for (tag_directory each = 0; each < TAG_DIRECTORIES; each++)
        metadata->tags[each] = tags_new();
    metadata->comments = g_ptr_array_new_with_free_func(g_free);
    metadata->blocks = blocks_new();
    return metadata;
}

void metadata_free(image_metadata *metadata) {
    for (tag_directory each = 0; each < TAG_DIRECTORIES; each++)
        g_array_unref(metadata->tags[each]);
    if (metadata->later)
        metadata->later->free(metadata->later);
    g_bytes_unref(metadata->exif);
    g_ptr_array_unref(metadata->comments);
    g_array_unref(metadata->blocks);
    g_bytes_unref(metadata->display_table);
    g_free(metadata);
}

const image_metadata *metadata_none(void) {
    static image_metadata *none;
    static gsize is_made;
    if (g_once_init_enter(&is_made)) {
        none = metadata_new();
        g_once_init_leave(&is_made, true);
    }
    return none;
}

bool metadata_is_empty(const image_metadata *metadata) {
    for (tag_directory each = 0; each < TAG_DIRECTORIES; each++)
        if (metadata->tags[each]->len)
            return false;
    return !metadata->later && !metadata->exif && !metadata->comments->len &&
           !metadata->blocks->len && !metadata->display_table;
}

void metadata_add_comment(image_metadata *metadata, const char *text, size_t length) {
    g_ptr_array_add(metadata->comments, g_strndup(text, length));
}

GArray *blocks_new(void) {
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(metadata_block));
    g_array_set_clear_func(blocks, clear_block);
    return blocks;
}

void blocks_add(GArray *blocks, guint32 code, GBytes *data) {
    g_array_append_vals(blocks, &(metadata_block){code, data}, 1);
}

/* Returns the length of the array if there is no such tag. */
static guint index_of(const GArray *tags, unsigned number) {
    guint index = 0;
    while (index < tags->len && g_array_index(tags, metadata_tag, index).number != number)
        index++;
    return index;
}

const metadata_tag *tags_find(const GArray *tags, unsigned number) {
    guint index = index_of(tags, number);
    return index < tags->len ? &g_array_index(tags, metadata_tag, index) : NULL;
}

const char *tags_find_text(const GArray *tags, unsigned number) {
    const metadata_tag *tag = tags_find(tags, number);
    return tag && tag->type == TIFF_ASCII ? g_bytes_get_data(tag->values, NULL) : NULL;
}

size_t tags_bytes(const GArray *tags) {
    size_t bytes = 0;
    for (guint i = 0; i < tags->len; i++)
        bytes += TAG_ENTRY_BYTES + g_bytes_get_size(g_array_index(tags, metadata_tag, i).values);
    return bytes;
}

void tags_remove(GArray *tags, unsigned number) {
    if (tags_find(tags, number))
        g_array_remove_index(tags, index_of(tags, number));
}

void tags_add(GArray *tags, unsigned number, TIFFDataType type, GBytes *values) {
    if (tags_find(tags, number) || !g_bytes_get_size(values))
        g_bytes_unref(values);
    else
        g_array_append_vals(tags, &(metadata_tag){number, type, values}, 1);
}

void tags_add_all(GArray *tags, const GArray *more) {
    for (guint i = 0; i < more->len; i++) {
        const metadata_tag *tag = &g_array_index(more, metadata_tag, i);
        tags_add(tags, tag->number, tag->type, g_bytes_ref(tag->values));
    }
}

/* The text may have zero bytes inside it, which part several strings. */
void tags_add_text(GArray *tags, unsigned number, const char *text, size_t length) {
    GString *copy = g_string_new_len(text, (gssize)length);
    if (!length || text[length - 1])
        g_string_append_c(copy, '\0');
    tags_add(tags, number, TIFF_ASCII, g_string_free_to_bytes(copy));
}

static tag_fate fate_in_image(unsigned number, TIFFDataType type) {
    switch (number) {
    case TIFFTAG_DOCUMENTNAME:
    case TIFFTAG_IMAGEDESCRIPTION:
    case TIFFTAG_MAKE:
    case TIFFTAG_MODEL:
    case TIFFTAG_PAGENAME:
    case TIFFTAG_XPOSITION:
    case TIFFTAG_YPOSITION:
    case TIFFTAG_PAGENUMBER:
    case TIFFTAG_INKSET:
    case TIFFTAG_SOFTWARE:
    case TIFFTAG_DATETIME:
    case TIFFTAG_ARTIST:
    case TIFFTAG_HOSTCOMPUTER:
    case TIFFTAG_WHITEPOINT:
    case TIFFTAG_PRIMARYCHROMATICITIES:
    case TIFFTAG_TARGETPRINTER:
    case TIFFTAG_XMLPACKET:
    case TIFFTAG_RICHTIFFIPTC:
    case TIFFTAG_PHOTOSHOP:
    case TIFFTAG_IMAGEJ_METADATA:
    case TIFFTAG_IMAGEJ_METADATA_SIZES:
    case TAG_RATING:
    case TAG_PRINTING:
        return TAG_CARRIES;
    case TIFFTAG_EXIFIFD:
    case TIFFTAG_GPSIFD:
    case TIFFTAG_ICCPROFILE:
    case TIFFTAG_GDAL_NODATA:
    case TIFFTAG_LERC_PARAMETERS:
        return TAG_IS_STORAGE;
    case TIFFTAG_GRAYRESPONSECURVE:
    case TIFFTAG_TRANSFERFUNCTION:
    case TIFFTAG_HALFTONEHINTS:
    case TIFFTAG_INKNAMES:
    case TIFFTAG_DOTRANGE:
    case TIFFTAG_CLIPPATH:
        return TAG_IS_OPAQUE;
    default:
        break;
    }
    /* A camera's raw data is not read, so what DNG says of that can't hold. */
    if (number >= TIFFTAG_DNGVERSION && number <= TIFFTAG_CURRENTPREPROFILEMATRIX)
        return TAG_IS_OPAQUE;
    /* XMP's is the last of the standard tags. The rest are private to some program. */
    if (number < TIFFTAG_XMLPACKET)
        return TAG_IS_STORAGE;
    if (number >= TAG_FIRST_WINDOWS_TEXT && number <= TAG_LAST_WINDOWS_TEXT)
        return TAG_CARRIES;
    /* Text, short integers and reals can't be offsets into a file, but MetaMorph misstates its
     * types. */
    bool is_plain = type == TIFF_ASCII || type == TIFF_SHORT || type == TIFF_SSHORT ||
                    type == TIFF_SBYTE || type == TIFF_SLONG || type == TIFF_RATIONAL ||
                    type == TIFF_SRATIONAL || type == TIFF_FLOAT || type == TIFF_DOUBLE;
    return is_plain && (number < TAG_FIRST_METAMORPH || number > TAG_LAST_METAMORPH)
               ? TAG_CARRIES
               : TAG_IS_OPAQUE;
}

tag_fate tag_fate_of(tag_directory directory, unsigned number, TIFFDataType type) {
    tag_fate fate = directory == TAGS_IMAGE ? fate_in_image(number, type) : TAG_CARRIES;
    if (directory == TAGS_EXIF && number == TIFFTAG_INTEROPERABILITYIFD)
        return TAG_IS_STORAGE;
    if (directory == TAGS_EXIF && number == EXIFTAG_MAKERNOTE)
        return TAG_IS_OPAQUE;
    /* The later types are offsets, and integers of 64 bits. */
    return fate == TAG_CARRIES && type > TIFF_DOUBLE ? TAG_IS_OPAQUE : fate;
}

bool text_describes_storage(const char *text) {
    static const char *const patterns[] = {"{*\"shape\":*", "shape=(*", "Aperio *", "*</scn>*",
                                           "*<DataObject *"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_pattern_match_simple(patterns[i], text))
            return true;
    return description_is_imagej(text) || description_is_ome(text);
}
