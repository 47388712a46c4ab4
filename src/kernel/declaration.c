#include "kernel/declaration.h"

#include "base/error.h"
#include "base/type.h"
#include "kernel/shapes.h"
#include "runtime/log.h"

#include <string.h>

#define MAX_NARROW_ELEMENTS ((size_t)1 << 31)

/* Every GPU of the last decade takes a group of this size, whatever the kernel. */
#define COMMON_GROUP 256

/* A smaller group wastes most of any device, which is worth saying of this many work-items. */
#define SLOW_GROUP 8
#define SLOW_ITEMS 65536

/* An expression with the value false. */
#define REFUSE(...) (CLF_FAIL(error, CLF_ERROR_ARGUMENT, __VA_ARGS__), false)

static bool choose_group(const clf_kernel_launch *launch, clf_space *space, clf_error **error) {
    const clf_signature *signature = launch->kernel->signature;
    const size_t *required = signature->required_group;
    if (required[0] && launch->local[0] &&
        memcmp(required, launch->local, sizeof launch->local) != 0)
        return REFUSE("`%s` requires a local size of %zu x %zu x %zu", signature->name, required[0],
                      required[1], required[2]);
    memcpy(space->local, required[0] ? required : launch->local, sizeof space->local);
    for (unsigned d = 0; space->local[0] && d < 3; d++)
        if (space->global[d] % space->local[d])
            return REFUSE("the range's %zu in dimension %u is not a multiple of the local size, "
                          "%zu: round it up, and have the kernel skip the rest",
                          space->global[d], d, space->local[d]);
    return true;
}

static void choose_common_group(const clf_kernel *kernel, clf_space *space, bool warns) {
    size_t most = clf_min(COMMON_GROUP, kernel->signature->max_group);
    for (unsigned i = 0; i < kernel->fleet->device_count; i++)
        if (kernel->fleet->devices[i].selected)
            most = clf_min(most, kernel->fleet->devices[i].traits.max_group);
    clf_space_divide(space, most);
    const size_t *local = space->local;
    bool is_slow = local[0] * local[1] * local[2] < SLOW_GROUP &&
                   clf_space_steps(space) * clf_space_step_items(space) >= SLOW_ITEMS;
    if (warns && (is_slow || kernel->scan.shares_local))
        clf_fleet_warn(kernel->fleet,
                       "the source of `%s` uses %s, and no local size was given, so it runs in "
                       "groups of %zu x %zu x %zu%s (--local, or clf_launch_local)",
                       kernel->signature->name, is_slow ? "work-groups" : "local memory", local[0],
                       local[1], local[2],
                       is_slow ? ", which is slow: round the range up, and give one"
                               : ": if it was written for another size, give that");
}

static bool check_given(const clf_parameter *parameter, const clf_setting *setting,
                        clf_error **error) {
    static const char *const wanted[] = {[CLF_PARAMETER_ARRAY] = "input or output",
                                         [CLF_PARAMETER_VALUE] = "value",
                                         [CLF_PARAMETER_LOCAL] = "size for its local memory"};
    return setting->in.storage || setting->out.storage || setting->bytes ||
           REFUSE("the parameter `%s` (%s%s) has no %s", parameter->name, parameter->type_name,
                  parameter->kind == CLF_PARAMETER_VALUE ? "" : " *", wanted[parameter->kind]);
}

static bool check_roles(const char *name, const clf_setting *setting, clf_error **error) {
    const clf_array *in = &setting->in, *out = &setting->out;
    if (in->storage && out->storage &&
        (in->type != out->type || clf_range_size(in->bytes) != clf_range_size(out->bytes)))
        return REFUSE("the input and the output of `%s` differ in type or size", name);
    if (out->storage && (setting->before || setting->after))
        return REFUSE("`%s` is an output, which can't have a halo: tiles would race over it", name);
    if (setting->summed && !out->storage)
        return REFUSE("`%s` is summed, so it must be an output", name);
    if (setting->summed && setting->split)
        return REFUSE("`%s` can be split or summed, but not both", name);
    if (setting->summed && clf_type_is_float(out->type))
        return REFUSE("`%s` is %s, but only integers are summed: a sum of floats would depend on "
                      "the tiles",
                      name, clf_type_name(out->type));
    return true;
}

