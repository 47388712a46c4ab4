/* Resampling by an affine map, as a task. A step is a slice of the output, and a tile goes through
 * its slices in blocks. A block reads the source where it is, unless it needs a prefilter or wraps
 * round an edge: then it first makes a patch. */
#include "base/error.h"
#include "ops/resample/blocks.h"
#include "ops/resample/needs.h"
#include "ops/resample/task.h"
#include "runtime/launch.h"

#include <stdlib.h>
#include <string.h>

/* Separate images of so many elements are each cut into steps. */
#define LARGE_IMAGE (CLF_MIB / 4)

/* If a card's blocks would be sent the source more often than this, as those of a rotation are, it
 * is sent all of it once. */
#define MOST_SENDINGS 2

typedef struct {
    clf_resample_task base;
    unsigned step_axis; /* Steps count through the axis before it too. */
    clf_resample_blocks blocks[CLF_MAX_DEVICES];
    clf_argument prefilter_arguments[CLF_PREFILTER_STAGES][4];
} affine_task;

/* A block, along every axis. */
typedef struct {
    clf_stretch made[CLF_MAX_AXES], source[CLF_MAX_AXES], patch[CLF_MAX_AXES];
    unsigned turns; /* A bit for each axis along which the source's stretch is in two pieces. */
} block;

static const affine_task *affine_of(const clf_task *task) {
    return (const affine_task *)task;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const affine_task *op = affine_of(task);
    const clf_resample_blocks *blocks = &op->blocks[device->index];
    size_t rows = clf_max((size_t)blocks->shape[op->step_axis].count, 1);
    variant->max_steps = variant->least_steps = rows;
    const clf_operand *src = &task->operands[CLF_RESAMPLE_SRC];
    variant->buffers[CLF_RESAMPLE_SRC] =
        src->whole ? (clf_cost){.fixed = clf_operand_bytes(src), .shared = true}
                   : (clf_cost){.unused = blocks->src_bytes};
    variant->buffers[CLF_RESAMPLE_DST].per_step = blocks->dst_bytes / rows;
    variant->buffers[CLF_SCRATCH].unused = blocks->patch_bytes;
    if (op->base.geometry.prefilter.reach)
        variant->buffers[CLF_SCRATCH + 1].unused = blocks->patch_bytes;
    const char *refusal =
        clf_resample_program(&op->base.geometry, &op->base.types, device, &variant->program);
    bool is_countable = clf_max(blocks->patch_bytes, blocks->dst_bytes) <= INT32_MAX;
    return is_countable ? refusal : "has no room for the smallest block of so many axes";
}

/* All of the output that the steps make. They lie in one image, or are whole images. */
static void find_tile(const affine_task *op, clf_range steps, clf_stretch *made) {
    const clf_mapping *mapping = &op->base.geometry.mapping;
    size_t period = (size_t)mapping->made[op->step_axis].count, count = clf_range_size(steps);
    memcpy(made, mapping->made, sizeof mapping->made);
    if (op->step_axis)
        made[0] = (clf_stretch){made[0].start + (int)(steps.begin / period),
                                (int)clf_divide_up(count, period)};
    made[op->step_axis].start += (int)(steps.begin % period);
    made[op->step_axis].count = (int)clf_min(count, period);
}

/* Where a place of the source's axis is in `src`. */
static int place_in_src(const clf_mapping *mapping, unsigned axis, int place) {
    place -= mapping->piece[axis].start;
    return place < 0 ? place + mapping->lengths[axis] : place;
}

/* The bytes of the whole slices of `src` that the steps need. */
static clf_range slices_needed(const affine_task *op, clf_range steps) {
    const clf_resample_geometry *geometry = &op->base.geometry;
    const clf_mapping *mapping = &geometry->mapping;
    clf_stretch made[CLF_MAX_AXES];
    find_tile(op, steps, made);
    size_t first = 0, last = 0;
    for (unsigned a = 0; a <= op->step_axis; a++) {
        clf_stretch own = clf_needs_along(geometry, made, a).source;
        own.start = place_in_src(mapping, a, own.start);
        if (own.start + own.count > mapping->piece[a].count)
            own = (clf_stretch){0, mapping->piece[a].count};
        first = first * (size_t)mapping->piece[a].count + (size_t)own.start;
        last = last * (size_t)mapping->piece[a].count + (size_t)(own.start + own.count - 1);
    }
    size_t slice = clf_type_size(op->base.types.src) *
                   clf_stretched_elements(geometry, mapping->piece + op->step_axis + 1,
                                          geometry->axes - op->step_axis - 1);
    return (clf_range){first * slice, (last + 1) * slice};
}

