#include "support.h"

#include <ftw.h>
#include <stdio.h>

#define MAX_PLATFORMS 8

void assert_no_error(const clf_error *error) {
    if (error)
        fail_msg("%s\n%s", clf_error_message(error), clf_error_log(error));
}

void assert_error(clf_error **error, clf_code code, const char *message_part) {
    assert_non_null(*error);
    assert_contains(clf_error_message(*error), message_part);
    assert_int_equal(clf_error_code(*error), code);
    clf_error_release(*error);
    *error = NULL;
}

clf_fleet *open_fleet(const char *selector, bool force_copy, const char *kernels) {
    setenv("CLFLEET_FORCE_COPY", force_copy ? "1" : "0", 1);
    setenv("CLFLEET_KERNELS", kernels, 1);
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(selector, &error);
    assert_no_error(error);
    return fleet;
}

static const char *usual_cache;
static char fresh_cache[32];

static void move_cache(const char *folder) {
    usual_cache = getenv("XDG_CACHE_HOME");
    setenv("XDG_CACHE_HOME", folder, 1);
}

void hide_cache(void) {
    move_cache("/dev/null");
}

void restore_cache(void) {
    setenv("XDG_CACHE_HOME", usual_cache ? usual_cache : "", 1);
}

void use_fresh_cache(void) {
    snprintf(fresh_cache, sizeof fresh_cache, "/tmp/clfleet-test-XXXXXX");
    assert_non_null(mkdtemp(fresh_cache));
    move_cache(fresh_cache);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

void remove_fresh_cache(void) {
    restore_cache();
    assert_int_equal(nftw(fresh_cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static char selectors[MAX_PLATFORMS][64];

unsigned count_platforms(void) {
    clf_fleet *fleet = open_fleet("all", false, "");
    unsigned count = 0;
    const char *last = "";
    memset(selectors, 0, sizeof selectors);
    for (unsigned i = 0; i < clf_fleet_device_count(fleet) && count < MAX_PLATFORMS; i++) {
        const char *platform = clf_device_platform(clf_fleet_device(fleet, i));
        count += i == 0 || strcmp(platform, last) != 0;
        last = platform;
        char *selector = selectors[count - 1];
        size_t used = strlen(selector);
        snprintf(selector + used, sizeof selectors[0] - used, "%s%u", used ? "," : "", i);
    }
    clf_fleet_release(fleet);
    return count;
}

const char *platform_selector(unsigned platform) {
    assert_true(platform < count_platforms());
    return selectors[platform];
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory)
        abort();
    return memory;
}

float *random_floats(uint64_t *seed, size_t count) {
    float *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)pick(seed, 0, 1 << 20) / (1 << 20);
    return values;
}

clf_job *submit_blur(const clf_array *src, clf_array *dst, double sigma, clf_border border,
                     size_t tile) {
    clf_error *error = NULL;
    clf_launch *launch = clf_gaussian(src, dst, (double[]){sigma, sigma}, border, &error);
    clf_launch_tile(launch, tile);
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    clf_launch_release(launch);
    return job;
}

clf_launch *launch_source(clf_fleet *fleet, const char *source, size_t items) {
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, &error);
    clf_launch *launch = clf_launch_new(kernel, 1, &items, &error);
    assert_no_error(error);
    clf_kernel_release(kernel);
    return launch;
}

clf_launch *launch_increment(clf_fleet *fleet, clf_array *array, size_t items) {
    clf_launch *launch =
        launch_source(fleet, "kernel void k(global int *a) { a[get_global_id(0)]++; }", items);
    clf_launch_inout(launch, "a", array);
    return launch;
}

char *take_trace(clf_fleet *fleet) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    clf_error *error = NULL;
    clf_fleet_write_trace(fleet, file, &error);
    fclose(file);
    assert_no_error(error);
    return text;
}

size_t run_launch(clf_fleet *fleet, const clf_launch *launch, clf_usage measure) {
    clf_error *error = NULL;
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    return finish(fleet, job, measure);
}

size_t finish(clf_fleet *fleet, clf_job *job, clf_usage measure) {
    clf_error *error = NULL;
    clf_job_wait(job, &error);
    assert_no_error(error);
    double total = 0;
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
        total += clf_job_usage(job, i, measure);
    clf_job_release(job);
    return (size_t)total;
}

static bool move_rows(tape *t, size_t first, size_t count, void *to, const void *from) {
    if (t->inside++)
        t->overlapped = true;
    t->jumps += first != t->next_row;
    t->next_row = first + count;
    t->rows_moved += count;
    memcpy(to, from, count * t->row_bytes);
    t->inside--;
    return !t->fail_at || t->fail_at < first || t->fail_at >= first + count;
}

bool read_tape(void *user, size_t first, size_t count, void *rows) {
    tape *t = user;
    return move_rows(t, first, count, rows, t->data + first * t->row_bytes);
}

bool write_tape(void *user, size_t first, size_t count, const void *rows) {
    tape *t = user;
    return move_rows(t, first, count, t->data + first * t->row_bytes, rows);
}
