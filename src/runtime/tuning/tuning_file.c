#include "runtime/tuning/tuning_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "clfleet tuning"
#define VERSION 1

/* Beyond this many, the oldest entries are dropped, to keep reading quick. */
#define MAX_ENTRIES 1024
#define MAX_BYTES (4 * CLF_MIB)

/* An expression with the value false. */
#define REFUSE(...) (CLF_FAIL(error, CLF_ERROR_FILE, __VA_ARGS__), false)

static const char *kernels_of(const clf_traits *traits) {
    if (traits->shape == CLF_SHAPE_CPU)
        return traits->vector_bytes >= 64 ? "wide" : "narrow";
    return traits->shape == CLF_SHAPE_GPU ? "gpu" : "plain";
}

/* The name must not change between releases, or users would lose their tuning. */
bool clf_tuning_path(const clf_device *device, char path[PATH_MAX]) {
    char facts[sizeof device->identity.name + sizeof device->driver + 32], name[40];
    snprintf(facts, sizeof facts, "%s\n%s\n%u\n%s", clf_identity_own_name(&device->identity),
             device->driver, device->traits.compute_units, kernels_of(&device->traits));
    snprintf(name, sizeof name, "tuning/%016" PRIx64 ".json", clf_hash(0, facts, strlen(facts)));
    return clf_cache_path(name, path);
}

static bool has_text(const json_t *file, const char *key, const char *text) {
    const char *stored = json_string_value(json_object_get(file, key));
    return stored && strcmp(stored, text) == 0;
}

static bool check_file(const json_t *file, const clf_device *device, bool is_own,
                       clf_error **error) {
    json_int_t version = json_integer_value(json_object_get(file, "version"));
    if (!has_text(file, "format", FORMAT) || version < 1)
        return REFUSE("it is not a tuning file of clfleet's");
    if (version > VERSION) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a later release wrote it, in version %lld of the format, and this one knows %d",
                 version, VERSION);
        return false;
    }
    json_int_t units = json_integer_value(json_object_get(file, "compute_units"));
    if (!has_text(file, "device", clf_identity_own_name(&device->identity)) ||
        !has_text(file, "kernels", kernels_of(&device->traits)) ||
        (is_own && units != device->traits.compute_units))
        return REFUSE("it is for another device");
    if (is_own && !has_text(file, "driver", device->driver))
        return REFUSE("it is for another driver");
    const json_t *entries = json_object_get(file, "entries");
    if (!json_is_array(entries))
        return REFUSE("it is damaged: it has no list of entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!clf_entry_is_valid(json_array_get(entries, i)))
            return REFUSE("it is damaged, at entry %zu", i + 1);
    return true;
}

static json_t *parse(FILE *stream, clf_error **error) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode)) {
        CLF_FAIL(error, CLF_ERROR_FILE, "it is not a tuning file of clfleet's");
        return NULL;
    }
    if ((size_t)status.st_size > MAX_BYTES) {
        CLF_FAIL(error, CLF_ERROR_FILE, "a tuning file may take %zu MiB", MAX_BYTES / CLF_MIB);
        return NULL;
    }
    json_error_t fault;
    json_t *file = json_loadf(stream, JSON_REJECT_DUPLICATES, &fault);
    if (!file)
        CLF_FAIL(error, CLF_ERROR_FILE, "it is damaged: line %d is not JSON in plain UTF-8",
                 fault.line);
    return file;
}

