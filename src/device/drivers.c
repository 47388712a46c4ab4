#include "device/drivers.h"

#include "plan/identity.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_LIBRARY "libclfleet-opencl"

typedef struct {
    clf_driver_test *test;
    void *user;
    bool saw_own, saw_other;
} walk;

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static const char *system_folder(void) {
    const char *folder = variable("OPENCL_VENDOR_PATH");
    return folder ? folder : "/etc/OpenCL/vendors";
}

static bool test_library(walk *w, const char *library) {
    bool is_own = strncmp(basename(library), OWN_LIBRARY, strlen(OWN_LIBRARY)) == 0;
    w->saw_own |= is_own;
    w->saw_other |= !is_own;
    return !is_own && w->test(library, w->user);
}

/* A library with a bare name is looked for in `home` first, unless that is NULL. */
static bool test_icd_file(walk *w, const char *path, const char *home) {
    char library[PATH_MAX] = "", beside[PATH_MAX];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has_line = fgets(library, sizeof library, file);
    fclose(file);
    library[strcspn(library, "\n")] = 0;
    bool is_beside = home && snprintf(beside, sizeof beside, "%s/%s", home, library) < PATH_MAX &&
                     access(beside, F_OK) == 0;
    return has_line && *library && test_library(w, is_beside ? beside : library);
}

static bool test_folder(walk *w, const char *folder, bool holds_libraries) {
    char pattern[PATH_MAX];
    glob_t files = {0};
    bool holds = false;
    if (snprintf(pattern, sizeof pattern, "%s/*.icd", folder) < PATH_MAX)
        glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !holds; i++)
        holds = test_icd_file(w, files.gl_pathv[i], holds_libraries ? folder : NULL);
    globfree(&files);
    return holds;
}

/* The loader in PyOpenCL's wheel also has a folder of its own, where pip installs PoCL. */
static bool test_system(walk *w) {
    const char *home = variable("PYOPENCL_HOME");
    char folder[PATH_MAX];
    return test_folder(w, system_folder(), false) ||
           (home && snprintf(folder, sizeof folder, "%s/.libs", home) < PATH_MAX &&
            test_folder(w, folder, true));
}

/* Reads an entry as libOpenCL(7) says that OCL_ICD_VENDORS is read. */
static bool test_entry(walk *w, const char *entry) {
    struct stat status;
    if (!*entry)
        return test_system(w);
    if (stat(entry, &status) == 0 && S_ISDIR(status.st_mode))
        return test_folder(w, entry, false);
    const char *suffix = strrchr(entry, '.');
    if (!suffix || strcmp(suffix, ".icd") != 0)
        return test_library(w, entry);
    if (access(entry, F_OK) == 0 || strchr(entry, '/'))
        return test_icd_file(w, entry, NULL);
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", system_folder(), entry) < PATH_MAX &&
           test_icd_file(w, path, NULL);
}

static bool test_list(walk *w, const char *list) {
    for (const char *end;; list = end + 1) {
        end = strchrnul(list, ':');
        char entry[PATH_MAX];
        if (snprintf(entry, sizeof entry, "%.*s", (int)(end - list), list) < PATH_MAX &&
            test_entry(w, entry))
            return true;
        if (!*end)
            return false;
    }
}

bool clf_any_driver(clf_driver_test *test, void *user) {
    walk w = {.test = test, .user = user};
    const char *own = variable("CLFLEET_DRIVERS"), *files = variable("OCL_ICD_FILENAMES");
    const char *vendors = variable("OCL_ICD_VENDORS");
    bool holds = own ? test_list(&w, own)
                     : (files && test_list(&w, files)) || test_entry(&w, vendors ? vendors : "");
    return holds || (w.saw_own && !w.saw_other && test_system(&w));
}

bool clf_is_own_platform(cl_platform_id platform) {
    /* Oclgrind reports a buffer that is too short as the program's error. */
    char name[1024] = "";
    clf_dispatch_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name,
                                                 NULL);
    return strcmp(name, CLF_PLATFORM_NAME) == 0;
}

typedef struct {
    cl_platform_id *platforms;
    cl_uint most, count;
} platform_list;

/* A driver may be registered twice. */
static void add_platform(platform_list *list, cl_platform_id platform) {
    for (cl_uint i = 0; i < list->count && i < list->most; i++)
        if (list->platforms[i] == platform)
            return;
    if (list->count < list->most)
        list->platforms[list->count] = platform;
    list->count++;
}

/* As cl_khr_icd prescribes. A driver that fails must not hide the others. */
static bool open_driver(const char *library, void *list) {
    void *driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    void *(*address_of)(const char *) = NULL;
    clIcdGetPlatformIDsKHR_fn list_platforms = NULL;
    if (driver)
        *(void **)&address_of = dlsym(driver, "clGetExtensionFunctionAddress");
    if (address_of)
        *(void **)&list_platforms = address_of("clIcdGetPlatformIDsKHR");
    cl_platform_id platforms[CLF_MAX_DEVICES];
    cl_uint count = 0;
    if (!list_platforms || list_platforms(0, NULL, &count) || !count || count > CLF_MAX_DEVICES ||
        list_platforms(count, platforms, NULL))
        return false;
    for (cl_uint i = 0; i < count; i++)
        if (!clf_is_own_platform(platforms[i]))
            add_platform(list, platforms[i]);
    return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter): add_platform writes to it.
cl_uint clf_open_drivers(cl_platform_id *platforms, cl_uint most) {
    platform_list list = {platforms, most, 0};
    clf_any_driver(open_driver, &list);
    return list.count;
}
