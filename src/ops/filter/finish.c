#include "ops/filter/finish.h"

#include "base/type.h"

#include <math.h>
#include <string.h>

static int64_t least_of(clf_type type) {
    return clf_type_is_signed_integer(type)
               ? INT64_MIN / ((int64_t)1 << (64 - 8 * clf_type_size(type)))
               : 0;
}

static uint64_t most_of(clf_type type) {
    return UINT64_MAX >> (64 - 8 * clf_type_size(type) + clf_type_is_signed_integer(type));
}

static void store_real(clf_type type, long double number, uint64_t *slot) {
    if (type == CLF_F64)
        memcpy(slot, &(double){(double)number}, sizeof(double));
    else
        memcpy(slot, &(float){(float)number}, sizeof(float));
}

static void set_level(clf_type type, long double level, uint64_t *slots) {
    slots[0] = slots[1] = 0;
    if (clf_type_is_float(type)) {
        store_real(type, level, slots);
        return;
    }
    long double least = (long double)least_of(type), most = (long double)most_of(type);
    long double whole = fmaxl(fminl(floorl(level), most), least);
    uint64_t bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    if (clf_type_size(type) == sizeof bits)
        slots[0] = bits;
    else
        clf_store_number(type, (double)whole, slots);
    clf_store_number(CLF_U8, level < least ? 255 : 0, slots + 1);
}

size_t clf_finish_add_level(clf_finisher *finisher, long double level) {
    size_t slot = finisher->slot_count;
    set_level(finisher->type, level, &finisher->slots[slot]);
    finisher->slot_count += 2;
    return slot;
}

void clf_finish_range(const clf_finisher *finisher, double *black, double *white) {
    bool is_float = clf_type_is_float(finisher->range);
    *black = is_float ? 0 : (double)least_of(finisher->range);
    *white = is_float ? 1 : (double)most_of(finisher->range);
}

void clf_finish_write_call(clf_finisher *finisher, const char *function, unsigned index,
                           const double *numbers, size_t count, FILE *out) {
    fprintf(out, "%s(CONVERT(v%u, REAL)", function, index);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, ", NUMBER(REAL, %zu)", finisher->slot_count);
        store_real(finisher->real, numbers[i], &finisher->slots[finisher->slot_count++]);
    }
    fputc(')', out);
}

/* Makes v<index + 1> from v<index>. */
static void write_step(clf_finisher *finisher, const clf_step *step, unsigned index, FILE *out) {
    clf_type type = clf_finish_type(step, finisher->real);
    fprintf(out, "const WIDE(%s) v%u = ", clf_type_in_kernels(type), index + 1);
    step->kind->write_expression(finisher, step, index, out);
    fputs(";\n", out);
    finisher->type = type;
    finisher->is_whole = false;
    if (step->kind->gives_mask)
        finisher->range = CLF_U8;
}

bool clf_finish_rounds(clf_type from, clf_type to) {
    return clf_type_is_float(from) && !clf_type_is_float(to);
}

void clf_finish_write(clf_finisher *finisher, const clf_step *const *steps, unsigned count,
                      clf_type result, const clf_formula *tail, FILE *out) {
    if (tail) {
        clf_formula_write(tail, finisher->slots, finisher->slot_count, out);
        finisher->slot_count += clf_formula_measure(tail).constant_count;
    }
    fputs("INLINE WIDE(OUT) finish(WIDE(VALUE) v0, NUMBERS char *constants) {\n", out);
    for (unsigned i = 0; i < count; i++)
        write_step(finisher, steps[i], i, out);
    clf_type type = finisher->type;
    if (tail) {
        fprintf(out, "return formula(CONVERT(v%u, %s), constants);\n}\n", count,
                clf_type_in_kernels(result));
    } else if (clf_finish_rounds(type, result) && finisher->wraps && finisher->is_whole) {
        fprintf(out, "return CONVERT(CONVERT(v%u, WHOLE), OUT);\n}\n", count);
    } else if (clf_finish_rounds(type, result)) {
        fprintf(out, "return %s_to_output(CONVERT(v%u, REAL));\n}\n",
                finisher->wraps ? "wrap" : "round", count);
    } else if (clf_type_is_float(result) || type == result || finisher->wraps) {
        fprintf(out, "return CONVERT(v%u, OUT);\n}\n", count);
    } else {
        int64_t low = least_of(type) > least_of(result) ? least_of(type) : least_of(result);
        uint64_t high = most_of(type) < most_of(result) ? most_of(type) : most_of(result);
        fprintf(out, "return CONVERT(CLAMP(v%u, %s, %lldL, %lluUL), OUT);\n}\n", count,
                clf_type_in_kernels(type), (long long)low, (unsigned long long)high);
    }
}
