"""A small OpenCL program that leaves in the way that its argument names."""

import ctypes
import os
import signal
import sys
import threading
from ctypes import byref, c_char_p, c_size_t, c_void_p

SOURCE = b"""
kernel void count(global int *data) { data[get_global_id(0)]++; }
kernel void endless(volatile global int *data) { while (data[0] >= 0) {} }
"""
ITEMS = 8192
ANY_TYPE = 0xFFFFFFFF

opencl = ctypes.CDLL("libOpenCL.so.1")


def call(name, *arguments):
    assert getattr(opencl, name)(*arguments) == 0, name


def make(name, *arguments):
    function = getattr(opencl, name)
    function.restype = c_void_p
    handle = function(*arguments, None)
    assert handle, name
    return c_void_p(handle)


def launch(name, gate=None):
    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, c_size_t(ANY_TYPE), 1, byref(device), None)
    context = make("clCreateContext", None, 1, byref(device), None, None)
    queue = make("clCreateCommandQueue", context, device, c_size_t(0))
    program = make("clCreateProgramWithSource", context, 1, byref(c_char_p(SOURCE)), None)
    call("clBuildProgram", program, 0, None, None, None, None)
    kernel = make("clCreateKernel", program, name)
    copy_host_memory, zeros = c_size_t(1 << 5), bytes(4 * ITEMS)
    buffer = make("clCreateBuffer", context, copy_host_memory, c_size_t(len(zeros)), zeros)
    call("clSetKernelArg", kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    waits = (1, byref(make("clCreateUserEvent", context))) if gate else (0, None)
    call(
        "clEnqueueNDRangeKernel", queue, kernel, 1, None, byref(c_size_t(ITEMS)), None, *waits, None
    )
    call("clFlush", queue)
    return queue


def leave(way):
    if way == "gated":
        launch(b"count", gate=True)
    elif way == "running":
        launch(b"endless")
    else:
        call("clFinish", launch(b"count"))
    if way == "_exit":
        os._exit(5)
    if way == "signal":
        os.kill(os.getpid(), signal.SIGKILL)
    if way == "fork" and (child := os.fork()):
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    if way == "thread":
        thread = threading.Thread(target=ctypes.CDLL(None).exit, args=[5])
        thread.start()
        thread.join()
    sys.exit(5)


leave(sys.argv[1])
