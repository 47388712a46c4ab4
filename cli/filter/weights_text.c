/* Weights in a text file, as NumPy, a spreadsheet, ImageJ or a person writes them. */
#include "filter/weights.h"

#include "ranks/ranks.h"

#include <clfleet/filters.h>
#include <glib/gstdio.h>
#include <math.h>

/* The most weights, each written in full and in UTF-16, take half of this. */
#define MAX_FILE_BYTES (8 << 20)

#define NUMBER "[+-]?(?:\\d+[.,]?\\d*|[.,]\\d+)(?:[eE][+-]?\\d+)?"
#define COMMA_NUMBER "[+-]?\\d++(?:,\\d++)?(?:[eE][+-]?\\d++)?"

typedef enum {
    PATTERN_COMMENT,
    PATTERN_BRACKETED,
    PATTERN_HEADING,
    PATTERN_INNER_SEMICOLON,
    PATTERN_INNER_TAB,
    PATTERN_INNER_SPACE,
    PATTERN_COMMA,
    PATTERN_TWO_READINGS,
    PATTERN_WEIGHT,
    PATTERN_THOUSANDS,
    PATTERN_LEADING_ZERO,
    PATTERNS
} pattern;

static const char *const pattern_texts[PATTERNS] = {
    /* A spreadsheet's errors, such as #N/A and #DIV/0!, are cells and not comments. */
    [PATTERN_COMMENT] = "^[\\s\"]*+(?:%|//|sep=|#(?!N/A|[A-Z/0]++[!?]))|#(?!N/A|[A-Z/0]++[!?])",
    [PATTERN_BRACKETED] = "^\\s*+\\[{1,2}([^][;]*+)\\]{1,2}[,;]?\\s*$",
    /* It starts with a word, and no number stands by itself in it. */
    [PATTERN_HEADING] = "(?i)^[\\s\",;]*+(?!nan|inf)[a-z](?!.*[\\s\",;][-+.\\d]++(?:[\\s\",;]|$))",
    [PATTERN_INNER_SEMICOLON] = ";[\\s\"]*+[^\\s;]",
    [PATTERN_INNER_TAB] = "[^\\s,]\\t\\s*+[^\\s,]",
    [PATTERN_INNER_SPACE] = "[^\\s,] ++[^\\s,]",
    [PATTERN_COMMA] = ",",
    /* Each comma between digits could be a decimal comma. */
    [PATTERN_TWO_READINGS] = "^(?=.*\\d,\\d)\\s*+" COMMA_NUMBER "(?:, " COMMA_NUMBER ")*+[\\s;]*$",
    [PATTERN_WEIGHT] = "^" NUMBER "(?:/" NUMBER ")?$",
    [PATTERN_THOUSANDS] = "^[+-]?[1-9]\\d{0,2},\\d{3}$",
    [PATTERN_LEADING_ZERO] = "^0\\d+$",
};

typedef struct {
    unsigned number;
    char *text;
} text_line;

typedef struct {
    const char *path;
    GRegex *patterns[PATTERNS];
    GArray *lines;  /* Those that remain without blanks, comments and headings. */
    char separator; /* A space stands for any run of spaces and tabs. */

    GArray *weights;
    size_t rows, columns, indent; /* The last is the empty cells before a row. */
    unsigned first_line;

    /* The first line of each kind, or 0. A comma before three digits could group thousands. */
    unsigned point_line, comma_line, thousands_line;
} weights_table;

static void clear_table(weights_table *table) {
    for (pattern each = 0; each < PATTERNS; each++)
        g_regex_unref(table->patterns[each]);
    g_array_unref(table->lines);
    g_array_unref(table->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(weights_table, clear_table)

static bool matches(const weights_table *table, pattern which, const char *text) {
    return g_regex_match(table->patterns[which], text, 0, NULL);
}

static bool load(const char *path, char **bytes, gsize *size, GError **error) {
    GStatBuf status;
    if (g_stat(path, &status) != 0)
        return FAIL_ERRNO(error);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "it is not a regular file");
    if (status.st_size > MAX_FILE_BYTES)
        return FAIL_USAGE(error, "a text file of weights may have %d MiB", MAX_FILE_BYTES >> 20);
    g_autoptr(GError) cause = NULL;
    return g_file_get_contents(path, bytes, size, &cause) || FAIL(error, "%s", cause->message);
}

/* Returns the text, with "\n" at the end of each line and the signs of typesetting in ASCII. */
static char *read_text(const char *path, GError **error) {
    static const char *const plain[][2] = {
        {"\ufeff", ""},  {"\r\n", "\n"},  {"\r", "\n"},
        {"\u2212", "-"}, {"\u2013", "-"}, {"\u00a0", " "},
    };
    g_autofree char *bytes = NULL;
    gsize size;
    if (!load(path, &bytes, &size, error))
        return NULL;
    bool is_utf16 = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    g_autofree char *text =
        is_utf16 ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL)
                 : g_steal_pointer(&bytes);
    if (!text || strlen(text) != size) {
        set_failure(error, STATUS_USAGE, "it is not plain text: save it as UTF-8");
        return NULL;
    }
    char *to = text;
    for (const char *from = text; *from;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(plain) && strncmp(from, plain[i][0], strlen(plain[i][0])) != 0)
            i++;
        if (i == G_N_ELEMENTS(plain)) {
            *to++ = *from++;
            continue;
        }
        from += strlen(plain[i][0]);
        if (*plain[i][1])
            *to++ = *plain[i][1];
    }
    *to = 0;
    return g_steal_pointer(&text);
}

