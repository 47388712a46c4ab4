/* The operations that see a whole image cut it into bands, each of which is one run of memory: some
 * whole volumes, some planes of one volume, some rows of one plane, or a part of one row. A band is
 * a step. The host and the kernels both compile this file. */
#ifndef CLF_OPS_SEGMENT_BAND_H
#define CLF_OPS_SEGMENT_BAND_H

#ifdef __OPENCL_VERSION__
typedef long clf_i64;
typedef ulong clf_u64;
typedef uint clf_u32;
#else
#include <stdint.h>
typedef int64_t clf_i64;
typedef uint64_t clf_u64;
typedef uint32_t clf_u32;
#endif

/* Any array is seen with these axes. The volumes have nothing to do with each other. */
enum {
    CLF_VOLUME,
    CLF_PLANE,
    CLF_ROW,
    CLF_COLUMN,
    CLF_BAND_AXES
};

typedef struct {
    clf_i64 shape[CLF_BAND_AXES];
    clf_i64 parts;  /* Into which `axis` is cut. */
    int axis, size; /* A band has at most `size` places along it, and one along earlier axes. */
} clf_bands;

typedef struct {
    clf_i64 start; /* Its first element. */
    clf_i64 origin[CLF_BAND_AXES];
    int extent[CLF_BAND_AXES];
} clf_band;

static inline clf_band clf_band_at(const clf_bands *bands, clf_i64 index) {
    clf_band band;
    clf_i64 outer = index / bands->parts, pitch = 1;
    const clf_i64 first = (index - outer * bands->parts) * bands->size;
    band.start = 0;
    for (int a = CLF_COLUMN; a >= 0; a--) {
        const clf_i64 length = bands->shape[a];
        band.origin[a] = a == bands->axis ? first : 0;
        band.extent[a] = a > bands->axis ? (int)length : 1;
        if (a == bands->axis) {
            band.extent[a] = length - first < bands->size ? (int)(length - first) : bands->size;
        } else if (a < bands->axis && outer) {
            band.origin[a] = outer % length;
            outer /= length;
        }
        band.start += band.origin[a] * pitch;
        pitch *= length;
    }
    return band;
}

/* Counted through all its planes. */
static inline int clf_band_rows(const clf_band *band) {
    return band->extent[CLF_VOLUME] * band->extent[CLF_PLANE] * band->extent[CLF_ROW];
}

/* What every kernel's frame starts with. Its range has a row of work-items for each band. */
typedef struct {
    clf_bands bands;
    clf_i64 first, start; /* The tile's first band, and that band's first element. */
} clf_band_frame;

#ifdef __OPENCL_VERSION__
/* Oclgrind can't run what Clang makes of a struct that an inlined function returns. */
#if IS_SIMULATED
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* Where Clang compiles straight to a CPU, vectors can be longer than OpenCL's. */
#if ON_CPU && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_ON_CPU 1
#else
#define CLANG_ON_CPU 0
#endif

/* The work-item's band, whose `start` counts from the tile's. */
INLINE clf_band own_band(const clf_band_frame *frame) {
    clf_band band = clf_band_at(&frame->bands, frame->first + get_global_id(1));
    band.start -= frame->start;
    return band;
}
#endif

#endif
