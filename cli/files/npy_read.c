/* Reading .npy files. Two axes are an image, three a stack, and four a stack with channels. */
#include "files/image.h"
#include "files/io.h"
#include "files/npy_header.h"

/* A Fortran-order file is turned in bands of this size, each of which visits the whole file. */
#define BAND_BYTES ((size_t)128 << 20)
#define COLUMN_BYTES ((size_t)4 << 20)

typedef struct {
    image_reader base;
    npy_header header;

    /* For Fortran order: rows [band_first, band_end), and a piece of the file to fill them from. */
    char *band, *piece;
    size_t band_first, band_end;
} npy_reader;

/* From the end, so that they can spread out in place. */
static void widen_halves(char *data, size_t count) {
    while (count--) {
        guint16 half;
        memcpy(&half, data + count * sizeof half, sizeof half);
        float value = half_to_float(half);
        memcpy(data + count * sizeof value, &value, sizeof value);
    }
}

/* Pillow's true bytes are 255, and NumPy saves them as they are. */
static void normalise_bools(guint8 *data, size_t count) {
    for (size_t i = 0; i < count; i++)
        data[i] = data[i] != 0;
}

static bool read_elements(npy_reader *npy, size_t first, size_t count, void *data, GError **error) {
    size_t size = npy->header.element_bytes;
    if (!read_at(npy->base.fd, data, count * size, npy->header.data_offset + first * size, error))
        return false;
    if (npy->header.swapped)
        swap_bytes(data, count, size);
    if (size < clf_type_size(npy->header.type))
        widen_halves(data, count);
    if (npy->header.is_bool)
        normalise_bools(data, count);
    return true;
}

static bool read_c_order(image_reader *reader, size_t first, size_t count, void *rows,
                         GError **error) {
    size_t row = reader->layout.width * reader->layout.channels;
    return read_elements((npy_reader *)reader, first * row, count * row, rows, error);
}

/* Fills one element of each row in the band. `column` is the index in the file of that element of
 * row 0; the same element of row y of plane z comes `z + y * planes` later. */
static bool fill_column(npy_reader *npy, size_t column, char *to, GError **error) {
    const image_layout *layout = &npy->base.layout;
    size_t size = clf_type_size(layout->type), row_bytes = image_row_bytes(layout);
    size_t planes = layout->planes, height = layout->height;
    size_t first_plane = npy->band_first / height, last_plane = (npy->band_end - 1) / height;
    size_t top = first_plane == last_plane ? npy->band_first % height : 0;
    size_t bottom = first_plane == last_plane ? (npy->band_end - 1) % height + 1 : height;
    size_t step = MAX(COLUMN_BYTES / size / planes, 1);
    for (size_t y = top; y < bottom; y += step) {
        size_t count = MIN(step, bottom - y);
        if (!read_elements(npy, column + y * planes, count * planes, npy->piece, error))
            return false;
        for (size_t z = first_plane; z <= last_plane; z++) {
            for (size_t i = 0, row = z * height + y; i < count; i++, row++)
                if (row >= npy->band_first && row < npy->band_end)
                    memcpy(to + (row - npy->band_first) * row_bytes,
                           npy->piece + (z + i * planes) * size, size);
        }
    }
    return true;
}

static bool fill_band(npy_reader *npy, size_t first, GError **error) {
    const image_layout *layout = &npy->base.layout;
    size_t size = clf_type_size(layout->type), rows = image_rows(layout);
    size_t band_rows = CLAMP(BAND_BYTES / image_row_bytes(layout), 1, rows);
    if (!npy->band) {
        npy->band = try_allocate(band_rows * image_row_bytes(layout), error);
        npy->piece = try_allocate(MAX(COLUMN_BYTES, layout->planes * size), error);
    }
    if (!npy->band || !npy->piece)
        return false;
    npy->band_first = first / band_rows * band_rows;
    npy->band_end = MIN(npy->band_first + band_rows, rows);
    for (size_t x = 0; x < layout->width; x++)
        for (size_t c = 0; c < layout->channels; c++)
            if (!fill_column(npy, (x + c * layout->width) * rows,
                             npy->band + (x * layout->channels + c) * size, error))
                return false;
    return true;
}

static bool read_fortran_order(image_reader *reader, size_t first, size_t count, void *rows,
                               GError **error) {
    npy_reader *npy = (npy_reader *)reader;
    size_t row_bytes = image_row_bytes(&reader->layout);
    for (size_t row = first; row < first + count; row++) {
        if ((row < npy->band_first || row >= npy->band_end) && !fill_band(npy, row, error))
            return false;
        memcpy((char *)rows + (row - first) * row_bytes,
               npy->band + (row - npy->band_first) * row_bytes, row_bytes);
    }
    return true;
}

static void clear(image_reader *reader) {
    npy_reader *npy = (npy_reader *)reader;
    g_free(npy->band);
    g_free(npy->piece);
}

static bool open_npy(image_reader *reader, GError **error) {
    npy_header *header = &((npy_reader *)reader)->header;
    char start[NPY_MAX_HEADER];
    size_t size = MIN(sizeof start, reader->file_bytes);
    if (!read_at(reader->fd, start, size, 0, error) ||
        !npy_header_parse(start, size, header, error))
        return false;
    size_t held = reader->file_bytes - header->data_offset;
    if (header->data_bytes > held)
        return FAIL(error, "the file is truncated: its header claims %zu bytes, and it holds %zu",
                    header->data_bytes, held);
    if (header->data_bytes < held) {
        image_leave_out(reader, "data after the array");
        image_warn(reader, "has %zu bytes after its array, perhaps another one, which are not read",
                   held - header->data_bytes);
    }

    reader->layout = header->axes
                         ? image_from_shape(header->type, header->axes, header->shape, false)
                         : image_from_shape(header->type, 1, (size_t[]){1}, false);
    reader->layout.is_scalar = !header->axes;
    size_t element = clf_type_size(header->type);
    bool is_converted = header->swapped || header->is_bool || header->element_bytes != element;
    if (!is_converted && header->data_offset % element == 0)
        reader->raw_offset = header->data_offset;
    reader->is_fortran_order = header->fortran_order;
    reader->read = header->fortran_order ? read_fortran_order : read_c_order;
    reader->clear = clear;
    return true;
}

const reader_format npy_reader_format = {sizeof(npy_reader), open_npy};
