#include "files/io.h"

#include <unistd.h>

bool read_at(int fd, void *data, size_t bytes, guint64 offset, GError **error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (char *)data + done, bytes - done, (off_t)(offset + done)));
        if (got < 0)
            return FAIL_ERRNO(error);
        if (got == 0)
            return FAIL(error, "the file is truncated");
        done += (size_t)got;
    }
    return true;
}

bool write_all(int fd, const void *data, size_t bytes, GError **error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, bytes - done));
        if (put < 0)
            return FAIL_ERRNO(error);
        done += (size_t)put;
    }
    return true;
}

void swap_bytes(void *data, size_t count, size_t element_size) {
    guint16 *shorts = data;
    guint32 *words = data;
    guint64 *longs = data;
    for (size_t i = 0; element_size == 2 && i < count; i++)
        shorts[i] = __builtin_bswap16(shorts[i]);
    for (size_t i = 0; element_size == 4 && i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
    for (size_t i = 0; element_size == 8 && i < count; i++)
        longs[i] = __builtin_bswap64(longs[i]);
}

void *try_allocate(size_t bytes, GError **error) {
    void *memory = g_try_malloc0(MAX(bytes, 1));
    if (!memory)
        set_failure(error, STATUS_FAILED, "there is no memory for a buffer of %zu bytes", bytes);
    return memory;
}
