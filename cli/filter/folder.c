#include "filter/folder.h"

#include <sys/stat.h>
#include <unistd.h>

/* For an input whose format is only read. It holds every type, stack and kind of metadata. */
#define FALLBACK_EXTENSION ".tif"

static char *name_output(const filter_request *request, const char *input) {
    g_autofree char *name = g_path_get_basename(input);
    const char *own = extension_of(name), *wanted = request->extension;
    if (!wanted && format_to_write(name)->writer)
        return g_build_filename(request->output, name, NULL);
    /* In scan.001 the digits are what tells the files apart. */
    bool is_number = *own && own[1 + strspn(own + 1, "0123456789")] == '\0';
    name[strlen(name) - (is_number ? 0 : strlen(own))] = '\0';
    g_autofree char *renamed = g_strconcat(name, wanted ? wanted : FALLBACK_EXTENSION, NULL);
    return g_build_filename(request->output, renamed, NULL);
}

/* A key that all the names of a file share, whether or not it exists. */
static char *identity_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return output_follow_links(path);
    return g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64)status.st_dev,
                           (guint64)status.st_ino);
}

static GHashTable *new_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool spares_what_is_read(const filter_request *request, GStrv outputs, GError **error) {
    g_autoptr(GHashTable) read = new_table();
    for (unsigned i = 0; i < request->input_count; i++)
        g_hash_table_insert(read, identity_of(request->operands[i]), request->operands[i]);
    for (const filter_step *step = request->steps; step < request->steps + request->step_count;
         step++)
        if (step->path)
            g_hash_table_insert(read, identity_of(step->path), step->path);
    for (unsigned i = 0; outputs[i]; i++) {
        g_autofree char *identity = identity_of(outputs[i]);
        const char *lost = g_hash_table_lookup(read, identity);
        if (lost)
            return FAIL_USAGE(error,
                              "the output '%s' would replace the input '%s'; use another folder",
                              outputs[i], lost);
    }
    return true;
}

/* Case is ignored, since the file systems of memory cards and Windows shares ignore it. */
static bool are_distinct(const filter_request *request, GStrv outputs, GError **error) {
    g_autoptr(GHashTable) taken = new_table();
    for (unsigned i = 0; outputs[i]; i++) {
        g_autofree char *path = output_follow_links(outputs[i]);
        char *key = g_ascii_strdown(path, -1);
        GStrv earlier = g_hash_table_lookup(taken, key);
        g_hash_table_insert(taken, key, &outputs[i]);
        if (!earlier)
            continue;
        bool only_case =
            !g_str_equal(*earlier, outputs[i]) && !output_is_same(*earlier, outputs[i]);
        return FAIL_USAGE(error, "'%s' and '%s' would both be written to '%s'%s",
                          request->operands[earlier - outputs], request->operands[i], outputs[i],
                          only_case ? " on a disk that ignores case" : "");
    }
    return true;
}

GStrv folder_name_outputs(const filter_request *request, GError **error) {
    g_auto(GStrv) outputs = g_new0(char *, request->input_count + 1);
    for (unsigned i = 0; i < request->input_count; i++) {
        outputs[i] = name_output(request, request->operands[i]);
        if (!filter_request_suits(request, outputs[i], error) ||
            !job_options_spare(&request->job, "image", request->operands[i], error) ||
            !job_options_spare(&request->job, "image", outputs[i], error))
            return NULL;
    }
    return spares_what_is_read(request, outputs, error) && are_distinct(request, outputs, error)
               ? g_steal_pointer(&outputs)
               : NULL;
}

/* Parents are not made: a path such as new/.. would then lead somewhere that was not checked. */
bool folder_prepare(const char *folder, GError **error) {
    g_autofree char *inside = g_build_filename(folder, ".", NULL);
    bool ok = (mkdir(folder, 0777) == 0 || errno == EEXIST) && access(inside, W_OK | X_OK) == 0;
    return about_file(ok || FAIL_ERRNO(error), "write to", folder, error);
}
