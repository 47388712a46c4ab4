#include "files/xml.h"

char *xml_to_utf8(const char *text) {
    text += strcspn(text, "<");
    return g_utf8_validate(text, -1, NULL)
               ? g_strdup(text)
               : g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}

bool xml_parse(const char *text, const GMarkupParser *callbacks, void *user, GError **error) {
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, user, NULL);
    g_autoptr(GError) cause = NULL;
    return (g_markup_parse_context_parse(context, text, -1, &cause) &&
            g_markup_parse_context_end_parse(context, &cause)) ||
           FAIL(error, "its XML description is malformed (%.200s)", cause->message);
}

const char *xml_local_name(const char *element) {
    const char *colon = strchr(element, ':');
    return colon ? colon + 1 : element;
}

bool xml_is(const char *element, const char *name) {
    return g_str_equal(xml_local_name(element), name);
}

const char *xml_attribute(const char **names, const char **values, const char *name) {
    for (size_t i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return values[i];
    return NULL;
}

void xml_put_attribute(GString *out, const char *name, const char *value) {
    g_autofree char *escaped = g_markup_escape_text(value, -1);
    g_string_append_printf(out, " %s=\"", name);
    for (const char *at = escaped; *at; at++) {
        if (strchr("\n\r\t", *at)) /* As themselves, a reader would take these for spaces. */
            g_string_append_printf(out, "&#%d;", *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}
