#ifndef CLF_OPENCL_SAMPLER_H
#define CLF_OPENCL_SAMPLER_H

#include "context.h"

struct _cl_sampler {
    icd_member member;
    cl_sampler own; /* The lead's. It lasts as long as the process, so no job needs to hold it. */
    cl_sampler_properties given[7]; /* The list that it was made with. */
    size_t given_count;
};

#endif
