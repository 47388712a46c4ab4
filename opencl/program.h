/* A program. The lead device's driver builds it, just as it would without the platform, and answers
 * for it. Other devices build a kernel only when they are to run it. */
#ifndef CLF_OPENCL_PROGRAM_H
#define CLF_OPENCL_PROGRAM_H

#include "binary.h"
#include "context.h"

typedef struct icd_known_kernel {
    struct icd_known_kernel *next;
    clf_driver_kernel *kernel;
} icd_known_kernel;

struct _cl_program {
    icd_handle handle;
    cl_context context;

    /* What it was made from: a source, a binary, or neither if it was linked. */
    char *source;
    unsigned char *binary;
    size_t binary_size;
    icd_recipe recipe; /* It points into the binary, if that is the platform's. */

    pthread_mutex_t lock;          /* Guards the rest. */
    cl_program own;                /* The lead's. */
    char *options;                 /* Of the last build, or NULL. */
    clf_driver_source *analysable; /* Set by a build that succeeded. */
    icd_known_kernel *known;       /* Kernel objects of one name share one. */
    unsigned kernel_objects;
    bool hides_arguments; /* The lead describes them only because the platform asked it to. */
};

/* Makes a program with nothing in it. */
cl_program icd_program_new(cl_context context);

/* Gives it a new program of the lead's, which is not built, and forgets the last build. A driver
 * would refuse to build the old one again while jobs have its kernels. */
cl_int icd_program_renew(cl_program program);

#endif
