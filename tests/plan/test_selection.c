#include "plan/selection.h"
#include "testing.h"

#define NVIDIA .kind = CLF_DEVICE_GPU, .vendor = CLF_VENDOR_NVIDIA
#define AMD .kind = CLF_DEVICE_GPU, .vendor = 0x1002
#define POCL .kind = CLF_DEVICE_CPU, .platform = "Portable Computing Language", .driver = 5

/* In order. The first card is busy. */
static const clf_identity devices[] = {
    {"GeForce RTX 4090", "NVIDIA CUDA", "0000:01:00.0", NVIDIA, .driver = 1},
    {"GeForce RTX 4090", "NVIDIA CUDA", "0000:2b:00.0", NVIDIA, .driver = 1, .ordinal = 1},
    {"gfx1100", "AMD Accelerated Parallel Processing", "0001:03:00.0", AMD, .driver = 6},
    {"Radeon RX 7900", "rusticl", "0001:03:00.0", AMD, .driver = 2},
    {"Radeon RX 7900", "Clover", AMD, .driver = 0},
    {"Xeon", "Intel(R) OpenCL", .kind = CLF_DEVICE_CPU, .driver = 3, .faulty = true},
    {"basic-Xeon", POCL},
    {"pthread-Xeon", POCL, .ordinal = 1},
    {"llvmpipe", "rusticl", .kind = CLF_DEVICE_CPU, .driver = 2, .ordinal = 1, .emulated = true},
    {"Oclgrind", "Oclgrind", .kind = CLF_DEVICE_SIMULATOR, .driver = 4, .emulated = true},
};

static bool is_idle(const void *user, unsigned index) {
    return index > 0;
}

static const clf_machine machine = {devices, COUNT(devices), is_idle, NULL};

static void selectors_name_their_devices(void **state) {
    static const char *const cases[][2] = {
        {"auto", "xxx...xx.."},
        {"all", "xxxxx.xxxx"},
        {"gpu", "xxx......."},
        {"CPU", "......xxx."},
        {"idle", ".xx......."},
        {"4,0", "x...x....."},
        {" gpu , 9\r\n", "xxx......x"},
        {"all,-gpu,2", "..x...xxxx"},
        {"-gpu", "......xx.."},
        {"- 1,-cpu", "x.x......."},
        {"pci:0000:01:00.0", "x........."},
        {"pci:00000000:2B:00.0", ".x........"},
        {"pci:2b:00,pci:1:0.0", "xx........"},
        {"pci:03:00.0", "..x......."},
        {"all,-pci:1:3:0.0,-cpu", "xx..x....x"},
        {"name:rtx 4090", "xx........"},
        {"name: radeon ", "...xx....."},
        {"auto,-name:basic", "xxx....x.."},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool selected[COUNT(devices)];
        assert_true(clf_select(cases[i][0], &machine, selected, NULL));
        char marks[COUNT(devices) + 1] = "";
        for (size_t d = 0; d < COUNT(devices); d++)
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
        {"name: ", "'name:'", CLF_ERROR_ARGUMENT},
        {"pci:", "not a PCI address", CLF_ERROR_ARGUMENT},
        {"pci:1", "not a PCI address", CLF_ERROR_ARGUMENT},
        {"pci:0:1:0.0.0", "not a PCI address", CLF_ERROR_ARGUMENT},
        {"pci:01:00.0x", "not a PCI address", CLF_ERROR_ARGUMENT},
        {"10", "matches '10'; the devices here are 0 (GeForce", CLF_ERROR_NO_DEVICE},
        {"18446744073709551617", "no device", CLF_ERROR_NO_DEVICE},
        {"gpu,-gpu", "9 (Oclgrind)", CLF_ERROR_NO_DEVICE},
        {"gpu,-name:arc", "matches '-name:arc'", CLF_ERROR_NO_DEVICE},
        {"pci:0000:03:00.0", "(gfx1100, at 0001:03:00.0)", CLF_ERROR_NO_DEVICE},
        {"5", "whose driver failed", CLF_ERROR_NO_DEVICE},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool selected[COUNT(devices)];
        clf_error *error = NULL;
        assert_false(clf_select(cases[i].selector, &machine, selected, &error));
        assert_int_equal(clf_error_code(error), cases[i].code);
        assert_contains(clf_error_message(error), cases[i].message);
        clf_error_release(error);
    }
}

