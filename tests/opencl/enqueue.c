#include "enqueue.h"

/* The arguments with which every such call ends. */
typedef struct {
    cl_uint count;
    const cl_event *waits;
    cl_event *event;
} order;

#define IN_ORDER o.count, o.waits, o.event

void fill_randomly(void *memory, size_t bytes, uint64_t seed) {
    for (size_t at = 0; at < bytes; at += sizeof seed) {
        pick(&seed, 0, 0);
        uint64_t word = seed ^ seed >> 32;
        if (bytes - at >= sizeof word)
            memcpy((char *)memory + at, &word, sizeof word);
        else
            memcpy((char *)memory + at, &word, bytes - at);
    }
}

cl_uint list_waits(const handles *h, const step *s, cl_event *events) {
    cl_uint count = 0;
    for (int i = 0; i < MOST_STEPS; i++)
        if (set_has(&s->waits, i))
            events[count++] = h->events[i];
    return count;
}

static cl_int enqueue_launch(const handles *h, const step *s, order o) {
    cl_kernel kernel = h->kernels[s->kernel];
    cl_int status = CL_SUCCESS;
    cl_uint next = 0;
    for (; next < s->operand_count && !status; next++)
        status = h->d->cl->clSetKernelArg(kernel, next, sizeof(cl_mem),
                                          &h->objects[s->operands[next].object]);
    for (unsigned i = 0; i < COUNT(s->numbers) && !status; i++)
        status = h->d->cl->clSetKernelArg(kernel, next++, sizeof s->numbers[i], &s->numbers[i]);
    if (!status && s->kernel == KERNEL_reverse)
        status = h->d->cl->clSetKernelArg(kernel, next, s->local[0] * sizeof(cl_uint), NULL);
    bool has_offset = s->offset[0] || s->offset[1] || s->offset[2];
    return status ? status
                  : h->d->cl->clEnqueueNDRangeKernel(h->queues[s->queue], kernel, s->dimensions,
                                                     has_offset ? s->offset : NULL, s->region,
                                                     s->local[0] ? s->local : NULL, IN_ORDER);
}

static cl_int enqueue_for_image(const handles *h, const step *s, order o) {
    const cl_icd_dispatch *cl = h->d->cl;
    cl_command_queue q = h->queues[s->queue];
    cl_mem first = h->objects[s->operands[0].object], from = h->objects[s->operands[1].object];
    const size_t *a = s->operands[0].at.origin, *b = s->operands[1].at.origin;
    if (s->kind == STEP_READ_IMAGE)
        return cl->clEnqueueReadImage(q, first, s->blocks, a, s->region, s->host.row, 0,
                                      h->areas[s->area], IN_ORDER);
    if (s->kind == STEP_WRITE_IMAGE)
        return cl->clEnqueueWriteImage(q, first, s->blocks, a, s->region, s->host.row, 0,
                                       h->areas[s->area], IN_ORDER);
    if (s->kind == STEP_COPY_IMAGE)
        return cl->clEnqueueCopyImage(q, from, first, b, a, s->region, IN_ORDER);
    if (s->kind == STEP_IMAGE_TO_BUFFER)
        return cl->clEnqueueCopyImageToBuffer(q, from, first, b, s->region, a[0], IN_ORDER);
    if (s->kind == STEP_BUFFER_TO_IMAGE)
        return cl->clEnqueueCopyBufferToImage(q, from, first, b[0], a, s->region, IN_ORDER);
    cl_uint colour[4];
    for (unsigned i = 0; i < COUNT(colour); i++)
        colour[i] = s->numbers[1] >> 8 * i & 255;
    return cl->clEnqueueFillImage(q, first, colour, a, s->region, IN_ORDER);
}

/* Two sub-buffers may have different pitches, and their one parent may not. */
static cl_int copy_in_two(const handles *h, const step *s, order o) {
    const cl_icd_dispatch *cl = h->d->cl;
    cl_command_queue q = h->queues[s->queue];
    cl_mem both = h->objects[s->operands[0].object];
    const place *to = &s->operands[0].at, *from = &s->operands[1].at;
    const size_t zero[3] = {0};
    cl_mem between = make_buffer(h->d, 0, s->region[0] * s->region[1] * s->region[2], NULL);
    assert_ok(cl->clEnqueueCopyBufferRect(q, both, between, from->origin, zero, s->region,
                                          from->row, from->slice, 0, 0, 0, NULL, NULL));
    assert_ok(cl->clFinish(q));
    assert_ok(cl->clEnqueueCopyBufferRect(q, between, both, zero, to->origin, s->region, 0, 0,
                                          to->row, to->slice, 0, NULL, o.event));
    return cl->clReleaseMemObject(between);
}

