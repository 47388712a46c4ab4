#include "ops/segment/bands.h"

#include "base/error.h"
#include "base/type.h"
#include "runtime/data/resident.h"

#include <stdarg.h>
#include <string.h>

#define MOST_ELEMENTS (16 * CLF_MIB)
#define LEAST_FACES 16
#define MOST_WHOLE_ELEMENTS (500 * CLF_MIB)
#define MOST_BYTES (512 * CLF_MIB)

/* Kernels count a tile's elements in 32 bits, and its bands in a range's second dimension. */
#define MOST_TILE_ELEMENTS ((size_t)1 << 30)
#define MOST_TILE_BANDS 4096

#define GPU_GROUP 128

size_t clf_band_room(const clf_fleet *fleet) {
    const size_t widest_gap = 64;
    size_t rooms[CLF_MAX_DEVICES], most = 0;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        size_t reserve = clf_pool_reserve(&device->pool, clf_pool_total(&device->pool));
        rooms[i] = device->selected ? clf_min(reserve, 2 * device->traits.max_buffer) : 0;
        most = clf_max(most, rooms[i]);
    }
    size_t least = most;
    for (unsigned i = 0; i < fleet->device_count; i++)
        least = rooms[i] > most / widest_gap ? clf_min(least, rooms[i]) : least;
    return clf_min(least, MOST_BYTES);
}

/* What a tile can count on in the card that has all of the array, or 0. */
static size_t room_at_home(const clf_array *array) {
    clf_storage *storage = array->storage;
    const clf_region region = clf_region_of(array->bytes);
    for (unsigned i = 0; storage->slabs && i < storage->fleet->device_count; i++) {
        clf_device *device = &storage->fleet->devices[i];
        if (!device->traits.shares_memory && !clf_resident_missing(storage, i, &region))
            return clf_min(clf_pool_reserve(&device->pool, clf_pool_total(&device->pool)),
                           device->traits.max_buffer);
    }
    return 0;
}

clf_bands clf_bands_choose(const clf_array *array, const clf_band_request *request) {
    clf_bands bands = {.shape = {1, 1, 1, 1}};
    for (unsigned i = 0; i < array->axes; i++) {
        unsigned back = array->axes - 1 - i;
        bands.shape[back < request->axes ? CLF_COLUMN - back : CLF_VOLUME] *=
            (clf_i64)array->shape[i];
    }
    size_t usual = request->elements ? request->elements : CLF_BAND_ELEMENTS;
    size_t wanted = clf_min(clf_max(usual, LEAST_FACES * request->face), MOST_ELEMENTS);
    size_t most = clf_min(wanted, clf_band_room(array->storage->fleet) / request->bytes);
    size_t most_places = request->most_places ? request->most_places : SIZE_MAX;
    size_t unit = 1, width = (size_t)bands.shape[CLF_COLUMN];
    size_t all =
        clf_bands_pitch(&bands, -1) / clf_max(width, 1) * clf_round_up(width, request->row_unit);
    if (request->may_be_whole &&
        all <= clf_min(room_at_home(array) / request->bytes, MOST_WHOLE_ELEMENTS))
        most = clf_max(most, all);
    for (bands.axis = CLF_COLUMN; bands.axis > 0; bands.axis--) {
        size_t length = bands.axis == CLF_COLUMN ? clf_round_up(width, request->row_unit)
                                                 : (size_t)bands.shape[bands.axis];
        if (bands.axis == request->last_axis && length > most_places)
            most = clf_min(most, unit * most_places);
        if (unit * length > most && bands.axis <= request->last_axis)
            break;
        unit *= clf_max(length, 1);
    }
    size_t length = clf_max((size_t)bands.shape[bands.axis], 1);
    size_t multiple = bands.axis == CLF_COLUMN ? CLF_BAND_ROW_UNIT : 1;
    size_t fitting = clf_max(most / unit / multiple, 1) * multiple;
    size_t size = clf_round_up(clf_divide_up(length, clf_divide_up(length, fitting)), multiple);
    bands.size = (int)size;
    bands.parts = (clf_i64)clf_divide_up(length, size);
    return bands;
}

size_t clf_bands_pitch(const clf_bands *bands, int axis) {
    size_t elements = 1;
    for (int a = axis + 1; a < CLF_BAND_AXES; a++)
        elements *= (size_t)bands->shape[a];
    return elements;
}

