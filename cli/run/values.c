#include "run/values.h"

#include "numbers.h"

#include <math.h>

/* OpenCL C's `f` after a float is allowed. */
static bool parse_float(const char *text, clf_type type, GByteArray *bytes) {
    char *end;
    double number = g_ascii_strtod(text, &end);
    bool overflows = errno == ERANGE && isinf(number);
    if (end == text || end[g_ascii_tolower(*end) == 'f'] || overflows ||
        (type == CLF_F32 && isfinite(number) && isinf((float)number)))
        return false;
    float single = (float)number;
    g_byte_array_append(bytes, type == CLF_F32 ? (guint8 *)&single : (guint8 *)&number,
                        (guint)clf_type_size(type));
    return true;
}

/* This does not go through a double, which would lose the low bits of a long. */
static bool parse_integer(const char *text, clf_type type, GByteArray *bytes) {
    guint size = (guint)clf_type_size(type);
    bool is_signed = *clf_type_name(type) == 'i', is_negative = *text == '-';
    text += is_negative || *text == '+';
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    guint64 most = G_MAXUINT64 >> (64 - 8 * size + is_signed), number;
    most = !is_negative ? most : is_signed ? most + 1 : 0;
    if (!g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, most, &number,
                                    NULL))
        return false;
    number = is_negative ? -number : number;
    size_t low = G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof number - size : 0;
    g_byte_array_append(bytes, (guint8 *)&number + low, size);
    return true;
}

bool apply_value(const run_parameter *parameter, clf_launch *launch, GError **error) {
    if (!parameter->has_type)
        return FAIL_USAGE(error, "`%s` is of type %s, and --arg gives only scalars and vectors",
                          parameter->name, parameter->type_name);
    clf_type type = parameter->type;
    g_autofree char *name = g_strdup_printf("`%s`", parameter->name);
    bool is_float = type == CLF_F32 || type == CLF_F64;
    if (is_float && parameter->size == clf_type_size(type) &&
        !check_no_comma(name, parameter->given[GIVEN_ARG], error))
        return false;
    g_auto(GStrv) parts = g_strsplit(parameter->given[GIVEN_ARG], ",", 0);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (GStrv part = parts; *part; part++) {
        bool (*parse)(const char *, clf_type, GByteArray *) =
            is_float ? parse_float : parse_integer;
        if (!parse(g_strstrip(*part), type, bytes))
            return FAIL_USAGE(error, "`%s` is of type %s, and '%s' is not a number that %s holds",
                              parameter->name, parameter->type_name, *part, clf_type_name(type));
    }
    clf_launch_value(launch, parameter->position, type, g_strv_length(parts), bytes->data);
    return true;
}
