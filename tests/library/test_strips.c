/* The buffers of a kernel that indexes its arrays itself: their gaps, seeds, merges and pads. */
#include "layer/faults.h"
#include "runtime/data/resident.h"
#include "scene.h"
#include "strips.h"

#include <stdio.h>

#define JOBS 40

static clf_job *submit(scene *s, const strip_work *work, int device, size_t tile) {
    clf_job *job = submit_task(s, new_strip_task(work), device, tile);
    do_strip_work(work, expected_of(s, work->src), expected_of(s, work->table),
                  expected_of(s, work->seed), expected_of(s, work->dst));
    return job;
}

static int random_reach(uint64_t *seed) {
    return pick(seed, 0, 2) ? 0 : (int)pick(seed, 0, 8) - 4;
}

static strip_work random_work(uint64_t *seed, const scene *s) {
    static const clf_access accesses[] = {CLF_WRITE, CLF_ZEROED, CLF_SEEDED, CLF_SEEDED,
                                          CLF_MERGED};
    size_t dst = pick(seed, 0, MOST_ARRAYS - 1);
    const clf_array *others[MOST_ARRAYS - 1];
    for (size_t i = 0; i < COUNT(others); i++)
        others[i] = s->arrays[(dst + 1 + i) % MOST_ARRAYS];
    strip_work work = {.dst = s->arrays[dst]};
    work.src = PICK_FROM(seed, others);
    work.table = PICK_FROM(seed, others);
    work.rows = pick(seed, 0, 2) ? pick(seed, 2, 50) : 1;
    work.steps = work.reading = work.writing = work.width = pick(seed, 5, 60);
    work.table_end = pick(seed, 0, 2) ? ELEMENTS : pick(seed, 1, TABLE_START + TABLE_LENGTH);
    work.src_reach = random_reach(seed);
    work.access = PICK_FROM(seed, accesses);
    work.merge.kind = (clf_merge_kind)pick(seed, 0, CLF_MERGE_CONSTANT);
    work.merge.bytes = sizeof(uint32_t);
    work.merge.constant = (uint32_t)(pick(seed, 0, 3) - 1);
    if (work.access == CLF_SEEDED) {
        work.seed = pick(seed, 0, 2) ? work.dst : PICK_FROM(seed, others);
        work.has_pivot = pick(seed, 0, 1);
    }
    if (pick(seed, 0, 1))
        work.reading = pick(seed, 0, work.width);
    if (work.has_pivot || pick(seed, 0, 1))
        work.writing = pick(seed, 0, work.width - 1);
    if (work.access != CLF_MERGED && !work.has_pivot)
        work.dst_reach = random_reach(seed);
    return work;
}

/* Returns the number of tiles that failed. With faults every device copies, and every job has
 * tiles, so that the calls are made wherever those go. */
static size_t run_random_jobs(uint64_t seed, const char *kinds, const char *faults) {
    scene *s = open_scene(kinds, *faults || seed % 2);
    clf_job *jobs[JOBS];
    size_t failures = 0;
    faults_set(faults);
    for (unsigned i = 0; i < JOBS; i++) {
        strip_work work = random_work(&seed, s);
        int device =
            *faults ? CLF_ANY_DEVICE : (int)pick(&seed, 0, clf_fleet_device_count(s->fleet)) - 1;
        jobs[i] = submit(s, &work, device, *faults || pick(&seed, 0, 1) ? pick(&seed, 3, 20) : 0);
        if (!pick(&seed, 0, 3))
            assert_array(s, (unsigned)pick(&seed, 0, MOST_ARRAYS - 1));
    }
    for (unsigned i = 0; i < JOBS; i++)
        failures += finish(s->fleet, jobs[i], CLF_USAGE_FAILURES);
    faults_set("");
    close_scene(s);
    return failures;
}

static void random_jobs_give_what_they_would_one_at_a_time(void **state) {
    for (uint64_t seed = 1; seed <= 16; seed++)
        assert_int_equal(run_random_jobs(seed, "rrnw", ""), 0);
}

