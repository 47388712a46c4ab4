#include "filter/weights.h"

#include "files/element.h"
#include "files/image.h"

#include <clfleet/filters.h>
#include <math.h>

static bool check_layout(const image_layout *layout, GError **error) {
    if (layout->has_channels)
        return FAIL_USAGE(error, "they have channels or a fourth axis, and may have only x, y,x or "
                                 "z,y,x");
    if (!image_rows(layout) || !layout->width)
        return FAIL_USAGE(error, "there are none");
    size_t longest = MAX(layout->planes, MAX(layout->height, layout->width));
    if (longest > CLF_MAX_WINDOW_SIZE)
        return FAIL_USAGE(error, "they have %zu along one axis, and the most is %d", longest,
                          CLF_MAX_WINDOW_SIZE);
    size_t area = image_rows(layout) * layout->width;
    return area <= CLF_MAX_WINDOW_AREA ||
           FAIL_USAGE(error, "there are %zu, and the most is %d", area, CLF_MAX_WINDOW_AREA);
}

static double *read_all(image_reader *reader, GError **error) {
    const image_layout *layout = &reader->layout;
    if (!check_layout(layout, error))
        return NULL;
    size_t rows = image_rows(layout), area = rows * layout->width;
    g_autofree void *data = g_malloc(rows * image_row_bytes(layout));
    if (!reader->read(reader, 0, rows, data, error))
        return NULL;
    g_autofree double *weights = g_new(double, area);
    for (size_t i = 0; i < area; i++) {
        weights[i] = element_get(data, layout->type, i);
        if (!isfinite(weights[i])) {
            set_failure(error, STATUS_USAGE, "the one at index %zu is not finite", i);
            return NULL;
        }
    }
    return g_steal_pointer(&weights);
}

static double *read_image_weights(const char *path, size_t shape[IMAGE_MAX_AXES], unsigned *axes,
                                  GError **error) {
    g_autoptr(image_reader) reader = image_open(path, (image_choice){0}, error);
    if (!reader)
        return NULL;
    image_print_warnings(reader->path, reader->warnings);
    *axes = image_shape(&reader->layout, shape);
    return read_all(reader, error);
}

double *read_weights(const char *path, double size[DIRECTIONS], unsigned *axes, GError **error) {
    size_t shape[IMAGE_MAX_AXES];
    double *weights = weights_are_text(path) ? read_text_weights(path, shape, axes, error)
                                             : read_image_weights(path, shape, axes, error);
    if (!weights) {
        g_prefix_error(error, "cannot use the weights in '%s': ", path);
        return NULL;
    }
    for (unsigned along = 0; along < DIRECTIONS; along++)
        size[along] = along + *axes < DIRECTIONS ? 1 : (double)shape[along + *axes - DIRECTIONS];
    return weights;
}
