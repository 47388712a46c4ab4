#include "commands.h"
#include "ranks/ranks.h"

#include <clfleet/fleet.h>
#include <stdio.h>

static const struct {
    const char *name, *summary;
    bool (*run)(int argc, char **argv, GError **error);
    bool is_shared; /* Among the ranks, under mpirun. */
} commands[] = {
    {"devices", "List the OpenCL devices, and which of them would be used", command_devices, false},
    {"exec", "Run an OpenCL program, unchanged, on every device at once", command_exec, false},
    {"filter", "Filter an image of any size on every device at once", command_filter, true},
    {"stats", "Find the min, max, sum, mean, deviation and histogram of a file", command_stats,
     true},
    {"measure", "Print a table of the objects in an image of labels", command_measure, true},
    {"matmul", "Multiply two matrices of any size on every device at once", command_matmul, false},
    {"run", "Run an OpenCL kernel of your own on every device at once", command_run, false},
    {"tune", "Find and store the fastest settings for each device", command_tune, false},
    {"bench", "Measure each device: its link, memory, arithmetic and launches", command_bench,
     false},
};

static void print_help(void) {
    puts("Usage: clfleet COMMAND [ARGUMENT...]\n\nCommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-9s %s\n", commands[i].name, commands[i].summary);
    puts("\n'clfleet COMMAND --help' describes a command, and 'clfleet --version' gives the "
         "release.");
}

static bool dispatch(int argc, char **argv, GError **error) {
    if (argc < 2)
        return FAIL_USAGE(error, "no command given; see 'clfleet --help'");
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_help();
        return true;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("clfleet %s\n", clf_version());
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(argv[1], commands[i].name))
            return (!commands[i].is_shared || ranks_enter(argv, error)) &&
                   commands[i].run(argc - 1, argv + 1, error);
    return FAIL_USAGE(error, "'%s' is not a command; see 'clfleet --help'", argv[1]);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (dispatch(argc, argv, &error))
        flush_output(&error);
    if (ranks)
        return ranks->leave(&error);
    return error ? print_failure(error) : 0;
}
