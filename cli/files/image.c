#include "files/image.h"

#include "files/description.h"
#include "files/io.h"
#include "files/metadata.h"
#include "files/no_data.h"
#include "ranks/ranks.h"

#include <unistd.h>

unsigned image_shape(const image_layout *layout, size_t shape[IMAGE_MAX_AXES]) {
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
    size_t channels = has_channels ? plane[2] : 1;
    return (image_layout){.type = type,
                          .planes = is_stack ? shape[0] : 1,
                          .height = plane[0],
                          .width = axes > 1 ? plane[1] : 1,
                          .channels = channels,
                          .depth = is_stack ? MAX(shape[0], 1) : 1,
                          .interleave = 1,
                          .is_stack = is_stack,
                          .has_channels = has_channels,
                          .is_vector = axes == 1,
                          .alpha = channels == 2 || channels == 4 ? channels - 1 : 0};
}

image_layout image_bare_layout(const image_layout *layout, clf_type type, size_t channels) {
    image_layout bare = *layout;
    bare.type = type;
    bare.channels = channels;
    bare.has_channels = channels == layout->channels ? layout->has_channels : channels > 1;
    bare.alpha = channels == layout->channels ? layout->alpha : 0;
    bare.profile = NULL;
    bare.description = NULL;
    bare.metadata = NULL;
    return bare;
}

image_layout image_projected(const image_layout *stack) {
    image_layout flat = *stack;
    flat.planes = stack->planes / stack->depth;
    flat.is_stack = flat.planes > 1;
    flat.depth = flat.interleave = 1;
    return flat;
}

void image_note_reshaping(image_layout *output, const image_layout *input, bool is_projected) {
    output->is_projected = is_projected;
    if (is_projected || output->depth != input->depth) {
        output->lost_depth = input->depth;
        output->lost_interleave = input->interleave;
    }
    if (output->height != input->height || output->width != input->width) {
        output->lost_height = input->height;
        output->lost_width = input->width;
    }
    image_rescale(&output->resolution, image_scale_of(output));
}

static double ratio(size_t lost, size_t length) {
    return lost ? (double)lost / (double)length : 1;
}

image_scale image_scale_of(const image_layout *output) {
    return (image_scale){output->is_projected ? 1 : ratio(output->lost_depth, output->depth),
                         ratio(output->lost_height, output->height),
                         ratio(output->lost_width, output->width)};
}

void image_rescale(image_resolution *resolution, image_scale scale) {
    resolution->x /= scale.x;
    resolution->y /= scale.y;
}

size_t image_source_planes(const image_layout *output) {
    return output->lost_depth ? output->planes / output->depth * output->lost_depth
                              : output->planes;
}

size_t image_source_plane(const image_layout *output, size_t plane) {
    size_t interleave = output->lost_interleave;
    if (!output->lost_depth)
        return plane;
    return plane / interleave * output->lost_depth / output->depth * interleave +
           plane % interleave;
}

void image_inherit(image_layout *output, const image_layout *input) {
    output->orientation = input->orientation;
    output->resolution = input->resolution;
    output->has_no_data = has_missing(input) && no_data_fits(input->no_data, output->type);
    output->no_data = input->no_data;
    output->description = input->description;
    output->metadata = input->metadata;
    output->values = VALUES_CHANGED;
    output->lost_channels = output->channels != input->channels;
    output->profile = output->lost_channels ? NULL : input->profile;
}

colour_model image_colour(const image_layout *layout) {
    if (layout->colour != COLOUR_UNKNOWN)
        return layout->colour;
    return layout->channels == 3 || layout->channels == 4 ? COLOUR_RGB : COLOUR_GREY;
}

size_t image_colour_channels(const image_layout *layout) {
    colour_model colour = image_colour(layout);
    return colour == COLOUR_CMYK ? 4 : colour == COLOUR_RGB ? 3 : 1;
}

bool warning_means_lost_pixels(const char *warning) {
    static const char *const signs[] = {"remature", "bad Huffman code", "instead of RST",
                                        "Improper JPEG strip/tile size", "Line length mismatch"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(warning, signs[i]))
            return true;
    return false;
}

