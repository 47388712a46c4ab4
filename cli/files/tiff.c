#include "files/tiff.h"

#include "files/io.h"
#include "files/tiff_vendor.h"

#include <sys/mman.h>
#include <unistd.h>

G_GNUC_PRINTF(4, 0)
static int keep_error(G_GNUC_UNUSED TIFF *handle, void *user, G_GNUC_UNUSED const char *module,
                      const char *format, va_list arguments) {
    tiff_file *file = user;
    file->last_errno = errno;
    g_free(file->message);
    file->message = g_strdup_vprintf(format, arguments);
    return 1;
}

G_GNUC_PRINTF(4, 0)
static int check_warning(G_GNUC_UNUSED TIFF *handle, void *user, G_GNUC_UNUSED const char *module,
                         const char *format, va_list arguments) {
    tiff_file *file = user;
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    if (warning_means_lost_pixels(warning)) {
        file->lost_pixels = true;
        g_free(file->message);
        file->message = g_steal_pointer(&warning);
    }
    return 1;
}

static TIFFOpenOptions *tiff_options(tiff_file *file) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, check_warning, file);
    return options;
}

static tmsize_t read_bytes(thandle_t user, void *data, tmsize_t size) {
    tiff_file *file = user;
    ssize_t got = pread(file->fd, data, (size_t)size, (off_t)file->position);
    file->position += got > 0 ? (toff_t)got : 0;
    return got;
}

static toff_t seek(thandle_t user, toff_t offset, int from) {
    tiff_file *file = user;
    toff_t origin = from == SEEK_SET ? 0 : from == SEEK_CUR ? file->position : file->bytes;
    return file->position = origin + offset;
}

static toff_t get_size(thandle_t user) {
    return ((tiff_file *)user)->bytes;
}

static int leave_open(G_GNUC_UNUSED thandle_t user) {
    return 0;
}

static int map(thandle_t user, void **base, toff_t *size) {
    tiff_file *file = user;
    *size = file->bytes;
    *base = mmap(NULL, file->bytes, PROT_READ, MAP_SHARED, file->fd, 0);
    file->mapping = *base == MAP_FAILED ? NULL : *base;
    return file->mapping != NULL;
}

static void unmap(G_GNUC_UNUSED thandle_t user, void *base, toff_t size) {
    munmap(base, size);
}

static bool open_handle(tiff_file *file, GError **error) {
    char order[3] = "";
    if (!read_at(file->fd, order, MIN(2, file->bytes), 0, error))
        return false;
    if (!g_str_equal(order, "II") && !g_str_equal(order, "MM"))
        return FAIL(error, "it is not a TIFF file");
    TIFFOpenOptions *options = tiff_options(file);
    /* "c" keeps libtiff from cutting a large uncompressed strip into ones of 8 KiB. */
    file->handle = TIFFClientOpenExt("TIFF", file->maps ? "rc" : "rcm", file, read_bytes,
                                     read_bytes, seek, leave_open, get_size, map, unmap, options);
    TIFFOpenOptionsFree(options);
    if (!file->handle)
        return tiff_damaged(file, error);
    tiff_vendor_find_display(file);
    return true;
}

bool tiff_turn_to_file(tiff_file *file, const image_reader *reader, const char *path,
                       GError **error) {
    if (file->handle && file->path == path)
        return true;
    tiff_close(file);
    *file = (tiff_file){
        .path = path, .fd = reader->fd, .bytes = reader->file_bytes, .maps = file->maps};
    return (!path || open_regular(path, &file->fd, &file->bytes, error)) &&
           open_handle(file, error);
}

bool tiff_open_descriptor(tiff_file *file, int fd, guint64 bytes, GError **error) {
    *file = (tiff_file){.fd = fd, .bytes = bytes};
    return open_handle(file, error);
}

bool tiff_open_output(tiff_file *file, int fd, bool big) {
    TIFFOpenOptions *options = tiff_options(file);
    file->handle = TIFFFdOpenExt(fd, "TIFF", big ? "w8c" : "wc", options);
    TIFFOpenOptionsFree(options);
    return file->handle != NULL;
}

static tmsize_t write_memory(thandle_t user, void *data, tmsize_t size) {
    tiff_file *file = user;
    if (file->position + (size_t)size > file->room)
        return -1;
    memcpy(file->memory + file->position, data, (size_t)size);
    file->position += (size_t)size;
    file->bytes = MAX(file->bytes, file->position);
    return size;
}

