/* The program of a resampling on one device, and how its kernels share out a block. */
#ifndef CLF_OPS_RESAMPLE_PROGRAM_H
#define CLF_OPS_RESAMPLE_PROGRAM_H

#include "device/program.h"
#include "ops/resample/geometry.h"
#include "plan/grid.h"

typedef struct {
    clf_type src, dst;
    bool is_mapped; /* Its coordinates come from an array, of the next type. */
    clf_type coordinates;
    bool is_vast; /* The source has more elements than an int counts. */
} clf_resample_types;

/* Returns NULL, or why the device can't run it. */
const char *clf_resample_program(const clf_resample_geometry *geometry,
                                 const clf_resample_types *types, const clf_traits *device,
                                 clf_program_source *program);

/* The range of a kernel that goes through so many rows, of so many elements. */
clf_grid clf_resample_grid(const clf_resample_geometry *geometry, const clf_resample_types *types,
                           const clf_traits *device, size_t rows, size_t width);

/* That of a prefilter's stage. */
clf_grid clf_prefilter_grid(const clf_traits *device, size_t elements);

/* Hashes what tells its programs from others. */
uint64_t clf_resample_family(const clf_resample_geometry *geometry,
                             const clf_resample_types *types);

#endif