size_t clf_bands_count(const clf_bands *bands) {
    size_t all = clf_bands_pitch(bands, -1);
    return all ? all / clf_bands_pitch(bands, bands->axis - 1) * (size_t)bands->parts : 0;
}

size_t clf_bands_largest(const clf_bands *bands) {
    return clf_min((size_t)bands->size, (size_t)bands->shape[bands->axis]) *
           clf_bands_pitch(bands, bands->axis);
}

static size_t start_of(const clf_bands *bands, size_t band) {
    return band < clf_bands_count(bands) ? (size_t)clf_band_at(bands, (clf_i64)band).start
                                         : clf_bands_pitch(bands, -1);
}

clf_range clf_bands_elements(const clf_bands *bands, clf_range steps) {
    return (clf_range){start_of(bands, steps.begin), start_of(bands, steps.end)};
}

void clf_band_task_init(clf_band_task *op, const clf_bands *bands, const char *name,
                        const size_t *facts, size_t fact_count) {
    clf_task *task = &op->task;
    op->bands = *bands;
    task->steps = clf_bands_count(bands);
    task->grain = 1;
    task->period = bands->axis == CLF_COLUMN ? (size_t)bands->parts : 0;
    /* Processes whose devices lead to other bands can't share the task, and this tells them so. */
    task->axis = (unsigned)(bands->size * CLF_BAND_AXES + bands->axis);
    task->work = (double)clf_bands_pitch(bands, -1);
    task->family = task->kind =
        clf_hash(clf_hash(0, name, strlen(name)), facts, fact_count * sizeof *facts);
}

unsigned clf_band_task_add(clf_band_task *op, clf_operand operand) {
    op->task.operands[op->task.operand_count] = operand;
    return op->task.operand_count++;
}

bool clf_band_task_fits(const clf_band_task *op, size_t more) {
    const clf_fleet *fleet = op->task.operands[0].array.storage->fleet;
    for (clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++) {
        clf_variant variant;
        if (!device->selected || !clf_task_variant(&op->task, device, &variant, NULL))
            continue;
        size_t total = op->task.constant_bytes + more, largest = more;
        for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
            total += clf_cost_bytes(variant.buffers[i], 1);
            largest = clf_max(largest, clf_cost_bytes(variant.buffers[i], 1));
        }
        if (total <= clf_pool_total(&device->pool) && largest <= device->traits.max_buffer)
            return true;
    }
    return false;
}

const char *clf_band_task_variant(const clf_band_task *op, unsigned count, const clf_traits *device,
                                  clf_variant *variant) {
    size_t elements = clf_max(clf_bands_largest(&op->bands), 1);
    for (unsigned i = 0; i < count; i++)
        if (!op->task.operands[i].untiled)
            variant->buffers[i].per_step =
                elements * clf_type_size(op->task.operands[i].array.type);
    variant->max_steps = clf_max(clf_min(MOST_TILE_ELEMENTS / elements, MOST_TILE_BANDS), 1);
    /* PoCL 5 defaults to OpenCL C 3.0, where a pointer with no address space is not private. */
    clf_add_options(variant, "-cl-std=CL1.2 -w -DON_CPU=%d", device->shape == CLF_SHAPE_CPU);
    if (device->kind == CLF_DEVICE_SIMULATOR) {
        clf_add_options(variant, " -DIS_SIMULATED -cl-opt-disable");
        return NULL;
    }
    return device->max_loops ? "would cut short the loops that follow an object" : NULL;
}

void clf_band_task_plan(const clf_band_task *op, unsigned count, clf_tile_plan *plan) {
    for (unsigned i = 0; i < count; i++) {
        if (op->task.operands[i].untiled)
            continue;
        plan->regions[i] = clf_region_of(clf_bands_elements(&op->bands, plan->steps));
        clf_region_scale(&plan->regions[i], clf_type_size(op->task.operands[i].array.type));
    }
}

void clf_add_options(clf_variant *variant, const char *format, ...) {
    char *options = variant->program.options;
    size_t used = strlen(options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options + used, sizeof variant->program.options - used, format, arguments);
    va_end(arguments);
}

void clf_add_bits_option(clf_variant *variant, const char *name, clf_type type) {
    size_t size = clf_type_size(type);
    clf_type bits = size == 1 ? CLF_U8 : size == 2 ? CLF_U16 : size == 4 ? CLF_U32 : CLF_U64;
    clf_add_options(variant, " -D%s=%s -D%s_BYTES=%zu -D%s_BITS=((%s)-1>>%d) -D%s_KIND=%d", name,
                    clf_type_in_kernels(bits), name, size, name, clf_type_in_kernels(bits),
                    clf_type_is_float(type), name,
                    clf_type_is_float(type) ? 2 : clf_type_is_signed_integer(type));
}