bool tiff_open_memory(tiff_file *file, char *memory, size_t room) {
    *file = (tiff_file){.fd = -1, .room = room};
    file->memory = memory;
    TIFFOpenOptions *options = tiff_options(file);
    file->handle = TIFFClientOpenExt("TIFF", "w", file, read_bytes, write_memory, seek, leave_open,
                                     get_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return file->handle != NULL;
}

void tiff_close(tiff_file *file) {
    g_clear_pointer(&file->handle, TIFFCleanup);
    g_clear_pointer(&file->message, g_free);
    if (file->path && file->fd >= 0)
        close(file->fd);
    file->path = NULL;
}

bool tiff_damaged(const tiff_file *file, GError **error) {
    static const char *const lacks[] = {"different values per sample", "JPEG data precision",
                                        "JPEG process", "not supported", "not implemented"};
    const char *message = file->message ? file->message : "libtiff cannot decode it";
    for (size_t i = 0; i < G_N_ELEMENTS(lacks); i++)
        if (strstr(message, lacks[i]))
            return FAIL(error, "libtiff does not support the way that it is stored (%s)", message);
    /* libtiff has by then checked the data's header and length. */
    if (strstr(message, "lerc_decode"))
        return FAIL(error,
                    "its LERC data cannot be decoded: libtiff takes a mask of missing pixels "
                    "only with one band of floats, or as 8-bit alpha");
    return FAIL(error, DAMAGED " (%s)", message);
}

unsigned tiff_short_tag(TIFF *handle, uint32_t tag, uint16_t otherwise) {
    uint16_t value;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

uint32_t tiff_long_tag(TIFF *handle, uint32_t tag, uint32_t otherwise) {
    uint32_t value;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

const char *tiff_text_tag(TIFF *handle, uint32_t tag) {
    const char *text;
    return TIFFGetField(handle, tag, &text) ? text : "";
}

const void *tiff_private_tag(TIFF *handle, uint32_t tag, uint32_t *count) {
    const TIFFField *field = TIFFFindField(handle, tag, TIFF_ANY);
    const void *values = NULL;
    *count = 0;
    if (field && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(handle, tag, count, &values);
    return values;
}

static guint64 stored_number(const tiff_file *file, const guchar *bytes, size_t size) {
    guint64 number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[TIFFIsBigEndian(file->handle) ? i : size - 1 - i];
    return number;
}

/* A directory is a count, and then for each entry a tag, a type, a count and a value. libtiff has
 * read this one, so it is whole and of a sane size. */
GArray *tiff_stored_entries(const tiff_file *file, guint64 start, GError **error) {
    bool big = TIFFIsBigTIFF(file->handle);
    size_t head_bytes = big ? 8 : 2, word = big ? 8 : 4, entry_bytes = 4 + 2 * word;
    guchar head[8];
    if (!read_at(file->fd, head, head_bytes, start, error))
        return NULL;
    size_t bytes = MIN(stored_number(file, head, head_bytes), UINT16_MAX) * entry_bytes;
    g_autofree guchar *stored = g_malloc(bytes);
    if (!read_at(file->fd, stored, bytes, start + head_bytes, error))
        return NULL;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(tiff_entry));
    for (size_t at = 0; at < bytes; at += entry_bytes) {
        const guchar *value = stored + at + 4 + word;
        tiff_entry entry = {.tag = (unsigned)stored_number(file, stored + at, 2),
                            .type = (TIFFDataType)stored_number(file, stored + at + 2, 2),
                            .count = stored_number(file, stored + at + 4, word),
                            .place = start + head_bytes + at,
                            .values_place = stored_number(file, value, word)};
        entry.value = (guint32)stored_number(file, value, entry.type == TIFF_SHORT ? 2 : 4);
        g_array_append_val(entries, entry);
    }
    return entries;
}

bool tiff_stored_entry(const tiff_file *file, uint32_t tag, tiff_entry *entry, GError **error) {
    g_autoptr(GArray) entries =
        tiff_stored_entries(file, TIFFCurrentDirOffset(file->handle), error);
    *entry = (tiff_entry){0};
    for (guint i = 0; entries && i < entries->len && !entry->count; i++)
        if (g_array_index(entries, tiff_entry, i).tag == tag)
            *entry = g_array_index(entries, tiff_entry, i);
    return entries != NULL;
}

uint16_t tiff_sample_format(clf_type type) {
    char kind = clf_type_name(type)[0];
    return kind == 'f' ? SAMPLEFORMAT_IEEEFP : kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

bool tiff_set_shape(TIFF *handle, size_t height, size_t width, size_t samples, clf_type type) {
    return TIFFSetField(handle, TIFFTAG_IMAGEWIDTH, (uint32_t)width) &&
           TIFFSetField(handle, TIFFTAG_IMAGELENGTH, (uint32_t)height) &&
           TIFFSetField(handle, TIFFTAG_SAMPLESPERPIXEL, (int)samples) &&
           TIFFSetField(handle, TIFFTAG_BITSPERSAMPLE, (int)(8 * clf_type_size(type))) &&
           TIFFSetField(handle, TIFFTAG_SAMPLEFORMAT, tiff_sample_format(type));
}
