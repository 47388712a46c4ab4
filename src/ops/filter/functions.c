#include "ops/filter/functions.h"

#include "base/sizes.h"
#include "base/type.h"

#define ALL(pattern) pattern, pattern, pattern
#define INTEGERS(pattern) NULL, pattern, pattern
#define WRAPPED(op) "FN_WRAPPED($a, " op ", $b, $T, $U)"
#define ARITHMETIC(name, op)                                                                       \
    { name, 2, "$a " op " $b", WRAPPED(op), WRAPPED(op), false, false }
#define COMPARISON(name, op)                                                                       \
    { name, 2, ALL("FN_TRUTH($a " op " $b)"), true, false }
#define BITWISE(name, op)                                                                          \
    { name, 2, INTEGERS("$a " op " $b"), false, false }
#define OF_ONE(name, call)                                                                         \
    { name, 1, call "($a)", .uses_driver = true }
#define OF_TWO(name, call)                                                                         \
    { name, 2, call "($a, $b)", .uses_driver = true }

static const clf_function_info functions[] = {
    [CLF_FN_ADD] = ARITHMETIC("add", "+"),
    [CLF_FN_SUBTRACT] = ARITHMETIC("subtract", "-"),
    [CLF_FN_MULTIPLY] = ARITHMETIC("multiply", "*"),
    [CLF_FN_MINIMUM] = {"minimum", 2, ALL("$a < $b || $a != $a ? $a : $b"), false, false},
    [CLF_FN_MAXIMUM] = {"maximum", 2, ALL("$a > $b || $a != $a ? $a : $b"), false, false},
    [CLF_FN_EQUAL] = COMPARISON("equal", "=="),
    [CLF_FN_NOT_EQUAL] = COMPARISON("not_equal", "!="),
    [CLF_FN_LESS] = COMPARISON("less", "<"),
    [CLF_FN_LESS_EQUAL] = COMPARISON("less_equal", "<="),
    [CLF_FN_FLOOR_DIVIDE] = {"floor_divide", 2, NULL, "FN_FLOOR_DIVIDE($a, $b, $T, $U)",
                             "$b == ($T)0 ? $b : $a / FN_NOT_ZERO($b, $T)", false, true},
    [CLF_FN_REMAINDER] = {"remainder", 2, NULL, "FN_REMAINDER($a, $b, $T)",
                          "$a % FN_NOT_ZERO($b, $T)", false, true},
    [CLF_FN_BITWISE_AND] = BITWISE("bitwise_and", "&"),
    [CLF_FN_BITWISE_OR] = BITWISE("bitwise_or", "|"),
    [CLF_FN_BITWISE_XOR] = BITWISE("bitwise_xor", "^"),
    [CLF_FN_LEFT_SHIFT] = {"left_shift", 2,
                           INTEGERS("FN_CAN_SHIFT($b, $T, $U) ? " WRAPPED("<<") " : (WIDE($T))0"),
                           false, false},
    [CLF_FN_RIGHT_SHIFT] =
        {"right_shift", 2, NULL,
         "$a >> (FN_CAN_SHIFT($b, $T, $U) ? $b : (WIDE($T))(8 * sizeof($T) - 1))",
         "FN_CAN_SHIFT($b, $T, $U) ? $a >> $b : (WIDE($T))0", false, false},
    [CLF_FN_DIVIDE] = {"divide", 2, "$a / $b", .uses_driver = true},
    [CLF_FN_POWER] = OF_TWO("power", "fn_pow_of_$T"),
    [CLF_FN_ARCTAN2] = OF_TWO("arctan2", "atan2"),
    [CLF_FN_HYPOT] = OF_TWO("hypot", "hypot"),
    [CLF_FN_COPYSIGN] = OF_TWO("copysign", "copysign"),
    [CLF_FN_WHERE] = {"where", 3, ALL("CONVERT($a, $S) != ($S)0 ? $b : $c"), false, false},
    [CLF_FN_NEGATIVE] = {"negative", 1, "-$a", "FN_NEGATED($a, $T, $U)", "FN_NEGATED($a, $T, $U)",
                         false, false},
    [CLF_FN_ABSOLUTE] = {"absolute", 1, "BITS_AS(BITS_AS($a, $U) << 1 >> 1, $T)",
                         "$a < ($T)0 ? FN_NEGATED($a, $T, $U) : $a", "$a", false, false},
    [CLF_FN_FLOOR] = OF_ONE("floor", "floor"),
    [CLF_FN_CEIL] = OF_ONE("ceil", "ceil"),
    [CLF_FN_TRUNC] = OF_ONE("trunc", "trunc"),
    [CLF_FN_RINT] = OF_ONE("rint", "rint"),
    [CLF_FN_SQRT] = OF_ONE("sqrt", "sqrt"),
    [CLF_FN_EXP] = OF_ONE("exp", "exp"),
    [CLF_FN_EXP2] = OF_ONE("exp2", "exp2"),
    [CLF_FN_EXPM1] = OF_ONE("expm1", "expm1"),
    [CLF_FN_LOG] = OF_ONE("log", "log"),
    [CLF_FN_LOG2] = OF_ONE("log2", "log2"),
    [CLF_FN_LOG10] = OF_ONE("log10", "log10"),
    [CLF_FN_LOG1P] = OF_ONE("log1p", "log1p"),
    [CLF_FN_SIN] = {"sin", 1, "fn_sin_of_$T($a, $a)", .uses_driver = true},
    [CLF_FN_COS] = {"cos", 1, "fn_cos_of_$T($a, $a)", .uses_driver = true},
    [CLF_FN_TAN] = {"tan", 1, "fn_tan_of_$T($a, $a)", .uses_driver = true},
    [CLF_FN_ARCSIN] = OF_ONE("arcsin", "asin"),
    [CLF_FN_ARCCOS] = OF_ONE("arccos", "acos"),
    [CLF_FN_ARCTAN] = OF_ONE("arctan", "atan"),
    [CLF_FN_TANH] = OF_ONE("tanh", "tanh"),
};

