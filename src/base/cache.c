#include "base/cache.h"

#include "base/sizes.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define FORMAT "clfleet cache 1\n"
#define ENTRIES "programs/"

/* A driver may crash on a damaged binary, so every byte is checked. */
typedef struct {
    char format[sizeof FORMAT - 1];
    clf_key key;
    uint64_t checksum;
} header;

typedef struct {
    struct timespec used;
    size_t bytes;
    char name[NAME_MAX + 1];
} listing;

clf_key clf_key_add(clf_key key, const char *text) {
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    const uint64_t both[] = {key.low, key.high, hash.low64, hash.high64};
    hash = XXH3_128bits(both, sizeof both);
    return (clf_key){hash.low64, hash.high64};
}

uint64_t clf_hash(uint64_t seed, const void *data, size_t size) {
    return XXH3_64bits_withSeed(data, size, seed);
}

static header header_for(clf_key key, const void *data, size_t size) {
    header made = {.key = key, .checksum = XXH3_64bits(data, size)};
    memcpy(made.format, FORMAT, sizeof made.format);
    return made;
}

/* The XDG specification says to ignore a relative path. */
bool clf_cache_path(const char *name, char path[PATH_MAX]) {
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    bool is_set = cache && *cache == '/';
    return (is_set || (home && *home == '/')) &&
           snprintf(path, PATH_MAX, "%s%s/clfleet/%s", is_set ? cache : home,
                    is_set ? "" : "/.cache", name) < PATH_MAX;
}

static bool path_of_entry(clf_key key, char path[PATH_MAX]) {
    char name[sizeof ENTRIES + 2 * sizeof key];
    snprintf(name, sizeof name, ENTRIES "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return clf_cache_path(name, path);
}

static void *read_entry(int fd, clf_key key, size_t *size) {
    struct stat status;
    header stored;
    if (fstat(fd, &status) != 0 || (size_t)status.st_size <= sizeof stored ||
        (size_t)status.st_size > CLF_CACHE_BYTES)
        return NULL;
    *size = (size_t)status.st_size - sizeof stored;
    void *data = malloc(*size);
    if (data && read(fd, &stored, sizeof stored) == sizeof stored &&
        read(fd, data, *size) == (ssize_t)*size) {
        header expected = header_for(key, data, *size);
        if (memcmp(&stored, &expected, sizeof stored) == 0)
            return data;
    }
    free(data);
    return NULL;
}

static void *load(const char *path, clf_key key, size_t *size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    void *data = read_entry(fd, key, size);
    if (data)
        futimens(fd, NULL);
    close(fd);
    return data;
}

void *clf_cache_load(clf_key key, size_t *size) {
    char path[PATH_MAX];
    return path_of_entry(key, path) ? load(path, key, size) : NULL;
}

bool clf_cache_has(clf_key key) {
    char path[PATH_MAX];
    return path_of_entry(key, path) && access(path, R_OK) == 0;
}

void *clf_cache_load_file(const char *name, size_t *size) {
    char path[PATH_MAX];
    return clf_cache_path(name, path) ? load(path, clf_key_add((clf_key){0}, name), size) : NULL;
}

static int newest_first(const void *a, const void *b) {
    struct timespec x = ((const listing *)a)->used, y = ((const listing *)b)->used;
    return x.tv_sec != y.tv_sec ? (x.tv_sec < y.tv_sec) - (x.tv_sec > y.tv_sec)
                                : (x.tv_nsec < y.tv_nsec) - (x.tv_nsec > y.tv_nsec);
}

/* This also clears away the temporary files of processes that were killed, in their turn. */
static void trim(DIR *folder) {
    size_t count = 0, listed = 0, total = 0;
    while (readdir(folder))
        count++;
    rewinddir(folder);
    listing *files = calloc(clf_max(count, 1), sizeof *files);
    if (!files)
        return;
    for (const struct dirent *entry; listed < count && (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        files[listed] = (listing){status.st_mtim, clf_round_up((size_t)status.st_size, 4096), ""};
        snprintf(files[listed++].name, sizeof files->name, "%s", entry->d_name);
    }
    qsort(files, listed, sizeof *files, newest_first);
    for (size_t i = 0; i < listed; i++)
        if ((total += files[i].bytes) > CLF_CACHE_BYTES)
            unlinkat(dirfd(folder), files[i].name, 0);
    free(files);
}

void clf_cache_make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void store(const char *path, clf_key key, const void *data, size_t size) {
    char temporary[PATH_MAX];
    if (size > CLF_CACHE_BYTES / 2 || !clf_cache_path(ENTRIES "unfinished-XXXXXX", temporary))
        return;
    clf_cache_make_folders(temporary);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return;
    header made = header_for(key, data, size);
    bool ok =
        write(fd, &made, sizeof made) == sizeof made && write(fd, data, size) == (ssize_t)size;
    ok &= close(fd) == 0;
    if (!ok || rename(temporary, path) != 0)
        unlink(temporary);
}

void clf_cache_store_file(const char *name, const void *data, size_t size) {
    char path[PATH_MAX];
    if (clf_cache_path(name, path))
        store(path, clf_key_add((clf_key){0}, name), data, size);
}

void clf_cache_store(clf_key key, const void *data, size_t size) {
    char path[PATH_MAX];
    if (path_of_entry(key, path))
        store(path, key, data, size);
    DIR *folder = clf_cache_path(ENTRIES, path) ? opendir(path) : NULL;
    if (folder) {
        trim(folder);
        closedir(folder);
    }
}
