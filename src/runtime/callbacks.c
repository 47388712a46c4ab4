#include "runtime/callbacks.h"

#include "base/thread.h"
#include "runtime/job.h"

#include <stdlib.h>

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

void clf_callbacks_post_list(clf_fleet *fleet, clf_callback **list, clf_error *outcome) {
    CLF_ASSERT_HELD(&fleet->lock);
    clf_callback_queue *callbacks = &fleet->callbacks;
    while (*list) {
        clf_callback *entry = *list;
        *list = entry->next;
        entry->next = NULL;
        if (outcome)
            clf_error_share(&entry->error, outcome);
        *(callbacks->first ? &callbacks->last->next : &callbacks->first) = entry;
        callbacks->last = entry;
        callbacks->count++;
        pthread_cond_signal(&callbacks->wake);
    }
}

void clf_callbacks_post(clf_job *job) {
    clf_callbacks_post_list(job->fleet, &job->callbacks, job->error);
}

static void append(clf_callback **list, clf_callback *entry) {
    while (*list)
        list = &(*list)->next;
    *list = entry;
}

static bool start(clf_fleet *fleet, clf_error **error) {
    clf_callback_queue *callbacks = &fleet->callbacks;
    if (callbacks->started)
        return true;
    pthread_cond_init(&callbacks->wake, NULL);
    return callbacks->started = clf_thread_start(&callbacks->thread, notify, fleet, error);
}

clf_callback *clf_callback_new(clf_fleet *fleet, clf_job_callback *callback, void *user,
                               clf_error **error) {
    pthread_mutex_lock(&fleet->lock);
    bool has_thread = start(fleet, error);
    pthread_mutex_unlock(&fleet->lock);
    clf_callback *entry = has_thread ? malloc(sizeof *entry) : NULL;
    if (!clf_allocated(entry, error))
        return NULL;
    *entry = (clf_callback){.callback = callback, .user = user};
    return entry;
}

bool clf_job_on_end(clf_job *job, clf_job_callback *callback, void *user, clf_error **error) {
    if (!clf_given(job, "job", error) || !clf_given(callback ? job : NULL, "callback", error))
        return false;
    clf_callback *entry = clf_callback_new(job->fleet, callback, user, error);
    if (!entry)
        return false;
    pthread_mutex_lock(&job->fleet->lock);
    append(&job->callbacks, entry);
    if (clf_job_is_over(job))
        clf_callbacks_post(job);
    pthread_mutex_unlock(&job->fleet->lock);
    return true;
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
