/* Jobs on regions with gaps: their transfers, their order, and where their data is current. */
#include "blocks.h"
#include "layer/faults.h"
#include "scene.h"

#include <stdio.h>

#define JOBS 40

static scene *open_mixed_scene(void) {
    return open_scene("rrnw", false);
}

static clf_job *submit(scene *s, const block_work *work, int device, size_t tile) {
    clf_job *job = submit_task(s, new_block_task(work), device, tile);
    do_block_work(work, expected_of(s, work->src.array), expected_of(s, work->seed.array),
                  expected_of(s, work->dst.array));
    return job;
}

static block_layout random_layout(uint64_t *seed, const clf_array *array, const size_t *counts) {
    block_layout layout = {.array = array};
    bool has_gaps = pick(seed, 0, 4);
    size_t extent = counts[0];
    for (unsigned axis = 1; axis < BLOCK_AXES; axis++) {
        layout.pitches[axis - 1] = extent + (has_gaps ? pick(seed, 0, 1) * pick(seed, 1, 12) : 0);
        extent += (counts[axis] - 1) * layout.pitches[axis - 1];
    }
    layout.offset =
        ELEMENTS - extent - pick(seed, 0, 1) * pick(seed, 0, clf_min(ELEMENTS - extent, 600));
    return layout;
}

static bool shares_elements(const block_work *work, const block_layout *input) {
    bool is_read[ELEMENTS] = {0}, shares = false;
    for (size_t n = 0; input->array == work->dst.array && n < block_elements(work); n++)
        is_read[block_element(work, input, n)] = true;
    for (size_t n = 0; n < block_elements(work); n++)
        shares |= is_read[block_element(work, &work->dst, n)];
    return shares;
}

static block_work random_work(uint64_t *seed, const scene *s) {
    static const clf_access accesses[] = {CLF_WRITE, CLF_ZEROED, CLF_SEEDED, CLF_SEEDED,
                                          CLF_MERGED};
    block_work work = {.counts = {pick(seed, 1, 9), pick(seed, 1, 5), pick(seed, 1, 3),
                                  pick(seed, 1, 2), pick(seed, 1, CLF_MAX_BOXES)},
                       .cut = (unsigned)pick(seed, 0, BLOCK_AXES - 1),
                       .access = PICK_FROM(seed, accesses),
                       .salt = (uint32_t)pick(seed, 0, 1000)};
    work.src = random_layout(seed, PICK_FROM(seed, s->arrays), work.counts);
    work.dst = random_layout(seed, PICK_FROM(seed, s->arrays), work.counts);
    if (work.access == CLF_SEEDED && pick(seed, 0, 1))
        work.seed = random_layout(seed, PICK_FROM(seed, s->arrays), work.counts);
    if (shares_elements(&work, &work.seed))
        work.seed.array = NULL;
    return work;
}

/* Returns how many of the jobs read and wrote one array. */
static size_t run_random_jobs(uint64_t seed) {
    scene *s = open_mixed_scene();
    clf_job *jobs[JOBS];
    size_t within_one = 0;
    for (unsigned count = 0; count < JOBS;) {
        block_work work = random_work(&seed, s);
        if (shares_elements(&work, &work.src)) {
            clf_error *error = NULL;
            assert_null(clf_launch_of(s->fleet, new_block_task(&work), &error));
            assert_error(&error, CLF_ERROR_ARGUMENT, "`src` and `dst` overlap");
            continue;
        }
        int device = (int)pick(&seed, 0, clf_fleet_device_count(s->fleet)) - 1;
        jobs[count++] = submit(s, &work, device, pick(&seed, 0, 2));
        within_one += work.src.array == work.dst.array;
        if (!pick(&seed, 0, 20))
            assert_array(s, (unsigned)pick(&seed, 0, MOST_ARRAYS - 1));
    }
    for (unsigned i = 0; i < JOBS; i++)
        finish(s->fleet, jobs[i], CLF_USAGE_TILES);
    close_scene(s);
    return within_one;
}

static void random_jobs_give_what_they_would_one_at_a_time(void **state) {
    size_t within_one = 0;
    for (uint64_t seed = 1; seed <= 25; seed++)
        within_one += run_random_jobs(seed);
    assert_true(within_one > 25);
}

