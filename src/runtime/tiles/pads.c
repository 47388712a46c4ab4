#include "runtime/tiles/pads.h"

#include "base/error.h"

#include <stdlib.h>

/* As a float of any width it is a small normal number, which nearly any arithmetic changes. */
#define CANARY 0xA5

/* Where a pad is in its buffer. */
static clf_range pad_of(const clf_binding *binding, bool is_after) {
    const clf_overrun *overrun = binding->overrun;
    size_t start = binding->start - binding->index, end = start + overrun->size;
    return is_after ? (clf_range){end, end + overrun->after}
                    : (clf_range){start - overrun->before, start};
}

bool clf_pads_fill(const clf_operand *operand, const clf_binding *binding, clf_lane *lane,
                   clf_error **error) {
    unsigned char byte = clf_pads_have_canary(operand) ? CANARY : 0;
    return clf_fill_on_device(lane, binding->memory, pad_of(binding, false), byte, error) &&
           clf_fill_on_device(lane, binding->memory, pad_of(binding, true), byte, error);
}

static bool read_pad(const clf_binding *binding, bool is_after, char *data, clf_lane *lane,
                     clf_error **error) {
    clf_range pad = pad_of(binding, is_after);
    return pad.begin == pad.end || clf_download(lane, binding->memory, pad.begin,
                                                clf_span_of(data, clf_range_size(pad)), error);
}

/* `at` counts through the pad before, and on through the pad after. */
static void report(const clf_operand *operand, const clf_overrun *overrun, size_t at,
                   clf_error **error) {
    if (at < overrun->before)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the kernel wrote before the start of `%s`, at byte -%zu: have it keep its index "
                 "within the array",
                 operand->name, overrun->before - at);
    else
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the kernel wrote past the end of `%s`, at byte %zu of its %zu: the range may be "
                 "larger than the array, so have the kernel skip the rest",
                 operand->name, overrun->size + at - overrun->before, overrun->size);
}

bool clf_pads_check(const clf_operand *operand, const clf_binding *binding, clf_lane *lane,
                    bool *is_overrun, clf_error **error) {
    const clf_overrun *overrun = binding->overrun;
    size_t bytes = overrun->before + overrun->after, at = 0;
    char *pads = calloc(bytes, 1);
    if (!clf_allocated(pads, error))
        return false;
    bool ok = read_pad(binding, false, pads, lane, error) &&
              read_pad(binding, true, pads + overrun->before, lane, error);
    ok &= clf_lane_finish(lane, error);
    while (ok && at < bytes && (unsigned char)pads[at] == CANARY)
        at++;
    free(pads);
    *is_overrun = ok && at < bytes;
    if (*is_overrun)
        report(operand, overrun, at, error);
    return ok && !*is_overrun;
}
