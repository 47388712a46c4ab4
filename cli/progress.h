/* A progress bar on standard error, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool shown, has_words;
    gint64 drawn_at;
} progress_bar;

void progress_start(progress_bar *bar);
void progress_update(progress_bar *bar, double fraction);

/* Draws the bar at once, with a few words after it. */
void progress_describe(progress_bar *bar, double fraction, const char *words);

/* Erases the bar. */
void progress_end(const progress_bar *bar);

#endif
