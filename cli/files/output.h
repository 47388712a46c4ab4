/* A file that appears under its name only when it is complete. Until then it is a hidden file in
 * the same folder, which is removed on failure or on a signal that ends the process. */
#ifndef CLI_FILES_OUTPUT_H
#define CLI_FILES_OUTPUT_H

#include "failure.h"

typedef struct {
    int fd;
    char *path;      /* With links followed. */
    char *temporary; /* NULL once committed, and for a device or pipe, which is written directly. */
    bool is_joined;  /* The hidden file is another process's. */
} output_file;

/* "-" is standard output. */
output_file *output_open(const char *path, GError **error);

/* Opens the hidden file, called `name`, that another process has made for `path`. Committing this
 * only closes it. */
output_file *output_join(const char *path, const char *name, GError **error);

bool output_commit(output_file *file, GError **error);

/* A file with no name in the output's folder, whose blocks are reserved. Returns its descriptor,
 * or -1. */
int output_scratch(const output_file *file, size_t bytes, GError **error);

/* Discards the file unless it was committed. */
void output_free(output_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_file, output_free)

/* Sets a static line for standard error, should a bad access end the process. */
void output_explain_crash(const char *line);

/* The file that writing `path` would replace or make. The caller frees it. */
char *output_follow_links(const char *path);

/* Whether writing one path would replace the other. */
bool output_is_same(const char *a, const char *b);

#endif
