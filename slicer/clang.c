#include "clang.h"

#include "base/sizes.h"
#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A few lines of macros can expand to any size. */
#define MAX_CLANG_MEMORY CLF_GIB

#define CANNOT_RUN 127

static const char *const fixed_options[] = {
    "-xcl",
    "-c",
    "-emit-llvm",
    "-o-",
    /* At -O0 clang would mark every function as not to be touched. */
    "-O1",
    "-Xclang",
    "-disable-llvm-passes",
    /* With these markers, each `break` and `return` goes through a switch that ends its scope. */
    "-Xclang",
    "-disable-lifetime-markers",
    /* Passing on a variable that is not yet set must not make its branch count as dead. */
    "-Xclang",
    "-no-enable-noundef-analysis",
    /* An `inline` function gets a body. */
    "-fgnu89-inline",
    /* No pass may assume that integers and addresses do not overflow. */
    "-fwrapv",
    /* Some warnings are errors by default, but not in drivers. */
    "-Wno-everything",
    "-ferror-limit=1",
    "-fno-crash-diagnostics",
    "-",
};

typedef struct {
    pid_t id;
    int output, errors; /* Files in memory. */
} child;

/* With `lists_libraries`, the system's loader does as for ldd, and the program does not run. */
static child start(const char *const *arguments, bool lists_libraries) {
    child made = {.output = memfd_create("output", 0), .errors = memfd_create("errors", 0)};
    if (made.output < 0 || made.errors < 0 || (made.id = fork()) < 0)
        give_up(CLF_SLICER_FAILURE, "clang can't be started (%s)", strerror(errno));
    if (made.id)
        return made;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(made.output, STDOUT_FILENO);
    dup2(made.errors, STDERR_FILENO);
    if (lists_libraries)
        setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_CLANG_MEMORY, MAX_CLANG_MEMORY});
    execvp(arguments[0], (char *const *)arguments);
    _exit(CANNOT_RUN);
}

/* Returns the exit status, or -1 after a signal. */
static int finish(child running) {
    int status = 0;
    return waitpid(running.id, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Returns all of a file, with a NUL after it. */
static char *contents(int file, size_t *size) {
    *size = (size_t)lseek(file, 0, SEEK_END);
    char *data = allocate(*size, 1);
    if (pread(file, data, *size, 0) != (ssize_t)*size)
        give_up(CLF_SLICER_FAILURE, "clang's output can't be read");
    return data;
}

/* The loader's line is "libLLVM-15.so.1 => /usr/lib/libLLVM-15.so.1 (0x...)". */
static void load_llvm_of(const char *clang) {
    child lister = start((const char *[]){clang, "--version", NULL}, true);
    if (finish(lister) == CANNOT_RUN)
        give_up(CLF_SLICER_FAILURE, "%s can't be run: install clang 15 or later", clang);
    size_t size;
    char *list = contents(lister.output, &size), *line = strstr(list, "\tlibLLVM");
    char *path = line ? strstr(line, " => ") : NULL, *end = path ? strstr(path, " (0x") : NULL;
    if (!end)
        give_up(CLF_SLICER_FAILURE,
                "%s is not linked with libLLVM: install your system's clang, 15 or later", clang);
    *end = 0;
    llvm_load(path + strlen(" => "));
    free(list);
}

static child start_compiling(const char *clang, const char *language, char *const *options) {
    size_t count = 0, used = 0;
    while (options[count])
        count++;
    const char **arguments = allocate(2 + CLF_COUNT(fixed_options) + count, sizeof *arguments);
    arguments[used++] = clang;
    arguments[used++] = language;
    for (size_t i = 0; i < CLF_COUNT(fixed_options); i++)
        arguments[used++] = fixed_options[i];
    memcpy(arguments + used, options, count * sizeof *options);
    child compiler = start(arguments, false);
    free(arguments);
    return compiler;
}

static _Noreturn void report(child compiler, int status) {
    size_t size;
    const char *log = contents(compiler.errors, &size), *line = strstr(log, "error: ");
    if (strstr(log, "out of memory") || strstr(log, "bad_alloc"))
        give_up(CLF_SLICER_FAILURE, "clang ran out of memory, of which it may use %zu MiB",
                MAX_CLANG_MEMORY / CLF_MIB);
    if (status != 1 || !line || strstr(log, "PLEASE submit a bug report"))
        give_up(CLF_SLICER_FAILURE, "clang crashed");
    while (line > log && line[-1] != '\n')
        line--;
    give_up(CLF_SLICER_OBSTACLE, "clang rejects it (%.*s)", (int)clf_min(strcspn(line, "\n"), 400),
            line);
}

static bool names_language(char *const *options) {
    while (*options && strncmp(*options, "-cl-std=", strlen("-cl-std=")) != 0)
        options++;
    return *options != NULL;
}

llvm_module compile(const char *clang, char *const *options) {
    child compiler = start_compiling(clang, "-cl-std=CL1.2", options);
    load_llvm_of(clang);
    int status = finish(compiler);
    if (status == 1 && !names_language(options) && lseek(STDIN_FILENO, 0, SEEK_SET) == 0) {
        /* Some drivers take a later language than the standard's default. */
        child second = start_compiling(clang, "-cl-std=CL2.0", options);
        if (finish(second) == 0) {
            compiler = second;
            status = 0;
        }
    }
    if (status != 0)
        report(compiler, status);
    size_t size;
    const char *bitcode = contents(compiler.output, &size);
    llvm_module module;
    if (LLVMParseBitcodeInContext2(LLVMContextCreate(),
                                   LLVMCreateMemoryBufferWithMemoryRange(bitcode, size, "", 0),
                                   &module))
        give_up(CLF_SLICER_FAILURE, "LLVM can't read what %s wrote", clang);
    return module;
}
