#include "files/npy_header.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

/* The header's text is a Python dict literal, which this steps through. */
typedef const char *cursor;

static bool accept(cursor *at, const char *token) {
    *at += strspn(*at, " \t\r\n");
    if (!g_str_has_prefix(*at, token))
        return false;
    *at += strlen(token);
    return true;
}

static char *accept_string(cursor *at) {
    if (!accept(at, "'") && !accept(at, "\""))
        return NULL;
    const char *start = *at, *end = strchr(start, start[-1]);
    if (!end)
        return NULL;
    *at = end + 1;
    return g_strndup(start, (gsize)(end - start));
}

static bool malformed(GError **error) {
    return FAIL(error, "its .npy header is malformed");
}

/* NumPy's kinds of number are the letters that our types' names start with. */
static char *type_code(clf_type type) {
    return g_strdup_printf("%c%zu", clf_type_name(type)[0], clf_type_size(type));
}

static bool parse_descr(cursor *at, npy_header *header, GError **error) {
    if (accept(at, "["))
        return FAIL(error, "it holds a structured array, and not plain numbers");
    g_autofree char *descr = accept_string(at);
    if (!descr || !*descr)
        return malformed(error);
    const char *code = descr + (strchr("<>|=", *descr) != NULL);
    header->swapped = strchr("<>", *descr) && *descr != NATIVE_ORDER;
    header->is_bool = g_str_equal(code, "b1") || g_str_equal(code, "?");
    code = header->is_bool ? "u1" : code;
    bool half = g_str_equal(code, "f2");
    code = half ? "f4" : code;
    for (header->type = 0; clf_type_name(header->type); header->type++) {
        g_autofree char *known = type_code(header->type);
        header->element_bytes = half ? 2 : clf_type_size(header->type);
        if (g_str_equal(code, known))
            return true;
    }
    return FAIL(error, "its type '%.20s' is not an integer, or a float of up to 64 bits", descr);
}

static bool parse_shape(cursor *at, npy_header *header, GError **error) {
    if (!accept(at, "("))
        return malformed(error);
    for (header->axes = 0; !accept(at, ")"); header->axes++) {
        if (!g_ascii_isdigit(**at))
            return malformed(error);
        if (header->axes == IMAGE_MAX_AXES)
            return FAIL(error, "it has more than %d axes", IMAGE_MAX_AXES);
        char *end;
        header->shape[header->axes] = g_ascii_strtoull(*at, &end, 10);
        *at = end;
        accept(at, "L"); /* Python 2 wrote these. */
        if (!accept(at, ",") && **at != ')')
            return malformed(error);
    }
    return true;
}

static bool parse_order(cursor *at, npy_header *header, GError **error) {
    header->fortran_order = accept(at, "True");
    return header->fortran_order || accept(at, "False") || malformed(error);
}

static bool parse_dict(cursor at, npy_header *header, GError **error) {
    static const struct {
        const char *key;
        bool (*parse)(cursor *at, npy_header *header, GError **error);
    } fields[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    unsigned missing = (1U << G_N_ELEMENTS(fields)) - 1;
    if (!accept(&at, "{"))
        return malformed(error);
    while (!accept(&at, "}")) {
        g_autofree char *key = accept_string(&at);
        size_t i = 0;
        while (i < G_N_ELEMENTS(fields) && g_strcmp0(key, fields[i].key) != 0)
            i++;
        if (i == G_N_ELEMENTS(fields) || !accept(&at, ":"))
            return malformed(error);
        if (!fields[i].parse(&at, header, error))
            return false;
        missing &= ~(1U << i);
        if (!accept(&at, ",") && *at != '}')
            return malformed(error);
    }
    return !missing || malformed(error);
}

static bool measure_data(npy_header *header, GError **error) {
    size_t bound = clf_type_size(header->type);
    header->data_bytes = header->element_bytes;
    for (unsigned i = 0; i < header->axes; i++) {
        if (!g_size_checked_mul(&bound, bound, MAX(header->shape[i], 1)))
            return FAIL(error, "its header claims more data than any file can hold");
        header->data_bytes *= header->shape[i];
    }
    return true;
}

bool npy_header_parse(const char *start, size_t size, npy_header *header, GError **error) {
    if (memcmp(start, MAGIC, MIN(size, MAGIC_SIZE)) != 0)
        return FAIL(error, "it is not a .npy file");
    if (size < MAGIC_SIZE + 6)
        return FAIL(error, "the file is truncated");
    const guchar *version = (const guchar *)start + MAGIC_SIZE;
    if (version[0] < 1 || version[0] > 3)
        return FAIL(error, "its .npy version, %u.%u, is unknown", version[0], version[1]);
    size_t length_bytes = version[0] == 1 ? 2 : 4, length = 0;
    for (size_t i = 0; i < length_bytes; i++)
        length |= (size_t)version[2 + i] << (8 * i);
    size_t text_offset = MAGIC_SIZE + 2 + length_bytes;

    *header = (npy_header){.data_offset = text_offset + length};
    if (header->data_offset > NPY_MAX_HEADER)
        return FAIL(error, "its .npy header is longer than %d bytes", NPY_MAX_HEADER);
    if (header->data_offset > size)
        return FAIL(error, "the file is truncated");
    g_autofree char *text = g_strndup(start + text_offset, length);
    return parse_dict(text, header, error) && measure_data(header, error);
}

GBytes *npy_header_format(clf_type type, unsigned axes, const size_t *shape) {
    const size_t text_offset = MAGIC_SIZE + 4, alignment = 64;
    g_autofree char *code = type_code(type);
    GString *text = g_string_new_len(MAGIC "\1\0\0\0", (gssize)text_offset);
    g_string_append_printf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           clf_type_size(type) == 1 ? '|' : NATIVE_ORDER, code);
    for (unsigned i = 0; i < axes; i++)
        g_string_append_printf(text, "%s%zu", i ? ", " : "", shape[i]);
    g_string_append(text, axes == 1 ? ",), }" : "), }");
    while ((text->len + 1) % alignment)
        g_string_append_c(text, ' ');
    g_string_append_c(text, '\n');
    guint16 length = GUINT16_TO_LE((guint16)(text->len - text_offset));
    memcpy(text->str + text_offset - sizeof length, &length, sizeof length);
    return g_string_free_to_bytes(text);
}
