/* A context. All of them share the one fleet, and the lead device's own context. */
#ifndef CLF_OPENCL_CONTEXT_H
#define CLF_OPENCL_CONTEXT_H

#include "platform.h"

typedef void icd_notify(const char *message, const void *details, size_t size, void *user);

/* A call that is made as an object goes. `function` takes the object and `user`. */
typedef struct icd_destructor {
    struct icd_destructor *next; /* The newest is first. */
    void (*function)(void);
    void *user;
} icd_destructor;

/* A memory object or a sampler starts with this, and is listed in its context. */
typedef struct icd_member {
    icd_handle handle;
    cl_context context;
    struct icd_member *next, **link;
} icd_member;

struct _cl_context {
    icd_handle handle;
    cl_context_properties properties[5];
    size_t property_count;
    icd_notify *notify;
    void *user;

    pthread_mutex_t lock; /* Guards the rest, and the maps and destructors of its memory objects. */
    icd_destructor *destructors;
    icd_member *members;
    atomic_bool has_had_sampler; /* This needs no lock. */
};

/* The member holds a reference to the context between these. */
void icd_context_add(cl_context context, icd_member *member, icd_kind kind);
void icd_context_remove(icd_member *member);

/* The member that a value of that size is the handle of, or NULL. The value is not followed. */
icd_member *icd_context_find(cl_context context, const void *value, size_t size);

cl_int icd_add_destructor(cl_context context, icd_destructor **list, void (*function)(void),
                          void *user);

/* Tells the program's callback and the user of an error, and returns the code for it. */
cl_int icd_report(cl_context context, const clf_error *error);

/* Likewise, and releases the error. */
cl_int icd_fail(cl_context context, clf_error *error);

#endif
