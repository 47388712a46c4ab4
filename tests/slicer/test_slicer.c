/* What the slicer says of a kernel as a whole, and what it refuses. */
#include "slicing.h"

#include "analysis/slice_format.h"
#include "base/text.h"

#include <stdio.h>

static char *kernel_with(const char *before, const char *body) {
    char *source;
    assert_true(asprintf(&source, "%s\nkernel void k(global int *p, global int *q, int n) {\n%s\n}",
                         before, body) > 0);
    return source;
}

static clf_slice *slice_with(const char *before, const char *body) {
    char *source = kernel_with(before, body);
    clf_slice *slice = slice_of(source, SPIR64);
    free(source);
    return slice;
}

static size_t count_of(const clf_slice *slice, clf_opcode opcode) {
    size_t count = 0;
    for (uint32_t i = 0; i < slice->instruction_count; i++)
        count += slice->instructions[i].opcode == opcode;
    return count;
}

static void flags_count_what_the_slice_leaves_out(void **state) {
    static const struct {
        const char *before, *body;
        uint32_t flags, alignment;
    } cases[] = {
        {"int unused(void) { return get_local_id(0); }", "p[get_global_id(0)] = sin(1.0f);", 0, 4},
        {"", "*(global int4 *)p = get_global_size(0);", CLF_ASKS_SIZE, 16},
        {"", "vstore16(get_global_offset(0), 0, p);", CLF_ASKS_OFFSET, 4},
        {"", "vstorea_half16((float16)get_local_size(0), 0, (global half *)p);", CLF_SEES_GROUPS,
         32},
        {"", "*p = get_group_id(0) + get_num_groups(0);",
         CLF_SEES_GROUPS | CLF_ASKS_OFFSET | CLF_ASKS_SIZE, 4},
        {"", "barrier(CLK_GLOBAL_MEM_FENCE); atom_inc((global long *)p);", CLF_SEES_GROUPS, 8},
        {"", "*p = work_group_reduce_add(n);", CLF_SEES_GROUPS, 4},
        {"", "local long16 t[2]; t[n] = 1;", CLF_SEES_GROUPS | CLF_SHARES_LOCAL, 4},
        {"", "const sampler_t unused = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;", 0, 4},
        {"", "printf(\"%d\", *p);", CLF_PRINTS, 4},
        {"global int total;", "*p = total;", CLF_READS_GLOBAL, 4},
        {"global int total;", "atomic_inc(n ? &total : p);", CLF_CHANGES_GLOBAL, 4},
        {"global int total; global int *global at = &total;", "*at = 1;",
         CLF_CHANGES_GLOBAL | CLF_READS_GLOBAL, 4},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        clf_slice *slice = slice_with(cases[i].before, cases[i].body);
        if (slice->flags != cases[i].flags || slice->alignment != cases[i].alignment)
            fail_msg("`%s` gives %#x, %u", cases[i].body, slice->flags, slice->alignment);
        free(slice);
    }
}

