#include "filter_request.h"

#define BORDERS "reflect, nearest, mirror, wrap or constant"
#define TYPES "u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64"

static const char summary[] =
    "Filters the image IN into OUT, on every selected device at once.\n"
    "Neither has to fit in memory, and OUT appears only when it is complete.\n"
    "\n"
    "STEP is gaussian=SIGMA, a blur of each plane and channel.\n"
    "Files go by extension: .npy, .tif, .png, .jpg, .pgm, .ppm and others.";

static bool parse_border(const char *text, clf_border *border, GError **error) {
    static const char *const names[] = {
        [CLF_BORDER_REFLECT] = "reflect",   [CLF_BORDER_NEAREST] = "nearest",
        [CLF_BORDER_MIRROR] = "mirror",     [CLF_BORDER_WRAP] = "wrap",
        [CLF_BORDER_CONSTANT] = "constant",
    };
    for (*border = 0; *border < G_N_ELEMENTS(names); ++*border)
        if (!g_ascii_strcasecmp(text, names[*border]))
            return true;
    return FAIL_USAGE(error, "--border takes " BORDERS ", not '%s'", text);
}

static bool parse_type(const char *text, clf_type *type, GError **error) {
    for (*type = 0; clf_type_name(*type); ++*type)
        if (!g_ascii_strcasecmp(text, clf_type_name(*type)))
            return true;
    return FAIL_USAGE(error, "--type takes " TYPES ", not '%s'", text);
}

static bool parse_step(const char *step, filter_request *request, GError **error) {
    g_auto(GStrv) parts = g_strsplit(step, "=", 2);
    if (!parts[0] || g_ascii_strcasecmp(parts[0], "gaussian") != 0)
        return FAIL_USAGE(error, "'%s' is not a step; there is gaussian=SIGMA", step);
    if (!parts[1])
        return FAIL_USAGE(error, "gaussian needs a sigma, as in gaussian=2");
    char *end;
    double sigma = g_ascii_strtod(g_strstrip(parts[1]), &end);
    if (end == parts[1] || *end || !(sigma >= 0 && sigma <= CLF_MAX_SIGMA))
        return FAIL_USAGE(error, "sigma must be one number from 0 to %d, such as 2.5, not '%s'",
                          CLF_MAX_SIGMA, parts[1]);
    request->sigma = sigma;
    return true;
}

bool filter_request_parse(filter_request *request, int argc, char **argv, GError **error) {
    g_autofree char *border = NULL;
    g_autofree char *type = NULL;
    const GOptionEntry entries[] = {
        TEXT_OPTION("border", &border, "MODE",
                    "reflect (default), nearest, mirror, wrap, constant"),
        TEXT_OPTION("type", &type, "T", "The output's type, such as u8 or f32; else the input's"),
        FLAG_OPTION("channels-last", &request->channels_last,
                    "Read a 3-axis .npy as (H, W, C), not as a stack"),
        G_OPTION_ENTRY_NULL,
    };
    const command_syntax syntax = {"IN OUT STEP", summary, entries};
    if (!parse_job_arguments(&syntax, argc, argv, &request->job, &request->operands, error))
        return false;
    guint count = request->operands ? g_strv_length(request->operands) : 0;
    if (count < 3)
        return FAIL_USAGE(error, "filter needs an input, an output and a step, as in "
                                 "'clfleet filter in.tif out.tif gaussian=2'");
    if (count > 3)
        return FAIL_USAGE(error, "filter takes one step, so '%s' is one argument too many",
                          request->operands[3]);
    request->input = request->operands[0];
    request->output = request->operands[1];
    request->has_type = type != NULL;
    return parse_step(request->operands[2], request, error) &&
           (!border || parse_border(border, &request->border, error)) &&
           (!type || parse_type(type, &request->type, error));
}

void filter_request_clear(filter_request *request) {
    job_options_clear(&request->job);
    g_strfreev(request->operands);
}
