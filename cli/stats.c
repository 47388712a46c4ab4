/* clfleet stats: one job over a file's reader, and a second for a histogram. */
#include "commands.h"
#include "files/no_data.h"
#include "pipeline.h"
#include "ranks/ranks.h"
#include "stats_print.h"

#include <math.h>

#define WANTED                                                                                     \
    (CLF_STAT_MIN | CLF_STAT_MAX | CLF_STAT_ARGMIN | CLF_STAT_ARGMAX | CLF_STAT_SUM |              \
     CLF_STAT_MEAN | CLF_STAT_STD)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_summary, clf_summary_release)

static const char description[] =
    "Prints the count, min, max, argmin, argmax, sum, mean and standard deviation of all the\n"
    "values in IN, which does not have to fit in memory. They mean what they do in NumPy.\n"
    "\n"
    "Example: clfleet stats cells.tif --histogram 16";

typedef struct {
    job_options job;
    GStrv operands;
    gboolean json, skips_nan;
    guint64 bins; /* Or 0. */
} stats_request;

static void stats_request_clear(stats_request *request) {
    job_options_clear(&request->job);
    g_strfreev(request->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stats_request, stats_request_clear)

static bool parse(stats_request *request, int argc, char **argv, GError **error) {
    g_autofree char *bins = NULL;
    const GOptionEntry entries[] = {
        JSON_OPTION(&request->json),
        FLAG_OPTION("skip-nan", &request->skips_nan, "Leave NaN out; otherwise it wins"),
        TEXT_OPTION("histogram", &bins, "BINS", "Also count into equal bins, from min to max"),
        G_OPTION_ENTRY_NULL,
    };
    const command_syntax syntax = {.operands = "IN", .summary = description, .options = entries};
    if (!parse_image_arguments(&syntax, argc, argv, &request->job, &request->operands, error))
        return false;
    if (!request->operands)
        return FAIL_USAGE(error, "stats needs an input, as in 'clfleet stats in.tif'");
    if (request->operands[1])
        return FAIL_USAGE(error, "stats takes one input, so '%s' is one argument too many",
                          request->operands[1]);
    return !bins || g_ascii_string_to_unsigned(bins, 10, 1, CLF_MAX_BINS, &request->bins, NULL) ||
           FAIL_USAGE(error, "--histogram takes a number of bins from 1 to %d, not '%s'",
                      CLF_MAX_BINS, bins);
}

static bool choose_edges(const stats_results *results, double *edges, GError **error) {
    /* With no values there is no min or max, and NumPy's bins then span 0 to 1. */
    double low = 0, high = 1;
    bool has_values = clf_summary_get(results->summary, CLF_STAT_MIN, CLF_F64, &low, NULL) &&
                      clf_summary_get(results->summary, CLF_STAT_MAX, CLF_F64, &high, NULL);
    if (isnan(low))
        return FAIL(error, "the input has NaN, so a histogram needs --skip-nan");
    clf_error *cause = NULL;
    if (clf_histogram_edges(has_values ? results->type : CLF_F64, low, high, results->bins, edges,
                            &cause))
        return true;
    set_failure(error, STATUS_FAILED, "%s", clf_error_message(cause));
    clf_error_release(cause);
    return false;
}

static bool count_and_print(const stats_request *request, pipeline *job, clf_fleet *fleet,
                            const clf_array *src, stats_results results, GError **error) {
    g_autofree double *edges = g_new(double, results.bins + 1);
    g_autofree uint64_t *counts = g_new(uint64_t, results.bins);
    if (results.bins) {
        if (!choose_edges(&results, edges, error))
            return false;
        clf_error *cause = NULL;
        g_autoptr(clf_array) dst = clf_array_wrap(fleet, counts, CLF_U64, 1, &results.bins, &cause);
        g_autoptr(clf_launch) launch = clf_histogram(src, dst, edges, &cause);
        if (!pipeline_submit(job, fleet, launch, cause, error))
            return false;
    }
    results.edges = edges;
    results.counts = counts;
    return !is_first_rank() || print_stats(&results, request->json, error);
}

bool command_stats(int argc, char **argv, GError **error) {
    g_auto(stats_request) request = {0};
    if (!parse(&request, argc, argv, error))
        return false;
    g_auto(pipeline) job = {.options = &request.job};
    pipeline_file *input = pipeline_read(&job, request.operands[0], false, error);
    g_autoptr(clf_fleet) fleet = input ? open_fleet(&request.job.fleet, error) : NULL;
    if (!fleet)
        return false;

    const image_layout *layout = &input->reader->layout;
    g_autoptr(image_reader) floats = has_missing(layout) ? no_data_as_nan(input->reader) : NULL;
    if (floats)
        input->source = floats;
    input->progress = &job.progress;
    clf_error *cause = NULL;
    g_autoptr(clf_array) src = pipeline_array(input, fleet, &cause);
    clf_skip skip = request.skips_nan || floats ? CLF_SKIP_NAN : CLF_SKIP_NOTHING;
    g_autoptr(clf_launch) launch = clf_summarize(src, WANTED, skip, &cause);
    g_autoptr(clf_summary) summary =
        pipeline_submit(&job, fleet, launch, cause, error) ? pipeline_summary(&job, error) : NULL;
    stats_results results = {.summary = summary,
                             .type = layout->type,
                             .is_empty = !image_rows(layout) || !image_row_bytes(layout),
                             .bins = request.bins};
    bool ok = summary && count_and_print(&request, &job, fleet, src, results, error);
    return pipeline_finish(&job, fleet, ok, error);
}
