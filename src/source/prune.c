#include "source/prune.h"

#include "base/error.h"
#include "source/definition.h"

#include <stdlib.h>
#include <string.h>

/* Each kernel takes a pass over the source. This many tokens in all is about a second. */
#define MAX_WORK ((size_t)1 << 27)

static bool is_keyword(const clf_token *token) {
    return !token->in_directive &&
           (clf_token_is(token, "kernel") || clf_token_is(token, "__kernel"));
}

/* Returns the number of tokens, or 0 if macros or an #if may hide a brace. */
static size_t count_if_plain(const clf_token *tokens, bool *pastes) {
    const clf_token *token = tokens + 1;
    for (; token->kind != CLF_TOKEN_END; token++) {
        bool is_brace = clf_token_is(token, "{") || clf_token_is(token, "}");
        *pastes |= token->kind == CLF_TOKEN_PASTE;
        if (clf_token_is(token, "__COUNTER__") ||
            (is_brace && !token->in_directive && !token->partner))
            return 0;
    }
    return (size_t)(token - tokens);
}

/* Whether both ends are in one branch of every #if, with no other kernel between them. */
static bool is_one_piece(const clf_token *keyword, const clf_token *last) {
    size_t depth = 0;
    for (const clf_token *token = keyword + 1; token < last; token++) {
        clf_conditional conditional = clf_token_conditional(token);
        if (is_keyword(token) || (!depth && conditional > CLF_CONDITIONAL_IF))
            return false;
        depth += conditional == CLF_CONDITIONAL_IF;
        depth -= conditional == CLF_CONDITIONAL_ENDIF;
    }
    return !depth;
}

/* With `pastes`, a word that the name starts with may be part of it. */
static bool is_named_outside(const clf_token *tokens, const clf_token *name, const clf_token *last,
                             bool pastes) {
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++) {
        bool is_long_enough =
            pastes ? token->length <= name->length : token->length == name->length;
        if (token->kind == CLF_TOKEN_WORD &&
            (token < name || token > last || token->in_directive) && is_long_enough &&
            memcmp(token->text, name->text, token->length) == 0)
            return true;
    }
    return false;
}

/* The last token of the kernel that `keyword` starts, if it can go, or else NULL. */
static const clf_token *end_if_unused(const clf_token *tokens, const clf_token *keyword,
                                      const char *kernel, bool pastes) {
    const clf_token *before = clf_token_before(keyword), *name = keyword + 1;
    if (before->kind != CLF_TOKEN_END && !clf_token_is(before, ";") && !clf_token_is(before, "}"))
        return NULL;
    while (clf_token_is(name, "void") ||
           (clf_token_is(name, "__attribute__") && clf_token_is(name + 1, "(") && name[1].partner))
        name = clf_token_is(name, "void") ? name + 1 : name[1].partner + 1;
    const clf_token *brace = name->kind == CLF_TOKEN_WORD ? clf_after_parameters(name) : NULL;
    if (!brace || !clf_token_is(brace, "{") || clf_token_is(name, kernel) ||
        !is_one_piece(keyword, brace->partner) ||
        is_named_outside(tokens, name, brace->partner, pastes))
        return NULL;
    return brace->partner;
}

/* A pragma that turns on an extension may serve what follows. Others go with their statement. */
static void blank(char *text, const char *original, const clf_token *first, const clf_token *last) {
    for (const clf_token *token = first; token <= last; token++) {
        bool stays =
            !clf_token_is_directive(token, "pragma") || clf_token_is(token + 3, "EXTENSION");
        if (token->kind == CLF_TOKEN_DIRECTIVE && stays) {
            token = token->partner;
            continue;
        }
        char *copy = text + (token->text - original);
        for (size_t i = 0; i < token->length; i++)
            copy[i] = copy[i] == '\n' ? '\n' : ' ';
    }
}

bool clf_prune(char *text, const char *kernel, clf_error **error) {
    char *original = strdup(text);
    clf_token *tokens = clf_allocated(original, error) ? clf_tokenise(original, error) : NULL;
    if (!tokens) {
        free(original);
        return false;
    }
    bool pastes = false;
    size_t count = count_if_plain(tokens, &pastes), passes = count ? MAX_WORK / count : 0;
    for (const clf_token *token = tokens + 1; passes && token->kind != CLF_TOKEN_END; token++) {
        if (!is_keyword(token))
            continue;
        passes--;
        const clf_token *last = end_if_unused(tokens, token, kernel, pastes);
        if (last)
            blank(text, original, token, last);
    }
    free(tokens);
    free(original);
    return true;
}
