/* clfleet filter: one job, from a file's reader to another's writer. */
#include "commands.h"
#include "filter_request.h"
#include "pipeline.h"

bool command_filter(int argc, char **argv, GError **error) {
    g_auto(filter_request) request = {0};
    if (!filter_request_parse(&request, argc, argv, error))
        return false;
    g_auto(pipeline) job = {.options = &request.job};
    pipeline_file *input = pipeline_read(&job, request.input, request.channels_last, error);
    if (!input)
        return false;
    image_layout layout = input->reader->layout;
    layout.type = request.has_type ? request.type : layout.type;
    pipeline_file *output = pipeline_write(&job, request.output, &layout, error);
    g_autoptr(clf_fleet) fleet = output ? open_fleet(&request.job.fleet, error) : NULL;
    if (!fleet)
        return false;

    double sigma[CLF_MAX_AXES] = {0};
    sigma[layout.is_stack] = sigma[layout.is_stack + 1] = request.sigma;
    clf_error *cause = NULL;
    g_autoptr(clf_array) src = pipeline_array(input, fleet, &cause);
    g_autoptr(clf_array) dst = pipeline_array(output, fleet, &cause);
    g_autoptr(clf_launch) launch = clf_gaussian(src, dst, sigma, request.border, &cause);
    return pipeline_run(&job, fleet, launch, cause, error);
}