const clf_function_info *clf_function_find(clf_function function) {
    return (unsigned)function < CLF_COUNT(functions) ? &functions[function] : NULL;
}

const char *clf_function_pattern(const clf_function_info *info, clf_type type) {
    return clf_type_is_float(type)            ? info->of_floats
           : clf_type_is_signed_integer(type) ? info->of_signed
                                              : info->of_unsigned;
}

/* OpenCL leaves a float that is out of range to the driver. These give what x86 does for NumPy. */
const char *clf_cast_pattern(clf_type from, clf_type to) {
    if (!clf_type_is_float(from) || clf_type_is_float(to))
        return "CONVERT($a, $T)";
    if (to == CLF_U64)
        return "FN_TO_ULONG($a)";
    return to == CLF_U32 || to == CLF_I64 ? "CONVERT(FN_TRUNCATED($a, long, 0x1p63f), $T)"
                                          : "CONVERT(FN_TRUNCATED($a, int, 0x1p31f), $T)";
}

static void write_symbol(char symbol, clf_type type, const unsigned *numbers, FILE *out) {
    static const char *const signed_types[] = {[1] = "char", "short", [4] = "int", [8] = "long"};
    if (symbol == 'T')
        fputs(clf_type_in_kernels(type), out);
    else if (symbol == 'S')
        fputs(signed_types[clf_type_size(type)], out);
    else if (symbol == 'U')
        fprintf(out, "FN_UNSIGNED_%zu", clf_type_size(type));
    else
        fprintf(out, "v%u", numbers[symbol - 'a']);
}

void clf_write_pattern(const char *pattern, clf_type type, const unsigned *numbers, FILE *out) {
    for (const char *at = pattern; *at; at++)
        if (*at == '$')
            write_symbol(*++at, type, numbers, out);
        else
            fputc(*at, out);
}
