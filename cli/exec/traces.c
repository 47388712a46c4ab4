#include "exec/traces.h"

#include "json.h"

#include <unistd.h>

/* The devices of each further process have a `pid` that is higher by this. */
#define PROCESS_STEP 1000

#define STYLE (JSON_COMPACT | JSON_REAL_PRECISION(13))

typedef struct {
    FILE *stream;
    GHashTable *names; /* The events that name a device or a track. Each file repeats them. */
    bool has_event, has_several_processes;
    unsigned ordinal; /* Of the process that is being copied. */
    long process;     /* Its id. */
} merger;

/* A file's name ends in a dash, that id, and letters and dots. */
static long process_of(const GPtrArray *paths, guint index) {
    return strtol(strrchr(g_ptr_array_index(paths, index), '-') + 1, NULL, 10);
}

static void copy_event(merger *to, json_t *event) {
    json_t *pid = json_object_get(event, "pid"), *arguments = json_object_get(event, "args");
    json_integer_set(pid, json_integer_value(pid) + (json_int_t)to->ordinal * PROCESS_STEP);
    const char *name = json_string_value(json_object_get(arguments, "name"));
    if (name && to->has_several_processes && !json_object_get(event, "tid"))
        json_object_set_new(arguments, "name", json_sprintf("%s (process %ld)", name, to->process));
    g_autofree char *text = json_dumps(event, STYLE);
    if (!text || (name && !g_hash_table_add(to->names, g_strdup(text))))
        return;
    fprintf(to->stream, "%s\n%s", to->has_event ? "," : "", text);
    to->has_event = true;
}

/* Each event has a line of its own, so a trace need not fit in memory. The other lines, and one
 * that was cut short, are no JSON. */
static void copy_file(merger *to, const char *path) {
    FILE *from = fopen(path, "re");
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (from && getline(&line, &capacity, from) > 0) {
        g_autoptr(json_t) event = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
        if (event)
            copy_event(to, event);
    }
    if (from)
        fclose(from);
}

bool merge_traces(output_file *file, const GPtrArray *paths, GError **error) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    merger to = {.stream = fdopen(dup(file->fd), "w"), .names = names};
    if (!to.stream)
        return FAIL_ERRNO(error);
    for (guint i = 1; i < paths->len; i++)
        to.has_several_processes |= process_of(paths, i) != process_of(paths, 0);
    fputs("{\"version\":1,\"traceEvents\":[", to.stream);
    for (guint i = 0; i < paths->len; i++) {
        to.ordinal += i && process_of(paths, i) != to.process;
        to.process = process_of(paths, i);
        copy_file(&to, g_ptr_array_index(paths, i));
    }
    fputs("\n]}\n", to.stream);
    bool ok = !ferror(to.stream);
    return ((fclose(to.stream) == 0 && ok) || FAIL_ERRNO(error)) && output_commit(file, error);
}
