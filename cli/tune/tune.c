/* clfleet tune: built-in operations by name, or what `run` or `filter` would do. */
#include "commands.h"
#include "filter/filter.h"
#include "filter/projection.h"
#include "numbers.h"
#include "run/run.h"
#include "tune/lists.h"
#include "tune/results.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_tuner, clf_tuner_release)

static const char summary[] =
    "Finds the fastest way to run something on each selected device, and stores it.\n"
    "Later runs use it by themselves. A variant whose output differs is rejected.\n"
    "\n"
    "  clfleet tune                        All the built-in operations, in common cases\n"
    "  clfleet tune gaussian stats         Only those. Most of filter's steps are such\n"
    "  clfleet tune filter IN OUT STEP...  Those steps, for the type and size of IN\n"
    "  clfleet tune FILE.cl[:KERNEL] ...   Your kernel, with the arguments of clfleet run\n"
    "\n"
    "For your kernel it searches the local size, if none is given and the kernel\n"
    "can't tell, and each list of values such as -D UNROLL=1,2,4. A comma in brackets\n"
    "or after a backslash is part of a value. No output file is written.";

typedef struct {
    double budget, tolerance; /* A budget of 0 means the library's default. */
    gboolean as_json;
} tune_options;

static clf_tuner *new_tuner(const tune_options *options, clf_fleet *fleet, clf_error **cause) {
    clf_tuner *tuner = clf_tuner_new(fleet, cause);
    if (options->budget > 0)
        clf_tuner_budget(tuner, options->budget);
    clf_tuner_tolerance(tuner, options->tolerance);
    return tuner;
}

/* Takes ownership of `cause`, which is any error from setting the tuner up. */
static bool run_tuner(const tune_options *options, clf_tuner *tuner, clf_fleet *fleet,
                      const pipeline *job, clf_error *cause, GError **error) {
    if (!cause && show_tuning(tuner, fleet, options->as_json, &cause))
        return true;
    pipeline_explain(job, cause, error);
    return false;
}

static void warn_of_unused(const job_options *job) {
    if (job->report || job->trace || job->tile)
        print_line("warning: ", "--tile, --report and --trace do nothing while tuning");
}

static bool tune_operations(const tune_options *options, const command_syntax *syntax, int argc,
                            char **argv, GError **error) {
    g_auto(job_options) devices = {0};
    g_auto(GStrv) names = NULL;
    g_autoptr(clf_fleet) fleet = parse_arguments(syntax, argc, argv, &devices.fleet, &names, error)
                                     ? open_fleet(&devices.fleet, error)
                                     : NULL;
    if (!fleet)
        return false;
    if (names && g_str_equal(names[0], "filter"))
        return FAIL_USAGE(error, "put the options after 'filter', as in 'clfleet tune filter IN "
                                 "OUT STEP... --devices cpu'");
    clf_error *cause = NULL;
    g_autoptr(clf_tuner) tuner = new_tuner(options, fleet, &cause);
    if (!names)
        clf_tuner_add_operation(tuner, NULL);
    for (GStrv name = names; name && *name; name++)
        clf_tuner_add_operation(tuner, *name);
    return run_tuner(options, tuner, fleet, &(pipeline){.options = &devices}, cause, error);
}

/* The tuner uses only the arrays' types and shapes, so nothing is read or written. */
static bool add_chain(clf_tuner *tuner, clf_fleet *fleet, const filter_request *steps,
                      const image_layout *from, const image_layout *to, clf_error **cause,
                      GError **error) {
    pipeline_file input = {.source = &(image_reader){.layout = *from}};
    pipeline_file output = {.sink = &(image_writer){.layout = *to}};
    g_auto(filter_chain) made = {0};
    if (!filter_chain_make(&made, steps, fleet, &input, &output, NULL, cause, error))
        return false;
    clf_tuner_add_chain(tuner, made.chain, made.src, made.dst);
    return true;
}

