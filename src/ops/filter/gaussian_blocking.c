/* The kernel and blocking that suit each device, for a Gaussian. */
#include "ops/filter/thin_blocking.h"

#include <CL/cl_platform.h>
#include <string.h>

#define GPU_GROUP 256
#define GPU_ROWS 16
#define MAX_TALL_RADIUS 16
#define CPU_STRIP_BYTES 4096
#define PLAIN_RUN 8
#define THIN_RUN 4
#define MAX_RING_RADIUS 16

/* For TRANSPOSES in gaussian_ring.cl: the side of a square, and the radii that gain. */
#define SQUARE 8
#define LEAST_TRANSPOSED_RADIUS 4
#define MAX_TRANSPOSED_RADIUS 32

/* For gaussian_long.cl: the work-items across a strip, a work-group, and the runs of steps that it
 * takes at a time along a row. */
#define LONG_LANES 32
#define LONG_GROUP 128
#define LONG_RUNS 8

/* A CPU's rings stay in its second cache, where no margins call for a wide strip. */
#define CPU_RING_BYTES (CLF_MIB / 4)

static size_t radius_of(const clf_stage *stage, unsigned direction) {
    return stage->size[direction] / 2 - stage->ends_in_sobel;
}

/* A work-group has an item for each column of its strip and of the halo on both sides. Returns
 * false if the device has no room for that. */
static bool gpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                         size_t usual_rows, clf_blocking *blocks) {
    size_t halo = 2 * radius_of(stage, CLF_X) * stage->channels, real = clf_type_size(stage->real);
    size_t group = GPU_GROUP, edges = 2 * (size_t)stage->ends_in_sobel;
    if (4 * halo > group && real == sizeof(float) && 2 * group <= device->max_group)
        group *= 2;
    group = clf_settle_knob(&choice, CLF_KNOB_GROUP, group);
    size_t rows = clf_settle_knob(&choice, CLF_KNOB_ROWS, usual_rows);
    size_t segments = group / rows / stage->channels * stage->channels;
    if (!segments || rows + 2 * radius_of(stage, CLF_Y) > group)
        return false;
    size_t run = clf_less(group, halo) / segments;
    /* A warp is the segments of a few rows. These put them in 32 different banks. */
    size_t slots = group / rows;
    run -= run && run % (slots == 16 ? 4 : 2) == 0;
    size_t strip = clf_less(segments * run, edges * stage->channels);
    size_t pitch = group + (run % 2 ? slots % 32 : 1);
    size_t local = rows * pitch * real + (rows + stage->size[CLF_Y] - 1) * sizeof(cl_long);
    if (5 * strip < group || group > device->max_group || local > device->local_memory)
        return false;
    *blocks = (clf_blocking){.shape = CLF_SHAPE_GPU,
                             .kernels = {"gaussian"},
                             .group = group,
                             .components = 1,
                             .run = run,
                             .strips = clf_divide_up(clf_stage_row(stage), strip),
                             .strip_width = strip,
                             .band_rows = rows - edges,
                             .macros = {{"RADIUS_Y", radius_of(stage, CLF_Y)},
                                        {"RADIUS_X", radius_of(stage, CLF_X)},
                                        {"CHANNELS", stage->channels},
                                        {"ROWS", rows},
                                        {"SEGMENTS", segments},
                                        {"PITCH", pitch}},
                             .choice = choice};
    return true;
}

/* Taller bands load less of their halo again, but take more registers. */
static bool any_gpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                             clf_blocking *blocks) {
    bool is_light = stage->real == CLF_F32 && stage->channels == 1 &&
                    clf_max(radius_of(stage, CLF_Y), radius_of(stage, CLF_X)) <= MAX_TALL_RADIUS &&
                    !(stage->ends_in_sobel && stage->in == CLF_F32);
    clf_traits shared = clf_sharing_local_memory(device);
    for (size_t rows = is_light ? 2 * GPU_ROWS : GPU_ROWS; rows >= GPU_ROWS / 2; rows /= 2)
        if (stage->unrolls && gpu_blocking(stage, &shared, choice, rows, blocks))
            return true;
    return false;
}