static int compare(const void *a, const void *b) {
    return clf_identity_compare(a, b);
}

static void the_order_does_not_depend_on_the_loader(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        clf_identity shuffled[COUNT(devices)];
        unsigned turn = (unsigned)pick(&seed, 0, 6);
        for (size_t i = 0; i < COUNT(devices); i++) {
            size_t other = pick(&seed, 0, i);
            if (other < i)
                shuffled[i] = shuffled[other];
            shuffled[other] = devices[i];
            shuffled[other].driver = (devices[i].driver + turn) % 7;
        }
        qsort(shuffled, COUNT(devices), sizeof *shuffled, compare);
        for (size_t i = 0; i < COUNT(devices); i++) {
            assert_int_equal(shuffled[i].driver, (devices[i].driver + turn) % 7);
            assert_int_equal(shuffled[i].ordinal, devices[i].ordinal);
        }
    }
}

static void each_device_that_is_left_out_has_its_reason(void **state) {
    assert_contains(clf_identity_verdict(devices, 3).why, "the same card as device 2");
    assert_contains(clf_identity_verdict(devices, 4).why, "the same card as device 2");
    assert_contains(clf_identity_verdict(devices, 5).why, "failed");
    assert_contains(clf_identity_verdict(devices, 8).why, "llvmpipe");
    assert_contains(clf_identity_verdict(devices, 9).why, "simulator");
    clf_identity cpus[] = {devices[5], devices[6], devices[7]};
    cpus[0].faulty = false;
    assert_contains(clf_identity_verdict(cpus, 2).why, "the same CPU as device 0");
}

/* Intel's integrated and discrete GPUs come on two platforms of one name. */
static void different_cards_on_platforms_of_one_name_are_both_taken(void **state) {
    const clf_identity cards[] = {
        {"Arc A770", "Intel(R) OpenCL Graphics", .kind = CLF_DEVICE_GPU, .driver = 0},
        {"UHD 770", "Intel(R) OpenCL Graphics", .kind = CLF_DEVICE_GPU, .driver = 1},
        {"UHD 770", "Intel(R) OpenCL Graphics", .kind = CLF_DEVICE_GPU, .driver = 2},
    };
    assert_true(clf_identity_verdict(cards, 1).taken);
    assert_false(clf_identity_verdict(cards, 2).taken);
}

/* Clover comes first here, and the same card through a newer driver must not defer to it. */
static void a_driver_of_opencl_1_1_is_never_selected(void **state) {
    const clf_identity cards[] = {
        {"Radeon RX 580", "Clover", "0000:01:00.0", AMD, .outdated = true},
        {"Radeon RX 580", "rusticl", AMD, .driver = 1},
    };
    const clf_machine both = {cards, 2, is_idle, NULL};
    static const char *const selectors[] = {"auto", "all", "gpu", "name:radeon", "-0"};
    bool selected[2];
    for (size_t i = 0; i < COUNT(selectors); i++) {
        assert_true(clf_select(selectors[i], &both, selected, NULL));
        assert_true(!selected[0] && selected[1]);
    }
    clf_error *error = NULL;
    assert_false(clf_select("1,0", &both, selected, &error));
    assert_contains(clf_error_message(error), "its driver, Clover, is older than OpenCL 1.2");
    clf_error_release(error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_name_their_devices),
        cmocka_unit_test(bad_selectors_are_explained),
        cmocka_unit_test(the_order_does_not_depend_on_the_loader),
        cmocka_unit_test(each_device_that_is_left_out_has_its_reason),
        cmocka_unit_test(different_cards_on_platforms_of_one_name_are_both_taken),
        cmocka_unit_test(a_driver_of_opencl_1_1_is_never_selected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
