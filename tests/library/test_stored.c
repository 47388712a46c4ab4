/* The tuning and the speeds that release 0.1.0 stored are still used. It wrote the files in STORED
 * for the jobs below, on a device that was disguised as here. Those files must never change. */
#include "runtime/fleet.h"
#include "runtime/job.h"
#include "runtime/launch.h"
#include "runtime/tuning/tuning_file.h"
#include "support.h"

#include <stdio.h>
#include <unistd.h>

#define LARGE_SIDE 4096
#define SMALL_SIDE 256
#define RUNS 2

static clf_fleet *open_disguised(const char *kernels) {
    clf_fleet *fleet = open_fleet("0", false, kernels);
    clf_device *device = fleet->devices;
    strcpy(device->identity.name, "Device");
    strcpy(device->driver, "Platform 1.0");
    device->traits.compute_units = 2;
    device->speed_key = 1;
    return fleet;
}

typedef clf_launch *job_maker(clf_fleet *fleet, const clf_array *src, clf_array *dst);

static const size_t window[] = {5, 5};

static clf_launch *gaussian(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_gaussian(src, dst, (double[]){2, 2}, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *box(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_box(src, dst, window, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *median(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_median(src, dst, window, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *erode(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_erode(src, dst, window, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *convolve(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    static const double weights[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    return clf_convolve(src, dst, weights, (size_t[]){3, 3}, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *sobel(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_sobel(src, dst, (bool[]){true, true}, CLF_BORDER_REFLECT, NULL);
}

static clf_launch *power(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_gamma(src, dst, 0.45, NULL);
}

static clf_launch *summary(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_summarize(src, CLF_STAT_MIN | CLF_STAT_STD, CLF_SKIP_NOTHING, NULL);
}

static clf_launch *product(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    return clf_matmul(src, src, dst, NULL);
}

static clf_launch *own_kernel(clf_fleet *fleet, const clf_array *src, clf_array *dst) {
    static const char source[] = "kernel void twice(global const float *src, global float *dst) {\n"
                                 "    size_t i = get_global_id(1) * 256 + get_global_id(0);\n"
                                 "    dst[i] = 2 * src[i];\n"
                                 "}";
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, NULL);
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){SMALL_SIDE, SMALL_SIDE}, NULL);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_launch_split(launch, "src", 0, 0);
    clf_launch_split(launch, "dst", 0, 0);
    clf_kernel_release(kernel);
    return launch;
}

static job_maker *const tuned[] = {gaussian, box,   median,  erode,  convolve,
                                   sobel,    power, summary, product};
static job_maker *const timed[] = {summary, product, own_kernel};
static const char *const shapes[] = {"narrow", "wide", "gpu"};

static clf_launch *make(job_maker *maker, clf_fleet *fleet, size_t side) {
    clf_array *src = clf_array_new(fleet, CLF_F32, 2, (size_t[]){side, side}, NULL);
    clf_array *dst = clf_array_like(src, NULL);
    clf_launch *launch = maker(fleet, src, dst);
    assert_non_null(launch);
    clf_array_release(dst);
    clf_array_release(src);
    return launch;
}

/* The fleet replaces a file that it stores, and so never writes through these links. */
static int link_stored_files(void **state) {
    static const char *const names[] = {"speeds-1", "tuning"};
    /* The drivers start with their usual caches. */
    clf_fleet_release(open_disguised(""));
    use_fresh_cache();
    for (size_t i = 0; i < COUNT(names); i++) {
        char stored[PATH_MAX], link[PATH_MAX];
        snprintf(stored, sizeof stored, "%s/%s", getenv("STORED"), names[i]);
        assert_true(clf_cache_path(names[i], link));
        clf_cache_make_folders(link);
        assert_int_equal(symlink(stored, link), 0);
    }
    return 0;
}

static int remove_links(void **state) {
    remove_fresh_cache();
    return 0;
}

static void assert_follows(const clf_config *config, const clf_device *device,
                           const clf_entry *entry) {
    const clf_choice *choice = clf_config_choice(config, &device->traits);
    if (!choice)
        fail_msg("the entry for `%s` is not used", clf_entry_subject(entry));
    clf_knobs knobs = {0};
    config->tunable->list(config->op, &device->traits, &knobs);
    size_t followed = 0;
    for (unsigned k = 0; choice && k < CLF_MAX_KNOBS; k++) {
        unsigned stored = UINT_MAX;
        if (knobs.list[k].name)
            clf_entry_knob(entry, knobs.list[k].name, &stored);
        followed += choice->values[k] == stored;
    }
    assert_int_equal(followed, json_object_size(json_object_get(entry, "knobs")));
}

/* A file has an entry for each job, in their order. */
static void each_operation_follows_its_stored_tuning(void **state) {
    for (size_t shape = 0; shape < COUNT(shapes); shape++) {
        clf_fleet *fleet = open_disguised(shapes[shape]);
        json_t *entries = clf_tuning_read(fleet->devices, NULL);
        assert_int_equal(json_array_size(entries), COUNT(tuned));
        for (size_t i = 0; i < COUNT(tuned); i++) {
            clf_launch *launch = make(tuned[i], fleet, LARGE_SIDE);
            clf_task *task = clf_launch_task(launch, NULL);
            assert_follows(task->configs, fleet->devices, json_array_get(entries, i));
            clf_task_release(task);
            clf_launch_release(launch);
        }
        json_decref(entries);
        clf_fleet_release(fleet);
    }
}

static void jobs_are_placed_by_their_stored_speeds(void **state) {
    clf_fleet *fleet = open_disguised("narrow");
    for (size_t i = 0; i < COUNT(timed); i++) {
        clf_launch *launch = make(timed[i], fleet, SMALL_SIDE);
        clf_job *job = clf_submit(launch, NULL);
        assert_true(clf_job_wait(job, NULL));
        assert_int_equal(job->devices->participant.prospects.busy.all_runs, RUNS);
        clf_job_release(job);
        clf_launch_release(launch);
    }
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operation_follows_its_stored_tuning),
        cmocka_unit_test(jobs_are_placed_by_their_stored_speeds),
    };
    return cmocka_run_group_tests(tests, link_stored_files, remove_links);
}
