#include "device/shortage.h"

#include "base/host.h"
#include "device/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MIB ((size_t)1 << 20)

/* What PoCL 3.1 was measured to need, rounded up. Its first compilation loads its library of
 * built-in functions, and it makes a binary in a buffer of 256 MiB, without testing for NULL. */
#define POCL_LEAST_DATA_LIMIT (128 * MIB)
#define POCL_FIRST_COMPILER_BYTES (192 * MIB)
#define POCL_COMPILER_BYTES (32 * MIB)
#define POCL_EXPORT_BYTES (320 * MIB)
#define COMPILER_DISK_BYTES (2 * MIB)
#define COMPILER_FILE_BYTES (MIB / 2)
#define OPEN_FILES 12

/* A driver with its compiler maps up to this much, so with less to spare the limit is suspect. */
#define DRIVER_BYTES (512 * MIB)

__attribute__((format(printf, 3, 4))) static bool found(clf_shortage *shortage, clf_code code,
                                                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shortage->text, sizeof shortage->text, format, arguments);
    va_end(arguments);
    shortage->code = code;
    return true;
}

static bool lacks_memory(size_t bytes, clf_shortage *shortage) {
    char limit[CLF_LIMIT_TEXT];
    return clf_host_lacks_memory(bytes, limit) && found(shortage, CLF_ERROR_MEMORY, "%s", limit);
}

