/* The cache on disk: entries of bytes, each in a file named for its key. It can only save time, so
 * nothing here fails: an entry that is missing, damaged or of another version is not found, and
 * one that can't be written is dropped. Any number of processes may share the folder. */
#ifndef CLF_BASE_CACHE_H
#define CLF_BASE_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The entries that were used longest ago go, to keep the folder within this. */
#define CLF_CACHE_BYTES ((size_t)256 << 20)

/* A hash of all that an entry depends on. It starts as zeros. */
typedef struct {
    uint64_t low, high;
} clf_key;

clf_key clf_key_add(clf_key key, const char *text);

/* A shorter hash, for what is harmless to confuse. */
uint64_t clf_hash(uint64_t seed, const void *data, size_t size);

static inline bool clf_keys_equal(clf_key a, clf_key b) {
    return a.low == b.low && a.high == b.high;
}

/* Returns the entry, to be freed, or NULL. */
void *clf_cache_load(clf_key key, size_t *size);
void clf_cache_store(clf_key key, const void *data, size_t size);

/* Whether there is an entry, sound or not. */
bool clf_cache_has(clf_key key);

/* Likewise, for a file with that name beside the folder of entries. It is never dropped. */
void *clf_cache_load_file(const char *name, size_t *size);
void clf_cache_store_file(const char *name, const void *data, size_t size);

/* Sets the path of such a file, for a caller that reads and writes it itself. Returns false if
 * there is no folder for caches. */
bool clf_cache_path(const char *name, char path[PATH_MAX]);

/* Makes the folders that lead to a file, as far as it can. */
void clf_cache_make_folders(char *path);

#endif
