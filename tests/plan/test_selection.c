#include "plan/selection.h"
#include "testing.h"

static const clf_traits machine[] = {
    {.kind = CLF_DEVICE_CPU, .platform = 0, .emulated = true},
    {.kind = CLF_DEVICE_GPU, .platform = 1},
    {.kind = CLF_DEVICE_CPU, .platform = 2},
    {.kind = CLF_DEVICE_CPU, .platform = 2},
    {.kind = CLF_DEVICE_CPU, .platform = 3},
    {.kind = CLF_DEVICE_SIMULATOR, .platform = 4, .emulated = true},
    {.kind = CLF_DEVICE_GPU, .platform = 5},
};

static void selectors_name_their_devices(void **state) {
    static const char *const cases[][2] = {
        {"auto", ".xxx..x"},       {"all", "xxxxxxx"},  {"gpu", ".x....x"},
        {"cpu", "x.xxx.."},        {"4,0", "x...x.."},  {" gpu , 5\r\n", ".x...xx"},
        {"all,-cpu,2", ".xx..xx"}, {"-gpu", "..xx..."},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool selected[COUNT(machine)];
        assert_true(clf_select(cases[i][0], machine, COUNT(machine), selected, NULL));
        char marks[COUNT(machine) + 1] = "";
        for (size_t d = 0; d < COUNT(machine); d++)
            marks[d] = selected[d] ? 'x' : '.';
        assert_string_equal(marks, cases[i][1]);
    }
}

static void bad_selectors_are_explained(void **state) {
    static const struct {
        const char *selector, *message;
        clf_code code;
    } cases[] = {
        {"fast", "'fast'", CLF_ERROR_ARGUMENT},
        {"gpu,", "''", CLF_ERROR_ARGUMENT},
        {"1x", "'1x'", CLF_ERROR_ARGUMENT},
        {"7", "no device 7", CLF_ERROR_NO_DEVICE},
        {"18446744073709551617", "no device", CLF_ERROR_NO_DEVICE},
        {"gpu,-gpu", "no device matches", CLF_ERROR_NO_DEVICE},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool selected[COUNT(machine)];
        clf_error *error = NULL;
        assert_false(clf_select(cases[i].selector, machine, COUNT(machine), selected, &error));
        assert_int_equal(clf_error_code(error), cases[i].code);
        assert_contains(clf_error_message(error), cases[i].message);
        clf_error_release(error);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_name_their_devices),
        cmocka_unit_test(bad_selectors_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