/* A reader is also asked for the rows that a tile steps over, so that it need not skip. */
static clf_range source_bytes(const affine_task *op, clf_range steps) {
    const clf_operand *src = &op->base.task.operands[CLF_RESAMPLE_SRC];
    if (src->whole)
        return (clf_range){0, clf_operand_bytes(src)};
    clf_range bytes = slices_needed(op, steps);
    if (clf_storage_is_stream(src->array.storage))
        bytes.begin = clf_min(
            bytes.begin,
            steps.begin ? slices_needed(op, (clf_range){steps.begin - 1, steps.begin}).end : 0);
    return bytes;
}

static size_t step_bytes(const clf_task *task) {
    return clf_range_size(task->operands[CLF_RESAMPLE_DST].array.bytes) / task->steps;
}

/* A block has a pass for each piece that its source may be in, then its prefilter's, and then the
 * one that samples. */
static unsigned count_pieces(const clf_resample_geometry *geometry) {
    return geometry->mapping.border == CLF_BORDER_WRAP ? 1U << clf_cut_axes(geometry->axes)
                                                       : geometry->prefilter.reach > 0;
}

static unsigned count_passes(const clf_resample_geometry *geometry) {
    unsigned stages = geometry->prefilter.reach ? CLF_PREFILTER_STAGES : 0;
    return count_pieces(geometry) + stages * geometry->axes + 1;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const affine_task *op = affine_of(task);
    const clf_resample_geometry *geometry = &op->base.geometry;
    const clf_resample_blocks *blocks = &op->blocks[device->index];
    clf_stretch made[CLF_MAX_AXES];
    find_tile(op, steps, made);
    plan->regions[CLF_RESAMPLE_SRC] = clf_region_of(source_bytes(op, steps));
    plan->regions[CLF_RESAMPLE_DST] = clf_region_of(steps);
    clf_region_scale(&plan->regions[CLF_RESAMPLE_DST], step_bytes(task));
    size_t rows = (size_t)blocks->shape[op->step_axis].count;
    if (!task->operands[CLF_RESAMPLE_SRC].whole &&
        clf_region_size(&plan->regions[CLF_RESAMPLE_SRC]) > blocks->src_bytes)
        plan->panel_bytes[CLF_RESAMPLE_SRC] = blocks->src_bytes;
    plan->panel_bytes[CLF_RESAMPLE_DST] =
        blocks->dst_bytes / rows * clf_min(rows, clf_range_size(steps));
    plan->scratch[0] = blocks->patch_bytes;
    plan->scratch[1] = geometry->prefilter.reach ? blocks->patch_bytes : 0;
    plan->pass_count = count_passes(geometry);
    for (unsigned a = 0; a < geometry->dst_axes; a++)
        plan->pass_count *=
            (unsigned)clf_divide_up((size_t)made[a].count, (size_t)blocks->shape[a].count);
}

static block find_block(const affine_task *op, const clf_traits *device, clf_range steps,
                        unsigned index) {
    const clf_resample_geometry *geometry = &op->base.geometry;
    const clf_mapping *mapping = &geometry->mapping;
    block own = {0};
    find_tile(op, steps, own.made);
    for (unsigned a = geometry->dst_axes; a--;) {
        int size = op->blocks[device->index].shape[a].count;
        unsigned parts = (unsigned)((own.made[a].count + size - 1) / size);
        int before = (int)(index % parts) * size, left = own.made[a].count - before;
        own.made[a] = (clf_stretch){own.made[a].start + before, left < size ? left : size};
        index /= parts;
    }
    for (unsigned a = 0; a < geometry->axes; a++) {
        clf_axis_needs needs = a < CLF_CUT_AXES
                                   ? clf_needs_along(geometry, own.made, a)
                                   : (clf_axis_needs){mapping->piece[a], mapping->patch[a], true};
        own.source[a] = needs.source;
        own.patch[a] = needs.patch;
        int end = place_in_src(mapping, a, needs.source.start) + needs.source.count;
        own.turns |= (unsigned)(end > mapping->piece[a].count) << a;
    }
    return own;
}

