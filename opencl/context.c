#include "context.h"

#include "fleet.h"

static cl_int read_properties(const cl_context_properties *given, cl_context context) {
    bool has_platform = false, has_sync = false;
    size_t count = 0;
    for (; given && given[count]; count += 2) {
        bool is_platform = given[count] == CL_CONTEXT_PLATFORM,
             *has = is_platform ? &has_platform : &has_sync;
        if (*has || (!is_platform && given[count] != CL_CONTEXT_INTEROP_USER_SYNC))
            return CL_INVALID_PROPERTY;
        if (is_platform && given[count + 1] != (cl_context_properties)&icd_platform)
            return CL_INVALID_PLATFORM;
        *has = true;
    }
    context->property_count = given ? count + 1 : 0;
    if (given)
        memcpy(context->properties, given, context->property_count * sizeof *given);
    return CL_SUCCESS;
}

cl_context icd_CreateContext(const cl_context_properties *properties, cl_uint count,
                             const cl_device_id *devices, icd_notify *notify, void *user,
                             cl_int *status_out) {
    struct _cl_context own = {ICD_HANDLE(ICD_CONTEXT), .notify = notify, .user = user,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    cl_int status = read_properties(properties, &own);
    if (!status)
        status = !count || (user && !notify) ? CL_INVALID_VALUE : icd_check_devices(count, devices);
    clf_error *error = NULL;
    if (!status && !clf_device_start(engine.lead, &error)) {
        icd_fail(&own, error);
        status = CL_DEVICE_NOT_AVAILABLE;
    }
    cl_context context = status ? NULL : malloc(sizeof *context);
    if (!context)
        return icd_made(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, status_out);
    *context = own;
    clf_platform_guard_exit();
    return icd_made(context, CL_SUCCESS, status_out);
}

cl_context icd_CreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                     icd_notify *notify, void *user, cl_int *status_out) {
    cl_device_id device;
    cl_int status = icd_GetDeviceIDs(&icd_platform, type, 1, &device, NULL);
    return status ? icd_made(NULL, status, status_out)
                  : icd_CreateContext(properties, 1, &device, notify, user, status_out);
}

cl_int icd_RetainContext(cl_context context) {
    return icd_retain(context, ICD_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int icd_ReleaseContext(cl_context context) {
    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!icd_drop(context))
        return CL_SUCCESS;
    for (icd_destructor *first; (first = context->destructors); free(first)) {
        context->destructors = first->next;
        ((void (*)(cl_context, void *))first->function)(context, first->user);
    }
    free(context);
    clf_platform_checkpoint();
    return CL_SUCCESS;
}

cl_int icd_GetContextInfo(cl_context context, cl_context_info name, size_t room, void *value,
                          size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, context->handle.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ICD_ANSWER(query, cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return icd_answer_pointer(query, &icd_device);
    case CL_CONTEXT_PROPERTIES:
        return icd_answer(query, context->properties,
                          context->property_count * sizeof *context->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int icd_add_destructor(cl_context context, icd_destructor **list, void (*function)(void),
                          void *user) {
    icd_destructor *added = function ? malloc(sizeof *added) : NULL;
    if (!added)
        return function ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_VALUE;
    pthread_mutex_lock(&context->lock);
    *added = (icd_destructor){*list, function, user};
    *list = added;
    pthread_mutex_unlock(&context->lock);
    return CL_SUCCESS;
}

cl_int icd_SetContextDestructorCallback(cl_context context, void (*function)(cl_context, void *),
                                        void *user) {
    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    return icd_add_destructor(context, &context->destructors, (void (*)(void))function, user);
}

void icd_context_add(cl_context context, icd_member *member, icd_kind kind) {
    icd_RetainContext(context);
    pthread_mutex_lock(&context->lock);
    *member = (icd_member){ICD_HANDLE(kind), context, context->members, &context->members};
    if (member->next)
        member->next->link = &member->next;
    context->members = member;
    if (kind == ICD_SAMPLER)
        context->has_had_sampler = true;
    pthread_mutex_unlock(&context->lock);
}

void icd_context_remove(icd_member *member) {
    pthread_mutex_lock(&member->context->lock);
    *member->link = member->next;
    if (member->next)
        member->next->link = member->link;
    pthread_mutex_unlock(&member->context->lock);
    icd_ReleaseContext(member->context);
}

icd_member *icd_context_find(cl_context context, const void *value, size_t size) {
    if (!value || size != sizeof(void *))
        return NULL;
    pthread_mutex_lock(&context->lock);
    icd_member *member = context->members;
    while (member && memcmp(&member, value, size) != 0)
        member = member->next;
    pthread_mutex_unlock(&context->lock);
    return member;
}

cl_int icd_report(cl_context context, const clf_error *error) {
    clf_platform_warn(clf_error_message(error));
    if (context->notify)
        context->notify(clf_error_message(error), NULL, 0, context->user);
    return icd_status_of(error);
}

cl_int icd_fail(cl_context context, clf_error *error) {
    cl_int status = icd_report(context, error);
    clf_error_release(error);
    return status;
}
