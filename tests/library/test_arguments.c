/* Wrong calls are refused, with a message that names the cause. */
#include "support.h"

#include <math.h>

static const size_t shape[] = {8, 8, 8};
static const double sigma[] = {0, 1, 1};

static void bad_arrays_are_refused(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_error *error = NULL;
    float data[2];
    assert_null(clf_array_new(fleet, (clf_type)10, 3, shape, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not an element type");
    assert_null(clf_array_new(fleet, CLF_U8, 9, shape, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "1 to 8 axes");
    assert_null(clf_array_new(fleet, CLF_U8, 2, (size_t[]){SIZE_MAX / 2 + 1, 2}, &error));
    assert_error(&error, CLF_ERROR_UNSUPPORTED, "at most 2^56 bytes");
    assert_null(clf_array_resident(fleet, CLF_U8, 1, (size_t[]){(size_t)1 << 55}, &error));
    assert_error(&error, CLF_ERROR_MEMORY, "host memory");
    assert_null(clf_array_wrap(fleet, (char *)data + 1, CLF_F32, 1, (size_t[]){1}, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not aligned for f32");

    clf_array *array = clf_array_new(fleet, CLF_U8, 3, shape, NULL);
    assert_null(clf_array_view(array, 5, SIZE_MAX, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "ends past");
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void assert_refused(clf_array *src, clf_array *dst, const double *sigmas, clf_code code,
                           const char *message_part) {
    clf_error *error = NULL;
    assert_null(clf_gaussian(src, dst, sigmas, CLF_BORDER_REFLECT, &error));
    assert_error(&error, code, message_part);
}

static void bad_launches_are_refused(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, ""), *other = open_fleet("auto", false, "");
    clf_array *a = clf_array_new(fleet, CLF_U8, 3, shape, NULL), *b = clf_array_like(a, NULL);
    clf_array *alias = clf_array_wrap(fleet, clf_array_write(a, NULL), CLF_U8, 3, shape, NULL);
    clf_array *part = clf_array_view(b, 0, 7, NULL);
    clf_array *foreign = clf_array_new(other, CLF_U8, 3, shape, NULL);
    clf_array *reader = clf_array_from_reader(fleet, read_tape, NULL, 1, CLF_U8, 3, shape, NULL);
    clf_array *writer = clf_array_to_writer(fleet, write_tape, NULL, 2, CLF_U8, 3, shape, NULL);

    assert_refused(a, b, (double[]){0, -1, 1}, CLF_ERROR_ARGUMENT, "sigma");
    assert_refused(a, b, (double[]){0, NAN, 1}, CLF_ERROR_ARGUMENT, "sigma");
    assert_refused(a, b, (double[]){0, 1, CLF_MAX_SIGMA + 1}, CLF_ERROR_ARGUMENT, "sigma");
    assert_refused(a, part, sigma, CLF_ERROR_ARGUMENT, "differ in shape");
    assert_refused(a, alias, sigma, CLF_ERROR_ARGUMENT, "overlap");
    assert_refused(a, foreign, sigma, CLF_ERROR_ARGUMENT, "different fleet");
    assert_refused(a, reader, sigma, CLF_ERROR_ARGUMENT, "cannot be written");
    assert_refused(writer, a, sigma, CLF_ERROR_ARGUMENT, "cannot be read");

    clf_array *arrays[] = {a, b, alias, part, foreign, reader, writer};
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(other);
    clf_fleet_release(fleet);
}

static void the_first_error_survives_a_run_of_calls(void **state) {
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open("quick", &error);
    clf_fleet_device_memory(fleet, 1);
    clf_array *src = clf_array_new(fleet, CLF_U8, 3, shape, &error);
    clf_array *dst = clf_array_like(src, &error);
    clf_launch *launch = clf_gaussian(src, dst, sigma, CLF_BORDER_REFLECT, &error);
    clf_launch_tile(launch, 1);
    assert_false(clf_job_wait(clf_submit(launch, &error), &error));
    assert_null(clf_array_read(dst, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "'quick'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arrays_are_refused),
        cmocka_unit_test(bad_launches_are_refused),
        cmocka_unit_test(the_first_error_survives_a_run_of_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