/* Returns false unless the window goes along one axis, and the device has room for it. */
static bool long_blocking(const clf_stage *stage, const clf_traits *device, clf_blocking *blocks) {
    size_t real = clf_type_size(stage->real), channels = stage->channels;
    bool goes_down = stage->size[CLF_X] == 1;
    size_t run = 64 / real - !goes_down, rows = LONG_GROUP / LONG_LANES, steps = LONG_RUNS * run;
    size_t strip = goes_down ? LONG_LANES : LONG_LANES / channels * channels * run;
    size_t local = goes_down ? 0 : 2 * rows * (strip + steps * channels) * real;
    if ((!goes_down && stage->size[CLF_Y] > 1) || !strip || device->max_group < LONG_GROUP ||
        local > device->local_memory)
        return false;
    *blocks = (clf_blocking){.shape = CLF_SHAPE_GPU,
                             .kernels = {"gaussian"},
                             .group = LONG_GROUP,
                             .components = 1,
                             .run = run,
                             .strips = clf_divide_up(clf_stage_row(stage), strip),
                             .strip_width = strip,
                             .band_rows = goes_down ? rows * run : rows,
                             .macros = {{"IS_LONG", 1},
                                        {"GOES_DOWN", goes_down},
                                        {"LANES", LONG_LANES},
                                        {"STEPS", steps},
                                        {"CHANNELS", channels}},
                             .is_fixed = true};
    return true;
}

/* The widest strip whose ring fits the workspace, or 0 if its margins would be most of it. */
static size_t cpu_strip(const clf_stage *stage, size_t components, size_t bytes, size_t workspace) {
    size_t real = clf_type_size(stage->real), group = components * stage->channels;
    size_t ring_rows = clf_round_up(2 * radius_of(stage, CLF_Y), components) + components;
    size_t margins = 2 * clf_round_up(radius_of(stage, CLF_X) * stage->channels, components);
    size_t columns = clf_less(workspace / real, group * components) / (ring_rows + components);
    size_t strip = clf_less(columns, margins);
    if (4 * strip < margins)
        return 0;
    if (!margins)
        strip = clf_min(strip, clf_max(CPU_RING_BYTES / (ring_rows * real), 2 * group));
    return clf_min(strip, clf_max(bytes / real, 2 * margins)) / group * group;
}

/* Returns false if the window is too large for the workspace. */
static bool cpu_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                         size_t rows, clf_blocking *blocks) {
    size_t components = clf_stage_components(stage, device, &choice, stage->real);
    size_t group = components * stage->channels;
    size_t bytes = clf_settle_knob(&choice, CLF_KNOB_STRIP, CPU_STRIP_BYTES);
    size_t widest = cpu_strip(stage, components, bytes, device->private_memory);
    /* A run takes three registers for each sum: AVX-512 has 32, and others 16. */
    size_t run = clf_settle_knob(&choice, CLF_KNOB_RUN, device->vector_bytes >= 64 ? 8 : 4);
    if (!widest || (run != 4 && run != 8) || components % run)
        return false;
    choice.values[CLF_KNOB_METHOD] = CLF_METHOD_SQUARES;
    /* The kernel may start up to a vector early, to be aligned. */
    size_t elements = clf_stage_row(stage) + components, strips = clf_divide_up(elements, widest);
    size_t band_rows = clf_cpu_band_rows(stage, device, &choice, strips, rows);
    *blocks = (clf_blocking){.shape = CLF_SHAPE_CPU,
                             .kernels = {"gaussian"},
                             .group = 1,
                             .components = components,
                             .run = run,
                             .strips = strips,
                             .strip_width = clf_round_up(clf_divide_up(elements, strips), group),
                             .band_rows = clf_round_up(band_rows, components),
                             .macros = {{"WORKSPACE_BYTES", device->private_memory}},
                             .choice = choice};
    return true;
}

static clf_blocking plain_blocking(const clf_stage *stage, const clf_traits *device) {
    bool vectors = device->shape == CLF_SHAPE_CPU;
    size_t components =
        vectors ? clf_stage_components(stage, device, &(clf_choice){0}, stage->real) : 1;
    size_t group = vectors ? 1 : clf_min(64, clf_max(device->max_group, 1));
    bool is_thin = clf_is_thin_on(stage, device), has_border = vectors || !is_thin;
    size_t border = has_border ? clf_stage_row_halo(stage) : 0;
    /* A row's last vector may reach past its end. */
    size_t elements = clf_stage_row(stage) + border + components - 1;
    size_t strips = clf_divide_up(elements, group * components);
    clf_blocking blocks = {.shape = CLF_SHAPE_PLAIN,
                           .kernels = {"blur_down", "blur_along"},
                           .group = group,
                           .components = components,
                           .run = PLAIN_RUN,
                           .strips = strips,
                           .strip_width = group * components,
                           .band_rows = PLAIN_RUN};
    if (!has_border)
        blocks.macros[0] = (clf_macro){"NO_SPARE_BORDER", 1};
    if (is_thin)
        clf_pack_thin_bands(elements, &blocks);
    blocks.spare_row = blocks.strips * blocks.strip_width * clf_type_size(stage->real);
    return blocks;
}

