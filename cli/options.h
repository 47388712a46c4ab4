/* Parsing a subcommand's arguments, and the options that choose and limit devices. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "files/image.h"

#include <clfleet/clfleet.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_array, clf_array_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_kernel, clf_kernel_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_launch, clf_launch_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_job, clf_job_release)

typedef struct {
    char *devices; /* NULL leaves the choice to the library. */
    guint64 device_memory;
    clf_schedule_policy schedule;
    bool has_schedule; /* It was given. */
} fleet_options;

void fleet_options_clear(fleet_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fleet_options, fleet_options_clear)

/* Of a command that runs a job. */
typedef struct {
    fleet_options fleet;
    char *report, *trace; /* Or NULL. */
    guint64 tile;         /* Or 0. */
    gboolean check;
    image_choice image;
} job_options;

void job_options_clear(job_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job_options, job_options_clear)

/* Fails if the report or the trace would replace `path`, which is a `what`. */
bool job_options_spare(const job_options *options, const char *what, const char *path,
                       GError **error);

/* An option that takes text. GLib would recode any other kind from the locale's character set. */
#define TEXT_OPTION(name, target, placeholder, help)                                               \
    { name, 0, 0, G_OPTION_ARG_FILENAME, target, help, placeholder }
#define FLAG_OPTION(name, target, help)                                                            \
    { name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL }
#define JSON_OPTION(target) FLAG_OPTION("json", target, "Print the results as JSON")

typedef struct {
    const char *operands, *summary; /* For --help. */
    const GOptionEntry *options;
    bool ends_at_operand; /* What follows the first operand is no option. */
} command_syntax;

/* Sets `*operands` to the arguments that are not options, or to NULL if there are none. */
bool parse_arguments(const command_syntax *syntax, int argc, char **argv, fleet_options *options,
                     GStrv *operands, GError **error);

/* Likewise, with --tile, --report and --trace too. */
bool parse_job_arguments(const command_syntax *syntax, int argc, char **argv, job_options *options,
                         GStrv *operands, GError **error);

/* Likewise, with --series and --level too, for a command that has one input. */
bool parse_image_arguments(const command_syntax *syntax, int argc, char **argv,
                           job_options *options, GStrv *operands, GError **error);

clf_fleet *open_fleet(const fleet_options *options, GError **error);
void close_fleet(clf_fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(clf_fleet, close_fleet)

#endif
