#include "files/output.h"

#include <clfleet/kernel.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The temporary files that exist: one for each of a kernel's arrays, a report and a trace. A batch
 * has fewer under way. */
static _Atomic(const char *) unfinished[CLF_MAX_ARRAYS + 2];

/* Threads make and forget such files while a signal's handler may be removing them. The handler
 * waits for the changes that have begun, and no other begins. */
static atomic_bool is_ending;
static atomic_int changes;

static _Atomic(const char *) crash_line;

static void remove_unfinished(int signal_number) {
    const char *line = signal_number == SIGSEGV || signal_number == SIGBUS ? crash_line : NULL;
    if (line)
        (void)!write(STDERR_FILENO, line, strlen(line));
    is_ending = true;
    while (changes)
        continue;
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        const char *path = unfinished[i];
        if (path)
            unlink(path);
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void catch_signals(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction now;
        /* One that is ignored stays so, as nohup intends. */
        if (sigaction(endings[i], NULL, &now) == 0 && now.sa_handler != SIG_IGN)
            signal(endings[i], remove_unfinished);
    }
    /* Only a user's kernel, or a mapped file, is expected to crash. Other crashes are left to a
     * debugger. */
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT};
    for (size_t i = 0; crash_line && i < G_N_ELEMENTS(crashes); i++)
        signal(crashes[i], remove_unfinished);
    /* A write past `ulimit -f` then fails like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

void output_explain_crash(const char *line) {
    crash_line = line;
}

/* Returns the thread's signal mask, for end_change. Nothing between the two may take a lock, as
 * malloc does, since the thread that a handler has interrupted may hold it. */
static sigset_t begin_change(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    changes++;
    if (!is_ending)
        return before;
    changes--;
    for (;;)
        pause();
}

static void end_change(const sigset_t *signals) {
    changes--;
    pthread_sigmask(SIG_SETMASK, signals, NULL);
}

static void replace_unfinished(const char *from, const char *to) {
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        const char *expected = from;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, to))
            return;
    }
}

/* Neither the path nor the file that a link names has to exist yet. */
char *output_follow_links(const char *path) {
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *target = g_file_read_link(path, NULL);
    return real_folder ? g_canonicalize_filename(target ? target : name, real_folder)
                       : g_strdup(path);
}

/* A folder that is still to be made has no real path, and can be spelt in several ways. */
static char *canonical_name(const char *path) {
    g_autofree char *real = output_follow_links(path);
    return g_canonicalize_filename(real, NULL);
}

bool output_is_same(const char *a, const char *b) {
    g_autofree char *real_a = canonical_name(a);
    g_autofree char *real_b = canonical_name(b);
    return g_str_equal(real_a, real_b);
}

/* The owner, the mode, and extended attributes such as an access list or a file manager's tags.
 * Some file systems have none of these, and only root can give a file away. */
static void copy_attributes(const output_file *file, const struct stat *earlier) {
    if (fchown(file->fd, earlier->st_uid, earlier->st_gid) != 0)
        (void)!fchown(file->fd, (uid_t)-1, earlier->st_gid);
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    g_autofree char *value = g_malloc(XATTR_SIZE_MAX);
    ssize_t length = listxattr(file->path, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = getxattr(file->path, names + at, value, XATTR_SIZE_MAX);
        if (size >= 0 && !g_str_has_prefix(names + at, "security."))
            fsetxattr(file->fd, names + at, value, (size_t)size, 0);
    }
    fchmod(file->fd, earlier->st_mode & 0777);
}

static bool open_temporary(output_file *file, const struct stat *earlier, GError **error) {
    /* Renaming would get round the permissions of the file that it replaces. */
    if (earlier && access(file->path, W_OK) != 0)
        return FAIL_ERRNO(error);
    catch_signals();
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *temporary = g_build_filename(folder, ".clfleet-XXXXXX", NULL);
    sigset_t signals = begin_change();
    file->fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
    if (file->fd >= 0)
        replace_unfinished(NULL, temporary);
    end_change(&signals);
    if (file->fd < 0)
        return FAIL_ERRNO(error);
    file->temporary = g_steal_pointer(&temporary);
    if (earlier)
        copy_attributes(file, earlier);
    return true;
}

