#include "runtime/notices.h"

#include "base/thread.h"
#include "runtime/job.h"

#include <stdlib.h>

struct clf_notice {
    clf_notice *next;
    clf_job_callback *callback;
    void *user;
    clf_error *error;
};

static void call_first(clf_fleet *fleet) {
    clf_notices *notices = &fleet->notices;
    clf_notice *notice = notices->first;
    notices->first = notice->next;
    pthread_mutex_unlock(&fleet->lock);
    notice->callback(notice->user, notice->error);
    clf_error_release(notice->error);
    free(notice);
    pthread_mutex_lock(&fleet->lock);
    notices->count--;
    clf_fleet_signal_progress(fleet);
}

static void *notify(void *argument) {
    clf_fleet *fleet = argument;
    clf_notices *notices = &fleet->notices;
    clf_fleet_mark_callback_thread(fleet);
    pthread_mutex_lock(&fleet->lock);
    while (notices->first || (notices->closes_fleet ? fleet->graph.count : !fleet->closing)) {
        if (notices->first)
            call_first(fleet);
        else
            pthread_cond_wait(notices->closes_fleet ? &fleet->ended : &notices->wake, &fleet->lock);
    }
    pthread_mutex_unlock(&fleet->lock);
    if (notices->closes_fleet)
        fleet->close(fleet);
    return NULL;
}

void clf_notices_post(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    clf_notices *notices = &job->fleet->notices;
    while (job->notices) {
        clf_notice *notice = job->notices;
        job->notices = notice->next;
        notice->next = NULL;
        if (job->error)
            clf_error_share(&notice->error, job->error);
        *(notices->first ? &notices->last->next : &notices->first) = notice;
        notices->last = notice;
        notices->count++;
        pthread_cond_signal(&notices->wake);
    }
}

static bool start(clf_fleet *fleet, clf_error **error) {
    clf_notices *notices = &fleet->notices;
    if (notices->started)
        return true;
    pthread_cond_init(&notices->wake, NULL);
    return notices->started = clf_thread_start(&notices->thread, notify, fleet, error);
}

bool clf_job_on_end(clf_job *job, clf_job_callback *callback, void *user, clf_error **error) {
    if (!clf_given(job, "job", error) || !clf_given(callback ? job : NULL, "callback", error))
        return false;
    clf_notice *notice = malloc(sizeof *notice);
    if (!clf_allocated(notice, error))
        return false;
    *notice = (clf_notice){.callback = callback, .user = user};
    clf_fleet *fleet = job->fleet;
    pthread_mutex_lock(&fleet->lock);
    bool ok = start(fleet, error);
    clf_notice **link = &job->notices;
    while (*link)
        link = &(*link)->next;
    if (ok)
        *link = notice;
    else
        free(notice);
    if (clf_job_is_over(job))
        clf_notices_post(job);
    pthread_mutex_unlock(&fleet->lock);
    return ok;
}

void clf_notices_stop(clf_fleet *fleet) {
    clf_notices *notices = &fleet->notices;
    if (!notices->started)
        return;
    pthread_cond_signal(&notices->wake);
    if (clf_fleet_is_in_callback(fleet))
        pthread_detach(notices->thread);
    else
        pthread_join(notices->thread, NULL);
    pthread_cond_destroy(&notices->wake);
}
