#include "blocks.h"

#define GROUP 16
#define ELEMENT sizeof(uint32_t)

static const char source[] =
    "long find(long n, int8 counts, long4 starts, long4 panel) {\n"
    "    long x = n % counts.s0, y = (n /= counts.s0) % counts.s1;\n"
    "    long z = (n /= counts.s1) % counts.s2, w = (n /= counts.s2) % counts.s3;\n"
    "    long box = n / counts.s3, start = box == 0 ? panel.x : box == 1 ? starts.y : starts.z;\n"
    "    return start + x + y * panel.y + z * panel.z + w * panel.w;\n"
    "}\n"
    "kernel void work(global const uint *src, long4 src_starts, long4 src_panel,\n"
    "                 global uint *dst, long4 dst_starts, long4 dst_panel, int8 frame) {\n"
    "    long n = get_global_id(0);\n"
    "    if (n >= frame.s5)\n"
    "        return;\n"
    "    dst += find(n, frame, dst_starts, dst_panel);\n"
    "    *dst = src[find(n, frame, src_starts, src_panel)] + frame.s6 + (frame.s7 ? 3 * *dst : "
    "0);\n"
    "}\n";

typedef struct {
    clf_task task;
    block_work work;
    const block_layout *layouts[3]; /* For each operand. */
    clf_region touched[3];
    clf_argument arguments[7];
} block_task;

size_t block_elements(const block_work *work) {
    size_t elements = 1;
    for (unsigned axis = 0; axis < BLOCK_AXES; axis++)
        elements *= work->counts[axis];
    return elements;
}

static size_t pitch_of(const block_layout *layout, unsigned axis) {
    return axis ? layout->pitches[axis - 1] : 1;
}

size_t block_element(const block_work *work, const block_layout *layout, size_t n) {
    size_t at = layout->offset;
    for (unsigned axis = 0; axis < BLOCK_AXES; n /= work->counts[axis++])
        at += n % work->counts[axis] * pitch_of(layout, axis);
    return at;
}

void do_block_work(const block_work *work, const uint32_t *src, const uint32_t *seed,
                   uint32_t *dst) {
    for (size_t n = 0; n < block_elements(work); n++) {
        size_t at = block_element(work, &work->dst, n);
        uint32_t start = work->access == CLF_MERGED   ? dst[at]
                         : work->access != CLF_SEEDED ? 0
                         : work->seed.array ? 3 * seed[block_element(work, &work->seed, n)]
                                            : 3 * dst[at];
        dst[at] = src[block_element(work, &work->src, n)] + work->salt + start;
    }
}

static clf_region region_of(const block_work *tile, const block_layout *layout, size_t first) {
    clf_region region = {.count = (unsigned)tile->counts[BLOCK_AXES - 1]};
    for (unsigned i = 0; i < region.count; i++) {
        clf_byte_box *box = &region.boxes[i];
        box->offset = layout->offset + first * pitch_of(layout, tile->cut) +
                      i * pitch_of(layout, BLOCK_AXES - 1);
        box->run = tile->counts[0];
        for (unsigned level = 0; level < CLF_BOX_LEVELS; level++)
            box->levels[level] =
                (struct clf_box_level){tile->counts[level + 1], layout->pitches[level]};
    }
    clf_region_scale(&region, ELEMENT);
    return region;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const block_work *work = &((const block_task *)task)->work;
    variant->program.text = source;
    variant->max_steps = task->steps;
    variant->buffers[0].per_step = block_elements(work) / task->steps * ELEMENT;
    variant->buffers[task->operand_count - 1] = variant->buffers[0];
    return NULL;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const block_task *op = (const block_task *)task;
    block_work tile = op->work;
    tile.counts[tile.cut] = clf_range_size(steps);
    clf_pass *pass = &plan->passes[plan->pass_count++];
    *pass = (clf_pass){.kernel = "work",
                       .grid = {1, {clf_round_up(block_elements(&tile), GROUP)}, {GROUP}, {0}},
                       .arguments = op->arguments,
                       .argument_count = COUNT(op->arguments)};
    for (unsigned i = 0; i < task->operand_count; i++) {
        plan->regions[i] = region_of(&tile, op->layouts[i], steps.begin);
        pass->panels[i].box = plan->regions[i].boxes[0];
        pass->panels[i].box.offset = 0;
    }
    cl_int frame[8] = {
        [BLOCK_AXES] = (cl_int)block_elements(&tile), (cl_int)tile.salt, tile.access != CLF_WRITE};
    for (unsigned axis = 0; axis < BLOCK_AXES; axis++)
        frame[axis] = (cl_int)tile.counts[axis];
    memcpy(pass->frame, frame, sizeof frame);
}

static void add_operand(block_task *op, const char *name, const block_layout *layout,
                        clf_access access) {
    unsigned index = op->task.operand_count++;
    op->layouts[index] = layout;
    op->touched[index] = region_of(&op->work, layout, 0);
    op->task.operands[index] = (clf_operand){name,
                                             *layout->array,
                                             access,
                                             .off_slab = access == CLF_MERGED,
                                             .merge = {CLF_MERGE_ADD, ELEMENT, 0},
                                             .touched = &op->touched[index]};
    clf_argument *arguments = &op->arguments[index ? 3 : 0];
    arguments[0] = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = index};
    arguments[1] = (clf_argument){.kind = CLF_ARGUMENT_STARTS, .buffer = index};
    arguments[2] = (clf_argument){CLF_ARGUMENT_PANEL, index, .size = sizeof(cl_long4)};
}

clf_task *new_block_task(const block_work *work) {
    block_task *op = allocate(sizeof *op);
    *op = (block_task){.task = {.steps = work->counts[work->cut],
                                .grain = 1,
                                .family = 0xb10c5,
                                .kind = 0xb10c5,
                                .work = (double)block_elements(work),
                                .variant = choose_variant,
                                .plan = plan_tile},
                       .work = *work};
    add_operand(op, "src", &op->work.src, CLF_READ);
    if (work->access == CLF_SEEDED)
        add_operand(op, "seed", work->seed.array ? &op->work.seed : &op->work.dst, CLF_SEED);
    add_operand(op, "dst", &op->work.dst, work->access);
    op->arguments[6] = (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(cl_int8)};
    return &op->task;
}
