#include "filter/request.h"

#include "filter/operands.h"

#define BORDERS "reflect, nearest, mirror, wrap or constant"
#define TYPES "u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64"

static const char summary_start[] =
    "Filters the image IN into OUT, on every selected device at once.\n"
    "Neither has to fit in memory, and OUT appears only when it is complete.\n"
    "Files go by extension: .npy, .tif, .png, .jpg, .pgm, .ppm and others.\n"
    "If OUT is a folder, or ends in /, there may be many inputs. Each keeps its name there.\n"
    "\n"
    "Steps run in order, on each plane and channel, with no rounding between them:\n";

static const char summary_end[] =
    "\n"
    "A sigma, size or factor can be given for each axis, as y,x or, for a stack, z,y,x.\n"
    "So gaussian=2,5 is two sigmas: a decimal has a point, as in gaussian=2.5.\n"
    "From median to tophat, N can also be disk:R or, for a stack, ball:R.\n"
    "resize is linear by default, and nearest for labels and masks.\n"
    "gain=1,5 is refused as ambiguous: write 1.5, or 1,+5 for x + 5.\n"
    "\n"
    "Example: clfleet filter cells.tif mask.png median=3 gaussian=2 threshold=otsu";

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

static bool parse_format(filter_request *request, const char *text, GError **error) {
    g_autofree char *dotted = g_strconcat(*text == '.' ? "" : ".", text, NULL);
    g_autofree char *extensions = format_list_outputs();
    request->extension = extension_of(dotted);
    if (!format_to_write(dotted)->writer || strlen(request->extension) != strlen(dotted))
        return FAIL_USAGE(error, "--format takes %s, not '%s'", extensions, text);
    return request->has_folder ||
           FAIL_USAGE(
               error,
               "--format is for a folder of outputs; the name '%s' gives the format of that file",
               request->output);
}

/* `converts` is whether an option gives the command something to do without a step. */
static bool parse_files(filter_request *request, bool converts, GError **error) {
    guint count = request->operands ? g_strv_length(request->operands) : 0;
    operand_roles roles = {.input_count = 1};
    if (count >= (converts ? 2 : 3) && !operand_roles_find(&roles, request->operands, error))
        return false;
    if (count < roles.input_count + (converts ? 1 : 2))
        return FAIL_USAGE(error, "filter needs an input, an output and a step, as in "
                                 "'clfleet filter in.tif out.tif gaussian=2'");
    request->has_folder = roles.has_folder;
    request->input_count = roles.input_count;
    request->input = request->operands[0];
    request->output = request->operands[roles.input_count];
    return true;
}

const filter_step *request_projection(const filter_request *request) {
    for (unsigned i = 0; i < request->step_count; i++)
        if (request->steps[i].kind->projects)
            return &request->steps[i];
    return NULL;
}

static bool parse_steps(filter_request *request, GStrv texts, GError **error) {
    guint count = g_strv_length(texts) + (request->gray != FALSE);
    if (count > CLF_MAX_CHAIN_STEPS)
        return FAIL_USAGE(error, "filter takes at most %d steps%s, not %u", CLF_MAX_CHAIN_STEPS,
                          request->gray ? ", of which --gray is one" : "", count);
    for (; *texts; texts++) {
        const filter_step *projection = request_projection(request);
        filter_step *step = &request->steps[request->step_count++];
        if (!step_parse(step, *texts, error) ||
            !job_options_spare(&request->job, "weights", step->path, error))
            return false;
        if (projection && (step->kind->projects || step_reaches(step, ALONG_Z)))
            return FAIL_USAGE(error, "'%s' works along z, and '%s' before it leaves no z axis",
                              step->text, projection->text);
    }
    return true;
}

/* Labels and masks are *classes*: a blend of two would be a third that was never there. This has
 * each resizing and the pyramid pick for as long as the values are classes. */
static bool follow_classes(filter_request *request, bool has_classes, GError **error) {
    const filter_step *labelling = NULL;
    for (filter_step *step = request->steps; step < request->steps + request->step_count; step++) {
        const step_kind *kind = step->kind;
        if (kind->resizes && has_classes && !step->has_order)
            step->order = 0;
        if (kind->resizes && step->order && labelling)
            return FAIL_USAGE(error, "'%s' would blend the numbers that '%s' gives; use :nearest",
                              step->text, labelling->text);
        bool makes_classes = kind->result == GIVES_MASK || kind->result == GIVES_LABELS;
        bool is_pointwise = (kind->add || kind->add_sized) && !step_has_window(step);
        if (makes_classes || !(step_picks(step) || is_pointwise)) {
            has_classes = makes_classes;
            labelling = kind->result == GIVES_LABELS ? step : NULL;
        }
    }
    if (request->encoding.pyramid && has_classes)
        request->encoding.pyramid = PYRAMID_OF_PICKS;
    return true;
}

