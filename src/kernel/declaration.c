#include "kernel/declaration.h"

#include "base/error.h"
#include "base/type.h"
#include "kernel/aliases.h"
#include "kernel/shapes.h"

#include <string.h>

#define MAX_NARROW_ELEMENTS ((size_t)1 << 31)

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

bool clf_declare_space(const clf_kernel_launch *launch, clf_space *space, clf_error **error) {
    const clf_kernel *kernel = launch->kernel;
    *space = (clf_space){.dimensions = launch->dimensions,
                         .axis = launch->axis,
                         .planes = launch->planes,
                         .max_group = kernel->signature->max_group,
                         .asks_size = kernel->flags & CLF_ASKS_SIZE,
                         .asks_offset = kernel->flags & CLF_ASKS_OFFSET,
                         .can_guard = kernel->moves};
    memcpy(space->global, launch->global, sizeof space->global);
    memcpy(space->offset, launch->offset, sizeof space->offset);
    return choose_group(launch, space, error);
}

static bool check_given(const clf_parameter *parameter, const clf_setting *setting,
                        clf_error **error) {
    static const char *const wanted[] = {[CLF_PARAMETER_ARRAY] = "input or output",
                                         [CLF_PARAMETER_VALUE] = "value",
                                         [CLF_PARAMETER_LOCAL] = "size for its local memory"};
    return setting->in.storage || setting->out.storage || setting->bytes || setting->is_null ||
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

/* A const parameter may have an output only together with one that is not const. */
static bool check_writable(const clf_kernel_launch *launch, const clf_declaration *declaration,
                           unsigned use, clf_error **error) {
    const clf_signature *signature = launch->kernel->signature;
    bool is_writable = false;
    for (unsigned i = 0; i < signature->count; i++)
        is_writable |= declaration->pointers[i].array == (int)use &&
                       launch->settings[i].out.storage && !clf_kernel_is_const(launch->kernel, i);
    unsigned culprit = 0;
    while (!is_writable && (declaration->pointers[culprit].array != (int)use ||
                            !launch->settings[culprit].out.storage))
        culprit++;
    return is_writable ||
           REFUSE("`%s` is const, so it can't be an output", signature->parameters[culprit].name);
}

/* Declarations describe one parameter, so those of several that share a buffer are left out. */
static bool declare_array(const clf_kernel_launch *launch, const clf_space *space,
                          clf_array_use *use, clf_error **error) {
    const clf_parameter *parameter = &launch->kernel->signature->parameters[use->parameter];
    const clf_setting *setting = &launch->settings[use->parameter];
    const clf_array *array = use->out.storage ? &use->out : &use->in;
    use->element = parameter->size ? parameter->size : clf_type_size(array->type);
    use->written = use->out.storage != NULL;
    use->summed = setting->summed && !use->is_shared;
    if (!clf_declare_planes(parameter, array, space, use, error))
        return false;
    size_t bytes = use->pitch ? use->pitch : clf_range_size(array->bytes);
    if (bytes / use->element > MAX_NARROW_ELEMENTS && !launch->wide_index)
        return REFUSE("`%s` has %zu elements, more than an `int` can index. If the kernel indexes "
                      "with 64 bits, say so (--wide-index, or clf_launch_wide_index)",
                      parameter->name, bytes / use->element);
    use->pattern = (clf_pattern){.bytes = bytes, .items = 1, .reads_only = !use->written};
    /* Constant memory is small, and a pointer to it need not be an address. */
    if (!setting->split || !bytes || parameter->in_constant_memory || use->is_shared)
        return true;
    return clf_declare_stride(parameter->name, setting, array, space, use, error);
}

bool clf_declare(const clf_kernel_launch *launch, clf_declaration *declaration, clf_error **error) {
    const clf_signature *signature = launch->kernel->signature;
    bool ok = clf_declare_space(launch, &declaration->space, error);
    declaration->use_count = 0;
    declaration->has_declarations = false;
    for (unsigned i = 0; ok && i < signature->count; i++)
        ok = check_given(&signature->parameters[i], &launch->settings[i], error) &&
             check_roles(signature->parameters[i].name, &launch->settings[i], error);
    ok = ok && clf_find_buffers(launch, declaration, error);
    for (unsigned i = 0; ok && i < declaration->use_count; i++) {
        clf_array_use *use = &declaration->uses[i];
        ok = (!use->out.storage || check_writable(launch, declaration, i, error)) &&
             declare_array(launch, &declaration->space, use, error);
        declaration->has_declarations |= use->pattern.stride || use->summed;
    }
    for (unsigned i = 0; ok && i < signature->count; i++) {
        clf_pointer_facts *pointer = &declaration->pointers[i];
        const clf_setting *setting = &launch->settings[i];
        if (pointer->array >= 0)
            pointer->bytes =
                clf_min(declaration->uses[pointer->array].pattern.bytes,
                        clf_range_size((setting->out.storage ? setting->out : setting->in).bytes));
    }
    return ok;
}

void clf_declaration_clear(clf_declaration *declaration) {
    for (unsigned i = 0; i < declaration->use_count; i++) {
        if (declaration->uses[i].made)
            clf_storage_release(declaration->uses[i].made);
        declaration->uses[i].made = NULL;
    }
}
