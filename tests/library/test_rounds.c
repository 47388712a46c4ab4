/* Jobs of several rounds, which have tables, and use the caller's differently in each. */
#include "blocks.h"
#include "layer/faults.h"
#include "runtime/tiles/accumulator.h"
#include "scene.h"

#include <stdio.h>

#define MOST_ROUNDS 4

/* The arrays that a round can name. */
enum {
    A,
    B,
    TABLE,
    ARRAYS
};

typedef struct {
    unsigned src, dst;
    clf_access access;
} round_plan;

/* The first task has no steps. It reads A, and writes B: in a later round, or by its accumulator.
 */
typedef struct {
    clf_task task;
    round_plan rounds[MOST_ROUNDS]; /* They end at one whose access is CLF_READ. */
} script;

typedef struct {
    clf_accumulator accumulator;
    const round_plan *next;
    clf_array arrays[ARRAYS];
} player;

static block_work work_of(round_plan round, const clf_array *arrays) {
    return (block_work){.src = {&arrays[round.src], 0, {ELEMENTS, ELEMENTS, ELEMENTS, ELEMENTS}},
                        .dst = {&arrays[round.dst], 0, {ELEMENTS, ELEMENTS, ELEMENTS, ELEMENTS}},
                        .counts = {ELEMENTS, 1, 1, 1, 1},
                        .access = round.access,
                        .salt = 5};
}

static bool play_next(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                      clf_error **error) {
    player *own = (player *)accumulator;
    clf_fleet *fleet = own->arrays[A].storage->fleet;
    if (!task->steps && !clf_accumulator_new_table(accumulator, fleet, CLF_U32, ELEMENTS,
                                                   &own->arrays[TABLE], error))
        return false;
    if (!task->steps && task->operands[B].accumulated)
        memset(clf_accumulated_data(&task->operands[B]), 1, ELEMENTS * sizeof(uint32_t));
    if (own->next->access == CLF_READ)
        return true;
    block_work work = work_of(*own->next++, own->arrays);
    *continuation = clf_task_seal(new_block_task(&work), fleet, error);
    return *continuation != NULL;
}

static clf_accumulator *new_player(const clf_task *task, clf_error **error) {
    player *own = allocate(sizeof *own);
    *own = (player){{.close = play_next},
                    ((const script *)task)->rounds,
                    {task->operands[A].array, task->operands[B].array}};
    return &own->accumulator;
}

static clf_launch *launch_rounds(scene *s, const round_plan *rounds, bool writes_a) {
    script *op = allocate(sizeof *op);
    *op = (script){.task = {.grain = 1,
                            .operand_count = 2,
                            .operands = {{"a", *s->arrays[A], CLF_READ, .untiled = true,
                                          .written_later = writes_a},
                                         {"b", *s->arrays[B], CLF_WRITE, .untiled = true}},
                            .new_accumulator = new_player,
                            .needs_continuation = true}};
    memcpy(op->rounds, rounds, sizeof op->rounds);
    clf_error *error = NULL;
    clf_launch *launch = clf_launch_of(s->fleet, &op->task, &error);
    assert_no_error(error);
    return launch;
}

static void expect(scene *s, const round_plan *rounds) {
    memset(s->expected[TABLE], 0, sizeof s->expected[TABLE]);
    for (; rounds->access != CLF_READ; rounds++) {
        block_work work = work_of(*rounds, (clf_array[ARRAYS]){0});
        do_block_work(&work, s->expected[rounds->src], NULL, s->expected[rounds->dst]);
    }
}

/* Each array is read in one round and written in another, and the table starts as zeros. */
static const round_plan circle[MOST_ROUNDS] = {
    {A, TABLE, CLF_SEEDED}, {TABLE, B, CLF_WRITE}, {B, A, CLF_SEEDED}};

static void each_round_has_its_own_access_and_each_job_its_own_table(void **state) {
    for (size_t variant = 0; variant < 4; variant++) {
        scene *s = open_scene(variant % 2 ? "rr" : "nn", false);
        clf_launch *launch = launch_rounds(s, circle, true);
        launch->fixed_steps = variant / 2 * 350;
        for (int job = 0; job < 5; job++) {
            clf_job_release(clf_submit(launch, NULL));
            expect(s, circle);
        }
        clf_launch_release(launch);
        close_scene(s);
    }
}

static void a_round_reads_what_the_accumulator_wrote_before_it(void **state) {
    static const round_plan fill[MOST_ROUNDS] = {{A, B, CLF_WRITE}};
    static const round_plan back[MOST_ROUNDS] = {{B, A, CLF_WRITE}};
    scene *s = open_scene("rr", false);
    clf_launch *first = launch_rounds(s, fill, false), *second = launch_rounds(s, back, true);
    second->task->operands[B].accumulated = true;
    first->device = second->device = 0;
    run_launch(s->fleet, first, CLF_USAGE_TILES);
    run_launch(s->fleet, second, CLF_USAGE_TILES);
    memset(s->expected[B], 1, sizeof s->expected[B]);
    expect(s, back);
    clf_launch_release(first);
    clf_launch_release(second);
    close_scene(s);
}

static void a_round_cannot_write_what_the_job_only_reads(void **state) {
    scene *s = open_scene("rr", false);
    clf_launch *launch = launch_rounds(s, circle, false);
    clf_job *job = clf_submit(launch, NULL);
    clf_error *error = NULL;
    assert_false(clf_job_wait(job, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "would write `dst`, which the job did not declare");
    reset_array(s, B);
    clf_job_release(job);
    clf_launch_release(launch);
    close_scene(s);
}

static void a_failure_in_any_round_marks_every_output_until_it_is_written(void **state) {
    for (unsigned round = 1; round <= 3; round++) {
        scene *s = open_scene("rr", false);
        clf_launch *launch = launch_rounds(s, circle, true);
        launch->device = 0;
        launch->fixed_steps = ELEMENTS;
        char rule[64];
        snprintf(rule, sizeof rule, "clEnqueueNDRangeKernel at=%u", round);
        faults_set(rule);
        clf_job *job = clf_submit(launch, NULL);
        assert_false(clf_job_wait(job, NULL));
        clf_job_release(job);
        faults_set("");
        assert_null(clf_array_read(s->arrays[A], NULL));
        assert_null(clf_array_read(s->arrays[B], NULL));

        /* B is still marked when the next job starts, which writes it and then reads it. */
        reset_array(s, A);
        run_launch(s->fleet, launch, CLF_USAGE_TILES);
        expect(s, circle);
        clf_launch_release(launch);
        close_scene(s);
    }
}

/* An argument picks tests by name, since real devices can run only those that inject no fault. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_has_its_own_access_and_each_job_its_own_table),
        cmocka_unit_test(a_round_reads_what_the_accumulator_wrote_before_it),
        cmocka_unit_test(a_round_cannot_write_what_the_job_only_reads),
        cmocka_unit_test(a_failure_in_any_round_marks_every_output_until_it_is_written),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
