/* The stack in an OME-TIFF: each image's planes in its dimension order, wherever their pages are,
 * and one image after another. */
#include "files/ome.h"

#define UNPLACED SIZE_MAX

static bool is_ome(const char *text) {
    size_t length = strlen(text);
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    const char *end = length > 5 ? text + length - 5 : "";
    return g_str_has_prefix(end, "/OME>") || g_str_has_prefix(end, ":OME>");
}

static const ome_image *image_at(const ome_document *document, size_t index) {
    return &g_array_index(document->images, ome_image, index);
}

static void find_z(const ome_image *image, size_t modulo, size_t *depth, size_t *interleave) {
    size_t axis = 0;
    for (*interleave = 1; image->order[axis] != 'Z'; axis++)
        *interleave *= image->sizes[axis];
    modulo = modulo && image->sizes[axis] % modulo == 0 ? modulo : 1;
    *depth = image->sizes[axis] / modulo;
    *interleave = *depth > 1 ? *interleave * modulo : 1;
}

static bool arrange(stack_description *description, const ome_document *document, GError **error) {
    bool first = true;
    for (size_t i = 0; i < document->images->len; i++) {
        size_t depth, interleave;
        if (!image_at(document, i)->planes)
            continue;
        find_z(image_at(document, i), document->z_modulo, &depth, &interleave);
        if (!first && (depth != description->depth || interleave != description->interleave))
            return FAIL(error, "its OME images differ in their axes, so they are no stack");
        description->depth = depth;
        description->interleave = interleave;
        first = false;
    }
    return true;
}

static bool place_planes(size_t *directories, const ome_document *document,
                         const described_file *file, GError **error) {
    size_t placed = 0, image = 0, image_start = 0;
    for (size_t i = 0; i < file->pages; i++)
        directories[i] = UNPLACED;
    for (size_t i = 0; i < document->runs->len; i++) {
        const ome_run *run = &g_array_index(document->runs, ome_run, i);
        for (; image < run->image; image++)
            image_start += image_at(document, image)->planes;
        size_t count = MIN(run->count ? run->count : file->directories,
                           image_at(document, image)->planes - run->first_plane);
        for (size_t k = 0; k < count; k++, placed++) {
            size_t *directory = &directories[image_start + run->first_plane + k];
            if (*directory != UNPLACED)
                return FAIL(error, "its OME description puts one plane in two pages");
            *directory = run->first_directory + k;
        }
    }
    return placed == file->pages ||
           FAIL(error, "its OME description gives pages for only %zu of its %zu planes", placed,
                file->pages);
}

bool ome_read(stack_description *description, const described_file *file, GError **error) {
    if (!is_ome(file->text))
        return true;
    /* It should be UTF-8, but some programs write the micro sign in Latin-1. */
    const char *text = file->text + strcspn(file->text, "<"); /* Past any byte order mark. */
    description->text = g_utf8_validate(text, -1, NULL)
                            ? g_strdup(text)
                            : g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    g_auto(ome_document) document = {0};
    if (!ome_parse(&document, description->text, file, error))
        return false;
    if (document.spread)
        return FAIL(error, "it is part of an OME-TIFF set that is spread over several files, which "
                           "is not supported");
    size_t planes = 0;
    bool fits = true;
    for (size_t i = 0; i < document.images->len; i++) {
        const ome_image *image = image_at(&document, i);
        planes += MIN(image->planes, SIZE_MAX - planes);
        fits &= image->fits_a_page || !image->planes;
    }
    if (planes > file->pages)
        return FAIL(error, "its OME description claims %zu planes, and it holds %zu", planes,
                    file->pages);
    if (planes < file->pages || !fits)
        return true;
    description->planes = planes;
    description->planar = file->planar;
    description->rewrite = ome_rewrite;
    description->directories = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_set_size(description->directories, (guint)planes);
    return arrange(description, &document, error) &&
           place_planes(&g_array_index(description->directories, size_t, 0), &document, file,
                        error);
}
