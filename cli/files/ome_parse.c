/* Finding the images in OME-XML, and the directories that hold their planes. */
#include "files/ome.h"

typedef struct {
    ome_document *document;
    const described_file *file;
    char *own_uuid;    /* The root's, or NULL. */
    char *data_uuid;   /* The first that a TiffData names, or NULL. */
    bool has_own_name; /* The UUID element that is open gives this file's name. */
    bool in_z_modulo;
} parser;

bool xml_parse(const char *text, const GMarkupParser *callbacks, void *user, GError **error) {
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, user, NULL);
    g_autoptr(GError) cause = NULL;
    return (g_markup_parse_context_parse(context, text, -1, &cause) &&
            g_markup_parse_context_end_parse(context, &cause)) ||
           FAIL(error, "its OME description is malformed (%.200s)", cause->message);
}

bool xml_is(const char *element, const char *name) {
    const char *colon = strchr(element, ':');
    return g_str_equal(colon ? colon + 1 : element, name);
}

const char *xml_attribute(const char **names, const char **values, const char *name) {
    for (size_t i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return values[i];
    return NULL;
}

/* An attribute that is left out gives `otherwise`. */
static size_t number(const char **names, const char **values, const char *name, size_t otherwise,
                     GError **error) {
    g_autofree char *text = g_strdup(xml_attribute(names, values, name));
    guint64 value = otherwise;
    if (text && !g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, UINT32_MAX, &value, NULL))
        set_failure(error, STATUS_FAILED, "%s is '%s'", name, text);
    return value;
}

static void start_pixels(parser *p, const char **names, const char **values, GError **error) {
    const char *order = xml_attribute(names, values, "DimensionOrder");
    if (!order || strlen(order) != 5 || strspn("ZCT", order + 2) != 3) {
        set_failure(error, STATUS_FAILED, "DimensionOrder is '%s'", order ? order : "");
        return;
    }
    ome_image image = {.fits_a_page = number(names, values, "SizeX", 0, error) == p->file->width &&
                                      number(names, values, "SizeY", 0, error) == p->file->height};
    g_strlcpy(image.order, order + 2, sizeof image.order);
    for (size_t i = 0; i < G_N_ELEMENTS(image.sizes); i++) {
        const char name[] = {'S', 'i', 'z', 'e', image.order[i], '\0'};
        size_t size = number(names, values, name, 1, error);
        if (!size)
            set_failure(error, STATUS_FAILED, "%s is 0", name);
        /* SizeC counts each sample of a pixel. */
        if (image.order[i] == 'C')
            image.channels = size = size % p->file->samples ? size : size / p->file->samples;
        image.sizes[i] = size;
    }
    g_array_append_val(p->document->images, image);
}

static void start_run(parser *p, const char **names, const char **values, GError **error) {
    ome_run run = {.image = p->document->images->len - 1,
                   .first_directory = number(names, values, "IFD", 0, error),
                   .count = xml_attribute(names, values, "IFD") != NULL};
    run.count = number(names, values, "NumPlanes", run.count, error); /* The older name. */
    run.count = number(names, values, "PlaneCount", run.count, error);
    ome_image *image = &g_array_index(p->document->images, ome_image, run.image);
    image->planes = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(image->sizes); i++) {
        const char name[] = {'F', 'i', 'r', 's', 't', image->order[i], '\0'};
        size_t first = number(names, values, name, 0, error);
        if (first >= image->sizes[i])
            set_failure(error, STATUS_FAILED, "%s is %zu, past the image's end", name, first);
        run.first_plane += first * image->planes;
        image->planes = times(image->planes, image->sizes[i]);
    }
    g_array_append_val(p->document->runs, run);
}

/* The axis is given by a range, or else by a Label for each place on it. */
static void start_z_modulo(parser *p, const char **names, const char **values) {
    const char *start = xml_attribute(names, values, "Start");
    const char *end = xml_attribute(names, values, "End");
    const char *step = xml_attribute(names, values, "Step");
    p->in_z_modulo = !start || !end;
    double steps = p->in_z_modulo ? -1
                                  : (g_ascii_strtod(end, NULL) - g_ascii_strtod(start, NULL)) /
                                        (step ? g_ascii_strtod(step, NULL) : 1);
    p->document->z_modulo = steps >= 0 && steps < UINT32_MAX ? (size_t)(steps + 1.001) : 0;
}

static void start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                  const char **names, const char **values, void *user, GError **error) {
    parser *p = user;
    ome_document *document = p->document;
    if (xml_is(element, "OME") && !p->own_uuid) {
        p->own_uuid = g_strdup(xml_attribute(names, values, "UUID"));
    } else if (xml_is(element, "BinaryOnly")) {
        document->spread = true;
    } else if (xml_is(element, "Pixels")) {
        start_pixels(p, names, values, error);
    } else if (xml_is(element, "TiffData") && document->images->len) {
        start_run(p, names, values, error);
    } else if (xml_is(element, "UUID") && p->file->path) {
        g_autofree char *name = g_path_get_basename(p->file->path);
        p->has_own_name = g_strcmp0(xml_attribute(names, values, "FileName"), name) == 0;
    } else if (xml_is(element, "XMLAnnotation")) {
        const char *kind = xml_attribute(names, values, "Namespace");
        const char *id = xml_attribute(names, values, "ID");
        if (id && kind && g_str_has_suffix(kind, "/modulo"))
            g_hash_table_add(document->modulo_ids, g_strdup(id));
    } else if (xml_is(element, "ModuloAlongZ")) {
        start_z_modulo(p, names, values);
    } else if (xml_is(element, "Label")) {
        document->z_modulo += p->in_z_modulo;
    }
}

static void end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *user,
                G_GNUC_UNUSED GError **error) {
    ((parser *)user)->in_z_modulo &= !xml_is(element, "ModuloAlongZ");
}

/* A file that was renamed is known by its UUID. With none of its own, it is the only one named. */
static void read_text(GMarkupParseContext *context, const char *text, gsize length, void *user,
                      G_GNUC_UNUSED GError **error) {
    parser *p = user;
    if (!xml_is(g_markup_parse_context_get_element(context), "UUID"))
        return;
    g_autofree char *uuid = g_strstrip(g_strndup(text, length));
    if (!*uuid)
        return;
    if (!p->data_uuid)
        p->data_uuid = g_strdup(uuid);
    p->document->spread |= !g_str_equal(uuid, p->data_uuid) ||
                           (p->own_uuid && !g_str_equal(uuid, p->own_uuid) && !p->has_own_name);
}

bool ome_parse(ome_document *document, const char *text, const described_file *file,
               GError **error) {
    *document =
        (ome_document){.images = g_array_new(FALSE, FALSE, sizeof(ome_image)),
                       .runs = g_array_new(FALSE, FALSE, sizeof(ome_run)),
                       .modulo_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    static const GMarkupParser callbacks = {start, end, read_text, NULL, NULL};
    parser p = {.document = document, .file = file};
    bool ok = xml_parse(text, &callbacks, &p, error);
    g_free(p.own_uuid);
    g_free(p.data_uuid);
    return ok;
}

void ome_document_clear(ome_document *document) {
    g_clear_pointer(&document->images, g_array_unref);
    g_clear_pointer(&document->runs, g_array_unref);
    g_clear_pointer(&document->modulo_ids, g_hash_table_unref);
}
