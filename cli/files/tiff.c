#include "files/tiff.h"

G_GNUC_PRINTF(4, 0)
static int keep_error(G_GNUC_UNUSED TIFF *handle, void *user, G_GNUC_UNUSED const char *module,
                      const char *format, va_list arguments) {
    tiff_file *file = user;
    file->last_errno = errno;
    g_free(file->message);
    file->message = g_strdup_vprintf(format, arguments);
    return 1;
}

/* Ordinary files raise warnings, about private tags above all. */
static int ignore_warning(G_GNUC_UNUSED TIFF *handle, G_GNUC_UNUSED void *user,
                          G_GNUC_UNUSED const char *module, G_GNUC_UNUSED const char *format,
                          G_GNUC_UNUSED va_list arguments) {
    return 1;
}

bool tiff_open(tiff_file *file, int fd, const char *mode) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, ignore_warning, NULL);
    file->handle = TIFFFdOpenExt(fd, "TIFF", mode, options);
    TIFFOpenOptionsFree(options);
    return file->handle != NULL;
}

void tiff_close(tiff_file *file) {
    g_clear_pointer(&file->handle, TIFFCleanup);
    g_clear_pointer(&file->message, g_free);
}

bool tiff_damaged(const tiff_file *file, GError **error) {
    return FAIL(error, "the file is truncated or damaged (%s)",
                file->message ? file->message : "libtiff cannot decode it");
}

uint16_t tiff_sample_format(clf_type type) {
    char kind = clf_type_name(type)[0];
    return kind == 'f' ? SAMPLEFORMAT_IEEEFP : kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}
