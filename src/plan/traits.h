/* What planning needs to know of a device, as plain data. */
#ifndef CLF_PLAN_TRAITS_H
#define CLF_PLAN_TRAITS_H

#include "base/sizes.h"

#include <clfleet/device.h>

/* The form of kernel that a device runs well. */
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
    bool has_fma;      /* A fused multiply-add in hardware, for f32. */
    /* After a command fails, so does every later one, and one event can vouch for many. */
    bool errors_stick;
    /* Queues can use different parts of one buffer at once. OpenCL 1.2 leaves that undefined. */
    bool shares_buffers;
    bool minds_forms; /* It can abort if one program runs over two kinds of range at once. */
    unsigned compute_units, megahertz;
    unsigned vector_bytes, simd_width;
    size_t memory, max_buffer, local_memory, constant_memory;
    size_t max_group, max_items[3]; /* In a work-group: in all, and along each dimension. */
    size_t max_loops;      /* If not 0, a work-item must stay below so many iterations in all. */
    size_t private_memory; /* What one work-item can count on, on a CPU. */
} clf_traits;

static inline bool clf_traits_is_card(const clf_traits *traits) {
    return traits->kind == CLF_DEVICE_GPU && !traits->shares_memory;
}

/* A guess, which means something only beside another device's. */
static inline double clf_traits_speed(const clf_traits *traits) {
    return (double)clf_max(traits->compute_units, 1) * (double)clf_max(traits->megahertz, 1);
}

/* A closer one, of arithmetic. CPUs' drivers report clocks that mean little, kernels seldom fill
 * their vectors, and an integrated GPU counts far smaller units than a card does. */
static inline double clf_traits_peak(const clf_traits *traits) {
    double width = (double)clf_max(traits->simd_width, 16);
    if (traits->kind == CLF_DEVICE_CPU)
        return (double)(clf_max(traits->compute_units, 1) * clf_max(traits->simd_width / 2, 1)) *
               3000;
    if (traits->kind == CLF_DEVICE_SIMULATOR)
        return 1;
    return clf_traits_speed(traits) * (traits->shares_memory ? width / 2 : width * 4);
}

#endif
