/* clfleet exec */
#include "commands.h"
#include "exec/environment.h"
#include "exec/gathering.h"
#include "exec/process.h"

/* Sets `*status` as waitpid does, if the program has run. */
static bool run_and_report(const job_options *options, char **program, int *status,
                           GError **error) {
    signal_state inherited = save_signals();
    g_autoptr(gathering) files = gathering_open(options, error);
    return files && run_program(program, &inherited, status, error) &&
           gathering_write(files, error);
}

static bool check_file(const char *option, const char *path, GError **error) {
    return g_strcmp0(path, "--") != 0 || FAIL_USAGE(error, "%s needs a file before '--'", option);
}

static bool execute(int argc, char **argv, int *status, GError **error) {
    const command_syntax syntax = {
        .operands = "[--] PROGRAM [ARGUMENT...]",
        .summary =
            "Runs an OpenCL program, unchanged, on every device at once. The program sees one\n"
            "platform with one device. Its exit status becomes this command's.",
        .options = (const GOptionEntry[]){G_OPTION_ENTRY_NULL},
        .ends_at_operand = true,
    };
    g_auto(job_options) options = {0};
    g_auto(GStrv) program = NULL;
    if (!parse_job_arguments(&syntax, argc, argv, &options, &program, error) ||
        !check_file("--report", options.report, error) ||
        !check_file("--trace", options.trace, error))
        return false;
    if (!program)
        return FAIL_USAGE(error, "exec needs a program, as in 'clfleet exec -- ./program'");
    const char *devices = options.fleet.devices;
    if (devices && (!*devices || g_str_equal(devices, "--")))
        return FAIL_USAGE(error, "--devices needs a list, such as gpu or 0,1");
    g_autofree char *path = g_find_program_in_path(*program);
    if (!job_options_spare(&options, "program", path, error) || !set_environment(&options, error))
        return false;
    return options.report || options.trace ? run_and_report(&options, program, status, error)
                                           : become_program(program, error);
}

/* The program's own failure counts for more than a report that could not be written. */
bool command_exec(int argc, char **argv, GError **error) {
    int status = 0;
    bool ok = execute(argc, argv, &status, error);
    if (!status)
        return ok;
    if (!ok)
        print_failure(*error);
    end_as_program(status);
}
