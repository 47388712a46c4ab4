#include "run/request.h"

#include "files/output.h"
#include "numbers.h"

static const char summary[] =
    "Runs an OpenCL kernel, unchanged, on every selected device at once.\n"
    "No file has to fit in memory, and outputs appear only when they are complete.\n"
    "\n"
    "What each tile touches is worked out from the code. A kernel that can't be\n"
    "proved safe to split runs on one device, with a warning that says why.\n"
    "\n"
    "NAME is a parameter of the kernel, or its position from 0.\n"
    "-D NAME=VALUE defines a macro, and -I FOLDER is where to look for includes.\n"
    "Options that start with -cl-, such as -cl-fast-relaxed-math, go to the compiler.\n"
    "\n"
    "Example: clfleet run blur.cl --global 640,480 -D RADIUS=2 \\\n"
    "             --in src=in.tif --out dst=out.tif";

static const struct {
    const char *option, *placeholder, *help;
} given_syntax[GIVEN_KINDS] = {
    [GIVEN_IN] = {"in", "NAME=FILE", "An input array"},
    [GIVEN_INOUT] = {"inout", "NAME=FILE", "An array that is changed; its file is replaced"},
    [GIVEN_OUT] = {"out", "NAME=FILE", "An output: it starts as zeros, or as --in of that name"},
    [GIVEN_SAME] = {"same", "NAME=OTHER", "One buffer with the parameter OTHER, which has files"},
    [GIVEN_NULL] = {"null", "NAME", "A NULL pointer"},
    [GIVEN_SHAPE] = {"shape", "NAME=H,W", "An output's shape, if it is not evident"},
    [GIVEN_ARG] = {"arg", "NAME=V[,V...]", "A scalar or a vector"},
    [GIVEN_LOCAL_MEM] = {"local-mem", "NAME=BYTES", "The memory of a __local pointer"},
    [GIVEN_SPLIT] = {"split", "NAME", "Declare that each work-item touches only its own row"},
    [GIVEN_HALO] = {"halo", "NAME=N[,AFTER]", "Declare N more strides on each side"},
    [GIVEN_STRIDE] = {"stride", "NAME=K", "Declare K elements for each work-item along the cut"},
    [GIVEN_GROUP_STRIDE] = {"group-stride", "NAME=K", "Declare K elements for each work-group"},
    [GIVEN_OFFSET] = {"offset", "NAME=K", "Declare that the first stride is at element K"},
    [GIVEN_SUM] = {"sum", "NAME", "Declare an output of integers that the kernel only adds to"},
};

const char *given_option(given_kind kind) {
    return given_syntax[kind].option;
}

bool has_declarations(const run_request *request) {
    for (given_kind kind = GIVEN_SPLIT; kind < GIVEN_KINDS; kind++)
        if (request->given[kind])
            return true;
    return false;
}

/* In C, `x * 0,5` compiles, as x times 0. Yet a macro may be a list, so this can't be refused. */
static void warn_of_comma(const char *definition) {
    const char *equals = strchr(definition, '=');
    g_autofree char *decimal = equals ? with_decimal_point(equals + 1) : NULL;
    if (!decimal)
        return;
    g_autofree char *line = g_strdup_printf(
        "-D %s is two numbers to the compiler, not one with a decimal comma: for a decimal write "
        "%s, and for a list put a space after the comma",
        definition, decimal);
    print_line("warning: ", line);
}

/* Takes -D, -I and OpenCL's -cl- options out of the arguments. GLib would read -DN=1 as the options
 * -D, -N and so on. */
static bool take_build_options(int *argc, char **argv, GString *options, GError **error) {
    int kept = 1;
    bool ended = false;
    for (int i = 1; i < *argc; i++) {
        const char *word = argv[i];
        ended |= g_str_equal(word, "--");
        if (!ended && g_str_has_prefix(word, "-cl-")) {
            g_autofree char *quoted = g_shell_quote(word);
            g_string_append_printf(options, " %s", quoted);
            continue;
        }
        if (ended || !(g_str_has_prefix(word, "-D") || g_str_has_prefix(word, "-I"))) {
            argv[kept++] = argv[i];
            continue;
        }
        if (!word[2] && ++i == *argc)
            return FAIL_USAGE(error, "%s needs %s", word,
                              word[1] == 'D' ? "NAME=VALUE" : "a folder");
        const char *value = word[2] ? word + 2 : argv[i];
        if (word[1] == 'D')
            warn_of_comma(value);
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append_printf(options, " %.2s %s", word, quoted);
    }
    *argc = kept;
    return true;
}

