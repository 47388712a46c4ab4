/* The platform's binaries. One holds a program's source and options, so that it can still be
 * analysed, and built for any device:
 *
 *     "clfleet binary 1\n", a hash of the rest in 8 bytes, the options, NUL, the source, NUL */
#ifndef CLF_OPENCL_BINARY_H
#define CLF_OPENCL_BINARY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *options, *source;
} icd_recipe;

/* Returns its size. It writes the binary only if `to` is not NULL. */
size_t icd_binary_write(icd_recipe recipe, unsigned char *to);

/* Whether the bytes start as the platform's do, of any version, and so are no driver's. */
bool icd_binary_is_ours(const unsigned char *binary, size_t size);

/* Points the recipe into the binary. Returns false if that is damaged, or of a later version. */
bool icd_binary_read(const unsigned char *binary, size_t size, icd_recipe *recipe);

#endif
