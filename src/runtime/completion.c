#include "runtime/completion.h"

#include "runtime/placing/backlog.h"
#include "runtime/placing/readiness.h"
#include "runtime/tiles/tile.h"

#include <stdlib.h>
#include <string.h>

static void free_tiles(clf_tile **list) {
    while (*list) {
        clf_tile *tile = *list;
        *list = tile->next;
        clf_tile_free(tile);
    }
}

void clf_job_wind_up(clf_job *job) {
    free_tiles(&job->parked);
    free_tiles(&job->failed);
    clf_backlog_clear(job);
    clf_job_hold_arrays(job, false);
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_waive_demand(job, i);
        if (!job->ticket)
            clf_pool_forget(&job->fleet->devices[i].pool, clf_job_scratch_key(job));
    }
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        bool is_shared = job->task->operands[i].whole && !job->ticket;
        for (unsigned d = 0; is_shared && d < job->fleet->device_count; d++)
            clf_pool_forget(&job->fleet->devices[d].pool, clf_job_whole_key(job, i));
        if (job->streams)
            clf_stream_destroy(&job->streams[i]);
    }
    free(job->streams);
    job->streams = NULL;
}

/* A device that the job has lost stays out of it. */
void clf_job_go_on(clf_job *job, clf_task *sequel) {
    clf_schedule *schedule = &job->schedule;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        clf_part *part = &job->parts[i];
        part->refused = part->failures && schedule->seats[i].state == CLF_SEAT_OUT;
        part->fitted = part->warms = part->lacks_room = false;
        memset(part->in_slab, 0, sizeof part->in_slab);
        schedule->seats[i] = (clf_seat){0};
    }
    schedule->window = schedule->committed = job->steps_read = 0;
    schedule->crowd = (clf_crowd){0};
    job->may_be_express = job->may_follow = false;
    job->kind = 0;
    job->round++;
    clf_task_release(job->task);
    clf_job_set_task(job, sequel);
}

void clf_job_conclude(clf_job *job) {
    clf_job_wind_up(job);
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (job->parts[i].tiles && !job->parts[i].failures)
            clf_standing_succeed(&job->fleet->standings[i]);
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (clf_operand_written(operand))
            clf_storage_record(operand->array.storage, operand->array.bytes, job->error);
    }
    if (job->tally && job->tally->clear)
        job->tally->clear(job->tally);
    clf_task_release(job->task);
    job->task = NULL;
}
