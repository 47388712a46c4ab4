/* An OpenCL layer that passes devices off as graphics cards. CLFLEET_CARDS has an entry for each
 * device in the loader's order, with ";" between: "VENDOR BUS QUERY NAME", or nothing to leave the
 * device as it is. VENDOR and BUS are in hexadecimal. QUERY is how the driver gives the address:
 * khr, nv, amd or none. It may also be "old", for a driver of OpenCL 1.1 that gives none. A NAME of
 * "gfx1030/Radeon" has a board's name after the driver's own.
 *
 * A card on bus 0 is integrated. If it is Intel's, the layer aborts on a wrap that Intel's driver
 * would copy.
 *
 * CLFLEET_CARD_GROUP, if it is set, is the largest work-group that any kernel takes on a card. */
#include "layer.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INTEL 0x8086

#define ANSWER(data) layer_answer(&(data), sizeof(data), room, value, size)

typedef struct {
    cl_uint vendor, bus;
    char query[8], name[64];
} card;

static bool find_card(cl_device_id device, card *found) {
    const char *entry = getenv("CLFLEET_CARDS");
    for (int skip = layer_place(device); entry && skip > 0; skip--)
        entry = strchr(entry, ';') ? strchr(entry, ';') + 1 : NULL;
    return entry && sscanf(entry, "%x %x %7s %63[^;]", &found->vendor, &found->bus, found->query,
                           found->name) == 4;
}

static const char *extensions_for(const card *c) {
    if (strcmp(c->query, "khr") == 0)
        return "cl_khr_pci_bus_info cl_khr_device_uuid";
    if (strcmp(c->query, "nv") == 0)
        return "cl_nv_device_attribute_query";
    return strcmp(c->query, "amd") == 0 ? "cl_amd_device_attribute_query" : "";
}

static cl_int answer_text(const char *text, size_t room, void *value, size_t *size) {
    return layer_answer(text, strlen(text) + 1, room, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info what, size_t room, void *value,
                              size_t *size) {
    card c;
    if (!find_card(device, &c))
        return layer_next->clGetDeviceInfo(device, what, room, value, size);
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    const cl_uint zero = 0, warp = 32, wavefront = 64, address[] = {0, c.bus, 0, 0};
    const cl_uchar topology[24] = {1, [21] = (cl_uchar)c.bus};
    const cl_uchar uuid[16] = {0xab, [15] = (cl_uchar)c.bus};
    const cl_bool is_integrated = !c.bus;
    char *board = c.name;
    strsep(&board, "/");
    if (what == CL_DEVICE_OPENCL_C_VERSION && strcmp(c.query, "old") == 0)
        return answer_text("OpenCL C 1.1 ", room, value, size);
    switch (what) {
    case CL_DEVICE_TYPE:
        return ANSWER(type);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(c.vendor);
    case CL_DEVICE_NAME:
        return answer_text(c.name, room, value, size);
    case CL_DEVICE_BOARD_NAME_AMD:
        return answer_text(board ? board : "", room, value, size);
    case CL_DEVICE_EXTENSIONS:
        return answer_text(extensions_for(&c), room, value, size);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return ANSWER(address);
    case CL_DEVICE_UUID_KHR:
        return ANSWER(uuid);
    case CL_DEVICE_TOPOLOGY_AMD:
        return ANSWER(topology);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
        return ANSWER(wavefront);
    case CL_DEVICE_WARP_SIZE_NV:
        return ANSWER(warp);
    case 0x4008: /* NVIDIA's bus, and then its slot. */
        return ANSWER(c.bus);
    case 0x4009:
        return ANSWER(zero);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(is_integrated);
    default:
        return layer_next->clGetDeviceInfo(device, what, room, value, size);
    }
}

static size_t group_limit(cl_device_id device) {
    const char *limit = getenv("CLFLEET_CARD_GROUP");
    return limit && find_card(device, &(card){0}) ? strtoul(limit, NULL, 10) : 0;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                             size_t room, void *value, size_t *size) {
    size_t limit = what == CL_KERNEL_WORK_GROUP_SIZE ? group_limit(device) : 0;
    return limit ? ANSWER(limit)
                 : layer_next->clGetKernelWorkGroupInfo(kernel, device, what, room, value, size);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    cl_device_id device = NULL;
    layer_next->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    size_t limit = group_limit(device), items = 1;
    for (cl_uint d = 0; local && d < dimensions; d++)
        items *= local[d];
    if (limit && items > limit)
        return CL_INVALID_WORK_GROUP_SIZE;
    return layer_next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                              wait_count, waits, event);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *status) {
    cl_device_id device = NULL;
    card c;
    layer_next->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    if ((flags & CL_MEM_USE_HOST_PTR) && ((uintptr_t)host | bytes) % 64 && find_card(device, &c) &&
        c.vendor == INTEL) {
        fprintf(stderr, "Intel's driver would copy this wrap of %zu bytes at %p\n", bytes, host);
        abort();
    }
    return layer_next->clCreateBuffer(context, flags, bytes, host, status);
}

void layer_set_entries(cl_icd_dispatch *table) {
    table->clCreateBuffer = create_buffer;
    table->clGetDeviceInfo = get_device_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = launch;
}
