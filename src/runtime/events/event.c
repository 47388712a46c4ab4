/* Adding events, listening to them, and waiting for them. */
#include "base/clock.h"
#include "base/error.h"
#include "runtime/events/progress.h"
#include "runtime/waiting.h"

#include <math.h>
#include <stdlib.h>

/* Programs expect the callbacks of an event to have run once they have waited for it. But a
 * callback may need a lock that the waiting thread holds, so they are waited for only this long. */
#define CALLBACK_SECONDS 0.1

static void follow(clf_event *event, clf_event *earlier, bool is_named) {
    if (earlier->error && (is_named || (earlier->state != CLF_EVENT_HELD && !earlier->job))) {
        event->is_inherited = true;
        clf_error_share(&event->error, earlier->error);
    }
    if (earlier->state == CLF_EVENT_ENDED) {
        event->began_at = fmax(event->began_at, earlier->ended_at);
        return;
    }
    clf_edge *edge = &event->edges[event->edge_count++];
    *edge = (clf_edge){earlier->followers, earlier, event, is_named};
    earlier->followers = edge;
    event->waits++;
    event->holds += earlier->state == CLF_EVENT_HELD;
}

/* The next older event of the sequence that a new one must follow, after `other`, or the first if
 * that is NULL. An event that follows all before it stands for them. */
static clf_event *next_to_follow(const clf_event *event, const clf_sequence *sequence,
                                 const clf_event *other) {
    if (sequence->is_ordered || !event->follows_all)
        return other ? NULL : sequence->is_ordered ? sequence->newest : sequence->barrier;
    return !other ? sequence->newest : other->follows_all ? NULL : other->older;
}

static void join_sequence(clf_event *event, clf_sequence *sequence) {
    event->sequence = sequence;
    event->number = ++sequence->count;
    event->older = sequence->newest;
    if (event->older)
        event->older->newer = event;
    sequence->newest = event;
    sequence->barrier = event->is_barrier ? event : sequence->barrier;
    event->began_at = fmax(event->began_at, sequence->is_ordered ? sequence->ended_at : 0);
    event->events->unfinished++;
}

