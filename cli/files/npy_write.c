/* Writing .npy files. */
#include "files/image.h"
#include "files/io.h"
#include "files/npy_header.h"

static bool write_rows(image_writer *writer, G_GNUC_UNUSED size_t first, size_t count,
                       const void *rows, GError **error) {
    return write_all(writer->file->fd, rows, count * image_row_bytes(&writer->layout), error);
}

static bool open_npy(image_writer *writer, GError **error) {
    size_t shape[IMAGE_MAX_AXES] = {0};
    unsigned axes = writer->layout.is_scalar ? 0 : image_shape(&writer->layout, shape);
    g_autoptr(GBytes) header = npy_header_format(writer->layout.type, axes, shape);
    writer->write = write_rows;
    return write_all(writer->file->fd, g_bytes_get_data(header, NULL), g_bytes_get_size(header),
                     error);
}

const writer_format npy_writer_format = {.size = sizeof(image_writer), .open = open_npy};
