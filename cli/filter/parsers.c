#include "filter/parsers.h"

#include "filter/kinds.h"
#include "filter/weights.h"
#include "numbers.h"
#include "ranks/ranks.h"

#include <math.h>

#define POINT_ADVICE "; a decimal has a point, as in 0.5"

#define LEAST_FACTOR 0.000001
#define MOST_FACTOR 10000

/* Two whole numbers with a comma between them also read as one decimal. `meaning` says what the two
 * are. Unless `is_likely_decimal`, they are taken as two, with a warning. */
static bool check_pair(const filter_step *step, const char *value, const char *meaning,
                       bool is_likely_decimal, GError **error) {
    g_autofree char *decimal = with_decimal_point(value);
    if (!decimal)
        return true;
    const char *name = step->kind->name, *second = strchr(decimal, '.') + 1;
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

/* Reads one extent for both y and x, or y,x, or z,y,x. `rule` puts `is_allowed` into words. */
static bool parse_extents(filter_step *step, const char *value, bool (*is_allowed)(double extent),
                          const char *rule, GError **error) {
    double numbers[DIRECTIONS];
    unsigned count = step->given = parse_reals(value, numbers, DIRECTIONS);
    bool ok = count > 0, takes_sigmas = step->kind->takes_sigmas;
    for (unsigned i = 0; i < count; i++)
        ok &= is_allowed(numbers[i]);
    if (!ok)
        return FAIL_USAGE(error, "%s takes %s, or one for each of y,x or z,y,x, not '%s'%s",
                          step->kind->name, rule, value,
                          takes_sigmas || step->kind->resizes ? POINT_ADVICE : "");
    step->extent[ALONG_Z] = count == 3 ? numbers[0] : takes_sigmas ? 0 : 1;
    step->extent[ALONG_Y] = numbers[count == 3];
    step->extent[ALONG_X] = numbers[count - 1];
    return true;
}

static bool is_sigma(double extent) {
    return extent >= 0 && extent <= CLF_MAX_SIGMA;
}

bool parse_sigmas(filter_step *step, const char *value, GError **error) {
    return parse_extents(step, value, is_sigma, "a sigma from 0 to " G_STRINGIFY(CLF_MAX_SIGMA),
                         error) &&
           check_pair(step, value, "sigmas along y and x", false, error);
}

static bool is_size(double extent) {
    return extent >= 1 && extent <= CLF_MAX_WINDOW_SIZE && extent == (double)(size_t)extent;
}

bool parse_window(filter_step *step, const char *value, GError **error) {
    return parse_extents(step, value, is_size,
                         "a whole size from 1 to " G_STRINGIFY(CLF_MAX_WINDOW_SIZE), error);
}

/* The elements within `radius` of the centre, as scikit-image's disk and ball. */
static void make_round(filter_step *step, unsigned axes, int radius) {
    const int depth = axes == 3 ? radius : 0;
    const size_t width = 2 * (size_t)radius + 1, planes = 2 * (size_t)depth + 1;
    step->given = axes;
    step->extent[ALONG_Z] = (double)planes;
    step->extent[ALONG_Y] = step->extent[ALONG_X] = (double)width;
    bool *next = step->footprint = g_new(bool, planes *width *width);
    for (int z = -depth; z <= depth; z++)
        for (int y = -radius; y <= radius; y++)
            for (int x = -radius; x <= radius; x++)
                *next++ = z * z + y * y + x * x <= radius * radius;
}

bool parse_footprint(filter_step *step, const char *value, GError **error) {
    g_auto(GStrv) parts = g_strsplit(value, ":", 2);
    const char *shape = g_strstrip(parts[0]), *name = step->kind->name;
    unsigned axes = !g_ascii_strcasecmp(shape, "disk")   ? 2
                    : !g_ascii_strcasecmp(shape, "ball") ? 3
                                                         : 0;
    if (!axes && !parts[1])
        return parse_window(step, value, error);
    if (!axes)
        return FAIL_USAGE(error, "%s takes a size, disk:R or ball:R, not '%s'", name, value);
    double area = step->kind->has_area_limit ? CLF_MAX_WINDOW_AREA : CLF_MAX_FOOTPRINT_AREA;
    double most = floor((pow(area, 1.0 / axes) - 1) / 2), radius;
    if (!parts[1] || !parse_reals(parts[1], &radius, 1) || radius < 0 || radius > most ||
        radius != floor(radius))
        return FAIL_USAGE(error, "%s=%s:R takes a whole radius from 0 to %.0f, not '%s'", name,
                          shape, most, parts[1] ? parts[1] : "");
    make_round(step, axes, (int)radius);
    return true;
}

static bool is_one_or_three(double extent) {
    return extent == 1 || extent == 3;
}

bool parse_sobel(filter_step *step, const char *value, GError **error) {
    return parse_extents(step, value ? value : "3", is_one_or_three, "a size of 1 or 3", error) &&
           (step_has_window(step) ||
            FAIL_USAGE(error, "'%s' has no gradient: give a 3 for at least one axis", step->text));
}

bool parse_convolve(filter_step *step, const char *value, GError **error) {
    step->path = g_strdup(value);
    step->weights = read_weights(step->path, step->extent, &step->given, error);
    return step->weights != NULL;
}

bool parse_gain(filter_step *step, const char *value, GError **error) {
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

bool parse_gamma(filter_step *step, const char *value, GError **error) {
    if (!check_no_comma("gamma", value, error))
        return false;
    return (parse_reals(value, step->numbers, 1) && step->numbers[0] > 0) ||
           FAIL_USAGE(error, "gamma takes one finite power above 0, such as 0.5, not '%s'", value);
}

/* It has no window, but its extent says whether it reaches along z. */
bool parse_segment(filter_step *step, const char *value, GError **error) {
    g_autofree char *word = value ? g_strstrip(g_strdup(value)) : NULL;
    if (word && g_ascii_strcasecmp(word, "3d") != 0)
        return FAIL_USAGE(error, "%s takes nothing, or 3d, not '%s'", step->kind->name, value);
    step->given = word ? DIRECTIONS : 0;
    step->extent[ALONG_Z] = word ? CLF_MAX_WINDOW_SIZE : 1;
    return true;
}

static bool is_factor(double extent) {
    return extent >= LEAST_FACTOR && extent <= MOST_FACTOR;
}

static bool parse_order(filter_step *step, const char *name, GError **error) {
    static const char *const names[] = {[0] = "nearest", [1] = "linear", [3] = "cubic"};
    step->has_order = true;
    for (step->order = 0; step->order < G_N_ELEMENTS(names); step->order++)
        if (names[step->order] && !g_ascii_strcasecmp(name, names[step->order]))
            return true;
    return FAIL_USAGE(error, "resize takes nearest, linear or cubic after its ':', not '%s'", name);
}

bool parse_resize(filter_step *step, const char *value, GError **error) {
    g_auto(GStrv) parts = g_strsplit(value, ":", 2);
    g_autofree char *decimal = with_decimal_point(parts[0]);
    if (decimal && fabs(g_ascii_strtod(decimal, NULL)) < 1)
        return FAIL_USAGE(error,
                          "'%s' is ambiguous, since the comma could be a decimal comma, and no "
                          "factor can be 0: for a decimal write resize=%s",
                          step->text, decimal);
    step->order = 1;
    if (!parse_extents(step, parts[0], is_factor,
                       "a factor from " G_STRINGIFY(LEAST_FACTOR) " to " G_STRINGIFY(MOST_FACTOR),
                       error) ||
        (parts[1] && !parse_order(step, g_strstrip(parts[1]), error)))
        return false;
    memcpy(step->factors, step->extent, sizeof step->factors);
    step->extent[ALONG_Z] = step->factors[ALONG_Z] == 1 ? 1 : 2;
    step->extent[ALONG_Y] = step->extent[ALONG_X] = 1;
    return check_pair(step, parts[0], "factors along y and x",
                      step->factors[ALONG_Y] != step->factors[ALONG_X], error);
}

bool parse_projection(filter_step *step, const char *value, GError **error) {
    static const char *const names[] = {[PROJECT_MAX] = "max",
                                        [PROJECT_MIN] = "min",
                                        [PROJECT_MEAN] = "mean",
                                        [PROJECT_SUM] = "sum"};
    g_autofree char *name = g_strstrip(g_strdup(value));
    for (step->projection = 0; step->projection < PROJECTION_KINDS; step->projection++)
        if (!g_ascii_strcasecmp(name, names[step->projection]))
            return true;
    return FAIL_USAGE(error, "project takes %s, not '%s'", step->kind->needs, value);
}

/* A 64-bit image would be cut at another level than the one that was typed. */
static bool is_rounded_integer(const char *text, double level) {
    guint64 typed;
    const char *digits = text + (*text == '-' || *text == '+');
    return g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &typed, NULL) &&
           (fabs(level) >= 0x1p64 || (guint64)fabs(level) != typed);
}

bool parse_threshold(filter_step *step, const char *value, GError **error) {
    g_autofree char *level = g_strstrip(g_strdup(value));
    if (!g_ascii_strcasecmp(level, "otsu")) {
        step->is_otsu = true;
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
