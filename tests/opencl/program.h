/* A random OpenCL program, as data. It has no race by the specification, so every correct driver
 * gives it the same bytes. */
#ifndef TESTS_OPENCL_PROGRAM_H
#define TESTS_OPENCL_PROGRAM_H

#include "testing.h"

#include <CL/cl.h>

#define MOST_STEPS 512
#define MOST_OBJECTS 64
#define MOST_QUEUES 4
#define NONE (-1)

/* Kernels that can't stream get no memory object larger than this. */
#define SMALL_BYTES ((size_t)64 << 10)
#define LARGE_BYTES ((size_t)512 << 10)
#define PIXEL_BYTES 4

// clang-format off
/* Commands, then a user event, and then what the host does. */
#define EACH_STEP(DO)                                                                              \
    DO(READ) DO(WRITE) DO(READ_RECT) DO(WRITE_RECT) DO(COPY) DO(COPY_RECT) DO(FILL) DO(MAP)        \
    DO(UNMAP) DO(MIGRATE) DO(LAUNCH) DO(READ_IMAGE) DO(WRITE_IMAGE) DO(FILL_IMAGE) DO(COPY_IMAGE)  \
    DO(IMAGE_TO_BUFFER) DO(BUFFER_TO_IMAGE) DO(MARKER) DO(BARRIER)                                 \
    DO(GATE)                                                                                       \
    DO(CREATE) DO(RELEASE) /* Of the object `subject`. */                                          \
    DO(OPEN)               /* Completes the user event `subject`. */                               \
    DO(OPEN_SOON)          /* Has another thread do so. */                                         \
    DO(WAIT) DO(FINISH) DO(FLUSH)                                                                  \
    DO(CONFIRM)            /* All of `after` must be complete. */                                  \
    DO(POLL)               /* If `subject` is complete, so must be all that it follows. */         \
    DO(PROBE)              /* `subject` is behind a user event, and must not have started. */      \
    DO(OBSERVE)            /* Notes the bytes of `area`, and replaces them. */                     \
    DO(TOUCH)              /* Likewise for the map `subject`, as far as its flags allow. */

#define EACH_KERNEL(DO)                                                                            \
    DO(pointwise) DO(guarded) DO(in_place) DO(strided) DO(stencil) DO(histogram) DO(scatter)       \
    DO(look_up) DO(reverse) DO(shift) DO(ids) DO(from_image) DO(to_image)

#define AS_STEP(name) STEP_##name,
#define AS_KERNEL(name) KERNEL_##name,
typedef enum { EACH_STEP(AS_STEP) } step_kind;
typedef enum { EACH_KERNEL(AS_KERNEL) } kernel_kind;
// clang-format on

#define STEP_KINDS (STEP_TOUCH + 1)
#define KERNEL_KINDS (KERNEL_to_image + 1)

extern const char *const step_names[STEP_KINDS], *const kernel_names[KERNEL_KINDS];

typedef struct {
    uint64_t bits[MOST_STEPS / 64];
} step_set;

static inline bool set_has(const step_set *set, int index) {
    return set->bits[index / 64] >> index % 64 & 1;
}

static inline void set_add(step_set *set, int index) {
    set->bits[index / 64] |= (uint64_t)1 << index % 64;
}

/* A buffer, a sub-buffer or an image. */
typedef struct {
    cl_mem_flags flags;  /* As given when it is made. */
    cl_mem_flags access; /* With those that it inherits. */
    int root;            /* A sub-buffer's parent, or else itself. */
    size_t origin, bytes;
    size_t width, height; /* 0 unless it is an image. */
    bool is_released;     /* By the last step so far. */
} object;

/* Where a command's region lies in a memory object, or in host memory. A pitch of 0 is packed. */
typedef struct {
    size_t origin[3], row, slice;
} place;

typedef struct {
    int object;
    bool is_written;
    place at;
} operand;

typedef struct {
    step_kind kind;
    int queue, subject;
    step_set waits; /* Its wait list. */
    step_set after; /* All that is complete before it starts. */

    operand operands[3]; /* The one that is written comes first. */
    unsigned operand_count;
    size_t region[3]; /* Or a launch's range. */
    int area;         /* The host memory that it uses, or NONE. */
    place host;
    cl_bitfield flags;   /* Of a map or a migration. */
    uint32_t numbers[2]; /* A kernel's scalars. For a fill, the pattern's size and seed. */

    kernel_kind kernel;
    cl_uint dimensions;
    size_t offset[3], local[3];

    bool blocks;
    bool has_event, keeps_event; /* An event that is not kept is released at once. */
    cl_int callback;             /* The state that it is for, or NONE. */
} step;

typedef struct {
    uint64_t seed;
    cl_command_queue_properties queues[MOST_QUEUES];
    object objects[MOST_OBJECTS];
    size_t areas[MOST_STEPS]; /* The sizes of the blocks of host memory that transfers use. */
    step steps[MOST_STEPS];
    int queue_count, object_count, area_count, step_count;
} program;

static inline bool is_command(const step *s) {
    return s->kind < STEP_GATE;
}

static inline bool writes_host(const step *s) {
    return s->kind == STEP_READ || s->kind == STEP_READ_RECT || s->kind == STEP_READ_IMAGE;
}

/* Returns a program, to be freed. */
program *generate_program(uint64_t seed);

/* Lists its objects, and its steps up to `last`, on standard error. */
void print_program(const program *p, int last);

#endif