/* Sets the source's panel, and the place's `piece`. `which` has a bit for each axis along which it
 * is the second piece. */
static void load_piece(const affine_task *op, const block *own, unsigned which,
                       const clf_tile_plan *plan, clf_block_place *place, clf_pass *pass) {
    const clf_mapping *mapping = &op->base.geometry.mapping;
    clf_stretch in_src[CLF_CUT_AXES];
    for (unsigned a = 0; a < clf_cut_axes(op->base.geometry.axes); a++) {
        clf_stretch piece = own->source[a];
        int to_end = mapping->lengths[a] - piece.start;
        if (own->turns >> a & 1)
            piece = which >> a & 1 ? (clf_stretch){0, piece.count - to_end}
                                   : (clf_stretch){piece.start, to_end};
        place->piece[a] = piece;
        in_src[a] = (clf_stretch){place_in_src(mapping, a, piece.start), piece.count};
    }
    size_t first = source_bytes(op, plan->steps).begin;
    pass->panels[CLF_RESAMPLE_SRC] =
        (clf_panel){clf_resample_panel(&op->base, CLF_RESAMPLE_SRC, in_src, first), .loads = true};
}

/* Each stage goes through the patch as one run, and leaves out more of its two ends, unless its
 * axis is short. */
static void make_prefilter_pass(const affine_task *op, const clf_traits *device, const block *own,
                                unsigned index, clf_pass *pass) {
    const clf_resample_geometry *geometry = &op->base.geometry;
    const clf_prefilter *filter = &geometry->prefilter;
    clf_prefilter_frame frame = {0};
    if (!clf_is_along(geometry, index / CLF_PREFILTER_STAGES))
        return;
    for (unsigned i = 0; i <= index; i++) {
        unsigned later = i / CLF_PREFILTER_STAGES + 1;
        frame.stage = (int)(i % CLF_PREFILTER_STAGES);
        frame.radius = clf_is_along(geometry, later - 1) ? filter->radii[frame.stage] : 0;
        frame.pitch =
            filter->spacings[frame.stage] *
            (int)clf_stretched_elements(geometry, own->patch + later, geometry->axes - later);
        frame.first += clf_is_short(geometry, later - 1) ? 0 : frame.radius * frame.pitch;
    }
    frame.axis = (int)(index / CLF_PREFILTER_STAGES);
    frame.spacing = filter->spacings[frame.stage];
    frame.end = (int)clf_stretched_elements(geometry, own->patch, geometry->axes) - frame.first;
    pass->kernel = clf_is_short(geometry, (unsigned)frame.axis) ? "prefilter_short" : "prefilter";
    pass->grid = clf_prefilter_grid(device, (size_t)(frame.end - frame.first));
    pass->arguments = op->prefilter_arguments[frame.stage];
    pass->argument_count = CLF_COUNT(op->prefilter_arguments[0]);
    memcpy(pass->frame, &frame, sizeof frame);
}

static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    const affine_task *op = affine_of(task);
    const clf_resample_geometry *geometry = &op->base.geometry;
    unsigned passes = count_passes(geometry), pieces = count_pieces(geometry);
    const block own = find_block(op, device, plan->steps, index / passes);
    clf_block_place place = {.reads_patch = own.turns || geometry->prefilter.reach};
    memcpy(place.made, own.made, sizeof place.made);
    memcpy(place.patch, own.patch, sizeof place.patch);
    index %= passes;
    if (index < pieces) {
        if (!place.reads_patch || index & ~own.turns)
            return;
        load_piece(op, &own, index, plan, &place, pass);
        clf_resample_pass(&op->base, device, "fill_patch", own.patch, geometry->axes, &place, pass);
    } else if (index + 1 < passes) {
        make_prefilter_pass(op, device, &own, index - pieces, pass);
    } else {
        if (!place.reads_patch)
            load_piece(op, &own, 0, plan, &place, pass);
        clf_stretch in_dst[CLF_CUT_AXES];
        for (unsigned a = 0; a < CLF_CUT_AXES; a++)
            in_dst[a] = (clf_stretch){own.made[a].start - geometry->mapping.made[a].start,
                                      own.made[a].count};
        size_t first = plan->steps.begin * step_bytes(task);
        pass->panels[CLF_RESAMPLE_DST] = (clf_panel){
            clf_resample_panel(&op->base, CLF_RESAMPLE_DST, in_dst, first), .stores = true};
        clf_resample_pass(&op->base, device, "sample", own.made, geometry->dst_axes, &place, pass);
    }
}