bool filter_request_parse(filter_request *request, int argc, char **argv, GError **error) {
    g_autofree char *border = NULL;
    g_autofree char *type = NULL;
    g_autofree char *format = NULL;
    gboolean has_labels = FALSE;
    g_auto(tiff_encoding_options) tiff = {0};
    const GOptionEntry entries[] = {
        TEXT_OPTION("border", &border, "MODE",
                    "reflect (default), nearest, mirror, wrap, constant"),
        TEXT_OPTION("type", &type, "T",
                    "The output's type, as f32; else the input's, or one that suits the steps"),
        FLAG_OPTION("gray", &request->gray, "First convert colours to brightness, and drop alpha"),
        FLAG_OPTION("channels-last", &request->channels_last,
                    "Read a 3-axis .npy as (H, W, C), not as a stack"),
        FLAG_OPTION("labels", &has_labels,
                    "IN is labels or a mask: resize and --pyramid do not blend it"),
        TEXT_OPTION("format", &format, "EXT",
                    "The extension of the outputs in a folder, such as png"),
        TEXT_OPTION("compression", &tiff.compression, "KIND",
                    "Of a TIFF output: none (default), deflate, lzw, zstd"),
        TEXT_OPTION("compression-level", &tiff.level, "N",
                    "1 to 9 for deflate (default 6), 1 to 19 for zstd (default 1)"),
        FLAG_OPTION("no-predictor", &tiff.no_predictor,
                    "Compress the values, and not the differences between neighbours"),
        TEXT_OPTION("tiff-tile", &tiff.tile, "N",
                    "Store a TIFF output in tiles of N x N, or H,W: multiples of 16"),
        FLAG_OPTION("pyramid", &tiff.pyramid,
                    "Write a tiled OME-TIFF with levels of half the size, for viewers"),
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *steps = step_help();
    g_autofree char *summary = g_strconcat(summary_start, steps, summary_end, NULL);
    const command_syntax syntax = {
        .operands = "IN... OUT STEP...", .summary = summary, .options = entries};
    if (!parse_image_arguments(&syntax, argc, argv, &request->job, &request->operands, error))
        return false;
    request->encoding_option = tiff.pyramid       ? "--pyramid"
                               : tiff.compression ? "--compression"
                               : tiff.tile        ? "--tiff-tile"
                                                  : NULL;
    request->has_type = type != NULL;
    return parse_files(request, request->gray || type || format || request->encoding_option,
                       error) &&
           parse_steps(request, request->operands + request->input_count + 1, error) &&
           (!format || parse_format(request, format, error)) &&
           (!border || parse_border(border, &request->border, error)) &&
           (!type || parse_type(type, &request->type, error)) &&
           tiff_encoding_parse(&request->encoding, &tiff, error) &&
           follow_classes(request, has_labels, error) &&
           (request->has_folder || filter_request_suits(request, request->output, error));
}

/* The number of steps before those at the end that only pick. */
static unsigned count_before_picking(const filter_request *request) {
    unsigned count = request->step_count;
    while (count && step_picks(&request->steps[count - 1]))
        count--;
    return count;
}

bool request_only_picks(const filter_request *request) {
    return !count_before_picking(request);
}

bool request_gives_labels(const filter_request *request) {
    unsigned count = count_before_picking(request);
    return count && request->steps[count - 1].kind->result == GIVES_LABELS;
}

bool filter_request_suits(const filter_request *request, const char *output, GError **error) {
    if (request_gives_labels(request) && format_to_write(output) &&
        format_to_write(output)->is_lossy)
        return FAIL_USAGE(error, "the compression of '%s' would change labels; use .tif or .npy",
                          output);
    return !request->encoding_option || format_to_write(output)->takes_encoding ||
           FAIL_USAGE(error, "%s is for a TIFF output, which '%s' is not%s",
                      request->encoding_option, output,
                      request->has_folder ? "; add --format tif" : "");
}

void filter_request_clear(filter_request *request) {
    job_options_clear(&request->job);
    for (unsigned i = 0; i < request->step_count; i++)
        step_clear(&request->steps[i]);
    g_strfreev(request->operands);
}
