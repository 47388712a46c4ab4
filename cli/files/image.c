#include "files/image.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

unsigned image_shape(const image_layout *layout, size_t shape[CLF_MAX_AXES]) {
    unsigned axes = 0;
    if (layout->is_stack)
        shape[axes++] = layout->planes;
    shape[axes++] = layout->height;
    if (!layout->is_vector)
        shape[axes++] = layout->width;
    if (layout->has_channels)
        shape[axes++] = layout->channels;
    return axes;
}

image_layout image_from_shape(clf_type type, unsigned axes, const size_t *shape,
                              bool channels_last) {
    bool has_channels = axes == 4 || (axes == 3 && channels_last);
    bool is_stack = axes - has_channels == 3;
    const size_t *plane = shape + is_stack;
    return (image_layout){.type = type,
                          .planes = is_stack ? shape[0] : 1,
                          .height = plane[0],
                          .width = axes > 1 ? plane[1] : 1,
                          .channels = has_channels ? plane[2] : 1,
                          .depth = is_stack ? MAX(shape[0], 1) : 1,
                          .interleave = 1,
                          .is_stack = is_stack,
                          .has_channels = has_channels,
                          .is_vector = axes == 1};
}

colour_model image_colour(const image_layout *layout) {
    if (layout->colour != COLOUR_UNKNOWN)
        return layout->colour;
    return layout->channels == 3 || layout->channels == 4 ? COLOUR_RGB : COLOUR_GREY;
}

bool warning_means_lost_pixels(const char *warning) {
    static const char *const signs[] = {"remature", "bad Huffman code", "instead of RST",
                                        "Improper JPEG strip/tile size", "Line length mismatch"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(warning, signs[i]))
            return true;
    return false;
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    g_autofree char *lower = g_ascii_strdown(dot && !strchr(dot, '/') ? dot : "", -1);
    return g_intern_string(lower);
}

static bool is_tiff(const char *extension) {
    static const char *const names[] = {".tif", ".tiff", ".btf", ".tf8", NULL};
    return g_strv_contains(names, extension);
}

static const reader_format *reader_for(const char *extension) {
    static const char *const netpbm[] = {".pbm", ".pgm", ".ppm", ".pnm", ".pfm", NULL};
    if (g_str_equal(extension, ".npy"))
        return &npy_reader_format;
    if (is_tiff(extension))
        return &tiff_reader_format;
    return g_strv_contains(netpbm, extension) ? &netpbm_reader_format : &libvips_reader_format;
}

static bool open_input(image_reader *reader, GError **error) {
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    reader->fd = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0)
        return FAIL_ERRNO(error);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "it is %s", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    reader->file_bytes = (guint64)status.st_size;
    return reader->file_bytes > 0 || FAIL(error, "the file is empty");
}

static void put_channels_last(image_layout *layout) {
    size_t shape[CLF_MAX_AXES];
    unsigned axes = image_shape(layout, shape);
    *layout = image_from_shape(layout->type, axes, shape, true);
}

image_reader *image_open(const char *path, bool channels_last, GError **error) {
    const char *extension = extension_of(path);
    const reader_format *format = reader_for(extension);
    g_autoptr(image_reader) reader = g_malloc0(format->size);
    reader->path = path;
    reader->extension = extension;
    if (!open_input(reader, error) || !format->open(reader, error))
        return NULL;
    if (format == &npy_reader_format && channels_last)
        put_channels_last(&reader->layout);
    return g_steal_pointer(&reader);
}

void image_reader_free(image_reader *reader) {
    if (reader->clear)
        reader->clear(reader);
    if (reader->fd >= 0)
        close(reader->fd);
    g_bytes_unref(reader->layout.profile);
    g_free(reader);
}

image_writer *image_create(const char *path, const image_layout *layout, GError **error) {
    const char *extension = extension_of(path);
    const writer_format *format = g_str_equal(extension, ".npy") ? &npy_writer_format
                                  : is_tiff(extension)           ? &tiff_writer_format
                                                                 : &libvips_writer_format;
    if (format != &npy_writer_format && !(image_rows(layout) && image_row_bytes(layout))) {
        set_failure(error, STATUS_FAILED, "the image is empty, which only .npy can hold");
        return NULL;
    }
    g_autoptr(image_writer) writer = g_malloc0(format->size);
    writer->layout = *layout;
    writer->extension = extension;
    writer->file = output_open(path, error);
    return writer->file && format->open(writer, error) ? g_steal_pointer(&writer) : NULL;
}

bool image_writer_finish(image_writer *writer, GError **error) {
    return !writer->finish || writer->finish(writer, error);
}

bool image_writer_commit(image_writer *writer, GError **error) {
    return output_commit(writer->file, error);
}

void image_writer_free(image_writer *writer) {
    if (writer->clear)
        writer->clear(writer);
    if (writer->file)
        output_free(writer->file);
    g_free(writer);
}
