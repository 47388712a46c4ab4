/* What planning needs to know of a device, as plain data. */
#ifndef CLF_PLAN_TRAITS_H
#define CLF_PLAN_TRAITS_H

#include "base/sizes.h"

#include <clfleet/device.h>

/* The design of kernel that a device runs well. */
typedef enum {
    CLF_SHAPE_CPU,   /* Few work-items, each with long loops over vectors. */
    CLF_SHAPE_GPU,   /* Many small work-items that share local memory. */
    CLF_SHAPE_PLAIN, /* Many small work-items that share nothing. */
} clf_kernel_shape;

typedef struct {
    clf_device_kind kind;
    clf_kernel_shape shape;
    unsigned index;     /* In the fleet. */
    unsigned ordinal;   /* The number of devices before it on its platform. */
    bool shares_memory; /* Kernels can work in the host's memory. */
    bool has_f64;
    bool has_wide_ids; /* Its size_t has 64 bits. */
    bool has_f64_mma;  /* It has NVIDIA's tensor cores for f64, or poses as that for a test. */
    bool has_fma;      /* A fused multiply-add in hardware, for f32. */
    bool
        divides_exactly; /* It can be asked to round quotients and square roots of f32 correctly. */
    /* After a command fails, so does every later one, and one event can vouch for many. */
    bool errors_stick;
    /* Queues can use different parts of one buffer at once. OpenCL 1.2 leaves that undefined. */
    bool shares_buffers;
    bool needs_like_grids; /* It can abort if one program runs over two kinds of range at once. */
    /* If not 0, the driver copies wrapped memory whose address, or size, is no multiple of these.
     */
    unsigned wrap_alignment, wrap_multiple;
    unsigned view_alignment; /* A sub-buffer can start at any multiple of so many bytes. */
    unsigned compute_units, megahertz;
    unsigned vector_bytes, simd_width;
    unsigned eu_width; /* If not 0, its compute units are Intel's EUs, each of this SIMD width. */
    size_t memory, max_buffer, local_memory, constant_memory;
    size_t max_group, max_items[3]; /* In a work-group: in all, and along each dimension. */
    size_t max_loops;      /* If not 0, a work-item must stay below so many iterations in all. */
    size_t private_memory; /* What one work-item can count on, on a CPU. */
} clf_traits;

static inline bool clf_traits_is_card(const clf_traits *traits) {
    return traits->kind == CLF_DEVICE_GPU && !traits->shares_memory;
}

/* Whether kernels can work in that host memory where it is, with no copy by the driver. */
static inline bool clf_traits_can_wrap(const clf_traits *traits, const void *data, size_t bytes) {
    return traits->shares_memory && (uintptr_t)data % clf_max(traits->wrap_alignment, 1) == 0 &&
           bytes % clf_max(traits->wrap_multiple, 1) == 0;
}

/* A guess, which means something only beside another device's. EUs are counted in groups of 64
 * lanes, which is a small compute unit of other makers'. */
static inline double clf_traits_speed(const clf_traits *traits) {
    return (double)clf_max(traits->compute_units, 1) * (double)clf_max(traits->megahertz, 1) *
           (traits->eu_width ? traits->eu_width / 64.0 : 1);
}

/* A closer one, of arithmetic: SIMD lanes times megahertz. CPUs' drivers report clocks that mean
 * little, and kernels seldom fill their vectors. A GPU's compute unit has 128 lanes if 32
 * work-items run in step, as on NVIDIA's and on AMD's RDNA, and 64 on AMD's GCN and most others. */
static inline double clf_traits_peak(const clf_traits *traits) {
    if (traits->kind == CLF_DEVICE_CPU)
        return (double)(clf_max(traits->compute_units, 1) * clf_max(traits->simd_width / 2, 1)) *
               3000;
    if (traits->kind == CLF_DEVICE_SIMULATOR)
        return 1;
    return clf_traits_speed(traits) * (traits->simd_width == 32 && !traits->eu_width ? 128 : 64);
}

#endif