static cl_int enqueue_for_buffer(handles *h, const step *s, char **map, order o) {
    const cl_icd_dispatch *cl = h->d->cl;
    cl_command_queue q = h->queues[s->queue];
    cl_mem first = h->objects[s->operands[0].object], from = h->objects[s->operands[1].object];
    const place *a = &s->operands[0].at, *b = &s->operands[1].at, *c = &s->host;
    char *host = s->area == NONE ? NULL : h->areas[s->area];
    size_t at = a->origin[0], bytes = s->region[0];
    if (s->kind == STEP_READ)
        return cl->clEnqueueReadBuffer(q, first, s->blocks, at, bytes, host + c->origin[0],
                                       IN_ORDER);
    if (s->kind == STEP_WRITE)
        return cl->clEnqueueWriteBuffer(q, first, s->blocks, at, bytes, host + c->origin[0],
                                        IN_ORDER);
    if (s->kind == STEP_READ_RECT)
        return cl->clEnqueueReadBufferRect(q, first, s->blocks, a->origin, c->origin, s->region,
                                           a->row, a->slice, c->row, c->slice, host, IN_ORDER);
    if (s->kind == STEP_WRITE_RECT)
        return cl->clEnqueueWriteBufferRect(q, first, s->blocks, a->origin, c->origin, s->region,
                                            a->row, a->slice, c->row, c->slice, host, IN_ORDER);
    if (s->kind == STEP_COPY)
        return cl->clEnqueueCopyBuffer(q, from, first, b->origin[0], at, bytes, IN_ORDER);
    if (s->kind == STEP_COPY_RECT)
        return cl->clEnqueueCopyBufferRect(q, from, first, b->origin, a->origin, s->region, b->row,
                                           b->slice, a->row, a->slice, IN_ORDER);
    if (s->kind == STEP_UNMAP)
        return cl->clEnqueueUnmapMemObject(q, first, h->maps[s->subject], IN_ORDER);
    if (s->kind == STEP_MIGRATE)
        return cl->clEnqueueMigrateMemObjects(q, 1, &first, s->flags, IN_ORDER);
    if (s->kind == STEP_FILL) {
        char pattern[128];
        fill_randomly(pattern, sizeof pattern, s->numbers[1]);
        return cl->clEnqueueFillBuffer(q, first, pattern, s->numbers[0], at, bytes, IN_ORDER);
    }
    cl_int status = CL_SUCCESS;
    *map = cl->clEnqueueMapBuffer(q, first, s->blocks, s->flags, at, bytes, IN_ORDER, &status);
    return status;
}

/* PoCL 3.1 crashes in some copies if they name a sub-buffer. */
static step by_parents(const program *p, step s) {
    if (s.operand_count == 2 && s.kind != STEP_LAUNCH)
        for (operand *o = s.operands; o < s.operands + s.operand_count; o++) {
            o->at.origin[0] += p->objects[o->object].origin;
            o->object = p->objects[o->object].root;
        }
    return s;
}

cl_int enqueue_step(handles *h, const program *p, int index) {
    const step given = h->is_reference ? by_parents(p, p->steps[index]) : p->steps[index];
    const step *s = &given;
    /* A command may wait for one on another queue only once that queue has been flushed. */
    for (int i = 0; i < index; i++) {
        const step *earlier = &p->steps[i];
        bool is_due = set_has(&s->waits, i) && is_command(earlier) && earlier->queue != s->queue;
        cl_int status = is_due ? h->d->cl->clFlush(h->queues[earlier->queue]) : CL_SUCCESS;
        if (status)
            return status;
    }
    cl_event waits[MOST_STEPS];
    cl_uint count = h->is_reference ? 0 : list_waits(h, s, waits);
    order o = {count, count ? waits : NULL, s->has_event ? &h->events[index] : NULL};
    if (s->kind == STEP_MARKER)
        return h->d->cl->clEnqueueMarkerWithWaitList(h->queues[s->queue], IN_ORDER);
    if (s->kind == STEP_BARRIER)
        return h->d->cl->clEnqueueBarrierWithWaitList(h->queues[s->queue], IN_ORDER);
    if (s->kind == STEP_COPY_RECT && s->operands[0].object == s->operands[1].object &&
        p->steps[index].operands[0].object != p->steps[index].operands[1].object)
        return copy_in_two(h, s, o);
    if (s->kind == STEP_LAUNCH)
        return enqueue_launch(h, s, o);
    return s->kind >= STEP_READ_IMAGE ? enqueue_for_image(h, s, o)
                                      : enqueue_for_buffer(h, s, &h->maps[index], o);
}
