/* General programs give the bits of the specialized ones, and stand in for them until a build would
 * repay. The arguments are the number of cases for each shape of kernel, and the device. */
#include "compiler.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

static unsigned long cases = 13;
static const char *selector = "cpu";

typedef struct {
    _Atomic unsigned general_jobs, compiles, background_builds;
} log_counts;

static void count_line(void *user, clf_log_level level, const char *line) {
    log_counts *seen = user;
    seen->general_jobs += strstr(line, "runs general programs") != NULL;
    seen->compiles += strstr(line, "compiled its programs") != NULL;
    seen->background_builds += strstr(line, "built a program in the background") != NULL;
}

static clf_fleet *open_with(const char *programs, const char *kernels, log_counts *seen) {
    setenv("CLFLEET_PROGRAMS", programs, 1);
    clf_fleet *fleet = open_fleet(selector, false, kernels);
    clf_fleet_on_log(fleet, CLF_LOG_INFO, count_line, seen);
    return fleet;
}

typedef struct {
    clf_type in, out;
    unsigned axes;
    size_t shape[3], tile;
    uint64_t seed; /* Of its values. */
} image;

static size_t elements_of(const image *own) {
    return own->shape[0] * own->shape[1] * (own->axes > 2 ? own->shape[2] : 1);
}

/* Floats are of many magnitudes, so that a sum in any other order would differ. */
static void fill(const image *own, char *data) {
    uint64_t seed = own->seed;
    for (size_t i = 0; i < elements_of(own); i++) {
        uint64_t bits = pick(&seed, 0, UINT32_MAX);
        double number = ldexp((double)bits - 1e9, (int)pick(&seed, 0, 6) - 32);
        if (own->in == CLF_F32)
            ((float *)data)[i] = (float)number;
        else if (own->in == CLF_F64)
            ((double *)data)[i] = number / 3;
        else
            memcpy(data + i * clf_type_size(own->in), &bits, clf_type_size(own->in));
    }
}

/* Returns the result, to be freed. */
static char *filter(clf_fleet *fleet, const clf_chain *chain, const image *own) {
    clf_error *error = NULL;
    clf_array *src = clf_array_new(fleet, own->in, own->axes, own->shape, &error);
    clf_array *dst = clf_array_new(fleet, own->out, own->axes, own->shape, &error);
    fill(own, clf_array_write(src, &error));
    clf_launch *launch = clf_chain_launch(chain, src, dst, &error);
    assert_no_error(error);
    clf_launch_tile(launch, own->tile);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    size_t bytes = elements_of(own) * clf_type_size(own->out);
    char *result = memcpy(allocate(bytes), clf_array_read(dst, NULL), bytes);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    return result;
}

typedef enum {
    SMALL_BOX,
    GAUSSIAN,
    LARGE_BOX,
    LARGE_GAUSSIAN,
    CONVOLUTION,
    MEDIAN,
    WIDE_BOX,
    EXTREME,
    FOOTPRINT,
    HEIGHTS,
    RANK_IN_FOOTPRINT,
    LONG_BOX,
    SMOOTHED_MASK,
    FILTER_COUNT
} filter_kind;

#define MOST_AREA ((size_t)13 * 13 * 3)

static void add_convolution(uint64_t *seed, clf_chain *chain, const size_t *size, size_t area) {
    double weights[MOST_AREA];
    size_t style = pick(seed, 0, 3);
    for (size_t i = 0; i < area; i++) {
        double digit = (double)pick(seed, 0, 9);
        weights[i] = style == 0   ? digit / (9 * (double)area)
                     : style == 1 ? digit - 4
                                  : digit / 7 - 1;
    }
    /* These are antisymmetric along the first axis. */
    for (size_t i = 0, each = area / size[0]; style == 3 && i < area; i++)
        if (2 * (i / each) + 1 >= size[0])
            weights[i] = 2 * (i / each) + 1 == size[0]
                             ? 0
                             : -weights[(size[0] - 1 - i / each) * each + i % each];
    clf_chain_convolve(chain, weights, size);
}

static void add_footprint(uint64_t *seed, clf_chain *chain, size_t area) {
    bool footprint[MOST_AREA];
    for (size_t i = 0; i < area; i++)
        footprint[i] = i < 2 || pick(seed, 0, 3);
    clf_chain_footprint(chain, footprint);
}

