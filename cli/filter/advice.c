#include "filter/advice.h"

#include "files/no_data.h"

/* Only this many elements of the result are examined, so that the error comes soon. */
#define MOST_ELEMENTS ((size_t)1 << 26)

#define WHITE 255.0

typedef struct {
    image_writer base;
    value_range range;
    size_t seen;
} range_finder;

static bool widen(image_writer *writer, G_GNUC_UNUSED size_t first, size_t count, const void *rows,
                  G_GNUC_UNUSED GError **error) {
    range_finder *own = (range_finder *)writer;
    const image_layout *layout = &writer->layout;
    size_t elements = count * layout->width * layout->channels;
    for (size_t i = 0; i < elements; i++) {
        double value = element_get(rows, layout->type, i);
        if (isfinite(value) && !(layout->alpha && i % layout->channels == layout->alpha))
            own->range = (value_range){MIN(own->range.low, value), MAX(own->range.high, value)};
    }
    own->seen += elements;
    return own->seen < MOST_ELEMENTS;
}

/* Values that fill a fair part of 0 to 255, or of 0 to 1, keep their scale. Any others are
 * stretched from black to white. */
static char *gain_for(value_range range) {
    const double fair_part = 1 / 8.0;
    bool is_flat = range.low >= range.high;
    if (range.low >= 0 &&
        (range.high <= 0 || (range.high >= fair_part * WHITE && range.high <= WHITE)))
        return g_strdup("");
    if (range.low >= 0 && range.high >= fair_part && range.high <= 1)
        return g_strdup("gain=255 ");
    if (is_flat || (range.low >= 0 && range.low <= range.high / 2))
        return g_strdup_printf("gain=%.6g ", WHITE / range.high);
    /* The point keeps the offset from looking like the decimals of the factor. */
    double scale = WHITE / 2 / (range.high / 2 - range.low / 2);
    return g_strdup_printf("gain=%.9g,%.1f ", scale, -range.low * scale);
}

void advise_on_type(const filter_files *files, const filter_request *request,
                    const image_layout *result, GError **error) {
    image_reader *input = files->input->source;
    g_autoptr(image_reader) floats = has_missing(&input->layout) ? no_data_as_nan(input) : NULL;
    range_finder finder = {
        {image_bare_layout(result, floats ? floats->layout.type : result->type, result->channels),
         .write = widen},
        .range = {INFINITY, -INFINITY}};
    if (!pass_run(files, request, floats ? floats : input, &finder.base, error) &&
        finder.seen < MOST_ELEMENTS)
        return;
    g_clear_error(error);
    value_range range = finder.range.low <= finder.range.high ? finder.range : (value_range){0, 0};
    g_autofree char *gain = gain_for(range);
    bool fits_u16 = format_holds(format_to_write(files->output_path), CLF_U16) && range.low >= 0 &&
                    range.high > WHITE && range.high <= UINT16_MAX;
    set_failure(error, STATUS_FAILED,
                "cannot write '%s': %s cannot hold %s, and the %s %.6g to %.6g; use .tif or "
                ".npy, or add %s--type u8%s",
                files->output_path, strrchr(files->output_path, '.'), clf_type_name(result->type),
                finder.seen < MOST_ELEMENTS ? "values run from" : "first rows run from", range.low,
                range.high, gain, fits_u16 ? ", or just --type u16" : "");
}
