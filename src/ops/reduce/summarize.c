/* The statistics of an array, as a task. */
#include "ops/reduce/summarize.h"

#include "base/error.h"
#include "ops/reduce/blocks.h"
#include "ops/reduce/summarizer.h"
#include "runtime/job.h"
#include "runtime/joint/joint.h"

#include <stdlib.h>

typedef struct {
    clf_task task;
    clf_summarizer summarizer;
} summary_task;

typedef struct {
    clf_accumulator accumulator;
    clf_summary summary;
    clf_element_count *elements;
} summary_accumulator;

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_summarizer *summarizer = &((const summary_task *)task)->summarizer;
    clf_summarizer_program(summarizer, device, &variant->program);
    clf_summarizer_costs(summarizer, device,
                         CLF_BLOCK_BYTES / clf_type_size(summarizer->question.type), variant);
    return clf_blocks_variant(task, device, variant);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_summarizer *summarizer = &((const summary_task *)task)->summarizer;
    clf_stretch stretch = clf_blocks_plan(task, steps, plan);
    clf_summarizer_plan(summarizer, device, (size_t)stretch.count, plan);
    plan->pass_count = CLF_SUMMARIZER_PASSES;
    for (unsigned i = 0; i < CLF_SUMMARIZER_PASSES; i++)
        clf_summarizer_pass(summarizer, device, stretch, i, false, &plan->passes[i]);
}

static bool add_record(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                       const void *record, clf_error **error) {
    (void)error;
    summary_accumulator *own = (summary_accumulator *)accumulator;
    clf_summary_add(&own->summary, record, own->elements(task, steps));
    return true;
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    (void)task;
    clf_summary_take(&((summary_accumulator *)accumulator)->summary, to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    (void)task;
    return clf_summary_merge(&((summary_accumulator *)accumulator)->summary, taken, bytes, error);
}

clf_accumulator *clf_summary_accumulator(clf_question question, clf_element_count *elements,
                                         clf_error **error) {
    summary_accumulator *own = malloc(sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    own->accumulator = (clf_accumulator){.add = add_record, .take = take, .merge = merge};
    own->elements = elements;
    clf_summary_init(&own->summary, question);
    return &own->accumulator;
}

static size_t elements_of(const clf_task *task, clf_range steps) {
    return (size_t)clf_blocks_stretch(task, steps).count;
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    return clf_summary_accumulator(((const summary_task *)task)->summarizer.question, elements_of,
                                   error);
}

bool clf_summarize_check(unsigned wanted, clf_skip skip, clf_error **error) {
    if (wanted & ~CLF_ALL_STATISTICS)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`wanted` has flags that are not statistics: %#x",
                 wanted & ~CLF_ALL_STATISTICS);
    else if ((unsigned)skip > CLF_SKIP_NONFINITE)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a choice of what to skip", (int)skip);
    else
        return true;
    return false;
}

clf_launch *clf_summarize(const clf_array *src, unsigned wanted, clf_skip skip, clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_summarize_check(wanted, skip, error))
        return NULL;
    summary_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    clf_question question = clf_question_of(src->type, wanted, skip);
    clf_summarizer_init(&op->summarizer, question, CLF_REDUCED, CLF_SCRATCH);
    clf_blocks_init(&op->task, src, NULL, NULL);
    const unsigned family[] = {src->type, question.skip, question.extremes, question.record_words};
    op->task.family = op->task.kind = clf_hash(clf_hash(0, "summary", 7), family, sizeof family);
    clf_summarizer_add_config(&op->summarizer, &op->task);
    op->task.variant = choose_variant;
    op->task.plan = plan_tile;
    op->task.new_accumulator = new_accumulator;
    return clf_launch_from_task(&op->task, error);
}

static clf_summary *copy_summary(const clf_accumulator *accumulator, clf_error **error) {
    clf_summary *summary = malloc(sizeof *summary);
    if (clf_allocated(summary, error))
        *summary = ((const summary_accumulator *)accumulator)->summary;
    return summary;
}

clf_summary *clf_job_summary(clf_job *job, clf_error **error) {
    if (!clf_given(job, "job", error))
        return NULL;
    if (!job->accumulator || job->accumulator->add != add_record) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the job is not of a launch from clf_summarize");
        return NULL;
    }
    return clf_job_wait(job, error) ? copy_summary(job->accumulator, error) : NULL;
}

clf_summary *clf_joint_summary(const clf_joint *joint, clf_error **error) {
    if (!clf_given(joint, "joint", error))
        return NULL;
    const clf_accumulator *accumulator = joint->whole.accumulator;
    if (accumulator ? accumulator->add != add_record : !joint->whole.task->new_accumulator)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the launch is not from clf_summarize");
    else if (!accumulator || !joint->has_ended_well)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the launch has not been run, or its last run failed");
    else
        return copy_summary(accumulator, error);
    return NULL;
}