/* Columns of a matrix of 50 x 60. */
static block_work columns(const clf_array *src, const clf_array *dst, size_t first, size_t count,
                          clf_access access) {
    return (block_work){.src = {src, first, {60, 3000, 3000, 3000}},
                        .dst = {dst, first, {60, 3000, 3000, 3000}},
                        .counts = {count, 50, 1, 1, 1},
                        .cut = 1,
                        .access = access,
                        .salt = 7};
}

static void only_a_resident_region_moves_and_only_once(void **state) {
    scene *s = open_mixed_scene();
    block_work narrow = columns(s->arrays[0], s->arrays[1], 10, 5, CLF_WRITE);
    block_work wide = columns(s->arrays[0], s->arrays[1], 8, 12, CLF_WRITE);
    block_work back = columns(s->arrays[1], s->arrays[2], 0, 10, CLF_WRITE);
    size_t column = 50 * sizeof(uint32_t);
    assert_int_equal(finish(s->fleet, submit(s, &narrow, 0, 0), CLF_USAGE_BYTES_IN), 5 * column);
    assert_int_equal(finish(s->fleet, submit(s, &narrow, 0, 0), CLF_USAGE_BYTES_IN), 0);
    assert_int_equal(finish(s->fleet, submit(s, &wide, 0, 0), CLF_USAGE_BYTES_IN), 7 * column);
    clf_job *job = submit(s, &back, 1, 0);
    assert_true(clf_job_wait(job, NULL));
    assert_int_equal(clf_job_usage(job, 0, CLF_USAGE_BYTES_OUT), 2 * column);
    clf_job_release(job);
    close_scene(s);
}

static void bands_side_by_side_each_move_as_one_rectangle(void **state) {
    scene *s = open_mixed_scene();
    for (size_t band = 0; band < 3; band++) {
        block_work work = columns(s->arrays[2], s->arrays[0], 20 * band, 8, CLF_WRITE);
        finish(s->fleet, submit(s, &work, 0, 0), CLF_USAGE_TILES);
    }
    faults_set("clEnqueueReadBufferRect delay=1e-9;clEnqueueReadBuffer delay=1e-9");
    assert_array(s, 0);
    assert_int_equal(faults_read().fired, 2 * 3); /* A band's last row goes by itself. */
    faults_set("");
    close_scene(s);
}

static void gaps_are_closed_even_if_no_memory_can_be_pinned(void **state) {
    scene *s = open_mixed_scene();
    block_work work = columns(s->arrays[1], s->arrays[0], 3, 40, CLF_WRITE);
    faults_set("clEnqueueMapBuffer");
    assert_int_equal(finish(s->fleet, submit(s, &work, 0, 0), CLF_USAGE_FAILURES), 0);
    assert_array(s, 0);
    assert_true(faults_read().fired > 0);
    assert_null(s->fleet->devices[0].slab_lane.unpinned_staging);
    faults_set("");
    close_scene(s);
}

static void a_job_waits_only_for_those_that_share_a_byte_with_it(void **state) {
    scene *s = open_mixed_scene();
    block_work left = columns(s->arrays[2], s->arrays[3], 0, 30, CLF_SEEDED);
    block_work right = columns(s->arrays[2], s->arrays[3], 30, 30, CLF_SEEDED);
    block_work middle = columns(s->arrays[2], s->arrays[3], 29, 2, CLF_SEEDED);
    faults_set("clEnqueueNDRangeKernel device=0 held");
    clf_job *held = submit(s, &left, 0, 0), *apart = submit(s, &right, 1, 0);
    clf_job *behind = submit(s, &middle, 1, 0);
    finish(s->fleet, apart, CLF_USAGE_TILES);
    assert_false(clf_job_wait_for(behind, 0.05));
    faults_set("");
    finish(s->fleet, held, CLF_USAGE_TILES);
    finish(s->fleet, behind, CLF_USAGE_TILES);
    close_scene(s);
}

static void a_failure_marks_only_the_region_that_was_to_be_written(void **state) {
    scene *s = open_mixed_scene();
    block_work left = columns(s->arrays[2], s->arrays[0], 0, 30, CLF_WRITE);
    block_work right = columns(s->arrays[0], s->arrays[1], 30, 30, CLF_WRITE);
    faults_set("clEnqueueNDRangeKernel");
    clf_job *failed = submit(s, &left, 0, 0);
    assert_false(clf_job_wait(failed, NULL));
    clf_job_release(failed);
    faults_set("");
    finish(s->fleet, submit(s, &right, 1, 0), CLF_USAGE_TILES);
    assert_null(clf_array_read(s->arrays[0], NULL));
    finish(s->fleet, submit(s, &left, 1, 0), CLF_USAGE_TILES);
    close_scene(s);
}

