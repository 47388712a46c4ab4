/* The slice of each integer expression gives the value that a driver computes, on seeded operands.
 */
#include "slicing.h"

#include "base/text.h"
#include "device/device.h"
#include "device/type_probe.h"
#include "library/support.h"
#include "runtime/fleet.h"

#define ROWS 64

/* They are of `int4 v`, whose components are also `a` to `d`. */
static const char *const expressions[] = {
    "min(a, b) - (long)max(c, d)",
    "min((uint)a, (uint)b) - (long)max((uchar)c, (uchar)d)",
    "clamp(a, min(b, c), max(b, c))",
    "clamp(v, -100, 70000).z",
    "clamp(as_uint4(v), 5u, 0x90000000u).w",
    "abs(a) + (long)abs((char)b) + abs((ushort)c)",
    "abs_diff(a, b) + (long)abs_diff((uint)c, (uint)d)",
    "add_sat(a, b) + (long)add_sat((uchar)c, (uchar)d)",
    "sub_sat((short)a, (short)b) + (long)sub_sat((uint)c, (uint)d)",
    "hadd(a, b) + (long)rhadd((uint)c, (uint)d)",
    "mul_hi(a, b) + (long)mul_hi((ushort)c, (ushort)d)",
    "mul24(a >> 8, b >> 8) + (long)mad24((uint)a >> 8, (uint)c >> 8, (uint)d)",
    "select(a, b, c & 1)",
    "select(v, v.wzyx, v.yzwx).y",
    "(v > v.yzwx ? v : -v.wzyx).z",
    "any(v.xy > v.zw) + 2 * all(v > 0 & v < 99999) + 4 * any(v)",
    "convert_long4(v).y + convert_uchar4(v).z + convert_short((uint)d)",
    "convert_char_sat(a) + (long)convert_uchar_sat(b) * 999",
    "convert_short_sat((uint)a) + (long)convert_ushort_sat((uint)b) * 99999",
    "convert_uint_sat(a) - (long)convert_int_sat((uint)b)",
    "convert_ulong_sat((char)a) + convert_int_sat((uchar)b) + convert_long_sat((uint)c)",
    "convert_int_sat((long)a * b) - (long)convert_uint_sat((ulong)(uint)c * (ushort)d)",
    "as_uchar16(v).s6 + as_short8(v).s3",
    "as_long2(v).y >> 9",
    "as_int(as_float4(v).zwxy.y)",
    "((int8)(v, v.wzyx)).odd.hi.x",
    "v[b & 3]",
    "with_lane(v, c & 3, 77).y",
    "(a << b) + (long)(c >> d) + ((uint)a >> c)",
    "a / ((b & 255) + 1) + (long)((uint)c % (d | 1u)) + a % 7",
    "(a < b) + 2 * (a >= c) + 4 * ((uint)a > (uint)d) + 8 * ((uint)b <= (uint)c) + 16 * (a != d)",
    "(a ^ b | ~c) & d",
};

static const char helpers[] = "int4 with_lane(int4 v, int i, int x) { v[i] = x; return v; }\n"
                              "#define NAME_COMPONENTS int a = v.x, b = v.y, c = v.z, d = v.w;\n";

static void choose_operands(int32_t rows[ROWS][4]) {
    static const int32_t edges[] = {0,   1,     -1,     127,   128,       -129,         255,
                                    256, 32768, -32769, 65535, INT32_MAX, INT32_MIN + 1};
    uint64_t seed = 1;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t k = 0; k < 4; k++)
            rows[i][k] = pick(&seed, 0, 1)
                             ? PICK_FROM(&seed, edges)
                             : (int32_t)pick(&seed, 0, UINT32_MAX) >> pick(&seed, 0, 24);
}

static void compute_on_device(int32_t rows[ROWS][4], int64_t (*results)[COUNT(expressions)]) {
    clf_text text;
    assert_true(clf_text_open(&text, NULL));
    fprintf(text.file, "%sconstant int4 rows[] = {\n", helpers);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(text.file, "(int4)(%d, %d, %d, %d),\n", rows[i][0], rows[i][1], rows[i][2],
                rows[i][3]);
    fprintf(text.file,
            "};\nkernel void clf_probe(global long *out) {\n"
            "for (int i = 0; i < %d; i++) { int4 v = rows[i]; NAME_COMPONENTS\n",
            ROWS);
    for (size_t i = 0; i < COUNT(expressions); i++)
        fprintf(text.file, "*out++ = %s;\n", expressions[i]);
    fputs("}}\n", text.file);
    char *source = clf_text_close(&text, true, NULL);

    clf_fleet *fleet = open_fleet("all", false, "");
    clf_error *error = NULL;
    cl_program program = clf_program_get(
        fleet->devices, &(clf_program_source){.text = source, .options = "-w"}, NULL, &error);
    assert_no_error(error);
    assert_true(clf_run_probe(fleet->devices, program, results, ROWS * sizeof *results, &error));
    clf_fleet_release(fleet);
    free(source);
}

/* Each expression indexes an array of its own. */
static clf_slice *slice_expressions(void) {
    clf_text text;
    assert_true(clf_text_open(&text, NULL));
    fprintf(text.file, "%skernel void k(int4 v", helpers);
    for (size_t i = 0; i < COUNT(expressions); i++)
        fprintf(text.file, ", global char *p%zu", i);
    fputs(") { NAME_COMPONENTS\n", text.file);
    for (size_t i = 0; i < COUNT(expressions); i++)
        fprintf(text.file, "p%zu[%s] = 1;\n", i, expressions[i]);
    fputs("}\n", text.file);
    char *source = clf_text_close(&text, true, NULL);
    clf_slice *slice = slice_of(source, SPIR64);
    free(source);
    return slice;
}

static void each_expression_has_the_drivers_value(void **state) {
    int32_t rows[ROWS][4];
    int64_t results[ROWS][COUNT(expressions)];
    choose_operands(rows);
    compute_on_device(rows, results);
    clf_slice *slice = slice_expressions();
    for (size_t row = 0; row < ROWS; row++) {
        const int32_t *v = rows[row];
        clf_call_argument arguments[1 + COUNT(expressions)] = {{.value = v, .bytes = sizeof *rows}};
        clf_footprint footprint = footprint_of(slice, arguments);
        for (unsigned i = 0; i < COUNT(expressions); i++) {
            clf_byte_span hull = hull_of(&footprint, 1 + i, true);
            if (hull.begin != results[row][i] || hull.end != hull.begin + 1)
                fail_msg("`%s` of %d, %d, %d, %d is %ld, not from %ld to %ld", expressions[i], v[0],
                         v[1], v[2], v[3], results[row][i], hull.begin, hull.end - 1);
        }
        clf_footprint_clear(&footprint);
    }
    free(slice);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_expression_has_the_drivers_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
