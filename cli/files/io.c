#include "files/io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool open_regular(const char *path, int *fd, guint64 *bytes, GError **error) {
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return FAIL_ERRNO(error);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "it is %s", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    *bytes = (guint64)status.st_size;
    return *bytes > 0 || FAIL(error, "the file is empty");
}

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
    for (size_t i = 0; element_size == 3 && i < count; i++) {
        guchar *element = (guchar *)data + 3 * i, first = element[0];
        element[0] = element[2];
        element[2] = first;
    }
    for (size_t i = 0; element_size == 4 && i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
    for (size_t i = 0; element_size == 8 && i < count; i++)
        longs[i] = __builtin_bswap64(longs[i]);
}

static inline void copy_each(char *to, size_t to_step, const char *from, size_t from_step,
                             size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step * size, from + i * from_step * size, size);
}

void copy_spaced(void *to, size_t to_step, const void *from, size_t from_step, size_t count,
                 size_t element_size) {
    /* With a constant size, each copy is one move. */
    if (element_size == 1)
        copy_each(to, to_step, from, from_step, count, 1);
    else if (element_size == 2)
        copy_each(to, to_step, from, from_step, count, 2);
    else if (element_size == 4)
        copy_each(to, to_step, from, from_step, count, 4);
    else
        copy_each(to, to_step, from, from_step, count, 8);
}

float half_to_float(guint16 half) {
    guint32 exponent = half >> 10 & 0x1F, fraction = half & 0x3FF;
    union {
        guint32 bits;
        float value;
    } wide = {(exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 | fraction << 13};
    if (!exponent)
        wide.value = (float)fraction * 0x1p-24F;
    wide.bits |= (guint32)(half >> 15) << 31;
    return wide.value;
}

void *try_allocate(size_t bytes, GError **error) {
    void *memory = g_try_malloc0(MAX(bytes, 1));
    if (!memory)
        set_failure(error, STATUS_FAILED, "there is no memory for a buffer of %zu bytes", bytes);
    return memory;
}
