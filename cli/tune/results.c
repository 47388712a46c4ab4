#include "tune/results.h"

#include "files/output.h"
#include "json.h"
#include "progress.h"

#define ROW "%-6s %-40s %10s %10s %6s %5s  %s\n"

typedef struct {
    clf_fleet *fleet;
    json_t *results;  /* NULL unless JSON is wanted. */
    json_t *rejected; /* The current subject's rejected variants. */
    progress_bar bar;
    unsigned rows, stored, cut_short;
} view;

static void print_heading(const view *v) {
    for (unsigned i = 0; i < clf_fleet_device_count(v->fleet); i++)
        if (clf_device_selected(clf_fleet_device(v->fleet, i)))
            printf("Device %u: %s\n", i, clf_device_name(clf_fleet_device(v->fleet, i)));
    printf("\n" ROW, "Device", "Subject", "Before, ms", "After, ms", "Gain", "Tried", "Outcome");
}

static const char *outcome_of(const clf_tune_event *event) {
    return event->kind == CLF_TUNE_STORED ? "stored"
           : event->kind == CLF_TUNE_KEPT ? "kept"
                                          : "skipped";
}

static void print_row(const view *v, const clf_tune_event *event) {
    char device[16], before[32] = "", after[32] = "", gain[32] = "", tried[16] = "";
    snprintf(device, sizeof device, "%u", event->device);
    if (event->kind != CLF_TUNE_SKIPPED) {
        snprintf(before, sizeof before, "%.3f", 1e3 * event->seconds_before);
        snprintf(after, sizeof after, "%.3f", 1e3 * event->seconds_after);
        snprintf(gain, sizeof gain, "%.2fx", event->seconds_before / event->seconds_after);
        snprintf(tried, sizeof tried, "%u%s", event->tried, event->is_cut_short ? "*" : " ");
    }
    g_autofree char *outcome =
        g_strconcat(outcome_of(event), ": ", event->variant, event->note, NULL);
    if (!v->rows)
        print_heading(v);
    printf(ROW, device, event->subject, before, after, gain, tried, outcome);
    fflush(stdout);
}

static void add_result(view *v, const clf_tune_event *event) {
    json_t *result =
        json_pack("{si so ss so so si sb so}", "device", (int)event->device, "subject",
                  json_text(event->subject), "outcome", outcome_of(event), "variant",
                  json_text(event->variant), "note", json_text(event->note), "tried",
                  (int)event->tried, "cut_short", event->is_cut_short, "rejected", v->rejected);
    v->rejected = json_array();
    if (event->kind != CLF_TUNE_SKIPPED) {
        json_object_set_new(result, "before_s", json_real(event->seconds_before));
        json_object_set_new(result, "after_s", json_real(event->seconds_after));
    }
    json_array_append_new(v->results, result);
}

static void show_rejection(const view *v, const clf_tune_event *event) {
    g_autofree char *line =
        g_strdup_printf("%s, on device %u: %s", event->variant, event->device, event->note);
    print_line("rejected ", line);
    if (v->results)
        json_array_append_new(v->rejected,
                              json_pack("{so so}", "variant", json_text(event->variant), "reason",
                                        json_text(event->note)));
}

/* On a CPU, a variant that reaches outside its memory ends the process. */
static void expect_crash(const clf_tune_event *event) {
    static char line[512];
    snprintf(line, sizeof line,
             "clfleet: a kernel crashed while '%.300s' was being tried, as one does when it "
             "reaches outside an array\n",
             event->variant);
    output_explain_crash(line);
}

static bool listen(void *user, const clf_tune_event *event) {
    view *v = user;
    if (event->kind == CLF_TUNE_TRYING) {
        expect_crash(event);
        progress_describe(&v->bar, event->progress, event->subject);
        return true;
    }
    progress_end(&v->bar);
    if (event->kind == CLF_TUNE_REJECTED) {
        show_rejection(v, event);
        return true;
    }
    if (v->results)
        add_result(v, event);
    else
        print_row(v, event);
    v->rows++;
    v->stored += event->kind == CLF_TUNE_STORED;
    v->cut_short += event->is_cut_short;
    return true;
}

static void print_warning(void *user, const char *message) {
    if (user)
        progress_end(user);
    print_line("warning: ", message);
}

static void print_ending(const view *v) {
    if (v->stored)
        printf("\nStored %u of %u. Later runs use that by themselves.\n", v->stored, v->rows);
    else
        puts("\nNothing was clearly faster, so nothing was stored.");
    if (v->cut_short)
        printf("* Time ran out for %u. Run it again, or with a larger --budget, to try more.\n",
               v->cut_short);
}

bool show_tuning(clf_tuner *tuner, clf_fleet *fleet, bool as_json, clf_error **cause) {
    view v = {fleet, .results = as_json ? json_array() : NULL, .rejected = json_array()};
    clf_fleet_on_warning(fleet, print_warning, &v.bar);
    clf_tuner_on_event(tuner, listen, &v);
    progress_start(&v.bar);
    bool ok = clf_tuner_run(tuner, cause);
    progress_end(&v.bar);
    clf_fleet_on_warning(fleet, print_warning, NULL);
    g_autoptr(json_t) all = json_pack("{si so?}", "version", 1, "results", v.results);
    json_decref(v.rejected);
    if (ok && as_json)
        print_json(all);
    else if (ok)
        print_ending(&v);
    return ok;
}
