/* The mean of a window. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/program.h"

#include "box.cl.h"
#include "fold.cl.h"

#include <float.h>
#include <inttypes.h>

/* The sum of a few bytes fits 16 bits. The mean of an odd number of them has no tie to round. */
static void adjust_types(clf_stage *stage, const clf_type *direct_output) {
    if (stage->in != CLF_U8 || clf_stage_area(stage) > UINT8_MAX)
        return;
    stage->work = CLF_U16;
    if (direct_output && *direct_output == CLF_U8 && clf_stage_area(stage) % 2)
        stage->value = CLF_U8;
}

static void adjust_hints(const clf_stage *stage, const clf_traits *device,
                         clf_window_hints *hints) {
    /* Sums are grouped by the run, so another run would round floats differently. */
    hints->is_run_fixed = clf_type_is_float(stage->work);
    /* A wide box is a long chain of additions, which gains by two vectors being under way at once.
     */
    if (stage->work == CLF_F32 && stage->unrolls && stage->size[CLF_X] > 16 &&
        device->vector_bytes == 32)
        hints->vector_bytes = 64;
}

static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_window_skeleton(stage, out);
    size_t area = clf_stage_area(stage), ceiling = 1;
    while (ceiling < area)
        ceiling *= 2;
    clf_write_macro(out, "AREA_CEILING", ceiling);
    /* The quotient's first digits, as an integer, since `%a` would follow the locale. */
    int places = (stage->real == CLF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
    uint64_t digits = 1, rest = ceiling - area;
    for (int i = 0; i < places; i++) {
        bool digit = 2 * rest >= area;
        digits = 2 * digits + digit;
        rest = 2 * rest - digit * area;
    }
    fprintf(out, "#define CEILING_PER_AREA 0x%" PRIx64 "p-%d%s\n%s%s", digits, places,
            stage->real == CLF_F32 ? "f" : "", box_source, fold_source);
    return true;
}

static const clf_step_kind box_kind = {
    .name = "box",
    .add_stages = clf_add_separable_window,
    .takes_anchor = true,
    .skips_unit_window = true,
    .skeleton = &clf_window_skeleton,
    .write_source = write_source,
    .is_fold = true,
    .adjust_types = adjust_types,
    .adjust_hints = adjust_hints,
};

void clf_chain_box(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &box_kind, size);
}