static void a_rectangle_that_fails_to_upload_is_sent_to_another_device(void **state) {
    static const char *const manners[] = {"", "late", "status=-4"};
    for (size_t i = 0; i < COUNT(manners) * 2; i++) {
        char rule[80];
        snprintf(rule, sizeof rule, "clEnqueueWriteBufferRect at=%zu %s", 1 + i % 2,
                 manners[i / 2]);
        scene *s = open_mixed_scene();
        block_work work = columns(s->arrays[0], s->arrays[1], 3, 40, CLF_ZEROED);
        faults_set(rule);
        assert_int_equal(finish(s->fleet, submit(s, &work, CLF_ANY_DEVICE, 5), CLF_USAGE_FAILURES),
                         1);
        faults_set("");
        close_scene(s);
    }
}

static void a_rectangle_that_fails_to_download_is_an_error_and_is_kept(void **state) {
    for (int late = 0; late < 2; late++) {
        scene *s = open_mixed_scene();
        block_work work = columns(s->arrays[2], s->arrays[0], 3, 40, CLF_WRITE);
        finish(s->fleet, submit(s, &work, 0, 0), CLF_USAGE_TILES);
        faults_set(late ? "clEnqueueReadBufferRect late" : "clEnqueueReadBufferRect");
        clf_error *error = NULL;
        assert_null(clf_array_read(s->arrays[0], &error));
        assert_error(&error, CLF_ERROR_DEVICE, "the only copy");
        faults_set("");
        close_scene(s);
    }
}

/* Each of these runs is cut by the end of a staging slot, or is many of them. */
static void boxes_that_are_larger_than_the_staging_arrive_whole(void **state) {
    static const size_t shapes[][2] = {{1100000, 2}, {700, 3000}};
    const size_t elements = 2400000;
    clf_fleet *fleet = open_fleet("0", false, "");
    uint32_t *expected = allocate(2 * elements * sizeof *expected);
    for (size_t i = 0; i < COUNT(shapes) * 2; i++) {
        clf_array *arrays[2];
        for (size_t a = 0; a < 2; a++) {
            arrays[a] =
                (i % 2 ? clf_array_new : clf_array_resident)(fleet, CLF_U32, 1, &elements, NULL);
            uint32_t *data = clf_array_write(arrays[a], NULL);
            for (size_t n = 0; n < elements; n++)
                data[n] = expected[a * elements + n] = (uint32_t)(n * (a + 2));
        }
        size_t run = shapes[i / 2][0];
        block_work work = {.src = {arrays[0], 5, {run + 7, elements, elements, elements}},
                           .dst = {arrays[1], 90, {run + 33, elements, elements, elements}},
                           .counts = {run, shapes[i / 2][1], 1, 1, 1},
                           .cut = 2,
                           .access = CLF_ZEROED};
        clf_launch *launch = clf_launch_of(fleet, new_block_task(&work), NULL);
        run_launch(fleet, launch, CLF_USAGE_TILES);
        do_block_work(&work, expected, NULL, expected + elements);
        assert_memory_equal(clf_array_read(arrays[1], NULL), expected + elements,
                            elements * sizeof *expected);
        clf_launch_release(launch);
        clf_array_release(arrays[0]);
        clf_array_release(arrays[1]);
    }
    free(expected);
    clf_fleet_release(fleet);
}

/* An argument picks tests by name, since real devices can run only those that inject no fault. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_jobs_give_what_they_would_one_at_a_time),
        cmocka_unit_test(boxes_that_are_larger_than_the_staging_arrive_whole),
        cmocka_unit_test(only_a_resident_region_moves_and_only_once),
        cmocka_unit_test(bands_side_by_side_each_move_as_one_rectangle),
        cmocka_unit_test(gaps_are_closed_even_if_no_memory_can_be_pinned),
        cmocka_unit_test(a_job_waits_only_for_those_that_share_a_byte_with_it),
        cmocka_unit_test(a_failure_marks_only_the_region_that_was_to_be_written),
        cmocka_unit_test(a_rectangle_that_fails_to_upload_is_sent_to_another_device),
        cmocka_unit_test(a_rectangle_that_fails_to_download_is_an_error_and_is_kept),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