static bool parse_file(run_request *request, GStrv operands, GError **error) {
    if (!operands)
        return FAIL_USAGE(error, "run needs a kernel's file; see 'clfleet run --help'");
    if (operands[1])
        return FAIL_USAGE(error,
                          "run takes one FILE.cl[:KERNEL], so '%s' is one argument too many; "
                          "each array and value needs its own option",
                          operands[1]);
    request->path = g_strdup(operands[0]);
    char *colon = strrchr(request->path, ':');
    if (colon && !strchr(colon, '/') && !g_file_test(request->path, G_FILE_TEST_EXISTS)) {
        request->kernel = g_strdup(colon + 1);
        *colon = 0;
    }
    return job_options_spare(&request->job, "kernel", request->path, error);
}

static bool has_zero(const size_t *sizes, unsigned count) {
    return !count || !sizes[0] || (count > 1 && !sizes[1]) || (count > 2 && !sizes[2]);
}

static bool parse_range(run_request *request, const char *global, const char *local,
                        const char *offset, const char *axis, GError **error) {
    if (!global)
        return FAIL_USAGE(error, "run needs the kernel's range, as in --global WIDTH,HEIGHT");
    request->dimensions = parse_sizes(global, request->global, 3);
    if (has_zero(request->global, request->dimensions))
        return FAIL_USAGE(error, "--global takes X[,Y[,Z]], whole numbers above 0, not '%s'",
                          global);
    if (local && (parse_sizes(local, request->local, 3) != request->dimensions ||
                  has_zero(request->local, request->dimensions)))
        return FAIL_USAGE(
            error, "--local takes a whole number above 0 for each of --global's %u, not '%s'",
            request->dimensions, local);
    if (offset && parse_sizes(offset, request->offset, 3) != request->dimensions)
        return FAIL_USAGE(
            error, "--global-offset takes a whole number for each of --global's %u, not '%s'",
            request->dimensions, offset);
    request->has_axis = axis != NULL;
    if (axis && (!parse_sizes(axis, &request->axis, 1) || request->axis >= request->dimensions))
        return FAIL_USAGE(error, "--axis takes a dimension of the range, from 0 to %u, not '%s'",
                          request->dimensions - 1, axis);
    return true;
}

static bool check_given(const run_request *request, GError **error) {
    for (given_kind kind = 0; kind < GIVEN_KINDS; kind++) {
        bool takes_value = strchr(given_syntax[kind].placeholder, '=');
        for (GStrv given = request->given[kind]; given && *given; given++) {
            const char *equals = strchr(*given, '=');
            if (takes_value ? !equals || equals == *given || !equals[1] : equals != NULL)
                return FAIL_USAGE(error, "--%s takes %s, not '%s'", given_option(kind),
                                  given_syntax[kind].placeholder, *given);
        }
    }
    return true;
}

bool run_request_parse(run_request *request, int argc, char **argv, GError **error) {
    g_autofree char *global = NULL;
    g_autofree char *local = NULL;
    g_autofree char *offset = NULL;
    g_autofree char *axis = NULL;
    g_auto(GStrv) operands = NULL;
    GOptionEntry entries[GIVEN_KINDS + 10] = {
        TEXT_OPTION("global", &global, "X[,Y[,Z]]", "The range, with the width first"),
        TEXT_OPTION("local", &local, "X[,Y[,Z]]", "The size of a work-group; else one is chosen"),
        TEXT_OPTION("global-offset", &offset, "X,...",
                    "The first global id, as --global; else zeros"),
        [GIVEN_KINDS + 3] =
            FLAG_OPTION("trust", &request->trust, "Take the declarations as true, without proof"),
        FLAG_OPTION("check", &request->job.check,
                    "First test the declarations against an unsplit run"),
        FLAG_OPTION("explain", &request->explain,
                    "First print what the kernel touches, and how it is split"),
        TEXT_OPTION("axis", &axis, "D", "The dimension to cut if that is safe, where 0 is x"),
        FLAG_OPTION("per-plane", &request->per_plane, "Run the kernel on each plane of a stack"),
        FLAG_OPTION("wide-index", &request->wide_index,
                    "The kernel indexes with 64 bits, so allow arrays past 2^31 elements"),
    };
    for (given_kind kind = 0; kind < GIVEN_KINDS; kind++)
        entries[3 + kind] = (GOptionEntry){.long_name = given_option(kind),
                                           .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                           .arg_data = &request->given[kind],
                                           .description = given_syntax[kind].help,
                                           .arg_description = given_syntax[kind].placeholder};
    const command_syntax syntax = {
        .operands = "FILE.cl[:KERNEL]", .summary = summary, .options = entries};
    request->build_options = g_string_new("");
    return take_build_options(&argc, argv, request->build_options, error) &&
           parse_job_arguments(&syntax, argc, argv, &request->job, &operands, error) &&
           parse_file(request, operands, error) &&
           parse_range(request, global, local, offset, axis, error) && check_given(request, error);
}

void run_request_clear(run_request *request) {
    job_options_clear(&request->job);
    g_free(request->path);
    g_free(request->kernel);
    if (request->build_options)
        g_string_free(request->build_options, TRUE);
    for (given_kind kind = 0; kind < GIVEN_KINDS; kind++)
        g_strfreev(request->given[kind]);
}
