#include "kernel/driver/driver_kernel.h"

#include "base/error.h"
#include "device/type_probe.h"
#include "kernel/files.h"
#include "runtime/job.h"
#include "source/prune.h"
#include "source/tokens.h"

#include <stdlib.h>
#include <string.h>

/* Returns the obstacle, or NULL. Drivers disagree on how to quote an option, so one that has such
 * quotes might mean something else to the analysis. */
static const char *read_source(clf_driver_source *own, const char *source, const char *text,
                               clf_error **error) {
    if (strpbrk(text, "'\\"))
        return "its build options have a single quote or a backslash";
    clf_options options;
    bool is_complete = true;
    if (clf_options_parse(&options, text, error) &&
        clf_allocated(own->flags = strdup(options.flags), error))
        own->text = clf_read_kernel(NULL, source, &options, &is_complete, error);
    clf_options_clear(&options);
    if (own->text && is_complete)
        return NULL;
    free(own->text);
    own->text = NULL;
    return *error ? clf_error_message(*error) : "a macro names a file that it includes";
}

clf_driver_source *clf_driver_source_new(const char *source, const char *options,
                                         const char *obstacle) {
    clf_driver_source *own = calloc(1, sizeof *own);
    if (!own)
        return NULL;
    own->references = 1;
    clf_error *error = NULL;
    obstacle = source ? read_source(own, source, options, &error) : obstacle;
    snprintf(own->obstacle, sizeof own->obstacle, "%s", obstacle ? obstacle : "");
    clf_error_release(error);
    return own;
}

clf_driver_source *clf_driver_source_retain(clf_driver_source *source) {
    atomic_fetch_add(&source->references, 1);
    return source;
}

void clf_driver_source_release(clf_driver_source *source) {
    if (!source || atomic_fetch_sub(&source->references, 1) > 1)
        return;
    free(source->text);
    free(source->flags);
    free(source);
}

clf_driver_kernel *clf_driver_kernel_new(clf_fleet *fleet, clf_device *lead,
                                         clf_driver_source *source, cl_program program,
                                         const char *name, cl_int *status) {
    clf_driver_kernel *kernel = malloc(sizeof *kernel);
    *status = CL_OUT_OF_HOST_MEMORY;
    clf_kernel_object *object = kernel ? clf_kernel_object_new(program, name, status) : NULL;
    if (!object) {
        free(kernel);
        return NULL;
    }
    clf_key key = clf_key_add(clf_key_add((clf_key){0}, source->text ? source->text : ""), name);
    *kernel = (clf_driver_kernel){1,
                                  fleet,
                                  lead,
                                  name,
                                  clf_driver_source_retain(source),
                                  object,
                                  key.low,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    return kernel;
}

clf_driver_kernel *clf_driver_kernel_retain(clf_driver_kernel *kernel) {
    atomic_fetch_add(&kernel->references, 1);
    return kernel;
}

void clf_driver_kernel_release(clf_driver_kernel *kernel) {
    if (atomic_fetch_sub(&kernel->references, 1) > 1)
        return;
    clf_kernel_release(kernel->analysed);
    clf_kernel_object_free(kernel->object);
    clf_driver_source_release(kernel->source);
    free(kernel->obstacle);
    free(kernel);
}

/* Code that leaves out barriers within a warp must make its local memory volatile. */
static void scan(clf_driver_kernel *kernel) {
    const clf_driver_source *source = kernel->source;
    char *text = source->text ? strdup(source->text) : NULL;
    clf_token *tokens =
        text && clf_prune(text, kernel->name, NULL) ? clf_tokenise(text, NULL) : NULL;
    bool has_printf = false, has_volatile = false, has_local = false, has_sub_groups = false;
    for (const clf_token *token = tokens; token && (++token)->kind != CLF_TOKEN_END;) {
        has_printf |= clf_token_is(token, "printf");
        has_volatile |= clf_token_is(token, "volatile");
        has_local |= clf_token_is(token, "local") || clf_token_is(token, "__local");
        has_sub_groups |=
            memmem(token->text, token->length, "sub_group", strlen("sub_group")) != NULL;
    }
    kernel->may_need_lockstep = (has_volatile && has_local) || has_sub_groups;
    const char *standard = tokens ? strstr(source->flags, "-cl-std=") : NULL;
    kernel->may_have_side_effects =
        !tokens || has_printf ||
        (standard && strncmp(standard, "-cl-std=CL1.", strlen("-cl-std=CL1.")) != 0);
    free(tokens);
    free(text);
}

void clf_driver_kernel_scan(clf_driver_kernel *kernel) {
    if (kernel->is_scanned)
        return;
    pthread_mutex_lock(&kernel->lock);
    if (!kernel->is_scanned)
        scan(kernel);
    kernel->is_scanned = true;
    pthread_mutex_unlock(&kernel->lock);
}

/* To resolve a typedef would take another build. A buffer has no type here, and a value comes with
 * its size. */
static clf_signature *describe(const clf_driver_kernel *kernel, const clf_driver_call *call,
                               clf_error **error) {
    clf_signature *signature =
        clf_kernel_object_describe(kernel->object, kernel->lead, kernel->source->text, error);
    for (unsigned i = 0; signature && i < signature->count; i++) {
        clf_parameter *parameter = &signature->parameters[i];
        if (!clf_resolve_by_name(parameter) && parameter->kind == CLF_PARAMETER_VALUE)
            parameter->size = call->arguments[i].size;
    }
    return signature;
}

static void analyse(clf_driver_kernel *kernel, const clf_driver_call *call) {
    const clf_driver_source *source = kernel->source;
    clf_error *error = NULL;
    clf_signature *signature = source->text ? describe(kernel, call, &error) : NULL;
    clf_kernel *made = signature ? clf_kernel_from_signature(kernel->fleet, source->text,
                                                             source->flags, signature, &error)
                                 : NULL;
    if (made && made->slices.count) {
        kernel->analysed = made;
        return;
    }
    const char *obstacle = made    ? made->slices.obstacle
                           : error ? clf_error_message(error)
                                   : source->obstacle;
    if (asprintf(&kernel->obstacle, "it can't be analysed: %s", obstacle) < 0)
        kernel->obstacle = NULL;
    clf_kernel_release(made);
    clf_error_release(error);
}

void clf_driver_kernel_analyse(clf_driver_kernel *kernel, const clf_driver_call *call) {
    if (kernel->is_analysed)
        return;
    pthread_mutex_lock(&kernel->lock);
    if (!kernel->is_analysed)
        analyse(kernel, call);
    kernel->is_analysed = true;
    pthread_mutex_unlock(&kernel->lock);
}

void clf_driver_kernel_time(clf_driver_kernel *kernel, const clf_job *job, double items) {
    double seconds = 0;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        seconds += job->devices[i].busy_seconds;
    if (!job->error)
        atomic_store_explicit(&kernel->seconds_per_item, seconds / items, memory_order_relaxed);
}
