/* A progress bar on standard error, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

#define PROGRESS_REDRAW_MICROSECONDS 100000

typedef struct {
    /* If this is set, nothing is drawn. The fraction goes here, for a bar of several jobs. */
    _Atomic double *share;
    bool shown, has_words;
    gint64 drawn_at;
} progress_bar;

void progress_start(progress_bar *bar);
void progress_update(progress_bar *bar, double fraction);

/* Whether the bar is shown, and it is time to draw it again. */
bool progress_is_due(const progress_bar *bar);

/* Draws the bar at once, with a few words after it. */
void progress_describe(progress_bar *bar, double fraction, const char *words);

/* Erases the bar. */
void progress_end(const progress_bar *bar);

#endif