static bool add_steps(clf_tuner *tuner, const filter_files *files, const filter_request *request,
                      clf_error **cause, GError **error) {
    const image_layout *input = &files->input->reader->layout;
    const image_layout *output = &files->output->writer->layout;
    for (const filter_step *step = request->steps; step < request->steps + request->step_count;
         step++)
        if (step->kind->launch || step->kind->resizes)
            return FAIL_USAGE(
                error, "'%s' has nothing to tune; give the steps before it, or those after it",
                step->text);
    projection_plan plan;
    if (!projection_find(&plan, request, input, output->type))
        return add_chain(tuner, files->fleet, request, input, output, cause, error);
    bool has_earlier = plan.before.step_count || plan.before.gray;
    if (!has_earlier && !plan.after.step_count)
        return FAIL_USAGE(error, "'%s' runs on the host, so it has nothing to tune",
                          request->steps[0].text);
    return (!has_earlier ||
            add_chain(tuner, files->fleet, &plan.before, input, &plan.stack, cause, error)) &&
           (!plan.after.step_count ||
            add_chain(tuner, files->fleet, &plan.after, &plan.flat, output, cause, error));
}

static bool tune_filter(const tune_options *options, int argc, char **argv, GError **error) {
    g_auto(filter_request) request = {0};
    if (!filter_request_parse(&request, argc, argv, error))
        return false;
    if (request.has_folder)
        return FAIL_USAGE(error, "tune takes one input and one output, and '%s' is a folder",
                          request.output);
    warn_of_unused(&request.job);
    g_auto(pipeline) job = {.options = &request.job};
    g_auto(filter_files) files = {0};
    if (!filter_files_open(&files, &request, &job, error))
        return false;
    clf_error *cause = NULL;
    g_autoptr(clf_tuner) tuner = new_tuner(options, files.fleet, &cause);
    if (!add_steps(tuner, &files, &request, &cause, error)) {
        clf_error_release(cause);
        return false;
    }
    return run_tuner(options, tuner, files.fleet, &job, cause, error);
}

/* Parsing reorders the words, so it gets a copy of the array. */
static bool parse_run(run_request *request, const GPtrArray *words, GError **error) {
    g_autofree char **argv = g_new0(char *, words->len + 1);
    memcpy(argv, words->pdata, words->len * sizeof *argv);
    return run_request_parse(request, (int)words->len, argv, error);
}

/* What is tuned is the kernel as later runs will load it: with the source's own defaults for the
 * listed macros if it has them, and otherwise with the first values. */
static clf_kernel *load_kernel(clf_fleet *fleet, const run_request *request,
                               const macro_lists *lists, GError **error) {
    clf_error *cause = NULL;
    clf_kernel *kernel = clf_kernel_from_file(fleet, request->path, request->kernel,
                                              request->build_options->str, &cause);
    g_auto(run_request) firsts = {0};
    if (!kernel && clf_error_code(cause) == CLF_ERROR_BUILD && lists->macros->len &&
        parse_run(&firsts, lists->with_first, error)) {
        g_clear_pointer(&cause, clf_error_release);
        kernel = clf_kernel_from_file(fleet, request->path, request->kernel,
                                      firsts.build_options->str, &cause);
        g_autofree char *line = g_strconcat("the kernel does not build without its macros, so the "
                                            "results serve later runs that have",
                                            lists->firsts->str, NULL);
        if (kernel)
            print_line("warning: ", line);
    }
    if (!kernel)
        adopt_failure(error, cause);
    return kernel;
}

