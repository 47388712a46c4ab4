#include "files/view.h"

#include "files/io.h"

/* So many bytes are converted at a time, while they are in the cache. */
#define BAND_BYTES ((size_t)256 << 10)

typedef struct {
    image_reader base;
    image_reader *source;
    pixel_converter *convert;
    void *band;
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
