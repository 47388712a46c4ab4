#include "files/whole.h"

#include "files/io.h"

#include <sys/mman.h>
#include <unistd.h>

#define MOST_IN_MEMORY ((size_t)256 << 20)

static size_t bytes_of(const image_layout *layout) {
    return image_rows(layout) * image_row_bytes(layout);
}

static bool map(whole_image *whole, int fd, size_t offset, size_t bytes, int access) {
    char *mapping = mmap(NULL, offset + bytes, access, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    whole->mapping = mapping;
    whole->mapped_bytes = offset + bytes;
    whole->data = mapping + offset;
    return true;
}

bool whole_make(whole_image *whole, const image_layout *layout, const output_file *output,
                GError **error) {
    size_t bytes = bytes_of(layout);
    if (bytes <= MOST_IN_MEMORY) {
        whole->data = try_allocate(bytes, error);
        return whole->data != NULL;
    }
    int fd = output_scratch(output, bytes, error);
    bool ok = fd >= 0 && (map(whole, fd, 0, bytes, PROT_READ | PROT_WRITE) || FAIL_ERRNO(error));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool whole_copy(whole_image *whole, image_reader *reader, const output_file *output,
                GError **error) {
    const image_layout *layout = &reader->layout;
    return whole_make(whole, layout, output, error) &&
           (!bytes_of(layout) || reader->read(reader, 0, image_rows(layout), whole->data, error));
}

bool whole_view(whole_image *whole, image_reader *reader, const output_file *output,
                GError **error) {
    if (!reader->raw_offset)
        return whole_copy(whole, reader, output, error);
    whole->is_fortran_order = reader->is_fortran_order;
    return map(whole, reader->fd, reader->raw_offset, bytes_of(&reader->layout), PROT_READ) ||
           FAIL_ERRNO(error);
}

void whole_clear(whole_image *whole) {
    if (whole->mapping)
        munmap(whole->mapping, whole->mapped_bytes);
    else
        g_free(whole->data);
}
