/* Moving events from state to state. The caller holds the events' lock throughout. */
#ifndef CLF_RUNTIME_EVENTS_PROGRESS_H
#define CLF_RUNTIME_EVENTS_PROGRESS_H

#include "runtime/events/event.h"

/* A callback that waits for an event to reach a state. */
typedef struct clf_listener {
    struct clf_listener *next;
    clf_events *events;
    clf_event_state state;
    clf_callback *entry; /* It calls `callback`, and then counts the call. */
    clf_job_callback *callback;
    void *user;
} clf_listener;

/* Posts the event's listeners whose state it has reached. */
void clf_event_notify(clf_event *event);

/* Submits a held event that nothing holds any longer, and then all that it held. The lock is
 * released meanwhile. */
void clf_event_submit(clf_event *event);

/* Ends the events whose jobs have ended, and returns them as a list. */
clf_event *clf_events_advance(clf_events *events);

/* Releases the lock, and concludes such a list. */
void clf_events_unlock(clf_events *events, clf_event *ended);

#endif
