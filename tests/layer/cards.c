/* An OpenCL layer that passes devices off as graphics cards. CLFLEET_CARDS has an entry for each
 * device in the loader's order, with ";" between: "VENDOR BUS QUERY NAME", or nothing to leave the
 * device as it is. VENDOR and BUS are in hexadecimal. QUERY is how the driver gives the address:
 * khr, nv, amd or none.
 *
 * CLFLEET_CARD_GROUP, if it is set, is the largest work-group that any kernel takes on a card. */
#include "layer.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static cl_int get_device_info(cl_device_id device, cl_device_info what, size_t room, void *value,
                              size_t *size) {
    card c;
    if (!find_card(device, &c))
        return layer_next->clGetDeviceInfo(device, what, room, value, size);
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    const cl_uint zero = 0, warp = 32, wavefront = 64, address[] = {0, c.bus, 0, 0};
    const cl_uchar topology[24] = {1, [21] = (cl_uchar)c.bus};
    const cl_uchar uuid[16] = {0xab, [15] = (cl_uchar)c.bus};
    switch (what) {
    case CL_DEVICE_TYPE:
        return ANSWER(type);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(c.vendor);
    case CL_DEVICE_NAME:
        return layer_answer(c.name, strlen(c.name) + 1, room, value, size);
    case CL_DEVICE_EXTENSIONS:
        return layer_answer(extensions_for(&c), strlen(extensions_for(&c)) + 1, room, value, size);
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
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(zero);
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

void layer_set_entries(cl_icd_dispatch *table) {
    table->clGetDeviceInfo = get_device_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = launch;
}
