/* A kernel object: one of a program's kernels, and the arguments that have been set. */
#ifndef CLF_OPENCL_KERNEL_H
#define CLF_OPENCL_KERNEL_H

#include "program.h"
#include "record.h"

typedef enum {
    ICD_UNDESCRIBED, /* The driver would not say, so an argument is known by its value. */
    ICD_TAKES_VALUE,
    ICD_TAKES_NAMED_VALUE, /* Its type has a name of the program's, which may stand for a sampler.
                            */
    ICD_TAKES_LOCAL,
    ICD_TAKES_BUFFER,
    ICD_TAKES_IMAGE,
    ICD_TAKES_SAMPLER,
} icd_parameter_kind;

typedef struct {
    icd_parameter_kind kind;
    bool is_read_only;
    bool is_set;
    void *value; /* Room for the argument's. */
    size_t room;
} icd_parameter;

struct _cl_kernel {
    icd_handle handle;
    cl_program program;
    clf_driver_kernel *shared;
    clf_kernel_record *record;
    cl_kernel own; /* The lead's. It checks arguments and answers queries, and is never launched. */
    size_t required_group[3], max_group, local_bytes;

    /* These have one entry for each parameter. */
    cl_uint count;
    icd_parameter *parameters;
    clf_given_argument *arguments;
    cl_mem *memories; /* Or NULL. As OpenCL has it, they are not held. */
};

#endif
