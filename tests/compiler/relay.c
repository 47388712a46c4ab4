/* An OpenCL layer that has server.c build each program first, at the socket CLFLEET_COMPILER. The
 * build here then goes ahead as usual, so only its time depends on the server. */
#include "layer/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void relay(const char *device_name, const char *options, const char *source) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("CLFLEET_COMPILER"), *texts[] = {device_name, options, source};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0)
        return;
    if (connect(server, (struct sockaddr *)&address, sizeof address) == 0) {
        for (unsigned i = 0; i < 3; i++)
            send(server, texts[i], strlen(texts[i]) + 1, MSG_NOSIGNAL);
        shutdown(server, SHUT_WR);
        recv(server, &(char){0}, 1, 0);
    }
    close(server);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *user) {
    size_t size = 0;
    layer_next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char name[256] = "", *source = count && size > 1 ? calloc(size + 1, 1) : NULL;
    if (source) {
        layer_next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
        layer_next->clGetDeviceInfo(*devices, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        relay(name, options ? options : "", source);
    }
    free(source);
    return layer_next->clBuildProgram(program, count, devices, options, notify, user);
}

void layer_set_entries(cl_icd_dispatch *table) {
    table->clBuildProgram = build;
}
