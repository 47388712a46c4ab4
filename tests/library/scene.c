#include "scene.h"

#include "layer/faults.h"

scene *open_scene(const char *kinds, bool force_copy) {
    scene *s = allocate(sizeof *s);
    const size_t shape[] = {ELEMENTS};
    *s = (scene){.fleet = open_fleet("all", force_copy, "")};
    for (unsigned a = 0; kinds[a]; a++) {
        s->arrays[a] = kinds[a] == 'r' ? clf_array_resident(s->fleet, CLF_U32, 1, shape, NULL)
                       : kinds[a] == 'n'
                           ? clf_array_new(s->fleet, CLF_U32, 1, shape, NULL)
                           : clf_array_wrap(s->fleet, s->wrapped, CLF_U32, 1, shape, NULL);
        for (unsigned i = 0; i < ELEMENTS; i++)
            s->expected[a][i] = a * ELEMENTS + i;
        reset_array(s, a);
    }
    return s;
}

uint32_t *expected_of(scene *s, const clf_array *array) {
    for (unsigned a = 0; array && a < MOST_ARRAYS; a++)
        if (s->arrays[a] == array)
            return s->expected[a];
    return NULL;
}

clf_job *submit_task(scene *s, clf_task *task, int device, size_t tile) {
    clf_error *error = NULL;
    clf_launch *launch = clf_launch_of(s->fleet, task, &error);
    assert_no_error(error);
    launch->device = device;
    launch->fixed_steps = tile;
    clf_job *job = clf_submit(launch, NULL);
    clf_launch_release(launch);
    return job;
}

void reset_array(scene *s, unsigned a) {
    memcpy(clf_array_write(s->arrays[a], NULL), s->expected[a], sizeof s->expected[a]);
}

void assert_array(scene *s, unsigned a) {
    clf_error *error = NULL;
    const void *data = clf_array_read(s->arrays[a], &error);
    assert_no_error(error);
    assert_memory_equal(data, s->expected[a], sizeof s->expected[a]);
}

void close_scene(scene *s) {
    for (unsigned a = 0; a < MOST_ARRAYS && s->arrays[a]; a++) {
        assert_array(s, a);
        clf_array_release(s->arrays[a]);
    }
    clf_fleet_release(s->fleet);
    assert_int_equal(faults_read().alive, 0);
    free(s);
}