json_t *clf_tuning_read(const clf_device *device, clf_error **error) {
    char path[PATH_MAX];
    if (!clf_tuning_path(device, path))
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (!stream) {
        if (access(path, F_OK) == 0)
            CLF_FAIL(error, CLF_ERROR_FILE, "it can't be read: %s", strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    json_t *file = parse(stream, error), *entries = NULL;
    fclose(stream);
    if (file && check_file(file, device, true, error))
        entries = json_incref(json_object_get(file, "entries"));
    json_decref(file);
    return entries;
}

json_t *clf_tuning_read_shipped(const clf_device *device, const char *text) {
    json_t *files = strstr(text, clf_identity_own_name(&device->identity))
                        ? json_loads(text, 0, NULL)
                        : NULL,
           *entries = NULL;
    for (size_t i = 0; !entries && i < json_array_size(files); i++)
        if (check_file(json_array_get(files, i), device, false, NULL))
            entries = json_incref(json_object_get(json_array_get(files, i), "entries"));
    json_decref(files);
    return entries;
}

static bool refuse_path(const char *path, const char *why, clf_error **error) {
    return REFUSE("tuning can't be stored in %s: %s", path, why);
}

/* Returns the open folder, which is locked until it is closed, or -1. */
static int lock_folder(const clf_device *device, char path[PATH_MAX], clf_error **error) {
    if (!clf_tuning_path(device, path)) {
        CLF_FAIL(error, CLF_ERROR_FILE,
                 "tuning can't be stored, since neither XDG_CACHE_HOME nor HOME names a folder");
        return -1;
    }
    clf_cache_make_folders(path);
    char *slash = strrchr(path, '/');
    *slash = 0;
    int folder = access(path, W_OK) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        refuse_path(path, strerror(errno), error);
    *slash = '/';
    /* Where a file system has no locks, the worst that can happen is a lost entry. */
    while (folder >= 0 && flock(folder, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return folder;
}

/* Renames the file to PATH.ignored-N, with the first N that is free. */
static bool set_aside(const char *path, clf_error **error) {
    char spare[PATH_MAX + 24];
    struct stat status;
    unsigned number = 0;
    do
        snprintf(spare, sizeof spare, "%s.ignored-%u", path, ++number);
    while (lstat(spare, &status) == 0);
    return rename(path, spare) == 0 || refuse_path(path, strerror(errno), error);
}

/* Returns the entries to keep, or NULL if the file must not be replaced. */
static json_t *read_to_replace(const clf_device *device, const char *path, bool *is_ignored,
                               clf_error **error) {
    clf_error *cause = NULL;
    json_t *entries = clf_tuning_read(device, &cause);
    *is_ignored = cause != NULL;
    if (cause && clf_error_code(cause) == CLF_ERROR_UNSUPPORTED)
        refuse_path(path, clf_error_message(cause), error);
    else if (!entries)
        clf_allocated(entries = json_array(), error);
    clf_error_release(cause);
    return entries;
}

bool clf_tuning_is_writable(const clf_device *device, clf_error **error) {
    char path[PATH_MAX];
    int folder = lock_folder(device, path, error);
    if (folder < 0)
        return false;
    json_t *entries = read_to_replace(device, path, &(bool){false}, error);
    bool ok = entries != NULL;
    json_decref(entries);
    close(folder);
    return ok;
}

static bool replace_file(const char *path, const json_t *file, clf_error **error) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return refuse_path(path, strerror(errno), error);
    bool ok = json_dumpfd(file, fd, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0 &&
              write(fd, "\n", 1) == 1 && fsync(fd) == 0;
    ok &= close(fd) == 0;
    if (ok && rename(temporary, path) == 0)
        return true;
    refuse_path(path, strerror(errno), error);
    unlink(temporary);
    return false;
}

static bool add_entry(json_t *entries, clf_entry *entry) {
    for (size_t i = json_array_size(entries); i-- > 0;) {
        const clf_entry *old = json_array_get(entries, i);
        if (clf_entry_work(old) == clf_entry_work(entry) &&
            strcmp(clf_entry_subject(old), clf_entry_subject(entry)) == 0)
            json_array_remove(entries, i);
    }
    while (json_array_size(entries) >= MAX_ENTRIES)
        json_array_remove(entries, 0);
    return json_array_append(entries, entry) == 0;
}

bool clf_tuning_write(const clf_device *device, clf_entry *entry, clf_error **error) {
    char path[PATH_MAX];
    int folder = lock_folder(device, path, error);
    if (folder < 0)
        return false;
    bool is_ignored;
    json_t *entries = read_to_replace(device, path, &is_ignored, error), *file = NULL;
    if (entries && add_entry(entries, entry))
        file = json_pack("{ss si ss ss si ss sO}", "format", FORMAT, "version", VERSION, "device",
                         clf_identity_own_name(&device->identity), "driver", device->driver,
                         "compute_units", (int)device->traits.compute_units, "kernels",
                         kernels_of(&device->traits), "entries", entries);
    bool ok = clf_allocated(file, error) && (!is_ignored || set_aside(path, error)) &&
              replace_file(path, file, error);
    json_decref(file);
    json_decref(entries);
    close(folder);
    return ok;
}
