#include "files/tiff_directory.h"

#include "files/tiff_metadata.h"
#include "files/tiff_vendor.h"

/* Counting directories is far quicker than reading them, so a file with this many is counted. */
#define MANY_PAGES (1 << 15)

/* A pyramid has a few dozen at most. */
#define MAX_SUBS 256

static void free_directory(void *pointer) {
    tiff_directory *directory = pointer;
    g_clear_pointer(&directory->subs, g_ptr_array_unref);
    g_free(directory->sub_offsets);
    g_free(directory);
}

tiff_catalogue tiff_catalogue_start(image_reader *reader, tiff_file *file) {
    return (tiff_catalogue){reader, file, g_ptr_array_new_with_free_func(free_directory),
                            g_string_chunk_new(BUFSIZ),
                            g_hash_table_new(g_int64_hash, g_int64_equal)};
}

void tiff_catalogue_clear(tiff_catalogue *catalogue) {
    g_hash_table_unref(catalogue->offsets);
    g_ptr_array_unref(catalogue->directories);
    g_string_chunk_free(catalogue->texts);
}

static tiff_storage find_storage(TIFF *handle) {
    guint32 height = tiff_long_tag(handle, TIFFTAG_IMAGELENGTH, 0);
    guint32 samples = tiff_short_tag(handle, TIFFTAG_SAMPLESPERPIXEL, 1);
    bool tiled = TIFFIsTiled(handle);
    return (tiff_storage){
        .width = tiff_long_tag(handle, TIFFTAG_IMAGEWIDTH, 0),
        .height = height,
        .samples = samples,
        .bits = tiff_short_tag(handle, TIFFTAG_BITSPERSAMPLE, 1),
        .format = tiff_short_tag(handle, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
        .photometric = tiff_short_tag(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .compression = tiff_short_tag(handle, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        .planar =
            samples > 1 && tiff_short_tag(handle, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE,
        .tile_width = tiled ? tiff_long_tag(handle, TIFFTAG_TILEWIDTH, 0) : 0,
        .block_height = tiled ? tiff_long_tag(handle, TIFFTAG_TILELENGTH, 0)
                              : MIN(tiff_long_tag(handle, TIFFTAG_ROWSPERSTRIP, height), height),
        .role =
            tiff_long_tag(handle, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK),
    };
}

static tiff_directory *new_directory(tiff_catalogue *catalogue, tiff_place place) {
    tiff_directory *directory = g_new(tiff_directory, 1);
    *directory = (tiff_directory){.plane.place = place, .text = ""};
    g_ptr_array_add(catalogue->directories, directory);
    g_hash_table_add(catalogue->offsets, &directory->plane.place.directory);
    return directory;
}

/* Some microscopes write a long text of their own on every page, so not all texts are kept. */
static tiff_directory *note_directory(tiff_catalogue *catalogue, bool keeps_any_text) {
    const tiff_file *file = catalogue->file;
    TIFF *handle = file->handle;
    tiff_directory *directory =
        new_directory(catalogue, (tiff_place){file->path, TIFFCurrentDirOffset(handle)});
    directory->storage = find_storage(handle);
    const char *text = tiff_text_tag(handle, TIFFTAG_IMAGEDESCRIPTION);
    if (keeps_any_text || text[0] == '{')
        directory->text = g_string_chunk_insert_const(catalogue->texts, text);
    uint16_t sub_count = 0;
    const guint64 *sub_offsets = NULL;
    TIFFGetField(handle, TIFFTAG_SUBIFD, &sub_count, &sub_offsets);
    directory->sub_count = MIN(sub_count, MAX_SUBS);
    directory->sub_offsets = g_memdup2(sub_offsets, directory->sub_count * sizeof *sub_offsets);
    for (guint i = 0; i < directory->sub_count; i++)
        g_hash_table_add(catalogue->offsets, &directory->sub_offsets[i]);
    g_autoptr(GArray) tags = tiff_metadata_of_page(handle, catalogue->reader);
    directory->plane.tag_bytes = tags_bytes(tags);

    tiff_page page;
    g_autoptr(GError) refusal = NULL;
    if (!tiff_vendor_check_page(file, &refusal) || !tiff_page_describe(file, &page, &refusal)) {
        directory->refusal = g_string_chunk_insert_const(catalogue->texts, refusal->message);
        return directory;
    }
    directory->plane.orientation = page.layout.orientation;
    directory->plane.resolution = page.layout.resolution;
    directory->type = page.layout.type;
    directory->channels = page.layout.channels;
    directory->plane.band_rows = tiff_page_band_rows(&page);
    directory->plane.band_blocks = page.layers * page.blocks_across;
    directory->plane.compressed = page.compression != COMPRESSION_NONE;
    return directory;
}

/* libtiff's count stops at its limit, with an error if there are more. */
static bool has_too_many(tiff_file *file) {
    g_clear_pointer(&file->message, g_free);
    return TIFFNumberOfDirectories(file->handle) >= TIFF_MAX_PAGES && file->message;
}

static bool walk(tiff_catalogue *catalogue, GPtrArray *pages, GError **error) {
    tiff_file *file = catalogue->file;
    /* Each file of a set may repeat the whole set's description. */
    for (bool wants_text = !file->path;;) {
        tiff_directory *directory = note_directory(catalogue, wants_text);
        g_ptr_array_add(pages, directory);
        wants_text &= directory->storage.role != 0;
        if (TIFFLastDirectory(file->handle))
            return true;
        if (pages->len == TIFF_MAX_PAGES || (pages->len == MANY_PAGES && has_too_many(file)))
            return FAIL(error, "it has more than %d pages", TIFF_MAX_PAGES);
        if (!TIFFReadDirectory(file->handle))
            return tiff_damaged(file, error);
    }
}

GPtrArray *tiff_list(tiff_catalogue *catalogue, const char *path, GError **error) {
    g_autoptr(GPtrArray) pages = g_ptr_array_new();
    bool ok = tiff_turn_to_file(catalogue->file, catalogue->reader, path, error) &&
              walk(catalogue, pages, error);
    return tiff_about_place(ok, (tiff_place){path, 0}, error) ? g_steal_pointer(&pages) : NULL;
}

static tiff_directory *read_sub(tiff_catalogue *catalogue, tiff_place place) {
    tiff_file *file = catalogue->file;
    g_autoptr(GError) refusal = NULL;
    if (tiff_turn_to(file, catalogue->reader, place, &refusal))
        return note_directory(catalogue, false);
    tiff_directory *unread = new_directory(catalogue, place);
    unread->storage.role = FILETYPE_REDUCEDIMAGE;
    unread->refusal = g_string_chunk_insert_const(catalogue->texts, refusal->message);
    return unread;
}

/* A page may list only its first SubIFD, which names the next. But other programs list them all,
 * and leave each naming whichever directory they wrote next, which is some other page's. */
static void follow_chain(tiff_catalogue *catalogue, GPtrArray *subs) {
    TIFF *handle = catalogue->file->handle;
    while (subs->len < MAX_SUBS && !TIFFLastDirectory(handle) && TIFFReadDirectory(handle) &&
           !g_hash_table_contains(catalogue->offsets, &(guint64){TIFFCurrentDirOffset(handle)}))
        g_ptr_array_add(subs, note_directory(catalogue, false));
}

const GPtrArray *tiff_list_subs(tiff_catalogue *catalogue, tiff_directory *page) {
    if (page->subs)
        return page->subs;
    page->subs = g_ptr_array_new();
    for (guint i = 0; i < page->sub_count; i++) {
        if (!page->sub_offsets[i])
            continue;
        tiff_directory *sub =
            read_sub(catalogue, (tiff_place){page->plane.place.path, page->sub_offsets[i]});
        g_ptr_array_add(page->subs, sub);
        if (sub->storage.width)
            follow_chain(catalogue, page->subs);
    }
    return page->subs;
}

bool tiff_directories_match(const tiff_directory *a, const tiff_directory *b) {
    return a->storage.width == b->storage.width && a->storage.height == b->storage.height &&
           (a->refusal || b->refusal || (a->type == b->type && a->channels == b->channels));
}

GPtrArray *tiff_full_pages(const GPtrArray *pages) {
    GPtrArray *full = g_ptr_array_new();
    for (guint i = 0; i < pages->len; i++)
        if (!tiff_directory_at(pages, i)->storage.role)
            g_ptr_array_add(full, pages->pdata[i]);
    return full;
}

bool tiff_pages_match(const GPtrArray *pages) {
    for (guint i = 1; i < pages->len; i++)
        if (!tiff_directories_match(pages->pdata[0], pages->pdata[i]))
            return false;
    return pages->len > 0;
}
