#include "kernel/check/diagnosis.h"

#include "base/text.h"

static void put_element(FILE *out, const clf_rig *rig, clf_fault fault) {
    const clf_array *array = &fault.array->operand->array;
    size_t flat = (rig->plane * fault.array->use->pitch + fault.byte) / clf_type_size(array->type);
    fprintf(out, "element %zu of `%s`", flat, fault.array->operand->name);
    for (unsigned i = 0; array->axes > 1 && i < array->axes; i++)
        fprintf(out, "%s%zu%s", i ? ", " : " (at [",
                flat / clf_array_elements_from(array, i + 1) % array->shape[i],
                i + 1 == array->axes ? "])" : "");
}

static void put_difference(FILE *out, const clf_rig *rig, clf_fault fault) {
    int digits = fault.array->operand->array.type == CLF_F32 ? 9 : 17;
    fputs("the first wrong value is ", out);
    put_element(out, rig, fault);
    if (fault.kind == CLF_FAULT_WRONG)
        fprintf(out, ", which is %.*g in tiles and %.*g unsplit", digits, fault.actual, digits,
                fault.expected);
}

static bool is_split_input(const clf_rig *rig, unsigned index) {
    const clf_array_use *use = rig->arrays[index].use;
    return use->pattern.stride && !use->written && !use->clobbered;
}

static bool passes(clf_rig *rig, const clf_trial *trial) {
    return !clf_sweep(rig, trial).kind;
}

/* Lowers one side of a halo that passes, as far as it still does. */
static void shrink(clf_rig *rig, const clf_trial *trial, size_t *side) {
    for (size_t low = 0, high = *side; low < high; *side = high) {
        *side = low + (high - low) / 2;
        if (passes(rig, trial))
            high = *side;
        else
            low = *side + 1;
    }
}

/* Past this, a halo takes in so much that too little is left to poison. */
static size_t largest_halo(const clf_rig *rig, const clf_pattern *pattern) {
    const clf_space *space = &rig->op->declared.space;
    size_t strides = clf_range_size(rig->items) / pattern->items;
    if (clf_range_size(rig->items) < space->global[space->axis])
        return strides + clf_min(clf_min(pattern->before, pattern->after), pattern->bytes);
    return clf_max(clf_min(strides, pattern->bytes / pattern->stride) / 2, 1);
}

/* `trial` fails, and poisons no other input. */
static void put_halo(FILE *out, clf_rig *rig, clf_trial *trial, unsigned index) {
    const char *name = rig->arrays[index].operand->name;
    clf_pattern *pattern = &trial->patterns[index];
    size_t most = largest_halo(rig, pattern), halo = 0;
    fprintf(out, "the kernel reads `%s` outside its declared range", name);
    bool passed = false;
    while (!passed && halo < most) {
        pattern->before = pattern->after = halo = clf_min(clf_max(2 * halo, 1), most);
        passed = passes(rig, trial);
    }
    if (!passed) {
        fprintf(
            out,
            ", and no halo of up to %zu passes: correct its stride or offset, or leave it whole; ",
            most);
        return;
    }
    shrink(rig, trial, &pattern->before);
    shrink(rig, trial, &pattern->after);
    fprintf(out, ", and the smallest halo that passes is %s=%zu", name, pattern->before);
    if (pattern->after != pattern->before)
        fprintf(out, ",%zu", pattern->after);
    fputs("; ", out);
}

/* `whole` passes, and has every input whole. */
static void blame_inputs(FILE *out, clf_rig *rig, const clf_trial *declared,
                         const clf_trial *whole) {
    bool blamed = false;
    for (unsigned i = 0; i < rig->count; i++) {
        clf_trial one = *whole;
        one.patterns[i] = declared->patterns[i];
        if (is_split_input(rig, i) && !passes(rig, &one)) {
            put_halo(out, rig, &one, i);
            blamed = true;
        }
    }
    if (!blamed)
        fputs("the kernel reads several inputs outside their declared ranges; ", out);
}

static void blame_outputs(FILE *out, clf_fault fault) {
    const char *name = fault.array->operand->name;
    if (fault.kind == CLF_FAULT_STRAY)
        fprintf(out,
                "the kernel writes `%s` outside its declared range: correct its stride or offset, "
                "or leave it whole; ",
                name);
    else if (fault.array->use->summed)
        fprintf(out, "`%s` is not the sum of what each tile adds to zeros: leave it whole; ", name);
    else
        fprintf(out,
                "no halo passes, since `%s` is wrong even with every input whole: its stride or "
                "offset is wrong, or work-items use each other's results; ",
                name);
}

/* Returns the fault to show. */
static clf_fault blame_tiles(FILE *out, clf_rig *rig, const clf_trial *declared, clf_fault fault) {
    clf_trial whole = *declared;
    for (unsigned i = 0; i < rig->count; i++)
        if (is_split_input(rig, i))
            whole.patterns[i].stride = 0;
    clf_fault with_whole = clf_sweep(rig, &whole);
    if (with_whole.kind)
        blame_outputs(out, with_whole);
    else
        blame_inputs(out, rig, declared, &whole);
    return with_whole.kind ? with_whole : fault;
}

static void blame_reach(FILE *out, const clf_rig *rig, clf_fault fault) {
    const clf_rig_array *culprit = fault.culprit;
    const clf_pattern *pattern = &culprit->use->pattern;
    fprintf(out, "the kernel %s `%s` ", fault.kind == CLF_FAULT_FAR_READ ? "reads" : "writes",
            culprit->operand->name);
    if (clf_range_size(culprit->extent) == pattern->bytes)
        fprintf(out, "outside its %zu elements, even unsplit: correct its shape, or the range",
                pattern->bytes / culprit->use->element);
    else
        fprintf(out,
                "far outside its declared range, so no halo of up to %zu passes: correct its "
                "shape, stride or offset, or leave it whole",
                largest_halo(rig, pattern));
    fputs(fault.array ? "; " : "", out);
}

void clf_diagnose(clf_rig *rig, const clf_trial *declared, clf_fault fault) {
    clf_text text;
    if (!clf_text_open(&text, &rig->error))
        return;
    if (fault.culprit)
        blame_reach(text.file, rig, fault);
    else if (fault.kind == CLF_FAULT_CHANGED)
        fprintf(text.file,
                "the kernel writes `%s`, which is only an input: make it an output too; ",
                fault.array->operand->name);
    else if (fault.kind == CLF_FAULT_UNSTABLE)
        fprintf(text.file,
                "`%s` differs between two unsplit runs, as with a race or float atomics; ",
                fault.array->operand->name);
    else
        fault = blame_tiles(text.file, rig, declared, fault);
    if (fault.array)
        put_difference(text.file, rig, fault);
    char *message = clf_text_close(&text, true, &rig->error);
    if (message)
        CLF_FAIL(&rig->error, CLF_ERROR_CHECK, "the check failed: %s", message);
    free(message);
}
