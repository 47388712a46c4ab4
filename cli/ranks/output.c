#include "ranks/output.h"

#include "files/io.h"
#include "ranks/ranks.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    image_writer base;
    off_t data_offset;
} shared_writer;

typedef struct {
    off_t data_offset;
    char name[32];
} invitation;

/* An NFS client may write back whole pages, over a neighbour's rows, unless the range is locked. A
 * file system without locks has no such cache. */
static void lock(int fd, short type, off_t start, size_t bytes) {
    fcntl(fd, F_SETLKW, &(struct flock){.l_type = type, .l_start = start, .l_len = (off_t)bytes});
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    size_t row = image_row_bytes(&writer->layout);
    off_t start = ((shared_writer *)writer)->data_offset + (off_t)(first * row);
    int fd = writer->file->fd;
    lock(fd, F_WRLCK, start, count * row);
    bool ok = lseek(fd, start, SEEK_SET) < 0 ? FAIL_ERRNO(error)
                                             : write_all(fd, rows, count * row, error);
    lock(fd, F_UNLCK, start, count * row);
    return ok;
}

static output_file *create(const char *path, const image_layout *layout, invitation *to,
                           GError **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        set_failure(error, STATUS_FAILED, "ranks can share only a regular file");
        return NULL;
    }
    g_autoptr(image_writer) writer = image_create(path, layout, error);
    if (writer && !writer->file->temporary)
        set_failure(error, STATUS_FAILED, "ranks can't share standard output");
    if (!writer || *error)
        return NULL;
    g_autofree char *name = g_path_get_basename(writer->file->temporary);
    g_strlcpy(to->name, name, sizeof to->name);
    to->data_offset = lseek(writer->file->fd, 0, SEEK_CUR);
    return g_steal_pointer(&writer->file);
}

image_writer *shared_create(const char *path, const image_layout *layout, GError **error) {
    g_autoptr(output_file) file = NULL;
    invitation invited = {0};
    if (!format_to_write(path)->is_bare_array)
        set_failure(error, STATUS_USAGE,
                    "ranks can share only a .npy output; into a folder, each writes whole files of "
                    "any format");
    else if (ranks->is_first())
        file = create(path, layout, &invited, error);
    if (!about_file(!*error, "write", path, error) || !ranks->agree(error))
        return NULL;
    ranks->broadcast(&invited, sizeof invited);
    if (!ranks->is_first())
        file = output_join(path, invited.name, error);
    if (!about_file(file, "write", path, error))
        return NULL;
    shared_writer *writer = g_new(shared_writer, 1);
    *writer =
        (shared_writer){{*layout, extension_of(path), g_steal_pointer(&file), .write = write_rows},
                        invited.data_offset};
    return &writer->base;
}

bool shared_commit(image_writer *writer, const char *path, GError **error) {
    if (!ranks->is_first())
        about_file(image_writer_commit(writer, error), "write", path, error);
    return ranks->agree(error) &&
           (!ranks->is_first() ||
            about_file(image_writer_commit(writer, error), "write", path, error));
}
