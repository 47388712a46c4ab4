#include "exec/environment.h"

#include "../opencl/exec.h"

#include <dlfcn.h>

#define LIBRARY "libclfleet-opencl.so"

/* It lies beside libclfleet once installed, and in a folder of its own in a build. */
static char *find_library(GError **error) {
    Dl_info info = {.dli_fname = "."};
    dladdr(clf_version(), &info);
    g_autofree char *folder = g_path_get_dirname(info.dli_fname);
    static const char *const places[] = {LIBRARY, "../opencl/" LIBRARY};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], NULL);
        char *real = realpath(path, NULL);
        if (real)
            return real;
    }
    set_failure(error, STATUS_FAILED, "'%s' lacks " LIBRARY ": install clfleet again", folder);
    return NULL;
}

/* A folder of .icd files is all that every loader takes. This makes one that names the library, in
 * the cache, since a prefix can be moved and a program's children can outlive it. CUDA's loader
 * needs the slash at the end. Returns NULL if the cache can't be written. */
static char *make_vendors_folder(const char *library) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, library, -1);
    g_autofree char *cache = g_canonicalize_filename(g_get_user_cache_dir(), NULL);
    g_autofree char *folder = g_strdup_printf("%s/clfleet/vendors/%.16s/", cache, hash);
    g_autofree char *file = g_strconcat(folder, "clfleet.icd", NULL);
    g_autofree char *line = g_strconcat(library, "\n", NULL), *present = NULL;
    bool ok =
        (g_file_get_contents(file, &present, NULL, NULL) && g_str_equal(present, line)) ||
        (g_mkdir_with_parents(folder, 0700) == 0 && g_file_set_contents(file, line, -1, NULL));
    return ok ? g_steal_pointer(&folder) : NULL;
}

static const char *variable(const char *name) {
    const char *value = g_getenv(name);
    return value ? value : "";
}

/* The platform is to open the drivers that the loader would have. An empty entry in CLFLEET_DRIVERS
 * is the system's folder. */
static void hand_over_drivers(const char *own_vendors) {
    const char *files = variable("OCL_ICD_FILENAMES"), *vendors = variable("OCL_ICD_VENDORS");
    if (g_str_equal(vendors, own_vendors))
        vendors = "";
    if (*variable("CLFLEET_DRIVERS") || !(*files || *vendors))
        return;
    g_autofree char *drivers = g_strconcat(files, *files ? ":" : "", vendors, NULL);
    g_setenv("CLFLEET_DRIVERS", drivers, TRUE);
}

static void set_number(const char *name, guint64 value) {
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, value);
    if (value)
        g_setenv(name, text, TRUE);
}

bool set_environment(const job_options *options, GError **error) {
    g_autofree char *library = find_library(error);
    if (!library)
        return false;
    g_autofree char *folder = make_vendors_folder(library);
    hand_over_drivers(folder ? folder : library);
    /* With no folder, the library itself goes into both variables: older ocl-icd reads only the
     * first, and Khronos's loader takes it only from the second. Newer ocl-icd lists it twice. */
    g_setenv("OCL_ICD_VENDORS", folder ? folder : library, TRUE);
    if (folder)
        g_unsetenv("OCL_ICD_FILENAMES");
    else
        g_setenv("OCL_ICD_FILENAMES", library, TRUE);
    g_unsetenv("OCL_ICD_DEFAULT_PLATFORM");

    const fleet_options *fleet = &options->fleet;
    g_setenv(CLF_EXEC, "1", TRUE);
    if (fleet->devices)
        g_setenv("CLFLEET_DEVICES", fleet->devices, TRUE);
    if (fleet->has_schedule)
        g_setenv("CLFLEET_SCHEDULE", fleet->schedule == CLF_SCHEDULE_STATIC ? "static" : "adaptive",
                 TRUE);
    set_number("CLFLEET_DEVICE_MEMORY", fleet->device_memory);
    set_number("CLFLEET_TILE", options->tile);
    return true;
}
