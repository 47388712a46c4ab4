/* OME-XML for an image that came with none. */
#include "files/ome.h"
#include "numbers.h"

#include <math.h>

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

#define MICROMETRES_PER_INCH 25400
#define MICROMETRES_PER_CENTIMETRE 10000

/* With no names to go by, planes between those of a volume are channels, and volumes are time
 * points. Pages that never had a z axis, as a QPTIFF's, are channels. */
static stack_axes guess_axes(const image_layout *layout) {
    size_t interleave = layout->lost_depth ? layout->lost_interleave : layout->interleave;
    size_t channels = layout->depth == 1 && !layout->lost_depth ? layout->planes : interleave;
    return (stack_axes){
        "CZT", .sizes = {channels, layout->depth, layout->planes / (channels * layout->depth)}};
}

static stack_axes find_axes(const image_layout *layout, const char *own) {
    stack_axes axes = guess_axes(layout);
    const described_file file = {.pages = layout->planes,
                                 .height = layout->height,
                                 .width = layout->width,
                                 .samples = layout->channels,
                                 .planar = description_is_planar(layout)};
    if (own && description_fits(layout) && layout->description->find_axes)
        layout->description->find_axes(own, &file, &axes);
    return axes;
}

/* OME's default units are micrometres and seconds. */
static void put_if_known(GString *out, const char *name, double value) {
    if (isfinite(value) && value > 0)
        xml_put_attribute(out, name, real_text(value).text);
}

static void put_spacings(GString *out, const image_resolution *resolution, const stack_axes *axes) {
    double unit = resolution->unit == PER_INCH         ? MICROMETRES_PER_INCH
                  : resolution->unit == PER_CENTIMETRE ? MICROMETRES_PER_CENTIMETRE
                                                       : axes->unit;
    put_if_known(out, "PhysicalSizeX", resolution->x > 0 ? unit / resolution->x : 0);
    put_if_known(out, "PhysicalSizeY", resolution->y > 0 ? unit / resolution->y : 0);
    put_if_known(out, "PhysicalSizeZ", axes->unit * axes->spacing);
    put_if_known(out, "TimeIncrement", axes->interval);
}

/* XML has no way to write most control characters. */
static void put_description(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_validate(text, -1, NULL)
                                 ? g_strdup(text)
                                 : g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    for (char *at = valid; at && *at; at++)
        if (g_ascii_iscntrl(*at) && !strchr("\t\n\r", *at))
            *at = ' ';
    g_autofree char *escaped = g_markup_escape_text(valid ? valid : "", -1);
    g_string_append_printf(out, "<Description>%s</Description>", escaped);
}

static void put_pixels(GString *out, const image_layout *layout, const stack_axes *axes) {
    g_string_append_printf(out,
                           "<Pixels ID=\"Pixels:0\" DimensionOrder=\"XY%s\" Type=\"%s\" "
                           "BigEndian=\"%s\" SizeX=\"%zu\" SizeY=\"%zu\"",
                           axes->order, ome_type_name(layout->type),
                           G_BYTE_ORDER == G_BIG_ENDIAN ? "true" : "false", layout->width,
                           layout->height);
    size_t channels = 1;
    for (size_t i = 0; i < OME_AXES; i++) {
        bool is_channels = axes->order[i] == 'C';
        if (is_channels)
            channels = axes->sizes[i];
        g_string_append_printf(out, " Size%c=\"%zu\"", axes->order[i],
                               axes->sizes[i] * (is_channels ? layout->channels : 1));
    }
    if (layout->channels > 1)
        xml_put_attribute(out, "Interleaved", description_is_planar(layout) ? "false" : "true");
    put_spacings(out, &layout->resolution, axes);
    g_string_append_c(out, '>');
    for (size_t i = 0; i < channels; i++)
        g_string_append_printf(out, "<Channel ID=\"Channel:0:%zu\" SamplesPerPixel=\"%zu\"/>", i,
                               layout->channels);
    g_string_append_printf(out, "<TiffData IFD=\"0\" PlaneCount=\"%zu\"/></Pixels>",
                           layout->planes);
}

char *ome_new(const image_layout *layout, const char *own, GError **error) {
    if (!ome_check_type(layout->type, error))
        return NULL;
    const stack_axes axes = find_axes(layout, own);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"" SCHEMA
                                "\" xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                                "xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\">"
                                "<Image ID=\"Image:0\">");
    /* It may say more than OME has a place for, such as ImageJ's calibration of the values. */
    if (own && *own && !shaped_is_bare(own))
        put_description(out, own);
    put_pixels(out, layout, &axes);
    return g_string_free(g_string_append(out, "</Image></OME>"), FALSE);
}
