/* The slicer's one answer, after which it exits. So it frees nothing. */
#ifndef SLICER_OUTPUT_H
#define SLICER_OUTPUT_H

#include "analysis/slice_format.h"

_Noreturn void put_slice(const clf_slice *slice);

/* The phrase completes "the kernel can't be analysed, since ...". */
__attribute__((format(printf, 2, 3))) _Noreturn void give_up(clf_slicer_outcome outcome,
                                                             const char *format, ...);

/* Returns zeroed memory, or gives up. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* Returns an array of `count` items with room for one more. It starts as NULL, and only this
 * function grows it. */
__attribute__((returns_nonnull)) void *grow(void *items, size_t count, size_t size);

#endif
