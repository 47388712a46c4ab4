/* The skeleton in window.cl: the blocking that suits each device, and its knobs. */
#include "base/type.h"
#include "ops/filter/layers.h"
#include "ops/filter/thin_blocking.h"

#include <CL/cl_platform.h>
#include <math.h>

#define CPU_STRIP_BYTES 4096

/* As BURST in window_cpu.cl, which must hold a whole vector of the output. */
#define CPU_BURST_BYTES 256

#define CACHE_LINE 64
#define MAX_SPARE_WORKSPACE (256 * CLF_MIB)

/* A work-group that takes more local memory than this leaves room for too few others. */
#define LIGHT_TILE_BYTES ((size_t)24 * 1024)

/* For fold_gpu.cl: the narrowest window that it is faster for, its work-group, and its run where
 * registers and local memory allow. */
#define APART_LEAST_WIDTH 7
#define APART_GROUP 128
#define APART_RUN 32

/* For fold_long.cl: the shortest window that it is faster for, the work-items across its strip, how
 * many times that many a work-group has if local memory allows, and its run. */
#define LONG_LEAST_SIZE 160
#define LONG_LANES 32
#define LONG_ROWS 4
#define LONG_RUN 16

static clf_window_hints hints_of(const clf_stage *stage, const clf_traits *device) {
    size_t cpu_run = stage->kind->is_fold && stage->size[CLF_Y] >= 8 ? 8 : 4;
    clf_window_hints hints = {.run = device->shape == CLF_SHAPE_GPU ? 16 : cpu_run, .sweeps = 1};
    if (stage->kind->adjust_hints)
        stage->kind->adjust_hints(stage, device, &hints);
    return hints;
}

/* At least the elements of a line in window_cpu.cl, whose STRIP has room for alignment. */
static size_t cpu_line(const clf_blocking *blocks, size_t strip, size_t halo) {
    return strip + CACHE_LINE + halo + 4 * blocks->components;
}

/* At least what layers_cpu.cl keeps on the stack. */
static size_t layers_stack(const clf_stage *stage, const clf_blocking *blocks, size_t strip) {
    size_t line = cpu_line(blocks, strip, clf_stage_row_halo(stage)) * clf_type_size(stage->work);
    return stage->footprint.layers ? clf_max(blocks->run * line, CLF_LAYERS_TILE_BYTES) : 0;
}

/* At least the size of the workspace in window_cpu.cl, and that. */
static size_t cpu_workspace(const clf_stage *stage, const clf_blocking *blocks, size_t strip) {
    size_t span = blocks->run + stage->size[CLF_Y] - 1;
    size_t line = cpu_line(blocks, strip, clf_stage_row_halo(stage));
    size_t ring =
        stage->size[CLF_Z] * span * (stage->kind->is_fold ? cpu_line(blocks, strip, 0) : line);
    return (ring + (2 + blocks->run) * line) * clf_type_size(stage->work) +
           3 * span * sizeof(void *) + line * sizeof(cl_int) + layers_stack(stage, blocks, strip);
}

/* Puts each core's workspace in the spare buffer. Only layers gain enough to be worth that memory.
 */
static bool move_off_stack(const clf_stage *stage, const clf_traits *device, size_t strip,
                           clf_blocking *blocks) {
    size_t each = clf_round_up(cpu_workspace(stage, blocks, strip), CACHE_LINE);
    blocks->spare_bytes = each * clf_max(device->compute_units, 1) + CACHE_LINE;
    blocks->macros[1] = (clf_macro){"SPARE_WORKSPACE", each};
    return stage->footprint.layers && each <= MAX_SPARE_WORKSPACE &&
           blocks->spare_bytes <= device->max_buffer &&
           layers_stack(stage, blocks, strip) <= device->private_memory;
}

/* Returns false if the window is too large for the workspace. */
static bool cpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                         size_t rows, clf_blocking *blocks) {
    size_t burst = CPU_BURST_BYTES / clf_type_size(stage->out);
    clf_window_hints hints = hints_of(stage, device);
    if (hints.vector_bytes)
        clf_settle_knob(&choice, CLF_KNOB_VECTOR, hints.vector_bytes);
    size_t components = clf_min(clf_stage_components(stage, device, &choice, stage->work), burst);
    size_t run = clf_settle_knob(&choice, CLF_KNOB_RUN, hints.run);
    *blocks =
        (clf_blocking){.shape = CLF_SHAPE_CPU, .group = 1, .components = components, .run = run};
    size_t work = clf_type_size(stage->work), line = CACHE_LINE;
    size_t strip = clf_settle_knob(&choice, CLF_KNOB_STRIP, CPU_STRIP_BYTES) / work;
    /* Layers work on the halo too, so their strip is not cut to much less than that. */
    size_t least = clf_max(line, stage->footprint.layers ? clf_stage_row_halo(stage) : 0);
    while (strip > least && cpu_workspace(stage, blocks, strip) > device->private_memory / 2)
        strip /= 2;
    blocks->macros[1] = clf_piece_macro(stage);
    if (cpu_workspace(stage, blocks, strip) > device->private_memory &&
        !move_off_stack(stage, device, strip, blocks))
        return false;
    /* The kernel may start up to a line of the cache early, to be aligned. */
    size_t elements = clf_stage_row(stage) + line;
    blocks->strips = clf_divide_up(elements, strip + line);
    blocks->strip_width = clf_round_up(clf_divide_up(elements, blocks->strips), line);
    blocks->band_rows =
        clf_round_up(clf_cpu_band_rows(stage, device, &choice, blocks->strips, rows), run);
    choice.values[CLF_KNOB_STRIP] = (unsigned)(strip * work);
    blocks->choice = choice;
    blocks->macros[0] = (clf_macro){"STRIP", strip + line};
    return true;
}

