#include "images.h"

#include "fault_schedule.h"

void pick_shape(uint64_t *seed, size_t *shape) {
    shape[0] = pick(seed, 16, pick(seed, 0, 7) ? 64 : 900);
    shape[1] = pick(seed, 16, 200);
}

static clf_array *make_array(clf_fleet *fleet, tape *t, array_plan plan) {
    plan.skipped = plan.shape[0] % 4;
    clf_error *error = NULL;
    clf_array *array = keep(fleet, t, plan, &error);
    assert_no_error(error);
    return array;
}

clf_array *make_input(clf_fleet *fleet, uint64_t *seed, clf_type type, tape *t,
                      const size_t *shape) {
    return make_array(fleet, t, (array_plan){pick_keeping(seed), type, 2, shape, .row_axes = 1});
}

clf_array *make_output(clf_fleet *fleet, keeping kept, clf_type type, tape *t,
                       const size_t *shape) {
    return make_array(fleet, t, (array_plan){kept, type, 2, shape, 1, .is_output = true});
}

clf_job *submit_and_maybe_cancel(clf_launch *launch, uint64_t *seed, unsigned *risks) {
    clf_launch_tile(launch, pick(seed, 0, 1) ? pick(seed, 8, 40) : 0);
    clf_error *error = NULL;
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    clf_launch_release(launch);
    if (!pick(seed, 0, 3)) {
        clf_job_wait_for(job, (double)pick(seed, 0, 100) * 1e-3);
        clf_job_cancel(job);
        *risks |= WAS_CANCELLED;
    }
    return job;
}

const void *read_output(clf_array *array, keeping kept, const tape *t, clf_error **error) {
    assert_false(t->overlapped || t->jumps);
    if (*error)
        return NULL;
    return kept == STREAMED ? t->data : clf_array_read(array, error);
}