static bool tune_kernel(const tune_options *options, int argc, char **argv, GError **error) {
    g_auto(macro_lists) lists = {0};
    g_auto(run_request) request = {0};
    if (!macro_lists_parse(&lists, argc, argv, error) || !parse_run(&request, lists.without, error))
        return false;
    if (!request.given[GIVEN_OUT] && !request.given[GIVEN_INOUT])
        return FAIL_USAGE(error, "tune needs an --out or --inout, by which to judge the variants");
    if (request.explain && options->as_json)
        return FAIL_USAGE(error, "--explain prints text, so it can't go with --json");
    warn_of_unused(&request.job);
    g_auto(pipeline) job = {.options = &request.job};
    g_autoptr(clf_fleet) fleet = open_fleet(&request.job.fleet, error);
    g_autoptr(clf_kernel) kernel = fleet ? load_kernel(fleet, &request, &lists, error) : NULL;
    clf_error *cause = NULL;
    g_autoptr(clf_launch) launch =
        kernel ? run_launch_new(&request, &job, fleet, kernel, &cause, error) : NULL;
    if (!launch)
        return false;
    if (request.job.check && !cause)
        clf_launch_check(launch, &cause);
    g_autoptr(clf_tuner) tuner = new_tuner(options, fleet, &cause);
    clf_tuner_add_launch(tuner, launch);
    for (guint i = 0; i < lists.macros->len; i++)
        clf_tuner_try(tuner, g_ptr_array_index(lists.macros, i),
                      g_ptr_array_index(lists.values, i));
    return run_tuner(options, tuner, fleet, &job, cause, error);
}

static bool has_word(int argc, char **argv, const char *pattern) {
    for (int i = 1; i < argc; i++)
        if (g_regex_match_simple(pattern, argv[i], G_REGEX_RAW, 0))
            return true;
    return false;
}

/* Takes out the options that are tune's own, and leaves the rest to the parser of `filter` or
 * `run`. */
static bool take_own(const GOptionEntry *entries, int *argc, char **argv, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) cause = NULL;
    return g_option_context_parse(context, argc, &argv, &cause) ||
           FAIL_USAGE(error, "%s; see 'clfleet tune --help'", cause->message);
}

bool command_tune(int argc, char **argv, GError **error) {
    tune_options options = {0};
    g_autofree char *budget = NULL;
    g_autofree char *tolerance = NULL;
    const GOptionEntry entries[] = {
        TEXT_OPTION("budget", &budget, "SECONDS", "The time for all of it; else 60"),
        TEXT_OPTION("tolerance", &tolerance, "X",
                    "Let your kernel's floats differ by X times the largest; else no bit may"),
        JSON_OPTION(&options.as_json),
        G_OPTION_ENTRY_NULL,
    };
    if (!take_own(entries, &argc, argv, error))
        return false;
    if ((budget && !check_no_comma("--budget", budget, error)) ||
        (tolerance && !check_no_comma("--tolerance", tolerance, error)))
        return false;
    if (budget && (!parse_reals(budget, &options.budget, 1) || options.budget <= 0))
        return FAIL_USAGE(error, "--budget takes a number of seconds above 0, not '%s'", budget);
    if (tolerance && !parse_reals(tolerance, &options.tolerance, 1))
        return FAIL_USAGE(error, "--tolerance takes a number such as 1e-6, not '%s'", tolerance);

    bool wants_help = has_word(argc, argv, "^(--help|-h)$");
    bool is_filter = argc > 1 && g_str_equal(argv[1], "filter");
    bool is_run = argc > 1 && g_str_equal(argv[1], "run");
    if (is_filter || is_run)
        argv[1] = argv[0];
    if (is_filter && !wants_help)
        return tune_filter(&options, argc - 1, argv + 1, error);
    if (!wants_help && (is_run || has_word(argc, argv, "^--global|\\.cl(:|$)")))
        return tune_kernel(&options, argc - is_run, argv + is_run, error);
    const command_syntax syntax = {
        .operands = "[OPERATION...]", .summary = summary, .options = entries};
    char *help[] = {argv[0], "--help", NULL};
    return tune_operations(&options, &syntax, wants_help ? 2 : argc, wants_help ? help : argv,
                           error);
}
