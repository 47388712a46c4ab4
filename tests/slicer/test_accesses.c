/* What each construct and each built-in function touches, as the analysis finds it in the slice. */
#include "slicing.h"

#include "base/text.h"

/* A statement on `global int *p`, and the bytes that it reads, may write and surely writes. */
typedef struct {
    const char *statement;
    clf_byte_span read, written;
    size_t sure_bytes;
} access_case;

static const char declarations[] =
    "#define AS(type) ((global type *)p)\n"
    "typedef struct { char c; int n; short2 v; long far[2]; } settings;\n"
    "typedef struct { char c; int n; } padded;\n"
    "constant int table[] = {4, -3, 9};\n"
    "constant padded pairs[] = {{100, 2}, {-100, 6}};\n"
    "__attribute__((noinline)) int far_of(settings s) { return s.far[1]; }\n"
    "inline void put(global int *p, int i) { p[i] = 1; }\n"
    "int look_up(constant int *in, uint i) { return in[i % 3]; }\n";

/* Each case has an array of its own in one kernel, since running clang is most of the cost. */
static char *write_kernel(const access_case *cases, size_t count) {
    clf_text text;
    assert_true(clf_text_open(&text, NULL));
    fprintf(text.file, "%skernel void k(int n, settings s, global uint *data", declarations);
    for (size_t i = 0; i < count; i++)
        fprintf(text.file, ", global int *p%zu", i);
    fputs(") {\nlocal int4 tile[8];\nint i = get_global_id(0);\nuint any = *data;\n", text.file);
    for (size_t i = 0; i < count; i++)
        fprintf(text.file, "{ global int *p = p%zu; %s }\n", i, cases[i].statement);
    fputs("}\n", text.file);
    return clf_text_close(&text, true, NULL);
}

static size_t sure_bytes_of(const clf_footprint *footprint, unsigned parameter) {
    size_t bytes = 0;
    for (size_t i = 0; i < footprint->sure_count; i++)
        if (footprint->sure_writes[i].parameter == parameter)
            bytes += clf_box_size(&footprint->sure_writes[i].box);
    return bytes;
}

static void check_for(const char *target, const access_case *cases, size_t count) {
    const int32_t n = 3;
    const struct {
        int8_t c;
        int32_t n;
        int16_t v[2];
        int64_t far[2];
    } s = {-2, 11, {13, 17}, {19, 23}};
    const clf_call_argument arguments[CLF_MAX_OBJECTS] = {{.value = &n, .bytes = sizeof n},
                                                          {.value = &s, .bytes = sizeof s}};
    char *source = write_kernel(cases, count);
    clf_slice *slice = slice_of(source, target);
    clf_footprint footprint = footprint_of(slice, arguments);
    size_t wrong = 0;
    for (unsigned i = 0; i < count; i++) {
        clf_byte_span read = hull_of(&footprint, 3 + i, false);
        clf_byte_span written = hull_of(&footprint, 3 + i, true);
        size_t sure = sure_bytes_of(&footprint, 3 + i);
        if (memcmp(&read, &cases[i].read, sizeof read) == 0 &&
            memcmp(&written, &cases[i].written, sizeof written) == 0 && sure == cases[i].sure_bytes)
            continue;
        print_error("%s `%s` gives {%ld, %ld}, {%ld, %ld}, %zu\n", target, cases[i].statement,
                    read.begin, read.end, written.begin, written.end, sure);
        wrong++;
    }
    assert_int_equal(wrong, 0);
    clf_footprint_clear(&footprint);
    free(slice);
    free(source);
}

static void check(const access_case *cases, size_t count) {
    check_for(SPIR64, cases, count);
    check_for("--target=spir", cases, count);
}

