#include "filter/projection.h"

#include "files/io.h"
#include "files/no_data.h"
#include "filter/accumulators.h"
#include "filter/types.h"

typedef struct {
    image_writer base;
    const image_layout *flat;
    accumulators totals; /* A plane of them for each interleaved channel. */
    const side_image *mask;
    side_image *results, *marks; /* There are marks if there is a mask. */

    /* Room for `band_rows` rows of the results, and of the mask or the marks. */
    size_t band_rows;
    void *band;
    guchar *band_marks;
} folding_writer;

static void folding_writer_clear(folding_writer *own) {
    accumulators_clear(&own->totals);
    g_clear_pointer(&own->results, side_free);
    g_clear_pointer(&own->marks, side_free);
    g_free(own->band);
    g_free(own->band_marks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(folding_writer, folding_writer_clear)

/* With no later step the result is rounded just once, straight to the output's type. A sum of
 * integers soon has more digits than an f32. */
static clf_type flat_type(const projection_plan *plan, clf_type input, clf_type output) {
    if (projection_picks(plan->kind))
        return plan->stack.type;
    if (!plan->after.step_count)
        return output;
    return plan->kind == PROJECT_SUM && !is_float_type(plan->stack.type) ? CLF_F64
                                                                         : real_type(input, output);
}

bool projection_find(projection_plan *plan, const filter_request *steps, const image_layout *input,
                     clf_type output) {
    const filter_step *step = request_projection(steps);
    if (!step)
        return false;
    *plan = (projection_plan){step->projection, *steps, .after = {.border = steps->border}};
    plan->before.step_count = (unsigned)(step - steps->steps);
    while (++step < steps->steps + steps->step_count) {
        filter_step *later = &plan->after.steps[plan->after.step_count++];
        *later = *step;
        later->given = MIN(later->given, 2);
    }
    plan->stack = image_bare_layout(input, type_after(&plan->before, input, output),
                                    steps->gray ? 1 : input->channels);
    plan->flat = image_projected(&plan->stack);
    clf_type type = plan->flat.type = flat_type(plan, input->type, output);
    plan->flat.has_channels &= !steps->gray;
    plan->flat.has_no_data = has_missing(input);
    if (is_float_type(type) || type != input->type)
        plan->flat.no_data = is_float_type(type) ? NAN : type_range(type).high;
    keep_range(&plan->before, input->type, &plan->after, type);
    return true;
}

static bool write_results(folding_writer *own, accumulator_span span, size_t rows, GError **error) {
    accumulators_read(&own->totals, span, own->flat->type, own->band);
    for (size_t i = 0; own->marks && i < span.count; i++) {
        own->band_marks[i] = accumulator_is_empty(&own->totals, span.first + i);
        if (own->band_marks[i])
            element_put(own->band, own->flat->type, i, own->flat->no_data);
    }
    return side_append(own->results, rows, own->band, error) &&
           (!own->marks || side_append(own->marks, rows, own->band_marks, error));
}

/* The rows lie in one plane. Those of a volume's last plane complete their results, and come in the
 * order of the output's rows. */
static bool fold_band(folding_writer *own, size_t first, size_t count, const void *rows,
                      GError **error) {
    const image_layout *stack = &own->base.layout;
    size_t row_elements = stack->width * stack->channels;
    size_t rows_at_z = stack->interleave * stack->height, z = first / rows_at_z % stack->depth;
    accumulator_span span = {first % rows_at_z * row_elements, count * row_elements};
    if (own->mask && !side_read(own->mask, first, count, own->band_marks, error))
        return false;
    if (z == 0)
        accumulators_reset(&own->totals, span);
    accumulators_fold(&own->totals, span, rows, own->mask ? own->band_marks : NULL);
    return z + 1 < stack->depth || write_results(own, span, count, error);
}

static bool fold_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                      GError **error) {
    folding_writer *own = (folding_writer *)writer;
    const image_layout *stack = &writer->layout;
    for (size_t done = 0, some; done < count; done += some) {
        size_t left_in_plane = stack->height - (first + done) % stack->height;
        some = MIN(count - done, left_in_plane);
        some = MIN(some, own->band_rows);
        if (!fold_band(own, first + done, some,
                       (const guchar *)rows + done * image_row_bytes(stack), error))
            return false;
    }
    return true;
}

static bool allocate(folding_writer *own, const projection_plan *plan, GError **error) {
    const image_layout *stack = &plan->stack;
    size_t row_elements = stack->width * stack->channels;
    own->band_rows = pass_band_rows(&plan->flat);
    return accumulators_init(&own->totals, plan->kind, stack->type, stack->depth,
                             stack->interleave * stack->height * row_elements, own->mask, error) &&
           (own->band = try_allocate(own->band_rows * image_row_bytes(&plan->flat), error)) &&
           (own->band_marks = try_allocate(own->band_rows * row_elements, error));
}

image_reader *projection_run(filter_files *files, const projection_plan *plan, image_reader *from,
                             const side_image *mask, GError **error) {
    g_auto(folding_writer) own = {{plan->stack, .write = fold_rows}, &plan->flat, .mask = mask};
    image_layout marks = image_bare_layout(&plan->flat, CLF_U8, plan->flat.channels);
    if (!about_file(allocate(&own, plan, error), "project", from->path, error) ||
        !(own.results = side_new(files, &plan->flat, error)) ||
        (mask && !(own.marks = side_new(files, &marks, error))) ||
        !pass_run(files, &plan->before, from, &own.base, error))
        return NULL;
    if (mask)
        files->marks = side_as_reader(files, g_steal_pointer(&own.marks));
    return side_as_reader(files, g_steal_pointer(&own.results));
}
