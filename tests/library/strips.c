#include "strips.h"

#define ELEMENT sizeof(uint32_t)
#define MERGED_COLUMNS 3

/* The kernel has this too. `kind` is a clf_merge_kind, or -1. */
typedef struct {
    cl_int first, end, width, size, reading, writing, src_reach, dst_reach;
    cl_int strays, has_pivot, has_start, kind, constant_bits;
} frame;

/* A work-item does one row. */
static const char source[] =
    "typedef struct {\n"
    "    int first, end, width, size, reading, writing, src_reach, dst_reach;\n"
    "    int strays, has_pivot, has_start, kind, constant_bits;\n"
    "} frame;\n"
    "uint merge(frame f, uint a, uint b) {\n"
    "    int k = f.kind;\n"
    "    return k == 0 ? a + b : k == 1 ? min(a, b) : k == 2 ? max(a, b)\n"
    "         : k == 3 ? min((int)a, (int)b) : k == 4 ? max((int)a, (int)b)\n"
    "         : k == 5 ? a & b : k == 6 ? a | b : k == 7 ? a ^ b : b % 5 ? a : f.constant_bits;\n"
    "}\n"
    "kernel void work(global const uint *src, long src_shift, global const uint *table,\n"
    "                 long table_shift, global uint *dst, long dst_shift, frame f) {\n"
    "    src += src_shift / 4, table += table_shift / 4, dst += dst_shift / 4;\n"
    "    int row = get_global_id(0) * f.width;\n"
    "    for (int x = f.first; x < min(f.end, f.writing); x++) {\n"
    "        uint value = x < f.reading ? src[row + x + f.src_reach] : src != 0;\n"
    "        value = (value + table[x % 7]) * 2654435761U;\n"
    "        int at = row + (f.kind < 0 ? x + f.dst_reach : x % 3);\n"
    "        if (f.has_pivot)\n"
    "            value += dst[row + f.width - 1];\n"
    "        if (f.kind >= 0)\n"
    "            dst[at] = merge(f, dst[at], value);\n"
    "        else if (f.strays || (at >= 0 && at < f.size))\n"
    "            dst[at] = value + (f.has_start ? 3 * dst[at] : 0);\n"
    "    }\n"
    "}\n";

enum {
    SRC,
    TABLE
};

typedef struct {
    clf_task task;
    strip_work work;
    clf_argument arguments[7];
} strip_task;

static uint32_t merge(clf_merge how, uint32_t a, uint32_t b) {
    const uint32_t results[] = {
        [CLF_MERGE_ADD] = a + b,
        [CLF_MERGE_UMIN] = a < b ? a : b,
        [CLF_MERGE_UMAX] = a > b ? a : b,
        [CLF_MERGE_SMIN] = (int32_t)a < (int32_t)b ? a : b,
        [CLF_MERGE_SMAX] = (int32_t)a > (int32_t)b ? a : b,
        [CLF_MERGE_AND] = (a & b),
        [CLF_MERGE_OR] = a | b,
        [CLF_MERGE_XOR] = a ^ b,
        [CLF_MERGE_CONSTANT] = b % 5 ? a : (uint32_t)how.constant,
    };
    return results[how.kind];
}

static uint32_t element_or_0(const uint32_t *data, size_t at, size_t end) {
    return at < end ? data[at] : 0;
}

void do_strip_work(const strip_work *work, const uint32_t *src, const uint32_t *table,
                   const uint32_t *seed, uint32_t *dst) {
    size_t size = work->rows * work->width;
    for (size_t row = 0; row < size; row += work->width) {
        for (size_t x = 0; x < clf_min(work->steps, work->writing); x++) {
            size_t from = row + x + (size_t)work->src_reach, to = row + x + (size_t)work->dst_reach;
            uint32_t value = x < work->reading ? element_or_0(src, from, size) : 1;
            value += element_or_0(table, TABLE_START + x % TABLE_LENGTH, work->table_end);
            value = value * 2654435761U + (work->has_pivot ? seed[row + work->width - 1] : 0);
            uint32_t *merged = &dst[row + x % MERGED_COLUMNS];
            if (work->access == CLF_MERGED)
                *merged = merge(work->merge, *merged, value);
            else if (to < size)
                dst[to] = value + (work->access == CLF_SEEDED ? 3 * seed[to] : 0);
        }
    }
}

/* Adds a box for some columns of some rows, moved by `reach`. One row is cut to the array. */
static void add_box(const strip_work *work, clf_range rows, clf_range columns, int reach,
                    clf_region *region) {
    long size = (long)(work->rows * work->width), row = (long)(rows.begin * work->width) + reach;
    long begin = row + (long)columns.begin, end = row + (long)columns.end;
    begin = begin < 0 ? 0 : begin;
    end = end > size ? size : end;
    if (rows.begin < rows.end && begin < end)
        region->boxes[region->count++] = (clf_byte_box){
            (size_t)begin, (size_t)(end - begin), {{clf_range_size(rows), work->width}}};
}

