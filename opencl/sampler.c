/* Samplers. There are only twenty kinds, and the lead's driver makes each at most once. */
#include "sampler.h"

static cl_sampler find_own(cl_bool is_normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards `made`. */
    static cl_sampler made[2][CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE + 1][2];
    *status = CL_INVALID_VALUE;
    if (is_normalized > CL_TRUE || addressing < CL_ADDRESS_NONE ||
        addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return NULL;
    *status = CL_SUCCESS;
    pthread_mutex_lock(&lock);
    cl_sampler *own =
        &made[is_normalized][addressing - CL_ADDRESS_NONE][filter == CL_FILTER_LINEAR];
    cl_sampler found = *own =
        *own ? *own
             : clCreateSampler(engine.lead->context, is_normalized, addressing, filter, status);
    pthread_mutex_unlock(&lock);
    return found;
}

cl_sampler icd_CreateSampler(cl_context context, cl_bool is_normalized,
                             cl_addressing_mode addressing, cl_filter_mode filter,
                             cl_int *status_out) {
    cl_int status = CL_INVALID_CONTEXT;
    cl_sampler own =
        icd_is(context, ICD_CONTEXT) ? find_own(is_normalized, addressing, filter, &status) : NULL;
    cl_sampler sampler = own ? calloc(1, sizeof *sampler) : NULL;
    if (!sampler)
        return icd_made(NULL, own ? CL_OUT_OF_HOST_MEMORY : status, status_out);
    sampler->own = own;
    icd_context_add(context, &sampler->member, ICD_SAMPLER);
    return icd_made(sampler, CL_SUCCESS, status_out);
}

cl_sampler icd_CreateSamplerWithProperties(cl_context context, const cl_sampler_properties *given,
                                           cl_int *status_out) {
    cl_sampler_properties values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool is_given[CLF_COUNT(values)] = {false};
    size_t count = 0;
    for (; given && given[count]; count += 2) {
        cl_sampler_properties which = given[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (which >= CLF_COUNT(values) || is_given[which])
            return icd_made(NULL, CL_INVALID_VALUE, status_out);
        is_given[which] = true;
        values[which] = given[count + 1];
    }
    cl_sampler sampler =
        icd_CreateSampler(context, (cl_bool)values[0], (cl_addressing_mode)values[1],
                          (cl_filter_mode)values[2], status_out);
    if (sampler && given) {
        sampler->given_count = count + 1;
        memcpy(sampler->given, given, sampler->given_count * sizeof *given);
    }
    return sampler;
}

cl_int icd_RetainSampler(cl_sampler sampler) {
    return icd_retain(sampler, ICD_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int icd_ReleaseSampler(cl_sampler sampler) {
    if (!icd_is(sampler, ICD_SAMPLER))
        return CL_INVALID_SAMPLER;
    if (icd_drop(sampler)) {
        icd_context_remove(&sampler->member);
        free(sampler);
    }
    return CL_SUCCESS;
}

cl_int icd_GetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t room, void *value,
                          size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(sampler, ICD_SAMPLER))
        return CL_INVALID_SAMPLER;
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, sampler->member.handle.references);
    case CL_SAMPLER_CONTEXT:
        return icd_answer_pointer(query, sampler->member.context);
    case CL_SAMPLER_PROPERTIES:
        return icd_answer(query, sampler->given, sampler->given_count * sizeof *sampler->given);
    default:
        return clGetSamplerInfo(sampler->own, name, room, value, size);
    }
}
