/* ImageJ's descriptions: lines of key=value, of which the first names the program. */
#include "files/description.h"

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

static size_t find_interleave(const char *text, const size_t sizes[AXIS_COUNT]) {
    g_autofree char *given = g_strndup(value_of(text, "order"), AXIS_COUNT);
    g_autofree char *lower = g_ascii_strdown(given, -1);
    const char *order = strspn(AXES, lower) == AXIS_COUNT ? lower : AXES;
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

static char *rewrite(const stack_description *description, const image_layout *layout,
                     G_GNUC_UNUSED GError **error) {
    size_t sizes[AXIS_COUNT], planes = find_sizes(description->text, &description->file, sizes);
    if (layout->lost_depth) {
        planes = layout->planes;
        sizes[SLICES] = 1;
    }
    g_auto(GStrv) lines = g_strsplit(description->text, "\n", -1);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%s\nimages=%zu\n", lines[0], planes);
    for (size_t i = 0; i < AXIS_COUNT; i++)
        if (sizes[i] > 1)
            g_string_append_printf(text, "%s=%zu\n", axis_keys[i], sizes[i]);
    for (char **line = lines + 1; *line; line++)
        if (stays_true(*line, layout))
            g_string_append_printf(text, "%s\n", *line);
    return g_string_free(text, FALSE);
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
    return true;
}
