/* All that reads or rewrites kernel source. An input is build options, the kernel's file, and then
 * the files a, b and c that it may include, with an @ after each. */
#include "base/text.h"
#include "fuzz.h"
#include "kernel/slicing/driver_macros.h"
#include "source/flatten.h"
#include "source/hardware_ids.h"
#include "source/log.h"
#include "source/options.h"
#include "source/prune.h"
#include "source/rewrite.h"

#include <string.h>

#define FILES 4

static bool find(void *user, const clf_source_file *includer, const char *name,
                 const clf_source_file **found, clf_error **error) {
    const clf_source_file *files = user;
    size_t index = (size_t)*name - 'a' + 1;
    *found = index < FILES && files[index].tokens ? &files[index] : NULL;
    return true;
}

/* Rewriting only adds, and adds each insertion where the compiler will see it as code. */
static void check_rewrite(const char *text, const clf_token *tokens) {
    clf_text out;
    REQUIRE(clf_text_open(&out, NULL));
    clf_rewrite(tokens, "k", &(clf_insertions){"\1", "\2", "\3"}, out.file);
    char *rewritten = clf_text_close(&out, true, NULL);
    clf_token *again = clf_tokenise(rewritten, NULL);
    size_t seen = 0, inserted = strlen(rewritten) - strlen(text), bodies = 0;
    for (const clf_token *token = again + 1; token->kind != CLF_TOKEN_END; token++) {
        if (token->kind != CLF_TOKEN_MARK || *token->text < 1 || *token->text > 3)
            continue;
        seen++;
        bodies += *token->text == 3;
        REQUIRE(*token->text == 2 || !token->in_directive);
        REQUIRE(*token->text == 3 ? strchr("{)", *clf_token_before(token)->text) != NULL
                                  : clf_token_is(token - 1, "(") && clf_token_is(token - 2, "k"));
    }
    REQUIRE(seen == inserted && bodies > 0);
    for (const char *c = rewritten; *c; c++)
        REQUIRE((*c >= 1 && *c <= 3) || *c == *text++);
    free(again);
    free(rewritten);
}

static void check_prune(char *text) {
    char *before = strdup(text);
    REQUIRE(clf_prune(text, "k", NULL));
    for (size_t i = 0; before[i]; i++)
        REQUIRE(text[i] == before[i] || (text[i] == ' ' && before[i] != '\n'));
    free(before);
}

/* These names are written into a kernel. */
static void check_driver_macros(const char *text) {
    clf_driver_macros found = {.names = json_object()};
    clf_find_driver_macros(text, &found, NULL);
    for (void *at = json_object_iter(found.names); at; at = json_object_iter_next(found.names, at))
        REQUIRE(!strpbrk(json_object_iter_key(at), " \n\\\"()#"));
    json_decref(found.names);
}

static void check_text(char *text) {
    check_driver_macros(text);
    check_prune(text);
    clf_token *tokens = clf_tokenise(text, NULL);
    REQUIRE(!clf_names_hardware_ids(tokens) || strstr(text, "ctaid") || strstr(text, "amdgcn"));
    if (clf_can_rewrite(tokens, "k") && !strpbrk(text, "\1\2\3"))
        check_rewrite(text, tokens);
    free(clf_relocate_log("<kernel>:9:1: error", text));
    free(tokens);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *at = (const char *)data, *end = at + size, *mark = memchr(at, '@', size);
    char *words = strndup(at, mark ? (size_t)(mark - at) : 0);
    clf_error *error = NULL;
    clf_options options;
    bool ok = clf_options_parse(&options, words, &error), complete = true;
    clf_source_file files[FILES] = {0};
    for (size_t i = 0; ok && i < FILES && (mark || !i); i++) {
        at = mark ? mark + 1 : at;
        mark = memchr(at, '@', (size_t)(end - at));
        ok = clf_source_file_init(&files[i], words, at, (size_t)((mark ? mark : end) - at), &error);
    }
    char *text =
        ok ? clf_flatten(files, options.defines, (clf_file_finder){find, files}, &complete, &error)
           : NULL;
    REQUIRE(!text == !!error);
    if (text)
        check_text(text);
    free(text);
    for (size_t i = 0; i < FILES; i++)
        clf_source_file_clear(&files[i]);
    clf_options_clear(&options);
    clf_error_release(error);
    free(words);
    return 0;
}