static void loads_and_stores_have_their_real_sizes(void **state) {
    static const access_case cases[] = {
        {"p[i] = p[i - 7];", {-8, -4}, {20, 24}, 4},
        {"AS(padded)[i].n = 1;", {0}, {44, 48}, 4},
        {"AS(padded)[1] = AS(padded)[3];", {24, 32}, {8, 16}, 0},
        {"padded t = AS(padded)[3]; t.n = 1; *data = t.c + t.n;", {24, 32}, {0}, 0},
        {"padded t = {1, n}; AS(padded)[t.n] = t;", {0}, {24, 32}, 0},
        {"AS(double4)[1] = 1;", {0}, {32, 64}, 32},
        {"AS(float3)[1] = AS(float3)[2];", {32, 48}, {16, 32}, 12},
        {"AS(float3)[1] = 1;", {0}, {16, 32}, 12},
        {"AS(uchar3)[1] = (uchar3)(any);", {0}, {4, 8}, 3},
        {"AS(int4)[1].x = 1;", {16, 32}, {16, 32}, 4},
        {"int unset; p[1] = unset;", {0}, {4, 8}, 0},
        {"int4 half_set; half_set.xy = i; AS(int4)[0] = half_set;", {0}, {0, 16}, 8},
        {"p[2] = p[2];", {8, 12}, {8, 12}, 0},
        {"int unused = p[9];", {36, 40}, {0}, 0},
        {"vload4(2, p);", {32, 48}, {0}, 0},
        {"put(p + 1, n);", {0}, {16, 20}, 4},
        {"int own[9]; own[any] = 1; p[0] = own[n];", {0}, {0, 4}, 4},
        {"__builtin_memset(p + 1, 0, n);", {0}, {4, 7}, 0},
        {"__builtin_memmove(p, p + 2, 12);", {8, 20}, {0, 12}, 0},
    };
    check(cases, COUNT(cases));
}

static void built_in_functions_touch_what_the_specification_says(void **state) {
    static const access_case cases[] = {
        {"vstore3(vload3(2, p), 1, p);", {24, 36}, {12, 24}, 12},
        {"vstore16(vload16(0, AS(uchar)), n, AS(uchar));", {0, 16}, {48, 64}, 16},
        {"vstore_half(vload_half(i, AS(half)), 1, AS(half));", {10, 12}, {2, 4}, 2},
        {"vstore_half3_rtz(vload_half3(2, AS(half)), 1, AS(half));", {12, 18}, {6, 12}, 6},
        {"vstorea_half3(vloada_half3(2, AS(half)), 1, AS(half));", {16, 24}, {8, 16}, 6},
        {"vstorea_half4_rte((double4)1, 1, AS(half));", {0}, {8, 16}, 8},
        {"atomic_inc(p + 1);", {4, 8}, {4, 8}, 0},
        {"atom_cmpxchg(AS(ulong) + 1, 0, 1);", {8, 16}, {8, 16}, 0},
        {"atomic_xchg(AS(float) + 2, 1);", {8, 12}, {8, 12}, 0},
        {"__sync_fetch_and_add(AS(long) + 1, 1);", {8, 16}, {8, 16}, 0},
        {"__sync_val_compare_and_swap(p + 1, 1, 2);", {4, 8}, {4, 8}, 0},
        {"async_work_group_copy(tile, AS(int4) + 1, n, 0);", {16, 64}, {0}, 0},
        {"async_work_group_copy(AS(int3), (local int3 *)tile, 2, 0);", {0}, {0, 32}, 0},
        {"async_work_group_strided_copy((local int *)tile, p, n, 10, 0);", {0, 84}, {0}, 0},
        {"async_work_group_strided_copy(p, (local int *)tile, 2, n, 0);", {0}, {0, 16}, 0},
        {"async_work_group_strided_copy(p, (local int *)tile, n - 3, 9, 0);", {0}, {0}, 0},
        {"prefetch(p, 100);", {0}, {0}, 0},
        {"sincos(1.0f, AS(float) + 1);", {0}, {4, 8}, 0},
        {"modf((double2)1, AS(double2) + 1);", {0}, {16, 32}, 0},
        {"fract((float3)1, AS(float3));", {0}, {0, 16}, 0},
        {"frexp((double2)1, AS(int2) + 1);", {0}, {8, 16}, 0},
        {"remquo(1.0, 2.0, p);", {0}, {0, 4}, 0},
        {"lgamma_r(1.0f, p + 2);", {0}, {8, 12}, 0},
        {"printf(\"%s %d\", \"text\", p[1]);", {4, 8}, {0}, 0},
    };
    check(cases, COUNT(cases));
}

/* These compile only as OpenCL C 2.0, which the slicer tries second. */
static void generic_pointers_and_c11_atomics_are_followed(void **state) {
    static const access_case cases[] = {
        {"int *generic_pointer = p + 1; generic_pointer[n] = 1;", {0}, {16, 20}, 4},
        {"int own; int *generic_pointer = &own; *generic_pointer = 2; p[own] = 1;",
         {0},
         {8, 12},
         4},
        {"padded t = {1, n}, *to = AS(padded); to[t.n] = t;", {0}, {24, 32}, 0},
        {"int own, *to = &own; struct { int *at; } s = {p}; *to = 1; s.at[own] = 1;",
         {0},
         {4, 8},
         4},
        {"atomic_fetch_add(AS(atomic_int) + 1, 1);", {4, 8}, {4, 8}, 0},
        {"atomic_load_explicit(AS(atomic_long) + 1, memory_order_relaxed);", {8, 16}, {0}, 0},
        {"atomic_store(AS(atomic_float), 1);", {0, 4}, {0, 4}, 0},
        {"atomic_flag_test_and_set(AS(atomic_flag) + 2);", {8, 12}, {8, 12}, 0},
        {"atomic_compare_exchange_weak(AS(atomic_int), p + 3, 1);", {0, 16}, {0, 16}, 0},
        {"p[get_global_linear_id() + get_local_linear_id() + 1] = 1;", {0}, {4, 8}, 4},
        {"p[get_enqueued_local_size(0)] = 1;", {0}, {4, 8}, 4},
    };
    check(cases, COUNT(cases));
}

