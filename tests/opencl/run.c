#include "run.h"

#include "enqueue.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <xxhash.h>

#define PATIENCE_SECONDS 120

typedef struct run run;

/* What a callback or a thread is given, for a step or for an object. */
typedef struct {
    run *r;
    int index;
    atomic_int calls;
    char *memory; /* What an object with CL_MEM_USE_HOST_PTR uses. */
} note;

struct run {
    const runner *on;
    const program *p;
    handles h;
    outcome out;
    note step_notes[MOST_STEPS], object_notes[MOST_OBJECTS];
    uint64_t first_hashes[MOST_STEPS]; /* Of each area. */
    atomic_bool is_open[MOST_STEPS];   /* For each user event. */
    bool is_released[MOST_OBJECTS];
    pthread_t openers[MOST_STEPS];
    int opener_count, callbacks_due;
    sem_t called, ended;
    atomic_int at; /* The step under way. */
    const char *_Atomic broken_rule;
    atomic_int callback_error;
};

runner platform_runner(void) {
    driver d = open_platform(NULL);
    return (runner){.d = d, .kernels = build_kernels(&d)};
}

runner reference_runner(void) {
    driver d = open_reference();
    return (runner){.d = d, .kernels = build_kernels(&d), .is_reference = true};
}

void close_runner(const runner *r) {
    assert_ok(r->d.cl->clReleaseProgram(r->kernels));
    assert_ok(r->d.cl->clReleaseContext(r->d.context));
}

static void require(run *r, bool holds, const char *otherwise) {
    const char *none = NULL;
    if (!holds)
        atomic_compare_exchange_strong(&r->broken_rule, &none, otherwise);
}

static char *random_memory(const run *r, size_t bytes, int number) {
    char *memory = malloc(bytes);
    if (!memory)
        abort();
    fill_randomly(memory, bytes, r->p->seed << 16 | (uint64_t)number);
    return memory;
}

static void CL_CALLBACK on_event(cl_event event, cl_int state, void *user) {
    note *n = user;
    run *r = n->r;
    const step *s = &r->p->steps[n->index];
    require(r, !n->calls++, "a callback came twice");
    require(r, state <= s->callback, "a callback came with too early a state");
    for (int i = 0; i < n->index && s->callback != CL_SUBMITTED && state >= 0; i++)
        if (set_has(&s->after, i) && r->p->steps[i].kind == STEP_GATE)
            require(r, r->is_open[i], "a callback came before a user event was complete");
    if (state < 0)
        r->callback_error = state;
    sem_post(&r->called);
}

/* A driver that still used the memory would now give wrong bytes, or ASan would see it. */
static void CL_CALLBACK on_destruction(cl_mem memory, void *user) {
    note *n = user;
    require(n->r, !n->calls++, "a destructor callback came twice");
    if (n->memory)
        explicit_bzero(n->memory, n->r->p->objects[n->index].bytes);
    free(n->memory);
    sem_post(&n->r->called);
}

static cl_int create(run *r, int index) {
    const cl_icd_dispatch *cl = r->h.d->cl;
    const object *o = &r->p->objects[index];
    bool has_bytes = o->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    char *memory = has_bytes ? random_memory(r, o->bytes, MOST_STEPS + index) : NULL;
    cl_mem *made = &r->h.objects[index];
    cl_int status = CL_SUCCESS;
    if (o->root != index) {
        *made = cl->clCreateSubBuffer(r->h.objects[o->root], o->flags, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){o->origin, o->bytes}, &status);
    } else if (o->width) {
        cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = o->width,
                               .image_height = o->height};
        cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
        *made = cl->clCreateImage(r->h.d->context, o->flags, &format, &shape, memory, &status);
    } else {
        *made = cl->clCreateBuffer(r->h.d->context, o->flags, o->bytes, memory, &status);
    }
    note *n = &r->object_notes[index];
    n->r = r;
    n->index = index;
    if (!status && o->flags & CL_MEM_USE_HOST_PTR)
        n->memory = memory;
    else
        free(memory);
    status = status ? status : cl->clSetMemObjectDestructorCallback(*made, on_destruction, n);
    r->callbacks_due += !status;
    return status;
}

static cl_int enqueue(run *r, int index) {
    const step *s = &r->p->steps[index];
    cl_int status = enqueue_step(&r->h, r->p, index);
    if (!status && r->on->is_reference)
        status = r->h.d->cl->clFinish(r->h.queues[0]);
    cl_event *event = &r->h.events[index];
    if (!status && s->kind == STEP_UNMAP)
        r->h.maps[s->subject] = NULL;
    if (!status && s->callback != NONE) {
        status =
            r->h.d->cl->clSetEventCallback(*event, s->callback, on_event, &r->step_notes[index]);
        r->callbacks_due += !status;
    }
    if (!status && s->has_event && !s->keeps_event) {
        status = r->h.d->cl->clReleaseEvent(*event);
        *event = NULL;
    }
    return status;
}

static cl_int open_gate(run *r, int index) {
    return atomic_exchange(&r->is_open[index], true)
               ? CL_SUCCESS
               : r->h.d->cl->clSetUserEventStatus(r->h.events[index], CL_COMPLETE);
}

