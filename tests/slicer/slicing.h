/* Running the slicer on a source, with no device. CLFLEET_CLANG chooses the clang. */
#ifndef TESTS_SLICER_SLICING_H
#define TESTS_SLICER_SLICING_H

#include "analysis/footprint.h"
#include "testing.h"

#define SPIR64 "--target=spir64"

/* Returns what the slicer writes for the kernel `k`, with a NUL after it, to be freed. */
char *run_slicer(const char *source, const char *target, size_t *size);

/* Returns the slice, to be freed. It fails the test if there is none. */
clf_slice *slice_of(const char *source, const char *target);

/* Of one work-item, whose global id is (5, 7). */
clf_footprint footprint_of(const clf_slice *slice, const clf_call_argument *arguments);

/* The hull of what is read, or of what is written, of a parameter. It is empty if nothing is. */
clf_byte_span hull_of(const clf_footprint *footprint, unsigned parameter, bool is_written);

#endif
