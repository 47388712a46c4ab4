/* The Gaussian as a task: its weights, and the kernel and blocking that suit each device. */
#include "base/error.h"
#include "ops/filter.h"
#include "ops/weights.h"

#include "gaussian_cpu.cl.h"
#include "gaussian_gpu.cl.h"
#include "gaussian_plain.cl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The GPU's kernel is unrolled for its window, so its code grows with it. */
#define MAX_UNROLLED_RADIUS 48
#define MAX_UNROLLED_CHANNELS 4

#define GPU_GROUP 256
#define GPU_ROWS 16
#define CPU_STRIP_BYTES 4096
#define PLAIN_RUN 8

typedef struct {
    clf_filter filter;
    bool unrolls;
    double weights[]; /* Holds floats, if the sums are made in f32. */
} gaussian;

typedef struct {
    clf_kernel_shape shape;
    clf_filter_cut cut;
    size_t lanes, run;
    size_t segments, local_pitch; /* For the GPU's kernel. */
} blocking;

static size_t row_elements(const clf_filter *filter) {
    return filter->width * filter->channels;
}

static size_t cpu_lanes(const clf_filter *filter, const clf_traits *device) {
    size_t bytes = device->vector_bytes >= 64 ? 64 : 32;
    return bytes / clf_type_size(filter->real);
}

/* A work-group has an item for each column of its strip and of the halo on both sides. Returns
 * false if the device has no room for that. */
static bool gpu_blocking(const clf_filter *filter, const clf_traits *device, blocking *blocks) {
    size_t halo = 2 * filter->radius_x * filter->channels, real = clf_type_size(filter->real);
    size_t rows = GPU_ROWS, group = GPU_GROUP;
    if (4 * halo > group && real == sizeof(float) && 2 * group <= device->max_group)
        group *= 2;
    size_t segments = group / rows / filter->channels * filter->channels;
    size_t run = clf_less(group, halo) / segments;
    /* A warp is one row of segments, or two. These put them in 32 different banks. */
    run -= run && run % (group / rows < 32 ? 4 : 2) == 0;
    size_t strip = segments * run, pitch = group + (run % 2 ? 16 : 1);
    size_t local = rows * pitch * real + (rows + 2 * filter->window.radius) * sizeof(cl_long);
    if (5 * strip < group || group > device->max_group || local > device->local_memory)
        return false;
    clf_filter_cut cut = {group, clf_divide_up(row_elements(filter), strip), strip, rows};
    *blocks = (blocking){CLF_SHAPE_GPU, cut, 1, run, segments, pitch};
    return true;
}

/* The widest strip whose ring fits the workspace, or 0 if its margins would be most of it. */
static size_t cpu_strip(const clf_filter *filter, size_t lanes, size_t workspace) {
    size_t real = clf_type_size(filter->real), group = lanes * filter->channels;
    size_t ring_rows = clf_round_up(2 * filter->window.radius, lanes) + lanes;
    size_t margins = 2 * clf_round_up(filter->radius_x * filter->channels, lanes);
    size_t columns = clf_less(workspace / real, group * lanes) / (ring_rows + lanes);
    size_t strip = clf_less(columns, margins);
    if (4 * strip < margins)
        return 0;
    return clf_min(strip, clf_max(CPU_STRIP_BYTES / real, 2 * margins)) / group * group;
}

/* Returns false if the window is too large for the workspace. */
static bool cpu_blocking(const clf_filter *filter, const clf_traits *device, size_t rows,
                         blocking *blocks) {
    size_t lanes = cpu_lanes(filter, device), group = lanes * filter->channels;
    size_t widest = cpu_strip(filter, lanes, device->private_memory);
    if (!widest)
        return false;
    /* The kernel may start up to a vector early, to be aligned. */
    size_t elements = row_elements(filter) + lanes, strips = clf_divide_up(elements, widest);
    /* Each band loads its halo again, so there are just enough to keep the cores even. */
    size_t bands = clf_divide_up(16 * (size_t)clf_max(device->compute_units, 1), strips);
    size_t band_rows = clf_max(clf_divide_up(rows, bands), 2 * filter->window.radius);
    clf_filter_cut cut = {1, strips, clf_round_up(clf_divide_up(elements, strips), group),
                          clf_round_up(band_rows, lanes)};
    /* A run takes three registers for each sum: AVX-512 has 32, and others 16. */
    size_t run = device->vector_bytes >= 64 ? 8 : 4;
    *blocks = (blocking){.shape = CLF_SHAPE_CPU, .cut = cut, .lanes = lanes, .run = run};
    return true;
}