static bool lacks_files(clf_shortage *shortage) {
    int files[OPEN_FILES], count = 0;
    while (count < OPEN_FILES && (files[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    int cause = count < OPEN_FILES ? errno : 0;
    while (count)
        close(files[--count]);
    if (cause == ENFILE)
        return found(shortage, CLF_ERROR_FILE, "the system has too many open files");
    return cause == EMFILE &&
           found(shortage, CLF_ERROR_FILE,
                 "the process has too many open files for its limit of %zu; raise it (ulimit -n)",
                 clf_host_limit(RLIMIT_NOFILE));
}

static void *pass_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Several limits count threads, some of them across processes, so only a trial can tell. */
static bool lacks_threads(unsigned wanted, clf_shortage *shortage) {
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[CPU_SETSIZE];
    unsigned count = 0;
    pthread_mutex_lock(&gate);
    while (count < wanted && pthread_create(&threads[count], NULL, pass_gate, &gate) == 0)
        count++;
    char limit[CLF_LIMIT_TEXT];
    bool lacks =
        count < wanted && found(shortage, CLF_ERROR_MEMORY, "%s", clf_host_thread_limit(limit));
    pthread_mutex_unlock(&gate);
    while (count)
        pthread_join(threads[--count], NULL);
    return lacks;
}

/* Returns the errno of writing a compiler's files in the folder, or 0. Quotas and reserved blocks
 * make free space a poor guide, so this tries. */
static int try_writing(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/clfleet-XXXXXX", folder) >= (int)sizeof path)
        return ENAMETOOLONG;
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return errno;
    unlink(path);
    size_t bytes = clf_min(COMPILER_DISK_BYTES, clf_host_limit(RLIMIT_FSIZE));
    int cause = bytes ? posix_fallocate(fd, 0, (off_t)bytes) : 0;
    close(fd);
    return cause == ENOSPC || cause == EDQUOT ? cause : 0;
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static char pocl_cache_folder[PATH_MAX];

/* It is found as in PoCL's pocl_cache.c. */
static void find_pocl_cache(void) {
    const char *own = getenv("POCL_CACHE_DIR"), *caches = variable_or("XDG_CACHE_HOME", NULL);
    const char *home = getenv("HOME");
    if (own)
        snprintf(pocl_cache_folder, PATH_MAX, "%s", own);
    else if (caches || !home)
        snprintf(pocl_cache_folder, PATH_MAX, "%s/pocl/kcache", caches ? caches : "/tmp");
    else
        snprintf(pocl_cache_folder, PATH_MAX, "%s/.cache/pocl/kcache", home);
}

/* PoCL reads its variables once, as it starts, and so does this. */
static const char *pocl_cache(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_pocl_cache);
    return pocl_cache_folder;
}

/* If the folder does not exist, what matters is why it can't be made. */
static int try_writing_nearest(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    for (char *slash; access(path, F_OK) != 0 && errno == ENOENT && (slash = strrchr(path, '/'));)
        *slash = 0;
    return try_writing(path);
}

static bool lacks_pocl_cache(clf_shortage *shortage) {
    const char *folder = pocl_cache();
    int cause = try_writing_nearest(folder);
    return cause && found(shortage, CLF_ERROR_FILE,
                          "PoCL cannot write its cache in '%s': %s; set POCL_CACHE_DIR to a "
                          "writable folder with room",
                          folder, strerror(cause));
}

static bool lacks_temporary_folder(clf_shortage *shortage) {
    const char *folder = variable_or("TMPDIR", "/tmp");
    int cause = try_writing(folder);
    return cause && found(shortage, CLF_ERROR_FILE,
                          "temporary files cannot be written in '%s': %s; set TMPDIR to a writable "
                          "folder with room",
                          folder, strerror(cause));
}

static bool lacks_file_size(clf_shortage *shortage) {
    size_t limit = clf_host_limit(RLIMIT_FSIZE);
    return limit < COMPILER_FILE_BYTES &&
           found(shortage, CLF_ERROR_FILE,
                 "the compiler's files are too large for the limit of %zu bytes; raise it "
                 "(ulimit -f)",
                 limit);
}

static bool is_pocl(const clf_device *device) {
    return strcmp(device->identity.platform, "Portable Computing Language") == 0;
}

/* PoCL starts a thread for each core, unless one of these says otherwise. */
static unsigned pocl_threads(void) {
    bool is_set = getenv("POCL_DEVICES") || getenv("POCL_MAX_PTHREAD_COUNT") ||
                  getenv("POCL_CPU_MAX_CU_COUNT");
    return is_set ? 1 : clf_host_cores();
}

clf_shortage clf_shortage_for_pocl_start(void) {
    pocl_cache();
    clf_shortage shortage = {0};
    if (clf_host_limit(RLIMIT_DATA) >= POCL_LEAST_DATA_LIMIT ||
        !lacks_memory(POCL_LEAST_DATA_LIMIT, &shortage))
        lacks_threads(pocl_threads(), &shortage);
    return shortage;
}

clf_shortage clf_shortage_behind_discovery(bool has_pocl) {
    clf_shortage shortage = {0};
    if (!lacks_files(&shortage) && !(has_pocl && lacks_pocl_cache(&shortage)))
        lacks_memory(DRIVER_BYTES, &shortage);
    return shortage;
}

clf_shortage clf_shortage_for_compiler(const clf_device *device) {
    static atomic_bool has_compiled;
    clf_shortage shortage = {0};
    /* The thread stands for the linker's process. */
    if (is_pocl(device) && !lacks_files(&shortage) && !lacks_file_size(&shortage) &&
        !lacks_pocl_cache(&shortage) && !lacks_threads(1, &shortage) &&
        !lacks_memory(has_compiled ? POCL_COMPILER_BYTES : POCL_FIRST_COMPILER_BYTES, &shortage))
        has_compiled = true;
    return shortage;
}

clf_shortage clf_shortage_behind_build(const clf_device *device) {
    clf_shortage shortage = {0};
    if (!lacks_files(&shortage) && !lacks_file_size(&shortage) &&
        !(is_pocl(device) ? lacks_pocl_cache : lacks_temporary_folder)(&shortage))
        lacks_memory(POCL_COMPILER_BYTES, &shortage);
    return shortage;
}

/* The header of PoCL's binary names the program's folder in its cache, as in "AB/CDEF...". */
static bool is_unpacked(const unsigned char *binary, size_t size) {
    const size_t header_bytes = 128, before_slash = 2, name_bytes = 40;
    for (size_t at = 0; at + name_bytes <= clf_min(size, header_bytes); at++) {
        if (binary[at + before_slash] != '/')
            continue;
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%.*s/program.bc", pocl_cache(), (int)name_bytes,
                 binary + at);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_size > 0)
            return true;
    }
    return false;
}

/* PoCL unpacks a binary into its cache. If that fails it says nothing, and aborts at the launch. */
bool clf_has_room_to_load(const clf_device *device, const unsigned char *binary, size_t size) {
    clf_shortage shortage;
    return !is_pocl(device) || is_unpacked(binary, size) || !lacks_pocl_cache(&shortage);
}

bool clf_has_room_to_export(const clf_device *device) {
    clf_shortage shortage;
    return !is_pocl(device) || !lacks_memory(POCL_EXPORT_BYTES, &shortage);
}
