/* The .npy header reader: it accepts with a sound header, or refuses with a cause. */
#include "files/npy_header.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size = MIN(size, NPY_MAX_HEADER);
    g_autofree char *exact = size ? g_memdup2(data, size) : g_strdup("");
    g_autoptr(GError) error = NULL;
    npy_header header, again;
    bool ok = npy_header_parse(exact, size, &header, &error);
    REQUIRE(ok == !error);
    if (!ok)
        return 0;
    REQUIRE(header.axes <= IMAGE_MAX_AXES && header.data_offset <= size);
    double bytes = (double)header.element_bytes;
    for (unsigned i = 0; i < header.axes; i++)
        bytes *= (double)header.shape[i];
    REQUIRE(ABS(bytes - (double)header.data_bytes) <= bytes * 1e-12);

    g_autoptr(GBytes) written = npy_header_format(header.type, header.axes, header.shape);
    REQUIRE(npy_header_parse(g_bytes_get_data(written, NULL), g_bytes_get_size(written), &again,
                             &error));
    REQUIRE(again.type == header.type && again.axes == header.axes);
    REQUIRE(memcmp(again.shape, header.shape, header.axes * sizeof *header.shape) == 0);
    return 0;
}
