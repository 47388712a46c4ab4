/* Random products, however they are cut. The arguments are a number of cases and a seed. */
#include "compiler.h"
#include "products.h"

static size_t cases = 18;
static uint64_t first_seed = 1;

static size_t pick_side(uint64_t *seed, size_t longest) {
    static const size_t edges[] = {0, 1, 1, 2, 3, 16, 31, 33, 64, 97, 128};
    return pick(seed, 0, 2) ? pick(seed, 1, longest) : PICK_FROM(seed, edges);
}

/* Each type and pair of transposes is a program of its own, so the cases of a fleet share them. */
static product pick_product(uint64_t *seed, size_t form, bool has_f64) {
    static const double alphas[] = {1, 1, 1, -0.75, 3, 1, 1, 0}, betas[] = {0, 0, 1, -1.5};
    static const size_t limits[][3] = {{300, 300, 300}, {40, 40, 5000},   {6, 3000, 70},
                                       {3000, 6, 70},   {150, 150, 2200}, {2, 2, 60000}};
    const size_t *limit = PICK_FROM(seed, limits);
    bool is_turned = pick(seed, 0, 1);
    product call = {.type = has_f64 && form & 4 ? CLF_F64 : CLF_F32,
                    .layout = is_turned ? CLF_COLUMN_MAJOR : CLF_ROW_MAJOR,
                    .transposes = {form >> is_turned & 1, form >> !is_turned & 1}};
    call.m = pick_side(seed, limit[0]);
    call.n = pick_side(seed, limit[1]);
    call.k = pick_side(seed, limit[2]);
    call.alpha = PICK_FROM(seed, alphas);
    call.beta = PICK_FROM(seed, betas);
    for (unsigned i = 0; i < 3; i++)
        call.gaps[i] = pick(seed, 0, 2) ? 0 : pick(seed, 1, 40);
    fill_product(&call, seed);
    return call;
}

static manner pick_manner(uint64_t *seed, const product *call) {
    manner how = {.repeats = pick(seed, 0, 3) ? 0 : 3};
    keeping shared = pick_keeping(seed);
    bool is_mixed = pick(seed, 0, 1);
    for (unsigned i = 0; i < 3; i++)
        how.keepings[i] = is_mixed ? pick_keeping(seed) : shared;
    size_t longest = call->m > call->n ? call->m : call->n;
    how.tile = pick(seed, 0, 1) ? 0 : pick(seed, 1 + longest / 20, 1 + longest);
    return how;
}

static bool has_f64(const char *selector) {
    clf_fleet *fleet = open_fleet(selector, false, "");
    clf_array *one = clf_array_new(fleet, CLF_F64, 2, (size_t[]){1, 1}, NULL);
    clf_array *other = clf_array_like(one, NULL);
    *(double *)clf_array_write(one, NULL) = 1;
    clf_launch *launch = clf_matmul(one, one, other, NULL);
    clf_job *job = clf_submit(launch, NULL);
    clf_error *error = NULL;
    bool ran = clf_job_wait(job, &error);
    if (!ran)
        assert_error(&error, CLF_ERROR_UNSUPPORTED, "has no f64");
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(other);
    clf_array_release(one);
    clf_fleet_release(fleet);
    return ran;
}

static bool has_fma(const char *selector) {
    clf_fleet *fleet = open_fleet(selector, false, "");
    const clf_device *device = clf_fleet_device(fleet, (unsigned)strtoul(selector, NULL, 10));
    bool found = strstr(clf_device_features(device), "fma") != NULL;
    clf_fleet_release(fleet);
    return found;
}

static void vary(const char *selector, const char *kernels, const product *call,
                 const char *expected, uint64_t *seed) {
    for (unsigned turn = 0; turn < 4; turn++) {
        clf_fleet *fleet = open_fleet(selector, turn % 2, kernels);
        size_t cap = largest_matrix(call) / pick(seed, 1, 10);
        clf_fleet_device_memory(fleet, turn < 2 ? 0 : cap > 8192 ? cap : 8192);
        assert_same_product(call, run_product(fleet, call, pick_manner(seed, call)), expected);
        clf_fleet_release(fleet);
    }
}

/* The first result is held to the definition, and all the others to its bits. */
static void check_kernels(const char *selector, const char *kernels, size_t count, uint64_t seed) {
    static const size_t forms[] = {0, 7, 1, 6, 2, 5, 3, 4};
    bool with_f64 = has_f64(selector);
    size_t first = pick(&seed, 0, 3) * 2;
    for (size_t i = 0; i < count; i++) {
        product call = pick_product(&seed, forms[(first + i / 6) % COUNT(forms)], with_f64);
        clf_fleet *fleet = open_fleet(selector, false, "");
        char *expected = run_product(fleet, &call, (manner){0});
        clf_fleet_release(fleet);
        if (has_fma(selector))
            assert_same_product(&call, fused_product(&call), expected);
        assert_product(&call, expected);
        vary(selector, kernels, &call, expected, &seed);
        free(expected);
        clear_product(&call);
    }
}