static void an_address_that_is_lost_sight_of_escapes(void **state) {
    static const struct {
        const char *body;
        size_t escapes, unknown_pointers;
    } cases[] = {
        {"*q = (size_t)p % 16;", 1, 0},
        {"global int *both[] = {p, q}; *both[n] = 1;", 2, 1},
        {"*(global int *)(size_t)n = 1;", 0, 1},
        {"printf(\"%p\", p);", 1, 0},
        {"*p = p < q;", 2, 0},
        {"int own[4]; *p = (p + n < p + 9) + !q + (size_t)(own + n);", 0, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        clf_slice *slice = slice_with("", cases[i].body);
        size_t escapes = count_of(slice, CLF_OP_ESCAPE), unknown = count_of(slice, CLF_OP_ANYWHERE);
        if (escapes != cases[i].escapes || unknown != cases[i].unknown_pointers)
            fail_msg("`%s` gives %zu, %zu", cases[i].body, escapes, unknown);
        free(slice);
    }
}

static void an_atomic_has_its_operation_if_its_result_is_unused(void **state) {
    static const clf_atomic expected[] = {
        CLF_ATOMIC_ADD,  CLF_ATOMIC_ADD,  CLF_ATOMIC_SMIN,  CLF_ATOMIC_UMAX,
        CLF_ATOMIC_AND,  CLF_ATOMIC_OR,   CLF_ATOMIC_XOR,   CLF_ATOMIC_UMIN,
        CLF_ATOMIC_SMAX, CLF_ATOMIC_UMIN, CLF_ATOMIC_OTHER, CLF_ATOMIC_OTHER,
    };
    clf_slice *slice = slice_with(
        "#define U (global uint *)",
        "atomic_sub(p, n); atomic_dec(p); atomic_min(p, n); atom_max(U p, n); atomic_and(p, n);"
        "atom_or(p, n); atomic_xor(p, n); atomic_fetch_min((global atomic_uint *)p, n);"
        "__sync_fetch_and_max(p, n); __sync_fetch_and_umin(U p, n); atomic_xchg(p, n);"
        "*q = atomic_inc(p);");
    assert_int_equal(count_of(slice, CLF_OP_ATOMIC), COUNT(expected));
    for (uint32_t i = 0, seen = 0; i < slice->instruction_count; i++)
        if (slice->instructions[i].opcode == CLF_OP_ATOMIC)
            assert_int_equal(slice->instructions[i].number, expected[seen++]);
    free(slice);
}

static void a_store_has_its_value_only_if_every_work_item_agrees(void **state) {
    clf_slice *slice = slice_with("", "*(global float *)p = 1; p[1] = n; p[2] = get_global_id(0);"
                                      "p[3] = *q; *(global int2 *)q = 1;");
    const clf_instruction *stores[5] = {0};
    assert_int_equal(count_of(slice, CLF_OP_STORE), COUNT(stores));
    for (uint32_t i = 0, seen = 0; i < slice->instruction_count; i++)
        if (slice->instructions[i].opcode == CLF_OP_STORE)
            stores[seen++] = &slice->instructions[i];
    assert_int_equal(slice->instructions[stores[0]->c].number, 0x3F800000);
    assert_int_equal(slice->instructions[stores[1]->c].opcode, CLF_OP_SCALAR);
    for (size_t i = 2; i < COUNT(stores); i++)
        assert_int_equal(stores[i]->c, CLF_NO_VALUE);
    free(slice);
}

static void loops_stay_though_they_touch_nothing(void **state) {
    clf_slice *slice = slice_with("", "float x = 1; for (int i = 0; i < 1000; i++) x *= x;"
                                      "local int t[50]; async_work_group_copy(t, p, 50, 0);");
    const int32_t n = 0;
    clf_footprint footprint =
        footprint_of(slice, (clf_call_argument[3]){[2] = {.value = &n, .bytes = sizeof n}});
    assert_in_range(footprint.rounds, 1050, 1052);
    clf_footprint_clear(&footprint);
    free(slice);
}

static void assert_obstacle(const char *before, const char *body, const char *phrase) {
    char *source = kernel_with(before, body);
    size_t size;
    char *output = run_slicer(source, SPIR64, &size);
    clf_slice_header header;
    memcpy(&header, output, sizeof header);
    assert_int_equal(header.outcome, CLF_SLICER_OBSTACLE);
    assert_contains(output + sizeof header, phrase);
    free(output);
    free(source);
}

static void what_cannot_be_followed_is_named(void **state) {
    assert_obstacle("int f(int n) { return n ? f(n - 1) : 0; }", "*p = f(n);", "`f` is recursive");
    assert_obstacle("", "if (n) goto in; while (*p) { *q = 1; in: ++*p; }", "middle of a loop");
    assert_obstacle("", "__asm__ volatile(\"membar.gl;\");", "inline assembly");
    assert_obstacle("int lane(void);", "*p = lane();", "calls `lane`");
    assert_obstacle("int tid(void) __asm__(\"llvm.nvvm.read.ptx.sreg.tid.x\");", "*p = tid();",
                    "calls `llvm.nvvm");
    assert_obstacle("#line 7 \"a.cl\"", "*p = nothing;",
                    "clang rejects it (a.cl:8:6: error: use of undeclared identifier 'nothing')");
    assert_obstacle("#define k other", "", "no kernel `k`");
}

/* In `format`, @ stands for the number of each repeat, and $ for that of the one before. */
static char *repeat(const char *start, const char *format, int count, const char *end) {
    clf_text text;
    assert_true(clf_text_open(&text, NULL));
    fputs(start, text.file);
    for (int i = 1; i <= count; i++) {
        for (const char *c = format; *c; c++) {
            if (*c == '@' || *c == '$')
                fprintf(text.file, "%d", i - (*c == '$'));
            else
                fputc(*c, text.file);
        }
    }
    fputs(end, text.file);
    return clf_text_close(&text, true, NULL);
}

static void source_past_a_limit_is_refused(void **state) {
    static const char leaf[] = "int f0(int n) { return n * n; }\n";
    char *doubling = repeat(leaf, "int f@(int n) { return f$(f$(n)); }\n", 60, "");
    assert_obstacle(doubling, "*p = f60(n);", "more than 100000 instructions");
    char *chain = repeat(leaf, "int f@(int n) { return f$(n); }\n", 257, "");
    assert_obstacle(chain, "*p = f257(n);", "calls nest more than 256 deep");
    char *loops = repeat("", "for (int i@ = 0; i@ < n; i@++)\n", CLF_MAX_LOOP_DEPTH + 1, "*p = 1;");
    assert_obstacle("", loops, "loops nest more than 12 deep");
    free(slice_with("", strchr(loops, '\n')));
    char *variables = repeat("", "local int t@; t@ = 1;\n", CLF_MAX_OBJECTS - 1, "");
    assert_obstacle("", variables, "more than 60 arrays");
    free(slice_with("", strchr(variables, '\n')));
    char *long_index =
        repeat("int16 v = n;", "v = v * v.s123456789abcdef0 + @;", 2100, "p[v.s0] = 1;");
    assert_obstacle("", long_index, "more than 65536 instructions");
    free(long_index);
    free(variables);
    free(loops);
    free(chain);
    free(doubling);
}

/* Otherwise the fuzz target would test nothing but the header. */
static void the_seeds_for_fuzzing_are_of_this_format(void **state) {
    static const char *const paths[] = {SEEDS "/atomics", SEEDS "/loops"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        char bytes[8192];
        FILE *file = fopen(paths[i], "rb");
        assert_non_null(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        clf_slice *slice = clf_slice_read(bytes, size);
        assert_non_null(slice);
        free(slice);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_count_what_the_slice_leaves_out),
        cmocka_unit_test(an_address_that_is_lost_sight_of_escapes),
        cmocka_unit_test(an_atomic_has_its_operation_if_its_result_is_unused),
        cmocka_unit_test(a_store_has_its_value_only_if_every_work_item_agrees),
        cmocka_unit_test(loops_stay_though_they_touch_nothing),
        cmocka_unit_test(what_cannot_be_followed_is_named),
        cmocka_unit_test(source_past_a_limit_is_refused),
        cmocka_unit_test(the_seeds_for_fuzzing_are_of_this_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
