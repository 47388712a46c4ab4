/* Telling the user what the analysis has found of a launch. */
#include "analysis/shape.h"
#include "base/text.h"
#include "kernel/analyse.h"
#include "kernel/diagnostics.h"

#include <inttypes.h>

static void put_region(const clf_region *region, FILE *out) {
    for (unsigned i = 0; i < region->count; i++) {
        const clf_byte_box *box = &region->boxes[i];
        fprintf(out, "%s[%zu, %zu)", i ? " and " : "bytes ", box->offset, box->offset + box->run);
        if (box->levels->count)
            fprintf(out, " %zu times, %zu apart", box->levels->count, box->levels->pitch);
    }
    fputs(region->count ? "" : "nothing", out);
}

static void put_treatment(const clf_array_use *use, const clf_partition *partition, FILE *out) {
    static const char *const mergings[] = {[CLF_ATOMIC_OTHER] = "stores of one constant",
                                           [CLF_ATOMIC_ADD] = "atomic additions",
                                           [CLF_ATOMIC_UMIN] = "atomic minima",
                                           [CLF_ATOMIC_SMIN] = "atomic minima",
                                           [CLF_ATOMIC_UMAX] = "atomic maxima",
                                           [CLF_ATOMIC_SMAX] = "atomic maxima",
                                           [CLF_ATOMIC_AND] = "atomic ands",
                                           [CLF_ATOMIC_OR] = "atomic ors",
                                           [CLF_ATOMIC_XOR] = "atomic exclusive ors"};
    if (partition->merging.bytes)
        fprintf(out, "it gets only %s, so each tile has a private copy, and those are merged",
                mergings[partition->merging.atomic]);
    else if (partition->is_whole)
        fputs(
            partition->is_opaque
                ? "it goes whole, since where it is touched depends on data, or can't be worked out"
                : "it goes whole",
            out);
    else if (!clf_partition_is_run(partition))
        fputs("it is strided, so its buffer spans the gaps, and only the footprint moves", out);
    else
        fputs(clf_partition_advances(partition) ? "it streams" : "a tile needs only one run of it",
              out);
    if (partition->is_filled)
        fputs("; every byte is written, so it is neither zeroed nor uploaded", out);
    if (use->clobbered)
        fputs("; it is only an input, so what is stored to it is not kept", out);
    if (partition->overrun_count)
        fprintf(out, "; bytes [%" PRId64 ", %" PRId64 ") may be touched, so it is padded",
                partition->reach.begin, partition->reach.end);
}

/* A unit in the middle of the range stands for the rest. */
static void put_array(const clf_analysed_launch *analysed, unsigned index, FILE *out) {
    const clf_array_verdict *array = &analysed->verdict->arrays[index];
    const clf_partition *partition = &array->partition;
    const clf_cut cut = analysed->verdict->cut;
    fprintf(out, "%s, of %zu bytes: ",
            !array->is_inferred ? (analysed->verdict->is_split ? "as declared" : "not known")
            : partition->writes ? (partition->reads ? "read and written" : "written")
            : partition->reads  ? "read"
                                : "not touched",
            partition->bytes);
    clf_range unit =
        partition->is_whole ? (clf_range){0, 1} : clf_partition_sample(partition, SIZE_MAX);
    clf_region touched = clf_partition_touched(partition, unit);
    clf_region owned = clf_partition_owned(partition, unit);
    if (partition->is_whole)
        fputs("a tile has ", out);
    else
        fprintf(out, "work-items [%zu, %zu) have ", unit.begin * cut.unit,
                clf_min(unit.end * cut.unit, analysed->declaration->space.global[cut.axis]));
    put_region(&touched, out);
    if (partition->track_count && clf_region_size(&owned) < clf_region_size(&touched)) {
        fputs(", of which they write ", out);
        put_region(&owned, out);
    }
    fputs("; ", out);
    put_treatment(&analysed->declaration->uses[index], partition, out);
}

