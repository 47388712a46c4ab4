/* ImageJ's descriptions: lines of key=value, of which the first names the program. */
#include "files/description.h"
#include "numbers.h"

#include <math.h>

/* The letters that the key "order" has for the axes, in their usual order, the fastest first. */
#define AXES "czt"
static const char *const axis_keys[] = {"channels", "slices", "frames"};
enum {
    CHANNELS,
    SLICES,
    FRAMES,
    AXIS_COUNT
};

static const char *value_of(const char *text, const char *key) {
    g_autofree char *start = g_strconcat("\n", key, "=", NULL);
    const char *found = strstr(text, start);
    return found ? found + strlen(start) : "";
}

static size_t count_of(const char *text, const char *key) {
    gint64 count = g_ascii_strtoll(value_of(text, key), NULL, 10);
    return (size_t)MAX(count, 1);
}

/* Returns the number of planes. The sizes are all 1 for a stack with no named axis. */
static size_t find_sizes(const char *text, const described_file *file, size_t sizes[AXIS_COUNT]) {
    for (size_t i = 0; i < AXIS_COUNT; i++)
        sizes[i] = count_of(text, axis_keys[i]);
    size_t images = count_of(text, "images"), others = times(sizes[SLICES], sizes[FRAMES]);
    /* Some programs count a pixel's samples as channels. */
    if (file->samples > 1 && sizes[CHANNELS] == file->samples &&
        (images == others || (file->planar && file->pages == others))) {
        sizes[CHANNELS] = 1;
        images = others;
    }
    size_t product = times(sizes[CHANNELS], others);
    if (product > 1 && product == file->pages)
        return product;
    size_t planes = MAX(product, MAX(images, file->pages));
    if (planes != product)
        sizes[CHANNELS] = sizes[SLICES] = sizes[FRAMES] = 1;
    return planes;
}

static char *find_order(const char *text) {
    g_autofree char *given = g_strndup(value_of(text, "order"), AXIS_COUNT);
    g_autofree char *lower = g_ascii_strdown(given, -1);
    return g_strdup(strspn(AXES, lower) == AXIS_COUNT ? lower : AXES);
}

static size_t find_interleave(const char *text, const size_t sizes[AXIS_COUNT]) {
    g_autofree char *letters = find_order(text);
    const char *order = letters;
    size_t interleave = 1;
    for (; *order != AXES[SLICES]; order++)
        interleave = times(interleave, sizes[*order == AXES[CHANNELS] ? CHANNELS : FRAMES]);
    return interleave;
}

/* The counts are written anew. The display range and the calibration of values hold for as long as
 * the values keep their units. */
static bool stays_true(const char *line, const image_layout *layout) {
    static const char *const counts[] = {"images", "channels", "slices", "frames", NULL};
    static const char *const of_values[] = {"min", "max", "cf", "vunit", "zeroclip", NULL};
    g_autofree char *key = g_strndup(line, strcspn(line, "="));
    bool is_coefficient = key[0] == 'c' && g_ascii_isdigit(key[1]);
    return strchr(line, '=') && !g_strv_contains(counts, key) &&
           (layout->values != VALUES_CHANGED ||
            !(is_coefficient || g_strv_contains(of_values, key)));
}

/* The factor by which a resizing changes a key's number. An origin is counted in pixels. */
static double factor_of(const char *line, image_scale scale) {
    return g_str_has_prefix(line, "spacing=")   ? scale.z
           : g_str_has_prefix(line, "xorigin=") ? 1 / scale.x
           : g_str_has_prefix(line, "yorigin=") ? 1 / scale.y
           : g_str_has_prefix(line, "zorigin=") ? 1 / scale.z
                                                : 1;
}

static void put_line(GString *text, const char *line, image_scale scale) {
    const char *value = strchr(line, '=') + 1;
    double factor = factor_of(line, scale);
    if (factor == 1)
        g_string_append_printf(text, "%s\n", line);
    else
        g_string_append_printf(text, "%.*s%s\n", (int)(value - line), line,
                               real_text(g_ascii_strtod(value, NULL) * factor).text);
}

