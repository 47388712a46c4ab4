/* How readers and writers are called, and what their failure does. */
#include "support.h"

#include <semaphore.h>

#define HEIGHT ((size_t)300)
#define WIDTH ((size_t)64)
#define ROW_BYTES (WIDTH * sizeof(float))

static const size_t shape[] = {HEIGHT, WIDTH};

typedef struct {
    clf_fleet *fleet;
    tape in, out;
    clf_array *src, *dst;
} streams;

static int set_up(void **state) {
    streams *s = *state = allocate(sizeof *s);
    s->fleet = open_fleet("all", false, "");
    s->in = (tape){.data = allocate(HEIGHT * ROW_BYTES), .row_bytes = ROW_BYTES};
    s->out = (tape){.data = allocate(HEIGHT * ROW_BYTES), .row_bytes = ROW_BYTES};
    s->src = clf_array_from_reader(s->fleet, read_tape, &s->in, 1, CLF_F32, 2, shape, NULL);
    s->dst = clf_array_to_writer(s->fleet, write_tape, &s->out, 1, CLF_F32, 2, shape, NULL);
    return 0;
}

static int tear_down(void **state) {
    streams *s = *state;
    clf_array_release(s->src);
    clf_array_release(s->dst);
    clf_fleet_release(s->fleet);
    free(s->in.data);
    free(s->out.data);
    free(s);
    return 0;
}

static void every_row_passes_once_in_order_one_call_at_a_time(void **state) {
    streams *s = *state;
    finish(s->fleet, submit_blur(s->src, s->dst, 4, CLF_BORDER_MIRROR, 3), CLF_USAGE_TILES);
    for (int i = 0; i < 2; i++) {
        const tape *t = i ? &s->out : &s->in;
        assert_int_equal(t->rows_moved, HEIGHT);
        assert_int_equal(t->jumps, 0);
        assert_false(t->overlapped);
    }
}

static void wrap_jumps_only_for_the_far_edges_even_with_thin_tiles(void **state) {
    streams *s = *state;
    finish(s->fleet, submit_blur(s->src, s->dst, 4, CLF_BORDER_WRAP, 1), CLF_USAGE_TILES);
    assert_int_equal(s->in.rows_moved, HEIGHT + 32);
    assert_int_equal(s->in.jumps, 3);
    assert_int_equal(s->out.jumps, 0);
}

static void a_failed_writer_is_not_called_again(void **state) {
    streams *s = *state;
    s->out.fail_at = 105;
    clf_error *error = NULL;
    clf_job *job = submit_blur(s->src, s->dst, 4, CLF_BORDER_REFLECT, 10);
    assert_false(clf_job_wait(job, &error));
    assert_error(&error, CLF_ERROR_STREAM, "writer failed at row 100");
    assert_int_equal(s->out.next_row, 110);
    clf_job_release(job);
}

static void a_failure_reaches_whatever_reads_its_output(void **state) {
    streams *s = *state;
    s->in.fail_at = 100;
    clf_error *error = NULL;
    clf_array *a = clf_array_like(s->src, NULL), *b = clf_array_like(s->src, NULL);
    clf_job_release(submit_blur(s->src, a, 4, CLF_BORDER_REFLECT, 10));
    clf_job *dependent = submit_blur(a, b, 4, CLF_BORDER_REFLECT, 0);
    assert_false(clf_job_wait(dependent, &error));
    assert_error(&error, CLF_ERROR_STREAM, "reader failed");
    assert_null(clf_array_read(b, &error));
    assert_error(&error, CLF_ERROR_STREAM, "reader failed");
    clf_job_release(dependent);

    /* New contents, from the host or from a job, clear the mark. */
    assert_non_null(clf_array_write(a, NULL));
    finish(s->fleet, submit_blur(a, b, 4, CLF_BORDER_REFLECT, 0), CLF_USAGE_TILES);
    assert_non_null(clf_array_read(b, NULL));
    clf_array_release(a);
    clf_array_release(b);
}

static bool read_when_told(void *user, size_t first, size_t count, void *rows) {
    memset(rows, 0, count * ROW_BYTES);
    return first > 0 || sem_wait(user) == 0;
}

/* If the second job waited for the first, this would never end. */
static void an_independent_job_passes_one_that_is_stuck(void **state) {
    streams *s = *state;
    sem_t go;
    sem_init(&go, 0, 0);
    clf_array *slow =
        clf_array_from_reader(s->fleet, read_when_told, &go, 1, CLF_F32, 2, shape, NULL);
    clf_array *other = clf_array_like(slow, NULL);
    clf_job *stuck = submit_blur(slow, other, 4, CLF_BORDER_REFLECT, 0);
    finish(s->fleet, submit_blur(s->src, s->dst, 4, CLF_BORDER_REFLECT, 0), CLF_USAGE_TILES);
    assert_int_equal(s->out.rows_moved, HEIGHT);
    sem_post(&go);
    assert_int_equal(finish(s->fleet, stuck, CLF_USAGE_STEPS), HEIGHT);
    clf_array_release(slow);
    clf_array_release(other);
    sem_destroy(&go);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_row_passes_once_in_order_one_call_at_a_time),
        TEST(wrap_jumps_only_for_the_far_edges_even_with_thin_tiles),
        TEST(a_failed_writer_is_not_called_again),
        TEST(a_failure_reaches_whatever_reads_its_output),
        TEST(an_independent_job_passes_one_that_is_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
