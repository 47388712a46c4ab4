/* Reading and writing exact numbers of bytes. */
#ifndef CLI_FILES_IO_H
#define CLI_FILES_IO_H

#include "failure.h"

/* Opens a regular file that is not empty. Unless `*fd` is negative, close it even after a failure.
 */
bool open_regular(const char *path, int *fd, guint64 *bytes, GError **error);

bool read_at(int fd, void *data, size_t bytes, guint64 offset, GError **error);
bool write_all(int fd, const void *data, size_t bytes, GError **error);

/* Reverses the byte order of `count` elements. */
void swap_bytes(void *data, size_t count, size_t element_size);

/* Copies `count` elements, which lie `to_step` and `from_step` elements apart. */
void copy_spaced(void *to, size_t to_step, const void *from, size_t from_step, size_t count,
                 size_t element_size);

/* The f32 that an IEEE half float stands for. */
float half_to_float(guint16 half);

/* For sizes that a file's header decides. */
void *try_allocate(size_t bytes, GError **error);

#endif
