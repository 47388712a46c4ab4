/* What a GPU and its link can do with no kernel at all, in plain OpenCL calls. The benchmark loads
 * this and times each function. They return an OpenCL status, or 0. */
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 16
#define TILE_BYTES ((size_t)4 << 20)

typedef struct rig rig;

typedef struct {
    rig *owner;
    cl_command_queue queue;
    cl_mem device, pinned;
    char *host;
    cl_int status;
} channel;

struct rig {
    cl_context context;
    size_t bytes;
    channel whole[2], tiles[MAX_THREADS];
    const char *from;
    char *to;
    atomic_size_t next;
};

/* `bytes` is a multiple of 4 MiB. The rig lasts until the process ends. */
rig *ceiling_open(cl_device_id device, size_t bytes);
int ceiling_staged(rig *r, const char *from, char *to, int threads);
int ceiling_pinned(rig *r);
int ceiling_device_copy(rig *r);

static cl_int open_channel(channel *c, rig *r, cl_device_id device, size_t bytes) {
    cl_int status;
    c->owner = r;
    c->queue = clCreateCommandQueue(r->context, device, 0, &status);
    if (!status)
        c->device = clCreateBuffer(r->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (!status)
        c->pinned = clCreateBuffer(r->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status);
    if (!status)
        c->host = clEnqueueMapBuffer(c->queue, c->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     bytes, 0, NULL, NULL, &status);
    if (status)
        return status;
    for (size_t i = 0; i < bytes; i++)
        c->host[i] = (char)(i * 2654435761U >> 16);
    return clEnqueueWriteBuffer(c->queue, c->device, CL_TRUE, 0, bytes, c->host, 0, NULL, NULL);
}

rig *ceiling_open(cl_device_id device, size_t bytes) {
    rig *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    cl_int status;
    r->bytes = bytes;
    r->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    for (int i = 0; !status && i < 2; i++)
        status = open_channel(&r->whole[i], r, device, bytes);
    for (int i = 0; !status && i < MAX_THREADS; i++)
        status = open_channel(&r->tiles[i], r, device, TILE_BYTES);
    if (!status)
        return r;
    free(r);
    return NULL;
}

static void *stage_tiles(void *argument) {
    channel *c = argument;
    rig *r = c->owner;
    c->status = 0;
    for (size_t at; !c->status && (at = atomic_fetch_add(&r->next, TILE_BYTES)) < r->bytes;) {
        memcpy(c->host, r->from + at, TILE_BYTES);
        c->status = clEnqueueWriteBuffer(c->queue, c->device, CL_FALSE, 0, TILE_BYTES, c->host, 0,
                                         NULL, NULL);
        c->status |= clEnqueueReadBuffer(c->queue, c->device, CL_TRUE, 0, TILE_BYTES, c->host, 0,
                                         NULL, NULL);
        memcpy(r->to + at, c->host, TILE_BYTES);
    }
    return NULL;
}

/* Ordinary memory to the device and back: each thread has its own pinned buffer and queue. */
int ceiling_staged(rig *r, const char *from, char *to, int threads) {
    pthread_t ids[MAX_THREADS];
    r->from = from;
    r->to = to;
    r->next = 0;
    int started = 0;
    while (started < threads && started < MAX_THREADS &&
           !pthread_create(&ids[started], NULL, stage_tiles, &r->tiles[started]))
        started++;
    cl_int status = started == threads ? 0 : CL_OUT_OF_HOST_MEMORY;
    for (int i = 0; i < started; i++) {
        pthread_join(ids[i], NULL);
        status |= r->tiles[i].status;
    }
    return status;
}

/* One upload and one download of pinned memory, at once. */
int ceiling_pinned(rig *r) {
    const channel *up = &r->whole[0], *down = &r->whole[1];
    cl_int status =
        clEnqueueWriteBuffer(up->queue, up->device, CL_FALSE, 0, r->bytes, up->host, 0, NULL, NULL);
    status |= clFlush(up->queue);
    status |= clEnqueueReadBuffer(down->queue, down->device, CL_TRUE, 0, r->bytes, down->host, 0,
                                  NULL, NULL);
    return status | clFinish(up->queue);
}

int ceiling_device_copy(rig *r) {
    cl_command_queue queue = r->whole[0].queue;
    cl_int status = clEnqueueCopyBuffer(queue, r->whole[0].device, r->whole[1].device, 0, 0,
                                        r->bytes, 0, NULL, NULL);
    return status | clFinish(queue);
}
