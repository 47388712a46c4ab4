/* tifffile's descriptions: a JSON object with the array's shape, and perhaps a letter for each
 * axis. The last axes are those of a page. */
#include "files/description.h"
#include "json.h"

#define NO_AXIS SIZE_MAX

typedef struct {
    json_t *shape;
    const char *letters;                 /* Or NULL. */
    size_t outer;                        /* How many axes come before those of a page. */
    size_t samples_axis, y_axis, x_axis; /* Each is NO_AXIS if its size is 1. */
    size_t planes;
} array_axes;

/* Python writes words where JSON has no number, and integers that are too long for Jansson. These
 * become null. The pattern steps over each string once, even one that does not end. */
static json_t *parse(const char *text, json_error_t *fault) {
    json_t *root = json_loads(text, JSON_ALLOW_NUL, fault);
    if (root || json_error_code(fault) == json_error_stack_overflow)
        return root;
    g_autoptr(GRegex) unreadable = g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"?(*SKIP)(*F)|NaN|"
                                               "-?Infinity|(?<![-.\\d])-?\\d{19,}+(?![.eE])",
                                               G_REGEX_RAW, 0, NULL);
    g_autofree char *strict = g_regex_replace_literal(unreadable, text, -1, 0, "null", 0, NULL);
    return json_loads(strict, JSON_ALLOW_NUL, fault);
}

static size_t size_of(const array_axes *axes, size_t axis) {
    json_int_t size = json_integer_value(json_array_get(axes->shape, axis));
    return (size_t)MAX(size, 0);
}

/* Returns false if the shape does not end in that of a page, axes of size 1 aside. */
static bool find_axes(json_t *root, const described_file *file, array_axes *axes) {
    *axes = (array_axes){json_object_get(root, "shape"),
                         json_string_value(json_object_get(root, "axes")),
                         0,
                         NO_AXIS,
                         NO_AXIS,
                         NO_AXIS,
                         1};
    axes->outer = json_array_size(axes->shape);
    if (axes->letters && (strlen(axes->letters) != axes->outer || !g_str_is_ascii(axes->letters)))
        axes->letters = NULL;
    const size_t fastest_first[] = {file->planar ? 1 : file->samples, file->width, file->height,
                                    file->planar ? file->samples : 1};
    for (size_t i = 0; i < G_N_ELEMENTS(fastest_first); i++) {
        if (fastest_first[i] == 1)
            continue;
        while (axes->outer && size_of(axes, axes->outer - 1) == 1)
            axes->outer--;
        if (!axes->outer || size_of(axes, --axes->outer) != fastest_first[i])
            return false;
        *(i == 1 ? &axes->x_axis : i == 2 ? &axes->y_axis : &axes->samples_axis) = axes->outer;
    }
    for (size_t axis = 0; axis < axes->outer; axis++)
        axes->planes = times(axes->planes, size_of(axes, axis));
    return axes->planes && json_array_size(axes->shape);
}

/* The axis named Z, or else the last one that has no meaning: tifffile calls those Q or I. */
static size_t find_z(const array_axes *axes) {
    size_t z = NO_AXIS;
    for (size_t axis = 0; axis < axes->outer; axis++) {
        int letter = axes->letters ? g_ascii_toupper(axes->letters[axis]) : 'Q';
        if (letter == 'Z')
            return axis;
        if ((letter == 'Q' || letter == 'I') && size_of(axes, axis) > 1)
            z = axis;
    }
    return z;
}

static void set_size(const array_axes *axes, size_t axis, size_t size) {
    json_array_set_new(axes->shape, axis, json_integer((json_int_t)size));
}

static void append_axis(const array_axes *axes, GString *letters, char letter, size_t size) {
    json_array_append_new(axes->shape, json_integer((json_int_t)size));
    g_string_append_c(letters, letter);
}

/* A side of one pixel can't be told from other axes of that size, so a page's are then made anew.
 */
static void resize_page(const described_file *file, const image_layout *layout, array_axes *axes,
                        GString *letters) {
    if (axes->y_axis != NO_AXIS && axes->x_axis != NO_AXIS) {
        set_size(axes, axes->y_axis, layout->height);
        set_size(axes, axes->x_axis, layout->width);
        return;
    }
    while (axes->outer && size_of(axes, axes->outer - 1) == 1)
        axes->outer--;
    while (json_array_size(axes->shape) > axes->outer)
        json_array_remove(axes->shape, axes->outer);
    g_string_truncate(letters, axes->outer);
    if (file->samples > 1)
        axes->samples_axis = axes->outer + (file->planar ? 0 : 2);
    if (file->samples > 1 && file->planar)
        append_axis(axes, letters, 'S', file->samples);
    append_axis(axes, letters, 'Y', layout->height);
    append_axis(axes, letters, 'X', layout->width);
    if (file->samples > 1 && !file->planar)
        append_axis(axes, letters, 'S', file->samples);
}

