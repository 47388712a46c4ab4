#include "tune/lists.h"

/* Splits at each comma that is outside brackets and has no backslash before it. */
static GPtrArray *split_values(const char *text) {
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) value = g_string_new("");
    for (int depth = 0;; text++) {
        if (*text == '\\' && text[1] == ',') {
            g_string_append_c(value, *++text);
        } else if (*text && (*text != ',' || depth > 0)) {
            depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
            g_string_append_c(value, *text);
        } else {
            g_ptr_array_add(values, g_strstrip(g_strdup(value->str)));
            g_string_truncate(value, 0);
            if (!*text)
                return values;
        }
    }
}

static void keep(macro_lists *lists, const char *word) {
    g_ptr_array_add(lists->without, g_strdup(word));
    g_ptr_array_add(lists->with_first, g_strdup(word));
}

static bool add_definition(macro_lists *lists, const char *definition, GError **error) {
    size_t length = strcspn(definition, "=");
    g_autofree char *macro = g_strndup(definition, length);
    g_autoptr(GPtrArray) values = split_values(definition[length] ? definition + length + 1 : "1");
    g_autofree char *first = g_strconcat("-D", macro, "=", g_ptr_array_index(values, 0), NULL);
    if (values->len == 1) {
        keep(lists, first);
        return true;
    }
    for (guint i = 0; i < values->len; i++) {
        const char *value = g_ptr_array_index(values, i);
        if (!*value)
            return FAIL_USAGE(error, "-D %s has an empty value in its list", definition);
        g_ptr_array_add(lists->macros, g_strdup(macro));
        g_ptr_array_add(lists->values, g_strdup(value));
    }
    g_string_append_printf(lists->firsts, " -D %s", first + 2);
    g_ptr_array_add(lists->with_first, g_steal_pointer(&first));
    return true;
}

bool macro_lists_parse(macro_lists *lists, int argc, char **argv, GError **error) {
    lists->macros = g_ptr_array_new_with_free_func(g_free);
    lists->values = g_ptr_array_new_with_free_func(g_free);
    lists->without = g_ptr_array_new_with_free_func(g_free);
    lists->with_first = g_ptr_array_new_with_free_func(g_free);
    lists->firsts = g_string_new("");
    bool ended = false;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        ended |= g_str_equal(word, "--");
        if (ended || !g_str_has_prefix(word, "-D") || (!word[2] && i + 1 == argc))
            keep(lists, word);
        else if (!add_definition(lists, word[2] ? word + 2 : argv[++i], error))
            return false;
    }
    return true;
}

void macro_lists_clear(macro_lists *lists) {
    g_clear_pointer(&lists->macros, g_ptr_array_unref);
    g_clear_pointer(&lists->values, g_ptr_array_unref);
    g_clear_pointer(&lists->without, g_ptr_array_unref);
    g_clear_pointer(&lists->with_first, g_ptr_array_unref);
    if (lists->firsts)
        g_string_free(lists->firsts, TRUE);
}
