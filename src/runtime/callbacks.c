#include "runtime/callbacks.h"

#include "base/thread.h"
#include "runtime/job.h"

#include <stdlib.h>

struct clf_callback {
    clf_callback *next;
    clf_job_callback *callback;
    void *user;
    clf_error *error;
};

static void call_first(clf_fleet *fleet) {
    clf_callback_queue *callbacks = &fleet->callbacks;
    clf_callback *entry = callbacks->first;
    callbacks->first = entry->next;
    pthread_mutex_unlock(&fleet->lock);
    entry->callback(entry->user, entry->error);
    clf_error_release(entry->error);
    free(entry);
    pthread_mutex_lock(&fleet->lock);
    callbacks->count--;
    clf_fleet_signal_progress(fleet);
}

static void *notify(void *argument) {
    clf_fleet *fleet = argument;
    clf_callback_queue *callbacks = &fleet->callbacks;
    clf_fleet_mark_callback_thread(fleet);
    pthread_mutex_lock(&fleet->lock);
    while (callbacks->first || (callbacks->closes_fleet ? fleet->graph.count : !fleet->closing)) {
        if (callbacks->first)
            call_first(fleet);
        else
            pthread_cond_wait(callbacks->closes_fleet ? &fleet->ended : &callbacks->wake,
                              &fleet->lock);
    }
    pthread_mutex_unlock(&fleet->lock);
    if (callbacks->closes_fleet)
        fleet->close(fleet);
    return NULL;
}

void clf_callbacks_post(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    clf_callback_queue *callbacks = &job->fleet->callbacks;
    while (job->callbacks) {
        clf_callback *entry = job->callbacks;
        job->callbacks = entry->next;
        entry->next = NULL;
        if (job->error)
            clf_error_share(&entry->error, job->error);
        *(callbacks->first ? &callbacks->last->next : &callbacks->first) = entry;
        callbacks->last = entry;
        callbacks->count++;
        pthread_cond_signal(&callbacks->wake);
    }
}

static bool start(clf_fleet *fleet, clf_error **error) {
    clf_callback_queue *callbacks = &fleet->callbacks;
    if (callbacks->started)
        return true;
    pthread_cond_init(&callbacks->wake, NULL);
    return callbacks->started = clf_thread_start(&callbacks->thread, notify, fleet, error);
}

bool clf_job_on_end(clf_job *job, clf_job_callback *callback, void *user, clf_error **error) {
    if (!clf_given(job, "job", error) || !clf_given(callback ? job : NULL, "callback", error))
        return false;
    clf_callback *entry = malloc(sizeof *entry);
    if (!clf_allocated(entry, error))
        return false;
    *entry = (clf_callback){.callback = callback, .user = user};
    clf_fleet *fleet = job->fleet;
    pthread_mutex_lock(&fleet->lock);
    bool ok = start(fleet, error);
    clf_callback **link = &job->callbacks;
    while (*link)
        link = &(*link)->next;
    if (ok)
        *link = entry;
    else
        free(entry);
    if (clf_job_is_over(job))
        clf_callbacks_post(job);
    pthread_mutex_unlock(&fleet->lock);
    return ok;
}

void clf_callbacks_stop(clf_fleet *fleet) {
    clf_callback_queue *callbacks = &fleet->callbacks;
    if (!callbacks->started)
        return;
    pthread_cond_signal(&callbacks->wake);
    if (clf_fleet_is_in_callback(fleet))
        pthread_detach(callbacks->thread);
    else
        pthread_join(callbacks->thread, NULL);
    pthread_cond_destroy(&callbacks->wake);
}
