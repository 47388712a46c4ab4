/* The functions of OpenCL that the platform implements. clFoo is icd_Foo here, since clFoo itself
 * is the real driver's. */
#ifndef CLF_OPENCL_API_H
#define CLF_OPENCL_API_H

#include <CL/cl_icd.h>

// clang-format off
#define ICD_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) \
    X(CreateContextFromType) X(RetainContext) X(ReleaseContext) X(GetContextInfo) \
    X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo) \
    X(CreateBuffer) X(CreateImage2D) X(CreateImage3D) X(RetainMemObject) X(ReleaseMemObject) \
    X(GetSupportedImageFormats) X(GetMemObjectInfo) X(GetImageInfo) X(CreateSampler) \
    X(RetainSampler) X(ReleaseSampler) X(GetSamplerInfo) X(CreateProgramWithSource) \
    X(CreateProgramWithBinary) X(RetainProgram) X(ReleaseProgram) X(BuildProgram) \
    X(UnloadCompiler) X(GetProgramInfo) X(GetProgramBuildInfo) X(CreateKernel) \
    X(CreateKernelsInProgram) X(RetainKernel) X(ReleaseKernel) X(SetKernelArg) X(GetKernelInfo) \
    X(GetKernelWorkGroupInfo) X(WaitForEvents) X(GetEventInfo) X(RetainEvent) X(ReleaseEvent) \
    X(GetEventProfilingInfo) X(Flush) X(Finish) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) \
    X(EnqueueCopyBuffer) X(EnqueueReadImage) X(EnqueueWriteImage) X(EnqueueCopyImage) \
    X(EnqueueCopyImageToBuffer) X(EnqueueCopyBufferToImage) X(EnqueueMapBuffer) \
    X(EnqueueMapImage) X(EnqueueUnmapMemObject) X(EnqueueNDRangeKernel) X(EnqueueTask) \
    X(EnqueueMarker) X(EnqueueWaitForEvents) X(EnqueueBarrier) X(GetExtensionFunctionAddress) \
    X(SetEventCallback) X(CreateSubBuffer) X(SetMemObjectDestructorCallback) X(CreateUserEvent) \
    X(SetUserEventStatus) X(EnqueueReadBufferRect) X(EnqueueWriteBufferRect) \
    X(EnqueueCopyBufferRect) X(CreateSubDevices) X(RetainDevice) X(ReleaseDevice) X(CreateImage) \
    X(CreateProgramWithBuiltInKernels) X(CompileProgram) X(LinkProgram) \
    X(UnloadPlatformCompiler) X(GetKernelArgInfo) X(EnqueueFillBuffer) X(EnqueueFillImage) \
    X(EnqueueMigrateMemObjects) X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) \
    X(GetExtensionFunctionAddressForPlatform) X(CreateCommandQueueWithProperties) \
    X(CreateSamplerWithProperties) X(CloneKernel) X(CreateBufferWithProperties) \
    X(CreateImageWithProperties) X(SetContextDestructorCallback)
// clang-format on

#define ICD_DECLARE(name) __typeof__(cl##name) icd_##name;
ICD_FUNCTIONS(ICD_DECLARE)
#undef ICD_DECLARE

/* Every handle starts with a pointer to this. It is filled in before the first is given out. */
extern cl_icd_dispatch icd_dispatch;

/* Fills in the functions of the features that the platform lacks. */
void icd_add_absent(cl_icd_dispatch *table);

#endif
