/* The Netpbm reader: it gives the same rows in any order, or refuses with a cause. */
#include "files/image.h"
#include "files/io.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_rows(image_reader *reader) {
    size_t rows = image_rows(&reader->layout), row_bytes = image_row_bytes(&reader->layout);
    /* A bitmap grows the most. No header may claim more than the file can hold. */
    REQUIRE(rows && row_bytes && rows <= 8 * reader->file_bytes / row_bytes);
    char *all = g_malloc(rows * row_bytes), *one = g_malloc(row_bytes);
    g_autoptr(GError) error = NULL;
    bool ok = reader->read(reader, 0, rows, all, &error);
    REQUIRE(ok == !error);
    const size_t again[] = {rows - 1, 0, rows / 2};
    for (size_t i = 0; ok && i < G_N_ELEMENTS(again); i++) {
        REQUIRE(reader->read(reader, again[i], 1, one, &error));
        REQUIRE(memcmp(one, all + again[i] * row_bytes, row_bytes) == 0);
    }
    g_free(one);
    g_free(all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    image_reader *reader = image_reader_new("a.pnm", netpbm_reader_format.size);
    reader->fd = memfd_create("netpbm", 0);
    reader->file_bytes = size;
    REQUIRE(write_all(reader->fd, data, size, &error) && lseek(reader->fd, 0, SEEK_SET) == 0);
    bool ok = netpbm_reader_format.open(reader, &error);
    REQUIRE(ok == !error);
    if (ok)
        read_rows(reader);
    image_reader_free(reader);
    return 0;
}
