#include "source/definition.h"

static bool is_attribute(const clf_token *token) {
    return clf_token_is(token, "__attribute__") || clf_token_is(token, "__attribute");
}

/* Brackets are counted through the first branch of each #if, since every branch must leave the same
 * ones open. */
typedef struct {
    size_t opened;  /* The #ifs since the name that have not ended. */
    size_t skipped; /* How deep it is in #ifs, from a branch that is skipped, or 0 outside one. */
} branches;

static void follow(branches *at, clf_conditional conditional) {
    if (conditional == CLF_CONDITIONAL_IF)
        ++*(at->skipped ? &at->skipped : &at->opened);
    if (conditional == CLF_CONDITIONAL_ELSE && !at->skipped)
        at->skipped = 1;
    if (conditional == CLF_CONDITIONAL_ENDIF) {
        at->skipped -= at->skipped > 0;
        at->opened -= !at->skipped && at->opened;
    }
}

const clf_token *clf_after_parameters(const clf_token *name) {
    if (name->in_directive || !clf_token_is(name + 1, "("))
        return NULL;
    branches at = {0};
    size_t depth = 0;
    for (const clf_token *token = name + 1;
         token->kind != CLF_TOKEN_END && token - name < CLF_MAX_HEADER_TOKENS; token++) {
        follow(&at, clf_token_conditional(token));
        if (token->in_directive)
            continue;
        if (at.skipped) {
            if (at.opened && clf_token_is(token, "{"))
                return NULL;
        } else if (clf_token_is(token, "(")) {
            depth++;
        } else if (depth) {
            depth -= clf_token_is(token, ")");
        } else if (!is_attribute(token)) {
            return at.opened ? NULL : token;
        }
    }
    return NULL;
}

bool clf_follows_type(const clf_token *name) {
    const clf_token *before = clf_token_before(name);
    if (clf_token_is(before, ")"))
        return before->partner && is_attribute(before->partner - 1);
    return before->kind == CLF_TOKEN_WORD && !clf_token_is(before, "else") &&
           !clf_token_is(before, "do") && !clf_token_is(before, "return");
}
