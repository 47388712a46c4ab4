/* Ranges and arrays past 2^31, on each real device alone. */
#include "support.h"

#include <stdio.h>
#include <sys/mman.h>

static const size_t past = ((size_t)1 << 31) + 5;

/* A few work-items add their place to one sum, and their group and the range to another. */
static const char ids[] =
    "kernel void k(global uint *sums, ulong first) {\n"
    "    ulong id = get_global_id(D);\n"
    "    if (id >= first || id == (1UL << 31) - 1 || id == 3) {\n"
    "        atomic_add(sums, id >> 8), atomic_add(sums + 1, id & 255);\n"
    "        atomic_add(sums + 2, get_global_size(D) - id + get_global_id(1 - D));\n"
    "        atomic_add(sums + 3, GROUPS);\n"
    "    }\n"
    "}\n";

static void check_ids(clf_fleet *fleet, unsigned d, size_t items, size_t local, unsigned axis) {
    char options[64];
    snprintf(options, sizeof options, "-DD=%u -DGROUPS=%s", d,
             local ? "get_num_groups(D)-get_group_id(D)" : "0");
    uint32_t sums[4], expected[4] = {0};
    size_t global[2] = {1, 1}, group[2] = {1, 1};
    global[d] = items;
    group[d] = local;
    clf_kernel *kernel = clf_kernel_from_source(fleet, ids, NULL, options, NULL);
    clf_array *array = clf_array_wrap(fleet, sums, CLF_U32, 1, (size_t[]){4}, NULL);
    clf_launch *launch = clf_launch_new(kernel, 2, global, NULL);
    if (local)
        clf_launch_local(launch, group);
    clf_launch_axis(launch, axis);
    clf_launch_out(launch, "sums", array);
    clf_launch_sum(launch, "sums");
    clf_launch_number(launch, "first", (double)(items - 3));
    run_launch(fleet, launch, CLF_USAGE_TILES);

    const size_t chosen[] = {3, ((size_t)1 << 31) - 1, items - 3, items - 2, items - 1};
    for (size_t i = 0; i < COUNT(chosen); i++) {
        expected[0] += (uint32_t)(chosen[i] >> 8);
        expected[1] += chosen[i] & 255;
        expected[2] += (uint32_t)(items - chosen[i]);
        expected[3] += local ? (uint32_t)(items / local - chosen[i] / local) : 0;
    }
    assert_memory_equal(sums, expected, sizeof sums);
    clf_launch_release(launch);
    clf_array_release(array);
    clf_kernel_release(kernel);
}

static void check_bytes(clf_fleet *fleet) {
    /* Pages that are only read take no memory. */
    uint8_t *bytes = mmap(NULL, past, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bytes[past - 1] = 7;
    uint64_t found[2] = {0};
    clf_array *src = clf_array_wrap(fleet, bytes, CLF_U8, 1, &past, NULL);
    clf_array *dst = clf_array_wrap(fleet, found, CLF_U64, 1, (size_t[]){2}, NULL);
    clf_launch *launch = launch_source(fleet,
                                       "kernel void k(global uchar *src, global ulong *dst) {"
                                       "    size_t i = get_global_id(0);"
                                       "    if (src[i]) dst[0] += src[i], dst[1] += i; }",
                                       past);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_launch_sum(launch, "dst");
    clf_error *error = NULL;
    assert_null(clf_submit(launch, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`src` has 2147483653 elements");
    clf_launch_wide_index(launch);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_int_equal(found[0], 7);
    assert_int_equal(found[1], 2147483652);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    munmap(bytes, past);
}

static void ids_and_indices_past_31_bits_are_right(void **state) {
    unsetenv("POCL_DEVICES");
    clf_fleet *all = open_fleet("auto", false, "");
    for (unsigned i = 0; i < clf_fleet_device_count(all); i++) {
        char selector[16];
        snprintf(selector, sizeof selector, "%u", i);
        const clf_device *device = clf_fleet_device(all, i);
        if (!clf_device_selected(device))
            continue;
        clf_fleet *fleet = open_fleet(selector, false, "");
        check_bytes(fleet);
        check_ids(fleet, 0, past - past % 250 + 1000, 250, 0);
        /* These take a CPU too long, and only a GPU's driver is known to lose bits. */
        for (unsigned variant = 0; clf_device_type(device) == CLF_DEVICE_GPU && variant < 8;
             variant++)
            check_ids(fleet, variant & 1, variant & 2 ? 5 * ((size_t)1 << 30) : 3 * past,
                      variant & 2 ? 64 : 0, variant >> 2);
        clf_fleet_release(fleet);
    }
    clf_fleet_release(all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_and_indices_past_31_bits_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
