#include "numbers.h"

#include <glib.h>
#include <math.h>

unsigned parse_reals(const char *text, double *reals, unsigned most) {
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    unsigned count = g_strv_length(parts);
    if (count > most)
        return 0;
    for (unsigned i = 0; i < count; i++) {
        char *end;
        reals[i] = g_ascii_strtod(g_strstrip(parts[i]), &end);
        if (end == parts[i] || *end || !isfinite(reals[i]))
            return 0;
    }
    return count;
}

unsigned parse_sizes(const char *text, size_t *sizes, unsigned most) {
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    unsigned count = g_strv_length(parts);
    for (unsigned i = 0; i < count; i++) {
        guint64 size;
        if (i == most ||
            !g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, 0, G_MAXSIZE, &size, NULL))
            return 0;
        sizes[i] = size;
    }
    return count;
}

char *with_decimal_point(const char *text) {
    g_autofree char *number = g_strstrip(g_strdup(text));
    bool is_decimal =
        g_regex_match_simple("^[+-]?\\d+,\\d+([eE][+-]?\\d+|f)?$", number, G_REGEX_RAW, 0);
    return is_decimal ? g_strdelimit(g_steal_pointer(&number), ",", '.') : NULL;
}

bool check_no_comma(const char *name, const char *text, GError **error) {
    g_autofree char *decimal = with_decimal_point(text);
    if (!decimal)
        return true;
    g_autoptr(GString) whole = g_string_new(decimal);
    g_string_replace(whole, ".", "", 1);
    bool may_group = g_regex_match_simple("^[+-]?[1-9]\\d{0,2}\\.\\d{3}$", decimal, 0, 0);
    return FAIL_USAGE(error,
                      "%s takes one number, and the comma makes '%s' two; a decimal has a point, "
                      "as in %s%s%s",
                      name, text, decimal, may_group ? ", and thousands have no mark, as in " : "",
                      may_group ? whole->str : "");
}

numeral real_text(double value) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    numeral result;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(result.text, sizeof result.text, formats[i], isnan(value) ? NAN : value);
        if (g_ascii_strtod(result.text, NULL) == value)
            break;
    }
    if (isfinite(value) && !strpbrk(result.text, ".e"))
        g_strlcat(result.text, ".0", sizeof result.text);
    return result;
}
