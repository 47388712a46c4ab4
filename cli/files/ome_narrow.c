/* Cutting OME-XML down to what is read of it: some of its images, the part of one that there is, or
 * a level of a pyramid. */
#include "files/ome_read.h"

typedef struct {
    const ome_document *document;
    const GPtrArray *chosen;
    const described_file *file;
    GString *out;
    GHashTable *image_ids;   /* Of the chosen images. */
    GHashTable *annotations; /* Those that are referred to from what is kept. */
    size_t skipped_depth;    /* How far inside an element that is left out. */
    size_t pixels_seen, images_seen, next_chosen;
    bool is_cut[OME_AXES]; /* In the order of AXES: whether any image has lost some of that axis. */
    bool z_folds;          /* Every image's Z is still a multiple of what is folded into it. */
    bool is_level;

    /* The Pixels element that is open. */
    const ome_stack *stack;
    size_t channels_seen;
    bool has_run;
} narrower;

#define AXES "ZCT"

static GArray *kept_along(const ome_stack *stack, char letter) {
    return stack->kept[ome_axis(stack->image, letter)];
}

static bool is_cut(const narrower *n, const ome_stack *stack, char letter) {
    size_t size = ome_size(stack->image, ome_axis(stack->image, letter), n->file->samples);
    return kept_along(stack, letter)->len < size;
}

/* Turns a place along an axis into its place among those that are kept, if it is one. */
static bool renumber(const narrower *n, char letter, guint *place) {
    return !is_cut(n, n->stack, letter) ||
           g_array_binary_search(kept_along(n->stack, letter), &(size_t){*place}, compare_sizes,
                                 place);
}

static guint place_in(const char *text) {
    return (guint)MIN(text ? g_ascii_strtoull(text, NULL, 10) : 0, G_MAXUINT);
}

static bool keeps_child_of_pixels(narrower *n, const char *element, const char **names,
                                  const char **values) {
    if (xml_is(element, "Channel"))
        return renumber(n, 'C', &(guint){(guint)n->channels_seen++});
    if (xml_is(element, "TiffData"))
        return !n->has_run;
    for (const char *letter = AXES; xml_is(element, "Plane") && *letter; letter++) {
        const char name[] = {'T', 'h', 'e', *letter, '\0'};
        if (!renumber(n, *letter, &(guint){place_in(xml_attribute(names, values, name))}))
            return false;
    }
    return true;
}

static bool keeps_modulo(const narrower *n, char letter) {
    const char *axis = letter ? strchr(AXES, letter) : NULL;
    return !axis || !n->is_cut[axis - AXES] || (letter == 'Z' && n->z_folds);
}

static bool keeps(narrower *n, const GSList *path, const char **names, const char **values) {
    const char *element = xml_local_name(path->data), *id = xml_attribute(names, values, "ID");
    const char *parent = path->next ? path->next->data : "";
    const ome_stack *next =
        n->next_chosen < n->chosen->len ? n->chosen->pdata[n->next_chosen] : NULL;
    if (xml_is(element, "Image") && path->next && !path->next->next)
        return next && next->image->element == n->images_seen++;
    if (xml_is(element, "Pixels"))
        return next && next->image == ome_image_at(n->document, n->pixels_seen);
    if (n->stack && xml_is(parent, "Pixels"))
        return keeps_child_of_pixels(n, element, names, values);
    if (xml_is(element, "ImageRef"))
        return id && g_hash_table_contains(n->image_ids, id);
    if (id && xml_is(element, "XMLAnnotation") &&
        g_hash_table_contains(n->document->modulo_ids, id))
        return g_hash_table_contains(n->annotations, id);
    if (g_str_has_prefix(element, "ModuloAlong"))
        return keeps_modulo(n, element[strlen("ModuloAlong")]);
    /* Regions are given in the pixels of the largest level. */
    if (xml_is(element, "ROI") || xml_is(element, "ROIRef"))
        return !n->is_level;
    return !xml_is(parent, "TiffData");
}

static void put_count(const narrower *n, const char *name, size_t count) {
    g_string_append_printf(n->out, " %s=\"%zu\"", name, count);
}

/* The letter after `prefix`, if that is all of the name. */
static char letter_after(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return (char)(g_str_has_prefix(name, prefix) && name[length] && !name[length + 1] ? name[length]
                                                                                      : 0);
}

