#include "files/tiff_series.h"

/* A level comes within this many images of its series, which keeps the search linear. */
#define LEVEL_DISTANCE 256

typedef enum {
    LEVELS_BY_SIZE,  /* Each is 2, 3 or 4 times smaller than the one before. */
    LEVELS_FLAGGED,  /* Likewise, and says that it is reduced. */
    LEVELS_OF_SLIDE, /* Each is smaller and tiled. */
} level_rule;

tiff_image *tiff_image_new(GPtrArray *pages) {
    tiff_image *image = g_new(tiff_image, 1);
    *image = (tiff_image){.pages = pages,
                          .first = pages->pdata[0],
                          .planes = pages->len,
                          .levels = g_ptr_array_new_with_free_func(tiff_image_free)};
    return image;
}

void tiff_image_free(void *pointer) {
    tiff_image *image = pointer;
    if (!image)
        return;
    g_ptr_array_unref(image->pages);
    g_ptr_array_unref(image->levels);
    g_free(image);
}

static bool check_page(const tiff_directory *page, const tiff_image *image, size_t index,
                       GError **error) {
    if (page && page->refusal)
        return tiff_about_place(FAIL(error, "%s", page->refusal), page->plane.place, error);
    return (page && tiff_directories_match(page, image->first)) ||
           FAIL(error, "page %zu differs from the first in size or type, so they are no stack",
                index + 1);
}

GPtrArray *tiff_image_list(tiff_catalogue *catalogue, const tiff_image *image, GError **error) {
    g_autoptr(GPtrArray) pages = g_ptr_array_sized_new(image->pages->len);
    for (size_t i = 0; i < image->pages->len; i++) {
        tiff_directory *page = tiff_directory_at(image->pages, i);
        if (image->in_subs) {
            const GPtrArray *subs = tiff_list_subs(catalogue, page);
            page = image->sub < subs->len ? tiff_directory_at(subs, image->sub) : NULL;
        }
        if (!check_page(page, image, i, error))
            return NULL;
        g_ptr_array_add(pages, page);
    }
    return g_steal_pointer(&pages);
}

static GPtrArray *some_of(const GPtrArray *pages, size_t first, size_t count) {
    GPtrArray *some = g_ptr_array_sized_new((guint)count);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(some, pages->pdata[first + i]);
    return some;
}

static void add_subs_of(tiff_catalogue *catalogue, GPtrArray *pages, GPtrArray *images) {
    const GPtrArray *subs = tiff_list_subs(catalogue, pages->pdata[0]);
    for (size_t i = 0; i < subs->len; i++) {
        tiff_image *image = tiff_image_new(g_ptr_array_ref(pages));
        image->in_subs = true;
        image->sub = i;
        image->first = subs->pdata[i];
        g_ptr_array_add(images, image);
    }
}

static bool have_like_subs(const GPtrArray *pages) {
    for (size_t i = 1; i < pages->len; i++)
        if (tiff_directory_at(pages, i)->sub_count != tiff_directory_at(pages, 0)->sub_count)
            return false;
    return true;
}

/* SubIFDs make stacks as their pages do, if each page has as many. */
static void add_subs(tiff_catalogue *catalogue, GPtrArray *pages, GPtrArray *images) {
    if (have_like_subs(pages)) {
        add_subs_of(catalogue, pages, images);
        return;
    }
    for (size_t i = 0; i < pages->len; i++) {
        g_autoptr(GPtrArray) one = some_of(pages, i, 1);
        add_subs_of(catalogue, one, images);
    }
}

/* Either rounding is taken. */
static bool is_reduced_by(size_t large, size_t small, size_t factor) {
    return large >= factor && (large / factor == small || (large + factor - 1) / factor == small);
}

/* `*factor` is 0 until a series has its first level, and then that of all its levels. */
static bool is_next_level(const tiff_image *last, const tiff_image *next, level_rule rule,
                          size_t *factor) {
    const tiff_storage *a = &last->first->storage, *b = &next->first->storage;
    if (a->samples != b->samples || a->bits != b->bits || a->format != b->format ||
        (a->role ^ b->role) & FILETYPE_MASK ||
        (rule == LEVELS_FLAGGED && !(b->role & FILETYPE_REDUCEDIMAGE)))
        return false;
    if (rule == LEVELS_OF_SLIDE)
        return a->tile_width && b->tile_width && b->width < a->width &&
               last->planes == next->planes;
    for (size_t tried = *factor ? *factor : 2; tried <= (*factor ? *factor : 4); tried++) {
        bool has_planes =
            last->planes == next->planes ||
            (rule == LEVELS_FLAGGED && is_reduced_by(last->planes, next->planes, tried));
        if (has_planes && is_reduced_by(a->width, b->width, tried) &&
            is_reduced_by(a->height, b->height, tried)) {
            *factor = tried;
            return true;
        }
    }
    return false;
}

/* Moves the levels of `image` out of `images`, from `first` on. Each leaves NULL. */
static void take_levels(tiff_image *image, GPtrArray *images, size_t first, level_rule rule) {
    const tiff_image *last = image;
    size_t factor = 0;
    for (size_t i = first; i < MIN(images->len, first + LEVEL_DISTANCE); i++) {
        const tiff_image *next = images->pdata[i];
        /* A SubIFD is a level only of its own page. */
        if (next && (!next->in_subs || next->pages == image->pages) &&
            is_next_level(last, next, rule, &factor)) {
            last = next;
            g_ptr_array_add(image->levels, g_steal_pointer(&images->pdata[i]));
        }
    }
}