bool clf_event_enqueue(clf_event *event, clf_sequence *sequence, clf_event *const *earlier,
                       size_t count, clf_error **error) {
    clf_events *events = event->events;
    event->queued_at = clf_now();
    pthread_mutex_lock(&events->lock);
    size_t edges = count;
    for (clf_event *other = NULL; (other = next_to_follow(event, sequence, other));)
        edges++;
    event->edges = edges > 1 ? malloc(edges * sizeof *event->edges) : &event->own_edge;
    if (!clf_allocated(event->edges, error)) {
        pthread_mutex_unlock(&events->lock);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        follow(event, earlier[i], true);
    for (clf_event *other = NULL; (other = next_to_follow(event, sequence, other));)
        follow(event, other, false);
    join_sequence(event, sequence);
    clf_event_retain(event);
    if (!event->holds)
        clf_event_submit(event);
    clf_events_unlock(events, clf_events_advance(events));
    return true;
}

/* Concludes what has ended, and takes the lock again. */
static void update(clf_events *events) {
    for (clf_event *ended; (ended = clf_events_advance(events)); pthread_mutex_lock(&events->lock))
        clf_events_unlock(events, ended);
}

/* Waits for the first `due` callbacks. Those that have been late are not waited for again. */
static void await_callbacks_and_unlock(clf_events *events, uint64_t due) {
    if (events->callbacks_made < due && events->callbacks_made >= events->callbacks_late &&
        !clf_fleet_is_in_callback(events->fleet)) {
        events->sleepers++;
        for (double deadline = clf_now() + CALLBACK_SECONDS;
             events->callbacks_made < due && clf_now() < deadline;)
            clf_wait_until(&events->changed, &events->lock, deadline);
        events->sleepers--;
        events->callbacks_late = due;
    }
    pthread_mutex_unlock(&events->lock);
}

bool clf_gate_open(clf_event *gate, clf_error *failure) {
    clf_events *events = gate->events;
    pthread_mutex_lock(&events->lock);
    bool is_closed = gate->state == CLF_EVENT_HELD;
    if (is_closed) {
        if (failure)
            clf_error_share(&gate->error, failure);
        clf_event_retain(gate);
        clf_event_submit(gate);
        update(events);
    }
    await_callbacks_and_unlock(events, gate->last_callback);
    return is_closed;
}

void clf_events_watch(clf_events *events) {
    pthread_mutex_lock(&events->lock);
    events->is_watched = true;
    clf_events_unlock(events, clf_events_advance(events));
}

static void call_listener(void *user, const clf_error *error) {
    clf_listener *listener = user;
    clf_events *events = listener->events;
    listener->callback(listener->user, error);
    free(listener);
    pthread_mutex_lock(&events->lock);
    events->callbacks_made++;
    pthread_cond_broadcast(&events->changed);
    pthread_mutex_unlock(&events->lock);
}

bool clf_event_listen(clf_event *event, clf_event_state state, clf_job_callback *callback,
                      void *user, clf_error **error) {
    clf_events *events = event->events;
    clf_listener *listener = malloc(sizeof *listener);
    clf_callback *entry = clf_allocated(listener, error)
                              ? clf_callback_new(events->fleet, call_listener, listener, error)
                              : NULL;
    if (!entry) {
        free(listener);
        return false;
    }
    *listener = (clf_listener){NULL, events, state, entry, callback, user};
    pthread_mutex_lock(&events->lock);
    clf_listener **link = &event->listeners;
    while (*link && (*link)->state <= state)
        link = &(*link)->next;
    listener->next = *link;
    *link = listener;
    events->is_watched |= event->state < state;
    clf_event_notify(event);
    clf_events_unlock(events, clf_events_advance(events));
    return true;
}

/* An unfinished job that the event waits for, its own if it can be. It is NULL if the event is
 * held, or if all such jobs have just ended. */
static clf_job *job_to_await(const clf_event *event) {
    while (event && event->state != CLF_EVENT_HELD) {
        if (event->job && event->job->state != CLF_JOB_ENDED)
            return event->job;
        const clf_event *earlier = NULL;
        for (unsigned i = event->edge_count; !earlier && i--;)
            earlier = event->edges[i].earlier;
        event = earlier;
    }
    return NULL;
}

static void await(clf_event *event) {
    clf_events *events = event->events;
    for (update(events); event->state != CLF_EVENT_ENDED; update(events)) {
        clf_job *job = job_to_await(event);
        if (job) {
            clf_job_retain(job);
            pthread_mutex_unlock(&events->lock);
            events->fleet->blocked++;
            clf_job_await_removal(job);
            events->fleet->blocked--;
            clf_job_drop(job);
            pthread_mutex_lock(&events->lock);
        } else if (event->state == CLF_EVENT_HELD) {
            events->sleepers++;
            pthread_cond_wait(&events->changed, &events->lock);
            events->sleepers--;
        }
    }
}

void clf_event_wait(clf_event *event) {
    pthread_mutex_lock(&event->events->lock);
    await(event);
    await_callbacks_and_unlock(event->events, event->sequence ? event->sequence->last_callback
                                                              : event->last_callback);
}

bool clf_sequence_finish(clf_events *events, clf_sequence *sequence, clf_error **error) {
    pthread_mutex_lock(&events->lock);
    for (uint64_t last = sequence->count;;) {
        clf_event *event = sequence->newest;
        while (event && event->number > last)
            event = event->older;
        if (!event)
            break;
        clf_event_retain(event);
        await(event);
        pthread_mutex_unlock(&events->lock);
        clf_event_release(event);
        pthread_mutex_lock(&events->lock);
    }
    clf_error *failure = sequence->failure;
    sequence->failure = NULL;
    await_callbacks_and_unlock(events, sequence->last_callback);
    if (failure)
        clf_error_share(error, failure);
    clf_error_release(failure);
    return !failure;
}
