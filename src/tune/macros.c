#include "tune/macros.h"

#include "base/error.h"
#include "source/tokens.h"

#include <stdlib.h>

/* The longest name or value of a macro. Both go into the tuning file, whose size is limited. */
#define MAX_TEXT_BYTES 255

/* An expression with the value false. */
#define REFUSE(...) (CLF_FAIL(error, CLF_ERROR_ARGUMENT, __VA_ARGS__), false)

/* Finds or adds the value in the macro's list. Returns its index, from 1, or 0 on failure. */
static unsigned place_value(clf_macros *macros, const char *macro, const char *value, size_t most,
                            clf_error **error) {
    if (!json_object_get(macros, macro)) {
        if (json_object_size(macros) == CLF_MAX_KNOBS)
            return REFUSE("at most %d macros of a kernel can be tuned, and `%s` is one more",
                          CLF_MAX_KNOBS, macro);
        json_object_set_new(macros, macro, json_array());
    }
    json_t *values = json_object_get(macros, macro);
    unsigned count = (unsigned)json_array_size(values);
    for (unsigned i = 0; i < count; i++)
        if (strcmp(json_string_value(json_array_get(values, i)), value) == 0)
            return i + 1;
    if (count == most)
        return REFUSE("at most %zu values of `%s` can be tried", most, macro);
    bool is_added = json_array_append_new(values, json_string(value)) == 0;
    return clf_allocated(is_added ? values : NULL, error) ? count + 1 : 0;
}

/* Fails if the source never names the macro. A source that pastes tokens could make any name. */
static bool check_named(const clf_kernel *kernel, const char *macro, clf_error **error) {
    clf_token *tokens = clf_tokenise(kernel->source, error);
    if (!tokens)
        return false;
    bool is_named = false;
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++)
        is_named |= clf_token_is(token, macro) || token->kind == CLF_TOKEN_PASTE;
    free(tokens);
    return is_named || REFUSE("the source of `%s` never names `%s`, so its value can't matter",
                              kernel->signature->name, macro);
}

/* Fails if the source defines the macro outside any #if, which would override the value tried. */
static bool check_overridable(const clf_kernel *kernel, const char *macro, clf_error **error) {
    clf_token *tokens = clf_tokenise(clf_kernel_files(kernel->source), error);
    if (!tokens)
        return false;
    bool is_defined = false;
    unsigned depth = 0;
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++) {
        clf_conditional conditional = clf_token_conditional(token);
        depth += conditional == CLF_CONDITIONAL_IF;
        depth -= depth && conditional == CLF_CONDITIONAL_ENDIF;
        is_defined |=
            !depth && clf_token_is_directive(token, "define") && clf_token_is(token + 2, macro);
    }
    free(tokens);
    return !is_defined ||
           REFUSE("the source of `%s` sets `%s` itself; put that between `#ifndef %s` and `#endif`",
                  kernel->signature->name, macro, macro);
}

bool clf_macros_add(clf_macros *macros, const clf_kernel *kernel, const char *macro,
                    const char *value, clf_error **error) {
    if (!clf_given(macro, "macro", error) || !clf_given(value, "value", error))
        return false;
    if (!*macro || macro[clf_name_length(macro)])
        return REFUSE("'%s' is not the name of a macro without parameters", macro);
    if (strlen(macro) > MAX_TEXT_BYTES || strlen(value) > MAX_TEXT_BYTES)
        return REFUSE(
            "a macro to tune, and each of its values, has at most %d bytes, unlike `%.64s`",
            MAX_TEXT_BYTES, macro);
    for (const char *c = value; *c; c++)
        if (*c < ' ' || *c > '~')
            return REFUSE("a value to try for `%s` must be one line of ASCII", macro);
    /* The list's last slot is kept for the stored value, which clf_macros_include adds. */
    return check_named(kernel, macro, error) && check_overridable(kernel, macro, error) &&
           place_value(macros, macro, value, CLF_MAX_KNOB_VALUES - 1, error) > 0;
}

bool clf_macros_include(clf_macros *macros, const clf_defines *defines, clf_choice *choice,
                        clf_error **error) {
    const char *macro;
    const json_t *value;
    json_object_foreach((clf_defines *)defines, macro, value) {
        if (!json_object_get(macros, macro) && json_object_size(macros) == CLF_MAX_KNOBS)
            return REFUSE("at most %d macros of a kernel can be tuned, and `%s` counts too, since "
                          "a value was stored for it",
                          CLF_MAX_KNOBS, macro);
        unsigned place =
            place_value(macros, macro, json_string_value(value), CLF_MAX_KNOB_VALUES, error);
        if (!place)
            return false;
        unsigned k = 0;
        for (void *at = json_object_iter(macros); strcmp(json_object_iter_key(at), macro) != 0;
             at = json_object_iter_next(macros, at))
            k++;
        choice->values[k] = place;
    }
    return true;
}

void clf_macros_list(const clf_macros *macros, clf_knobs *knobs) {
    clf_knob *knob = knobs->list;
    const char *macro;
    const json_t *values;
    json_object_foreach((clf_macros *)macros, macro, values) {
        *knob = (clf_knob){.name = macro, .is_unordered = true};
        for (; knob->count < json_array_size(values); knob->count++)
            knob->values[knob->count] = knob->count + 1;
        knob++;
    }
    knobs->tries_all = true;
}

clf_defines *clf_macros_define(const clf_macros *macros, const clf_choice *choice,
                               clf_error **error) {
    clf_defines *defines = json_object();
    const unsigned *place = choice->values;
    const char *macro;
    const json_t *values;
    json_object_foreach((clf_macros *)macros, macro, values) {
        if (*place && json_object_set(defines, macro, json_array_get(values, *place - 1)) != 0) {
            json_decref(defines);
            defines = NULL;
        }
        place++;
    }
    clf_allocated(defines, error);
    return defines;
}
