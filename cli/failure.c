#include "failure.h"

#include <errno.h>
#include <stdio.h>

void set_failure(GError **error, int status, const char *format, ...) {
    if (*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(g_quark_from_static_string("clfleet"), status, format, arguments);
    va_end(arguments);
}

bool about_file(bool ok, const char *verb, const char *path, GError **error) {
    if (!ok)
        g_prefix_error(error, "cannot %s '%s': ", verb, path);
    return ok;
}

void adopt_failure(GError **error, clf_error *cause) {
    const char *log = clf_error_log(cause);
    fprintf(stderr, "%s%s", log, *log && !g_str_has_suffix(log, "\n") ? "\n" : "");
    set_failure(error, clf_error_code(cause) == CLF_ERROR_ARGUMENT ? STATUS_USAGE : STATUS_FAILED,
                "%s", clf_error_message(cause));
    clf_error_release(cause);
}

void print_line(const char *prefix, const char *message) {
    /* File names and decoders' messages may hold line breaks and terminal escapes. */
    g_autofree char *line = g_strdup(message);
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    fprintf(stderr, "clfleet: %s%s\n", prefix, g_strchomp(line));
}

int print_failure(const GError *error) {
    print_line("", error->message);
    return error->code;
}

bool flush_output(GError **error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot write to standard output: %s", g_strerror(errno));
}
