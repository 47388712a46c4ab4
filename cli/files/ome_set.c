#include "files/ome_set.h"

#include "files/io.h"

#include <stdlib.h>
#include <unistd.h>

#define IN_A_SET "it is part of an OME-TIFF set of several files"

/* libtiff takes no longer description. */
#define MAX_TEXT_BYTES ((guint64)INT32_MAX)

typedef struct {
    ome_set *set;
    tiff_catalogue *catalogue;
    GPtrArray *own;
    char *own_uuid; /* Or NULL. */

    /* With links resolved. If the input is a link, its set may be beside it or beside its target.
     */
    char *own_path, *folders[2];

    const char *holder;   /* The path of the TIFF that has the description, if that is another. */
    GHashTable *listings; /* The directories of each other file, by its interned path. */
    GPtrArray *files;     /* For each of the document's files, its directories. */
    const char *missing;  /* The name of the first file that is not there, or NULL. */
    size_t missing_count;
} gatherer;

static void gatherer_clear(gatherer *g) {
    g_free(g->own_uuid);
    free(g->own_path);
    g_free(g->folders[0]);
    g_free(g->folders[1]);
    g_hash_table_unref(g->listings);
    g_ptr_array_unref(g->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gatherer, gatherer_clear)

static bool find_folders(gatherer *g, GError **error) {
    const char *path = g->catalogue->reader->path;
    g_autofree char *given = g_path_get_dirname(path);
    g_autofree char *folder = realpath(given, NULL);
    if (!folder || !(g->own_path = realpath(path, NULL)))
        return FAIL_ERRNO(error);
    g->folders[0] = g_steal_pointer(&folder);
    g->folders[1] = g_path_get_dirname(g->own_path);
    return true;
}

static bool is_inside(const char *path, const char *folder) {
    return g_str_has_prefix(path, folder) &&
           (path[strlen(folder)] == '/' || g_str_has_suffix(folder, "/"));
}

/* Sets `*path` to an interned one, or to NULL if there is no such file. A description is not the
 * user's word, so it may not bring in a file from elsewhere, by its name or by a link. */
static bool resolve(gatherer *g, const char *name, const char **path, GError **error) {
    if (!g->own_path && !find_folders(g, error))
        return false;
    *path = NULL;
    g_auto(GStrv) steps = g_strsplit(name, "/", -1);
    bool outside = g_path_is_absolute(name) || g_strv_contains((const char **)steps, "..");
    for (size_t i = 0; *name && !outside && !*path && i < G_N_ELEMENTS(g->folders); i++) {
        g_autofree char *joined = g_build_filename(g->folders[i], name, NULL);
        g_autofree char *real = realpath(joined, NULL);
        if (!real && errno != ENOENT)
            return FAIL(error, IN_A_SET ", and '%s' cannot be read: %s", name, g_strerror(errno));
        outside = real && !is_inside(real, g->folders[0]) && !is_inside(real, g->folders[1]);
        *path = outside ? NULL : g_intern_string(real);
    }
    return !outside || FAIL(error, IN_A_SET ", and '%s' is outside its folder", name);
}

static char *read_xml(int fd, guint64 bytes, GError **error) {
    if (bytes > MAX_TEXT_BYTES) {
        set_failure(error, STATUS_FAILED, "it is too large for an OME description");
        return NULL;
    }
    g_autofree char *text = try_allocate(bytes + 1, error);
    bool ok = text && read_at(fd, text, bytes, 0, error) &&
              (description_is_ome(text) || FAIL(error, "it is not OME-XML"));
    return ok ? xml_to_utf8(text) : NULL;
}

/* The description is in a companion file of XML, or in one of the set's TIFFs. */
static char *read_other_description(gatherer *g, const char *path, GError **error) {
    tiff_file *file = g->catalogue->file;
    g_autoptr(GError) not_tiff = NULL;
    if (tiff_turn_to_file(file, g->catalogue->reader, path, &not_tiff)) {
        g->holder = path;
        return xml_to_utf8(tiff_text_tag(file->handle, TIFFTAG_IMAGEDESCRIPTION));
    }
    int fd;
    guint64 bytes;
    char *text = open_regular(path, &fd, &bytes, error) ? read_xml(fd, bytes, error) : NULL;
    if (fd >= 0)
        close(fd);
    return text;
}

static bool parse(ome_set *set, GError **error) {
    ome_document_clear(&set->document);
    return ome_parse(&set->document, set->text, &(described_file){.samples = 1}, error);
}

static bool read_description(gatherer *g, const char *text, GError **error) {
    ome_set *set = g->set;
    const image_reader *reader = g->catalogue->reader;
    set->text = g->own->len ? xml_to_utf8(text) : read_xml(reader->fd, reader->file_bytes, error);
    if (!set->text || !parse(set, error))
        return false;
    g->own_uuid = g_strdup(set->document.uuid);
    const char *name = set->document.metadata_file, *path;
    if (!name)
        return true;
    if (!resolve(g, name, &path, error))
        return false;
    if (!path)
        return FAIL(error, IN_A_SET ", and '%s', which describes them, is missing", name);
    g_free(set->text);
    set->text = read_other_description(g, path, error);
    return tiff_about_place(set->text && parse(set, error), (tiff_place){path, 0}, error);
}

static const ome_file *file_at(const gatherer *g, size_t index) {
    return &g_array_index(g->set->document.files, ome_file, index);
}

/* The name that the description has for the reader's file, or NULL. A file that was renamed is
 * known by its UUID. With none of its own, it is the only one named. */
static const char *find_own_name(const gatherer *g) {
    g_autofree char *name = g_path_get_basename(g->catalogue->reader->path);
    size_t count = g->set->document.files->len;
    const char *by_uuid = NULL;
    for (size_t i = 1; g->own->len && i < count; i++) {
        const ome_file *file = file_at(g, i);
        if (g_str_equal(file->name, name))
            return file->name;
        bool is_only = count == 2 && (!g->own_uuid || !*file->uuid);
        if (!by_uuid && (is_only || g_strcmp0(file->uuid, g->own_uuid) == 0))
            by_uuid = file->name;
    }
    return by_uuid;
}

/* Some programs give every file the UUID of the first. */
static bool check_member(const gatherer *g, const char *path, const char *uuid, GError **error) {
    tiff_file *file = g->catalogue->file;
    if (!tiff_turn_to_file(file, g->catalogue->reader, path, error))
        return false;
    g_autofree char *found = ome_root_uuid(tiff_text_tag(file->handle, TIFFTAG_IMAGEDESCRIPTION));
    return !found || !*uuid || g_str_equal(found, uuid) || g_strcmp0(found, g->own_uuid) == 0 ||
           FAIL(error,
                "its UUID is not the one that the description gives, so it is from another set");
}

/* Gives a reference to the directories of the file at `path`. */
static GPtrArray *list_file(gatherer *g, const char *path, const char *uuid, GError **error) {
    if (g_str_equal(path, g->own_path))
        return g_ptr_array_ref(g->own);
    GPtrArray *pages = g_hash_table_lookup(g->listings, path);
    if (pages)
        return g_ptr_array_ref(pages);
    if (!tiff_about_place(check_member(g, path, uuid, error), (tiff_place){path, 0}, error) ||
        !(pages = tiff_list(g->catalogue, path, error)))
        return NULL;
    g_hash_table_insert(g->listings, (char *)path, pages);
    g_ptr_array_extend(g->set->pages, pages, NULL, NULL);
    return g_ptr_array_ref(pages);
}

static GPtrArray *list_named(gatherer *g, const ome_file *file, GError **error) {
    const char *path;
    if (!resolve(g, file->name, &path, error))
        return NULL;
    if (path)
        return list_file(g, path, file->uuid, error);
    if (!g->missing_count++)
        g->missing = *file->name ? file->name : file->uuid;
    return g_ptr_array_new();
}

static bool list_files(gatherer *g, GError **error) {
    const char *own_name = find_own_name(g);
    for (size_t i = 0; i < g->set->document.files->len; i++) {
        const ome_file *file = file_at(g, i);
        bool is_own = *file->name || !g->own_uuid || !*file->uuid
                          ? g_strcmp0(file->name, own_name) == 0
                          : g_str_equal(file->uuid, g->own_uuid);
        GPtrArray *pages = !i && g->holder ? list_file(g, g->holder, "", error)
                           : !i || is_own  ? g_ptr_array_ref(g->own)
                                           : list_named(g, file, error);
        if (!pages)
            return false;
        g_ptr_array_add(g->files, pages);
    }
    return true;
}

typedef struct {
    size_t claimed, held, kept;
} plane_counts;

static plane_counts count_planes(const GArray *stacks) {
    plane_counts counts = {0};
    for (size_t i = 0; i < stacks->len; i++) {
        const ome_stack *stack = &g_array_index(stacks, ome_stack, i);
        counts.claimed += MIN(stack->claimed, SIZE_MAX - counts.claimed);
        counts.held += stack->held;
        counts.kept += stack->pages->len;
    }
    return counts;
}

/* A program that does not know OME may copy a description to a stack that it has changed. */
static bool is_about_other_pages(const gatherer *g, plane_counts counts) {
    g_autoptr(GPtrArray) full = tiff_full_pages(g->own);
    if (g->missing || g_hash_table_size(g->listings) || !g->own->len)
        return false;
    if (!counts.held || !tiff_pages_match(full))
        return !counts.held;
    const tiff_storage *page = &tiff_directory_at(full, 0)->storage;
    bool fits = true;
    for (size_t i = 0; i < g->set->document.images->len; i++) {
        const ome_image *image = ome_image_at(&g->set->document, i);
        fits &= !image->runs || (image->width == page->width && image->height == page->height);
    }
    return counts.claimed < full->len || (counts.claimed == full->len && !fits);
}

/* Planes that have no page are taken as never written, unless there are pages that have no plane.
 */
static bool check_unplaced(const gatherer *g, GHashTable *placed, plane_counts counts,
                           GError **error) {
    const ome_stack *stack = &g_array_index(g->set->stacks, ome_stack, 0);
    while (stack->held == stack->claimed)
        stack++;
    bool has_spare = !counts.held;
    for (size_t i = 0; i < g->set->pages->len; i++) {
        const tiff_directory *page = tiff_directory_at(g->set->pages, i);
        has_spare |= !page->storage.role && page->storage.width == stack->image->width &&
                     page->storage.height == stack->image->height &&
                     !g_hash_table_contains(placed, page);
    }
    if (!has_spare)
        return true;
    if (g->missing)
        return FAIL(error, IN_A_SET ", of which '%s' is missing", g->missing);
    if (stack->absent_page)
        return FAIL(error, "its OME description puts a plane in page %zu, which holds none",
                    stack->absent_page);
    return FAIL(error, "its OME description gives pages for only %zu of its %zu planes",
                counts.held, counts.claimed);
}

static void warn_of_missing(const gatherer *g, plane_counts counts) {
    g_autoptr(GString) more = g_string_new(NULL);
    if (counts.kept < counts.held)
        g_string_append_printf(more, ", of which %zu make a whole stack", counts.kept);
    if (g->missing_count == 1)
        g_string_append_printf(more, "; '%s' is missing", g->missing);
    else if (g->missing_count)
        g_string_append_printf(more, "; '%s' and %zu more of its files are missing", g->missing,
                               g->missing_count - 1);
    image_warn(g->catalogue->reader,
               "is unfinished: its OME description claims %zu planes, and it holds %zu%s",
               counts.claimed, counts.held, more->str);
}

bool ome_set_read(ome_set *set, tiff_catalogue *catalogue, GPtrArray *own, const char *text,
                  GError **error) {
    GDestroyNotify unref = (GDestroyNotify)g_ptr_array_unref;
    g_auto(gatherer) g = {.set = set,
                          .catalogue = catalogue,
                          .own = own,
                          .listings = g_hash_table_new_full(NULL, NULL, NULL, unref),
                          .files = g_ptr_array_new_with_free_func(unref)};
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    set->pages = g_ptr_array_copy(own, NULL, NULL);
    if (!read_description(&g, text, error) || !list_files(&g, error) ||
        !(set->stacks = ome_find_stacks(&set->document, g.files, placed, error)))
        return false;
    plane_counts counts = count_planes(set->stacks);
    if (is_about_other_pages(&g, counts)) {
        g_clear_pointer(&set->stacks, g_array_unref);
        return true;
    }
    if (!counts.claimed)
        return FAIL(error, "its OME description has no image in TIFF pages");
    if (counts.held < counts.claimed && !check_unplaced(&g, placed, counts, error))
        return false;
    if (counts.held < counts.claimed)
        warn_of_missing(&g, counts);
    if (g.missing || g_hash_table_size(g.listings))
        image_leave_out(catalogue->reader, "its place in a set of several files");
    return true;
}

void ome_set_clear(ome_set *set) {
    g_clear_pointer(&set->stacks, g_array_unref);
    g_clear_pointer(&set->pages, g_ptr_array_unref);
    ome_document_clear(&set->document);
    g_free(set->text);
}
