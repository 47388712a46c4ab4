/* The subcommands. `argv[0]` is the subcommand's name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "failure.h"

bool command_bench(int argc, char **argv, GError **error);
bool command_devices(int argc, char **argv, GError **error);
bool command_exec(int argc, char **argv, GError **error);
bool command_filter(int argc, char **argv, GError **error);
bool command_matmul(int argc, char **argv, GError **error);
bool command_run(int argc, char **argv, GError **error);
bool command_measure(int argc, char **argv, GError **error);
bool command_stats(int argc, char **argv, GError **error);
bool command_tune(int argc, char **argv, GError **error);

#endif
