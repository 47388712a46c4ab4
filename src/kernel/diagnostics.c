#include "kernel/diagnostics.h"

#include "base/text.h"
#include "runtime/log.h"

#include <inttypes.h>

/* A smaller group wastes most of any device, which is worth saying of this many work-items. */
#define SLOW_GROUP 8
#define SLOW_ITEMS 65536

/* An expression with the value false. */
#define REFUSE(...) (CLF_FAIL(error, CLF_ERROR_ARGUMENT, __VA_ARGS__), false)

static bool refuse_overrun(const clf_analysed_launch *analysed, const clf_touch *touch,
                           clf_error **error) {
    const clf_signature *signature = analysed->launch->kernel->signature;
    const clf_parameter *parameter = &signature->parameters[touch->parameter];
    const clf_pointer_facts *pointer = &analysed->declaration->pointers[touch->parameter];
    size_t element =
        parameter->size ? parameter->size : analysed->declaration->uses[pointer->array].element;
    int64_t byte =
        touch->hull.begin < 0 ? touch->hull.begin - (int64_t)element + 1 : touch->hull.end - 1;
    return REFUSE("`%s` %s `%s` outside its %zu elements, as far as element %" PRId64
                  ": correct its shape, the range or the kernel's arguments, or have the "
                  "kernel skip the rest",
                  signature->name, touch->writes ? "writes" : "reads", parameter->name,
                  pointer->bytes / element, byte / (int64_t)element);
}

static bool check_array(const clf_analysed_launch *analysed, unsigned index, bool has_output,
                        clf_error **error) {
    const clf_array_use *use = &analysed->declaration->uses[index];
    const clf_array_verdict *array = &analysed->verdict->arrays[index];
    const char *name = clf_use_name(analysed, index);
    if (array->surely_overruns)
        return refuse_overrun(analysed, &array->overrun, error);
    if (use->clobbered && !has_output)
        return REFUSE("`%s` stores to `%s`, which is only an input, and has no output, so its "
                      "result would be lost: make `%s` an output too",
                      analysed->launch->kernel->signature->name, name, name);
    if (array->conflict && use->summed)
        return REFUSE("the planes share `%s`, and it can't be confirmed that they only add to it. "
                      "If you are sure of that, say so (--trust, or clf_launch_trust)",
                      name);
    if (array->conflict)
        return REFUSE("the kernel runs on %zu planes, but `%s` is written, so its first axis must "
                      "be the planes",
                      analysed->launch->planes, name);
    return true;
}

bool clf_diagnose_errors(const clf_analysed_launch *analysed, clf_error **error) {
    const clf_kernel *kernel = analysed->launch->kernel;
    const clf_signature *signature = kernel->signature;
    const clf_declaration *declaration = analysed->declaration;
    const clf_verdict *verdict = analysed->verdict;
    const size_t *local = declaration->space.local;
    if (!clf_space_steps(&declaration->space))
        return true;
    if (verdict->null_parameter >= 0)
        return REFUSE("`%s` is NULL, but `%s` uses what it points to",
                      signature->parameters[verdict->null_parameter].name, signature->name);
    if (verdict->surely_overruns_local)
        return REFUSE("`%s` goes outside its local memory in groups of %zu x %zu x %zu: give it "
                      "more, or a smaller local size",
                      signature->name, local[0], local[1], local[2]);
    if (kernel->flags & CLF_CHANGES_GLOBAL && analysed->launch->planes > 1)
        return REFUSE("`%s` changes a variable at program scope, so it can't run on each plane",
                      signature->name);
    bool has_output = false, ok = true;
    for (unsigned i = 0; i < declaration->use_count; i++)
        has_output |= declaration->uses[i].written;
    for (unsigned i = 0; ok && i < declaration->use_count; i++)
        ok = check_array(analysed, i, has_output, error);
    return ok;
}

bool clf_has_reason_not_to_split(const clf_analysed_launch *analysed) {
    const clf_space *space = &analysed->declaration->space;
    const clf_verdict *verdict = analysed->verdict;
    bool has_parts = false;
    for (unsigned d = 0; d < 3; d++)
        has_parts |= space->global[d] > clf_max(space->local[d], 1);
    return has_parts && clf_space_steps(space) && !verdict->is_split &&
           (verdict->conflict || verdict->obstacle ||
            clf_kernel_why_unsplittable(analysed->launch->kernel));
}

