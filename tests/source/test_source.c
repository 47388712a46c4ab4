/* What is read from a kernel's text, where no device could show it. */
#include "base/text.h"
#include "source/definition.h"
#include "source/flatten.h"
#include "source/hardware_ids.h"
#include "source/log.h"
#include "source/options.h"
#include "source/prune.h"
#include "source/rewrite.h"
#include "testing.h"

static void a_log_that_ignores_line_directives_gets_the_users_places(void **state) {
    const char *text = "#line 1 \"k.cl\"\none\n#if 0\n#line 1 \"a\\042\\303\\251.h\"\nx\ny\n"
                       "#line 9 \"k.cl\"\nnine\n";
    char *log = clf_relocate_log("<kernel>:2:5: error\n<kernel>:6:1: note\n<kernel>:8:1: x", text);
    assert_string_equal(log, "k.cl:1:5: error\na\"\303\251.h:2:1: note\nk.cl:9:1: x");
    free(log);
}

static bool names_ids_once_pruned(const char *source) {
    char *text = strdup(source);
    assert_true(clf_prune(text, "k", NULL));
    clf_token *tokens = clf_tokenise(text, NULL);
    bool names_ids = clf_names_hardware_ids(tokens);
    free(tokens);
    free(text);
    return names_ids;
}

#define RAW_ID "asm(\"mov.u32 %0, %%ctaid.x;\");"

static void hardware_ids_count_wherever_the_kernel_could_reach_them(void **state) {
    static const char *const reaching[] = {
        "kernel void k() { " RAW_ID " }",
        "int f(void) { return __builtin_amdgcn_workgroup_id_x(); } kernel void k() {}",
        "kernel void j() { " RAW_ID " } kernel void k() { j(); }",
        "kernel void j() {\n#define ID " RAW_ID "\n} kernel void k() { ID; }",
        "kernel void j() { " RAW_ID " } kernel void k() { CALL(j); }",
        "#if A\nkernel void j()\n#else\nkernel void k()\n#endif\n{ " RAW_ID " }",
        "#define j k\nkernel void j() { " RAW_ID " }",
    };
    for (size_t i = 0; i < COUNT(reaching); i++)
        assert_true(names_ids_once_pruned(reaching[i]));
    assert_false(names_ids_once_pruned("kernel void j() { " RAW_ID " } kernel void k() {}"));
    assert_false(names_ids_once_pruned("kernel void k() { /* %ctaid */ asm(\"popc.b32\"); }"));
}

static void other_kernels_go_and_their_lines_and_macros_stay(void **state) {
    char text[] = "kernel void j() {\n#pragma unroll\n#define N 1\n}\n"
                  "ATTRIBUTE kernel void i() {}\nkernel void k() {}";
    assert_true(clf_prune(text, "k", NULL));
    assert_string_equal(text, "                 \n              \n#define N 1\n \n"
                              "ATTRIBUTE kernel void i() {}\nkernel void k() {}");
}

static void a_definition_is_rewritten_only_if_its_body_is_sure(void **state) {
    static const char *const unsure[] = {
        "#define BEGIN {\nkernel void k(int a) BEGIN if (a) { } }",
        "kernel void k(int a)\n#if A\n{ one();\n#else\n{ two();\n#endif\n}",
        "#define K kernel void k(int a) {}\nK",
        "kernel void k(int a);",
    };
    for (size_t i = 0; i < COUNT(unsure); i++) {
        clf_token *tokens = clf_tokenise(unsure[i], NULL);
        assert_false(clf_can_rewrite(tokens, "k"));
        free(tokens);
    }
}

static char *repeated(const char *head, const char *piece, size_t count, const char *tail) {
    clf_text text;
    assert_true(clf_text_open(&text, NULL));
    fputs(head, text.file);
    while (count--)
        fputs(piece, text.file);
    fputs(tail, text.file);
    return clf_text_close(&text, true, NULL);
}

static void a_kernel_that_is_named_too_often_is_unsure(void **state) {
    for (size_t calls = CLF_MAX_MENTIONS - 1; calls <= CLF_MAX_MENTIONS; calls++) {
        char *text = repeated("kernel void min(global int *p) {", "min(p[0], 1);", calls, "}");
        clf_token *tokens = clf_tokenise(text, NULL);
        bool is_sure = calls < CLF_MAX_MENTIONS;
        assert_int_equal(clf_can_rewrite(tokens, "min"), is_sure);
        free(tokens);
        free(text);
    }
}

static void assert_refused(clf_error *error, const char *words) {
    assert_non_null(error);
    assert_contains(clf_error_message(error), words);
    clf_error_release(error);
}

static clf_error *error_in_options(const char *head, size_t bytes) {
    char *text = repeated(head, "x", bytes - strlen(head), "");
    clf_error *error = NULL;
    clf_options options;
    clf_options_parse(&options, text, &error);
    clf_options_clear(&options);
    free(text);
    return error;
}

static void options_are_taken_up_to_their_limits(void **state) {
    assert_null(error_in_options("-DA=", 1 << 20));
    assert_refused(error_in_options("-DA=", (1 << 20) + 1), "1 MiB");
    /* Each flag counts a space too. */
    assert_null(error_in_options("-", 1023));
    assert_refused(error_in_options("-", 1024), "1024 bytes");
}

static bool find_nothing(void *user, const clf_source_file *includer, const char *name,
                         const clf_source_file **found, clf_error **error) {
    *found = NULL;
    return true;
}

static void a_long_path_can_not_swell_the_joined_text_without_bound(void **state) {
    char *path = repeated("", "x", 4000, "");
    char *text = repeated("#include <a>\n", "#if A\n#endif\n", 9000, "");
    clf_source_file file;
    assert_true(clf_source_file_init(&file, path, text, strlen(text), NULL));
    clf_error *error = NULL;
    assert_null(clf_flatten(&file, "", (clf_file_finder){find_nothing, NULL}, &(bool){0}, &error));
    assert_refused(error, "longer than 32 MiB");
    clf_source_file_clear(&file);
    free(text);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_that_ignores_line_directives_gets_the_users_places),
        cmocka_unit_test(hardware_ids_count_wherever_the_kernel_could_reach_them),
        cmocka_unit_test(other_kernels_go_and_their_lines_and_macros_stay),
        cmocka_unit_test(a_definition_is_rewritten_only_if_its_body_is_sure),
        cmocka_unit_test(a_kernel_that_is_named_too_often_is_unsure),
        cmocka_unit_test(options_are_taken_up_to_their_limits),
        cmocka_unit_test(a_long_path_can_not_swell_the_joined_text_without_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
