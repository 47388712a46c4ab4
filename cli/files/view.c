#include "files/view.h"

#include "files/io.h"

/* So many bytes are converted at a time, while they are in the cache. */
#define BAND_BYTES ((size_t)256 << 10)

typedef struct {
    image_reader base;
    image_reader *source;
    pixel_converter *convert;
    void *band;
    size_t channel, outer, inner;
} view_reader;

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    view_reader *view = (view_reader *)reader;
    const image_layout *from = &view->source->layout, *to = &reader->layout;
    size_t band_rows = MAX(BAND_BYTES / MAX(image_row_bytes(from), 1), 1);
    if (!view->band && !(view->band = try_allocate(band_rows * image_row_bytes(from), error)))
        return false;
    for (size_t done = 0; done < count; done += band_rows) {
        size_t some = MIN(band_rows, count - done);
        if (!view->source->read(view->source, first + done, some, view->band, error) ||
            !view->convert(from, view->band, some * from->width, to,
                           (guchar *)rows + done * image_row_bytes(to), error))
            return false;
    }
    return true;
}

static void clear(image_reader *reader) {
    g_free(((view_reader *)reader)->band);
}

image_reader *view_new(image_reader *source, clf_type type, size_t channels,
                       pixel_converter *convert) {
    view_reader *view = (view_reader *)image_reader_new(source->path, sizeof *view);
    image_layout *layout = &view->base.layout;
    *layout = image_bare_layout(&source->layout, type, channels);
    view->base.format = source->format;
    view->base.read = read_rows;
    view->base.clear = clear;
    view->source = source;
    view->convert = convert;
    return &view->base;
}

/* `to` is the view's own layout, with which its struct starts. */
static bool take_channel(const image_layout *from, const void *pixels, size_t count,
                         const image_layout *to, void *channel, G_GNUC_UNUSED GError **error) {
    size_t size = clf_type_size(from->type), first = ((const view_reader *)to)->channel;
    copy_spaced(channel, 1, (const guchar *)pixels + first * size, from->channels, count, size);
    return true;
}

image_reader *view_of_channel(image_reader *source, size_t channel) {
    image_reader *view = view_new(source, source->layout.type, 1, take_channel);
    ((view_reader *)view)->channel = channel;
    return view;
}

static bool read_turned(image_reader *reader, size_t first, size_t count, void *rows,
                        GError **error) {
    const view_reader *view = (view_reader *)reader;
    const size_t height = reader->layout.height, group = view->outer * view->inner;
    for (size_t row = first, some; row < first + count; row += some) {
        size_t plane = row / height, place = plane % group;
        size_t source = plane - place + place % view->outer * view->inner + place / view->outer;
        some = MIN(first + count - row, height - row % height);
        if (!view->source->read(view->source, source * height + row % height, some,
                                (guchar *)rows + (row - first) * image_row_bytes(&reader->layout),
                                error))
            return false;
    }
    return true;
}

image_reader *view_with_planes_turned(image_reader *source, size_t outer, size_t inner) {
    view_reader *view =
        (view_reader *)view_new(source, source->layout.type, source->layout.channels, NULL);
    view->base.read = read_turned;
    view->outer = outer;
    view->inner = inner;
    return &view->base;
}
