/* The workload that labels a random mask, and then measures its objects in a job that waits for the
 * labels. The reference is a flood fill. */
#include "images.h"
#include "workloads.h"

typedef struct {
    size_t shape[2], count;
    uint8_t *mask;
    bool joins_corners;

    /* What should be found. `areas` is by label. */
    int32_t *labels, objects;
    int64_t *areas;
} picture;

/* Gives the next label to the object at `first`. `pending` has room for every element. */
static void flood(picture *p, size_t first, size_t *pending) {
    const size_t height = p->shape[0], width = p->shape[1];
    size_t count = 0;
    pending[count++] = first;
    p->labels[first] = ++p->objects;
    while (count) {
        size_t at = pending[--count];
        p->areas[p->objects]++;
        for (size_t neighbour = 0; neighbour < 9; neighbour++) {
            /* Before the first row or column, these wrap round to past the last. */
            size_t y = at / width + neighbour / 3 - 1, x = at % width + neighbour % 3 - 1;
            size_t next = y * width + x;
            bool touches = p->joins_corners || neighbour % 2;
            if (touches && y < height && x < width && p->mask[next] && !p->labels[next]) {
                p->labels[next] = p->objects;
                pending[count++] = next;
            }
        }
    }
}

/* At densities near 40% and 60%, objects wind through many tiles. */
static picture make_picture(uint64_t *seed) {
    picture p = {.joins_corners = pick(seed, 0, 1)};
    pick_shape(seed, p.shape);
    p.count = p.shape[0] * p.shape[1];
    p.mask = allocate(p.count);
    p.labels = memset(allocate(p.count * sizeof *p.labels), 0, p.count * sizeof *p.labels);
    p.areas = memset(allocate(p.count * sizeof *p.areas), 0, p.count * sizeof *p.areas);
    size_t percent = pick(seed, 20, 70), *pending = allocate(p.count * sizeof *pending);
    for (size_t i = 0; i < p.count; i++)
        p.mask[i] = pick(seed, 1, 100) <= percent;
    for (size_t i = 0; i < p.count; i++)
        if (p.mask[i] && !p.labels[i])
            flood(&p, i, pending);
    free(pending);
    return p;
}

static clf_job *submit_labelling(const picture *p, const clf_array *src, clf_array *dst,
                                 clf_array *count, uint64_t *seed, unsigned *risks) {
    static const bool every_neighbour[9] = {true, true, true, true, true, true, true, true, true};
    clf_error *error = NULL;
    clf_launch *launch =
        clf_label(src, dst, 2, p->joins_corners ? every_neighbour : NULL, count, &error);
    assert_no_error(error);
    return submit_and_maybe_cancel(launch, seed, risks);
}

static bool measure_areas(const picture *p, const clf_array *labels, uint64_t *seed,
                          unsigned risks) {
    clf_error *error = NULL;
    clf_launch *launch = clf_measure_objects(labels, NULL, CLF_OBJECT_AREA, &error);
    assert_no_error(error);
    clf_job *job = submit_and_maybe_cancel(launch, seed, &risks);
    clf_table *table = clf_job_table(job, &error);
    if (table) {
        size_t rows = clf_table_rows(table);
        assert_int_equal(rows, p->objects);
        int64_t *areas = allocate(p->count * sizeof *areas);
        assert_true(clf_table_column(table, CLF_OBJECT_AREA, 0, 0, rows, areas, NULL));
        assert_memory_equal(areas, p->areas + 1, rows * sizeof *areas);
        free(areas);
    }
    clf_table_release(table);
    clf_job_release(job);
    return succeeded(error, risks);
}

bool run_labelling(clf_fleet *fleet, uint64_t *seed) {
    picture p = make_picture(seed);
    tape from = {.data = (char *)p.mask}, to = {.data = allocate(p.count * sizeof *p.labels)};
    keeping kept = pick_keeping(seed);
    unsigned risks = kept == RESIDENT ? WRITES_RESIDENT : RISKS_NOTHING;
    uint64_t objects = 0;
    clf_array *src = make_input(fleet, seed, CLF_U8, &from, p.shape);
    clf_array *dst = make_output(fleet, kept, CLF_I32, &to, p.shape);
    clf_array *count = clf_array_wrap(fleet, &objects, CLF_U64, 1, (size_t[]){1}, NULL);
    clf_job *job = submit_labelling(&p, src, dst, count, seed, &risks);
    bool is_measured = kept == STREAMED || measure_areas(&p, dst, seed, risks);
    clf_error *error = NULL;
    clf_job_wait(job, &error);
    const int32_t *labels = read_output(dst, kept, &to, &error);
    assert_false(from.overlapped);
    if (labels) {
        assert_int_equal(objects, p.objects);
        assert_memory_equal(labels, p.labels, p.count * sizeof *labels);
    }
    clf_job_release(job);
    clf_array_release(count);
    clf_array_release(dst);
    clf_array_release(src);
    free(to.data);
    free(p.areas);
    free(p.labels);
    free(p.mask);
    return succeeded(error, risks) && is_measured;
}
