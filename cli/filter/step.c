#include "filter/step.h"

#include "filter/kinds.h"

static const step_kind *kind_of(const char *text) {
    g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, "=")));
    return step_kind_named(name);
}

bool step_is_named(const char *text) {
    return kind_of(text) != NULL;
}

static bool refuse_name(const char *text, GError **error) {
    g_autoptr(GString) names = g_string_new(step_kinds[0].name);
    for (const step_kind *kind = step_kinds + 1; kind->name; kind++)
        g_string_append_printf(names, "%s%s", kind[1].name ? ", " : " and ", kind->name);
    return FAIL_USAGE(error, "'%s' is not a step; there are %s", text, names->str);
}

bool step_parse(filter_step *step, const char *text, GError **error) {
    step->text = text;
    const step_kind *kind = step->kind = kind_of(text);
    if (!kind)
        return refuse_name(text, error);
    const char *equals = strchr(text, '='), *value = equals ? equals + 1 : NULL;
    if (kind->needs && (!value || !*value))
        return FAIL_USAGE(error, "%s needs %s, as in %s=%s", kind->name, kind->needs, kind->name,
                          kind->example);
    return kind->parse(step, value, error);
}

void step_clear(filter_step *step) {
    g_free(step->footprint);
    g_free(step->path);
    g_free(step->weights);
}

char *step_help(void) {
    GString *help = g_string_new(NULL);
    for (const step_kind *kind = step_kinds; kind->name; kind++)
        if (kind->usage)
            g_string_append_printf(help, "  %-17s  %s\n", kind->usage, kind->help);
    return g_string_free(help, FALSE);
}
