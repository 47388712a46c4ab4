/* Leica's slides, whose XML gives the page of each channel and focal plane at each level. */
#include "files/tiff_series.h"

/* A dimension element. The fields are in the order that the planes are read in. */
enum {
    LEVEL,
    CHANNEL,
    FOCUS,
    PAGE,
    FIELDS
};

typedef struct {
    size_t field[FIELDS];
} dimension;

typedef struct {
    const GPtrArray *pages;
    GPtrArray *series;
    GArray *dimensions; /* Of the image that is open. */
} parser;

static void start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                  const char **names, const char **values, void *user, GError **error) {
    static const char *const attributes[FIELDS] = {"r", "c", "z", "ifd"};
    parser *p = user;
    if (!xml_is(element, "dimension"))
        return;
    dimension found;
    for (size_t i = 0; i < FIELDS; i++) {
        const char *text = xml_attribute(names, values, attributes[i]);
        found.field[i] = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    }
    if (found.field[PAGE] < p->pages->len)
        g_array_append_val(p->dimensions, found);
    else
        set_failure(error, STATUS_FAILED, "it puts a plane in a page that the file lacks");
}

static int compare(const void *a, const void *b) {
    int order = 0;
    for (size_t i = 0; !order && i < FIELDS; i++)
        order = compare_sizes(&((const dimension *)a)->field[i], &((const dimension *)b)->field[i]);
    return order;
}

/* Makes an image of the level that starts at `*next`, and moves that past it. */
static tiff_image *take_level(const parser *p, size_t *next) {
    const dimension *first = &g_array_index(p->dimensions, dimension, *next);
    GPtrArray *pages = g_ptr_array_new();
    size_t depth = 0;
    for (; *next < p->dimensions->len; ++*next) {
        const dimension *plane = &g_array_index(p->dimensions, dimension, *next);
        if (plane->field[LEVEL] != first->field[LEVEL])
            break;
        g_ptr_array_add(pages, p->pages->pdata[plane->field[PAGE]]);
        depth += plane->field[CHANNEL] == first->field[CHANNEL];
    }
    tiff_image *image = tiff_image_new(pages);
    image->depth = depth && pages->len % depth == 0 ? depth : 1;
    return image;
}

static void end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *user,
                G_GNUC_UNUSED GError **error) {
    parser *p = user;
    if (!xml_is(element, "pixels") || !p->dimensions->len)
        return;
    g_array_sort(p->dimensions, compare);
    size_t next = 0;
    tiff_image *image = take_level(p, &next);
    while (next < p->dimensions->len)
        g_ptr_array_add(image->levels, take_level(p, &next));
    g_ptr_array_add(p->series, image);
    g_array_set_size(p->dimensions, 0);
}

bool tiff_series_of_scn(const GPtrArray *pages, GPtrArray *series, GError **error) {
    if (!strstr(tiff_directory_at(pages, 0)->text, "</scn>"))
        return true;
    static const GMarkupParser callbacks = {start, end, NULL, NULL, NULL};
    g_autofree char *text = xml_to_utf8(tiff_directory_at(pages, 0)->text);
    g_autoptr(GArray) dimensions = g_array_new(FALSE, FALSE, sizeof(dimension));
    return xml_parse(text, &callbacks, &(parser){pages, series, dimensions}, error);
}
