/* What `devices` and `bench` share: they take no operands, and print a table or JSON. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "json.h"
#include "options.h"

/* Parses the arguments, and returns the fleet that they select. */
clf_fleet *open_listing(const char *summary, int argc, char **argv, gboolean *json, GError **error);

void print_json(const json_t *list);

/* A new object with the device's index and name. */
json_t *json_device(const clf_fleet *fleet, unsigned index);

#endif