static blocking plain_blocking(const clf_filter *filter, const clf_traits *device) {
    bool vectors = device->shape == CLF_SHAPE_CPU;
    size_t lanes = vectors ? cpu_lanes(filter, device) : 1;
    size_t group = vectors ? 1 : clf_min(64, clf_max(device->max_group, 1));
    /* A row's last vector may reach past its end. */
    size_t elements = row_elements(filter) + 2 * filter->radius_x * filter->channels + lanes - 1;
    clf_filter_cut cut = {group, clf_divide_up(elements, group * lanes), group * lanes, PLAIN_RUN};
    return (blocking){.shape = CLF_SHAPE_PLAIN, .cut = cut, .lanes = lanes, .run = PLAIN_RUN};
}

/* Only the height of a band depends on `rows`, the size of the tile. */
static blocking choose_blocking(const gaussian *op, const clf_traits *device, size_t rows) {
    const clf_filter *filter = &op->filter;
    blocking blocks;
    if (device->shape == CLF_SHAPE_CPU && cpu_blocking(filter, device, rows, &blocks))
        return blocks;
    if (device->shape == CLF_SHAPE_GPU && op->unrolls && gpu_blocking(filter, device, &blocks))
        return blocks;
    return plain_blocking(filter, device);
}

/* The plain kernels keep rows between their passes, and the CPU's counts the bands taken. */
static clf_cost scratch_cost(const clf_filter *filter, const blocking *blocks) {
    if (blocks->shape != CLF_SHAPE_PLAIN)
        return (clf_cost){.fixed = blocks->shape == CLF_SHAPE_CPU ? sizeof(cl_int) : 0};
    return (clf_cost){.per_step = blocks->cut.strips * blocks->cut.strip_width *
                                  clf_type_size(filter->real)};
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const gaussian *op = (const gaussian *)task;
    const clf_filter *filter = &op->filter;
    if (filter->real == CLF_F64 && !device->has_f64)
        return "has no f64, which f64 data and integers of 32 bits or more need";

    blocking blocks = choose_blocking(op, device, 1);
    size_t used = clf_filter_variant(filter, &blocks.cut, blocks.lanes, variant);
    variant->buffers[CLF_SCRATCH] = scratch_cost(filter, &blocks);
    used +=
        (size_t)snprintf(variant->program.options + used, sizeof variant->program.options - used,
                         " -DHAS_FMA=%d -DRUN=%zu", device->has_fma, blocks.run);
    char *options = variant->program.options + used;
    size_t room = sizeof variant->program.options - used;
    switch (blocks.shape) {
    case CLF_SHAPE_CPU:
        variant->program.text = gaussian_cpu_source;
        snprintf(options, room, " -DWORKSPACE_BYTES=%zu", device->private_memory);
        break;
    case CLF_SHAPE_GPU:
        variant->program.text = gaussian_gpu_source;
        snprintf(options, room,
                 " -DRADIUS_Y=%zu -DRADIUS_X=%zu -DCHANNELS=%zu -DGROUP=%zu -DROWS=%zu "
                 "-DSEGMENTS=%zu -DPITCH=%zu",
                 filter->window.radius, filter->radius_x, filter->channels, blocks.cut.group,
                 blocks.cut.band_rows, blocks.segments, blocks.local_pitch);
        break;
    case CLF_SHAPE_PLAIN:
        variant->program.text = gaussian_plain_source;
        break;
    }
    return NULL;
}

