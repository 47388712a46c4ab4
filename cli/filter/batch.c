/* Several files are under way at once, each on a thread, so that decoding one overlaps with
 * filtering and writing others. The main thread prints their messages, in the inputs' order. */
#include "filter/batch.h"

#include "files/threads.h"
#include "filter/filter.h"
#include "filter/folder.h"
#include "ranks/ranks.h"

#define MIN_FILES_AT_ONCE 4
#define MAX_FILES_AT_ONCE 16

/* The pixels of the files that are under way. A larger file runs alone, and streams. */
#define SHARED_BYTES ((size_t)256 << 20)

typedef struct {
    const char *input, *output;
    _Atomic double progress;

    /* These are final once it `is_done`. */
    GPtrArray *warnings; /* Or NULL. */
    GError *error;
    bool is_done;
} batch_file;

typedef struct {
    const filter_request *request;
    clf_fleet *fleet;
    pipeline *whole; /* It has no files, but the report, the trace and the progress bar. */
    batch_file *files;
    size_t count;

    GMutex turn; /* Held while a file waits for room, so that small ones do not keep passing it. */
    GMutex lock; /* Guards the rest, each file's `is_done`, and the usage in `whole`. */
    GCond changed;
    size_t started, ended, bytes;
} batch;

static size_t pixel_bytes(const pipeline_file *file) {
    const image_layout *layout = file->reader ? &file->reader->layout : &file->writer->layout;
    return image_rows(layout) * image_row_bytes(layout);
}

/* Returns how much was taken. */
static size_t await_room(batch *all, const filter_files *files) {
    size_t bytes = MAX(pixel_bytes(files->input), pixel_bytes(files->output));
    bytes = MIN(bytes, SHARED_BYTES);
    g_mutex_lock(&all->turn);
    g_mutex_lock(&all->lock);
    while (all->bytes + bytes > SHARED_BYTES)
        g_cond_wait(&all->changed, &all->lock);
    all->bytes += bytes;
    g_mutex_unlock(&all->lock);
    g_mutex_unlock(&all->turn);
    return bytes;
}

/* Returns the room that the file took. */
static size_t filter_one(batch *all, batch_file *file) {
    /* This copy owns nothing. */
    filter_request request = *all->request;
    request.input = file->input;
    request.output = file->output;
    request.job.report = request.job.trace = NULL;
    g_auto(pipeline)
        job = {.options = &request.job, .is_in_batch = true, .progress.share = &file->progress};
    g_auto(filter_files) files = {.fleet = all->fleet};
    size_t bytes = 0;
    if (filter_files_open(&files, &request, &job, &file->error)) {
        bytes = await_room(all, &files);
        if (filter_files_run(&files, &request, &file->error) && pipeline_commit(&job, &file->error))
            file->warnings = g_ptr_array_ref(files.input->reader->warnings);
    }
    g_mutex_lock(&all->lock);
    usage_add(&all->whole->usage, all->fleet, job.jobs);
    g_mutex_unlock(&all->lock);
    return bytes;
}

static void run_file(void *data, void *user) {
    batch_file *file = data;
    batch *all = user;
    g_mutex_lock(&all->lock);
    all->started++;
    g_mutex_unlock(&all->lock);

    size_t bytes = filter_one(all, file);
    g_autofree char *naming = g_strdup_printf("cannot read '%s'", file->input);
    if (file->error && !g_str_has_prefix(file->error->message, naming))
        about_file(false, "filter", file->input, &file->error);
    file->progress = 1;

    g_mutex_lock(&all->lock);
    all->bytes -= bytes;
    all->ended++;
    file->is_done = true;
    g_cond_broadcast(&all->changed);
    g_mutex_unlock(&all->lock);
}

/* The files before `first` have ended. The lock is held, if any file has been started. */
static void show_progress(batch *all, size_t first) {
    double done = (double)first;
    for (size_t i = first; i < all->started; i++)
        done += all->files[i].progress;
    g_autofree char *words = g_strdup_printf("%zu of %zu files", all->ended, all->count);
    progress_describe(&all->whole->progress, done / (double)all->count, words);
}

