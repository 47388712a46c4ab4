/* clfleet run: a user's kernel, from files to files. */
#include "run/run.h"

#include "commands.h"
#include "run/layout.h"

typedef struct {
    const run_request *request;
    pipeline *job;
    clf_fleet *fleet;
    const clf_kernel *kernel;
    clf_launch *launch;
    const GArray *parameters;
    GArray *inputs;
    clf_error *cause;
} binder;

/* The library would refuse these too, but does not know the file's name. */
static bool check_type(const run_parameter *parameter, const pipeline_file *file, GError **error) {
    const image_layout *layout = &file->reader->layout;
    size_t shape[IMAGE_MAX_AXES];
    size_t last = shape[image_shape(layout, shape) - 1];
    if (parameter->has_type && parameter->type != layout->type)
        return FAIL_USAGE(error, "`%s` points to %s, which takes %s, but '%s' holds %s",
                          parameter->name, parameter->type_name, clf_type_name(parameter->type),
                          file->path, clf_type_name(layout->type));
    if (parameter->size && last * clf_type_size(layout->type) % parameter->size)
        return FAIL_USAGE(error,
                          "`%s` points to %s, of %zu bytes, but the last axis of '%s' is %zu of "
                          "%s, which is not a whole number of them",
                          parameter->name, parameter->type_name, parameter->size, file->path, last,
                          clf_type_name(layout->type));
    return true;
}

static const image_layout *input_of(const binder *b, const run_parameter *parameter) {
    for (guint i = 0; i < b->inputs->len; i++)
        if (g_array_index(b->inputs, run_input, i).parameter == parameter)
            return g_array_index(b->inputs, run_input, i).layout;
    return NULL;
}

/* Gives the file to its parameter, and to those that are the same buffer. */
static void give_file(binder *b, const run_parameter *parameter, pipeline_file *file) {
    g_autoptr(clf_array) array = pipeline_array(file, b->fleet, &b->cause);
    for (guint i = 0; i < b->parameters->len; i++) {
        const run_parameter *each = &g_array_index(b->parameters, run_parameter, i);
        if (each->owner != parameter->owner)
            continue;
        if (file->reader)
            clf_launch_in(b->launch, each->position, array);
        else
            clf_launch_out(b->launch, each->position, array);
    }
}

static bool bind_inputs(binder *b, given_kind kind, GError **error) {
    for (GStrv given = b->request->given[kind]; given && *given; given++) {
        unsigned index;
        if (!find_parameter(b->kernel, *given, &index, error))
            return false;
        const run_parameter *parameter = &g_array_index(b->parameters, run_parameter, index);
        pipeline_file *file = pipeline_read(b->job, parameter->given[kind], false, error);
        if (!file || !check_type(parameter, file, error))
            return false;
        give_file(b, parameter, file);
        g_array_append_vals(b->inputs, &(run_input){parameter, &file->reader->layout}, 1);
    }
    return true;
}

/* The largest stack so far gives the number, or there are 0. A colour image has three axes too, and
 * is no stack. */
static size_t count_planes(const binder *b) {
    size_t planes = 0, most = 0;
    for (guint i = 0; b->job->files && i < b->job->files->len; i++) {
        const pipeline_file *file = g_ptr_array_index(b->job->files, i);
        const image_layout *layout = file->reader ? &file->reader->layout : &file->writer->layout;
        size_t pixels = layout->is_stack ? image_rows(layout) * layout->width : 0;
        planes = pixels > most ? layout->planes : planes;
        most = MAX(most, pixels);
    }
    return planes;
}

static bool bind_output(binder *b, const run_parameter *parameter, GError **error) {
    const char *path = parameter->given[parameter->given[GIVEN_OUT] ? GIVEN_OUT : GIVEN_INOUT];
    if (!path)
        return true;
    const image_layout *own = input_of(b, parameter);
    image_layout layout = own ? *own : (image_layout){0};
    const run_output output = {parameter, b->launch, count_planes(b)};
    if (!own && !choose_layout(b->request, &output, b->inputs, &layout, error))
        return false;
    layout.values = VALUES_CHANGED;
    pipeline_file *file = pipeline_write(b->job, path, &layout, error);
    if (file)
        give_file(b, parameter, file);
    return file != NULL;
}

static bool set_planes(const binder *b, GError **error) {
    size_t planes = count_planes(b);
    clf_launch_per_plane(b->launch, planes);
    return planes || FAIL_USAGE(error, "--per-plane needs a stack, and no file here is one");
}

static void print_explanation(binder *b) {
    char *text = clf_launch_explain(b->launch, &b->cause);
    if (!text)
        return;
    fputs(text, stdout);
    fflush(stdout);
    free(text);
}

static bool bind_all(binder *b, GError **error) {
    const run_request *request = b->request;
    clf_launch_global_offset(b->launch, request->offset);
    if (request->has_axis)
        clf_launch_axis(b->launch, (unsigned)request->axis);
    if (request->wide_index)
        clf_launch_wide_index(b->launch);
    if (request->trust)
        clf_launch_trust(b->launch);
    bool ok = bind_inputs(b, GIVEN_IN, error) && bind_inputs(b, GIVEN_INOUT, error);
    for (guint i = 0; ok && i < b->parameters->len; i++)
        ok = apply_parameter(&g_array_index(b->parameters, run_parameter, i), b->launch, error);
    /* Outputs come last, since their shapes can depend on any value. */
    for (guint i = 0; ok && i < b->parameters->len; i++)
        ok = bind_output(b, &g_array_index(b->parameters, run_parameter, i), error);
    if (ok && !b->job->has_output)
        print_line("warning: ", "there is no --out or --inout, so no file will be written");
    return ok && (!request->per_plane || set_planes(b, error));
}

clf_launch *run_launch_new(run_request *request, pipeline *job, clf_fleet *fleet,
                           clf_kernel *kernel, clf_error **cause, GError **error) {
    g_autoptr(clf_launch) launch =
        clf_launch_new(kernel, request->dimensions, request->global, cause);
    if (!launch) {
        adopt_failure(error, g_steal_pointer(cause));
        return NULL;
    }
    if (request->local[0])
        clf_launch_local(launch, request->local);
    else
        clf_kernel_required_local(kernel, request->local);
    g_autoptr(GArray) parameters = match_parameters(request, kernel, error);
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(run_input));
    binder b = {request, job, fleet, kernel, launch, parameters, inputs, NULL};
    if (!parameters || !bind_all(&b, error)) {
        clf_error_release(b.cause);
        return NULL;
    }
    if (request->explain && !b.cause)
        print_explanation(&b);
    *cause = b.cause;
    return g_steal_pointer(&launch);
}

bool command_run(int argc, char **argv, GError **error) {
    g_auto(run_request) request = {0};
    if (!run_request_parse(&request, argc, argv, error))
        return false;
    output_explain_crash(
        "clfleet: a kernel crashed, as one does when its data gives an index outside "
        "an array, or a trusted declaration is wrong. --check tests those\n");
    g_auto(pipeline) job = {.options = &request.job};
    g_autoptr(clf_fleet) fleet = open_fleet(&request.job.fleet, error);
    if (!fleet)
        return false;
    clf_error *cause = NULL;
    g_autoptr(clf_kernel) kernel = clf_kernel_from_file(fleet, request.path, request.kernel,
                                                        request.build_options->str, &cause);
    g_autoptr(clf_launch) launch = run_launch_new(&request, &job, fleet, kernel, &cause, error);
    return launch && pipeline_run(&job, fleet, launch, cause, error);
}
