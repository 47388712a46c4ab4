#include "runtime/compiler.h"

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/built.h"
#include "runtime/log.h"

#include <stdlib.h>

#define MAX_IDLE_LAUNCHES 2
#define MAX_IDLE_ARGUMENTS 16

/* PoCL makes a kernel's machine code only at its first launch, so a CPU's kernels are launched once
 * with arguments that are all zeros. */
typedef struct {
    const char *kernel;
    size_t group;
    unsigned argument_count;
    size_t argument_sizes[MAX_IDLE_ARGUMENTS];
} idle_launch;

typedef struct request {
    struct request *next;
    clf_device *device;
    clf_key key;
    clf_program_source source; /* It owns the text, until it has been built. */
    idle_launch launches[MAX_IDLE_LAUNCHES];
} request;

struct clf_compiler {
    clf_fleet *fleet;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards what follows. No other is taken under it. */
    pthread_cond_t changed;
    request *first, **end; /* Every request so far, so that one that fails is not repeated. */
    request *due;          /* The first that is not done, or NULL. */
    bool has_thread, is_closing;
};

struct clf_compiler *clf_compiler_open(clf_fleet *fleet) {
    struct clf_compiler *compiler = malloc(sizeof *compiler);
    if (compiler)
        *compiler = (struct clf_compiler){.fleet = fleet,
                                          .lock = PTHREAD_MUTEX_INITIALIZER,
                                          .changed = PTHREAD_COND_INITIALIZER,
                                          .end = &compiler->first};
    return compiler;
}

static bool launch_idly(const idle_launch *launch, cl_program program, clf_lane *lane,
                        clf_error **error) {
    static const clf_pass zeros;
    clf_kernel_argument arguments[MAX_IDLE_ARGUMENTS];
    for (unsigned i = 0; i < launch->argument_count; i++)
        arguments[i] = (clf_kernel_argument){zeros.frame, launch->argument_sizes[i]};
    const clf_grid grid = {1, {launch->group}, {launch->group}, {0}};
    return clf_lane_open(lane, error) &&
           clf_lane_launch(lane, program, launch->kernel, &grid, arguments, launch->argument_count,
                           error) &&
           clf_lane_finish(lane, error);
}

/* Jobs find the program only once it is ready to run. */
static bool prime(const void *user, cl_program program, clf_error **error) {
    const request *asked = user;
    clf_lane lane = {.device = asked->device, .role = CLF_ROLE_TILES};
    bool ok = true;
    for (unsigned i = 0; ok && i < MAX_IDLE_LAUNCHES && asked->launches[i].kernel; i++)
        ok = launch_idly(&asked->launches[i], program, &lane, error);
    clf_lane_close(&lane);
    return ok;
}

static void build(clf_fleet *fleet, request *asked) {
    clf_error *error = NULL;
    double began = clf_now();
    if (clf_program_get_primed(asked->device, &asked->source, prime, asked, &error))
        CLF_LOG(fleet, CLF_LOG_INFO, "device %u built a program in the background in %.3g s",
                asked->device->index, clf_now() - began);
    else
        CLF_LOG(fleet, CLF_LOG_INFO, "a build in the background failed: %s",
                clf_error_message(error));
    clf_error_release(error);
    free((char *)asked->source.text);
    asked->source.text = NULL;
}

static void *work(void *argument) {
    struct clf_compiler *compiler = argument;
    pthread_mutex_lock(&compiler->lock);
    while (!compiler->is_closing) {
        request *due = compiler->due;
        if (!due) {
            pthread_cond_wait(&compiler->changed, &compiler->lock);
            continue;
        }
        pthread_mutex_unlock(&compiler->lock);
        build(compiler->fleet, due);
        pthread_mutex_lock(&compiler->lock);
        compiler->due = due->next;
        pthread_cond_broadcast(&compiler->changed);
    }
    pthread_mutex_unlock(&compiler->lock);
    return NULL;
}