static void indices_come_from_structs_tables_and_ids(void **state) {
    static const access_case cases[] = {
        {"p[s.v.y] = p[s.c];", {-8, -4}, {68, 72}, 4},
        {"volatile int kept = i; p[kept] = 1;", {0}, {20, 24}, 4},
        {"p[far_of(s)] = 1;", {0}, {92, 96}, 4},
        {"settings changed = s; changed.n *= 2; p[changed.n] = 1;", {0}, {88, 92}, 4},
        {"p[table[2]] = 1;", {0}, {36, 40}, 4},
        {"p[table[any % 3]] = 1;", {0}, {-12, 40}, 0},
        {"p[look_up(table, any)] = 1;", {0}, {-12, 40}, 0},
        {"p[pairs[any % 2].n] = 1;", {0}, {8, 28}, 0},
        {"const int dx[] = {-1, 0, 1}; p[i + dx[any % 3]] = 1;", {0}, {16, 28}, 0},
        {"int sparse[40] = {[3] = 7}; p[sparse[any % 40]] = 1;", {0}, {0, 32}, 0},
        {"uchar t[] = {1, 2}; t[any % 2] = 9; p[t[n % 2]] = 1;", {0}, {0, 1024}, 0},
        {"uchar t[] = {1, 2}; if (any) t[0] = 9; p[t[n % 2]] = 1;", {0}, {0, 1024}, 0},
        {"uchar t[] = {1, 2}; p[t[any % 2]] = 1; t[0] = t[1] = 0;", {0}, {0, 1024}, 0},
        {"p[popcount(any)] = 1;", {0}, {0, 132}, 0},
        {"p[convert_uchar_sat(as_float(any))] = 1;", {0}, {0, 1024}, 0},
        {"p[get_global_id(n - 2)] = p[get_global_offset(0)];", {20, 24}, {28, 32}, 4},
        {"p[get_global_id(n)] = p[get_global_size(7)];", {4, 8}, {0, 4}, 4},
        {"p[get_work_dim() + get_num_groups(1) + get_group_id(1)] = 1;", {0}, {12, 16}, 4},
    };
    check(cases, COUNT(cases));
}

static void every_kind_of_jump_is_followed(void **state) {
    static const access_case cases[] = {
        {"switch (n) { case 1: case 2: *p = 1; case 3: p[1] = 1; break; default: p[9] = 1; }",
         {0},
         {4, 8},
         4},
        {"if (as_float(any) > 0) p[1] = 1;", {0}, {4, 8}, 0},
        {"int j = 0; while (j < n) j++; any += p[j];", {12, 16}, {0}, 0},
        {"int j = 0; do any += p[j]; while (++j < n);", {0, 12}, {0}, 0},
        {"for (int j = 0; j < 8; j++) { if (p[j]) continue; if (any) break; }", {0, 32}, {0}, 0},
        {"for (int2 v = 0; v.x < n; v += (int2)(1, 4)) any += p[v.y];", {0, 36}, {0}, 0},
        {"for (global int *q = p; q < p + n; q++) any += *q;", {0, 12}, {0}, 0},
        {"for (int y = 0; y < n; y++) for (int x = 0; x < 2; x++) if (p[2 * y + x]) goto out; "
         "out:;",
         {0, 24},
         {0},
         0},
        {"float f; int at = 1; if (n == 1) f = *data, at = 2; *data = sin(f); p[at] = 1;",
         {0},
         {4, 8},
         4},
    };
    check(cases, COUNT(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_and_stores_have_their_real_sizes),
        cmocka_unit_test(built_in_functions_touch_what_the_specification_says),
        cmocka_unit_test(generic_pointers_and_c11_atomics_are_followed),
        cmocka_unit_test(indices_come_from_structs_tables_and_ids),
        cmocka_unit_test(every_kind_of_jump_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
