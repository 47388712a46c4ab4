#include "kernel/shapes.h"

#include "base/error.h"

#include <stdio.h>

#define LIST_BYTES 128

static bool is_range_reversed(const size_t *shape, unsigned axes, const clf_space *space) {
    bool matches = axes == space->dimensions;
    for (unsigned d = 0; matches && d < axes; d++)
        matches =
            clf_round_up(shape[axes - 1 - d], clf_max(space->local[d], 1)) == space->global[d];
    return matches;
}

/* The bytes of a row, or 0. A vector's numbers may be an axis of their own, or run along the last.
 */
static size_t evident_stride(const clf_array *array, const clf_space *space,
                             const clf_array_use *use) {
    unsigned first = use->pitch != 0, axes = array->axes - first;
    if (!axes || space->axis != space->dimensions - 1)
        return 0;
    size_t shape[CLF_MAX_AXES];
    for (unsigned i = 0; i < axes; i++)
        shape[i] = array->shape[first + i];
    shape[axes - 1] = shape[axes - 1] * clf_type_size(array->type) / use->element;
    bool matches = is_range_reversed(shape, axes, space) ||
                   (shape[axes - 1] == 1 && is_range_reversed(shape, axes - 1, space));
    return matches ? use->pattern.bytes / shape[0] : 0;
}

/* Whether the axes from `first` on start with the range reversed. */
static bool has_range_at(const clf_array *array, unsigned first, const clf_space *space) {
    return first + space->dimensions <= array->axes &&
           is_range_reversed(array->shape + first, space->dimensions, space);
}

/* One image with channels has three axes too, and may be as high as a stack is deep. */
static bool is_stack(const clf_array *array, const clf_space *space, const clf_array_use *use) {
    if (use->written)
        return array->axes >= (use->summed ? 2 : 1);
    bool is_one_element =
        use->element > clf_type_size(array->type) &&
        array->shape[array->axes - 1] * clf_type_size(array->type) == use->element;
    bool is_one_image = space->dimensions == 2 && has_range_at(array, 0, space) &&
                        !has_range_at(array, 1, space) && array->shape[array->axes - 1] <= 4;
    return array->axes > 3 ||
           (array->axes == 3 && !(space->dimensions == 2 && is_one_element) && !is_one_image);
}

bool clf_declare_planes(const clf_parameter *parameter, const clf_array *array,
                        const clf_space *space, clf_array_use *use, clf_error **error) {
    if (!space->planes)
        return true;
    bool stacked = is_stack(array, space, use),
         has_planes = stacked && array->shape[0] == space->planes;
    use->pitch = has_planes ? clf_range_size(array->bytes) / space->planes : 0;
    const char *fault = NULL;
    if (has_planes && use->pitch % use->element)
        fault = "has planes that are not whole elements";
    else if (has_planes && parameter->in_constant_memory)
        fault = "is __constant, so it can't have planes";
    else if (!has_planes && !use->written && stacked && array->shape[0] > 1 &&
             has_range_at(array, 1, space))
        fault = "is a stack of another depth";
    if (fault)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the kernel runs on %zu planes, but `%s` %s",
                 space->planes, parameter->name, fault);
    return !fault;
}

static const char *list(const size_t *sizes, unsigned count, const char *between,
                        char text[LIST_BYTES]) {
    size_t used = 0;
    for (unsigned i = 0; i < count; i++)
        used +=
            (size_t)snprintf(text + used, LIST_BYTES - used, "%s%zu", i ? between : "", sizes[i]);
    return text;
}

bool clf_declare_stride(const char *name, const clf_setting *setting, const clf_array *array,
                        const clf_space *space, clf_array_use *use, clf_error **error) {
    clf_pattern *pattern = &use->pattern;
    size_t elements = pattern->bytes / use->element;
    if (setting->offset >= elements) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the offset of `%s`, %zu, is past its %zu elements",
                 name, setting->offset, elements);
        return false;
    }
    if (setting->per_group && !space->local[0]) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "`%s` has a stride for each work-group, so the local size must be given", name);
        return false;
    }
    pattern->stride = setting->stride ? clf_min(setting->stride, elements) * use->element
                                      : evident_stride(array, space, use);
    pattern->offset = setting->offset * use->element;
    pattern->items = setting->per_group ? space->local[space->axis] : 1;
    pattern->before = setting->before;
    pattern->after = setting->after;
    if (pattern->stride)
        return true;
    char shape[LIST_BYTES], range[LIST_BYTES];
    CLF_FAIL(error, CLF_ERROR_ARGUMENT,
             "the stride of `%s` is not evident from its shape, (%s), and the range, %s, which has "
             "x first. Say how many elements it advances for each work-item along dimension %u "
             "(--stride, or clf_launch_stride), or for each work-group (--group-stride)",
             name, list(array->shape, array->axes, ", ", shape),
             list(space->global, space->dimensions, " x ", range), space->axis);
    return false;
}
