/* A progress bar on standard error, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool shown;
    gint64 drawn_at;
} progress_bar;

void progress_start(progress_bar *bar);
void progress_update(progress_bar *bar, double fraction);

/* Erases the bar. */
void progress_end(const progress_bar *bar);

#endif