static void warn(const weights_table *table, const char *message) {
    g_autofree char *line = g_strdup_printf("in '%s', %s", table->path, message);
    if (is_first_rank())
        print_line("warning: ", line);
}

/* Cuts off a comment, and the brackets that Python and MATLAB put round a row. */
static char *strip_line(const weights_table *table, char *text) {
    g_autoptr(GMatchInfo) comment = NULL;
    g_autoptr(GMatchInfo) brackets = NULL;
    int start = 0, end = 0;
    if (g_regex_match(table->patterns[PATTERN_COMMENT], text, 0, &comment) &&
        g_match_info_fetch_pos(comment, 0, &start, NULL))
        text[start] = 0;
    if (!g_regex_match(table->patterns[PATTERN_BRACKETED], text, 0, &brackets) ||
        !g_match_info_fetch_pos(brackets, 1, &start, &end))
        return text;
    text[end] = 0;
    return text + start;
}

static bool has_cells(const char *text) {
    return text[strspn(text, " \t,;\"")];
}

/* The lines point into `text`. */
static bool split_lines(weights_table *table, char *text, GError **error) {
    unsigned number = 0, empty_row = 0, heading = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        text_line row = {++number, *line ? strip_line(table, line) : line};
        if (!has_cells(row.text)) {
            if (table->lines->len && (strpbrk(row.text, ",;") || strstr(row.text, "\t\t")))
                empty_row = number;
        } else if (!table->lines->len && matches(table, PATTERN_HEADING, row.text)) {
            heading = number;
        } else if (empty_row) {
            return FAIL_USAGE(error, "line %u has only empty cells: write 0 in each, or remove it",
                              empty_row);
        } else if (g_array_append_val(table->lines, row)->len > CLF_MAX_WINDOW_SIZE) {
            return FAIL_USAGE(error, "they have more than %d rows", CLF_MAX_WINDOW_SIZE);
        }
    }
    if (!table->lines->len)
        return FAIL_USAGE(error, "there are none");
    g_autofree char *note =
        g_strdup_printf("the text up to line %u is taken as a heading", heading);
    if (heading)
        warn(table, note);
    return true;
}

static bool any_line(const weights_table *table, pattern which) {
    for (guint i = 0; i < table->lines->len; i++)
        if (matches(table, which, g_array_index(table->lines, text_line, i).text))
            return true;
    return false;
}

/* A comma separates only where nothing else does. Otherwise it is a decimal comma. */
static bool choose_separator(weights_table *table, GError **error) {
    if (any_line(table, PATTERN_INNER_SEMICOLON))
        table->separator = ';';
    else if (any_line(table, PATTERN_INNER_SPACE))
        table->separator = ' ';
    else if (any_line(table, PATTERN_INNER_TAB) || !any_line(table, PATTERN_COMMA))
        table->separator = '\t';
    else
        table->separator = ',';
    if (table->separator != ',')
        return true;
    const text_line *first = NULL;
    for (guint i = 0; i < table->lines->len; i++) {
        const text_line *line = &g_array_index(table->lines, text_line, i);
        if (matches(table, PATTERN_TWO_READINGS, line->text))
            first = first ? first : line;
        else if (strpbrk(line->text, ",."))
            return true;
    }
    return !first ||
           FAIL_USAGE(error,
                      "line %u: in '%.40s' a comma could separate weights, or be a decimal comma; "
                      "put a space after each that separates, and write decimals with a point",
                      first->number, first->text);
}

/* Cuts the line at each separator that is outside quotes, and drops the empty cells at its end. */
static GPtrArray *split_cells(char *text, char separator) {
    GPtrArray *cells = g_ptr_array_new();
    char *end = text + strlen(text);
    while (end > text && strchr(" \t,;", end[-1]))
        *--end = 0;
    bool is_quoted = false;
    for (char *at = text, *start = text; at <= end && cells->len <= 2 * CLF_MAX_WINDOW_SIZE; at++) {
        if (*at == '"') {
            is_quoted = !is_quoted;
            *at = ' ';
        } else if (!*at ||
                   (!is_quoted && (*at == separator || (separator == ' ' && *at == '\t')))) {
            *at = 0;
            if (*g_strstrip(start) || separator != ' ')
                g_ptr_array_add(cells, start);
            start = at + 1;
        }
    }
    while (cells->len && !*(char *)g_ptr_array_index(cells, cells->len - 1))
        g_ptr_array_set_size(cells, (gint)cells->len - 1);
    return cells;
}

static void note_line(unsigned *first, bool holds, unsigned line) {
    if (holds && !*first)
        *first = line;
}