static void a_tile_that_fails_gives_the_same_when_it_is_run_again(void **state) {
    static const char *const calls[] = {"NDRangeKernel", "FillBuffer", "ReadBuffer",
                                        "ReadBufferRect", "WriteBufferRect"};
    for (uint64_t seed = 0; seed < COUNT(calls); seed++) {
        char rule[80];
        snprintf(rule, sizeof rule, "clEnqueue%s at=%d late", calls[seed], 3 + (int)seed);
        assert_true(run_random_jobs(100 + seed, "nnnw", rule) > 0);
    }
}

/* An update of the first 20 columns of a matrix of 50 x 60. */
static strip_work update(const scene *s) {
    return (strip_work){.src = s->arrays[0],
                        .table = s->arrays[1],
                        .dst = s->arrays[2],
                        .seed = s->arrays[2],
                        .rows = 50,
                        .width = 60,
                        .steps = 60,
                        .table_end = ELEMENTS,
                        .reading = 20,
                        .writing = 20,
                        .access = CLF_SEEDED};
}

static void only_the_boxes_move_and_only_what_is_written_comes_back(void **state) {
    scene *s = open_scene("nnn", true);
    strip_work work = update(s);
    work.has_pivot = true;
    work.table_end = TABLE_START + 4;
    clf_job *job = submit(s, &work, 0, 10);
    size_t column = work.rows * sizeof(uint32_t);
    assert_true(clf_job_wait(job, NULL));
    /* Each of six tiles is sent the pivot, and the device is sent the table once. */
    assert_int_equal(clf_job_usage(job, 0, CLF_USAGE_BYTES_IN),
                     (20 + 20 + 6) * column + 4 * sizeof(uint32_t));
    assert_int_equal(finish(s->fleet, job, CLF_USAGE_BYTES_OUT), 20 * column);
    close_scene(s);
}

static void a_slab_has_the_only_copy_of_what_is_written_and_not_of_the_seed(void **state) {
    scene *s = open_scene("nnr", false);
    strip_work work = update(s);
    work.has_pivot = true;
    assert_int_equal(finish(s->fleet, submit(s, &work, 0, 10), CLF_USAGE_BYTES_OUT), 0);
    clf_region all = clf_region_of(work.dst->bytes);
    assert_int_equal(clf_resident_only_on(work.dst->storage, 0, &all),
                     20 * work.rows * sizeof(uint32_t));

    /* A share that writes nothing still finds its seed there, and is sent only the table. */
    work.reading = work.writing = 0;
    assert_int_equal(finish(s->fleet, submit(s, &work, 0, 10), CLF_USAGE_BYTES_IN),
                     TABLE_LENGTH * sizeof(uint32_t));
    close_scene(s);
}

static void count_express_jobs(void *user, clf_log_level level, const char *message) {
    *(_Atomic size_t *)user += strstr(message, "goes express") != NULL;
}

static void an_express_job_may_have_a_wider_seed_or_read_past_an_end(void **state) {
    for (int variant = 0; variant < 6; variant++) {
        bool is_resident = variant % 2;
        scene *s = open_scene(is_resident ? "rrr" : "nnn", false);
        strip_work work = update(s);
        work.has_pivot = true;
        work.rows = is_resident ? work.rows : 1;
        work.src_reach = is_resident ? 0 : -2;
        int device = variant / 2;
        finish(s->fleet, submit(s, &work, device, 0), CLF_USAGE_TILES);
        _Atomic size_t express = 0;
        clf_fleet_on_log(s->fleet, CLF_LOG_DEBUG, count_express_jobs, &express);
        for (size_t writing = 0; writing < 3; writing++) {
            work.writing = 10 * writing;
            finish(s->fleet, submit(s, &work, device, 0), CLF_USAGE_TILES);
        }
        close_scene(s);
        assert_int_equal(express, 3);
    }
}