void clf_put_reason(const clf_analysed_launch *analysed, FILE *out) {
    static const char *const conflicts[][2] = {
        [CLF_CONFLICT_SCATTERED] = {"where it writes ", " depends on data, or can't be worked out"},
        [CLF_CONFLICT_OVERLAP] = {"two tiles may write the same elements of ", ""},
        [CLF_CONFLICT_DEPENDENCE] = {"one tile may read elements of ", " that another writes"},
        [CLF_CONFLICT_IRREGULAR] = {"what a tile touches of ", " is too irregular to be moved"},
    };
    const clf_kernel *kernel = analysed->launch->kernel;
    const clf_verdict *verdict = analysed->verdict;
    if (clf_kernel_why_unsplittable(kernel))
        fputs(clf_kernel_why_unsplittable(kernel), out);
    else if (!kernel->slices.count)
        fprintf(out, "it can't be analysed: %s", kernel->slices.obstacle);
    else if (verdict->obstacle)
        fputs(verdict->obstacle, out);
    else
        fprintf(out, "%s`%s`%s", conflicts[verdict->conflict][0],
                clf_use_name(analysed, verdict->culprit), conflicts[verdict->conflict][1]);
}

static void warn_of_unsplit(const clf_analysed_launch *analysed) {
    const clf_kernel *kernel = analysed->launch->kernel;
    clf_text text;
    if (!clf_has_reason_not_to_split(analysed) || !clf_text_open(&text, NULL))
        return;
    clf_put_reason(analysed, text.file);
    char *reason = clf_text_close(&text, true, NULL);
    if (reason)
        clf_fleet_warn(kernel->fleet, "`%s` %s, since %s", kernel->signature->name,
                       analysed->launch->planes ? "runs each plane unsplit"
                                                : "runs unsplit, on one device",
                       reason);
    free(reason);
}

static void warn_of_local_size(const clf_analysed_launch *analysed) {
    const clf_kernel *kernel = analysed->launch->kernel;
    const clf_space *space = &analysed->declaration->space;
    const size_t *local = space->local;
    bool is_slow = local[0] * local[1] * local[2] < SLOW_GROUP &&
                   clf_space_steps(space) * clf_space_step_items(space) >= SLOW_ITEMS;
    if (!local[0] || analysed->launch->local[0] || kernel->signature->required_group[0] ||
        !(is_slow || kernel->flags & CLF_SHARES_LOCAL))
        return;
    clf_fleet_warn(kernel->fleet,
                   "`%s` %s, and no local size was given, so it runs in groups of %zu x %zu x "
                   "%zu%s (--local, or clf_launch_local)",
                   kernel->signature->name,
                   !is_slow               ? "uses local memory"
                   : kernel->slices.count ? "uses work-groups"
                                          : "may use work-groups",
                   local[0], local[1], local[2],
                   is_slow ? ", which is slow: round the range up, and give one"
                           : ": if it was written for another size, give that");
}

void clf_diagnose_warnings(const clf_analysed_launch *analysed) {
    const clf_kernel *kernel = analysed->launch->kernel;
    const clf_verdict *verdict = analysed->verdict;
    if (!clf_space_steps(&analysed->declaration->space))
        return;
    warn_of_local_size(analysed);
    warn_of_unsplit(analysed);
    bool streams = false;
    for (unsigned i = 0; i < verdict->array_count; i++) {
        streams |= !verdict->arrays[i].partition.is_whole;
        if (verdict->arrays[i].is_unconfirmed && !analysed->launch->trusts)
            clf_fleet_warn(kernel->fleet,
                           "the declaration for `%s` can't be confirmed, so it is not used. If you "
                           "are sure of it, say so (--trust, or clf_launch_trust)",
                           clf_use_name(analysed, i));
    }
    if (verdict->is_split && streams && !kernel->moves)
        clf_fleet_warn(kernel->fleet,
                       "the definition of `%s` can't be found in the source, as when a macro makes "
                       "it. The work is split, but each device needs room for whole arrays",
                       kernel->signature->name);
}