static bool add_weight(weights_table *table, const char *cell, unsigned line, GError **error) {
    if (!*cell)
        return FAIL_USAGE(error, "line %u has an empty cell: write 0 for no weight", line);
    if (!matches(table, PATTERN_WEIGHT, cell))
        return FAIL_USAGE(error, "line %u: '%.40s' is not a finite number%s", line, cell,
                          g_ascii_isalpha(*cell) ? "; a comment starts with #" : "");
    if (table->separator == ',' && matches(table, PATTERN_LEADING_ZERO, cell))
        return FAIL_USAGE(error,
                          "line %u: '%.40s' looks like the digits after a decimal comma, but "
                          "commas separate the weights here; write decimals with a point",
                          line, cell);
    bool may_group = table->separator != ';' && matches(table, PATTERN_THOUSANDS, cell);
    note_line(&table->thousands_line, may_group, line);
    note_line(&table->comma_line, !may_group && strchr(cell, ','), line);
    note_line(&table->point_line, strchr(cell, '.'), line);
    g_autofree char *digits = g_strdelimit(g_strdup(cell), ",", '.');
    char *end;
    double weight = g_ascii_strtod(digits, &end);
    if (*end == '/')
        weight /= g_ascii_strtod(end + 1, NULL);
    g_array_append_val(table->weights, weight);
    return isfinite(weight) || FAIL_USAGE(error, "line %u: '%.40s' is not finite", line, cell);
}

static bool add_row(weights_table *table, const text_line *line, GError **error) {
    g_autoptr(GPtrArray) cells = split_cells(line->text, table->separator);
    size_t indent = 0;
    while (indent < cells->len && !*(char *)g_ptr_array_index(cells, indent))
        indent++;
    size_t columns = cells->len - indent;
    if (columns > CLF_MAX_WINDOW_SIZE || indent > CLF_MAX_WINDOW_SIZE)
        return FAIL_USAGE(error, "line %u has more than %d", line->number, CLF_MAX_WINDOW_SIZE);
    if (table->weights->len + columns > CLF_MAX_WINDOW_AREA)
        return FAIL_USAGE(error, "there are more than %d", CLF_MAX_WINDOW_AREA);
    for (size_t i = indent; i < cells->len; i++)
        if (!add_weight(table, g_ptr_array_index(cells, i), line->number, error))
            return false;
    if (!table->rows++) {
        table->columns = columns;
        table->indent = indent;
        table->first_line = line->number;
    }
    if (columns != table->columns)
        return FAIL_USAGE(error, "the rows differ in length: line %u has %zu, and line %u has %zu",
                          line->number, columns, table->first_line, table->columns);
    return indent == table->indent ||
           FAIL_USAGE(error, "line %u has an empty cell: write 0 for no weight",
                      indent > table->indent ? line->number : table->first_line);
}

static bool check_marks(const weights_table *table, GError **error) {
    if (table->thousands_line && !table->comma_line)
        return FAIL_USAGE(error,
                          "line %u has a comma that could mark decimals or thousands; write "
                          "decimals with a point, and thousands with nothing",
                          table->thousands_line);
    return !table->comma_line || !table->point_line ||
           FAIL_USAGE(error,
                      "line %u has a decimal comma and line %u a point, so one of them means "
                      "something else; write all decimals with a point",
                      table->comma_line, table->point_line);
}

/* pandas numbers the columns of a table that has no names. */
static bool check_first_row(const weights_table *table, GError **error) {
    bool counts = table->columns > 2 && table->rows == table->columns + 1;
    for (size_t i = 0; counts && i < table->columns; i++)
        counts = g_array_index(table->weights, double, i) == (double)i;
    return !counts || FAIL_USAGE(error,
                                 "line %u could be weights, or the columns' numbers; remove it, "
                                 "or save the weights as .npy",
                                 table->first_line);
}

bool weights_are_text(const char *path) {
    return g_regex_match_simple("\\.(txt|csv|tsv|dat)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

double *read_text_weights(const char *path, size_t shape[2], unsigned *axes, GError **error) {
    g_auto(weights_table) table = {.path = path,
                                   .lines = g_array_new(FALSE, FALSE, sizeof(text_line)),
                                   .weights = g_array_new(FALSE, FALSE, sizeof(double))};
    for (pattern each = 0; each < PATTERNS; each++)
        table.patterns[each] = g_regex_new(pattern_texts[each], G_REGEX_RAW, 0, NULL);
    g_autofree char *text = read_text(path, error);
    if (!text || !split_lines(&table, text, error) || !choose_separator(&table, error))
        return NULL;
    for (guint i = 0; i < table.lines->len; i++)
        if (!add_row(&table, &g_array_index(table.lines, text_line, i), error))
            return NULL;
    if (!check_marks(&table, error) || !check_first_row(&table, error))
        return NULL;
    if (table.rows > 1 && table.columns == 1)
        warn(&table,
             "the weights are one column, so they lie along y; for x, put them on one line");
    *axes = table.rows > 1 ? 2 : 1;
    shape[0] = table.rows > 1 ? table.rows : table.columns;
    shape[1] = table.columns;
    return g_array_steal(table.weights, NULL);
}
