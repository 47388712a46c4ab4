#include "filter/shape.h"

#include "filter/axes.h"

#include <sys/statvfs.h>

/* The library's limit along an axis. */
#define MOST_LENGTH ((size_t)1 << 29)
#define MOST_ELEMENTS 0x1p44

/* How much smaller --compression is trusted to make an enlarged image, such as a mask. */
#define BEST_COMPRESSION 100

#define NOT_SIZES "resize takes factors, such as 0.5, and not sizes or percentages"

image_layout shape_resized(const image_layout *input, const filter_step *step) {
    image_layout made = *input;
    made.depth = resized_length(input->depth, step->factors[ALONG_Z]);
    made.planes = input->planes / input->depth * made.depth;
    made.height = resized_length(input->height, step->factors[ALONG_Y]);
    if (!input->is_vector)
        made.width = resized_length(input->width, step->factors[ALONG_X]);
    return made;
}

static double count_elements(const image_layout *layout) {
    return (double)layout->planes * (double)layout->height * (double)layout->width *
           (double)layout->channels;
}

static size_t longest_axis(const image_layout *layout) {
    size_t side = MAX(layout->height, layout->width);
    return MAX(layout->planes, side);
}

static bool resize(image_layout *layout, const filter_step *step, GError **error) {
    if (layout->is_scalar || count_elements(layout) == 0)
        return FAIL_USAGE(error, "'%s' has nothing to resize: the input is %s", step->text,
                          layout->is_scalar ? "a single number" : "empty");
    if (longest_axis(layout) > MOST_LENGTH)
        return FAIL_USAGE(error, "'%s' takes at most 2^29 elements along an axis, not %zu",
                          step->text, longest_axis(layout));
    *layout = shape_resized(layout, step);
    return (longest_axis(layout) <= MOST_LENGTH && count_elements(layout) <= MOST_ELEMENTS) ||
           FAIL_USAGE(error,
                      "'%s' would make %zu x %zu x %zu pixels, and the most is 2^29 along an axis "
                      "and 2^44 elements in all; " NOT_SIZES,
                      step->text, layout->planes, layout->height, layout->width);
}

bool shape_after(image_layout *output, const filter_request *request, const image_layout *input,
                 GError **error) {
    *output = *input;
    for (const filter_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        /* An earlier step may have left one plane along z. */
        if ((step->kind->projects || step_reaches(step, ALONG_Z)) &&
            !filter_step_suits(step, output, error))
            return false;
        if (step->kind->projects)
            *output = image_projected(output);
        else if (step->kind->resizes && !resize(output, step, error))
            return false;
    }
    image_note_reshaping(output, input, request_projection(request));
    return true;
}

bool shape_check_room(const image_layout *input, const image_layout *output, const char *path,
                      GError **error) {
    if (count_elements(output) <= count_elements(input))
        return true;
    g_autofree char *file = output_follow_links(path);
    g_autofree char *folder = g_path_get_dirname(file);
    bool is_device =
        g_file_test(file, G_FILE_TEST_EXISTS) && !g_file_test(file, G_FILE_TEST_IS_REGULAR);
    struct statvfs disk;
    if (is_device || statvfs(folder, &disk) != 0 || !disk.f_blocks)
        return true;
    guint64 bytes = image_rows(output) * image_row_bytes(output);
    guint64 room = (guint64)disk.f_bavail * disk.f_frsize;
    if (bytes / (output->encoding.codec ? BEST_COMPRESSION : 1) <= room)
        return true;
    g_autofree char *needed = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *left = g_format_size_full(room, G_FORMAT_SIZE_IEC_UNITS);
    return FAIL(error, "its %zu x %zu x %zu pixels are %s, and the disk has %s free; " NOT_SIZES,
                output->planes, output->height, output->width, needed, left);
}