static void put_pixels_attribute(const narrower *n, const char *name, const char *value) {
    const ome_image *image = n->stack->image;
    char size = letter_after(name, "Size"), spacing = letter_after(name, "PhysicalSize");
    if (size == 'X' || size == 'Y') {
        put_count(n, name, size == 'X' ? n->file->width : n->file->height);
    } else if (size && strchr(AXES, size)) {
        put_count(n, name, kept_along(n->stack, size)->len * (size == 'C' ? n->file->samples : 1));
    } else if (n->is_level && (spacing == 'X' || spacing == 'Y')) {
        double scale = spacing == 'X' ? (double)image->width / (double)n->file->width
                                      : (double)image->height / (double)n->file->height;
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(number, sizeof number, "%.15g", g_ascii_strtod(value, NULL) * scale);
        xml_put_attribute(n->out, name, number);
    } else if (!g_str_has_prefix(name, "TimeIncrement") || ome_stack_is_even(n->stack, 'T')) {
        xml_put_attribute(n->out, name, value);
    }
}

static void put_attribute(const narrower *n, const char *element, const char *name,
                          const char *value) {
    char letter = letter_after(name, "The");
    if (n->stack && xml_is(element, "Pixels")) {
        put_pixels_attribute(n, name, value);
    } else if (n->stack && xml_is(element, "Plane") && letter && strchr(AXES, letter)) {
        guint place = place_in(value);
        renumber(n, letter, &place);
        put_count(n, name, place);
    } else if (!xml_is(element, "TiffData")) {
        xml_put_attribute(n->out, name, value);
    }
}

static void start(GMarkupParseContext *context, const char *element, const char **names,
                  const char **values, void *user, G_GNUC_UNUSED GError **error) {
    narrower *n = user;
    const GSList *path = g_markup_parse_context_get_element_stack(context);
    bool kept = !n->skipped_depth && keeps(n, path, names, values);
    n->pixels_seen += xml_is(element, "Pixels");
    if (!kept) {
        n->skipped_depth++;
        return;
    }
    const char *id = xml_attribute(names, values, "ID");
    if (xml_is(element, "Pixels")) {
        n->stack = n->chosen->pdata[n->next_chosen++];
        n->channels_seen = 0;
        n->has_run = false;
    } else if (xml_is(element, "TiffData")) {
        n->has_run |= n->stack && xml_is(path->next->data, "Pixels");
    } else if (xml_is(element, "AnnotationRef") && id) {
        g_hash_table_add(n->annotations, g_strdup(id));
    }
    g_string_append_printf(n->out, "<%s", element);
    for (size_t i = 0; names[i]; i++)
        put_attribute(n, element, names[i], values[i]);
    g_string_append_c(n->out, '>');
}

static void end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *user,
                G_GNUC_UNUSED GError **error) {
    narrower *n = user;
    if (n->skipped_depth) {
        n->skipped_depth--;
        return;
    }
    n->stack = xml_is(element, "Pixels") ? NULL : n->stack;
    g_string_append_printf(n->out, "</%s>", element);
}

static void copy_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                      void *user, G_GNUC_UNUSED GError **error) {
    const narrower *n = user;
    g_autofree char *escaped = n->skipped_depth ? NULL : g_markup_escape_text(text, (gssize)length);
    g_string_append(n->out, escaped ? escaped : "");
}

char *ome_narrow(const ome_document *document, const GPtrArray *chosen, const described_file *file,
                 GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) annotations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    narrower n = {.document = document,
                  .chosen = chosen,
                  .file = file,
                  .out = out,
                  .image_ids = ids,
                  .annotations = annotations,
                  .z_folds = true};
    for (size_t i = 0; i < chosen->len; i++) {
        const ome_stack *stack = chosen->pdata[i];
        if (stack->image->id)
            g_hash_table_add(ids, (char *)stack->image->id);
        for (size_t axis = 0; axis < OME_AXES; axis++)
            n.is_cut[axis] |= is_cut(&n, stack, AXES[axis]);
        n.z_folds &= document->z_modulo && kept_along(stack, 'Z')->len % document->z_modulo == 0;
        n.is_level |= stack->image->width != file->width || stack->image->height != file->height;
    }
    static const GMarkupParser callbacks = {start, end, copy_text, NULL, NULL};
    return xml_parse(file->text, &callbacks, &n, error)
               ? g_string_free(g_steal_pointer(&out), FALSE)
               : NULL;
}
