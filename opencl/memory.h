/* A memory object: a buffer, which is an array of bytes; a view of one; or an image on the lead
 * device. */
#ifndef CLF_OPENCL_MEMORY_H
#define CLF_OPENCL_MEMORY_H

#include "context.h"
#include "ops/bytes/pixels.h"

#define ICD_KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define ICD_HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define ICD_HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

/* A region that the program has mapped. */
typedef struct icd_mapping {
    struct icd_mapping *next;
    char *pointer;
    bool is_written;
    size_t origin[3], region[3]; /* In bytes for a buffer, and in pixels for an image. */
    size_t pitches[2];
} icd_mapping;

struct _cl_mem {
    icd_member member;   /* Its references are the program's. */
    atomic_uint holders; /* Its commands and views, and the program if that has any reference. */
    cl_mem_object_type type;
    cl_mem_flags flags;
    bool has_properties; /* It was made with a list of them, which can only be empty. */
    size_t size;
    char *host; /* The program's memory, under CL_MEM_USE_HOST_PTR. */

    cl_mem parent;        /* The buffer that it is a view of, or NULL. */
    clf_storage *storage; /* A view has its parent's. An image's is its token. */
    size_t offset;        /* In the storage. */

    /* Of an image. */
    cl_mem image; /* The lead's own, or NULL if the image is a view of a buffer. */
    cl_image_format format;
    size_t pixel_bytes;
    size_t sides[3];   /* An array's layers are its last side. The rest are 1. */
    size_t pitches[2]; /* Of `host`: from one index along the second side to the next, and the
                          third. */

    /* The context's lock guards these. */
    icd_mapping *mappings;
    icd_destructor *destructors;
};

/* Checks the flags of a new object that is no view, and that they agree with `host`. */
cl_int icd_check_flags(cl_mem_flags flags, const void *host);

/* Checks the flags of a view, and adds those that it takes from its parent. */
cl_int icd_inherit_flags(cl_mem parent, cl_mem_flags *flags);

/* Makes an object that is a copy of `draft`. It takes over the storage and the image, or else holds
 * the parent. */
cl_mem icd_memory_new(cl_context context, const struct _cl_mem *draft, cl_int *status_out);

void icd_memory_let_go(cl_mem memory);

static inline bool icd_host_may(cl_mem memory, bool reads, bool writes) {
    return !(memory->flags & ((reads ? CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY : 0) |
                              (writes ? CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY : 0)));
}

static inline bool icd_is_within(size_t offset, size_t size, size_t all) {
    return size && offset <= all && size <= all - offset;
}

/* A box of a buffer, or of an image that is a view of one. */
static inline clf_bytes icd_bytes_of(cl_mem buffer, clf_byte_box box) {
    box.offset += buffer->offset;
    return (clf_bytes){buffer->storage, .box = box};
}

#endif
