#include "filter/step.h"

#include "filter/weights.h"
#include "numbers.h"
#include "ranks/ranks.h"

#include <clfleet/filters.h>
#include <math.h>

#define STEPS "gaussian, box, median, erode, dilate, convolve, sobel, gain, gamma and threshold"
#define POINT_ADVICE "; a decimal has a point, as in 0.5"

static const struct {
    const char *name, *needs, *example;
} kinds[] = {
    [STEP_GAUSSIAN] = {"gaussian", "a sigma", "2"},
    [STEP_BOX] = {"box", "a size", "5"},
    [STEP_MEDIAN] = {"median", "a size", "3"},
    [STEP_ERODE] = {"erode", "a size", "3"},
    [STEP_DILATE] = {"dilate", "a size", "3"},
    [STEP_CONVOLVE] = {"convolve", "a file of weights", "weights.npy"},
    [STEP_SOBEL] = {"sobel", NULL, NULL},
    [STEP_GAIN] = {"gain", "a factor", "1.5"},
    [STEP_GAMMA] = {"gamma", "a power", "0.5"},
    [STEP_THRESHOLD] = {"threshold", "a level", "128 or threshold=otsu"},
};

static bool find_kind(const char *text, step_kind *kind) {
    g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, "=")));
    for (*kind = 0; *kind < G_N_ELEMENTS(kinds); ++*kind)
        if (!g_ascii_strcasecmp(name, kinds[*kind].name))
            return true;
    return false;
}

bool step_is_named(const char *text) {
    step_kind kind;
    return find_kind(text, &kind);
}

static bool is_extent(step_kind kind, double value) {
    if (kind == STEP_GAUSSIAN)
        return value >= 0 && value <= CLF_MAX_SIGMA;
    if (kind == STEP_SOBEL)
        return value == 1 || value == 3;
    return value >= 1 && value <= CLF_MAX_WINDOW_SIZE && value == (double)(size_t)value;
}

/* Two whole numbers with a comma between them also read as one decimal. `meaning` says what the two
 * are. Unless `is_likely_decimal`, they are taken as two, with a warning. */
static bool check_pair(const filter_step *step, const char *value, const char *meaning,
                       bool is_likely_decimal, GError **error) {
    g_autofree char *decimal = with_decimal_point(value);
    if (!decimal)
        return true;
    const char *name = kinds[step->kind].name, *second = strchr(decimal, '.') + 1;
    g_autofree char *advice =
        g_strdup_printf("for a decimal write %s=%s, and for %s write %s=%.*s,+%s", name, decimal,
                        meaning, name, (int)(second - 1 - decimal), decimal, second);
    if (is_likely_decimal || (second[0] == '0' && g_ascii_isdigit(second[1])))
        return FAIL_USAGE(error, "'%s' is ambiguous, since the comma could be a decimal comma: %s",
                          step->text, advice);
    g_autofree char *line = g_strdup_printf(
        "'%s' is taken as two numbers, not as one with a decimal comma: %s", step->text, advice);
    if (is_first_rank())
        print_line("warning: ", line);
    return true;
}

static bool parse_gain(filter_step *step, const char *value, GError **error) {
    unsigned count = parse_reals(value, step->numbers, 2);
    if (!count)
        return FAIL_USAGE(
            error, "gain takes finite numbers A or A,B, for A x + B, not '%s'" POINT_ADVICE, value);
    double factor = step->numbers[0], offset = step->numbers[1];
    /* -1,1 and -1,255 invert an image, as does any other top of a range of bits. */
    int exponent;
    if (count == 1 || (factor == -1 && frexp(offset + 1, &exponent) == 0.5))
        return true;
    /* Nobody multiplies by 0, few end a decimal with a 0, and a negative factor needs an offset. */
    bool is_likely_decimal = factor == 0 || (factor > 0 && offset < 100 && fmod(offset, 10) != 0);
    return check_pair(step, value, "A x + B", is_likely_decimal, error);
}

