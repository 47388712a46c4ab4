#include "listing.h"

clf_fleet *open_listing(const char *summary, int argc, char **argv, gboolean *json,
                        GError **error) {
    const GOptionEntry entries[] = {
        JSON_OPTION(json),
        G_OPTION_ENTRY_NULL,
    };
    const command_syntax syntax = {.summary = summary, .options = entries};
    g_auto(fleet_options) options = {0};
    g_auto(GStrv) operands = NULL;
    if (!parse_arguments(&syntax, argc, argv, &options, &operands, error))
        return NULL;
    if (!operands)
        return open_fleet(&options, error);
    set_failure(error, STATUS_USAGE, "%s takes only options, not '%s'", argv[0], operands[0]);
    return NULL;
}