/* The standard stream that is this file, or -1. Replacing the file would lose what it holds. */
static int standard_stream(const struct stat *file) {
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat stream;
        if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return fd;
    }
    return -1;
}

static bool open_target(output_file *file, const char *path, GError **error) {
    struct stat earlier;
    int stream = STDOUT_FILENO;
    if (!g_str_equal(path, "-")) {
        file->path = output_follow_links(path);
        if (stat(path, &earlier) != 0)
            return errno == ENOENT && *path ? open_temporary(file, NULL, error) : FAIL_ERRNO(error);
        stream = standard_stream(&earlier);
        if (stream < 0 && S_ISREG(earlier.st_mode))
            return open_temporary(file, &earlier, error);
    }
    file->fd = stream < 0 ? open(path, O_WRONLY | O_CLOEXEC) : dup(stream);
    return file->fd >= 0 || FAIL_ERRNO(error);
}

output_file *output_open(const char *path, GError **error) {
    g_autoptr(output_file) file = g_new0(output_file, 1);
    file->fd = -1;
    return open_target(file, path, error) ? g_steal_pointer(&file) : NULL;
}

output_file *output_join(const char *path, const char *name, GError **error) {
    g_autoptr(output_file) file = g_new0(output_file, 1);
    file->path = output_follow_links(path);
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *temporary = g_build_filename(folder, name, NULL);
    signal(SIGXFSZ, SIG_IGN);
    file->is_joined = true;
    file->fd = open(temporary, O_WRONLY | O_CLOEXEC);
    if (file->fd >= 0)
        return g_steal_pointer(&file);
    set_failure(error, STATUS_FAILED, "%s",
                errno == ENOENT ? "its folder is not the one that the first rank sees"
                                : g_strerror(errno));
    return NULL;
}

static void forget_temporary(output_file *file) {
    if (!file->temporary)
        return;
    sigset_t signals = begin_change();
    replace_unfinished(file->temporary, NULL);
    end_change(&signals);
    g_clear_pointer(&file->temporary, g_free);
}

/* A rename can reach the disk before the data, and a power cut would then leave neither file. */
static bool sync_if_replacing(const output_file *file) {
    return !file->path || !g_file_test(file->path, G_FILE_TEST_IS_REGULAR) ||
           fdatasync(file->fd) == 0 || errno == EINVAL;
}

bool output_commit(output_file *file, GError **error) {
    /* A network file system may report a full disk only now. */
    if (!sync_if_replacing(file) || close(g_steal_fd(&file->fd)) != 0 ||
        (file->temporary && rename(file->temporary, file->path) != 0))
        return FAIL_ERRNO(error);
    forget_temporary(file);
    return true;
}

int output_scratch(const output_file *file, size_t bytes, GError **error) {
    /* The usual folder for temporary files is often memory itself. */
    bool is_file = file->temporary || file->is_joined;
    g_autofree char *folder = is_file ? g_path_get_dirname(file->path) : g_strdup(g_get_tmp_dir());
    g_autofree char *path = g_build_filename(folder, ".clfleet-XXXXXX", NULL);
    sigset_t signals = begin_change();
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    bool is_nameless = fd >= 0 && unlink(path) == 0;
    end_change(&signals);
    if (is_nameless && !(errno = posix_fallocate(fd, 0, (off_t)MAX(bytes, 1))))
        return fd;
    set_failure(error, STATUS_FAILED, "it needs a temporary file of %zu bytes in '%s': %s", bytes,
                folder, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

void output_free(output_file *file) {
    if (file->fd >= 0)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    forget_temporary(file);
    g_free(file->path);
    g_free(file);
}
