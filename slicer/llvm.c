#include "llvm.h"

#include "output.h"

#include <dlfcn.h>
#include <string.h>

#define DEFINE(result, name, ...) result (*name)(__VA_ARGS__);
LLVM_FUNCTIONS(DEFINE)

static void look_up(void *handle, const char *library, const char *name, void *function) {
    void *found = dlsym(handle, name);
    if (!found)
        give_up(CLF_SLICER_FAILURE, "%s lacks %s: install clang 15 or later", library, name);
    memcpy(function, &found, sizeof found);
}

void llvm_load(const char *library) {
    void *handle = dlopen(library, RTLD_LAZY);
    if (!handle)
        give_up(CLF_SLICER_FAILURE, "LLVM can't be loaded (%s)", dlerror());
#define LOOK_UP(result, name, ...) look_up(handle, library, #name, &(name));
    LLVM_FUNCTIONS(LOOK_UP)
}
