/* Builds programs into PoCL's cache for the tests' commands, which relay.c sends here.
 *
 * PoCL reads its library of built-in functions for a process's first build on each device, which
 * takes longer than the build. A command that finds its program in the cache never reads it.
 *
 * Standard input is a listening socket. A client sends a device's name, options and source, each
 * ended by a NUL, and the connection is closed when the build is over. */
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#define MOST_DEVICES 4

static cl_device_id devices[MOST_DEVICES];
static cl_context contexts[MOST_DEVICES];

/* A failure is left for the client's own build to report. */
static void build(const char *device_name, const char *options, const char *source) {
    for (unsigned i = 0; i < MOST_DEVICES && devices[i]; i++) {
        char name[256] = "";
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        if (strcmp(name, device_name) != 0)
            continue;
        cl_program program = clCreateProgramWithSource(contexts[i], 1, &source, NULL, NULL);
        clBuildProgram(program, 1, &devices[i], options, NULL, NULL);
        clReleaseProgram(program);
    }
}

static void serve(FILE *client) {
    char *texts[3] = {0};
    unsigned count = 0;
    while (count < 3 && getdelim(&texts[count], &(size_t){0}, 0, client) > 0)
        count++;
    if (count == 3)
        build(texts[0], texts[1], texts[2]);
    for (unsigned i = 0; i < 3; i++)
        free(texts[i]);
    fclose(client);
}

int main(void) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    for (unsigned i = 0; i < MOST_DEVICES && devices[i]; i++)
        contexts[i] = clCreateContext(NULL, 1, &devices[i], NULL, NULL, NULL);
    for (FILE *client; (client = fdopen(accept(0, NULL, NULL), "r"));)
        serve(client);
    return EXIT_FAILURE;
}
