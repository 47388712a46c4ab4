#include "options.h"

#include "../opencl/exec.h"
#include "files/output.h"
#include "ranks/ranks.h"

void fleet_options_clear(fleet_options *options) {
    g_free(options->devices);
}

void job_options_clear(job_options *options) {
    fleet_options_clear(&options->fleet);
    g_free(options->report);
    g_free(options->trace);
}

static bool spares(const char *option, const char *output, const char *what, const char *path,
                   GError **error) {
    return !output || !path || !output_is_same(output, path) ||
           FAIL_USAGE(error, "%s would replace the %s '%s'", option, what, path);
}

bool job_options_spare(const job_options *options, const char *what, const char *path,
                       GError **error) {
    return spares("--report", options->report, what, path, error) &&
           spares("--trace", options->trace, what, path, error);
}

static bool parse_size(const char *text, guint64 *bytes, GError **error) {
    if (strchr(text, ','))
        return FAIL_USAGE(error,
                          "--device-memory takes one size, and '%s' has a comma; a decimal has a "
                          "point, as in 1.5G, and thousands have no mark",
                          text);
    *bytes = clf_parse_size(text);
    return *bytes ||
           FAIL_USAGE(error, "--device-memory takes a size such as 512K, 64M or 2G, not '%s'",
                      text);
}

static bool parse_schedule(const char *text, clf_schedule_policy *policy, GError **error) {
    *policy = g_str_equal(text, "static") ? CLF_SCHEDULE_STATIC : CLF_SCHEDULE_ADAPTIVE;
    return *policy == CLF_SCHEDULE_STATIC || g_str_equal(text, "adaptive") ||
           FAIL_USAGE(error, "--schedule takes adaptive or static, not '%s'", text);
}

/* GLib's help has an ellipsis, which it would print as "?" in the C locale that we stay in. */
static void print_help(const char *help) {
    g_autoptr(GString) text = g_string_new(help);
    g_string_replace(text, "\u2026", "...", 0);
    fputs(text->str, stdout);
}

static bool parse(const command_syntax *syntax, const GOptionEntry *more, int argc, char **argv,
                  fleet_options *options, GStrv *operands, GError **error) {
    g_autofree char *memory = NULL, *schedule = NULL;
    const GOptionEntry shared[] = {
        TEXT_OPTION("devices", &options->devices, "LIST",
                    "auto (default), all, gpu, cpu, idle, N, pci:ADDR, name:TEXT; - removes"),
        TEXT_OPTION("device-memory", &memory, "SIZE",
                    "Most memory to allocate on each device: 512K, 64M, 2G"),
        TEXT_OPTION("schedule", &schedule, "KIND",
                    "adaptive (default), or static: fixed shares, and nothing is learnt"),
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *name = g_strconcat("clfleet ", argv[0], NULL);
    g_set_prgname(name);
    g_set_print_handler(print_help);
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_option_context_set_summary(context, syntax->summary);
    g_option_context_set_strict_posix(context, syntax->ends_at_operand);
    g_option_context_add_main_entries(context, syntax->options, NULL);
    if (more)
        g_option_context_add_main_entries(context, more, NULL);
    g_option_context_add_main_entries(context, shared, NULL);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return FAIL_USAGE(error, "%s; see '%s --help'", cause->message, name);
    options->has_schedule = schedule != NULL;
    return (!memory || parse_size(memory, &options->device_memory, error)) &&
           (!schedule || parse_schedule(schedule, &options->schedule, error));
}

bool parse_arguments(const command_syntax *syntax, int argc, char **argv, fleet_options *options,
                     GStrv *operands, GError **error) {
    return parse(syntax, NULL, argc, argv, options, operands, error);
}

static bool parse_index(const char *option, const char *text, bool *given, guint64 *index,
                        GError **error) {
    *given = text != NULL;
    return !text || g_ascii_string_to_unsigned(text, 10, 0, G_MAXSIZE, index, NULL) ||
           FAIL_USAGE(error, "%s takes a whole number from 0 up, not '%s'", option, text);
}

static bool parse_job(const command_syntax *syntax, bool chooses_image, int argc, char **argv,
                      job_options *options, GStrv *operands, GError **error) {
    g_autofree char *tile = NULL, *series = NULL, *level = NULL;
    image_choice *image = &options->image;
    const size_t image_entries = 2;
    const GOptionEntry entries[] = {
        TEXT_OPTION("series", &series, "N", "Read image N of a TIFF that has several, from 0"),
        TEXT_OPTION("level", &level, "N", "Read level N of a TIFF's pyramid; 0 is the largest"),
        TEXT_OPTION("tile", &tile, "N", "Use tiles of N rows or steps, and give every device one"),
        TEXT_OPTION("report", &options->report, "FILE",
                    "Write each device's share as JSON; - prints it"),
        TEXT_OPTION("trace", &options->trace, "FILE",
                    "Write a timeline as JSON, which Perfetto opens; - prints it"),
        G_OPTION_ENTRY_NULL,
    };
    return parse(syntax, entries + (chooses_image ? 0 : image_entries), argc, argv, &options->fleet,
                 operands, error) &&
           parse_index("--series", series, &image->has_series, &image->series, error) &&
           parse_index("--level", level, &image->has_level, &image->level, error) &&
           (!ranks || !(options->report || options->trace) ||
            FAIL_USAGE(error,
                       "--report and --trace are of one process, so ranks can't share them")) &&
           spares("--trace", options->trace, "report", options->report, error) &&
           (!tile || g_ascii_string_to_unsigned(tile, 10, 1, G_MAXSIZE, &options->tile, NULL) ||
            FAIL_USAGE(error, "--tile takes a whole number above 0, not '%s'", tile));
}

bool parse_job_arguments(const command_syntax *syntax, int argc, char **argv, job_options *options,
                         GStrv *operands, GError **error) {
    return parse_job(syntax, false, argc, argv, options, operands, error);
}

bool parse_image_arguments(const command_syntax *syntax, int argc, char **argv,
                           job_options *options, GStrv *operands, GError **error) {
    return parse_job(syntax, true, argc, argv, options, operands, error);
}

static void print_warning(void *user G_GNUC_UNUSED, const char *message) {
    print_line("warning: ", message);
}

clf_fleet *open_fleet(const fleet_options *options, GError **error) {
    clf_error *cause = NULL;
    clf_fleet *fleet = ranks ? ranks->open_fleet(options->devices, error)
                             : clf_fleet_open(options->devices, &cause);
    if (fleet) {
        clf_fleet_device_memory(fleet, options->device_memory);
        clf_fleet_schedule(fleet, options->schedule);
        clf_fleet_on_warning(fleet, print_warning, NULL);
    }
    if (cause)
        adopt_failure(error, cause);
    return fleet;
}

void close_fleet(clf_fleet *fleet) {
    if (ranks) /* The part keeps it, for longer than a pipeline's callback lasts. */
        clf_fleet_on_warning(fleet, print_warning, NULL);
    else
        clf_fleet_release(fleet);
}
