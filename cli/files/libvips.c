#include "files/libvips.h"

/* Decoders warn about metadata in ordinary files. Damage to pixels is an error instead. */
static void ignore(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                   G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *user) {
}

bool libvips_start(GError **error) {
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, ignore, NULL);
    if (VIPS_INIT("clfleet"))
        return libvips_failed("libvips did not start", error);
    /* A cached load would hand back a decoder that has already passed its first rows. */
    vips_cache_set_max(0);
    return true;
}

bool libvips_failed(const char *summary, GError **error) {
    g_autofree char *lines = vips_error_buffer_copy();
    return FAIL(error, "%s (%.*s)", summary, (int)strcspn(lines, "\n"), lines);
}
