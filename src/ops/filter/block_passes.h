/* The passes that copy a block out of the inputs, and what it makes into the outputs. */
#ifndef CLF_OPS_FILTER_BLOCK_PASSES_H
#define CLF_OPS_FILTER_BLOCK_PASSES_H

#include "ops/filter/passes.h"

#define CLF_COPY_ARGUMENTS 5

void clf_block_program(const clf_traits *device, clf_program_source *source);

void clf_block_arguments(const clf_stage_value *value, clf_argument *arguments);

/* Fills in all but the program and the arguments. `index` is below CLF_COPY_PASSES. */
void clf_block_pass(const clf_filter_part *part, const clf_stage_value *value, unsigned index,
                    clf_pass *pass);

#endif
