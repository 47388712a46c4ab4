/* An OpenCL layer that passes devices off as graphics cards. CLFLEET_CARDS has an entry for each
 * device in the loader's order, with ";" between: "VENDOR BUS QUERY NAME", or nothing to leave the
 * device as it is. VENDOR and BUS are in hexadecimal. QUERY is how the driver gives the address:
 * khr, nv, amd or none. */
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

void layer_set_entries(cl_icd_dispatch *table) {
    table->clGetDeviceInfo = get_device_info;
}
