/* The mean of a window. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/fold.h"
#include "ops/filter/program.h"

#include "box.cl.h"
#include "fold.cl.h"
#include "fold_general.cl.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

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

typedef struct {
    double scale, divisor, inverse;
} mean;

/* Floats are scaled by a power of two, so that their sum cannot overflow. The inverse is then
 * rounded down, so that its product with the sum cannot either. */
static mean mean_of(clf_type in, clf_type real, size_t area) {
    double count = (double)area;
    if (!clf_type_is_float(in))
        return (mean){1, count, real == CLF_F32 ? 1 / (float)count : 1 / count};
    size_t ceiling = 1;
    while (ceiling < area)
        ceiling *= 2;
    int places = (real == CLF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
    uint64_t digits = 1, rest = ceiling - area;
    for (int i = 0; i < places; i++) {
        bool digit = 2 * rest >= area;
        digits = 2 * digits + digit;
        rest = 2 * rest - digit * area;
    }
    return (mean){1 / (double)ceiling, count / (double)ceiling, ldexp((double)digits, -places)};
}

/* It is written from integers, since `%a` would follow the locale. */
static void write_real(FILE *out, const char *name, clf_type real, double number) {
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(number, &exponent), DBL_MANT_DIG);
    fprintf(out, "#define %s 0x%" PRIx64 "p%d%s\n", name, digits, exponent - DBL_MANT_DIG,
            real == CLF_F32 ? "f" : "");
}

static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_window_skeleton(stage, out);
    mean numbers = mean_of(stage->in, stage->real, clf_stage_area(stage));
    write_real(out, "SCALE", stage->real, numbers.scale);
    write_real(out, "DIVISOR", stage->real, numbers.divisor);
    write_real(out, "INVERSE", stage->real, numbers.inverse);
    fprintf(out, "%s%s", box_source, fold_source);
    return true;
}

static void write_general(const clf_stage *stage, FILE *out) {
    (void)stage;
    fprintf(out, "%s%s", box_source, fold_general_source);
}

static clf_mean_numbers numbers_of(clf_type in, clf_type real, size_t area) {
    mean own = mean_of(in, real, area);
    const double numbers[] = {own.scale, own.divisor, own.inverse};
    uint64_t bits[CLF_COUNT(numbers)] = {0};
    for (size_t i = 0; i < CLF_COUNT(numbers); i++)
        clf_store_number(real, numbers[i], &bits[i]);
    clf_mean_numbers made;
    memcpy(&made, bits, sizeof made);
    return made;
}

static void describe(const clf_stage *stage, const clf_traits *device, clf_general_frame *frame) {
    clf_fold_describe(stage, device, frame);
    clf_mean_numbers *means = frame->of.folds.means;
    bool is_split = frame->of.folds.is_split;
    means[0] =
        numbers_of(stage->in, stage->real, is_split ? stage->size[CLF_Y] : clf_stage_area(stage));
    means[1] = is_split ? numbers_of(stage->real, stage->real, stage->size[CLF_X]) : means[0];
}

static const clf_general_form general_form = {.is_separable = true,
                                              .prepares_from_frame = true,
                                              .write_source = write_general,
                                              .describe = describe};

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
    .general = &general_form,
};

void clf_chain_box(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &box_kind, size);
}
