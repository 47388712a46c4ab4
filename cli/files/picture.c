#include "files/picture.h"

bool picture_fits(const image_writer *writer, const picture_limits *format, GError **error) {
    const image_layout *layout = &writer->layout;
    const char *name = writer->extension;
    if (layout->planes > 1)
        return FAIL(error,
                    "%s holds one image, and this is a stack of %zu; use .tif or .npy, or "
                    "--channels-last if it is a colour .npy",
                    name, layout->planes);
    if (layout->colour == COLOUR_CMYK
            ? !format->has_cmyk || layout->channels != 4
            : layout->channels > 4 || !(format->channels >> layout->channels & 1))
        return FAIL(error, "%s cannot hold %zu %schannel%s; use .tif or .npy", name,
                    layout->channels, layout->colour == COLOUR_CMYK ? "CMYK " : "",
                    layout->channels > 1 ? "s" : "");
    if (layout->colour != COLOUR_CMYK && layout->channels % 2 == 0 &&
        (layout->alpha != layout->channels - 1 || layout->premultiplied))
        return FAIL(error, "%s would take the last of its %zu channels for %s; use .tif or .npy",
                    name, layout->channels,
                    layout->premultiplied ? "an alpha that is not premultiplied" : "alpha");
    if (MAX(layout->width, layout->height) > format->max_side)
        return FAIL(error, "%s holds at most %zu pixels on a side; use .tif or .npy", name,
                    format->max_side);
    return true;
}

bool picture_has_one_frame(guint32 frames, GError **error) {
    return frames <= 1 ||
           FAIL(error, "it has %u frames, and only TIFF and .npy are read as stacks", frames);
}