static char *rewrite(const stack_description *description, const image_layout *layout,
                     G_GNUC_UNUSED GError **error) {
    size_t sizes[AXIS_COUNT], planes = find_sizes(description->text, &description->file, sizes);
    if (layout->lost_depth) {
        planes = layout->planes;
        sizes[SLICES] = sizes[SLICES] > 1 ? layout->depth : 1;
    }
    g_auto(GStrv) lines = g_strsplit(description->text, "\n", -1);
    const image_scale scale = image_scale_of(layout);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%s\nimages=%zu\n", lines[0], planes);
    for (size_t i = 0; i < AXIS_COUNT; i++)
        if (sizes[i] > 1)
            g_string_append_printf(text, "%s=%zu\n", axis_keys[i], sizes[i]);
    for (char **line = lines + 1; *line; line++)
        if (stays_true(*line, layout))
            put_line(text, *line, scale);
    /* With a unit and no spacing, ImageJ takes the planes to be one unit apart. */
    if (scale.z != 1 && *value_of(text->str, "unit") && !*value_of(text->str, "spacing"))
        put_line(text, "spacing=1", scale);
    return g_string_free(text, FALSE);
}

/* How many micrometres or seconds the unit that a key names has, or 0. */
static double unit_size(const char *text, const char *key) {
    static const struct {
        const char *name;
        double size;
    } units[] = {{"nm", 1e-3},  {"um", 1},      {"\\u00B5m", 1}, {"\xb5m", 1},   {"\xc2\xb5m", 1},
                 {"micron", 1}, {"microns", 1}, {"mm", 1e3},     {"cm", 1e4},    {"inch", 25400},
                 {"m", 1e6},    {"meter", 1e6}, {"ms", 1e-3},    {"msec", 1e-3}, {"s", 1},
                 {"sec", 1},    {"min", 60},    {"h", 3600},     {"hr", 3600}};
    const char *value = value_of(text, key);
    g_autofree char *name = g_strndup(value, strcspn(value, "\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (!g_ascii_strcasecmp(name, units[i].name))
            return units[i].size;
    return 0;
}

static void find_axes(const char *text, const described_file *file, stack_axes *axes) {
    size_t sizes[AXIS_COUNT], planes = find_sizes(text, file, sizes);
    sizes[SLICES] = planes / (sizes[CHANNELS] * sizes[FRAMES]);
    g_autofree char *order = find_order(text);
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        axes->order[i] = g_ascii_toupper(order[i]);
        axes->sizes[i] = sizes[strchr(AXES, order[i]) - AXES];
    }
    axes->unit = unit_size(text, "unit");
    axes->spacing = fabs(g_ascii_strtod(value_of(text, "spacing"), NULL));
    if (*value_of(text, "zunit"))
        axes->spacing *= axes->unit > 0 ? unit_size(text, "zunit") / axes->unit : 0;
    axes->interval = g_ascii_strtod(value_of(text, "finterval"), NULL) *
                     (*value_of(text, "tunit") ? unit_size(text, "tunit") : 1);
}

bool imagej_read(stack_description *description, const described_file *file,
                 G_GNUC_UNUSED GError **error) {
    if (!description_is_imagej(file->text))
        return true;
    size_t sizes[AXIS_COUNT];
    description->planes = find_sizes(file->text, file, sizes);
    bool has_axes = sizes[CHANNELS] > 1 || sizes[SLICES] > 1 || sizes[FRAMES] > 1;
    description->depth = has_axes ? sizes[SLICES] : description->planes;
    description->interleave = find_interleave(file->text, sizes);
    description->text = g_strdup(file->text);
    description->contiguous = true;
    description->rewrite = rewrite;
    description->find_axes = find_axes;
    return true;
}
