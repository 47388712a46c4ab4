/* A kernel of your own, written for one device. launch.h runs it on all of them. */
#ifndef CLFLEET_KERNEL_H
#define CLFLEET_KERNEL_H

#include <clfleet/array.h>

/* The most __global and __constant pointers that a kernel may take. */
#define CLF_MAX_ARRAYS 32

typedef struct clf_kernel clf_kernel;

/* Reads the kernel `name` from a file of OpenCL C, with all that it includes. `name` may be NULL if
 * the file has one kernel.
 *
 * `options` are OpenCL's build options, or NULL. They are split into words as a shell would, so
 * quotes keep spaces. An included file is looked for beside the file that names it, then in each
 * -I folder, and then in the working folder.
 *
 * One device's compiler says what the parameters are, so errors in the source come from this call.
 * Each device builds the kernel when it first has work, and both results are cached on disk. */
CLF_API clf_kernel *clf_kernel_from_file(clf_fleet *fleet, const char *path, const char *name,
                                         const char *options, clf_error **error);

/* Likewise, from text, which is copied. Build logs call it "<source>". */
CLF_API clf_kernel *clf_kernel_from_source(clf_fleet *fleet, const char *source, const char *name,
                                           const char *options, clf_error **error);

/* Sets three sizes to the kernel's reqd_work_group_size, or returns false if it has none. */
CLF_API bool clf_kernel_required_local(const clf_kernel *kernel, size_t *local);

typedef enum {
    CLF_PARAMETER_ARRAY = 0, /* A __global or __constant pointer. */
    CLF_PARAMETER_VALUE = 1,
    CLF_PARAMETER_LOCAL = 2, /* A __local pointer. */
} clf_parameter_kind;

CLF_API unsigned clf_kernel_parameter_count(const clf_kernel *kernel);

/* Finds a parameter by its name, or by its position from "0". */
CLF_API bool clf_kernel_find_parameter(const clf_kernel *kernel, const char *name, unsigned *index,
                                       clf_error **error);

/* In these, `index` must be less than the count. The names live as long as the kernel. That of
 * the type is as the source has it, without a pointer's `*`. */
CLF_API const char *clf_kernel_parameter_name(const clf_kernel *kernel, unsigned index);
CLF_API const char *clf_kernel_parameter_type_name(const clf_kernel *kernel, unsigned index);
CLF_API clf_parameter_kind clf_kernel_parameter_kind(const clf_kernel *kernel, unsigned index);

/* The bytes in a value, or in one element of an array: 16 for a `float4 *` or a `float3 *`. It is 0
 * for `void *` and for local memory. */
CLF_API size_t clf_kernel_parameter_size(const clf_kernel *kernel, unsigned index);

/* Sets the type of the numbers in a value or an array: f32 for a `float4 *`, and u16 for a `half
 * *`. Returns false for anything else, such as a struct. */
CLF_API bool clf_kernel_parameter_type(const clf_kernel *kernel, unsigned index, clf_type *type);

CLF_API void clf_kernel_release(clf_kernel *kernel);

#endif