static bool parse_window(filter_step *step, const char *value, GError **error) {
    double numbers[DIRECTIONS];
    unsigned count = step->given = parse_reals(value, numbers, DIRECTIONS);
    bool ok = count > 0;
    for (unsigned i = 0; i < count; i++)
        ok &= is_extent(step->kind, numbers[i]);
    if (!ok) {
        const char *rule =
            step->kind == STEP_GAUSSIAN ? "a sigma from 0 to " G_STRINGIFY(CLF_MAX_SIGMA)
            : step->kind == STEP_SOBEL  ? "a size of 1 or 3"
                                       : "a whole size from 1 to " G_STRINGIFY(CLF_MAX_WINDOW_SIZE);
        return FAIL_USAGE(error, "%s takes %s, or one for each of y,x or z,y,x, not '%s'%s",
                          kinds[step->kind].name, rule, value,
                          step->kind == STEP_GAUSSIAN ? POINT_ADVICE : "");
    }
    if (step->kind == STEP_GAUSSIAN &&
        !check_pair(step, value, "sigmas along y and x", false, error))
        return false;
    step->extent[ALONG_Z] = count == 3 ? numbers[0] : step->kind != STEP_GAUSSIAN;
    step->extent[ALONG_Y] = numbers[count == 3];
    step->extent[ALONG_X] = numbers[count - 1];
    return true;
}

static bool parse_sobel(filter_step *step, const char *value, GError **error) {
    return parse_window(step, value ? value : "3", error) &&
           (step_reaches(step, ALONG_Z) || step_reaches(step, ALONG_Y) ||
            step_reaches(step, ALONG_X) ||
            FAIL_USAGE(error, "'%s' has no gradient: give a 3 for at least one axis", step->text));
}

static bool parse_convolve(filter_step *step, const char *value, GError **error) {
    step->path = g_strdup(value);
    step->weights = read_weights(step->path, step->extent, &step->given, error);
    return step->weights != NULL;
}

/* A 64-bit image would be cut at another level than the one that was typed. */
static bool is_rounded_integer(const char *text, double level) {
    guint64 typed;
    const char *digits = text + (*text == '-' || *text == '+');
    return g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &typed, NULL) &&
           (fabs(level) >= 0x1p64 || (guint64)fabs(level) != typed);
}

static bool parse_threshold(filter_step *step, const char *value, GError **error) {
    g_autofree char *level = g_strstrip(g_strdup(value));
    if (!g_ascii_strcasecmp(level, "otsu")) {
        step->kind = STEP_OTSU;
        return true;
    }
    if (!check_no_comma("threshold", value, error))
        return false;
    if (!parse_reals(level, step->numbers, 1))
        return FAIL_USAGE(error, "threshold takes otsu or one finite number, such as 0.5, not '%s'",
                          value);
    return !is_rounded_integer(level, step->numbers[0]) ||
           FAIL_USAGE(error, "a level is an f64, which cannot hold %s; the nearest is %.0f", level,
                      step->numbers[0]);
}

bool step_parse(filter_step *step, const char *text, GError **error) {
    step->text = text;
    if (!find_kind(text, &step->kind))
        return FAIL_USAGE(error, "'%s' is not a step; there are " STEPS, text);
    const char *name = kinds[step->kind].name, *equals = strchr(text, '=');
    const char *value = equals ? equals + 1 : NULL;
    if (step->kind == STEP_SOBEL)
        return parse_sobel(step, value, error);
    if (!value || !*value)
        return FAIL_USAGE(error, "%s needs %s, as in %s=%s", name, kinds[step->kind].needs, name,
                          kinds[step->kind].example);
    switch (step->kind) {
    case STEP_CONVOLVE:
        return parse_convolve(step, value, error);
    case STEP_GAIN:
        return parse_gain(step, value, error);
    case STEP_GAMMA:
        if (!check_no_comma(name, value, error))
            return false;
        return (parse_reals(value, step->numbers, 1) && step->numbers[0] > 0) ||
               FAIL_USAGE(error, "gamma takes one finite power above 0, such as 0.5, not '%s'",
                          value);
    case STEP_THRESHOLD:
        return parse_threshold(step, value, error);
    default:
        return parse_window(step, value, error);
    }
}

void step_clear(filter_step *step) {
    g_free(step->path);
    g_free(step->weights);
}

bool step_reaches(const filter_step *step, direction along) {
    return step->extent[along] > (step->kind == STEP_GAUSSIAN ? 0 : 1);
}
