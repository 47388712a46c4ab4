#include "device/signature.h"

#include "base/error.h"
#include "device/device.h"
#include "device/type_probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "signature 1"

/* PoCL names files after a kernel, and aborts if those names are too long for the file system. */
#define LONGEST_NAME 240
_Static_assert(LONGEST_NAME < CLF_MAX_NAME, "a signature has room for any name");

static size_t size_for(size_t count) {
    return sizeof(clf_signature) + count * sizeof(clf_parameter);
}

/* Takes PoCL's prefix off each name in a list with ";" between them, unless the source has it. */
static void restore_names(char *names, const char *source) {
    char *to = names;
    for (const char *from = names; *from;) {
        size_t length = strcspn(from, ";"), prefix = strlen(CLF_POCL_PREFIX);
        if (strncmp(from, CLF_POCL_PREFIX, prefix) != 0 ||
            memmem(source, strlen(source), from, length))
            prefix = 0;
        length += from[length] == ';';
        for (size_t i = prefix; i < length; i++)
            *to++ = from[i];
        from += length;
    }
    *to = 0;
}

/* Returns the names of the program's kernels with ";" between them, to be freed. */
static char *kernel_names(const clf_device *device, cl_program program, clf_error **error) {
    size_t size = 0;
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = calloc(size + 1, 1);
    if (!clf_allocated(names, error))
        return NULL;
    if (status == CL_SUCCESS && size)
        status = clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    if (clf_cl_ok(device, status, "list a program's kernels", error))
        return names;
    free(names);
    return NULL;
}

static bool is_listed(const char *names, const char *name) {
    for (; *names; names += strspn(names, ";")) {
        size_t length = strcspn(names, ";");
        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
        names += length;
    }
    return false;
}

static cl_kernel choose_kernel(const clf_device *device, cl_program program, const char *source,
                               const char *name, clf_error **error) {
    char *names = kernel_names(device, program, error);
    if (!names)
        return NULL;
    restore_names(names, source);
    cl_kernel kernel = NULL;
    if (is_listed(names, name ? name : names)) {
        cl_int status;
        kernel = clf_cl_kernel(program, name ? name : names, &status);
        clf_cl_ok(device, status, "make a kernel object", error);
    }
    for (char *c = names; (c = strchr(c, ';'));)
        *c = ' ';
    if (!kernel && !*names)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the source has no kernel");
    else if (!kernel && name)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "there is no kernel `%s`; the source has: %s", name,
                 names);
    else if (!kernel)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the source has several kernels, so name one of: %s",
                 names);
    free(names);
    return kernel;
}

static bool is_object(const char *type_name, cl_kernel_arg_access_qualifier access) {
    bool has_access = access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                      access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
                      access == CL_KERNEL_ARG_ACCESS_READ_WRITE;
    return has_access || strcmp(type_name, "sampler_t") == 0 || strcmp(type_name, "queue_t") == 0;
}

/* `size` is what the driver needs for a name, or 0 if it would not say. */
static bool check_name(size_t size, const char *of, clf_error **error) {
    bool fits = size <= LONGEST_NAME + 1;
    if (!fits)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "the name of %s may take %d bytes, and one takes %zu", of, LONGEST_NAME, size - 1);
    return fits;
}

static bool check_names(cl_kernel kernel, unsigned count, clf_error **error) {
    size_t own = 0, name = 0, type_name = 0;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &own);
    bool ok = check_name(own, "a kernel", error);
    for (unsigned i = 0; ok && i < count; i++) {
        clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, 0, NULL, &name);
        clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, 0, NULL, &type_name);
        ok = check_name(name, "a parameter", error) && check_name(type_name, "a type", error);
    }
    return ok;
}

#define ASK(what, value)                                                                           \
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_##what, sizeof(value), &(value), NULL)

