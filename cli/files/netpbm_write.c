/* Writing binary PGM and PPM files, whose samples are big-endian. */
#include "files/io.h"
#include "files/metadata.h"
#include "files/picture.h"

static bool write_rows(image_writer *writer, G_GNUC_UNUSED size_t first, size_t count,
                       const void *rows, GError **error) {
    size_t size = clf_type_size(writer->layout.type);
    size_t bytes = count * image_row_bytes(&writer->layout);
    if (size == 1 || G_BYTE_ORDER == G_BIG_ENDIAN)
        return write_all(writer->file->fd, rows, bytes, error);
    g_autofree void *swapped = try_allocate(bytes, error);
    if (swapped)
        swap_bytes(memcpy(swapped, rows, bytes), bytes / size, size);
    return swapped && write_all(writer->file->fd, swapped, bytes, error);
}

static bool open_netpbm(image_writer *writer, GError **error) {
    const image_layout *layout = &writer->layout;
    bool is_grey = g_str_equal(writer->extension, ".pgm");
    const picture_limits limits = {.channels = is_grey ? 1 << 1 : 1 << 3,
                                   .max_side = PICTURE_MAX_SIDE};
    g_autoptr(GString) header = g_string_new(is_grey ? "P5\n" : "P6\n");
    for (guint i = 0; i < layout->metadata->comments->len; i++) {
        g_auto(GStrv) lines = g_strsplit_set(layout->metadata->comments->pdata[i], "\r\n", -1);
        for (char **line = lines; *line; line++)
            g_string_append_printf(header, "# %s\n", *line);
    }
    g_string_append_printf(header, "%zu %zu\n%d\n", layout->width, layout->height,
                           layout->type == CLF_U8 ? G_MAXUINT8 : G_MAXUINT16);
    writer->write = write_rows;
    return picture_fits(writer, &limits, error) &&
           write_all(writer->file->fd, header->str, header->len, error);
}

const writer_format netpbm_writer_format = {sizeof(image_writer), open_netpbm};