static idle_launch idle_launch_of(const clf_pass *pass) {
    CLF_ASSERT(pass->argument_count <= MAX_IDLE_ARGUMENTS);
    idle_launch launch = {pass->kernel, pass->grid.local[0],
                          .argument_count = pass->argument_count};
    for (unsigned i = 0; i < pass->argument_count; i++) {
        const clf_argument *argument = &pass->arguments[i];
        launch.argument_sizes[i] = argument->kind == CLF_ARGUMENT_BUFFER   ? sizeof(cl_mem)
                                   : argument->kind == CLF_ARGUMENT_STARTS ? sizeof(cl_long4)
                                                                           : argument->size;
    }
    return launch;
}

/* Lists the kernels that the task's first tile launches from one program. */
static void list_launches(const clf_task *task, unsigned program, request *asked) {
    const clf_traits *device = &asked->device->traits;
    clf_tile_plan plan;
    clf_task_plan(task, device, (clf_range){0, task->grain}, &plan);
    for (unsigned i = 0, count = 0; i < plan.pass_count && count < MAX_IDLE_LAUNCHES; i++) {
        clf_pass room;
        const clf_pass *pass = clf_task_pass(task, device, &plan, i, &room);
        if (pass->kernel && pass->program == program && pass->may_idle &&
            pass->kernel != asked->launches[0].kernel)
            asked->launches[count++] = idle_launch_of(pass);
    }
}

static bool was_asked(const struct clf_compiler *compiler, const clf_device *device, clf_key key) {
    for (const request *known = compiler->first; known; known = known->next)
        if (known->device == device && clf_keys_equal(known->key, key))
            return true;
    return false;
}

static void add(struct clf_compiler *compiler, const clf_task *task, unsigned program,
                clf_device *device, const clf_program_source *source) {
    clf_key key = clf_program_key(device, source);
    if (was_asked(compiler, device, key))
        return;
    compiler->has_thread =
        compiler->has_thread || clf_thread_start(&compiler->thread, work, compiler, NULL);
    request *asked = malloc(sizeof *asked);
    char *text = strdup(source->text);
    if (!compiler->has_thread || !asked || !text) {
        free(asked);
        free(text);
        return;
    }
    *asked = (request){.device = device, .key = key, .source = *source};
    asked->source.text = text;
    list_launches(task, program, asked);
    *compiler->end = asked;
    compiler->end = &asked->next;
    compiler->due = compiler->due ? compiler->due : asked;
    pthread_cond_broadcast(&compiler->changed);
}

void clf_compiler_ask(clf_fleet *fleet, const clf_task *task, clf_device *device) {
    pthread_mutex_lock(&fleet->compiler->lock);
    clf_program_source source;
    for (unsigned i = 0; i <= task->more_programs && clf_built_source(task, device, i, &source);
         i++)
        if (source.text && !clf_program_find(device, &source))
            add(fleet->compiler, task, i, device, &source);
    pthread_mutex_unlock(&fleet->compiler->lock);
}

bool clf_compiler_finish(struct clf_compiler *compiler, double deadline) {
    pthread_mutex_lock(&compiler->lock);
    while (compiler->due && clf_now() < deadline)
        clf_wait_until(&compiler->changed, &compiler->lock, deadline);
    bool is_done = !compiler->due;
    pthread_mutex_unlock(&compiler->lock);
    return is_done;
}

void clf_compiler_close(struct clf_compiler *compiler) {
    if (!compiler)
        return;
    pthread_mutex_lock(&compiler->lock);
    compiler->is_closing = true;
    pthread_cond_broadcast(&compiler->changed);
    pthread_mutex_unlock(&compiler->lock);
    if (compiler->has_thread)
        pthread_join(compiler->thread, NULL);
    for (request *asked = compiler->first, *next; asked; asked = next) {
        next = asked->next;
        free((char *)asked->source.text);
        free(asked);
    }
    pthread_cond_destroy(&compiler->changed);
    pthread_mutex_destroy(&compiler->lock);
    free(compiler);
}
