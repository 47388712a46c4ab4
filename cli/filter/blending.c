#include "filter/blending.h"

#include "files/io.h"

/* A pixel as the library sees it: the weighted values, and then the weights. With both alpha and
 * marks, there follows a 1 for each element that is there. With only marks, the weights are that.
 */
typedef struct {
    size_t channels;
    size_t weights; /* 0; 1 for all the channels; or one for each. */
    size_t presence_start, total;
} pixel_form;

typedef struct {
    image_reader base;
    blend_inputs from;
    pixel_form form;
    void *values, *marks, *alpha; /* A band of each. */
} weighing_reader;

typedef struct {
    image_writer base;
    pixel_form form;
    side_image *results, *marks;
    const image_layout *made;
    size_t block[DIRECTIONS];
    double *sums; /* Of one row of blocks, or of a plane if they have several planes. */

    /* Finished rows wait here, so that short ones are not written one by one. */
    void *band;
    guchar *band_marks;
    size_t band_rows, waiting, finished;
} averaging_writer;

static pixel_form form_of(const blend_inputs *from) {
    size_t channels = from->values->layout.channels;
    size_t weights = from->marks ? channels : from->alpha != NULL;
    size_t presence = from->marks && from->alpha ? channels : 0;
    return (pixel_form){channels, weights, channels + presence, channels + weights + presence};
}

/* With blocks the library does not shrink at all, since a step of nearly two elements would beat
 * against fine stripes. */
static size_t block_length(size_t given, size_t made) {
    return given > 2 * made ? (given + made - 1) / made : 1;
}

static void find_block(const image_layout *given, const image_layout *made,
                       size_t block[DIRECTIONS]) {
    block[ALONG_Z] = block_length(given->depth, made->depth);
    block[ALONG_Y] = block_length(given->height, made->height);
    block[ALONG_X] = block_length(given->width, made->width);
}

bool blending_is_needed(const blend_inputs *from, const image_layout *made) {
    size_t block[DIRECTIONS];
    find_block(&from->values->layout, made, block);
    return form_of(from).weights || block[ALONG_Z] * block[ALONG_Y] * block[ALONG_X] > 1;
}

static void weigh(const weighing_reader *own, size_t pixels, void *weighed) {
    const pixel_form form = own->form;
    const clf_type type = own->from.values->layout.type, real = own->from.real;
    const guchar *marks = own->marks;
    for (size_t i = 0; i < pixels; i++) {
        double alpha =
            own->alpha ? element_get(own->alpha, own->from.alpha->layout.type, i) / own->from.opaque
                       : 1;
        for (size_t c = 0, to = i * form.total; c < form.channels; c++, to++) {
            bool is_there = !marks || !marks[i * form.channels + c];
            double weight = is_there && alpha > 0 ? alpha : 0;
            double value = weight > 0 ? element_get(own->values, type, i * form.channels + c) : 0;
            element_put(weighed, real, to, value * weight);
            if (c < form.weights)
                element_put(weighed, real, to + form.channels, weight);
            if (marks)
                element_put(weighed, real, to + form.presence_start, is_there);
        }
    }
}

/* Allocates the band on its first use. */
static bool read_band(image_reader *from, size_t first, size_t count, size_t most, void **band,
                      GError **error) {
    if (from && !*band)
        *band = try_allocate(most * image_row_bytes(&from->layout), error);
    return !from || (*band && from->read(from, first, count, *band, error));
}

static bool read_weighed(image_reader *reader, size_t first, size_t count, void *rows,
                         GError **error) {
    weighing_reader *own = (weighing_reader *)reader;
    size_t most = pass_band_rows(&reader->layout);
    for (size_t done = 0; done < count; done += most) {
        size_t some = MIN(most, count - done);
        if (!read_band(own->from.values, first + done, some, most, &own->values, error) ||
            !read_band(own->from.marks, first + done, some, most, &own->marks, error) ||
            !read_band(own->from.alpha, first + done, some, most, &own->alpha, error))
            return false;
        weigh(own, some * reader->layout.width,
              (guchar *)rows + done * image_row_bytes(&reader->layout));
    }
    return true;
}

static void clear_weighing(image_reader *reader) {
    weighing_reader *own = (weighing_reader *)reader;
    g_free(own->values);
    g_free(own->marks);
    g_free(own->alpha);
}