void tiff_image_find_levels(tiff_catalogue *catalogue, tiff_image *image, bool all) {
    if (!have_like_subs(image->pages))
        return;
    g_autoptr(GPtrArray) subs = g_ptr_array_new_with_free_func(tiff_image_free);
    add_subs_of(catalogue, image->pages, all ? image->levels : subs);
    take_levels(image, subs, 0, LEVELS_BY_SIZE);
}

void tiff_series_of_ome(tiff_catalogue *catalogue, const GArray *stacks, GPtrArray *series) {
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    for (size_t i = 0; i < stacks->len; i++) {
        const ome_stack *stack = &g_array_index(stacks, ome_stack, i);
        if (!stack->pages->len)
            continue;
        tiff_image *image = tiff_image_new(g_ptr_array_ref(stack->pages));
        image->ome = stack;
        tiff_image_find_levels(catalogue, image, true);
        if (!image->levels->len)
            add_subs(catalogue, image->pages, loose);
        g_ptr_array_add(series, image);
    }
    g_ptr_array_extend(series, loose, NULL, NULL);
}

described_file tiff_described(const tiff_directory *first, size_t pages) {
    const tiff_storage *storage = &first->storage;
    return (described_file){.text = first->text,
                            .pages = pages,
                            .repeats = 1,
                            .height = storage->height,
                            .width = storage->width,
                            .samples = MAX(storage->samples, 1),
                            .planar = storage->planar};
}

/* The planes of the array that tifffile started on this page, or 0 if it started none. */
static size_t shaped_planes(const tiff_directory *page) {
    described_file file = tiff_described(page, 1);
    g_autoptr(GError) unreadable = NULL;
    stack_description *description =
        page->text[0] == '{' ? description_read(&file, &unreadable) : NULL;
    size_t planes = description ? description->planes : 0;
    g_clear_pointer(&description, description_free);
    return planes;
}

/* Gives nothing unless every page is part of an array of tifffile's. */
static void group_by_shape(const GPtrArray *pages, GPtrArray *groups) {
    for (size_t first = 0, count; first < pages->len; first += count) {
        const tiff_directory *page = tiff_directory_at(pages, first);
        size_t planes = shaped_planes(page);
        if (!planes) {
            g_ptr_array_set_size(groups, 0);
            return;
        }
        size_t most = shaped_is_truncated(page->text) ? 1 : MIN(planes, pages->len - first);
        for (count = 1; count < most; count++) {
            const tiff_directory *next = tiff_directory_at(pages, first + count);
            if (!tiff_directories_match(page, next) || page->storage.role != next->storage.role)
                break;
        }
        tiff_image *image = tiff_image_new(some_of(pages, first, count));
        image->planes = planes;
        g_ptr_array_add(groups, image);
    }
}

static void group_by_storage(const GPtrArray *pages, GPtrArray *groups) {
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t i = 0; i < pages->len; i++) {
        tiff_directory *page = tiff_directory_at(pages, i);
        g_autoptr(GBytes) key = g_bytes_new_static(&page->storage, sizeof page->storage);
        tiff_image *image = g_hash_table_lookup(known, key);
        if (image) {
            g_ptr_array_add(image->pages, page);
            image->planes++;
        } else {
            image = tiff_image_new(some_of(pages, i, 1));
            g_hash_table_insert(known, g_steal_pointer(&key), image);
            g_ptr_array_add(groups, image);
        }
    }
}

static void note_pages(const tiff_image *image, GHashTable *taken) {
    for (size_t i = 0; !image->in_subs && i < image->pages->len; i++)
        g_hash_table_add(taken, image->pages->pdata[i]);
}

static GPtrArray *find_rest(const GPtrArray *pages, const GPtrArray *series) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < series->len; i++) {
        const tiff_image *image = series->pdata[i];
        note_pages(image, taken);
        for (size_t level = 0; level < image->levels->len; level++)
            note_pages(image->levels->pdata[level], taken);
    }
    GPtrArray *rest = g_ptr_array_new();
    for (size_t i = 0; i < pages->len; i++)
        if (!g_hash_table_contains(taken, pages->pdata[i]))
            g_ptr_array_add(rest, pages->pdata[i]);
    return rest;
}

static bool check_not_truncated(const GPtrArray *pages, GError **error) {
    g_autoptr(GPtrArray) full = tiff_full_pages(pages);
    for (size_t i = 0; full->len > 1 && i < full->len; i++)
        if (shaped_is_truncated(tiff_directory_at(full, i)->text))
            return FAIL(error, "it holds several arrays, of which some have one page for all their "
                               "planes and some have no description, and that is not supported");
    return true;
}

bool tiff_series_of_rest(tiff_catalogue *catalogue, const GPtrArray *pages, bool is_slide,
                         GPtrArray *series, GError **error) {
    g_autoptr(GPtrArray) rest = find_rest(pages, series);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(tiff_image_free);
    group_by_shape(rest, groups);
    level_rule rule = groups->len ? LEVELS_FLAGGED : is_slide ? LEVELS_OF_SLIDE : LEVELS_BY_SIZE;
    if (!groups->len && !check_not_truncated(rest, error))
        return false;
    if (!groups->len)
        group_by_storage(rest, groups);

    g_autoptr(GPtrArray) images = g_ptr_array_new();
    for (size_t i = 0; i < groups->len; i++) {
        tiff_image *image = g_steal_pointer(&groups->pdata[i]);
        g_ptr_array_add(images, image);
        add_subs(catalogue, image->pages, images);
    }
    for (size_t i = 0; i < images->len; i++) {
        tiff_image *image = images->pdata[i];
        if (image && !image->in_subs)
            take_levels(image, images, i + 1, rule);
        if (image)
            g_ptr_array_add(series, image);
    }
    return true;
}