/* The least and the most of a window's height, and of its width. */
static const size_t ranges[FILTER_COUNT][4] = {[SMALL_BOX] = {2, 12, 1, 6},
                                               [GAUSSIAN] = {1, 40, 2, 40},
                                               [LARGE_BOX] = {2, 90, 34, 400},
                                               [CONVOLUTION] = {2, 13, 1, 13},
                                               [MEDIAN] = {1, 5, 2, 4},
                                               [WIDE_BOX] = {1, 33, 7, 33},
                                               [EXTREME] = {1, 50, 2, 50},
                                               [FOOTPRINT] = {2, 13, 2, 13},
                                               [HEIGHTS] = {2, 5, 2, 5},
                                               [RANK_IN_FOOTPRINT] = {2, 4, 2, 4},
                                               [LARGE_GAUSSIAN] = {2, 200, 50, 400},
                                               [LONG_BOX] = {160, 400, 1, 1},
                                               [SMOOTHED_MASK] = {2, 9, 2, 9}};

static void add_filter(uint64_t *seed, clf_chain *chain, filter_kind kind, const image *own) {
    const size_t *range = ranges[kind];
    const size_t size[] = {pick(seed, range[0], range[1]), pick(seed, range[2], range[3]),
                           own->axes > 2 && own->shape[2] > 4 ? 3 : 1};
    const double sigma[] = {(double)size[0] / 4, (double)size[1] / 4, (double)(size[2] - 1)};
    size_t area = size[0] * size[1] * size[2];
    printf("filter %d of %zu x %zu x %zu\n", (int)kind, size[0], size[1], size[2]);
    double heights[MOST_AREA];
    for (size_t i = 0; i < COUNT(heights); i++)
        heights[i] = (double)pick(seed, 0, 99) / 7;
    switch (kind) {
    case SMALL_BOX:
    case LARGE_BOX:
    case WIDE_BOX:
    case LONG_BOX:
        clf_chain_box(chain, size);
        clf_chain_anchor(
            chain, (size_t[]){pick(seed, 0, size[0] - 1), pick(seed, 0, size[1] - 1), size[2] / 2});
        break;
    case GAUSSIAN:
    case LARGE_GAUSSIAN:
        clf_chain_gaussian(chain, sigma);
        break;
    case SMOOTHED_MASK:
        clf_chain_gaussian(chain, sigma);
        clf_chain_sobel(chain, (bool[]){true, true, false});
        clf_chain_otsu(chain);
        break;
    case CONVOLUTION:
        add_convolution(seed, chain, size, area);
        break;
    case MEDIAN:
        clf_chain_median(chain, size);
        break;
    case RANK_IN_FOOTPRINT:
        clf_chain_rank(chain, size, 1);
        add_footprint(seed, chain, area);
        break;
    case EXTREME:
    case FOOTPRINT:
    case HEIGHTS:
        (pick(seed, 0, 1) ? clf_chain_erode : clf_chain_dilate)(chain, size);
        if (kind != EXTREME)
            add_footprint(seed, chain, area);
        if (kind == HEIGHTS)
            clf_chain_heights(chain, heights);
        break;
    case FILTER_COUNT:
        fail();
    }
}

/* Grey or with channels, a volume, or thin. */
static image draw_image(uint64_t *seed) {
    static const clf_type types[] = {CLF_F32, CLF_F32, CLF_F32, CLF_U8, CLF_U16, CLF_F64};
    size_t layout = pick(seed, 0, 7);
    image own = {.in = PICK_FROM(seed, types), .axes = layout < 3 ? 3 : 2, .seed = *seed};
    own.out = pick(seed, 0, 2) ? own.in : own.in == CLF_F64 ? CLF_F64 : CLF_F32;
    own.shape[0] = layout == 3 ? pick(seed, 1024, 3000) : pick(seed, 1, layout ? 150 : 30);
    own.shape[1] = layout == 3 ? pick(seed, 1, 16) : pick(seed, 1, layout ? 1200 : 60);
    own.shape[2] = layout ? pick(seed, 2, 4) : pick(seed, 5, 80);
    own.tile = pick(seed, 0, 1) ? 0 : pick(seed, 1, own.shape[0]);
    printf("%s to %s, %zu x %zu x %zu: ", clf_type_name(own.in), clf_type_name(own.out),
           own.shape[0], own.shape[1], own.axes > 2 ? own.shape[2] : 1);
    return own;
}

