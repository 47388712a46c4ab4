#include "base/error.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct clf_error {
    atomic_uint references;
    clf_code code;
    int device;
    char *message;
    char *log;
};

/* Stands in for an error that there was no memory to make. It is never written to. */
static clf_error no_memory = {
    .code = CLF_ERROR_MEMORY, .device = -1, .message = "out of host memory", .log = ""};

char *clf_format(const char *format, va_list arguments) {
    char *message;
    return vasprintf(&message, format, arguments) < 0 ? NULL : message;
}

void clf_error_set(clf_error **error, clf_code code, int device, const char *log,
                   const char *format, ...) {
    if (!error || *error)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *message = clf_format(format, arguments);
    va_end(arguments);

    clf_error *made = malloc(sizeof *made);
    char *log_copy = strdup(log ? log : "");
    if (made && message && log_copy) {
        *made = (clf_error){1, code, device, message, log_copy};
        *error = made;
        return;
    }
    free(made);
    free(message);
    free(log_copy);
    *error = &no_memory;
}

void clf_error_raise(clf_code code, const char *message, const char *log, clf_error **error) {
    if (clf_given(message, "message", error))
        clf_error_set(error, code, -1, log, "%s", message);
}

void clf_error_share(clf_error **error, clf_error *cause) {
    if (!error || *error)
        return;
    if (cause != &no_memory)
        atomic_fetch_add(&cause->references, 1);
    *error = cause;
}

clf_code clf_error_code(const clf_error *error) {
    return error->code;
}

const char *clf_error_message(const clf_error *error) {
    return error->message;
}

int clf_error_device(const clf_error *error) {
    return error->device;
}

const char *clf_error_log(const clf_error *error) {
    return error->log;
}

void clf_error_release(clf_error *error) {
    if (!error || error == &no_memory || atomic_fetch_sub(&error->references, 1) > 1)
        return;
    free(error->message);
    free(error->log);
    free(error);
}
