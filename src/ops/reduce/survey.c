#include "ops/reduce/survey.h"

#include "base/type.h"

#include "summary.cl.h"

#include <stdio.h>
#include <string.h>

/* The most records for each compute unit. On a CPU that is enough to keep the cores even. A GPU is
 * fastest if all its work-groups run at once, but with squares too few of them fit for that. */
#define CPU_RECORDS 16
#define GPU_RECORDS 4
#define GPU_RECORDS_WITH_SQUARES 16

/* Elements that fill any device, and overflow its caches. */
#define AMPLE_WORK 0x1p26

#define MOST_COPIES 32
#define COPY_BYTES 8192

_Static_assert(sizeof(clf_summary_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

void clf_survey_init(clf_survey *survey, clf_question question, unsigned source, unsigned scratch) {
    const clf_argument records = {.kind = CLF_ARGUMENT_BUFFER, .buffer = scratch};
    const clf_argument merged = {.kind = CLF_ARGUMENT_BUFFER, .buffer = CLF_PARTIAL};
    const clf_argument frame = {.kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_summary_frame)};
    *survey = (clf_survey){question, scratch, .surveying = {[2] = records, frame},
                           .merging = {[2] = records, merged, frame}};
    clf_source_arguments(source, survey->surveying);
    clf_source_arguments(source, survey->merging);
}

enum {
    RECORDS,
    UNROLL,
    GROUP
};

static clf_columns usual_columns(const clf_question *question, const clf_traits *device) {
    return clf_columns_for(question->type,
                           clf_type_is_float(question->type) && question->sum_digits, device);
}

static unsigned usual_records(const clf_question *question, const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_RECORDS
           : question->square_digits      ? GPU_RECORDS_WITH_SQUARES
                                          : GPU_RECORDS;
}

static void name_subject(const void *op, const clf_traits *device,
                         char subject[CLF_SUBJECT_BYTES]) {
    static const char *const extremes[] = {"", " min", " max", " min max"};
    const clf_question *question = op;
    (void)device;
    snprintf(subject, CLF_SUBJECT_BYTES, "stats%s%s%s %s", extremes[question->extremes],
             question->sum_digits ? " sum" : "", question->square_digits ? " std" : "",
             clf_type_name(question->type));
}

static void list_knobs(const void *op, const clf_traits *device, clf_knobs *knobs) {
    clf_columns columns = usual_columns(op, device);
    if (columns.shape == CLF_SHAPE_PLAIN)
        return;
    knobs->list[RECORDS] = CLF_KNOB("parts_per_core", 1, 2, 4, 8, 16, 32, 64);
    knobs->usual.values[RECORDS] = usual_records(op, device);
    if (columns.shape == CLF_SHAPE_CPU)
        return;
    knobs->list[UNROLL] = CLF_KNOB("unroll", 2, 4, 8, 16);
    knobs->list[GROUP] = CLF_KNOB("group", 64, 128, 256);
    knobs->usual.values[UNROLL] = (unsigned)columns.unroll;
    knobs->usual.values[GROUP] = (unsigned)columns.group;
}

static bool fits(const void *op, const clf_traits *device, const clf_choice *choice) {
    (void)op;
    return choice->values[GROUP] <= device->max_group;
}

void clf_survey_add_config(clf_survey *survey, clf_task *task) {
    static const clf_tunable tunable = {name_subject, list_knobs, fits, .ample_work = AMPLE_WORK};
    survey->config = (clf_config){.tunable = &tunable, .op = &survey->question, .work = task->work};
    clf_task_add_config(task, &survey->config);
}

static clf_columns columns_of(const clf_survey *survey, const clf_traits *device) {
    clf_columns columns = usual_columns(&survey->question, device);
    const clf_choice *tuned = clf_config_choice(&survey->config, device);
    if (tuned && columns.shape == CLF_SHAPE_GPU) {
        columns.unroll = tuned->values[UNROLL];
        columns.group = tuned->values[GROUP];
    }
    return columns;
}

static size_t record_bytes(const clf_survey *survey) {
    return survey->question.record_words * sizeof(cl_long);
}

void clf_survey_program(const clf_survey *survey, const clf_traits *device,
                        clf_program_source *program) {
    const clf_question *question = &survey->question;
    clf_columns columns = columns_of(survey, device);
    size_t copies = MOST_COPIES;
    while (copies * record_bytes(survey) > COPY_BYTES)
        copies /= 2;
    *program = (clf_program_source){.text = summary_source};
    size_t used = clf_columns_options(&columns, question->type, program);
    snprintf(program->options + used, sizeof program->options - used,
             " -DSKIP=%d -DEXTREMES=%u -DSUM_DIGITS=%u -DSQUARE_DIGITS=%u -DCOPIES=%zu",
             (int)question->skip, question->extremes, question->sum_digits, question->square_digits,
             copies);
}

void clf_survey_costs(const clf_survey *survey, const clf_traits *device, size_t step_elements,
                      clf_variant *variant) {
    clf_columns columns = columns_of(survey, device);
    size_t blocks = columns.group > 1 ? columns.group * columns.lanes / columns.row_words : 1;
    size_t step_bytes = step_elements * clf_type_size(survey->question.type);
    variant->buffers[survey->scratch] = (clf_cost){
        .unused = record_bytes(survey),
        .per_step = clf_divide_up(step_bytes * record_bytes(survey), blocks * CLF_BLOCK_BYTES)};
    variant->buffers[CLF_PARTIAL] = (clf_cost){.unused = record_bytes(survey)};
}

static size_t count_records(const clf_survey *survey, const clf_traits *device, size_t elements) {
    clf_columns columns = columns_of(survey, device);
    size_t groups = clf_columns_groups(&columns, survey->question.type, elements);
    if (columns.shape == CLF_SHAPE_PLAIN)
        return groups;
    const clf_choice *tuned = clf_config_choice(&survey->config, device);
    size_t each = tuned ? tuned->values[RECORDS] : usual_records(&survey->question, device);
    return clf_divide_up(groups, clf_divide_up(groups, each * clf_max(device->compute_units, 1)));
}

void clf_survey_plan(const clf_survey *survey, const clf_traits *device, size_t elements,
                     clf_tile_plan *plan) {
    plan->scratch[survey->scratch - CLF_SCRATCH] =
        count_records(survey, device, elements) * record_bytes(survey);
    plan->partial_bytes = record_bytes(survey);
}

void clf_survey_pass(const clf_survey *survey, const clf_traits *device, clf_stretch stretch,
                     unsigned index, clf_pass *pass) {
    size_t records = count_records(survey, device, (size_t)stretch.count);
    size_t group = columns_of(survey, device).group;
    /* Each extreme is two words, and has one work-group. */
    size_t groups = index ? survey->question.record_words - 2 : records;
    pass->kernel = index ? "merge" : "survey";
    pass->grid = (clf_grid){1, {groups * group}, {group}, {0}};
    pass->arguments = index ? survey->merging : survey->surveying;
    pass->argument_count = index ? CLF_COUNT(survey->merging) : CLF_COUNT(survey->surveying);
    clf_summary_frame frame = {stretch, (int)records, (int)survey->question.locates};
    memcpy(pass->frame, &frame, sizeof frame);
}
