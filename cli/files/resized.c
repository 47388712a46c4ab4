#include "files/resized.h"

#include "files/exif.h"
#include "files/photoshop.h"
#include "numbers.h"

#include <math.h>

#define CHUNK(name)                                                                                \
    ((guint32)(name)[0] << 24 | (guint32)(name)[1] << 16 | (guint32)(name)[2] << 8 |               \
     (guint32)(name)[3])

#define XMP_GEOMETRY                                                                               \
    "(?:tiff:(?:[XY]Resolution|ImageWidth|ImageLength)|"                                           \
    "exif:(?:Pixel[XY]Dimension|FocalPlane[XY]Resolution))"

/* XMP repeats some of Exif's tags, as attributes or as elements. They become spaces, so that
 * whatever holds the packet keeps its length. This takes over `packet`. */
static GBytes *blank_xmp_geometry(GBytes *packet) {
    gsize size;
    char *text = g_bytes_unref_to_data(packet, &size);
    g_autoptr(GRegex) stale = g_regex_new(
        "\\b" XMP_GEOMETRY "=(?:\"[^\"<]*+\"|'[^'<]*+')|<(" XMP_GEOMETRY ")>[^<]*+</\\1>",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(stale, text, (gssize)size, 0, 0, &match, NULL);
    for (int start, end; g_match_info_matches(match); g_match_info_next(match, NULL))
        if (g_match_info_fetch_pos(match, 0, &start, &end))
            memset(text + start, ' ', (size_t)(end - start));
    return g_bytes_new_take(text, size);
}

static void change_tag(GArray *tags, unsigned number, GBytes *(*change)(GBytes *given)) {
    const metadata_tag *tag = tags_find(tags, number);
    if (!tag)
        return;
    TIFFDataType type = tag->type;
    GBytes *given = g_bytes_ref(tag->values);
    tags_remove(tags, number);
    tags_add(tags, number, type, change(given));
}

static GBytes *drop_photoshop_geometry(GBytes *resources) {
    g_autoptr(GBytes) given = resources;
    return photoshop_without_geometry(given);
}

/* sCAL is a byte for the unit, a pixel's width as text, a zero, and its height. */
static GBytes *scale_pixel_size(const char *data, size_t size, image_scale scale) {
    const char *zero = size > 1 ? memchr(data + 1, 0, size - 1) : NULL;
    if (!zero)
        return NULL;
    g_autofree char *height = g_strndup(zero + 1, (size_t)(data + size - zero - 1));
    GString *made = g_string_new_len(data, 1);
    g_string_append(made, real_text(g_ascii_strtod(data + 1, NULL) * scale.x).text);
    g_string_append_c(made, '\0');
    g_string_append(made, real_text(g_ascii_strtod(height, NULL) * scale.y).text);
    return g_string_free_to_bytes(made);
}

/* A pHYs that the layout does not have is a ratio: two densities, and a zero for no unit. */
static GBytes *scale_ratio(const char *data, size_t size, image_scale scale) {
    const double greater = 1 << 20;
    guint32 stored[3] = {0};
    if (size != 2 * sizeof *stored + 1)
        return NULL;
    memcpy(stored, data, size);
    double x = GUINT32_FROM_BE(stored[0]) / scale.x, y = GUINT32_FROM_BE(stored[1]) / scale.y;
    if (scale.x != scale.y && x > 0 && y > 0) {
        stored[0] = GUINT32_TO_BE((guint32)ceil(x / fmax(x, y) * greater));
        stored[1] = GUINT32_TO_BE((guint32)ceil(y / fmax(x, y) * greater));
    }
    return g_bytes_new(stored, size);
}

/* Returns NULL for a chunk that is to be left out. A JPEG's segments have other codes. */
static GBytes *fit_chunk(const metadata_block *chunk, image_scale scale) {
    gsize size;
    const char *data = g_bytes_get_data(chunk->data, &size);
    if (chunk->code == CHUNK("sCAL"))
        return scale_pixel_size(data, size, scale);
    if (chunk->code == CHUNK("pHYs"))
        return scale_ratio(data, size, scale);
    if (chunk->code == CHUNK("iTXt") && size)
        return blank_xmp_geometry(g_bytes_ref(chunk->data));
    /* These count pixels: the picture's place on a page, and the gap in a stereo pair. */
    bool is_stale = chunk->code == CHUNK("oFFs") || chunk->code == CHUNK("sTER");
    return is_stale ? NULL : g_bytes_ref(chunk->data);
}

/* Among Aperio's facts, MPP is the size of a pixel. The resolution has that too. */
static void drop_aperio_size(char **comment) {
    g_autoptr(GRegex) stale =
        g_regex_new("^MPP = [^|]*+\\|?|\\|MPP = [^|]*+", G_REGEX_RAW, 0, NULL);
    char *kept = g_regex_replace_literal(stale, *comment, -1, 0, "", 0, NULL);
    if (kept) {
        g_free(*comment);
        *comment = kept;
    }
}

void resized_fit_metadata(image_metadata *metadata, const image_layout *output) {
    if (!output->lost_height)
        return;
    exif_resize(metadata, output);
    change_tag(metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET, blank_xmp_geometry);
    change_tag(metadata->tags[TAGS_IMAGE], TIFFTAG_PHOTOSHOP, drop_photoshop_geometry);
    for (guint i = 0; i < metadata->comments->len; i++)
        drop_aperio_size((char **)&metadata->comments->pdata[i]);
    g_autoptr(GArray) given = metadata->blocks;
    metadata->blocks = blocks_new();
    for (guint i = 0; i < given->len; i++) {
        const metadata_block *block = &g_array_index(given, metadata_block, i);
        GBytes *fitted = fit_chunk(block, image_scale_of(output));
        if (fitted)
            blocks_add(metadata->blocks, block->code, fitted);
    }
}
