#include "failure.h"

#include <stdio.h>

void set_failure(GError **error, int status, const char *format, ...) {
    if (*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(g_quark_from_static_string("clfleet"), status, format, arguments);
    va_end(arguments);
}

void adopt_failure(GError **error, clf_error *cause) {
    fputs(clf_error_log(cause), stderr);
    set_failure(error, clf_error_code(cause) == CLF_ERROR_ARGUMENT ? STATUS_USAGE : STATUS_FAILED,
                "%s", clf_error_message(cause));
    clf_error_release(cause);
}

int print_failure(const GError *error) {
    /* File names and decoders' messages may hold line breaks and terminal escapes. */
    g_autofree char *line = g_strdup(error->message);
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    fprintf(stderr, "clfleet: %s\n", g_strchomp(line));
    return error->code;
}
