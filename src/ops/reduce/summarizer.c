#include "ops/reduce/summarizer.h"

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

void clf_summarizer_init(clf_summarizer *summarizer, clf_question question, unsigned source,
                         unsigned scratch) {
    const clf_argument records = {.kind = CLF_ARGUMENT_BUFFER, .buffer = scratch};
    const clf_argument merged = {.kind = CLF_ARGUMENT_BUFFER, .buffer = CLF_PARTIAL};
    const clf_argument frame = {.kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_summary_frame)};
    *summarizer = (clf_summarizer){question, scratch, .summarizing = {[2] = records, frame},
                                   .merging = {[2] = records, merged, frame}};
    clf_source_arguments(source, summarizer->summarizing);
    clf_source_arguments(source, summarizer->merging);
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

void clf_summarizer_add_config(clf_summarizer *summarizer, clf_task *task) {
    static const clf_tunable tunable = {name_subject, list_knobs, fits, .ample_work = AMPLE_WORK};
    summarizer->config =
        (clf_config){.tunable = &tunable, .op = &summarizer->question, .work = task->work};
    clf_task_add_config(task, &summarizer->config);
}

static clf_columns columns_of(const clf_summarizer *summarizer, const clf_traits *device) {
    clf_columns columns = usual_columns(&summarizer->question, device);
    const clf_choice *tuned = clf_config_choice(&summarizer->config, device);
    if (tuned && columns.shape == CLF_SHAPE_GPU) {
        columns.unroll = tuned->values[UNROLL];
        columns.group = tuned->values[GROUP];
    }
    return columns;
}

static size_t record_bytes(const clf_summarizer *summarizer) {
    return summarizer->question.record_words * sizeof(cl_long);
}

void clf_summarizer_program(const clf_summarizer *summarizer, const clf_traits *device,
                            clf_program_source *program) {
    const clf_question *question = &summarizer->question;
    clf_columns columns = columns_of(summarizer, device);
    size_t copies = MOST_COPIES;
    while (copies * record_bytes(summarizer) > COPY_BYTES)
        copies /= 2;
    *program = (clf_program_source){.text = summary_source};
    size_t used = clf_columns_options(&columns, question->type, program);
    snprintf(program->options + used, sizeof program->options - used,
             " -DSKIP=%d -DEXTREMES=%u -DSUM_DIGITS=%u -DSQUARE_DIGITS=%u -DCOPIES=%zu",
             (int)question->skip, question->extremes, question->sum_digits, question->square_digits,
             copies);
}

void clf_summarizer_costs(const clf_summarizer *summarizer, const clf_traits *device,
                          size_t step_elements, clf_variant *variant) {
    clf_columns columns = columns_of(summarizer, device);
    size_t blocks = columns.group > 1 ? columns.group * columns.components / columns.row_words : 1;
    size_t step_bytes = step_elements * clf_type_size(summarizer->question.type);
    variant->buffers[summarizer->scratch] = (clf_cost){
        .unused = record_bytes(summarizer),
        .per_step = clf_divide_up(step_bytes * record_bytes(summarizer), blocks * CLF_BLOCK_BYTES)};
    variant->buffers[CLF_PARTIAL] = (clf_cost){.unused = record_bytes(summarizer)};
}

static size_t count_records(const clf_summarizer *summarizer, const clf_traits *device,
                            size_t elements) {
    clf_columns columns = columns_of(summarizer, device);
    size_t groups = clf_columns_groups(&columns, summarizer->question.type, elements);
    if (columns.shape == CLF_SHAPE_PLAIN)
        return groups;
    const clf_choice *tuned = clf_config_choice(&summarizer->config, device);
    size_t each = tuned ? tuned->values[RECORDS] : usual_records(&summarizer->question, device);
    return clf_divide_up(groups, clf_divide_up(groups, each * clf_max(device->compute_units, 1)));
}

void clf_summarizer_plan(const clf_summarizer *summarizer, const clf_traits *device,
                         size_t elements, clf_tile_plan *plan) {
    plan->scratch[summarizer->scratch - CLF_SCRATCH] =
        count_records(summarizer, device, elements) * record_bytes(summarizer);
    plan->partial_bytes = record_bytes(summarizer);
}

void clf_summarizer_pass(const clf_summarizer *summarizer, const clf_traits *device,
                         clf_stretch stretch, unsigned index, bool continues, clf_pass *pass) {
    size_t records = count_records(summarizer, device, (size_t)stretch.count);
    size_t group = columns_of(summarizer, device).group;
    /* Each extreme is two words, and has one work-group. */
    size_t groups = index ? summarizer->question.record_words - 2 : records;
    pass->kernel = index ? "merge" : "summarize";
    pass->grid = (clf_grid){1, {groups * group}, {group}, {0}};
    pass->arguments = index ? summarizer->merging : summarizer->summarizing;
    pass->argument_count =
        index ? CLF_COUNT(summarizer->merging) : CLF_COUNT(summarizer->summarizing);
    clf_summary_frame frame = {stretch, (int)records, (short)summarizer->question.locates,
                               continues};
    memcpy(pass->frame, &frame, sizeof frame);
}
