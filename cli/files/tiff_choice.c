#include "files/tiff_choice.h"

/* The most images that a message names. */
#define MOST_LISTED 12

/* A thumbnail has at most this fraction of the pixels of the image that it stands for. */
#define THUMBNAIL_FRACTION 4

static tiff_image *image_at(const GPtrArray *images, size_t index) {
    return images->pdata[index];
}

static const tiff_image *level_of(const tiff_image *base, size_t level) {
    return level ? image_at(base->levels, level - 1) : base;
}

static void put_shape(GString *text, const tiff_image *image) {
    const tiff_directory *page = image->first;
    if (image->planes > 1)
        g_string_append_printf(text, "%zu x ", image->planes);
    g_string_append_printf(text, "%u x %u", page->storage.height, page->storage.width);
    if (page->channels > 1)
        g_string_append_printf(text, " x %zu", page->channels);
    g_string_append_printf(text, " %s", page->refusal ? "unreadable" : clf_type_name(page->type));
    if (page->storage.role & FILETYPE_MASK)
        g_string_append(text, " mask");
}

/* A list of series and levels for a message. */
typedef struct {
    GString *text;
    size_t count;
} listing;

static void list(listing *images, const char *kind, size_t index, const tiff_image *image) {
    if (images->count++ >= MOST_LISTED)
        return;
    g_string_append_printf(images->text, "%s%s %zu: ", images->count > 1 ? "; " : "", kind, index);
    put_shape(images->text, image);
    if (g_str_equal(kind, "series") && image->levels->len)
        g_string_append_printf(images->text, " in %u levels", image->levels->len + 1);
}

static const char *finish(const listing *images) {
    if (images->count > MOST_LISTED)
        g_string_append_printf(images->text, "; and %zu more", images->count - MOST_LISTED);
    return images->text->str;
}

static guint64 area(const tiff_image *image) {
    return (guint64)image->first->storage.width * image->first->storage.height;
}

static tiff_image *find_main(const GPtrArray *series) {
    tiff_image *first = NULL, *largest = NULL;
    for (size_t i = 0; i < series->len; i++) {
        tiff_image *image = image_at(series, i);
        if (image->first->storage.role)
            continue;
        first = first ? first : image;
        largest = largest && area(largest) >= area(image) ? largest : image;
    }
    bool is_thumbnail =
        first && first->planes == 1 && area(first) <= area(largest) / THUMBNAIL_FRACTION;
    return is_thumbnail ? largest : first;
}

/* The pages of all `parts` as one stack, or NULL if they make none. */
static GPtrArray *join(const GPtrArray *parts, const GPtrArray *pages, const ome_set *ome) {
    g_autoptr(GPtrArray) joined = ome->stacks ? g_ptr_array_new() : tiff_full_pages(pages);
    for (size_t i = 0; i < parts->len; i++) {
        const tiff_image *part = image_at(parts, i);
        if (part->ome ? !ome_stacks_agree(&ome->document, part->ome, image_at(parts, 0)->ome)
                      : shaped_is_truncated(part->first->text))
            return NULL;
        if (part->ome)
            g_ptr_array_extend(joined, part->pages, NULL, NULL);
    }
    return tiff_pages_match(joined) ? g_steal_pointer(&joined) : NULL;
}

/* Several series of one size and type are one stack, if that has the level that is asked for. */
static bool choose_all(tiff_choice *choice, tiff_catalogue *catalogue, const GPtrArray *series,
                       const GPtrArray *pages, const ome_set *ome) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (size_t i = 0; i < series->len; i++) {
        tiff_image *image = image_at(series, i);
        if (!image->first->storage.role && !image->in_subs && (image->ome || !ome->stacks))
            g_ptr_array_add(parts, image);
    }
    GPtrArray *all = parts->len > 1 ? join(parts, pages, ome) : NULL;
    if (!all)
        return false;
    choice->joined = tiff_image_new(all);
    tiff_image_find_levels(catalogue, choice->joined, ome->stacks != NULL);
    if (catalogue->reader->choice.level > choice->joined->levels->len)
        return false;
    choice->base = choice->joined;
    g_ptr_array_extend(choice->series, parts, NULL, NULL);
    return true;
}

