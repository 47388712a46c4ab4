/* The command's errors. Each is a GError whose code is the exit status. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <clfleet/error.h>
#include <glib.h>

enum {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2
};

/* Sets `*error` unless it is already set. */
G_GNUC_PRINTF(3, 4) void set_failure(GError **error, int status, const char *format, ...);

/* These are expressions with the value false. */
#define FAIL(error, ...) (set_failure(error, STATUS_FAILED, __VA_ARGS__), false)
#define FAIL_USAGE(error, ...) (set_failure(error, STATUS_USAGE, __VA_ARGS__), false)
#define FAIL_ERRNO(error) FAIL(error, "%s", g_strerror(errno))

/* Returns `ok`, and otherwise says which file the error is about. */
bool about_file(bool ok, const char *verb, const char *path, GError **error);

/* Turns an error of the library into one of the command's, and releases it. */
void adopt_failure(GError **error, clf_error *cause);

/* Prints a message on standard error, as one line. */
void print_line(const char *prefix, const char *message);

/* Prints the error as one line, and returns its exit status. */
int print_failure(const GError *error);

/* Fails if standard output has not taken all that was printed. */
bool flush_output(GError **error);

#endif
