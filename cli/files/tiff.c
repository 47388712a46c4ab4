#include "files/tiff.h"

#include "files/image.h"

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

TIFFOpenOptions *tiff_options(tiff_file *file) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, check_warning, file);
    return options;
}

bool tiff_open(tiff_file *file, int fd, const char *mode) {
    TIFFOpenOptions *options = tiff_options(file);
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