static void put_channels_last(image_layout *layout) {
    size_t shape[IMAGE_MAX_AXES];
    unsigned axes = image_shape(layout, shape);
    *layout = image_from_shape(layout->type, axes, shape, true);
}

image_reader *image_reader_new(const char *path, size_t size) {
    image_reader *reader = g_malloc0(size);
    reader->path = path;
    reader->extension = extension_of(path);
    reader->fd = -1;
    reader->metadata = metadata_new();
    reader->other_files = g_hash_table_new(NULL, NULL);
    reader->warnings = g_ptr_array_new_with_free_func(g_free);
    reader->left_out = g_ptr_array_new_with_free_func(g_free);
    return reader;
}

image_reader *image_open(const char *path, image_choice choice, GError **error) {
    g_autoptr(image_reader) reader = image_reader_new(path, sizeof *reader);
    reader->choice = choice;
    if (!open_regular(path, &reader->fd, &reader->file_bytes, error))
        return NULL;
    const image_format *format = reader->format = format_to_read(path, reader->fd);
    reader = g_realloc(reader, format->reader->size);
    memset(reader + 1, 0, format->reader->size - sizeof *reader);
    if (!format->reader->open(reader, error))
        return NULL;
    if (!format->holds_series && (choice.series || choice.level)) {
        set_failure(error, STATUS_USAGE, "it is not a TIFF, so it has only series 0 and level 0");
        return NULL;
    }
    if (format->is_bare_array && choice.channels_last && reader->layout.is_stack)
        put_channels_last(&reader->layout);
    reader->layout.metadata = reader->metadata;
    return g_steal_pointer(&reader);
}

void image_reader_free(image_reader *reader) {
    if (reader->clear)
        reader->clear(reader);
    if (reader->fd >= 0)
        close(reader->fd);
    g_bytes_unref(reader->layout.profile);
    g_clear_pointer(&reader->layout.description, description_free);
    metadata_free(reader->metadata);
    g_ptr_array_unref(reader->left_out);
    g_hash_table_unref(reader->other_files);
    g_ptr_array_unref(reader->warnings);
    g_free(reader);
}

void image_leave_out(image_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reader->left_out, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void image_warn(image_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reader->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void image_print_warnings(const char *path, GPtrArray *warnings) {
    for (guint i = 0; is_first_rank() && i < warnings->len; i++) {
        g_autofree char *line = g_strdup_printf("'%s' %s", path, (char *)warnings->pdata[i]);
        print_line("warning: ", line);
    }
    g_ptr_array_set_size(warnings, 0);
}

/* A layout made from a colour input's may have lost its colours. */
static void forget_lost_colours(image_layout *layout) {
    const size_t space_offset = 16; /* In an ICC profile's header. */
    gsize size = 0;
    const char *profile = layout->profile ? g_bytes_get_data(layout->profile, &size) : NULL;
    if (layout->channels >= 3)
        return;
    layout->colour = COLOUR_GREY;
    if (size < space_offset + 4 || memcmp(profile + space_offset, "GRAY", 4) != 0)
        layout->profile = NULL;
}

image_writer *image_create(const char *path, const image_layout *layout, GError **error) {
    const image_format *format = format_to_write(path);
    if (!format->writer) {
        g_autofree char *extensions = format_list_outputs();
        set_failure(error, STATUS_USAGE, "the name must end in %s", extensions);
        return NULL;
    }
    if (!format->holds_empty && !(image_rows(layout) && image_row_bytes(layout))) {
        set_failure(error, STATUS_FAILED, "the image is empty, which only .npy can hold");
        return NULL;
    }
    g_autoptr(image_writer) writer = g_malloc0(format->writer->size);
    writer->layout = *layout;
    forget_lost_colours(&writer->layout);
    if (!layout->metadata)
        writer->layout.metadata = metadata_none();
    writer->extension = extension_of(path);
    if (!format_holds(format, layout->type)) {
        set_failure(error, STATUS_FAILED, "%s cannot hold %s; use .tif or .npy", writer->extension,
                    clf_type_name(layout->type));
        return NULL;
    }
    writer->file = output_open(path, error);
    return writer->file && format->writer->open(writer, error) ? g_steal_pointer(&writer) : NULL;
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
