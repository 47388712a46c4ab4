#include "ops/bytes/pixels.h"

#include "base/error.h"
#include "runtime/tiles/pass.h"

#include <stdlib.h>
#include <string.h>

/* This goes into stored keys, so its value must stay. */
#define FAMILY 0x706978656c73

/* The first operand is the bytes, if there are any. */
typedef struct {
    clf_task task;
    clf_image_command command; /* A buffer is filled in for each job. */
    clf_region regions[3];
} pixels_task;

static const char *variant(const clf_task *task, const clf_traits *device, clf_variant *own) {
    (void)device;
    own->buffers[0].fixed = task->operands->untiled ? 0 : clf_operand_bytes(task->operands);
    own->max_steps = 1;
    return NULL;
}

static void plan(const clf_task *task, const clf_traits *device, clf_range steps,
                 clf_tile_plan *own) {
    (void)device, (void)steps;
    if (!task->operands->untiled)
        own->regions[0] = clf_region_of((clf_range){0, clf_operand_bytes(task->operands)});
    own->pass_count = 1;
}

static bool enqueue(const clf_passes *passes, clf_lane *lane, clf_error **error) {
    clf_image_command command = ((const pixels_task *)passes->task)->command;
    command.buffer = passes->bindings->memory;
    command.offset = passes->bindings->start;
    return clf_enqueue_image_command(lane, &command, error);
}

static bool add_token(pixels_task *op, clf_fleet *fleet, const clf_pixels *pixels,
                      clf_access access, clf_error **error) {
    const clf_bytes token = {pixels->token, .box.run = 1};
    clf_operand *operand = clf_bytes_add_operand(&op->task, fleet, &token, access,
                                                 &op->regions[op->task.operand_count], error);
    if (operand)
        operand->untiled = operand->off_slab = operand->is_alias = true;
    return operand != NULL;
}

/* The driver copies the caller's own memory by itself, with its pitches. */
static bool add_bytes(pixels_task *op, clf_fleet *fleet, const clf_bytes *bytes,
                      clf_error **error) {
    clf_operand *operand = clf_bytes_add_operand(
        &op->task, fleet, bytes, op->command.from.image ? CLF_WRITE : CLF_READ, op->regions, error);
    if (operand)
        operand->untiled = operand->off_slab = !bytes->storage;
    op->command.host = bytes->storage ? NULL : bytes->host + bytes->box.offset;
    op->command.bytes = clf_box_size(&bytes->box);
    return operand != NULL;
}

typedef struct {
    const clf_pixels *to, *from;
    const clf_bytes *bytes;
    const size_t *pitches;
    const void *colour;
} pixels_request;

static clf_task *new_task(clf_fleet *fleet, pixels_request request, const size_t region[3],
                          clf_error **error) {
    pixels_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    clf_image_command *command = &op->command;
    command->to = request.to ? request.to->corner : command->to;
    command->from = request.from ? request.from->corner : command->from;
    memcpy(command->region, region, sizeof command->region);
    if (request.pitches)
        memcpy(command->pitches, request.pitches, sizeof command->pitches);
    if (request.colour)
        memcpy(command->colour, request.colour, sizeof command->colour);
    op->task.steps = op->task.grain = 1;
    op->task.work = (double)(region[0] * region[1] * region[2]);
    op->task.family = op->task.kind = FAMILY;
    op->task.variant = variant;
    op->task.plan = plan;
    op->task.enqueue = enqueue;
    /* What a failure has left in the rest of the target is still wrong afterwards. */
    bool keeps_some = request.to && !request.to->is_whole;
    bool ok = (!request.bytes || add_bytes(op, fleet, request.bytes, error)) &&
              (!request.from || command->from.image == command->to.image ||
               add_token(op, fleet, request.from, CLF_READ, error)) &&
              (!keeps_some || add_token(op, fleet, request.to, CLF_READ, error)) &&
              (!request.to || add_token(op, fleet, request.to, CLF_WRITE, error));
    return clf_bytes_seal(&op->task, fleet, ok, error);
}

clf_task *clf_pixels_read_task(clf_fleet *fleet, const clf_bytes *to, const size_t pitches[2],
                               const clf_pixels *from, const size_t region[3], clf_error **error) {
    return new_task(fleet, (pixels_request){.from = from, .bytes = to, .pitches = pitches}, region,
                    error);
}

clf_task *clf_pixels_write_task(clf_fleet *fleet, const clf_pixels *to, const clf_bytes *from,
                                const size_t pitches[2], const size_t region[3],
                                clf_error **error) {
    return new_task(fleet, (pixels_request){to, .bytes = from, .pitches = pitches}, region, error);
}

clf_task *clf_pixels_copy_task(clf_fleet *fleet, const clf_pixels *to, const clf_pixels *from,
                               const size_t region[3], clf_error **error) {
    return new_task(fleet, (pixels_request){to, .from = from}, region, error);
}

clf_task *clf_pixels_fill_task(clf_fleet *fleet, const clf_pixels *to, const void *colour,
                               const size_t region[3], clf_error **error) {
    return new_task(fleet, (pixels_request){to, .colour = colour}, region, error);
}
