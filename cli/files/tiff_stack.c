#include "files/tiff_stack.h"

#include "files/description.h"
#include "files/tiff_metadata.h"

/* MetaMorph's stacks have one page, and in this tag an entry for each plane. */
#define TIFFTAG_METAMORPH_PLANES 33629

/* libtiff follows no more, and would call the file damaged. */
#define MAX_DIRECTORIES (1 << 20)

/* Counting directories is far quicker than reading them, so a file with this many is counted. */
#define MANY_DIRECTORIES (1 << 15)

typedef struct {
    tiff_file *file;
    image_reader *reader;
    GArray *directories; /* Of tiff_plane, which is zeros for one that is no plane. */
    size_t pages, repeats;
    bool any_truncated;

    /* Of the first page. */
    tiff_page first;
    guint64 first_directory;
    char *text;
    size_t metamorph_planes;
} survey;

static void survey_clear(survey *found) {
    g_array_unref(found->directories);
    g_free(found->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)

static size_t metamorph_planes(TIFF *handle) {
    const TIFFField *field = TIFFFindField(handle, TIFFTAG_METAMORPH_PLANES, TIFF_ANY);
    uint32_t count = 0;
    const void *entries;
    if (field && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(handle, TIFFTAG_METAMORPH_PLANES, &count, &entries);
    return count;
}

static void note_first_page(survey *found, const tiff_page *page, const char *text) {
    TIFF *handle = found->file->handle;
    found->first = *page;
    found->first_directory = TIFFCurrentDirOffset(handle);
    found->text = g_strdup(text);
    found->metamorph_planes = metamorph_planes(handle);
    found->reader->layout = page->layout;
    tiff_metadata_read(handle, page, found->reader);
}

static bool add_directory(survey *found, GError **error) {
    TIFF *handle = found->file->handle;
    g_array_set_size(found->directories, found->directories->len + 1);
    uint32_t kind = 0;
    TIFFGetField(handle, TIFFTAG_SUBFILETYPE, &kind);
    if (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
        return true; /* A thumbnail, a level of a pyramid or a mask is not a plane. */
    tiff_page page;
    if (!tiff_page_describe(found->file, &page, error))
        return false;
    const char *text = "";
    TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (!found->pages++)
        note_first_page(found, &page, text);
    const image_layout *first = &found->first.layout, *next = &page.layout;
    if (next->type != first->type || next->width != first->width || next->height != first->height ||
        next->channels != first->channels)
        return FAIL(error, "page %zu differs from the first in size or type, so they are no stack",
                    found->pages);
    found->repeats += g_str_equal(text, found->text);
    found->any_truncated |= shaped_is_truncated(text);
    g_array_index(found->directories, tiff_plane, found->directories->len - 1) =
        (tiff_plane){TIFFCurrentDirOffset(handle), tiff_page_band_rows(&page),
                     page.layers * page.blocks_across, page.compressed};
    return true;
}

/* libtiff's count stops at its limit, with an error if there are more. */
static bool has_too_many(tiff_file *file) {
    g_clear_pointer(&file->message, g_free);
    return TIFFNumberOfDirectories(file->handle) >= MAX_DIRECTORIES && file->message;
}

static bool walk(survey *found, GError **error) {
    TIFF *handle = found->file->handle;
    while (add_directory(found, error) && !TIFFLastDirectory(handle)) {
        if (found->directories->len == MAX_DIRECTORIES ||
            (found->directories->len == MANY_DIRECTORIES && has_too_many(found->file)))
            return FAIL(error, "it has more than %d pages", MAX_DIRECTORIES);
        if (!TIFFReadDirectory(handle))
            return tiff_damaged(found->file, error);
    }
    if (*error)
        return false;
    if (found->any_truncated && found->pages > 1)
        return FAIL(error, "it holds several arrays, of which some have one page for all their "
                           "planes, and that is not supported");
    return found->pages ||
           FAIL(error, "its pages are only previews or masks, as in a camera's raw file");
}

static bool list_planes(tiff_stack *stack, const survey *found, const GArray *order,
                        GError **error) {
    const GArray *all = found->directories;
    for (size_t i = 0; i < (order ? order->len : all->len); i++) {
        size_t index = order ? g_array_index(order, size_t, i) : i;
        if (index < all->len && g_array_index(all, tiff_plane, index).directory)
            g_array_append_val(stack->planes, g_array_index(all, tiff_plane, index));
        else if (order)
            return FAIL(error, "its description puts a plane in page %zu, which holds none",
                        index + 1);
    }
    return true;
}

static bool find_stride(tiff_stack *stack, const survey *found, size_t planes, GError **error) {
    const tiff_page *page = &found->first;
    if (found->pages > 1 || !page->data_offset)
        return FAIL(error, "its description claims %zu planes, and it holds %zu", planes,
                    found->pages);
    stack->stride = page->layers * page->layout.height * page->block_row_bytes;
    guint64 end =
        found->first_directory > page->data_offset ? found->first_directory : found->file->bytes;
    guint64 held = (end - page->data_offset) / stack->stride;
    return planes <= held ||
           FAIL(error, "the file is truncated: its description claims %zu planes, and it holds %zu",
                planes, (size_t)held);
}

bool tiff_stack_find(tiff_stack *stack, tiff_file *file, image_reader *reader, GError **error) {
    *stack = (tiff_stack){.planes = g_array_new(FALSE, FALSE, sizeof(tiff_plane))};
    g_auto(survey) found = {.file = file,
                            .reader = reader,
                            .directories = g_array_new(FALSE, TRUE, sizeof(tiff_plane))};
    if (!walk(&found, error))
        return false;
    image_layout *layout = &reader->layout;
    described_file contents = {.text = found.text,
                               .path = reader->path,
                               .directories = found.directories->len,
                               .pages = found.pages,
                               .repeats = found.repeats,
                               .height = layout->height,
                               .width = layout->width,
                               .samples = (size_t)found.first.layers * found.first.samples,
                               .planar = found.first.layers > 1};
    const stack_description *description = layout->description = description_read(&contents, error);
    if (*error)
        return false;
    layout->planes = description ? description->planes : MAX(found.pages, found.metamorph_planes);
    layout->depth = description ? description->depth : layout->planes;
    layout->interleave = description ? description->interleave : 1;
    layout->is_stack = layout->planes > 1;
    return list_planes(stack, &found, description ? description->directories : NULL, error) &&
           (layout->planes == found.pages || find_stride(stack, &found, layout->planes, error));
}

void tiff_stack_clear(tiff_stack *stack) {
    g_clear_pointer(&stack->planes, g_array_unref);
}
