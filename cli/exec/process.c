#include "exec/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128
};

static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGABRT,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

signal_state save_signals(void) {
    signal_state state;
    sigprocmask(SIG_BLOCK, NULL, &state.blocked);
    sigemptyset(&state.ignored);
    struct sigaction action;
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&state.ignored, number);
    return state;
}

static void restore_signals(const signal_state *state) {
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, sigismember(&state->ignored, number) ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &state->blocked, NULL);
}

static bool fail_to_run(const char *name, int cause, GError **error) {
    bool is_searched = cause == ENOENT && !strchr(name, '/');
    bool exists = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    g_autofree char *reason =
        is_searched && exists       ? g_strdup_printf("it is not in PATH; write './%s'", name)
        : is_searched               ? g_strdup("it is not in PATH")
        : cause == ENOENT && exists ? g_strdup("the interpreter that it names is missing")
                                    : g_strdup(g_strerror(cause));
    set_failure(error, cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
                "cannot run '%s': %s", name, reason);
    return false;
}

bool become_program(char **program, GError **error) {
    execvp(*program, program);
    return fail_to_run(*program, errno, error);
}

/* If the program can't be run, its errno goes into the pipe. */
static _Noreturn void start_in_child(char **program, const signal_state *inherited, pid_t parent,
                                     int pipe_end) {
    /* SIGKILL can't be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals(inherited);
    if (getppid() == parent)
        execvp(*program, program);
    int cause = errno;
    (void)!write(pipe_end, &cause, sizeof cause);
    _exit(STATUS_CANNOT_RUN);
}

/* A terminal sends its signals to the whole group, so the program has them already. Only a hang-up
 * goes to the session's leader alone. */
static bool should_forward(const siginfo_t *info, pid_t child) {
    if (info->si_signo == SIGCHLD)
        return false;
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_pid != child;
}

bool run_program(char **program, const signal_state *inherited, int *status, GError **error) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGCHLD, SIG_DFL);

    int ends[2], cause = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_to_run(*program, errno, error);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        start_in_child(program, inherited, parent, ends[1]);
    if (child < 0)
        cause = errno;
    close(ends[1]);
    (void)!read(ends[0], &cause, sizeof cause);
    close(ends[0]);

    siginfo_t info;
    while (child > 0 && waitpid(child, cause ? NULL : status, WNOHANG) == 0)
        if (sigwaitinfo(&awaited, &info) > 0 && should_forward(&info, child))
            kill(child, info.si_signo);
    return !cause || fail_to_run(*program, cause, error);
}

void end_as_program(int status) {
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    /* Our core would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(number);
    exit(STATUS_SIGNAL + number);
}
