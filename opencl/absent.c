/* The functions of features that the platform reports as absent. A loader calls through the table
 * without looking, so each needs an entry. OpenCL 3.0 has them give CL_INVALID_OPERATION. */
#include "handle.h"

/* A function with no result but its status can ignore its parameters, since in every ABI that the
 * loaders support it is the caller that removes them. */
static cl_int refuse(void) {
    return CL_INVALID_OPERATION;
}

static cl_int refuse_pipe(void) {
    return CL_INVALID_MEM_OBJECT;
}

static void *allocate_nothing(void) {
    return NULL;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
#define REFUSE_TO_MAKE(type, name, ...)                                                            \
    static type name(cl_context context, __VA_ARGS__, cl_int *status) {                            \
        return icd_made(NULL,                                                                      \
                        icd_is(context, ICD_CONTEXT) ? CL_INVALID_OPERATION : CL_INVALID_CONTEXT,  \
                        status);                                                                   \
    }
REFUSE_TO_MAKE(cl_mem, make_pipe, cl_mem_flags a, cl_uint b, cl_uint c, const cl_pipe_properties *d)
REFUSE_TO_MAKE(cl_program, make_from_il, const void *a, size_t b)
REFUSE_TO_MAKE(cl_mem, make_from_gl, cl_mem_flags a, cl_GLuint b)
REFUSE_TO_MAKE(cl_mem, make_from_texture, cl_mem_flags a, cl_GLenum b, cl_GLint c, cl_GLuint d)
REFUSE_TO_MAKE(cl_event, make_from_sync, cl_GLsync a)
// NOLINTEND(misc-unused-parameters)

#define SET(name, function)                                                                        \
    table->cl##name = (__typeof__(table->cl##name))(void (*)(void))(function)

void icd_add_absent(cl_icd_dispatch *table) {
    SET(SetCommandQueueProperty, refuse);
    SET(EnqueueNativeKernel, refuse);
    SET(CreateSubDevicesEXT, refuse);
    SET(RetainDeviceEXT, icd_RetainDevice);
    SET(ReleaseDeviceEXT, icd_ReleaseDevice);
    SET(CreateFromGLBuffer, make_from_gl);
    SET(CreateFromGLRenderbuffer, make_from_gl);
    SET(CreateFromGLTexture, make_from_texture);
    SET(CreateFromGLTexture2D, make_from_texture);
    SET(CreateFromGLTexture3D, make_from_texture);
    SET(CreateEventFromGLsyncKHR, make_from_sync);
    SET(GetGLObjectInfo, refuse);
    SET(GetGLTextureInfo, refuse);
    SET(GetGLContextInfoKHR, refuse);
    SET(EnqueueAcquireGLObjects, refuse);
    SET(EnqueueReleaseGLObjects, refuse);
    SET(CreatePipe, make_pipe);
    SET(GetPipeInfo, refuse_pipe);
    SET(SVMAlloc, allocate_nothing);
    SET(SVMFree, allocate_nothing);
    SET(EnqueueSVMFree, refuse);
    SET(EnqueueSVMMemcpy, refuse);
    SET(EnqueueSVMMemFill, refuse);
    SET(EnqueueSVMMap, refuse);
    SET(EnqueueSVMUnmap, refuse);
    SET(EnqueueSVMMigrateMem, refuse);
    SET(SetKernelArgSVMPointer, refuse);
    SET(SetKernelExecInfo, refuse);
    SET(GetKernelSubGroupInfo, refuse);
    SET(GetKernelSubGroupInfoKHR, refuse);
    SET(CreateProgramWithIL, make_from_il);
    SET(GetDeviceAndHostTimer, refuse);
    SET(GetHostTimer, refuse);
    SET(SetDefaultDeviceCommandQueue, refuse);
    SET(SetProgramReleaseCallback, refuse);
    SET(SetProgramSpecializationConstant, refuse);
}
