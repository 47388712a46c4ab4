/* Copying OME-XML to an output. What it says of the specimen and the microscope is kept, and so are
 * people's annotations. What it says of the storage is replaced, and what the job makes false is
 * left out. */
#include "files/ome.h"
#include "numbers.h"

typedef struct {
    const image_layout *layout;
    const ome_document *document;
    GHashTable *stale_ids; /* The annotations that list the levels of a pyramid. */
    GString *out;
    size_t skipped_depth; /* How far inside an element that is left out. */
    size_t next_image, next_directory;

    /* The Pixels element that is open, until its TiffData is written. */
    const ome_image *image;
    size_t channels_seen;
    bool has_pages; /* It stays set until the element ends. */
} copier;

const char *ome_type_name(clf_type type) {
    static const char *const names[][2] = {{"u8", "uint8"},  {"i8", "int8"},    {"u16", "uint16"},
                                           {"i16", "int16"}, {"u32", "uint32"}, {"i32", "int32"},
                                           {"f32", "float"}, {"f64", "double"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(names[i][0], clf_type_name(type)))
            return names[i][1];
    return NULL;
}

bool ome_check_type(clf_type type, GError **error) {
    return ome_type_name(type) ||
           FAIL(error,
                "OME-TIFF cannot hold %s; use .npy, or --type f64 or a type of up to 32 bits",
                clf_type_name(type));
}

static void put_start(copier *c, const char *element, const char **names, const char **values,
                      const char *const *left_out) {
    g_string_append_printf(c->out, "<%s", element);
    for (size_t i = 0; names[i]; i++)
        if (!left_out || !g_strv_contains(left_out, names[i]))
            xml_put_attribute(c->out, names[i], values[i]);
}

/* What a number of the input's planes along z becomes. */
static size_t planes_made(const copier *c, size_t planes) {
    return c->layout->lost_depth ? planes / c->layout->lost_depth * c->layout->depth : planes;
}

static size_t size_z(const ome_image *image) {
    return image->sizes[ome_axis(image, 'Z')];
}

static void put_spacings(const copier *c, const char **names, const char **values) {
    static const char *const keys[] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ"};
    const image_scale scale = image_scale_of(c->layout);
    const double factors[] = {scale.x, scale.y, scale.z};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *given = xml_attribute(names, values, keys[i]);
        if (!given)
            continue;
        numeral scaled = real_text(g_ascii_strtod(given, NULL) * factors[i]);
        xml_put_attribute(c->out, keys[i], factors[i] == 1 ? given : scaled.text);
    }
}

static void put_pixels(copier *c, const char *element, const char **names, const char **values) {
    static const char *const storage[] = {
        "Type",          "PixelType",     "SizeC", "SignificantBits", "Interleaved",
        "BigEndian",     "SizeZ",         "SizeX", "SizeY",           "PhysicalSizeX",
        "PhysicalSizeY", "PhysicalSizeZ", NULL};
    const image_layout *layout = c->layout;
    put_start(c, element, names, values, storage);
    put_spacings(c, names, values);
    /* Schemas from before 2009 have the longer name. */
    const char *key = xml_attribute(names, values, "PixelType") ? "PixelType" : "Type";
    const char *bits = xml_attribute(names, values, "SignificantBits");
    xml_put_attribute(c->out, key, ome_type_name(layout->type));
    if (bits && layout->values == VALUES_WITHIN_RANGE &&
        !g_strcmp0(xml_attribute(names, values, key), ome_type_name(layout->type)))
        xml_put_attribute(c->out, "SignificantBits", bits);
    xml_put_attribute(c->out, "BigEndian", G_BYTE_ORDER == G_BIG_ENDIAN ? "true" : "false");
    if (layout->channels > 1)
        xml_put_attribute(c->out, "Interleaved", description_is_planar(layout) ? "false" : "true");
    g_string_append_printf(c->out, " SizeX=\"%zu\" SizeY=\"%zu\" SizeC=\"%zu\" SizeZ=\"%zu\"",
                           layout->width, layout->height, c->image->channels * layout->channels,
                           planes_made(c, size_z(c->image)));
}

/* This comes after the channels and before the planes. `sibling` gives the namespace prefix. */
static void put_pages(copier *c, const char *sibling) {
    const char *colon = strchr(sibling, ':');
    int prefix = colon ? (int)(colon - sibling) + 1 : 0;
    for (size_t i = 0; c->layout->channels > 1 && !c->channels_seen && i < c->image->channels; i++)
        g_string_append_printf(c->out,
                               "<%.*sChannel ID=\"Channel:%zu:%zu\" SamplesPerPixel=\"%zu\"/>",
                               prefix, sibling, c->next_image - 1, i, c->layout->channels);
    size_t planes = planes_made(c, c->image->planes);
    g_string_append_printf(c->out, "<%.*sTiffData IFD=\"%zu\" PlaneCount=\"%zu\"/>", prefix,
                           sibling, c->next_directory, planes);
    c->next_directory += planes;
    c->image = NULL;
}

/* A change along z keeps the record of each volume's first plane, for its time and place. That is
 * the one at 0, unless another axis is folded into Z. */
