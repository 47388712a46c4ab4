/* A fleet with some arrays of u32, beside what each should hold. */
#ifndef TESTS_LIBRARY_SCENE_H
#define TESTS_LIBRARY_SCENE_H

#include "runtime/launch.h"
#include "support.h"

#define ELEMENTS 3000
#define MOST_ARRAYS 4

typedef struct {
    clf_fleet *fleet;
    clf_array *arrays[MOST_ARRAYS];
    uint32_t expected[MOST_ARRAYS][ELEMENTS], wrapped[ELEMENTS];
} scene;

/* `kinds` has a letter for each array: r if it is resident, n if it is the fleet's, or for at most
 * one, w if it is wrapped. */
scene *open_scene(const char *kinds, bool force_copy);

/* NULL if the array is not the scene's. */
uint32_t *expected_of(scene *s, const clf_array *array);

/* Seals the task, and takes it over. `device` may be CLF_ANY_DEVICE, and `tile` 0. */
clf_job *submit_task(scene *s, clf_task *task, int device, size_t tile);

/* Gives an array what it should hold. */
void reset_array(scene *s, unsigned a);

void assert_array(scene *s, unsigned a);

/* Checks every array, and that the fleet leaves no OpenCL object behind. */
void close_scene(scene *s);

#endif