static void put_verdict(const clf_analysed_launch *analysed, FILE *out) {
    const clf_verdict *verdict = analysed->verdict;
    const size_t *local = analysed->declaration->space.local;
    fprintf(out, "`%s` ", analysed->launch->kernel->signature->name);
    if (verdict->is_split) {
        fprintf(out, "is split along dimension %u, at multiples of %zu", verdict->cut.axis,
                verdict->cut.unit);
    } else if (clf_has_reason_not_to_split(analysed)) {
        fputs("runs unsplit, since ", out);
        clf_put_reason(analysed, out);
    } else {
        fputs("runs unsplit, since its range is too small to cut", out);
    }
    if (local[0])
        fprintf(out, ". A work-group is %zu x %zu x %zu", local[0], local[1], local[2]);
    fputs(".\n", out);
}

static char *explain(const clf_analysed_launch *analysed, clf_error **error) {
    const clf_signature *signature = analysed->launch->kernel->signature;
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    put_verdict(analysed, text.file);
    for (unsigned i = 0; i < signature->count; i++) {
        const clf_pointer_facts *pointer = &analysed->declaration->pointers[i];
        if (signature->parameters[i].kind != CLF_PARAMETER_ARRAY)
            continue;
        fprintf(text.file, "  `%s` is ", signature->parameters[i].name);
        if (pointer->array < 0)
            fputs("NULL", text.file);
        else if (analysed->declaration->uses[pointer->array].parameter == i)
            put_array(analysed, (unsigned)pointer->array, text.file);
        else
            fprintf(text.file, "one buffer with `%s`, and starts at byte %zu of that",
                    clf_use_name(analysed, (unsigned)pointer->array), pointer->offset);
        fputs(".\n", text.file);
    }
    return clf_text_close(&text, true, error);
}

char *clf_launch_explain(const clf_launch *launch, clf_error **error) {
    if (!clf_given(launch, "launch", error))
        return NULL;
    const clf_kernel_launch *self = clf_as_kernel_launch(launch);
    if (launch->error)
        clf_error_share(error, launch->error);
    else if (!self)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a built-in operation has no kernel to explain");
    clf_declaration *declaration = self && !launch->error ? calloc(1, sizeof *declaration) : NULL;
    if (!clf_allocated(declaration, error))
        return NULL;
    clf_analysis *analysis =
        clf_declare(self, declaration, error)
            ? clf_analyse(&(clf_analysis_request){self, .trusts = self->trusts}, declaration, error)
            : NULL;
    char *text = analysis
                     ? explain(&(clf_analysed_launch){self, declaration, analysis->verdict}, error)
                     : NULL;
    clf_analysis_release(analysis);
    clf_declaration_clear(declaration);
    free(declaration);
    return text;
}

/* NULL unless the launch has an array of that name. */
static const clf_kernel_launch *find_array(const clf_launch *launch, const char *name,
                                           unsigned *index) {
    const clf_kernel_launch *self = launch ? clf_as_kernel_launch(launch) : NULL;
    return self && clf_kernel_find_parameter(self->kernel, name, index, NULL) &&
                   clf_kernel_parameter_kind(self->kernel, *index) == CLF_PARAMETER_ARRAY
               ? self
               : NULL;
}

bool clf_launch_may_read(const clf_launch *launch, const char *name) {
    unsigned index;
    const clf_kernel_launch *self = find_array(launch, name, &index);
    return self && self->kernel->usages[index].is_read;
}

bool clf_launch_may_write(const clf_launch *launch, const char *name) {
    unsigned index;
    const clf_kernel_launch *self = find_array(launch, name, &index);
    return self && self->kernel->usages[index].is_written &&
           !clf_kernel_is_const(self->kernel, index);
}

unsigned clf_launch_output_shape(const clf_launch *launch, const char *name, size_t *shape) {
    unsigned index;
    const clf_kernel_launch *self = find_array(launch, name, &index);
    clf_call_argument arguments[CLF_MAX_PARAMETERS];
    clf_call call;
    clf_footprint footprint;
    if (!self || !shape || !clf_launch_footprint(self, arguments, &call, &footprint))
        return 0;
    size_t found[CLF_MAX_FOUND_AXES];
    size_t element = clf_max(clf_kernel_parameter_size(self->kernel, index), 1);
    unsigned axes = clf_find_shape(&call, &footprint, index, element, found);
    clf_footprint_clear(&footprint);
    for (unsigned i = 0; axes <= CLF_MAX_AXES && i < axes; i++)
        shape[i] = found[i];
    return axes <= CLF_MAX_AXES ? axes : 0;
}
