/* What all the platform's objects share: a kind, a count of references, and how they answer
 * queries.
 *
 * The handles of a real driver have the same C types as these. A field that holds one says so. */
#ifndef CLF_OPENCL_HANDLE_H
#define CLF_OPENCL_HANDLE_H

#include "api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The values are unlikely ones, so that a stray pointer is seldom taken for a handle. */
typedef enum {
    ICD_PLATFORM = 0x636c6601,
    ICD_DEVICE,
    ICD_CONTEXT,
    ICD_QUEUE,
    ICD_MEMORY,
    ICD_SAMPLER,
    ICD_PROGRAM,
    ICD_KERNEL,
    ICD_EVENT,
} icd_kind;

typedef struct {
    const cl_icd_dispatch *dispatch;
    icd_kind kind;
    atomic_uint references;
} icd_handle;

#define ICD_HANDLE(kind)                                                                           \
    { &icd_dispatch, kind, 1 }

static inline bool icd_is(const void *object, icd_kind kind) {
    const icd_handle *handle = object;
    return handle && handle->dispatch == &icd_dispatch && handle->kind == kind;
}

/* Returns `invalid` if the object is not of that kind. */
static inline cl_int icd_retain(void *object, icd_kind kind, cl_int invalid) {
    if (!icd_is(object, kind))
        return invalid;
    atomic_fetch_add(&((icd_handle *)object)->references, 1);
    return CL_SUCCESS;
}

/* Drops a reference, and returns whether it was the last. */
static inline bool icd_drop(void *object) {
    return atomic_fetch_sub(&((icd_handle *)object)->references, 1) == 1;
}

/* Ends a function that makes an object. Returns that, or NULL if `status` is an error. */
static inline void *icd_made(void *object, cl_int status, cl_int *status_out) {
    if (status_out)
        *status_out = status;
    return status == CL_SUCCESS ? object : NULL;
}

/* Where the answer of a clGet...Info function goes. */
typedef struct {
    size_t room;
    void *value;
    size_t *size;
} icd_query;

static inline cl_int icd_answer(icd_query query, const void *data, size_t size) {
    if (query.value && query.room < size)
        return CL_INVALID_VALUE;
    if (query.value && size)
        memcpy(query.value, data, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

static inline cl_int icd_answer_text(icd_query query, const char *text) {
    return icd_answer(query, text, strlen(text) + 1);
}

static inline cl_int icd_answer_pointer(icd_query query, const void *pointer) {
    return icd_answer(query, &pointer, sizeof pointer);
}

#define ICD_ANSWER(query, type, value) icd_answer(query, &(type){value}, sizeof(type))

#endif
