#include "kernel/slicing/process.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* If the host has closed a standard stream, a new file takes its number. The host's own output
 * could then land in the file, and one redirection could undo another. */
static int above_standard_streams(int file) {
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

/* A pipe would raise SIGPIPE in the host if the program did not read it all. */
static int file_with(const char *text) {
    int file = above_standard_streams(memfd_create("source", MFD_CLOEXEC));
    size_t size = strlen(text);
    if (file < 0 || pwrite(file, text, size, 0) == (ssize_t)size)
        return file;
    close(file);
    errno = ENOSPC;
    return -1;
}

/* Only what finds programs and libraries is passed on. Clang takes options from other variables. */
static void choose_environment(char *chosen[3]) {
    static const char *const names[] = {"PATH=", "LD_LIBRARY_PATH="};
    for (size_t i = 0; i < 2; i++) {
        char **entry = environ;
        while (entry && *entry && strncmp(*entry, names[i], strlen(names[i])) != 0)
            entry++;
        if (entry && *entry)
            *chosen++ = *entry;
    }
    *chosen = NULL;
}

/* Returns 0, or a value of errno. A process group of its own keeps Ctrl-C from the program, and
 * lets its children be killed with it. */
static int spawn(const char *const *arguments, int input, int output, pid_t *child) {
    char *environment[3];
    choose_environment(environment);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool is_ready =
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0;
    int failure = is_ready ? posix_spawn(child, arguments[0], &actions, &attributes,
                                         (char *const *)arguments, environment)
                           : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Copies until the pipe is closed. Returns 0, or a value of errno. */
static int drain(int pipe, clf_process_limits limits, FILE *out) {
    double deadline = clf_now() + limits.seconds;
    for (size_t total = 0; total <= limits.bytes;) {
        double left = deadline - clf_now();
        struct pollfd waited = {.fd = pipe, .events = POLLIN};
        int ready = poll(&waited, 1, left > 0 ? (int)(left * 1000) + 1 : 0);
        if (ready == 0)
            return ETIMEDOUT;
        char buffer[16384];
        ssize_t count = ready > 0 ? read(pipe, buffer, sizeof buffer) : -1;
        if (count == 0)
            return 0;
        if (count < 0 && errno != EINTR)
            return errno;
        if (count > 0 && fwrite(buffer, 1, (size_t)count, out) != (size_t)count)
            return ENOMEM;
        total += count > 0 ? (size_t)count : 0;
    }
    return EFBIG;
}

/* The child is killed only if it is still ours, since its id may be reused once it is reaped. */
static void reap(pid_t child) {
    if (waitpid(child, NULL, WNOHANG) != 0)
        return;
    kill(-child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static int run(const char *const *arguments, int input, clf_process_limits limits, FILE *out) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int from = above_standard_streams(ends[0]), to = above_standard_streams(ends[1]);
    pid_t child = 0;
    int failure = from < 0 || to < 0 ? EMFILE : spawn(arguments, input, to, &child);
    if (to >= 0)
        close(to);
    if (!failure) {
        failure = drain(from, limits, out);
        reap(child);
    }
    if (from >= 0)
        close(from);
    return failure;
}

char *clf_process_run(const char *const *arguments, const char *input, clf_process_limits limits,
                      size_t *size) {
    int file = file_with(input);
    if (file < 0)
        return NULL;
    clf_text text;
    int failure = clf_text_open(&text, NULL) ? run(arguments, file, limits, text.file) : ENOMEM;
    close(file);
    char *output = clf_text_close(&text, !failure, NULL);
    *size = text.size;
    errno = failure ? failure : ENOMEM;
    return output;
}
