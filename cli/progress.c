#include "progress.h"

#include <stdio.h>
#include <unistd.h>

#define WIDTH 30
#define WORDS_WIDTH 40

static void draw(progress_bar *bar, double fraction) {
    g_autofree char *done = g_strnfill((gsize)(fraction * WIDTH), '#');
    fprintf(stderr, "\r[%-*s] %3d%%", WIDTH, done, (int)(fraction * 100));
    bar->drawn_at = g_get_monotonic_time();
}

void progress_start(progress_bar *bar) {
    bar->shown = !bar->share && isatty(STDERR_FILENO);
    if (bar->shown)
        draw(bar, 0);
}

bool progress_is_due(const progress_bar *bar) {
    return bar->shown && g_get_monotonic_time() - bar->drawn_at >= PROGRESS_REDRAW_MICROSECONDS;
}

void progress_update(progress_bar *bar, double fraction) {
    if (bar->share)
        *bar->share = fraction;
    if (fraction >= 1 ? bar->shown : progress_is_due(bar))
        draw(bar, fraction);
}

void progress_describe(progress_bar *bar, double fraction, const char *words) {
    bar->has_words = true;
    if (!bar->shown)
        return;
    draw(bar, fraction);
    fprintf(stderr, " %-*.*s", WORDS_WIDTH - 1, WORDS_WIDTH - 1, words);
}

void progress_end(const progress_bar *bar) {
    if (bar->shown)
        fprintf(stderr, "\r%*s\r", WIDTH + (int)sizeof "[] 100%" + bar->has_words * WORDS_WIDTH,
                "");
}