static void a_write_outside_the_array_fails_the_job_and_delivers_nothing(void **state) {
    for (int variant = 0; variant < 12; variant++) {
        scene *s = open_scene("rnw", false);
        strip_work work = update(s);
        work.rows = variant % 2 ? work.rows : 1;
        work.writing = work.width;
        work.dst_reach = variant / 2 % 2 ? 2 : -3;
        int device = variant / 4;
        finish(s->fleet, submit(s, &work, device, 0), CLF_USAGE_TILES);
        uint32_t before[ELEMENTS];
        memcpy(before, s->wrapped, sizeof before);

        work.strays = true;
        clf_job *job = submit(s, &work, device, work.steps);
        clf_error *error = NULL;
        char message[80] = "before the start of `dst`, at byte -12:";
        size_t size = work.rows * work.width * sizeof(uint32_t);
        if (work.dst_reach > 0)
            snprintf(message, sizeof message,
                     "past the end of `dst`, at byte %zu of its %zu:", size, size);
        assert_false(clf_job_wait(job, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, message);
        assert_int_equal(clf_job_usage(job, (unsigned)device, CLF_USAGE_FAILURES), 0);
        clf_job_release(job);
        assert_memory_equal(s->wrapped, before, sizeof before);
        assert_null(clf_array_read(s->arrays[2], NULL));
        reset_array(s, 2);
        close_scene(s);
    }
}

static clf_task *make_shorter_task(const clf_launch *launch, clf_error **error) {
    const clf_operand *operands = launch->task->operands;
    strip_work work = {
        &operands[0].array, &operands[1].array, &operands[3].array,    .rows = 1,
        .width = 5,         .steps = 5,         .table_end = ELEMENTS, .access = CLF_WRITE};
    return clf_task_seal(new_strip_task(&work), launch->fleet, error);
}

static void only_a_joint_that_refuses_the_usual_task_gets_another(void **state) {
    scene *s = open_scene("nnn", false);
    strip_work work = update(s);
    clf_launch *launch = clf_launch_of(s->fleet, new_strip_task(&work), NULL);
    launch->make_joint_task = make_shorter_task;
    for (int variant = 0; variant < 4; variant++) {
        bool is_joint = variant % 2, is_refused = variant / 2;
        launch->task->joint_refusal = is_refused ? "it can't be shared" : NULL;
        clf_task *task = (is_joint ? clf_launch_joint_task : clf_launch_task)(launch, NULL);
        assert_int_equal(task->steps, is_joint && is_refused ? 5 : work.steps);
        clf_task_release(task);
    }
    assert_int_equal(launch->task->steps, work.steps);
    clf_launch_release(launch);
    close_scene(s);
}

static void merging_gives_what_one_copy_would_at_every_width(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        clf_merge merge = {.kind = (clf_merge_kind)(round % (CLF_MERGE_CONSTANT + 1)),
                           .bytes = 1U << pick(&seed, 0, 3)};
        unsigned spare = 64 - 8 * merge.bytes;
        uint64_t a = 0, b = 0;
        for (unsigned i = 0; i < merge.bytes; i++) {
            a = a << 8 | pick(&seed, 0, 255);
            b = b << 8 | pick(&seed, 0, 255);
        }
        merge.constant = b;
        bool is_less = (int64_t)(a << spare) < (int64_t)(b << spare);
        const uint64_t results[] = {a + b,           a < b ? a : b,   a < b ? b : a,
                                    is_less ? a : b, is_less ? b : a, (a & b),
                                    a | b,           a ^ b,           b};
        /* The first element of the copy is left as it starts. Neither is aligned. */
        char array[17], copy[17];
        clf_merge_start(merge, copy + 1, (size_t)2 * merge.bytes);
        memcpy(copy + 1 + merge.bytes, &b, merge.bytes);
        memcpy(mempcpy(array + 1, &a, merge.bytes), &a, merge.bytes);
        clf_merge_into(merge, array + 1, copy + 1, (size_t)2 * merge.bytes);
        assert_memory_equal(array + 1, &a, merge.bytes);
        assert_memory_equal(array + 1 + merge.bytes, &results[merge.kind], merge.bytes);
    }
}

/* An argument picks tests by name, since real devices can run only those that inject no fault. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_jobs_give_what_they_would_one_at_a_time),
        cmocka_unit_test(a_tile_that_fails_gives_the_same_when_it_is_run_again),
        cmocka_unit_test(only_the_boxes_move_and_only_what_is_written_comes_back),
        cmocka_unit_test(a_slab_has_the_only_copy_of_what_is_written_and_not_of_the_seed),
        cmocka_unit_test(an_express_job_may_have_a_wider_seed_or_read_past_an_end),
        cmocka_unit_test(a_write_outside_the_array_fails_the_job_and_delivers_nothing),
        cmocka_unit_test(only_a_joint_that_refuses_the_usual_task_gets_another),
        cmocka_unit_test(merging_gives_what_one_copy_would_at_every_width),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
