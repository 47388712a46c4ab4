/* Jobs in an order that their caller can observe, as OpenCL's queues and events give.
 *
 * An event stands for one job, or for none, and follows other events. Its job is submitted as soon
 * as theirs have been, since the graph orders jobs by their data, and so independent ones overlap.
 * But the event ends only after theirs. A gate is an event that the caller ends. What follows a
 * closed gate is held here, outside the graph, so it takes no room there and blocks nobody.
 *
 * No thread follows the jobs: events are brought up to date when someone asks, or enqueues. Only
 * while a callback is waiting do the jobs report their ends. All of this is thread-safe. */
#ifndef CLF_RUNTIME_EVENTS_EVENT_H
#define CLF_RUNTIME_EVENTS_EVENT_H

#include "runtime/job.h"

typedef struct clf_event clf_event;

typedef enum {
    CLF_EVENT_HELD,      /* Its job has not been submitted, or it is a closed gate. */
    CLF_EVENT_SUBMITTED, /* An event that it follows has not ended. */
    CLF_EVENT_RUNNING,   /* It waits only for its own job. */
    CLF_EVENT_ENDED,
} clf_event_state;

/* One event's following of another. */
typedef struct clf_edge {
    struct clf_edge *next; /* Among the earlier event's followers. */
    clf_event *earlier;    /* NULL once that has ended. */
    clf_event *later;
    bool is_named; /* The caller gave it, so if the earlier event fails, the later does too. */
} clf_edge;

/* The events of one fleet. It starts as zeros, but for its first three fields. */
typedef struct {
    clf_fleet *fleet;
    pthread_mutex_t
        lock; /* Guards the rest, and all events and sequences. It is taken before the fleet's. */
    pthread_cond_t changed; /* An event has left the state Held, or callbacks have been made. */
    unsigned sleepers;
    clf_event *running; /* A list. */
    size_t unfinished;  /* Not counting gates. */
    bool is_watched;    /* Running jobs report their ends, until no event is unfinished. */
    uint64_t callbacks_due,
        callbacks_made;      /* Counts of those that were posted, and have returned. */
    uint64_t callbacks_late; /* Until so many have returned, one is known to be slow. */
} clf_events;

/* A queue of events. It starts as zeros, but for `is_ordered`. */
typedef struct {
    bool is_ordered;        /* Each event follows the one before. */
    clf_event *newest;      /* The list of its unfinished events. */
    clf_event *barrier;     /* The unfinished event that every new one follows, or NULL. */
    uint64_t count;         /* Of its events, ever. */
    double ended_at;        /* When the last of them ended. */
    uint64_t last_callback; /* As for an event. */
    clf_error *failure;     /* The first since it was last finished. Later events share it. */
} clf_sequence;

/* An owner allocates a struct that has this in it, and sets the first group of fields. */
struct clf_event {
    clf_events *events;
    atomic_uint references;
    clf_task *task; /* Or NULL. The event has a reference, which it drops as it submits the job. */
    int device;     /* As for clf_launch_pin, and clf_launch_tile. */
    size_t tile;
    const void *values; /* As for a launch. */
    bool follows_all;   /* It follows every earlier event of its sequence. */
    bool is_barrier;    /* Every later one follows it. */
    /* Called once it has ended, with no lock held. `job` is NULL if it had none, or did not run. */
    void (*conclude)(clf_event *event, const clf_job *job);
    void (*destroy)(clf_event *event);

    /* These can be read without the lock once it has ended. The times keep the order of events. */
    _Atomic clf_event_state state;
    clf_error *error;
    bool is_inherited; /* The error is that of an event which it follows. */
    double queued_at, submitted_at, began_at, ended_at;

    clf_job *job;
    clf_sequence *sequence; /* NULL for a gate. It must outlast the event. */
    uint64_t number;        /* In that. */
    clf_event *older, *newer;
    clf_event *next; /* In the list of running events, or in one thread's own list. */
    bool reports_end;
    unsigned holds, waits; /* Its edges whose earlier event is held, and has not ended. */
    unsigned edge_count;
    clf_edge *edges, *followers;
    clf_edge own_edge; /* Most events have only one. */
    struct clf_listener *listeners;
    uint64_t last_callback; /* The count of those due, when its last was posted. */
};

void clf_event_retain(clf_event *event);
void clf_event_release(clf_event *event);

/* Adds an event to a sequence, after the `count` in `earlier`, and submits what it can. The caller
 * keeps its reference. If this fails, the event can only be released. */
bool clf_event_enqueue(clf_event *event, clf_sequence *sequence, clf_event *const *earlier,
                       size_t count, clf_error **error);

/* Ends a gate, which is an event that was never enqueued. If there is a `failure`, what it holds
 * fails and does not run. Returns false if it has already been opened. */
bool clf_gate_open(clf_event *gate, clf_error *failure);

/* Ends the events whose jobs have ended. */
void clf_events_update(clf_events *events);

/* Has events end as their jobs do, though nobody asks, until none is unfinished. */
void clf_events_watch(clf_events *events);

/* Has the fleet's callback thread make a call once the event is Running, or has Ended. */
bool clf_event_listen(clf_event *event, clf_event_state state, clf_job_callback *callback,
                      void *user, clf_error **error);

/* Waits until the event has ended. */
void clf_event_wait(clf_event *event);

/* Waits for the sequence's events so far. Fails if the job of any has, since the last call. */
bool clf_sequence_finish(clf_events *events, clf_sequence *sequence, clf_error **error);

#endif
