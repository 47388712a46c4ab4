/* The kernel's parameters, each with what the command line says of it. */
#ifndef CLI_RUN_PARAMETERS_H
#define CLI_RUN_PARAMETERS_H

#include "run/request.h"

typedef struct {
    const char *name, *type_name;
    char position[12]; /* As the library takes it. A parameter need not have a name. */
    clf_parameter_kind kind;
    size_t size;
    bool has_type; /* It is made of numbers of `type`. */
    clf_type type;
    const char *given[GIVEN_KINDS]; /* Each option's value, "" if it takes none, or NULL. */
    unsigned owner; /* The parameter whose files it has: itself, or the one that --same names. */
} run_parameter;

/* Returns an array of them, in the kernel's order. Each has the options that its kind needs, and no
 * others. */
GArray *match_parameters(const run_request *request, const clf_kernel *kernel, GError **error);

/* The index of the parameter that NAME or NAME=VALUE is about. */
bool find_parameter(const clf_kernel *kernel, const char *given, unsigned *index, GError **error);

/* Sets all that was given for a parameter except its files. */
bool apply_parameter(const run_parameter *parameter, clf_launch *launch, GError **error);

#endif
