#include "exec/gathering.h"

#include "../opencl/exec.h"
#include "exec/records.h"
#include "exec/traces.h"

#include <fcntl.h>
#include <unistd.h>

/* An exec that runs under another uses the outer one's folder, and lengthens its prefix. So the
 * outer one gathers the inner one's files too. */
struct gathering {
    const job_options *options;
    output_file *report, *trace; /* Or NULL. */
    char *folder, *prefix;       /* The files' names start with the prefix. */
    bool owns_folder;
    gint64 began;
};

static bool open_output(const char *path, output_file **file, GError **error) {
    if (!path)
        return true;
    *file = output_open(path, error);
    if (*file)
        fcntl((*file)->fd, F_SETFD, FD_CLOEXEC);
    return about_file(*file, "write", path, error);
}

static bool choose_folder(gathering *files, GError **error) {
    const char *outer = g_getenv(CLF_EXEC_FILES);
    files->folder = outer ? g_path_get_dirname(outer) : NULL;
    if (outer && g_path_is_absolute(outer) && access(files->folder, W_OK) == 0) {
        files->prefix = g_strdup_printf("%s%08x-", strrchr(outer, '/') + 1, g_random_int());
        return true;
    }
    g_unsetenv(CLF_EXEC_TRACE);
    g_free(files->folder);
    g_autofree char *temporary = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    files->folder = g_build_filename(temporary, "clfleet-XXXXXX", NULL);
    files->prefix = g_strdup("process-");
    files->owns_folder = g_mkdtemp(files->folder);
    return files->owns_folder ||
           FAIL(error, "cannot make a folder in '%s': %s", temporary, g_strerror(errno));
}

gathering *gathering_open(const job_options *options, GError **error) {
    g_autoptr(gathering) files = g_new0(gathering, 1);
    files->options = options;
    if (!open_output(options->report, &files->report, error) ||
        !open_output(options->trace, &files->trace, error) || !choose_folder(files, error))
        return NULL;
    files->began = g_get_monotonic_time();
    g_autofree char *start = g_build_filename(files->folder, files->prefix, NULL);
    g_autofree char *origin = g_strdup_printf("%" G_GINT64_FORMAT, files->began);
    g_setenv(CLF_EXEC_FILES, start, TRUE);
    if (options->trace)
        g_setenv(CLF_EXEC_TRACE, origin, FALSE);
    return g_steal_pointer(&files);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_files(const gathering *files, const char *suffix) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(files->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, files->prefix) && g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(files->folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

bool gathering_write(gathering *files, GError **error) {
    double seconds = (double)(g_get_monotonic_time() - files->began) * 1e-6;
    g_autoptr(GPtrArray) records = list_files(files, CLF_RECORD_SUFFIX);
    g_autoptr(GPtrArray) traces = list_files(files, CLF_TRACE_SUFFIX);
    if (!records->len)
        print_line("warning: ", "the program used no device of clfleet's platform");
    const job_options *options = files->options;
    return (!files->report || about_file(merge_records(files->report, records, seconds, error),
                                         "write", options->report, error)) &&
           (!files->trace ||
            about_file(merge_traces(files->trace, traces, error), "write", options->trace, error));
}

void gathering_free(gathering *files) {
    if (files->owns_folder) {
        g_autoptr(GPtrArray) paths = list_files(files, "");
        for (guint i = 0; i < paths->len; i++)
            unlink(g_ptr_array_index(paths, i));
        rmdir(files->folder);
    }
    g_clear_pointer(&files->report, output_free);
    g_clear_pointer(&files->trace, output_free);
    g_free(files->folder);
    g_free(files->prefix);
    g_free(files);
}
