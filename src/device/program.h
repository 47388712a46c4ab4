/* Programs, built for a device on their first use there, and then kept in memory and on disk. */
#ifndef CLF_DEVICE_PROGRAM_H
#define CLF_DEVICE_PROGRAM_H

#include "base/cache.h"
#include "device/opencl.h"
#include "plan/traits.h"

#include <stdatomic.h>

typedef struct {
    const char *text;
    cl_program built; /* If there is no text: the task's own program, or NULL if it needs none. */
    char options[1536];
    bool incomplete; /* The text includes files, so what is built from it is not kept on disk. */
} clf_program_source;

/* PoCL compiles a kernel again for each kind of range, and can abort if two such builds of one
 * program run at once. A CPU device runs one kernel at a time, so each gets a program of its own.
 */
void clf_program_set_apart(const clf_traits *device, clf_program_source *program);

struct clf_program;

/* The device keeps the program. Unless it is NULL, `*compiled` is set to true if the program was
 * neither in memory nor on disk. */
cl_program clf_program_get(clf_device *device, const clf_program_source *source,
                           atomic_bool *compiled, clf_error **error);

/* Likewise. A program that is new to the device goes through `prime` before any other thread can
 * find it, and is dropped if that fails. */
typedef bool clf_program_primer(const void *user, cl_program program, clf_error **error);
cl_program clf_program_get_primed(clf_device *device, const clf_program_source *source,
                                  clf_program_primer *prime, const void *user, clf_error **error);

/* Returns NULL unless the device has it in memory. */
cl_program clf_program_find(const clf_device *device, const clf_program_source *source);

/* Compiles a program that is kept nowhere, and that the caller releases. */
cl_program clf_program_compile(clf_device *device, const clf_program_source *source,
                               clf_error **error);

/* Covers the source, its options, the device and its driver. */
clf_key clf_program_key(const clf_device *device, const clf_program_source *source);

void clf_programs_free(struct clf_program *programs);

#endif
