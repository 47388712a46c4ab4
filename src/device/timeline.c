#include "device/timeline.h"

#include "base/clock.h"
#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

void clf_timeline_start(clf_timeline *timeline) {
    pthread_mutex_lock(&timeline->lock);
    if (!timeline->is_on)
        timeline->recording.began_at = clf_now();
    timeline->is_on = true;
    pthread_mutex_unlock(&timeline->lock);
}

clf_recording clf_timeline_stop(clf_timeline *timeline) {
    pthread_mutex_lock(&timeline->lock);
    clf_recording recording = timeline->recording;
    timeline->recording = (clf_recording){0};
    timeline->is_on = false;
    pthread_mutex_unlock(&timeline->lock);
    return recording;
}

static cl_ulong stamp(cl_event event, cl_profiling_info which) {
    cl_ulong time = 0;
    return clGetEventProfilingInfo(event, which, sizeof time, &time, NULL) ? 0 : time;
}

/* Each device has a clock of its own, so only the time since the command was queued carries over.
 * Some drivers, such as rusticl 22, have no clock. */
static void narrow(clf_span *span, cl_event event) {
    cl_ulong queued = stamp(event, CL_PROFILING_COMMAND_QUEUED);
    cl_ulong start = stamp(event, CL_PROFILING_COMMAND_START);
    cl_ulong end = stamp(event, CL_PROFILING_COMMAND_END);
    if (!queued || end <= start)
        return;
    double seconds = (double)(end - start) * 1e-9;
    double begin = span->begin + (double)clf_less(start, queued) * 1e-9;
    span->begin = fmax(fmin(begin, span->end - seconds), span->begin);
    span->end = fmin(span->begin + seconds, span->end);
}

static bool make_room(clf_recording *recording) {
    if (recording->count < recording->capacity)
        return true;
    size_t capacity = clf_min(2 * recording->capacity + 1024, CLF_MAX_SPANS);
    clf_span *spans =
        capacity > recording->count ? realloc(recording->spans, capacity * sizeof *spans) : NULL;
    if (spans) {
        recording->spans = spans;
        recording->capacity = capacity;
    }
    return spans != NULL;
}

void clf_timeline_add(clf_timeline *timeline, clf_span span, cl_event event) {
    narrow(&span, event);
    clf_recording *recording = &timeline->recording;
    pthread_mutex_lock(&timeline->lock);
    if (timeline->is_on && span.begin >= recording->began_at) {
        if (make_room(recording))
            recording->spans[recording->count++] = span;
        else
            recording->dropped++;
    }
    pthread_mutex_unlock(&timeline->lock);
}