static bool is_lost_plane(const copier *c, const char **names, const char **values) {
    const char *z = xml_attribute(names, values, "TheZ");
    return c->layout->lost_depth && z &&
           g_ascii_strtoull(z, NULL, 10) >=
               size_z(ome_image_at(c->document, c->next_image - 1)) / c->layout->lost_depth;
}

/* The attributes of an element that are not copied, or NULL. A region that was drawn on one plane
 * of a volume is shown on its projection. */
static const char *const *stale_attributes(const copier *c, const char *element) {
    static const char *const of_root[] = {"UUID", "Creator", NULL};
    static const char *const of_plane[] = {"PositionZ", "PositionZUnit", NULL};
    static const char *const of_shape[] = {"TheZ", NULL};
    if (xml_is(element, "OME"))
        return of_root;
    if (!c->layout->lost_depth)
        return NULL;
    if (xml_is(element, "Plane"))
        return c->has_pages ? of_plane : NULL;
    return of_shape;
}

static bool is_left_out(const copier *c, const GSList *path, const char **names,
                        const char **values) {
    const char *element = path->data, *parent = path->next ? path->next->data : "";
    const char *id = xml_attribute(names, values, "ID"), *key = xml_attribute(names, values, "K");
    if (xml_is(element, "AnnotationRef") || xml_is(parent, "StructuredAnnotations"))
        return id && g_hash_table_contains(c->stale_ids, id);
    if (xml_is(element, "M"))
        return key && (is_about_old_values(key) ||
                       (image_is_resized(c->layout) && is_about_old_pixels(key)));
    /* Regions are given in pixels. */
    if (xml_is(element, "ROI") || xml_is(element, "ROIRef"))
        return image_is_resized(c->layout);
    if (xml_is(element, "Channel") && c->image)
        return c->channels_seen == c->image->channels;
    if (xml_is(parent, "Pixels") && c->has_pages)
        return !xml_is(element, "Plane") || is_lost_plane(c, names, values);
    return xml_is(element, "HashSHA1") || xml_is(element, "Thumbnail") ||
           (xml_is(element, "DisplayOptions") && c->layout->values == VALUES_CHANGED);
}

static void start(GMarkupParseContext *context, const char *element, const char **names,
                  const char **values, void *user, G_GNUC_UNUSED GError **error) {
    copier *c = user;
    if (xml_is(element, "Pixels") && !c->skipped_depth) {
        const ome_image *image = &g_array_index(c->document->images, ome_image, c->next_image);
        c->has_pages = image->planes > 0;
        c->image = c->has_pages ? image : NULL;
        c->channels_seen = 0;
    }
    c->next_image += xml_is(element, "Pixels");
    if (c->skipped_depth ||
        is_left_out(c, g_markup_parse_context_get_element_stack(context), names, values)) {
        c->skipped_depth++;
        return;
    }
    if (c->image && xml_is(element, "Plane"))
        put_pages(c, element);
    if (c->image && xml_is(element, "Pixels")) {
        put_pixels(c, element, names, values);
    } else if (c->image && xml_is(element, "Channel")) {
        put_start(c, element, names, values, (const char *[]){"SamplesPerPixel", NULL});
        g_string_append_printf(c->out, " SamplesPerPixel=\"%zu\"", c->layout->channels);
        c->channels_seen++;
    } else {
        put_start(c, element, names, values, stale_attributes(c, element));
    }
    g_string_append_c(c->out, '>');
}

static void end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *user,
                G_GNUC_UNUSED GError **error) {
    copier *c = user;
    if (c->skipped_depth) {
        c->skipped_depth--;
        return;
    }
    if (xml_is(element, "Pixels")) {
        if (c->image)
            put_pages(c, element);
        c->has_pages = false;
    }
    g_string_append_printf(c->out, "</%s>", element);
}

static void copy_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                      void *user, G_GNUC_UNUSED GError **error) {
    copier *c = user;
    if (c->skipped_depth)
        return;
    g_autofree char *escaped = g_markup_escape_text(text, (gssize)length);
    g_string_append(c->out, escaped);
}

static void note_stale(G_GNUC_UNUSED GMarkupParseContext *context,
                       G_GNUC_UNUSED const char *element, const char **names, const char **values,
                       void *ids, G_GNUC_UNUSED GError **error) {
    const char *id = xml_attribute(names, values, "ID");
    const char *kind = xml_attribute(names, values, "Namespace");
    if (id && !g_strcmp0(kind, "openmicroscopy.org/PyramidResolution"))
        g_hash_table_add(ids, g_strdup(id));
}

char *ome_rewrite(const stack_description *description, const image_layout *layout,
                  GError **error) {
    if (!ome_check_type(layout->type, error))
        return NULL;
    static const GMarkupParser callbacks = {start, end, copy_text, NULL, NULL};
    g_auto(ome_document) document = {0};
    g_autoptr(GString) out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    g_autoptr(GHashTable) stale_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    copier c = {.layout = layout, .document = &document, .stale_ids = stale_ids, .out = out};
    if (!ome_parse(&document, description->text, &description->file, error) ||
        !xml_parse(description->text, &(GMarkupParser){.start_element = note_stale}, stale_ids,
                   error) ||
        !xml_parse(description->text, &callbacks, &c, error))
        return NULL;
    return g_string_free(g_steal_pointer(&out), FALSE);
}