/* The pause only makes it likely that the program's own thread is waiting by then. */
static void *open_gate_soon(void *user) {
    note *n = user;
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    require(n->r, !open_gate(n->r, n->index), "a user event could not be set");
    return NULL;
}

static cl_int check_times(run *r, int index) {
    cl_ulong last = 0, time = 0;
    for (cl_uint what = CL_PROFILING_COMMAND_QUEUED; what <= CL_PROFILING_COMMAND_END; what++) {
        cl_int status =
            r->h.d->cl->clGetEventProfilingInfo(r->h.events[index], what, sizeof time, &time, NULL);
        if (status)
            return status;
        require(r, time >= last, "a command's times are out of order");
        last = time;
    }
    return CL_SUCCESS;
}

static cl_int confirm(run *r, const step_set *complete) {
    for (int i = 0; i < r->p->step_count; i++) {
        if (!set_has(complete, i) || !r->h.events[i])
            continue;
        const step *s = &r->p->steps[i];
        cl_int state = state_of(r->h.d, r->h.events[i]);
        require(r, state <= CL_COMPLETE, "an event is not complete, though a later one is");
        if (!state && s->kind == STEP_LAUNCH && r->p->queues[s->queue] & CL_QUEUE_PROFILING_ENABLE)
            state = check_times(r, i);
        if (state < 0)
            return state;
    }
    return CL_SUCCESS;
}

static cl_int look_at_event(run *r, const step *s) {
    cl_int state = state_of(r->h.d, r->h.events[s->subject]);
    if (state < 0)
        return state;
    if (s->kind == STEP_PROBE && !r->on->is_reference) {
        require(r, state > CL_RUNNING, "a command started before its user event was complete");
        require(r,
                s->area == NONE || r->first_hashes[s->area] ==
                                       XXH3_64bits(r->h.areas[s->area], r->p->areas[s->area]),
                "a read changed host memory before its user event was complete");
    }
    return state == CL_COMPLETE ? confirm(r, &r->p->steps[s->subject].after) : CL_SUCCESS;
}

static void touch(run *r, int index) {
    int subject = r->p->steps[index].subject;
    const step *map = &r->p->steps[subject];
    const object *o = &r->p->objects[map->operands[0].object];
    const char *used = r->object_notes[o->root].memory;
    char *bytes = r->h.maps[subject];
    require(r, !used || bytes == used + o->origin + map->operands[0].at.origin[0],
            "a map does not lie in the memory that its buffer uses");
    bool is_undefined = map->flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if (!is_undefined)
        r->out.seen[index] = XXH3_64bits(bytes, map->region[0]);
    if (map->flags != CL_MAP_READ)
        fill_randomly(bytes, map->region[0] / (is_undefined ? 1 : 2), (uint64_t)index);
}

static cl_int do_step(run *r, int index) {
    const cl_icd_dispatch *cl = r->h.d->cl;
    const step *s = &r->p->steps[index];
    cl_int status = CL_SUCCESS;
    if (is_command(s)) {
        status = enqueue(r, index);
    } else if (s->kind == STEP_GATE) {
        r->h.events[index] = cl->clCreateUserEvent(r->h.d->context, &status);
        status = !status && r->on->is_reference ? open_gate(r, index) : status;
    } else if (s->kind == STEP_CREATE) {
        status = create(r, s->subject);
    } else if (s->kind == STEP_RELEASE) {
        status = cl->clReleaseMemObject(r->h.objects[s->subject]);
        r->is_released[s->subject] = true;
    } else if (s->kind == STEP_OPEN) {
        status = open_gate(r, s->subject);
    } else if (s->kind == STEP_OPEN_SOON) {
        if (pthread_create(&r->openers[r->opener_count++], NULL, open_gate_soon,
                           &r->step_notes[s->subject]))
            abort();
    } else if (s->kind == STEP_WAIT) {
        cl_event waits[MOST_STEPS];
        status = cl->clWaitForEvents(list_waits(&r->h, s, waits), waits);
    } else if (s->kind == STEP_FINISH || s->kind == STEP_FLUSH) {
        status = (s->kind == STEP_FINISH ? cl->clFinish : cl->clFlush)(r->h.queues[s->queue]);
    } else if (s->kind == STEP_CONFIRM) {
        status = confirm(r, &s->after);
    } else if (s->kind == STEP_POLL || s->kind == STEP_PROBE) {
        status = look_at_event(r, s);
    } else if (s->kind == STEP_OBSERVE) {
        r->out.seen[index] = XXH3_64bits(r->h.areas[s->area], r->p->areas[s->area]);
        fill_randomly(r->h.areas[s->area], r->p->areas[s->area], (uint64_t)index);
    } else {
        touch(r, index);
    }
    return status;
}