static bool choose_one(tiff_choice *choice, const image_choice *wish, const GPtrArray *series,
                       GError **error) {
    if (wish->series >= series->len) {
        g_autoptr(GString) text = g_string_new(NULL);
        listing images = {text, 0};
        for (size_t i = 0; i < series->len; i++)
            list(&images, "series", i, image_at(series, i));
        return FAIL_USAGE(error, "it has no series %zu, only %s", (size_t)wish->series,
                          finish(&images));
    }
    tiff_image *base = wish->has_series ? image_at(series, wish->series) : find_main(series);
    choice->base = base;
    g_ptr_array_add(choice->series, base);
    return base || FAIL(error, "its pages are only previews or masks, as in a camera's raw file; "
                               "--series reads one");
}

static guint index_of(const GPtrArray *series, const tiff_image *image) {
    guint index = 0;
    g_ptr_array_find((GPtrArray *)series, image, &index);
    return index;
}

static bool choose_level(tiff_choice *choice, size_t level, const GPtrArray *series,
                         GError **error) {
    const tiff_image *base = choice->base;
    if (level <= base->levels->len) {
        choice->image = level_of(base, level);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    listing images = {text, 0};
    for (size_t i = 0; i <= base->levels->len; i++)
        list(&images, "level", i, level_of(base, i));
    return FAIL_USAGE(error, "its series %u has no level %zu, only %s", index_of(series, base),
                      level, finish(&images));
}

static void leave_out(image_reader *reader, size_t count, const char *one, const char *many) {
    if (count == 1)
        image_leave_out(reader, "%s", one);
    else if (count)
        image_leave_out(reader, "%zu %s", count, many);
}

static void tell_of_others(const tiff_choice *choice, const GPtrArray *series,
                           image_reader *reader) {
    g_autoptr(GString) text = g_string_new(NULL);
    listing others = {text, 0};
    const tiff_image *pyramid = choice->base;
    for (size_t i = 0; !pyramid->levels->len && i < choice->series->len; i++)
        pyramid = image_at(choice->series, i);
    for (size_t i = 1; !reader->choice.has_level && i <= pyramid->levels->len; i++)
        list(&others, "level", i, level_of(pyramid, i));

    size_t masks = 0, images = 0;
    for (size_t i = 0, read = 0; i < series->len; i++) {
        const tiff_image *image = image_at(series, i);
        if (read < choice->series->len && image == image_at(choice->series, read)) {
            read++;
            continue;
        }
        list(&others, "series", i, image);
        ++*(image->first->storage.role & FILETYPE_MASK ? &masks : &images);
    }
    leave_out(reader, pyramid->levels->len, "a pyramid level", "pyramid levels");
    leave_out(reader, images, "another image", "other images");
    leave_out(reader, masks, "a mask", "masks");
    if (!others.count || reader->choice.has_series)
        return;
    g_autoptr(GString) read = g_string_new(NULL);
    if (choice->series->len == 1)
        g_string_printf(read, "series %u: ", index_of(series, choice->base));
    put_shape(read, choice->image);
    image_warn(
        reader,
        "holds more than the image that is read (%s): %s; --series and --level choose another",
        read->str, finish(&others));
}

bool tiff_choose(tiff_choice *choice, tiff_catalogue *catalogue, const GPtrArray *series,
                 const GPtrArray *pages, const ome_set *ome, GError **error) {
    const image_choice *wish = &catalogue->reader->choice;
    choice->series = g_ptr_array_new();
    bool joins = !wish->has_series && choose_all(choice, catalogue, series, pages, ome);
    if ((!joins && !choose_one(choice, wish, series, error)) ||
        !choose_level(choice, wish->level, series, error))
        return false;
    tell_of_others(choice, series, catalogue->reader);
    return true;
}

void tiff_choice_clear(tiff_choice *choice) {
    g_clear_pointer(&choice->series, g_ptr_array_unref);
    tiff_image_free(choice->joined);
}