static size_t gpu_tile_bytes(const clf_stage *stage, size_t group, size_t rows) {
    size_t lines = stage->size[CLF_Z] * (rows + stage->size[CLF_Y] - 1);
    return lines *
           ((group + clf_stage_row_halo(stage)) * clf_type_size(stage->work) + sizeof(cl_long));
}

static bool gpu_takes(const clf_stage *stage, const clf_traits *device, size_t group, size_t rows) {
    return group <= device->max_group &&
           gpu_tile_bytes(stage, group, rows) + 64 <= device->local_memory;
}

/* Takes the tile that loads each element least often, of the light ones if there is any. */
static void choose_gpu_tile(const clf_stage *stage, const clf_traits *device, clf_choice *choice) {
    static const unsigned tiles[][2] = {{256, 16}, {128, 32}, {128, 16},
                                        {64, 32},  {64, 16},  {32, 16}};
    double best = INFINITY;
    for (size_t i = 0; i < CLF_COUNT(tiles); i++) {
        size_t group = tiles[i][0], rows = tiles[i][1], bytes = gpu_tile_bytes(stage, group, rows);
        double cost = (double)bytes / (double)(group * rows) *
                      (double)clf_max(bytes, LIGHT_TILE_BYTES) / (double)clf_min(group, 128);
        if (!gpu_takes(stage, device, group, rows) || cost >= best)
            continue;
        best = cost;
        choice->values[CLF_KNOB_GROUP] = tiles[i][0];
        choice->values[CLF_KNOB_ROWS] = tiles[i][1];
    }
}

/* Returns false if fold_gpu.cl does not suit. That kernel has no knobs, since tuning must not
 * change how sums are grouped. */
static bool apart_blocking(const clf_stage *stage, const clf_traits *device, size_t run,
                           clf_blocking *blocks) {
    size_t halo = clf_stage_row_halo(stage), runs = run * stage->channels;
    /* Leaving room for a small halo saves the work-group a second round of columns. */
    size_t room = halo + runs <= APART_GROUP / 2 ? APART_GROUP - halo : APART_GROUP;
    size_t strip = room / runs * runs, padding = 8;
    size_t bytes = run * (strip + halo + padding) * clf_type_size(stage->work) +
                   (run + stage->size[CLF_Y]) * sizeof(cl_long);
    if (!stage->kind->is_fold || stage->size[CLF_X] < APART_LEAST_WIDTH || !strip ||
        run * clf_type_size(stage->work) > APART_RUN * sizeof(cl_float) ||
        device->max_group < APART_GROUP || bytes + 64 > device->local_memory)
        return false;
    *blocks = clf_apart_blocking(stage, APART_GROUP, run, strip);
    return true;
}

/* Returns false if fold_long.cl does not suit. */
static bool long_blocking(const clf_stage *stage, const clf_traits *device, clf_blocking *blocks) {
    bool goes_down = stage->size[CLF_X] == 1;
    size_t strip =
        goes_down ? LONG_LANES : LONG_LANES / stage->channels * stage->channels * LONG_RUN;
    size_t line = (strip + clf_stage_row_halo(stage)) * clf_type_size(stage->work) * 33 / 32;
    size_t rows = clf_min(clf_less(device->local_memory, 64) / clf_max(line, 1), LONG_ROWS);
    if (!stage->kind->is_fold || (!goes_down && stage->size[CLF_Y] > 1) || !strip || !rows ||
        device->max_group < rows * LONG_LANES)
        return false;
    *blocks = clf_apart_blocking(stage, rows * LONG_LANES, LONG_RUN, strip);
    blocks->band_rows = goes_down ? rows * LONG_RUN : rows;
    blocks->anchor = goes_down ? LONG_RUN : 1;
    blocks->macros[2] = (clf_macro){"IS_LONG", 1};
    blocks->macros[3] = (clf_macro){"LANES", LONG_LANES};
    return true;
}

