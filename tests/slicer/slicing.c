#include "slicing.h"

#include "analysis/slice_format.h"
#include "kernel/slicing/process.h"
#include "kernel/slicing/tools.h"

char *run_slicer(const char *source, const char *target, size_t *size) {
    clf_tools tools;
    const char *missing = clf_tools_find(&tools);
    if (missing)
        fail_msg("%s", missing);
    char *output = clf_process_run((const char *[]){tools.slicer, tools.clang, "k", target, NULL},
                                   source, (clf_process_limits){600, CLF_MAX_SLICE_BYTES}, size);
    assert_non_null(output);
    assert_true(*size > sizeof(clf_slice_header));
    return output;
}

clf_slice *slice_of(const char *source, const char *target) {
    size_t size;
    char *output = run_slicer(source, target, &size);
    clf_slice *slice = clf_slice_read(output, size);
    if (!slice)
        fail_msg("there is no slice ('%s') of\n%s", output + sizeof(clf_slice_header), source);
    free(output);
    return slice;
}

clf_footprint footprint_of(const clf_slice *slice, const clf_call_argument *arguments) {
    clf_call call = {.dimensions = 2,
                     .global = {1, 1, 1},
                     .offset = {5, 7, 0},
                     .local = {1, 1, 1},
                     .argument_count = slice->parameter_count,
                     .arguments = arguments,
                     .slice_count = 1,
                     .slices = &slice};
    clf_footprint footprint;
    clf_footprint_find(&call, (clf_cut){0, 1}, &footprint);
    if (footprint.obstacle)
        fail_msg("%s", footprint.obstacle);
    return footprint;
}

clf_byte_span hull_of(const clf_footprint *footprint, unsigned parameter, bool is_written) {
    clf_byte_span hull = {0};
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        if (touch->parameter != parameter || !(is_written ? touch->writes : touch->reads))
            continue;
        bool is_first = hull.begin == hull.end;
        hull.begin = is_first || touch->hull.begin < hull.begin ? touch->hull.begin : hull.begin;
        hull.end = is_first || touch->hull.end > hull.end ? touch->hull.end : hull.end;
    }
    return hull;
}
