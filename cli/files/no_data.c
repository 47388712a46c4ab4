#include "files/no_data.h"

#include "files/view.h"

/* The largest f32 is a usual mark, which many programs write with only six digits. */
static bool is_largest_f32(double value) {
    return fabs(fabs(value) / FLT_MAX - 1) < 2e-6;
}

bool no_data_fits(double value, clf_type type) {
    if (is_float_type(type))
        return type == CLF_F64 || !isfinite(value) || fabs(value) < FLT_MAX ||
               is_largest_f32(value);
    return element_nearest(type, value) == value;
}

value_range missing_values(const image_layout *layout) {
    double value = layout->no_data;
    if (layout->type != CLF_F32 || !is_largest_f32(value))
        return (value_range){element_nearest(layout->type, value),
                             element_nearest(layout->type, value)};
    double nearest = (float)fmin(fabs(value), FLT_MAX);
    return value < 0 ? (value_range){-FLT_MAX, -nearest} : (value_range){nearest, FLT_MAX};
}

double missing_mark(const image_layout *layout) {
    value_range missing = missing_values(layout);
    return missing.low < 0 ? missing.high : missing.low;
}

void move_off_mark(void *data, clf_type type, size_t index, value_range missing) {
    bool is_up = missing.high < type_range(type).high / 2;
    double edge = is_up ? missing.high : missing.low, away = is_up ? INFINITY : -INFINITY;
    if (type == CLF_U64 || type == CLF_I64)
        ((guint64 *)data)[index] += is_up ? 1 : G_MAXUINT64;
    else if (!is_float_type(type))
        element_put(data, type, index, edge + (is_up ? 1 : -1));
    else if (edge == 0) /* Many programs take a denormal for 0. */
        element_put(data, type, index, type == CLF_F32 ? FLT_MIN : DBL_MIN);
    else
        element_put(data, type, index,
                    type == CLF_F32 ? nextafterf((float)edge, (float)away) : nextafter(edge, away));
}

static bool convert(const image_layout *from, const void *pixels, size_t count,
                    const image_layout *to, void *floats, GError **error) {
    const value_range missing = missing_values(from);
    const clf_type type = from->type, float_type = to->type;
    for (size_t i = 0; i < count * from->channels; i++) {
        double value = element_get(pixels, type, i);
        if (is_missing(pixels, type, i, missing))
            value = NAN;
        else if (!is_float_type(type) && fabs(value) >= 0x1p53)
            return FAIL(error, "it has both a no-data value and integers of 2^53 or more, and that "
                               "is not supported");
        element_put(floats, float_type, i, value);
    }
    return true;
}

image_reader *no_data_as_nan(image_reader *reader) {
    clf_type type = reader->layout.type;
    type = type == CLF_F32 || clf_type_size(type) <= 2 ? CLF_F32 : CLF_F64;
    return view_new(reader, type, reader->layout.channels, convert);
}
