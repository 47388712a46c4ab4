/* clfleet devices */
#include "commands.h"
#include "json.h"
#include "options.h"

static const char *type_name(const clf_device *device) {
    static const char *const names[] = {
        [CLF_DEVICE_CPU] = "cpu",
        [CLF_DEVICE_GPU] = "gpu",
        [CLF_DEVICE_ACCELERATOR] = "accelerator",
        [CLF_DEVICE_SIMULATOR] = "simulator",
    };
    return names[clf_device_type(device)];
}

static void print_json(const clf_fleet *fleet) {
    g_autoptr(json_t) list = json_array();
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        const clf_device *device = clf_fleet_device(fleet, i);
        json_t *entry = json_object();
        json_object_set_new(entry, "index", json_integer(i));
        json_object_set_new(entry, "name", json_text(clf_device_name(device)));
        json_object_set_new(entry, "type", json_string(type_name(device)));
        json_object_set_new(entry, "platform", json_text(clf_device_platform(device)));
        json_object_set_new(entry, "compute_units", json_integer(clf_device_compute_units(device)));
        json_object_set_new(entry, "memory", json_integer((json_int_t)clf_device_memory(device)));
        json_object_set_new(entry, "selected", json_boolean(clf_device_selected(device)));
        json_array_append_new(list, entry);
    }
    json_dumpf(list, stdout, JSON_STYLE);
    putchar('\n');
}

static void print_table(const clf_fleet *fleet) {
    printf("%5s  %-4s  %-11s  %5s  %9s  %s\n", "index", "used", "type", "units", "memory", "name");
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        const clf_device *device = clf_fleet_device(fleet, i);
        printf("%5u  %-4s  %-11s  %5u  %5.1f GiB  %s [%s]\n", i,
               clf_device_selected(device) ? "yes" : "no", type_name(device),
               clf_device_compute_units(device), (double)clf_device_memory(device) / 0x1p30,
               clf_device_name(device), clf_device_platform(device));
    }
}

bool command_devices(int argc, char **argv, GError **error) {
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        FLAG_OPTION("json", &json, "Print the list as JSON"),
        G_OPTION_ENTRY_NULL,
    };
    const command_syntax syntax = {
        NULL, "Lists every OpenCL device, and marks those that --devices selects.", entries};
    g_auto(fleet_options) options = {0};
    g_auto(GStrv) operands = NULL;
    if (!parse_arguments(&syntax, argc, argv, &options, &operands, error))
        return false;
    if (operands)
        return FAIL_USAGE(error, "devices takes only options, not '%s'", operands[0]);
    g_autoptr(clf_fleet) fleet = open_fleet(&options, error);
    if (!fleet)
        return false;
    (json ? print_json : print_table)(fleet);
    return true;
}
