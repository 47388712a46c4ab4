/* Finding the images in OME-XML, and the directories that hold their planes. */
#include "files/ome.h"

#include <stdio.h>

typedef struct {
    ome_document *document;
    const described_file *file;
    GHashTable *file_indices; /* By name and UUID. */
    size_t image_elements;
    const char *image_id;
    bool in_pixels, in_image_pixels, in_run, in_z_modulo;
    const char *file_name; /* Of the UUID element that is open in a run, or NULL. */
    GString *file_uuid;
} parser;

size_t ome_axis(const ome_image *image, char letter) {
    return (size_t)(strchr(image->order, letter) - image->order);
}

size_t ome_size(const ome_image *image, size_t axis, size_t samples) {
    size_t size = image->sizes[axis];
    return image->order[axis] == 'C' && size % samples == 0 ? size / samples : size;
}

static const char *keep(const parser *p, const char *text) {
    return text ? g_string_chunk_insert_const(p->document->strings, text) : NULL;
}

/* Whether `path`, which starts at an element, has `depth` elements above it and no more. */
static bool is_at_depth(const GSList *path, unsigned depth) {
    const GSList *root = g_slist_nth((GSList *)path, depth);
    return root && !root->next;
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

static void read_pixels(const parser *p, const char **names, const char **values, ome_image *image,
                        GError **error) {
    const char *order = xml_attribute(names, values, "DimensionOrder");
    if (!order || strlen(order) != 2 + OME_AXES || strspn("ZCT", order + 2) != OME_AXES) {
        set_failure(error, STATUS_FAILED, "DimensionOrder is '%s'", order ? order : "");
        return;
    }
    *image = (ome_image){.width = number(names, values, "SizeX", 0, error),
                         .height = number(names, values, "SizeY", 0, error),
                         .first_run = p->document->runs->len,
                         .element = p->image_elements - 1,
                         .id = p->image_id};
    g_strlcpy(image->order, order + 2, sizeof image->order);
    for (size_t i = 0; i < OME_AXES; i++) {
        const char name[] = {'S', 'i', 'z', 'e', image->order[i], '\0'};
        image->sizes[i] = number(names, values, name, 1, error);
        if (!image->sizes[i])
            set_failure(error, STATUS_FAILED, "%s is 0", name);
    }
    image->channels = ome_size(image, ome_axis(image, 'C'), p->file->samples);
}

/* An annotation may quote another document, whose Pixels are listed with no runs. */
static void start_pixels(parser *p, const GSList *path, const char **names, const char **values,
                         GError **error) {
    if (p->in_pixels)
        set_failure(error, STATUS_FAILED, "one Pixels element is inside another");
    p->in_pixels = true;
    p->in_image_pixels = is_at_depth(path, 2) && xml_is(path->next->data, "Image");
    ome_image image = {0};
    if (p->in_image_pixels)
        read_pixels(p, names, values, &image, error);
    g_array_append_val(p->document->images, image);
}

static void start_run(parser *p, const char **names, const char **values, GError **error) {
    ome_run run = {.first_directory = number(names, values, "IFD", 0, error),
                   .count = xml_attribute(names, values, "IFD") != NULL};
    run.count = number(names, values, "NumPlanes", run.count, error); /* The older name. */
    run.count = number(names, values, "PlaneCount", run.count, error);
    GArray *images = p->document->images;
    ome_image *image = &g_array_index(images, ome_image, images->len - 1);
    image->runs++;
    image->planes = 1;
    for (size_t i = 0; i < OME_AXES; i++) {
        const char name[] = {'F', 'i', 'r', 's', 't', image->order[i], '\0'};
        run.first[i] = number(names, values, name, 0, error);
        image->planes = times(image->planes, ome_size(image, i, p->file->samples));
    }
    g_array_append_val(p->document->runs, run);
    p->in_run = true;
}

static void end_file(parser *p) {
    GArray *files = p->document->files, *runs = p->document->runs;
    ome_file file = {
        g_steal_pointer(&p->file_name),
        g_string_chunk_insert_const(p->document->strings, g_strstrip(p->file_uuid->str))};
    g_string_truncate(p->file_uuid, 0);
    if (!*file.name && !*file.uuid)
        return;
    g_autofree char *key = g_strdup_printf("%zu %s%s", strlen(file.name), file.name, file.uuid);
    size_t *index = g_hash_table_lookup(p->file_indices, key);
    if (!index) {
        index = g_memdup2(&(size_t){files->len}, sizeof *index);
        g_hash_table_insert(p->file_indices, g_steal_pointer(&key), index);
        g_array_append_val(files, file);
    }
    g_array_index(runs, ome_run, runs->len - 1).file = *index;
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

static void start(GMarkupParseContext *context, const char *element, const char **names,
                  const char **values, void *user, GError **error) {
    parser *p = user;
    ome_document *document = p->document;
    const GSList *path = g_markup_parse_context_get_element_stack(context);
    if (xml_is(element, "Pixels")) {
        start_pixels(p, path, names, values, error);
    } else if (is_at_depth(path, 0)) {
        document->uuid = keep(p, xml_attribute(names, values, "UUID"));
        if (!xml_is(element, "OME"))
            set_failure(error, STATUS_FAILED, "its root is not OME");
    } else if (xml_is(element, "BinaryOnly") && is_at_depth(path, 1)) {
        const char *name = xml_attribute(names, values, "MetadataFile");
        document->metadata_file = keep(p, name ? name : "");
    } else if (xml_is(element, "Image") && is_at_depth(path, 1)) {
        p->image_elements++;
        p->image_id = keep(p, xml_attribute(names, values, "ID"));
    } else if (xml_is(element, "TiffData") && p->in_image_pixels && is_at_depth(path, 3)) {
        start_run(p, names, values, error);
    } else if (xml_is(element, "Plane") && p->in_image_pixels && !is_at_depth(path, 3)) {
        set_failure(error, STATUS_FAILED, "a Plane element is inside another child of Pixels");
    } else if (xml_is(element, "UUID") && p->in_run) {
        const char *name = xml_attribute(names, values, "FileName");
        p->file_name = keep(p, name ? name : "");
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
    parser *p = user;
    if (p->file_name)
        end_file(p);
    p->in_run &= !xml_is(element, "TiffData");
    p->in_pixels &= !xml_is(element, "Pixels");
    p->in_image_pixels &= p->in_pixels;
    p->in_z_modulo &= !xml_is(element, "ModuloAlongZ");
}

static void read_text(GMarkupParseContext *context, const char *text, gsize length, void *user,
                      GError **error) {
    parser *p = user;
    if (!g_markup_parse_context_get_element(context))
        set_failure(error, STATUS_FAILED, "it has text outside its root");
    if (p->file_name)
        g_string_append_len(p->file_uuid, text, (gssize)length);
}

bool ome_parse(ome_document *document, const char *text, const described_file *file,
               GError **error) {
    *document =
        (ome_document){.images = g_array_new(FALSE, FALSE, sizeof(ome_image)),
                       .runs = g_array_new(FALSE, FALSE, sizeof(ome_run)),
                       .files = g_array_new(FALSE, FALSE, sizeof(ome_file)),
                       .modulo_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .strings = g_string_chunk_new(BUFSIZ)};
    g_array_append_vals(document->files, &(ome_file){"", ""}, 1);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) uuid = g_string_new(NULL);
    static const GMarkupParser callbacks = {start, end, read_text, NULL, NULL};
    parser p = {.document = document, .file = file, .file_indices = indices, .file_uuid = uuid};
    return xml_parse(text, &callbacks, &p, error);
}

void ome_document_clear(ome_document *document) {
    g_clear_pointer(&document->images, g_array_unref);
    g_clear_pointer(&document->runs, g_array_unref);
    g_clear_pointer(&document->files, g_array_unref);
    g_clear_pointer(&document->modulo_ids, g_hash_table_unref);
    g_clear_pointer(&document->strings, g_string_chunk_free);
}

static void read_root(G_GNUC_UNUSED GMarkupParseContext *context, G_GNUC_UNUSED const char *element,
                      const char **names, const char **values, void *user, GError **error) {
    *(char **)user = g_strdup(xml_attribute(names, values, "UUID"));
    set_failure(error, STATUS_FAILED, "the rest is not needed");
}

char *ome_root_uuid(const char *text) {
    static const GMarkupParser callbacks = {.start_element = read_root};
    char *uuid = NULL;
    g_autoptr(GError) stop = NULL;
    xml_parse(text + strcspn(text, "<"), &callbacks, &uuid, &stop);
    return uuid;
}