/* Makes the Gaussian an operation of window.cl. */
static void add_window_macros(const clf_stage *stage, bool has_any_height, bool transposes,
                              clf_blocking *blocks) {
    const clf_macro window[] = {{"GOES_DOWN_FIRST", 1},
                                {"CHANNELS", stage->channels},
                                {"SIZE_Y", has_any_height ? 0 : stage->size[CLF_Y]},
                                {"SIZE_X", stage->size[CLF_X]},
                                {"BEFORE_Y", has_any_height ? 0 : radius_of(stage, CLF_Y)},
                                {"BEFORE_X", radius_of(stage, CLF_X)},
                                {"TRANSPOSES", transposes}};
    memcpy(blocks->macros + CLF_WINDOW_MACROS, window, sizeof window);
}

static bool thin_blocking(const clf_stage *stage, const clf_traits *device, size_t rows,
                          clf_blocking *blocks) {
    clf_choice usual = {0};
    size_t components = clf_stage_components(stage, device, &usual, stage->real);
    *blocks = (clf_blocking){.components = components, .run = THIN_RUN};
    add_window_macros(stage, radius_of(stage, CLF_Y) > MAX_RING_RADIUS, false, blocks);
    return clf_thin_cpu_blocking(stage, device, rows, blocks);
}

/* Returns false if the window is too large to gain by this. Unless it transposes, its loads along a
 * row are not aligned, which costs most when each spans two lines of the cache. */
static bool ring_blocking(const clf_stage *stage, const clf_traits *device, clf_choice choice,
                          size_t rows, clf_blocking *blocks) {
    bool is_wary = device->vector_bytes >= 64 && !choice.values[CLF_KNOB_METHOD];
    bool transposes = stage->channels == 1 && stage->real == CLF_F32 &&
                      radius_of(stage, CLF_X) >= LEAST_TRANSPOSED_RADIUS &&
                      clf_stage_components(stage, device, &choice, CLF_F32) == SQUARE &&
                      clf_settle_knob(&choice, CLF_KNOB_RUN, SQUARE) == SQUARE;
    size_t most = transposes ? MAX_TRANSPOSED_RADIUS
                  : is_wary  ? MAX_RING_RADIUS / 2
                             : MAX_RING_RADIUS;
    if (clf_settle_knob(&choice, CLF_KNOB_METHOD, CLF_METHOD_RING) != CLF_METHOD_RING ||
        !stage->unrolls || clf_max(radius_of(stage, CLF_Y), radius_of(stage, CLF_X)) > most)
        return false;
    *blocks = clf_window_skeleton.block(stage, device, &choice, rows);
    add_window_macros(stage, false, transposes, blocks);
    return blocks->shape == CLF_SHAPE_CPU;
}

static clf_blocking block(const clf_stage *stage, const clf_traits *device,
                          const clf_choice *wanted, size_t rows) {
    clf_blocking blocks;
    if (device->shape == CLF_SHAPE_CPU && (thin_blocking(stage, device, rows, &blocks) ||
                                           ring_blocking(stage, device, *wanted, rows, &blocks)))
        return blocks;
    if (!(device->shape == CLF_SHAPE_CPU && cpu_blocking(stage, device, *wanted, rows, &blocks)) &&
        !(device->shape == CLF_SHAPE_GPU && !clf_is_thin_on(stage, device) &&
          (any_gpu_blocking(stage, device, *wanted, &blocks) ||
           long_blocking(stage, device, &blocks))))
        blocks = plain_blocking(stage, device);
    blocks.anchor = 1;
    return blocks;
}

static void list_knobs(const clf_stage *stage, const clf_traits *device, clf_knob *list) {
    if (device->shape == CLF_SHAPE_CPU) {
        clf_window_skeleton.list_knobs(stage, device, list);
        list[CLF_KNOB_METHOD] = CLF_KNOB("method", CLF_METHOD_RING, CLF_METHOD_SQUARES);
        return;
    }
    list[CLF_KNOB_ROWS] = CLF_KNOB("rows", 8, 16, 32);
    list[CLF_KNOB_GROUP] = CLF_KNOB("group", 128, 256, 512);
}

const clf_skeleton clf_gaussian_skeleton = {block, list_knobs};