static clf_region region_of(const strip_work *work, clf_range columns, int reach) {
    clf_region region = {0};
    size_t last = work->rows - 1;
    add_box(work, (clf_range){0, reach ? 1 : work->rows}, columns, reach, &region);
    if (reach && last) {
        add_box(work, (clf_range){1, last}, columns, reach, &region);
        add_box(work, (clf_range){last, work->rows}, columns, reach, &region);
    }
    return region;
}

static clf_overrun overrun_of(const strip_work *work, clf_range columns, int reach) {
    long before = -reach - (long)columns.begin;
    long after = (long)columns.end + reach - (long)work->width;
    if (columns.begin >= columns.end)
        return (clf_overrun){0};
    return (clf_overrun){before > 0 ? (size_t)before * ELEMENT : 0,
                         after > 0 ? (size_t)after * ELEMENT : 0,
                         work->rows * work->width * ELEMENT};
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const strip_task *op = (const strip_task *)task;
    variant->program.text = source;
    variant->max_steps = task->steps;
    variant->buffers[SRC] = (clf_cost){.per_step = op->work.rows * ELEMENT,
                                       .unused = (op->work.rows + 2) * op->work.width * ELEMENT};
    variant->buffers[task->operand_count - 1] = variant->buffers[SRC];
    return NULL;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const strip_task *op = (const strip_task *)task;
    const strip_work *work = &op->work;
    unsigned dst = task->operand_count - 1;
    bool is_merged = work->access == CLF_MERGED;
    clf_range read = {steps.begin, clf_min(steps.end, work->reading)};
    clf_range written = {steps.begin, clf_min(steps.end, work->writing)};
    size_t table_end = TABLE_START + TABLE_LENGTH;

    plan->regions[SRC] = region_of(work, read, work->src_reach);
    plan->overruns[SRC] = overrun_of(work, read, work->src_reach);
    plan->regions[TABLE] =
        clf_region_of((clf_range){TABLE_START, clf_min(table_end, work->table_end)});
    plan->overruns[TABLE] = (clf_overrun){.after = clf_less(table_end, work->table_end) * ELEMENT,
                                          .size = work->table_end * ELEMENT};
    plan->regions[dst] =
        region_of(work, is_merged ? (clf_range){0, MERGED_COLUMNS} : written, work->dst_reach);
    plan->overruns[dst] = overrun_of(work, written, work->dst_reach);
    if (work->access == CLF_SEEDED)
        plan->regions[dst - 1] = plan->regions[dst];
    if (work->has_pivot)
        add_box(work, (clf_range){0, work->rows}, (clf_range){work->width - 1, work->width}, 0,
                &plan->regions[dst - 1]);
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_region_scale(&plan->regions[i], ELEMENT);
        plan->indices[i] = clf_region_hull(&plan->regions[i]).begin;
    }

    clf_pass *pass = &plan->passes[plan->pass_count++];
    *pass = (clf_pass){.kernel = "work",
                       .grid = {1, {work->rows}, {1}, {0}},
                       .arguments = op->arguments,
                       .argument_count = COUNT(op->arguments)};
    const frame f = {.first = (int)steps.begin,
                     .end = (int)steps.end,
                     .width = (int)work->width,
                     .size = (int)(work->rows * work->width),
                     .reading = (int)work->reading,
                     .writing = (int)work->writing,
                     .src_reach = work->src_reach,
                     .dst_reach = work->dst_reach,
                     .strays = work->strays,
                     .has_pivot = work->has_pivot,
                     .has_start = work->access != CLF_WRITE,
                     .kind = is_merged ? (int)work->merge.kind : -1,
                     .constant_bits = (int)work->merge.constant};
    memcpy(pass->frame, &f, sizeof f);
}

static clf_operand *add_operand(strip_task *op, const char *name, const clf_array *array,
                                clf_access access, bool off_slab) {
    unsigned index = op->task.operand_count++;
    op->task.operands[index] =
        (clf_operand){name, *array, access, .off_slab = off_slab, .alignment = ELEMENT};
    clf_argument *arguments = &op->arguments[2 * clf_min(index, 2)];
    arguments[0] = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = index};
    arguments[1] = (clf_argument){.kind = CLF_ARGUMENT_SHIFT,
                                  .buffer = index,
                                  .offset = index == TABLE ? TABLE_START * ELEMENT : 0};
    return &op->task.operands[index];
}

clf_task *new_strip_task(const strip_work *work) {
    strip_task *op = allocate(sizeof *op);
    *op = (strip_task){.task = {.steps = work->steps,
                                .grain = 1,
                                .family = 0x57a1b5,
                                .kind = 0x57a1b5,
                                .work = (double)(work->rows * work->steps),
                                .variant = choose_variant,
                                .plan = plan_tile},
                       .work = *work};
    add_operand(op, "src", work->src, CLF_READ, work->src_reach);
    add_operand(op, "table", work->table, CLF_READ, work->table_end < TABLE_START + TABLE_LENGTH)
        ->whole = true;
    if (work->access == CLF_SEEDED)
        add_operand(op, "seed", work->seed, CLF_SEED, false);
    bool is_private = work->access == CLF_MERGED || (work->has_pivot && work->seed != work->dst);
    add_operand(op, "dst", work->dst, work->access, is_private || work->dst_reach)->merge =
        work->merge;
    op->arguments[6] = (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(frame)};
    return &op->task;
}
