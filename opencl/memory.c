#include "memory.h"

static bool has_several(cl_mem_flags flags) {
    return flags & (flags - 1);
}

static bool are_valid(cl_mem_flags flags) {
    return !(flags & ~(cl_mem_flags)(ICD_KERNEL_ACCESS | ICD_HOST_ACCESS | ICD_HOST_POINTER)) &&
           !has_several(flags & ICD_KERNEL_ACCESS) && !has_several(flags & ICD_HOST_ACCESS) &&
           !(flags & CL_MEM_USE_HOST_PTR && has_several(flags & ICD_HOST_POINTER));
}

cl_int icd_check_flags(cl_mem_flags flags, const void *host) {
    if (!are_valid(flags))
        return CL_INVALID_VALUE;
    return !host == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) ? CL_SUCCESS
                                                                            : CL_INVALID_HOST_PTR;
}

cl_int icd_inherit_flags(cl_mem parent, cl_mem_flags *flags) {
    cl_mem_flags kernel = *flags & ICD_KERNEL_ACCESS, host = *flags & ICD_HOST_ACCESS;
    cl_mem_flags its_kernel = parent->flags & ICD_KERNEL_ACCESS,
                 its_host = parent->flags & ICD_HOST_ACCESS;
    if (!are_valid(*flags) || *flags & ICD_HOST_POINTER ||
        (kernel && its_kernel & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) && kernel != its_kernel) ||
        (host && its_host && host != its_host && host != CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_VALUE;
    *flags |=
        (kernel ? 0 : its_kernel) | (host ? 0 : its_host) | (parent->flags & ICD_HOST_POINTER);
    return CL_SUCCESS;
}

static void free_contents(const struct _cl_mem *memory) {
    if (memory->parent)
        return;
    clf_task_cache_forget(&engine.dispatcher.cache, memory->storage);
    /* A task may outlive its job, as when a late device is compiling for it, and keep the storage.
     * No eviction may then write to the program's memory, so this hold is never let go. */
    if (memory->storage->is_borrowed)
        clf_storage_hold(memory->storage);
    clf_storage_release(memory->storage);
    if (memory->image)
        clReleaseMemObject(memory->image);
}

cl_mem icd_memory_new(cl_context context, const struct _cl_mem *draft, cl_int *status_out) {
    cl_mem memory = malloc(sizeof *memory);
    if (!memory) {
        free_contents(draft);
        return icd_made(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    }
    *memory = *draft;
    memory->holders = 1;
    if (memory->parent)
        memory->parent->holders++;
    icd_context_add(context, &memory->member, ICD_MEMORY);
    return icd_made(memory, CL_SUCCESS, status_out);
}

void icd_memory_let_go(cl_mem memory) {
    for (cl_mem parent; memory && atomic_fetch_sub(&memory->holders, 1) == 1; memory = parent) {
        parent = memory->parent;
        /* A destructor may free the program's memory, to which an eviction could still write. */
        free_contents(memory);
        for (icd_destructor *first; (first = memory->destructors); free(first)) {
            memory->destructors = first->next;
            ((void (*)(cl_mem, void *))first->function)(memory, first->user);
        }
        for (icd_mapping *first; (first = memory->mappings); free(first))
            memory->mappings = first->next;
        icd_context_remove(&memory->member);
        free(memory);
    }
}

cl_int icd_RetainMemObject(cl_mem memory) {
    if (!icd_is(memory, ICD_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    /* A program can get a released buffer back from a view of it. */
    if (atomic_fetch_add(&memory->member.handle.references, 1) == 0)
        memory->holders++;
    return CL_SUCCESS;
}

cl_int icd_ReleaseMemObject(cl_mem memory) {
    if (!icd_is(memory, ICD_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    if (!icd_drop(memory))
        return CL_SUCCESS;
    bool is_awaited = false;
    pthread_mutex_lock(&memory->member.context->lock);
    for (cl_mem at = memory; at; at = at->parent)
        is_awaited |= at->destructors != NULL;
    pthread_mutex_unlock(&memory->member.context->lock);
    if (memory->holders > 1)
        (is_awaited ? clf_events_watch : clf_events_update)(&engine.events);
    icd_memory_let_go(memory);
    return CL_SUCCESS;
}

cl_int icd_SetMemObjectDestructorCallback(cl_mem memory, void (*function)(cl_mem, void *),
                                          void *user) {
    if (!icd_is(memory, ICD_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    return icd_add_destructor(memory->member.context, &memory->destructors,
                              (void (*)(void))function, user);
}

static cl_uint count_mappings(cl_mem memory) {
    cl_uint count = 0;
    pthread_mutex_lock(&memory->member.context->lock);
    for (const icd_mapping *mapping = memory->mappings; mapping; mapping = mapping->next)
        count++;
    pthread_mutex_unlock(&memory->member.context->lock);
    return count;
}

cl_int icd_GetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t room, void *value,
                            size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(memory, ICD_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return ICD_ANSWER(query, cl_mem_object_type, memory->type);
    case CL_MEM_FLAGS:
        return ICD_ANSWER(query, cl_mem_flags, memory->flags);
    case CL_MEM_SIZE:
        return ICD_ANSWER(query, size_t, memory->size);
    case CL_MEM_HOST_PTR:
        return icd_answer_pointer(query, memory->host);
    case CL_MEM_MAP_COUNT:
        return ICD_ANSWER(query, cl_uint, count_mappings(memory));
    case CL_MEM_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, memory->member.handle.references);
    case CL_MEM_CONTEXT:
        return icd_answer_pointer(query, memory->member.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return icd_answer_pointer(query, memory->parent);
    case CL_MEM_OFFSET:
        return ICD_ANSWER(query, size_t, memory->type == CL_MEM_OBJECT_BUFFER ? memory->offset : 0);
    case CL_MEM_USES_SVM_POINTER:
        return ICD_ANSWER(query, cl_bool, CL_FALSE);
    case CL_MEM_PROPERTIES:
        return icd_answer(query, &(cl_mem_properties){0},
                          memory->has_properties ? sizeof(cl_mem_properties) : 0);
    default:
        return CL_INVALID_VALUE;
    }
}
