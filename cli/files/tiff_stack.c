#include "files/tiff_stack.h"

#include "files/geotiff.h"
#include "files/tiff_choice.h"
#include "files/tiff_metadata.h"
#include "files/tiff_samples.h"
#include "files/tiff_vendor.h"

/* All that is known of a file while its stack is found. */
typedef struct {
    tiff_catalogue catalogue;
    GPtrArray *own; /* The directories of the reader's file. */
    ome_set ome;
    GPtrArray *series;
    tiff_choice choice;
    GPtrArray *pages; /* Of the image that is read. */
} file_contents;

static void file_contents_clear(file_contents *found) {
    g_clear_pointer(&found->pages, g_ptr_array_unref);
    tiff_choice_clear(&found->choice);
    g_ptr_array_unref(found->series);
    ome_set_clear(&found->ome);
    g_clear_pointer(&found->own, g_ptr_array_unref);
    tiff_catalogue_clear(&found->catalogue);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(file_contents, file_contents_clear)

/* It is on the first page, or on the first after some previews. */
static const char *find_ome_text(const GPtrArray *pages) {
    for (size_t i = 0; i < pages->len; i++) {
        const tiff_directory *page = tiff_directory_at(pages, i);
        if (description_is_ome(page->text))
            return page->text;
        if (!page->storage.role)
            break;
    }
    return NULL;
}

static bool list_own(file_contents *found, bool *is_slide, GError **error) {
    tiff_catalogue *catalogue = &found->catalogue;
    const image_reader *reader = catalogue->reader;
    g_autoptr(GError) not_tiff = NULL;
    if (!tiff_vendor_check_file(reader, error))
        return false;
    if (!tiff_turn_to_file(catalogue->file, reader, NULL, &not_tiff)) {
        found->own = g_ptr_array_new();
        return g_str_equal(reader->extension, ".ome") || FAIL(error, "%s", not_tiff->message);
    }
    *is_slide = tiff_vendor_is_slide(catalogue->file->handle);
    found->own = tiff_list(catalogue, NULL, error);
    return found->own != NULL;
}

static bool find_image(file_contents *found, GError **error) {
    tiff_catalogue *catalogue = &found->catalogue;
    bool is_slide = false;
    if (!list_own(found, &is_slide, error))
        return false;
    const char *text = find_ome_text(found->own);
    if ((text || !found->own->len) &&
        !ome_set_read(&found->ome, catalogue, found->own, text, error))
        return false;
    const GPtrArray *pages = found->ome.stacks ? found->ome.pages : found->own;
    if (found->ome.stacks)
        tiff_series_of_ome(catalogue, found->ome.stacks, found->series);
    if (!(found->ome.stacks || tiff_series_of_scn(pages, found->series, error)) ||
        !tiff_series_of_rest(catalogue, pages, is_slide, found->series, error) ||
        !tiff_choose(&found->choice, catalogue, found->series, pages, &found->ome, error))
        return false;
    found->pages = tiff_image_list(catalogue, found->choice.image, error);
    return found->pages != NULL;
}

static stack_description *describe(const file_contents *found, GError **error) {
    const tiff_choice *choice = &found->choice;
    described_file file = tiff_described(choice->image->first, found->pages->len);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    for (size_t i = 0; i < choice->series->len; i++) {
        const tiff_image *series = choice->series->pdata[i];
        if (series->ome)
            g_ptr_array_add(stacks, (ome_stack *)series->ome);
    }
    if (stacks->len) {
        file.text = found->ome.text;
        return file.samples == tiff_described(choice->base->first, 1).samples
                   ? ome_describe(&found->ome.document, stacks, &file, error)
                   : NULL;
    }
    for (size_t i = 1; i < found->pages->len; i++)
        file.repeats += tiff_directory_at(found->pages, i)->text == file.text;
    /* ImageJ's description has no sizes, so it is true of a level too. */
    if (description_is_imagej(choice->base->first->text) && file.pages == choice->base->pages->len)
        file.text = choice->base->first->text;
    return description_read(&file, error);
}

/* The planes end before the next directory, if one follows them. */
static bool find_stride(tiff_stack *stack, const file_contents *found, const tiff_page *page,
                        size_t planes, GError **error) {
    if (found->pages->len > 1 || !page->data_offset)
        return FAIL(error, "its description claims %zu planes, and it holds %u", planes,
                    found->pages->len);
    stack->stride = page->layers * page->layout.height * page->block_row_bytes;
    guint64 end = found->catalogue.file->bytes;
    for (size_t i = 0; i < found->own->len; i++) {
        guint64 directory = tiff_directory_at(found->own, i)->plane.place.directory;
        end = directory > page->data_offset ? MIN(end, directory) : end;
    }
    guint64 held = (end - page->data_offset) / stack->stride;
    return planes <= held ||
           FAIL(error, "the file is truncated: its description claims %zu planes, and it holds %zu",
                planes, (size_t)held);
}

/* A level may leave its tags, and what its planes are, to the largest. */
typedef struct {
    size_t depth;
    bool has_no_data;
    double no_data;
    GArray *tags;
    GBytes *profile;
} inheritance;

static void inheritance_clear(inheritance *base) {
    g_clear_pointer(&base->tags, g_array_unref);
    g_bytes_unref(base->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inheritance, inheritance_clear)

static bool read_base(const file_contents *found, inheritance *base, GError **error) {
    tiff_file *file = found->catalogue.file;
    const tiff_image *image = found->choice.base;
    tiff_place place = image->first->plane.place;
    if (!tiff_turn_to(file, found->catalogue.reader, place, error))
        return tiff_about_place(false, place, error);
    base->depth = image->depth ? image->depth : tiff_vendor_depth(file->handle);
    base->has_no_data = tiff_no_data(file->handle, &base->no_data);
    base->profile = tiff_profile(file->handle);
    base->tags = tiff_metadata_of_page(file->handle, NULL);
    return true;
}

/* An output has one description of its layout, and none if the input's was not borne out.
 * tifffile's is no loss if it gives only a shape, and Aperio's facts become a comment. */
static bool loses_a_description(const file_contents *found, bool is_described) {
    const char *first = found->choice.image->first->text;
    for (size_t i = 0; i < found->pages->len; i++) {
        const char *text = tiff_directory_at(found->pages, i)->text;
        if ((text != first || !is_described) && text_describes_storage(text) &&
            !g_str_has_prefix(text, "Aperio ") && !shaped_is_bare(text))
            return true;
    }
    return false;
}

static bool read_layout(const file_contents *found, tiff_page *page, GError **error) {
    tiff_file *file = found->catalogue.file;
    image_reader *reader = found->catalogue.reader;
    image_layout *layout = &reader->layout;
    tiff_place place = found->choice.image->first->plane.place;
    g_auto(inheritance) base = {0};
    if (!read_base(found, &base, error) ||
        !tiff_about_place(tiff_page_load(file, reader, place, page, error), place, error))
        return false;
    *layout = page->layout;
    size_t planes = tiff_vendor_planes(file->handle, found->pages->len);
    tiff_metadata_read(file->handle, page, reader);
    const tiff_storage *largest = &found->choice.base->first->storage;
    if (found->choice.base != found->choice.image)
        tiff_metadata_inherit(base.tags, largest->width, largest->height, reader);
    if (!layout->profile)
        layout->profile = g_steal_pointer(&base.profile);
    if (!layout->has_no_data) {
        layout->has_no_data = base.has_no_data;
        layout->no_data = base.no_data;
    }
    layout->has_no_data = layout->has_no_data && tiff_samples_no_data(page, &layout->no_data);
    if (page->looks_up && (layout->has_no_data || geotiff_is_placed(base.tags)))
        image_leave_out(reader, "the numbers of its classes");
    if (page->photometric == PHOTOMETRIC_CIELAB) {
        g_clear_pointer(&layout->profile, g_bytes_unref);
        image_leave_out(reader, "Lab colours");
    }
    const stack_description *description = layout->description = describe(found, error);
    if (loses_a_description(found, description))
        image_leave_out(reader, "the descriptions of its pages");
    layout->planes = description ? description->planes : planes;
    layout->depth = description                              ? description->depth
                    : base.depth && planes % base.depth == 0 ? base.depth
                                                             : planes;
    layout->interleave = description ? description->interleave : 1;
    layout->is_stack = layout->planes > 1;
    return !*error;
}

bool tiff_stack_find(tiff_stack *stack, tiff_file *file, image_reader *reader, GError **error) {
    *stack = (tiff_stack){.planes = g_array_new(FALSE, FALSE, sizeof(tiff_plane))};
    g_auto(file_contents) found = {.catalogue = tiff_catalogue_start(reader, file),
                                   .series = g_ptr_array_new_with_free_func(tiff_image_free)};
    tiff_page page;
    if (!find_image(&found, error) || !read_layout(&found, &page, error))
        return false;
    for (size_t i = 0; i < found.pages->len; i++)
        g_array_append_val(stack->planes, tiff_directory_at(found.pages, i)->plane);
    tiff_metadata_follow(stack->planes, reader);
    for (guint i = 0; i < found.catalogue.directories->len; i++) {
        const char *path = tiff_directory_at(found.catalogue.directories, i)->plane.place.path;
        if (path)
            g_hash_table_add(reader->other_files, (char *)path);
    }
    size_t planes = reader->layout.planes;
    return planes == found.pages->len || find_stride(stack, &found, &page, planes, error);
}

void tiff_stack_clear(tiff_stack *stack) {
    g_clear_pointer(&stack->planes, g_array_unref);
}
