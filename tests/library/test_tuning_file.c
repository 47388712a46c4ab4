/* Stored and shipped tuning, on devices that are only described. XDG_CACHE_HOME is tests/tuning. */
#include "runtime/tuning/tuning_file.h"
#include "testing.h"

static clf_device *new_device(const char *name, const char *driver, unsigned compute_units) {
    clf_device *device = calloc(1, sizeof *device);
    assert_non_null(device);
    snprintf(device->identity.name, sizeof device->identity.name, "%s", name);
    device->traits = (clf_traits){.shape = CLF_SHAPE_GPU, .compute_units = compute_units};
    snprintf(device->driver, sizeof device->driver, "%s", driver);
    return device;
}

static void a_file_of_version_1_is_found_and_read(void **state) {
    clf_device *device = new_device("Card", "Platform 1.0", 8);
    clf_error *error = NULL;
    json_t *entries = clf_tuning_read(device, &error);
    assert_null(error);
    assert_int_equal(json_array_size(entries), 4);
    const clf_entry *macros = json_array_get(entries, 0), *gain = json_array_get(entries, 2);
    assert_string_equal(json_string_value(json_object_get(clf_entry_defines(macros), "SPIN")), "1");
    unsigned run = 0;
    clf_entry_knob(gain, "run", &run);
    assert_string_equal(clf_entry_subject(gain), "pointwise f32");
    assert_int_equal(run, 1);
    json_decref(entries);
    free(device);
}

static void a_card_with_a_board_name_has_the_file_of_its_drivers_name(void **state) {
    clf_device *device = new_device("Board 6800", "Platform 1.0", 8);
    strcpy(device->identity.chip, "Card");
    json_t *entries = clf_tuning_read(device, NULL);
    assert_int_equal(json_array_size(entries), 4);
    json_decref(entries);
    free(device);
}

static void another_driver_has_another_file(void **state) {
    clf_device *device = new_device("Card", "Platform 1.1", 8);
    clf_error *error = NULL;
    assert_null(clf_tuning_read(device, &error));
    assert_null(error);
    free(device);
}

static size_t count_shipped(const char *name, const char *text) {
    clf_device *device = new_device(name, "Any driver", 1);
    json_t *entries = clf_tuning_read_shipped(device, text);
    size_t count = json_array_size(entries);
    json_decref(entries);
    free(device);
    return count;
}

static void what_is_shipped_goes_by_the_name_of_a_device_whatever_its_driver(void **state) {
    static const char text[] =
        "[{\"format\": \"clfleet tuning\", \"version\": 1, \"device\": \"Card 100\", \"driver\": "
        "\"Old\", \"compute_units\": 8, \"kernels\": \"gpu\", \"entries\": [{\"subject\": \"box\", "
        "\"work\": 1, \"knobs\": {}}]}]";
    assert_int_equal(count_shipped("Card 100", text), 1);
    assert_int_equal(count_shipped("Card 10", text), 0);
}

/* A fault in them would otherwise only make them go unused. */
static void all_that_the_library_ships_can_be_read(void **state) {
    json_t *files = json_load_file(getenv("SHIPPED"), JSON_REJECT_DUPLICATES, NULL);
    assert_true(json_is_array(files));
    char *text = json_dumps(files, 0);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *kernels = json_string_value(json_object_get(file, "kernels"));
        clf_device *device = new_device(json_string_value(json_object_get(file, "device")), "", 1);
        device->traits.shape = strcmp(kernels, "gpu") == 0 ? CLF_SHAPE_GPU : CLF_SHAPE_CPU;
        device->traits.vector_bytes = strcmp(kernels, "wide") == 0 ? 64 : 32;
        json_t *entries = clf_tuning_read_shipped(device, text);
        assert_true(json_equal(entries, json_object_get(file, "entries")));
        json_decref(entries);
        free(device);
    }
    free(text);
    json_decref(files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_of_version_1_is_found_and_read),
        cmocka_unit_test(a_card_with_a_board_name_has_the_file_of_its_drivers_name),
        cmocka_unit_test(another_driver_has_another_file),
        cmocka_unit_test(what_is_shipped_goes_by_the_name_of_a_device_whatever_its_driver),
        cmocka_unit_test(all_that_the_library_ships_can_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