static bool declare_array(const clf_kernel_launch *launch, const clf_space *space, unsigned index,
                          clf_array_use *use, clf_error **error) {
    const clf_parameter *parameter = &launch->kernel->signature->parameters[index];
    const clf_setting *setting = &launch->settings[index];
    const clf_array *array = setting->out.storage ? &setting->out : &setting->in;
    *use = (clf_array_use){
        .parameter = index,
        .element = parameter->size ? parameter->size : clf_type_size(array->type),
        .written = setting->out.storage != NULL,
        .summed = setting->summed,
        .clobbered = !setting->out.storage && launch->kernel->stores[index] == CLF_STORES_SURELY,
    };
    if (!check_roles(parameter->name, setting, error) ||
        !clf_declare_planes(parameter, array, space, use, error))
        return false;
    size_t bytes = use->pitch ? use->pitch : clf_range_size(array->bytes);
    if (bytes / use->element > MAX_NARROW_ELEMENTS && !launch->wide_index)
        return REFUSE("`%s` has %zu elements, more than an `int` can index. If the kernel indexes "
                      "with 64 bits, say so (--wide-index, or clf_launch_wide_index)",
                      parameter->name, bytes / use->element);
    use->pattern = (clf_pattern){.bytes = bytes, .items = 1, .reads_only = !use->written};
    /* Constant memory is small, and a pointer to it need not be an address. */
    if (!setting->split || !bytes || parameter->in_constant_memory)
        return true;
    return clf_declare_stride(parameter->name, setting, array, space, use, error);
}

/* Returns whether anything keeps the range from being cut, and says what if `warns`. */
static bool must_run_whole(const clf_kernel_launch *launch, const clf_declaration *declaration,
                           bool warns) {
    const clf_kernel *kernel = launch->kernel;
    const char *outcome =
        launch->planes ? "runs each plane unsplit" : "runs unsplit, on one device";
    bool whole = kernel->scan.raw_ids;
    if (whole && warns)
        clf_fleet_warn(kernel->fleet,
                       "`%s` %s, since it reads its group from the hardware: use get_group_id",
                       kernel->signature->name, outcome);
    for (unsigned i = 0; i < declaration->use_count; i++) {
        const clf_array_use *use = &declaration->uses[i];
        const clf_pattern *pattern = &use->pattern;
        bool is_own = !pattern->bytes || (pattern->stride && !pattern->before && !pattern->after);
        if (is_own || use->summed || !(use->written || use->clobbered))
            continue;
        whole = true;
        if (warns)
            clf_fleet_warn(kernel->fleet, "`%s` %s, since it writes `%s`, which %s",
                           kernel->signature->name, outcome,
                           kernel->signature->parameters[use->parameter].name,
                           pattern->stride ? "has a halo: write the result to another array"
                                           : "is not split. If each work-item writes its own part, "
                                             "declare that (--split or --stride); if it only adds "
                                             "integers to it, declare a sum (--sum)");
    }
    return whole;
}

static void choose_grain(const clf_kernel_launch *launch, clf_declaration *declaration,
                         bool warns) {
    const clf_kernel *kernel = launch->kernel;
    const clf_space *space = &declaration->space;
    bool whole = must_run_whole(launch, declaration, warns), whole_planes = whole, splits = false;
    for (unsigned i = 0; i < declaration->use_count; i++) {
        clf_array_use *use = &declaration->uses[i];
        if (whole)
            use->pattern.stride = 0;
        splits |= use->pattern.stride > 0;
        /* Each tile would be sent all of the plane again. */
        whole_planes |= use->pitch && !use->pattern.stride && !use->summed;
    }
    declaration->grain = clf_max((whole_planes ? space->global : space->local)[space->axis], 1);
    /* With relaxed arithmetic, a CPU's vector loop and its remainder may round differently. */
    if (!whole_planes && !space->local[0] && space->axis == 0 && kernel->relaxed)
        declaration->grain = space->planes ? clf_max(space->global[0], 1) : CLF_MAX_CHOSEN_GROUP;
    if (warns && splits && !kernel->moves)
        clf_fleet_warn(kernel->fleet,
                       "the definition of `%s` can't be found in the source, as when a macro makes "
                       "it. The work is split, but each device needs room for whole arrays",
                       kernel->signature->name);
}

bool clf_declare(clf_kernel_launch *launch, clf_declaration *declaration, clf_error **error) {
    const clf_kernel *kernel = launch->kernel;
    clf_space *space = &declaration->space;
    *space = (clf_space){.dimensions = launch->dimensions,
                         .axis = launch->axis,
                         .planes = launch->planes,
                         .max_group = kernel->signature->max_group,
                         .asks_size = kernel->scan.asks_size,
                         .can_guard = kernel->moves};
    memcpy(space->global, launch->global, sizeof space->global);
    if (!choose_group(launch, space, error))
        return false;
    declaration->use_count = 0;
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        const clf_parameter *parameter = &kernel->signature->parameters[i];
        if (!check_given(parameter, &launch->settings[i], error) ||
            (parameter->kind == CLF_PARAMETER_ARRAY &&
             !declare_array(launch, space, i, &declaration->uses[declaration->use_count++], error)))
            return false;
    }
    bool warns = !atomic_flag_test_and_set(&launch->warned);
    if (!space->local[0] && kernel->scan.sees_groups)
        choose_common_group(kernel, space, warns);
    choose_grain(launch, declaration, warns);
    return true;
}
