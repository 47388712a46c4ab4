/* The elements that are not missing are packed into a vector, which the library thresholds. It does
 * not report its level, but the greatest element that comes out dark serves as the same level. */
#include "filter/masked_otsu.h"

#include "files/element.h"
#include "files/io.h"
#include "files/whole.h"
#include "filter/types.h"

typedef struct {
    image_writer base;
    const side_image *mask;
    whole_image values;
    size_t count;
    double level;
} gatherer;

static bool gather(image_writer *writer, size_t first, size_t count, const void *rows,
                   GError **error) {
    gatherer *own = (gatherer *)writer;
    const image_layout *layout = &writer->layout;
    size_t elements = count * layout->width * layout->channels, size = clf_type_size(layout->type);
    g_autofree guchar *mask = try_allocate(elements, error);
    if (!mask || !side_read(own->mask, first, count, mask, error))
        return false;
    for (size_t i = 0; i < elements; i++)
        if (!mask[i])
            memcpy((guchar *)own->values.data + own->count++ * size,
                   (const guchar *)rows + i * size, size);
    return true;
}

static bool note_dark(void *user, size_t first, size_t count, const void *is_bright) {
    gatherer *own = user;
    for (size_t i = 0; i < count; i++)
        if (!((const guchar *)is_bright)[i])
            own->level =
                fmax(own->level, element_get(own->values.data, own->base.layout.type, first + i));
    return true;
}

static bool find_level(const filter_files *files, gatherer *own, GError **error) {
    clf_error *cause = NULL;
    g_autoptr(clf_array) src = clf_array_wrap(files->fleet, own->values.data, own->base.layout.type,
                                              1, &own->count, &cause);
    g_autoptr(clf_array) dst =
        clf_array_to_writer(files->fleet, note_dark, own, 0, CLF_U8, 1, &own->count, &cause);
    g_autoptr(clf_launch) launch = clf_otsu(src, dst, &cause);
    return pipeline_submit_alone(files->job, files->fleet, launch, cause, error);
}

bool masked_otsu(const filter_files *files, const filter_request *request, unsigned count,
                 const side_image *mask, double *level, GError **error) {
    filter_request earlier = *request;
    earlier.step_count = count;
    image_reader *input = files->input->source;
    image_layout layout =
        image_bare_layout(&input->layout, type_after(&earlier, &input->layout, files->output_type),
                          request->gray ? 1 : input->layout.channels);
    gatherer own = {{layout, .write = gather}, mask, .level = -DBL_MAX};
    bool ok = about_file(whole_make(&own.values, &layout, files->scratch, error), "write",
                         files->output_path, error) &&
              pass_run(files, &earlier, input, &own.base, error) &&
              (!own.count || find_level(files, &own, error));
    whole_clear(&own.values);
    *level = own.level;
    return ok;
}