#define SRC CLF_FILTER_OPERAND(CLF_FILTER_SRC)
#define DST CLF_FILTER_OPERAND(CLF_FILTER_DST)
#define WEIGHTS CLF_FILTER_BUFFER(CLF_CONSTANTS)
#define SCRATCH CLF_FILTER_BUFFER(CLF_SCRATCH)
static const clf_argument on_cpu[] = {SRC, DST, WEIGHTS, SCRATCH, CLF_FILTER_FRAME};
static const clf_argument on_gpu[] = {SRC, DST, WEIGHTS, CLF_FILTER_FRAME};
static const clf_argument going_down[] = {SRC, SCRATCH, WEIGHTS, CLF_FILTER_FRAME};
static const clf_argument going_along[] = {SCRATCH, DST, WEIGHTS, CLF_FILTER_FRAME};

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range rows,
                      clf_tile_plan *plan) {
    const gaussian *op = (const gaussian *)task;
    const clf_filter *filter = &op->filter;
    blocking blocks = choose_blocking(op, device, clf_range_size(rows));
    clf_cost scratch = scratch_cost(filter, &blocks);
    plan->scratch[0] = scratch.fixed + clf_range_size(rows) * scratch.per_step;
    switch (blocks.shape) {
    case CLF_SHAPE_CPU: {
        plan->zeroes[0] = true;
        clf_pass *pass = clf_filter_add_pass(filter, &blocks.cut, rows, "gaussian", on_cpu,
                                             CLF_COUNT(on_cpu), plan);
        pass->grid.global[0] = clf_min(pass->grid.global[0], clf_max(device->compute_units, 1));
        break;
    }
    case CLF_SHAPE_GPU:
        clf_filter_add_pass(filter, &blocks.cut, rows, "gaussian", on_gpu, CLF_COUNT(on_gpu), plan);
        break;
    case CLF_SHAPE_PLAIN:
        clf_filter_add_pass(filter, &blocks.cut, rows, "blur_down", going_down,
                            CLF_COUNT(going_down), plan);
        clf_filter_add_pass(filter, &blocks.cut, rows, "blur_along", going_along,
                            CLF_COUNT(going_along), plan);
        break;
    }
}

/* Lays the weights out as gaussian.cl takes them. */
static bool set_weights(gaussian *op, double sigma_y, double sigma_x, clf_error **error) {
    clf_filter *filter = &op->filter;
    size_t down = filter->window.radius + 1, count = down + filter->radius_x + 1;
    double *exact = malloc(count * sizeof *exact);
    if (!clf_allocated(exact, error))
        return false;
    clf_gaussian_weights(sigma_y, filter->window.height, filter->border, exact);
    clf_gaussian_weights(sigma_x, filter->width, filter->border, exact + down);
    filter->task.constants = op->weights;
    filter->task.constant_bytes = count * clf_type_size(filter->real);
    for (size_t i = 0; i < count; i++) {
        double weight = i < down ? exact[i] : 2 * exact[i];
        if (filter->real == CLF_F64)
            op->weights[i] = weight;
        else
            ((float *)filter->task.constants)[i] = (float)weight;
    }
    free(exact);
    return true;
}

static bool check_sigmas(const double *sigma, unsigned axes, bool *filtered, clf_error **error) {
    for (unsigned i = 0; i < axes; i++) {
        if (!(sigma[i] >= 0 && sigma[i] <= CLF_MAX_SIGMA)) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "sigma must be from 0 to %d, not %g", CLF_MAX_SIGMA,
                     sigma[i]);
            return false;
        }
        filtered[i] = sigma[i] > 0;
    }
    return true;
}

clf_launch *clf_gaussian(const clf_array *src, clf_array *dst, const double *sigma,
                         clf_border border, clf_error **error) {
    bool filtered[CLF_MAX_AXES];
    clf_filter filter;
    if (!clf_given(src, "src", error) || !clf_given(dst, "dst", error) ||
        !clf_given(sigma, "sigma", error) || !check_sigmas(sigma, src->axes, filtered, error) ||
        !clf_filter_init(&filter, src, dst, filtered, border, error))
        return NULL;
    double sigma_y = sigma[filter.y_axis];
    double sigma_x = filter.y_axis + 1 < src->axes ? sigma[filter.y_axis + 1] : 0;
    size_t radius_y = clf_gaussian_radius(sigma_y), radius_x = clf_gaussian_radius(sigma_x);
    filter.window.radius = clf_folded_radius(radius_y, filter.window.height, border);
    filter.radius_x = clf_folded_radius(radius_x, filter.width, border);
    filter.task.variant = choose_variant;
    filter.task.plan = plan_tile;

    gaussian *op = malloc(sizeof *op + (radius_y + radius_x + 2) * sizeof(double));
    if (!clf_allocated(op, error))
        return NULL;
    op->filter = filter;
    /* A folded radius follows the image's size, and is not worth a build of its own. */
    op->unrolls = filter.window.radius == radius_y && filter.radius_x == radius_x &&
                  clf_max(radius_y, radius_x) <= MAX_UNROLLED_RADIUS &&
                  filter.channels <= MAX_UNROLLED_CHANNELS;
    const size_t family[] = {src->type, dst->type,       radius_y,
                             radius_x,  filter.channels, op->unrolls};
    clf_task *task = &op->filter.task;
    task->family = clf_hash(0, family, sizeof family);
    task->kind = clf_hash(task->family, &(int){ilogb((double)filter.width + 1)}, sizeof(int));
    if (set_weights(op, sigma_y, sigma_x, error))
        return clf_launch_from_task(task, error);
    free(op);
    return NULL;
}
