#include "kernel/slicing/tools.h"

#include "base/sizes.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLICER "clfleet-slicer"

/* A newer one may still be found as plain `clang`. */
static const unsigned clang_versions[] = {21, 20, 19, 18, 17, 16, 15};

/* Where the slicer is, from the folder of the file that has this code: beside a Python module or an
 * installed program; in a prefix; and in a build folder, from any depth. */
static const char *const slicer_folders[] = {
    ".", CLF_LIB_TO_BIN, "../bin", "slicer", "../slicer", "../../slicer",
};

static bool is_program(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

/* Relative folders are skipped, so that nothing is run just for being in the current one. So is
 * ccache, which poses as every compiler. */
static bool search_path(const char *name, char path[PATH_MAX]) {
    const char *folder = secure_getenv("PATH");
    for (const char *end; folder && *folder; folder = end + (*end == ':')) {
        end = strchrnul(folder, ':');
        char link[PATH_MAX];
        struct stat status;
        if (*folder == '/' &&
            snprintf(link, sizeof link, "%.*s/%s", (int)(end - folder), folder, name) < PATH_MAX &&
            is_program(link, &status) && realpath(link, path) && !strstr(basename(path), "ccache"))
            return true;
    }
    return false;
}

/* For a name or a path that the user has given. */
static bool find_named(const char *name, char path[PATH_MAX]) {
    struct stat status;
    return strchr(name, '/') ? realpath(name, path) && is_program(path, &status)
                             : search_path(name, path);
}

static bool find_clang(char path[PATH_MAX]) {
    for (size_t i = 0; i < CLF_COUNT(clang_versions); i++) {
        char name[64];
        snprintf(name, sizeof name, "clang-%u", clang_versions[i]);
        if (search_path(name, path))
            return true;
        snprintf(name, sizeof name, "/usr/lib/llvm-%u/bin/clang", clang_versions[i]);
        if (find_named(name, path))
            return true;
    }
    return search_path("clang", path);
}

static bool find_own_file(char path[PATH_MAX]) {
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(clang_versions, &info, (void **)&object, RTLD_DL_LINKMAP) &&
           realpath(*object->l_name ? object->l_name : "/proc/self/exe", path);
}

/* A folder above may be one that anyone can write to, such as /tmp. So the slicer must have the
 * same owner as this code. */
static bool find_slicer(char path[PATH_MAX]) {
    char own[PATH_MAX];
    struct stat ours, theirs;
    if (find_own_file(own) && stat(own, &ours) == 0) {
        *strrchr(own, '/') = 0;
        for (size_t i = 0; i < CLF_COUNT(slicer_folders); i++) {
            char link[PATH_MAX];
            if (snprintf(link, sizeof link, "%s/%s/" SLICER, own, slicer_folders[i]) < PATH_MAX &&
                realpath(link, path) && is_program(path, &theirs) && theirs.st_uid == ours.st_uid)
                return true;
        }
    }
    /* A program that has the static library may be anywhere. */
    return search_path(SLICER, path) || find_named(CLF_BIN "/" SLICER, path);
}

static clf_key add_version(clf_key key, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    char version[80];
    snprintf(version, sizeof version, "%lld %lld.%ld", (long long)status.st_size,
             (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return clf_key_add(clf_key_add(key, path), version);
}

const char *clf_tools_find(clf_tools *tools) {
    const char *slicer = secure_getenv("CLFLEET_SLICER"), *clang = secure_getenv("CLFLEET_CLANG");
    if (slicer && *slicer) {
        if (!find_named(slicer, tools->slicer))
            return "CLFLEET_SLICER names no program: unset it, or give the path of " SLICER;
    } else if (!find_slicer(tools->slicer)) {
        return SLICER " is missing: install clfleet again, or put that program on PATH";
    }
    if (clang && *clang) {
        if (!find_named(clang, tools->clang))
            return "CLFLEET_CLANG names no program: unset it, or install that clang";
    } else if (!find_clang(tools->clang)) {
        return "clang is missing: install version 15 or later, as with `apt install clang-16`";
    }
    tools->key = add_version(add_version((clf_key){0}, tools->slicer), tools->clang);
    return NULL;
}
