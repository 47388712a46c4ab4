#include "filter/pass.h"

#include "files/io.h"

#include <unistd.h>

/* So many bytes are copied or merged at a time, while they are in the cache. */
#define BAND_BYTES ((size_t)256 << 10)

struct side_image {
    image_writer base;
    int fd;
};

typedef struct {
    image_reader base;
    side_image *side;
} side_reader;

typedef struct {
    image_writer base;
    image_writer *next;
    side_image *side;
    side_merger *merge;
} merging_writer;

size_t pass_band_rows(const image_layout *layout) {
    return MAX(BAND_BYTES / MAX(image_row_bytes(layout), 1), 1);
}

/* With no step and no conversion there is nothing for a device to do. */
static bool copy_rows(pipeline_file *from, pipeline_file *to) {
    const image_layout *layout = &to->sink->layout;
    size_t rows = image_rows(layout), most = pass_band_rows(layout);
    g_autofree void *band = try_allocate(most * image_row_bytes(layout), &from->error);
    for (size_t first = 0; band && first < rows; first += most) {
        size_t count = MIN(most, rows - first);
        if (!from->source->read(from->source, first, count, band, &from->error) ||
            !to->sink->write(to->sink, first, count, band, &to->error))
            return false;
    }
    return band != NULL;
}

static bool run_chain(const filter_files *files, const filter_request *steps, pipeline_file *from,
                      pipeline_file *to, GError **error) {
    g_auto(filter_chain) made = {0};
    clf_error *cause = NULL;
    if (!filter_chain_make(&made, steps, files->fleet, from, to, files->scratch, &cause, error))
        return false;
    g_autoptr(clf_launch) launch = clf_chain_launch(made.chain, made.src, made.dst, &cause);
    return pipeline_submit_alone(files->job, files->fleet, launch, cause, error);
}

bool pass_explain(bool ok, pipeline_file *from, pipeline_file *to, GError **error) {
    if (from->error || to->error)
        g_clear_error(error);
    if (from->error) {
        g_clear_error(&to->error);
        g_propagate_error(error, from->error);
        return about_file(false, "read", from->source->path, error);
    }
    if (to->error)
        g_propagate_prefixed_error(error, to->error, "cannot write a temporary file: ");
    return ok;
}

bool pass_run(const filter_files *files, const filter_request *steps, image_reader *from,
              image_writer *to, GError **error) {
    pipeline_file input = {.source = from},
                  output = {.sink = to, .progress = &files->job->progress};
    bool is_copy = !steps->step_count && !steps->gray && from->layout.type == to->layout.type;
    bool ok =
        is_copy ? copy_rows(&input, &output) : run_chain(files, steps, &input, &output, error);
    return pass_explain(ok, &input, &output, error);
}

bool side_append(side_image *side, size_t count, const void *rows, GError **error) {
    return write_all(side->fd, rows, count * image_row_bytes(&side->base.layout), error);
}

static bool write_side(image_writer *writer, G_GNUC_UNUSED size_t first, size_t count,
                       const void *rows, GError **error) {
    return side_append((side_image *)writer, count, rows, error);
}

side_image *side_new(const filter_files *files, const image_layout *layout, GError **error) {
    int fd = output_scratch(files->scratch, image_rows(layout) * image_row_bytes(layout), error);
    if (!about_file(fd >= 0, "write", files->output_path, error))
        return NULL;
    side_image *side = g_new(side_image, 1);
    *side = (side_image){{*layout, .write = write_side}, fd};
    return side;
}

side_image *side_make(const filter_files *files, const filter_request *steps, image_reader *from,
                      clf_type type, GError **error) {
    image_layout layout = image_bare_layout(&from->layout, type, from->layout.channels);
    g_autoptr(side_image) side = side_new(files, &layout, error);
    return side && pass_run(files, steps, from, &side->base, error) ? g_steal_pointer(&side) : NULL;
}

image_writer *side_as_writer(side_image *side) {
    return (image_writer *)side;
}

bool side_read(const side_image *side, size_t first, size_t count, void *rows, GError **error) {
    size_t row_bytes = image_row_bytes(&side->base.layout);
    return read_at(side->fd, rows, count * row_bytes, first * row_bytes, error);
}

void side_free(side_image *side) {
    close(side->fd);
    g_free(side);
}

static bool read_side(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    return side_read(((side_reader *)reader)->side, first, count, rows, error);
}

static void clear_side(image_reader *reader) {
    side_free(((side_reader *)reader)->side);
}

image_reader *side_as_reader(filter_files *files, side_image *side) {
    const image_reader *input = files->input->reader;
    side_reader *reader = (side_reader *)image_reader_new(input->path, sizeof *reader);
    reader->base.layout = side->base.layout;
    reader->base.format = input->format;
    reader->base.read = read_side;
    reader->base.clear = clear_side;
    reader->side = side;
    g_ptr_array_add(files->readers, reader);
    return &reader->base;
}

static bool write_merged(image_writer *writer, size_t first, size_t count, const void *rows,
                         GError **error) {
    const merging_writer *own = (merging_writer *)writer;
    const image_layout *layout = &own->next->layout;
    size_t most = MIN(pass_band_rows(layout), count);
    g_autofree void *side = try_allocate(most * image_row_bytes(&own->side->base.layout), error);
    g_autofree void *merged = side ? try_allocate(most * image_row_bytes(layout), error) : NULL;
    for (size_t done = 0; merged && done < count; done += most) {
        size_t some = MIN(most, count - done);
        if (!side_read(own->side, first + done, some, side, error))
            return false;
        own->merge(layout, (const guchar *)rows + done * image_row_bytes(&writer->layout), side,
                   some * layout->width, merged);
        if (!own->next->write(own->next, first + done, some, merged, error))
            return false;
    }
    return merged != NULL;
}

static void clear_merging(image_writer *writer) {
    side_free(((merging_writer *)writer)->side);
}

void side_merge(filter_files *files, side_image *side, size_t channels, side_merger *merge) {
    image_writer *next = files->output->sink;
    merging_writer *writer = g_new(merging_writer, 1);
    *writer = (merging_writer){{image_bare_layout(&next->layout, next->layout.type, channels),
                                .write = write_merged, .clear = clear_merging},
                               next,
                               side,
                               merge};
    g_ptr_array_add(files->writers, writer);
    files->output->sink = &writer->base;
}