image_reader *blending_source(filter_files *files, const blend_inputs *from) {
    const pixel_form form = form_of(from);
    if (!form.weights)
        return from->values;
    weighing_reader *own = (weighing_reader *)image_reader_new(from->values->path, sizeof *own);
    own->base.layout = image_bare_layout(&from->values->layout, from->real, form.total);
    own->base.read = read_weighed;
    own->base.clear = clear_weighing;
    own->from = *from;
    own->form = form;
    g_ptr_array_add(files->readers, own);
    return &own->base;
}

static void add_row(const averaging_writer *own, const void *row, double *sums) {
    const size_t total = own->form.total, length = own->block[ALONG_X];
    const clf_type real = own->base.layout.type;
    for (size_t x = 0; x < own->made->width; x++) {
        for (size_t c = 0; c < total; c++) {
            double sum = 0;
            for (size_t i = x * length; i < (x + 1) * length; i++)
                sum += element_get(row, real, i * total + c);
            sums[x * total + c] += sum;
        }
    }
}

/* Integers are rounded as the library's resampling does, with halves away from 0. */
static void finish_row(const averaging_writer *own, double *sums) {
    const pixel_form form = own->form;
    const clf_type type = own->made->type;
    const double count = (double)(own->block[ALONG_Z] * own->block[ALONG_Y] * own->block[ALONG_X]);
    size_t to = own->waiting * own->made->width * form.channels;
    for (size_t x = 0; x < own->made->width; x++) {
        const double *pixel = sums + x * form.total;
        for (size_t c = 0; c < form.channels; c++, to++) {
            double weight = form.weights ? pixel[form.channels + MIN(c, form.weights - 1)] : count;
            bool is_missing = own->marks && pixel[form.presence_start + c] < count / 2;
            double value = weight > 0 && !is_missing ? pixel[c] / weight : 0;
            if (!is_float_type(type))
                value = isnan(value) ? 0 : round(value);
            element_put(own->band, type, to, value);
            own->band_marks[to] = is_missing;
        }
    }
    memset(sums, 0, own->made->width * form.total * sizeof *sums);
}

static bool count_row(averaging_writer *own, GError **error) {
    size_t rows = ++own->waiting;
    if (++own->finished < image_rows(own->made) && rows < own->band_rows)
        return true;
    own->waiting = 0;
    return side_append(own->results, rows, own->band, error) &&
           (!own->marks || side_append(own->marks, rows, own->band_marks, error));
}

static bool average_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                         GError **error) {
    averaging_writer *own = (averaging_writer *)writer;
    const size_t *block = own->block, height = writer->layout.height;
    for (size_t i = 0; i < count; i++) {
        size_t plane = (first + i) / height, y = (first + i) % height;
        size_t place = block[ALONG_Z] > 1 ? y / block[ALONG_Y] : 0;
        double *sums = own->sums + place * own->made->width * own->form.total;
        add_row(own, (const guchar *)rows + i * image_row_bytes(&writer->layout), sums);
        if ((plane + 1) % block[ALONG_Z] || (y + 1) % block[ALONG_Y])
            continue;
        finish_row(own, sums);
        if (!count_row(own, error))
            return false;
    }
    return true;
}

static void clear_averaging(image_writer *writer) {
    averaging_writer *own = (averaging_writer *)writer;
    g_free(own->sums);
    g_free(own->band);
    g_free(own->band_marks);
}

image_writer *blending_sink(filter_files *files, const blend_inputs *from, side_image *results,
                            side_image *marks, GError **error) {
    const image_layout *made = &side_as_writer(results)->layout;
    const pixel_form form = form_of(from);
    averaging_writer *own = g_new(averaging_writer, 1);
    *own = (averaging_writer){{image_bare_layout(made, from->real, form.total),
                               .write = average_rows, .clear = clear_averaging},
                              form,
                              results,
                              marks,
                              made,
                              .band_rows = pass_band_rows(made)};
    g_ptr_array_add(files->writers, own);
    find_block(&from->values->layout, made, own->block);
    image_layout *fine = &own->base.layout;
    fine->planes *= own->block[ALONG_Z];
    fine->depth *= own->block[ALONG_Z];
    fine->height *= own->block[ALONG_Y];
    fine->width *= own->block[ALONG_X];
    size_t sums = (own->block[ALONG_Z] > 1 ? made->height : 1) * made->width * form.total;
    bool ok = (own->sums = try_allocate(sums * sizeof *own->sums, error)) &&
              (own->band = try_allocate(own->band_rows * image_row_bytes(made), error)) &&
              (own->band_marks = try_allocate(own->band_rows * made->width * form.channels, error));
    return about_file(ok, "resize", from->values->path, error) ? &own->base : NULL;
}
