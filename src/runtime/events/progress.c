#include "runtime/events/progress.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/launch.h"

#include <math.h>
#include <stdlib.h>

/* Programs divide by an event's time, so it is never less than this. */
#define LEAST_SECONDS 1e-6

static void push(clf_event **list, clf_event *event) {
    event->next = *list;
    *list = event;
}

void clf_event_notify(clf_event *event) {
    clf_events *events = event->events;
    CLF_ASSERT_HELD(&events->lock);
    for (clf_listener **link = &event->listeners, *listener; (listener = *link);) {
        if (listener->state > event->state) {
            link = &listener->next;
            continue;
        }
        *link = listener->next;
        event->last_callback = ++events->callbacks_due;
        if (event->sequence)
            event->sequence->last_callback = event->last_callback;
        pthread_mutex_lock(&events->fleet->lock);
        clf_callbacks_post_list(events->fleet, &listener->entry, event->error);
        pthread_mutex_unlock(&events->fleet->lock);
    }
}

static void inherit(clf_event *event, clf_error *failure) {
    event->is_inherited |= !event->error;
    clf_error_share(&event->error, failure);
}

static void begin_running(clf_event *event, clf_event **list) {
    event->state = CLF_EVENT_RUNNING;
    push(list, event);
    clf_event_notify(event);
}

static void submit_job(clf_event *event) {
    clf_events *events = event->events;
    const clf_launch launch = {events->fleet, event->tile, event->device, .values = event->values,
                               .task = event->task};
    bool runs = !event->error;
    clf_error *error = NULL;
    event->task = NULL;
    pthread_mutex_unlock(&events->lock);
    clf_job *job = runs ? clf_submit(&launch, &error) : NULL;
    clf_task_release(launch.task);
    pthread_mutex_lock(&events->lock);
    event->job = job;
    if (error)
        clf_error_share(&event->error, error);
    clf_error_release(error);
}

/* An event that fails with no job has marked nothing, so all that it held must fail too. */
void clf_event_submit(clf_event *event) {
    clf_events *events = event->events;
    CLF_ASSERT_HELD(&events->lock);
    clf_event *ready = NULL;
    for (push(&ready, event); (event = ready);) {
        ready = event->next;
        if (event->task)
            submit_job(event);
        event->submitted_at = event->job ? event->job->submitted_at : clf_now();
        event->state = CLF_EVENT_SUBMITTED;
        for (clf_edge *edge = event->followers; edge; edge = edge->next) {
            if (event->error && !event->job)
                inherit(edge->later, event->error);
            if (!--edge->later->holds)
                push(&ready, edge->later);
        }
        if (!event->waits)
            begin_running(event, &events->running);
        if (events->sleepers)
            pthread_cond_broadcast(&events->changed);
    }
}

/* Until now `began_at` was the last end of the events that it follows. */
static void set_times(clf_event *event) {
    double begin = event->submitted_at, end = begin;
    if (event->job)
        clf_job_span(event->job, &begin, &end);
    event->began_at = fmax(fmax(begin, event->submitted_at), event->began_at);
    event->ended_at = fmax(end, event->began_at + LEAST_SECONDS);
}

static void leave_sequence(clf_event *event) {
    clf_sequence *sequence = event->sequence;
    *(event->newer ? &event->newer->older : &sequence->newest) = event->older;
    if (event->older)
        event->older->newer = event->newer;
    sequence->ended_at = event->ended_at;
    if (sequence->barrier == event)
        sequence->barrier = NULL;
    if (event->error && !event->is_inherited)
        clf_error_share(&sequence->failure, event->error);
    event->events->unfinished--;
}

/* Adds the events that then wait only for their own jobs to `freed`. */
static void end(clf_event *event, clf_event **freed) {
    if (event->job && event->job->error)
        clf_error_share(&event->error, event->job->error);
    /* The caller may take this event's success for that of an earlier one that it can't see. */
    if (event->sequence && event->sequence->failure)
        inherit(event, event->sequence->failure);
    set_times(event);
    if (event->sequence)
        leave_sequence(event);
    event->state = CLF_EVENT_ENDED;
    clf_event_notify(event);
    for (clf_edge *edge = event->followers; edge; edge = edge->next) {
        clf_event *later = edge->later;
        edge->earlier = NULL;
        later->began_at = fmax(later->began_at, event->ended_at);
        if (event->error && edge->is_named)
            inherit(later, event->error);
        if (!--later->waits && later->state == CLF_EVENT_SUBMITTED)
            begin_running(later, freed);
    }
    event->followers = NULL;
}

static void job_has_ended(void *events, const clf_error *error) {
    (void)error;
    clf_events_update(events);
}

clf_event *clf_events_advance(clf_events *events) {
    CLF_ASSERT_HELD(&events->lock);
    clf_event *unchecked = events->running, *ended = NULL;
    events->running = NULL;
    for (clf_event *event; (event = unchecked);) {
        unchecked = event->next;
        if (!event->job || event->job->state == CLF_JOB_ENDED) {
            end(event, &unchecked);
            push(&ended, event);
            continue;
        }
        push(&events->running, event);
        if (events->is_watched && !event->reports_end)
            event->reports_end = clf_job_on_end(event->job, job_has_ended, events, NULL);
    }
    events->is_watched &= events->unfinished > 0;
    return ended;
}

void clf_events_unlock(clf_events *events, clf_event *ended) {
    pthread_mutex_unlock(&events->lock);
    for (clf_event *event; (event = ended);) {
        ended = event->next;
        event->conclude(event, event->job);
        clf_job_release(event->job);
        event->job = NULL;
        clf_event_release(event);
    }
}

void clf_events_update(clf_events *events) {
    pthread_mutex_lock(&events->lock);
    clf_events_unlock(events, clf_events_advance(events));
}

void clf_event_retain(clf_event *event) {
    atomic_fetch_add(&event->references, 1);
}

void clf_event_release(clf_event *event) {
    if (atomic_fetch_sub(&event->references, 1) > 1)
        return;
    if (event->task)
        clf_task_release(event->task);
    if (event->edges != &event->own_edge)
        free(event->edges);
    clf_error_release(event->error);
    event->destroy(event);
}
