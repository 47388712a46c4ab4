#include "files/description.h"

stack_description *description_read(const described_file *file, GError **error) {
    stack_description *description = g_new(stack_description, 1);
    bool (*const kinds[])(stack_description *, const described_file *, GError **) = {shaped_read,
                                                                                     imagej_read};
    *description = (stack_description){.file = *file, .depth = 1, .interleave = 1};
    description->file.text = NULL;
    bool ok = true;
    for (size_t i = 0; ok && !description->planes && i < G_N_ELEMENTS(kinds); i++)
        ok = kinds[i](description, file, error);
    if (ok && description->planes >= file->pages)
        return description;
    description_free(description);
    return NULL;
}

void description_free(stack_description *description) {
    g_free(description->text);
    g_free(description);
}

bool description_is_imagej(const char *text) {
    return g_str_has_prefix(text, "ImageJ=") || g_str_has_prefix(text, "SCIFIO=");
}

bool description_is_ome(const char *text) {
    size_t length = strlen(text);
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    const char *end = length > 5 ? text + length - 5 : "";
    return g_str_has_prefix(end, "/OME>") || g_str_has_prefix(end, ":OME>");
}

bool description_fits(const image_layout *layout) {
    const stack_description *description = layout->description;
    bool is_resized = layout->lost_height > 0;
    return description && description->planes == image_source_planes(layout) &&
           description->file.height == (is_resized ? layout->lost_height : layout->height) &&
           description->file.width == (is_resized ? layout->lost_width : layout->width);
}

bool description_is_planar(const image_layout *layout) {
    return description_fits(layout) && layout->description->planar && layout->channels > 1 &&
           layout->channels == layout->description->file.samples;
}

char *description_write(const image_layout *layout, GError **error) {
    return layout->description->rewrite(layout->description, layout, error);
}

size_t times(size_t a, size_t b) {
    size_t product;
    return g_size_checked_mul(&product, a, b) ? product : SIZE_MAX;
}

bool is_about_old_values(const char *key) {
    static const char *const names[] = {
        "min", "max",   "minimum", "maximum",  "vmin",  "vmax", "mean", "median", "std",
        "sum", "dtype", "range",   "checksum", "crc32", "md5",  "sha1", "sha256", NULL};
    g_autofree char *lower = g_ascii_strdown(key, -1);
    return g_strv_contains(names, lower);
}

bool is_about_old_pixels(const char *key) {
    return g_regex_match_simple("spacing|resolution|(pixel|voxel|physical)[ _]?size|"
                                "^(mpp|scale|width|height)$",
                                key, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
