#include "source/hardware_ids.h"

#include "base/sizes.h"

#include <string.h>

bool clf_names_hardware_ids(const clf_token *tokens) {
    static const char *const names[] = {"%ctaid",
                                        "%nctaid",
                                        "__nvvm_read_ptx_sreg_ctaid",
                                        "__nvvm_read_ptx_sreg_nctaid",
                                        "__builtin_amdgcn_workgroup_id",
                                        "__builtin_amdgcn_grid"};
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++)
        for (size_t i = 0; i < CLF_COUNT(names); i++)
            if (memmem(token->text, token->length, names[i], strlen(names[i])))
                return true;
    return false;
}
