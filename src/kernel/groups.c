#include "kernel/groups.h"

#include "kernel/specialization.h"

/* Work-items that keep any device busy with its largest groups. */
#define AMPLE_WORK 0x1p24

enum {
    ITEMS,
    ROWS
};

static clf_space untuned_space(const clf_kernel_task *op, const clf_traits *device) {
    const clf_kernel *kernel = clf_kernel_on(op, device);
    clf_space space = op->declared.space;
    space.max_group = kernel->signature->max_group;
    space.asks_size = kernel->flags & CLF_ASKS_SIZE;
    space.asks_offset = kernel->flags & CLF_ASKS_OFFSET;
    if (kernel->signature->required_group[0])
        memcpy(space.local, kernel->signature->required_group, sizeof space.local);
    return space;
}

static clf_space space_under(const clf_kernel_task *op, const clf_traits *device,
                             const clf_choice *choice) {
    clf_space space = untuned_space(op, device);
    if (choice)
        space.tuned = (clf_group_shape){choice->values[ITEMS], clf_max(choice->values[ROWS], 1)};
    return space;
}

clf_space clf_groups_space(const clf_kernel_task *op, const clf_traits *device) {
    return space_under(op, device, clf_config_choice(&op->config, device));
}

static void name(const void *op, const clf_traits *device, char subject[CLF_SUBJECT_BYTES]) {
    const clf_kernel *kernel = clf_kernel_on(op, device);
    const clf_space *space = &((const clf_kernel_task *)op)->declared.space;
    const uint64_t layout[] = {space->dimensions, space->axis};
    uint64_t hash = clf_hash(kernel->identity, layout, sizeof layout);
    /* With relaxed arithmetic, a size that gave the same bits on one range may not on another. */
    if (kernel->relaxed)
        hash = clf_hash(hash, space->global, sizeof space->global);
    clf_kernel_subject(kernel, hash, "local size", subject);
}

static void list(const void *op, const clf_traits *device, clf_knobs *knobs) {
    clf_space space = untuned_space(op, device);
    if (space.local[0])
        return;
    clf_group_shape usual = clf_space_usual_group(&space, device);
    knobs->list[ITEMS] = CLF_KNOB("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024);
    knobs->usual.values[ITEMS] = (unsigned)usual.items;
    if (space.dimensions == 1)
        return;
    knobs->list[ROWS] = CLF_KNOB("rows", 1, 2, 4, 8, 16, 32, 64);
    knobs->usual.values[ROWS] = (unsigned)usual.rows;
}

/* The layout keeps to the limits whatever the shape, so this only spares futile tries. */
static bool fits(const void *op, const clf_traits *device, const clf_choice *choice) {
    return choice->values[ROWS] <= choice->values[ITEMS] &&
           choice->values[ITEMS] <= clf_min(untuned_space(op, device).max_group, device->max_group);
}

void clf_groups_add_config(clf_kernel_task *op) {
    static const clf_tunable tunable = {name, list, fits, .ample_work = AMPLE_WORK};
    op->config = (clf_config){.tunable = &tunable, .op = op, .work = op->task.work};
    if (!op->declared.space.local[0] && op->task.steps)
        clf_task_add_config(&op->task, &op->config);
}
