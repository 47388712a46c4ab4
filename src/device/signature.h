/* A kernel's parameters, as a device's compiler sees them once the source is preprocessed. */
#ifndef CLF_DEVICE_SIGNATURE_H
#define CLF_DEVICE_SIGNATURE_H

#include "device/program.h"

#include <clfleet/kernel.h>

#define CLF_MAX_PARAMETERS 128
#define CLF_MAX_NAME 256

typedef struct {
    char name[CLF_MAX_NAME];
    char type_name[CLF_MAX_NAME]; /* As it was written, without a pointer's `*`. */
    clf_parameter_kind kind;
    bool is_const, in_constant_memory;
    clf_type type;
    unsigned components; /* The numbers in it, or 0 if it is not made of one type of them. */
    size_t size;
} clf_parameter;

/* The cache stores its bytes, so a change to either struct needs a new FORMAT in signature.c. */
typedef struct {
    char name[CLF_MAX_NAME];
    size_t required_group[3]; /* Or zeros. */
    size_t max_group, local_bytes;
    unsigned count;
    clf_parameter parameters[];
} clf_signature;

/* Returns the signature of the kernel `name`, or of the only one if that is NULL, to be freed. */
clf_signature *clf_signature_get(clf_device *device, const clf_program_source *source,
                                 const char *name, clf_error **error);

/* Likewise, from a kernel object with no argument set. The parameters' types are not resolved. */
clf_signature *clf_signature_read(const clf_device *device, cl_kernel kernel, const char *source,
                                  clf_error **error);

#endif