static bool read_parameter(const clf_device *device, cl_kernel kernel, unsigned index,
                           clf_parameter *parameter, clf_error **error) {
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    cl_int status = ASK(NAME, parameter->name);
    status = status ? status : ASK(TYPE_NAME, parameter->type_name);
    status = status ? status : ASK(ADDRESS_QUALIFIER, space);
    status = status ? status : ASK(ACCESS_QUALIFIER, access);
    status = status ? status : ASK(TYPE_QUALIFIER, qualifiers);
    if (!clf_cl_ok(device, status, "describe a kernel's parameter", error))
        return false;
    if (is_object(parameter->type_name, access)) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "`%s` is of type %s: image objects, samplers and pipes are not supported, so "
                 "pass the data as a __global pointer",
                 parameter->name, parameter->type_name);
        return false;
    }
    parameter->kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? CLF_PARAMETER_VALUE
                      : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? CLF_PARAMETER_LOCAL
                                                             : CLF_PARAMETER_ARRAY;
    parameter->in_constant_memory = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    parameter->is_const = parameter->in_constant_memory || qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    char *star = strrchr(parameter->type_name, '*');
    if (star && parameter->kind != CLF_PARAMETER_VALUE)
        *star = 0;
    return true;
}

#define ASK_GROUP(what, value)                                                                     \
    clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_##what, sizeof(value), &(value), NULL)

clf_signature *clf_signature_read(const clf_device *device, cl_kernel kernel, const char *source,
                                  clf_error **error) {
    cl_uint count = 0;
    cl_int status = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count > CLF_MAX_PARAMETERS) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a kernel may have %d parameters, and this has %u",
                 CLF_MAX_PARAMETERS, count);
        return NULL;
    }
    if (!check_names(kernel, count, error))
        return NULL;
    clf_signature *signature = calloc(1, size_for(count));
    if (!clf_allocated(signature, error))
        return NULL;
    cl_ulong local_bytes = 0;
    if (status == CL_SUCCESS)
        status =
            clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, CLF_MAX_NAME, signature->name, NULL);
    status = status ? status : ASK_GROUP(COMPILE_WORK_GROUP_SIZE, signature->required_group);
    status = status ? status : ASK_GROUP(WORK_GROUP_SIZE, signature->max_group);
    status = status ? status : ASK_GROUP(LOCAL_MEM_SIZE, local_bytes);
    signature->local_bytes = local_bytes;
    signature->count = count;
    bool ok = clf_cl_ok(device, status, "describe a kernel", error);
    restore_names(signature->name, source);
    for (unsigned i = 0; ok && i < count; i++) {
        ok = read_parameter(device, kernel, i, &signature->parameters[i], error);
        restore_names(signature->parameters[i].name, source);
    }
    if (ok)
        return signature;
    free(signature);
    return NULL;
}

static clf_signature *ask_compiler(clf_device *device, const clf_program_source *source,
                                   const char *name, clf_error **error) {
    clf_program_source described = *source;
    size_t used = strlen(described.options);
    snprintf(described.options + used, sizeof described.options - used, " -cl-kernel-arg-info");
    cl_program program = clf_program_compile(device, &described, error);
    if (!program)
        return NULL;
    cl_kernel kernel = choose_kernel(device, program, source->text, name, error);
    clf_signature *signature =
        kernel ? clf_signature_read(device, kernel, source->text, error) : NULL;
    if (kernel)
        clReleaseKernel(kernel);
    clReleaseProgram(program);
    if (!signature)
        return NULL;
    if (clf_resolve_types(device, source, signature, error))
        return signature;
    free(signature);
    return NULL;
}

clf_signature *clf_signature_get(clf_device *device, const clf_program_source *source,
                                 const char *name, clf_error **error) {
    clf_key key =
        clf_key_add(clf_key_add(clf_program_key(device, source), FORMAT), name ? name : "");
    size_t size = 0;
    clf_signature *signature = source->incomplete ? NULL : clf_cache_load(key, &size);
    if (signature && size >= sizeof *signature && size == size_for(signature->count))
        return signature;
    free(signature);
    signature = ask_compiler(device, source, name, error);
    if (signature && !source->incomplete)
        clf_cache_store(key, signature, size_for(signature->count));
    return signature;
}
