/* Reading, writing, copying and filling buffers. */
#ifndef CLF_OPENCL_TRANSFERS_H
#define CLF_OPENCL_TRANSFERS_H

#include "command.h"
#include "memory.h"

/* One end of a copy: a box of a memory object that has bytes or, if that is NULL, of host memory.
 */
typedef struct {
    cl_mem memory;
    const void *host;
    clf_byte_box box;
} icd_end;

/* The command, and each box by itself, must have been checked. */
cl_int icd_enqueue_copy(const icd_command *command, icd_end to, icd_end from);
cl_int icd_enqueue_fill(const icd_command *command, cl_mem memory, clf_byte_box box,
                        const void *pattern, size_t pattern_size);

#endif