static void tiles_limits_and_arrays_change_no_bit(void **state) {
    for (unsigned platform = 0; platform < count_platforms(); platform++)
        check_kernels(platform_selector(platform), "", cases, first_seed + platform);
}

static void every_shape_of_kernel_gives_the_same_bits(void **state) {
    static const char *const shapes[] = {"gpu", "plain", "narrow", "wide", "mma"};
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_kernels("0", shapes[i], cases / 9, first_seed + 100 + i);
}

/* A product for each kernel and each kind of block that it has on a device of two compute units,
 * with the transposes shared out among them. Most end in a part of a block, and in a part of a run.
 */
typedef struct {
    const char *kernels;
    clf_type type;
    bool transposes[2];
    size_t m, n, k;
} landmark;

static const landmark landmarks[] = {
    {"gpu", CLF_F32, {0, 0}, 128, 260, 1064},   {"gpu", CLF_F64, {1, 1}, 515, 513, 35},
    {"gpu", CLF_F32, {0, 0}, 1, 1, 70001},      {"gpu", CLF_F64, {1, 0}, 15, 13, 2100},
    {"gpu", CLF_F32, {0, 0}, 380, 1, 2100},     {"gpu", CLF_F64, {0, 0}, 3, 380, 1100},
    {"gpu", CLF_F32, {0, 1}, 16, 380, 1100},

    {"gpu", CLF_F32, {1, 1}, 125, 61, 2100},    {"gpu", CLF_F32, {1, 0}, 23, 17, 2100},
    {"gpu", CLF_F32, {0, 0}, 150, 67, 1100},    {"mma", CLF_F64, {0, 0}, 125, 190, 1100},
    {"mma", CLF_F64, {1, 1}, 250, 13, 1100},    {"mma", CLF_F64, {0, 1}, 16, 250, 70},
    {"mma", CLF_F64, {1, 0}, 90, 30, 2100},     {"wide", CLF_F32, {1, 0}, 230, 70, 1100},
    {"wide", CLF_F32, {0, 0}, 1100, 1, 2100},   {"wide", CLF_F64, {0, 0}, 70, 67, 2100},
    {"wide", CLF_F32, {0, 0}, 1, 2300, 1100},   {"wide", CLF_F32, {0, 0}, 61, 300, 1100},
    {"narrow", CLF_F64, {0, 1}, 70, 230, 1100}, {"narrow", CLF_F32, {0, 1}, 7, 530, 1100},
    {"narrow", CLF_F64, {1, 1}, 1, 70, 1101},   {"narrow", CLF_F32, {1, 1}, 50, 37, 1100},
    {"narrow", CLF_F64, {1, 1}, 1100, 3, 1100},
};

/* The second fleet has too little memory for a run, so its kernels resume sums. */
static void check_landmarks(const char *selector, const char *kernels, uint64_t *seed) {
    clf_fleet *fleets[] = {open_fleet(selector, false, kernels),
                           open_fleet(selector, true, kernels)};
    clf_fleet_device_memory(fleets[1], 400000);
    for (size_t i = 0; i < COUNT(landmarks); i++) {
        const landmark *own = &landmarks[i];
        if (strcmp(own->kernels, kernels) != 0)
            continue;
        product call = {own->type,
                        .transposes = {own->transposes[0], own->transposes[1]},
                        .m = own->m,
                        .n = own->n,
                        .k = own->k,
                        .alpha = i % 2 ? -0.75 : 1,
                        .beta = i % 3 ? -1.5 : 0,
                        .gaps = {i % 4, i % 5, i % 3}};
        fill_product(&call, seed);
        char *expected = fused_product(&call);
        for (size_t j = 0; j < COUNT(fleets); j++)
            assert_same_product(&call, run_product(fleets[j], &call, (manner){0}), expected);
        free(expected);
        clear_product(&call);
    }
    for (size_t j = 0; j < COUNT(fleets); j++)
        clf_fleet_release(fleets[j]);
}

/* A real GPU takes its own kernels, whatever is asked for. */
static void every_block_adds_in_the_documented_order(void **state) {
    static const char *const shapes[] = {"gpu", "mma", "wide", "narrow"};
    uint64_t seed = first_seed;
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        const char *selector = platform_selector(platform);
        for (size_t i = 0; i < COUNT(shapes) && has_fma(selector) && has_f64(selector); i++)
            check_landmarks(selector, shapes[i], &seed);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_limits_and_arrays_change_no_bit),
        cmocka_unit_test(every_block_adds_in_the_documented_order),
        cmocka_unit_test(every_shape_of_kernel_gives_the_same_bits),
    };
    cases = argc > 1 ? strtoul(argv[1], NULL, 10) : cases;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