static void compare_versions(const char *kernels, uint64_t seed) {
    log_counts seen[2] = {0};
    clf_fleet *general = open_with("general", kernels, &seen[0]);
    clf_fleet *specialized = open_with("specialized", kernels, &seen[1]);
    for (unsigned long i = 0; i < cases; i++) {
        image own = draw_image(&seed);
        clf_chain *chain = clf_chain_new(own.axes, (clf_border)pick(&seed, 0, 4), NULL);
        if (pick(&seed, 0, 1))
            clf_chain_outside(chain, CLF_U8, &(uint8_t){3});
        add_filter(&seed, chain, (filter_kind)(i % FILTER_COUNT), &own);
        char *results[] = {filter(general, chain, &own), filter(specialized, chain, &own)};
        assert_true(memcmp(results[0], results[1], elements_of(&own) * clf_type_size(own.out)) ==
                    0);
        free(results[0]);
        free(results[1]);
        clf_chain_release(chain);
    }
    clf_fleet_release(general);
    clf_fleet_release(specialized);
    assert_true(seen[0].general_jobs >= cases);
    assert_int_equal(seen[1].general_jobs, 0);
}

static void general_programs_give_the_same_bits_on_a_cpu(void **state) {
    compare_versions("wide", 1);
}

static void general_programs_give_the_same_bits_with_narrow_vectors(void **state) {
    compare_versions("narrow", 2);
}

static void general_programs_give_the_same_bits_in_a_gpus_kernels(void **state) {
    compare_versions("gpu", 3);
}

static void run_box(clf_fleet *fleet, const image *own, size_t size) {
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_REFLECT, NULL);
    clf_chain_box(chain, (size_t[]){size, size});
    free(filter(fleet, chain, own));
    clf_chain_release(chain);
}

/* Specialized, these sizes differ in their types, their runs and their number of stages. */
static void a_sweep_of_sizes_compiles_once(void **state) {
    const image own = {CLF_U8, CLF_U8, 2, .shape = {200, 200}};
    log_counts seen = {0};
    use_fresh_cache();
    clf_fleet *fleet = open_with("auto", "", &seen);
    for (size_t size = 2; size <= 41; size++)
        run_box(fleet, &own, size);
    assert_true(clf_fleet_finish(fleet, INFINITY));
    clf_fleet_release(fleet);
    remove_fresh_cache();
    assert_int_equal(seen.general_jobs, 40);
    assert_int_equal(seen.compiles, 1);
    assert_int_equal(seen.background_builds, 0);
}

/* The uses are counted across fleets, as for a command that is run again and again. */
static void a_large_job_that_recurs_is_specialized_in_the_background(void **state) {
    const image small = {CLF_U8, CLF_U8, 2, .shape = {64, 64}};
    const image large = {CLF_U8, CLF_U8, 2, .shape = {4096, 4096}};
    log_counts seen = {0};
    use_fresh_cache();
    clf_fleet *fleet = open_with("auto", "", &seen);
    run_box(fleet, &small, 5);
    run_box(fleet, &large, 3);
    clf_fleet_release(fleet);
    assert_int_equal(seen.general_jobs, 2);
    assert_int_equal(seen.background_builds, 0);

    fleet = open_with("auto", "", &seen);
    run_box(fleet, &large, 3);
    assert_true(clf_fleet_finish(fleet, INFINITY));
    assert_int_equal(seen.general_jobs, 3);
    assert_int_equal(seen.background_builds, 1);
    run_box(fleet, &large, 3);
    clf_fleet_release(fleet);
    remove_fresh_cache();
    assert_int_equal(seen.general_jobs, 3);
    assert_int_equal(seen.compiles, 1);
}

static void a_wrong_policy_is_refused(void **state) {
    clf_error *error = NULL;
    setenv("CLFLEET_PROGRAMS", "fast", 1);
    assert_null(clf_fleet_open("cpu", &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be auto, general or specialized, not `fast`");
}

int main(int argc, char **argv) {
    if (argc > 1)
        cases = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        selector = argv[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_programs_give_the_same_bits_on_a_cpu),
        cmocka_unit_test(general_programs_give_the_same_bits_with_narrow_vectors),
        cmocka_unit_test(general_programs_give_the_same_bits_in_a_gpus_kernels),
        cmocka_unit_test(a_sweep_of_sizes_compiles_once),
        cmocka_unit_test(a_large_job_that_recurs_is_specialized_in_the_background),
        cmocka_unit_test(a_wrong_policy_is_refused),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
