#include "filter/apart.h"

#include "files/io.h"
#include "files/no_data.h"
#include "files/view.h"
#include "filter/missing.h"
#include "filter/types.h"

typedef struct {
    image_writer base;
    side_image *results;
    const side_image *mask;
} clearing_writer;

const filter_step *apart_first(const filter_request *steps) {
    for (const filter_step *step = steps->steps; step < steps->steps + steps->step_count; step++)
        if (step->kind->projects || step->kind->launch || step->kind->resizes)
            return step;
    return NULL;
}

filter_step apart_cut(filter_request *steps, filter_request *before) {
    const filter_step step = *apart_first(steps);
    *before = *steps;
    before->step_count = (unsigned)(apart_first(steps) - steps->steps);
    steps->gray = false;
    steps->step_count -= before->step_count + 1;
    memmove(steps->steps, steps->steps + before->step_count + 1, steps->step_count * sizeof step);
    return step;
}

static bool clear_missing(image_writer *writer, size_t first, size_t count, const void *rows,
                          GError **error) {
    const clearing_writer *own = (clearing_writer *)writer;
    size_t elements = count * writer->layout.width * writer->layout.channels;
    size_t size = clf_type_size(writer->layout.type);
    g_autofree guchar *marks = try_allocate(elements, error);
    g_autofree guchar *cleared = marks ? try_allocate(elements * size, error) : NULL;
    if (!cleared || !side_read(own->mask, first, count, marks, error))
        return false;
    memcpy(cleared, rows, elements * size);
    for (size_t i = 0; i < elements; i++)
        if (marks[i])
            memset(cleared + i * size, 0, size);
    return side_append(own->results, count, cleared, error);
}

image_reader *apart_run_earlier(filter_files *files, filter_request *before, clf_type output,
                                GError **error) {
    image_reader *input = files->input->source;
    if (!before->step_count && !before->gray && !has_missing(&input->layout))
        return input;
    clf_type type = type_after(before, &input->layout, output);
    image_layout layout =
        image_bare_layout(&input->layout, type, before->gray ? 1 : input->layout.channels);
    layout.has_channels &= !before->gray;
    g_autoptr(side_image) mask = NULL;
    if (has_missing(&input->layout) && !(mask = missing_mask(files, before, error)))
        return NULL;
    g_autoptr(side_image) results = side_new(files, &layout, error);
    clearing_writer clearing = {{layout, .write = clear_missing}, results, mask};
    if (!results ||
        !pass_run(files, before, input, mask ? &clearing.base : side_as_writer(results), error))
        return NULL;
    if (mask)
        files->marks = side_as_reader(files, g_steal_pointer(&mask));
    return side_as_reader(files, g_steal_pointer(&results));
}

image_reader *apart_regrouped(filter_files *files, image_reader *from, size_t outer, size_t inner) {
    if (outer == 1 || inner == 1)
        return from;
    image_reader *view = view_with_planes_turned(from, outer, inner);
    g_ptr_array_add(files->readers, view);
    return view;
}
