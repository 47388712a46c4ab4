#include "source/scan.h"

#include "base/sizes.h"

#include <string.h>

/* A name that ends in `*` stands for all that start so. */
static const char *const size_names[] = {"get_global_size", "get_num_groups",
                                         "get_global_linear_id", NULL};
static const char *const group_names[] = {"get_group_id",
                                          "get_num_groups",
                                          "get_local_*",
                                          "get_enqueued_*",
                                          "get_sub_group_*",
                                          "get_num_sub_groups",
                                          "get_max_sub_group_size",
                                          "barrier",
                                          "work_group_*",
                                          "sub_group_*",
                                          "intel_sub_group_*",
                                          "async_work_group_*",
                                          "local",
                                          "__local",
                                          "asm",
                                          "__asm*",
                                          "__builtin_amdgcn_*",
                                          "__nvvm_*",
                                          NULL};
static const char *const raw_names[] = {"__builtin_amdgcn_workgroup_id*", "__builtin_amdgcn_grid*",
                                        "__nvvm_read_ptx_sreg_ctaid*",
                                        "__nvvm_read_ptx_sreg_nctaid*", NULL};
static const char *const alignment_names[] = {
    "aligned",         "__aligned__",         "_Alignas", "ext_vector_type", "vector_size",
    "__vector_size__", "__ext_vector_type__", "vloada_*", "vstorea_*",       NULL};

/* With `pastes`, a word that could be the start of a name counts as that name. */
static bool is_among(const clf_token *word, const char *const *names, bool pastes) {
    for (; *names; names++) {
        if (*word->text != **names)
            continue;
        size_t length = strcspn(*names, "*");
        bool agrees = memcmp(word->text, *names, clf_min(length, word->length)) == 0;
        if (agrees && (word->length < length ? pastes && word->length >= 3
                                             : word->length == length || (*names)[length]))
            return true;
    }
    return false;
}

/* The size of the built-in type that the word names, or 0. */
static size_t size_of_type(const clf_token *word) {
    static const struct {
        const char *name;
        size_t size;
    } scalars[] = {{"char", 1}, {"short", 2}, {"half", 2}, {"int", 4},    {"nsigned", 4},
                   {"enum", 4}, {"float", 4}, {"long", 8}, {"double", 8}, {"size_t", 8}};
    static const struct {
        const char *suffix;
        size_t components;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
    /* Names are matched without their `u`, even `unsigned`. */
    size_t sign = *word->text == 'u';
    clf_token rest = {.text = word->text + sign, .length = (uint32_t)(word->length - sign)};
    for (size_t s = 0; s < CLF_COUNT(scalars); s++) {
        if (!clf_token_starts(&rest, scalars[s].name))
            continue;
        size_t length = strlen(scalars[s].name);
        clf_token suffix = {.text = rest.text + length, .length = (uint32_t)(rest.length - length)};
        for (size_t w = 0; w < CLF_COUNT(widths); w++)
            if (clf_token_is(&suffix, widths[w].suffix))
                return scalars[s].size * widths[w].components;
    }
    return 0;
}

clf_source_scan clf_scan_source(const clf_token *tokens, bool complete) {
    bool pastes = false;
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++)
        pastes |= token->kind == CLF_TOKEN_PASTE;
    clf_source_scan scan = {.asks_size = !complete,
                            .sees_groups = !complete,
                            .alignment = pastes || !complete ? CLF_MAX_ALIGNMENT : 1};
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++) {
        if (token->kind == CLF_TOKEN_LITERAL) {
            scan.raw_ids |= memmem(token->text, token->length, "%ctaid", 6) ||
                            memmem(token->text, token->length, "%nctaid", 7);
        } else if (token->kind == CLF_TOKEN_WORD) {
            bool is_part = pastes && !size_of_type(token);
            scan.asks_size |= is_among(token, size_names, is_part);
            scan.sees_groups |= is_among(token, group_names, is_part);
            scan.shares_local |= clf_token_is(token, "local") || clf_token_is(token, "__local");
            scan.raw_ids |= is_among(token, raw_names, false);
            scan.alignment = is_among(token, alignment_names, false)
                                 ? CLF_MAX_ALIGNMENT
                                 : clf_max(scan.alignment, size_of_type(token));
        }
    }
    return scan;
}