/* A hyperstack keeps z, with one plane, so that a key with a value for each axis stays true. */
static void fit_z(const image_layout *layout, array_axes *axes, GString *letters) {
    size_t z = find_z(axes);
    if (z == NO_AXIS)
        return;
    axes->planes = axes->planes / layout->lost_depth * layout->depth;
    if (layout->planes > 1 || !layout->is_projected) {
        set_size(axes, z, layout->depth);
        return;
    }
    json_array_remove(axes->shape, z);
    g_string_erase(letters, (gssize)z, 1);
    axes->samples_axis -= axes->samples_axis != NO_AXIS;
}

static void fit_axes(const stack_description *description, const image_layout *layout,
                     const array_axes *axes, GString *letters) {
    if (layout->channels != description->file.samples) {
        if (axes->samples_axis != NO_AXIS) {
            json_array_remove(axes->shape, axes->samples_axis);
            g_string_erase(letters, (gssize)axes->samples_axis, 1);
        }
        if (layout->channels > 1)
            append_axis(axes, letters, 'S', layout->channels);
    }
    if (layout->planes > axes->planes) {
        json_array_insert_new(axes->shape, 0,
                              json_integer((json_int_t)(layout->planes / axes->planes)));
        g_string_prepend_c(letters, 'Q');
    }
}

static char *rewrite(const stack_description *description, const image_layout *layout,
                     GError **error) {
    g_autoptr(json_t) root = parse(description->text, &(json_error_t){0});
    array_axes axes;
    find_axes(root, &description->file, &axes);
    g_autofree char *unnamed = g_strnfill(json_array_size(axes.shape), 'Q');
    g_autoptr(GString) letters = g_string_new(axes.letters ? axes.letters : unnamed);
    if (layout->lost_height)
        resize_page(&description->file, layout, &axes, letters);
    if (layout->lost_depth)
        fit_z(layout, &axes, letters);
    fit_axes(description, layout, &axes, letters);

    g_autoptr(json_t) kept =
        json_pack("{sOss*}", "shape", axes.shape, "axes", axes.letters ? letters->str : NULL);
    const char *key;
    json_t *value;
    json_object_foreach(root, key, value) {
        if (!is_about_old_values(key) && !g_str_equal(key, "truncated") &&
            !g_str_equal(key, "axes") && !(image_is_resized(layout) && is_about_old_pixels(key)))
            json_object_set(kept, key, value);
    }
    /* Python's words for numbers that JSON lacks last only in the text as it came. */
    g_autoptr(json_t) given = parse(description->text, &(json_error_t){0});
    if (json_equal(kept, given))
        return g_strdup(description->text);
    char *text = json_dumps(kept, JSON_ENSURE_ASCII);
    if (!text)
        set_failure(error, STATUS_FAILED, "there is no memory for its description");
    return text;
}

/* It leaves `found` as it is unless each axis but z is the one of channels or of time. */
static void name_axes(const char *text, const described_file *file, stack_axes *found) {
    g_autoptr(json_t) root = parse(text, &(json_error_t){0});
    array_axes axes;
    if (!find_axes(root, file, &axes) || !axes.letters)
        return;
    stack_axes named = {.sizes = {1, 1, 1}};
    size_t count = 0, z = find_z(&axes);
    for (size_t axis = axes.outer; axis--;) {
        char letter = (char)(axis == z ? 'Z' : g_ascii_toupper(axes.letters[axis]));
        if (size_of(&axes, axis) == 1)
            continue;
        if (!strchr("ZCT", letter) || strchr(named.order, letter))
            return;
        named.order[count] = letter;
        named.sizes[count++] = size_of(&axes, axis);
    }
    for (const char *letter = "ZCT"; *letter; letter++)
        if (!strchr(named.order, *letter))
            named.order[count++] = *letter;
    *found = named;
}

bool shaped_read(stack_description *description, const described_file *file, GError **error) {
    if (file->text[0] != '{' || !strstr(file->text, "\"shape\":"))
        return true;
    json_error_t fault;
    g_autoptr(json_t) root = parse(file->text, &fault);
    if (!root && json_error_code(&fault) == json_error_stack_overflow)
        return FAIL(error, "its JSON description is nested too deeply (%s)", fault.text);
    array_axes axes;
    if (!find_axes(root, file, &axes))
        return !shaped_is_truncated(file->text) ||
               FAIL(error, "it is a stack with one page for all its planes, and its description "
                           "of them cannot be read");
    /* Arrays of one shape that were written one after another make one more axis. */
    bool repeated = axes.planes > 1 && times(axes.planes, file->repeats) == file->pages;
    description->planes = repeated ? file->pages : axes.planes;
    size_t z = find_z(&axes);
    if (z != NO_AXIS) {
        description->depth = size_of(&axes, z);
        for (size_t axis = z + 1; axis < axes.outer; axis++)
            description->interleave = times(description->interleave, size_of(&axes, axis));
    }
    description->text = g_strdup(file->text);
    description->planar = file->planar;
    description->rewrite = rewrite;
    description->find_axes = name_axes;
    return true;
}

bool shaped_is_truncated(const char *text) {
    return text[0] == '{' && strstr(text, "\"truncated\": true");
}

bool shaped_is_bare(const char *text) {
    return g_str_has_prefix(text, "{\"shape\":") && strchr(text, ':') == strrchr(text, ':');
}
