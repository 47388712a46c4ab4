/* Running the program so that its caller can't tell that clfleet stands between them. */
#ifndef CLI_EXEC_PROCESS_H
#define CLI_EXEC_PROCESS_H

#include "failure.h"

#include <signal.h>

/* What a program inherits. */
typedef struct {
    sigset_t blocked, ignored;
} signal_state;

signal_state save_signals(void);

/* Replaces this process, and returns only if it can't. */
bool become_program(char **program, GError **error);

/* Runs it as a child, passes signals on to it, and sets `*status` as waitpid does. Those signals
 * stay blocked afterwards, so that the one that ended the program does not cost its report. */
bool run_program(char **program, const signal_state *inherited, int *status, GError **error);

/* Exits with the same status, or dies of the same signal. */
_Noreturn void end_as_program(int status);

#endif