clf_band_frame clf_band_task_frame(const clf_band_task *op, const clf_tile_plan *plan) {
    return (clf_band_frame){op->bands, (clf_i64)plan->steps.begin,
                            (clf_i64)start_of(&op->bands, plan->steps.begin)};
}

clf_argument *clf_operand_arguments(clf_argument *next, unsigned operand) {
    next[0] = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = operand};
    next[1] = (clf_argument){CLF_ARGUMENT_STARTS, .buffer = operand};
    return next + 2;
}

clf_pass *clf_band_pass(clf_tile_plan *plan, const clf_traits *device, clf_band_kernel kernel,
                        size_t items, const void *frame, size_t frame_bytes) {
    size_t group = device->shape == CLF_SHAPE_CPU ? 1 : clf_min(GPU_GROUP, device->max_group);
    clf_pass *pass = &plan->passes[plan->pass_count++];
    *pass = (clf_pass){
        .kernel = kernel.name,
        .grid = {2, {clf_round_up(items, group), clf_range_size(plan->steps)}, {group, 1}, {0}},
        .arguments = kernel.arguments,
        .argument_count = kernel.argument_count};
    if (frame)
        memcpy(pass->frame, frame, frame_bytes);
    return pass;
}

clf_table_starts clf_table_starts_of(size_t *starts, size_t bands) {
    clf_table_starts table = {starts, 0};
    for (size_t i = 0; i < bands; i++)
        table.most = clf_max(table.most, starts[i + 1] - starts[i]);
    return table;
}

static size_t entry_bytes_of(const clf_task *task) {
    return clf_type_size(task->operands[task->operand_count - 1].array.type);
}

void clf_table_variant(const clf_task *task, const clf_table_starts *table, clf_variant *variant) {
    variant->buffers[task->operand_count - 1].per_step = table->most * entry_bytes_of(task);
}

void clf_table_plan(const clf_task *task, const clf_table_starts *table, clf_tile_plan *plan) {
    clf_region *region = &plan->regions[task->operand_count - 1];
    *region = clf_region_of(
        (clf_range){table->starts[plan->steps.begin], table->starts[plan->steps.end]});
    clf_region_scale(region, entry_bytes_of(task));
}

size_t clf_bands_patches(const clf_bands *bands, clf_patch patch) {
    const clf_band largest = clf_band_at(bands, 0);
    const int *extent = largest.extent;
    return clf_divide_up((size_t)extent[CLF_COLUMN], patch.width) *
           clf_divide_up((size_t)extent[CLF_ROW], patch.height) * (size_t)extent[CLF_PLANE] *
           (size_t)extent[CLF_VOLUME];
}

void clf_add_patch_options(clf_variant *variant, clf_patch patch) {
    clf_add_options(variant, " -DPATCH_WIDTH=%zu -DPATCH_HEIGHT=%zu -DSLOTS=%zu", patch.width,
                    patch.height, patch.slots);
}

void clf_begin_list(clf_tile_plan *plan, const clf_traits *device, size_t entry_bytes, size_t most,
                    size_t count) {
    static const clf_argument arguments[] = {{CLF_ARGUMENT_BUFFER, .buffer = CLF_PARTIAL},
                                             {CLF_ARGUMENT_FRAME, .size = sizeof(clf_u32)}};
    plan->partial_entry_bytes = entry_bytes;
    plan->partial_bytes = (1 + most) * entry_bytes;
    clf_band_pass(plan, device, CLF_BAND_KERNEL("begin_list", arguments), 1,
                  &(clf_u32){(clf_u32)count}, sizeof(clf_u32));
}

bool clf_check_volume(const clf_array *array, unsigned axes, clf_error **error) {
    size_t most = clf_min(array->axes, CLF_BAND_AXES - 1);
    if (axes < 1 || axes > most)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`axes` must be from 1 to %zu, not %u", most, axes);
    return axes >= 1 && axes <= most;
}

bool clf_check_same_shape(const char *name, const clf_array *array, const char *other_name,
                          const clf_array *other, clf_error **error) {
    if (!other || (array->axes == other->axes &&
                   !memcmp(array->shape, other->shape, array->axes * sizeof *array->shape)))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` and `%s` differ in shape", name, other_name);
    return false;
}