static void await_file(batch *all, size_t index) {
    const progress_bar *bar = &all->whole->progress;
    g_mutex_lock(&all->lock);
    while (!all->files[index].is_done) {
        if (progress_is_due(bar))
            show_progress(all, index);
        g_cond_wait_until(&all->changed, &all->lock,
                          g_get_monotonic_time() + PROGRESS_REDRAW_MICROSECONDS);
    }
    g_mutex_unlock(&all->lock);
}

static void tell_of_file(batch *all, batch_file *file) {
    if (file->error || file->warnings->len)
        progress_end(&all->whole->progress);
    if (file->error)
        print_failure(file->error);
    else
        image_print_warnings(file->input, file->warnings);
    if (all->whole->listed_files)
        json_array_append_new(all->whole->listed_files,
                              report_file(file->input, file->output, file->error));
    g_clear_pointer(&file->warnings, g_ptr_array_unref);
    g_clear_error(&file->error);
}

/* Even with few cores there are several, since a file that replaces another waits for the disk. */
static size_t files_at_once(const batch *all) {
    return MIN(all->count, CLAMP(g_get_num_processors(), MIN_FILES_AT_ONCE, MAX_FILES_AT_ONCE));
}

static bool run_files(batch *all, guint64 *failures, GError **error) {
    if (!all->count)
        return true;
    GThreadPool *pool = thread_pool_of(files_at_once(all), run_file, all, "filter", error);
    if (!pool)
        return false;
    gint64 start = g_get_monotonic_time();
    progress_start(&all->whole->progress);
    show_progress(all, 0);
    for (size_t i = 0; i < all->count; i++)
        g_thread_pool_push(pool, &all->files[i], NULL);
    for (size_t i = 0; i < all->count; i++) {
        await_file(all, i);
        *failures += all->files[i].error != NULL;
        tell_of_file(all, &all->files[i]);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    progress_end(&all->whole->progress);
    /* The jobs overlap, so the sum of their times would be too long. */
    all->whole->usage.seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    return true;
}

/* Ranks take the files in turn. */
static void take_files(batch *all, GStrv outputs) {
    const filter_request *request = all->request;
    size_t first = ranks ? ranks->index() : 0, stride = ranks ? ranks->count() : 1;
    all->files = g_new0(batch_file, request->input_count / stride + 1);
    for (size_t i = first; i < request->input_count; i += stride, all->count++) {
        all->files[all->count].input = request->operands[i];
        all->files[all->count].output = outputs[i];
    }
}

static bool run_share(batch *all, GStrv outputs, GError **error) {
    take_files(all, outputs);
    /* A rank does each of its files by itself, just as a lone process would. */
    const rank_calls *company = g_steal_pointer(&ranks);
    guint64 failures = 0;
    bool ok = run_files(all, &failures, error);
    ranks = company;
    g_free(all->files);
    if (ranks ? !ranks->agree(error) : !ok)
        return false;
    failures = ranks ? ranks->add_up(failures) : failures;
    unsigned count = all->request->input_count;
    return !failures || FAIL(error, "%" G_GUINT64_FORMAT " of %u file%s failed", failures, count,
                             count == 1 ? "" : "s");
}

bool batch_run(const filter_request *request, GError **error) {
    g_auto(pipeline) whole = {.options = &request->job};
    g_auto(GStrv) outputs = folder_name_outputs(request, error);
    /* Ranks agree as they open the fleet, so none writes until all have checked the names. */
    g_autoptr(clf_fleet) fleet = outputs ? open_fleet(&request->job.fleet, error) : NULL;
    if (!fleet || !folder_prepare(request->output, error) ||
        !pipeline_start_batch(&whole, fleet, error))
        return false;
    batch all = {.request = request, .fleet = fleet, .whole = &whole};
    g_mutex_init(&all.turn);
    g_mutex_init(&all.lock);
    g_cond_init(&all.changed);
    bool ok = run_share(&all, outputs, error);
    g_cond_clear(&all.changed);
    g_mutex_clear(&all.lock);
    g_mutex_clear(&all.turn);
    return ranks ? ok : pipeline_end(&whole, fleet, ok, error);
}
