#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define JSON_STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(6))

/* A driver's text need not be UTF-8, and JSON must be. */
static inline json_t *json_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

#endif