/* Returns false if no tile fits. */
static bool gpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                         clf_blocking *blocks) {
    if (stage->footprint.layers)
        return clf_layers_gpu_blocking(stage, device, blocks);
    if (apart_blocking(stage, device, APART_RUN, blocks) ||
        apart_blocking(stage, device, APART_RUN / 2, blocks))
        return true;
    if (!choice.values[CLF_KNOB_GROUP])
        choose_gpu_tile(stage, device, &choice);
    size_t group = choice.values[CLF_KNOB_GROUP], rows = choice.values[CLF_KNOB_ROWS];
    size_t run = clf_settle_knob(&choice, CLF_KNOB_RUN, hints_of(stage, device).run);
    if (!group || rows % run || !gpu_takes(stage, device, group, rows))
        return false;
    *blocks = (clf_blocking){.shape = CLF_SHAPE_GPU,
                             .group = group,
                             .components = 1,
                             .run = run,
                             .strips = clf_divide_up(clf_stage_row(stage), group),
                             .strip_width = group,
                             .band_rows = rows,
                             .macros = {{"ROWS", rows}},
                             .choice = choice};
    return true;
}

/* A tile that takes all the local memory is still far faster than none. */
static bool any_gpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                             clf_blocking *blocks) {
    clf_traits shared = clf_sharing_local_memory(device);
    bool is_long = clf_stage_area(stage) >= LONG_LEAST_SIZE;
    return (is_long && long_blocking(stage, &shared, blocks)) ||
           gpu_blocking(stage, &shared, choice, blocks) || long_blocking(stage, device, blocks) ||
           gpu_blocking(stage, device, choice, blocks);
}

static clf_blocking plain_blocking(const clf_stage *stage, const clf_traits *device) {
    size_t group = clf_min(64, clf_max(device->max_group, 1));
    /* The outer loops count too. */
    size_t loops = stage->footprint.count
                       ? stage->footprint.count + 4 * stage->footprint.chords
                       : stage->size[CLF_Z] * (stage->size[CLF_Y] + 4) * (stage->size[CLF_X] + 1);
    return (clf_blocking){.shape = CLF_SHAPE_PLAIN,
                          .group = group,
                          .components = 1,
                          .run = 1,
                          .strips = clf_divide_up(clf_stage_row(stage), group),
                          .strip_width = group,
                          .band_rows = 1,
                          .loops = hints_of(stage, device).sweeps * loops};
}

/* Returns false if the usual kernels are to be used. A slice of a lazy array may be thin where the
 * whole is not, so sums are grouped and roots are taken as those kernels do it. */
static bool thin_blocking(const clf_stage *stage, const clf_traits *device, size_t rows,
                          clf_blocking *blocks) {
    if (!clf_is_thin_on(stage, device))
        return false;
    if (device->shape == CLF_SHAPE_CPU)
        return cpu_blocking(stage, device, (clf_choice){0}, 1, blocks) &&
               clf_thin_cpu_blocking(stage, device, rows, blocks);
    clf_blocking usual;
    bool is_gpu =
        device->shape == CLF_SHAPE_GPU && any_gpu_blocking(stage, device, (clf_choice){0}, &usual);
    /* Only fold_gpu.cl and fold_long.cl group the sums along a row in their way. */
    if (is_gpu && usual.is_fixed && stage->size[CLF_X] > 1 && clf_type_is_float(stage->work))
        return false;
    *blocks = plain_blocking(stage, device);
    bool keeps_run = stage->kind->is_fold || hints_of(stage, device).is_run_fixed;
    blocks->run = blocks->band_rows = is_gpu && keeps_run ? usual.run : 1;
    blocks->macros[0] = (clf_macro){"IS_THIN_ON_GPU", is_gpu};
    clf_pack_thin_bands(clf_stage_row(stage), blocks);
    return true;
}

static clf_blocking block(const clf_stage *stage, const clf_traits *device,
                          const clf_choice *wanted, size_t rows) {
    clf_blocking blocks;
    if (!thin_blocking(stage, device, rows, &blocks) &&
        !(device->shape == CLF_SHAPE_CPU && cpu_blocking(stage, device, *wanted, rows, &blocks)) &&
        !(device->shape == CLF_SHAPE_GPU && any_gpu_blocking(stage, device, *wanted, &blocks)))
        blocks = plain_blocking(stage, device);
    blocks.kernels[0] = "window";
    blocks.anchor = blocks.anchor ? blocks.anchor : blocks.run;
    return blocks;
}

static void list_knobs(const clf_stage *stage, const clf_traits *device, clf_knob *list) {
    bool is_run_free = !hints_of(stage, device).is_run_fixed;
    if (device->shape == CLF_SHAPE_CPU) {
        if (is_run_free)
            list[CLF_KNOB_RUN] = CLF_KNOB("run", 2, 4, 8);
        list[CLF_KNOB_STRIP] = CLF_KNOB("strip_bytes", 1024, 2048, 4096, 8192, 16384);
        list[CLF_KNOB_VECTOR] = CLF_KNOB("vector_bytes", 32, 64);
        list[CLF_KNOB_BANDS] = CLF_KNOB("parts_per_core", 4, 16, 64);
        return;
    }
    list[CLF_KNOB_ROWS] = CLF_KNOB("rows", 8, 16, 32, 64);
    list[CLF_KNOB_GROUP] = CLF_KNOB("group", 32, 64, 128, 256, 512);
    if (is_run_free)
        list[CLF_KNOB_RUN] = CLF_KNOB("run", 4, 8, 16);
}

const clf_skeleton clf_window_skeleton = {block, list_knobs};
