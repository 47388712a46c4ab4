/* Telling the files of clfleet filter from its steps: IN OUT STEP..., or IN... FOLDER STEP... */
#ifndef CLI_FILTER_OPERANDS_H
#define CLI_FILTER_OPERANDS_H

#include "failure.h"

typedef struct {
    unsigned input_count; /* The output comes next, and then the steps. */
    bool has_folder;      /* The output is one. */
} operand_roles;

/* There are at least two operands. */
bool operand_roles_find(operand_roles *roles, GStrv operands, GError **error);

#endif