static cl_int begin(run *r) {
    const driver *d = &r->on->d;
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < r->p->step_count; i++) {
        r->step_notes[i].r = r;
        r->step_notes[i].index = i;
    }
    for (int i = 0; i < r->p->area_count; i++) {
        r->h.areas[i] = random_memory(r, r->p->areas[i], i);
        r->first_hashes[i] = XXH3_64bits(r->h.areas[i], r->p->areas[i]);
    }
    for (int i = 0; i < r->p->queue_count && !status; i++) {
        cl_command_queue_properties properties =
            r->on->is_reference ? CL_QUEUE_PROFILING_ENABLE : r->p->queues[i];
        if (i && r->on->is_reference)
            status = d->cl->clRetainCommandQueue(r->h.queues[i] = r->h.queues[0]);
        else
            r->h.queues[i] =
                d->cl->clCreateCommandQueue(d->context, d->device, properties, &status);
    }
    for (int i = 0; i < KERNEL_KINDS && !status; i++)
        r->h.kernels[i] = d->cl->clCreateKernel(r->on->kernels, kernel_names[i], &status);
    return status;
}

/* After an error too, everything must end, and every callback must come. */
static void end(run *r) {
    const cl_icd_dispatch *cl = r->h.d->cl;
    for (int i = 0; i < r->opener_count; i++)
        pthread_join(r->openers[i], NULL);
    for (int i = 0; i < r->p->step_count; i++)
        if (r->p->steps[i].kind == STEP_GATE && r->h.events[i])
            open_gate(r, i);
    for (const step *s = r->p->steps; s < r->p->steps + r->p->step_count; s++)
        if (r->h.maps[s - r->p->steps])
            cl->clEnqueueUnmapMemObject(r->h.queues[s->queue], r->h.objects[s->operands[0].object],
                                        r->h.maps[s - r->p->steps], 0, NULL, NULL);
    for (int i = 0; i < MOST_QUEUES && r->h.queues[i]; i++)
        cl->clFinish(r->h.queues[i]);
    for (int i = 0; i < r->p->step_count; i++)
        if (r->h.events[i])
            cl->clReleaseEvent(r->h.events[i]);
    for (int i = 0; i < KERNEL_KINDS && r->h.kernels[i]; i++)
        cl->clReleaseKernel(r->h.kernels[i]);
    for (int i = 0; i < r->p->object_count; i++)
        if (r->h.objects[i] && !r->is_released[i])
            cl->clReleaseMemObject(r->h.objects[i]);
    for (int i = 0; i < MOST_QUEUES && r->h.queues[i]; i++)
        cl->clReleaseCommandQueue(r->h.queues[i]);
    for (int i = 0; i < r->callbacks_due;)
        i += !sem_wait(&r->called);
    for (int i = 0; i < r->p->area_count; i++)
        free(r->h.areas[i]);
}

static void *watch(void *user) {
    run *r = user;
    struct timespec limit = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    if (sem_timedwait(&r->ended, &limit)) {
        print_program(r->p, r->at);
        fprintf(stderr, "program %zu hangs at step %d of %d\n", (size_t)r->p->seed, (int)r->at,
                r->p->step_count);
        abort();
    }
    return NULL;
}

outcome run_program(const runner *on, const program *p) {
    run *r = calloc(1, sizeof *r);
    if (!r)
        abort();
    r->on = on;
    r->p = p;
    r->h.d = &on->d;
    r->h.is_reference = on->is_reference;
    pthread_t watchdog;
    if (sem_init(&r->called, 0, 0) || sem_init(&r->ended, 0, 0) ||
        pthread_create(&watchdog, NULL, watch, r))
        abort();
    cl_int status = begin(r);
    while (!status && !r->broken_rule && r->at < p->step_count) {
        status = do_step(r, r->at);
        r->at += !status && !r->broken_rule;
    }
    end(r);
    sem_post(&r->ended);
    pthread_join(watchdog, NULL);
    outcome out = r->out;
    out.steps = r->at;
    out.error = status ? status : r->callback_error;
    out.broken_rule = r->broken_rule;
    sem_destroy(&r->called);
    sem_destroy(&r->ended);
    free(r);
    return out;
}

const char *find_difference(const outcome *expected, const outcome *found, int *at) {
    for (*at = 0; *at < found->steps; ++*at)
        if (found->seen[*at] != expected->seen[*at])
            return "the bytes differ";
    return found->broken_rule;
}

bool programs_agree(const runner *reference, const runner *platform, uint64_t seed, cl_int *error) {
    program *p = generate_program(seed);
    /* PoCL can abort if one program runs over two kinds of range at once. The platform's builds
     * have other options, and so are other programs to it. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    outcome expected = run_program(reference, p), found = expected;
    pthread_mutex_unlock(&one_at_a_time);
    bool is_usable = !expected.error && !expected.broken_rule;
    if (is_usable)
        found = run_program(platform, p);
    int at = 0;
    const char *wrong = find_difference(&expected, &found, &at);
    if (!wrong && found.error && !(error && is_usable))
        wrong = "there is an error";
    if (wrong) {
        print_program(p, at);
        fprintf(stderr, "program %zu on %s, step %d: %s (status %d)\n", (size_t)seed,
                is_usable ? "the platform" : "the reference", at, wrong, found.error);
    }
    if (error)
        *error = found.error;
    free(p);
    return !wrong;
}