static bool check_held(const clf_resample_geometry *geometry, clf_error **error) {
    for (unsigned a = 0; a < geometry->axes; a++) {
        if (!clf_needs_along(geometry, geometry->mapping.made, a).is_held) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                     "along axis %u, `src` lacks some of the source that `dst` needs", a);
            return false;
        }
    }
    return true;
}

static void cut_into_steps(affine_task *op, const clf_fleet *fleet) {
    clf_task *task = &op->base.task;
    clf_resample_geometry *geometry = &op->base.geometry;
    clf_mapping *mapping = &geometry->mapping;
    op->step_axis =
        geometry->axes > 1 && !clf_is_along(geometry, 0) &&
        clf_stretched_elements(geometry, mapping->made + 1, geometry->axes - 1) >= LARGE_IMAGE;
    task->period = op->step_axis ? (size_t)mapping->made[1].count : 0;
    task->steps =
        clf_stretched_elements(geometry, mapping->made, op->step_axis + 1) / geometry->channels;
    clf_resample_find_short_axes(geometry);
    for (unsigned a = 0; a < geometry->axes; a++)
        mapping->patch[a] = clf_needs_along(geometry, mapping->made, a).patch;
    clf_block_request request = {
        clf_type_size(op->base.types.src), clf_type_size(op->base.types.dst), op->step_axis,
        .is_streamed = clf_storage_is_stream(task->operands[CLF_RESAMPLE_SRC].array.storage) ||
                       clf_storage_is_stream(task->operands[CLF_RESAMPLE_DST].array.storage)};
    clf_operand *src = &task->operands[CLF_RESAMPLE_SRC];
    size_t bytes = clf_operand_bytes(src);
    bool is_resent = false, fits = true;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        size_t reserve = clf_pool_reserve(&device->pool, clf_pool_total(&device->pool));
        request.room = clf_less(reserve, task->constant_bytes);
        op->blocks[i] = clf_resample_blocks_for(geometry, &device->traits, &request);
        if (!device->selected)
            continue;
        is_resent |=
            !device->traits.shares_memory && op->blocks[i].reads > MOST_SENDINGS * (double)bytes;
        fits &= bytes <= clf_min(request.room / 2, device->traits.max_buffer) &&
                clf_resample_block_bytes(geometry, &op->blocks[i]) <= request.room / 2;
    }
    src->whole = is_resent && fits && !src->array.storage->slabs &&
                 !clf_storage_is_stream(src->array.storage);
}

clf_launch *clf_resample(const clf_resampling *how, const clf_array *src, clf_array *dst,
                         clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_given(dst, "dst", error))
        return NULL;
    affine_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    clf_resample_geometry *geometry = &op->base.geometry;
    bool is_empty = !clf_range_size(dst->bytes);
    bool ok = clf_resample_geometry_of(how, (clf_shape_view){src->axes, src->shape},
                                       (clf_shape_view){dst->axes, dst->shape}, geometry, error) &&
              (is_empty || !clf_range_size(src->bytes) || check_held(geometry, error));
    if (ok)
        clf_resample_simplify(geometry);
    if (!ok || !clf_resample_task_init(&op->base, src, dst, NULL, error)) {
        free(op);
        return NULL;
    }
    if (!is_empty)
        cut_into_steps(op, src->storage->fleet);
    for (unsigned stage = 0; stage < CLF_PREFILTER_STAGES; stage++) {
        const clf_argument arguments[] = {
            {CLF_ARGUMENT_BUFFER, .buffer = CLF_SCRATCH + stage},
            {CLF_ARGUMENT_BUFFER, .buffer = CLF_SCRATCH + 1 - stage},
            {CLF_ARGUMENT_BUFFER, .buffer = CLF_CONSTANTS},
            {CLF_ARGUMENT_FRAME, .size = sizeof(clf_prefilter_frame)}};
        memcpy(op->prefilter_arguments[stage], arguments, sizeof arguments);
    }
    op->base.task.variant = choose_variant;
    op->base.task.plan = plan_tile;
    op->base.task.pass = make_pass;
    return clf_launch_from_task(&op->base.task, error);
}
